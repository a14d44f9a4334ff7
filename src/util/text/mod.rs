//! Small operations on text that came from a server or a file.

mod pattern;
mod wildcard;

use std::fmt::Write;

pub use pattern::Pattern;
pub(crate) use pattern::regex;
pub use wildcard::Wildcard;

/// At most `most` characters of `text`, with an ellipsis where it was cut.
pub fn clip(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some(_) => text.chars().take(most.saturating_sub(1)).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// The last `bytes` of `text`, and the rest of the character that they would cut.
pub fn tail(text: &str, bytes: usize) -> &str {
    &text[text.floor_char_boundary(text.len().saturating_sub(bytes))..]
}

/// `text` with each run of white space made one space.
pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether `c` is drawn as nothing, or changes how its neighbours are drawn.
pub fn is_invisible(c: char) -> bool {
    matches!(c,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{180e}' | '\u{200b}'..='\u{200f}'
        | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{3164}' | '\u{feff}' | '\u{ffa0}'
        | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e01ef}')
}

/// Whether `c` is of a script in which a character or two make a word.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

/// How long `text` is, in the characters that English would need to say as much.
pub fn length(text: &str) -> usize {
    text.chars().map(|c| if is_unspaced(c) { 3 } else { 1 }).sum()
}

/// One line that stays text in a terminal, in XML and in a CI log.
///
/// GitHub's runner obeys `::command` at the start of a line, where wrapping may put any
/// word, and `##[command]` anywhere.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push(' '),
            '[' if out.ends_with("##") => out.push_str("\\["),
            ':' if chars.peek() == Some(&':')
                && out.chars().next_back().is_none_or(char::is_whitespace) =>
            {
                out.push_str("\\:");
            }
            c if c.is_control() || is_invisible(c) || matches!(c, '\u{fffe}' | '\u{ffff}') => {
                let _ = write!(out, "\\u{{{:x}}}", c as u32);
            }
            c => out.push(c),
        }
    }
    out
}

/// A server's name for something, set off in a finding's text.
pub fn code(text: &str) -> String {
    format!("`{}`", clip(text, 120).replace('`', "'"))
}

/// The first few of `names`, each set off, and how many more there are.
pub fn some_of<S: AsRef<str>>(names: impl IntoIterator<Item = S>, most: usize) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(most).map(|name| code(name.as_ref())).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// A word without its plural or third-person ending.
pub fn singular(word: &str) -> String {
    match word.strip_suffix("ies") {
        Some(stem) if stem.len() > 1 => format!("{stem}y"),
        _ if ["sses", "xes", "ches", "shes"].iter().any(|end| word.ends_with(end)) => {
            word[..word.len() - 2].to_owned()
        }
        _ if word.len() < 3 || ["ss", "us", "sis"].iter().any(|end| word.ends_with(end)) => {
            word.to_owned()
        }
        _ => word.strip_suffix('s').unwrap_or(word).to_owned(),
    }
}

/// Whether any of `words` is in `list`.
pub fn any_among(words: &[String], list: &str) -> bool {
    words.iter().any(|word| among(word, list))
}

/// The lower-case words of an identifier in any case style, or of a sentence.
pub fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for run in text.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty()) {
        let mut start = 0;
        let mut chars = run.char_indices().peekable();
        let mut previous = ' ';
        while let Some((at, c)) = chars.next() {
            // "HTTPServer" is two words, but "URLs" is one.
            let opens_word =
                chars.peek().is_some_and(|(next, c)| c.is_lowercase() && &run[*next..] != "s");
            if at > 0 && c.is_uppercase() && (!previous.is_uppercase() || opens_word) {
                words.push(run[start..at].to_lowercase());
                start = at;
            }
            previous = c;
        }
        words.push(run[start..].to_lowercase());
    }
    words
}

/// Whether `word` is one of the space-separated words of `list`.
pub fn among(word: &str, list: &str) -> bool {
    list.contains(word) && list.split_ascii_whitespace().any(|entry| entry == word)
}

/// The offsets at which `word` stands in `text` and is not part of a longer identifier.
pub fn find_word<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    let joins = |c: char| c.is_ascii_alphanumeric() || c == '_';
    memchr::memmem::find_iter(text.as_bytes(), word).filter(move |at| {
        !word.is_empty()
            && !text[..*at].ends_with(joins)
            && !text[at + word.len()..].starts_with(joins)
    })
}

