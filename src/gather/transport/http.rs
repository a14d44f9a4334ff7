//! Streamable HTTP: one POST for each message, answered by a body or an event stream.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use reqwest::header::{
    ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, LOCATION, RETRY_AFTER,
};
use reqwest::{Method, RequestBuilder, Response, redirect};
use serde_json::Value;
use tokio::task::{AbortHandle, JoinSet};
use url::{Host, Url};

use super::{Event, Headers, Sender};
use crate::model::evidence::{Failure, HttpAnswer};
use crate::model::revision::MODERN;
use crate::util::event_stream::{EventStream, Item};
use crate::util::limits;
use anyhow::Context;

pub const EVENT_STREAM: &str = "text/event-stream";
const SESSION: &str = "mcp-session-id";
const LAST_ID: &str = "last-event-id";
/// A server that asks for no pause at all is still not polled in a tight loop.
const SHORTEST_RETRY: Duration = Duration::from_millis(20);
/// How much of a refusal's body is kept.
const REFUSAL_BYTES: usize = 64 << 10;

/// A server's address, with the headers that the user gave for it.
#[derive(Clone)]
pub struct Endpoint {
    pub url: Url,
    client: reqwest::Client,
    /// That of the messages which are sent.
    pub content_type: &'static str,
}

impl Endpoint {
    pub fn new(url: &Url, headers: &Headers) -> anyhow::Result<Self> {
        Self::through(None, url, headers)
    }

    /// `bridge` is the Unix socket that leads to a server in a sandbox.
    pub fn through(bridge: Option<PathBuf>, url: &Url, headers: &Headers) -> anyhow::Result<Self> {
        let mut defaults = HeaderMap::new();
        for (name, value) in headers {
            let mut value =
                HeaderValue::from_str(value).context(format!("the value of header {name}"))?;
            value.set_sensitive(true);
            defaults.append(HeaderName::try_from(name).context("a header's name")?, value);
        }
        let origin = url.origin();
        // Only 307 and 308 keep a POST a POST, and only the target's origin may see the headers.
        let redirects = redirect::Policy::custom(move |attempt| {
            let is_safe =
                matches!(attempt.status().as_u16(), 307 | 308) && attempt.url().origin() == origin;
            if is_safe && attempt.previous().len() <= 5 { attempt.follow() } else { attempt.stop() }
        });
        let client =
            client_through(bridge, url).default_headers(defaults).redirect(redirects).build();
        let client = client.context("cannot set up HTTP")?;
        Ok(Self { url: url.clone(), client, content_type: "application/json" })
    }

    pub(super) fn build(&self, method: Method, url: &Url, headers: Headers) -> RequestBuilder {
        let request = self.client.request(method, url.clone());
        headers.into_iter().fold(request, |request, (name, value)| request.header(name, value))
    }

    pub(super) fn post(&self, url: &Url, message: &Value, headers: Headers) -> RequestBuilder {
        let request = self
            .build(Method::POST, url, headers)
            .header(ACCEPT, "application/json, text/event-stream");
        request.header(CONTENT_TYPE, self.content_type).body(message.to_string())
    }

    pub(super) fn get_stream(&self, headers: Headers) -> RequestBuilder {
        self.build(Method::GET, &self.url, headers).header(ACCEPT, EVENT_STREAM)
    }
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// An HTTP client that honours the proxy variables, except on the way to this machine.
pub fn client_for(url: &Url) -> reqwest::ClientBuilder {
    let builder =
        reqwest::Client::builder().user_agent(concat!("mcpcheck/", env!("CARGO_PKG_VERSION")));
    match (is_loopback(url), url.scheme()) {
        // Loading the system's certificates takes longer than a small audit.
        (true, "http") => builder.no_proxy().tls_certs_only([]),
        (true, _) => builder.no_proxy(),
        (false, _) => builder,
    }
}

/// The same, with every connection made to `bridge` if there is one.
pub fn client_through(bridge: Option<PathBuf>, url: &Url) -> reqwest::ClientBuilder {
    match bridge {
        #[cfg(unix)]
        Some(bridge) => client_for(url).unix_socket(bridge),
        _ => client_for(url),
    }
}

pub struct Http {
    endpoint: Endpoint,
    events: Sender,
    session: Arc<OnceLock<HeaderValue>>,
    tasks: JoinSet<()>,
    exchanges: HashMap<u64, AbortHandle>,
}

impl Http {
    pub fn new(endpoint: Endpoint, events: Sender) -> Self {
        let (session, tasks, exchanges) = Default::default();
        Self { endpoint, events, session, tasks, exchanges }
    }

