//! The single values in a call's arguments, however deep, each with its part of the schema.

use serde_json::Value;

use crate::classify::parameter::Role;
use crate::classify::traffic::markers;
use crate::gather::probes::parameters::Flat;
use crate::gather::probes::plan::Plan;
use crate::gather::probes::pool::singulars;
use crate::util::data::stores::{IDS, LOOKUPS, NAMES, TEXTS};
use crate::util::json;
use crate::util::text::{among, any_among};

const MOST: usize = 64;

pub struct Leaf<'a> {
    /// Its place in the arguments.
    pub pointer: String,
    /// That of the nearest member around it, and its singular words.
    pub name: String,
    pub words: Vec<String>,
    pub value: Value,
    pub flat: Flat<'a>,
    pub description: &'a str,
    pub role: Option<Role>,
}

pub fn of<'a>(plan: &Plan<'a>, arguments: &Value) -> Vec<Leaf<'a>> {
    let mut found = Vec::new();
    collect(plan, arguments, (String::new(), "", ""), plan.document.root, &mut found);
    found
}

fn collect<'a>(
    plan: &Plan<'a>,
    value: &Value,
    (pointer, name, about): (String, &str, &'a str),
    schema: &'a Value,
    found: &mut Vec<Leaf<'a>>,
) {
    let flat = Flat::new(&plan.document, schema, 0);
    let description = flat.get("description").as_str().unwrap_or(about);
    match value {
        _ if found.len() >= MOST => {}
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                collect(
                    plan,
                    item,
                    (format!("{pointer}/{index}"), name, description),
                    flat.get("items"),
                    found,
                );
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                let schema = flat
                    .0
                    .iter()
                    .find_map(|layer| layer["properties"].get(key))
                    .unwrap_or(&Value::Null);
                collect(plan, member, (json::child(&pointer, key), key, ""), schema, found);
            }
        }
        _ => {
            let (words, role) = (singulars(name), flat.role(name));
            found.push(Leaf {
                pointer,
                name: name.into(),
                words,
                value: value.clone(),
                flat,
                description,
                role,
            });
        }
    }
}

impl Leaf<'_> {
    pub fn marker(&self) -> Option<&str> {
        markers(self.value.as_str()?).next()
    }

    /// Whether the schema lists its values.
    pub fn is_fixed(&self) -> bool {
        !self.flat.get("enum").is_null() || !self.flat.get("const").is_null()
    }

    pub fn has_word(&self, list: &str) -> bool {
        any_among(&self.words, list)
    }

    fn ends_with(&self, list: &str) -> bool {
        self.words.last().is_some_and(|last| among(last, list))
    }

    pub fn is_id(&self) -> bool {
        self.ends_with(IDS)
    }

    pub fn is_name(&self) -> bool {
        self.ends_with(NAMES)
    }

    pub fn is_text(&self) -> bool {
        self.has_word(TEXTS) && !self.is_id() && !self.is_name() && self.role.is_none()
    }

    /// Whether it takes text that a record holds already.
    pub fn is_lookup(&self) -> bool {
        let is_a_target = self.words.len() > 1 && self.words[0] == "target" && self.is_text();
        self.value.is_string()
            && !self.is_id()
            && !self.is_name()
            && (self.has_word(LOOKUPS) || is_a_target)
    }
}

/// `arguments` with `value` at `pointer`.
pub fn with(arguments: &Value, pointer: &str, value: impl Into<Value>) -> Value {
    let mut arguments = arguments.clone();
    if let Some(place) = arguments.pointer_mut(pointer) {
        *place = value.into();
    }
    arguments
}
