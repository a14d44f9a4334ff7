//! Everything that was learnt about a server. The rules read this and nothing else.

mod backend;
mod call;
mod eval;
mod experiment;
mod live;
mod outcome;
mod package;
mod replay;
mod sandbox;
mod source;
mod stateful;
mod vocabulary;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::backend::*;
pub use self::call::*;
pub use self::eval::*;
pub use self::experiment::*;
pub use self::live::*;
pub use self::outcome::*;
pub use self::package::*;
pub use self::replay::*;
pub use self::sandbox::*;
pub use self::source::*;
pub use self::stateful::*;
pub use self::vocabulary::*;
use super::catalog::{Catalog, List};
use super::finding::{Category, Needs};
use super::snapshot::Run;
use crate::util::json;
use crate::util::secrets::Secrets;

#[derive(Debug, Default)]
pub struct Evidence {
    /// The target as the user named it, with secrets redacted.
    pub target: String,
    pub transport: Transport,
    pub protocol_version: Option<String>,
    pub server: Option<ServerInfo>,
    pub catalog: Catalog,
    /// What was seen of the running server; empty for a saved file.
    pub live: Live,
    pub probes: Probes,
    /// Why the run ended before it was done.
    pub stopped: Option<Stopped>,
    /// What a snapshot kept of the run that wrote it.
    pub recorded: Run,
    /// What the server listed when it was approved, if changes since then are to be reported.
    pub pinned: Option<Catalog>,
    /// What the baseline found, if there is one and it says what worked.
    pub earlier: Option<Earlier>,
    /// With `--base`: the calls that both commits were given, or why there are none.
    pub replays: Option<Result<Replays, String>>,
    /// `None` unless the source was scanned.
    pub source: Option<SourceFacts>,
    /// Set if the server was started as its package or its manifest says.
    pub package: Option<Package>,
    /// A scan met tools whose names it could not work out.
    pub has_unnamed_tools: bool,
    /// For `doctor`: the server's entry in a client's config, and that client's other servers.
    pub setup: Option<crate::model::client_entry::Setup>,
    pub neighbours: Option<crate::model::client_entry::Neighbours>,
    /// What a model made of it, if one was named.
    pub eval: Option<EvalResults>,
    pub not_checked: Vec<NotChecked>,
    pub secrets: Secrets,
    pub vocabulary: Vocabulary,
    /// The flags that gave the stand-in its replies.
    pub backend_flags: Vec<String>,
}

impl Evidence {
    pub fn skip(&mut self, what: impl Into<String>, reason: impl Into<String>) {
        self.not_checked.push(NotChecked::new(what, reason));
    }

    /// Whether evidence of this kind was gathered in this run.
    pub fn has(&self, needs: Needs) -> bool {
        match needs {
            Needs::Listing => true,
            Needs::Connection => self.transport.is_live() || self.live.connect_failure.is_some(),
            Needs::Calls => self.probes.were_on && self.has_listing(),
            Needs::Sandbox => self.has(Needs::Calls) && self.probes.sandbox.used,
            Needs::Baseline => self.earlier.is_some() && self.has_listing(),
            Needs::Model => self.eval.is_some(),
            Needs::Package => self.package.is_some(),
            Needs::Source => self.source.is_some(),
            Needs::ClientEntry => self.setup.is_some() || self.neighbours.is_some(),
        }
    }

    /// Whether the listing was rebuilt from source, now or for the snapshot that this is.
    pub fn is_from_source(&self) -> bool {
        self.transport == Transport::Source || self.recorded.categories == [Category::Source]
    }

    /// Whether the tools that the server has are known.
    pub fn has_listing(&self) -> bool {
        self.live.connect_failure.is_none()
            && !(self.catalog.tools.is_empty() && self.live.failure_of(List::Tools).is_some())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stopped {
    OutOfTime,
    Interrupted,
}

impl Stopped {
    pub fn reason(self) -> &'static str {
        match self {
            Self::OutOfTime => "the run reached --max-time",
            Self::Interrupted => "the run was interrupted",
        }
    }
}

/// What worked for the baseline.
#[derive(Debug)]
pub struct Earlier {
    pub outcomes: Outcomes,
    /// The lists of which it had entries.
    pub lists: Vec<List>,
    /// An older mcpcheck saved it, which may have made other calls and read their results otherwise.
    pub is_outdated: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Transport {
    Stdio,
    Http,
    Sse,
    #[default]
    File,
    Source,
}

impl Transport {
    pub fn is_live(self) -> bool {
        matches!(self, Self::Stdio | Self::Http | Self::Sse)
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Stdio => "stdio",
            Self::Http => "Streamable HTTP",
            Self::Sse => "HTTP+SSE",
            Self::File => "saved listing",
            Self::Source => "source",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ServerInfo {
    pub name: String,
    pub version: String,
}

impl ServerInfo {
    pub fn read(value: &Value) -> Option<Self> {
        let version = value["version"].as_str().unwrap_or_default().to_owned();
        Some(Self { name: json::filled(&value["name"])?.to_owned(), version })
    }
}

/// Something that could not be checked, and so was not counted as passed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NotChecked {
    pub what: String,
    pub reason: String,
}

impl NotChecked {
    pub fn new(what: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { what: what.into(), reason: reason.into() }
    }
}
