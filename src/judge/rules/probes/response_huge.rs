use super::size;
use crate::judge::rules::prelude::*;
use crate::util::text::{plural, thousands};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "response-huge",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Error,
    cost: 0.6,
    traits: &[Steps(2)],
    summary: "A result takes 25,000 tokens or more",
    why: "That is Claude Code's limit for one result, so the agent gets a cut result or a \
        file path instead.",
    fix: "Return less by default: paginate, add a limit, or leave out fields.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let budget = facts.config.budgets.response_huge;
    for (seen, tokens) in size::largest(facts, size::shown).filter(|(_, tokens)| *tokens >= budget)
    {
        let finding = out
            .call(seen, format!("A result takes {} tokens or more", thousands(budget)))
            .impacts(crate::model::compat::impacts("result-tokens", tokens))
            .evidence(plural(tokens, "token"));
        size::measure(finding, tokens);
    }
}
