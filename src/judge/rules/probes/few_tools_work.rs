use crate::judge::facts::ToolFacts;
use crate::judge::rules::prelude::*;
use crate::model::evidence::Outcome;
use crate::util::text::{plural, some_of};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "few-tools-work",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Info,
    cost: 0.02,
    traits: &[BarsA, Coverage, RevisedIn(5)],
    summary: "Fewer than half of the tools were seen to run",
    why: "A status or help tool that answers says little about the rest. Such a server gets no A.",
    fix: "Run it where there is a sandbox, with dummy credentials if it needs any. Give real \
        arguments in a `[[probe]]` where none can be learnt.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let ran = |tool: &&ToolFacts| facts.outcomes.get(tool.name).is_some_and(Outcome::is_exercised);
    let (ran, unproven): (Vec<_>, Vec<_>) =
        facts.tools.iter().filter(|tool| tool.tool.is_shown_to_model()).partition(ran);
    if ran.len() < unproven.len() {
        out.server(format!("Of {}, {} ran", plural(ran.len() + unproven.len(), "tool"), ran.len()))
            .evidence(format!("not proven: {}", some_of(unproven.iter().map(|own| own.name), 5)));
    }
}
