use crate::judge::rules::prelude::*;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "tools-capability-missing",
    category: Category::Protocol,
    needs: Needs::Connection,
    severity: Error,
    cost: 1.0,
    traits: &[RevisedIn(1)],
    summary: "The server does not declare the tools capability",
    why: "Clients ask only for what is declared, so any tools that the server has never reach \
        the agent.",
    fix: "If the server has tools, add `\"tools\": {}` to its capabilities.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    if facts.live.declares("tools") == Some(false) {
        let finding = out.server("The `tools` capability is not declared");
        // A server of prompts or resources alone is legitimate.
        if !facts.catalog.is_empty() {
            finding.severity(Info).share(0.1);
        }
    }
}
