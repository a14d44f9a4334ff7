//! What was seen of a running server.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::catalog::{List, Tool};
use crate::model::spec::Violation;

const MISSING_CAPABILITY: i64 = -32021;
const URL_ELICITATION: i64 = -32042;

#[derive(Debug, Default)]
pub struct Live {
    pub connect_failure: Option<Failure>,
    /// The declared capabilities; `None` unless the handshake succeeded.
    pub capabilities: Option<Value>,
    pub startup: Option<Duration>,
    pub era_probe: EraProbe,
    pub incidents: Vec<Incident>,
    pub list_failures: Vec<(List, Failure)>,
    /// The number of pages in which the tools came.
    pub tool_pages: usize,
    /// How a second `tools/list` differed from the first.
    pub relisting: Option<Relisting>,
    pub unknown_method: Option<Result<Value, Failure>>,
    pub bad_requests: Vec<BadRequest>,
    /// The requests that the server must answer, or said that it would, and did not.
    pub refused_methods: Vec<(&'static str, Failure)>,
    /// The server ended, and when started again did so with no request to cause it.
    pub own_exit: Option<Failure>,
    /// Each interface that a tool names and the server does not give, with the failure to read it.
    pub missing_interfaces: Vec<(String, Option<Failure>)>,
    /// What a server that speaks 2026-07-28 makes of a client of the older era.
    pub older_era: Option<OlderEra>,
    /// How many of the incidents had been seen before that visit, which comes last.
    pub incidents_before_older_era: Option<usize>,
    /// It answered 401, and was given no credentials.
    pub needs_token: bool,
    /// Why a client without a token cannot find out where to sign in.
    pub sign_in_fault: Option<SignInFault>,
    pub other_origin: OtherOrigin,
    /// A server on this machine let in a request that named another site as its host and origin.
    pub admits_other_sites: bool,
    /// Definitions that the server added or changed once its tools had been called.
    pub later_tools: Vec<Tool>,
    pub shutdown: Option<Shutdown>,
    /// The working directory, and the folders named on the server's command line.
    pub cwd: PathBuf,
    pub given_folders: Vec<PathBuf>,
}

impl Live {
    pub fn failure_of(&self, list: List) -> Option<&Failure> {
        self.list_failures.iter().find(|(failed, _)| *failed == list).map(|(_, failure)| failure)
    }

    /// Whether `incident` was seen only in the visit as a client of the older era.
    pub fn is_of_older_era(&self, incident: &Incident) -> bool {
        let later = self.incidents_before_older_era.and_then(|first| self.incidents.get(first..));
        later.unwrap_or_default().iter().any(|own| std::ptr::eq(own, incident))
    }

    /// Whether it declared that a tool can be called as a task, as 2025-11-25 has it.
    pub fn runs_tasks(&self) -> bool {
        self.capabilities
            .as_ref()
            .is_some_and(|all| all["tasks"]["requests"]["tools"]["call"].is_object())
    }

    /// Whether the server declared `capability`; `None` if it never got to say.
    pub fn declares(&self, capability: &str) -> Option<bool> {
        self.capabilities
            .as_ref()
            .map(|all| !matches!(all[capability], Value::Null | Value::Bool(false)))
    }
}

/// How a server on this machine took a request that named another site as its origin alone.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum OtherOrigin {
    #[default]
    Refused,
    /// Only as JSON, which a browser sends once the server's CORS headers allow it.
    AdmittedAsJson,
    Admitted,
}

#[derive(Debug)]
pub enum OlderEra {
    Refused(Failure),
    /// It shook hands, and failed to list its tools.
    ListFails(Failure),
    Lists(Vec<Tool>),
}

#[derive(Debug)]
pub enum SignInFault {
    /// The 401 names metadata that is not there. This is what came instead.
    DeadLink(Failure),
    /// There is no metadata, as is usual for a server that takes fixed keys.
    NoMetadata {
        has_challenge: bool,
    },
    /// There is only the authorization server's metadata, as in revision 2025-03-26.
    OnlyIssuerMetadata,
    NoAuthorizationServer,
    /// The metadata's `resource`, which does not cover the server's URL.
    OtherResource {
        resource: String,
        is_local_copy: bool,
    },
}

/// How the server took `server/discover`, with which a client learns its era.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum EraProbe {
    #[default]
    Answered,
    Ignored,
    /// It exited, or answered nothing more, and had to be launched again.
    Fatal,
}

/// A request that was wrong on purpose, and what came of it.
#[derive(Debug)]
pub struct BadRequest {
    /// It reads as the subject of a sentence.
    pub what: &'static str,
    /// The errors with which it may be refused, the best first.
    pub codes: &'static [i64],
    pub failure: Option<Failure>,
}

/// Why a request got no result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Failure {
    /// The process could not be started.
    Launch(String),
    /// The process ended or closed its stdout.
    Exited {
        status: String,
        output: String,
    },
    Timeout {
        after: Duration,
        output: String,
    },
    /// A JSON-RPC error object.
    Rpc(Value),
    Http(HttpAnswer),
    Network(String),
    /// The reply was past one of mcpcheck's limits.
    TooLarge,
    /// The reply cannot be used, for the reason given.
    Unusable(String),
}

