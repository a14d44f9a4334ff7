//! What the rules about resources and prompts share.

use crate::classify::result::cause;
use crate::classify::startup::error_tail;
use crate::judge::facts::reproduce;
use crate::judge::rules::prelude::*;
use crate::model::catalog::List;
use crate::model::evidence::{Fetch, State};
use crate::util::text::regex;

/// Reports each entry of `lists` that failed twice, for no lack of a backend and no guess of ours.
pub fn report(facts: &Facts, out: &mut Findings, lists: &[List], doing: &str) {
    let fetches =
        || facts.evidence.probes.fetches.iter().filter(|fetch| lists.contains(&fetch.list));
    let lacks_backend = facts.has_any(State::Unavailable);
    for fetch in fetches() {
        let (what, severity) = match facts.outcomes.get(&fetch.label).map(|outcome| outcome.state) {
            Some(State::Crashed) => ("ends the server", Error),
            Some(State::Threw) => ("throws an exception", Error),
            Some(State::Hung) => ("gets no reply", Warn),
            Some(State::Failed) if is_masked(fetch) => {
                ("fails, and the server does not say why", Info)
            }
            Some(State::Failed) if lacks_backend && !is_about_the_entry(fetch) => {
                ("fails, perhaps for lack of a backend", Info)
            }
            Some(State::Failed) => ("fails", Warn),
            _ => continue,
        };
        let output = fetch
            .exchange
            .response
            .as_ref()
            .err()
            .map(|failure| failure.output())
            .unwrap_or_default();
        let finding = out
            .server(format!("{doing} {what}"))
            .severity(severity)
            .share(1.0 / (fetches().count() + facts.tools.len()) as f64)
            .evidence(error_tail(
                &facts
                    .evidence
                    .secrets
                    .redact_all(&reproduce::mask(&output, &fetch.exchange.links)),
            ));
        finding.entry = Some(fetch.label.clone());
        finding.shown_by(reproduce::fetch(facts.evidence, fetch));
    }
}

/// Whether the server does not know what it listed, which no backend would change.
fn is_about_the_entry(fetch: &Fetch) -> bool {
    let text = &fetch.answer.text;
    crate::util::data::errors::NOT_FOUND.is_match(text)
        || text.contains(&fetch.name) && cause::rejects_a_value(text)
}

/// Whether the SDK has hidden the cause, which may be an absent backend.
fn is_masked(fetch: &Fetch) -> bool {
    regex!(r"(?i)^\W*(internal (server )?error|error (reading resource|(rendering|getting) prompt))\W*(uri\W*)?$")
        .is_match(&fetch.answer.text.replace(&fetch.name, ""))
}
