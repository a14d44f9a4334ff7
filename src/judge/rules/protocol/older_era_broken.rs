use std::collections::HashMap;

use super::shared::{needs_of_older_era, report_failure, weigh};
use crate::judge::facts::ToolFacts;
use crate::judge::rules::prelude::*;
use crate::model::catalog::{List, Tool};
use crate::model::evidence::OlderEra;
use crate::model::spec;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "older-era-broken",
    category: Category::Protocol,
    needs: Needs::Connection,
    severity: Error,
    cost: 0.5,
    traits: &[],
    summary: "The server accepts `initialize`, but serves that era worse than 2026-07-28",
    why: "Most clients still open with `initialize`, so this is the side of the server that most \
        users get.",
    fix: "List the same valid tools in both eras. `--protocol 2025-11-25` audits the older one \
        in full.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let needs = needs_of_older_era(facts);
    match &facts.live.older_era {
        Some(OlderEra::ListFails(failure)) => {
            report_failure(facts, out, "After `initialize`, `tools/list` fails", failure)
                .needs(needs);
        }
        Some(OlderEra::Lists(older)) => {
            let older: HashMap<_, _> = older.iter().map(|tool| (tool.name(), tool)).collect();
            for tool in &facts.tools {
                match older.get(tool.name) {
                    Some(older) => compare(out, tool, older, needs),
                    None => {
                        _ = out
                            .tool(tool, "After `initialize`, the tool is not listed")
                            .severity(Warn)
                            .needs(needs)
                    }
                }
            }
        }
        _ => {}
    }
}

/// Reports what is wrong with a tool only in the older era.
fn compare(out: &mut Findings, tool: &ToolFacts, older: &Tool, needs: Needs) {
    if older.output_schema().is_some_and(|own| own.is_object() && own["type"] != "object") {
        let title = "After `initialize`, the root of `outputSchema` is still not of type object";
        out.tool(tool, title).at("/outputSchema").hits("output-root-not-object").needs(needs);
    }
    let known = spec::of_entry(List::Tools, &tool.tool.definition);
    for flaw in spec::of_entry(List::Tools, &older.definition) {
        if known.iter().all(|own| own.pointer != flaw.pointer) {
            let finding = out.tool(tool, format!("After `initialize`, {}", flaw.statement()));
            weigh(finding, &flaw, flaw.impacts(false)).at(&flaw.pointer).needs(needs);
        }
    }
}
