use crate::judge::rules::prelude::*;
use crate::model::evidence::Property;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "not-idempotent",
    category: Category::Probes,
    needs: Needs::Sandbox,
    severity: Warn,
    cost: 0.5,
    traits: &[],
    summary: "A tool that is marked idempotent acts again when it is repeated",
    why: "A client may repeat such a call after a timeout without asking, and the user gets \
        the change twice.",
    fix: "Set `idempotentHint: false`. The hint must hold in every mode of the tool.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for breach in facts.breaches() {
        if let Property::IsIdempotent(mode) = &breach.check.property {
            let mode =
                mode.as_ref().map(|mode| format!(" with {}", code(mode))).unwrap_or_default();
            let title =
                format!("It is marked idempotent, and a second call{mode} writes its text again");
            out.breach(facts, &breach, "", title).at("/annotations/idempotentHint");
        }
    }
}
