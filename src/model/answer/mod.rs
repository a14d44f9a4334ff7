//! What came back from a request, as an agent would take it.
//!
//! Probes plan their next call from this, and rules judge by it, so both read it in the same way.

mod disguise;
pub mod fields;
mod languages;
mod records;
pub mod signs;

use serde_json::{Value, json};

pub use self::records::{Records, item_of};
use super::evidence::{Failure, is_complete};
use crate::util::json;
use crate::util::secrets::Secrets;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Worked,
    /// A success whose whole text says that what was asked for, a backend or an argument is not there.
    Absent,
    /// An error that is not flagged as one.
    Disguised,
    /// The tool or the server said no.
    Refused,
    Crashed,
    Hung,
    /// It asked for input, became a task, was cancelled, or could not be read.
    Unfinished,
}

/// How much a result held when it came. Images and audio do not count.
#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    pub text_bytes: usize,
    pub structured_bytes: usize,
    /// The bytes of a payload that it held twice, or 0.
    pub repeated_bytes: usize,
}

#[derive(Debug)]
pub struct Answer {
    pub verdict: Verdict,
    /// The first edition of the checks that came to this verdict.
    pub edition: u32,
    /// The text that a model would be shown.
    pub text: String,
    /// The structured content, or the text where that is JSON.
    pub data: Option<Value>,
    pub size: Size,
    /// Only an excerpt was kept of a large result.
    pub is_excerpt: bool,
    /// The structured content held more bytes of media than were kept.
    pub lacks_media: bool,
}

impl Answer {
    /// Reads the outcome of a request that sent `arguments` to `name`. It drops the bytes of media
    /// from the result's blocks, and all but an excerpt of a result that is over `room` bytes.
    pub fn read(
        outcome: &mut Result<Value, Failure>,
        (name, arguments): (&str, &Value),
        room: usize,
        secrets: &Secrets,
    ) -> Self {
        let result = match outcome {
            Ok(result) => result,
            Err(failure) => return Self::of_failure(failure),
        };
        let as_sent = result.get("structuredContent").filter(|data| has_media(data)).cloned();
        shed_media(result);
        let structured = result.get("structuredContent").filter(|data| !data.is_null());
        let written = structured.map(Value::to_string).unwrap_or_default();
        let texts = texts_of(result);
        let mut size = Size {
            text_bytes: texts.iter().map(|text| text.len()).sum(),
            structured_bytes: written.len(),
            repeated_bytes: 0,
        };
        size.repeated_bytes = repeated_bytes(&texts, structured, size);
        let is_excerpt = size.text_bytes.max(size.structured_bytes) > room;
        let data = if is_excerpt { None } else { data_of(structured, &texts) };
        let has_blocks = !json::items(&result["content"]).is_empty();
        let mut text =
            if has_blocks || written.is_empty() { texts.join("\n") } else { written.clone() };
        let (verdict, edition) = match () {
            () if result["isError"] == true => (Verdict::Refused, 1),
            () if !is_complete(result) => (Verdict::Unfinished, 1),
            () => disguise::read(name, arguments, &text, data.as_ref()),
        };
        let (mut data, mut lacks_media) = (data, as_sent.is_some());
        if let Some(whole) = as_sent.filter(|whole| !is_excerpt && whole.to_string().len() <= room)
        {
            (data, lacks_media) = (Some(whole.clone()), false);
            result["structuredContent"] = whole;
        } else if is_excerpt {
            text = excerpt(&text, room, secrets);
            let (is_error, structured) =
                (result["isError"] == true, excerpt(&written, room, secrets));
            *result = json!({"content": [{"type": "text", "text": text}], "structuredContent": structured, "isError": is_error});
        }
        Self { verdict, edition, text, data, size, is_excerpt, lacks_media }
    }

    fn of_failure(failure: &Failure) -> Self {
        let verdict = match failure {
            _ if failure.needs_more_of_the_client() => Verdict::Unfinished,
            Failure::Rpc(_) => Verdict::Refused,
            Failure::Http(answer) if answer.status >= 400 => Verdict::Refused,
            Failure::Exited { .. } | Failure::Network(_) => Verdict::Crashed,
            Failure::Timeout { .. } => Verdict::Hung,
            _ => Verdict::Unfinished,
        };
        let output = if verdict == Verdict::Refused { failure.output() } else { String::new() };
        let text = crate::util::text::clip(&output, 64 << 10);
        let size = Size { text_bytes: output.len(), ..Size::default() };
        Self { verdict, edition: 1, text, data: None, size, is_excerpt: false, lacks_media: false }
    }

    pub fn worked(&self) -> bool {
        self.verdict == Verdict::Worked
    }

    /// Whether it says no, in any way.
    pub fn is_error(&self) -> bool {
        matches!(self.verdict, Verdict::Refused | Verdict::Disguised | Verdict::Absent)
    }

    /// The list that it gives, if it gives one.
    pub fn records(&self) -> Option<Records<'_>> {
        if !self.worked() || self.is_excerpt {
            return None;
        }
        match &self.data {
            Some(data) => records::of_data(data),
            None => records::of_text(&self.text),
        }
    }

    /// Whether it worked, and has more to show than an empty list.
    pub fn has_content(&self) -> bool {
        match self.records() {
            Some(records) => !records.items.is_empty(),
            None => self.worked() && !signs::is_empty_result(&self.text),
        }
    }
}

/// The text blocks of a tool's result, a resource or a prompt.
fn texts_of(result: &Value) -> Vec<&str> {
    let messages = json::items(&result["messages"]).iter().map(|message| &message["content"]);
    let blocks = json::items(&result["content"]).iter().chain(json::items(&result["contents"]));
    let texts = blocks
        .chain(messages)
        .map(|block| block["text"].as_str().or(block["resource"]["text"].as_str()));
    texts.flatten().collect()
}

