use crate::judge::rules::prelude::*;
use crate::model::evidence::{Flaw, Variation};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "offered-value-fails",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Warn,
    cost: 0.5,
    traits: &[BarsA, RevisedIn(5)],
    summary: "A value that the schema offers is refused, or hangs the tool",
    why: "The agent picks its values from the schema. It is punished for a correct call, and \
        cannot tell which of the other values to trust.",
    fix: "Make the tool accept the value, or take it out of the schema.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for proof in facts.proofs() {
        let is_offered = matches!(
            proof.trial.variation,
            Variation::Offered { .. } | Variation::Limit | Variation::Offset | Variation::Filter
        );
        let (effect, severity) = match proof.flaw {
            Flaw::Refused if is_offered => ("is refused", Warn),
            Flaw::Hung if is_offered => ("gets no reply", Error),
            _ => continue,
        };
        // A filter's value came from a result, and stays out of the title, which a snapshot keeps.
        let value = match proof.trial.variation {
            Variation::Filter => "set".into(),
            _ => format!("set to {}", code(&proof.trial.value.to_string())),
        };
        out.proof(
            &proof,
            format!("A call that works {effect} with {} {value}", code(&proof.trial.parameter)),
        )
        .severity(severity)
        .evidence(facts.quote_reply(proof.varied.call));
    }
}
