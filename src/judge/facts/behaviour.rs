//! What a call sent, returned and wrote, in a form in which two runs can be compared.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::Value;

use crate::classify::traffic::markers;
use crate::model::evidence::{BackendRequest, Call, FileChangeKind, Replay, Replays, ScriptedCall};
use crate::util::data::sandbox::{MEASURES, PASSING_VALUE, STAMP};
use crate::util::json;
use crate::util::text::{any_among, words};

/// How many values of a result or a body are looked at.
const LEAVES: usize = 2_000;

/// One thing about a call that can differ. A path names a field of JSON, with `[]` for any item.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aspect {
    /// The method, host and path of each request.
    Endpoint,
    Query(String),
    Header(String),
    Body(String),
    /// Whether it succeeded.
    Outcome,
    Result(String),
    File(String),
    Content(String),
}

impl Aspect {
    pub fn is_sent(&self) -> bool {
        *self < Self::Outcome
    }

    pub fn is_returned(&self) -> bool {
        matches!(self, Self::Outcome | Self::Result(_))
    }
}

pub type Aspects = BTreeMap<Aspect, Vec<String>>;

/// The fields of a request beyond its endpoint, each with its value.
pub fn fields_of(request: &BackendRequest) -> Vec<(Aspect, String)> {
    let pairs =
        |text: &str| url::form_urlencoded::parse(text.as_bytes()).into_owned().collect::<Vec<_>>();
    let mut fields: Vec<_> = pairs(request.query())
        .into_iter()
        .map(|(name, value)| (Aspect::Query(name), value))
        .collect();
    let credentials =
        request.credentials.iter().map(|(name, value)| (name.clone(), markers(value).collect()));
    fields.extend(
        request
            .headers
            .iter()
            .cloned()
            .chain(credentials)
            .map(|(name, value)| (Aspect::Header(name), value)),
    );
    let is_a_form =
        request.headers.iter().any(|(_, value)| value.contains("x-www-form-urlencoded"));
    let body = match json::parse(&request.body) {
        Ok(parsed) => leaves(&parsed.value),
        // A binary body cannot be split into fields, and may hold a clock.
        Err(_) if request.body.contains(char::REPLACEMENT_CHARACTER) => {
            vec![(String::new(), markers(&request.body).collect())]
        }
        Err(_) if is_a_form => pairs(&request.body),
        Err(_) => Vec::from_iter(
            (!request.body.is_empty()).then(|| (String::new(), request.body.clone())),
        ),
    };
    fields.extend(body.into_iter().map(|(path, value)| (Aspect::Body(path), value)));
    fields
}

/// Each scalar and each empty container, as JSON, with its path.
fn leaves(value: &Value) -> Vec<(String, String)> {
    fn walk(value: &Value, path: String, found: &mut Vec<(String, String)>) {
        match value {
            _ if found.len() >= LEAVES => {}
            Value::Array(items) if !items.is_empty() => {
                items.iter().for_each(|item| walk(item, format!("{path}[]"), found))
            }
            Value::Object(members) if !members.is_empty() => {
                let dot = if path.is_empty() { "" } else { "." };
                members.iter().for_each(|(key, member)| {
                    walk(
                        member,
                        format!(
                            "{path}{dot}{}",
                            STAMP.replace_all(&PASSING_VALUE.replace_all(key, "*"), "*")
                        ),
                        found,
                    )
                });
            }
            Value::Number(_)
                if any_among(&words(path.rsplit('.').next().unwrap_or_default()), MEASURES) =>
            {
                found.push((path, "*".into()))
            }
            _ => found.push((path, value.to_string())),
        }
    }
    let mut found = Vec::new();
    walk(value, String::new(), &mut found);
    found
}

