//! What was seen in the sandbox: what each call sent and wrote, and how it took a backend that fails.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Call, Contract, Failure, ReplyBody, ReplyChange, ReplySource};
use crate::util::secrets::{REDACTED, Secrets, is_secret_name};

/// The word that stands in every reply of the stand-in.
pub const MADE_UP: &str = "standin";
/// How each value begins that was made to be traced from an argument to a request.
pub const MARKER: &str = "mck";
/// What is added to such a value to see whether it is escaped: a second parameter, and a fragment.
pub const EXTRA_PARAMETER: &str = "mckq";
pub const FRAGMENT: &str = "mckz";

/// Why a call in the sandbox says nothing of a tool's result.
pub const NEEDS_A_BACKEND: &str = "it needs a backend, which the sandbox lacks";
/// Why a scenario with samples, overlapping calls or `changes-nothing` is not run.
pub const NEEDS_THE_SANDBOX: &str = "it can run only in the sandbox";

/// Whether the server ran in the sandbox.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct SandboxUse {
    pub used: bool,
    /// Why it did not, and what to do about that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// It was wanted and could not be had.
    #[serde(skip)]
    pub is_missed: bool,
    /// A sandbox was made, and the server did not start in it.
    #[serde(skip)]
    pub did_not_start: bool,
}

impl SandboxUse {
    pub const USED: Self =
        Self { used: true, reason: None, is_missed: false, did_not_start: false };

    pub fn none(reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..Self::default() }
    }
}

/// What one call did in the sandbox.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Effects {
    /// The first requests that the stand-in got during the call, background traffic included.
    pub requests: Vec<BackendRequest>,
    pub request_count: usize,
    /// The made-up replies that were chosen for it. A null stands for the usual one.
    pub replies: Vec<serde_json::Value>,
    pub files: Vec<FileChange>,
    /// It tried a connection that the stand-in could not serve, such as one to a database.
    pub was_cut_off: bool,
    /// The server had got a made-up reply or lacked a connection before the call, and may remember that.
    pub was_misled: bool,
}

impl Effects {
    /// The requests that the call itself caused.
    pub fn own_requests(&self) -> impl Iterator<Item = &BackendRequest> {
        self.requests.iter().filter(|request| !request.is_background)
    }
}

impl Call {
    /// Its own requests to the stand-in.
    pub fn requests(&self) -> impl Iterator<Item = &BackendRequest> {
        self.exchange.effects.iter().flat_map(Effects::own_requests)
    }

    pub fn has_requests(&self) -> bool {
        self.requests().next().is_some()
    }

    /// Whether it got any reply that is not a recorded one.
    pub fn got_made_up_replies(&self) -> bool {
        self.requests().any(|own| own.source != ReplySource::Recording)
    }

    /// Whether it sent requests, and the replies to all came from `source`.
    pub fn is_answered_from(&self, source: ReplySource) -> bool {
        self.has_requests() && self.requests().all(|own| own.source == source)
    }

    pub fn drop_described_replies(&mut self) {
        self.exchange
            .effects
            .iter_mut()
            .flat_map(|own| &mut own.requests)
            .for_each(|own| own.described = None);
    }

