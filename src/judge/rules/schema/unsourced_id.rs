use crate::judge::facts::reading::Gap;
use crate::judge::rules::prelude::*;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "unsourced-id",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Info,
    cost: 0.04,
    traits: &[Graded],
    summary: "Nothing says where an id comes from",
    why: "The user does not know it, so the agent makes one up or asks for what nobody can give.",
    fix: "Name the tool whose result holds it, or say where the user finds it.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let total: usize = facts.tools.iter().map(|tool| tool.parameters.len()).sum();
    for tool in facts.readable_tools() {
        for gap in tool.reading.gaps() {
            let Gap::Source(index) = gap else { continue };
            let parameter = &tool.parameters[index];
            out.tool(
                tool,
                format!("The prose does not say where {} comes from", code(parameter.name)),
            )
            .at(tool.input.pointer(&parameter.pointer))
            .share(1.0 / total as f64);
        }
    }
}
