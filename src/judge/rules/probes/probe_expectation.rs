use crate::judge::rules::prelude::*;
use crate::model::evidence::{NEEDS_A_BACKEND, Purpose};
use crate::model::scenario::Expectation;
use crate::util::text::did_you_mean;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "probe-expectation",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Error,
    cost: 0.6,
    traits: &[RevisedIn(1)],
    summary: "A probe in the config does not give what it expects",
    why: "A call that the project relies on no longer works as it did.",
    fix: "Fix the tool, or update the `[[probe]]` if the change is meant.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for (index, probe) in facts.config.probe.iter().enumerate() {
        let (name, key) =
            (probe.tool.get_ref(), serde_json::Value::from(probe.arguments.clone()).to_string());
        let line = Some(facts.config.origin.line_of(&probe.tool));
        let Some(tool) = facts.tool(name) else {
            let finding = out
                .server(format!("The config probes {}, but there is no such tool", code(name)))
                .key(name);
            finding
                .fix(format!(
                    "Correct the name in the config.{}",
                    did_you_mean(name, facts.tools.iter().map(|tool| tool.name))
                ))
                .config_line = line;
            continue;
        };
        if facts.evidence.probes.skipped_probes.get(&index) == Some(&NEEDS_A_BACKEND) {
            continue;
        }
        let Some(seen) = facts.calls.iter().find(
            |seen| matches!(seen.call.purpose, Purpose::Declared { index: own, .. } if own == index),
        ) else {
            let finding = out.tool(tool, "The config's probe was not run").key(key).severity(Warn).detail("Its expectation was not checked. The report says why, under what was not checked.");
            finding.fix("Mark the tool read-only if it is, or pass `--allow-listed-writes`.").config_line =
                line;
            continue;
        };
        let expectation = Expectation {
            expect: probe.expect,
            contains: probe.contains.as_deref(),
            max_tokens: probe.max_tokens,
        };
        let Some(title) = expectation.unmet(&seen.call.answer, None) else { continue };
        out.call(seen, title).key(key).evidence(facts.quote_reply(seen.call)).config_line = line;
    }
}
