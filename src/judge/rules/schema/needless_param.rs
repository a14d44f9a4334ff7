use super::correction;
use crate::judge::facts::ToolFacts;
use crate::judge::facts::parameters::Parameter;
use crate::judge::rules::prelude::*;
use crate::util::text::{among, regex, words};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "needless-param",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Warn,
    cost: 0.3,
    traits: &[Guess],
    summary: "A parameter is a dummy, or leaked from the framework (a warning if it is required)",
    why: "It means nothing to the agent, which must make up a value or have its call refused.",
    fix: "Remove it. A tool needs no parameters: `\"properties\": {}` is valid.",
    example: Some([
        r#"{"inputSchema": {"type": "object", "properties": {"ctx": {"type": "string"}}, "required": ["ctx"]}}"#,
        r#"{"inputSchema": {"type": "object", "properties": {}}}"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for tool in &facts.tools {
        for parameter in tool.parameters.iter().filter(|parameter| parameter.parent.is_none()) {
            let name = code(parameter.name);
            let is_required = tool.tool.requires(parameter.name);
            let finding = if is_leaked(tool, parameter) {
                out.tool(tool, format!("{name} is the function's own argument, not the agent's")).fix(
                    "Keep it out of the schema. In Python, annotate a context as `ctx: Context`, \
                    register a bound method, and name each argument in place of `**kwargs`.",
                )
            } else if is_dummy(parameter) {
                let finding = out.tool(tool, format!("{name} is a dummy"));
                if tool.parameters.len() == 1 {
                    let empty = serde_json::json!({"type": "object", "properties": {}});
                    finding.fix =
                        format!("Remove it.{}", correction::member("inputSchema", &empty));
                }
                finding
            } else {
                continue;
            };
            finding.at(tool.input.pointer(&parameter.pointer));
            finding.severity(if is_required { Warn } else { Info });
        }
    }
}

pub fn is_leaked(tool: &ToolFacts, parameter: &Parameter) -> bool {
    let says_so =
        |text: &str| regex!(r"(?i)\b(fast)?mcp (\w+ )?context|\binjected\b").is_match(text);
    let is_unexplained = parameter.prose().next().is_none();
    match parameter.name {
        "ctx" => {
            is_unexplained || parameter.prose().any(|text| says_so(text) || words(text).len() <= 3)
        }
        "context" => parameter.prose().any(says_so),
        "self" | "cls" | "kwargs" => is_unexplained && !parameter.has_type("boolean"),
        "args" => is_unexplained && tool.parameters.iter().any(|other| other.name == "kwargs"),
        _ => false,
    }
}

fn is_dummy(parameter: &Parameter) -> bool {
    const NAMES: &str =
        "dummy dummyparam dummyparameter dummyarg randomstring unused noop noargs noparams";
    let says_so = regex!(
        r"(?i)^\W*(an? )?(dummy|unused|placeholder) (param|arg)|^\W*(unused|not used|ignored)\W*$|^no (param|arg|input)\w* (are |is )?(required|needed)"
    );
    among(&words(parameter.name).concat(), NAMES)
        && parameter.prose().all(|text| text.len() < 80)
        && !parameter.has_type("boolean")
        || parameter.prose().any(|text| says_so.is_match(text))
}
