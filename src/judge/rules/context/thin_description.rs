use super::wording::word_count;
use crate::judge::facts::reading::Gap;
use crate::judge::rules::prelude::*;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "thin-description",
    category: Category::Context,
    needs: Needs::Listing,
    severity: Info,
    cost: 0.04,
    traits: &[Graded],
    summary: "A description does not make the tool's purpose clear",
    why: "The agent cannot tell what the tool is for, so it passes it over or tries it to find \
        out.",
    fix: "Add what the agent cannot work out from the name: what the tool acts on, and when to use \
        it.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    // Other rules have those that say less still.
    let described = facts
        .readable_tools()
        .filter(|tool| !tool.says_nothing() && word_count(tool.description) > 2);
    for tool in described.filter(|tool| tool.reading.has(Gap::Purpose)) {
        out.tool(tool, "The description says little of what the tool is for").at("/description");
    }
}
