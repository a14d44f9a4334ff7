//! What a call sent, returned and wrote, in a form in which two runs can be compared.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::classify::traffic::markers;
use crate::classify::writes::is_own_file;
use crate::model::evidence::{BackendRequest, Call, FileChangeKind, Replay, Replays, ScriptedCall};
use crate::util::data::sandbox::{MEASURES, PASSING_VALUE, STAMP};
use crate::util::json;
use crate::util::text::{any_among, words};

/// How many values of a result or a body are looked at.
const LEAVES: usize = 2_000;

/// One thing about a call that can differ. A path names a field of JSON, with `[]` for any item.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aspect {
    /// The method, host and path of each request.
    Endpoint,
    Query(String),
    Header(String),
    Body(String),
    /// Whether it succeeded.
    Outcome,
    Result(String),
    File(String),
    Content(String),
}

impl Aspect {
    pub fn is_sent(&self) -> bool {
        *self < Self::Outcome
    }

    pub fn is_returned(&self) -> bool {
        matches!(self, Self::Outcome | Self::Result(_))
    }
}

pub type Aspects = BTreeMap<Aspect, Vec<String>>;

/// The fields of a request beyond its endpoint, each with its value.
pub fn fields_of(request: &BackendRequest) -> Vec<(Aspect, String)> {
    let pairs =
        |text: &str| url::form_urlencoded::parse(text.as_bytes()).into_owned().collect::<Vec<_>>();
    let mut fields: Vec<_> = pairs(request.query())
        .into_iter()
        .map(|(name, value)| (Aspect::Query(name), value))
        .collect();
    let credentials =
        request.credentials.iter().map(|(name, value)| (name.clone(), markers(value).collect()));
    fields.extend(
        request
            .headers
            .iter()
            .cloned()
            .chain(credentials)
            .map(|(name, value)| (Aspect::Header(name), value)),
    );
    let is_a_form =
        request.headers.iter().any(|(_, value)| value.contains("x-www-form-urlencoded"));
    let body = match json::parse(&request.body) {
        Ok(parsed) => leaves(&parsed.value),
        Err(_) if is_a_form => pairs(&request.body),
        Err(_) => Vec::from_iter(
            (!request.body.is_empty()).then(|| (String::new(), request.body.clone())),
        ),
    };
    fields.extend(body.into_iter().map(|(path, value)| (Aspect::Body(path), value)));
    fields
}

/// Each scalar and each empty container, as JSON, with its path.
fn leaves(value: &Value) -> Vec<(String, String)> {
    fn walk(value: &Value, path: String, found: &mut Vec<(String, String)>) {
        match value {
            _ if found.len() >= LEAVES => {}
            Value::Array(items) if !items.is_empty() => {
                items.iter().for_each(|item| walk(item, format!("{path}[]"), found))
            }
            Value::Object(members) if !members.is_empty() => {
                let dot = if path.is_empty() { "" } else { "." };
                members.iter().for_each(|(key, member)| {
                    walk(member, format!("{path}{dot}{}", STAMP.replace_all(key, "*")), found)
                });
            }
            Value::Number(_)
                if any_among(&words(path.rsplit('.').next().unwrap_or_default()), MEASURES) =>
            {
                found.push((path, "*".into()))
            }
            _ => found.push((path, value.to_string())),
        }
    }
    let mut found = Vec::new();
    walk(value, String::new(), &mut found);
    found
}

