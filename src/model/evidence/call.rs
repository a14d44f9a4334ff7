//! The requests that the probes made, and what came of each.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Effects, Experiment, Failure, SandboxUse, Stateful, Trial};
use crate::model::answer::{Answer, Cause, Status};
use crate::model::catalog::List;
use crate::util::text::code;

#[derive(Debug, Default)]
pub struct Probes {
    /// Whether the tools were to be called. There may be no calls all the same.
    pub were_on: bool,
    /// In the order in which they were made. Others refer to a call by its index here.
    pub calls: Vec<Call>,
    pub experiments: Vec<Experiment>,
    pub fetches: Vec<Fetch>,
    pub sandbox: SandboxUse,
    /// What the stand-in had to answer from.
    pub has_descriptions: bool,
    pub has_recording: bool,
    /// They are kept apart from `calls`, because a made-up reply proves nothing about a result.
    pub trials: Vec<Trial>,
    pub stateful: Stateful,
    /// Why each of the config's probes that was not run was not, by its index.
    pub skipped_probes: BTreeMap<usize, &'static str>,
    /// What kept a scenario from going on, by the scenario and the step.
    pub skipped_steps: BTreeMap<(usize, usize), &'static str>,
    /// Why each tool that was not called was not.
    pub skipped: BTreeMap<String, &'static str>,
    /// Why the probes ended before they were done.
    pub cut_short: Option<&'static str>,
}

/// One request and its response, as they were sent and received.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exchange {
    pub method: String,
    pub params: Value,
    /// Where its values came from, if not from the schema.
    pub links: Vec<Link>,
    pub response: Result<Value, Failure>,
    /// The response was too large to keep, and lacks its media or is only an excerpt.
    pub is_truncated: bool,
    /// `None` if the request may have waited behind another.
    pub latency: Option<Duration>,
    pub reported_progress: bool,
    /// The log messages that came before the response.
    pub log: Vec<Value>,
    /// `None` if it was made for real, outside the sandbox.
    pub effects: Option<Effects>,
}

/// One call of a tool.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub tool: String,
    pub purpose: Purpose,
    pub arguments: Value,
    /// The try that stands for the call, and what its response means.
    pub exchange: Exchange,
    pub answer: Answer,
    /// The other tries, which tell a passing failure from a lasting one.
    pub other_tries: Vec<Exchange>,
    /// The server answered, and was gone before the next call.
    pub exit_after: Option<Failure>,
}

/// A value that was not made from the schema alone, such as an id that another call gave.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Link {
    pub parameter: String,
    pub value: Value,
    /// The index of the call that gave it.
    pub from: Option<usize>,
    /// Where it stood in the JSON of that call's result. `None` if it stood in prose.
    pub pointer: Option<String>,
    /// The names or the description leave no doubt that the value is meant for this parameter.
    pub is_sure: bool,
    /// It names a file, whose content is not the server's doing.
    pub is_file: bool,
    /// It is the user's data, and so stays out of reports.
    pub is_data: bool,
}

impl Link {
    /// A value from the server's listing, or from a model.
    pub fn public(parameter: &str, value: Value) -> Self {
        Self { parameter: parameter.into(), value, ..Self::default() }
    }

