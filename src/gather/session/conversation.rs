//! One conversation with a server: requests, their replies, and all that comes between.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::backoff::Backoff;
use super::frame::{self, FrameFault};
use super::incidents::{self, Incidents, SAMPLE_CHARS};
use super::offers::{self, Offer};
use super::progress::Tokens;
use super::{META, headers};
use crate::gather::transport::{Event, Headers, Link, Wire};
use crate::model::evidence::{Breach, Failure, IncidentKind, Shutdown, Transport};
use crate::model::revision::MODERN;
use crate::util::text::clip;
use crate::util::{json, limits};

/// A call that keeps reporting progress may take this many timeouts in all.
const PROGRESS_FACTOR: u32 = 6;
const MALFORMED: IncidentKind = IncidentKind::Malformed(Breach::Other);

/// The outcome of the request with this id.
type Reply = (u64, Result<Value, Failure>);

pub struct Session {
    pub(super) wire: Wire,
    /// The revision in use, once there is one.
    pub version: Option<String>,
    pub timeout: Duration,
    pub(super) incidents: Incidents,
    pub backoff: Backoff,
    /// The handshake is over.
    pub(super) is_open: bool,
    /// The latest request of an HTTP session, to send again if the session turns out to be over.
    pub(super) latest: Option<(Value, Headers)>,
    pub(super) last_id: u64,
    pub(super) unanswered: HashSet<u64>,
    /// The method and the start of each request, for the debug log.
    sent: HashMap<u64, (String, Instant)>,
    /// Messages of the last frame that are still to be handled, last first.
    backlog: Vec<(Value, Option<u64>)>,
    /// A notification went out on a channel on which a reply to it looks like any other.
    pub(super) has_notified: bool,
    /// An error without an id. It answered a notification if the request under way gets a reply of
    /// its own, and else that request.
    orphan: Option<Value>,
    pub(super) tool: Option<String>,
    stray_output: String,
    /// The first `tools/list` during which text came on stdout.
    pub(super) noisy_listing: Option<u64>,
    /// The size of the last frame, in bytes and in values.
    pub(super) frame_size: (usize, usize),
    /// Whether the latest request has reported progress.
    pub saw_progress: bool,
    pub(super) tokens: Tokens,
    /// How often the server has said that its tools changed.
    pub list_changes: usize,
    /// `None` if the client declares no capability.
    pub(super) offer: Option<Offer>,
    /// The server has been given a made-up completion.
    pub has_sampled: bool,
    /// The first log messages that the server sent during the latest call.
    pub log: Vec<Value>,
}

impl Session {
    pub(super) fn new(
        wire: Wire,
        timeout: Duration,
        incidents: Incidents,
        backoff: Backoff,
    ) -> Self {
        Self {
            wire,
            version: None,
            timeout,
            incidents,
            backoff,
            is_open: false,
            latest: None,
            last_id: 0,
            unanswered: HashSet::new(),
            sent: HashMap::new(),
            backlog: Vec::new(),
            has_notified: false,
            orphan: None,
            tool: None,
            stray_output: String::new(),
            noisy_listing: None,
            frame_size: (0, 0),
            saw_progress: false,
            tokens: Tokens::new(),
            list_changes: 0,
            offer: None,
            has_sampled: false,
            log: Vec::new(),
        }
    }

    pub fn transport(&self) -> Transport {
        self.wire.transport()
    }

    pub fn is_modern(&self) -> bool {
        self.version.as_deref() == Some(MODERN)
    }

    pub(super) fn is_unanswered(&self, id: u64) -> bool {
        self.unanswered.contains(&id)
    }

    pub async fn request(&mut self, method: &str, params: Value) -> Result<Value, Failure> {
        let id = self.send(method, params, &Value::Null);
        self.finish(id).await
    }

    pub(super) async fn finish(&mut self, id: u64) -> Result<Value, Failure> {
        let outcome = self.await_reply(id).await;
        let is_sent_again = match &outcome {
            Err(failure) => self.renew_after(failure, id).await,
            Ok(_) => false,
        };
        if is_sent_again { self.await_reply(id).await } else { outcome }
    }

