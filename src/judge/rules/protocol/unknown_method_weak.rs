use crate::judge::rules::prelude::*;
use crate::model::evidence::Failure;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "unknown-method-weak",
    category: Category::Protocol,
    needs: Needs::Connection,
    severity: Warn,
    cost: 0.2,
    traits: &[RevisedIn(1)],
    summary: "An unknown method is not refused with -32601",
    why: "Clients learn what a server lacks from that error. Silence makes them wait for a \
        timeout, and a success makes them act on an empty result.",
    fix: "Answer an unknown method with error -32601, \"Method not found\".",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    match &facts.live.unknown_method {
        Some(Ok(_)) => _ = out.server("An unknown method is answered with a success"),
        Some(Err(Failure::Timeout { .. } | Failure::Unusable(_))) => {
            _ = out.server("An unknown method gets no reply")
        }
        Some(Err(failure @ (Failure::Rpc(_) | Failure::Http(_))))
            if failure.code() != Some(-32601) =>
        {
            out.server(format!("To an unknown method, {}, not -32601", failure.summary()))
            .severity(Info)
            .detail("The request is refused, but a client cannot tell a missing feature from a fault. An SDK often chooses this code.");
        }
        _ => {}
    }
}
