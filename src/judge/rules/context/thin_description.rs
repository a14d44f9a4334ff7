use super::wording::word_count;
use crate::judge::facts::filler::own_words;
use crate::judge::rules::prelude::*;
use crate::util::text::plural;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "thin-description",
    category: Category::Context,
    needs: Needs::Listing,
    severity: Info,
    cost: 0.04,
    traits: &[Graded],
    summary: "A description adds fewer than eight telling words to the tool's name",
    why: "So few words seldom say what comes back, what the limits are, or when another tool is \
        the better choice.",
    fix: "Add what the agent cannot work out from the name: the result's fields, its limits, and \
        when to use it.",
    example: Some([
        r#"{"name": "get_order", "description": "Get an order from the shop."}"#,
        r#"{"name": "get_order", "description": "Return one order with its items, total and delivery status. Refunds are left out, and orders over a year old are archived."}"#,
    ]),
    check,
};

const ENOUGH: usize = 8;
/// The number of words at which the share would reach 0.
const AMPLE: usize = 12;

fn check(facts: &Facts, out: &mut Findings) {
    for tool in facts.tools.iter().filter(|tool| tool.tool.is_shown_to_model()) {
        let count = own_words(tool.description, tool.name);
        // Other rules have those that say less still.
        let is_worse = || {
            tool.filler.is_some() || word_count(tool.description) < 3 || tool.only_repeats_name()
        };
        if count < ENOUGH && !is_worse() {
            let lack = 1.0 - count as f64 / AMPLE as f64;
            out.tool(
                tool,
                format!("The description adds {} to the name", plural(count, "telling word")),
            )
            .at("/description")
            .share(lack / facts.tools.len() as f64);
        }
    }
}
