use crate::judge::rules::prelude::*;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "too-many-tools",
    category: Category::Context,
    needs: Needs::Listing,
    severity: Warn,
    cost: 0.5,
    traits: &[Graded, Size],
    summary: "The server has more than 60 tools",
    why: "Clients cap the tools of all their servers together, some at 100 or 128, so this \
        server leaves little room for others.",
    fix: "Merge tools that differ only by an argument, or let users switch on sets of them.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    if facts.shown_tools() > facts.config.budgets.too_many_tools {
        super::budget::report_count(facts, out, facts.config.budgets.too_many_tools);
    }
}
