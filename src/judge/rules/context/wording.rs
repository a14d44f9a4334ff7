//! How much a description says. Length alone earns nothing.

use crate::util::text::{is_unspaced, words};

/// The words of a description, where two characters of Chinese or Japanese make one.
pub fn word_count(description: &str) -> usize {
    let unspaced = description.chars().filter(|c| is_unspaced(*c)).count();
    words(&description.replace(is_unspaced, " ")).len() + unspaced.div_ceil(2)
}

/// The start of a long text that is taken as worth keeping, when a saving is measured.
pub fn opening(text: &str, characters: usize) -> String {
    text.chars().take(characters).collect()
}
