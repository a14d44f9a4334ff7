use std::collections::BTreeSet;

use super::shared::{fault_of, name_of};
use crate::judge::rules::prelude::*;
use crate::model::compat;
use crate::model::evidence::{Form, Mishap};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "loose-argument-refused",
    category: Category::Probes,
    needs: Needs::Sandbox,
    severity: Info,
    cost: 0.02,
    traits: &[],
    summary: "The server refuses forms of arguments that some clients send",
    why: "The refusal is right by the schema. But some clients turn a model's values into \
        text, or send an empty value for each optional parameter, and the model cannot help \
        that.",
    fix: "Before validating, convert text to the type that the schema gives, and drop empty \
        optional arguments.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let refused = facts
        .form_trials()
        .into_iter()
        .filter(|(trial, mishap)| *mishap == Mishap::Refused && !trial.is_valid);
    let trials: Vec<_> = refused
        .map(|(trial, _)| trial)
        .filter(|own| !matches!(own.form, Form::ItemsAsText | Form::PartsAsText))
        .collect();
    let forms: BTreeSet<_> = trials.iter().map(|trial| trial.form).collect();
    if forms.is_empty() {
        return;
    }
    let faults: BTreeSet<_> = forms.iter().map(|form| fault_of(*form)).collect();
    let senders: Vec<_> = faults.into_iter().map(compat::senders).collect();
    let names: Vec<_> = forms.into_iter().map(name_of).collect();
    out.server(format!("The server refuses {}", names.join(", ")))
        .detail(format!("{} {}", RULE.why, senders.join(" ")))
        .related(BTreeSet::from_iter(
            trials.iter().flat_map(|trial| trial.varied.first()).map(|call| call.tool.as_str()),
        ));
}
