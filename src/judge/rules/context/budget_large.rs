use crate::judge::rules::prelude::*;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "budget-large",
    category: Category::Context,
    needs: Needs::Listing,
    severity: Warn,
    cost: 1.0,
    traits: &[Graded, Size, MilderThan(&super::budget_huge::RULE)],
    summary: "The tools take 5,000 tokens or more",
    why: "A client that loads every tool sends these tokens with each request, before the \
        user has said anything, and beside those of other servers.",
    fix: "Trim the costliest tools first, or split the server into sets that users can switch \
        on.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let budgets = &facts.config.budgets;
    if (budgets.budget_large..budgets.budget_huge).contains(&facts.tokens) {
        super::budget::report(facts, out, budgets.budget_large);
    }
}
