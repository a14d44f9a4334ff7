use std::collections::{BTreeMap, BTreeSet};

use super::shared::fault_of;
use crate::classify::writes::Write;
use crate::judge::facts::effects::file_name;
use crate::judge::rules::prelude::*;
use crate::model::evidence::FileChangeKind;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "read-only-writes",
    category: Category::Probes,
    needs: Needs::Sandbox,
    severity: Error,
    cost: 0.6,
    traits: &[Loss, Owasp(Risk::ScopeCreep)],
    summary: "A tool that is marked read-only changes something",
    why: "Clients call a read-only tool without asking the user, and agents call it freely.",
    fix: "Move the change to a tool of its own, or set `readOnlyHint: false`.",
    example: None,
    check,
};

/// A file that so many read-only tools write is the server's own bookkeeping.
const MANY: usize = 3;

fn check(facts: &Facts, out: &mut Findings) {
    let trials = facts
        .trials()
        .into_iter()
        .filter(|trial| fault_of(trial).is_none())
        .map(|trial| &trial.call);
    let mut calls: Vec<_> = facts.evidence.probes.calls.iter().chain(trials).collect();
    calls.retain(|call| facts.tool(&call.tool).is_some_and(|own| own.tool.is_read_only()));
    calls.sort_by_key(|call| {
        (&call.tool, !call.purpose.is_valid(), call.purpose.uses_learned_values())
    });
    let mut writers = BTreeMap::<_, BTreeSet<_>>::new();
    for call in &calls {
        call.files().for_each(|file| _ = writers.entry(&file.path).or_default().insert(&call.tool));
    }
    for calls in calls.chunk_by(|a, b| a.tool == b.tool) {
        let grew_twice =
            || calls.iter().filter_map(|call| Some((*call, Write::File(call.growth()?)))).nth(1);
        let seen = calls.iter().find_map(|call| Some((*call, call.write()?)));
        let Some((call, write)) = seen.or_else(grew_twice) else { continue };
        let finding = match write {
            Write::Request(request) => out
                .trial(call, None, format!("It is marked read-only, and sends {}", request.method))
                .severity(if request.method == "DELETE" { Error } else { Warn })
                .evidence(format!("sent {}", facts.show(call, request))),
            Write::File(file) => out
                .trial(call, None, "It is marked read-only, and writes to the disk")
                .severity(if file.kind == FileChangeKind::Created { Warn } else { Error })
                .doubt_if(writers.get(&file.path).is_some_and(|tools| tools.len() >= MANY))
                .evidence(format!("{} {}", file.kind, file_name(file, call, facts.evidence))),
        };
        finding.needs_learned_values = call.purpose.uses_learned_values();
        finding.at("/annotations/readOnlyHint");
    }
}
