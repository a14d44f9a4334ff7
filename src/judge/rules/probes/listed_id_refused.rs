use crate::judge::rules::prelude::*;
use crate::model::evidence::{Flaw, Variation};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "listed-id-refused",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Warn,
    cost: 0.6,
    traits: &[BarsA, RevisedIn(5)],
    summary: "A tool refuses an id that another tool lists",
    why: "The agent lists the records and then asks for one, as it is meant to. It is told \
        that the record does not exist, and has no other id to try.",
    fix: "List the whole id in the form that the other tool takes, or make that tool accept \
        the listed form.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for proof in
        facts.proofs().filter(|proof| matches!(proof.trial.variation, Variation::ListedId { .. }))
    {
        let (lister, parameter) = (&proof.control.call.tool, code(&proof.trial.parameter));
        let effect =
            if proof.flaw == Flaw::Hung { "gets no reply" } else { "is refused as unknown" };
        out.proof(&proof, format!("A {parameter} from {} {effect}", code(lister)))
            .related([lister])
            .evidence(facts.quote_reply(proof.varied.call));
    }
}
