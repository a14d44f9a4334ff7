//! Opening a session: finding the transport, the era and the revision that a server speaks.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::backoff::Backoff;
use super::conversation::client_info;
use super::offers::{self, Offer};
use super::{Incidents, META, Session};
use crate::gather::launch::Launch;
use crate::gather::transport::Wire;
use crate::gather::transport::http::Endpoint;
use crate::model::evidence::{EraProbe, Failure, HttpAnswer, IncidentKind, ServerInfo, Transport};
use crate::model::revision::{LEGACY, MODERN};
use crate::util::data::sandbox::PORT_IN_USE;
use crate::util::json;
use crate::util::text::some_of;

/// How long `server/discover` has the floor before `initialize` is sent as well.
const PROBE_PATIENCE: Duration = Duration::from_secs(2);
const UNSUPPORTED_VERSION: i64 = -32022;

#[derive(Clone)]
pub enum Address {
    Process(Launch),
    Remote(Endpoint),
}

/// What the server said of itself.
pub struct Greeting {
    pub server: Option<ServerInfo>,
    pub capabilities: Value,
    pub instructions: Option<String>,
    pub startup: Duration,
}

type Opened = Result<(Session, Greeting), Failure>;

/// Opens sessions with one server, and remembers how the first was opened.
#[derive(Clone)]
pub struct Connector {
    address: Address,
    revision: Option<String>,
    timeout: Duration,
    startup_timeout: Duration,
    was_greeted_twice: bool,
    has_met_gateway: bool,
    pub transport: Transport,
    pub era_probe: EraProbe,
    pub incidents: Incidents,
    /// What its later sessions offer the server.
    pub offer: Option<Offer>,
    backoff: Backoff,
}

impl Connector {
    pub fn new(
        address: Address,
        revision: Option<String>,
        timeout: Duration,
        startup_timeout: Duration,
    ) -> Self {
        let transport =
            if matches!(address, Address::Process(_)) { Transport::Stdio } else { Transport::Http };
        Self {
            address,
            revision,
            timeout,
            startup_timeout,
            was_greeted_twice: false,
            has_met_gateway: false,
            transport,
            era_probe: EraProbe::Answered,
            incidents: Incidents::default(),
            offer: None,
            backoff: Backoff::default(),
        }
    }

    /// In a sandbox, the server is started again if the stand-in's ports were not those that it needs.
    pub async fn connect(&mut self) -> Opened {
        let Address::Process(Launch { sandbox: Some(sandbox), .. }) = self.address.clone() else {
            return self.negotiate().await;
        };
        let (stand_in, mut attempt) = (&sandbox.stand_in, self.clone());
        stand_in.forget();
        let opened = attempt.negotiate().await;
        let wants_a_port =
            matches!(&opened, Err(failure) if PORT_IN_USE.is_match(&failure.output()));
        if !(wants_a_port && stand_in.close_other_ports().await || stand_in.open_refused_ports()) {
            *self = attempt;
            return opened;
        }
        if let Ok((session, _)) = opened {
            session.abandon().await;
        }
        stand_in.forget();
        self.negotiate().await
    }

    async fn negotiate(&mut self) -> Opened {
        let mut opened = self.attempt(self.startup_timeout).await;
        match (&opened, self.transport) {
            (Ok(_), _) if self.revision.is_none() && self.was_greeted_twice => {
                // The server took both greetings, and may now answer in either era.
                if let Ok((session, _)) = opened {
                    session.abandon().await;
                }
                self.revision = Some(MODERN.into());
                opened = self.attempt(self.startup_timeout).await;
            }
            (
                Err(failure @ (Failure::Exited { .. } | Failure::Timeout { .. })),
                Transport::Stdio,
            ) if self.revision.is_none() => {
                // Some servers of the older era die of the probe, or read nothing after it.
                let used_up = matches!(failure, Failure::Timeout { after, .. } if *after >= self.startup_timeout);
                self.revision = Some(LEGACY[0].into());
                let second = self
                    .attempt(if used_up {
                        self.timeout.min(self.startup_timeout)
                    } else {
                        self.startup_timeout
                    })
                    .await;
                // A first start may have been slow only because it filled a package cache.
                self.era_probe =
                    if second.is_ok() && !used_up { EraProbe::Fatal } else { EraProbe::Answered };
                if second.is_ok() || !used_up {
                    opened = second;
                }
            }
            (Ok(_), Transport::Http)
                if self.revision.is_none() && self.era_probe == EraProbe::Ignored =>
            {
                let (session, greeting) = opened?;
                opened = Ok(self.prefer_modern(session, greeting).await);
            }
            (Err(failure), Transport::Http) if suggests_old_transport(failure) => {
                self.transport = Transport::Sse;
                match self.attempt(self.timeout).await {
                    Err(Failure::Http(_) | Failure::Network(_) | Failure::Timeout { .. }) => {
                        self.transport = Transport::Http
                    }
                    second => opened = second,
                }
            }
            _ => {}
        }
        if let Ok((session, _)) = &opened {
            self.revision.clone_from(&session.version);
        }
        opened
    }

