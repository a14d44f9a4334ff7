use serde_json::{Value, json};

use crate::judge::rules::prelude::*;
use crate::model::schema;
use crate::util::json;
use crate::util::text::regex;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "array-without-items",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Error,
    cost: 0.5,
    traits: &[Fixable, ClientSpecific],
    summary: "An array parameter does not say what its items are",
    why: "The model is not told what to put in it. Codex takes the items for strings, and VS Code fails \
        the whole chat request where `type` is just `array`.",
    fix: "Add `items` with the items' schema.",
    example: Some([
        r#"{"inputSchema": {"type": "object", "properties": {"tags": {"type": "array"}}}}"#,
        r#"{"inputSchema": {"type": "object", "properties": {"tags": {"type": "array", "items": {"type": "string"}}}}}"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for tool in &facts.tools {
        let is_bare = |node: &&schema::Node| {
            schema::types(node.value).contains(&"array")
                && node.value.get("items").is_none()
                && !node.pointer.is_empty()
        };
        for node in tool.input.used_nodes().filter(is_bare) {
            // VS Code's check neither enters definitions nor reads a list of types.
            let fault = if node.definition().is_none() && node.value["type"] == "array" {
                "array-without-items"
            } else {
                "array-without-items-inside"
            };
            let finding = out
                .unportable(
                    tool,
                    fault,
                    format!("{} is an array without `items`", tool.input.place(&node.pointer)),
                )
                .at(tool.input.pointer(&node.pointer))
                .mended_by(Change::Items(items_of(node.value)));
            if node.value.get("prefixItems").is_some() {
                finding.detail("`prefixItems` describes the items, but some clients refuse every array that lacks `items`.");
            }
            // Beside a string, it is a list of strings or of anything, and Codex's guess will do.
            if schema::types(node.value).contains(&"string") {
                finding.severity(Info);
            }
        }
    }
}

/// The items' schema, as far as the prose or the default gives their type. `{}` allows what is allowed now.
fn items_of(array: &Value) -> Value {
    let stated = regex!(
        r"(?i)\b(?:array|list) of (string|number|integer|boolean|object)s\b(?:$|[^ ]| [^oa])"
    );
    let stated = stated.captures(array["description"].as_str().unwrap_or_default());
    let default = json::items(&array["default"]);
    match stated {
        Some(groups) => json!({"type": groups[1].to_lowercase()}),
        None if !default.is_empty() && default.iter().all(Value::is_string) => {
            json!({"type": "string"})
        }
        None => json!({}),
    }
}
