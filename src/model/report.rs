//! The report: what `--json` prints, and all that the other formats are made from.
//!
//! These structs are version 1 of the format. A field may be added, with a default; none is ever
//! removed, renamed or given another meaning.

mod eval;

use std::collections::HashSet;
use std::ops::Not;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::eval::{Confusion, Eval, Rate, TaskResult};
use super::compat::{Client, Impact, Support};
use super::evidence::{NotChecked, SandboxUse, ServerInfo, Transport};
use super::finding::{Category, Confidence, Location, Severity, Step};

/// The result of one audit.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub schema_version: u64,
    /// What was audited, with secrets redacted.
    pub target: String,
    pub transport: Transport,
    pub connected: bool,
    /// The server asked for credentials and was given none, so the score says nothing about it.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub needs_token: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub protocol_version: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server: Option<ServerInfo>,
    /// From 0 to 100.
    pub overall: u8,
    pub grade: String,
    pub badge: String,
    /// The categories that apply.
    pub categories: Vec<CategoryScore>,
    /// The overall score before any security finding caps it. Absent if nothing was graded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quality: Option<Grade>,
    /// Absent if nothing was graded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub security: Option<Grade>,
    /// Only where a scan found several, the lowest score first. The scores above are the lowest.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub servers: Vec<Part>,
    pub tool_count: usize,
    /// The o200k_base tokens of all the listed tools, in the form that a model is sent.
    pub tools_list_tokens: usize,
    /// Those of them that no model is sent, because only an MCP App may call their tools. They
    /// count towards no budget or limit.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub app_only_tokens: usize,
    /// Absent with no tools, and for a scan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub standing: Option<Standing>,
    /// Only where the tools were to be called.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    /// For a server that was run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<SandboxUse>,
    /// The costliest first.
    pub tools: Vec<ToolCost>,
    /// The worst first, with those of one rule and severity together.
    pub findings: Vec<ReportedFinding>,
    /// For each rule and severity, the points that fixing all its findings regains.
    #[serde(default)]
    pub rules: Vec<RulePoints>,
    pub not_checked: Vec<NotChecked>,
    /// How each client fares, as far as its known limits tell.
    #[serde(default)]
    pub clients: Vec<ClientVerdict>,
    /// The config's ignores, each with the number of findings that it hid.
    #[serde(default)]
    pub ignored: Vec<Ignored>,
    /// From `mcpcheck eval` only.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub eval: Option<Eval>,
    /// With a baseline only.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
    #[serde(default)]
    pub gate: Verdict,
}

