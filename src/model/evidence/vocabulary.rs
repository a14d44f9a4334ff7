//! The words that a report may show. Any other word of a request or a file's name may be the user's data.

use std::collections::HashSet;

/// The words of the server's code, of its tools' definitions and of the patch, in lower case.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary(HashSet<String>);

impl Vocabulary {
    pub fn add(&mut self, text: &str) {
        for word in text.split(|c: char| !c.is_alphanumeric()).filter(|own| own.len() <= 40) {
            if !self.0.contains(word) {
                self.0.insert(word.to_lowercase());
            }
        }
    }

    /// `word` is in lower case.
    pub fn has(&self, word: &str) -> bool {
        self.0.contains(word)
    }
}