pub fn aspects(call: &Call) -> Aspects {
    let mut all = vec![(Aspect::Outcome, format!("{:?} {}", call.answer.status, call.threw()))];
    for request in call.requests() {
        all.push((
            Aspect::Endpoint,
            format!("{} {}{}", request.method, request.host, request.path()),
        ));
        all.extend(fields_of(request));
    }
    let result = call
        .answer
        .data
        .as_ref()
        .map_or_else(|| vec![(String::new(), call.answer.text.clone())], leaves);
    all.extend(result.into_iter().map(|(path, value)| (Aspect::Result(path), value)));
    // Images and links are no text, but their kinds can change.
    let blocks = call.exchange.response.iter().flat_map(|result| json::items(&result["content"]));
    all.extend(blocks.filter(|own| own["type"] != "text").map(|own| {
        (Aspect::Result("(content)".into()), format!("{} {}", own["type"], own["mimeType"]))
    }));
    for file in call.files().filter(|file| !is_own_file(file)) {
        let name = STAMP.replace_all(&file.path, "*").into_owned();
        all.push((Aspect::File(name.clone()), (file.kind == FileChangeKind::Removed).to_string()));
        all.extend(file.new_words.iter().map(|word| (Aspect::Content(name.clone()), word.clone())));
    }
    let (mut aspects, sent) = (Aspects::new(), call.arguments.to_string());
    let mask = |found: &regex::Captures| {
        if sent.contains(&found[0]) { found[0].to_owned() } else { "*".into() }
    };
    for (aspect, value) in all {
        aspects
            .entry(aspect)
            .or_default()
            .push(PASSING_VALUE.replace_all(&value, mask).into_owned());
    }
    // Requests that are sent at once arrive in any order.
    for (_, values) in aspects.iter_mut().filter(|(aspect, _)| !aspect.is_returned()) {
        values.sort();
    }
    aspects
}

/// Two runs of one call on one side.
pub struct Side<'a> {
    pub calls: [&'a Call; 2],
    pub aspects: [Aspects; 2],
}

impl<'a> Side<'a> {
    fn at(runs: &'a [Replay; 2], index: usize) -> Option<Self> {
        let calls = [runs[0].get(index)?.as_ref()?, runs[1].get(index)?.as_ref()?];
        Some(Self { calls, aspects: calls.map(aspects) })
    }

    /// The aspects in which both runs of `other` differ from what both runs of this side agree on.
    pub fn differences(&self, other: &Self) -> BTreeSet<Aspect> {
        let all = self.aspects.iter().chain(&other.aspects).flat_map(Aspects::keys);
        let differs = |aspect: &&Aspect| {
            let [first, second] =
                [0, 1].map(|run| self.aspects[run].get(*aspect).map_or(&[][..], Vec::as_slice));
            other
                .aspects
                .iter()
                .all(|own| !fits([first, second], own.get(*aspect).map_or(&[], Vec::as_slice)))
        };
        all.filter(differs).cloned().collect()
    }

    pub fn is_stable(&self, aspect: &Aspect) -> bool {
        self.aspects[0].get(aspect) == self.aspects[1].get(aspect)
    }

    /// Whether this holds for both runs.
    pub fn always(&self, holds: impl Fn(&Call) -> bool) -> bool {
        self.calls.iter().all(|call| holds(call))
    }
}

/// Whether `values` could have come from a third run, beside two `known` ones.
fn fits(known: [&[String]; 2], values: &[String]) -> bool {
    if known[0] == known[1] {
        return known[0] == values;
    }
    fn pieces(values: &[String]) -> Vec<&str> {
        values
            .iter()
            .flat_map(|value| value.split(|c: char| c.is_whitespace() || "/,;=&\"".contains(c)))
            .collect()
    }
    let [mut first, mut second, mut own] = [known[0], known[1], values].map(pieces);
    if first.len() != second.len() {
        return true;
    }
    let agrees = own.len() == first.len()
        && first.iter().zip(&second).zip(&own).all(|((a, b), own)| a != b || a == own);
    [&mut first, &mut second, &mut own].into_iter().for_each(|pieces| pieces.sort_unstable());
    // If the two differ only in their order, so may the third.
    let common = first.iter().filter(|piece| second.binary_search(piece).is_ok());
    if first == second {
        first == own
    } else {
        agrees
            || own.len() == first.len()
                && common.into_iter().all(|piece| own.binary_search(piece).is_ok())
    }
}

