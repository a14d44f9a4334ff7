use super::shared::report_incident;
use crate::judge::rules::prelude::*;
use crate::model::evidence::IncidentKind;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "invalid-progress",
    category: Category::Protocol,
    needs: Needs::Calls,
    severity: Warn,
    cost: 0.2,
    traits: &[],
    summary: "The server reports progress in a way that the protocol forbids",
    why: "A client can tie progress to a call only by its own token. The TypeScript SDK \
        reports any other as an error, and some clients then drop the connection.",
    fix: "Send progress only with the `progressToken` of the request's `_meta`, and only if it \
        has one. Make `progress` larger each time.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for incident in &facts.live.incidents {
        match incident.kind {
            IncidentKind::UnknownProgressToken => {
                _ = report_incident(facts, out, incident).needs(Needs::Calls)
            }
            IncidentKind::StalledProgress => {
                report_incident(facts, out, incident)
                    .needs(Needs::Calls)
                    .severity(Info)
                    .detail("A client may drop such a notification, and then time the call out.");
            }
            _ => {}
        }
    }
}
