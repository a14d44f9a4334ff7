use super::shared::{fault_of, phrase};
use crate::judge::rules::prelude::*;
use crate::model::evidence::{Form, Mishap};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "argument-misread",
    category: Category::Probes,
    needs: Needs::Sandbox,
    severity: Warn,
    cost: 0.4,
    traits: &[],
    summary: "A tool goes wrong on an argument in a form that clients send",
    why: "Clients and models send numbers, switches and objects as text, and `null` for what \
        they leave out. The agent gets a crash or a wrong result, and no word of what to \
        send.",
    fix: "Convert the value to the schema's type before using it, or refuse it with an error \
        that names the type.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let mut trials = facts.form_trials();
    // A schema that allows text may mean it as text, unless the server reads it as JSON elsewhere.
    let reads_json_text = facts.evidence.probes.stateful.reads_json_text;
    trials.retain(|(trial, mishap)| {
        *mishap != Mishap::Refused
            && (*mishap != Mishap::PassedOn || !trial.is_valid || reads_json_text)
    });
    // The code that reads arguments is mostly shared, so one mishap with one form is one finding.
    trials.sort_by_key(|(trial, mishap)| (*mishap, fault_of(trial.form)));
    for group in
        trials.chunk_by(|(a, one), (b, other)| one == other && fault_of(a.form) == fault_of(b.form))
    {
        let (trial, mishap) = group[0];
        let what = match mishap {
            Mishap::Crashed => "the server ends",
            Mishap::Threw => "it throws an exception",
            Mishap::TakenAsTrue => "it takes `\"false\"` for true",
            Mishap::PassedOn => "it passes the text on to its backend",
            _ if trial.form == Form::Null => "it takes that for a value",
            _ if trial.varied.iter().any(|call| call.has_requests()) => {
                "it sends a request that differs"
            }
            _ => "it succeeds and does something else",
        };
        let trials: Vec<_> = group.iter().map(|(trial, _)| *trial).collect();
        out.form(facts, &trials, format!("sent {}, {what}", phrase(trial)))
            .key(format!("{mishap:?} {}", fault_of(trial.form)));
    }
}
