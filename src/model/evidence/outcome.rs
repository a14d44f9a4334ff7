//! What became of each tool, prompt and resource, in a form that a snapshot can keep.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Call, Probes, Purpose};
use crate::model::answer::{Verdict, fields, signs};

/// By the name of a tool, or the label of a prompt or resource.
pub type Outcomes = BTreeMap<String, Outcome>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub state: State,
    /// It worked only with values that other tools gave.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub linked: bool,
    /// The paths of the fields of its result.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
}

/// Of several valid calls, the one that comes first here stands for the tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Worked,
    Crashed,
    Threw,
    /// Two tries got no reply.
    Hung,
    /// It lacked credentials or a backend.
    Unavailable,
    Failed,
    /// It found nothing for the values that were made up for it.
    NotFound,
    /// It was called, but the outcome says nothing about whether it works.
    Undecided,
    /// It was not called. A state of a later release reads as this.
    #[serde(other)]
    Skipped,
}

impl Outcome {
    pub fn of(state: State) -> Self {
        Self { state, linked: false, fields: Vec::new() }
    }
}

impl Call {
    pub fn state(&self) -> State {
        match self.answer.verdict {
            Verdict::Crashed => State::Crashed,
            _ if self.threw() => State::Threw,
            Verdict::Worked => State::Worked,
            Verdict::Hung if self.hung_twice && !self.reported_progress => State::Hung,
            Verdict::Hung | Verdict::Unfinished => State::Undecided,
            _ if self.is_unavailable() => State::Unavailable,
            _ if self.purpose == Purpose::Valid && signs::is_not_found(&self.answer.text) => {
                State::NotFound
            }
            Verdict::Refused | Verdict::Disguised | Verdict::Absent => State::Failed,
        }
    }
}

impl Probes {
    /// The calls of `tool` that were meant to work, as an agent would first make them.
    pub fn attempts<'a>(&'a self, tool: &'a str) -> impl Iterator<Item = (usize, &'a Call)> {
        self.calls.iter().enumerate().filter(move |(_, call)| {
            call.tool == tool && call.purpose.is_valid() && !call.purpose.is_experiment()
        })
    }

    /// The attempt that stands for `tool`: of those that worked, the one with most to show.
    pub fn best<'a>(&'a self, tool: &'a str) -> Option<(usize, &'a Call)> {
        self.attempts(tool).min_by_key(|(_, call)| {
            (call.state(), !call.answer.has_content(), call.links.is_empty())
        })
    }

    /// The first edition of the checks that could not have taken an error of `tool` for a result.
    pub fn edition(&self, tool: &str) -> u32 {
        self.attempts(tool).map(|(_, call)| call.answer.edition).max().unwrap_or(1)
    }

    pub fn outcome(&self, tool: &str) -> Outcome {
        let Some((_, best)) = self.best(tool) else {
            let was_called = self.calls.iter().any(|call| call.tool == tool);
            return Outcome::of(if was_called { State::Undecided } else { State::Skipped });
        };
        let mut working = self.attempts(tool).filter(|(_, call)| call.state() == State::Worked);
        let has_worked = best.state() == State::Worked;
        Outcome {
            state: best.state(),
            linked: has_worked
                && working.all(|(_, call)| call.links.iter().any(|link| link.from.is_some())),
            fields: if has_worked { self.fields(tool) } else { Vec::new() },
        }
    }

    /// The fields that every result of `tool` had. Where it was sent real values, only those results
    /// count, because a made-up id may get an empty shell of a record.
    fn fields(&self, tool: &str) -> Vec<String> {
        let is_linked = |call: &Call| call.links.iter().any(|link| link.from.is_some());
        let repeats_an_attempt = |call: &Call| match &call.purpose {
            Purpose::Overlapping => true,
            Purpose::Varied(name) => {
                call.links.iter().any(|link| link.parameter == *name && link.is_sure)
            }
            purpose => purpose.is_valid() && !purpose.is_experiment() && !purpose.is_given(),
        };
        let own = self.calls.iter().filter(|call| {
            call.tool == tool && call.state() == State::Worked && !call.reads_file()
        });
        let mut calls: Vec<_> = own.clone().filter(|call| repeats_an_attempt(call)).collect();
        if calls.is_empty() {
            calls.extend(own.filter(|call| call.purpose.is_given() && call.purpose.is_valid()));
        } else if calls.iter().any(|call| is_linked(call)) {
            calls.retain(|call| is_linked(call));
        }
        let each = calls.iter().filter_map(|call| Some(fields::paths(call.answer.data.as_ref()?)));
        Vec::from_iter(each.reduce(|common, own| &common & &own).unwrap_or_default())
    }

    pub fn outcomes<'a>(&self, tools: impl Iterator<Item = &'a str>) -> Outcomes {
        let entries = self.fetches.iter().map(|fetch| {
            let state = match fetch.answer.verdict {
                Verdict::Unfinished => State::Undecided,
                _ if fetch.outcome.is_ok() => State::Worked,
                Verdict::Crashed => State::Crashed,
                Verdict::Hung => State::Hung,
                _ if signs::is_exception(&fetch.answer.text, &fetch.arguments) => State::Threw,
                _ if signs::is_unavailable(&fetch.answer.text) => State::Unavailable,
                _ if fetch.is_guess && fetch.blames_its_values() => State::NotFound,
                _ => State::Failed,
            };
            (fetch.label.clone(), Outcome::of(state))
        });
        tools.map(|tool| (tool.to_owned(), self.outcome(tool))).chain(entries).collect()
    }
}

impl super::Fetch {
    /// Whether its error is about what it was sent.
    fn blames_its_values(&self) -> bool {
        let text = self.answer.text.replace(&self.name, "");
        let is_quoted = |(name, value): (&String, &serde_json::Value)| {
            signs::names(&text, name)
                || value.as_str().is_some_and(|value| signs::names(&text, value))
        };
        let code = self.outcome.as_ref().err().and_then(super::Failure::code);
        code != Some(-32601)
            && (self.list == crate::model::catalog::List::Templates
                || code == Some(-32602)
                || signs::is_not_found(&text)
                || signs::says_invalid(&text)
                || crate::util::json::members(&self.arguments).any(is_quoted))
    }
}
