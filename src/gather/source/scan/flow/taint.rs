//! What is known of a value that came from a tool's caller.

use std::collections::HashMap;
use std::rc::Rc;

use crate::gather::source::scan::guards::Safety;
use crate::gather::source::syntax::is_same_key;
use crate::model::finding::Step;
use crate::util::text::among;

/// The key of what an object took over from another, or holds under a computed key.
pub const REST: &str = "*";

/// A value that the caller of a tool controls.
#[derive(Clone, Default)]
pub struct Taint {
    /// `None` while it is still the object of all the arguments.
    pub parameter: Option<String>,
    /// It is the whole request, of which only the arguments count.
    pub is_request: bool,
    /// The names that it went through, each with its line.
    pub trail: Trail,
    pub safe_for: Safety,
    /// The fixed text that it was joined to, and whether any of that stands before it.
    pub frame: String,
    pub has_prefix: bool,
    /// If it was written out as a list or an object: each member, under its key if it has one.
    pub members: Rc<[Member]>,
    pub depth: u8,
}

pub type Trail = Vec<Rc<Step>>;
pub type Member = (Option<String>, Option<Taint>);
pub type Variables = HashMap<String, Taint>;

impl Taint {
    /// A list or an object of `members`, which as a whole is as bad as `worst`.
    pub fn holding(worst: &Self, members: Vec<Member>) -> Self {
        let depth = members.iter().filter_map(|(_, taint)| Some(taint.as_ref()?.depth)).max();
        match depth.unwrap_or(0) {
            depth @ ..4 => Self { members: members.into(), depth: depth + 1, ..worst.clone() },
            _ => worst.flat(),
        }
    }

    /// A list of items like this one.
    pub fn listed(&self) -> Self {
        Self::holding(self, vec![(None, Some(self.clone()))])
    }

    /// The same, once its members can no longer be told apart.
    pub fn flat(&self) -> Self {
        Self { members: Rc::default(), depth: 0, ..self.clone() }
    }

    /// Whether it is an object whose keys are known.
    pub fn has_keys(&self) -> bool {
        self.members.iter().any(|(key, _)| key.is_some())
    }

    /// The member `key` of this value.
    pub fn part(&self, key: &str) -> Option<Self> {
        let under = |key: &str| {
            self.members
                .iter()
                .rfind(|(own, _)| own.as_ref().is_some_and(|own| is_same_key(own, key)))
        };
        if self.has_keys() {
            return match under(key) {
                Some((_, taint)) => taint.clone(),
                None => self.rest()?.part(key),
            };
        } else if self.is_request {
            let is_request = key == "params";
            return (is_request || key == "arguments").then(|| Self { is_request, ..self.clone() });
        }
        let is_envelope = among(&key.to_lowercase(), "params arguments data 0");
        let parameter = self.parameter.clone().or((!is_envelope).then(|| key.to_owned()));
        Some(Self { parameter, ..self.flat() })
    }

    pub fn rest(&self) -> Option<&Self> {
        let rests = self.members.iter().filter(|(key, _)| key.as_deref() == Some(REST));
        rests.flat_map(|(_, taint)| taint).next_back()
    }

    /// What `object` is once `value` is stored in it under `key`.
    pub fn stored(object: Option<&Self>, key: &str, value: Option<Self>) -> Option<Self> {
        let mut members = match object {
            Some(object) if object.has_keys() => object.members.to_vec(),
            _ => vec![(Some(REST.into()), object.cloned())],
        };
        members.retain(|(own, _)| own.as_deref() != Some(key) || key == REST && value.is_none());
        members.push((Some(key.into()), value));
        let all = members.iter().flat_map(|(_, taint)| taint);
        let worst = all.min_by_key(|taint| taint.safe_for.sinks)?.clone();
        Some(Self { has_prefix: true, ..Self::holding(&worst, members) })
    }

    /// What a loop over this value is given: a list's items, or an object's keys.
    pub fn item(&self) -> Option<Self> {
        if self.members.is_empty() {
            return Some(self.clone());
        }
        let mut items =
            self.members.iter().filter(|(key, _)| key.is_none()).flat_map(|(_, taint)| taint);
        items.find(|item| item.parameter == self.parameter).cloned()
    }

    /// This and all that it holds.
    pub fn all(&self) -> Vec<&Self> {
        let inner = self.members.iter().flat_map(|(_, taint)| taint).flat_map(Self::all);
        [self].into_iter().chain(inner).collect()
    }

    /// The same, with `change` made to it and to all that it holds.
    pub fn changed(&self, change: &impl Fn(&mut Self)) -> Self {
        let member =
            |(key, taint): &Member| (key.clone(), taint.as_ref().map(|own| own.changed(change)));
        let mut own = Self { members: self.members.iter().map(member).collect(), ..self.clone() };
        change(&mut own);
        own
    }
}