    pub fn request(&mut self, id: u64, message: &Value, headers: Headers) {
        while self.tasks.try_join_next().is_some() {}
        let post = self.endpoint.post(&self.endpoint.url, message, headers.clone());
        let post = in_session(post, &self.session);
        let opens_session = message["method"] == "initialize";
        let exchange = Exchange {
            id,
            endpoint: self.endpoint.clone(),
            events: self.events.clone(),
            session: self.session.clone(),
            headers,
        };
        let task = self.tasks.spawn(async move {
            let failure = match post.send().await {
                Ok(response) => {
                    if let Some(id) = response.headers().get(SESSION).filter(|_| opens_session) {
                        let _ = exchange.session.set(id.clone());
                    }
                    exchange.receive(response).await
                }
                Err(error) => network(error),
            };
            let _ = exchange.events.send(Event::Ended { request: id, failure }).await;
        });
        self.exchanges.insert(id, task);
    }

    pub async fn tell(&self, message: &Value, headers: Headers) -> Option<HttpAnswer> {
        let post = self.endpoint.post(&self.endpoint.url, message, headers);
        Some(answer(in_session(post, &self.session).send().await.ok()?).await)
    }

    /// Sends a message under a session id that is not the current one.
    pub async fn post_in(
        &self,
        session: &HeaderValue,
        message: &Value,
        headers: Headers,
        limit: Duration,
    ) -> Option<HttpAnswer> {
        let post = self.endpoint.post(&self.endpoint.url, message, headers);
        Some(answer(post.header(SESSION, session).timeout(limit).send().await.ok()?).await)
    }

    pub fn forget(&mut self, id: u64) {
        if let Some(exchange) = self.exchanges.remove(&id) {
            exchange.abort();
        }
    }

    /// Opens the stream on which a server of the `initialize` era may ask things of its client.
    pub fn listen(&mut self, headers: Headers) {
        let get = in_session(self.endpoint.get_stream(headers), &self.session);
        let events = self.events.clone();
        self.tasks.spawn(async move {
            let Ok(response) = get.send().await else { return };
            let status = response.status().as_u16();
            if is_stream(&response) {
                let _ = pump(response, &mut EventStream::default(), None, &events).await;
            } else if !matches!(status, 401 | 403 | 405 | 429) {
                let _ = events.send(Event::NoStream(status)).await;
            }
        });
    }

    pub fn session_id(&self) -> Option<HeaderValue> {
        self.session.get().cloned()
    }

    /// Forgets the session, so that `initialize` can open another. False if there was none.
    pub fn drop_session(&mut self) -> bool {
        let had_one = self.session.get().is_some();
        if had_one {
            self.tasks.abort_all();
            self.session = Arc::default();
        }
        had_one
    }

    /// Whether there was a session, and the server agreed to end it.
    pub async fn end_session(&mut self, headers: Headers) -> bool {
        let delete = self.endpoint.build(Method::DELETE, &self.endpoint.url, headers);
        let delete = in_session(delete, &self.session).timeout(Duration::from_secs(2));
        self.drop_session() && delete.send().await.is_ok_and(|own| own.status().is_success())
    }
}

fn in_session(request: RequestBuilder, session: &OnceLock<HeaderValue>) -> RequestBuilder {
    match session.get() {
        Some(id) => request.header(SESSION, id),
        None => request,
    }
}

/// One request, while its reply is read.
struct Exchange {
    id: u64,
    endpoint: Endpoint,
    events: Sender,
    session: Arc<OnceLock<HeaderValue>>,
    headers: Headers,
}

impl Exchange {
    /// Passes on the frames of a response, and returns what it means if none was the reply.
    async fn receive(&self, mut response: Response) -> Failure {
        if is_stream(&response) {
            return self.follow(response).await;
        }
        if !response.status().is_success() || content_type(&response) != "application/json" {
            return Failure::Http(answer(response).await);
        }
        let event = match body(&mut response, limits::MESSAGE_BYTES).await {
            Ok(bytes) if bytes.len() > limits::MESSAGE_BYTES => Event::Oversize,
            Ok(bytes) => Event::Frame { bytes, request: Some(self.id) },
            Err(error) => return network(error),
        };
        let _ = self.events.send(event).await;
        Failure::Unusable("the HTTP response held no reply to the request".into())
    }

