//! Converts a server's tools to an LLM API's format, and validates the LLM's calls of them.

use jsonschema::Validator;
use jsonschema::error::ValidationErrorKind;
use serde_json::{Value, json};

use super::llm::api::{Definition, Requested};
use super::llm::failures::Refusal;
use crate::gather::probes;
use crate::model::catalog::{Catalog, Tool};
use crate::model::evidence::{BadArgument, Choice};
use crate::model::schema::Document;
use crate::util::text::{clip, regex};
use crate::util::{hash, json};

const ROLE: &str =
    "You are an assistant with tools. Call a tool when one serves the user's request.";

pub struct Offer<'a> {
    pub system: String,
    pub definitions: Vec<Definition>,
    /// Each tool, with the name under which the model knows it.
    tools: Vec<(String, &'a Tool, Option<Validator>)>,
}

impl<'a> Offer<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        let mut tools: Vec<_> = catalog.offered().collect();
        tools.dedup_by_key(|tool| tool.name());
        let definition = |tool: &&Tool| {
            let mut schema =
                Some(tool.input_schema().clone()).filter(Value::is_object).unwrap_or(json!({}));
            schema["type"] = "object".into();
            if schema.get("properties").is_none() {
                schema["properties"] = json!({});
            }
            Definition { name: alias(tool.name()), description: tool.description().into(), schema }
        };
        let entry = |tool: &&'a Tool| {
            (alias(tool.name()), *tool, Document::new(tool.input_schema()).validator())
        };
        Self {
            system: match &catalog.instructions {
                Some(text) => {
                    format!("{ROLE}\n\nThe tools' server gives these instructions:\n{text}")
                }
                None => ROLE.into(),
            },
            definitions: tools.iter().map(definition).collect(),
            tools: tools.iter().map(entry).collect(),
        }
    }

    /// The tool that `refusal` is about.
    pub fn refused(&self, refusal: &Refusal) -> Option<&'a str> {
        let names: Vec<_> = self.tools.iter().map(|(alias, ..)| alias.as_str()).collect();
        Some(self.tools[refusal.tool(&names)?].1.name())
    }

    /// A call, and whether its tool exists.
    pub fn read(&self, call: &Requested) -> (Choice, bool) {
        let known = self.tools.iter().find(|(alias, ..)| *alias == call.name);
        let choice = Choice {
            tool: known.map_or(call.name.as_str(), |(_, tool, _)| tool.name()).to_owned(),
            arguments: call.arguments.clone(),
            fault: known.and_then(|(.., validator)| fault(&call.arguments, validator.as_ref())),
            writes: known.is_some_and(|(_, tool, _)| probes::objection(tool, false).is_some()),
        };
        (choice, known.is_some())
    }
}

/// A name that both APIs take.
fn alias(name: &str) -> String {
    if regex!(r"(?a)^[\w-]{1,64}$").is_match(name) {
        return name.to_owned();
    }
    let plain = name.chars().take(57).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
    format!("{}_{}", String::from_iter(plain), &hash::digest(&[name])[..6])
}

fn fault(arguments: &Value, validator: Option<&Validator>) -> Option<BadArgument> {
    if !arguments.is_object() {
        return Some(BadArgument { parameter: None, what: "they are not a JSON object".into() });
    }
    let error = validator?.iter_errors(arguments).next()?;
    let parameter = match (error.instance_path().as_str().split('/').nth(1), error.kind()) {
        (Some(step), _) => Some(json::unescape(step)),
        (None, ValidationErrorKind::Required { property }) => property.as_str().map(str::to_owned),
        _ => None,
    };
    Some(BadArgument { parameter, what: clip(&error.to_string(), 300) })
}
