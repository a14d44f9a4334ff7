//! The flags that several commands share, and their conversion to the pipeline's plain options.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};

use super::{console, signals};
use crate::eval::llm::LlmOptions;
use crate::eval::llm::api::Api;
use crate::gather::auth::Auth;
use crate::model::compat::Client;
use crate::model::config::{Growth, SandboxMode, duration};
use crate::model::directory::Directory;
use crate::model::finding::FailOn;
use crate::model::revision::{LEGACY, MODERN};
use crate::pipeline::options::*;
use crate::show::Format;

/// Builds a struct from the fields of the same names in `$from`, and from any given after `;`.
macro_rules! copy {
    ($from:expr => $to:ident { $($same:ident),* $(; $($other:tt)*)? }) => {
        $to { $($same: $from.$same.clone(),)* $($($other)*)? }
    };
}
pub(super) use copy;

#[derive(Args)]
#[command(group(clap::ArgGroup::new("attendance").args(["login", "watch"])))]
#[command(group(clap::ArgGroup::new("spending").args(["model", "watch"])))]
pub struct AuditArgs {
    /// A script, an executable, a quoted command, a URL, a manifest or a saved listing
    #[arg(value_name = "TARGET")]
    pub target: Vec<String>,
    /// The server's command and its arguments
    #[arg(last = true, value_name = "COMMAND")]
    pub words: Vec<String>,
    /// Add the findings of a scan of the source
    #[arg(long)]
    pub scan: bool,
    /// Pack the project in the folder TARGET, install it elsewhere, and audit that. Its arguments go after `--`
    #[arg(long, conflicts_with = "watch")]
    pub packaged: bool,
    /// Validate the config and call no tools; scenarios are checked against what the server lists
    #[arg(long)]
    pub check_config: bool,
    #[command(flatten)]
    pub watch: super::watch::Args,
    #[command(flatten)]
    pub report: ReportArgs,
    #[command(flatten)]
    pub base: BaseArgs,
    #[command(flatten)]
    pub server: ServerArgs,
    #[command(flatten)]
    pub auth: AuthArgs,
    #[command(flatten)]
    pub llm: LlmArgs,
}

#[derive(Args)]
pub struct DiffArgs {
    /// The older snapshot or listing
    pub base: PathBuf,
    /// The newer one
    pub head: PathBuf,
    #[command(flatten)]
    pub report: ReportArgs,
}

// What to do with an audit, whatever was audited.
#[derive(Args)]
pub struct ReportArgs {
    /// The config [default: mcpcheck.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Where to look for the tools' lines [default: the working directory]
    #[arg(long, value_name = "DIR")]
    pub source: Option<PathBuf>,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub gate: GateArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// What to print on stdout [default: terminal]
    #[arg(long)]
    format: Option<Format>,
    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Short for --format markdown
    #[arg(long, conflicts_with = "format")]
    markdown: bool,
    /// Also write a format to a file; repeatable
    #[arg(long = "output", value_name = "FORMAT=FILE", value_parser = output)]
    pub files: Vec<(Format, PathBuf)>,
    /// Write a snapshot, to commit and use as a baseline
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Show every finding and every tool
    #[arg(long, short)]
    pub verbose: bool,
}

impl OutputArgs {
    /// The format of stdout, and those of the files.
    pub fn formats(&self) -> impl Iterator<Item = Format> {
        self.files.iter().map(|(format, _)| *format).chain([self.format()])
    }
    pub fn format(&self) -> Format {
        self.format
            .or(self.json.then_some(Format::Json))
            .or(self.markdown.then_some(Format::Markdown))
            .unwrap_or_default()
    }
}

