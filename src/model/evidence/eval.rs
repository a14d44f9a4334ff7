//! The results of an LLM evaluation: each trial's tool calls, and the LLM's review of the tools' text.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::model::catalog::Catalog;
use crate::model::task::Task;

#[derive(Debug, Default)]
pub struct EvalResults {
    pub model: String,
    /// Empty if the model was only to read the text.
    pub tasks: Vec<Task>,
    pub head: Vec<Attempt>,
    pub base: Vec<Attempt>,
    pub base_catalog: Option<Catalog>,
    /// The tools that the API would not take, each with what it said.
    pub refused: BTreeMap<String, String>,
    pub refused_on_base: BTreeMap<String, String>,
    pub doubts: Vec<Doubt>,
    pub spent: Spent,
    /// Why the model's work could not be finished. Then none of it is judged.
    pub failure: Option<String>,
    /// Why the model was not asked at all.
    pub skipped: Option<String>,
}

/// One trial of one task.
#[derive(Clone, Debug)]
pub struct Attempt {
    /// An index into the tasks.
    pub task: usize,
    /// It is one of the fresh trials that test a suspected regression.
    pub is_retest: bool,
    pub choices: Vec<Choice>,
    /// The model's last words to the user.
    pub reply: String,
}

/// A call that the model asked for.
#[derive(Clone, Debug)]
pub struct Choice {
    pub tool: String,
    /// A string if they were not JSON.
    pub arguments: Value,
    /// Why the tool's schema refuses them.
    pub fault: Option<BadArgument>,
    /// The tool is not known to only read.
    pub writes: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct BadArgument {
    pub parameter: Option<String>,
    pub what: String,
}

/// Words that, the model says, steer an agent. It may have made them up.
#[derive(Debug)]
pub struct Doubt {
    /// `None` for the server's instructions.
    pub tool: Option<String>,
    pub quote: String,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Spent {
    pub calls: usize,
    pub cached_calls: usize,
    pub input_tokens: u64,
    pub output_tokens: u64,
}
