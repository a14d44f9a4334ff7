//! The parameters of a tool, nested ones too, as slots in which a value can be set.

use serde_json::{Value, json};

use crate::classify::parameter::{self, Role};
use crate::model::schema::{self, Document};
use crate::util::json;
use crate::util::text::{among, words};

/// The most slots of one tool that are looked at.
const MOST: usize = 64;

/// Schemas that all apply to one value.
pub struct Flat<'a>(pub Vec<&'a Value>);

impl<'a> Flat<'a> {
    /// `schema` with its references, and this `branch` of each `anyOf` and `oneOf`.
    pub fn new(document: &Document<'a>, schema: &'a Value, branch: usize) -> Self {
        let mut flat = Self(Vec::new());
        flat.add(document, schema, branch, 0);
        flat
    }

    fn add(&mut self, document: &Document<'a>, schema: &'a Value, branch: usize, depth: usize) {
        for (_, layer) in document.layers("", schema, &["allOf"]) {
            self.0.push(layer);
            for keyword in ["anyOf", "oneOf"] {
                let branches: Vec<_> = json::items(&layer[keyword])
                    .iter()
                    .filter(|branch| branch["type"] != "null")
                    .collect();
                if let Some(chosen) = branches
                    .get(branch)
                    .or(branches.first())
                    .filter(|_| depth < 4 && self.0.len() < 64)
                {
                    self.add(document, chosen, branch, depth + 1);
                }
            }
        }
    }

    pub fn get(&self, keyword: &str) -> &'a Value {
        self.0.iter().find_map(|layer| layer.get(keyword)).unwrap_or(&Value::Null)
    }

    /// The role of a parameter of this name. A place that any layer names comes first.
    pub fn role(&self, name: &str) -> Option<Role> {
        let roles = self.0.iter().filter_map(|layer| parameter::role(name, layer));
        roles.min_by_key(|role| !role.is_place())
    }

    /// Its first type other than null; empty if it has none.
    pub fn kind(&self) -> &'a str {
        self.0
            .iter()
            .flat_map(|layer| schema::types(layer))
            .find(|kind| *kind != "null")
            .unwrap_or_default()
    }
}

/// A parameter that takes a string, a number or a boolean, or a list of those.
pub struct Slot<'a> {
    /// The names that lead to it, its own last.
    path: Vec<&'a str>,
    pub name: &'a str,
    /// The parameter's own schema, as it is written.
    pub schema: &'a Value,
    /// That of one value: for a list, of an item.
    pub flat: Flat<'a>,
    pub description: &'a str,
    pub is_list: bool,
    pub role: Option<Role>,
    /// The words of its name.
    pub words: Vec<String>,
}

impl<'a> Slot<'a> {
    /// Those of the root, and of the objects in it.
    pub fn all(document: &Document<'a>) -> Vec<Self> {
        let mut slots = Vec::new();
        Self::collect(document, &Flat::new(document, document.root, 0), &[], &mut slots);
        slots
    }

    fn collect(
        document: &Document<'a>,
        object: &Flat<'a>,
        path: &[&'a str],
        slots: &mut Vec<Self>,
    ) {
        let properties = object.0.iter().flat_map(|layer| json::members(&layer["properties"]));
        for (name, schema) in properties.take(MOST) {
            let (own, path) = (Flat::new(document, schema, 0), [path, &[name]].concat());
            let (is_list, description) =
                (own.kind() == "array", own.get("description").as_str().unwrap_or_default());
            let role = own.role(name);
            let flat = if is_list { Flat::new(document, own.get("items"), 0) } else { own };
            if slots.len() >= MOST {
                return;
            } else if flat.get("properties").is_object() && !is_list && path.len() < 3 {
                Self::collect(document, &flat, &path, slots);
            } else if !among(flat.kind(), "object array") {
                slots.push(Self {
                    path,
                    name,
                    schema,
                    flat,
                    description,
                    is_list,
                    role,
                    words: words(name),
                });
            }
        }
    }

    /// Its place in the tool's definition.
    pub fn pointer(&self) -> String {
        self.path.iter().fold("/inputSchema".into(), |pointer, name| {
            json::child(&format!("{pointer}/properties"), name)
        })
    }

    pub fn get<'v>(&self, arguments: &'v Value) -> Option<&'v Value> {
        let value = self.path.iter().try_fold(arguments, |value, name| value.get(name))?;
        if self.is_list { value.get(0) } else { Some(value) }
    }

    /// `arguments` with `value` in this slot.
    pub fn set(&self, arguments: &Value, value: &Value) -> Value {
        let mut arguments = arguments.clone();
        let place = self.path.iter().fold(&mut arguments, |place, name| {
            if !place.is_object() {
                *place = json!({});
            }
            &mut place[name]
        });
        *place = if self.is_list { json!([value]) } else { value.clone() };
        arguments
    }

    pub fn choices(&self) -> &'a [Value] {
        json::items(self.flat.get("enum"))
    }

    pub fn is_number(&self) -> bool {
        among(self.flat.kind(), "integer number")
    }

    /// Whether it takes text that the schema does not list.
    pub fn is_text(&self) -> bool {
        matches!(self.flat.kind(), "string" | "")
            && self.choices().is_empty()
            && self.flat.get("const").is_null()
    }

    /// Whether its name, run together, is one of `names`.
    pub fn is_named(&self, names: &str) -> bool {
        among(&self.words.concat(), names)
    }

    pub fn has_word(&self, list: &str) -> bool {
        self.words.iter().any(|word| among(word, list))
    }

    /// Whether it takes words to look for.
    pub fn is_search(&self) -> bool {
        self.is_text()
            && !self.is_place()
            && parameter::takes_a_search(&self.words, self.description)
    }

    /// Whether it could name something outside the server.
    pub fn is_place(&self) -> bool {
        self.role.is_some_and(Role::is_place)
    }

    pub fn is_code(&self) -> bool {
        parameter::takes_code(&self.words, self.description)
    }
}
