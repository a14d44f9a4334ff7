use std::collections::HashSet;

use crate::judge::facts::ToolFacts;
use crate::judge::facts::clarity::{self, Clarity};
use crate::judge::facts::glossary::Glossary;
use crate::judge::facts::parameters::Parameter;
use crate::judge::rules::prelude::*;
use crate::util::json;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "undescribed-params",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Warn,
    cost: 0.6,
    traits: &[Guess],
    summary: "A parameter has no description (a warning if its format, unit or choices are a guess)",
    why: "The agent must guess its meaning, format and unit from the name, and wrong guesses \
        become failed calls or wrong results.",
    fix: "Add a `description` that gives the meaning, the format and an example.",
    example: Some([
        r#"{"inputSchema": {"type": "object", "properties": {"since": {"type": "string"}}}}"#,
        r#"{"inputSchema": {"type": "object", "properties": {"since": {"type": "string", "description": "First day, as YYYY-MM-DD."}}}}"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let total: usize = facts.tools.iter().map(|tool| tool.parameters.len()).sum();
    let glossary = std::cell::LazyCell::new(|| Glossary::new(facts));
    for tool in &facts.tools {
        for (parameter, clarity) in unstated(tool) {
            let name = code(&parameter.path);
            let title = match parameter.description {
                None => format!("{name} has no description"),
                Some(text) => {
                    format!("{name} is described only as {}", code(&facts.quote(text)))
                }
            };
            let finding = out.tool(tool, title);
            finding.at(tool.input.pointer(&parameter.pointer)).share(1.0 / total as f64);
            if clarity != Clarity::Guess || tool.is_retired() || glossary.explains(tool, parameter)
            {
                finding.severity(Info).detail("Its name, its schema or the text around it suggests what to send, but nothing states it.");
            } else {
                finding.doubt_if(clarity::is_doubtful(parameter));
            }
        }
    }
    for entry in facts.catalog.others() {
        for (index, argument) in json::items(&entry.value["arguments"]).iter().enumerate() {
            if let (Some(name), None) =
                (argument["name"].as_str(), json::filled(&argument["description"]))
            {
                out.entry(&entry, format!("Argument {} has no description", code(name)))
                    .at(format!("/arguments/{index}"))
                    .severity(Info)
                    .detail("Whoever fills in the prompt has only the argument's name to go by.");
            }
        }
    }
}

/// The parameters that nothing explains to a model.
pub fn unstated<'t, 'a>(tool: &'t ToolFacts<'a>) -> Vec<(&'t Parameter<'a>, Clarity)> {
    if json::is_too_deep(&tool.tool.definition) || !tool.tool.is_shown_to_model() {
        return Vec::new();
    }
    let (stated, mut rest): (Vec<_>, Vec<_>) = tool
        .parameters
        .iter()
        .map(|parameter| (parameter, clarity::of(tool, parameter)))
        .partition(|(_, clarity)| *clarity == Clarity::Stated);
    // The same name in several branches of a union is one thing to explain.
    let described = stated.iter().filter(|(parameter, _)| parameter.meaning().is_some());
    let mut settled: HashSet<_> = described.map(|(parameter, _)| parameter.path.as_str()).collect();
    rest.retain(|(parameter, _)| settled.insert(parameter.path.as_str()));
    rest
}
