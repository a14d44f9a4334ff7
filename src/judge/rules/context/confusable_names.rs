use std::collections::{BTreeSet, HashMap};

use crate::judge::facts::ToolFacts;
use crate::judge::rules::prelude::*;
use crate::util::text::words;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "confusable-names",
    category: Category::Context,
    needs: Needs::Listing,
    severity: Warn,
    cost: 0.25,
    traits: &[],
    summary: "Two tools' names differ only by case, punctuation or one letter",
    why: "A model that misremembers a name calls the other tool, and gets no error to tell it \
        so.",
    fix: "Rename one, so that the name says how it differs.",
    example: Some([
        r#"[{"name": "get_order"}, {"name": "getOrder"}]"#,
        r#"[{"name": "get_order"}, {"name": "list_orders"}]"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    // Two names within one edit of each other are equal once a letter is taken from each.
    let mut seen = HashMap::<String, usize>::new();
    let plain: Vec<_> = facts.tools.iter().map(|tool| words(tool.name).concat()).collect();
    for (index, (tool, name)) in facts
        .tools
        .iter()
        .zip(&plain)
        .enumerate()
        .filter(|(_, (_, name))| name.is_ascii() && (1..=64).contains(&name.len()))
    {
        let shortened = (0..name.len())
            .filter(|_| name.len() >= 6)
            .map(|at| format!("{}{}", &name[..at], &name[at + 1..]));
        let others: Vec<_> = [name.clone()]
            .into_iter()
            .chain(shortened)
            .filter_map(|key| seen.insert(key, index))
            .collect();
        let distance = |other: &usize| strsim::osa_distance(name, &plain[*other]);
        // Numbered tools, and names with another word such as get_ and set_, are told apart easily.
        let is_close = |other: &usize| {
            let [own, theirs] = [tool.name, facts.tools[*other].name].map(words);
            let differs_plainly = own.iter().zip(&theirs).any(|(a, b)| {
                a != b
                    && (a.len().max(b.len()) <= 3
                        || a[..1] != b[..1]
                        || a.ends_with(|c: char| c.is_ascii_digit()))
            });
            facts.tools[*other].name != tool.name
                && (distance(other) == 0
                    || distance(other) == 1 && own.len() == theirs.len() && !differs_plainly)
        };
        if let Some(other) = others.into_iter().filter(is_close).min_by_key(distance) {
            out.tool(
                tool,
                format!("Its name is easily taken for {}", code(facts.tools[other].name)),
            )
            .at("/name")
            .related([facts.tools[other].name])
            .severity(
                if distance(&other) == 0 && !are_aliases(tool, &facts.tools[other]) {
                    Warn
                } else {
                    Info
                },
            );
        }
    }
}

/// Whether one says that it is the other's old name, and either takes the same call.
fn are_aliases(a: &ToolFacts, b: &ToolFacts) -> bool {
    let [own, theirs] =
        [a, b].map(|tool| BTreeSet::from_iter(tool.parameters.iter().map(|own| &own.path)));
    own == theirs && (a.is_alias() || b.is_alias())
}
