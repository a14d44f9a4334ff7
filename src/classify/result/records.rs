//! The list that a result gives, in JSON or in text.

use std::borrow::Cow;
use std::collections::HashSet;

use serde_json::Value;

use crate::util::json;
use crate::util::text::{among, regex};

pub struct Records<'a> {
    /// A record in text is a string.
    pub items: Cow<'a, [Value]>,
    /// The length of the shortest list that the result has, any of which a limit may be for.
    pub shortest: usize,
}

impl Records<'_> {
    /// Whether any record holds `text`, in any letter case.
    pub fn hold(&self, text: &str) -> bool {
        let quoted = Value::from(text.to_lowercase()).to_string();
        self.items
            .iter()
            .any(|item| item.to_string().to_lowercase().contains(&quoted[1..quoted.len() - 1]))
    }
}

pub fn of_data(data: &Value) -> Option<Records<'_>> {
    let mut found = Vec::new();
    lists(data, 0, &mut found);
    let of_objects = |list: &[Value]| list.first().is_some_and(Value::is_object);
    let items = *found.iter().rev().max_by_key(|list| (of_objects(list), list.len()))?;
    // One record may have lists of its own, such as its tags.
    if data.get("id").is_some() && !of_objects(items) {
        return None;
    }
    let rivals =
        found.iter().filter(|list| list.is_empty() || of_objects(list) == of_objects(items));
    Some(Records { items: items.into(), shortest: rivals.map(|list| list.len()).min()? })
}

fn lists<'a>(value: &'a Value, depth: usize, found: &mut Vec<&'a [Value]>) {
    found.extend(value.as_array().map(Vec::as_slice));
    for (key, member) in json::members(value).filter(|_| depth < 3) {
        if !among(key, "errors warnings columns fields headers links _links") {
            lists(member, depth + 1, found);
        }
    }
}

/// A line of a list, without its bullet or number.
pub fn item_of(line: &str) -> Option<&str> {
    let mark = regex!(r"^\s{0,2}(?:[-*•]|\d{1,4}[.)])\s+").find(line)?;
    Some(line[mark.end()..].trim_end())
}

pub fn of_text(text: &str) -> Option<Records<'_>> {
    let label = |line| {
        Some(
            regex!(r"^\W{0,3}([A-Za-z][A-Za-z _]{0,24})\W{0,2}: ").captures(line)?.get(1)?.as_str(),
        )
    };
    let listed: Vec<_> = text.lines().filter_map(item_of).collect();
    // The fields of one record are often listed, each under a label of its own.
    let labels: HashSet<_> = listed.iter().filter_map(|item| label(*item)).collect();
    let rows: Vec<_> = text.lines().filter(|line| line.starts_with('|')).skip(2).collect();
    let first_label =
        text.lines().filter_map(label).find(|own| among(&own.to_lowercase(), "id name title key"));
    let labelled: Vec<_> =
        text.lines().filter(|line| first_label.is_some() && label(line) == first_label).collect();
    let items = match () {
        () if labelled.len() > 1 => labelled,
        () if !rows.is_empty() => rows,
        () if !listed.is_empty() && labels.is_empty() => listed,
        () if listed.len() > 1
            && labels.len() == 1
            && listed.iter().all(|item| label(item).is_some()) =>
        {
            listed
        }
        () => return None,
    };
    Some(Records { shortest: items.len(), items: items.into_iter().map(Value::from).collect() })
}

#[cfg(test)]
mod tests {
    use super::super::tests::answer;

    #[test]
    fn records_are_counted_in_json_and_in_text() {
        for (text, count) in [
            (r#"{"page": {"tags": ["a", "b", "c"], "books": [{"id": 1}, {"id": 2}]}}"#, Some(2)),
            (r#"{"id": 1, "tags": ["a", "b", "c"]}"#, None),
            ("Found:\n1. Emma\n2. Persuasion", Some(2)),
            ("ID: 1\nTitle: Emma\n\nID: 2\nTitle: Persuasion", Some(2)),
            ("| Id |\n| - |\n| 1 |\n| 2 |\n| 3 |", Some(3)),
            ("- Title: Emma\n- Year: 1815\n- Pages: 400", None),
        ] {
            assert_eq!(
                answer("list", text).records().map(|records| records.items.len()),
                count,
                "{text}"
            );
        }
    }
}
