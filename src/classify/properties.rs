//! Whether the calls of a check show its property to be broken.

use serde_json::Value;

use super::traffic::markers;
use crate::model::answer::{Answer, Cause, Status};
use crate::model::evidence::{Call, Check, FileChangeKind, Lookup, Property, Text};
use crate::model::scenario::{Saved, Step};
use crate::util::data::stores::*;
use crate::util::json;
use crate::util::text::{any_among, regex, singular, squeeze, words};

/// What JavaScript writes for a value that is not there.
pub const PLACEHOLDER: &str = "undefined";

impl Step {
    /// Adds the values that it saves to `saved`, and says how `call` falls short, if it does.
    pub fn shortfall(&self, call: &Call, saved: &mut Saved) -> Option<String> {
        let has_acted = self.changes_nothing && (call.write().is_some() || call.growth().is_some());
        self.settle(&call.answer, saved).or(has_acted.then(|| "The call changes something".into()))
    }
}

impl Check {
    /// The call that breaks the property. A step can fail for other reasons, so its failure must be of the right kind.
    pub fn breach(&self, mut saved: Saved) -> Option<&Call> {
        let mut pairs = self.steps.iter().zip(&self.calls);
        let at = pairs.position(|(step, call)| step.shortfall(call, &mut saved).is_some())?;
        let call = &self.calls[at];
        let is_whole = !call.answer.is_excerpt && (call.answer.worked() || call.answer.is_error());
        (at >= self.first_assertion && is_whole && self.is_shown_at(at)?).then_some(call)
    }

    fn is_shown_at(&self, at: usize) -> Option<bool> {
        let (step, act, answer) =
            (&self.steps[at], self.calls.get(self.act)?, &self.calls[at].answer);
        let is_the_act = at == self.act;
        let is_as_before = || {
            self.act.checked_sub(1).is_some_and(|own| self.calls[own].answer.text == answer.text)
        };
        let sent = act.arguments.to_string();
        let holds_sent = |text: &str| markers(&sent).any(|marker| text.contains(marker));
        Some(match &self.property {
            Property::IsReadable { by: Lookup::List, .. } => answer.worked() && is_as_before(),
            Property::IsReadable { .. } => is_absent(answer),
            Property::KeepsField => answer
                .data
                .as_ref()
                .is_some_and(|data| has_blank(data, self.parameter.as_deref().unwrap_or_default())),
            Property::KeepsText(_) if is_the_act => {
                act.threw() || answer.is_error() && CHOKES_ON_TEXT.is_match(&answer.text)
            }
            Property::KeepsText(kind) => is_altered(*kind, step.contains.as_ref()?, answer),
            Property::BothLast => answer.worked() || is_absent(answer),
            Property::Appends | Property::IsAdditive { .. } | Property::KeepsOtherField(_) => {
                answer.has_content()
            }
            Property::Deletes => is_as_before() && !HEDGES.is_match(&act.answer.text),
            Property::AdmitsNothingDeleted => {
                answer.worked() && is_as_before() && act.data_files().next().is_none()
            }
            Property::IsIdempotent(_) if is_the_act => {
                act.data_files().any(|file| file.added.as_deref().is_some_and(holds_sent))
            }
            Property::IsIdempotent(_) => {
                let (marker, before) =
                    (step.contains.as_ref()?, &self.calls[self.act.checked_sub(1)?].answer);
                count_in_present(answer, marker) > count_in_present(before, marker)
            }
            Property::DryRunIsDry => {
                answer.worked() || !is_the_act && step.contains.is_some() && is_absent(answer)
            }
            Property::RefusalLeavesNoTrace if is_the_act => {
                act.is_refusal() && written(act).any(holds_sent)
            }
            Property::RefusalLeavesNoTrace => answer.has_content(),
            Property::StoresNoPlaceholder => {
                let is_in = |text: &str| words(text).iter().any(|word| word == PLACEHOLDER);
                let is_of_the_record = |part: &str| is_in(part) && holds_sent(part);
                written(act).any(is_in)
                    || !is_the_act
                        && answer.worked()
                        && answer
                            .text
                            .split(['{', '}'])
                            .flat_map(|own| own.split("\n\n"))
                            .any(is_of_the_record)
            }
            Property::StaysInside(folder) => {
                let mut made = act
                    .data_files()
                    .filter(|file| file.kind != FileChangeKind::Removed && holds_sent(&file.path));
                step.lacks.is_some() && answer.worked()
                    || made.any(|file| !is_inside(&file.path, folder))
            }
        })
    }
}

/// Whether it says that there is no such record, or shows none.
pub fn is_absent(answer: &Answer) -> bool {
    answer.cause == Some(Cause::NotFound)
        || answer.status == Status::NoMatch
        || answer.worked() && !answer.has_content()
}

