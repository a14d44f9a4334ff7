use super::wording::word_count;
use crate::judge::rules::prelude::*;
use crate::util::text::among;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "terse-description",
    category: Category::Context,
    needs: Needs::Listing,
    severity: Warn,
    cost: 0.4,
    traits: &[Guess, MilderThan(&crate::judge::rules::schema::missing_description::RULE)],
    summary: "A description is too short to say anything",
    why: "The agent cannot tell what the tool returns or when to prefer it.",
    fix: "Say what it does, what it returns and when to use it.",
    example: Some([
        r#"{"name": "orders", "description": "Lookup."}"#,
        r#"{"name": "orders", "description": "Return a customer's orders, newest first."}"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for tool in
        facts.tools.iter().filter(|tool| tool.filler.is_none() && tool.description.len() < 200)
    {
        let count = word_count(tool.description);
        if (1..3).contains(&count) && !tool.only_repeats_name() {
            out.tool(tool, format!("The description is only {}", code(tool.description.trim())))
                .at("/description")
                // A verb and its object may be all that a simple tool needs, and a test needs less.
                .severity(if count == 2 || among(tool.name, "ping echo") { Info } else { Warn });
        }
    }
}