    /// A value from a result or an error.
    pub fn data(parameter: &str, value: Value) -> Self {
        Self { is_data: true, ..Self::public(parameter, value) }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Purpose {
    /// The arguments were made from the schema alone.
    Valid,
    /// These required arguments were left out.
    Missing(Vec<String>),
    /// This argument had the wrong type.
    WrongType(String),
    /// The config's probe with this index.
    Declared {
        index: usize,
        expects_error: bool,
    },
    /// A step of one of the config's scenarios.
    Step {
        scenario: usize,
        step: usize,
        expects_error: bool,
    },
    /// Some values were learnt from results or descriptions.
    Linked,
    /// It works on a sample, or on what the calls with these indexes have made.
    Chained(Vec<usize>),
    /// This optional parameter was added, because the error of the call with this index named it.
    Completed {
        parameter: String,
        after: usize,
    },
    /// An earlier call again, or the call that a varied one is compared with.
    Control,
    /// A call that worked, with this parameter changed.
    Varied(String),
    /// One of two at once.
    Overlapping,
    Cancelled,
    /// The user typed it.
    Typed,
}

impl Purpose {
    /// Whether the arguments were meant to be accepted.
    pub fn is_valid(&self) -> bool {
        match self {
            Self::Missing(_) | Self::WrongType(_) => false,
            Self::Declared { expects_error, .. } | Self::Step { expects_error, .. } => {
                !expects_error
            }
            _ => true,
        }
    }

    /// Whether it is a part of an experiment, and not a call as an agent would first make it.
    pub fn is_experiment(&self) -> bool {
        matches!(self, Self::Control | Self::Varied(_) | Self::Overlapping | Self::Cancelled)
    }

    /// Whether its arguments are the user's, and not mcpcheck's.
    pub fn is_given(&self) -> bool {
        matches!(self, Self::Declared { .. } | Self::Step { .. } | Self::Typed)
    }

    /// Whether its arguments may hold values from the results of other calls.
    pub fn uses_learned_values(&self) -> bool {
        !matches!(self, Self::Valid | Self::Missing(_) | Self::WrongType(_) | Self::Declared { .. })
    }

    /// How the tool was called, as it reads after "when called".
    pub fn phrase(&self) -> String {
        match self {
            Self::Valid
            | Self::Linked
            | Self::Chained(_)
            | Self::Completed { .. }
            | Self::Control => "with valid arguments".into(),
            Self::Declared { .. } | Self::Step { .. } => "with the config's arguments".into(),
            Self::Typed => "with these arguments".into(),
            Self::Missing(_) => "without its required arguments".into(),
            Self::WrongType(name) => format!("with the wrong type for {}", code(name)),
            Self::Varied(name) => format!("with a valid {}", code(name)),
            Self::Overlapping => "twice at once".into(),
            Self::Cancelled => "and then cancelled".into(),
        }
    }

    /// The arguments that were wrong on purpose.
    pub fn faulty_arguments(&self) -> &[String] {
        match self {
            Self::Missing(names) => names,
            Self::WrongType(name) => std::slice::from_ref(name),
            _ => &[],
        }
    }
}

impl Call {
    /// The result, if the tool ran to its end and did not flag an error.
    pub fn success(&self) -> Option<&Value> {
        self.exchange
            .response
            .as_ref()
            .ok()
            .filter(|result| result["isError"] != true && is_complete(result))
    }

    /// Whether the tool or the server said no, as against crashing or hanging.
    pub fn is_refusal(&self) -> bool {
        self.answer.status == Status::Error
    }

    /// Whether the tool's code threw an exception, or sent a value that it did not write out.
    pub fn threw(&self) -> bool {
        self.answer.cause == Some(Cause::Exception)
    }

    /// Whether two tries got no reply.
    pub fn hung_twice(&self) -> bool {
        let timed_out = |own: &Exchange| matches!(own.response, Err(Failure::Timeout { .. }));
        timed_out(&self.exchange) && self.other_tries.iter().any(timed_out)
    }

    pub fn reads_file(&self) -> bool {
        self.exchange.links.iter().any(|link| link.is_file)
    }
}

/// Reading a resource, or getting a prompt. One that failed was tried twice.
#[derive(Debug, Serialize, Deserialize)]
pub struct Fetch {
    pub list: List,
    /// The entry's label, such as "prompt summarize".
    pub label: String,
    /// The entry's name, address or template, as it is listed.
    pub id: String,
    /// The prompt's name, or the address that was read.
    pub name: String,
    pub arguments: Value,
    /// Some of its values were made up, so the server may be right to refuse it.
    pub is_guess: bool,
    pub exchange: Exchange,
    pub answer: Answer,
}

/// Whether a result is final, and not a request for input or a handle to a task.
pub fn is_complete(result: &Value) -> bool {
    result["resultType"].as_str().is_none_or(|kind| kind == "complete")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_exchange_is_read_back_as_it_was_written() {
        let link = Link {
            from: Some(0),
            pointer: Some("/rows/0/id".into()),
            ..Link::data("id", json!(7))
        };
        for response in [Ok(json!({"content": []})), Err(Failure::Rpc(json!({"code": -32602})))] {
            let exchange = Exchange {
                effects: None,
                method: "tools/call".into(),
                params: json!({"name": "get_row", "arguments": {"id": 7}}),
                links: vec![link.clone()],
                response,
                is_truncated: false,
                latency: Some(Duration::from_millis(3)),
                reported_progress: false,
                log: vec![json!("read")],
            };
            let read: Exchange = serde_json::from_value(json!(exchange)).unwrap();
            assert_eq!(format!("{read:?}"), format!("{exchange:?}"));
        }
    }
}
