use crate::judge::rules::prelude::*;
use crate::model::catalog::List;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "prompt-fails",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Warn,
    cost: 0.4,
    traits: &[BarsA, RevisedIn(5)],
    summary: "A listed prompt cannot be had",
    why: "The user picks it from a menu, and gets an error.",
    fix: "Make `prompts/get` return messages for every listed prompt. Each has the role `user` \
        or `assistant`.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    super::fetches::report(facts, out, &[List::Prompts], "Getting it");
}
