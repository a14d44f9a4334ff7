use super::shared::report_incidents;
use crate::judge::rules::prelude::*;
use crate::model::evidence::IncidentKind;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "single-session",
    category: Category::Protocol,
    needs: Needs::Connection,
    severity: Error,
    cost: 0.5,
    traits: &[RevisedIn(5)],
    summary: "The server cannot serve two clients at once",
    why: "A second window, a second user or a client that restarted without saying goodbye gets \
        no tools, or takes them from the first.",
    fix: "Make a new transport, and a new server object, for each `initialize`, and look them up \
        by session id.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    report_incidents(facts, out, IncidentKind::SecondSession);
    report_incidents(facts, out, IncidentKind::CrossedReplies);
}