    /// The endpoint, for a server at a URL.
    pub fn endpoint(&self) -> Option<&Endpoint> {
        if let Address::Remote(endpoint) = &self.address { Some(endpoint) } else { None }
    }

    /// Another client of the same server, which knows what this one has found out.
    pub(super) fn sibling(&self, incidents: Incidents) -> Self {
        Self { incidents, ..self.clone() }
    }

    /// A client of another copy of the server, which knows what this one has found out.
    pub fn of_copy(&self, address: Address, startup_timeout: Duration) -> Self {
        Self { address, startup_timeout, ..self.sibling(Incidents::default()) }
    }

    /// A client of the same server that speaks only the era of `initialize`.
    pub fn of_older_era(&self) -> Self {
        Self { revision: Some(LEGACY[0].into()), ..self.clone() }
    }

    /// Opens a session with no other era or transport. Only a rate limit gets another try.
    pub async fn attempt(&mut self, limit: Duration) -> Opened {
        let mut tries = 0;
        loop {
            match self.attempt_once(limit).await {
                Err(failure) if self.backoff.after(&failure, "initialize", tries).await => {
                    tries += 1
                }
                opened => return opened,
            }
        }
    }

    /// A server that was only waking up let `initialize` overtake `server/discover`. Now that it is
    /// awake, it is asked again.
    async fn prefer_modern(&mut self, session: Session, greeting: Greeting) -> (Session, Greeting) {
        let mut modern = Self { revision: Some(MODERN.into()), ..self.clone() };
        let Ok((second, again)) = modern.attempt(self.timeout).await else {
            return (session, greeting);
        };
        session.abandon().await;
        self.era_probe = EraProbe::Answered;
        (second, Greeting { startup: greeting.startup, ..again })
    }

    async fn attempt_once(&mut self, limit: Duration) -> Opened {
        let started = Instant::now();
        let wire = match &self.address {
            Address::Process(launch) => Wire::stdio(launch)?,
            Address::Remote(endpoint) if self.transport == Transport::Http => Wire::http(endpoint),
            Address::Remote(endpoint) => {
                match timeout_at(started + limit, Wire::sse(endpoint)).await {
                    Ok(wire) => wire?,
                    Err(_) => return Err(Failure::Timeout { after: limit, output: String::new() }),
                }
            }
        };
        let mut session =
            Session::new(wire, self.timeout, self.incidents.clone(), self.backoff.clone());
        session.offer.clone_from(&self.offer);
        match self.shake_hands(&mut session, started, limit).await {
            Ok(mut result) => {
                session.is_open = true;
                let server = ServerInfo::read(&result["serverInfo"])
                    .or_else(|| ServerInfo::read(&result["_meta"][format!("{META}serverInfo")]));
                let instructions = result["instructions"].as_str().map(str::to_owned);
                let capabilities = result["capabilities"].take();
                Ok((
                    session,
                    Greeting { server, capabilities, instructions, startup: started.elapsed() },
                ))
            }
            Err(failure) => {
                session.abandon().await;
                Err(failure)
            }
        }
    }

