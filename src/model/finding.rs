//! Severity, confidence, category and the other terms of a finding.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Advice.
    #[default]
    Info,
    /// Probably misleads an agent.
    Warn,
    /// Provable breakage, a leak or a blown budget.
    Error,
}

impl Severity {
    pub const WORST_FIRST: [Self; 3] = [Self::Error, Self::Warn, Self::Info];

    pub fn noun(self) -> &'static str {
        match self {
            Self::Info => "note",
            Self::Warn => "warning",
            Self::Error => "error",
        }
    }
}

/// How sure it is that a finding is true, however severe it would be.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    /// It has a common innocent reading, so it counts for neither score nor gate.
    Low,
    #[default]
    High,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Category {
    #[default]
    Protocol,
    Schema,
    Context,
    Probes,
    Security,
    Config,
    Source,
    Eval,
}

impl Category {
    pub fn id(self) -> &'static str {
        self.into()
    }
}

/// The least severity that fails a gate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    #[default]
    Error,
    #[value(alias = "warning")]
    Warn,
    Info,
    Never,
}

impl FailOn {
    pub fn includes(self, severity: Severity) -> bool {
        match self {
            Self::Error => severity >= Severity::Error,
            Self::Warn => severity >= Severity::Warn,
            Self::Info => true,
            Self::Never => false,
        }
    }
}

/// A line of a file, with the path relative to the repository's root.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    pub file: String,
    pub line: usize,
}

/// A variable or a call on the way of a tool's argument through the source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    pub name: String,
    pub location: Location,
}

/// Whether a baseline had a finding too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Age {
    New,
    Old,
    Unknown,
}

/// The evidence without which a finding cannot be seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Needs {
    /// What the server lists, which a saved file has too.
    Listing,
    /// A session with the running server.
    Connection,
    /// Calls of its tools.
    Calls,
    /// Calls of its tools in the sandbox.
    Sandbox,
    /// What worked for a baseline.
    Baseline,
    /// A scan of its source.
    Source,
    /// Its entry in a client's config.
    ClientEntry,
    /// Its package, or a manifest that describes it.
    Package,
    /// A model's replies.
    Model,
}

impl Needs {
    pub fn label(self) -> &'static str {
        match self {
            Self::Listing => "a listing",
            Self::Connection => "a running server",
            Self::Calls => "probes",
            Self::Sandbox => "the sandbox",
            Self::Baseline => "a baseline",
            Self::Package => "a package",
            Self::Source => "the source",
            Self::ClientEntry => "a client's config",
            Self::Model => "a model",
        }
    }
}
