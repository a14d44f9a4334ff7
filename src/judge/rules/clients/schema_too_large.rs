use serde_json::Value;

use crate::judge::rules::prelude::*;
use crate::model::schema::{DEFINITIONS, Document};
use crate::util::text::{among, thousands};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "schema-too-large",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Warn,
    cost: 0.3,
    traits: &[ClientSpecific],
    summary: "An input schema is over Codex's 5,000 bytes",
    why: "Codex shrinks it without a word, starting with every parameter's description.",
    fix: "Shorten the descriptions, or split the tool.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for tool in
        facts.tools.iter().filter(|tool| tool.tokens > 500 && tool.tool.input_schema().is_object())
    {
        let bytes = as_codex_keeps(tool).to_string().len();
        let impacts = crate::model::compat::impacts("schema-bytes", bytes);
        if !impacts.is_empty() {
            let finding = out
                .tool(
                    tool,
                    format!(
                        "`inputSchema` has {} bytes in the keywords that Codex keeps",
                        thousands(bytes)
                    ),
                )
                .at("/inputSchema")
                .impacts(impacts)
                .as_bad_as_impacts();
            if repeats_parameters(tool) {
                finding.severity(Info).detail("Codex drops every parameter's description, but the tool's own repeats most of them.");
            }
        }
    }
}

/// Whether the tool's description holds what is said of four in five of its own parameters.
fn repeats_parameters(tool: &crate::judge::facts::ToolFacts) -> bool {
    let own = tool.parameters.iter().filter(|parameter| parameter.parent.is_none()).take(200);
    let texts: Vec<_> = own.filter_map(|parameter| parameter.description).collect();
    let repeated = texts.iter().filter(|text| tool.description.contains(**text)).count();
    // A wrapper's one parameter says nothing of those inside it.
    texts.len() > 2 && 5 * repeated >= 4 * texts.len()
}

/// The schema without the keywords and the unused definitions that Codex drops before it measures.
fn as_codex_keeps(tool: &crate::judge::facts::ToolFacts) -> Value {
    const KEPT: &str = "type description enum const items minItems properties required additionalProperties anyOf oneOf allOf $ref $defs definitions";
    let mut schema = tool.tool.input_schema().clone();
    for keyword in DEFINITIONS {
        if let Some(Value::Object(definitions)) = schema.get_mut(keyword) {
            definitions.retain(|name, _| {
                tool.input
                    .used_definitions
                    .contains(&crate::util::json::child(&format!("/{keyword}"), name))
            });
        }
    }
    let pointers: Vec<_> =
        Document::new(&schema).nodes.into_iter().map(|node| node.pointer).collect();
    for pointer in pointers {
        if let Some(Value::Object(node)) = schema.pointer_mut(&pointer) {
            node.retain(|key, _| among(key, KEPT));
        }
    }
    schema
}
