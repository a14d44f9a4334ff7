use crate::judge::rules::prelude::*;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "many-tools",
    category: Category::Context,
    needs: Needs::Listing,
    severity: Warn,
    cost: 0.5,
    traits: &[Graded, Size, MilderThan(&super::too_many_tools::RULE)],
    summary: "The server has more than 40 tools",
    why: "The agent chooses among all the tools of all its servers, and this one takes a \
        large part of what clients allow.",
    fix: "Merge tools that differ only by an argument, or let users switch on sets of them.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let budgets = &facts.config.budgets;
    if facts.shown_tools() > budgets.many_tools && facts.shown_tools() <= budgets.too_many_tools {
        super::budget::report_count(facts, out, budgets.many_tools);
    }
}
