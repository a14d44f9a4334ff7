use super::missing_description;
use crate::judge::rules::prelude::*;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "description-repeats-name",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Warn,
    cost: missing_description::COST,
    traits: &[Guess, Silence, MilderThan(&missing_description::RULE)],
    summary: "A description only repeats the tool's name (a warning if most tools say no more)",
    why: "It costs tokens and adds nothing: the agent still does not know what comes back or \
        when to use the tool.",
    fix: "Say what the name cannot: what it returns, its limits, and when to use another \
        tool.",
    example: Some([
        r#"{"name": "get_order", "description": "Gets the order."}"#,
        r#"{"name": "get_order", "description": "Return one order, with its items and its delivery status."}"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    // A plain name can explain a plain tool, but not a whole server.
    let silent = facts.tools.iter().filter(|tool| tool.says_nothing()).count();
    let severity = if 3 * silent > 2 * facts.tools.len() { Warn } else { Info };
    for tool in facts.tools.iter().filter(|tool| tool.only_repeats_name()) {
        out.tool(
            tool,
            format!(
                "The description, {}, says no more than the name",
                code(tool.description.trim())
            ),
        )
        .at("/description")
        .severity(severity);
    }
}
