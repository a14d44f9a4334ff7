use super::shared::{report, sightings};
use crate::judge::rules::prelude::*;
use crate::model::evidence::Seen;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "readonly-tool-writes",
    category: Category::Source,
    needs: Needs::Source,
    severity: Error,
    cost: 0.6,
    traits: &[RevisedIn(5)],
    summary: "A tool that is marked read-only writes or deletes",
    why: "Clients run it without asking, so the agent changes things that the user never \
        approved.",
    fix: "Set `readOnlyHint` to false, or move the change to another tool.",
    example: Some([r#"os.remove("orders.db")"#, r#"os.stat("orders.db")"#]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for sighting in sightings(facts) {
        if let Seen::Write { call } = &sighting.seen {
            report(
                facts,
                out,
                sighting,
                format!("It is marked read-only, but calls {}", code(call)),
            );
        }
    }
}
