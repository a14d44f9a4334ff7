use crate::judge::rules::prelude::*;
use crate::model::evidence::{Flaw, Variation};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "concurrent-calls-fail",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Error,
    cost: 0.5,
    traits: &[BarsA, RevisedIn(5)],
    summary: "Two calls at once fail, where one at a time works",
    why: "Agents often make several calls in one turn, and clients send them side by side. One \
        of them fails or never ends.",
    fix: "Keep no state of a request in a shared variable. If the backend takes one call at a \
        time, queue the calls.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for proof in facts.proofs().filter(|proof| proof.trial.variation == Variation::Overlap) {
        let (title, severity) = match proof.flaw {
            Flaw::Died => ("Two calls at once end the server", Error),
            Flaw::Hung => ("Of two calls at once, one gets no reply", Error),
            _ => ("Of two calls at once, one is refused", Warn),
        };
        out.proof(&proof, title).severity(severity).evidence(facts.what_came(proof.varied));
    }
}
