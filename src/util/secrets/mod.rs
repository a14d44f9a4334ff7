//! Recognising credentials, and keeping them out of everything that mcpcheck writes.

mod known;
mod names;
mod parts;
mod placeholders;
mod shapes;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::ops::Range;
use std::sync::OnceLock;

use serde_json::Value;

pub use self::names::{Secrecy, holds_a_secret, is_secret_name, secrecy};
use self::parts::Part;
pub use self::placeholders::{is_dummy, looks_random};
use self::shapes::Sighting;
use crate::util::text::{find_word, regex};

pub const REDACTED: &str = "[redacted]";

/// A secret found in some text.
#[derive(Debug, PartialEq)]
pub struct Hit {
    /// What it is, as it reads in a sentence.
    pub what: String,
    pub range: Range<usize>,
}

#[derive(Clone, Debug)]
struct Known {
    name: String,
    value: String,
    /// Too short or too plain to prove a leak: "postgres" is a password, and also a word.
    is_weak: bool,
    /// A JSON document has public members too, so only the whole of it is secret.
    is_divisible: bool,
}

impl Known {
    fn hit(&self, range: Range<usize>) -> Hit {
        Hit { what: format!("the value of {}", self.name), range }
    }
}

/// The secret values that mcpcheck was given, and the shapes of all others.
#[derive(Clone, Debug, Default)]
pub struct Secrets {
    known: Vec<Known>,
    /// Built from `known` on the first search.
    parts: OnceLock<parts::Index>,
}

/// All that one search of a text shows.
struct Search {
    hits: Vec<Hit>,
    parts: Vec<Part>,
    seen: Sighting,
}

impl Search {
    /// The hits, what was clipped, and the parts that pass `test`.
    fn ranges(&self, test: fn(&Part) -> bool) -> Vec<Range<usize>> {
        let hits = self.hits.iter().map(|hit| &hit.range);
        let parts = self.parts.iter().filter(|part| test(part)).map(|part| &part.range);
        hits.chain(parts).chain(&self.seen.clipped).cloned().collect()
    }
}

impl Secrets {
    /// The values of the secret-named variables in mcpcheck's environment.
    pub fn from_environment() -> Self {
        let mut secrets = Self::default();
        for (name, value) in std::env::vars_os() {
            secrets.add_named(&name.to_string_lossy(), &value.to_string_lossy());
        }
        secrets
    }

    pub fn is_empty(&self) -> bool {
        self.known.is_empty()
    }

    /// Notes a value that is secret whatever its name.
    pub fn add(&mut self, name: &str, value: &str) {
        let value = without_scheme(value.trim());
        if value.len() < 4 || placeholders::is_blank(value) {
            return;
        }
        let is_plain = value.bytes().all(|b| b.is_ascii_alphabetic())
            || value.bytes().all(|b| b.is_ascii_digit());
        let is_weak =
            value.len() < if is_plain { 12 } else { 8 } || placeholders::is_stand_in(value);
        let is_divisible = !is_weak && as_json(value).is_none();
        let in_json = Value::from(value).to_string();
        let in_url: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
        for (form, is_divisible) in
            [(value, is_divisible), (&in_json[1..in_json.len() - 1], false), (&in_url, false)]
        {
            if !self.known.iter().any(|known| known.value == form) {
                let (name, value) = (name.to_owned(), form.to_owned());
                self.known.push(Known { name, value, is_weak, is_divisible });
            }
        }
        self.parts.take();
    }