/// Where the server stands among published ones.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Standing {
    /// How many servers it is compared with.
    pub servers: usize,
    pub tokens_per_tool: Rank,
    /// The tokens of all the tools.
    pub tokens: Rank,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Rank {
    pub value: usize,
    /// The percentage of servers with a higher value, rounded down to a multiple of 5.
    pub fewer_than: usize,
    /// The percentage with a lower value, rounded in the same way.
    pub more_than: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ClientVerdict {
    pub client: Client,
    pub status: Support,
    /// The ids of the rules that gave it this status.
    pub rules: Vec<String>,
    /// Whether the status rests on runs of the real client, and not only on what was read of it.
    #[serde(default)]
    pub tested: bool,
    /// The ids of rules whose findings may hit it, on a report that is old or second-hand.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub doubts: Vec<String>,
}

impl ClientVerdict {
    fn basis(&self) -> &'static str {
        if self.tested { "by our tests" } else { "by its docs" }
    }

    pub fn is_in_doubt(&self) -> bool {
        self.status == Support::Works && !self.doubts.is_empty()
    }

    /// Its status in words, and the rules behind that.
    pub fn reading(&self) -> (&'static str, &'static str, &[String]) {
        match self.is_in_doubt() {
            true => ("may fail", "by a report", &self.doubts),
            false => (self.status.id(), self.basis(), &self.rules),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Grade {
    pub score: u8,
    pub grade: String,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct Coverage {
    pub tools: usize,
    pub called: usize,
    /// How many gave a result that is no error, to arguments that were meant to work.
    pub worked: usize,
    /// How many worked, or got as far as a request to the sandbox's stand-in backend.
    #[serde(default)]
    pub exercised: usize,
    /// How many gave a result on replies from an OpenAPI description. Only with a description.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub described: Option<usize>,
}

impl std::fmt::Display for Coverage {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let tools = crate::util::text::plural(self.tools, "tool");
        match (self.worked, self.exercised.saturating_sub(self.worked)) {
            (worked, 0) => write!(f, "{worked} of {tools} worked"),
            (0, more) => write!(f, "{more} of {tools} ran against a stand-in"),
            (worked, more) => {
                write!(f, "{worked} of {tools} worked and {more} ran against a stand-in")
            }
        }?;
        f.write_str(if self.called == 0 && self.tools > 0 { " (none was called)" } else { "" })
    }
}

/// One server of a monorepo, by its folder or file.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Part {
    pub name: String,
    pub tool_count: usize,
    pub overall: u8,
    pub quality: Grade,
    pub security: Grade,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CategoryScore {
    pub category: Category,
    pub score: u8,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ToolCost {
    pub name: String,
    pub tokens: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// What it sent and wrote in the sandbox, if there was one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effects: Option<ToolEffects>,
    /// The tokens of the description and of each parameter, for the HTML treemap.
    #[serde(skip)]
    pub parts: Vec<(ToolPart, usize)>,
}

/// `{name}` stands for the value of that argument.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ToolEffects {
    pub requests: Vec<RequestOutline>,
    /// From the server's working directory, or else from `~` or the root. Its logs and caches are left out.
    pub files: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RequestOutline {
    pub method: String,
    pub host: String,
    pub path: String,
}

#[derive(Clone, Debug)]
pub enum ToolPart {
    Description,
    /// With the keyword that holds them.
    Definitions(&'static str),
    Parameter(String),
    Syntax,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RulePoints {
    pub id: String,
    pub severity: Severity,
    pub points: f64,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Report {
    /// What the tools cost a model in each request.
    pub fn tokens(&self) -> usize {
        self.tools_list_tokens.saturating_sub(self.app_only_tokens)
    }

    /// The server's name and version, or else the target.
    pub fn title(&self) -> String {
        let title = self
            .server
            .as_ref()
            .map_or(self.target.clone(), |server| format!("{} {}", server.name, server.version));
        crate::util::text::clip(title.trim(), 100)
    }

    /// The findings that the baseline lacks, those that it has, and those of which it cannot say.
    /// With no baseline, all are new.
    pub fn by_age(&self) -> [Vec<&ReportedFinding>; 3] {
        let Some(comparison) = &self.comparison else {
            return [self.findings.iter().collect(), Vec::new(), Vec::new()];
        };
        let [new, unknown] = [&comparison.new_findings, &comparison.not_compared]
            .map(|own| own.iter().collect::<HashSet<_>>());
        let mut parts: [Vec<_>; 3] = Default::default();
        for finding in &self.findings {
            let own = &finding.fingerprint;
            parts[if new.contains(own) { 0 } else { 1 + usize::from(unknown.contains(own)) }]
                .push(finding);
        }
        parts
    }

    pub fn news(&self) -> Vec<&ReportedFinding> {
        let [new, ..] = self.by_age();
        new
    }

    /// The points that fixing all findings like `finding` regains.
    pub fn points_of_rule(&self, finding: &ReportedFinding) -> f64 {
        self.rules
            .iter()
            .find(|rule| rule.id == finding.id && rule.severity == finding.severity)
            .filter(|_| finding.counts())
            .map_or(0.0, |rule| rule.points)
    }
}

/// The gate's decision.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Verdict {
    pub passed: bool,
    /// Why it failed.
    pub reasons: Vec<String>,
    /// The fingerprints of the findings that failed it.
    pub failing: Vec<String>,
    /// Whether breaking changes were allowed.
    pub allow_breaking: bool,
    /// Whether any change in behaviour was to fail it.
    #[serde(skip_serializing_if = "Not::not")]
    pub fail_on_change: bool,
    /// Where the comparison is not the one that was asked for. `notChecked` has these too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<String>,
    /// The checks are those of the base's config, so this commit's `[[accept]]` and `[[ignore]]` do not count.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub config_from_base: bool,
}

pub fn is_same_rule(a: &ReportedFinding, b: &ReportedFinding) -> bool {
    (&a.id, a.severity, a.confidence) == (&b.id, b.severity, b.confidence)
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Finding")]
pub struct ReportedFinding {
    /// The rule's id.
    pub id: String,
    pub category: Category,
    pub severity: Severity,
    #[serde(default)]
    pub confidence: Confidence,
    /// What was found.
    pub title: String,
    /// What goes wrong for the agent.
    pub detail: String,
    /// What to do.
    pub fix: String,
    /// What the server sent or how long it took. May differ from run to run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<String>,
    /// The kind of root cause of a failure, such as `missing-module`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// The server that it is about, if a scan found several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    /// The tool that the finding is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// The prompt or resource that the finding is about, such as "prompt summarize".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entry: Option<String>,
    /// Other tools that are involved.
    #[serde(default)]
    pub related: Vec<String>,
    /// A JSON Pointer into the definition of the tool or entry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pointer: Option<String>,
    /// Stable across runs, lines and counts.
    pub fingerprint: String,
    /// The points that fixing this finding alone regains.
    #[serde(default)]
    pub points: f64,
    /// The tokens that fixing it saves, measured by counting again.
    #[serde(default)]
    pub saved_tokens: usize,
    /// The clients that it is known to hit.
    #[serde(default)]
    pub clients: Vec<Client>,
    /// What it does to each of them, the worst first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub impacts: Vec<Impact>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// The shortest calls that show it, as commands.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reproduce: Vec<String>,
    /// The fewest calls that show it, as a `[[scenario]]` for the config.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scenario: Option<String>,
    /// The way of an argument from its tool to the call at `location`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flow: Vec<Step>,
    /// A certain fix, as `mcpcheck fix` would make it. It has not been built or tried.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<super::remedy::LineEdit>,
    /// It depends on the machine's speed, so it stays out of snapshots and comparisons.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub timed: bool,
    /// Its rule is in preview and was not turned on, so it counts for neither score nor gate.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub preview: bool,
}

impl ReportedFinding {
    /// The severity for a reader that acts on it, such as code scanning. Doubt makes it a note.
    pub fn level(&self) -> Severity {
        if self.confidence == Confidence::Low { Severity::Info } else { self.severity }
    }

    /// Whether it counts for the gate.
    pub fn counts(&self) -> bool {
        !self.preview && self.confidence == Confidence::High
    }

    /// The tool or entry that the finding is about.
    pub fn subject(&self) -> Option<&str> {
        self.tool.as_deref().or(self.entry.as_deref())
    }
}

/// One ignore of the config, or one rule that it turns off.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Ignored {
    pub rule: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    pub reason: String,
    /// How many findings it hid. With none, it may be out of date.
    pub count: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Comparison {
    /// On the categories that both sides have, and without findings about time.
    pub overall_delta: i64,
    pub tokens_delta: i64,
    /// The tools whose cost changed, the largest change first.
    pub tool_deltas: Vec<ToolDelta>,
    /// Fingerprints.
    pub new_findings: Vec<String>,
    /// Fingerprints.
    pub fixed_findings: Vec<String>,
    /// Fingerprints of findings that may be new or old: the baseline did not look for them, or
    /// they depend on the machine's speed.
    pub not_compared: Vec<String>,
    /// What each fixed finding said.
    pub fixed: Vec<Fixed>,
    /// Changes to the contract and to behaviour, breaking ones first.
    pub changes: Vec<Change>,
    /// How much of the tools' behaviour was compared. Absent if none was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub behaviour: Option<Behaviour>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Behaviour {
    /// The tools that were compared, and those of them that changed.
    pub compared: usize,
    pub changed: usize,
    /// The calls that both commits were given. With a snapshot there are none, and only outlines are compared.
    pub calls: usize,
    /// The compared tools that only refused what they were sent, on both sides.
    pub refusing: Vec<String>,
    pub not_compared: Vec<String>,
}

impl Comparison {
    /// The changes in behaviour that only `--fail-on-change` fails for.
    pub fn unaccepted_behaviour(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| {
            change.is_of_behaviour() && !change.breaking && change.accepted.is_none()
        })
    }

    /// The breaking changes that the config does not accept.
    pub fn breaking(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| change.breaking && change.accepted.is_none())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ToolDelta {
    pub tool: String,
    pub before: usize,
    pub after: usize,
}

impl ToolDelta {
    pub fn delta(&self) -> i64 {
        (self.after as i64).wrapping_sub(self.before as i64)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Fixed {
    pub id: String,
    pub subject: Option<String>,
    pub title: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    /// The tool's name, or a label such as "prompt summarize".
    pub tool: String,
    /// Such as `parameter-removed` or `enum-narrowed`.
    pub kind: String,
    /// Whether a call that worked, or code that read a result, can now fail.
    pub breaking: bool,
    pub detail: String,
    /// The reason that the config gives for accepting it. Then it does not fail the gate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<String>,
    /// A JSON Pointer into the tool's new definition.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pointer: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// Lines that begin with a space, `-` or `+`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub diff: Vec<String>,
    /// The call that shows it, as a command.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reproduce: Vec<String>,
    /// The other tools that changed in the same way.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub related: Vec<String>,
}

impl Change {
    pub fn is_of_behaviour(&self) -> bool {
        use super::change::ChangeKind::{EffectsChanged, RequestChanged, ResultChanged};
        [RequestChanged, ResultChanged, EffectsChanged].iter().any(|kind| kind.id() == self.kind)
    }

    pub fn tools(&self) -> impl Iterator<Item = &String> {
        [&self.tool].into_iter().chain(&self.related)
    }
}
