//! The words that a definition of a tool cannot do without. A file that lacks them is not parsed.

use crate::gather::source::tree::File;
use crate::util::text::regex;

/// What stands around a key, a named argument or a member of a class.
const OPEN: &str =
    r#"(?:^|[{,;/]|\b(?:static|readonly|public|private|protected|override|get|def) )\s*["']?"#;
const CLOSE: &str = r#"["']?\s*(?:[?!]?:|=[^=>]|[,}(])"#;
const SCHEMA: &str = r"(?:parameters|schema|param(?:eter)?s_?schema|args)";

/// Whether a function or decorator of this name registers a tool.
pub fn registers(name: &str) -> bool {
    regex!(r"(?ia)^(\w*(register|add|define|create|make|new|must|mcp|app)\w*)?_?tool(_?task)?$")
        .is_match(name)
        && !regex!(r"(?i)call|remove|unregister").is_match(name)
}

/// Whether a function of this name may register one, as `addToolIfAllowed` does.
pub fn may_register(name: &str) -> bool {
    regex!(r"(?ia)^_?(register|add|define)\w*tool").is_match(name)
}

// The forms of a registration.
const INPUT_SCHEMA: &str = r"{OPEN}input_?schema{CLOSE}|\(input_?schema ?=";
const DECORATOR: &str = r"[@\[][\w.:]*tool(_?task)?\b";
const REGISTERING_CALL: &str = r#"(\b_?|(register|add|define|create|make|new|must|mcp|app)\w*)tool(_?task|definition)?(["']\]|\)|\?\.|!|::)?[(<{\[]"#;
const OTHER_FORMS: &str = r"(?-i:Tool(Definition)? [({]|Tool\.from_function\(|\.tool\s+\(|\.__name__ = |export const metadata\b)";
const OWN_FORMS: &str =
    r#"(?-i:\b(add|register|define)\w*Tool[A-Z]\w*\(\s*["'`]|(extends |\()[\w.]*Tool\w*(\):| \{))"#;

pub fn may_define_tools(file: &File) -> bool {
    let text = &file.text;
    let registration = regex!(
        r"(?ima){INPUT_SCHEMA}|{DECORATOR}|{REGISTERING_CALL}|{OTHER_FORMS}|{OWN_FORMS}",
        INPUT_SCHEMA,
        DECORATOR,
        REGISTERING_CALL,
        OTHER_FORMS,
        OWN_FORMS,
        OPEN,
        CLOSE
    );
    let has_schema = regex!(r"(?im){OPEN}{SCHEMA}{CLOSE}|\({SCHEMA} ?=", OPEN, SCHEMA, CLOSE);
    let has_description = regex!(r"(?im){OPEN}description{CLOSE}|\(description ?=", OPEN, CLOSE);
    let is_literal = || {
        (regex!(r"class [^\n]*Tool").is_match(text) || has_schema.is_match(text))
            && has_description.is_match(text)
    };
    (file.name.contains("tool") || regex!(r"(?i)tool|input_?schema").is_match(text))
        && (registration.is_match(text) || is_literal())
}