    /// Waits for the reply to the latest request, and sends that again after a rate limit.
    pub(super) async fn await_reply(&mut self, id: u64) -> Result<Value, Failure> {
        let mut tries = 0;
        loop {
            let outcome = self.await_one_reply(id).await;
            let latest = self.latest.as_ref().filter(|(message, _)| message["id"] == id);
            let (Err(failure), Some((message, headers))) = (&outcome, latest) else {
                return outcome;
            };
            let method = message["method"].as_str().unwrap_or_default();
            if !self.backoff.after(failure, method, tries).await {
                return outcome;
            }
            tries += 1;
            self.unanswered.insert(id);
            self.wire.request(id, message, headers.clone());
        }
    }

    async fn await_one_reply(&mut self, id: u64) -> Result<Value, Failure> {
        let started = Instant::now();
        let reply = self.wait(&[id], started + self.timeout).await;
        self.wire.forget(id);
        match (reply, self.orphan.take()) {
            (Some((_, outcome)), orphan) => {
                orphan.iter().for_each(|message| self.record_notification_reply(message));
                outcome
            }
            (None, Some(mut orphan)) => Err(Failure::Rpc(orphan["error"].take())),
            (None, None) => {
                // Over modern HTTP, closing the stream is the cancellation.
                if !(self.is_modern() && self.transport() == Transport::Http) {
                    self.cancel(id).await;
                }
                let after = if self.saw_progress {
                    Duration::from_secs(started.elapsed().as_secs())
                } else {
                    self.timeout
                };
                Err(Failure::Timeout { after, output: String::new() })
            }
        }
    }

    pub(super) async fn cancel(&mut self, id: u64) {
        let mut params = json!({"requestId": id});
        self.stamp(&mut params);
        self.notify("notifications/cancelled", Some(params)).await;
    }

    /// Marks a message as modern. The TypeScript SDK takes any message without the mark, even a
    /// notification, as a switch to the older era.
    pub(super) fn stamp(&self, params: &mut Value) {
        if self.is_modern() {
            let meta = &mut params["_meta"];
            meta[format!("{META}protocolVersion")] = MODERN.into();
            meta[format!("{META}clientInfo")] = client_info();
            meta[format!("{META}clientCapabilities")] =
                offers::capabilities(self.offer.as_ref(), true);
        }
    }

    pub(super) fn send(&mut self, method: &str, mut params: Value, input_schema: &Value) -> u64 {
        let mut headers = self.version_header();
        self.stamp(&mut params);
        if self.is_modern() {
            headers.extend(headers::mirror(method, &params, input_schema));
        }
        self.send_as_is(method, params, headers)
    }

    pub(super) fn send_as_is(&mut self, method: &str, params: Value, headers: Headers) -> u64 {
        self.last_id += 1;
        self.saw_progress = false;
        self.unanswered.insert(self.last_id);
        self.sent.insert(self.last_id, (method.to_owned(), Instant::now()));
        let message =
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        self.wire.request(self.last_id, &message, headers.clone());
        self.latest = Some((message, headers));
        self.last_id
    }

    pub(super) fn version_header(&self) -> Headers {
        let is_fit = |version: &&String| version.bytes().all(|byte| byte.is_ascii_graphic());
        self.version
            .iter()
            .filter(is_fit)
            .map(|version| ("MCP-Protocol-Version".into(), version.clone()))
            .collect()
    }

    /// Waits for the first reply to any of `ids`. `None` when the deadline passes.
    pub(super) async fn wait(&mut self, ids: &[u64], deadline: Instant) -> Option<Reply> {
        let reply = self.next_reply(ids, deadline).await;
        let id = reply.as_ref().map(|(id, _)| id).or(ids.last())?;
        if let Some((method, start)) = self.sent.get(id) {
            // Nothing that the server wrote is logged, since it may hold a secret.
            let outcome = match reply.as_ref().map(|(_, outcome)| outcome) {
                None => "no reply".into(),
                Some(Ok(result)) if result["isError"] == true => "a result with isError".into(),
                Some(Ok(_)) => "a result".into(),
                Some(Err(Failure::Http(answer))) => format!("HTTP {}", answer.status),
                Some(Err(Failure::Unusable(_))) => "an unusable reply".into(),
                Some(Err(failure)) => failure.summary(),
            };
            log::debug!(
                "request {id}, {method}, after {} ms: {outcome}",
                start.elapsed().as_millis()
            );
        }
        reply
    }

