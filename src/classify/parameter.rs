//! What a parameter is for, by its name and its schema. The words are in data/parameters.toml.

use serde_json::Value;

use crate::util::data::parameters::*;
use crate::util::text::{among, any_among, singular, words};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Url,
    Host,
    Email,
    Folder,
    File,
    Limit,
    Offset,
    Page,
    Cursor,
    /// One of a few words that the server has chosen.
    Choice,
    Time,
    /// A number that needs a unit.
    Quantity,
}

impl Role {
    /// Whether it could name something outside the server.
    pub fn is_place(self) -> bool {
        matches!(self, Self::Url | Self::Host | Self::Email | Self::Folder | Self::File)
    }
}

/// A place comes first, because the probes must be wary of whatever may be one.
pub fn role(name: &str, schema: &Value) -> Option<Role> {
    let words = words(name);
    let has = |list| words.iter().any(|word| among(word, list) || among(&singular(word), list));
    let description = schema["description"].as_str().unwrap_or_default();
    Some(match schema["format"].as_str().unwrap_or_default() {
        "uri" | "url" | "iri" | "uri-reference" => Role::Url,
        "hostname" | "idn-hostname" | "ipv4" | "ipv6" => Role::Host,
        "email" | "idn-email" => Role::Email,
        _ if words.last().is_some_and(|last| among(last, "id ids type format")) => {
            return value_role(name);
        }
        _ if has(URLS) => Role::Url,
        _ if has(HOSTS) => Role::Host,
        _ if has("email") => Role::Email,
        _ if has(FILES) => Role::File,
        _ if has(FOLDERS) => Role::Folder,
        _ if DESCRIBES_A_URL.is_match(description) => Role::Url,
        _ if DESCRIBES_A_HOST.is_match(description) => Role::Host,
        _ => return value_role(name),
    })
}

/// The role that a name gives, leaving places aside: a `server_timeout` is a quantity.
pub fn value_role(name: &str) -> Option<Role> {
    let words = words(name);
    let (whole, head) = (words.concat(), singular(words.last()?));
    let by_whole = [
        (CURSORS, Role::Cursor),
        (LIMITS, Role::Limit),
        (PAGES, Role::Page),
        (OFFSETS, Role::Offset),
    ];
    let by_head = [(CHOICES, Role::Choice), (TIMES, Role::Time), (QUANTITIES, Role::Quantity)];
    let found = by_whole.into_iter().find(|(list, _)| among(&whole, list));
    found.or_else(|| by_head.into_iter().find(|(list, _)| among(&head, list))).map(|(_, role)| role)
}

/// Whether it names a file or a folder that the tool writes to.
pub fn is_output(name: &str, schema: &Value) -> bool {
    let description = schema["description"].as_str().unwrap_or_default();
    matches!(role(name, schema), Some(Role::File | Role::Folder))
        && (any_among(&words(name), OUTPUTS) || DESCRIBES_AN_OUTPUT.is_match(description))
}

/// Whether the server may run what a parameter with these words is given.
pub fn takes_code(name: &[String], description: &str) -> bool {
    any_among(name, CODE) || DESCRIBES_CODE.is_match(description)
}

/// Whether a parameter with these words takes text to look for.
pub fn takes_a_search(name: &[String], description: &str) -> bool {
    (any_among(name, SEARCHES) || DESCRIBES_A_SEARCH.is_match(description))
        && !takes_code(name, description)
        && !any_among(name, "id type mode field fields")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn whatever_may_be_a_place_is_one() {
        for (name, expected) in [
            ("inputFiles", Some(Role::File)),
            ("file_type", Some(Role::Choice)),
            ("file_id", None),
            ("page_size", Some(Role::Limit)),
            ("pageToken", Some(Role::Cursor)),
            ("host_filter", Some(Role::Host)),
            ("output_file_mode", Some(Role::File)),
            ("timeout", Some(Role::Quantity)),
            ("created_after", Some(Role::Time)),
        ] {
            assert_eq!(role(name, &json!({})), expected, "{name}");
        }
        assert_eq!(role("page", &json!({"description": "The page URL"})), Some(Role::Url));
    }
}
