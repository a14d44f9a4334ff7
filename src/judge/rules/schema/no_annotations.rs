use crate::judge::rules::prelude::*;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "no-annotations",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Info,
    cost: 0.04,
    traits: &[Fixable],
    summary: "A tool does not say whether it is read-only",
    why: "Clients treat it as a write and ask the user before each call, and mcpcheck does \
        not probe it.",
    fix: "Add `\"annotations\": {\"readOnlyHint\": true}`, or `false` if it changes things.",
    example: Some([r#"{"annotations": {}}"#, r#"{"annotations": {"readOnlyHint": true}}"#]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for tool in facts.tools.iter().filter(|tool| {
        ["readOnlyHint", "destructiveHint"].iter().all(|hint| tool.tool.hint(hint).is_none())
    }) {
        out.tool(tool, "The tool has no `readOnlyHint`").at("/annotations");
    }
}
