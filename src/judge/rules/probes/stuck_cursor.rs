use crate::judge::rules::prelude::*;
use crate::model::evidence::{Flaw, Variation};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "stuck-cursor",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Error,
    cost: 0.5,
    traits: &[],
    summary: "A tool's cursor does not lead to the next page",
    why: "The agent never sees the records past the first page, and may ask for the same page \
        until it runs out of turns.",
    fix: "Pass the cursor on to the query, and accept each cursor that the tool gives.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for proof in facts.proofs().filter(|proof| proof.treatment.variation == Variation::Cursor) {
        let effect = match proof.flaw {
            Flaw::Ignored => "gives the first page again",
            Flaw::Hung => "gets no reply",
            _ => "is refused",
        };
        out.proof(
            &proof,
            format!("Its own cursor, sent back as {}, {effect}", code(&proof.treatment.parameter)),
        )
        .evidence(facts.quote_reply(proof.varied.call));
    }
}
