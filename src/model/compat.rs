//! What each client rejects, cuts or rewrites. The facts are in two files: tested.toml has what
//! real clients were seen to do, and compat.toml what was only read.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::finding::Severity;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Client {
    Claude,
    Openai,
    Codex,
    Gemini,
    Vscode,
    Cursor,
    Windsurf,
    Bedrock,
    SdkTypescript,
    SdkPython,
    SdkRust,
}

impl Client {
    pub fn id(self) -> &'static str {
        self.into()
    }

    /// Whether tests/oracle runs a program of this client.
    pub fn is_tested(self) -> bool {
        TESTED.programs.values().any(|release| release.client == self)
    }
}

/// A real client that tests/oracle runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Program {
    ClaudeCode,
    Codex,
    GeminiCli,
    #[serde(rename = "typescript-1")]
    Typescript1,
    #[serde(rename = "typescript-2")]
    Typescript2,
    Python,
    Rust,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Support {
    Works,
    Degraded,
    Broken,
}

impl Support {
    pub fn id(self) -> &'static str {
        self.into()
    }
}

/// What a finding does to one client, and how that is known.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Impact {
    pub client: Client,
    pub severity: Severity,
    pub status: Support,
    pub effect: String,
    pub source: String,
    pub date: String,
    /// The programs that were seen to do it, each with its version. None if it was only read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tested_with: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Reach {
    Rewrite,
    Loss,
    Part,
    Call,
    Tool,
    Server,
    Request,
}

impl Reach {
    fn weight(self) -> (Severity, Support) {
        match self {
            Self::Rewrite => (Severity::Info, Support::Degraded),
            Self::Loss => (Severity::Warn, Support::Degraded),
            Self::Part => (Severity::Error, Support::Degraded),
            _ => (Severity::Error, Support::Broken),
        }
    }