    /// Until 2026-07-28 a server may close a stream early, and the client picks it up again.
    async fn follow(&self, mut response: Response) -> Failure {
        let may_resume = self.headers.iter().all(|(_, value)| value != MODERN);
        let (mut last_id, mut retry) = (None, Duration::from_secs(1));
        loop {
            let mut stream = EventStream::default();
            let ended = pump(response, &mut stream, Some(self.id), &self.events).await;
            (last_id, retry) = (stream.last_id.or(last_id), stream.retry.unwrap_or(retry));
            let Some(last_id) = last_id.as_ref().filter(|id| may_resume && !id.is_empty()) else {
                let silence = Failure::Unusable("the event stream ended without a reply".into());
                return ended.err().unwrap_or(silence);
            };
            tokio::time::sleep(retry.max(SHORTEST_RETRY)).await;
            let get = self.endpoint.get_stream(self.headers.clone());
            response = match in_session(get, &self.session).header(LAST_ID, last_id).send().await {
                Ok(resumed) if is_stream(&resumed) => resumed,
                // Unlike after a refused POST, the request may have run, and must not be repeated.
                Ok(refusal) => {
                    return Failure::Unusable(format!(
                        "the event stream ended without a reply, and resuming it got HTTP {}",
                        refusal.status().as_u16()
                    ));
                }
                Err(error) => return network(error),
            };
        }
    }
}

/// Passes on the messages of an event stream until it ends.
pub(super) async fn pump(
    mut response: Response,
    stream: &mut EventStream,
    request: Option<u64>,
    events: &Sender,
) -> Result<(), Failure> {
    while let Some(chunk) = response.chunk().await.map_err(network)? {
        forward(stream.feed(&chunk), request, events).await;
    }
    Ok(())
}

pub(super) async fn forward(items: Vec<Item>, request: Option<u64>, events: &Sender) {
    for item in items {
        let event = match item {
            Item::Event { name, data } if name == "message" => {
                Event::Frame { bytes: data, request }
            }
            Item::Event { .. } => continue,
            Item::Oversize => Event::Oversize,
        };
        let _ = events.send(event).await;
    }
}

/// Reads a body, stopping soon after `most` bytes.
pub async fn body(response: &mut Response, most: usize) -> reqwest::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while bytes.len() <= most
        && let Some(chunk) = response.chunk().await?
    {
        bytes.extend(chunk);
    }
    Ok(bytes)
}

pub(super) async fn answer(mut response: Response) -> HttpAnswer {
    let bytes =
        tokio::time::timeout(Duration::from_secs(1), body(&mut response, REFUSAL_BYTES)).await;
    HttpAnswer {
        status: response.status().as_u16(),
        content_type: content_type(&response),
        retry_after: header(&response, RETRY_AFTER.as_str()).and_then(|text| time_to_wait(&text)),
        location: header(&response, LOCATION.as_str()),
        offers_oauth: header(&response, "www-authenticate")
            .is_some_and(|challenge| challenge.contains("resource_metadata=")),
        body: String::from_utf8_lossy(&bytes.ok().and_then(Result::ok).unwrap_or_default())
            .into_owned(),
    }
}

/// Reads `Retry-After`, which is a number of seconds or a date.
fn time_to_wait(text: &str) -> Option<Duration> {
    let until = |date: std::time::SystemTime| date.elapsed().err().map(|ahead| ahead.duration());
    match text.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => Some(until(httpdate::parse_http_date(text).ok()?).unwrap_or_default()),
    }
}

pub(super) fn is_stream(response: &Response) -> bool {
    response.status().is_success() && content_type(response) == EVENT_STREAM
}

pub(super) fn network(error: reqwest::Error) -> Failure {
    Failure::Network(format!("{:#}", anyhow::Error::from(error.without_url())))
}

fn header(response: &Response, name: &str) -> Option<String> {
    Some(response.headers().get(name)?.to_str().ok()?.to_owned())
}

fn content_type(response: &Response) -> String {
    let value = header(response, CONTENT_TYPE.as_str()).unwrap_or_default();
    crate::util::text::clip(value.split(';').next().unwrap_or_default().trim(), 80).to_lowercase()
}
