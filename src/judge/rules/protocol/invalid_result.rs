use super::shared::{report_incident, weigh};
use crate::judge::rules::prelude::*;
use crate::model::compat::Client;
use crate::model::evidence::{IncidentKind, OlderEra, Transport};
use crate::model::shape::Stage;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "invalid-result",
    category: Category::Protocol,
    needs: Needs::Connection,
    severity: Error,
    cost: 0.35,
    traits: &[RevisedIn(5)],
    summary: "A field of a result is missing or of the wrong form",
    why: "Clients that validate results fail the request. If that is the handshake or a list, \
        the agent gets no tools.",
    fix: "Give the result the fields of the revision that the server claims, and leave out \
        optional fields instead of sending null.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let is_http = facts.evidence.transport == Transport::Http;
    let has_fallback = !matches!(facts.live.older_era, Some(OlderEra::Refused(_)));
    for incident in &facts.live.incidents {
        if incident.kind == IncidentKind::UnknownRevision {
            report_incident(facts, out, incident).hits("unknown-revision");
        }
        let IncidentKind::InvalidResult(flaw) = &incident.kind else { continue };
        let finding = report_incident(facts, out, incident);
        let mut impacts = flaw.impacts(is_http);
        if flaw.stage == Stage::Discover && has_fallback {
            // The others try `initialize` when they cannot read the result of `server/discover`.
            impacts.retain(|own| matches!(own.client, Client::Codex | Client::SdkRust));
        }
        weigh(finding, flaw, impacts);
    }
}
