//! What became of each tool, prompt and resource, in a form that a snapshot can keep.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// By the name of a tool, or the label of a prompt or resource.
pub type Outcomes = BTreeMap<String, Outcome>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub state: State,
    /// It worked only with values that other tools gave.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub linked: bool,
    /// It did not work, but got as far as a request to the stand-in.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub exercised: bool,
    /// It was called only in the sandbox.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sandboxed: bool,
    /// The paths of the fields of its result.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    #[serde(default, skip_serializing_if = "Outline::is_empty")]
    pub outline: Outline,
}

/// What a tool sent and wrote in the sandbox, without hosts or values.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outline {
    /// Each is a method and a path.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub requests: BTreeSet<String>,
    /// The names in their queries and bodies.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub fields: BTreeSet<String>,
    /// The arguments whose values reached them.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub arguments: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub files: BTreeSet<String>,
}

impl Outline {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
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
        Self {
            state,
            linked: false,
            exercised: false,
            sandboxed: false,
            fields: Vec::new(),
            outline: Outline::default(),
        }
    }

    /// Whether the tool's code was seen to run: it worked, or sent a request to the stand-in.
    pub fn is_exercised(&self) -> bool {
        self.state == State::Worked || self.exercised
    }
}
