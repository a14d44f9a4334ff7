use super::shared::report_incident;
use crate::judge::rules::prelude::*;
use crate::model::compat;
use crate::model::evidence::IncidentKind;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "stdout-pollution",
    category: Category::Protocol,
    needs: Needs::Connection,
    severity: Error,
    cost: 0.4,
    traits: &[RevisedIn(5)],
    summary: "The server prints text to stdout that is not JSON-RPC",
    why: "On stdio, stdout is the protocol's channel. Clients show a parse error, drop the \
        reply that shares the line, or disconnect.",
    fix: "Log to stderr: `console.error` in Node, `print(..., file=sys.stderr)` in Python.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let first = |kind| facts.live.incidents.iter().find(|incident| incident.kind == kind);
    let mut impacts = compat::impacts("stdout-noise", 0);
    if first(IncidentKind::NoiseInListing).is_some() {
        impacts = [compat::impacts("stdout-noise-in-listing", 0), impacts].concat();
    }
    // A program that never spoke MCP has one fault, and its output is the evidence for that.
    if facts.live.connect_failure.is_none() {
        for incident in facts.live.incidents.iter().filter(|own| own.kind == IncidentKind::Noise) {
            report_incident(facts, out, incident).impacts(impacts.clone());
        }
    }
    let late = first(IncidentKind::LateNoise).or(first(IncidentKind::BufferedNoise));
    if let (None, Some(late)) = (first(IncidentKind::Noise), late) {
        let needs =
            if late.kind == IncidentKind::LateNoise { Needs::Connection } else { Needs::Sandbox };
        out.server(&late.what).key("late").needs(needs).severity(Warn).evidence(facts.quote(&late.sample)).detail(
            "The text may have waited in a buffer since it was printed. Once that buffer fills, or output is unbuffered, it lands among the replies.",
        );
    }
}
