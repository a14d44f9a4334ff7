//! OAuth discovery: whether a client without a token can find the authorization server.
//!
//! Only the server's own origin is asked, and none of the user's headers are sent.

use std::time::Duration;

use reqwest::Method;
use reqwest::header::{ACCEPT, WWW_AUTHENTICATE};
use serde_json::{Value, json};
use url::Url;

use super::http::{self, Endpoint};
use crate::model::evidence::{Failure, SignInFault};
use crate::util::json;
use crate::util::text::{first_group, regex};

const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";
const ISSUER_METADATA: &str = "/.well-known/oauth-authorization-server";
const DOCUMENT_BYTES: usize = 256 << 10;

pub enum Discovery {
    /// The server does not answer 401.
    Open,
    Sound,
    Faulty(SignInFault),
    /// With the reason.
    NotChecked(&'static str),
}

/// The status and the `WWW-Authenticate` header that a request without credentials gets.
pub(super) async fn challenge(server: &Url, limit: Duration) -> Option<(u16, Option<String>)> {
    let request = json!({"jsonrpc": "2.0", "id": 0, "method": "tools/list"});
    let post = Endpoint::new(server, &Vec::new()).ok()?.post(server, &request, Vec::new());
    let response = post.timeout(limit).send().await.ok()?;
    let values = response.headers().get_all(WWW_AUTHENTICATE).iter();
    let values: Vec<_> = values.filter_map(|value| value.to_str().ok()).collect();
    Some((response.status().as_u16(), (!values.is_empty()).then(|| values.join(", "))))
}

pub async fn discover(server: &Url, limit: Duration) -> Discovery {
    let Some((401, header)) = challenge(server, limit).await else { return Discovery::Open };
    let Ok(endpoint) = Endpoint::new(server, &Vec::new()) else { return Discovery::Open };
    let site = Site { endpoint, limit };
    let named = header.as_deref().and_then(|header| {
        let found = regex!(r#"(?i)\bresource_metadata\s*=\s*(?:"([^"]*)"|([^\s,]+))"#);
        Some(first_group(&found.captures(header)?)?.as_str())
    });
    let outcome = match named {
        Some(address) => site.follow(address).await,
        None => site.search(header.is_some()).await,
    };
    match outcome {
        Ok(metadata) => fault_of(&metadata, server).map_or(Discovery::Sound, Discovery::Faulty),
        Err(discovery) => discovery,
    }
}

struct Site {
    endpoint: Endpoint,
    limit: Duration,
}

impl Site {
    /// The metadata that the challenge names.
    async fn follow(&self, address: &str) -> Result<Value, Discovery> {
        let dead = |failure| Discovery::Faulty(SignInFault::DeadLink(failure));
        let url = Url::parse(address)
            .map_err(|_| dead(Failure::Unusable("its address is not an absolute URL".into())))?;
        if url.origin() != self.endpoint.url.origin() {
            return Err(Discovery::NotChecked("its metadata is on another origin"));
        }
        self.document(&url).await.map_err(|failure| unclear(&failure).unwrap_or(dead(failure)))
    }

    /// The metadata at a well-known URI.
    async fn search(&self, has_challenge: bool) -> Result<Value, Discovery> {
        let own_path = self.endpoint.url.path().trim_end_matches('/');
        for path in [&format!("{RESOURCE_METADATA}{own_path}"), RESOURCE_METADATA] {
            match self.document(&self.at(path)).await {
                Ok(metadata) => return Ok(metadata),
                Err(failure) => unclear(&failure).map_or(Ok(()), Err)?,
            }
        }
        let issuer = self.document(&self.at(ISSUER_METADATA)).await;
        Err(Discovery::Faulty(match issuer {
            Ok(metadata) if metadata["token_endpoint"].is_string() => {
                SignInFault::OnlyIssuerMetadata
            }
            _ => SignInFault::NoMetadata { has_challenge },
        }))
    }

    fn at(&self, path: &str) -> Url {
        let mut url = self.endpoint.url.clone();
        url.set_path(path);
        url.set_query(None);
        url
    }

    async fn document(&self, url: &Url) -> Result<Value, Failure> {
        let get = self.endpoint.build(Method::GET, url, Vec::new()).timeout(self.limit);
        let mut response =
            get.header(ACCEPT, "application/json").send().await.map_err(http::network)?;
        if !response.status().is_success() {
            return Err(Failure::Http(http::answer(response).await));
        }
        let bytes = http::body(&mut response, DOCUMENT_BYTES).await.map_err(http::network)?;
        let document = serde_json::from_slice(&bytes).ok().filter(Value::is_object);
        document.ok_or(Failure::Unusable("it is not a JSON object".into()))
    }
}

/// What to say of a failure that does not show the metadata to be missing.
fn unclear(failure: &Failure) -> Option<Discovery> {
    match failure.http_status() {
        Some(300..=399) => Some(Discovery::NotChecked("its metadata is behind a redirect")),
        Some(429) => Some(Discovery::NotChecked("the server's rate limit was reached")),
        _ if matches!(failure, Failure::Network(_)) => {
            Some(Discovery::NotChecked("the request for its metadata got no answer"))
        }
        _ => None,
    }
}

fn fault_of(metadata: &Value, server: &Url) -> Option<SignInFault> {
    if !json::strings(&metadata["authorization_servers"]).any(|own| Url::parse(own).is_ok()) {
        return Some(SignInFault::NoAuthorizationServer);
    }
    let named = metadata["resource"].as_str().unwrap_or_default();
    let resource = Url::parse(named).ok();
    let folder = |url: &Url| format!("{}/", url.path().trim_end_matches('/'));
    let covers =
        |own: &Url| own.origin() == server.origin() && folder(server).starts_with(&folder(own));
    if resource.as_ref().is_some_and(covers) {
        return None;
    }
    let is_elsewhere = resource.is_some_and(|own| own.origin() != server.origin());
    let is_local_copy = http::is_loopback(server) && is_elsewhere;
    Some(SignInFault::OtherResource { resource: named.into(), is_local_copy })
}
