use super::shared::report_incident;
use crate::judge::rules::prelude::*;
use crate::model::evidence::{Breach, IncidentKind};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "malformed-message",
    category: Category::Protocol,
    needs: Needs::Connection,
    severity: Error,
    cost: 0.5,
    traits: &[],
    summary: "A message breaks JSON-RPC",
    why: "Clients drop or garble such a message, and a request whose reply is dropped hangs \
        until it times out.",
    fix: "Send each message as UTF-8 JSON-RPC 2.0, and answer each request once, with its own \
        id.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for incident in &facts.live.incidents {
        let IncidentKind::Malformed(breach) = incident.kind else { continue };
        let finding = report_incident(facts, out, incident);
        match breach {
            Breach::Version => finding.hits("reply-version"),
            Breach::ResultAndError => finding.hits("reply-result-and-error"),
            Breach::ExtraMember => {
                finding.hits("reply-extra-member").fix("Move it into the result's `_meta`.")
            }
            Breach::Other => finding,
        };
    }
}
