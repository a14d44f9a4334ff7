use serde_json::Value;

use crate::judge::facts::parameters::Parameter;
use crate::judge::rules::prelude::*;
use crate::util::json;
use crate::util::text::{any_among, regex, sentences, words};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "default-mismatch",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Warn,
    cost: 0.3,
    traits: &[Fixable, Guess],
    summary: "The prose gives a parameter one default, and the schema another",
    why: "The agent leaves the parameter out and expects one value, but gets the other.",
    fix: "Keep the one that the code uses. State it in `default` alone, so that the two cannot \
        drift apart.",
    example: Some([
        r#"{"inputSchema": {"type": "object", "properties": {"limit": {"type": "integer", "default": 10, "description": "Most rows (default: 20)."}}}}"#,
        r#"{"inputSchema": {"type": "object", "properties": {"limit": {"type": "integer", "default": 10, "description": "Most rows (default: 10)."}}}}"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for tool in &facts.tools {
        for parameter in &tool.parameters {
            let Some(default) = parameter.get("default").filter(|value| !means_unset(value)) else {
                continue;
            };
            let Some((phrase, said)) =
                parameter.prose().find_map(|text| contradiction(text, default, parameter))
            else {
                continue;
            };
            let value = default.as_str().map_or(default.to_string(), str::to_owned);
            let bare = said.trim_matches(['\'', '"', '`']);
            let reword = Change::Reword {
                old: phrase.into(),
                new: phrase.strip_suffix(said).unwrap_or_default().to_owned()
                    + &said.replace(bare, &value),
            };
            // The new value goes into a string of the source as it is.
            let is_plain = !bare.is_empty() && regex!(r"^[\w.-]+$").is_match(&value);
            let is_conditional = parameter.prose().any(|text| {
                sentences(text).any(|own| {
                    own.contains(phrase) && any_among(&words(own), "for if when unless otherwise")
                })
            });
            let [name, actual, said] =
                [&parameter.path, &default.to_string(), said].map(|text| code(&facts.quote(text)));
            let finding = out
                .tool(tool, format!("{name} defaults to {actual}, but the prose says {said}"))
                .at(tool.input.pointer(&parameter.pointer));
            if is_plain && !is_conditional {
                finding.mended_by(reword);
            }
        }
    }
}

/// Code puts the real default in place of these.
fn means_unset(default: &Value) -> bool {
    default.is_null() || default == "" || default.as_f64().is_some_and(|number| number <= 0.0)
}

const LEAD: &str = r"(?:\bdefaults?(?: value)?(?: is| to)?|默认值?[为是]?|預設值?[為是]?|デフォルト値?は?|기본값은?|по умолчанию)";
const LITERAL: &str =
    r#"(-?\d+(?:\.\d+)?|'[^'\n]*'|"[^"\n]*"|`[^`\n]*`|(?:an |the )?empty string|[\w-]+)"#;
/// A unit or a condition after the value could make both true.
const END: &str = r"(?:$|[)）;；，。\n\]]|[.,](?:\s|$))";

/// The phrase in which `text` states a default, and that value, if it states only ones that are not `default`.
fn contradiction<'a>(
    text: &'a str,
    default: &Value,
    parameter: &Parameter,
) -> Option<(&'a str, &'a str)> {
    let stated = regex!(r"(?ia){LEAD} ?[:：=]? ?{LITERAL}{END}", LEAD, LITERAL, END);
    // "The API's default is 30" tells why the tool has its own.
    let is_another_s = |groups: &regex::Captures| {
        let before = &text[..groups.get_match().start()];
        regex!(r"(?i)(\b(cli|api|sdk|library|upstream|underlying|own)|\w's) $").is_match(before)
    };
    let own = stated.captures_iter(text).filter(|groups| !is_another_s(groups));
    let said: Vec<_> = own
        .filter_map(|groups| {
            Some((&text[groups.get_match().start()..groups.get(1)?.end()], groups.get(1)?.as_str()))
        })
        .collect();
    let differs = |(_, said): &(&str, &str)| {
        let bare = said.trim_matches(['\'', '"', '`']);
        match default {
            Value::Number(number) => {
                bare.parse::<f64>().is_ok_and(|own| Some(own) != number.as_f64())
            }
            Value::Bool(flag) => bare.to_lowercase().parse::<bool>().is_ok_and(|own| own != *flag),
            Value::String(actual) => {
                let mut choices = parameter.get("enum").into_iter().flat_map(json::strings);
                let is_a_value = bare != *said
                    || said.ends_with("empty string")
                    || choices.any(|own| own == bare);
                is_a_value && entries(bare) != entries(actual)
            }
            _ => false,
        }
    };
    said.first().copied().filter(|_| said.iter().all(differs))
}

/// A list is the same however it is joined.
fn entries(value: &str) -> Vec<String> {
    regex!(r",? and |, ?").split(value).map(str::to_lowercase).collect()
}
