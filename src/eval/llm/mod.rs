//! The HTTP client for an LLM's API, with caching, a limit on calls, and retries.

pub mod api;
mod cache;
pub mod failures;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use backon::{ExponentialBuilder, Retryable};
use reqwest::header::{HeaderMap, HeaderValue};
use serde_json::Value;
use url::Url;

use self::api::{Api, Chat, Reply, Wire};
use self::cache::Cache;
use self::failures::Refusal;
use crate::gather::transport::http;
use crate::model::evidence::Spent;
use crate::util::environment::variable;
use crate::util::secrets::{REDACTED, Secrets};
use crate::util::text::{clip, squeeze};
use crate::util::{hash, json};

/// The variable that holds the key.
pub const KEY: &str = "MCPCHECK_MODEL_KEY";

const REPLY_BYTES: usize = 4 << 20;
/// How often a busy endpoint is tried. The pause doubles from 1 s, unless it names its own.
const TRIES_WHEN_BUSY: usize = 6;
const TRIES_TO_CONNECT: usize = 2;
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// No config can set these, so that a pull request cannot redirect the key.
#[derive(Clone)]
pub struct LlmOptions {
    pub name: String,
    pub api: Api,
    /// `None` for the vendor's.
    pub url: Option<String>,
    pub timeout: Duration,
    pub jobs: usize,
    pub max_calls: usize,
    /// `None` for the usual folder, and "none" for no cache.
    pub cache: Option<PathBuf>,
    /// Skip a remote LLM if there is no key.
    pub is_optional: bool,
}

pub struct Llm {
    pub options: LlmOptions,
    key: Option<String>,
    cache: Option<Cache>,
    base: Url,
    /// It changes if the endpoint asks for another.
    wire: Cell<Wire>,
    client: reqwest::Client,
    /// This run's replies, so that a request which both sides make has one answer.
    known: RefCell<HashMap<String, Value>>,
    begun: Cell<usize>,
    spent: RefCell<Spent>,
    /// Why the cache could not be written.
    pub cache_error: RefCell<Option<String>>,
}

struct FailedTry {
    error: anyhow::Error,
    /// How many tries such a failure is worth in all.
    tries: usize,
    pause: Option<Duration>,
}

