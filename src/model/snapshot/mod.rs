//! The snapshot that `--save` writes.
//!
//! These structs are version 1 of the format. A field may be added, with a default; none is ever
//! removed, renamed or given another meaning.

mod migrate;
mod read;

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::read::{check_version, parse, read};
use super::catalog::{Scanned, Tool};
use super::evidence::{Evidence, NotChecked, Outcomes, ServerInfo};
use super::finding::{Category, Needs};
use super::report::ReportedFinding;

/// The version of the snapshot and report formats.
pub const SCHEMA_VERSION: u64 = 1;

/// Goes up with each release in which a rule that a snapshot records comes to see more. Only
/// `judge::baseline` compares it.
pub const EDITION: u32 = 5;

/// The listing is written here, and read as that of any saved file is.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Snapshot {
    schema_version: u64,
    #[serde(skip_deserializing)]
    protocol_version: Option<String>,
    #[serde(skip_deserializing)]
    server: Option<ServerInfo>,
    #[serde(skip_deserializing)]
    instructions: Option<String>,
    #[serde(skip_deserializing)]
    tools: Vec<Tool>,
    #[serde(skip_deserializing)]
    prompts: Vec<Value>,
    #[serde(skip_deserializing)]
    resources: Vec<Value>,
    #[serde(skip_deserializing)]
    resource_templates: Vec<Value>,
    categories: Vec<Category>,
    findings: Vec<RecordedFinding>,
    not_checked: Vec<NotChecked>,
    /// Absent in the first release's snapshots.
    checks: Option<BTreeSet<String>>,
    edition: Option<u32>,
    outcomes: Outcomes,
    #[serde(skip_serializing_if = "Option::is_none")]
    scan: Option<Scan>,
}

/// What a scan noted beside the listing that it rebuilt.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Scan {
    has_unnamed_tools: bool,
    /// One for each of the snapshot's tools, in the same order.
    tools: Vec<Scanned>,
}

/// What a snapshot keeps of the run that wrote it, besides the listing.
#[derive(Debug, Default)]
pub struct Run {
    /// The categories that a listing alone cannot grade, if that run graded them.
    pub categories: Vec<Category>,
    /// The ids of the rules that need more than a listing, and ran.
    pub checks: BTreeSet<String>,
    /// The kinds of evidence that it had, if it does not list those rules.
    pub had: Vec<Needs>,
    /// The edition of those rules.
    pub edition: u32,
    pub outcomes: Outcomes,
    pub findings: Vec<RecordedFinding>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecordedFinding {
    #[serde(flatten)]
    pub finding: ReportedFinding,
    /// The part of the server that is affected, from 0 to 1.
    pub share: f64,
    /// Only where it is not what its rule needs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needs: Option<Needs>,
    /// How far the fault goes, in steps of its rule's choosing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extent: Option<u32>,
}

pub fn render(evidence: &Evidence, run: Run) -> String {
    let catalog = evidence.catalog.clone();
    let scan = evidence.is_from_source().then(|| Scan {
        has_unnamed_tools: evidence.has_unnamed_tools,
        tools: catalog.tools.iter().map(|tool| tool.scanned.clone()).collect(),
    });
    let mut snapshot = serde_json::json!(Snapshot {
        schema_version: SCHEMA_VERSION,
        protocol_version: evidence.protocol_version.clone(),
        server: evidence.server.clone(),
        instructions: catalog.instructions,
        tools: catalog.tools,
        prompts: catalog.prompts,
        resources: catalog.resources,
        resource_templates: catalog.resource_templates,
        categories: run.categories,
        findings: run.findings,
        not_checked: evidence.not_checked.clone(),
        checks: Some(run.checks),
        edition: Some(run.edition),
        outcomes: run.outcomes,
        scan,
    });
    evidence.secrets.redact_json(&mut snapshot);
    format!("{snapshot:#}\n")
}

impl Snapshot {
    fn read(document: Value) -> Result<Self> {
        serde_path_to_error::deserialize(document).context("it is not a valid snapshot")
    }

    /// Adds what was recorded to `evidence`, whose tools are still in the file's order.
    fn restore(mut self, evidence: &mut Evidence) {
        if self.checks.is_none() {
            evidence.recorded.had = migrate::first_release(&mut self, &mut evidence.catalog.tools);
        }
        let scan = self.scan.unwrap_or_default();
        evidence.has_unnamed_tools = scan.has_unnamed_tools;
        for (tool, scanned) in evidence.catalog.tools.iter_mut().zip(scan.tools) {
            tool.scanned = scanned;
        }
        evidence.not_checked = self.not_checked;
        evidence.recorded = Run {
            categories: self.categories,
            had: std::mem::take(&mut evidence.recorded.had),
            checks: self.checks.unwrap_or_default(),
            edition: self.edition.unwrap_or(1),
            outcomes: self.outcomes,
            findings: self.findings,
        };
    }
}
