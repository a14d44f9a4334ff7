use crate::judge::rules::prelude::*;
use crate::model::evidence::{Flaw, Variation};
use crate::util::text::plural;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "ignored-parameter",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Warn,
    cost: 0.4,
    traits: &[BarsA],
    summary: "A limit, an offset or a filter changes nothing",
    why: "The agent takes the result for what it asked for: the next page, or only the \
        matching records. It answers from the wrong data, or pages for ever.",
    fix: "Apply the parameter, or take it out of the schema.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for proof in facts.proofs().filter(|proof| proof.flaw == Flaw::Ignored) {
        let effect = match proof.treatment.variation {
            Variation::Cursor => continue,
            Variation::Limit => "the result is as long as without it",
            Variation::Offset => "the result is the first page again",
            _ => "the result is the same for a value that should change it",
        };
        let count = proof.varied.call.answer.records().map_or(0, |records| records.items.len());
        out.proof(&proof, format!("{} is ignored: {effect}", code(&proof.treatment.parameter)))
            .evidence(format!("sent {}, got {}", facts.value_of(&proof), plural(count, "record")));
    }
}
