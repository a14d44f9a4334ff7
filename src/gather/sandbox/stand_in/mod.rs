//! The stand-in backend. It answers every HTTP and HTTPS request inside the sandbox, and records it.

pub mod authority;
mod connection;
mod dns;
mod ports;
mod reply;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::Instant;

use self::ports::Ports;
pub use self::reply::record;
use super::seal::Seal;
use crate::gather::backend::har::Turns;
use crate::gather::backend::recorder::Recorder;
use crate::gather::backend::{Backend, Reply, Request};
use crate::model::evidence::{BackendRequest, Effects, Fault, ReplySource};

/// How many requests of one call are kept.
const KEPT: usize = 40;

/// How the stand-in answers during one call.
#[derive(Clone, Debug, Default)]
pub struct Script {
    pub fault: Option<Fault>,
    /// The body of the reply to each request in turn. A null, and any later request, gets the usual one.
    pub bodies: Vec<Value>,
    /// How long each reply is held back.
    pub delay: Duration,
    /// Those of the call. A request is not blamed for them, and they are no clock.
    pub arguments: Value,
}

/// What has happened since the latest call began or ended.
#[derive(Default)]
struct Traffic {
    script: Script,
    /// Goes up whenever a call begins or ends.
    period: u64,
    effects: Effects,
    latest: Option<Instant>,
    /// Some request got a made-up reply, in this period or in any since the server started.
    has_misled: bool,
    /// Since the sandbox was made.
    turns: Turns,
}

#[derive(Clone)]
struct Log {
    traffic: watch::Sender<Traffic>,
    backend: Arc<Backend>,
    /// It takes every request, in a sandbox that is open for recording.
    recorder: Option<Arc<Recorder>>,
}

impl Log {
    /// Notes a request. It gives the period, the request's number in it, the script, and the reply.
    fn arrive(
        &self,
        request: &Request,
        mut seen: BackendRequest,
    ) -> (u64, usize, Script, Option<Reply>) {
        let mut ticket = Default::default();
        self.traffic.send_modify(|traffic| {
            let reply = reply::to(request, &mut seen, &self.backend, traffic);
            traffic.has_misled |= seen.source != ReplySource::Recording;
            let effects = &mut traffic.effects;
            ticket = (traffic.period, effects.request_count, traffic.script.clone(), reply);
            effects.request_count += 1;
            effects.requests.extend((effects.requests.len() < KEPT).then_some(seen));
            traffic.latest = Some(Instant::now());
        });
        ticket
    }

    fn note_answer(&self, period: u64, number: usize) {
        self.traffic.send_modify(|traffic| {
            let request =
                traffic.effects.requests.get_mut(number).filter(|_| traffic.period == period);
            request.into_iter().for_each(|request| request.was_answered = true);
        });
    }

    /// Notes a connection that the stand-in could not serve.
    fn note_cut_off(&self) {
        self.traffic.send_modify(|traffic| {
            (traffic.effects.was_cut_off, traffic.has_misled) = (true, true)
        });
    }

    /// Ends a period, and gives its traffic.
    fn turn(&self, script: Script) -> Traffic {
        let mut ended = Traffic::default();
        self.traffic.send_modify(|traffic| {
            let next = Traffic {
                script,
                period: traffic.period + 1,
                has_misled: traffic.has_misled,
                turns: std::mem::take(&mut traffic.turns),
                ..Traffic::default()
            };
            ended = std::mem::replace(traffic, next);
        });
        ended
    }
}

pub struct StandIn {
    log: Log,
    ports: Mutex<Ports>,
    _name_server: JoinSet<()>,
}

impl StandIn {
    pub(super) fn start(
        seal: &Arc<Seal>,
        backend: Arc<Backend>,
        recorder: Option<Arc<Recorder>>,
    ) -> Result<Self> {
        let (log, mut name_server) =
            (Log { traffic: Default::default(), backend, recorder }, JoinSet::new());
        name_server.spawn(dns::serve(seal.name_server()?));
        Ok(Self { ports: Ports::new(seal, &log)?.into(), log, _name_server: name_server })
    }

    fn ports(&self) -> MutexGuard<'_, Ports> {
        self.ports.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Listens on each of these ports that is free.
    pub fn open_ports(&self, ports: impl IntoIterator<Item = u16>) {
        ports.into_iter().for_each(|port| _ = self.ports().open(port));
    }

    /// Leaves a port to the server itself.
    pub fn reserve_port(&self, port: u16) {
        self.ports().reserve(port);
    }

    /// Listens wherever a connection has been refused. True if any such port is new.
    pub fn open_refused_ports(&self) -> bool {
        self.ports().open_refused()
    }

    /// Gives up all ports but those of the web. True if there were any.
    pub async fn close_other_ports(&self) -> bool {
        let mut listeners = self.ports().take_others();
        for listener in &mut listeners {
            listener.shutdown().await;
        }
        !listeners.is_empty()
    }

    /// Whether the server may hold something that is not real: a made-up reply, or the lack of a connection.
    pub fn has_misled(&self) -> bool {
        self.ports().note_refusals();
        self.log.traffic.borrow().has_misled
    }

    /// Forgets what a server that has ended was told.
    pub fn forget(&self) {
        self.ports().note_refusals();
        self.log.traffic.send_modify(|traffic| traffic.has_misled = false);
    }

    pub(super) fn begin(&self, script: Script) {
        self.ports().note_refusals();
        self.log.turn(script);
    }

    /// The requests of the call, and whether they were made to fail.
    pub(super) fn end(&self) -> (Effects, bool) {
        self.ports().note_refusals();
        let traffic = self.log.turn(Script::default());
        (
            Effects { replies: traffic.script.bodies, ..traffic.effects },
            traffic.script.fault.is_some(),
        )
    }

    /// How many requests the call has sent so far.
    pub fn request_count(&self) -> usize {
        self.log.traffic.borrow().effects.request_count
    }

    /// Completes when the call has sent a request and then none for `gap`, or has sent `most`.
    pub async fn stalled(&self, gap: Duration, most: usize) {
        let mut traffic = self.log.traffic.subscribe();
        loop {
            let (latest, count) = {
                let now = traffic.borrow_and_update();
                (now.latest, now.effects.request_count)
            };
            match latest {
                _ if count >= most => return,
                Some(latest)
                    if tokio::time::timeout_at(latest + gap, traffic.changed()).await.is_err() =>
                {
                    return;
                }
                Some(_) => {}
                None => _ = traffic.changed().await,
            }
        }
    }
}