    /// Returns the result of `server/discover` or of `initialize`, whichever the server took.
    async fn shake_hands(
        &mut self,
        session: &mut Session,
        started: Instant,
        limit: Duration,
    ) -> Result<Value, Failure> {
        let may_be_legacy = self.revision.as_deref() != Some(MODERN);
        let may_be_modern =
            !may_be_legacy || self.revision.is_none() && self.transport != Transport::Sse;
        let discover = may_be_modern.then(|| {
            session.version = Some(MODERN.into());
            session.send("server/discover", json!({}), &Value::Null)
        });
        let mut revision = self.revision.clone().unwrap_or(LEGACY[0].into());
        let mut waiting: Vec<u64> = discover.into_iter().collect();
        let (mut initialize, mut refusal, mut choked) = (None, None, false);
        // When the server was last seen not to have read the probe.
        let mut unread_at = started;
        let patience = PROBE_PATIENCE.min(limit / 4);
        loop {
            if session.wire.has_unread_input() {
                unread_at = Instant::now();
            }
            if may_be_legacy
                && initialize.is_none()
                && (waiting.is_empty() || unread_at.elapsed() >= patience)
            {
                session.version = None;
                initialize = Some(session.send(
                    "initialize",
                    initialize_params(&revision, self.offer.as_ref()),
                    &Value::Null,
                ));
                waiting.extend(initialize);
            }
            if waiting.is_empty() {
                return Err(refusal.unwrap_or(Failure::Unusable(format!(
                    "the server does not speak revision {revision}"
                ))));
            }
            let pause = Instant::now() + if initialize.is_some() { patience } else { patience / 8 };
            let Some((id, outcome)) = session.wait(&waiting, pause.min(started + limit)).await
            else {
                if started.elapsed() >= limit || choked {
                    let after = if choked { started.elapsed().min(limit / 2) } else { limit };
                    return Err(
                        refusal.unwrap_or(Failure::Timeout { after, output: session.output() })
                    );
                }
                // It has logged the probe as a fault, and gets one more pause to answer.
                choked = initialize.is_some()
                    && may_be_modern
                    && session.output().contains("server/discover");
                continue;
            };
            waiting.retain(|other| *other != id);
            session.wire.forget(id);
            match outcome {
                Ok(result) if Some(id) == initialize && result.is_object() => {
                    if discover.is_some_and(|id| session.is_unanswered(id)) {
                        self.era_probe = EraProbe::Ignored;
                    }
                    accept_legacy(session, &result).await;
                    return Ok(result);
                }
                Ok(result)
                    if json::strings(&result["supportedVersions"])
                        .any(|version| version == MODERN) =>
                {
                    session.version = Some(MODERN.into());
                    session.inspect("server/discover", &result);
                    if !waiting.is_empty() && self.transport == Transport::Stdio {
                        let other = session.wait(&waiting, Instant::now() + patience).await;
                        self.was_greeted_twice = !matches!(other, Some((_, Err(Failure::Rpc(_)))));
                    }
                    return Ok(result);
                }
                Ok(_) => {}
                Err(failure @ Failure::Exited { .. }) => return Err(failure),
                // A rate limit says nothing of the era, so the handshake starts again.
                Err(failure) if failure.http_status() == Some(429) => return Err(failure),
                // So does a gateway's failure, unless the probe is what a server always fails on.
                Err(failure @ Failure::Http(HttpAnswer { status: 502..=504, .. }))
                    if !std::mem::replace(&mut self.has_met_gateway, true) =>
                {
                    return Err(failure);
                }
                Err(Failure::Rpc(error)) if error["code"] == UNSUPPORTED_VERSION => {
                    let supported: Vec<_> = json::strings(&error["data"]["supported"]).collect();
                    match LEGACY.iter().find(|known| supported.contains(known)) {
                        Some(known) if self.revision.is_none() && initialize.is_none() => {
                            revision = (*known).into()
                        }
                        _ if supported.is_empty() => refusal = Some(Failure::Rpc(error)),
                        _ => {
                            refusal = Some(Failure::Unusable(format!(
                                "the server speaks only revision {}",
                                some_of(supported, 5)
                            )))
                        }
                    }
                }
                Err(failure) => {
                    refusal = Some(failure)
                        .filter(|_| Some(id) == initialize || !may_be_legacy)
                        .or(refusal)
                }
            }
        }
    }
}

pub(super) fn initialize_params(revision: &str, offer: Option<&Offer>) -> Value {
    let capabilities = offers::capabilities(offer, false);
    json!({"protocolVersion": revision, "capabilities": capabilities, "clientInfo": client_info()})
}

/// Takes the result of `initialize`, and ends the handshake.
pub(super) async fn accept_legacy(session: &mut Session, result: &Value) {
    session.version = None;
    session.inspect("initialize", result);
    session.check_session_id();
    let version = result["protocolVersion"].as_str().unwrap_or(LEGACY[0]);
    // 2024-10-07 was never published, but the official SDKs accept it.
    if !LEGACY.contains(&version) && version != "2024-10-07" {
        let what =
            "The result of `initialize` names a `protocolVersion` that has no such handshake";
        session.record(IncidentKind::UnknownRevision, what, version);
    }
    session.version = Some(if version == MODERN {
        LEGACY[0].into()
    } else {
        crate::util::text::clip(version, 40)
    });
    session.notify("notifications/initialized", None).await;
    let headers = session.version_header();
    if let Some(http) = session.wire.as_http() {
        http.listen(headers);
    }
}

/// Whether a refused POST may mean that the URL is an HTTP+SSE stream.
fn suggests_old_transport(failure: &Failure) -> bool {
    match failure {
        Failure::Http(answer) => !matches!(answer.status, 401 | 403 | 429),
        Failure::Rpc(error) => error["httpStatus"].is_u64(),
        Failure::Unusable(_) | Failure::Timeout { .. } => true,
        _ => false,
    }
}
