use crate::judge::rules::prelude::*;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "no-output-schema",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Info,
    cost: 0.01,
    traits: &[],
    summary: "A tool has no output schema",
    why: "The agent learns the shape of a result only by calling, and code that it writes \
        against the tool has no types.",
    fix: "If the result has a structure, declare `outputSchema` and return \
        `structuredContent`.",
    example: Some([
        r#"{}"#,
        r#"{"outputSchema": {"type": "object", "properties": {"total": {"type": "integer"}}}}"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for tool in facts.tools.iter().filter(|tool| tool.output.is_none()) {
        out.tool(tool, "The tool has no `outputSchema`").at("/outputSchema");
    }
}
