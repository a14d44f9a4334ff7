//! The HAR 1.2 format. Only what a replay needs is read, since each browser leaves other fields out.

use anyhow::{Context, Result, bail};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde_json::{Value, json};
use url::{Position, Url};

use super::Entry;
use crate::gather::backend::{Reply, Request};
use crate::util::data::sandbox::LASTING_HEADER;

#[derive(Deserialize)]
struct File {
    log: Log,
}

#[derive(Deserialize)]
struct Log {
    entries: Vec<RawEntry>,
}

#[derive(Deserialize)]
struct RawEntry {
    request: RawRequest,
    response: RawResponse,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawRequest {
    method: String,
    url: String,
    #[serde(default)]
    headers: Vec<Pair>,
    post_data: Option<Content>,
}

#[derive(Deserialize)]
struct RawResponse {
    status: i64,
    #[serde(default)]
    headers: Vec<Pair>,
    content: Option<Content>,
}

#[derive(Deserialize)]
struct Pair {
    name: String,
    value: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Content {
    mime_type: Option<String>,
    size: Option<f64>,
    text: Option<String>,
    #[serde(alias = "_encoding")]
    encoding: Option<String>,
    params: Option<Vec<Pair>>,
}

impl Content {
    fn bytes(&self) -> Result<Vec<u8>> {
        let params = self
            .params
            .iter()
            .flatten()
            .map(|own| (&own.name, own.value.as_deref().unwrap_or_default()));
        Ok(match (&self.text, self.encoding.as_deref()) {
            (Some(text), Some("base64")) => BASE64_STANDARD
                .decode(text.replace(['\r', '\n'], ""))
                .context("its content is not valid base64")?,
            (Some(text), _) => text.clone().into(),
            (None, _) => url::form_urlencoded::Serializer::new(String::new())
                .extend_pairs(params)
                .finish()
                .into(),
        })
    }

    /// Those of `headers` that last, with its type among them. Its text has been decoded, whatever they say.
    fn headers(&self, headers: Vec<Pair>) -> Vec<(String, String)> {
        let headers =
            headers.into_iter().filter_map(|own| Some((own.name.to_lowercase(), own.value?)));
        let mut headers: Vec<_> =
            headers.filter(|(name, _)| LASTING_HEADER.is_match(name)).collect();
        if headers.iter().all(|(name, _)| name != "content-type") {
            headers.extend(
                self.mime_type
                    .clone()
                    .filter(|kind| !kind.is_empty())
                    .map(|kind| ("content-type".into(), kind)),
            );
        }
        headers
    }
}

pub fn parse(text: &str) -> Result<Vec<Entry>> {
    let file: File = serde_json::from_str(text).context("it is not a HAR file")?;
    let (total, mut entries) = (file.log.entries.len(), Vec::new());
    for (raw, number) in file.log.entries.into_iter().zip(1..) {
        entries.extend(entry(raw).with_context(|| format!("entry {number}"))?);
    }
    if entries.is_empty() && total > 0 {
        bail!(
            "none of its entries has a reply with its content. In a browser, save the HAR file with content"
        );
    }
    Ok(entries)
}

/// `None` for what a browser lists without a reply that could be given again.
fn entry(RawEntry { request, response }: RawEntry) -> Result<Option<Entry>> {
    let (sent, content) =
        (request.post_data.unwrap_or_default(), response.content.unwrap_or_default());
    let lacks_content =
        content.text.is_none() && content.size > Some(0.0) && request.method != "HEAD";
    if lacks_content || !(200..600).contains(&response.status) || response.status == 304 {
        return Ok(None);
    }
    let url = Url::parse(&request.url).context("its `url` is not valid")?;
    let request = Request {
        method: request.method.to_uppercase(),
        scheme: url.scheme().into(),
        host: url[Position::BeforeHost..Position::AfterPort].into(),
        target: url[Position::BeforePath..Position::AfterQuery].into(),
        headers: sent.headers(request.headers),
        body: sent.bytes()?,
    };
    let reply = Reply {
        status: response.status as u16,
        headers: content.headers(response.headers),
        body: content.bytes()?,
    };
    Ok(url.scheme().starts_with("http").then_some(Entry { request, reply }))
}

/// The format demands times and sizes. They are constant, so that they make no diff.
pub fn write<'a>(entries: impl Iterator<Item = &'a Entry>) -> String {
    let pairs = |pairs: &[(String, String)]| {
        Value::from_iter(pairs.iter().map(|(name, value)| json!({"name": name, "value": value})))
    };
    let content = |kind: &str, body: &[u8], encoding: &str| match std::str::from_utf8(body) {
        Ok(text) if !text.contains('\0') => json!({"mimeType": kind, "text": text}),
        _ => json!({"mimeType": kind, "text": BASE64_STANDARD.encode(body), encoding: "base64"}),
    };
    let entry = |Entry { request, reply }: &Entry| {
        let mut entry = json!({
            "startedDateTime": "2000-01-01T00:00:00Z",
            "time": 0,
            "request": {
                "method": request.method, "url": request.url(), "httpVersion": "HTTP/1.1", "cookies": [],
                "headers": pairs(&request.headers), "queryString": pairs(&request.query()), "headersSize": -1, "bodySize": -1,
            },
            "response": {
                "status": reply.status, "statusText": "", "httpVersion": "HTTP/1.1", "cookies": [], "headers": pairs(&reply.headers),
                "content": content(reply.content_type(), &reply.body, "encoding"), "redirectURL": "", "headersSize": -1, "bodySize": -1,
            },
            "cache": {},
            "timings": {"send": 0, "wait": 0, "receive": 0},
        });
        entry["response"]["content"]["size"] = reply.body.len().into();
        if !request.body.is_empty() {
            entry["request"]["postData"] =
                content(request.content_type(), &request.body, "_encoding");
        }
        entry
    };
    let creator = json!({"name": "mcpcheck", "version": env!("CARGO_PKG_VERSION")});
    format!(
        "{:#}\n",
        json!({"log": {"version": "1.2", "creator": creator, "entries": Value::from_iter(entries.map(entry))}})
    )
}

/// Whether `text` is that of a recording which mcpcheck wrote.
pub fn is_own(text: &str) -> bool {
    crate::util::text::regex!(r#"^(<{7} .*\s*)?\{\s*"log":\s*\{[^\[]*"name":\s*"mcpcheck""#)
        .is_match(text)
}
