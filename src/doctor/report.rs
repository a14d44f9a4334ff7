//! What `doctor --json` prints, and the checks that span one client's servers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::check::Check;
use crate::model::client_entry::{App, Neighbours, Offer};
use crate::model::evidence::Evidence;
use crate::model::finding::{Category, Location, Severity};
use crate::model::report::{Report, ReportedFinding};
use crate::model::snapshot;
use crate::pipeline;
use crate::util::files;
use anyhow::{Context, Result};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    Error,
    Warning,
    Healthy,
    Disabled,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Checked {
    pub name: String,
    pub client: App,
    /// The config file, and the entry's line in it.
    pub config: String,
    pub line: usize,
    pub status: Status,
    /// Why only its entry was checked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_started: Option<String>,
    /// Something other than its own entry turns it off.
    #[serde(skip)]
    pub is_off_elsewhere: bool,
    pub findings: Vec<ReportedFinding>,
    pub report: Option<Report>,
    #[serde(default)]
    pub offer: Offer,
    /// Changes whenever the listing does.
    #[serde(default)]
    pub digest: String,
}

impl Checked {
    /// Adds findings on the entry's line, unless they have one.
    pub fn add(&mut self, findings: impl IntoIterator<Item = ReportedFinding>) {
        for mut finding in findings {
            // The same fault in two servers is two findings.
            finding.fingerprint =
                crate::util::hash::digest(&[&finding.fingerprint, &self.name, self.client.label()]);
            finding
                .location
                .get_or_insert_with(|| Location { file: self.config.clone(), line: self.line });
            self.findings.push(finding);
        }
    }

    /// Keeps the findings of the `wanted` kinds, or of all, and sets the status by them.
    fn settle(&mut self, wanted: &[Check]) {
        self.findings.retain(|finding| {
            wanted.is_empty() || wanted.iter().any(|check| check.covers(finding))
        });
        self.findings.sort_by_key(|finding| {
            (std::cmp::Reverse(finding.level()), finding.category != Category::Config)
        });
        self.status = match self.findings.first().map(|finding| finding.level()) {
            _ if self.status == Status::Disabled => Status::Disabled,
            Some(Severity::Error) => Status::Error,
            Some(Severity::Warn) => Status::Warning,
            _ => Status::Healthy,
        };
    }
}

/// What one client's servers add up to.
#[derive(Debug, Serialize, Deserialize)]
pub struct Total {
    pub client: App,
    pub servers: usize,
    pub tools: usize,
    pub tokens: usize,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Checkup {
    pub schema_version: u64,
    pub servers: Vec<Checked>,
    #[serde(default)]
    pub clients: Vec<Total>,
}

impl Checkup {
    /// The servers of the saved reports of shards, each once.
    pub fn merge(shards: &[PathBuf]) -> Result<Vec<Checked>> {
        let mut servers = BTreeMap::new();
        for path in shards {
            for own in Self::read(path)?.servers {
                servers.entry((own.config.clone(), own.line, own.name.clone())).or_insert(own);
            }
        }
        Ok(servers.into_values().collect())
    }

    fn read(path: &Path) -> Result<Self> {
        let document = serde_json::from_str(&files::read_text(path)?)
            .with_context(|| path.display().to_string())?;
        snapshot::check_version(&document).with_context(|| path.display().to_string())?;
        serde_path_to_error::deserialize(document)
            .context(format!("{} is not a report from doctor --json", path.display()))
    }

    /// `is_whole` is false for one shard, whose servers are compared when the shards are merged.
    pub fn new(mut servers: Vec<Checked>, wanted: &[Check], is_whole: bool) -> Self {
        // Of two entries with one name, a client uses the one that is read last.
        let mut groups = BTreeMap::<_, BTreeMap<String, usize>>::new();
        for (index, server) in servers
            .iter()
            .enumerate()
            .filter(|(_, server)| is_whole && !server.offer.tools.is_empty())
        {
            let file = (server.client == App::Unknown).then(|| server.config.clone());
            groups.entry((server.client, file)).or_default().insert(server.name.clone(), index);
        }
        let mut clients = Vec::new();
        for ((app, _), members) in groups {
            let all: Arc<[_]> = members
                .iter()
                .map(|(name, index)| (name.clone(), servers[*index].offer.clone()))
                .collect();
            let tools = || all.iter().flat_map(|(_, offer)| &offer.tools);
            clients.push(Total {
                client: app,
                servers: all.len(),
                tools: tools().count(),
                tokens: tools().fold(0, |sum, (_, tokens)| sum.saturating_add(*tokens)),
            });
            for (own, index) in members.into_values().enumerate() {
                let evidence = Evidence {
                    neighbours: Some(Neighbours { app, all: all.clone(), own }),
                    ..Evidence::default()
                };
                let outcome = pipeline::run(evidence, Default::default());
                let mut found = [outcome.report.findings, outcome.entry_findings].concat();
                found.retain(|finding| {
                    !servers[index]
                        .findings
                        .iter()
                        .any(|known| known.id == finding.id && known.tool == finding.tool)
                });
                servers[index].add(found);
            }
        }
        servers.iter_mut().for_each(|server| server.settle(wanted));
        Self { schema_version: snapshot::SCHEMA_VERSION, servers, clients }
    }

    /// All the findings, each titled with its server, the worst first.
    pub fn findings(&self) -> Vec<ReportedFinding> {
        let named = |server: &Checked, finding: &ReportedFinding| ReportedFinding {
            title: format!("{} (server {})", finding.title, crate::util::text::code(&server.name)),
            ..finding.clone()
        };
        let mut all: Vec<_> = self
            .servers
            .iter()
            .flat_map(|server| server.findings.iter().map(move |finding| named(server, finding)))
            .collect();
        all.sort_by_key(|finding| std::cmp::Reverse(finding.level()));
        all
    }
}
