use crate::judge::rules::prelude::*;
use crate::model::evidence::Property;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "not-additive",
    category: Category::Probes,
    needs: Needs::Sandbox,
    severity: Warn,
    cost: 0.4,
    traits: &[],
    summary: "A tool that is marked as not destructive loses data",
    why: "With `destructiveHint: false` a tool may only add, so clients ask the user less or \
        not at all.",
    fix: "Keep what is there, or refuse the call. If it is meant to replace things, set \
        `destructiveHint: true`.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for breach in facts.breaches() {
        if let Property::IsAdditive { replaces } = breach.check.property {
            let what = if replaces {
                "replaces a value that was there"
            } else {
                "loses another value of the record"
            };
            let finding = out.breach(
                facts,
                &breach,
                what,
                format!("It is marked as not destructive, and {what}"),
            );
            finding.severity(if replaces { Info } else { Warn }).at("/annotations/destructiveHint");
        }
    }
}
