//! Takes credentials and personal values out of exchanges before they are saved.
//!
//! It learns from all of them first, since a token that one reply gives out may stand anywhere in another.

use std::collections::BTreeMap;
use std::io::Read;

use serde_json::Value;

use super::Entry;
use crate::classify::traffic::markers;
use crate::gather::backend::{Reply, Request, header, pairs};
use crate::util::data::sandbox::LASTING_HEADER;
use crate::util::data::secrets::{PERSONAL_FIELD, PHONE_FIELD};
use crate::util::secrets::{
    REDACTED, Secrecy, Secrets, holds_a_secret, is_secret_name, looks_random, secrecy,
};
use crate::util::text::{among, regex, words};
use crate::util::{hash, json, limits};

/// A shorter value may be a common word, so it is replaced only where its name gives it away.
const TELLING: usize = 8;

/// Names that hold a credential if their value looks generated.
const DOUBTFUL_NAMES: &str = "code appid sid sessionid jsessionid ticket";
/// Names that say nothing themselves, so that what stands around them counts.
const PLAIN_NAMES: &str = "value values text data raw content number";
/// What a number is kept behind while its text is edited, since reading it could round it.
const NUMBER: &str = "\u{e000}";

pub struct Scrubber {
    secrets: Secrets,
    /// The stand-in for each personal value.
    people: BTreeMap<String, String>,
}

fn is_secret(name: &str, value: &str) -> bool {
    let is_random = value.len() >= 20 && looks_random(value);
    let is_named_so =
        holds_a_secret(name, value) && (secrecy(name) >= Secrecy::Likely || is_random);
    let may_be_one =
        among(&words(name).concat(), DOUBTFUL_NAMES) && value.len() >= 16 && looks_random(value);
    !value.is_empty() && (is_named_so || may_be_one)
}

/// What takes the place of a personal value. It is the same in every recording.
fn stand_in(name: &str, value: &str) -> Option<String> {
    let (digest, name) = (hash::digest(&[value]), words(name).join("_"));
    let number = u32::from_str_radix(&digest[..4], 16).unwrap_or(0);
    Some(match () {
        () if value.is_empty()
            || markers(value).next().is_some()
            || value.contains('/') && !value.contains(' ') =>
        {
            return None;
        }
        () if PHONE_FIELD.is_match(&name) && value.contains(char::is_numeric) => {
            format!("+1555{number:07}")
        }
        () if !PERSONAL_FIELD.is_match(&name) => return None,
        () if value.parse::<std::net::IpAddr>().is_ok() => format!("192.0.2.{}", number % 256),
        () if regex!(r"^\d{4}-\d\d-\d\d").is_match(value) => format!("1970-01-01{}", &value[10..]),
        () => format!("Person-{}", &digest[..4]),
    })
}

pub fn without_emails(text: &str) -> String {
    let email = regex!(r"(?a)[\w.+-]+(@|%40)(([\w-]|[^\x00-\x7f])+\.)+[A-Za-z]{2,}");
    let replaced = |found: &regex::Captures| {
        // An image may be named logo@2x.png, and a repository git@host.
        if regex!(r"(?i)^git@|(@|%40)example\.com$|\.(invalid|png|jpe?g|gif|svg|webp)$")
            .is_match(&found[0])
        {
            return found[0].to_owned();
        }
        format!(
            "person-{}{}example.com",
            &hash::digest(&[&found[0].replace("%40", "@")])[..5],
            &found[1]
        )
    };
    email.replace_all(text, replaced).into_owned()
}

/// What takes the place of a value that its name gives away.
fn replacement(name: &str, value: &str) -> Option<String> {
    if is_secret(name, value) { Some(REDACTED.into()) } else { stand_in(name, value) }
}

