use super::shared::report_incidents;
use crate::judge::rules::prelude::*;
use crate::model::evidence::IncidentKind;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "list-changed-loop",
    category: Category::Protocol,
    needs: Needs::Connection,
    severity: Warn,
    cost: 0.4,
    traits: &[],
    summary: "Listing the tools announces that they have changed",
    why: "A client answers that notification by listing the tools again, so the two go on \
        without end.",
    fix: "Send `notifications/tools/list_changed` only when the list differs from the one \
        before.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    report_incidents(facts, out, IncidentKind::ListChangedLoop);
}
