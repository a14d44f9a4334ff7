use crate::judge::facts::ToolFacts;
use crate::judge::facts::clarity::{self, Clarity};
use crate::judge::facts::filler::own_words;
use crate::judge::facts::parameters::Parameter;
use crate::judge::rules::prelude::*;
use crate::util::text::{regex, some_of};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "thin-params",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Info,
    // Below that of a note of `undescribed-params`, so that any description is a gain.
    cost: 0.09,
    traits: &[Graded],
    summary: "Parameters are described in a few words, with no example, default or limit",
    why: "The agent knows what they are, but not what a good value looks like or where to get one.",
    fix: "Give an example, or name the tool whose result holds the value.",
    example: Some([
        r#"{"inputSchema": {"type": "object", "properties": {"shelf": {"type": "string", "description": "The shelf to look on."}}}}"#,
        r#"{"inputSchema": {"type": "object", "properties": {"shelf": {"type": "string", "description": "The shelf's code, such as B-12."}}}}"#,
    ]),
    check,
};

const ENOUGH: usize = 5;
/// The number of words at which the share would reach 0.
const AMPLE: usize = 8;

fn check(facts: &Facts, out: &mut Findings) {
    let total: usize = facts.tools.iter().map(|tool| tool.parameters.len()).sum();
    for tool in facts.tools.iter().filter(|tool| tool.tool.is_shown_to_model()) {
        let own = tool.parameters.iter().filter(|parameter| parameter.parent.is_none());
        let thin: Vec<_> = own.filter_map(|own| Some((own, lack(tool, own)?))).collect();
        let Some((first, _)) = thin.first() else { continue };
        let names = some_of(thin.iter().map(|(parameter, _)| parameter.name), 3);
        out.tool(tool, format!("Few words and no example explain {names}"))
            .at(tool.input.pointer(&first.pointer))
            .share(thin.iter().map(|(_, lack)| lack).sum::<f64>() / total as f64);
    }
}

/// How far its prose falls short, from 0 to 1, if it does.
fn lack(tool: &ToolFacts, parameter: &Parameter) -> Option<f64> {
    const VALUE: &str = r#"\d|['"`(（]|\w_\w|\b[A-Z]{2,}-[A-Z]"#;
    const WORDS: &str = r"(?i:\b(e\.g|examples?|such as|like|defaults?|format|or|absolute|relative|from)\b|наприм|умолч)|如|例|默认|예";
    let text = parameter.prose().collect::<Vec<_>>().join(" ");
    let count = own_words(&text, &format!("{} {}", tool.name, parameter.name));
    let is_thin = !text.is_empty()
        && count < ENOUGH
        && !clarity::shows_values(parameter)
        && !regex!(r"(?a){VALUE}|{WORDS}", VALUE, WORDS).is_match(&text)
        && clarity::of(tool, parameter) == Clarity::Stated;
    is_thin.then(|| 1.0 - count as f64 / AMPLE as f64)
}
