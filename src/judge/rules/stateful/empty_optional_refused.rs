use super::shared::phrase;
use crate::judge::rules::prelude::*;
use crate::model::evidence::{Form, Mishap};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "empty-optional-refused",
    category: Category::Probes,
    needs: Needs::Sandbox,
    severity: Warn,
    cost: 0.3,
    traits: &[],
    summary: "A tool refuses an empty optional argument that its schema allows",
    why: "Some models fill in every parameter, with `\"\"` or `null` for those that they do \
        not need. Each of their calls fails.",
    fix: "Treat an empty optional argument as one that was left out.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for form in [Form::Empty, Form::Null] {
        let refused = facts.form_trials().into_iter().filter(|(trial, mishap)| {
            *mishap == Mishap::Refused && trial.is_valid && trial.form == form
        });
        let trials: Vec<_> = refused.map(|(trial, _)| trial).collect();
        if let Some(first) = trials.first() {
            out.form(facts, &trials, format!("sent {}, it refuses the call", phrase(first)))
                .key(format!("{form:?}"));
        }
    }
}
