use crate::judge::rules::prelude::*;
use crate::model::schema::Node;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "strict-api-schema",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Info,
    cost: 0.01,
    traits: &[ClientSpecific],
    summary: "A schema uses what OpenAI's strict mode, or a less common model API, refuses",
    why: "Most clients are not affected. Those that are have every request refused.",
    fix: "If you serve such clients, take the keyword out, and check the value in the handler.",
    example: Some([
        r#"{"inputSchema": {"type": "object", "properties": {"page": {"type": "string", "format": "uri"}}}}"#,
        r#"{"inputSchema": {"type": "object", "properties": {"page": {"type": "string"}}}}"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for tool in &facts.tools {
        // One note for each kind of construct in a tool is enough to act on.
        let mut reported = Vec::new();
        for node in tool.input.used_nodes() {
            let is_described = |reference: &str| {
                tool.input
                    .document
                    .resolve(reference)
                    .is_some_and(|(_, own)| own.get("description").is_some())
            };
            let Some((what, refuser)) =
                construct(node, is_described).filter(|own| !reported.contains(own))
            else {
                continue;
            };
            reported.push((what, refuser));
            let finding = out.tool(tool, format!("{} has {what}", tool.input.place(&node.pointer)));
            finding.at(tool.input.pointer(&node.pointer));
            match refuser {
                Refuser::Known(fault) => finding.hits(fault),
                Refuser::Other(report) => finding.detail(report),
            };
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Refuser {
    /// A fault of compat.toml.
    Known(&'static str),
    /// An API that has no id among the clients, with the report of it.
    Other(&'static str),
}

fn construct(node: &Node, is_described: impl Fn(&str) -> bool) -> Option<(&'static str, Refuser)> {
    let schema = node.value;
    Some(if schema["additionalProperties"].as_object().is_some_and(|own| own.is_empty()) {
        ("`additionalProperties` with no type", Refuser::Known("untyped-additional-properties"))
    } else if schema["format"] == "uri" {
        ("the `format` uri", Refuser::Known("format-uri"))
    } else if schema.get("description").is_some()
        && schema["$ref"].as_str().is_some_and(is_described)
    {
        let report = "Moonshot's API refused every request that held it (MoonshotAI/kimi-cli#2061, 2026-04).";
        ("a description both beside a `$ref` and behind it", Refuser::Other(report))
    } else if schema["maxLength"].as_u64().is_some_and(|most| most >= 2_000)
        && node.pointer.matches("/properties/").count() > 1
    {
        let report = "llama.cpp from before September 2026, as in LM Studio, fails every request that holds it (firecrawl/firecrawl#4512).";
        ("a nested `maxLength` of 2,000 or more", Refuser::Other(report))
    } else {
        return None;
    })
}
