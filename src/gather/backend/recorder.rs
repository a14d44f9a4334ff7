//! Passes a server's requests on to its real backend, and keeps the exchanges for `mcpcheck record`.

use std::collections::{BTreeSet, HashMap};
use std::io::Read;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, bail};
use url::Url;

use super::har::Entry;
use super::writes::is_a_write;
use super::{Reply, Request, header};
use crate::classify::traffic::is_for_metadata;
use crate::gather::transport::http::client_for;
use crate::model::evidence::BackendRequest;
use crate::util::limits;
use crate::util::text::among;

/// Headers that are about one connection, or about how a body is sent over it.
const OF_THE_CONNECTION: &str = "host connection keep-alive upgrade te transfer-encoding content-length accept-encoding expect proxy-connection";

#[derive(Default)]
pub struct Recorder {
    /// A flag allows the config's own calls to write.
    may_write: bool,
    state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    pub entries: Vec<Entry>,
    /// What was not passed on or not kept, and why.
    pub problems: BTreeSet<String>,
    clients: HashMap<String, reqwest::Client>,
}

impl std::fmt::Debug for Recorder {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("Recorder")
    }
}

impl Recorder {
    pub fn new(may_write: bool) -> Self {
        Self { may_write, ..Self::default() }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` if the backend could not be reached. `seen` is the same request as the evidence has it.
    pub async fn pass_on(&self, request: Request, seen: &BackendRequest) -> Option<Reply> {
        if !self.may_write && is_a_write(&request) {
            self.state().problems.insert(format!(
                "a {} to {} was held back, since it may change something",
                request.method, request.host
            ));
            return Some(Reply::new(403, "text/plain", "mcpcheck record sends no writes"));
        }
        match self.send(&request).await {
            Ok(reply) => {
                // A rate limit says nothing of the request, and a cloud's metadata is all credentials.
                if reply.status != 429 && !is_for_metadata(seen) {
                    self.state().entries.push(Entry { request, reply: reply.clone() });
                }
                Some(reply)
            }
            Err(error) => {
                self.state().problems.insert(format!(
                    "a request to {} failed: {}",
                    request.host,
                    error.root_cause()
                ));
                None
            }
        }
    }

    async fn send(&self, request: &Request) -> Result<Reply> {
        let url = Url::parse(&request.url())?;
        let known = self.state().clients.get(&url.origin().ascii_serialization()).cloned();
        // The server follows a redirect itself, so that the recording has each step.
        let client = known.map_or_else(
            || client_for(&url).redirect(reqwest::redirect::Policy::none()).build(),
            Ok,
        )?;
        self.state().clients.insert(url.origin().ascii_serialization(), client.clone());
        let headers = request.headers.iter().filter(|(name, _)| !among(name, OF_THE_CONNECTION));
        let mut outgoing = headers
            .fold(client.request(request.method.parse()?, url), |own, (name, value)| {
                own.header(name, value)
            });
        if !request.body.is_empty() || header(&request.headers, "content-length").is_some() {
            outgoing = outgoing.body(request.body.clone());
        }
        let mut response = outgoing.send().await.map_err(reqwest::Error::without_url)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
            body.extend(chunk);
            if body.len() > limits::MESSAGE_BYTES {
                bail!("its reply is over {} MiB", limits::MESSAGE_BYTES >> 20);
            }
        }
        let pair = |(name, value): (&http::HeaderName, &http::HeaderValue)| {
            (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
        };
        let mut headers: Vec<_> = response.headers().iter().map(pair).collect();
        let body = decoded(header(&headers, "content-encoding").unwrap_or_default(), body)?;
        headers.retain(|(name, _)| !among(name, OF_THE_CONNECTION) && name != "content-encoding");
        Ok(Reply { status: response.status().as_u16(), headers, body })
    }
}

/// No compression is asked for, but some backends use it all the same. It would hide a secret from the scrubber.
fn decoded(encoding: &str, body: Vec<u8>) -> Result<Vec<u8>> {
    let reader: Box<dyn Read> = match encoding.to_lowercase().as_str() {
        _ if body.is_empty() => return Ok(body),
        "" | "identity" => return Ok(body),
        "gzip" | "x-gzip" => Box::new(flate2::read::MultiGzDecoder::new(&body[..])),
        "deflate" => Box::new(flate2::read::ZlibDecoder::new(&body[..])),
        _ => bail!("its reply is compressed in a way that was not asked for"),
    };
    let mut plain = Vec::new();
    reader
        .take(limits::LISTING_BYTES as u64)
        .read_to_end(&mut plain)
        .context("its reply cannot be decompressed")?;
    Ok(plain)
}
