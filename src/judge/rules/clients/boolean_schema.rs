use crate::judge::rules::prelude::*;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "boolean-schema",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Error,
    cost: 0.5,
    traits: &[ClientSpecific],
    summary: "A property's schema is true or false instead of an object",
    why: "JSON Schema allows it, but Gemini CLI and version 1 of the TypeScript SDK reject the \
        whole list over one at the top level, and Codex takes it for a string.",
    fix: "Write a schema with a `type`. In Rust and Go, this comes from a field that takes \
        any JSON value.",
    example: Some([
        r#"{"inputSchema": {"type": "object", "properties": {"value": true}}}"#,
        r#"{"inputSchema": {"type": "object", "properties": {"value": {"type": "object"}}}}"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for tool in &facts.tools {
        for seen in tool.schemas() {
            for node in seen
                .used_nodes()
                .filter(|node| node.keyword == "properties" && node.value.is_boolean())
                // Codex drops a condition whole, and the others look only at the top level.
                .filter(|node| !node.is_conditional)
            {
                let fault = match (seen.field, node.pointer.matches('/').count()) {
                    ("inputSchema", 2) => "boolean-parameter",
                    ("inputSchema", _) => "boolean-inside",
                    (_, 2) => "boolean-output",
                    _ => continue,
                };
                let finding = out
                    .unportable(
                        tool,
                        fault,
                        format!("{} has the schema `{}`", seen.place(&node.pointer), node.value),
                    )
                    .at(seen.pointer(&node.pointer));
                // It only forbids a key, which nothing leads the agent to send.
                if fault == "boolean-inside" && *node.value == false {
                    finding.severity(Info);
                }
            }
        }
    }
}
