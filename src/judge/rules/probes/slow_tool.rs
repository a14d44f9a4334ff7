use crate::judge::rules::prelude::*;
use crate::model::evidence::Failure;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "slow-tool",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Warn,
    cost: 0.15,
    traits: &[RevisedIn(1)],
    summary: "A call takes 5 s or more",
    why: "The agent and its user wait, with no sign that anything is happening.",
    fix: "Make the default call quick, or report progress while it runs.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for calls in facts.calls_by_tool() {
        let answered = calls
            .iter()
            .copied()
            .filter(|seen| !seen.call.purpose.is_experiment())
            // The wait is then that for a backend which is not there.
            .filter(|seen| !seen.call.answer.is_unavailable())
            .filter(|seen| !matches!(seen.call.exchange.response, Err(Failure::Timeout { .. })));
        let slowest = answered
            .filter_map(|seen| Some((seen, seen.call.exchange.latency?)))
            .max_by_key(|(_, latency)| *latency);
        if let Some((seen, latency)) = slowest.filter(|(_, latency)| latency.as_secs() >= 5) {
            let finding =
                out.call(seen, format!("A call took {:.1} s", latency.as_secs_f64())).timed();
            if seen.call.exchange.reported_progress {
                finding.severity(Info).detail("It reports progress, so clients can wait for it, but the agent is held up all the same.").fix("If the wait is not the point, make the default call quicker.");
            }
        }
    }
}