    /// As it reads after a program's name.
    fn effect(self) -> &'static str {
        match self {
            Self::Rewrite | Self::Loss => "changes the definition",
            Self::Part | Self::Request => "fails the request",
            Self::Call => "fails the call",
            Self::Tool => "drops the tool",
            Self::Server => "loses every tool",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Basis {
    Source,
    Docs,
    Issue,
    SecondHand,
}

/// A row of compat.toml.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Limit {
    fault: String,
    client: Client,
    /// The largest amount that is still fine, for a fault of size.
    most: Option<usize>,
    reach: Reach,
    evidence: Basis,
    #[serde(default)]
    stale: bool,
    effect: String,
    source: String,
    date: String,
}

impl Limit {
    fn impact(&self) -> Impact {
        let (severity, status) = match (self.reach.weight(), self.evidence) {
            _ if self.stale || self.evidence == Basis::SecondHand => {
                (Severity::Info, Support::Works)
            }
            ((Severity::Error, status), Basis::Issue) => (Severity::Warn, status),
            (weight, _) => weight,
        };
        Impact {
            client: self.client,
            severity,
            status,
            effect: self.effect.clone(),
            source: self.source.clone(),
            date: self.date.clone(),
            tested_with: Vec::new(),
        }
    }
}

/// The version of a program on which every row of tested.toml held.
#[derive(Deserialize)]
struct Release {
    name: String,
    version: String,
    client: Client,
    source: String,
}

impl Release {
    fn label(&self) -> String {
        format!("{} {}", self.name, self.version)
    }
}

/// A row of tested.toml.
#[derive(Deserialize)]
struct Observation {
    fault: String,
    most: Option<usize>,
    hits: BTreeMap<Reach, Vec<Program>>,
    /// What a program does, where its reach does not say it all.
    #[serde(default)]
    does: BTreeMap<Program, String>,
    /// The same, for every program.
    effect: Option<String>,
}

impl Observation {
    fn impacts(&self) -> impl Iterator<Item = (Program, Impact)> {
        let hits = self.hits.iter().flat_map(|(reach, own)| own.iter().map(|own| (*reach, *own)));
        hits.filter_map(|(reach, program)| {
            let release = TESTED.programs.get(&program)?;
            let effect = self.does.get(&program).or(self.effect.as_ref());
            let (severity, status) = reach.weight();
            let impact = Impact {
                client: release.client,
                severity,
                status,
                effect: format!("{} {}", release.label(), effect.map_or(reach.effect(), |own| own)),
                source: release.source.clone(),
                date: TESTED.date.clone(),
                tested_with: vec![release.label()],
            };
            Some((program, impact))
        })
    }
}

#[derive(Deserialize)]
struct Read {
    limit: Vec<Limit>,
    habit: Vec<Habit>,
}

/// A form in which some clients send arguments.
#[derive(Deserialize)]
struct Habit {
    name: String,
    sends: String,
    /// Each client's name, and the report that shows it.
    senders: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Tested {
    date: String,
    programs: BTreeMap<Program, Release>,
    trial: Vec<Observation>,
}

static READ: LazyLock<Read> =
    LazyLock::new(|| toml::from_str(include_str!("compat.toml")).expect("a test reads the file"));
static TESTED: LazyLock<Tested> =
    LazyLock::new(|| toml::from_str(include_str!("tested.toml")).expect("a test reads the file"));

/// Whether `url` is the source of one of the limits.
pub fn is_source(url: &str) -> bool {
    READ.limit.iter().any(|limit| limit.source == url)
        || TESTED.programs.values().any(|release| release.source == url)
}

/// A sentence that names the clients which are known to have a habit.
pub fn senders(habit: &str) -> String {
    let sentence = |own: &Habit| {
        let names: Vec<_> = own.senders.keys().map(String::as_str).collect();
        format!("Known to send {}: {}.", own.sends, names.join(", "))
    };
    READ.habit.iter().filter(|own| own.name == habit).map(sentence).collect()
}

/// What `fault` does to each client, the worst first. `amount` is its size, if it has one.
pub fn impacts(fault: &str, amount: usize) -> Vec<Impact> {
    debug_assert!(
        READ.limit.iter().any(|limit| limit.fault == fault)
            || TESTED.trial.iter().any(|trial| trial.fault == fault),
        "no row has {fault}"
    );
    let is_hit =
        |own: &str, most: Option<usize>| own == fault && most.is_none_or(|most| amount > most);
    let read = READ.limit.iter().filter(|limit| is_hit(&limit.fault, limit.most));
    let tested = TESTED.trial.iter().filter(|trial| is_hit(&trial.fault, trial.most));
    let tested = tested.flat_map(Observation::impacts).map(|(_, impact)| impact);
    worst_for_each(tested.chain(read.map(Limit::impact)).collect())
}

/// What `fault` does to those of the tested programs for which `applies` holds.
pub fn tested_impacts(fault: &str, applies: impl Fn(Program) -> bool) -> Vec<Impact> {
    let all =
        TESTED.trial.iter().filter(|trial| trial.fault == fault).flat_map(Observation::impacts);
    worst_for_each(all.filter(|(program, _)| applies(*program)).map(|(_, own)| own).collect())
}

/// One impact for each client, the worst first. Of two that are as bad, a tested one is kept.
fn worst_for_each(mut impacts: Vec<Impact>) -> Vec<Impact> {
    impacts.sort_by_key(|own| {
        (own.client, Reverse((own.severity, own.status)), own.tested_with.is_empty())
    });
    impacts.dedup_by(|next, kept| {
        let is_another_program = next.tested_with.iter().any(|own| !kept.tested_with.contains(own));
        if next.client == kept.client && is_another_program && !kept.tested_with.is_empty() {
            kept.effect = format!("{}; {}", kept.effect, next.effect);
            kept.tested_with.append(&mut next.tested_with);
        }
        next.client == kept.client
    });
    impacts.sort_by_key(|impact| Reverse((impact.severity, impact.status)));
    impacts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_limit_has_a_source_and_a_date() {
        for limit in &READ.limit {
            assert!(
                limit.source.starts_with("https://") && limit.date.starts_with("202"),
                "{}",
                limit.fault
            );
        }
    }

    #[test]
    fn a_second_hand_limit_is_only_a_note() {
        let severities: Vec<_> = impacts("name-length", 50)
            .iter()
            .map(|impact| (impact.client, impact.severity))
            .collect();
        assert_eq!(severities, [(Client::Vscode, Severity::Info)]);
    }
}
