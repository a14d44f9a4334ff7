//! Builds the fullest value that a schema describes, and lists the other values that it allows.

use serde_json::{Map, Value, json};

use super::schema::Schema;
use crate::gather::probes::pattern;
use crate::model::evidence::{Latitude, MADE_UP, ReplyChange, plain};
use crate::util::data::sandbox::{COMPLAINTS, NEXT_PAGE, SUCCESSES};
use crate::util::json;
use crate::util::text::{among, words};

/// How deep optional fields are filled in where no example has them, and how deep any is.
const OPTIONAL_DEPTH: usize = 4;
const DEPTH: usize = 12;
const VALUES: usize = 3_000;
const VARIANTS: usize = 3;

pub struct Builder<'a> {
    /// What the request sent, by name.
    sent: &'a Map<String, Value>,
    pub changes: Vec<ReplyChange>,
    /// The named schemas around the value that is being built.
    around: Vec<&'a str>,
    values: usize,
}

/// Where a value lies in the reply.
#[derive(Clone, Default)]
pub struct Place {
    pointer: String,
    name: String,
    /// How many objects lie around it.
    depth: usize,
}

impl<'a> Builder<'a> {
    pub fn new(sent: &'a Map<String, Value>) -> Self {
        Self { sent, changes: Vec::new(), around: Vec::new(), values: 0 }
    }

    fn allow(
        &mut self,
        latitude: Latitude,
        place: &Place,
        value: Option<Value>,
    ) -> &mut ReplyChange {
        let owner = self.around.last().map(|name| name.to_string());
        self.changes.push_mut(ReplyChange {
            latitude,
            pointer: place.pointer.clone(),
            value,
            depth: place.depth,
            owner,
            is_doubtful: false,
        })
    }

    /// `example` is what an example of something around it has in this place.
    pub fn build(&mut self, schema: &Schema<'a>, example: &Value, place: &Place) -> Value {
        self.values += 1;
        if place.pointer.matches('/').count() > DEPTH || self.values > VALUES {
            return example.clone();
        }
        let mut variants = schema.variants();
        if !variants.is_empty() {
            variants.sort_by_cached_key(|own| std::cmp::Reverse(likeness(own, example)));
            let value = self.build(&variants[0], example, place);
            for other in variants.iter().skip(1).take(if place.depth < OPTIONAL_DEPTH {
                VARIANTS
            } else {
                0
            }) {
                let known = self.changes.len();
                let other = self.build(other, &Value::Null, place);
                self.changes.truncate(known);
                self.allow(Latitude::Variant, place, Some(other));
            }
            return value;
        }
        let own =
            [example, schema.get("example"), &schema.get("examples")[0], schema.get("default")];
        let example = own
            .into_iter()
            .find(|own| !own.is_null() && schema.admits_type_of(own))
            .unwrap_or(&Value::Null);
        match schema.types().first().copied() {
            _ if !schema.get("const").is_null() => schema.get("const").clone(),
            Some("object") => self.object(schema, example, place),
            Some("array") => self.array(schema, example, place),
            kind => self.scalar(schema, kind, example, place),
        }
    }

    fn object(&mut self, schema: &Schema<'a>, example: &Value, place: &Place) -> Value {
        let (required, properties) = (schema.required(), schema.properties());
        let is_closed = schema.get("additionalProperties") == false;
        let undescribed = json::members(example)
            .filter(|(key, _)| !is_closed && properties.iter().all(|(name, _)| name != key));
        let undescribed: Vec<_> =
            undescribed.map(|(key, value)| (key.clone(), value.clone())).collect();
        let mut object = Map::new();
        self.around.extend(schema.name);
        for (name, own) in &properties {
            let inner = Place {
                pointer: json::child(&place.pointer, name),
                name: name.to_string(),
                depth: place.depth + 1,
            };
            let (is_required, is_shown) =
                (required.contains(&name.as_str()), !example[name].is_null());
            let nested = [own.name, own.child(own.get("items")).name];
            let is_endless = nested.iter().flatten().any(|name| self.around.contains(name))
                || place.depth >= OPTIONAL_DEPTH && !is_shown;
            // A reply with an `error` in it is no success.
            let is_a_complaint =
                among(&format!("{}s", words(name).concat().trim_end_matches('s')), COMPLAINTS);
            let is_unwanted = is_endless || is_a_complaint && !is_shown;
            let tag = schema.tag().filter(|(field, _)| {
                field == name
                    && !is_shown
                    && own.get("enum").is_null()
                    && own.get("const").is_null()
            });
            let value = match () {
                () if let Some((_, value)) = tag => value.into(),
                () if own.get("writeOnly") == true || is_unwanted && !is_required => continue,
                () if is_unwanted && own.is_nullable() => Value::Null,
                () if is_unwanted && own.types() == ["array"] => json!([]),
                () => {
                    let is_paging = NEXT_PAGE.is_match(name);
                    if own.is_nullable() {
                        self.allow(
                            if is_paging { Latitude::LastPage } else { Latitude::Null },
                            &inner,
                            Some(Value::Null),
                        );
                    }
                    if !is_required {
                        // A description that requires nothing has not said what is optional.
                        self.allow(
                            if is_paging { Latitude::LastPage } else { Latitude::Absent },
                            &inner,
                            None,
                        )
                        .is_doubtful = required.is_empty() && !is_paging;
                    }
                    self.build(own, &example[name], &inner)
                }
            };
            object.insert(name.to_string(), value);
        }
        self.around.truncate(self.around.len() - usize::from(schema.name.is_some()));
        object.extend(undescribed);
        let values = schema.get("additionalProperties");
        if object.is_empty()
            && json::members(values).next().is_some()
            && place.depth < OPTIONAL_DEPTH
        {
            let inner = Place {
                pointer: json::child(&place.pointer, MADE_UP),
                name: String::new(),
                depth: place.depth + 1,
            };
            object.insert(MADE_UP.into(), self.build(&schema.child(values), &Value::Null, &inner));
        }
        object.into()
    }

