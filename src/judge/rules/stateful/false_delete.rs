use crate::judge::rules::prelude::*;
use crate::model::evidence::Property;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "false-delete",
    category: Category::Probes,
    needs: Needs::Sandbox,
    severity: Warn,
    cost: 0.4,
    traits: &[],
    summary: "A tool reports a deletion that did not happen",
    why: "The agent tells the user that the record is gone. After a misspelt name, it has no \
        reason to try again.",
    fix: "Say what was deleted, and name what was not found.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for breach in facts.breaches() {
        match breach.check.property {
            Property::Deletes => {
                let title =
                    format!("It succeeds, and {} still shows the record", code(&breach.call.tool));
                out.breach(facts, &breach, "kept", title)
                    .severity(Error)
                    .fix("Remove the record from the store, or return an error.");
            }
            Property::AdmitsNothingDeleted => {
                out.breach(
                    facts,
                    &breach,
                    "nothing",
                    "It claims a deletion when there was nothing to delete",
                );
            }
            _ => {}
        }
    }
}