fn data_of(structured: Option<&Value>, texts: &[&str]) -> Option<Value> {
    let parse = |text: &str| {
        let text = text.trim().trim_start_matches("```json").trim_end_matches("```");
        serde_json::from_str(text).ok().filter(|data: &Value| data.is_object() || data.is_array())
    };
    // SDKs wrap a plain string in an object of one field, which adds nothing to the text.
    let is_wrapped_text = |data: &&Value| {
        let mut values = json::members(data).map(|(_, value)| value.as_str());
        values.next() == Some(texts.first().copied())
            && values.next().is_none()
            && !texts.is_empty()
    };
    match (structured.filter(|data| !is_wrapped_text(data)), texts) {
        (Some(data), _) => Some(data.clone()),
        (None, []) => None,
        (None, [text]) => parse(text).or_else(|| {
            // A line of prose may introduce the JSON.
            let (heading, rest) = text.split_once('\n')?;
            parse(rest).filter(|_| heading.trim_end().ends_with(':'))
        }),
        (None, texts) => {
            let mut parts: Vec<_> = texts.iter().filter_map(|text| parse(text)).collect();
            if parts.len() > 1 { Some(parts.into()) } else { parts.pop() }
        }
    }
}

fn repeated_bytes(texts: &[&str], structured: Option<&Value>, size: Size) -> usize {
    let twins = texts.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| pair[0].len());
    // The text is a copy if it holds the start of the structured content's values.
    let mut values = Vec::new();
    structured.iter().for_each(|data| first_strings(data, &mut values));
    let is_copy = !values.is_empty()
        && 2 * size.text_bytes >= size.structured_bytes
        && values.iter().all(|value| texts.iter().any(|text| text.contains(value)));
    twins.max().unwrap_or(0).max(if is_copy {
        size.text_bytes.min(size.structured_bytes)
    } else {
        0
    })
}

/// Up to eight plain words, which read the same in JSON and in prose.
fn first_strings<'a>(data: &'a Value, found: &mut Vec<&'a str>) {
    let words =
        data.as_str().into_iter().flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric()));
    found.extend(words.filter(|word| word.len() > 1).take(8 - found.len()));
    for inner in json::members(data).map(|(_, value)| value).chain(json::items(data)) {
        if found.len() < 8 {
            first_strings(inner, found);
        }
    }
}

fn is_media(value: &Value) -> bool {
    value["mimeType"].is_string() || value.get("blob").is_some() && value.get("uri").is_some()
}

fn has_media(value: &Value) -> bool {
    let mut inner = json::members(value).map(|(_, member)| member).chain(json::items(value));
    is_media(value) || inner.any(has_media)
}

/// Drops the bytes of images and audio, which are no text.
pub fn shed_media(value: &mut Value) {
    for key in ["data", "blob"] {
        if is_media(value)
            && let Some(Value::String(bytes)) = value.get_mut(key)
        {
            bytes.clear();
        }
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(shed_media),
        Value::Object(members) => members.values_mut().for_each(shed_media),
        _ => {}
    }
}

/// The start and the end of `text`, and what stands around any secret between them.
fn excerpt(text: &str, room: usize, secrets: &Secrets) -> String {
    let part = (room / 4).min(32 << 10);
    if text.len() <= 2 * part {
        return text.to_owned();
    }
    let slice = |from: usize, to: usize| {
        &text[text.floor_char_boundary(from)..text.floor_char_boundary(to)]
    };
    let hits = secrets.find(text).into_iter().take(20);
    let around = hits.map(|hit| slice(hit.range.start.saturating_sub(80), hit.range.end + 80));
    let parts: Vec<_> = [slice(0, part)]
        .into_iter()
        .chain(around)
        .chain([slice(text.len() - part, text.len())])
        .collect();
    parts.join("\n")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    pub fn answer(name: &str, text: &str) -> Answer {
        let mut outcome = Ok(json!({"content": [{"type": "text", "text": text}]}));
        Answer::read(&mut outcome, (name, &json!({"id": "test"})), 1 << 20, &Secrets::default())
    }

    #[test]
    fn an_excerpt_keeps_the_size_and_the_secrets() {
        let mut secrets = Secrets::default();
        secrets.add("KEY", "k8Jq2Lm9Xw4Z");
        let text = format!("{0} k8Jq2Lm9Xw4Z {0}", "é ".repeat(50_000));
        let mut outcome = Ok(json!({"content": [{"type": "text", "text": text}]}));
        let answer = Answer::read(&mut outcome, ("get", &json!({})), 4_001, &secrets);
        assert_eq!(answer.size.text_bytes, text.len());
        assert!(answer.text.len() < 3_000 && answer.text.contains("k8Jq2Lm9Xw4Z"));
    }

    proptest! {
        #![proptest_config(crate::util::testing::seeded())]

        #[test]
        fn any_result_is_read_and_its_shape_holds_no_value(data in crate::util::testing::any_json()) {
            let result = json!({"content": data, "structuredContent": {"rows": [{"secret": "zq9", "data": data}]}});
            let answer = Answer::read(&mut Ok(result), ("get", &data), 1 << 20, &Secrets::default());
            let fields = Vec::from_iter(fields::paths(answer.data.as_ref().unwrap()));
            prop_assert!(fields.contains(&"rows[].data".to_owned()));
            prop_assert!(!fields.concat().contains("zq9") && answer.has_content());
        }
    }
}
