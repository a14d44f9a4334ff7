use crate::judge::facts::{CallFacts, reproduce};
use crate::judge::rules::prelude::*;
use crate::model::evidence::{Purpose, State};
use crate::util::data::errors;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "probe-exception",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Error,
    cost: 0.7,
    traits: &[RevisedIn(4)],
    summary: "A tool throws an exception on valid arguments",
    why: "The tool's own code has failed. The agent gets the language's complaint, which no \
        change to its call can answer.",
    fix: "Fix the code that the error names. If the arguments cannot work, say why in a \
        sentence, and tighten the schema.",
    example: None,
    check,
};

/// How many tools must trip over a missing value for that to be one cause.
const SEVERAL: usize = 3;

fn check(facts: &Facts, out: &mut Findings) {
    let throwers = facts.calls_by_tool().filter_map(|calls| {
        let seen = *calls.iter().find(|seen| seen.call.purpose.is_valid() && seen.call.threw())?;
        Some((seen, calls))
    });
    let mut throwers: Vec<_> = throwers.collect();
    let unset: Vec<_> =
        throwers.iter().map(|(seen, _)| *seen).filter(|own| is_unset(own)).collect();
    if unset.len() >= SEVERAL
        && (!facts.has_any(State::Worked) || facts.has_any(State::Unavailable))
    {
        throwers.retain(|(seen, _)| !is_unset(seen));
        let finding = out
            .server(format!("{} tools throw an exception on a value that is not set", unset.len()))
            .key("unset")
            .severity(Warn)
            .related(unset.iter().map(|seen| seen.call.tool.as_str()))
            .detail("They may share a client that had no credentials or backend. The agent gets the language's complaint, and cannot tell the user what to set.")
            .fix("If the client could not be made, return an error that says what is missing. Else fix the code that the error names.")
            .evidence(facts.quote_reply(unset[0].call));
        finding.shown_by(reproduce::call(facts.evidence, unset[0].call));
    }
    for (seen, calls) in throwers {
        let what = if seen.call.answer.worked() {
            "returns a value that it has not written out"
        } else {
            "throws an exception"
        };
        let finding = out
            .call(seen, format!("It {what} when called {}", seen.call.purpose.phrase()))
            .evidence(facts.quote_reply(seen.call));
        // An unknown id is valid too, but then only the handling of an error is broken.
        if seen.call.purpose == Purpose::Valid
            && calls
                .iter()
                .any(|other| other.call.purpose == Purpose::Linked && other.call.answer.worked())
        {
            finding.title =
                "It throws an exception when asked for something that does not exist".into();
            finding.severity(Warn);
        }
    }
}

fn is_unset(seen: &CallFacts) -> bool {
    errors::NULL_ACCESS.is_match(seen.text)
}
