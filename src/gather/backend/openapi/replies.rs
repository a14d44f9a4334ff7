//! The reply that an operation gives when it succeeds.

use serde_json::{Map, Value, json};

use super::Operation;
use super::examples::{Builder, Place};
use super::schema::Schema;
use crate::gather::backend::{Reply, Request, header};
use crate::model::evidence::{Latitude, MADE_UP, ReplyBody};
use crate::util::data::sandbox::NEXT_PAGE;
use crate::util::json;
use crate::util::text::words;

/// The start of a PNG file, which is not UTF-8.
const BINARY: &[u8] = b"\x89PNG\r\n\x1a\n\0\xff\xfe";

pub struct DescribedReply {
    pub reply: Reply,
    /// `None` unless it is JSON.
    pub body: Option<ReplyBody>,
}

impl<'a> Operation<'a> {
    /// `None` if the description does not say what comes back. A call that asks again gets the last page.
    pub fn reply(&self, request: &Request, is_asked_again: bool) -> Option<DescribedReply> {
        let successes =
            json::members(&self.value["responses"]).filter(|(status, _)| status.starts_with('2'));
        let (status, response) = successes.min_by_key(|(status, _)| *status)?;
        let (status, response) =
            (status.parse().unwrap_or(200), self.description.resolve(response));
        let Some((kind, schema, example)) = self.content(response, request) else {
            return (status == 204).then(|| DescribedReply {
                reply: Reply { status, ..Reply::default() },
                body: None,
            });
        };
        let schema = Schema::new(self.description, schema);
        if !kind.contains("json") && !kind.contains('*') {
            let is_text = kind.starts_with("text/") || kind.contains("xml");
            let text = example.as_str().or(is_text.then_some(MADE_UP));
            return Some(DescribedReply {
                reply: Reply::new(status, kind, text.map_or(BINARY, str::as_bytes)),
                body: None,
            });
        }
        let is_shapeless = schema.types().iter().all(|kind| *kind == "object")
            && schema.properties().is_empty()
            && schema.variants().is_empty()
            && !schema.get("additionalProperties").is_object();
        if is_shapeless && example.is_null() && schema.get("example").is_null() {
            return None;
        }
        let sent = self.sent(request);
        let mut builder = Builder::new(&sent);
        let mut value = builder.build(&schema, &example, &Place::default());
        let mut changes = builder.changes;
        if is_asked_again && request.method == "GET" && value.is_array() {
            (value, changes) = (json!([]), Vec::new());
        } else if is_asked_again {
            changes
                .iter()
                .filter(|own| own.latitude == Latitude::LastPage)
                .for_each(|own| own.apply(&mut value));
            changes.retain(|own| value.pointer(&own.pointer).is_some_and(|own| !own.is_null()));
            let flags = value
                .as_object_mut()
                .into_iter()
                .flatten()
                .filter(|(key, own)| own.is_boolean() && NEXT_PAGE.is_match(key));
            flags.for_each(|(_, own)| *own = false.into());
        }
        Some(DescribedReply {
            reply: Reply::json(status, &value),
            body: Some(ReplyBody { value, changes }),
        })
    }

    /// The media type, its schema and its example. That is JSON, unless the request asks only for another.
    fn content(
        &self,
        response: &'a Value,
        request: &Request,
    ) -> Option<(&'a str, &'a Value, Value)> {
        let accepted = header(&request.headers, "accept").unwrap_or_default();
        let rank = |kind: &str| {
            (
                !accepted.contains(kind) || accepted.contains("application/json"),
                !kind.contains("json"),
            )
        };
        let Some((kind, media)) =
            json::members(&response["content"]).min_by_key(|(kind, _)| rank(kind))
        else {
            let produces = self.value.get("produces").unwrap_or(&self.description.root["produces"]);
            let kind =
                json::strings(produces).min_by_key(|kind| rank(kind)).unwrap_or("application/json");
            return Some((kind, response.get("schema")?, response["examples"][kind].clone()));
        };
        let named = json::members(&media["examples"])
            .next()
            .map(|(_, own)| &self.description.resolve(own)["value"]);
        let example = media.get("example").or(named).unwrap_or(&Value::Null);
        // An example of JSON is often given as text.
        let parsed = example
            .as_str()
            .filter(|_| kind.contains("json"))
            .and_then(|text| serde_json::from_str(text).ok());
        Some((kind, &media["schema"], parsed.unwrap_or(example.clone())))
    }

    /// The fields of the request's body, and the last parameter of its path under the names that a record may have for it.
    fn sent(&self, request: &Request) -> Map<String, Value> {
        let mut sent =
            request.json().and_then(|body| body.as_object().cloned()).unwrap_or_default();
        if let Some((name, value)) = self
            .bound
            .last()
            .filter(|(_, value)| request.path().trim_end_matches('/').ends_with(value))
        {
            for name in words(name).pop().into_iter().chain([name.clone()]) {
                sent.entry(name).or_insert(value.as_str().into());
            }
        }
        sent
    }
}
