use crate::judge::facts::ToolFacts;
use crate::judge::rules::prelude::*;
use crate::util::text::{plural, words};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "generated-titles",
    category: Category::Context,
    needs: Needs::Listing,
    severity: Info,
    cost: 0.015,
    traits: &[],
    summary: "Schemas have titles that only repeat the parameters' names",
    why: "Schema generators such as Pydantic add them. They cost tokens and tell the model \
        nothing.",
    fix: "Strip `title` from the generated schemas.",
    example: Some([
        r#"{"inputSchema": {"type": "object", "properties": {"order_id": {"type": "string", "title": "Order Id"}}}}"#,
        r#"{"inputSchema": {"type": "object", "properties": {"order_id": {"type": "string"}}}}"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let savings = crate::util::parallel::map(&facts.tools, saving);
    let affected: Vec<_> = facts
        .tools
        .iter()
        .zip(&savings)
        .filter(|(_, saved)| **saved > 0)
        .map(|(tool, _)| tool.name)
        .collect();
    if !affected.is_empty() {
        out.server(format!("Generated titles in {}", plural(affected.len(), "tool")))
            .share(affected.len() as f64 / facts.tools.len() as f64)
            .saves(savings.iter().sum())
            .related(affected.into_iter().take(20));
    }
}

fn saving(tool: &ToolFacts) -> usize {
    let is_generated = |node: &&crate::model::schema::Node| {
        node.value["title"].as_str().is_some_and(|title| match node.pointer.rsplit('/').next() {
            Some("") | None => title.ends_with("Arguments"),
            Some(name) => words(name).concat() == words(title).concat(),
        })
    };
    let pointers: Vec<_> = tool
        .input
        .used_nodes()
        .filter(is_generated)
        .map(|node| tool.input.pointer(&node.pointer))
        .collect();
    if pointers.is_empty() {
        return 0;
    }
    tool.saving(|tool| {
        for pointer in pointers {
            tool.pointer_mut(&pointer).and_then(|node| node.as_object_mut()?.shift_remove("title"));
        }
    })
}
