use crate::judge::rules::prelude::*;
use crate::model::evidence::{Failure, State};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "probe-crash",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Error,
    cost: 0.8,
    traits: &[RevisedIn(1)],
    summary: "A call ends the server",
    why: "One call takes all the tools away, and most clients do not restart a server in \
        mid-conversation.",
    fix: "Validate the arguments, catch exceptions in the handler, and return them with \
        `isError: true`.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for calls in facts.calls_by_tool() {
        let crash = calls.iter().copied().find_map(|seen| {
            match (&seen.call.exchange.response, &seen.call.exit_after) {
                (Err(failure @ (Failure::Exited { .. } | Failure::Network(_))), _) => {
                    Some((seen, failure, "When called"))
                }
                (_, Some(failure)) => Some((seen, failure, "Soon after a call")),
                _ => None,
            }
        });
        if let Some((seen, failure, when)) = crash {
            out.call(seen, format!("{when} {}, {}", seen.call.purpose.phrase(), failure.summary()))
                .extent(u32::from(calls.iter().any(|seen| {
                    seen.call.purpose.is_valid() && seen.call.state() == State::Crashed
                })))
                .evidence(facts.last_words(seen.call, failure));
        }
    }
}