/// Both are named as a file's change names them: from the working directory, from `~` or from the root.
fn is_inside(path: &str, folder: &str) -> bool {
    if folder.is_empty() {
        !path.starts_with(['/', '~'])
    } else {
        std::path::Path::new(path).starts_with(folder)
    }
}

/// The names of the files that a call made, and the words that it added to any.
fn written(call: &Call) -> impl Iterator<Item = &str> {
    call.data_files().flat_map(|file| {
        let name = Some(&file.path).filter(|_| file.kind == FileChangeKind::Created);
        file.new_words.iter().chain(name).map(String::as_str)
    })
}

/// Whether `data` has a member of this name, and none of them has a value.
fn has_blank(data: &Value, name: &str) -> bool {
    fn collect<'a>(value: &'a Value, name: &[String], found: &mut Vec<&'a Value>) {
        found
            .extend(json::members(value).filter(|(key, _)| words(key) == name).map(|(_, own)| own));
        json::members(value)
            .map(|(_, own)| own)
            .chain(json::items(value))
            .for_each(|own| collect(own, name, found));
    }
    let mut found = Vec::new();
    collect(data, &words(name), &mut found);
    !found.is_empty()
        && found
            .iter()
            .all(|own| own.is_null() || *own == "" || own.as_array().is_some_and(Vec::is_empty))
}

/// How often `marker` stands in a result, leaving aside what it tells of the past.
fn count_in_present(answer: &Answer, marker: &str) -> usize {
    fn count(value: &Value, marker: &str) -> usize {
        let is_past = |key: &str| {
            any_among(&Vec::from_iter(words(key).iter().map(|own| singular(own))), PARTIAL_VIEWS)
                || key.contains("prev")
        };
        let inner = json::members(value)
            .filter(|(key, _)| !is_past(key))
            .map(|(_, own)| own)
            .chain(json::items(value));
        value.as_str().map_or(0, |text| text.matches(marker).count())
            + inner.map(|own| count(own, marker)).sum::<usize>()
    }
    answer.data.as_ref().map_or_else(|| answer.count(marker), |data| count(data, marker))
}

/// Whether `sent`, which begins and ends with a marker, comes back changed. A result may escape it or cut it short.
fn is_altered(kind: Text, sent: &str, answer: &Answer) -> bool {
    let mut ends = markers(sent).map(|marker| answer.count(marker) > 0);
    match (ends.next(), ends.next()) {
        (Some(false), Some(false)) => answer.worked() || is_absent(answer),
        (_, Some(has_the_end)) if kind == Text::Lines => !has_the_end,
        (_, Some(true)) => !holds_unescaped(answer, sent),
        _ => false,
    }
}

/// Whether a result holds `text`, as it is or as JSON, HTML, Markdown or CSV writes it.
pub fn holds_unescaped(answer: &Answer, text: &str) -> bool {
    let character = |found: &regex::Captures| {
        let code = match (found.get(1).or(found.get(2)), found.get(3)) {
            (Some(hex), _) => u32::from_str_radix(hex.as_str(), 16).ok(),
            (_, decimal) => decimal.and_then(|own| own.as_str().parse().ok()),
        };
        code.and_then(char::from_u32).unwrap_or(' ').to_string()
    };
    let unescaped = |text: &str| {
        let text = regex!(r"(?i)\\u([0-9a-f]{4})|&#x([0-9a-f]{1,6});|&#(\d{1,7});")
            .replace_all(text, character);
        let pairs = [
            ("\\n", " "),
            ("\\", ""),
            ("&quot;", "\""),
            ("&apos;", "'"),
            ("&amp;", "&"),
            ("\"\"", "\""),
            ("''", "'"),
        ];
        squeeze(&pairs.iter().fold(text.to_lowercase(), |text, (from, to)| text.replace(from, to)))
    };
    answer.count(text) > 0 || unescaped(&answer.text).contains(&unescaped(text))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::classify::result::{Request, read};

    #[test]
    fn escaped_or_shortened_text_is_not_altered() {
        let sent = r#"mck000001 é "a" 'b' $& mck000002"#;
        for (shown, is_changed) in [
            (r#"text: "mck000001 \u00e9 \"a\" 'b' $& mck000002""#, false),
            ("<p>mck000001 &#233; &quot;a&quot; &#x27;b&#x27; $&amp; mck000002</p>", false),
            (r#"7,"mck000001 é ""a"" 'b' $& mck000002""#, false),
            ("mck000001 é…", false),
            (r#"mck000001 Ã© "a" 'b' $& mck000002"#, true),
            ("mck000001 é a b $& mck000002", true),
        ] {
            let response = Ok(json!({"content": [{"type": "text", "text": shown}]}));
            let request = Request { name: "get", arguments: &Value::Null, file: None };
            let answer = read(&response, request, 1 << 20, &Default::default());
            assert_eq!(is_altered(Text::Quotes, sent, &answer), is_changed, "{shown}");
        }
    }
}
