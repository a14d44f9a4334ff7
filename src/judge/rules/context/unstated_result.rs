use crate::classify::result::fields;
use crate::judge::facts::reading::Gap;
use crate::judge::rules::prelude::*;
use crate::util::text::some_of;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "unstated-result",
    category: Category::Context,
    needs: Needs::Listing,
    severity: Info,
    cost: 0.04,
    traits: &[Graded],
    summary: "Nothing says what a tool returns",
    why: "The agent cannot tell whether the tool gives what it needs, so it calls it to find out, \
        or plans a second call that it does not need.",
    fix: "Name the result's main fields in the description, or declare an `outputSchema`.",
    example: Some([
        r#"{"name": "get_order_details", "description": "Get detailed information about a specific order."}"#,
        r#"{"name": "get_order_details", "description": "Get one order. Returns its items, total in cents, and delivery status."}"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let described = facts.readable_tools().filter(|tool| !tool.says_nothing());
    for tool in described.filter(|tool| tool.reading.has(Gap::Result)) {
        let finding = out.tool(tool, "The description does not say what comes back");
        let seen = facts.outcomes.get(tool.name).map(|outcome| fields::stable(&outcome.fields));
        if let Some(seen) = seen.filter(|seen| !seen.is_empty()) {
            finding.fix += &format!(" Its result had {}.", some_of(&seen, 8));
        }
        finding.at("/description");
    }
}