/// `text` without `value`, wherever that stands on its own.
pub fn without(text: &str, value: &str) -> String {
    let (mut rest, mut done) = (String::new(), 0);
    for at in find_word(text, value) {
        rest += &text[done.min(at)..at];
        done = at + value.len();
    }
    rest + &text[done..]
}

/// Whether `word` stands in `text` on its own.
pub fn has_word(text: &str, word: &str) -> bool {
    find_word(text, word).next().is_some()
}

/// The sentences and lines of `text`, trimmed.
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let ends = |(at, c): &(usize, char)| match c {
            '\n' | '。' | '！' | '？' => true,
            '.' | '!' | '?' => {
                rest[at + 1..].starts_with(' ')
                    && !["e.g", "i.e", "E.g", " vs", " .."]
                        .iter()
                        .any(|short| rest[..*at].ends_with(short))
            }
            _ => false,
        };
        let end = rest.char_indices().find(ends).map_or(rest.len(), |(at, c)| at + c.len_utf8());
        let sentence;
        (sentence, rest) = rest.split_at(end);
        (end > 0).then(|| sentence.trim())
    })
    .filter(|sentence| !sentence.is_empty())
}

/// Writes words so that a shell reads them back as they are.
pub fn shell_words(words: &[String]) -> String {
    let is_plain = |word: &str| {
        !word.is_empty()
            && !word.contains(|c: char| c.is_whitespace() || "'\"\\#$&|;<>()*?`{}[]!~".contains(c))
    };
    let quoted = words.iter().map(|word| {
        if is_plain(word) { word.clone() } else { format!("'{}'", word.replace('\'', "'\"'\"'")) }
    });
    quoted.collect::<Vec<_>>().join(" ")
}

/// Whether `line` is one command of quoted words, which every output can show as it is.
pub fn is_pasteable(line: &str) -> bool {
    line.len() <= 1_000
        && !line.contains('`')
        && printable(line) == line
        && shlex::split(line).is_some_and(|words| shell_words(&words) == line)
}

/// 12345 as "12,345".
pub fn thousands(number: usize) -> String {
    let digits = number.to_string();
    let mut out = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            out.push(',');
        }
        out.push(digit);
    }
    out
}

/// "+1,200", "-3" or "±0".
pub fn signed(number: i64) -> String {
    format!(
        "{}{}",
        match number {
            ..0 => "-",
            0 => "±",
            1.. => "+",
        },
        thousands(number.unsigned_abs() as usize)
    )
}

/// "1 tool" or "2 tools".
pub fn plural(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", thousands(number), if number == 1 { "" } else { "s" })
}

/// The candidate that `word` is most likely a misspelling of.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = clip(word, 100).to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| {
            (
                strsim::normalized_damerau_levenshtein(&word, &clip(candidate, 100).to_lowercase()),
                candidate,
            )
        })
        .filter(|(likeness, _)| *likeness >= 0.6)
        .max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1)))
        .map(|(_, candidate)| candidate)
}

/// " Did you mean `x`?", or nothing.
pub fn did_you_mean<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    closest(word, candidates)
        .map(|best| format!(" Did you mean {}?", code(best)))
        .unwrap_or_default()
}

/// The first group that took part in a match, for a pattern with one in each alternative.
pub fn first_group<'t>(groups: &regex::Captures<'t>) -> Option<regex::Match<'t>> {
    groups.iter().skip(1).flatten().next()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn splits_every_case_style() {
        assert_eq!(
            words("getHTTPServer_listURLs-v2"),
            ["get", "http", "server", "list", "urls", "v2"]
        );
    }

    #[test]
    fn splits_sentences() {
        let found: Vec<_> = sentences("One, e.g. a.txt. Two!\n\n三。四").collect();
        assert_eq!(found, ["One, e.g. a.txt.", "Two!", "三。", "四"]);
    }

    proptest! {
        #![proptest_config(crate::util::testing::seeded())]

        #[test]
        fn printable_text_holds_no_command(text in "([:# \\[\n\x1ba\u{a0}]|.){0,16}") {
            let shown = printable(&text);
            prop_assert!(!shown.contains(char::is_control) && !shown.contains("##["));
            prop_assert!(!shown.split_whitespace().any(|word| word.starts_with("::")));
        }
    }
}
