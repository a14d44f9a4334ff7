use crate::judge::facts::reading::Gap;
use crate::judge::rules::prelude::*;
use crate::util::text::some_of;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "thin-params",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Info,
    // Below that of a note of `undescribed-params`, so that any description is a gain.
    cost: 0.04,
    traits: &[Graded],
    summary: "A parameter's description does not give its format, unit or choices",
    why: "The agent knows what it is, but not what a good value looks like.",
    fix: "Give the format, the unit or the choices, with an example.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let total: usize = facts.tools.iter().map(|tool| tool.parameters.len()).sum();
    for tool in facts.readable_tools() {
        let parameters = tool.parameters.iter().enumerate();
        let thin: Vec<_> = parameters
            .filter(|(at, own)| own.prose().next().is_some() && tool.reading.has(Gap::Format(*at)))
            .map(|(_, own)| own)
            .collect();
        let Some(first) = thin.first() else { continue };
        let names = some_of(thin.iter().map(|parameter| parameter.name), 3);
        out.tool(tool, format!("The prose leaves open what to send for {names}"))
            .at(tool.input.pointer(&first.pointer))
            .share(thin.len() as f64 / total as f64);
    }
}
