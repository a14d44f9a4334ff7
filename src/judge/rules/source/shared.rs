//! What the source rules share. The scanner does the seeing; each rule says what it means.

use crate::judge::finding::Finding;
use crate::judge::rules::prelude::*;
use crate::model::evidence::Sighting;

pub fn sightings<'a>(facts: &Facts<'a>) -> impl Iterator<Item = &'a Sighting> {
    facts.evidence.source.iter().flat_map(|source| &source.sightings)
}

/// A finding at the place of `sighting`.
pub fn report<'a>(
    facts: &Facts,
    out: &'a mut Findings,
    sighting: &Sighting,
    title: impl Into<String>,
) -> &'a mut Finding {
    let share = 1.0 / facts.tools.len().clamp(1, 10) as f64;
    let finding = out.server(title).key(&sighting.key).share(share);
    (finding.tool, finding.location) = (sighting.tool.clone(), Some(sighting.location.clone()));
    (finding.last_line, finding.edits) = (sighting.last_line, sighting.edits.clone());
    if !sighting.edits.is_empty() {
        finding.fix += " `mcpcheck scan --fix` does it.";
    }
    finding
}
