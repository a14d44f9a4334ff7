//! How well a parameter is explained: by its own description, by the prose around it or by its name.

use serde_json::Value;

use super::ToolFacts;
use super::filler::is_generic;
use super::parameters::Parameter;
use super::similarity::stems;
use crate::classify::parameter::{Role, value_role};
use crate::classify::verbs;
use crate::util::data::parameters::{AMBIGUOUS, FREE_FORM, TIMES};
use crate::util::json;
use crate::util::text::{among, clip, find_word, regex, singular, words};

/// The bytes of a description from which it is taken to explain its tool's choices and objects.
pub const LONG: usize = 250;

#[derive(Clone, Copy, PartialEq)]
pub enum Clarity {
    Stated,
    /// Nothing states it, but its schema shows the values or the tool's description speaks of it.
    Shown,
    /// The agent has only the name and the type, which probably do.
    Named,
    /// Its format, unit or choices are a guess.
    Guess,
}

pub fn of(tool: &ToolFacts, parameter: &Parameter) -> Clarity {
    let is_echo = parameter.meaning().is_some_and(|text| only_echoes(text, tool, parameter));
    if parameter.meaning().is_some() && !is_echo || is_explained_elsewhere(tool, parameter) {
        Clarity::Stated
    } else if shows_values(parameter) || is_hinted_at(tool, parameter) {
        if is_echo { Clarity::Stated } else { Clarity::Shown }
    } else if leaves_a_guess(tool, parameter) {
        Clarity::Guess
    } else if is_echo {
        Clarity::Stated
    } else {
        Clarity::Named
    }
}

/// Whether `text` has no word but those of the names, as "Order status" for `status`.
fn only_echoes(text: &str, tool: &ToolFacts, parameter: &Parameter) -> bool {
    // `shapeless-object` judges what is said of an object.
    if text.len() > 60 || !parameter.has_type("string") {
        return false;
    }
    let names = stems(&format!("{} {}", tool.name, parameter.name));
    stems(text).iter().all(|word| names.contains(word) || word == "optional")
}

fn is_explained_elsewhere(tool: &ToolFacts, parameter: &Parameter) -> bool {
    let has_one_value = parameter.schema.get("const").is_some()
        || json::items(&parameter.schema["enum"]).len() == 1;
    let mut holders =
        std::iter::successors(parameter.parent, |index| tool.parameters[*index].parent).take(8);
    let is_in_description = match parameter.listed {
        Some(text) => !is_generic(text, parameter.name),
        None => documents(tool.description, parameter.name),
    };
    has_one_value
        || is_in_description
        || holders.any(|index| {
            tool.parameters[index].meaning().is_some_and(|text| documents(text, parameter.name))
        })
}

/// Whether prose sets `name` off as a parameter, as a docstring's "Args" section does.
pub fn documents(text: &str, name: &str) -> bool {
    const MARKS: [&str; 9] = [":", " (", " -", " –", " —", "=", "**", "：", "（"];
    let is_identifier = name.contains('_') || name.chars().skip(1).any(char::is_uppercase);
    let is_other_script = |c: char| c.is_alphabetic() && c > '\u{370}';
    find_word(text, name).any(|at| {
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        let opens_line = before
            .trim_end_matches([' ', '\t', '-', '*', '•'])
            .ends_with(['\n', ':', ',', ';', '{', '(', '：', '，', '；', '、', '（', '。'])
            || before.ends_with("param ");
        let is_defined = MARKS.iter().any(|mark| after.starts_with(mark));
        // Amid Chinese or Russian, a word in Latin letters is set off by that alone.
        let stands_out = name.is_ascii()
            && (before.trim_end().ends_with(is_other_script)
                || after.trim_start().starts_with(is_other_script));
        is_identifier
            || stands_out
            || opens_line && is_defined
            || before.ends_with(['`', '\'', '"']) && after.starts_with(['`', '\'', '"'])
    })
}

