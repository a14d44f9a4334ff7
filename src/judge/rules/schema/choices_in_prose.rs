use serde_json::json;

use super::correction;
use crate::judge::facts::parameters::Parameter;
use crate::judge::rules::prelude::*;
use crate::util::text::{among, length, regex, some_of, words};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "choices-in-prose",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Info,
    cost: 0.02,
    traits: &[Fixable],
    summary: "A parameter's choices are listed in prose, but not as an enum",
    why: "Clients hold a model to an `enum`, and check it before the call. Nothing holds it to \
        prose, so a near miss reaches the server.",
    fix: "List the choices in `enum`.",
    example: Some([
        r#"{"inputSchema": {"type": "object", "properties": {"order": {"type": "string", "description": "Sort order: asc or desc."}}}}"#,
        r#"{"inputSchema": {"type": "object", "properties": {"order": {"type": "string", "description": "Sort order.", "enum": ["asc", "desc"]}}}}"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let total: usize = facts.tools.iter().map(|tool| tool.parameters.len()).sum();
    for tool in &facts.tools {
        for parameter in tool.parameters.iter().filter(|parameter| is_free_text(parameter)) {
            let Some(choices) = parameter.prose().find_map(|text| choices(text, parameter)) else {
                continue;
            };
            let (name, some) = (code(&parameter.path), some_of(&choices.values, 4));
            let finding = out
                .tool(tool, format!("{name} takes {some}, but has no `enum`"))
                .at(tool.input.pointer(&parameter.pointer))
                .share(1.0 / total as f64);
            if choices.is_whole && !parameter.has_type("array") {
                finding.mended_by(Change::Choices(
                    choices.values.iter().map(|own| own.to_string()).collect(),
                ));
            }
            if choices.is_whole && parameter.schema["type"] == "string" {
                let mut corrected = parameter.schema.clone();
                corrected["enum"] = json!(choices.values);
                finding.fix += &correction::member(parameter.name, &corrected);
            }
        }
    }
}

fn is_free_text(parameter: &Parameter) -> bool {
    let schemas = || parameter.layers.iter().flat_map(|layer| [*layer, &layer["items"]]);
    let is_constrained = |schema: &serde_json::Value| {
        ["enum", "const", "pattern", "format", "$ref"].iter().any(|key| schema.get(key).is_some())
    };
    schemas().any(|schema| crate::model::schema::types(schema).contains(&"string"))
        && !schemas().any(is_constrained)
}

struct Choices<'a> {
    values: Vec<&'a str>,
    /// They are certainly all there are, and spelled as they must be sent.
    is_whole: bool,
}

const QUOTED: &str = r#"(?:'[^'\n]{1,40}'|"[^"\n]{1,40}"|`[^`\n]{1,40}`)"#;
const BARE: &str = r"[A-Za-z0-9][\w.+-]*";
const GLOSS: &str = r"(?: ?[(（][^()（）\n]{1,60}[)）])?";
const BETWEEN: &str = r"(?:,? (?:or|или) |[,，、] ?| ?\| ?| ?或者? ?)";
const ANNOUNCED: &str = r"(?:one of|options?|values|choices|可选值?|取值|支持|варианты|значения)(?: are| is)?[:：]? ?\[?";
/// Last words of names that take one of a few values.
const CHOOSING: &str = "type types kind mode modes format sort order direction status state level method strategy \
    unit units action operation interval period priority by category scope visibility role side";

/// The closed list of values in `text`, if it has one.
fn choices<'a>(text: &'a str, parameter: &Parameter) -> Option<Choices<'a>> {
    let list = regex!(
        r"(?ia)(?:({ANNOUNCED})|[:：(（] ?)((?:{QUOTED}|{BARE}){GLOSS}(?:{BETWEEN}(?:{QUOTED}|{BARE}){GLOSS})+)",
        ANNOUNCED,
        QUOTED,
        BARE,
        GLOSS,
        BETWEEN
    );
    let item = regex!(r"(?a)({QUOTED}|{BARE}){GLOSS}", QUOTED, BARE, GLOSS);
    let example = regex!(
        r"(?i)\b(e\.?g|ex|examples?|such as|like|including|common|separated|format is)\b|如|例|наприм"
    );
    let open_end = regex!(r"(?i)\b(etc|any|custom|other|more)\b|\.\.\.|…|等|и т\.");
    let groups = list.captures_iter(text).take(5).find(|groups| {
        let end = groups.get(0).map_or(0, |all| all.end());
        let rest = text[end..].trim_start_matches(' ');
        text[..end].ends_with('.')
            || rest.is_empty()
            || rest.starts_with([')', '）', '.', '。', '\n', ']', ';', '('])
    })?;
    let found = groups.get(2)?;
    let to_line_end = text[found.start()..].lines().next().unwrap_or_default();
    // Far into a long text, a list is about something else unless it is announced.
    let is_an_aside = groups.get(1).is_none() && length(&text[..found.start()]) > 150;
    if is_an_aside || example.is_match(&text[..found.end()]) || open_end.is_match(to_line_end) {
        return None;
    }
    let spelled =
        item.captures_iter(found.as_str()).filter_map(|groups| Some(groups.get(1)?.as_str()));
    let spelled: Vec<_> = spelled.filter(|word| *word != "or").collect();
    let are_quoted = spelled.iter().all(|word| word.starts_with(['\'', '"', '`']));
    let values: Vec<_> = spelled
        .iter()
        .map(|word| word.trim_end_matches('.').trim_matches(['\'', '"', '`']))
        .collect();
    let default =
        parameter.get("default").and_then(|value| value.as_str()).filter(|text| !text.is_empty());
    let holds_default = default.is_some_and(|default| values.contains(&default));
    let is_choosing = words(parameter.name).last().is_some_and(|last| among(last, CHOOSING));
    let is_announced = groups.get(1).is_some();
    let is_about_types =
        values.iter().any(|word| among(word, "str string optional required default"));
    let is_closed = is_announced || are_quoted || holds_default || is_choosing;
    // Any other remark may allow more: "Prefix with - to reverse."
    let remark =
        regex!(r"(?i)\W*(defaults?( is| to)?\W+[\w-]+)?\W*").replace(&text[found.end()..], "");
    let is_whole = remark.is_empty()
        && !regex!(r"(?i)\b(usual|typical|often|some)").is_match(text)
        && (holds_default && (is_announced || is_choosing)
            || default.is_none() && are_quoted && is_announced);
    (is_closed && !(is_about_types && !are_quoted && !is_choosing) && !values.contains(&"optional"))
        .then_some(Choices { values, is_whole })
}
