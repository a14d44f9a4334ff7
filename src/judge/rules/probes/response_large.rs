use super::size;
use crate::judge::rules::prelude::*;
use crate::util::text::{plural, thousands};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "response-large",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Warn,
    cost: 0.3,
    traits: &[Steps(2), MilderThan(&super::response_huge::RULE)],
    summary: "A result takes 10,000 tokens or more",
    why: "One call fills a large part of the agent's context, and stays there for the rest of \
        the conversation.",
    fix: "Return less by default: paginate, add a limit, or leave out fields.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let budgets = &facts.config.budgets;
    for (seen, tokens) in size::largest(facts, size::shown)
        .filter(|(_, tokens)| (budgets.response_large..budgets.response_huge).contains(tokens))
    {
        let finding = out
            .call(
                seen,
                format!("A result takes {} tokens or more", thousands(budgets.response_large)),
            )
            .evidence(plural(tokens, "token"));
        size::measure(finding, tokens);
    }
}
