//! Opening the first release's snapshots, which do not say which checks ran, and which keep a
//! scan's notes inside the tools. The words that are matched here are frozen with that release.

use serde_json::Value;

use super::{Scan, Snapshot};
use crate::model::catalog::{Scanned, Tool};
use crate::model::evidence::{Outcome, State};
use crate::model::finding::{Category, Needs};
use crate::util::json;

/// Updates `snapshot` and `tools`, and gives the kinds of evidence that its run had.
pub fn first_release(snapshot: &mut Snapshot, tools: &mut [Tool]) -> Vec<Needs> {
    let was_skipped = |what: &str| snapshot.not_checked.iter().any(|item| item.what == what);
    let was_live = snapshot.categories.contains(&Category::Protocol);
    let parts = [
        (Needs::Connection, was_live),
        (Needs::Calls, was_live && !was_skipped("probes")),
        (Needs::Source, snapshot.categories.contains(&Category::Source)),
    ];
    if snapshot.categories == [Category::Source] {
        snapshot.scan = Some(Scan {
            has_unnamed_tools: was_skipped("tools with computed names"),
            tools: tools.iter_mut().map(take_notes).collect(),
        });
    }
    let skipped = snapshot.not_checked.iter().filter_map(|item| item.what.strip_prefix("probes: "));
    snapshot.outcomes =
        skipped.map(|tool| (tool.to_owned(), Outcome::of(State::Skipped))).collect();
    for recorded in &mut snapshot.findings {
        if recorded.finding.pointer.as_deref() == Some("/result") {
            recorded.needs = Some(Needs::Calls);
        } else if recorded.finding.id == "limit-exceeded" && recorded.finding.subject().is_none() {
            recorded.needs = Some(Needs::Connection);
        }
    }
    parts.into_iter().filter(|(_, had)| *had).map(|(needs, _)| needs).collect()
}

fn take_notes(tool: &mut Tool) -> Scanned {
    let Some(Value::Object(meta)) = tool.definition.get_mut("_meta") else {
        return Scanned::default();
    };
    let [server, unknown] = ["mcpcheck/server", "mcpcheck/unknown"]
        .map(|key| meta.shift_remove(key).unwrap_or_default());
    if meta.is_empty() {
        tool.definition.as_object_mut().map(|definition| definition.shift_remove("_meta"));
    }
    Scanned {
        server: server.as_str().map(str::to_owned),
        unknown: json::strings(&unknown).map(str::to_owned).collect(),
    }
}
