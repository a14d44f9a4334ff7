use crate::judge::rules::prelude::*;
use crate::model::catalog::List;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "tools-capability-empty",
    category: Category::Protocol,
    needs: Needs::Connection,
    severity: Warn,
    cost: 0.3,
    traits: &[RevisedIn(1)],
    summary: "The server declares tools, but lists none",
    why: "The client connects without complaint, and the agent has no tool to call.",
    fix: "Register the tools before the server starts serving. If it has none, drop the \
        `tools` capability.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    if facts.live.declares("tools") == Some(true)
        && facts.tools.is_empty()
        && facts.live.failure_of(List::Tools).is_none()
    {
        let finding = out.server("`tools/list` is empty");
        if facts.catalog.is_empty() {
            finding.severity(Error);
        }
    }
}