pub fn aspects(call: &Call) -> Aspects {
    let mut all = vec![(Aspect::Outcome, format!("{:?} {}", call.answer.status, call.threw()))];
    for request in call.requests() {
        all.push((
            Aspect::Endpoint,
            format!("{} {}{}", request.method, request.host, request.path()),
        ));
        all.extend(fields_of(request));
    }
    let result = call
        .answer
        .data
        .as_ref()
        .map_or_else(|| vec![(String::new(), call.answer.text.clone())], leaves);
    all.extend(result.into_iter().map(|(path, value)| (Aspect::Result(path), value)));
    // Images and links are no text, but their kinds can change.
    let blocks = call.exchange.response.iter().flat_map(|result| json::items(&result["content"]));
    all.extend(blocks.filter(|own| own["type"] != "text").map(|own| {
        (Aspect::Result("(content)".into()), format!("{} {}", own["type"], own["mimeType"]))
    }));
    for file in call.data_files() {
        let name = STAMP.replace_all(&file.path, "*").into_owned();
        all.push((Aspect::File(name.clone()), (file.kind == FileChangeKind::Removed).to_string()));
        all.extend(file.new_words.iter().map(|word| (Aspect::Content(name.clone()), word.clone())));
    }
    let (mut aspects, sent) = (Aspects::new(), call.arguments.to_string());
    let mask = |found: &regex::Captures| {
        if sent.contains(&found[0]) { found[0].to_owned() } else { "*".into() }
    };
    for (aspect, value) in all {
        aspects
            .entry(aspect)
            .or_default()
            .push(PASSING_VALUE.replace_all(&value, mask).into_owned());
    }
    // Requests that are sent at once arrive in any order.
    for (_, values) in aspects.iter_mut().filter(|(aspect, _)| !aspect.is_returned()) {
        values.sort();
    }
    aspects
}

/// Two runs of one call on one side. Where one run was enough, it stands for both.
pub struct Side<'a> {
    pub calls: [&'a Call; 2],
    pub aspects: [Aspects; 2],
    /// What two runs of any call of its tool disagreed on. Two that agree on it may do so by chance.
    varying: BTreeSet<Aspect>,
}

impl<'a> Side<'a> {
    fn at(runs: &'a [Replay], index: usize) -> Option<Self> {
        let calls = [runs.first()?.get(index)?.as_ref()?, runs.last()?.get(index)?.as_ref()?];
        let first = aspects(calls[0]);
        let second = if runs.len() > 1 { aspects(calls[1]) } else { first.clone() };
        Some(Self { calls, aspects: [first, second], varying: BTreeSet::new() })
    }

    /// The aspects in which both runs of `other` differ from what both runs of this side agree on.
    pub fn differences(&self, other: &Self) -> BTreeSet<Aspect> {
        let all = self.aspects.iter().chain(&other.aspects).flat_map(Aspects::keys);
        let differs = |aspect: &&Aspect| {
            let [first, second] =
                [0, 1].map(|run| self.aspects[run].get(*aspect).map_or(&[][..], Vec::as_slice));
            other
                .aspects
                .iter()
                .all(|own| !fits([first, second], own.get(*aspect).map_or(&[], Vec::as_slice)))
        };
        let is_by_chance =
            |aspect: &Aspect| self.varying.contains(aspect) && self.is_stable(aspect);
        all.filter(|aspect| !is_by_chance(aspect)).filter(differs).cloned().collect()
    }

    pub fn is_stable(&self, aspect: &Aspect) -> bool {
        self.aspects[0].get(aspect) == self.aspects[1].get(aspect)
    }

    /// Whether this holds for both runs.
    pub fn always(&self, holds: impl Fn(&Call) -> bool) -> bool {
        self.calls.iter().all(|call| holds(call))
    }
}