    async fn next_reply(&mut self, ids: &[u64], mut deadline: Instant) -> Option<Reply> {
        let newest = *ids.last()?;
        let latest_deadline = deadline + self.timeout * (PROGRESS_FACTOR - 1);
        loop {
            while let Some((message, request)) = self.backlog.pop() {
                if message["method"] == "notifications/progress"
                    && self.take_progress(&message["params"], newest)
                {
                    self.saw_progress = true;
                    deadline = deadline.max(latest_deadline.min(Instant::now() + self.timeout));
                } else if message.get("method").is_some() {
                    timeout_at(deadline, self.serve(&message)).await.ok()?;
                } else if let Some(reply) =
                    self.match_reply(message, request, ids).filter(|(id, _)| ids.contains(id))
                {
                    return Some(reply);
                }
            }
            // A flood keeps an event ready at all times, so the timer alone would never win.
            if Instant::now() >= deadline {
                return None;
            }
            match timeout_at(deadline, self.wire.next()).await.ok()? {
                Event::Frame { bytes, request } => {
                    if !self.read_frame(&bytes, request) {
                        return Some((newest, Err(Failure::TooLarge)));
                    }
                }
                Event::Oversize => {
                    self.record(
                        IncidentKind::Limit,
                        format!("A message is over {} MiB", limits::MESSAGE_BYTES >> 20),
                        "",
                    );
                    return Some((newest, Err(Failure::TooLarge)));
                }
                Event::Ended { request, failure } if ids.contains(&request) => {
                    self.unanswered.remove(&request);
                    return Some((request, self.read_refusal(failure)));
                }
                Event::Ended { .. } => {}
                Event::NoStream(status) => {
                    let what = format!("A GET is answered with HTTP {status}, not a stream or 405");
                    self.record(IncidentKind::NoStream(status), what, "");
                }
                Event::Closed => return Some((newest, Err(self.loss().await))),
            }
        }
    }

    /// Queues the messages of a frame. False if it is too large to parse.
    fn read_frame(&mut self, bytes: &[u8], request: Option<u64>) -> bool {
        self.frame_size = (bytes.len(), json::count_values(bytes));
        if self.frame_size.1 > limits::VALUES {
            self.record(IncidentKind::Limit, "A message holds over 2,000,000 JSON values", "");
            return false;
        }
        let frame = frame::read(bytes);
        let on_stdout = self.transport() == Transport::Stdio;
        for flaw in frame.flaws {
            match flaw {
                FrameFault::Stray(text) if on_stdout => {
                    self.record(IncidentKind::Noise, "The server prints text to stdout", &text);
                    self.note_noise_in_listing();
                    if self.stray_output.len() > 64 << 10 {
                        self.stray_output.clear();
                    }
                    self.stray_output += &(clip(&text, SAMPLE_CHARS) + "\n");
                }
                FrameFault::Glued(text) if on_stdout => {
                    self.record(
                        IncidentKind::Noise,
                        "Text on stdout shares a line with a reply, so clients lose the reply",
                        &text,
                    );
                }
                FrameFault::Stray(text) | FrameFault::Glued(text) => {
                    self.record(MALFORMED, "A message is not JSON-RPC", &text)
                }
                FrameFault::Malformed(breach, what) => {
                    let sample = String::from_utf8_lossy(bytes);
                    self.record(IncidentKind::Malformed(breach), what, &sample)
                }
            }
        }
        self.backlog = frame.messages.into_iter().rev().map(|message| (message, request)).collect();
        true
    }

