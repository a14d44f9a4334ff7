//! Markdown escaping, so that a server's text cannot inject links, HTML or mentions into a report.

use crate::util::text::{is_pasteable, printable};

/// One line of Markdown that shows `text` as it is, but for code between backticks.
///
/// No link, image, tag, mention or issue reference comes alive. It must not be put in an HTML
/// block such as `<summary>`, where backticks protect nothing.
pub fn inline(text: &str) -> String {
    let text = printable(text);
    if !text.matches('`').count().is_multiple_of(2) || text.contains("``") {
        return prose(&text);
    }
    text.split('`')
        .enumerate()
        .map(
            |(index, part)| {
                if index % 2 == 0 { prose(part) } else { format!("`{}`", unlike_a_command(part)) }
            },
        )
        .collect()
}

/// `text` as code, whatever it holds. It is safe in a table's cell too.
pub fn span(text: &str) -> String {
    let text = printable(if text.is_empty() { " " } else { text });
    format!("`{}`", unlike_a_command(&text).replace('`', "'").replace('|', "¦"))
}

/// One line of a fenced block, which it cannot end.
pub fn fenced(text: &str) -> String {
    unlike_a_command(&printable(text)).replace('`', "'")
}

/// A `mcpcheck call` command as code; `None` if pasting it could do anything else.
pub fn command(line: &str) -> Option<String> {
    (line.starts_with("mcpcheck call ") && is_pasteable(line)).then(|| format!("`{line}`"))
}

/// Keeps a server's text from passing for one of the commands that readers are meant to paste.
fn unlike_a_command(text: &str) -> String {
    text.replace("mcpcheck call ", "mcpcheck·call ")
}

/// A repository path as part of a URL; `None` if it would lead out of the repository.
pub fn url_path(path: &str) -> Option<String> {
    const RESERVED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let is_inside =
        path.len() < 1_000 && path.split('/').all(|part| !["", ".", ".."].contains(&part));
    is_inside.then(|| percent_encoding::utf8_percent_encode(path, RESERVED).to_string())
}

fn prose(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '&' => out.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => {
                out.push_str(&format!("&#{};", c as u32))
            }
            // A zero-width space breaks a mention, a reference or a bare link.
            '@' | '#' => out.push_str(&format!("&#{};&#8203;", c as u32)),
            '/' if out.ends_with(':') => out.push_str("&#8203;/"),
            '.' if out
                .get(out.len().saturating_sub(3)..)
                .is_some_and(|end| end.eq_ignore_ascii_case("www")) =>
            {
                out.push_str("&#8203;.")
            }
            c => out.push(c),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_comes_alive_outside_code() {
        assert_eq!(
            inline("`<b>` <b> @a [x](http://b)"),
            "`<b>` &lt;b&gt; &#64;&#8203;a &#91;x&#93;(http:&#8203;//b)"
        );
        assert_eq!(inline("\\`<b>"), "&#92;&#96;&lt;b&gt;");
    }
}
