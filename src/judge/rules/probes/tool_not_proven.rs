use crate::judge::facts::{ToolFacts, reproduce};
use crate::judge::rules::prelude::*;
use crate::model::answer::Cause;
use crate::model::evidence::{Aim, Call, Purpose, State};
use crate::util::secrets::is_secret_name;
use crate::util::text::{plural, regex, some_of};
use std::collections::BTreeSet;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "tool-not-proven",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Info,
    cost: 0.2,
    traits: &[BarsA, Coverage, RevisedIn(5)],
    summary: "No call of a tool succeeded",
    why: "Nothing shows that the tool works, and what it returns was not checked. A server \
        on which no tool ran gets no A.",
    fix: "Give it real arguments in a `[[probe]]`, or a tool that lists them.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    // A real call that failed before it sent anything says nothing of the backend.
    let ran_on_a_stand_in = |tool: &ToolFacts| {
        let mut trials = facts.evidence.probes.trials_of(tool.name);
        let went_to_the_backend =
            trials.any(|trial| trial.aim == Aim::Rehearsal && trial.call.has_requests());
        facts.outcomes.get(tool.name).is_some_and(|own| {
            own.exercised && (own.state == State::Unavailable || !went_to_the_backend)
        })
    };
    let called = || {
        let others = facts.tools.iter().filter(|tool| !ran_on_a_stand_in(tool));
        others.filter_map(|tool| Some((tool, facts.evidence.probes.best(tool.name)?.1)))
    };
    let exercised: Vec<_> = facts.tools.iter().filter(|tool| ran_on_a_stand_in(tool)).collect();
    let share = 1.0 / (called().count() + exercised.len()).max(1) as f64;
    if !exercised.is_empty() {
        // Half of such a tool has been seen: what it sends, and how it takes a failure.
        let (detail, fix) = if facts.evidence.probes.has_recording {
            (
                "Their requests are not in the recording, or have no reply there on which they succeed.",
                "Run `mcpcheck record` again. A [[probe]] can give a tool the arguments to be recorded with.",
            )
        } else {
            (
                "That is no fault of the server, but what these tools make of a real reply was not checked.",
                "Give the server its credentials and its backend, so that the tools that read are called for real too. Or save its replies once with `mcpcheck record`.",
            )
        };
        out.server(format!("{} ran only against a stand-in", plural(exercised.len(), "tool")))
            .key("stand-in")
            .share(share * exercised.len() as f64 / 2.0)
            .related(exercised.iter().map(|tool| tool.name))
            .detail(detail)
            .fix(fix);
    }
    let is_given = |call: &Call| call.purpose == Purpose::Typed;
    for (tool, call) in called().filter(|(_, call)| {
        matches!(call.state(), State::Failed | State::NotFound) && !is_given(call)
    }) {
        let finding = out
            .tool(tool, "No call of it succeeded")
            .share(share)
            .evidence(facts.quote_reply(call));
        finding.shown_by(reproduce::call(facts.evidence, call));
    }
    let unavailable: Vec<_> =
        called().filter(|(_, call)| call.state() == State::Unavailable).collect();
    if let Some((_, first)) = unavailable.first() {
        let texts: Vec<_> = unavailable
            .iter()
            .map(|(_, call)| facts.evidence.secrets.redact_all(&call.answer.text))
            .collect();
        out.server(format!(
            "{} could not work, for lack of credentials or a backend",
            plural(unavailable.len(), "tool")
        ))
        .key("unavailable")
        .share(share * unavailable.len() as f64)
        .related(unavailable.iter().map(|(tool, _)| tool.name))
        .detail("That is no fault of the server, but nothing shows that these tools work.")
        .fix(what_to_set(
            &texts,
            unavailable.iter().any(|(_, call)| call.answer.cause == Some(Cause::Auth)),
        ))
        .evidence(facts.quote_reply(first));
    }
}

fn what_to_set(errors: &[String], lacks_credentials: bool) -> String {
    let names =
        errors.iter().flat_map(|text| regex!(r"\b[A-Z][A-Z0-9]+(?:_[A-Z0-9]+)+\b").find_iter(text));
    let is_setting = |name: &&str| {
        is_secret_name(name)
            || regex!(r"_(URL|URI|HOST|ID|PATH|DIR|USER|EMAIL|NAME)$").is_match(name)
    };
    let names: BTreeSet<_> = names
        .map(|name| name.as_str())
        .filter(is_setting)
        .filter(|name| !name.starts_with("ERR_"))
        .collect();
    if !names.is_empty() {
        format!("Set {} with `--env`, or under `env` in mcpcheck.toml.", some_of(names, 4))
    } else if lacks_credentials {
        "Give the server valid credentials with `--env` or `--header`.".into()
    } else {
        "Start or install what its errors name, and run mcpcheck where the server can reach it."
            .into()
    }
}
