use super::correction;
use crate::judge::facts::ToolFacts;
use crate::judge::facts::parameters::Parameter;
use crate::judge::rules::prelude::*;
use crate::util::text::regex;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "required-but-optional",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Warn,
    cost: 0.3,
    traits: &[Guess],
    summary: "A required parameter is called optional (a note if it only has a default)",
    why: "The agent leaves it out, as the prose allows, and the call is refused. Or it obeys the \
        schema, and makes up a value.",
    fix: "Take it out of `required`, or stop calling it optional.",
    example: Some([
        r#"{"inputSchema": {"type": "object", "properties": {"city": {"type": "string", "description": "Optional city to search in."}}, "required": ["city"]}}"#,
        r#"{"inputSchema": {"type": "object", "properties": {"city": {"type": "string", "description": "Optional city to search in."}}, "required": []}}"#,
    ]),
    check,
};

const OPENS: &str = r"^\W*(\([\w\[\], |]*)?(optional\b|可选[的，,：:)）]|необязательн|опциональн)";
const ASIDE: &str =
    r"[(（\[](optional|可选|選填|任意|선택|необязательно)[)）\],，;]|[.,;-] optional\.?$";
/// "If not given, use X" is not among them: that tells the agent what to send.
const OMITTED: &str = r"(^|[.;(] ?)(if (omitted|not (provided|specified|given|set)), (the|an?|all|it|we|will|no|\w+s)\b|omit (it |this )?(to|for) )";

fn check(facts: &Facts, out: &mut Findings) {
    let optional = regex!(r"(?ia){OPENS}|{ASIDE}|{OMITTED}", OPENS, ASIDE, OMITTED);
    let defaulted = regex!(r"(?i)\bdefaults? ?(is |to |[:=])|默认|по умолчанию");
    for tool in &facts.tools {
        let top = tool.parameters.iter().filter(|parameter| parameter.parent.is_none());
        for parameter in top.filter(|parameter| tool.tool.requires(parameter.name)) {
            // The prose of a list or an object may be about its members.
            let is_plain = !parameter.has_type("object") && !parameter.has_type("array");
            let lines = || parameter.prose().filter_map(|text| text.lines().next());
            let says_so = lines().any(|line| {
                // What follows a brace is an example, with optional members of its own.
                let line = line.split('{').next().unwrap_or(line);
                optional.find(line).is_some_and(|found| {
                    let before = &line[..found.start()];
                    before.is_empty() || is_plain && !ends_on_another(tool, parameter, before)
                })
            });
            let has_default = parameter.get("default").is_some_and(|value| !value.is_null());
            let name = code(&parameter.path);
            let finding = if says_so {
                // Strict modes require every parameter, and have null stand for "left out".
                out.tool(tool, format!("{name} is required, but its description calls it optional"))
                    .severity(if parameter.has_type("null") { Info } else { Warn })
            } else if has_default || is_plain && lines().any(|line| defaulted.is_match(line)) {
                out.tool(tool, format!("{name} is required, although it has a default"))
                    .severity(Info)
                    .detail("The default can never apply, so the agent must choose a value for each call.")
                    .fix("Take it out of `required`.")
            } else {
                continue;
            };
            finding.at(tool.input.pointer(&parameter.pointer));
            if has_default {
                finding.fix += &correction::not_required(tool, parameter.name);
            }
        }
    }
}

/// Whether the last clause of `text` has turned to another parameter, set off as code.
fn ends_on_another(tool: &ToolFacts, parameter: &Parameter, text: &str) -> bool {
    let clause = text.rsplit([';', '.']).next().unwrap_or(text);
    let mut others = tool.parameters.iter().take(200).filter(|other| other.name != parameter.name);
    others.any(|other| clause.contains(&format!("`{}`", other.name)))
}
