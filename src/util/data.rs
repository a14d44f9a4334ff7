//! The words and patterns of `data/*.toml`, as a module for each file. data/README.md has the format.

use serde::Deserialize;

use crate::util::text::Pattern;

include!(concat!(env!("OUT_DIR"), "/data.rs"));

/// The rows of a table.
pub fn rows<Row: Deserialize<'static>>(table: &'static str) -> Vec<Row> {
    serde_json::from_str(table).expect("the tests read every table")
}

#[cfg(test)]
fn has_word(list: &str, text: &str) -> bool {
    crate::util::text::any_among(&crate::util::text::words(text), list)
}

#[cfg(test)]
fn row_matches(table: &'static str, index: usize, text: &str) -> bool {
    let row = &rows::<serde_json::Value>(table)[index];
    let finds = |key, text: &str| {
        let pattern: Pattern = serde_json::from_value(row.get(key)?.clone()).unwrap();
        Some(pattern.is_match(text))
    };
    finds("explained_by", "");
    finds("cue", &text.to_lowercase()) != Some(false)
        && finds("any", text) == Some(true)
        && finds("unless", text) != Some(true)
}