impl Failure {
    /// What happened, without timings or anything that the server wrote.
    pub fn summary(&self) -> String {
        match self {
            Self::Launch(reason) | Self::Unusable(reason) => reason.clone(),
            Self::Exited { status, .. } => format!("the server {status}"),
            Self::Timeout { .. } => "no reply came in time".into(),
            Self::Rpc(error) => match error["code"].as_i64() {
                Some(code) => format!("the server answered with error {code}"),
                None => "the server answered with an error".into(),
            },
            Self::Http(answer) if answer.status < 300 && !answer.content_type.is_empty() => {
                format!(
                    "the server answered HTTP {} with {}, not JSON-RPC",
                    answer.status, answer.content_type
                )
            }
            Self::Http(answer) => format!("the server answered HTTP {}", answer.status),
            Self::Network(_) => "the connection failed".into(),
            Self::TooLarge => "the reply was too large to read".into(),
        }
    }

    /// The server's own words, or the system's.
    pub fn output(&self) -> String {
        match self {
            Self::Exited { output, .. } | Self::Network(output) => output.clone(),
            Self::Timeout { after, output } if output.is_empty() => format!("waited {after:?}"),
            Self::Timeout { output, .. } => output.clone(),
            Self::Rpc(error) => {
                let message =
                    error["message"].as_str().map_or_else(|| error.to_string(), str::to_owned);
                match &error["data"] {
                    Value::Null => message,
                    Value::String(data) => format!("{message} {data}"),
                    data => format!("{message} {data}"),
                }
            }
            Self::Http(answer) => answer
                .location
                .as_ref()
                .map_or_else(|| answer.body.clone(), |to| format!("Location: {to}")),
            Self::Launch(_) | Self::TooLarge | Self::Unusable(_) => String::new(),
        }
    }

    /// The HTTP status, unless it was one of success with a JSON-RPC error.
    pub fn http_status(&self) -> Option<u16> {
        match self {
            Self::Http(answer) => Some(answer.status),
            Self::Rpc(error) => error["httpStatus"].as_u64()?.try_into().ok(),
            _ => None,
        }
    }

    /// Whether it is about credentials, a rate limit or what the client can do, and so says nothing
    /// of the request.
    pub fn is_about_access(&self) -> bool {
        matches!(self.http_status(), Some(401 | 403 | 429)) || self.needs_more_of_the_client()
    }

    /// Whether the server rightly asks for a capability, or for the user's visit to a URL.
    pub fn needs_more_of_the_client(&self) -> bool {
        let Self::Rpc(error) = self else { return false };
        match self.code() {
            Some(MISSING_CAPABILITY) => error["data"]["requiredCapabilities"].is_object(),
            Some(URL_ELICITATION) => error["data"]["elicitations"].is_array(),
            _ => false,
        }
    }

    pub fn code(&self) -> Option<i64> {
        if let Self::Rpc(error) = self { error["code"].as_i64() } else { None }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct HttpAnswer {
    pub status: u16,
    pub content_type: String,
    pub location: Option<String>,
    pub retry_after: Option<Duration>,
    /// Its challenge says where to sign in.
    pub offers_oauth: bool,
    pub body: String,
}

/// Something off the protocol that was seen on the way. Only the first of each sort is kept.
#[derive(Clone, Debug)]
pub struct Incident {
    pub kind: IncidentKind,
    /// What happened, in words that are the same on every run.
    pub what: String,
    pub sample: String,
    /// The tool that was being called.
    pub tool: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum IncidentKind {
    Noise,
    /// Some of that noise comes whenever the tools are listed.
    NoiseInListing,
    /// Noise after the end of the server's input.
    LateNoise,
    /// Noise at the start of a copy whose output is not buffered.
    BufferedNoise,
    Malformed(Breach),
    NotificationReply,
    /// With the status, if there was one.
    NotificationStatus(Option<u16>),
    InvalidResult(Violation),
    /// `initialize` names a revision that has no such handshake.
    UnknownRevision,
    PaginationLoop,
    Limit,
    /// It asked for sampling or elicitation, or sent a request where the revision has none.
    UnbiddenRequest,
    UnbiddenRoots,
    /// A session id is not visible ASCII.
    SessionId {
        is_ascii: bool,
    },
    /// A GET got this status, and no stream.
    NoStream(u16),
    SecondSession,
    /// A request in an unknown or ended session is refused, but not with 404.
    StaleSession,
    /// A session still works after it was ended.
    UndyingSession,
    /// Two clients that use the same id do not each get their own reply.
    CrossedReplies,
    /// Progress under a token that no request had.
    UnknownProgressToken,
    /// Progress that does not increase.
    StalledProgress,
    /// Each `tools/list` sets off `list_changed`.
    ListChangedLoop,
    /// It serves nothing more after a line that is not JSON.
    FatalLine,
    /// It does not serve a large request.
    LargeRequest {
        is_refused: bool,
    },
}

/// The ways to break JSON-RPC over which clients are known to differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Breach {
    Version,
    ResultAndError,
    ExtraMember,
    Other,
}

#[derive(Debug)]
pub enum Relisting {
    Reordered,
    /// The tools that came, went or changed.
    Changed(Vec<String>),
}

/// What it took to stop a stdio server.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shutdown {
    EndOfInput,
    Terminated,
    #[cfg_attr(not(unix), expect(dead_code))]
    Killed,
}

/// The URI of the page with which an MCP App shows a tool's results.
pub fn interface_of(tool: &Tool) -> Option<&str> {
    let meta = &tool.definition["_meta"];
    meta["ui"]["resourceUri"].as_str().or(meta["ui/resourceUri"].as_str())
}