impl Llm {
    /// `None` if it is optional, and to be skipped for want of a key.
    pub fn open(options: &LlmOptions) -> Result<Option<Self>> {
        let (options, key) = (options.clone(), variable(KEY));
        // The message does not quote the URL, which may hold a key.
        let url = Url::parse(options.url.as_deref().unwrap_or(options.api.usual_url())).ok();
        let Some(url) = url.filter(|url| ["http", "https"].contains(&url.scheme())) else {
            bail!("--model-url needs a whole URL, such as http://localhost:8080/v1");
        };
        if key.is_none() && options.is_optional && !http::is_loopback(&url) {
            return Ok(None);
        } else if key.is_none() && options.url.is_none() {
            bail!("{url} needs a key in {KEY}. For a model on this machine, give --model-url");
        }
        let folder = options.cache.clone().or_else(Cache::usual_folder);
        let cache = folder.filter(|folder| folder != Path::new("none")).map(Cache::at);
        let wire = Cell::new(options.api.wire(&url));
        let mut headers = HeaderMap::new();
        for (name, value) in options.api.headers(&url, key.as_deref()) {
            let mut value = HeaderValue::from_str(&value).context(KEY)?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        // A redirect would take the key elsewhere.
        let client = http::client_for(&url)
            .default_headers(headers)
            .redirect(reqwest::redirect::Policy::none())
            .timeout(options.timeout)
            .build()
            .context("cannot set up HTTP")?;
        let (known, begun, spent, cache_error) = Default::default();
        Ok(Some(Self {
            options,
            key,
            cache,
            base: url,
            wire,
            client,
            known,
            begun,
            spent,
            cache_error,
        }))
    }

    /// Says how many calls are about to be made, or refuses if even that many are over the limit.
    pub fn announce(&self, calls: usize, estimate: &str) -> Result<()> {
        let LlmOptions { name, max_calls, .. } = &self.options;
        if calls > *max_calls {
            bail!(
                "this takes {calls} calls of the model ({estimate}), but --max-model-calls is {max_calls}"
            );
        }
        log::info!(
            "mcpcheck: asking {name}. Expect about {calls} calls ({estimate}), less any that are cached; the limit is {max_calls}"
        );
        Ok(())
    }

    pub fn spent(&self) -> Spent {
        *self.spent.borrow()
    }

    pub(super) fn wire(&self) -> Wire {
        self.wire.get()
    }

    /// The most tools that the API takes, if that is known.
    pub fn most_tools(&self) -> Option<usize> {
        (self.wire() == Wire::Responses).then_some(128)
    }

    /// The model's next turn. Each `sample` of one chat is asked for, and cached, on its own.
    pub(super) async fn ask(&self, chat: &Chat<'_>, sample: usize) -> Result<Reply> {
        loop {
            let wire = self.wire();
            let error = match self.ask_in(wire, chat, sample).await {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            match error.downcast_ref::<Refusal>().and_then(|own| wire.after_refusal(&own.body)) {
                Some(other) if self.wire() == wire => self.wire.set(other),
                Some(_) => {}
                None => return Err(error),
            }
        }
    }

    async fn ask_in(&self, wire: Wire, chat: &Chat<'_>, sample: usize) -> Result<Reply> {
        let (LlmOptions { name, max_calls, .. }, cache) = (&self.options, &self.cache);
        let (endpoint, request) = (wire.endpoint(&self.base), wire.request(name, chat).to_string());
        let read = |body: &Value| {
            let reply = wire.reply(body)?;
            match failures::cut_from(chat, reply.tokens[0])
                .filter(|_| matches!(wire, Wire::Completions(_)))
            {
                Some(sent) => bail!(
                    "it read {} of about {sent} tokens, so its context is too small. In Ollama, raise OLLAMA_CONTEXT_LENGTH",
                    reply.tokens[0]
                ),
                None => Ok(reply),
            }
        };
        let key = hash::digest(&[endpoint.as_str(), &request, &sample.to_string()]);
        let known = self.known.borrow().get(&key).cloned().or_else(|| cache.as_ref()?.get(&key));
        if let Some(reply) = known.and_then(|body| read(&body).ok()) {
            self.spent.borrow_mut().cached_calls += 1;
            return Ok(reply);
        } else if self.begun.replace(self.begun.get() + 1) >= *max_calls {
            bail!("the limit of {max_calls} calls was reached; --max-model-calls raises it");
        }
        let answered = async {
            let body = self.post(&endpoint, &request).await?;
            anyhow::Ok((read(&body)?, body))
        };
        let (reply, body) = answered.await.map_err(|error| self.explain(&endpoint, error))?;
        let mut spent = self.spent.borrow_mut();
        spent.calls += 1;
        spent.input_tokens = spent.input_tokens.saturating_add(reply.tokens[0]);
        spent.output_tokens = spent.output_tokens.saturating_add(reply.tokens[1]);
        // An empty reply is more often the server's fault than the model's answer.
        if let Some(Err(error)) =
            cache.as_ref().filter(|_| !reply.is_empty()).map(|cache| cache.put(&key, &body))
        {
            self.cache_error.replace(Some(format!("{error:#}")));
        }
        self.known.borrow_mut().insert(key, body);
        Ok(reply)
    }

    fn explain(&self, endpoint: &Url, error: anyhow::Error) -> anyhow::Error {
        let mut secrets = Secrets::default();
        secrets.add_url(endpoint);
        let origin = endpoint.origin().ascii_serialization();
        let message = secrets.redact_all(&format!("{origin}{}: {error:#}", endpoint.path()));
        match error.downcast::<Refusal>() {
            Ok(refusal) => {
                // A refused request costs nothing.
                self.begun.set(self.begun.get() - 1);
                Refusal { message, ..refusal }.into()
            }
            Err(_) => anyhow!(message),
        }
    }

    async fn post(&self, endpoint: &Url, request: &str) -> Result<Value> {
        let tries = Cell::new(0);
        let is_too_long = |failure: &FailedTry| failure.pause.filter(|own| *own > LONGEST_PAUSE);
        let post = || {
            tries.set(tries.get() + 1);
            self.post_once(endpoint, request)
        };
        let retried = post
            .retry(ExponentialBuilder::new().without_max_times())
            .when(|failure| tries.get() < failure.tries && is_too_long(failure).is_none())
            .adjust(|failure, backoff| failure.pause.or(backoff));
        retried.await.map_err(|failure| match is_too_long(&failure) {
            Some(pause) if tries.get() < failure.tries => {
                anyhow!("{:#} (it asks to wait {} s)", failure.error, pause.as_secs())
            }
            _ if tries.get() > 1 && failure.tries > 1 => {
                anyhow!("{:#} ({} tries)", failure.error, tries.get())
            }
            _ => failure.error,
        })
    }

    async fn post_once(&self, endpoint: &Url, request: &str) -> Result<Value, FailedTry> {
        let broken = |error: reqwest::Error| {
            let (error, tries) = match error.is_timeout() {
                true => (anyhow!("no reply in time; --model-timeout allows more"), 1),
                false => (error.without_url().into(), TRIES_TO_CONNECT),
            };
            FailedTry { error, tries, pause: None }
        };
        let started = Instant::now();
        let post = self.client.post(endpoint.clone()).body(request.to_owned());
        let mut response = post.send().await.map_err(broken)?;
        let bytes = http::body(&mut response, REPLY_BYTES).await.map_err(broken)?;
        let mut text = String::from_utf8_lossy(&bytes).into_owned();
        // A short key is a placeholder, such as "none", and may be an ordinary word of the reply.
        if let Some(key) = self.key.as_ref().filter(|key| key.len() >= 8) {
            text = text.replace(key, REDACTED);
        }
        let (status, body) =
            (response.status(), serde_json::from_str(&text).unwrap_or(Value::Null));
        log::debug!("LLM request: HTTP {status} after {} ms", started.elapsed().as_millis());
        // Gemini wraps its error in a list.
        let error = &body.get(0).unwrap_or(&body)["error"];
        if status.is_success() && body.is_object() && error.is_null() {
            return Ok(body);
        }
        let said = json::filled(&error["message"]).or(json::filled(error)).unwrap_or(&text);
        let hint = match status.as_u16() {
            401 | 403 => format!(" Check {KEY}."),
            200..=399 | 404 => " Check --model-url and --model.".into(),
            _ => String::new(),
        };
        let is_busy = status.is_server_error()
            || matches!(status.as_u16(), 408 | 409 | 429) && error["code"] != "insufficient_quota";
        let seconds = |(name, unit): (&str, f64)| {
            let number: f64 = response.headers().get(name)?.to_str().ok()?.parse().ok()?;
            Duration::try_from_secs_f64(number * unit).ok()
        };
        let said = clip(squeeze(said).trim_end_matches('.'), 300);
        let message = format!("HTTP {}: {said}.{hint}", status.as_u16());
        let pause = [("retry-after-ms", 0.001), ("retry-after", 1.0)]
            .into_iter()
            .find_map(seconds)
            .or_else(|| failures::pause_in(&text));
        let is_refusal = matches!(status.as_u16(), 400 | 413 | 422);
        Err(FailedTry {
            error: if is_refusal {
                Refusal { message, body: text }.into()
            } else {
                anyhow!(message)
            },
            tries: if is_busy { TRIES_WHEN_BUSY } else { 1 },
            pause,
        })
    }
}
