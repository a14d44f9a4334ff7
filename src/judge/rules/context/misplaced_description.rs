use crate::judge::rules::prelude::*;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "misplaced-description",
    category: Category::Context,
    needs: Needs::Listing,
    severity: Warn,
    cost: 0.7,
    traits: &[Guess],
    summary: "A tool has the description of another",
    why: "The agent picks tools by their descriptions, so it calls this one for the other's job.",
    fix: "Give each tool its own description.",
    example: Some([
        r#"[{"name": "create_invoice", "description": "List the orders of one customer."}, {"name": "list_orders", "description": "Create an invoice and send it."}]"#,
        r#"[{"name": "create_invoice", "description": "Create an invoice and send it."}, {"name": "list_orders", "description": "List the orders of one customer."}]"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for tool in facts.readable_tools() {
        if let Some(other) = tool.reading.describes.map(|other| facts.tools[other].name) {
            out.tool(tool, format!("Its description fits {} and not this tool", code(other)))
                .at("/description")
                .evidence(facts.quote(tool.description))
                .related([other]);
        }
    }
}