/// One call of the script that both commits took.
pub struct Pair<'a> {
    pub scripted: &'a ScriptedCall,
    pub base: Side<'a>,
    pub head: Side<'a>,
}

/// By the index of the call in the script.
pub fn pairs(replays: &Replays) -> BTreeMap<usize, Pair<'_>> {
    let pair = |(index, scripted)| {
        Some((
            index,
            Pair {
                scripted,
                base: Side::at(&replays.base, index)?,
                head: Side::at(&replays.head, index)?,
            },
        ))
    };
    replays.script.iter().enumerate().filter_map(pair).collect()
}

impl<'a> Pair<'a> {
    /// The argument in which this call differs from another, if that had an effect on the base and has none now.
    pub fn dropped(&self, pairs: &BTreeMap<usize, Self>) -> Option<&'a str> {
        let (name, usual) = self.scripted.varies.as_ref()?;
        let (usual, sent) = (pairs.get(usual)?, self.scripted.arguments.to_string());
        let (before, now) =
            (usual.base.differences(&self.base), usual.head.differences(&self.head));
        let earlier = usual.scripted.arguments.to_string();
        let marker = markers(&sent).find(|marker| !earlier.contains(marker));
        let holds_it = |side: &Side, is_where: fn(&Aspect) -> bool| {
            let values = side.aspects[0]
                .iter()
                .filter(|(aspect, _)| is_where(aspect))
                .flat_map(|(_, values)| values);
            marker.is_some_and(|marker| {
                values.into_iter().any(|value| value.to_lowercase().contains(marker))
            })
        };
        let is_outward: fn(&Aspect) -> bool = |aspect| !aspect.is_returned();
        let sends = |side: &Side| side.always(Call::has_requests);
        let works = |side: &Side| side.always(|call| call.answer.worked() && !call.has_requests());
        let is_dropped = if sends(&self.base) {
            // A result that only repeats the value shows no use of it.
            let is_used_here =
                now.iter().any(Aspect::is_returned) && !holds_it(&self.head, Aspect::is_returned);
            sends(&self.head)
                && before.iter().any(Aspect::is_sent)
                && !now.iter().any(is_outward)
                && !is_used_here
        } else if self.base.calls[0].files().any(|file| !is_own_file(file)) {
            // A write finds another state each time, so only the value itself can tell.
            works(&self.base)
                && works(&self.head)
                && holds_it(&self.base, is_outward)
                && self.head.calls[0].files().all(|file| !file.new_words.is_empty())
        } else {
            works(&usual.base)
                && works(&self.base)
                && works(&self.head)
                && !before.is_empty()
                && now.is_empty()
                && !holds_it(&self.base, Aspect::is_returned)
        };
        (is_dropped && !holds_it(&self.head, is_outward)).then_some(name)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn fit(first: &str, second: &str, third: &str) -> bool {
        let [first, second, third] =
            [first, second, third].map(|own| Vec::from_iter(own.split('|').map(String::from)));
        fits([&first, &second], &third)
    }

    #[test]
    fn only_what_two_runs_agree_on_is_held_against_a_third() {
        assert!(!fit("a|b", "a|b", "b|a"));
        assert!(fit("a|b|c", "b|a|c", "c|b|a"));
        assert!(!fit("a|b|c", "b|a|c", "a|b|d"));
        assert!(fit("made x1 for you", "made y2 for you", "made z3 for you"));
        assert!(!fit("made x1 for you", "made y2 for you", "made z3 for me"));
    }

    proptest! {
        #![proptest_config(crate::util::testing::seeded())]

        #[test]
        fn each_known_run_fits(first in "[ab /|]{0,8}", second in "[ab /|]{0,8}") {
            prop_assert!(fit(&first, &second, &first) && fit(&first, &second, &second));
        }
    }
}
