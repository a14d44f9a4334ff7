use crate::judge::rules::prelude::*;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "budget-huge",
    category: Category::Context,
    needs: Needs::Listing,
    severity: Error,
    cost: 1.0,
    traits: &[Graded, Size],
    summary: "The tools take 10,000 tokens or more",
    why: "A client that loads every tool sends these tokens with each request, where they crowd \
        out the user's work.",
    fix: "Trim the costliest tools first, or split the server into sets that users can switch \
        on.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    if facts.tokens >= facts.config.budgets.budget_huge {
        super::budget::report(facts, out, facts.config.budgets.budget_huge);
    }
}
