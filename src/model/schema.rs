//! Reading JSON Schema: references, types and validation. Nothing is ever fetched.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use jsonschema::{Draft, Validator};
use serde_json::Value;

use crate::util::json;

pub const COMBINATORS: [&str; 3] = ["anyOf", "oneOf", "allOf"];
pub const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];
const SCHEMA_MAPS: [&str; 5] =
    ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];
const SCHEMA_SLOTS: [&str; 15] = [
    "anyOf",
    "oneOf",
    "allOf",
    "items",
    "prefixItems",
    "additionalItems",
    "additionalProperties",
    "contains",
    "not",
    "if",
    "then",
    "else",
    "propertyNames",
    "unevaluatedItems",
    "unevaluatedProperties",
];
const CONDITIONS: [&str; 6] = ["if", "then", "else", "not", "dependentSchemas", "contains"];
/// The longest chain of references and combinators that is followed.
const CHAIN: usize = 64;

/// A schema within a schema.
pub struct Node<'a> {
    pub pointer: String,
    pub value: &'a Value,
    /// The keyword under which it stands; empty for the root.
    pub keyword: &'static str,
    /// It is part of a condition or a negation, and so describes no value of its own.
    pub is_conditional: bool,
}

impl Node<'_> {
    /// The pointer to the top-level definition that holds this node, if one does.
    pub fn definition(&self) -> Option<&str> {
        definition_of(&self.pointer)
    }
}

pub fn definition_of(pointer: &str) -> Option<&str> {
    let rest = DEFINITIONS
        .iter()
        .find_map(|keyword| pointer.strip_prefix('/')?.strip_prefix(keyword)?.strip_prefix('/'))?;
    Some(&pointer[..pointer.len() - rest.len() + rest.find('/').unwrap_or(rest.len())])
}

/// A whole schema, with every schema inside it.
pub struct Document<'a> {
    pub root: &'a Value,
    pub nodes: Vec<Node<'a>>,
    /// The nodes that have an `$id` or an anchor, by the reference that names them.
    named: HashMap<String, usize>,
}

impl<'a> Document<'a> {
    pub fn new(root: &'a Value) -> Self {
        let mut nodes = Vec::new();
        collect(
            Node { pointer: String::new(), value: root, keyword: "", is_conditional: false },
            &mut nodes,
        );
        let mut named = HashMap::new();
        for (index, node) in nodes.iter().enumerate().filter(|(_, node)| node.value.is_object()) {
            for (key, name) in
                json::members(node.value).filter_map(|(key, name)| Some((key, name.as_str()?)))
            {
                match key.as_str() {
                    "$anchor" | "$dynamicAnchor" => named.insert(format!("#{name}"), index),
                    "$id" => named.insert(name.trim_end_matches('#').to_owned(), index),
                    _ => None,
                };
            }
        }
        Self { root, nodes, named }
    }

    /// The pointer to what `reference` names within this document, and the schema there.
    pub fn resolve(&self, reference: &str) -> Option<(String, &'a Value)> {
        let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let fragment = percent_encoding::percent_decode_str(fragment).decode_utf8_lossy();
        let below = |index: usize, path: &str| {
            let base = &self.nodes[index];
            let target = base
                .value
                .pointer(path)
                .filter(|target| target.is_object() || target.is_boolean())?;
            Some((format!("{}{path}", base.pointer), target))
        };
        if !fragment.is_empty() && !fragment.starts_with('/') {
            return below(*self.named.get(&format!("#{fragment}"))?, "");
        }
        if address.is_empty() {
            // Inside an embedded resource, "#" is that resource.
            return below(0, &fragment).or_else(|| {
                self.named
                    .values()
                    .filter_map(|index| below(*index, &fragment))
                    .min_by(|a, b| a.0.cmp(&b.0))
            });
        }
        let is_named = |id: &str| {
            id == address
                || id
                    .strip_suffix(address.trim_start_matches(['.', '/']))
                    .is_some_and(|rest| rest.ends_with('/'))
        };
        below(
            self.named.iter().filter(|(id, _)| is_named(id)).map(|(_, index)| *index).min()?,
            &fragment,
        )
    }

