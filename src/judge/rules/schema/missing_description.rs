use crate::judge::facts::filler::Filler;
use crate::judge::rules::prelude::*;
use crate::model::catalog::List;
use crate::util::json;

pub const COST: f64 = 0.65;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "missing-description",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Warn,
    cost: COST,
    traits: &[Guess, Silence],
    summary: "A tool, prompt or resource has no description, or only filler",
    why: "The description is how an agent decides when to use a tool. With only a name, it \
        guesses or passes the tool over.",
    fix: "Say what it does, what it returns and when to use it.",
    example: Some([
        r#"{"description": ""}"#,
        r#"{"description": "Return one order, with its items and its delivery status."}"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for tool in facts
        .tools
        .iter()
        .filter(|tool| tool.description.is_empty() && tool.tool.definition.is_object())
    {
        out.tool(tool, "The tool has no description").at("/description").hits("no-description");
    }
    for tool in &facts.tools {
        let fault = match tool.filler {
            Some(Filler::Generic) => "would fit any tool",
            Some(Filler::Repeated) => "is that of most other tools",
            Some(Filler::Unrelated) => "says nothing of the tool",
            Some(Filler::Placeholder) | None => continue,
        };
        out.tool(tool, format!("The description {fault}, so it counts as missing"))
            .at("/description")
            .evidence(facts.quote(tool.description));
    }
    for entry in facts.catalog.others().filter(|entry| {
        json::filled(&entry.value["description"]).is_none() && entry.value.is_object()
    }) {
        // A file's name is often all that there is to say of it.
        if entry.list != List::Resources
            || entry.value["title"].is_null() && entry.value["mimeType"].is_null()
        {
            out.entry(&entry, format!("The {} has no description", entry.list.noun()))
                .at("/description")
                .severity(Info)
                .detail("Whoever picks it from a list has only its name to go by.");
        }
    }
}
