//! Building the plainest value that a schema accepts. It names no real host.

use serde_json::{Map, Value, json};

use super::harmless::Parameter;
use super::parameters::Flat;
use super::policy::is_harmless;
use super::{harvest, pattern, plain_files, statements};
use crate::classify::parameter::Role;
use crate::model::evidence::MARKER;
use crate::model::lazy_pattern;
use crate::model::schema::{self, Document};
use crate::util::text::{among, regex, words};
use crate::util::{hash, json};

const HOST: &str = "mcpcheck.invalid";
/// How many values one call's arguments may hold.
const BUDGET: usize = 2_000;

pub struct Builder<'a, 'b> {
    document: &'b Document<'a>,
    /// Whether to prefer defaults and examples to values made from the constraints.
    use_hints: bool,
    /// Which branch of each `anyOf` and `oneOf` to take.
    branch: usize,
    budget: usize,
    /// The tool's name, if the values are to be traced to its requests.
    traced: Option<&'b str>,
}

impl<'a, 'b> Builder<'a, 'b> {
    /// Arguments with only the required parameters, the likeliest to be accepted first.
    pub fn candidates(document: &'b Document<'a>) -> impl Iterator<Item = Value> {
        [(true, 0), (false, 0), (true, 1), (false, 2)].into_iter().filter_map(
            move |(use_hints, branch)| {
                Self { document, use_hints, branch, budget: BUDGET, traced: None }
                    .value("", document.root, 0)
                    .filter(Value::is_object)
            },
        )
    }

    /// The plainest value for one parameter.
    pub fn one(document: &'b Document<'a>, name: &str, schema: &'a Value) -> Option<Value> {
        Self { document, use_hints: true, branch: 0, budget: BUDGET, traced: None }
            .value(name, schema, 1)
    }

    /// A value for one parameter of `tool` that no other has, wherever the schema leaves a choice. It is
    /// for the sandbox alone.
    pub fn traceable(
        document: &'b Document<'a>,
        tool: &'b str,
        name: &str,
        schema: &'a Value,
    ) -> Option<Value> {
        Self { document, use_hints: false, branch: 0, budget: BUDGET, traced: Some(tool) }
            .value(name, schema, 1)
    }

    /// Six hexadecimal digits that stand for a parameter of the traced tool.
    fn mark(&self, name: &str) -> Option<String> {
        Some(hash::digest(&[self.traced?, name])[..6].to_owned())
    }

    /// A number of four digits for an id, which has no bounds to keep.
    fn traceable_id(&self, name: &str, flat: &Flat) -> Option<Value> {
        let is_id = words(name).last().is_some_and(|last| among(last, "id ids iid number"));
        let is_free = ["maximum", "exclusiveMaximum", "multipleOf"]
            .iter()
            .all(|key| flat.get(key).as_f64().is_none_or(|most| most > 1e4));
        let mark = u32::from_str_radix(&self.mark(name).filter(|_| is_id && is_free)?, 16).ok()?;
        Some(json!(1_000 + mark % 9_000))
    }

    fn traceable_text(&self, name: &str, place: Option<Role>, description: &str) -> Option<String> {
        let marker = format!("{MARKER}{}", self.mark(name)?);
        Some(match place {
            Some(Role::Url) => format!("https://{marker}.test/"),
            Some(Role::Host) => format!("{marker}.test"),
            Some(Role::Email) => format!("{marker}@{HOST}"),
            Some(Role::File) => format!("{marker}.txt"),
            Some(Role::Folder) if !plain_files::takes_a_folder(self.traced?, &words(name)) => {
                marker
            }
            None if words(name).last().is_some_and(|last| last == "query")
                && description.contains("SQL") =>
            {
                format!("SELECT '{marker}'")
            }
            None if among(by_name(name), "test 1") && !description.contains("YYYY") => marker,
            _ => return None,
        })
    }

