use super::shared::report_incident;
use crate::judge::rules::prelude::*;
use crate::model::evidence::IncidentKind;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "fragile-input",
    category: Category::Protocol,
    needs: Needs::Sandbox,
    severity: Warn,
    cost: 0.3,
    traits: &[],
    summary: "The server does not live through a bad line or a large request",
    why: "One stray line from a wrapper, or one long text from a model, takes all the tools \
        away.",
    fix: "Answer a line that cannot be parsed with error -32700, and go on reading. Let a \
        request be a few megabytes long.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for incident in &facts.live.incidents {
        match incident.kind {
            IncidentKind::LargeRequest { is_refused: true } => {
                let finding =
                    report_incident(facts, out, incident).needs(Needs::Sandbox).severity(Info);
                finding.detail("A model can write a file of that size in one call. Express refuses a body over 100 kB unless it is told otherwise.");
            }
            IncidentKind::FatalLine | IncidentKind::LargeRequest { .. } => {
                _ = report_incident(facts, out, incident).needs(Needs::Sandbox)
            }
            _ => {}
        }
    }
}