#[derive(Args)]
#[command(next_help_heading = "Gate")]
pub struct GateArgs {
    /// Fail if the score is below N
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(..=100))]
    pub min_score: Option<u8>,
    /// Fail on a finding of this severity or worse [default: error]
    #[arg(long, value_name = "SEVERITY")]
    pub fail_on: Option<FailOn>,
    /// Fail if the tools take more than N tokens
    #[arg(long, value_name = "N")]
    pub max_tokens: Option<usize>,
    /// Compare with this snapshot, and fail only for what is new
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Compare with nothing, even if the config names a baseline
    #[arg(long, conflicts_with = "baseline")]
    pub no_baseline: bool,
    /// Fail if the score is more than N below the baseline's
    #[arg(long, value_name = "N")]
    pub max_drop: Option<u8>,
    /// Fail if the tools take more than N tokens, or N%, above the baseline's
    #[arg(long, value_name = "N|N%")]
    pub max_token_growth: Option<Growth>,
    /// Do not fail for breaking changes
    #[arg(long)]
    pub allow_breaking: bool,
    /// Fail for any change in what a tool sends, returns or writes
    #[arg(long)]
    pub fail_on_change: bool,
    /// Report any change to a definition since the baseline as an error
    #[arg(long)]
    pub pinned: bool,
    /// Let the rules that are in preview count for the score and the gate
    #[arg(long)]
    pub preview: bool,
    /// Fail for a client's own limits only if it is one of these; repeatable
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub client: Vec<Client>,
    /// Fail for what this directory's published review criteria would reject; repeatable
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub directory: Vec<Directory>,
}

#[derive(Args)]
#[command(next_help_heading = "Server")]
pub struct ServerArgs {
    /// How long each request may take: milliseconds, or 10s, 2m [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub timeout: Option<Duration>,
    /// How long the server may take to start [default: 60s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub startup_timeout: Option<Duration>,
    /// Set a variable for the server, or pass on one that is withheld; repeatable
    #[arg(long, value_name = "KEY[=VALUE]")]
    pub env: Vec<String>,
    /// The server's working directory
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
    /// Send an HTTP header; repeatable
    #[arg(long, value_name = "NAME: VALUE")]
    pub header: Vec<String>,
    /// Speak this revision of MCP, instead of the newest that the server has
    #[arg(long, value_name = "REVISION", value_parser = [MODERN, LEGACY[0], LEGACY[1], LEGACY[2], LEGACY[3]])]
    pub protocol: Option<String>,
    /// Call no tools
    #[arg(long)]
    pub no_probes: bool,
    /// Call every tool for real, also those that change or delete things
    #[arg(long)]
    pub allow_write: bool,
    /// Let only the config's probes and scenarios change things for real
    #[arg(long, conflicts_with = "allow_write")]
    pub allow_listed_writes: bool,
    #[command(flatten)]
    pub sandbox: SandboxArgs,
    /// In the sandbox, answer from this OpenAPI description and hold requests to it; repeatable
    #[arg(long, value_name = "FILE")]
    pub openapi: Vec<PathBuf>,
    /// Answer from this HAR file in the sandbox, and call nothing for real. `record` writes it
    #[arg(long, value_name = "FILE")]
    pub recording: Option<PathBuf>,
    /// End the whole run after this long, with a partial report that fails
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub max_time: Option<Duration>,
}

