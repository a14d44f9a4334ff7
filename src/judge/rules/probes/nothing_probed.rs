use crate::judge::rules::prelude::*;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "nothing-probed",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Info,
    cost: 0.2,
    traits: &[BarsA, Coverage],
    summary: "No tool could be tried, for lack of annotations",
    why: "Nothing shows that any tool works, and clients ask the user before every call. Such \
        a server gets no A.",
    fix: "Set `readOnlyHint` on every tool: true if it only reads, and false if it changes \
        things.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let is_unmarked = facts.tools.iter().any(|tool| tool.tool.hint("readOnlyHint").is_none());
    if is_unmarked
        && facts.calls.is_empty()
        && facts.evidence.probes.trials.is_empty()
        && !facts.tools.iter().any(|tool| tool.tool.is_read_only())
    {
        out.server("No tool is marked read-only, so none was called");
    }
}
