use serde_json::Value;

use crate::judge::facts::ToolFacts;
use crate::judge::facts::clarity::{self, Clarity};
use crate::judge::facts::parameters::Parameter;
use crate::judge::facts::shared_docs::SharedDocs;
use crate::judge::facts::similarity::stems;
use crate::judge::rules::prelude::*;
use crate::model::schema;
use crate::util::json;
use crate::util::text::{among, has_word, regex, words};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "shapeless-object",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Warn,
    cost: 0.4,
    traits: &[Guess, Preview],
    summary: "A required object does not say which keys it takes, or an object admits none",
    why: "The agent must invent the keys, and learns the right ones only from errors.",
    fix: "List the keys under `properties`. If they vary, say in the description where they \
        come from, and give an example.",
    example: Some([
        r#"{"inputSchema": {"type": "object", "properties": {"job": {"type": "object", "description": "The job configuration."}}, "required": ["job"]}}"#,
        r#"{"inputSchema": {"type": "object", "properties": {"job": {"type": "object", "description": "The job configuration.", "properties": {"cron": {"type": "string"}}}}, "required": ["job"]}}"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    // The keys are then those of the user's own types, and the agent can ask for them.
    let gives_schemas =
        facts.tools.iter().any(|tool| words(tool.name).iter().any(|word| word == "schema"));
    let shared_docs = std::cell::LazyCell::new(|| SharedDocs::new(facts));
    for tool in facts.tools.iter().filter(|tool| !json::is_too_deep(&tool.tool.definition)) {
        for parameter in &tool.parameters {
            let Some(object) = shapeless(parameter) else { continue };
            let name = code(&parameter.path);
            let at = tool.input.pointer(&parameter.pointer);
            if object["additionalProperties"] == false {
                let is_meant = regex!(r"(?i)\b(no|empty|reserved|enables?)\b");
                // The wrapper of a tool that takes no arguments.
                let is_wrapper = tool.parameters.len() == 1
                    && among(parameter.name, "params args arguments input request");
                if parameter.parent.is_none()
                    && !is_wrapper
                    && !parameter.prose().any(|text| is_meant.is_match(text))
                {
                    out.tool(tool, format!("{name} is an object that admits no keys"))
                        .at(at)
                        .detail("Only `{}` is valid, so a client that checks refuses every real value.")
                        .fix("List the keys under `properties`, or allow any: in Zod, use `z.record` in place of `z.object({})`.");
                }
            } else if parameter.parent.is_none()
                && tool.tool.requires(parameter.name)
                && !shows_keys(tool, parameter)
                // `undescribed-params` has that one.
                && clarity::of(tool, parameter) != Clarity::Guess
            {
                let is_a_guess = says_little(tool, parameter)
                    && !gives_schemas
                    && !has_word(tool.description, "any")
                    && !shared_docs.explains(tool, parameter);
                out.tool(tool, format!("{name} is required, but nothing says which keys it takes"))
                    .at(at)
                    .severity(if is_a_guess { Warn } else { Info });
            }
        }
    }
}

/// The schema of the object, or of a list's objects, if no branch gives it a shape.
fn shapeless<'a>(parameter: &Parameter<'a>) -> Option<&'a Value> {
    let schemas = || parameter.layers.iter().flat_map(|layer| [*layer, &layer["items"]]);
    let has_shape = |schema: &Value| {
        let has_members = |keyword: &str| json::members(&schema[keyword]).next().is_some();
        ["properties", "patternProperties", "additionalProperties", "default"]
            .into_iter()
            .any(has_members)
            || schema.get("examples").is_some()
            || schema::types(schema).iter().any(|name| !among(name, "object array null"))
    };
    let has_typed_items = parameter.layers.iter().any(|layer| {
        ["$ref", "anyOf", "oneOf", "allOf"]
            .iter()
            .any(|keyword| layer["items"].get(keyword).is_some())
    });
    let object = schemas().find(|schema| schema::types(schema).contains(&"object"));
    object.filter(|_| !has_typed_items && !schemas().any(has_shape))
}

/// Whether the prose gives an example or some keys, or says where to get them.
fn shows_keys(tool: &ToolFacts, parameter: &Parameter) -> bool {
    let keys = regex!(
        r"(?i)[{]|\n|,.*,|，.*，|、|https?:|\b(e\.g|example|such as|returned|from|see|keys?|mapping|pairs)\b"
    );
    let example_or_standard = regex!(r"[{]|\b[A-Z]{2,}[- ]?\d{2,}");
    parameter.prose().any(|text| keys.is_match(text))
        || clarity::points_to_a_schema(tool)
        || example_or_standard.is_match(tool.description)
}

/// Whether the prose adds next to nothing to the names, for an object with fixed keys.
fn says_little(tool: &ToolFacts, parameter: &Parameter) -> bool {
    const EMPTY: &str = "data object configuration config setting detail definition json parameter option full \
        complete new dictionary dict payload body request input array list";
    let names = stems(&format!("{} {}", tool.name, parameter.name));
    let said = parameter.prose().flat_map(stems);
    let added = said.filter(|word| !names.contains(word) && !among(word, EMPTY)).count();
    let is_any_json = among(parameter.name, "data payload")
        && parameter
            .prose()
            .any(|text| regex!(r"(?i)\b(json|any|arbitrary|custom)\b").is_match(text));
    added <= 1
        && !is_any_json
        && !clarity::is_free_form(parameter)
        && tool.description.len() <= clarity::LONG
        && !clarity::names_keys(tool)
        && parameter.prose().all(str::is_ascii)
}
