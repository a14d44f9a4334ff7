//! Varies the replies of a description within what it allows, and finds the one field that a tool fails on.

use std::collections::BTreeMap;

use serde_json::Value;

use super::worker::Worker;
use crate::classify::replies::mishandling;
use crate::gather::probes::plan::Plan;
use crate::model::evidence::{Aim, Call, Latitude, ReplyBody, ReplyChange, ReplySource};

/// How many calls one tool gets, and how many of its last requests have their replies varied.
const CALLS: usize = 48;
const REQUESTS: usize = 2;
const VARIANTS: usize = 4;

/// Notes a call that fails on the description's own replies.
pub async fn note_failure(worker: &mut Worker<'_, '_>, plan: &Plan<'_>, call: &Call) {
    let Some(fault) =
        mishandling(plan.tool, call).filter(|_| call.is_answered_from(ReplySource::Description))
    else {
        return;
    };
    if let Ok(again) = worker.call(plan, &call.arguments, &[]).await
        && again.is_answered_from(ReplySource::Description)
        && mishandling(plan.tool, &again) == Some(fault)
    {
        worker.keep(Aim::Reply(None), again);
    }
}

/// `usual` is a call that worked, with `bodies` in place of some replies.
pub async fn vary(worker: &mut Worker<'_, '_>, plan: &Plan<'_>, usual: &Call, bodies: &[Value]) {
    if !usual.answer.worked() || mishandling(plan.tool, usual).is_some() {
        return;
    }
    let requests = usual.exchange.effects.iter().flat_map(|own| own.requests.iter().enumerate());
    let described: Vec<_> = requests
        .filter(|(_, own)| !own.is_background)
        .filter_map(|(index, own)| Some((index, own.described.clone()?)))
        .collect();
    let mut search = Search { worker, plan, usual, bodies, calls_left: CALLS };
    for (index, reply) in described.iter().rev().take(REQUESTS) {
        for group in groups(reply) {
            if search.within(*index, reply, group).await {
                return;
            }
        }
    }
}

/// The changes that can be made at once: those of one kind and one depth, of which none hides another.
fn groups(reply: &ReplyBody) -> Vec<Vec<&ReplyChange>> {
    let (variants, others): (Vec<_>, Vec<_>) =
        reply.changes.iter().partition(|own| own.latitude == Latitude::Variant);
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    // Null is no reply that could be scripted.
    for change in others
        .into_iter()
        .filter(|own| !own.pointer.is_empty() || own.latitude == Latitude::EmptyList)
    {
        groups.entry((change.is_doubtful, change.latitude, change.depth)).or_default().push(change);
    }
    let (sure, doubtful): (Vec<_>, Vec<_>) =
        groups.into_values().partition(|group| !group[0].is_doubtful);
    sure.into_iter()
        .chain(variants.into_iter().take(VARIANTS).map(|own| vec![own]))
        .chain(doubtful)
        .collect()
}

struct Search<'s, 'a, 'r> {
    worker: &'s mut Worker<'a, 'r>,
    plan: &'s Plan<'s>,
    usual: &'s Call,
    bodies: &'s [Value],
    calls_left: usize,
}

impl Search<'_, '_, '_> {
    /// The call with these changes to the reply to the request with this `index`.
    async fn call(
        &mut self,
        index: usize,
        reply: &ReplyBody,
        changes: &[&ReplyChange],
    ) -> Option<Call> {
        self.calls_left = self.calls_left.checked_sub(1)?;
        let (mut bodies, mut body) = (self.bodies.to_vec(), reply.value.clone());
        changes.iter().for_each(|change| change.apply(&mut body));
        bodies.resize(bodies.len().max(index + 1), Value::Null);
        bodies[index] = body;
        let call = self.worker.call(self.plan, &self.usual.arguments, &bodies).await.ok()?;
        // A tool with a cache may not have asked again.
        let endpoint = |call: &Call| {
            call.exchange
                .effects
                .as_ref()?
                .requests
                .get(index)
                .map(|own| (own.method.clone(), own.path().to_owned()))
        };
        (endpoint(&call) == endpoint(self.usual)).then_some(call)
    }

    /// Halves `group` for as long as the tool fails on it. True once a single change has been found and kept.
    async fn within(&mut self, index: usize, reply: &ReplyBody, group: Vec<&ReplyChange>) -> bool {
        let mut waiting = vec![group];
        while let Some(mut changes) = waiting.pop() {
            let Some(call) = self.call(index, reply, &changes).await else { return false };
            let fault = mishandling(self.plan.tool, &call);
            match changes[..] {
                _ if fault.is_none() && call.answer.worked() => {}
                [change] if fault.is_some() => {
                    let is_steady = self
                        .call(index, reply, &[])
                        .await
                        .is_some_and(|own| own.answer.worked() && !own.threw());
                    let again = self
                        .call(index, reply, &changes)
                        .await
                        .filter(|own| is_steady && mishandling(self.plan.tool, own) == fault);
                    let Some(again) = again else { return false };
                    self.worker.keep(Aim::Reply(Some((index, change.clone()))), again);
                    return true;
                }
                [_] => {}
                // An error that the tool words itself, for one field, may hide its fault on another.
                _ => {
                    let later = changes.split_off(changes.len() / 2);
                    waiting.extend([later, changes]);
                }
            }
        }
        false
    }
}