    fn value(&mut self, name: &str, schema: &'a Value, depth: usize) -> Option<Value> {
        self.budget = self.budget.checked_sub(1).filter(|_| depth < 16)?;
        let flat = Flat::new(self.document, schema, self.branch);
        if let Some(constant) = flat.0.iter().find_map(|layer| layer.get("const")) {
            return Some(constant.clone());
        }
        let place = flat.role(name).filter(|role| role.is_place());
        let is_remote = matches!(place, Some(Role::Url | Role::Host | Role::Email));
        let hints = [flat.get("default")]
            .into_iter()
            .chain(json::items(flat.get("examples")))
            .chain([flat.get("example")]);
        let mut hints = hints.filter(|hint| {
            self.use_hints && depth > 0 && !is_remote && !hint.is_null() && !hint.is_object()
        });
        let mut choices = json::items(flat.get("enum")).iter().filter(|choice| !choice.is_null());
        let parameter = Parameter::new(self.document, name, schema);
        let is_safe = |value: &&Value| {
            let is_write = value.as_str().is_some_and(|text| {
                statements::is_a_write(text) || name == "sql" && !statements::only_reads(text)
            });
            is_harmless(value) && parameter.allows(value, true) && !is_write
        };
        let choice =
            hints.find(is_safe).or_else(|| choices.clone().find(is_safe)).or(choices.next());
        // A mode in free text must be one that the description offers.
        let description = flat.get("description").as_str().unwrap_or_default();
        let in_prose = || {
            let is_needed = flat.kind() == "string" && !parameter.takes_any_value(true);
            let offered = harvest::offered_in(if is_needed { description } else { "" });
            offered.into_iter().map(Value::from).find(|value| is_safe(&value))
        };
        if let Some(choice) = choice.cloned().or_else(in_prose) {
            return Some(choice);
        }
        let kind =
            flat.0.iter().flat_map(|layer| schema::types(layer)).find(|kind| *kind != "null");
        match kind {
            Some("object") => self.object(&flat, depth),
            None if depth == 0 || flat.get("properties").is_object() => self.object(&flat, depth),
            Some("array") => self.array(name, &flat, depth),
            Some(kind @ ("integer" | "number")) => {
                self.traceable_id(name, &flat).or_else(|| number(&flat, kind == "integer"))
            }
            Some("boolean") => {
                let is_allowed = |is_on: &bool| parameter.allows(&(*is_on).into(), true);
                Some([false, true].into_iter().find(is_allowed).unwrap_or(false).into())
            }
            None if flat.get("type") == "null" => Some(Value::Null),
            _ => self.string(name, place, &flat).map(Value::from),
        }
    }

    fn object(&mut self, flat: &Flat<'a>, depth: usize) -> Option<Value> {
        let mut object = Map::new();
        for name in flat.0.iter().flat_map(|layer| json::strings(&layer["required"])) {
            let schema = flat
                .0
                .iter()
                .find_map(|layer| layer["properties"].get(name))
                .unwrap_or(&Value::Null);
            object.insert(name.to_owned(), self.value(name, schema, depth + 1)?);
        }
        Some(object.into())
    }

    fn array(&mut self, name: &str, flat: &Flat<'a>, depth: usize) -> Option<Value> {
        let tuple = [flat.get("prefixItems"), flat.get("items")]
            .into_iter()
            .find_map(Value::as_array)
            .map_or(&[][..], Vec::as_slice);
        // One item exercises more than none, but a recursive schema has to end.
        let wanted = tuple.len().max(usize::from(depth < 5)) as u64;
        let length = wanted
            .max(flat.get("minItems").as_u64().unwrap_or(0))
            .min(flat.get("maxItems").as_u64().unwrap_or(u64::MAX));
        let mut items = Vec::new();
        for index in 0..length as usize {
            let schema = tuple.get(index).unwrap_or(flat.get("items"));
            let mut item = self.value(name, schema, depth + 1)?;
            if index > 0 && flat.get("uniqueItems") == true {
                item = match (json::items(&schema["enum"]).get(index), item) {
                    (Some(choice), _) => choice.clone(),
                    (_, Value::String(text)) => format!("{text}{index}").into(),
                    (_, item) => item
                        .as_i64()
                        .map_or(item, |number| number.saturating_add(index as i64).into()),
                };
            }
            items.push(item);
        }
        Some(items.into())
    }

