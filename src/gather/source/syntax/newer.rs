//! Valid syntax that the grammars do not know. None of it bears on a tool.

use super::Language;
use crate::util::text::regex;

/// `text` with such syntax blanked out, or a name in its place. Every offset stays as it was.
pub fn hide(text: &str, language: Language) -> String {
    let pattern = match language {
        Language::Python => regex!(r"(?a)\b(?:type|def|class) \w+\[[^\]\n=]+( = \w+)\]"),
        Language::Rust => regex!(r"\b(safe) (?:fn|static)\b"),
        Language::Go => regex!(r"\b(?<name>new)\([^\[*]"),
        _ => regex!(
            r#"\bexport (type) \*|["']( with \{[^{}\n]*\})|[<,] ?(in out|in|out) [A-Z]|\b(?<name>import\(["'][^"'\n]*["']\))[.>]"#
        ),
    };
    let mut hidden = text.to_owned();
    for groups in pattern.captures_iter(text) {
        let filler = if groups.name("name").is_some() { "_" } else { " " };
        for part in groups.iter().skip(1).flatten() {
            hidden.replace_range(part.range(), &filler.repeat(part.len()));
        }
    }
    hidden
}
