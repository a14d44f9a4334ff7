//! The words that a report may show. Any other may come from the user's files.

use std::collections::HashSet;

use crate::classify::result::fields::is_usual;
use crate::classify::traffic::with_names;
use crate::model::catalog::Tool;
use crate::model::evidence::Call;
use crate::util::text::{among, clip, regex};

/// The words of the patch and of the tools' definitions.
pub struct Vocabulary(HashSet<String>);

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|own| !own.is_empty()).map(str::to_lowercase)
}

impl Vocabulary {
    pub fn new(patch: &str, tools: &[Tool]) -> Self {
        let mut own: HashSet<_> = words(patch).collect();
        tools.iter().for_each(|tool| own.extend(words(&tool.definition.to_string())));
        Self(own)
    }

    /// A field's name or path, if it may be shown.
    pub fn name(&self, name: &str, call: &Call) -> Option<String> {
        let name = with_names(name, &call.arguments);
        let is_public = words(&name).all(|word| self.0.contains(&word) || is_usual(&word));
        is_public.then(|| clip(&name, 60))
    }

    /// A field's value, if it was an argument or is one short word that may be shown.
    pub fn value(&self, value: &str, call: &Call) -> Option<String> {
        let named = with_names(value.trim_matches('"'), &call.arguments);
        if named != value.trim_matches('"') && regex!(r"^\{[^{}]*\}$").is_match(&named) {
            return Some(named);
        }
        let sent: HashSet<_> = words(&call.arguments.to_string()).collect();
        let is_known = |word: String| {
            self.0.contains(&word) || sent.contains(&word) || among(&word, "true false null")
        };
        // A key that was committed is in the patch, and is still not repeated.
        let is_short =
            regex!(r#"^"?([A-Za-z_.,/+\[\]{}-]{0,24}|[0-9.-]{1,10})"?$"#).is_match(value);
        (is_short && words(value).all(is_known)).then(|| value.to_owned())
    }
}
