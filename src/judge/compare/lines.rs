//! The lines of a short diff.

use crate::util::text::{clip, sentences, squeeze};

/// How many lines are shown of each side, and how long each may be.
const LINES: usize = 6;
pub const WIDTH: usize = 300;

/// The lines that only `before` has, and then those that only `after` has.
pub fn between(before: &[String], after: &[String]) -> Vec<String> {
    let only = |mark: char, own: &[String], other: &[String]| {
        let mut other: Vec<_> = other.iter().collect();
        let is_new = |line: &&String| {
            other.iter().position(|own| own == line).map(|at| other.swap_remove(at)).is_none()
        };
        Vec::from_iter(
            own.iter()
                .filter(is_new)
                .take(LINES)
                .map(|line| format!("{mark}{}", clip(line, WIDTH))),
        )
    };
    [only('-', before, after), only('+', after, before)].concat()
}

/// The sentences that went and came.
pub fn of_prose(before: &str, after: &str) -> Vec<String> {
    let [before, after] = [before, after].map(|text| {
        Vec::from_iter(sentences(text).map(squeeze).filter(|own| !own.is_empty()).take(200))
    });
    between(&before, &after)
}
