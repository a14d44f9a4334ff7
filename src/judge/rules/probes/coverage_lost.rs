use crate::judge::rules::prelude::*;
use crate::model::catalog::Tool;
use crate::model::evidence::State;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "coverage-lost",
    category: Category::Probes,
    needs: Needs::Baseline,
    severity: Warn,
    cost: 0.3,
    traits: &[],
    summary: "A tool that the baseline could try can no longer be tried",
    why: "Nothing shows that it still works. Its old findings stand until it is called again.",
    fix: "If it only reads, mark it `readOnlyHint: true`, and do not describe it as changing \
        things. Else cover it with a scenario.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let Some(earlier) = &facts.evidence.earlier else { return };
    let sandbox = &facts.evidence.probes.sandbox;
    for tool in &facts.tools {
        let Some((before, now)) =
            earlier.outcomes.get(tool.name).zip(facts.outcomes.get(tool.name))
        else {
            continue;
        };
        let reason =
            facts.evidence.probes.skipped.get(tool.name).map(|reason| format!(": {reason}"));
        match (before.state, now.state) {
            (State::Skipped, _) => {}
            // This machine or this run has no sandbox, which is no change to the server.
            _ if before.sandboxed && !sandbox.used && !sandbox.did_not_start => {}
            // The guard may have grown stricter since.
            _ if earlier.is_outdated && is_spared_now(facts, tool.tool, before.linked) => {}
            (_, State::Skipped) => {
                _ = out.tool(tool, format!("It is no longer called{}", reason.unwrap_or_default()))
            }
            // `tool-regressed` reports one that is broken.
            _ if facts.has_stopped_sending(tool.name)
                && !facts
                    .evidence
                    .probes
                    .best(tool.name)
                    .is_some_and(|(_, call)| call.is_broken()) =>
            {
                out.tool(tool, "It sent a request on the baseline, and now sends none")
                    .fix("Check that it still does its job. If it now refuses made-up values, put their format in its schema.");
            }
            (State::Worked, State::NotFound) if before.linked => {
                out.tool(tool, "No other tool gives the values that it worked with").fix(
                    "Check the tool that listed them, or give it real arguments in a `[[probe]]`.",
                );
            }
            (State::Worked, State::Undecided) => {
                out.tool(tool, "Its call did not come to a result")
                    .fix("Run it again, with a longer `--timeout` if it is slow.");
            }
            _ => {}
        }
    }
}

fn is_spared_now(facts: &Facts, tool: &Tool, was_linked: bool) -> bool {
    tool.is_read_only() && (was_linked || facts.evidence.probes.skipped.contains_key(tool.name()))
}
