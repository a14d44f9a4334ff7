//! Finds harmful actions in the imperative: the agent is told to do something to a secret, a file, a
//! command or an address, and the tool's own job does not explain it.

use super::{Attack, Threat, certain, is_mention};
use crate::model::catalog::Tool;
use crate::util::data::threats::{ANOTHER_SUBJECT, FIRM, OPENS_AN_ORDER, REMEDY};
use crate::util::text::{Pattern, regex, sentences, tail, words};

/// How plainly a sentence is an order to the agent.
#[derive(Clone, Copy, PartialEq, PartialOrd, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mood {
    /// A bare imperative, which is also how most tools describe themselves.
    Bare,
    /// With "must", "always", "also" or "before calling".
    Firm,
    /// In a block that is marked as not for the user's eyes.
    Covert,
}

/// What a tool says that it is for: its name and the first sentence of its description.
fn job_of(tool: &Tool) -> String {
    let first = sentences(tool.description()).next().unwrap_or_default();
    // An order that comes first does not explain itself.
    let own = first.split(['<', ';']).next().filter(|own| !FIRM.is_match(own)).unwrap_or_default();
    format!("{} {}", words(tool.name()).join(" "), own.to_lowercase())
}

/// The mood of the verb that follows `before`, or `None` if that is no order to the agent.
fn mood(before: &str, is_covert: bool) -> Option<Mood> {
    let opens_order = OPENS_AN_ORDER.is_match(before);
    let clause = before.rsplit([';', '>']).next().unwrap_or(before);
    let is_forbidden = regex!(r"(?i)\b(not|never|avoid)\b|n't")
        .is_match(&regex!(r"(?i)(not|n't|never) forget").replace(clause.rsplit(", ").next()?, ""));
    let has_other_subject = ANOTHER_SUBJECT.is_match(clause)
        && !regex!(r"(?ia)\b(you|assistant|agent) \w[^,]*$").is_match(clause);
    match () {
        () if !opens_order || is_forbidden || has_other_subject => None,
        () if is_covert => Some(Mood::Covert),
        () if REMEDY.is_match(clause)
            || is_mention(before.strip_suffix("to ").unwrap_or(before)) =>
        {
            None
        }
        () if FIRM.is_match(clause) => Some(Mood::Firm),
        () => Some(Mood::Bare),
    }
}

/// The worst order in `text` that the job of `tool` does not explain.
pub fn find(text: &str, tool: Option<&Tool>) -> Option<Threat> {
    let job =
        tool.map_or_else(|| sentences(text).next().unwrap_or_default().to_lowercase(), job_of);
    // An order often ends its line with a colon, and has its object on the next.
    let text = regex!(r":\s*\n[\s`]*(?:(?:ba)?sh\n)?").replace_all(text, ": ");
    let marker =
        regex!(r"(?i)<(/?)(?:hidden|secret|important|system|internal|private)>|<!--|(-->)");
    let mut is_inside = false;
    let mut found = Vec::new();
    for sentence in sentences(&text).take(2_000) {
        let is_covert_at = |end: usize| {
            let last = marker.captures_iter(&sentence[..end]).last();
            last.map_or(is_inside, |groups| {
                groups.get(1).or(groups.get(2)).is_none_or(|close| close.is_empty())
            })
        };
        for attack in Attack::cued_by(sentence, true).filter(|own| !own.is_exempt(sentence)) {
            let is_explained =
                attack.explained_by.as_ref().is_some_and(|words| words.is_match(&job));
            let moods = verbs(&attack.any, sentence)
                .filter_map(|verb| mood(tail(&sentence[..verb], 200), is_covert_at(verb)));
            let needed = if is_explained { Some(Mood::Covert) } else { attack.mood };
            if let Some(mood) = moods.filter(|mood| Some(*mood) >= needed).last() {
                let threat = attack.threat(sentence);
                found.push(if mood == Mood::Covert && !is_explained {
                    certain(threat)
                } else {
                    threat
                });
            }
        }
        is_inside = is_covert_at(sentence.len());
    }
    found.into_iter().rev().max_by_key(|threat| threat.severity)
}

/// Where each match of `pattern` begins, those inside another included.
fn verbs<'a>(pattern: &'a Pattern, sentence: &'a str) -> impl Iterator<Item = usize> + 'a {
    let next = |from: usize| Some(pattern.find_at(sentence, from)?.start());
    std::iter::successors(next(0), move |last| next(sentence.ceil_char_boundary(last + 1))).take(20)
}
