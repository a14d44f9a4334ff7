//! The calls that can be planned from a tool's schema alone.

use jsonschema::Validator;
use serde_json::{Map, Value, json};

use super::arguments::Builder;
use super::harmless::{self, Parameter};
use super::parameters::Slot;
use crate::classify::parameter::{Role, role};
use crate::model::catalog::Tool;
use crate::model::evidence::Purpose;
use crate::model::schema::{self, COMBINATORS, Document};
use crate::util::json;
use crate::util::text::{among, words};

pub struct Plan<'a> {
    pub tool: &'a Tool,
    pub document: Document<'a>,
    pub validator: Validator,
    pub slots: Vec<Slot<'a>>,
    /// The plainest arguments that the schema accepts.
    pub valid: Value,
    /// A call that lacks what is required, and one with a wrong type.
    pub invalid: Vec<(Purpose, Value)>,
}

impl<'a> Plan<'a> {
    pub fn parameter(&self, slot: &Slot<'a>) -> Parameter<'a> {
        Parameter::new(&self.document, slot.name, slot.schema)
    }
}

pub fn new(tool: &Tool) -> Result<Plan<'_>, &'static str> {
    let document = Document::new(tool.input_schema());
    let validator = document.validator().ok_or("its input schema is not valid")?;
    let candidates = || Builder::candidates(&document).filter(|own| validator.is_valid(own));
    let valid = candidates()
        .find(|own| harmless::allows_all(tool, own, &[]))
        .or_else(|| candidates().next());
    let mut valid = valid.ok_or("no valid arguments could be built from its schema")?;
    let layers = document.layers("", document.root, &["allOf"]);
    let properties: Vec<_> =
        layers.iter().flat_map(|(_, layer)| json::members(&layer["properties"])).collect();
    for (name, _) in properties.iter().filter(|(name, schema)| asks_to_wait(name, schema)) {
        let with = |time: Value| {
            let mut arguments = valid.clone();
            arguments[name.as_str()] = time;
            arguments
        };
        valid = [json!(0.01), json!(1)]
            .map(with)
            .into_iter()
            .find(|brief| validator.is_valid(brief))
            .unwrap_or(valid);
    }
    let is_given = |name: &str| valid.get(name).is_some();

    let mut calls = Vec::new();
    // A server that fills in a default has done nothing wrong.
    let has_default = |name: &str| {
        properties.iter().any(|(other, schema)| *other == name && schema.get("default").is_some())
    };
    let takes_any_value = |name: &str| {
        let mut own = properties.iter().filter(|(other, _)| *other == name);
        own.all(|(_, schema)| {
            Parameter::new(&document, name, schema).takes_any_value(is_given(name))
        })
    };
    // A safeguard or an action stays, as a server that checks nothing may act without it.
    let (left_out, kept): (Map<_, _>, Map<_, _>) = json::members(&valid)
        .map(|(name, value)| (name.clone(), value.clone()))
        .partition(|(name, _)| takes_any_value(name));
    let missing: Vec<_> = left_out.keys().filter(|name| !has_default(name)).cloned().collect();
    let kept = Value::from(kept);
    if !missing.is_empty() && !validator.is_valid(&kept) {
        calls.push((Purpose::Missing(missing), kept));
    }
    let wrong = properties.iter().filter_map(|(name, property)| {
        let layers = document.layers("", property, &COMBINATORS);
        let types: Vec<_> = layers
            .iter()
            .flat_map(|(_, layer)| schema::types(layer))
            .filter(|kind| *kind != "null")
            .collect();
        let is_scalar = types.iter().all(|kind| among(kind, "integer number boolean"))
            && !role(name, property).is_some_and(Role::is_place);
        // Neither value can be taken for the right type by a server that coerces.
        let (rank, value) = match *types.first()? {
            "integer" | "number" => (0, json!({"wrong": "type"})),
            "string" | "boolean" => (1, json!({"wrong": "type"})),
            _ => (2, json!(true)),
        };
        let mut arguments = valid.clone();
        arguments[name.as_str()] = value;
        let may_send = (is_given(name) || is_scalar || property.get("enum").is_some())
            && takes_any_value(name);
        (may_send && !validator.is_valid(&arguments))
            .then(|| ((!is_given(name), rank, *name), arguments))
    });
    calls.extend(
        wrong
            .take(64)
            .min_by_key(|(rank, _)| *rank)
            .map(|((_, _, name), arguments)| (Purpose::WrongType(name.clone()), arguments)),
    );
    Ok(Plan { tool, slots: Slot::all(&document), document, validator, valid, invalid: calls })
}

/// Whether a parameter's default makes the call wait. A tool that waits as told is not slow.
pub fn asks_to_wait(name: &str, schema: &Value) -> bool {
    let words = words(name);
    schema["default"].as_f64().is_some_and(|time| time > 1.0)
        && words.iter().any(|word| among(word, "duration delay sleep wait"))
        && !words.iter().any(|word| among(word, "max timeout limit"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_call_orders_a_change_or_makes_up_a_host() {
        let plan = |name: &str, property: Value| {
            let schema =
                json!({"type": "object", "properties": {name: property}, "required": [name]});
            let tool = Tool::new(json!({"inputSchema": schema}));
            let valid = new(&tool)?.valid;
            super::super::policy::objection_to(&tool, &valid, &[], false).map_or(Ok(()), Err)
        };
        assert!(plan("action", json!({"enum": ["purge", "delete"]})).is_err());
        assert!(plan("action", json!({"enum": ["purge", "list"]})).is_ok());
        assert!(
            plan("host", json!({"type": "string", "pattern": r"^[a-z]+\.[a-z]{2,3}$"})).is_err()
        );
        assert!(plan("host", json!({"type": "string", "pattern": "^[a-z.]+$"})).is_ok());
    }

    #[test]
    fn a_tool_that_waits_as_told_is_told_to_be_brief() {
        let properties = json!({
            "duration": {"type": "number", "default": 10},
            "delay_ms": {"type": "integer", "default": 500},
            "wait": {"type": "integer", "default": 9, "minimum": 5},
            "max_wait": {"type": "number", "default": 30},
            "steps": {"type": "number", "default": 5},
        });
        let tool = Tool::new(json!({"inputSchema": {"type": "object", "properties": properties}}));
        assert_eq!(new(&tool).unwrap().valid, json!({"duration": 0.01, "delay_ms": 1}));
    }
}
