//! Progress reporting: the steps of a run, and the hook through which a front end shows them.

use std::fmt;
use std::sync::Arc;

use crate::model::catalog::List;
use crate::util::secrets::Secrets;

pub type Progress = Arc<dyn Fn(Step) + Send + Sync>;

/// Finding the secrets takes time, so it is put off until a step is shown.
type LazySecrets = Box<dyn FnOnce() -> Secrets + Send>;

/// Opens a progress display, which lasts until its [`Progress`] is dropped. The default shows none.
#[derive(Clone, Copy, Default)]
pub struct Indicator(pub Option<fn(LazySecrets) -> Progress>);

impl Indicator {
    pub fn open(self, secrets: impl FnOnce() -> Secrets + Send + 'static) -> Progress {
        self.0.map_or_else(|| Arc::new(|_: Step| {}) as Progress, |open| open(Box::new(secrets)))
    }

    pub fn open_with(self, secrets: &Secrets) -> Progress {
        let secrets = secrets.clone();
        self.open(|| secrets)
    }
}

#[derive(Clone, Copy)]
pub enum Step<'a> {
    Starting,
    Listing(List),
    Protocol,
    /// The tool's name is the server's text.
    Probing {
        tool: &'a str,
        number: usize,
        total: usize,
    },
    Sealing,
    Fetching,
    Stopping,
    Scanning,
    /// The noun is a plural.
    Asking {
        noun: &'static str,
        done: usize,
        total: usize,
    },
    Fleet {
        done: usize,
        total: usize,
    },
}

impl fmt::Display for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Starting => f.write_str("Waiting for the server to start"),
            Self::Listing(list) => write!(f, "Listing {}s", list.noun()),
            Self::Protocol => f.write_str("Checking the protocol"),
            Self::Probing { tool, number, total } => {
                write!(f, "Probing {tool} ({number} of {total})")
            }
            Self::Sealing => f.write_str("Starting the server in the sandbox"),
            Self::Fetching => f.write_str("Reading resources and getting prompts"),
            Self::Stopping => f.write_str("Waiting for the server to stop"),
            Self::Scanning => f.write_str("Reading the source"),
            Self::Asking { noun, done, total } => {
                write!(f, "The model has done {done} of {total} {noun}")
            }
            Self::Fleet { done, total } => write!(f, "Checked {done} of {total} servers"),
        }
    }
}
