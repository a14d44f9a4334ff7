//! Holds a request to its operation. Values that mcpcheck made up for the call are not the tool's fault.

use serde_json::Value;

use super::Operation;
use super::schema::Schema;
use crate::classify::traffic::markers;
use crate::gather::backend::{Request, header, pairs};
use crate::model::evidence::{Deviation, DeviationKind, MARKER, plain};
use crate::util::json;
use crate::util::text::{among, regex};

const DEPTH: usize = 12;
const MOST: usize = 8;
/// How many variants are compared with a body in all.
const VARIANTS: usize = 2_000;

struct Checker<'a> {
    arguments: &'a Value,
    variants_left: usize,
}

impl Operation<'_> {
    pub(super) fn deviations(&self, request: &Request, arguments: &Value) -> Vec<Deviation> {
        let mut checker = Checker { arguments, variants_left: VARIANTS };
        let mut found = Vec::from_iter(
            (self.value["deprecated"] == true).then(|| at("", DeviationKind::Deprecated)),
        );
        let own: Vec<_> = json::items(&self.value["parameters"])
            .iter()
            .map(|own| self.description.resolve(own))
            .collect();
        let shared =
            json::items(&self.item["parameters"]).iter().map(|own| self.description.resolve(own));
        let shared = shared.filter(|shared| {
            own.iter().all(|own| (&own["name"], &own["in"]) != (&shared["name"], &shared["in"]))
        });
        let (query, form) =
            (request.query(), if request.is_a_form() { pairs(&request.body) } else { Vec::new() });
        let body = self.description.resolve(&self.value["requestBody"]);
        let mut json_body = json::members(&body["content"])
            .find(|(kind, _)| kind.contains("json"))
            .map(|(_, media)| (body, &media["schema"]));
        for parameter in shared.chain(own.iter().copied()) {
            let name = parameter["name"].as_str().unwrap_or_default();
            let schema =
                Schema::new(self.description, parameter.get("schema").unwrap_or(parameter));
            let value = match parameter["in"].as_str().unwrap_or_default() {
                "body" => {
                    json_body = Some((parameter, &parameter["schema"]));
                    continue;
                }
                // An object may be spread over parameters of other names.
                "query" if schema.types() != ["object"] => given(&query, name),
                "formData" if request.is_a_form() => given(&form, name),
                "header" if !among(&name.to_lowercase(), "accept content-type authorization") => {
                    header(&request.headers, &name.to_lowercase()).map(String::from)
                }
                _ => continue,
            };
            match value {
                Some(text) => found.extend(checker.text(&schema, &text, name)),
                None if parameter["required"] == true && schema.get("default").is_null() => {
                    found.push(at(name, DeviationKind::Missing))
                }
                None => {}
            }
        }
        let form_body =
            json::members(&body["content"]).find(|(kind, _)| kind.contains("urlencoded"));
        if let Some((_, media)) = form_body.filter(|_| request.is_a_form() && !form.is_empty()) {
            let schema = Schema::new(self.description, &media["schema"]);
            for (name, own) in schema.properties() {
                let is_due = schema.required().contains(&name.as_str())
                    && own.get("default").is_null()
                    && own.get("readOnly") != true;
                found.extend(match given(&form, name) {
                    Some(text) => checker.text(&own, &text, name),
                    None => is_due.then(|| at(name, DeviationKind::Missing)),
                });
            }
        }
        match (json_body, request.json()) {
            (Some((_, schema)), Some(value)) => {
                found.extend(checker.value(&Schema::new(self.description, schema), &value, "", 0))
            }
            (Some((body, schema)), None) if request.body.is_empty() && body["required"] == true => {
                found.extend(
                    checker
                        .value(
                            &Schema::new(self.description, schema),
                            &serde_json::json!({}),
                            "",
                            0,
                        )
                        .into_iter()
                        .filter(|own| own.kind == DeviationKind::Missing),
                );
            }
            _ => {}
        }
        found.truncate(MOST);
        found
    }
}

/// The value of a parameter. The items of a list may stand under `name[]` or `name[0]`.
fn given(pairs: &[(String, String)], name: &str) -> Option<String> {
    let bare = |name: &str| regex!(r"\[\d*\]$").replace(name, "").into_owned();
    let whole =
        pairs.iter().find(|(own, _)| bare(own) == bare(name)).map(|(_, value)| value.clone());
    // A part shows that it is there, and says nothing of its type.
    let is_a_part =
        |own: &str| own.strip_prefix(&bare(name)).is_some_and(|rest| rest.starts_with('['));
    whole.or_else(|| pairs.iter().any(|(own, _)| is_a_part(own)).then(|| format!("{MARKER}000000")))
}

