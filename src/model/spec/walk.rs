//! Checks a value against the fields that the specification gives it.

use serde_json::Value;

use super::Sort;
use super::table::{self, Field, Shape};
use crate::util::json;
use crate::util::text::regex;

/// No more than this many are kept of one result or entry.
const MOST: usize = 20;

/// A field that is not as its shape says.
pub struct Mismatch {
    pub pointer: String,
    /// The same for every item of a list, such as `content[].text`.
    pub path: String,
    pub sort: Sort,
    /// What is wrong and what would be right, as it reads after the path.
    pub complaint: String,
    pub is_missing: bool,
    /// It is `[]` where an object belongs.
    pub is_empty_array: bool,
}

pub fn mismatches(value: &Value, shape: Shape, revision: &str) -> Vec<Mismatch> {
    let mut walk = Walk { revision, steps: Vec::new(), found: Vec::new() };
    walk.value(value, shape);
    walk.found
}

enum PathStep<'a> {
    Field(&'static str),
    /// A key that the server chose.
    Key(&'a str),
    Item(usize),
}

struct Walk<'a> {
    revision: &'a str,
    steps: Vec<PathStep<'a>>,
    found: Vec<Mismatch>,
}

impl<'a> Walk<'a> {
    fn note(&mut self, sort: Sort, found: Option<&Value>, complaint: String) {
        let (mut pointer, mut path) = (String::new(), String::new());
        for step in &self.steps {
            (pointer, path) = match step {
                PathStep::Field(name) => (json::child(&pointer, name), format!("{path}.{name}")),
                PathStep::Key(key) => (json::child(&pointer, key), format!("{path}.*")),
                PathStep::Item(index) => (format!("{pointer}/{index}"), format!("{path}[]")),
            };
        }
        let path = path.trim_start_matches('.').to_owned();
        let is_known = |known: &Mismatch| known.path == path && known.complaint == complaint;
        if self.found.len() < MOST && !self.found.iter().any(is_known) {
            let is_empty_array = found.and_then(Value::as_array).is_some_and(Vec::is_empty);
            let is_missing = found.is_none();
            self.found.push(Mismatch {
                pointer,
                path,
                sort,
                complaint,
                is_missing,
                is_empty_array,
            });
        }
    }

    fn within(&mut self, step: PathStep<'a>, visit: impl FnOnce(&mut Self)) {
        self.steps.push(step);
        visit(self);
        self.steps.pop();
    }

    fn value(&mut self, value: &'a Value, shape: Shape) {
        if let Some(sort) = misfit(value, shape) {
            let (kind, wanted) = (json::kind(value), wanted(shape));
            let complaint = if kind == type_of(shape) {
                format!("is not {wanted}")
            } else {
                format!("is {kind}, not {wanted}")
            };
            return self.note(sort, Some(value), complaint);
        }
        match shape {
            Shape::Items(item) => {
                for (index, own) in json::items(value).iter().enumerate() {
                    self.within(PathStep::Item(index), |walk| walk.value(own, *item));
                }
            }
            Shape::Map(member) => {
                for (key, own) in json::members(value) {
                    self.within(PathStep::Key(key), |walk| walk.value(own, *member));
                }
            }
            Shape::Record(groups) => {
                for field in groups.iter().copied().flatten() {
                    self.within(PathStep::Field(field.name), |walk| walk.field(value, field));
                }
            }
            Shape::Block => self.block(value),
            Shape::Contents if value.get("blob").is_some() && !value["text"].is_string() => {
                self.value(value, table::BLOB_CONTENTS)
            }
            Shape::Contents => self.value(value, table::TEXT_CONTENTS),
            _ => {}
        }
    }

    fn field(&mut self, parent: &'a Value, field: &Field) {
        match parent.get(field.name) {
            None if field.is_required => {
                let complaint = format!("is missing; it must be {}", wanted(field.shape));
                self.note(Sort::Wrong, None, complaint);
            }
            None => {}
            Some(null @ Value::Null) if !field.is_required => {
                let complaint = format!("is null; leave it out, or give {}", wanted(field.shape));
                self.note(Sort::Null, Some(null), complaint);
            }
            Some(value) => self.value(value, field.shape),
        }
    }

