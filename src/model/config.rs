//! mcpcheck.toml. It is strict: a key that is not known is a mistake, never ignored.

mod growth;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use strum::VariantArray;
use toml::Spanned;

use crate::model::change::ChangeKind;
use crate::model::compat::Client;
use crate::model::finding::{FailOn, Severity};
use crate::model::task::Task;
use crate::util::files;
use crate::util::text::{Wildcard, did_you_mean, regex};
use anyhow::{Error, Result, anyhow};

pub use self::growth::Growth;
use self::growth::RawGrowth;

pub const FILE_NAME: &str = "mcpcheck.toml";

/// The settings of mcpcheck for one server. Paths are relative to this file.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", default)]
#[schemars(title = "mcpcheck.toml")]
pub struct Config {
    /// A script, a command, a URL or a saved listing; or a command as an array of words.
    #[schemars(with = "Option<Words>")]
    pub target: Option<Spanned<Words>>,
    /// The folder with the server's source.
    pub source: Option<PathBuf>,
    /// The clients that the project supports. Faults that hit only others do not fail the gate.
    pub clients: Vec<Client>,
    /// Whether the rules that are in preview count for the score and the gate.
    pub preview: bool,
    pub server: ServerSettings,
    pub sandbox: SandboxSettings,
    pub backend: BackendSettings,
    pub gate: GateSettings,
    pub budgets: Budgets,
    /// A severity for each rule that should not have its own.
    #[schemars(with = "BTreeMap<String, Level>")]
    pub rules: BTreeMap<Spanned<String>, Level>,
    pub ignore: Vec<Ignore>,
    pub probe: Vec<Probe>,
    pub scenario: Vec<super::scenario::Scenario>,
    pub find: Vec<Find>,
    pub task: Vec<Task>,
    pub accept: Vec<Accept>,
    /// The directories whose criteria the server is held to. Only a flag sets them.
    #[serde(skip)]
    pub directories: Vec<super::directory::Directory>,
    #[serde(skip)]
    pub origin: Origin,
}

/// The file that a config was read from.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub path: PathBuf,
    text: String,
}

