use serde_json::Value;

use crate::judge::rules::prelude::*;
use crate::model::schema;
use crate::util::json;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "invalid-schema",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Error,
    cost: 0.6,
    traits: &[],
    summary: "A schema is not valid in its own dialect, or no value can satisfy it",
    why: "Model APIs refuse a request that holds an invalid schema, and clients that check \
        first drop the tool.",
    fix: "Correct the keyword. A schema without `$schema` is read as JSON Schema 2020-12.",
    example: Some([
        r#"{"inputSchema": {"type": "object", "properties": {"days": {"type": "int"}}}}"#,
        r#"{"inputSchema": {"type": "object", "properties": {"days": {"type": "integer"}}}}"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let mut patterns = std::collections::HashMap::new();
    for tool in facts.tools.iter().filter(|tool| !json::is_too_deep(&tool.tool.definition)) {
        for seen in tool.schemas() {
            let root = seen.document.root;
            let Some(draft) = schema::dialect(root) else {
                out.tool(tool, format!("`{}` declares an unknown dialect", seen.field))
                    .at(seen.pointer("/$schema"))
                    .severity(Warn)
                    .detail("Clients that validate cannot compile it.")
                    .fix("Remove `$schema`, which means 2020-12.");
                continue;
            };
            for (pointer, reason) in schema::violations(root, draft)
                .into_iter()
                .filter(|(pointer, _)| !pointer.ends_with("/pattern"))
            {
                let keyword = pointer
                    .rsplit('/')
                    .find(|step| step.parse::<usize>().is_err())
                    .unwrap_or_default();
                let value = root.pointer(&pointer).map(Value::to_string).unwrap_or_default();
                let finding = out
                    .tool(
                        tool,
                        format!("{} has an invalid {}", seen.place(&pointer), code(keyword)),
                    )
                    .at(seen.pointer(&pointer))
                    .hits(match (seen.field, pointer.as_str()) {
                        // MCP's own schema gives the form of these two.
                        ("inputSchema", "/properties") => "schema-properties",
                        ("inputSchema", "/required") => "schema-required",
                        ("inputSchema", _) => "invalid-input-schema",
                        _ => "broken-output-schema",
                    })
                    .evidence(facts.quote(&format!("{}: {reason}", facts.quote(&value))));
                let is_a_property = pointer.rsplit('/').nth(1) == Some("properties");
                if is_a_property && seen.field == "inputSchema" {
                    finding
                        .impacts
                        .extend(crate::model::compat::impacts("property-not-a-schema", 0));
                }
                if let Some(meant) = meant_type(&value).filter(|_| pointer.ends_with("/type")) {
                    finding.fix = format!(
                        "Use JSON Schema's name for it.{}",
                        super::correction::member("type", &meant.into())
                    );
                }
            }
            for node in seen.used_nodes() {
                if let Some((keyword, fault)) = contradiction(node.value) {
                    out.tool(tool, format!("{} {fault}", seen.place(&node.pointer)))
                    .at(seen.pointer(&format!("{}/{keyword}", node.pointer)))
                    .key("contradiction")
                    .hits("enum-not-strings")
                    .detail("No value is valid, so every call that gives one fails, and some model APIs refuse the schema.")
                    .fix("Make the keywords agree.");
                }
                let pattern = node.value["pattern"].as_str();
                if pattern.is_some_and(|pattern| {
                    !*patterns.entry(pattern).or_insert_with(|| schema::is_valid_pattern(pattern))
                }) {
                    out.tool(
                        tool,
                        format!(
                            "{} has a `pattern` that is not an ECMAScript regular expression",
                            seen.place(&node.pointer)
                        ),
                    )
                    .at(seen.pointer(&format!("{}/pattern", node.pointer)))
                    .severity(Warn)
                    .evidence(facts.quote(pattern.unwrap_or_default()))
                    .detail("Clients that compile the schema fail on it.");
                }
            }
        }
    }
}

/// JSON Schema's name for a type that is spelled, in JSON, as a programming language does.
fn meant_type(spelled: &str) -> Option<&'static str> {
    match spelled.trim_matches('"').to_lowercase().as_str() {
        "str" | "string" | "text" => Some("string"),
        "int" | "integer" | "long" => Some("integer"),
        "float" | "double" | "number" => Some("number"),
        "bool" | "boolean" => Some("boolean"),
        "list" | "array" => Some("array"),
        "dict" | "map" | "object" => Some("object"),
        _ => None,
    }
}

/// The keyword that rules out every value, and how.
fn contradiction(node: &Value) -> Option<(&'static str, String)> {
    let types = schema::types(node);
    let fits = |value: &Value| {
        types.is_empty() || types.iter().any(|name| schema::is_of_type(value, name))
    };
    match (node["enum"].as_array(), node.get("const")) {
        (Some(choices), _) if choices.is_empty() => {
            return Some(("enum", "has an empty `enum`".into()));
        }
        (Some(choices), _) if !choices.iter().any(fits) => {
            return Some((
                "enum",
                format!("has no `enum` value of its type, {}", types.join(" or ")),
            ));
        }
        (_, Some(value)) if !fits(value) => {
            return Some(("const", "has a `const` that is not of its type".into()));
        }
        _ => {}
    }
    [("minimum", "maximum"), ("minLength", "maxLength"), ("minItems", "maxItems")]
        .into_iter()
        .find(|(low, high)| {
            node[low].as_f64().zip(node[high].as_f64()).is_some_and(|(low, high)| low > high)
        })
        .map(|(low, high)| (low, format!("has a `{low}` above its `{high}`")))
}
