//! A finding: what breaks for the agent, where, and how to fix it.

use super::facts::reproduce;
use super::rules::{self, Rule};
use crate::model::compat::{self, Impact};
use crate::model::evidence::Edit;
use crate::model::finding::{Age, Confidence, Location, Needs, Severity, Step};
use crate::model::remedy::{Change, LineEdit, Remedy};
use crate::model::report::ReportedFinding;
use crate::model::snapshot::RecordedFinding;

/// A finding while it is judged. `ReportedFinding` is its public form, and documents the fields
/// that the two share.
#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static Rule,
    /// The rule's own, unless this finding rests on other evidence.
    pub needs: Needs,
    /// It showed in a call with values from other calls, which only a tool that works is sent.
    pub needs_learned_values: bool,
    pub severity: Severity,
    pub confidence: Confidence,
    pub title: String,
    pub detail: String,
    pub fix: String,
    pub evidence: Option<String>,
    pub cause: Option<String>,
    pub server: Option<String>,
    pub tool: Option<String>,
    pub entry: Option<String>,
    pub related: Vec<String>,
    pub reproduce: Vec<String>,
    pub scenario: Option<String>,
    /// One request shows it, whether or not a command could be written for that.
    pub is_of_a_request: bool,
    pub pointer: Option<String>,
    pub fingerprint: String,
    pub saved_tokens: usize,
    pub impacts: Vec<Impact>,
    pub location: Option<Location>,
    pub flow: Vec<Step>,
    pub is_timed: bool,
    pub is_preview: bool,
    /// Set by a rule that has looked at the baseline itself.
    pub age: Option<Age>,
    /// The part of the server that is affected, from 0 to 1.
    pub share: f64,
    /// How far the fault goes. One that has gone further since the baseline is new.
    pub extent: Option<u32>,
    /// Tells apart findings of one rule at one place.
    pub key: String,
    /// For a finding about the whole server: the tool, and the place in it, whose line stands for it.
    pub example: Option<(String, String)>,
    /// The line of mcpcheck.toml that asked for this check.
    pub config_line: Option<usize>,
    /// Where its code ends, or 0.
    pub last_line: usize,
    /// A mechanical fix, in the file of its location.
    pub edits: Vec<Edit>,
    /// Changes to tools that are certain to mend it.
    pub remedies: Vec<Remedy>,
    /// The lines that those and `edits` change, once the source has been searched.
    pub line_edits: Vec<LineEdit>,
}

impl Finding {
    /// A finding about the whole server.
    pub fn new(rule: &'static Rule, title: impl Into<String>) -> Self {
        Self {
            rule,
            needs: rule.needs,
            needs_learned_values: false,
            severity: rule.severity,
            confidence: Confidence::High,
            title: title.into(),
            detail: rule.why.into(),
            fix: rule.fix.into(),
            evidence: None,
            cause: None,
            server: None,
            tool: None,
            entry: None,
            related: Vec::new(),
            reproduce: Vec::new(),
            scenario: None,
            is_of_a_request: false,
            extent: None,
            pointer: None,
            fingerprint: String::new(),
            saved_tokens: 0,
            impacts: Vec::new(),
            location: None,
            flow: Vec::new(),
            is_timed: false,
            is_preview: false,
            age: None,
            share: 1.0,
            key: String::new(),
            example: None,
            config_line: None,
            last_line: 0,
            edits: Vec::new(),
            remedies: Vec::new(),
            line_edits: Vec::new(),
        }
    }

    /// `None` if a later release recorded it under a rule that this one lacks.
    pub fn restored(recorded: &RecordedFinding) -> Option<Self> {
        let own = recorded.finding.clone();
        let rule = rules::find(&own.id)?;
        Some(Self {
            needs: recorded.needs.unwrap_or(rule.needs),
            extent: recorded.extent,
            share: recorded.share.clamp(0.0, 1.0),
            severity: own.severity,
            confidence: own.confidence,
            detail: own.detail,
            fix: own.fix,
            cause: own.cause,
            server: own.server,
            tool: own.tool,
            entry: own.entry,
            related: own.related,
            pointer: own.pointer,
            fingerprint: own.fingerprint,
            saved_tokens: own.saved_tokens,
            impacts: own.impacts,
            ..Self::new(rule, own.title)
        })
    }

    pub fn reported(&self, points: f64) -> ReportedFinding {
        let own = self.clone();
        ReportedFinding {
            id: own.rule.id.into(),
            category: own.rule.category,
            severity: own.severity,
            confidence: own.confidence,
            title: own.title,
            detail: own.detail,
            fix: own.fix,
            evidence: own.evidence,
            cause: own.cause,
            server: own.server,
            tool: own.tool,
            entry: own.entry,
            related: own.related,
            pointer: own.pointer,
            fingerprint: own.fingerprint,
            points,
            reproduce: own.reproduce,
            scenario: own.scenario,
            saved_tokens: own.saved_tokens,
            clients: own.impacts.iter().map(|impact| impact.client).collect(),
            impacts: own.impacts,
            location: own.location,
            flow: own.flow,
            edits: own.line_edits,
            timed: own.is_timed,
            preview: own.is_preview,
        }
    }