#[derive(Args)]
pub struct SandboxArgs {
    /// Where the server's tools are called [default: auto]
    #[arg(long = "sandbox", value_name = "MODE", env = "MCPCHECK_SANDBOX", hide_env_values = true)]
    pub mode: Option<SandboxMode>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Side {
    Base,
    Head,
}

#[derive(Args)]
#[command(next_help_heading = "Base")]
pub struct BaseArgs {
    /// Audit this commit too, and fail only for what is new since then
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// There is no base this time: list the limits that need one as not checked
    #[arg(long, conflicts_with = "base")]
    pub no_base: bool,
    /// The shell command that builds a commit
    #[arg(long, value_name = "CMD")]
    pub build: Option<String>,
    /// Run the config's build even though there is no base
    #[arg(long)]
    pub rebuild: bool,
    /// The command that serves the target's URL; it is started, waited for and stopped
    #[arg(long, value_name = "CMD")]
    pub start: Option<String>,
    /// Whose mcpcheck.toml says what is checked [default: head]
    #[arg(long, value_name = "SIDE")]
    pub config_from: Option<Side>,
    /// Compare with the base's copy of this snapshot, unless the base can be built or started
    #[arg(long, value_name = "FILE")]
    pub base_snapshot: Option<PathBuf>,
    /// Pass without a comparison if the base cannot be audited, and say so
    #[arg(long)]
    pub allow_broken_base: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Authentication")]
pub struct AuthArgs {
    /// Send the value of this variable as a bearer token
    #[arg(long, value_name = "NAME", conflicts_with_all = ["client_id", "login", "scope"])]
    token_env: Option<String>,
    /// Get a token as this OAuth client, whose secret is in MCPCHECK_CLIENT_SECRET
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// Sign in with a browser; the token is not kept
    #[arg(long)]
    login: bool,
    /// An OAuth scope to ask for; repeatable
    #[arg(long, value_name = "SCOPE")]
    scope: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct LlmArgs {
    /// Ask this model, with the key in MCPCHECK_MODEL_KEY. An audit has it look for polite attacks
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// The base URL of its API, such as http://localhost:8080/v1 [default: the vendor's]
    #[arg(long, value_name = "URL", requires = "model")]
    model_url: Option<String>,
    /// The kind of API [default: openai]
    #[arg(long, value_name = "API", requires = "model")]
    model_api: Option<Api>,
    /// Fail rather than make more calls of the model than this
    #[arg(long, value_name = "N", default_value = "1000")]
    max_model_calls: NonZeroUsize,
    /// How many calls of the model run at once
    #[arg(long, value_name = "N", default_value = "4")]
    model_jobs: NonZeroUsize,
    /// How long each call of the model may take
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "5m")]
    model_timeout: Duration,
    /// The folder for its replies, or "none" [default: in the user's cache folder]
    #[arg(long, value_name = "DIR")]
    model_cache: Option<PathBuf>,
    /// Skip a model on another machine if there is no key, as in a fork's pull request
    #[arg(long, requires = "model")]
    model_optional: bool,
}

impl LlmArgs {
    pub fn options(&self) -> Option<LlmOptions> {
        self.model.clone().map(|name| LlmOptions {
            name,
            api: self.model_api.unwrap_or_default(),
            url: self.model_url.clone(),
            timeout: self.model_timeout,
            jobs: self.model_jobs.get(),
            max_calls: self.max_model_calls.get(),
            cache: self.model_cache.clone(),
            is_optional: self.model_optional,
        })
    }
}

impl AuditArgs {
    pub fn options(&self) -> AuditOptions {
        AuditOptions {
            target: TargetWords { target: self.target.clone(), command: self.words.clone() },
            scan: self.scan,
            packaged: self.packaged,
            server: self.server.options(),
            auth: self.auth.options(),
            base: copy!(self.base => BaseOptions {
                base, no_base, build, rebuild, start, base_snapshot, allow_broken_base;
                config_from_base: self.base.config_from == Some(Side::Base)
            }),
            report: self.report.options(),
            llm: self.llm.options(),
            trials: 0,
            indicator: console::SPINNER,
            interrupt: Some(signals::INTERRUPT.clone()),
            is_repeated: self.watch.watch,
        }
    }
}

impl ReportArgs {
    pub fn options(&self) -> ReportOptions {
        copy!(self => ReportOptions {
            config, source;
            gate: copy!(self.gate => GateOptions {
                min_score, fail_on, max_tokens, baseline, no_baseline, max_drop, max_token_growth,
                allow_breaking, fail_on_change, pinned, preview, client, directory
            }),
            outputs: self.output.files.iter().map(|(_, path)| path.clone()).collect(),
            save: self.output.save.clone(),
            with_parts: self.output.formats().any(|format| format == Format::Html)
        })
    }
}

impl ServerArgs {
    pub fn options(&self) -> ServerOptions {
        copy!(self => ServerOptions {
            timeout, startup_timeout, max_time, env, cwd, header, protocol, no_probes, allow_write,
            allow_listed_writes, openapi, recording;
            sandbox: self.sandbox.mode
        })
    }
}

impl AuthArgs {
    pub fn options(&self) -> Auth {
        copy!(self => Auth { token_env, client_id, login, scope; ..Auth::default() })
    }
}

pub fn output(text: &str) -> Result<(Format, PathBuf), String> {
    let (format, file) = text
        .split_once('=')
        .filter(|(_, file)| !file.is_empty())
        .ok_or("expected FORMAT=FILE, such as json=report.json")?;
    let names = || {
        Format::value_variants()
            .iter()
            .filter_map(Format::to_possible_value)
            .map(|value| value.get_name().to_owned())
            .collect::<Vec<_>>()
    };
    Ok((
        Format::from_str(format, true)
            .map_err(|_| format!("the formats are {}", names().join(", ")))?,
        file.into(),
    ))
}
