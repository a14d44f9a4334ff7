use std::collections::{BTreeSet, HashSet};

use crate::judge::facts::{ToolFacts, docstring};
use crate::judge::rules::prelude::*;
use crate::util::json;
use crate::util::text::singular;
use crate::util::text::{among, did_you_mean, first_group, regex, sentences, words};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "phantom-param",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Warn,
    cost: 0.35,
    traits: &[Guess, Preview],
    summary: "A description offers an argument that the schema lacks",
    why: "The agent sends it, and the call is refused or the argument is dropped in silence. A \
        client that holds the model to the schema cannot send it at all.",
    fix: "Add it to `properties`, or take it out of the description.",
    example: Some([
        r#"{"description": "Return the newest orders. Pass `limit` to get fewer."}"#,
        r#"{"description": "Return the newest orders. Pass `limit` to get fewer.", "inputSchema": {"type": "object", "properties": {"limit": {"type": "integer"}}}}"#,
    ]),
    check,
};

/// What a framework hands to the function, and rightly keeps out of the schema.
const INJECTED: &str = "ctx context self cls kwargs args none";

fn check(facts: &Facts, out: &mut Findings) {
    let tools: HashSet<_> = facts.tools.iter().map(|tool| plain(tool.name)).collect();
    for tool in facts.tools.iter().filter(|tool| lists_its_parameters(tool)) {
        let listed = docstring::arguments(tool.description);
        let listed = listed.iter().filter(|argument| argument.is_own).map(|argument| argument.name);
        let offered = sentences(tool.description)
            .take(200)
            .flat_map(|sentence| offers(sentence, tool, &tools));
        let names: BTreeSet<_> = listed.chain(offered).collect();
        if names.is_empty() {
            continue;
        }
        let known = known_names(tool);
        let is_phantom = |name: &&str| {
            !among(&name.to_lowercase(), INJECTED)
                && !known.contains(&plain(name))
                && !tools.contains(&plain(name))
                && !name.starts_with(char::is_uppercase)
                // A key in an example of the result.
                && !tool.description.contains(&format!("\"{name}\":"))
        };
        for name in names.into_iter().filter(is_phantom).take(5) {
            let title = format!("The description offers {}, which the schema lacks", code(name));
            out.tool(tool, title).at("/description").key(name).fix +=
                &did_you_mean(name, tool.parameters.iter().map(|parameter| parameter.name));
        }
    }
}

/// False where any argument is welcome, or the schema is broken or was not worked out.
fn lists_its_parameters(tool: &ToolFacts) -> bool {
    let schema = tool.tool.input_schema();
    let is_open = schema["additionalProperties"].is_object()
        || schema["additionalProperties"] == true
        || schema.get("patternProperties").is_some();
    // The prose may be about the keys of an object that the schema leaves open.
    let has_bag = tool.parameters.iter().any(|parameter| {
        parameter.has_type("object") && parameter.get("properties").is_none()
            || among(parameter.name, "kwargs args params arguments options")
                && parameter.get("properties").is_none()
    });
    schema["type"] == "object"
        && !is_open
        && !super::nested_schema::wraps_a_schema(schema)
        && !has_bag
        && !json::is_too_deep(&tool.tool.definition)
        && !tool.tool.scanned.unknown.iter().any(|pointer| pointer.starts_with("/inputSchema"))
}

/// A name without its case style or its plural.
fn plain(name: &str) -> String {
    singular(&words(name).concat())
}

/// The tool's parameters at any depth, the words that they end in, and their values.
fn known_names(tool: &ToolFacts) -> HashSet<String> {
    let values = tool.input.document.nodes.iter().flat_map(|node| {
        let single = ["const", "default"].map(|keyword| node.value[keyword].as_str());
        json::strings(&node.value["enum"]).chain(single.into_iter().flatten())
    });
    let names = || tool.parameters.iter().map(|parameter| parameter.name);
    let endings = names().filter_map(|name| words(name).pop()).map(|word| singular(&word));
    names().chain(values).map(plain).chain(endings).collect()
}

const QUOTED: &str = r#"[`'"]([a-z]\w*)[`'"]"#;
const IDENTIFIER: &str = r"((?-i:[a-z][a-z0-9]*(?:_[a-z0-9]+)+|[a-z]+(?:[A-Z][a-z0-9]+)+))";
/// Words that, with no article before them, can only be an argument's name.
const USUAL: &str = r"(limit|offset|cursor|page|sort|fields|verbose|force|recursive|filter)";
const ORDER: &str = r"(?:^\W*|[;,:(] ?|\b(?:can|may|or|and|optionally|then|just) )";
const PURPOSE: &str = r"(?: ?[=:] ?\S| (?:to|for|if|when) )";

/// The arguments that a sentence tells the agent to send to this tool.
fn offers<'a>(sentence: &'a str, tool: &ToolFacts, tools: &HashSet<String>) -> Vec<&'a str> {
    let sent = regex!(
        r"(?ia){ORDER}(?:pass|set|specify|supply|provide) (?:{QUOTED}|`?{IDENTIFIER}|`?{USUAL}){PURPOSE}",
        ORDER,
        QUOTED,
        IDENTIFIER,
        USUAL,
        PURPOSE
    );
    let paged = regex!(r"(?ia){ORDER}use `?(limit|offset|cursor)`?(?:=| to | for | and )", ORDER);
    let called = regex!(
        r"(?ia)\b(?:the|an?|optional) (?:{QUOTED}|{IDENTIFIER}|{USUAL}) (?:param|parameter|argument)\b",
        QUOTED,
        IDENTIFIER,
        USUAL
    );
    let found: Vec<_> = [sent, paged, called]
        .into_iter()
        .flat_map(|pattern| pattern.captures_iter(sentence))
        .filter_map(|groups| Some(first_group(&groups)?.as_str()))
        .collect();
    if found.is_empty() || is_about_something_else(sentence, tool, tools) {
        return Vec::new();
    }
    // It may be a value of a parameter, or a part of one, whose own description says so.
    let is_a_value = |name: &str| {
        let mut texts = tool.parameters.iter().filter_map(|parameter| parameter.description);
        texts.any(|text| text.contains(name) && !among(name, "limit offset cursor page"))
    };
    // "Pass next_cursor" names the field of a result that goes into `cursor`.
    let is_from_a_result = |name: &str| {
        let last = words(name).pop();
        tool.parameters.iter().any(|parameter| Some(parameter.name) == last.as_deref())
            || words(name).first().is_some_and(|first| first == "next")
                && !tool.parameters.is_empty()
    };
    found.into_iter().filter(|name| !is_a_value(name) && !is_from_a_result(name)).collect()
}

/// Whether the sentence denies the argument, or gives it to another tool, a URL or a setting.
fn is_about_something_else(sentence: &str, tool: &ToolFacts, tools: &HashSet<String>) -> bool {
    const ELSEWHERE: &str = "not no never without cannot other another subsequent later tools url endpoint \
        api config configuration environment header removed deprecated";
    let names_another = sentence
        .split(|c: char| !c.is_alphanumeric() && !"_-".contains(c))
        .filter(|word| *word != tool.name && (words(word).len() > 1 || sentence.contains('`')))
        .any(|word| tools.contains(&plain(word)));
    names_another || words(sentence).iter().any(|word| among(word, ELSEWHERE))
}