    /// An HTTP error status often carries a JSON-RPC error, whatever its id.
    fn read_refusal(&self, failure: Failure) -> Result<Value, Failure> {
        let Failure::Http(answer) = &failure else { return Err(failure) };
        match json::parse(&answer.body).map(|parsed| parsed.value) {
            Ok(mut body)
                if body["error"]["code"].is_i64()
                    && body["jsonrpc"] == "2.0"
                    && !failure.is_about_access()
                    && answer.retry_after.is_none() =>
            {
                body["error"]["httpStatus"] = answer.status.into();
                Err(Failure::Rpc(body["error"].take()))
            }
            Ok(mut body)
                if answer.status == 200
                    && body["jsonrpc"] == "2.0"
                    && body["result"].is_object() =>
            {
                self.record(
                    MALFORMED,
                    "A reply's Content-Type is not application/json",
                    &answer.content_type,
                );
                Ok(body["result"].take())
            }
            _ => Err(failure),
        }
    }

    pub(super) fn record_notification_reply(&self, message: &Value) {
        self.record(
            IncidentKind::NotificationReply,
            "The server replies to a notification",
            &message.to_string(),
        );
    }

    fn match_reply(
        &mut self,
        mut message: Value,
        request: Option<u64>,
        waiting: &[u64],
    ) -> Option<Reply> {
        let is_error = !message["error"].is_null();
        let id = match &message["id"] {
            Value::Null if self.has_notified => {
                let earlier = if is_error { self.orphan.replace(message) } else { Some(message) };
                earlier.iter().for_each(|message| self.record_notification_reply(message));
                return None;
            }
            // A server that cannot read a request cannot quote its id.
            Value::Null if is_error => request.or(waiting.first().copied()),
            Value::String(text) if text.parse().is_ok_and(|id| self.is_unanswered(id)) => {
                self.record(MALFORMED, "A reply turns the request's numeric id into a string", "");
                text.parse().ok()
            }
            id => id.as_f64().filter(|id| id.fract() == 0.0 && *id > 0.0).map(|id| id as u64),
        };
        let Some(id) = id.filter(|id| self.unanswered.remove(id)) else {
            let what = match id {
                Some(id) if id <= self.last_id => "A request is answered twice",
                _ => "A reply has an id that no request had",
            };
            self.record(MALFORMED, what, &format!("\"id\": {}", message["id"]));
            return None;
        };
        Some((
            id,
            if is_error {
                Err(Failure::Rpc(message["error"].take()))
            } else {
                Ok(message["result"].take())
            },
        ))
    }

    /// Waits without sending anything, and says how the server ended if it did.
    pub async fn idle(&mut self, time: Duration) -> Option<Failure> {
        let no_request = [u64::MAX];
        match self.wait(&no_request, Instant::now() + time).await {
            Some((_, Err(exit @ Failure::Exited { .. }))) => Some(exit),
            _ => None,
        }
    }

    /// What the server has printed: stray lines of stdout, then stderr.
    pub(super) fn output(&self) -> String {
        format!("{}{}", self.stray_output, self.wire.stderr()).trim().to_owned()
    }

    async fn loss(&mut self) -> Failure {
        match &mut self.wire.link {
            Link::Stdio(stdio) => {
                Failure::Exited { status: stdio.fate().await, output: self.output() }
            }
            _ => Failure::Network("the server closed the event stream".into()),
        }
    }

    /// Ends the session as a client would.
    pub async fn close(self) -> Option<Shutdown> {
        let headers = self.version_header();
        let last_words = |line: &[u8]| {
            if let Some(FrameFault::Stray(text)) = frame::read(line).flaws.pop() {
                let what = "The server prints text to stdout as it exits";
                self.incidents.add(incidents::new(IncidentKind::LateNoise, what, &text));
            }
        };
        self.wire.close(headers, last_words).await
    }

    /// Ends a session whose server is stuck or gone.
    pub async fn abandon(mut self) {
        match &mut self.wire.link {
            Link::Stdio(stdio) => stdio.kill().await,
            _ => drop(self.close().await),
        }
    }
}

pub(super) fn client_info() -> Value {
    json!({"name": "mcpcheck", "version": env!("CARGO_PKG_VERSION")})
}