    fn block(&mut self, block: &'a Value) {
        let Some((name, shape, since)) = table::BLOCKS.iter().find(|own| block["type"] == own.0)
        else {
            return self.value(block, table::ANY_BLOCK);
        };
        if self.revision < *since {
            let complaint = format!("is of type `{name}`, which came only with revision {since}");
            self.note(Sort::TooNew, Some(block), complaint);
        }
        self.value(block, *shape);
    }
}

/// How `value` itself fails `shape`, whatever its members are.
fn misfit(value: &Value, shape: Shape) -> Option<Sort> {
    let unless = |is_right: bool, sort| (!is_right).then_some(sort);
    let number = value.as_f64().unwrap_or_default();
    match (shape, value) {
        (Shape::Whole | Shape::Count, Value::Number(_)) if number.fract() != 0.0 => {
            Some(Sort::Fractional)
        }
        (Shape::Count, Value::Number(_)) => unless(number >= 0.0, Sort::Loose),
        (Shape::Fraction, Value::Number(_)) => unless((0.0..=1.0).contains(&number), Sort::Wrong),
        (Shape::Date, Value::String(text)) => unless(is_date(text), Sort::Loose),
        (Shape::Base64, Value::String(text)) => unless(is_base64(text), Sort::Loose),
        (Shape::Choice(choices), Value::String(text)) => {
            unless(choices.contains(&text.as_str()), Sort::Wrong)
        }
        _ if json::kind(value) == type_of(shape) => None,
        (Shape::Settings, Value::Array(_)) => Some(Sort::ArrayOfSettings),
        _ if is_convertible(value, shape) => Some(Sort::Loose),
        _ => Some(Sort::Wrong),
    }
}

/// Whether Pydantic would turn the value into the right type.
fn is_convertible(value: &Value, shape: Shape) -> bool {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_lowercase);
    match shape {
        Shape::Flag => crate::util::text::among(&text, "true false yes no on off t f y n 0 1"),
        Shape::Whole | Shape::Count => value.is_boolean() || text.parse::<u64>().is_ok(),
        Shape::Fraction => text.parse().is_ok_and(|number: f64| (0.0..=1.0).contains(&number)),
        _ => false,
    }
}

fn type_of(shape: Shape) -> &'static str {
    match shape {
        Shape::Text | Shape::Date | Shape::Base64 | Shape::Choice(_) => "a string",
        Shape::Flag => "a boolean",
        Shape::Whole | Shape::Count | Shape::Fraction => "a number",
        Shape::Items(_) => "an array",
        _ => "an object",
    }
}

fn wanted(shape: Shape) -> String {
    match shape {
        Shape::Whole => "a whole number".into(),
        Shape::Count => "a whole number, 0 or more".into(),
        Shape::Fraction => "a number from 0 to 1".into(),
        Shape::Date => "a time with seconds and a zone, such as 2026-01-05T10:00:00Z".into(),
        Shape::Base64 => "plain base64".into(),
        Shape::Choice(choices) => format!("one of `{}`", choices.join("`, `")),
        Shape::Items(Shape::Text) => "an array of strings".into(),
        _ => type_of(shape).into(),
    }
}

fn is_date(text: &str) -> bool {
    regex!(r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$").is_match(text)
}

/// As JavaScript's `atob` has it: white space is skipped, and the padding may be left out.
fn is_base64(text: &str) -> bool {
    let (mut digits, mut padding) = (0, 0);
    for byte in text.bytes().filter(|byte| !byte.is_ascii_whitespace()) {
        match byte {
            b'=' => padding += 1,
            b'A'..=b'Z' | b'a'..=b'z' | b'0'..=b'9' | b'+' | b'/' if padding == 0 => digits += 1,
            _ => return false,
        }
    }
    matches!((digits % 4, padding), (0 | 2 | 3, 0) | (2, 2) | (3, 1))
}

#[cfg(test)]
mod tests {
    use base64::Engine;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::util::testing::seeded())]

        #[test]
        fn base64_passes_with_or_without_padding_but_not_as_a_data_url(bytes: Vec<u8>) {
            let text = base64::engine::general_purpose::STANDARD.encode(bytes);
            let url = format!("data:;base64,{text}");
            prop_assert!(is_base64(&text) && is_base64(text.trim_end_matches('=')));
            prop_assert!(!is_base64(&url));
        }
    }
}
