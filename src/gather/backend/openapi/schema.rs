//! Reads a schema of any of the three versions, with its references and its `allOf`.

use serde_json::Value;

use super::Description;
use crate::model::schema;
use crate::util::json;

const MOST_LAYERS: usize = 64;

/// The schemas that all apply to one value.
#[derive(Clone)]
pub struct Schema<'a> {
    description: &'a Description,
    layers: Vec<&'a Value>,
    /// The last step of the reference that led to it, if one did.
    pub name: Option<&'a str>,
}

impl<'a> Schema<'a> {
    pub fn new(description: &'a Description, value: &'a Value) -> Self {
        Self { description, layers: Vec::new(), name: None }.and(value)
    }

    fn and(mut self, value: &'a Value) -> Self {
        if !value.is_object()
            || self.layers.len() >= MOST_LAYERS
            || self.layers.iter().any(|own| std::ptr::eq(*own, value))
        {
            return self;
        }
        self.layers.push(value);
        if let Some(reference) = value["$ref"].as_str() {
            self.name = self.name.or(reference.rsplit('/').next());
            let target = self.description.target(reference).unwrap_or(&Value::Null);
            self = self.and(target);
        }
        json::items(&value["allOf"]).iter().fold(self, Self::and)
    }

    pub fn get(&self, keyword: &str) -> &'a Value {
        self.layers.iter().find_map(|layer| layer.get(keyword)).unwrap_or(&Value::Null)
    }

    pub fn child(&self, value: &'a Value) -> Self {
        Self::new(self.description, value)
    }

    /// Its types other than null. Where it names none, its keywords may imply one.
    pub fn types(&self) -> Vec<&'a str> {
        let own = self.layers.iter().map(|layer| {
            Vec::from_iter(schema::types(layer).into_iter().filter(|kind| *kind != "null"))
        });
        let implied = [("properties", "object"), ("items", "array")]
            .into_iter()
            .filter(|(keyword, _)| self.get(keyword).is_object());
        own.into_iter()
            .find(|types| !types.is_empty())
            .unwrap_or_else(|| implied.map(|(_, kind)| kind).collect())
    }

    fn options(&self) -> impl Iterator<Item = (usize, &'a Value)> + '_ {
        let of_layer = |(at, layer): (usize, &&'a Value)| {
            json::items(&layer["oneOf"])
                .iter()
                .chain(json::items(&layer["anyOf"]))
                .map(move |own| (at, own))
        };
        self.layers.iter().enumerate().flat_map(of_layer)
    }

    pub fn is_nullable(&self) -> bool {
        let options = self.options().map(|(_, own)| self.description.resolve(own));
        let all: Vec<_> = self.layers.iter().copied().chain(options).collect();
        let names_null = |own: &&Value| schema::types(own).into_iter().any(|kind| kind == "null");
        // In 3.0 the flag beside an `allOf` is the way to make a reference nullable. In 3.1 all must agree.
        all.iter().any(|own| own["nullable"] == true || own["x-nullable"] == true)
            || all.iter().any(names_null)
                && self.layers.iter().all(|own| own["type"].is_null() || names_null(own))
    }

    /// Itself with each alternative of its first `oneOf` or `anyOf` that is still open.
    pub fn variants(&self) -> Vec<Self> {
        let is_taken = |layer: usize| {
            self.options().any(|(at, option)| {
                at == layer && self.layers.iter().any(|own| std::ptr::eq(*own, option))
            })
        };
        let Some((open, _)) = self
            .options()
            .find(|(at, _)| !is_taken(*at))
            .filter(|_| self.layers.len() < MOST_LAYERS)
        else {
            return Vec::new();
        };
        let options = self.options().filter(|(at, own)| {
            *at == open && own.is_object() && self.description.resolve(own)["type"] != "null"
        });
        options.map(|(_, option)| Self { name: None, ..self.clone() }.and(option)).collect()
    }

    pub fn properties(&self) -> Vec<(&'a String, Self)> {
        let mut all: Vec<(&String, Self)> = Vec::new();
        for (name, value) in
            self.layers.iter().flat_map(|layer| json::members(&layer["properties"]))
        {
            match all.iter_mut().find(|(known, _)| *known == name) {
                Some((_, known)) => *known = known.clone().and(value),
                None => all.push((name, self.child(value))),
            }
        }
        all
    }

    /// The field that tells which variant this is, and its value.
    pub fn tag(&self) -> Option<(&'a str, &'a str)> {
        let (discriminator, name) = (self.get("discriminator"), self.name?);
        let mapped = json::members(&discriminator["mapping"])
            .find(|(_, own)| own.as_str().and_then(|own| own.rsplit('/').next()) == Some(name));
        let is_a_variant = self.options().next().is_some();
        let value = mapped.map(|(value, _)| value.as_str()).or(is_a_variant.then_some(name))?;
        Some((discriminator["propertyName"].as_str()?, value))
    }

    pub fn required(&self) -> Vec<&'a str> {
        self.layers.iter().flat_map(|layer| json::strings(&layer["required"])).collect()
    }

    /// Whether `value`, which is not null, is of one of its types.
    pub fn admits_type_of(&self, value: &Value) -> bool {
        let types = self.types();
        types.is_empty()
            || types.iter().any(|kind| *kind == "file" || schema::is_of_type(value, kind))
    }
}
