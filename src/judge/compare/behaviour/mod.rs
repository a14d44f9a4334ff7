//! What changed in what the tools send, return and write.

mod describe;
mod outlines;
mod requests;
mod results;

use std::collections::{BTreeMap, BTreeSet};

use self::describe::Difference;
use crate::judge::Audit;
use crate::judge::facts::behaviour::{self, Aspect};
use crate::judge::facts::reproduce;
use crate::model::evidence::{Evidence, Replays};
use crate::model::report::{Behaviour, Change};
use crate::util::json;

/// How many changes of one kind are shown for a tool.
const MOST: usize = 3;
/// A change that so many tools show has one cause.
const MANY: usize = 3;

pub fn compare(base: &Audit, head: &Audit) -> (Vec<Change>, Option<Behaviour>) {
    let (changes, compared, mut summary) = match &head.evidence.replays {
        Some(Ok(replays)) => of_replays(replays, &head.evidence),
        _ => outlines::compare(base, head),
    };
    let redact = |text: &str| head.evidence.secrets.redact(&base.evidence.secrets.redact(text));
    let names = head.evidence.catalog.tools.iter().map(|tool| tool.name());
    summary.not_compared = names.filter(|name| !compared.contains(*name)).map(redact).collect();
    summary.compared = compared.len();
    summary.changed = changes.iter().map(|(change, _)| &change.tool).collect::<BTreeSet<_>>().len();
    let mut changes = merge(changes);
    let texts =
        changes.iter_mut().flat_map(|Change { tool, detail, diff, reproduce, related, .. }| {
            diff.iter_mut().chain(reproduce).chain(related).chain([tool, detail])
        });
    texts.chain(&mut summary.refusing).for_each(|text| *text = redact(text));
    (changes, (!compared.is_empty()).then_some(summary))
}

/// Each change with what tells its cause, the tools that were compared, and the counts of calls.
type Found = (Vec<(Change, String)>, BTreeSet<String>, Behaviour);

fn of_replays(replays: &Replays, head: &Evidence) -> Found {
    let pairs = behaviour::pairs(replays, &head.live.cwd);
    let mut by_tool = BTreeMap::<_, Vec<_>>::new();
    pairs
        .values()
        .for_each(|pair| by_tool.entry(pair.scripted.tool.as_str()).or_default().push(pair));
    let (mut changes, mut summary) =
        (Vec::new(), Behaviour { calls: pairs.len(), ..Behaviour::default() });
    for (name, own) in &by_tool {
        let Some(tool) = head.catalog.tools.iter().find(|tool| tool.name() == *name) else {
            continue;
        };
        let mut found: Vec<_> = own
            .iter()
            .flat_map(|pair| {
                describe::all(pair, &pairs, tool, head).into_iter().map(move |own| (pair, own))
            })
            .collect();
        // A loss comes first. Else the plainest call shows a change best.
        found.sort_by_key(|(_, difference)| !difference.is_loss);
        let (mut told, mut kinds) = (BTreeSet::<Aspect>::new(), Vec::new());
        let mut shown = BTreeSet::new();
        for (pair, Difference { kind, is_loss, detail, diff, aspects, cause }) in found {
            if aspects.is_subset(&told)
                || kinds.iter().filter(|own| **own == kind).count() >= MOST
                || !shown.insert((detail.clone(), diff.clone()))
            {
                continue;
            }
            told.extend(aspects);
            kinds.push(kind);
            let call = pair.head.calls[0];
            let names: Vec<_> =
                json::members(&call.arguments).map(|(name, _)| name.as_str()).collect();
            let diff = [format!(" {name}({})", names.join(", "))].into_iter().chain(diff).collect();
            let change = Change {
                tool: (*name).into(),
                kind: kind.id().into(),
                breaking: is_loss,
                detail,
                diff,
                reproduce: reproduce::call(head, call),
                ..Change::default()
            };
            changes.push((change, cause));
        }
        let mut calls = own.iter().flat_map(|pair| [pair.base.calls[0], pair.head.calls[0]]);
        summary.refusing.extend(
            calls.all(|call| !call.answer.worked() && !call.has_requests()).then(|| (*name).into()),
        );
    }
    (changes, by_tool.into_keys().map(String::from).collect(), summary)
}

/// Makes one change of those that have the same cause in many tools.
fn merge(changes: Vec<(Change, String)>) -> Vec<Change> {
    let mut groups = BTreeMap::<_, Vec<Change>>::new();
    for (change, cause) in changes {
        groups.entry((change.kind.clone(), change.breaking, cause)).or_default().push(change);
    }
    let mut merged = Vec::new();
    for mut group in groups.into_values() {
        let others: BTreeSet<_> = group
            .iter()
            .map(|own| own.tool.clone())
            .filter(|tool| *tool != group[0].tool)
            .collect();
        if others.len() + 1 >= MANY {
            group.truncate(1);
            group[0].related = others.into_iter().collect();
        }
        merged.extend(group);
    }
    merged.sort_by(|a, b| a.tool.cmp(&b.tool));
    merged
}