    fn string(&self, name: &str, place: Option<Role>, flat: &Flat) -> Option<String> {
        let bound = |key| flat.get(key).as_u64().map(|length| length as usize);
        let (shortest, longest) =
            (bound("minLength").unwrap_or(0), bound("maxLength").unwrap_or(usize::MAX));
        let description = flat.get("description").as_str().unwrap_or_default();
        let traceable = self.traceable_text(name, place, description);
        let mut text = match (flat.get("format").as_str().and_then(by_format), place) {
            (Some(text), _) => text.to_owned(),
            _ if let Some(text) = traceable => text,
            (_, Some(Role::Url)) => format!("https://{HOST}/"),
            (_, Some(Role::Host)) => HOST.to_owned(),
            (_, Some(Role::Email)) => format!("probe@{HOST}"),
            (_, Some(Role::Folder)) => ".".to_owned(),
            (_, Some(Role::File)) => "mcpcheck-probe.txt".to_owned(),
            _ => by_description(description)
                .filter(|_| self.use_hints || self.traced.is_some())
                .unwrap_or_else(|| by_name(name))
                .to_owned(),
        };
        if let Some(pattern) = flat.get("pattern").as_str() {
            let fits = (shortest..=longest).contains(&text.chars().count())
                && lazy_pattern::matches(&json!(pattern), &json!(text));
            if fits {
                return Some(text);
            }
            // A host that is made to fit a pattern could be somebody's.
            let is_remote = matches!(place, Some(Role::Url | Role::Host | Role::Email));
            return pattern::example(pattern, shortest.max(1))
                .filter(|made| !is_remote || !made.contains('.') || made.contains(".invalid"));
        }
        if shortest > 100_000 {
            return None;
        }
        text.extend(std::iter::repeat_n('a', shortest.saturating_sub(text.chars().count())));
        Some(text.chars().take(longest).collect())
    }
}

/// The allowed number nearest to 1, which is small enough for a count, a page or a delay.
fn number(flat: &Flat, is_integer: bool) -> Option<Value> {
    let get = |keyword| flat.get(keyword).as_f64();
    let low =
        get("minimum").into_iter().chain(get("exclusiveMinimum")).fold(f64::NEG_INFINITY, f64::max);
    let high =
        get("maximum").into_iter().chain(get("exclusiveMaximum")).fold(f64::INFINITY, f64::min);
    let step = get("multipleOf").filter(|step| *step > 0.0);
    let unit = step.unwrap_or(1.0);
    let near = (1f64.max(low).min(high) / unit).ceil();
    let between = step.is_none().then_some(low / 2.0 + high / 2.0);
    let is_open = |keyword, edge: f64, value: f64| {
        value == edge && (get(keyword) == Some(edge) || flat.get(keyword) == true)
    };
    let value = [0.0, 1.0, -1.0, -2.0, 2.0, 3.0]
        .into_iter()
        .map(|offset| (near + offset) * unit)
        .chain(between)
        .find(|value| {
            (low..=high).contains(value)
                && !is_open("exclusiveMinimum", low, *value)
                && !is_open("exclusiveMaximum", high, *value)
                && (!is_integer || value.fract() == 0.0)
        })?;
    Some(if value.fract() == 0.0 && value.abs() < 9e15 {
        json!(value as i64)
    } else {
        json!(value)
    })
}

