//! Whether the calls of a check show its property to be broken.

use serde_json::Value;

use super::traffic::markers;
use crate::model::answer::{Answer, Cause, Status};
use crate::model::evidence::{Call, Check, FileChange, FileChangeKind, Lookup, MARKER, Property};
use crate::model::scenario::{Saved, Step};
use crate::util::data::stores::*;
use crate::util::json;
use crate::util::text::{any_among, regex, singular, words};

/// What JavaScript writes for a value that is not there.
pub const PLACEHOLDER: &str = "undefined";

impl Step {
    /// Adds the values that it saves to `saved`, and says how `call` falls short, if it does.
    pub fn shortfall(&self, call: &Call, saved: &mut Saved) -> Option<String> {
        let has_acted = self.changes_nothing
            && (call.write().is_some() || call.growth().is_some())
            && (call.has_requests() || records(call).next().is_some());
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
            Property::KeepsField => has_blank(answer, self.parameter.as_ref()?),
            Property::Updates => {
                answer.holds(self.steps[self.act.checked_sub(1)?].contains.as_ref()?)
            }
            Property::KeepsText(_) if is_the_act => {
                act.threw() || answer.is_error() && CHOKES_ON_TEXT.is_match(&answer.text)
            }
            Property::KeepsText(_) => is_altered(step.contains.as_ref()?, answer),
            Property::BothLast => answer.worked() || is_absent(answer),
            Property::Appends | Property::IsAdditive { .. } | Property::KeepsOtherField(_) => {
                answer.has_content()
            }
            Property::Deletes => is_as_before() && !HEDGES.is_match(&act.answer.text),
            Property::AdmitsNothingDeleted => {
                answer.worked() && is_as_before() && records(act).next().is_none()
            }
            Property::IsIdempotent(_) if is_the_act => {
                records(act).any(|file| file.added.as_deref().is_some_and(holds_sent))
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
pub fn is_inside(path: &str, folder: &str) -> bool {
    if folder.is_empty() {
        !path.starts_with(['/', '~'])
    } else {
        std::path::Path::new(path).starts_with(folder)
    }
}

/// The files that a call changed, but for the server's own. One to which it added its own name is a journal of calls.
fn records(call: &Call) -> impl Iterator<Item = &FileChange> {
    let is_a_journal =
        |file: &FileChange| file.added.as_ref().is_some_and(|added| added.contains(&call.tool));
    call.data_files().filter(move |file| !is_a_journal(file))
}

/// The names of the files that a call made, and the words that it added to any.
fn written(call: &Call) -> impl Iterator<Item = &str> {
    records(call).flat_map(|file| {
        let name = Some(&file.path).filter(|_| file.kind == FileChangeKind::Created);
        file.new_words.iter().chain(name).map(String::as_str)
    })
}

/// Whether it has members of this name and none of them has a value, or has a label with nothing after it.
fn has_blank(answer: &Answer, name: &str) -> bool {
    let Some(data) = &answer.data else {
        let lines: Vec<_> =
            answer.text.lines().chain(["end:"]).filter(|line| !line.trim().is_empty()).collect();
        return lines.windows(2).any(|pair| {
            words(pair[0]) == words(name) && pair.iter().all(|line| line.contains(':'))
        });
    };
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

/// Whether `sent`, which begins and ends with a marker, comes back changed. A result may escape it or cut it
/// short, and a name may become a slug or change its case.
fn is_altered(sent: &str, answer: &Answer) -> bool {
    let mut ends = markers(sent).map(|marker| answer.count(marker) > 0);
    let is_a_slug = regex!(r"{MARKER}[0-9a-f]{6}[\w\\-]*{MARKER}", MARKER).is_match(&answer.text);
    match (ends.next(), ends.next()) {
        (Some(false), Some(false) | None) => answer.worked() || is_absent(answer),
        (_, Some(true)) => !is_a_slug && !answer.holds(sent),
        _ => false,
    }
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
            (r#""mck000001 \xE9 \"a\" 'b' $& mck000002""#, false),
            ("mck000001-a-b-mck000002", false),
            ("mck000001 é…", false),
            (r#"mck000001 Ã© "a" 'b' $& mck000002"#, true),
            ("mck000001 é a b $& mck000002", true),
        ] {
            let response = Ok(json!({"content": [{"type": "text", "text": shown}]}));
            let request = Request { name: "get", arguments: &Value::Null, file: None };
            let answer = read(&response, request, 1 << 20, &Default::default());
            assert_eq!(is_altered(sent, &answer), is_changed, "{shown}");
        }
    }
}
