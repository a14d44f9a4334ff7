use crate::classify::{effect, verbs};
use crate::judge::facts::ToolFacts;
use crate::judge::rules::prelude::*;
use crate::model::evidence::State;
use crate::util::text::some_of;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "few-tools-work",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Info,
    cost: 0.02,
    traits: &[BarsA, RevisedIn(5)],
    summary: "Fewer than half of the tools that read were seen to work",
    why: "A status or help tool that answers says little about the rest. Such a server gets no A.",
    fix: "Give the server its credentials and its backend. Set `readOnlyHint` on every tool, and \
        give real arguments in a `[[probe]]` where none can be learnt.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let state = |tool: &ToolFacts| facts.outcomes.get(tool.name).map(|outcome| outcome.state);
    let (worked, unproven): (Vec<_>, Vec<_>) = facts
        .tools
        .iter()
        .filter(|tool| state(tool) == Some(State::Worked) || reads(tool))
        .partition(|tool| state(tool) == Some(State::Worked));
    // `nothing-probed` or `tool-not-proven` says so already.
    let is_said = facts.tools.iter().filter_map(state).all(|state| {
        matches!(state, State::Skipped | State::Unavailable | State::Failed | State::NotFound)
    });
    if worked.len() < unproven.len() && !is_said {
        let (count, total) = (worked.len(), worked.len() + unproven.len());
        out.server(format!("Of the {total} tools that read, {count} worked"))
            .evidence(format!("not proven: {}", some_of(unproven.iter().map(|own| own.name), 5)));
    }
}

/// Any sign is enough, so that hiding a tool from the probes does not take it out of the count.
fn reads(tool: &ToolFacts) -> bool {
    let by_name = verbs::of_name(tool.name).is_some_and(|claim| !claim.changes_things());
    let is_unmarked = tool.tool.hint("readOnlyHint").is_none();
    tool.tool.is_shown_to_model()
        && (tool.tool.is_read_only() || by_name || is_unmarked && effect::of(tool.tool).is_none())
}