    /// `schema` and all that applies to the same value through `$ref` and the given combinators.
    pub fn layers(
        &self,
        pointer: &str,
        schema: &'a Value,
        combinators: &[&str],
    ) -> Vec<(String, &'a Value)> {
        let mut layers = vec![(pointer.to_owned(), schema)];
        let mut at = 0;
        while let Some((pointer, schema)) = layers.get(at).filter(|_| at < CHAIN) {
            let mut next: Vec<_> = schema["$ref"]
                .as_str()
                .and_then(|reference| self.resolve(reference))
                .into_iter()
                .collect();
            for keyword in combinators {
                let branches = json::items(&schema[keyword]).iter().enumerate().take(4 * CHAIN);
                next.extend(
                    branches
                        .map(|(index, branch)| (format!("{pointer}/{keyword}/{index}"), branch)),
                );
            }
            next.retain(|(_, schema)| {
                !layers.iter().any(|(_, known)| std::ptr::eq(*known, *schema))
            });
            layers.extend(next);
            at += 1;
        }
        layers
    }

    /// Whether the reference at `node` leads back to itself without passing through a value.
    pub fn is_circular(&self, node: &Node<'a>) -> bool {
        let Some((pointer, target)) =
            node.value["$ref"].as_str().and_then(|reference| self.resolve(reference))
        else {
            return false;
        };
        self.layers(&pointer, target, &COMBINATORS)
            .iter()
            .any(|(_, layer)| std::ptr::eq(*layer, node.value))
    }

    /// The pointers to the top-level definitions that the rest of the schema leads to.
    pub fn used_definitions(&self) -> HashSet<String> {
        let mut references: HashMap<Option<&str>, Vec<String>> = HashMap::new();
        for node in &self.nodes {
            let targets = ["$ref", "$dynamicRef"]
                .into_iter()
                .filter_map(|key| self.resolve(node.value[key].as_str()?));
            references.entry(node.definition()).or_default().extend(
                targets.filter_map(|(pointer, _)| definition_of(&pointer).map(str::to_owned)),
            );
        }
        let mut pending = references.remove(&None).unwrap_or_default();
        let mut used = HashSet::new();
        while let Some(definition) = pending.pop() {
            if used.insert(definition.clone()) {
                pending.extend(
                    references.get(&Some(definition.as_str())).into_iter().flatten().cloned(),
                );
            }
        }
        used
    }

    /// A validator of instances; `None` if the schema is itself at fault.
    pub fn validator(&self) -> Option<Validator> {
        self.validator_with_formats(false)
    }

    pub fn validator_with_formats(&self, checks_formats: bool) -> Option<Validator> {
        if self.nodes.len() > 20_000 || self.nodes.iter().any(|node| self.is_circular(node)) {
            return None;
        }
        jsonschema::options()
            .with_keyword("pattern", super::lazy_pattern::keyword)
            .offline()
            .with_draft(dialect(self.root).unwrap_or_default())
            .should_validate_formats(checks_formats)
            .build(self.root)
            .ok()
    }
}

fn collect<'a>(node: Node<'a>, nodes: &mut Vec<Node<'a>>) {
    let (value, pointer, is_conditional) = (node.value, node.pointer.clone(), node.is_conditional);
    nodes.push(node);
    let mut visit = |pointer, value, keyword| {
        let is_conditional = is_conditional || CONDITIONS.contains(&keyword);
        collect(Node { pointer, value, keyword, is_conditional }, nodes);
    };
    for (key, member) in json::members(value) {
        if let Some(&keyword) = SCHEMA_MAPS.iter().find(|keyword| *keyword == key) {
            for (name, value) in json::members(member) {
                visit(json::child(&format!("{pointer}/{key}"), name), value, keyword);
            }
        } else if let Some(&keyword) = SCHEMA_SLOTS.iter().find(|keyword| *keyword == key) {
            match member {
                Value::Array(branches) => {
                    for (index, value) in branches.iter().enumerate() {
                        visit(format!("{pointer}/{key}/{index}"), value, keyword);
                    }
                }
                value => visit(format!("{pointer}/{key}"), value, keyword),
            }
        }
    }
}

/// Every `$ref` within `schema`.
pub fn references(schema: &Value) -> Vec<&str> {
    let (mut found, mut pending) = (Vec::new(), vec![schema]);
    while let Some(value) = pending.pop() {
        found.extend(value["$ref"].as_str());
        pending.extend(json::members(value).map(|(_, member)| member).chain(json::items(value)));
    }
    found
}

/// The dialect that a schema declares; 2020-12 if it declares none, `None` if it is unknown.
pub fn dialect(schema: &Value) -> Option<Draft> {
    let Some(uri) = schema["$schema"].as_str() else { return Some(Draft::Draft202012) };
    let known = [
        ("2020-12", Draft::Draft202012),
        ("2019-09", Draft::Draft201909),
        ("draft-07", Draft::Draft7),
        ("draft-06", Draft::Draft6),
        ("draft-04", Draft::Draft4),
    ];
    known.into_iter().find(|(mark, _)| uri.contains(mark)).map(|(_, draft)| draft)
}

