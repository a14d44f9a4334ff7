use crate::judge::rules::prelude::*;
use crate::model::evidence::Variation;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "cancellation-crash",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Error,
    cost: 0.6,
    traits: &[],
    summary: "Cancelling a running call ends the server",
    why: "Clients cancel a call when the user presses Escape or a timeout passes. That takes \
        all the tools away.",
    fix: "Stop the work and send nothing more for a cancelled request. Upgrading the SDK often \
        fixes this.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for proof in facts.proofs().filter(|proof| proof.treatment.variation == Variation::Cancel) {
        let finding =
            out.proof(&proof, "The server dies when a running call is cancelled").share(1.0);
        // Which tool is tried depends on the machine's speed, and the fault is not that tool's.
        finding.evidence(facts.what_came(proof.varied)).tool = None;
    }
}