fn at(field: &str, kind: DeviationKind) -> Deviation {
    Deviation { kind, field: field.trim_start_matches('.').into() }
}

impl Checker<'_> {
    fn was_passed_on(&self, is_it: &dyn Fn(&Value) -> bool) -> bool {
        fn holds(value: &Value, is_it: &dyn Fn(&Value) -> bool) -> bool {
            json::members(value)
                .map(|(_, own)| own)
                .chain(json::items(value))
                .any(|own| is_it(own) || holds(own, is_it))
        }
        holds(self.arguments, is_it)
    }

    /// A value in a query or a header.
    fn text(&self, schema: &Schema, text: &str, name: &str) -> Option<Deviation> {
        if markers(text).next().is_some() || self.was_passed_on(&|own| plain(own) == text) {
            return None;
        }
        let fits = |kind: &&str| match *kind {
            "integer" | "number" => text.parse::<f64>().is_ok(),
            "boolean" => among(&text.to_lowercase(), "true false 1 0") || text.is_empty(),
            _ => true,
        };
        let (types, choices) = (schema.types(), json::items(schema.get("enum")));
        match () {
            () if !types.is_empty() && !types.iter().any(fits) => {
                Some(at(name, DeviationKind::Type(types.join(" or "))))
            }
            () if !choices.is_empty()
                && !text.split(',').all(|part| {
                    choices.iter().any(|own| plain(own).eq_ignore_ascii_case(part))
                }) =>
            {
                Some(at(name, DeviationKind::Choice))
            }
            () => None,
        }
    }

    fn value(
        &mut self,
        schema: &Schema,
        value: &Value,
        field: &str,
        depth: usize,
    ) -> Vec<Deviation> {
        let variants = schema.variants();
        if depth > DEPTH
            || self.variants_left < variants.len()
            || value.is_null() && schema.is_nullable()
        {
            return Vec::new();
        } else if !variants.is_empty() {
            self.variants_left -= variants.len();
            let each = variants.iter().map(|own| self.value(own, value, field, depth + 1));
            // The nearest variant is one of the right type, with the fewest faults.
            return each
                .min_by_key(|found| {
                    (
                        found.iter().any(|own| own.field == field.trim_start_matches('.')),
                        found.len(),
                    )
                })
                .unwrap_or_default();
        }
        let is_made_up = depth > 0 && self.was_passed_on(&|own| own == value);
        let types = schema.types();
        if is_made_up && (value.is_object() || value.is_array()) && schema.admits_type_of(value) {
            return Vec::new();
        } else if value.is_null() && !types.is_empty() {
            return vec![at(field, DeviationKind::Null)];
        } else if !schema.admits_type_of(value) {
            // Text was made up for a parameter that may take a number or JSON just as well.
            let is_its_text = value.as_str().is_some_and(|text| markers(text).next().is_some())
                && !types.contains(&"array");
            return Vec::from_iter(
                (!is_its_text).then(|| at(field, DeviationKind::Type(types.join(" or ")))),
            );
        }
        let choices = json::items(schema.get("enum"));
        let is_free =
            is_made_up || value.as_str().is_some_and(|text| markers(text).next().is_some());
        let mut found = Vec::from_iter(
            (!choices.is_empty() && !choices.contains(value) && !is_free)
                .then(|| at(field, DeviationKind::Choice)),
        );
        for item in json::items(value).iter().take(MOST) {
            found.extend(self.value(
                &schema.child(schema.get("items")),
                item,
                &format!("{field}[]"),
                depth + 1,
            ));
        }
        let (properties, required) =
            (schema.properties(), if value.is_object() { schema.required() } else { Vec::new() });
        for name in required.into_iter().filter(|name| value.get(name).is_none()) {
            let is_the_backend_s = properties.iter().any(|(own, schema)| {
                *own == name && (schema.get("readOnly") == true || !schema.get("default").is_null())
            });
            found.extend(
                (!is_the_backend_s).then(|| at(&format!("{field}.{name}"), DeviationKind::Missing)),
            );
        }
        let is_closed = schema.get("additionalProperties") == false
            && schema.get("patternProperties").is_null();
        for (name, member) in json::members(value) {
            match properties.iter().find(|(own, _)| *own == name) {
                Some((_, own)) => {
                    found.extend(self.value(own, member, &format!("{field}.{name}"), depth + 1))
                }
                None if is_closed && markers(name).next().is_none() => {
                    found.push(at(&format!("{field}.{name}"), DeviationKind::Forbidden))
                }
                None => {}
            }
        }
        found
    }
}