/// XML or HTML without the attributes and the texts of elements that their names give away.
fn markup(text: &str) -> String {
    let element = regex!(r"(?sa)<([\w:.-]+)([^<>]*)>(<!\[CDATA\[.*?\]\]>|[^<]*)");
    let attribute = regex!(r#"(?a)([\w:.-]+)=["']([^"']*)["']"#);
    let clean = |found: &regex::Captures| {
        let label = attribute
            .captures_iter(&found[2])
            .find(|own| among(&own[1].to_lowercase(), "name key"));
        let named = |value: &str| {
            replacement(&found[1], value).or_else(|| replacement(&label.as_ref()?[2], value))
        };
        let attributes = attribute.replace_all(&found[2], |own: &regex::Captures| {
            let is_plain = among(&own[1].to_lowercase(), PLAIN_NAMES);
            let new = if is_plain { named(&own[2]) } else { replacement(&own[1], &own[2]) };
            new.map_or(own[0].to_owned(), |new| format!("{}=\"{new}\"", &own[1]))
        });
        let inner = found[3].trim().trim_start_matches("<![CDATA[").trim_end_matches("]]>");
        let new = named(inner).filter(|_| !attributes.ends_with('/'));
        format!("<{}{attributes}>{}", &found[1], new.as_deref().unwrap_or(&found[3]))
    };
    element.replace_all(text, clean).into_owned()
}

/// JSON in which each number that reading would change is a string behind [`NUMBER`].
fn with_numbers_kept(text: &str) -> String {
    let keep = |found: &regex::Captures| match found[0].parse::<serde_json::Number>() {
        Ok(number) if number.to_string() != found[0] => format!("\"{NUMBER}{}\"", &found[0]),
        _ => found[0].to_owned(),
    };
    regex!(r#"(?a)"([^"\\]|\\.)*"|-?\d[\d.eE+-]*"#).replace_all(text, keep).into_owned()
}

/// Calls `visit` with each string and whole number of `value`, and the name of the nearest member around it.
fn each_field(name: &str, value: &mut Value, visit: &mut impl FnMut(&str, &mut Value)) {
    // A list of settings has each name beside its value.
    let label = json::members(value).find(|(key, _)| among(&key.to_lowercase(), "name key"));
    let label = label.and_then(|(_, own)| own.as_str()).map(String::from);
    match value {
        Value::Object(members) => {
            for (key, member) in members {
                let is_plain = among(&key.to_lowercase(), PLAIN_NAMES);
                let around = label.as_deref().filter(|_| !is_secret_name(name)).unwrap_or(name);
                each_field(if is_plain { around } else { key }, member, visit);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| each_field(name, item, visit)),
        _ => visit(name, value),
    }
}

impl Scrubber {
    /// `secrets` are those that the server was given.
    pub fn new(secrets: Secrets, entries: &[Entry]) -> Self {
        let mut scrubber = Self { secrets, people: BTreeMap::new() };
        for Entry { request, reply } in entries {
            for (name, value) in request.headers.iter().chain(&reply.headers) {
                if name.ends_with("cookie") {
                    let cookies =
                        value.split(';').take(if name == "cookie" { usize::MAX } else { 1 });
                    // A cookie may also hold a setting, whose word stands in ordinary data.
                    let is_a_setting = |name: &str, own: &str| {
                        own.len() < 16 && !own.contains(char::is_numeric) && !is_secret_name(name)
                    };
                    cookies
                        .filter_map(|own| own.split_once('='))
                        .filter(|(name, own)| !is_a_setting(name.trim(), own))
                        .for_each(|(_, own)| scrubber.learn("token", own.trim_matches('"')));
                } else if is_secret_name(name) {
                    scrubber.secrets.add_named(name, value);
                    scrubber.learn("token", value.split_whitespace().last().unwrap_or_default());
                }
            }
            let forms = [
                (request.is_a_form(), &request.body),
                (reply.content_type().contains("urlencoded"), &reply.body),
            ];
            let forms = forms
                .into_iter()
                .filter(|(is_a_form, _)| *is_a_form)
                .flat_map(|(_, body)| pairs(body));
            let location = header(&reply.headers, "location").and_then(|own| own.split_once('?'));
            let forms = forms.chain(pairs(location.map_or("", |(_, query)| query).as_bytes()));
            forms.chain(request.query()).for_each(|(name, value)| scrubber.learn(&name, &value));
            for mut body in [&request.body, &reply.body]
                .into_iter()
                .filter_map(|body| serde_json::from_slice(body).ok())
            {
                each_field("", &mut body, &mut |name, value| {
                    scrubber.learn(name, value.as_str().unwrap_or_default())
                });
            }
        }
        scrubber
    }

    fn learn(&mut self, name: &str, value: &str) {
        if value.len() >= TELLING && is_secret(name, value) {
            self.secrets.add(name, value);
        } else if let Some(stand_in) = stand_in(name, value).filter(|_| value.len() >= TELLING) {
            self.people.insert(value.into(), stand_in);
        }
    }

    fn text(&self, text: &str) -> String {
        let signed = regex!(
            r#"(?ia)([?&;][\w.-]*(?:sig|signature|token|credential|secret|key|auth)=)([^&\s"'<>]{16,})"#
        );
        let keep_or_redact = |found: &regex::Captures| {
            let is_paging = regex!(r"(?i)page|next|cursor|continu").is_match(&found[1]);
            format!("{}{}", &found[1], if is_paging { &found[2] } else { REDACTED })
        };
        let text = self.secrets.redact_all(&markup(&signed.replace_all(text, keep_or_redact)));
        let replace = |text: String, (value, stand_in): (&String, &String)| {
            let in_url: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
            [in_url.replace('+', "%20"), in_url, value.clone()].iter().fold(text, |text, own| {
                if text.contains(own) { text.replace(own, stand_in) } else { text }
            })
        };
        self.people.iter().fold(without_emails(&text), replace)
    }

    fn field(&self, name: &str, value: &str) -> String {
        replacement(name, value).unwrap_or_else(|| self.text(value))
    }

    /// A query or a form. A pair that needs no change keeps its spelling.
    fn form(&self, text: &str) -> String {
        let pair = |written: &str| match pairs(written.as_bytes()).pop() {
            Some((name, value))
                if self.field(&name, &value) != value || self.text(&name) != name =>
            {
                url::form_urlencoded::Serializer::new(String::new())
                    .append_pair(&self.text(&name), &self.field(&name, &value))
                    .finish()
            }
            _ => written.to_owned(),
        };
        Vec::from_iter(text.split('&').map(pair)).join("&")
    }

    /// A body that needs no change keeps its bytes. `None` for one that holds a secret and is not text.
    fn body(&self, body: &[u8], is_a_form: bool) -> Option<Vec<u8>> {
        let mut unpacked = Vec::new();
        let unpacker = flate2::read::MultiGzDecoder::new(body);
        let _ = unpacker.take(limits::LISTING_BYTES as u64).read_to_end(&mut unpacked);
        (self.plain_body(&unpacked, false)? == unpacked)
            .then(|| self.plain_body(body, is_a_form))?
    }

    fn plain_body(&self, body: &[u8], is_a_form: bool) -> Option<Vec<u8>> {
        let Ok(text) = std::str::from_utf8(body) else {
            return self
                .secrets
                .find(&String::from_utf8_lossy(body))
                .is_empty()
                .then(|| body.into());
        };
        let Ok(original) = serde_json::from_str::<Value>(&with_numbers_kept(text)) else {
            return Some(if is_a_form { self.form(text) } else { self.text(text) }.into());
        };
        let mut value = original.clone();
        each_field("", &mut value, &mut |name, own| match own {
            Value::String(text) => *text = self.field(name, text),
            Value::Number(number)
                if number.as_u64() >= Some(100_000)
                    && (secrecy(name) == Secrecy::Certain
                        || PHONE_FIELD.is_match(&words(name).join("_"))) =>
            {
                *own = 0.into()
            }
            _ => {}
        });
        self.keys(&mut value);
        let numbers = regex!(r#""\x{e000}([^"]*)""#);
        Some(if value == original {
            body.into()
        } else {
            numbers.replace_all(&value.to_string(), "$1").as_bytes().into()
        })
    }

    fn keys(&self, value: &mut Value) {
        if json::members(value).any(|(key, _)| key.len() >= TELLING && self.text(key) != *key) {
            *value = json::members(value).map(|(key, own)| (self.text(key), own.clone())).collect();
        }
        match value {
            Value::Object(members) => members.values_mut().for_each(|own| self.keys(own)),
            Value::Array(items) => items.iter_mut().for_each(|own| self.keys(own)),
            _ => {}
        }
    }

    /// `None` if it cannot be saved without a secret.
    pub fn clean(&self, Entry { request, reply }: &Entry) -> Option<Entry> {
        let headers = |all: &[(String, String)]| {
            let lasting = all
                .iter()
                .filter(|(name, _)| LASTING_HEADER.is_match(name) && !is_secret_name(name));
            let mut lasting: Vec<_> =
                lasting.map(|(name, value)| (name.clone(), self.text(value))).collect();
            lasting.sort();
            lasting
        };
        let target = match request.target.split_once('?') {
            Some((path, query)) => format!("{}?{}", self.text(path), self.form(query)),
            None => self.text(&request.target),
        };
        let body = self.body(&request.body, request.is_a_form())?;
        let request =
            Request { target, headers: headers(&request.headers), body, ..request.clone() };
        let body = self.body(&reply.body, reply.content_type().contains("urlencoded"))?;
        let is_clean = self.secrets.find(&request.host).is_empty();
        is_clean.then(|| Entry {
            request,
            reply: Reply { status: reply.status, headers: headers(&reply.headers), body },
        })
    }
}
