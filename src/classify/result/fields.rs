//! The names of a result's fields, without any of the user's data.
//!
//! JSON does not tell a field from the key of a map, which may be a customer's name. So a key counts
//! as a field only if it is made of the usual words for one, or stands in what is plainly a record.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use crate::util::data::fields::{IDENTITIES, PASSING, USUAL_WORDS};
use crate::util::hash::digest;
use crate::util::json;
use crate::util::text::{among, regex, words};

const WRAPPERS: &str = "data result";
const MOST: usize = 100;
/// Opens the digest that stands for an outermost key which may be data.
pub const UNNAMED: char = '#';

/// Paths such as `books[].title`. A field of a list's records counts if all of them have it.
pub fn paths(data: &Value) -> BTreeSet<String> {
    paths_below(data, "", 0, false).into_iter().take(MOST).collect()
}

/// `is_one_of_many` says that `value` is one of a list's records, whose common keys are fields.
fn paths_below(value: &Value, path: &str, depth: usize, is_one_of_many: bool) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    match value {
        _ if depth > 4 => {}
        Value::Array(items) => {
            let path = format!("{path}[]");
            let each = items
                .iter()
                .take(50)
                .map(|item| paths_below(item, &path, depth + 1, items.len() > 1));
            found = each.reduce(|common, own| &common & &own).unwrap_or_default();
        }
        Value::Object(members) => {
            let fields = fields_of(members, is_one_of_many);
            for (key, member) in &fields {
                let own = if path.is_empty() { (*key).clone() } else { format!("{path}.{key}") };
                found.extend(paths_below(member, &own, depth + 1, false));
                found.insert(own);
            }
            let is_unnamed = |key: &&String| {
                depth == 0
                    && is_identifier(key)
                    && !is_passing(key)
                    && fields.iter().all(|(own, _)| own != key)
            };
            found.extend(
                members
                    .keys()
                    .filter(is_unnamed)
                    .take(MOST / 4)
                    .map(|key| format!("{UNNAMED}{}", digest(&[key]))),
            );
        }
        _ => {}
    }
    found
}

fn is_passing(key: &str) -> bool {
    words(key).iter().any(|word| among(word, PASSING))
}

/// Whether a key is made of the usual words for a field.
pub fn is_usual(key: &str) -> bool {
    let is_listed =
        |word: &String| among(word, USUAL_WORDS) || among(word.trim_end_matches('s'), USUAL_WORDS);
    is_identifier(key) && words(key).iter().all(is_listed)
}

fn is_identifier(key: &str) -> bool {
    regex!(r"^[$@_]{0,2}[A-Za-z][A-Za-z_-]{0,40}[0-9]{0,3}$").is_match(key)
}

/// The members whose keys are known to be fields.
fn fields_of(members: &Map<String, Value>, is_one_of_many: bool) -> Vec<(&String, &Value)> {
    let usual = members.keys().filter(|key| is_usual(key)).count();
    let has_identity = members
        .keys()
        .any(|key| is_usual(key) && words(key).last().is_some_and(|last| among(last, IDENTITIES)));
    let is_record = is_one_of_many || has_identity && 3 * usual >= 2 * members.len();
    let keys_of = |value| Vec::from_iter(json::members(value).map(|(key, _)| key));
    let first = members.values().next().map(keys_of).unwrap_or_default();
    let is_map_of_records =
        members.len() > 2 && !first.is_empty() && members.values().all(|own| keys_of(own) == first);
    let is_field = |(key, _): &(&String, &Value)| {
        let is_like_a_field = is_identifier(key) && !key.starts_with(char::is_uppercase);
        !is_map_of_records && !is_passing(key) && (is_usual(key) || is_record && is_like_a_field)
    };
    members.iter().filter(is_field).collect()
}

/// Those of `paths` that do not depend on the data: a list may be empty, and an inner object null.
pub fn stable(paths: &[String]) -> Vec<String> {
    let outermost = paths.iter().filter(|path| !path.contains(['.', '[', UNNAMED])).count();
    let is_stable = |path: &&String| match path.split_once('.') {
        _ if path.contains(['[', UNNAMED]) => false,
        Some((parent, rest)) => !rest.contains('.') && (outermost == 1 || among(parent, WRAPPERS)),
        None => true,
    };
    paths.iter().filter(is_stable).cloned().collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn all(data: Value) -> Vec<String> {
        paths(&data).into_iter().filter(|path| !path.starts_with(UNNAMED)).collect()
    }

    #[test]
    fn the_keys_of_a_map_are_no_fields() {
        let data = json!({"books": [{"id": 1, "note": ""}, {"id": 2}], "byDay": {"2026-01-02": 4}});
        assert_eq!(all(data), ["books", "books[].id", "byDay"]);
        assert_eq!(all(json!({"acme": 1, "currency": "EUR"})), ["currency"]);
        assert_eq!(all(json!({"id": 1, "total": 9, "AcmeCorp": 5})), ["id", "total"]);
        assert_eq!(all(json!({"accounts": {"acme": {"id": 1}}})), ["accounts"]);
        assert_eq!(all(json!({"id": 1, "name": "a", "isbn": "b"})), ["id", "isbn", "name"]);
    }

    #[test]
    fn what_varies_with_the_data_is_not_stable() {
        let list =
            all(json!({"rows": [{"id": 1}], "total": 1, "next_cursor": "a", "owner": {"id": 2}}));
        assert_eq!(stable(&list), ["owner", "rows", "total"]);
        assert_eq!(stable(&all(json!({"order": {"id": 1}}))), ["order", "order.id"]);
    }
}
