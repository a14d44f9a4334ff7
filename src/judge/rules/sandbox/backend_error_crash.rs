use super::shared::{fault_of, for_the_server};
use crate::judge::rules::prelude::*;
use crate::model::evidence::Sequel;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "backend-error-crash",
    category: Category::Probes,
    needs: Needs::Sandbox,
    severity: Error,
    cost: 0.5,
    traits: &[],
    summary: "The server ends when its backend fails",
    why: "One bad response takes all the tools away, and most clients do not restart a server in \
        mid-conversation.",
    fix: "Catch what reading and parsing a response can throw, also in promises that nothing awaits, \
        and return it with `isError: true`.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let mut crashes = facts.trials();
    crashes.retain(|trial| matches!(trial.sequel, Sequel::Ends(_)) && trial.call.has_requests());
    let Some(first) = crashes.first() else { return };
    let (Sequel::Ends(end), Some(fault)) = (&first.sequel, fault_of(first)) else { return };
    let evidence = format!(
        "{}. Then {}: {}",
        facts.show_failed(&first.call, fault),
        end.summary(),
        facts.last_words(&first.call, end)
    );
    for_the_server(
        facts,
        out,
        &crashes,
        format!("the server ends when the backend {}", fault.phrase()),
    )
    .evidence(evidence);
}