    pub fn files(&self) -> impl Iterator<Item = &FileChange> {
        self.exchange.effects.iter().flat_map(|effects| &effects.files)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BackendRequest {
    pub method: String,
    pub scheme: String,
    /// With the port, if the request named one.
    pub host: String,
    /// The path and the query, as they were sent.
    pub target: String,
    /// The start of it.
    pub body: String,
    /// Those of its headers that the server's own code is likely to have set, but for the next.
    pub headers: Vec<(String, String)>,
    /// The headers whose names are those of secrets.
    pub credentials: Vec<(String, String)>,
    /// It got its reply before the call ended. If not, the tool did not wait for it.
    pub was_answered: bool,
    /// It is not the call's own: an update check, telemetry, or a retry of an earlier call.
    pub is_background: bool,
    #[serde(skip)]
    pub source: ReplySource,
    /// `None` if there is no description.
    #[serde(skip)]
    pub contract: Option<Contract>,
    /// The JSON that a description gave as its reply. It is large, and is dropped once it has been varied.
    #[serde(skip)]
    pub described: Option<std::sync::Arc<ReplyBody>>,
}

impl BackendRequest {
    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }

    pub fn query(&self) -> &str {
        self.target.split_once('?').map_or("", |(_, query)| query)
    }

    pub fn only_reads(&self) -> bool {
        ["GET", "HEAD", "OPTIONS"].contains(&self.method.as_str())
    }

    /// Its address, with every secret redacted.
    pub fn url(&self, secrets: &Secrets) -> String {
        let pairs = self.query().split('&').map(|pair| match pair.split_once('=') {
            Some((name, value)) if is_secret_name(name) && !value.starts_with(MARKER) => {
                format!("{name}={REDACTED}")
            }
            _ => pair.to_owned(),
        });
        let query = Some(pairs.collect::<Vec<_>>().join("&")).filter(|query| !query.is_empty());
        let target =
            [self.path().to_owned()].into_iter().chain(query).collect::<Vec<_>>().join("?");
        secrets.redact_all(&format!(
            "{}://{}{}",
            self.scheme,
            self.host,
            self.without_credentials(&target)
        ))
    }

    /// A token from a file of the server's own is no known secret, but its header gives it away.
    fn without_credentials(&self, text: &str) -> String {
        let tokens =
            self.credentials.iter().filter_map(|(_, value)| value.split_whitespace().last());
        tokens
            .filter(|token| token.len() >= 12)
            .fold(text.into(), |text: String, token| text.replace(token, REDACTED))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    /// From the server's working directory, or else from `~` or the root.
    pub path: String,
    pub kind: FileChangeKind,
    /// The start of what was added to its end, if the rest is as it was. It is empty for a database that grew.
    #[serde(skip)]
    pub added: Option<String>,
    /// It holds a reply of the stand-in.
    #[serde(skip)]
    pub holds_a_reply: bool,
    /// For a small text file: the words that are new in it, and the percentage of its words that are gone.
    #[serde(skip)]
    pub new_words: Vec<String>,
    #[serde(skip)]
    pub percent_lost: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum FileChangeKind {
    Created,
    #[default]
    Changed,
    Removed,
}

/// A way in which the stand-in fails on purpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Status(u16),
    NotJson,
    Empty,
    Closed,
    Silent,
    /// GET and HEAD are answered, and all else is refused with 403.
    Writes,
}

impl Fault {
    const NAMED: [(Self, &str); 5] = [
        (Self::NotJson, "not-json"),
        (Self::Empty, "empty"),
        (Self::Closed, "closed"),
        (Self::Silent, "silent"),
        (Self::Writes, "writes"),
    ];

    /// What the backend did, as it reads after "the backend".
    pub fn phrase(self) -> String {
        match self {
            Self::Status(status) => format!("answers {status}"),
            Self::NotJson => "answers with a body that is not JSON".into(),
            Self::Empty => "answers with an empty body".into(),
            Self::Closed => "closes the connection".into(),
            Self::Silent => "does not answer".into(),
            Self::Writes => "refuses the write with 403".into(),
        }
    }
}

/// As `--backend-fails` takes it.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Status(status) => write!(f, "{status}"),
            _ => Self::NAMED
                .iter()
                .filter(|(own, _)| own == self)
                .try_for_each(|(_, name)| f.write_str(name)),
        }
    }
}

impl FromStr for Fault {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let status =
            text.parse().ok().filter(|status| (400..600).contains(status)).map(Self::Status);
        let named = Self::NAMED.iter().find(|(_, name)| *name == text).map(|(fault, _)| *fault);
        status
            .or(named)
            .ok_or("expected a status from 400 to 599, not-json, empty, closed, silent or writes")
    }
}

/// A call in the sandbox that is judged by what it sent and wrote, and not by its result.
#[derive(Debug)]
pub struct Trial {
    pub aim: Aim,
    pub call: Call,
    pub sequel: Sequel,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Aim {
    /// The call of the tool that got furthest.
    Reach,
    /// The same with the optional arguments too.
    Full,
    /// The same with characters in one argument that have a meaning in a URL.
    Escape { name: String, pointer: String, is_free_text: bool },
    /// The same on a reply that the description allows, which the tool twice failed on. It has this change to
    /// the reply to the request with this index, or is the description's own.
    Reply(Option<(usize, ReplyChange)>),
    /// The same with this switch on, which asks for a dry run.
    DryRun(String),
    /// The same while every request fails.
    Fail(Fault),
    /// A call of the probes, made here before it could be made for real.
    Rehearsal,
}

/// What became of the server after a trial.
#[derive(Debug, Default)]
pub enum Sequel {
    #[default]
    Answers,
    /// It ended, and did so again when the trial was repeated.
    Ends(Failure),
    /// The call went on, and the server answered nothing else for longer than the timeout.
    Blocked,
    /// The call went on sending the same request, with no sign of giving up.
    Retries,
}