    fn search(&self, text: &str) -> Search {
        let strong = || self.known.iter().filter(|known| !known.is_weak);
        let mut hits = Vec::new();
        for known in strong().filter(|known| known.value.len() <= text.len()) {
            let places = memchr::memmem::find_iter(text.as_bytes(), &known.value);
            hits.extend(places.map(|at| known.hit(at..at + known.value.len())));
        }
        let seen = if text.len() < 12 { Sighting::default() } else { shapes::find(text) };
        for (range, password) in &seen.basic_passwords {
            let known = strong().find(|known| known.value == *password);
            hits.extend(known.map(|known| known.hit(range.clone())));
        }
        for (what, range) in &seen.certain {
            hits.push(Hit { what: (*what).into(), range: range.clone() });
        }
        let index = self.parts.get_or_init(|| {
            let divisible = self.known.iter().enumerate().filter(|(_, known)| known.is_divisible);
            parts::Index::new(divisible.map(|(index, known)| (index, known.value.as_str())))
        });
        let parts = index.find(text);
        let mut places = HashSet::new();
        hits.retain(|hit| places.insert(hit.range.clone()));
        // A part that shares an edge with a hit is that same secret.
        let edges: HashSet<_> = places.iter().flat_map(|range| [range.start, range.end]).collect();
        let is_new =
            |part: &&Part| !edges.contains(&part.range.start) && !edges.contains(&part.range.end);
        let proofs = parts.iter().filter(|part| part.proves_a_leak()).filter(is_new);
        hits.extend(proofs.map(|part| self.known[part.owner].hit(part.range.clone())));
        Search { hits, parts, seen }
    }

    /// The secrets in `text` that are certain enough to report.
    pub fn find(&self, text: &str) -> Vec<Hit> {
        self.find_at("", text)
    }

    /// The same, for the string at `pointer` in a JSON document.
    pub fn find_at(&self, pointer: &str, text: &str) -> Vec<Hit> {
        let mut hits = self.search(text).hits;
        hits.retain(|hit| {
            let value = &text[hit.range.clone()];
            !placeholders::is_made_up(value, &text[..hit.range.start], pointer)
                || self.known.iter().any(|known| known.value.contains(value))
        });
        hits
    }

    /// `text` without its certain secrets. For listings, where a weak one is likelier a word.
    pub fn redact(&self, text: &str) -> String {
        blank(text, self.search(text).ranges(Part::is_certain))
    }

    /// `text` without anything that may be a secret. For what a server printed or returned.
    pub fn redact_all(&self, text: &str) -> String {
        let search = self.search(text);
        let mut ranges = search.ranges(Part::is_possible);
        ranges.extend(search.seen.url_passwords);
        ranges.extend(search.seen.basic_passwords.into_iter().map(|(range, _)| range));
        for known in self.known.iter().filter(|known| known.is_weak) {
            ranges.extend(find_word(text, &known.value).map(|at| at..at + known.value.len()));
        }
        let has_digit = |text: &str| text.contains(|c: char| c.is_ascii_digit());
        if text.contains(['=', ':']) && has_digit(text) {
            let assignment = regex!(
                r#"(?a)([A-Za-z][\w-]*)\\?["']?(?:=|: ?)\\?["']?(?:Bearer |Basic )?([\w+/.~=-]{8,})"#
            );
            for groups in assignment.captures_iter(text) {
                if is_secret_name(&groups[1]) && has_digit(&groups[2]) {
                    ranges.extend(groups.get(2).map(|value| value.range()));
                }
            }
        }
        blank(text, ranges)
    }

    /// Redacts every string and key in `value`.
    pub fn redact_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.redact(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact_json(item)),
            Value::Object(map) => {
                if map.keys().any(|key| self.redact(key) != *key) {
                    *map = std::mem::take(map)
                        .into_iter()
                        .map(|(key, item)| (self.redact(&key), item))
                        .collect();
                }
                map.values_mut().for_each(|item| self.redact_json(item));
            }
            _ => {}
        }
    }
}

/// "Bearer abc" hides "abc".
fn without_scheme(value: &str) -> &str {
    let is_scheme =
        |word: &str| ["bearer", "basic", "token"].iter().any(|own| word.eq_ignore_ascii_case(own));
    value
        .split_once(' ')
        .filter(|(word, _)| is_scheme(word))
        .map_or(value, |(_, rest)| rest.trim_start())
}

/// The object or array that `value` spells, if it spells one.
fn as_json(value: &str) -> Option<Value> {
    value.starts_with(['{', '[']).then(|| serde_json::from_str(value).ok()).flatten()
}

fn blank(text: &str, mut ranges: Vec<Range<usize>>) -> String {
    ranges.sort_by_key(|range| range.start);
    let (mut out, mut done) = (String::with_capacity(text.len()), 0);
    for range in ranges {
        if range.start >= done {
            out.push_str(&text[done..range.start]);
            out.push_str(REDACTED);
        }
        done = done.max(range.end);
    }
    out + &text[done..]
}
