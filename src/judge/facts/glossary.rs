//! What a server explains in one place, and so need not repeat: a model reads all its tools at once.

use std::collections::HashMap;

use super::ToolFacts;
use super::clarity::{self, Clarity};
use super::filler::own_words;
use super::parameters::Parameter;
use super::similarity::stems;
use crate::classify::verbs;
use crate::util::json;
use crate::util::text::singular;
use crate::util::text::{among, has_word, regex, words};

/// How many tools are searched for one parameter.
const MOST: usize = 500;

pub struct Glossary<'f, 'a> {
    tools: &'f [ToolFacts<'a>],
    instructions: &'a str,
    /// The tools that explain a parameter of each name.
    explained: HashMap<&'a str, Vec<&'a str>>,
    /// Some text shows how the server writes a day.
    shows_a_date: bool,
    /// The tools whose names end in a plural, each with that word's singular.
    listers: Vec<(&'a str, String)>,
    /// The tools that say that they give the allowed values of fields.
    value_listers: Vec<&'a str>,
}

impl<'f, 'a> Glossary<'f, 'a> {
    pub fn new(facts: &'f super::Facts<'a>) -> Self {
        let instructions = facts.catalog.instructions.as_deref().unwrap_or_default();
        let mut explained = HashMap::<_, Vec<_>>::new();
        let mut shows_a_date = clarity::shows_a_date(instructions);
        for tool in &facts.tools {
            for parameter in &tool.parameters {
                if says_what_to_send(tool, parameter) {
                    explained.entry(parameter.name).or_default().push(tool.name);
                }
                shows_a_date = shows_a_date
                    || is_a_day(parameter) && parameter.prose().any(clarity::shows_a_date);
            }
            shows_a_date = shows_a_date
                || tool.parameters.iter().any(is_a_day) && clarity::shows_a_date(tool.description);
        }
        let searched = || facts.tools.iter().take(MOST);
        let listers = searched().filter_map(|tool| Some((tool.name, listed_by(tool)?))).collect();
        let value_listers =
            searched().filter(|tool| lists_values(tool)).map(|tool| tool.name).collect();
        Self { tools: &facts.tools, instructions, explained, shows_a_date, listers, value_listers }
    }

    /// Whether the agent can learn what to send from some other part of the listing.
    pub fn explains(&self, tool: &ToolFacts, parameter: &Parameter) -> bool {
        self.shows_the_format(parameter)
            || self.has_namesake(tool, parameter)
            || self.is_spoken_of(tool, parameter)
            || self.cites_a_tool(tool)
            || self.comes_from_a_tool(tool, parameter)
            || self.lists_its_choices(tool, parameter)
    }

    pub fn shows_the_format(&self, parameter: &Parameter) -> bool {
        self.shows_a_date && is_a_day(parameter)
    }

    /// One word, such as `status`, means the same only in a tool about the same thing.
    fn has_namesake(&self, tool: &ToolFacts, parameter: &Parameter) -> bool {
        let is_general = words(parameter.name).len() > 1
            || !parameter.has_type("object") && !clarity::is_a_choice(parameter.name);
        let subject = subject_of(tool.name);
        let others = self.explained.get(parameter.name).into_iter().flatten().take(MOST);
        others
            .filter(|other| **other != tool.name)
            .any(|other| is_general || subject_of(other) == subject)
    }

    /// Whether the instructions or another tool's description name it.
    fn is_spoken_of(&self, tool: &ToolFacts, parameter: &Parameter) -> bool {
        let others = self.others(tool).map(|other| other.description);
        words(parameter.name).len() > 1
            && others.chain([self.instructions]).any(|text| has_word(text, parameter.name))
    }

    /// Whether the description sends the agent to another of the server's tools.
    fn cites_a_tool(&self, tool: &ToolFacts) -> bool {
        let mut names = regex!(r"(?a)[A-Za-z]\w*[_-][\w-]+").find_iter(tool.description).take(50);
        names.any(|name| {
            name.as_str() != tool.name
                && self.tools.binary_search_by(|own| own.name.cmp(name.as_str())).is_ok()
        })
    }

    /// Whether another tool is named for the object, and so gives it: `rank_offers` for `ranking`.
    fn comes_from_a_tool(&self, tool: &ToolFacts, parameter: &Parameter) -> bool {
        let Some(name) = words(parameter.name).pop().filter(|_| parameter.has_type("object"))
        else {
            return false;
        };
        let is_akin = |word: &String| {
            let common = word.bytes().zip(name.bytes()).take_while(|(a, b)| a == b).count();
            common >= 6 || common >= 4 && common == word.len().min(name.len())
        };
        let gives = |other: &&ToolFacts| {
            verbs::of_name(other.name)
                .is_none_or(|claim| !among(claim.verb, "delete remove update set"))
        };
        self.others(tool).filter(gives).any(|other| words(other.name).iter().any(is_akin))
    }

    /// Whether another tool lists the choices, as `list_issue_types` does for `issue_type`.
    fn lists_its_choices(&self, tool: &ToolFacts, parameter: &Parameter) -> bool {
        let choice = stems(parameter.name).pop().filter(|_| clarity::is_a_choice(parameter.name));
        let Some(choice) = choice else { return false };
        self.listers.iter().any(|(other, listed)| *listed == choice && *other != tool.name)
            || self.value_listers.iter().any(|other| *other != tool.name)
    }

    fn others(&self, tool: &ToolFacts) -> impl Iterator<Item = &'f ToolFacts<'a>> {
        self.tools.iter().take(MOST).filter(|other| other.name != tool.name)
    }
}

fn says_what_to_send(tool: &ToolFacts, parameter: &Parameter) -> bool {
    let has_keys = |layer: &&serde_json::Value| json::members(&layer["properties"]).count() > 0;
    if parameter.get("enum").is_some() || parameter.layers.iter().any(has_keys) {
        return true;
    }
    match parameter.meaning() {
        _ if parameter.has_type("object") => clarity::names_keys(tool),
        Some(text) => {
            own_words(text, parameter.name) > 2 || regex!(r"(?i)\b(hh:mm|yyyy)").is_match(text)
        }
        None => clarity::of(tool, parameter) == Clarity::Stated,
    }
}

fn listed_by(tool: &ToolFacts) -> Option<String> {
    let last = words(tool.name).pop()?;
    Some(singular(&last)).filter(|one| *one != last)
}

fn lists_values(tool: &ToolFacts) -> bool {
    regex!(r"(?i)\b(allowed|valid) (field )?values\b").is_match(tool.description)
        && verbs::of_name(tool.name).is_some_and(|claim| !claim.changes_things())
}

fn is_a_day(parameter: &Parameter) -> bool {
    words(parameter.name).iter().any(|word| among(word, "date day"))
}

/// The words of a tool's name but its verbs.
fn subject_of(name: &str) -> Vec<String> {
    stems(name).into_iter().filter(|word| verbs::of_name(word).is_none()).collect()
}
