use std::collections::BTreeMap;

use crate::judge::facts::{behaviour, outline, reproduce};
use crate::judge::rules::prelude::*;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "argument-dropped",
    category: Category::Probes,
    needs: Needs::Baseline,
    severity: Error,
    cost: 0.5,
    traits: &[Loss],
    summary: "An argument that had an effect on the baseline now has none",
    why: "The agent still sends it and gets a success, so it believes that a filter was applied or \
        a value was saved.",
    fix: "Pass the argument on again. If it is to go, take it out of the schema too.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let (evidence, mut dropped) = (facts.evidence, BTreeMap::new());
    if let Some(Ok(replays)) = &evidence.replays {
        let pairs = behaviour::pairs(replays, &evidence.live.cwd);
        for (pair, name) in pairs.values().filter_map(|pair| Some((pair, pair.dropped(&pairs)?))) {
            dropped
                .entry((&pair.scripted.tool, name.to_owned()))
                .or_insert_with(|| reproduce::call(evidence, pair.head.calls[0]));
        }
    } else {
        for (tool, before) in evidence.earlier.iter().flat_map(|earlier| &earlier.outcomes) {
            let Some(now) = facts.outcomes.get(tool) else { continue };
            dropped.extend(
                outline::dropped(&before.outline, &now.outline, evidence, tool)
                    .into_iter()
                    .map(|name| ((tool, name), Vec::new())),
            );
        }
    }
    for ((tool, name), commands) in dropped {
        let Some(tool) = facts.tool(tool) else { continue };
        let pointer = crate::util::json::child("/inputSchema/properties", &name);
        out.tool(tool, format!("{} no longer has an effect", code(&name)))
            .at(pointer)
            .shown_by(commands);
    }
}
