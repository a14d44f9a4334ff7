use crate::judge::rules::prelude::*;
use crate::model::evidence::Relisting;
use crate::util::text::some_of;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "unstable-catalog",
    category: Category::Protocol,
    needs: Needs::Connection,
    severity: Warn,
    cost: 0.2,
    traits: &[RevisedIn(1)],
    summary: "Two requests for tools/list give different answers",
    why: "The tools open the model's prompt, so any change between requests voids its prompt \
        cache, and every turn is paid for in full.",
    fix: "List the tools in a fixed order, and keep times and random values out of their \
        definitions.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    match &facts.live.relisting {
        Some(Relisting::Reordered) => {
            _ = out.server("The order of the tools changes between requests")
        }
        Some(Relisting::Changed(names)) => {
            out.server("The tools change between requests, with no notification")
                .key("changed")
                .evidence(some_of(names, 5));
        }
        None => {}
    }
}
