//! Regular expressions that are compiled on first use.
//!
//! `\w` and `\W` know the letters of every script. A pattern about code or identifiers opens with
//! the flag `a`, as in `(?a)` or `(?ia)`, which holds them to ASCII. `\d` and `\b` are always about
//! ASCII, because a Unicode `\b` turns off the fast matcher.

use std::sync::OnceLock;

use regex::Regex;
use serde::{Deserialize, Deserializer};

const ASCII_WORD: &str = "0-9A-Za-z_";
/// The blocks that hold letters. Unicode's exact class takes a millisecond to compile at each use.
const ANY_WORD: &str = r"0-9A-Za-z_\x{C0}-\x{D6}\x{D8}-\x{F6}\x{F8}-\x{1FFF}\x{3040}-\x{D7FF}";

pub struct Pattern {
    source: &'static str,
    /// Each stands in place of its `{NAME}`.
    parts: &'static [(&'static str, &'static str)],
    compiled: OnceLock<Regex>,
}

impl Pattern {
    pub const fn new(source: &'static str, parts: &'static [(&str, &str)]) -> Self {
        Self { source, parts, compiled: OnceLock::new() }
    }
}

impl std::ops::Deref for Pattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            let fill = |text: String, (name, part): &(&str, &str)| {
                text.replace(&format!("{{{name}}}"), part)
            };
            let whole = self.parts.iter().fold(self.source.to_owned(), fill);
            Regex::new(&translate(&whole)).expect("the tests compile every pattern")
        })
    }
}

impl<'de> Deserialize<'de> for Pattern {
    /// Only for the tables of `data/`, which are read once.
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(Self::new(String::deserialize(from)?.leak(), &[]))
    }
}

/// `regex!(r"a literal")`, or `regex!(r"{NAME} b", NAME)` with a constant for each part.
macro_rules! regex {
    ($pattern:literal $(, $part:ident)* $(,)?) => {{
        static PATTERN: $crate::util::text::Pattern =
            $crate::util::text::Pattern::new($pattern, &[$((stringify!($part), $part)),*]);
        &PATTERN
    }};
}
pub(crate) use regex;

/// `pattern` in the regex crate's own syntax.
fn translate(pattern: &str) -> String {
    let opening = pattern.strip_prefix("(?").and_then(|rest| rest.split_once(')'));
    let (flags, rest) =
        opening.filter(|(flags, _)| !flags.contains([':', '<'])).unwrap_or(("", pattern));
    let word = if flags.contains('a') { ASCII_WORD } else { ANY_WORD };
    let mut out = format!("(?u{})", flags.replace('a', ""));
    // The start of the open class, and whether it holds `\w`, whose case is slow to fold and need not be.
    let mut class = None;
    let mut chars = rest.chars();
    while let Some(c) = chars.next() {
        match (c, (c == '\\').then(|| chars.next()).flatten(), class) {
            (_, Some('w'), None) => out += &format!("(?-i:[{word}])"),
            (_, Some('W'), None) => out += &format!("(?-i:[^{word}])"),
            (_, Some('w'), Some((start, _))) => {
                class = Some((start, true));
                out += &format!("[{word}]");
            }
            (_, Some('d'), _) => out += "[0-9]",
            (_, Some('b'), _) => out += r"(?-u:\b)",
            ('[', _, None) => {
                class = Some((out.len(), false));
                out.push(c);
            }
            (']', _, Some((start, holds_word))) => {
                class = None;
                out.push(c);
                if holds_word {
                    out.insert_str(start, "(?-i:");
                    out.push(')');
                }
            }
            (c, escaped, _) => out.extend([c].into_iter().chain(escaped)),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_word_is_of_any_script_unless_the_pattern_says_ascii() {
        for word in ["Сбой", "東京", "café", "오류"] {
            assert!(regex!(r"(?i)^[\w-]\w+$").is_match(word) && !regex!(r"\W").is_match(word));
            assert!(!regex!(r"(?ia)^\w+$").is_match(word) && regex!(r"(?a)\W").is_match(word));
        }
        assert!(regex!(r"^\W+$").is_match("❌ — 。："));
    }
}
