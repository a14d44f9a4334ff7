use super::shared::report_failure;
use crate::judge::rules::prelude::*;
use crate::model::catalog::List;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "tools-list-error",
    category: Category::Protocol,
    needs: Needs::Connection,
    severity: Error,
    cost: 1.0,
    traits: &[RevisedIn(1)],
    summary: "The server declares tools, but tools/list fails",
    why: "The client connects, and the agent gets no tools.",
    fix: "Make `tools/list` answer at once, without the network or credentials.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    if let Some(failure) = facts.live.failure_of(List::Tools) {
        let finding = report_failure(facts, out, "`tools/list` fails", failure);
        if !facts.tools.is_empty() {
            finding.share(0.5).detail("A later page or a second request failed, so the agent may get only some of the tools, or none.");
        }
    }
}
