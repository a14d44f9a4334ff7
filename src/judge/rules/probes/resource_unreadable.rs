use crate::judge::rules::prelude::*;
use crate::model::catalog::List;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "resource-unreadable",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Warn,
    cost: 0.4,
    traits: &[BarsA, RevisedIn(5)],
    summary: "A listed resource cannot be read",
    why: "The user attaches it, or the agent asks for it, and gets an error in place of its \
        content.",
    fix: "Answer `resources/read` for every address that is listed, or stop listing it.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    super::fetches::report(facts, out, &[List::Resources, List::Templates], "Reading it");
}