/// Whether the schema alone shows what a value looks like.
pub fn shows_values(parameter: &Parameter) -> bool {
    let shows = |schema: &Value| {
        let has = |keyword: &str| schema.get(keyword).is_some();
        ["enum", "const", "format", "pattern", "examples", "example", "$ref"].into_iter().any(has)
            || json::members(&schema["properties"]).next().is_some()
            || schema.get("default").is_some_and(|default| !default.is_null() && default != "")
    };
    let is_bounded = |low: &str, high: &str| {
        // Generators give every integer the bounds of its type.
        let highest = parameter.get(high).and_then(Value::as_f64);
        parameter.get(low).is_some() && highest.is_some_and(|high| high < 1e9)
    };
    parameter.has_type("boolean")
        || is_bounded("minimum", "maximum")
        || parameter.layers.iter().any(|layer| {
            shows(layer) || shows(&layer["items"]) || layer["items"].get("anyOf").is_some()
        })
}

/// Whether a parameter of this name takes one of a few words that the server has chosen.
pub fn is_a_choice(name: &str) -> bool {
    value_role(name) == Some(Role::Choice)
}

/// The last word of a name, in the singular.
fn head_of(name: &str) -> String {
    singular(&words(name).pop().unwrap_or_default())
}

/// Whether the name is of a kind that has many spellings.
fn leaves_a_guess(tool: &ToolFacts, parameter: &Parameter) -> bool {
    const ENDS: &str = "start end from to";
    // An agent can do without these, unless they are required.
    const EXTRAS: &str = "option param config setting payload";
    let all = words(parameter.name);
    let name = head_of(parameter.name);
    let is_number = parameter.has_type("number") || parameter.has_type("integer");
    let role = value_role(parameter.name);
    let is_open = if among(&name, ENDS) {
        // Those of a message, a route or a move are plain, and so is a number.
        !is_number && all.len() == 1 && !verbs::is_change(tool.name) && is_about_time(tool)
    } else if role == Some(Role::Choice) {
        // A numeric `document_type` is an id or a standard's number.
        let is_plain_number = is_number && (all.len() > 1 || among(&name, "order level"));
        // An optional `account_type` is as often a label of the user's own.
        let is_label = all.len() > 1
            && (name == "type" || parameter.meaning().is_some())
            && !tool.tool.requires(parameter.name);
        // A `name_or_type` can be given as a name.
        let has_an_alternative = all.iter().any(|word| word == "or");
        // Prose has too many ways to give choices for a long text to be sure to lack them.
        let is_settled = has_an_alternative
            || has_known_values(tool, &all)
            || offers_choices(tool)
            || tool.description.len() > LONG;
        let is_own_keys = parameter.has_type("object") && !tool.tool.requires(parameter.name);
        !(is_plain_number || is_label || is_settled || is_own_keys)
    } else {
        // `created_after` holds a time. `starting_after`, or `after` beside `first`, holds a cursor.
        let is_cursor = among(&name, "after before")
            && match &all[..] {
                [event, _] => !event.ends_with("ed") && !among(event, TIMES),
                _ => has_sibling(tool, "first last"),
            };
        among(&name, TIMES) && !is_cursor && !shows_a_date(tool.description)
            || role == Some(Role::Quantity)
            || parameter.name == "code" && tool.tool.requires("code") && looks_up_by_own_code(tool)
            || tool.tool.requires(parameter.name)
                && (among(&name, EXTRAS)
                    || parameter.has_type("object") && !is_free_form(parameter))
    };
    let is_given_elsewhere = parameter.has_type("object")
        && (points_to_a_schema(tool) || names_keys(tool) || tool.description.len() > LONG);
    // A nested field has its parent and its siblings to explain it.
    is_open && !is_given_elsewhere && parameter.parent.is_none()
}

/// Whether a guess may be none, because a standard or the user often settles such a name's values.
pub fn is_doubtful(parameter: &Parameter) -> bool {
    // A word before it narrows the sense of a choice, but not that of a count.
    let is_bare = words(parameter.name).len() == 1 || !parameter.has_type("string");
    is_bare && among(&head_of(parameter.name), AMBIGUOUS)
}

/// Whether the keys of an object are the user's to choose, or it is another tool's result.
pub fn is_free_form(parameter: &Parameter) -> bool {
    let is_map = parameter.get("additionalProperties").is_some_and(|own| own.get("type").is_some());
    let is_query = parameter.prose().any(|text| text.trim_end_matches('.').ends_with(" query"));
    is_map || is_query || words(parameter.name).last().is_some_and(|last| among(last, FREE_FORM))
}