/// Whether `values` could have come from a third run, beside two `known` ones.
fn fits(known: [&[String]; 2], values: &[String]) -> bool {
    if known[0] == known[1] {
        return known[0] == values;
    }
    fn pieces(values: &[String]) -> Vec<&str> {
        values
            .iter()
            .flat_map(|value| value.split(|c: char| c.is_whitespace() || "/,;=&\"".contains(c)))
            .collect()
    }
    let [mut first, mut second, mut own] = [known[0], known[1], values].map(pieces);
    if first.len() != second.len() {
        return true;
    }
    let agrees = own.len() == first.len()
        && first.iter().zip(&second).zip(&own).all(|((a, b), own)| a != b || a == own);
    [&mut first, &mut second, &mut own].into_iter().for_each(|pieces| pieces.sort_unstable());
    // If the two differ only in their order, so may the third.
    let common = first.iter().filter(|piece| second.binary_search(piece).is_ok());
    if first == second {
        first == own
    } else {
        agrees
            || own.len() == first.len()
                && common.into_iter().all(|piece| own.binary_search(piece).is_ok())
    }
}

/// One call of the script that both commits took.
pub struct Pair<'a> {
    pub scripted: &'a ScriptedCall,
    pub base: Side<'a>,
    pub head: Side<'a>,
    /// Whether it is given the project's own folder or files, which differ with any commit.
    pub reads_the_project: bool,
}

/// By the index of the call in the script. `project` is the folder in which the server runs.
pub fn pairs<'a>(replays: &'a Replays, project: &Path) -> BTreeMap<usize, Pair<'a>> {
    let pair = |(index, scripted)| {
        let (base, head) = (Side::at(&replays.base, index)?, Side::at(&replays.head, index)?);
        let is_the_folder = |own: &&str| *own == "." || own.len() > 1 && project.starts_with(own);
        let reads_the_project = head.calls[0].reads_file()
            || json::string_values(&head.calls[0].arguments).iter().any(is_the_folder);
        Some((index, Pair { scripted, base, head, reads_the_project }))
    };
    let mut pairs: BTreeMap<_, Pair> = replays.script.iter().enumerate().filter_map(pair).collect();
    let mut varying = BTreeMap::<_, BTreeSet<Aspect>>::new();
    for Pair { scripted, base, .. } in pairs.values() {
        let own = base.aspects.iter().flat_map(Aspects::keys).filter(|own| !base.is_stable(own));
        varying.entry(&scripted.tool).or_default().extend(own.cloned());
    }
    for pair in pairs.values_mut() {
        pair.base.varying = varying.get(&pair.scripted.tool).cloned().unwrap_or_default();
        pair.head.varying.clone_from(&pair.base.varying);
    }
    pairs
}

/// Whether the runs so far show a difference, which more runs must then confirm.
pub fn differ(replays: &Replays) -> bool {
    let lost = |call: &Call| call.files().map(|file| file.percent_lost).max();
    pairs(replays, Path::new("")).values().any(|Pair { base, head, .. }| {
        !base.differences(head).is_empty() || lost(head.calls[0]) > lost(base.calls[0])
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn fit(first: &str, second: &str, third: &str) -> bool {
        let [first, second, third] =
            [first, second, third].map(|own| Vec::from_iter(own.split('|').map(String::from)));
        fits([&first, &second], &third)
    }

    #[test]
    fn only_what_two_runs_agree_on_is_held_against_a_third() {
        assert!(!fit("a|b", "a|b", "b|a"));
        assert!(fit("a|b|c", "b|a|c", "c|b|a"));
        assert!(!fit("a|b|c", "b|a|c", "a|b|d"));
        assert!(fit("made x1 for you", "made y2 for you", "made z3 for you"));
        assert!(!fit("made x1 for you", "made y2 for you", "made z3 for me"));
    }

    proptest! {
        #![proptest_config(crate::util::testing::seeded())]

        #[test]
        fn each_known_run_fits(first in "[ab /|]{0,8}", second in "[ab /|]{0,8}") {
            prop_assert!(fit(&first, &second, &first) && fit(&first, &second, &second));
        }
    }
}
