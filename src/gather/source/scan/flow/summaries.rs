//! What a function does with arguments of a given kind. It is worked out once, and then reused.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use super::taint::{Taint, Trail, Variables};
use super::{Guarded, Walker};
use crate::gather::source::syntax::{Callee, Expr, Ref};

#[derive(Default)]
pub struct Summaries<'a> {
    /// By the function, and a digest of its arguments.
    known: HashMap<(*const Expr, u64), Summary>,
    /// The functions that each call may run.
    callees: HashMap<*const Expr, Rc<[Callee<'a>]>>,
}

/// The faults in the function were noted when this was made.
struct Summary {
    /// The ways that the arguments had come.
    trails: Vec<Trail>,
    returned: Option<Taint>,
    /// The checks that held when it returned.
    guarded: Guarded,
}

impl<'a> Walker<'a, '_, '_> {
    pub(super) fn callees(&mut self, callee: Ref<'a>) -> Rc<[Callee<'a>]> {
        let known = self.summaries.callees.entry(callee.expr);
        known.or_insert_with(|| self.notes.program.callees(callee).into()).clone()
    }

    /// Like `enter`, for a function beyond the handler's own helpers. `object` is its `self`.
    pub(super) fn summarise(
        &mut self,
        callee: Callee<'a>,
        arguments: Vec<Option<Taint>>,
        object: Option<Taint>,
    ) -> Option<Taint> {
        let given = || arguments.iter().chain([&object]);
        let key = (std::ptr::from_ref(callee.at.expr), self.digest(given()));
        let trails: Vec<_> =
            given().flatten().flat_map(Taint::all).map(|own| own.trail.clone()).collect();
        if let Some(summary) = self.summaries.known.get(&key) {
            self.guarded.clone_from(&summary.guarded);
            let reroute = |taint: &mut Taint| reroute(&mut taint.trail, &summary.trails, &trails);
            return summary.returned.as_ref().map(|returned| returned.changed(&reroute));
        }
        let names = ["self", "this", callee.function.receiver.as_str()].into_iter();
        let variables: Variables =
            names.filter_map(|name| Some((name.to_owned(), object.clone()?))).collect();
        let outer = std::mem::replace(&mut self.is_far, true);
        let returned = self.enter(callee, arguments, variables);
        self.is_far = outer;
        let summary = Summary { trails, returned: returned.clone(), guarded: self.guarded.clone() };
        self.summaries.known.insert(key, summary);
        returned
    }

    /// Tells apart the calls of one function that can end differently.
    fn digest<'t>(&self, arguments: impl Iterator<Item = &'t Option<Taint>>) -> u64 {
        let mut hasher = DefaultHasher::new();
        let mut guarded: Vec<_> = self.guarded.iter().collect();
        guarded.sort_by_key(|(name, _)| *name);
        (self.tool.map(|tool| &tool.name), guarded).hash(&mut hasher);
        for argument in arguments {
            argument.is_some().hash(&mut hasher);
            for own in argument.iter().flat_map(Taint::all) {
                (&own.parameter, own.is_request, own.safe_for, &own.frame, own.has_prefix)
                    .hash(&mut hasher);
                own.members
                    .iter()
                    .for_each(|(key, taint)| (key, taint.is_some()).hash(&mut hasher));
            }
        }
        hasher.finish()
    }
}

/// Replaces the start of `trail`, which is one of `old`, with its counterpart in `new`.
fn reroute(trail: &mut Trail, old: &[Trail], new: &[Trail]) {
    let starts = old.iter().zip(new).filter(|(old, _)| trail.starts_with(old));
    if let Some((old, new)) = starts.max_by_key(|(old, _)| old.len()) {
        trail.splice(..old.len(), new.iter().cloned());
    }
}