    fn array(&mut self, schema: &Schema<'a>, example: &Value, place: &Place) -> Value {
        let least = schema.get("minItems").as_u64().unwrap_or(0);
        if let Some(each) = schema.get("prefixItems").as_array() {
            let item = |(at, own)| {
                let place = Place { pointer: format!("{}/{at}", place.pointer), ..place.clone() };
                self.build(&schema.child(own), &example[at], &place)
            };
            return each.iter().enumerate().map(item).collect();
        }
        // An item of no known kind may be a pair or a row, which only an example shows.
        let items = schema.child(schema.get("items"));
        let is_vague = items.types().is_empty() && items.variants().is_empty();
        if is_vague && example.is_array() || schema.get("maxItems") == 0 {
            return json::items(example).into();
        } else if least == 0 {
            self.allow(Latitude::EmptyList, place, Some(json!([])));
        }
        let first = Place { pointer: format!("{}/0", place.pointer), ..place.clone() };
        if items.is_nullable() {
            self.allow(Latitude::Null, &first, Some(Value::Null));
        }
        let item = self.build(&items, &example[0], &first);
        vec![item; least.clamp(1, 8) as usize].into()
    }

    fn scalar(&self, schema: &Schema, kind: Option<&str>, example: &Value, place: &Place) -> Value {
        let choices = json::items(schema.get("enum"));
        let is_allowed = |value: &Value| {
            !value.is_null()
                && schema.admits_type_of(value)
                && (choices.is_empty() || choices.contains(value))
        };
        // The record that was asked for or written comes back with the values that were sent.
        let sent = self.sent.get(&place.name).filter(|_| {
            place.depth == 1 || place.pointer.starts_with("/data/") && place.depth == 2
        });
        let forms = sent
            .into_iter()
            .flat_map(|sent| [Some(sent.clone()), plain(sent).parse::<i64>().ok().map(Value::from)])
            .flatten();
        let echo = forms.filter(|_| {
            schema.get("format").as_str().and_then(by_format).is_none()
                && schema.get("pattern").is_null()
        });
        if let Some(value) =
            echo.chain([example.clone()]).chain(choices.iter().cloned()).find(is_allowed)
        {
            return value;
        }
        match kind {
            Some("boolean") => among(&place.name, SUCCESSES).into(),
            Some("integer" | "number") => {
                let bound = |keyword| schema.get(keyword).as_f64();
                let least = bound("minimum")
                    .or(bound("exclusiveMinimum").map(|own| own + 1.0))
                    .unwrap_or(1.0);
                (least.max(1.0).min(bound("maximum").unwrap_or(f64::MAX)).ceil() as i64).into()
            }
            _ if let Some(text) =
                schema.get("pattern").as_str().and_then(|own| pattern::example(own, 1)) =>
            {
                text.into()
            }
            _ => {
                let by_name = if place.name.ends_with("_at") {
                    "date-time"
                } else if place.name.to_lowercase().ends_with("url") {
                    "uri"
                } else {
                    ""
                };
                by_format(schema.get("format").as_str().unwrap_or(by_name))
                    .unwrap_or(MADE_UP)
                    .into()
            }
        }
    }
}

/// How well an example fits one variant.
fn likeness(schema: &Schema, example: &Value) -> (bool, bool, usize) {
    let properties = schema.properties();
    let is_refused = |(name, own): &(&String, Schema)| {
        let choices: Vec<_> = json::items(own.get("enum"))
            .iter()
            .chain(Some(own.get("const")).filter(|own| !own.is_null()))
            .collect();
        example.get(name).is_some_and(|value| !choices.is_empty() && !choices.contains(&value))
    };
    let shared = properties.iter().filter(|(name, _)| example.get(name).is_some()).count();
    (
        example.is_null() || schema.admits_type_of(example),
        !properties.iter().any(is_refused),
        shared,
    )
}

fn by_format(format: &str) -> Option<&'static str> {
    Some(match format {
        "date" => "2024-01-15",
        "date-time" => "2024-01-15T12:00:00Z",
        "time" => "12:00:00Z",
        "duration" => "PT1S",
        "uuid" => "00000000-0000-4000-8000-000000000001",
        "uri" | "url" | "uri-reference" | "uri-template" => "https://standin.test/",
        "email" => "standin@standin.test",
        "hostname" => "standin.test",
        "ipv4" => "192.0.2.1",
        "ipv6" => "2001:db8::1",
        "byte" => "c3RhbmRpbg==",
        "int32" | "int64" | "uint64" | "decimal" => "1",
        _ => return None,
    })
}
