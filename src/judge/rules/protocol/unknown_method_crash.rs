use super::shared::report_failure;
use crate::judge::rules::prelude::*;
use crate::model::evidence::Failure;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "unknown-method-crash",
    category: Category::Protocol,
    needs: Needs::Connection,
    severity: Error,
    cost: 0.6,
    traits: &[RevisedIn(1)],
    summary: "An unknown method ends the server",
    why: "Clients try optional and newer methods. One such request takes all the tools away \
        in mid-conversation.",
    fix: "Answer an unknown method with error -32601, and go on.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    if let Some(Err(failure @ (Failure::Exited { .. } | Failure::Network(_)))) =
        &facts.live.unknown_method
    {
        report_failure(facts, out, "An unknown method is fatal", failure);
    }
}
