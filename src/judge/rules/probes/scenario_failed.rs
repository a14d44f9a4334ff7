use crate::judge::facts::{CallFacts, reproduce};
use crate::judge::rules::prelude::*;
use crate::model::evidence::{NEEDS_A_BACKEND, NEEDS_THE_SANDBOX, Purpose};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "scenario-failed",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Error,
    cost: 0.6,
    traits: &[],
    summary: "A scenario in the config does not go as it expects",
    why: "A sequence of calls that the project relies on no longer works as it did.",
    fix: "Fix the tool, or update the `[[scenario]]` if the change is meant.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let probes = &facts.evidence.probes;
    for (index, scenario) in facts.config.scenario.iter().enumerate() {
        let (name, mut saved, mut commands) =
            (scenario.name.get_ref(), probes.stateful.saved(), Vec::new());
        for (number, step) in scenario.steps.iter().enumerate() {
            let is_its_call = |seen: &&CallFacts| matches!(seen.call.purpose, Purpose::Step { scenario, step, .. } if (scenario, step) == (index, number));
            let place = format!("Step {} of {}", number + 1, code(name));
            let finding = match (facts.calls.iter().find(is_its_call), probes.skipped_steps.get(&(index, number))) {
                (Some(seen), _) => {
                    commands.extend(reproduce::call(facts.evidence, seen.call));
                    let Some(fault) = step.shortfall(seen.call, &mut saved) else { continue };
                    let finding = out.call(seen, format!("{place}: {fault}")).evidence(facts.what_came(seen));
                    finding.reproduce = commands;
                    finding
                }
                (None, Some(_)) if facts.tool(step.tool.get_ref()).is_none() => {
                    out.server(format!("{place} calls {}, but there is no such tool", code(step.tool.get_ref())))
                }
                (None, Some(&(NEEDS_A_BACKEND | NEEDS_THE_SANDBOX))) => break,
                (None, Some(reason)) => out
                    .server(format!("{place} cannot call {}: {reason}", code(step.tool.get_ref())))
                    .severity(Warn)
                    .detail("The scenario was not run to its end, so its expectations were not checked.")
                    .fix("If it is meant to change things, pass `--allow-listed-writes`."),
                (None, None) => continue,
            };
            finding.key(format!("{name} {number}")).config_line =
                Some(facts.config.origin.line_of(&step.tool));
            break;
        }
    }
}
