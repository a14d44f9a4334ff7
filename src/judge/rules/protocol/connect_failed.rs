use super::shared::report_failure;
use crate::judge::rules::prelude::*;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "connect-failed",
    category: Category::Protocol,
    needs: Needs::Connection,
    severity: Error,
    cost: 1.0,
    traits: &[RevisedIn(1)],
    summary: "The server cannot be started or reached",
    why: "No client can use any of its tools.",
    fix: "Run the server by hand, and fix what its output reports.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let Some(failure) = &facts.live.connect_failure else { return };
    if facts.live.needs_token {
        report_failure(facts, out, "The server needs a token", failure).detail(
"It is up and protected, and no credentials were given. Only its way to sign in could be checked.",
);
    } else {
        report_failure(facts, out, "Could not connect", failure);
    }
}
