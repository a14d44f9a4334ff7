//! What the shape of an object says of its properties.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use regex::Regex;
use serde_json::Value;

use super::{Budget, Schemas, Shape, spell};
use crate::judge::compare::patterns;
use crate::model::schema::Document;
use crate::util::json;

#[derive(Clone, Default)]
pub struct Members<'a> {
    pub declared: BTreeMap<&'a str, Vec<&'a Value>>,
    pub required: BTreeSet<&'a str>,
    /// What is required whichever of `alternatives` a value meets.
    pub always_required: BTreeSet<&'a str>,
    /// The rest of each required set, where a union offers several for the same properties.
    pub alternatives: Rc<[BTreeSet<&'a str>]>,
    /// The properties that can have one value only, with that value.
    pub tags: BTreeMap<&'a str, String>,
    catch_alls: Vec<CatchAll<'a>>,
}

/// A layer that also speaks of properties that it does not declare.
#[derive(Clone)]
struct CatchAll<'a> {
    layer: &'a Value,
    patterns: Vec<(Regex, &'a Value)>,
}

impl<'a> Members<'a> {
    pub(super) fn new(document: &'a Document<'a>, layers: &[&'a Value], budget: &Budget) -> Self {
        let mut members = Self::default();
        for &layer in layers {
            for (name, schema) in json::members(&layer["properties"]) {
                members.declared.entry(name).or_default().push(schema);
            }
            members.required.extend(json::strings(&layer["required"]));
            let patterns: Vec<_> = json::members(&layer["patternProperties"])
                .take_while(|_| budget.spend(100))
                .filter_map(|(pattern, schema)| Some((patterns::compile(pattern)?, schema)))
                .collect();
            if !patterns.is_empty() || layer.get("additionalProperties").is_some() {
                members.catch_alls.push(CatchAll { layer, patterns });
            }
        }
        budget.spend(members.required.len() + members.declared.len() * members.catch_alls.len());
        for (name, all) in &members.declared {
            let layers = Schemas { document, all: all.clone() }.layers(budget);
            members.tags.extend(only_value(&layers).map(|value| (*name, spell(value))));
        }
        members.always_required.clone_from(&members.required);
        members
    }

    /// Whether it declares or requires `name`.
    pub fn names(&self, name: &str) -> bool {
        self.declared.contains_key(name) || self.required.contains(name)
    }
}

fn only_value<'a>(layers: &[&'a Value]) -> Option<&'a Value> {
    layers.iter().find_map(|layer| match json::items(&layer["enum"]) {
        [only] => Some(only),
        _ => layer.get("const"),
    })
}

/// Tells the shapes that differ only in what they require about each other.
pub(super) fn share_required(shapes: &mut [Shape]) {
    let mut groups = HashMap::<_, Vec<&mut Members>>::new();
    for shape in shapes.iter_mut().filter(|shape| shape.kind == "object") {
        let names: Vec<_> = shape.members.declared.keys().copied().collect();
        groups.entry((names, shape.members.tags.clone())).or_default().push(&mut shape.members);
    }
    for group in groups.into_values().filter(|group| group.len() > 1) {
        let sets = group.iter().map(|members| members.required.clone());
        let common = sets.reduce(|a, b| &a & &b).unwrap_or_default();
        let alternatives: Rc<[_]> = group.iter().map(|own| &own.required - &common).collect();
        for members in group {
            members.always_required.clone_from(&common);
            members.alternatives = Rc::clone(&alternatives);
        }
    }
}

impl<'a> Shape<'a> {
    /// What applies to the property `name`, declared or not.
    pub fn property(&self, name: &str) -> Schemas<'a> {
        let mut all = self.members.declared.get(name).cloned().unwrap_or_default();
        for CatchAll { layer, patterns } in &self.members.catch_alls {
            let matching = patterns.iter().filter(|(pattern, _)| pattern.is_match(name));
            let matching: Vec<_> = matching.map(|(_, schema)| *schema).collect();
            if matching.is_empty() && layer["properties"].get(name).is_none() {
                all.extend(layer.get("additionalProperties"));
            }
            all.extend(matching);
        }
        self.schemas(if all.is_empty() { self.get("unevaluatedProperties") } else { all })
    }

    /// What applies to a property that is neither declared nor matched by a pattern.
    pub fn rest(&self) -> Schemas<'a> {
        let all = self.get("additionalProperties");
        self.schemas(if all.is_empty() { self.get("unevaluatedProperties") } else { all })
    }

    pub fn is_closed(&self) -> bool {
        self.rest().all.contains(&&Value::Bool(false))
    }

    /// Whether it is meant to take any keys: a dictionary, and not a model that has lost its fields.
    pub fn is_free_form(&self) -> bool {
        let is_said = self.get("properties").is_empty() || !self.rest().all.is_empty();
        is_said && self.members.declared.is_empty() && !self.is_closed()
    }
}
