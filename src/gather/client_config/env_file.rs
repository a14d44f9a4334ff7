//! An entry's `envFile`, read as VS Code reads it.
//!
//! The dotenv crates follow the shell: they expand `$`, and refuse a value with a space in it.

use crate::util::text::regex;

/// The variables, in order. A line that sets none is skipped.
pub fn parse(text: &str) -> Vec<(String, String)> {
    text.split(['\n', '\r']).filter_map(variable).collect()
}

fn variable(line: &str) -> Option<(String, String)> {
    let groups = regex!(r"^\s*(?:export +)?([^#=:\s][^=:]*?)\s*[=:](.*)$").captures(line)?;
    // The value ends at a `#` outside quotes. A quote that is not closed runs to the line's end.
    const QUOTED: &str = r#""(\\"|[^"])*"?|'(\\'|[^'])*'?|`(\\`|[^`])*`?"#;
    let value = regex!(r"^({QUOTED}|[^#])*", QUOTED).find(&groups[2])?.as_str().trim();
    let inside = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    let value = match inside('"') {
        Some(text) => text.replace("\\n", "\n").replace("\\r", "\r"),
        None => inside('\'').or(inside('`')).unwrap_or(value).to_owned(),
    };
    Some((groups[1].to_owned(), value))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_value_is_taken_as_it_is_written() {
        for (line, expected) in [
            ("A=Corner shop", "Corner shop"),
            ("A=pa$sword1", "pa$sword1"),
            (r"A=C:\data\new", r"C:\data\new"),
            ("A=9 o'clock", "9 o'clock"),
            ("export A = b # why", "b"),
            ("A: http://b:1", "http://b:1"),
            (r##"A="a#b\n" # why"##, "a#b\n"),
            (r"A='$b\n'", r"$b\n"),
            ("A=", ""),
        ] {
            let text = format!("# B=c\r\nnothing\r\n{line}\r\n");
            assert_eq!(super::parse(&text), [("A".to_owned(), expected.to_owned())]);
        }
    }
}