impl Origin {
    pub fn folder(&self) -> &Path {
        self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    pub fn has_text_of(&self, other: &Self) -> bool {
        self.text.lines().eq(other.text.lines())
    }

    pub fn line_of<T>(&self, value: &Spanned<T>) -> usize {
        files::line_at(&self.text, value.span().start)
    }

    pub fn error<T>(&self, value: &Spanned<T>, message: &str) -> Error {
        anyhow!("{}:{}: {message}", self.path.display(), self.line_of(value))
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a string or an array of strings")]
pub enum Words {
    Line(String),
    List(Vec<String>),
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", default)]
pub struct ServerSettings {
    /// The shell command that builds a commit. It runs when there is a base, or with `--rebuild`.
    pub build: Option<String>,
    /// The command that serves the target's URL.
    pub start: Option<String>,
    /// How long each request may take.
    #[schemars(with = "Option<RawTime>")]
    pub timeout: Option<Time>,
    #[schemars(with = "Option<RawTime>")]
    pub startup_timeout: Option<Time>,
    pub cwd: Option<PathBuf>,
    /// Variables for the server. `${NAME}` in a value is read from the environment.
    pub env: BTreeMap<String, String>,
    /// HTTP headers. `${NAME}` in a value is read from the environment.
    pub headers: BTreeMap<String, String>,
    /// The revision of MCP to speak.
    #[schemars(with = "Option<String>")]
    pub protocol: Option<Spanned<String>>,
    /// Whether to call read-only tools.
    pub probes: Option<bool>,
    /// The most calls that the probes make in all. By default, 300 and 3 for each tool.
    pub max_calls: Option<usize>,
    /// The most calls that they make of one tool. By default, 30.
    pub max_calls_per_tool: Option<usize>,
    /// How long the whole run may take.
    #[schemars(with = "Option<RawTime>")]
    pub max_time: Option<Time>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct SandboxSettings {
    pub mode: Option<SandboxMode>,
    /// A shell command that runs in each sandbox, before the server.
    pub setup: Option<String>,
}

/// What the sandbox's stand-in answers from.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct BackendSettings {
    /// The OpenAPI description of the API that the server calls, or several.
    pub openapi: Option<Words>,
    /// The HAR file that `mcpcheck record` writes, and that audits answer from.
    pub recording: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum SandboxMode {
    /// Call every tool in the sandbox, and read-only ones for real where they need a backend
    #[default]
    Auto,
    /// Never run the server outside the sandbox
    Only,
    /// Use no sandbox
    Off,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", default)]
pub struct GateSettings {
    #[schemars(with = "Option<u8>", range(max = 100))]
    pub min_score: Option<Spanned<u8>>,
    pub fail_on: Option<FailOn>,
    pub max_tokens: Option<usize>,
    /// A snapshot to compare with.
    pub baseline: Option<PathBuf>,
    /// A commit to audit and compare with, such as "origin/main".
    pub base: Option<String>,
    pub max_drop: Option<u8>,
    #[schemars(with = "Option<RawGrowth>")]
    pub max_token_growth: Option<Growth>,
    pub allow_breaking: bool,
    /// Whether any change in what a tool sends, returns or writes fails the gate.
    pub fail_on_change: bool,
    pub pinned: bool,
}

/// The sizes at which the rules of the same names fire.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", default)]
pub struct Budgets {
    pub budget_large: usize,
    pub budget_huge: usize,
    pub many_tools: usize,
    pub too_many_tools: usize,
    pub response_large: usize,
    pub response_huge: usize,
}

impl Default for Budgets {
    fn default() -> Self {
        Self {
            budget_large: 5_000,
            budget_huge: 10_000,
            many_tools: 40,
            too_many_tools: 60,
            response_large: 10_000,
            response_huge: 25_000,
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Info,
    Warn,
    Error,
}

impl Level {
    pub fn severity(self) -> Option<Severity> {
        match self {
            Self::Off => None,
            Self::Info => Some(Severity::Info),
            Self::Warn => Some(Severity::Warn),
            Self::Error => Some(Severity::Error),
        }
    }
}

/// Findings to leave out of the score and the gate.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ignore {
    /// A rule's id, or a pattern with `*` and `?`.
    #[schemars(with = "String")]
    pub rule: Spanned<String>,
    /// A tool's name, or a pattern. Without it, the rule is ignored everywhere.
    pub tool: Option<String>,
    pub reason: String,
}

/// One breaking change that is meant, and does not fail the gate.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Accept {
    /// The tool's name, or a label such as "prompt summarize".
    pub tool: String,
    /// The kind of change, such as `parameter-removed`.
    #[schemars(with = "String")]
    pub kind: Spanned<String>,
    /// The change as the report words it. Without this, any change of that kind to the tool is accepted.
    pub detail: Option<String>,
    pub reason: String,
}

/// A call with real arguments, and what it must give.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Probe {
    #[schemars(with = "String")]
    pub tool: Spanned<String>,
    #[serde(default, deserialize_with = "as_json")]
    pub arguments: serde_json::Map<String, serde_json::Value>,
    #[serde(default)]
    pub expect: Expect,
    /// Text that the result must hold.
    pub contains: Option<String>,
    pub max_tokens: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Expect {
    #[default]
    Success,
    Error,
    /// Either will do.
    Any,
}

/// A user's request, and the tool that a search should find for it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Find {
    #[schemars(with = "String")]
    pub request: Spanned<String>,
    pub tool: String,
    /// The worst rank that passes; 1 if not given.
    pub top: Option<std::num::NonZeroUsize>,
}

/// Milliseconds, or a time such as "10s" or "2m".
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected milliseconds, or a time such as \"10s\"")]
enum RawTime {
    Milliseconds(u64),
    Text(String),
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "RawTime")]
pub struct Time(pub Duration);

impl TryFrom<RawTime> for Time {
    type Error = String;

    fn try_from(raw: RawTime) -> Result<Self, String> {
        match raw {
            RawTime::Milliseconds(number) => duration(&number.to_string()),
            RawTime::Text(text) => duration(&text),
        }
        .map(Self)
    }
}

pub fn duration(text: &str) -> Result<Duration, String> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = [("", 0.001), ("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0)]
        .into_iter()
        .find(|(unit, _)| *unit == &text[number.len()..]);
    let seconds =
        number.trim().parse::<f64>().ok().zip(unit).map(|(number, (_, seconds))| number * seconds);
    let seconds = seconds.filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| "expected milliseconds, or a time such as 10s or 2m, from 1ms to 24h".into())
}

/// Reads a TOML table as JSON, with dates and times as strings.
pub(super) fn as_json<'de, D: serde::Deserializer<'de>>(
    reader: D,
) -> Result<serde_json::Map<String, serde_json::Value>, D::Error> {
    fn convert(value: toml::Value) -> serde_json::Value {
        match value {
            toml::Value::Datetime(time) => time.to_string().into(),
            toml::Value::Array(items) => items.into_iter().map(convert).collect(),
            toml::Value::Table(table) => {
                table.into_iter().map(|(key, value)| (key, convert(value))).collect()
            }
            scalar => serde_json::to_value(scalar).unwrap_or_default(),
        }
    }
    Ok(toml::Table::deserialize(reader)?
        .into_iter()
        .map(|(key, value)| (key, convert(value)))
        .collect())
}

impl Config {
    /// Reads and checks the file at `path`. `rules` are the ids that it may name.
    pub fn read(path: &Path, rules: &[&str], revisions: &[&str]) -> Result<Self> {
        Self::parse(path, files::read_text(path)?, rules, revisions)
    }

    /// The defaults, for a file at `path` that is not there.
    pub fn at(path: &Path) -> Self {
        Self { origin: Origin { path: path.to_owned(), text: String::new() }, ..Self::default() }
    }

    /// What `eval` tries: the tasks, and then the finds.
    pub fn tasks(&self) -> Vec<Task> {
        self.task.iter().cloned().chain(self.find.iter().map(Task::from)).collect()
    }

    /// These checks, with `other`'s way to build and run the server.
    pub fn running_as(mut self, other: &Self) -> Self {
        let ServerSettings { build, start, cwd, env, headers, .. } = other.server.clone();
        self.server = ServerSettings { build, start, cwd, env, headers, ..self.server };
        self.target.clone_from(&other.target);
        self.sandbox.setup.clone_from(&other.sandbox.setup);
        self.backend.clone_from(&other.backend);
        self
    }

    /// Checks `text`, as the content of the file at `path`.
    pub fn parse(path: &Path, text: String, rules: &[&str], revisions: &[&str]) -> Result<Self> {
        let mut config: Self = toml::from_str(&text).map_err(|error| {
            let line = error.span().map_or(1, |span| files::line_at(&text, span.start));
            anyhow!("{}:{line}: {}", path.display(), explain(error.message()))
        })?;
        config.origin = Origin { path: path.to_owned(), text };
        config.check(rules, revisions)?;
        Ok(config)
    }

    fn check(&self, rules: &[&str], revisions: &[&str]) -> Result<()> {
        let origin = &self.origin;
        let unknown = |id: &Spanned<String>| {
            origin.error(
                id,
                &format!(
                    "there is no rule `{id}`.{}",
                    did_you_mean(id.get_ref(), rules.iter().copied())
                ),
            )
        };
        if let Some(id) = self.rules.keys().find(|id| !rules.contains(&id.get_ref().as_str())) {
            return Err(unknown(id));
        }
        for ignore in &self.ignore {
            let pattern = Wildcard::new(ignore.rule.get_ref());
            if !rules.iter().any(|id| pattern.fits(id)) {
                return Err(unknown(&ignore.rule));
            } else if ignore.reason.trim().is_empty() {
                return Err(origin.error(&ignore.rule, "an ignore needs a reason"));
            }
        }
        if let Some((at, message)) = self.scenario.iter().find_map(|scenario| scenario.mistake()) {
            return Err(origin.error(at, &message));
        }
        for task in &self.task {
            if let Some(message) = task.contradiction() {
                return Err(origin.error(&task.request, &message));
            }
        }
        for Accept { kind, reason, .. } in &self.accept {
            if kind.get_ref().parse::<ChangeKind>().is_err() {
                let hint =
                    did_you_mean(kind.get_ref(), ChangeKind::VARIANTS.iter().map(|kind| kind.id()));
                return Err(
                    origin.error(kind, &format!("there is no kind of change `{kind}`.{hint}"))
                );
            } else if reason.trim().is_empty() {
                return Err(origin.error(kind, "an accepted change needs a reason"));
            }
        }
        if let Some(score) = self.gate.min_score.as_ref().filter(|score| *score.get_ref() > 100) {
            return Err(origin.error(score, "min-score is at most 100"));
        }
        if let Some(revision) = self
            .server
            .protocol
            .as_ref()
            .filter(|revision| !revisions.contains(&revision.get_ref().as_str()))
        {
            return Err(
                origin.error(revision, &format!("the revisions are {}", revisions.join(", ")))
            );
        }
        Ok(())
    }
}

/// Adds to serde's message the key or value that was probably meant.
fn explain(message: &str) -> String {
    let Some(groups) = regex!(r"^unknown (field|variant) `(.*)`, (expected .*)").captures(message)
    else {
        // The value may be a secret.
        return regex!(r#"string ".*", expected"#)
            .replace_all(message.trim(), "a string, expected")
            .into_owned();
    };
    if groups[2].replace('_', "-") == "allow-write" {
        return "allow-write is not a config key. Pass --allow-write on each run that may change things".into();
    }
    if regex!(r"^model([-_](url|api|key))?$").is_match(&groups[2]) {
        return "a config cannot name a model, so that no pull request can redirect the key. Pass --model and --model-url".into();
    }
    let noun = if &groups[1] == "field" { "key" } else { "value" };
    let schema = schemars::schema_for!(Config).to_value();
    let key = groups[2].replace('_', "-");
    let table = ["server", "sandbox", "gate", "budgets"].into_iter().find(|table| {
        let definition = schema["properties"][table]["$ref"]
            .as_str()
            .and_then(|reference| schema.pointer(&reference[1..]));
        definition.is_some_and(|definition| definition["properties"].get(&key).is_some())
            && !groups[3].contains(&format!("`{key}`"))
    });
    let hint = table.map_or_else(
        || did_you_mean(&key, groups[3].split('`').skip(1).step_by(2)),
        |table| format!(" `{key}` belongs under [{table}]."),
    );
    if hint.is_empty() {
        format!("unknown {noun} `{}`; {}", &groups[2], &groups[3])
    } else {
        format!("unknown {noun} `{}`.{hint}", &groups[2])
    }
}
