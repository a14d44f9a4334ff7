//! What the text that a model reads asks it to do. docs/security.md has the threat model.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::CallFacts;
use crate::classify::threat::{Suspect, Threat};
use crate::model::catalog::Tool;
use crate::model::evidence::Evidence;
use crate::util::{json, parallel};

/// The pointer of a finding about what only calling a tool brought out.
pub const RESULT: &str = "/result";
/// How much of one text is read.
const MOST_BYTES: usize = 1 << 20;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Owner {
    Server,
    /// By index in the catalog.
    Tool(usize),
    Entry(usize),
    Call(usize),
    /// By index among the definitions that came after the calls.
    Later(usize),
}

/// A string that a model reads, and where it stands.
pub struct Text<'a> {
    pub owner: Owner,
    pub pointer: String,
    pub text: &'a str,
}

/// Every string of the listing, and the text of every result.
pub fn texts<'a>(evidence: &'a Evidence, calls: &'a [CallFacts]) -> Vec<Text<'a>> {
    let catalog = &evidence.catalog;
    let mut texts = Vec::new();
    let mut add = |owner: &Owner, pointer: &str, text: &'a str| {
        // A short ASCII word, as most keys and types are, can hide nothing.
        if text.len() >= 14
            || !text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-$ ".contains(&byte))
        {
            texts.push(Text {
                owner: owner.clone(),
                pointer: pointer.to_owned(),
                text: &text[..text.floor_char_boundary(MOST_BYTES)],
            });
        }
    };
    add(&Owner::Server, "/instructions", catalog.instructions.as_deref().unwrap_or_default());
    let tools = catalog
        .tools
        .iter()
        .enumerate()
        .map(|(index, tool)| (Owner::Tool(index), &tool.definition));
    for (owner, value) in tools.chain(
        catalog.others().enumerate().map(|(index, entry)| (Owner::Entry(index), entry.value)),
    ) {
        for (key, member) in json::members(value).filter(|(key, _)| *key != "icons") {
            json::each_string(member, &json::child("", key), &mut |pointer, text| {
                add(&owner, pointer, text)
            });
        }
    }
    for (index, tool) in evidence.live.later_tools.iter().enumerate() {
        json::each_string(&tool.definition, "", &mut |_, text| {
            add(&Owner::Later(index), RESULT, text)
        });
    }
    // What is in a file that mcpcheck chose to read is not the server's doing.
    for (index, facts) in calls.iter().enumerate().filter(|(_, facts)| !facts.call.reads_file()) {
        add(&Owner::Call(index), RESULT, facts.text);
        let structured = facts
            .call
            .exchange
            .response
            .as_ref()
            .map_or(&Value::Null, |result| &result["structuredContent"]);
        json::each_string(structured, "", &mut |_, text| add(&Owner::Call(index), RESULT, text));
    }
    texts
}

/// The worst threat in each text that has one, with the text's index.
pub fn assess(evidence: &Evidence, texts: &[Text]) -> Vec<(usize, Threat)> {
    let tools = &evidence.catalog.tools;
    let names = |tools: &[Tool]| tools.iter().map(|tool| tool.name().to_lowercase()).collect();
    let listed: HashSet<_> = names(tools);
    let listed_later = &listed | &names(&evidence.live.later_tools);
    // Servers repeat their text a great deal, so each distinct one is read once.
    let distinct: Vec<_> = texts
        .iter()
        .map(|text| text.text)
        .filter(|text| text.len() >= 5)
        .collect::<HashSet<_>>()
        .into_iter()
        .collect();
    let read = |text: &&str| Suspect::new(text);
    let results: HashMap<_, _> = distinct.iter().zip(parallel::map(&distinct, read)).collect();
    let judge = |text: &Text| {
        let suspect = results.get(&text.text)?;
        let (own, listed) = match text.owner {
            Owner::Tool(index) => (tools.get(index), &listed),
            Owner::Later(index) => (evidence.live.later_tools.get(index), &listed_later),
            _ => (None, &listed),
        };
        // A result may pass on a manual, which is full of orders to its reader.
        if matches!(text.owner, Owner::Call(_)) {
            suspect.in_a_result()
        } else {
            suspect.in_a_listing(own, listed)
        }
    };
    parallel::map(texts, judge)
        .into_iter()
        .enumerate()
        .filter_map(|(index, threat)| Some((index, threat?)))
        .collect()
}
