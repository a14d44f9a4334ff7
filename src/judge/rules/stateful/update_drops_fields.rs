use crate::judge::rules::prelude::*;
use crate::model::evidence::Property;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "update-drops-fields",
    category: Category::Probes,
    needs: Needs::Sandbox,
    severity: Error,
    cost: 0.7,
    traits: &[BarsA],
    summary: "An update loses a field that it was not given",
    why: "An agent sends only what it means to change. The rest of the record is wiped, and \
        nothing says so.",
    fix: "Change only the fields that the call holds. If the tool replaces the whole record, \
        make every field required, and say so.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for breach in facts.breaches() {
        if let Property::KeepsOtherField(field) = &breach.check.property {
            out.breach(
                facts,
                &breach,
                "",
                format!("It loses {}, which it was not given", code(field)),
            );
        }
    }
}
