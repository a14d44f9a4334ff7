use crate::judge::rules::prelude::*;
use crate::model::revision::MODERN;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "task-undeclared",
    category: Category::Protocol,
    needs: Needs::Connection,
    severity: Error,
    cost: 0.4,
    traits: &[],
    summary: "A tool runs only as a task, and the server declares no tasks",
    why: "A client may call a tool as a task only if the server declares that, and this tool \
        refuses any other call. No client can use it.",
    fix: "Declare `tasks: { requests: { tools: { call: {} } } }` among the capabilities, or \
        make `taskSupport` optional.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    // Under 2026-07-28 the server decides what becomes a task, and `taskSupport` means nothing.
    if facts.live.runs_tasks() || facts.evidence.protocol_version.as_deref() == Some(MODERN) {
        return;
    }
    for tool in facts.tools.iter().filter(|own| own.tool.needs_a_task()) {
        out.tool(tool, "It must be called as a task, which the server does not declare")
            .at("/execution/taskSupport");
    }
}
