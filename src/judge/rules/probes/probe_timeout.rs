use crate::judge::rules::prelude::*;
use crate::model::evidence::{Failure, State};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "probe-timeout",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Warn,
    cost: 0.6,
    traits: &[BarsA, RevisedIn(1)],
    summary: "A call gets no reply within the timeout",
    why: "The agent waits with no sign of life until its client gives up.",
    fix: "Put a deadline on what the tool waits for, and report progress during long work. If \
        it is meant to be slow, raise `--timeout`.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let lacks_backend = facts.has_any(State::Unavailable);
    for calls in facts.calls_by_tool() {
        // A hang in an experiment is reported with what was varied.
        let silent =
            calls.into_iter().filter(|seen| !seen.call.purpose.is_experiment()).find_map(|seen| {
                match &seen.call.exchange.response {
                    Err(failure @ (Failure::Timeout { .. } | Failure::Unusable(_))) => {
                        Some((seen, failure))
                    }
                    _ => None,
                }
            });
        if let Some((seen, failure)) = silent {
            let finding = out
                .call(seen, format!("No reply when called {}", seen.call.purpose.phrase()))
                .evidence(failure.output());
            finding.is_timed = matches!(failure, Failure::Timeout { .. });
            if seen.call.exchange.reported_progress {
                finding.severity(Info).detail(
                    "It reported progress, but had not finished when mcpcheck stopped waiting.",
                );
            } else if lacks_backend {
                finding.severity(Info).detail(
                    "Other tools could not reach their backend, and this one may be waiting for it.",
                );
            }
        }
    }
}
