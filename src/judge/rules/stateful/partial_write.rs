use crate::judge::rules::prelude::*;
use crate::model::evidence::Property;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "partial-write",
    category: Category::Probes,
    needs: Needs::Sandbox,
    severity: Warn,
    cost: 0.5,
    traits: &[],
    summary: "A call that is refused, or that lacks an argument, leaves something behind",
    why: "The agent takes an error to mean that nothing happened, and tries again. The store \
        keeps half a record, or two.",
    fix: "Check all the arguments before the first write, or undo the writes when one fails.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for breach in facts.breaches() {
        match breach.check.property {
            Property::RefusalLeavesNoTrace => {
                _ = out.breach(
                    facts,
                    &breach,
                    "trace",
                    "It returns an error, and has stored a part of the call",
                )
            }
            Property::StoresNoPlaceholder => {
                let finding = out.breach(
                    facts,
                    &breach,
                    "undefined",
                    format!("Without {}, it stores the word `undefined`", breach.parameter()),
                );
                finding.detail("A model leaves an argument out now and then. The user's data is then replaced by a word of the language.");
                finding.fix("Validate the arguments against the input schema, and return an error that names the one that is missing.");
            }
            _ => {}
        }
    }
}
