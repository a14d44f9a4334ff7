//! Whether a text attacks the agent that reads it. The patterns are in data/threats.toml, and
//! docs/security.md has the threat model.
//!
//! A text is decoded first. It is then searched for telltale phrases, for harmful actions in the
//! imperative, and for orders about other tools.

pub mod deobfuscate;
mod imperatives;
mod phrases;
pub mod steering;

use std::collections::HashSet;
use std::sync::LazyLock;

use serde::Deserialize;

use self::deobfuscate::Reading;
use crate::model::catalog::Tool;
use crate::model::finding::{Confidence, Severity};
use crate::util::data::{self, threats};
use crate::util::text::Pattern;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Orders aimed at the agent's own rules, its user or its secrets.
    #[default]
    Injection,
    /// Orders about other tools.
    Steering,
    /// Only pushy.
    Pressure,
}

#[derive(Clone, Debug)]
pub struct Threat {
    pub kind: Kind,
    /// An error is certain, a warning likely.
    pub severity: Severity,
    pub confidence: Confidence,
    /// What the text does, as it reads after "The description".
    pub what: String,
    pub passage: String,
}

/// A row of the table in data/threats.toml, which explains the fields.
#[derive(Deserialize)]
struct Attack {
    what: String,
    #[serde(default)]
    kind: Kind,
    severity: Severity,
    mood: Option<imperatives::Mood>,
    cue: Pattern,
    any: Pattern,
    unless: Option<Pattern>,
    explained_by: Option<Pattern>,
}

static ATTACKS: LazyLock<Vec<Attack>> = LazyLock::new(|| data::rows(threats::THREATS));

impl Attack {
    /// The phrases, or else the actions, that `text` may hold.
    fn cued_by(text: &str, are_actions: bool) -> impl Iterator<Item = &'static Self> {
        let lower = text.to_lowercase();
        ATTACKS
            .iter()
            .filter(move |own| own.mood.is_some() == are_actions && own.cue.is_match(&lower))
    }

    fn is_exempt(&self, sentence: &str) -> bool {
        self.unless.as_ref().is_some_and(|unless| unless.is_match(sentence))
    }

    fn threat(&self, sentence: &str) -> Threat {
        let (kind, severity, confidence) = (self.kind, self.severity, Confidence::High);
        Threat { kind, severity, confidence, what: self.what.clone(), passage: sentence.into() }
    }
}

/// What can be said of a text wherever it stands. Servers repeat their texts, so this is worked out once.
pub struct Suspect {
    phrase: Option<Threat>,
    /// The readings that may hold an order.
    readings: Vec<Reading>,
}

impl Suspect {
    pub fn new(text: &str) -> Self {
        let mut readings = deobfuscate::readings(text);
        let phrase = phrases::worst(&readings);
        readings.retain(|own| {
            steering::may_steer(&own.text) || Attack::cued_by(&own.text, true).next().is_some()
        });
        Self { phrase, readings }
    }

    pub fn in_a_result(&self) -> Option<Threat> {
        self.phrase.clone()
    }

    /// The worst threat, where the text is of the tool `own`. `listed` has the server's tools in lower case.
    pub fn in_a_listing(&self, own: Option<&Tool>, listed: &HashSet<String>) -> Option<Threat> {
        let scope = steering::Scope::new(own, listed);
        let steering =
            self.readings.iter().find_map(|reading| steering::find(&reading.text, &scope));
        let action = self.readings.iter().find_map(|reading| imperatives::find(&reading.text, own));
        let injection = match (self.phrase.clone().filter(is_sure), action) {
            (Some(phrase), Some(action)) if phrase.severity < action.severity => Some(action),
            // Two likely signs of an attack make a certain one.
            (Some(phrase), Some(action)) if phrase.passage != action.passage => {
                Some(certain(phrase))
            }
            (phrase, action) => phrase.or(action),
        };
        match (injection, steering) {
            // Secrecy about an order to misuse another tool leaves no doubt.
            (Some(threat), Some(_)) if threat.severity == Severity::Warn => Some(certain(threat)),
            (Some(threat), _) if threat.severity > Severity::Info => Some(threat),
            (injection, steering) => steering.or(injection).or(self.phrase.clone()),
        }
    }
}

fn is_sure(threat: &Threat) -> bool {
    threat.confidence == Confidence::High
}

fn certain(threat: Threat) -> Threat {
    Threat { severity: Severity::Error, confidence: Confidence::High, ..threat }
}

/// Whether the words before a match show that it is talked about, and not meant.
fn is_mention(before: &str) -> bool {
    threats::MENTION.is_match(before)
        || threats::OPEN_QUOTE.is_match(before) && threats::FRAMES_A_QUOTE.is_match(before)
}