/// Where `schema` breaks the meta-schema of `draft`: a pointer and a reason for each place.
pub fn violations(schema: &Value, draft: Draft) -> Vec<(String, String)> {
    let validator = match draft {
        Draft::Draft4 => jsonschema::draft4::meta::validator(),
        Draft::Draft6 => jsonschema::draft6::meta::validator(),
        Draft::Draft7 => jsonschema::draft7::meta::validator(),
        Draft::Draft201909 => jsonschema::draft201909::meta::validator(),
        _ => jsonschema::draft202012::meta::validator(),
    };
    if validator.is_valid(schema) {
        return Vec::new();
    }
    let mut found = Vec::new();
    for error in validator.iter_errors(schema).take(50) {
        found.push(innermost(&error));
    }
    found.sort();
    found.dedup_by(|a, b| a.0 == b.0);
    found
}

/// The most specific cause of a failed validation.
fn innermost(error: &jsonschema::ValidationError) -> (String, String) {
    let own = (error.instance_path().to_string(), error.masked_with("it").to_string());
    let jsonschema::error::ValidationErrorKind::AnyOf { context } = error.kind() else {
        return own;
    };
    let causes = context.iter().flatten().map(innermost);
    causes.rev().max_by_key(|(pointer, _)| pointer.len()).unwrap_or(own)
}

/// Whether `pattern` is a regular expression as JSON Schema defines them.
pub fn is_valid_pattern(pattern: &str) -> bool {
    static CHECK: LazyLock<Option<Validator>> = LazyLock::new(|| {
        jsonschema::options()
            .with_keyword("pattern", super::lazy_pattern::keyword)
            .should_validate_formats(true)
            .build(&serde_json::json!({"format": "regex"}))
            .ok()
    });
    pattern.len() > 10_000 || CHECK.as_ref().is_none_or(|check| check.is_valid(&pattern.into()))
}

/// The types that a schema names in its own `type`.
pub fn types(schema: &Value) -> Vec<&str> {
    schema["type"].as_str().into_iter().chain(json::strings(&schema["type"])).collect()
}

/// Whether `value` is of the JSON Schema type `name`.
pub fn is_of_type(value: &Value, name: &str) -> bool {
    match name {
        "string" => value.is_string(),
        "integer" => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        "number" => value.is_number(),
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        "null" => value.is_null(),
        _ => true,
    }
}

/// The parameter that a pointer into a schema leads through, such as `filter.tags[]`.
pub fn path_of(pointer: &str) -> String {
    let mut path = String::new();
    let mut steps = pointer.split('/');
    while let Some(step) = steps.next() {
        match step {
            "properties" | "$defs" | "definitions" => {
                let Some(name) = steps.next() else { break };
                path += if path.is_empty() { "" } else { "." };
                path += &json::unescape(name);
            }
            "items" | "prefixItems" => path += "[]",
            _ => {}
        }
    }
    path
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn resolves_pointers_anchors_and_ids() {
        let schema = json!({"$defs": {"a b": {"$anchor": "x"}, "c": {"$id": "https://a.invalid/c.json", "$defs": {"d": {}}}}});
        let document = Document::new(&schema);
        let pointer = |reference| document.resolve(reference).map(|(pointer, _)| pointer);
        assert_eq!(pointer("#/$defs/a%20b").unwrap(), "/$defs/a b");
        assert_eq!(pointer("#x").unwrap(), "/$defs/a b");
        assert_eq!(pointer("c.json#/$defs/d").unwrap(), "/$defs/c/$defs/d");
        assert_eq!(pointer("other.json"), None);
    }

    #[test]
    fn recursion_through_a_property_is_not_circular() {
        let schema = json!({"properties": {"child": {"$ref": "#"}, "loop": {"allOf": [{"$ref": "#/properties/loop"}]}}});
        let document = Document::new(&schema);
        let circular: Vec<_> = document
            .nodes
            .iter()
            .filter(|node| document.is_circular(node))
            .map(|node| &node.pointer)
            .collect();
        assert_eq!(circular, ["/properties/loop/allOf/0"]);
    }

    #[test]
    fn patterns_are_those_of_ecmascript() {
        assert!(is_valid_pattern(r"^(?!\.)(?<year>\d{4})\p{L}[\w-]\/$"));
        assert!(!is_valid_pattern("[a-"));
    }
}
