//! What makes two requests the same: all but their credentials, and the clocks and ids that vary by themselves.

use serde_json::Value;

use super::scrub::without_emails;
use crate::gather::backend::{Reply, Request, host_name, pairs};
use crate::util::data::sandbox::{PASSING_FIELD, PASSING_VALUE};
use crate::util::secrets::{REDACTED, Secrecy, secrecy};
use crate::util::text::regex;

const CLOCK: &str = r"\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d([.,]\d+)?|\b1\d{9}(\d{3})?(\.\d+)?\b";

#[derive(Clone, Debug)]
pub struct Key {
    /// The host, the path, the method, the query and the body, with their fields in order.
    exact: String,
    /// The same with a `*` for each value that may vary.
    outline: String,
    /// The same with one only for each time.
    pub name: String,
}

impl Key {
    /// Whether both are one request of a recording, in which `arguments` holds all that the calls were sent.
    pub fn is_one_with(&self, other: &Self, arguments: &str) -> bool {
        self.name == other.name
            && self.closeness(other, arguments).and(other.closeness(self, arguments)).is_some()
    }

    pub fn of(request: &Request) -> Self {
        let fields = |mut pairs: Vec<(String, String)>| {
            pairs.retain(|(name, _)| !varies(name));
            pairs.sort_by(|(a, _), (b, _)| a.cmp(b));
            Vec::from_iter(pairs.into_iter().map(|(name, value)| format!("{name}={value}")))
                .join("&")
        };
        let body = match request.json() {
            Some(value) => steady(value).to_string(),
            None if request.is_a_form() => fields(pairs(&request.body)),
            None => {
                let boundary = request
                    .content_type()
                    .split_once("boundary=")
                    .map(|(_, own)| own.trim_matches('"'));
                let text = String::from_utf8_lossy(&request.body);
                boundary
                    .filter(|own| !own.is_empty())
                    .map_or(text.to_string(), |own| text.replace(own, ""))
            }
        };
        let path = percent_encoding::percent_decode_str(request.path()).decode_utf8_lossy();
        let host = host_name(&request.host).to_lowercase();
        let exact = without_emails(&format!(
            "{host} {path} {} {} {body}",
            request.method,
            fields(request.query())
        ));
        Self {
            outline: PASSING_VALUE.replace_all(&exact, "*").into_owned(),
            name: without_clocks(&exact),
            exact,
        }
    }

    /// How well this recorded request stands for `sent`, if it does. A value that one of the call's
    /// `arguments` holds is no clock, so it must be the same.
    pub fn closeness(&self, sent: &Self, arguments: &str) -> Option<usize> {
        let (own, other) = (&self.exact, &sent.exact);
        if own == other || own.contains(REDACTED) && fits_around_secrets(own, other) {
            return Some(usize::MAX);
        } else if self.outline != sent.outline {
            return None;
        }
        let pairs = PASSING_VALUE
            .find_iter(own)
            .zip(PASSING_VALUE.find_iter(other))
            .map(|(a, b)| (a.as_str(), b.as_str()));
        let (same, different): (Vec<_>, Vec<_>) = pairs.partition(|(a, b)| a == b);
        different.iter().all(|(_, sent)| !arguments.contains(sent)).then_some(same.len())
    }
}

fn varies(name: &str) -> bool {
    secrecy(name) >= Secrecy::Likely || PASSING_FIELD.is_match(name)
}

/// `value` with its members in order, and without those that vary.
fn steady(mut value: Value) -> Value {
    let is_an_rpc = value.get("jsonrpc").is_some();
    match &mut value {
        Value::Object(members) => {
            members.retain(|name, _| !(varies(name) || is_an_rpc && name == "id"));
            members.sort_keys();
            members.values_mut().for_each(|own| *own = steady(own.take()));
        }
        Value::Array(items) => items.iter_mut().for_each(|own| *own = steady(own.take())),
        _ => {}
    }
    value
}

/// Whether `sent` is `recorded` with some other word in place of each secret.
fn fits_around_secrets(recorded: &str, sent: &str) -> bool {
    let pieces: Vec<_> = recorded.split(REDACTED).map(regex::escape).collect();
    regex::Regex::new(&format!(r#"^{}$"#, pieces.join(r#"[^\s/&"]+"#)))
        .is_ok_and(|pattern| pattern.is_match(sent))
}

fn without_clocks(text: &str) -> String {
    regex!(r"{CLOCK}", CLOCK).replace_all(text, "*").into_owned()
}

/// Whether two replies differ at most in their times and the ids of their requests. An id may be one that a later request names.
pub fn is_alike(one: &Reply, other: &Reply) -> bool {
    let outline = |reply: &Reply| match serde_json::from_slice(&reply.body) {
        Ok(value) => Some(without_clocks(&steady(value).to_string())),
        Err(_) => std::str::from_utf8(&reply.body).ok().map(without_clocks),
    };
    one.status == other.status
        && (one.body == other.body || outline(one).is_some_and(|own| Some(own) == outline(other)))
}
