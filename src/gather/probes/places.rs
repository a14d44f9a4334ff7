//! Where each request of the probes is made: for real, in the sandbox, or there first and then for real.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use super::executor::Skip;
use crate::classify::traffic::may_be_the_sandbox;
use crate::classify::writes::{growth_in, write_in};
use crate::gather::sandbox::Sandbox;
use crate::gather::sandboxed::Sandboxed;
use crate::gather::server::Server;
use crate::gather::session::Incidents;
use crate::model::answer::{Answer, Status};
use crate::model::evidence::{Effects, Exchange, MADE_UP, NEEDS_A_BACKEND, ReplySource};

const SEEN_TO_WRITE: Skip = "it changed something in the sandbox, so it was not called for real";
const UNREACHABLE: Skip = "its backend could not be reached from this machine";
/// A failure that takes this long is a client's back-off.
const SLOW: Duration = Duration::from_secs(1);
/// A backend that has failed more tools than this, and served none, is not having a bad moment.
const FAILURES: usize = 3;
/// How long a call may look for a backend on a machine that has no network.
const OFFLINE_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Real,
    Sandbox,
}

/// What the calls of a read-only tool have shown of where it belongs.
#[derive(Clone, Copy, PartialEq)]
enum Home {
    /// It worked in the sandbox, and needs no backend.
    Sandbox,
    /// It was seen to write, and must not leave the sandbox.
    Confined,
    /// It worked for real, so its values are real ones too.
    Real,
    /// It crashed or hung in the sandbox, which is then a waste of time.
    Unfit,
}

/// What comes of a call in the sandbox.
#[derive(PartialEq)]
pub enum Next {
    /// It stands for the call.
    Keep,
    /// A second call will tell whether it writes.
    Repeat,
    CallForReal,
    Skip(Skip),
}

/// How the real backend at one host has answered.
#[derive(Default)]
struct Backend {
    has_answered: bool,
    /// The tools whose calls it failed, and those that waited for it in vain.
    failed: HashSet<String>,
    waited: HashSet<String>,
}

pub struct Places<'a> {
    /// `None` if the server may run only in the sandbox.
    pub real: Option<&'a mut Server>,
    pub sandbox: Option<Sandboxed>,
    /// What the real server runs in while it is recorded.
    pub recorder: Option<Arc<Sandbox>>,
    pub is_at_a_url: bool,
    /// Those of the audit. What happens in the sandbox is added only if the call is kept.
    pub incidents: Incidents,
    homes: HashMap<String, Home>,
    /// The calls that have had their rehearsal, by tool and arguments.
    cleared: HashSet<(String, String)>,
    /// The tools that have once made a file or added to one.
    growers: HashSet<String>,
    hosts: HashMap<String, String>,
    backends: HashMap<String, Backend>,
}

impl<'a> Places<'a> {
    pub fn new(server: &'a mut Server, is_real: bool) -> Self {
        let (homes, cleared, growers, hosts, backends) = Default::default();
        let (incidents, is_at_a_url) =
            (server.connector.incidents.clone(), server.connector.endpoint().is_some());
        Self {
            real: is_real.then_some(server),
            sandbox: None,
            recorder: None,
            is_at_a_url,
            incidents,
            homes,
            cleared,
            growers,
            hosts,
            backends,
        }
    }

    /// Where a call of a read-only tool is made first. Only a plain one, not one of two at once, is rehearsed.
    pub fn first_for(&self, tool: &str, arguments: &str, is_plain: bool) -> Place {
        let is_listed = self.sandbox.as_ref().is_some_and(|copy| copy.tools.contains(tool));
        match self.homes.get(tool) {
            Some(Home::Sandbox | Home::Confined) => Place::Sandbox,
            Some(Home::Unfit) => Place::Real,
            _ if is_listed
                && is_plain
                && !self.cleared.contains(&(tool.into(), arguments.into())) =>
            {
                Place::Sandbox
            }
            _ => Place::Real,
        }
    }

    /// Whether a tool has not been seen to write.
    pub fn may_leave(&self, tool: &str) -> bool {
        self.homes.get(tool) != Some(&Home::Confined)
    }

