use crate::judge::facts::ToolFacts;
use crate::judge::facts::clarity::{self, Clarity};
use crate::judge::facts::parameters::Parameter;
use crate::judge::facts::shared_docs::SharedDocs;
use crate::judge::rules::prelude::*;
use crate::util::text::{Pattern, among, regex, words};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "unstated-format",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Warn,
    cost: 0.3,
    traits: &[Guess, Preview],
    summary: "A date is described without its format, or a length of time without its unit",
    why: "The agent must guess. A wrong format is refused, and a wrong unit is off by a thousand \
        with no error.",
    fix: "Give the format or the unit, with an example.",
    example: Some([
        r#"{"inputSchema": {"type": "object", "properties": {"timeout": {"type": "number", "description": "How long to wait."}}}}"#,
        r#"{"inputSchema": {"type": "object", "properties": {"timeout": {"type": "number", "description": "How long to wait, in seconds."}}}}"#,
    ]),
    check,
};

const FORMATS: &str = r"yy|\b[yd]\W{1,2}m\b|\bm\W{1,2}d\b|dd\W|iso|rfc|\d|hh:|unix|epoch|utc|format|e\.g|example|natural|relative|today|now\b|格式|形式|형식|формат|时间戳";
const UNITS: &str = r"\d|sec|\b(ms|s)\b|milli|min|hour|day|week|month|year|frame|tick|beat|unit|seg|sek|[秒分时時天日초분]|сек|мин|час|дн|мс";

fn check(facts: &Facts, out: &mut Findings) {
    let total: usize = facts.tools.iter().map(|tool| tool.parameters.len()).sum();
    let shared_docs = std::cell::LazyCell::new(|| SharedDocs::new(facts));
    for tool in facts.tools.iter().filter(|tool| tool.tool.is_shown_to_model()) {
        for parameter in tool.parameters.iter().filter(|own| own.parent.is_none()) {
            let Some((missing, sign)) = needed(parameter) else { continue };
            if parameter.prose().next().is_some()
                && !clarity::shows_values(parameter)
                && clarity::of(tool, parameter) == Clarity::Stated
                && !is_given(tool, parameter, missing, sign)
                && !shared_docs.shows_the_format(parameter)
            {
                out.tool(tool, format!("Nothing gives the {missing} of {}", code(&parameter.path)))
                    .at(tool.input.pointer(&parameter.pointer))
                    .share(1.0 / total as f64);
            }
        }
    }
}

/// What a parameter of this name and type needs stated, and what would state it.
fn needed(parameter: &Parameter) -> Option<(&'static str, &'static Pattern)> {
    let last = words(parameter.name).pop()?;
    let is_number = parameter.has_type("number") || parameter.has_type("integer");
    if is_number && among(&last, "timeout delay duration ttl") {
        Some(("unit", regex!(r"(?i){UNITS}", UNITS)))
    } else if parameter.has_type("string") && among(&last, "date datetime timestamp deadline") {
        Some(("format", regex!(r"(?i){FORMATS}", FORMATS)))
    } else {
        None
    }
}

/// Whether its own prose, the tool's or that of a parameter of its kind gives it.
fn is_given(tool: &ToolFacts, parameter: &Parameter, missing: &str, sign: &Pattern) -> bool {
    let is_alike = |other: &&Parameter| needed(other).is_some_and(|(own, _)| own == missing);
    let alike = tool.parameters.iter().take(200).filter(is_alike).chain([parameter]);
    sign.is_match(tool.description)
        || parameter.name == "ttl" && tool.description.contains("DNS")
        || alike.flat_map(Parameter::prose).any(|text| sign.is_match(text))
        || tool.parameters.iter().any(|other| other.name.to_lowercase().ends_with("unit"))
}