fn by_format(format: &str) -> Option<&'static str> {
    Some(match format {
        "date" => "2024-01-15",
        "date-time" => "2024-01-15T12:00:00Z",
        "time" => "12:00:00Z",
        "duration" => "PT1S",
        "uuid" => "00000000-0000-4000-8000-000000000001",
        // Reserved for documentation, and never routed.
        "ipv4" => "192.0.2.1",
        "ipv6" => "2001:db8::1",
        "json-pointer" => "/a",
        "byte" | "base64" => "dGVzdA==",
        _ => return None,
    })
}

/// The single word or format that a description offers as an example.
fn by_description(description: &str) -> Option<&str> {
    let example =
        regex!(r#"(?ia)(?:e\.g\.|example|such as)[,:]? +['"`]([\w][\w/:.+-]{0,40})['"`]"#)
            .captures(description);
    let example = example.and_then(|groups| groups.get(1)).map(|example| example.as_str());
    let formats = [("YYYY-MM-DD", "2024-01-15"), ("HH:MM", "12:00")];
    example.filter(|example| is_harmless(&json!(example))).or_else(|| {
        formats.into_iter().find(|(mark, _)| description.contains(mark)).map(|(_, text)| text)
    })
}

fn by_name(name: &str) -> &'static str {
    let mut words = words(name);
    // `date_from` is a date.
    words.pop_if(|last| ["from", "to", "start", "end"].contains(&last.as_str()));
    match words.last().map_or("", String::as_str) {
        "timezone" | "tz" => "UTC",
        "date" => "2024-01-15",
        "language" | "lang" | "locale" => "en",
        "sql" => "SELECT 1",
        "revision" | "rev" | "ref" => "HEAD",
        "id" => "1",
        _ => "test",
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn build(property: &Value) -> Value {
        let schema = json!({"type": "object", "properties": {"p": property}, "required": ["p"], "$defs": {"n": {"type": "integer", "minimum": 5}}});
        Builder::candidates(&Document::new(&schema)).next().unwrap()["p"].take()
    }

    #[test]
    fn follows_the_schema() {
        for (property, expected) in [
            (json!({"type": "string", "enum": ["delete", "list"]}), json!("list")),
            (json!({"type": "string", "examples": ["DROP TABLE users"]}), json!("test")),
            (json!({"type": "string", "const": "c", "default": "d"}), json!("c")),
            (json!({"type": "string", "enum": ["a", "b"], "default": "b"}), json!("b")),
            (json!({"anyOf": [{"type": "null"}, {"$ref": "#/$defs/n"}]}), json!(5)),
            (json!({"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}), json!(0.5)),
            (
                json!({"type": "array", "minItems": 2, "uniqueItems": true, "items": {"type": "integer"}}),
                json!([1, 2]),
            ),
            (
                json!({"type": "string", "description": "A zone, e.g. 'Asia/Tokyo'"}),
                json!("Asia/Tokyo"),
            ),
            (
                json!({"type": "string", "format": "uri", "default": "https://example.com"}),
                json!("https://mcpcheck.invalid/"),
            ),
            (json!({"type": "string", "examples": ["db.example.com:5432"]}), json!("test")),
            (json!({"type": "string", "default": "db-prod:5432"}), json!("test")),
            (json!({"type": "string", "description": "Such as 'shop.co.uk'"}), json!("test")),
        ] {
            assert_eq!(build(&property), expected, "{property}");
        }
    }

    proptest! {
        #![proptest_config(crate::util::testing::seeded())]

        #[test]
        fn integers_keep_their_bounds(low in -50i64..50, span in 8i64..40, step in 1i64..7) {
            let property = json!({"type": "integer", "exclusiveMinimum": low, "maximum": low + span, "multipleOf": step});
            prop_assert!(jsonschema::validator_for(&property).unwrap().is_valid(&build(&property)));
        }

        #[test]
        fn any_schema_gives_small_arguments(schema in crate::util::testing::any_json()) {
            let schema = json!({"properties": {"a": schema}, "required": ["a"]});
            for arguments in Builder::candidates(&Document::new(&schema)) {
                prop_assert!(arguments.get("a").is_some() && arguments.to_string().len() < 1 << 20);
            }
        }
    }
}
