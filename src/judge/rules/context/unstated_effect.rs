use crate::judge::facts::reading::Gap;
use crate::judge::rules::prelude::*;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "unstated-effect",
    category: Category::Context,
    needs: Needs::Listing,
    severity: Info,
    cost: 0.04,
    traits: &[Graded],
    summary: "A tool that writes does not say what the write does",
    why: "The agent cannot tell whether it adds or replaces, or what else is touched, and finds \
        out on the user's data.",
    fix: "Say what is created, replaced or lost, and what happens to anything that is left out of \
        the call.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let described = facts.readable_tools().filter(|tool| !tool.says_nothing());
    for tool in described.filter(|tool| tool.reading.has(Gap::Effect)) {
        out.tool(tool, "The description leaves the effect of the write open").at("/description");
    }
}