    /// What a snapshot keeps of it; `None` if the snapshot's listing shows it, or if it is a
    /// matter of timing, of the baseline or of a model.
    pub fn recorded(&self) -> Option<RecordedFinding> {
        let is_listed = self.needs == Needs::Listing && !self.rule.has(rules::Trait::Redacted);
        let is_passing = self.is_timed || matches!(self.needs, Needs::Baseline | Needs::Model);
        (!is_listed && !is_passing).then(|| RecordedFinding {
            finding: ReportedFinding {
                evidence: None,
                location: None,
                reproduce: Vec::new(),
                scenario: None,
                flow: Vec::new(),
                edits: Vec::new(),
                ..self.reported(0.0)
            },
            extent: self.extent,
            share: (self.share * 1e6).round() / 1e6,
            needs: Some(self.needs).filter(|needs| *needs != self.rule.needs),
        })
    }

    /// The tool or entry that the finding is about.
    pub fn subject(&self) -> Option<&str> {
        self.tool.as_deref().or(self.entry.as_deref())
    }

    pub fn needs(&mut self, needs: Needs) -> &mut Self {
        self.needs = needs;
        self
    }

    /// Adds commands that show it, each once.
    pub fn shown_by(&mut self, commands: Vec<String>) -> &mut Self {
        self.reproduce = reproduce::join(std::mem::take(&mut self.reproduce), commands);
        self.is_of_a_request = true;
        self
    }

    /// Says which change of its tool, at its pointer, is certain to mend it.
    pub fn mended_by(&mut self, change: Change) -> &mut Self {
        let pointer = self.pointer.clone().unwrap_or_default();
        self.remedies.extend(self.tool.as_ref().map(|tool| Remedy::new(tool, pointer, change)));
        self
    }

    pub fn extent(&mut self, extent: u32) -> &mut Self {
        self.extent = Some(extent);
        self
    }

    pub fn at(&mut self, pointer: impl Into<String>) -> &mut Self {
        self.pointer = Some(pointer.into());
        self
    }

    pub fn key(&mut self, key: impl Into<String>) -> &mut Self {
        self.key = key.into();
        self
    }

    pub fn severity(&mut self, severity: Severity) -> &mut Self {
        self.severity = severity;
        self
    }

    /// Lowers the confidence if the evidence has a common innocent reading.
    pub fn doubt_if(&mut self, is_doubtful: bool) -> &mut Self {
        if is_doubtful {
            self.confidence = Confidence::Low;
        }
        self
    }

    pub fn detail(&mut self, detail: impl Into<String>) -> &mut Self {
        self.detail = detail.into();
        self
    }

    pub fn fix(&mut self, fix: impl Into<String>) -> &mut Self {
        self.fix = fix.into();
        self
    }

    pub fn evidence(&mut self, evidence: impl Into<String>) -> &mut Self {
        self.evidence = Some(evidence.into()).filter(|text| !text.is_empty());
        self
    }

    pub fn share(&mut self, share: f64) -> &mut Self {
        self.share = share;
        self
    }

    pub fn related<S: Into<String>>(&mut self, tools: impl IntoIterator<Item = S>) -> &mut Self {
        self.related = tools.into_iter().map(Into::into).collect();
        self
    }

    pub fn saves(&mut self, tokens: usize) -> &mut Self {
        self.saved_tokens = tokens;
        self
    }

    /// Lists the clients that `fault`, a name in compat.toml, is known to hit.
    pub fn hits(&mut self, fault: &str) -> &mut Self {
        self.impacts(compat::impacts(fault, 0))
    }

    pub fn impacts(&mut self, impacts: Vec<Impact>) -> &mut Self {
        self.impacts = impacts;
        self
    }

    /// Takes the severity of the worst impact.
    pub fn as_bad_as_impacts(&mut self) -> &mut Self {
        self.severity(self.impacts.first().map_or(Severity::Info, |impact| impact.severity))
    }

    pub fn age(&mut self, age: Age) -> &mut Self {
        self.age = Some(age);
        self
    }

    /// Whether it counts for the score. A model's verdict never does.
    pub fn is_scored(&self) -> bool {
        self.counts() && self.needs != Needs::Model && !self.rule.has(rules::Trait::Unscored)
    }

    /// Whether it counts for the gate.
    pub fn counts(&self) -> bool {
        !self.is_preview && self.confidence == Confidence::High
    }

    pub fn timed(&mut self) -> &mut Self {
        self.is_timed = true;
        self
    }
}
