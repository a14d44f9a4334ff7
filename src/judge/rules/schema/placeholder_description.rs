use super::missing_description;
use crate::judge::facts::filler::Filler;
use crate::judge::rules::prelude::*;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "placeholder-description",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Warn,
    cost: missing_description::COST,
    traits: &[Guess, Silence, MilderThan(&missing_description::RULE)],
    summary: "A tool's description is a placeholder or a generator's template",
    why: "It tells the agent no more than the name does, so the agent guesses or passes the tool \
        over.",
    fix: "Say what it does, what it returns and when to use it.",
    example: Some([
        r#"{"name": "get_order", "description": "Execute get_order command"}"#,
        r#"{"name": "get_order", "description": "Return one order, with its items and its delivery status."}"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for tool in facts.tools.iter().filter(|tool| tool.filler == Some(Filler::Placeholder)) {
        let text = code(&facts.quote(tool.description));
        out.tool(tool, format!("The description, {text}, is a placeholder")).at("/description");
    }
}
