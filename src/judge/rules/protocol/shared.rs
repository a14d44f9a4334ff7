//! What the protocol rules share.

use crate::classify::startup::{diagnose, error_tail};
use crate::judge::finding::Finding;
use crate::judge::rules::prelude::*;
use crate::model::compat::Impact;
use crate::model::evidence::{Failure, Incident, IncidentKind, Transport};
use crate::model::shape::Flaw;

/// Reports each incident of one kind.
pub fn report_incidents(facts: &Facts, out: &mut Findings, kind: IncidentKind) {
    for incident in facts.live.incidents.iter().filter(|incident| incident.kind == kind) {
        report_incident(facts, out, incident);
    }
}

pub fn report_incident<'a>(
    facts: &Facts,
    out: &'a mut Findings,
    incident: &Incident,
) -> &'a mut Finding {
    let finding = out.server(&incident.what).needs(Needs::Connection).key(&incident.what);
    finding.tool.clone_from(&incident.tool);
    if facts.live.is_of_older_era(incident) {
        finding.needs(needs_of_older_era(facts)).title += " (after `initialize`)";
    }
    finding.evidence(facts.quote(&incident.sample))
}

/// On stdio, the older era is visited only along with the probes.
pub fn needs_of_older_era(facts: &Facts) -> Needs {
    if facts.evidence.transport == Transport::Stdio { Needs::Calls } else { Needs::Connection }
}

/// Gives the finding of a flaw its clients and its fix. What no client refuses is a warning.
pub fn weigh<'a>(finding: &'a mut Finding, flaw: &Flaw, impacts: Vec<Impact>) -> &'a mut Finding {
    if impacts.is_empty() {
        finding.severity(Warn).detail(
            "The tested clients put up with it, but the protocol forbids it, and a stricter one fails the request.",
        );
    }
    if let Some(fix) = flaw.fix() {
        finding.fix(fix);
    }
    finding.impacts(impacts)
}

/// Reports that `what` failed, with the root cause where it can be told.
pub fn report_failure<'a>(
    facts: &Facts,
    out: &'a mut Findings,
    what: &str,
    failure: &Failure,
) -> &'a mut Finding {
    let output = facts.evidence.secrets.redact_all(&failure.output());
    let finding =
        out.server(format!("{what}: {}", failure.summary())).evidence(error_tail(&output));
    let is_about_reaching =
        facts.live.connect_failure.is_some() || !matches!(failure, Failure::Timeout { .. });
    if let Some(diagnosis) = diagnose(failure, &output).filter(|_| is_about_reaching) {
        if !diagnosis.cause.is_empty() {
            finding.detail = format!("The cause: {}. {}", diagnosis.cause, finding.detail);
        }
        let fix = match (diagnosis.kind, &facts.evidence.setup) {
            ("unauthorized", Some(_)) => {
                "Give the entry a valid token, in an `Authorization` header.".into()
            }
            ("missing-variable", Some(_)) => "Set it under the entry's `env`.".into(),
            _ => diagnosis.fix,
        };
        finding.fix(fix).cause = Some(diagnosis.kind.into());
    }
    finding
}