    /// Judges a call in the sandbox. `may_leave` says that it could be made for real.
    pub fn after_sandbox(
        &mut self,
        tool: &str,
        exchange: &Exchange,
        answer: &Answer,
        may_leave: bool,
    ) -> Next {
        let (arguments, none) = (&exchange.params["arguments"], Effects::default());
        let effects = exchange.effects.as_ref().unwrap_or(&none);
        let has_grown = growth_in(effects).is_some();
        if write_in(effects, arguments).is_some() || has_grown && !self.growers.insert(tool.into())
        {
            self.homes.insert(tool.into(), Home::Confined);
        } else if has_grown && may_leave && self.may_leave(tool) {
            return Next::Repeat;
        }
        let host = effects.own_requests().last().map(|request| request.host.clone());
        let is_unreal = effects.own_requests().any(|own| own.source != ReplySource::Recording)
            || effects.was_cut_off && !answer.has_content()
            || effects.was_misled && answer.text.contains(MADE_UP)
            || may_be_the_sandbox(exchange, answer);
        self.hosts.extend(host.map(|host| (tool.into(), host)));
        // An empty result may be all that a tool says when it lacks a socket or a process.
        let is_proof = answer.has_content() && !effects.was_misled && !effects.was_cut_off;
        let home = match (self.homes.get(tool), is_unreal) {
            (Some(Home::Confined), true) if may_leave => return Next::Skip(SEEN_TO_WRITE),
            (_, true) if !may_leave => return Next::Skip(NEEDS_A_BACKEND),
            (_, false) if !may_leave => return Next::Keep,
            (Some(Home::Confined | Home::Sandbox), false) => return Next::Keep,
            (None, false) if is_proof => Some(Home::Sandbox),
            (_, false) if matches!(answer.status, Status::Crashed | Status::Hung) => {
                Some(Home::Unfit)
            }
            (home, _) => home.copied(),
        };
        self.homes.extend(home.map(|home| (tool.into(), home)));
        if home == Some(Home::Sandbox) && !is_unreal {
            return Next::Keep;
        }
        self.cleared.insert((tool.into(), arguments.to_string()));
        Next::CallForReal
    }

    /// The host of a tool's backend, while that has never answered for real.
    fn silent_host(&self, tool: &str) -> Option<&String> {
        self.hosts
            .get(tool)
            .filter(|host| self.backends.get(*host).is_none_or(|own| !own.has_answered))
    }

    fn is_out_of_reach(&self, tool: &str) -> bool {
        self.silent_host(tool).is_some_and(|host| !is_local(host)) && is_offline()
    }

    /// Whether a second try of a tool could get through to its backend.
    pub fn may_recover(&self, tool: &str) -> bool {
        let backend = self.silent_host(tool).and_then(|host| self.backends.get(host));
        !self.is_out_of_reach(tool)
            && backend.is_none_or(|backend| backend.failed.len() <= FAILURES)
    }

    /// How long a real call may take, if less than usual. An error if its backend is known to be down.
    pub fn patience_for(&self, tool: &str) -> Result<Option<Duration>, Skip> {
        let backend = self.silent_host(tool).and_then(|host| self.backends.get(host));
        let is_out_of_reach = self.is_out_of_reach(tool);
        match backend.map_or(0, |backend| backend.waited.len()) {
            2.. => Err(UNREACHABLE),
            1 if is_out_of_reach => Err(UNREACHABLE),
            _ => Ok(is_out_of_reach.then_some(OFFLINE_PATIENCE)),
        }
    }

    /// Notes a real call. An error if it shows only that the machine has no network.
    pub fn after_real(
        &mut self,
        tool: &str,
        exchange: &Exchange,
        answer: &Answer,
    ) -> Result<(), Skip> {
        if answer.worked() {
            self.homes.entry(tool.into()).or_insert(Home::Real);
        }
        let is_out_of_reach = self.is_out_of_reach(tool);
        let Some(host) = self.silent_host(tool).cloned() else { return Ok(()) };
        let (backend, has_hung) =
            (self.backends.entry(host).or_default(), answer.status == Status::Hung);
        if has_hung
            || exchange.latency >= Some(SLOW) && (answer.is_unavailable() || is_out_of_reach)
        {
            backend.waited.insert(tool.into());
        } else {
            backend.has_answered = answer.worked() && !is_out_of_reach;
        }
        backend.failed.extend(answer.is_unavailable().then(|| tool.into()));
        if has_hung && is_out_of_reach { Err(UNREACHABLE) } else { Ok(()) }
    }
}

fn is_local(host: &str) -> bool {
    url::Url::parse(&format!("http://{host}"))
        .is_ok_and(|url| crate::gather::transport::http::is_loopback(&url))
}

/// Whether this machine has no way to any other. Linux lists its routes under a line of headings.
fn is_offline() -> bool {
    std::fs::read_to_string("/proc/self/net/route").is_ok_and(|routes| routes.lines().count() <= 1)
        && std::fs::read_to_string("/proc/self/net/if_inet6")
            .unwrap_or_default()
            .lines()
            .all(|line| line.ends_with(" lo"))
}
