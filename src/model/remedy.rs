//! Fixes that are certain: what to change in a tool, and the edits of the source that do it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A change to one tool, in any language.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// Adds these annotations.
    Annotate(Vec<(&'static str, Value)>),
    /// Gives an array this `items`.
    Items(Value),
    /// Holds a string to these values.
    Choices(Vec<String>),
    /// Corrects the default that a parameter's prose states.
    Reword { old: String, new: String },
    /// Flags as an error the result that had this text.
    FlagError(String),
    /// Escapes an argument on its way into this URL.
    Encode { argument: String, url: String },
    /// Sends the server's prints to stderr.
    QuietStdout,
    /// Sets the description to an LLM's draft.
    Describe(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Remedy {
    /// Empty for the whole server.
    pub tool: String,
    /// The parameter that it is about, as a pointer into the tool. It is empty for the whole tool.
    pub pointer: String,
    pub change: Change,
    /// The fingerprint of the finding that it mends. A title mends none.
    pub finding: Option<String>,
}

impl Remedy {
    pub fn new(tool: &str, pointer: impl Into<String>, change: Change) -> Self {
        Self { tool: tool.into(), pointer: pointer.into(), change, finding: None }
    }

    /// Whether the two mend the same fault, in two audits.
    pub fn is_like(&self, other: &Self) -> bool {
        let is_same = match (&self.change, &other.change) {
            (Change::Encode { argument: a, .. }, Change::Encode { argument: b, .. }) => a == b,
            (a, b) => std::mem::discriminant(a) == std::mem::discriminant(b),
        };
        is_same && (&self.tool, &self.pointer) == (&other.tool, &other.pointer)
    }
}

impl std::fmt::Display for Remedy {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let parameter = super::schema::path_of(self.pointer.trim_start_matches("/inputSchema"));
        write!(f, "{}: ", if self.tool.is_empty() { "the server" } else { &self.tool })?;
        match &self.change {
            Change::Annotate(fields) => {
                let keys: Vec<_> = fields.iter().map(|(key, _)| *key).collect();
                write!(f, "add {}", keys.join(", "))
            }
            Change::Items(_) => write!(f, "give {parameter} its items"),
            Change::Choices(_) => write!(f, "make {parameter} an enum"),
            Change::Reword { .. } => write!(f, "state the real default of {parameter}"),
            Change::FlagError(_) => write!(f, "return an error as an error"),
            Change::Encode { argument, .. } => write!(f, "escape {argument} in a URL"),
            Change::QuietStdout => write!(f, "print to stderr"),
            Change::Describe(_) => write!(f, "a model's draft of the description"),
        }
    }
}

/// Whole lines of a file, and what to put in their place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LineEdit {
    pub file: String,
    /// The first line of `before`, counted from 1.
    pub line: usize,
    /// Neither text has the end of its last line.
    pub before: String,
    pub after: String,
}

impl LineEdit {
    pub fn last_line(&self) -> usize {
        self.line.saturating_add(self.before.matches('\n').count())
    }
}
