//! What a front end can ask of an audit. Each field overrides the config, and is documented with
//! the flag of the same name.

use std::path::PathBuf;
use std::time::Duration;

use tokio::sync::watch;

use crate::eval::llm::LlmOptions;
use crate::gather::Indicator;
use crate::gather::auth::Auth;
use crate::model::compat::Client;
use crate::model::config::{Growth, SandboxMode};
use crate::model::directory::Directory;
use crate::model::finding::FailOn;

#[derive(Default)]
pub struct AuditOptions {
    pub target: TargetWords,
    pub scan: bool,
    pub packaged: bool,
    pub server: ServerOptions,
    pub auth: Auth,
    pub base: BaseOptions,
    pub report: ReportOptions,
    pub llm: Option<LlmOptions>,
    /// How often the LLM tries each task. With 0 it only reviews the text.
    pub trials: usize,
    pub indicator: Indicator,
    /// Becomes true when the user interrupts the run.
    pub interrupt: Option<watch::Sender<bool>>,
    /// The audit is one of a series, so an interrupt gives no partial report of the head.
    pub is_repeated: bool,
}

/// The target as the user named it. Both lists are empty for the config's target.
#[derive(Clone, Default)]
pub struct TargetWords {
    pub target: Vec<String>,
    /// What came after `--`.
    pub command: Vec<String>,
}

#[derive(Default)]
pub struct ServerOptions {
    pub timeout: Option<Duration>,
    pub startup_timeout: Option<Duration>,
    pub max_time: Option<Duration>,
    pub env: Vec<String>,
    pub cwd: Option<PathBuf>,
    pub header: Vec<String>,
    pub protocol: Option<String>,
    pub no_probes: bool,
    pub allow_write: bool,
    pub allow_listed_writes: bool,
    pub sandbox: Option<SandboxMode>,
    pub openapi: Vec<PathBuf>,
    pub recording: Option<PathBuf>,
}

#[derive(Default)]
pub struct BaseOptions {
    pub base: Option<String>,
    pub no_base: bool,
    pub build: Option<String>,
    pub rebuild: bool,
    pub start: Option<String>,
    pub config_from_base: bool,
    pub base_snapshot: Option<PathBuf>,
    pub allow_broken_base: bool,
}

#[derive(Default)]
pub struct ReportOptions {
    pub config: Option<PathBuf>,
    pub source: Option<PathBuf>,
    pub gate: GateOptions,
    /// The reports and the snapshot that the caller will write. They are checked before the run.
    pub outputs: Vec<PathBuf>,
    pub save: Option<PathBuf>,
    /// Whether to count the tokens of each part of each tool.
    pub with_parts: bool,
}

#[derive(Default)]
pub struct GateOptions {
    pub min_score: Option<u8>,
    pub fail_on: Option<FailOn>,
    pub max_tokens: Option<usize>,
    pub baseline: Option<PathBuf>,
    pub no_baseline: bool,
    pub max_drop: Option<u8>,
    pub max_token_growth: Option<Growth>,
    pub allow_breaking: bool,
    pub fail_on_change: bool,
    pub pinned: bool,
    pub preview: bool,
    pub client: Vec<Client>,
    pub directory: Vec<Directory>,
}
