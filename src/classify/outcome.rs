//! Whether each tool, prompt and resource works, from all the requests that were made of it.

use super::result::{fields, mentions};
use crate::model::answer::{Cause, Status};
use crate::model::catalog::List;
use crate::model::evidence::{
    Aim, Call, Evidence, Failure, Fetch, Outcome, Outcomes, Probes, Purpose, State, Trial,
};
use crate::model::finding::Needs;

impl Evidence {
    /// What became of each tool, now or in the run that wrote the snapshot. Empty if none was to be called.
    pub fn outcomes(&self) -> Outcomes {
        if self.has(Needs::Calls) {
            self.probes.outcomes(self.catalog.tools.iter().map(|tool| tool.name()))
        } else {
            self.recorded.outcomes.clone()
        }
    }
}

impl Call {
    /// Whether it failed, and neither its arguments nor a setting nor a backend is to blame.
    pub fn is_broken(&self) -> bool {
        matches!(self.state(), State::Crashed | State::Threw | State::Failed)
            && !self.answer.blames_arguments()
    }

    pub fn state(&self) -> State {
        match self.answer.status {
            Status::Crashed => State::Crashed,
            _ if self.threw() => State::Threw,
            Status::Ok => State::Worked,
            Status::Hung if self.hung_twice() && !self.exchange.reported_progress => State::Hung,
            Status::Hung | Status::Unfinished => State::Undecided,
            _ if self.answer.is_unavailable() => State::Unavailable,
            _ if self.purpose == Purpose::Valid && self.answer.cause == Some(Cause::NotFound) => {
                State::NotFound
            }
            _ => State::Failed,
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
            (call.state(), !call.answer.has_content(), call.exchange.links.is_empty())
        })
    }

    pub fn outcome(&self, tool: &str) -> Outcome {
        let mut outcome = self.outcome_of_calls(tool);
        // A tool that gives a plain success when its backend fails may have done just that.
        let could_be_hiding =
            || self.hidden_failures(tool).any(|(_, trial)| trial.call.answer.worked());
        let ran = |trial: &Trial| {
            trial.call.has_requests() || trial.aim == Aim::Reach && trial.call.answer.worked()
        };
        let is_exercised = self.trials_of(tool).any(ran);
        match outcome.state {
            State::Worked if !could_be_hiding() => return outcome,
            State::Worked | State::Skipped if is_exercised => {
                outcome = Outcome {
                    sandboxed: self.calls.iter().all(|call| call.tool != tool),
                    ..Outcome::of(State::Unavailable)
                }
            }
            _ => {}
        }
        Outcome { exercised: is_exercised, ..outcome }
    }

    fn outcome_of_calls(&self, tool: &str) -> Outcome {
        let Some((_, best)) = self.best(tool) else {
            let was_called = self.calls.iter().any(|call| call.tool == tool);
            return Outcome::of(if was_called { State::Undecided } else { State::Skipped });
        };
        let mut working = self.attempts(tool).filter(|(_, call)| call.state() == State::Worked);
        let has_worked = best.state() == State::Worked;
        Outcome {
            state: best.state(),
            linked: has_worked
                && working
                    .all(|(_, call)| call.exchange.links.iter().any(|link| link.from.is_some())),
            exercised: false,
            outline: Default::default(),
            sandboxed: self.attempts(tool).all(|(_, call)| call.exchange.effects.is_some()),
            fields: if has_worked { self.fields(tool) } else { Vec::new() },
        }
    }

    /// The fields that every result of `tool` had. Where it was sent real values, only those results
    /// count, because a made-up id may get an empty shell of a record.
    fn fields(&self, tool: &str) -> Vec<String> {
        let is_linked = |call: &Call| call.exchange.links.iter().any(|link| link.from.is_some());
        let repeats_an_attempt = |call: &Call| match &call.purpose {
            Purpose::Overlapping => true,
            Purpose::Varied(name) => {
                call.exchange.links.iter().any(|link| link.parameter == *name && link.is_sure)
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
            let state = match fetch.answer.status {
                Status::Unfinished => State::Undecided,
                _ if fetch.exchange.response.is_ok() => State::Worked,
                Status::Crashed => State::Crashed,
                Status::Hung => State::Hung,
                _ if fetch.answer.cause == Some(Cause::Exception) => State::Threw,
                _ if fetch.answer.is_unavailable() => State::Unavailable,
                _ if fetch.is_guess && fetch.blames_its_values() => State::NotFound,
                _ => State::Failed,
            };
            (fetch.label.clone(), Outcome::of(state))
        });
        tools.map(|tool| (tool.to_owned(), self.outcome(tool))).chain(entries).collect()
    }
}

impl Fetch {
    /// Whether its error is about what it was sent.
    fn blames_its_values(&self) -> bool {
        let text = self.answer.text.replace(&self.name, "");
        let is_quoted = |(name, value): (&String, &serde_json::Value)| {
            mentions(&text, name) || value.as_str().is_some_and(|value| mentions(&text, value))
        };
        let code = self.exchange.response.as_ref().err().and_then(Failure::code);
        code != Some(-32601)
            && (self.list == List::Templates
                || code == Some(-32602)
                || self.answer.blames_arguments()
                || crate::util::json::members(&self.arguments).any(is_quoted))
    }
}