/// Whether the description lists alternatives, as in "(bar | line)" or "'open' or 'closed'".
fn offers_choices(tool: &ToolFacts) -> bool {
    const BARS: &str = r"\w ?\| ?\w|(^|[ (])\w+/\w+/\w+($|[ ).,])";
    const QUOTED: &str = r#"['"`][\w-]+['"`]+( \(\w+\))?(,? or |, | ?/ ?)['"`]+[\w-]+['"`]"#;
    const BRACKETED: &str =
        r"\([\w-]+((, [\w-]+){2,}(, etc\.?)?|(, [\w-]+)*,? or [\w-]+)\)|\bon or off\b";
    const EXAMPLES: &str = r"\be\.g\.,? \w+_\w+, \w+";
    regex!(r"(?a){BARS}|{QUOTED}|{BRACKETED}|{EXAMPLES}", BARS, QUOTED, BRACKETED, EXAMPLES)
        .is_match(tool.description)
}

fn is_about_time(tool: &ToolFacts) -> bool {
    const SIGNS: &str =
        "time date period range history historical recent event log metric stat statistic report";
    let said = stems(&format!("{} {}", tool.name, clip(tool.description, 300)));
    said.iter().any(|word| among(word, SIGNS)) && !has_sibling(tool, "subject cc")
}

/// Whether `code` is a record's, and so neither a program's source nor a standard's.
fn looks_up_by_own_code(tool: &ToolFacts) -> bool {
    const STANDARD: &str = "http country currency language zip postal error coupon";
    let name = stems(tool.name);
    name.iter().any(|word| word == "get") && !name.iter().any(|word| among(word, STANDARD))
}

pub fn shows_a_date(text: &str) -> bool {
    regex!(r"(?i)\b(\d{4}[-./]\d\d[-./]\d\d|yyyy|y\W{1,2}m\W{1,2}d|iso[- ]?(8601|date)|rfc ?3339|epoch|unix time)")
        .is_match(text)
}

/// Whether the description sends the agent somewhere for the keys of an object.
pub fn points_to_a_schema(tool: &ToolFacts) -> bool {
    regex!(r"(?i)\b(use|call|see|check|from)\b[^.]{0,40}schema|schema: ").is_match(tool.description)
}

/// Whether the description shows an object, or sets off as code a word that is no parameter.
pub fn names_keys(tool: &ToolFacts) -> bool {
    let mut quoted = regex!(r"(?a)`(\w+)`").captures_iter(tool.description).take(50);
    regex!(r"(?i)\{|\b(fields|keys|include)( like)?: ").is_match(tool.description)
        || quoted.any(|groups| !has_sibling(tool, &groups[1]))
}

/// Whether a standard, or the tool's purpose, settles the values.
fn has_known_values(tool: &ToolFacts, name: &[String]) -> bool {
    const STANDARD: &str = "mime content media http source verification auth discount";
    // As `method` beside `url`, or `check_method` beside `check_path`.
    let has_url = |prefix: &[String]| {
        tool.parameters.iter().any(|other| {
            let words = words(other.name);
            words
                .split_last()
                .is_some_and(|(last, own)| own == prefix && among(last, "url endpoint path"))
        })
    };
    match name {
        [prefix @ .., last] if last == "method" && has_url(prefix) => true,
        [.., kind, _] => among(kind, STANDARD),
        _ => false,
    }
}

/// Whether the tool's description speaks of it, though not as a parameter.
fn is_hinted_at(tool: &ToolFacts, parameter: &Parameter) -> bool {
    let name = stems(parameter.name);
    if name.is_empty() || tool.filler.is_some() {
        return false;
    }
    let said = stems(&clip(tool.description, 4_000));
    name.iter().all(|word| said.contains(word))
}

fn has_sibling(tool: &ToolFacts, names: &str) -> bool {
    tool.parameters
        .iter()
        .any(|other| among(other.name, names) || among(&other.name.to_lowercase(), names))
}
