use crate::judge::rules::prelude::*;
use crate::model::evidence::{Flaw, Variation};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "non-ascii-fails",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Warn,
    cost: 0.4,
    traits: &[BarsA, RevisedIn(5)],
    summary: "Text outside ASCII fails where ASCII works",
    why: "A user who writes an accent or another script gets an error, garbled text, or no \
        result for something that exists.",
    fix: "Read and write UTF-8 throughout, on stdin and towards the backend, and \
        percent-encode text in URLs.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for proof in facts.proofs() {
        let effect = match (&proof.trial.variation, proof.flaw) {
            (Variation::NonAscii { .. } | Variation::ListedText, Flaw::Hung) => "gets no reply",
            (Variation::NonAscii { .. }, Flaw::Garbled) => "comes back garbled",
            (Variation::NonAscii { .. }, _) => "is refused",
            (Variation::ListedText, _) => "does not find a record that is listed",
            _ => continue,
        };
        out.proof(
            &proof,
            format!("Text outside ASCII in {} {effect}", code(&proof.trial.parameter)),
        )
        .evidence(format!(
            "sent {}, got {}",
            facts.value_of(&proof),
            facts.quote_reply(proof.varied.call)
        ));
    }
}
