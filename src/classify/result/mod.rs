//! Reads a response as an agent would: whether it is an error, why, and what it holds.

pub mod cause;
pub mod fields;
mod records;
mod unflagged;

use serde_json::Value;

pub use self::records::{Records, item_of};
use crate::model::answer::{Answer, Cause, Size, Status};
use crate::model::evidence::{Exchange, Failure, ReplySource, is_complete};
use crate::util::data::errors;
use crate::util::json;
use crate::util::secrets::Secrets;
use crate::util::text::{clip, words};

/// What was asked for.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The name of the tool or the prompt, or the address of the resource.
    pub name: &'a str,
    pub arguments: &'a Value,
    /// The file that it reads, whose content may itself look like an error.
    pub file: Option<&'a str>,
}

/// Reads `response`. Of a result that is over `max_bytes`, the answer keeps only an excerpt.
pub fn read(
    response: &Result<Value, Failure>,
    request: Request,
    max_bytes: usize,
    secrets: &Secrets,
) -> Answer {
    let mut answer = match response {
        Ok(result) => of_result(result, request, max_bytes, secrets),
        Err(failure) => of_failure(failure),
    };
    let is_unrendered = || request.file.is_none() && errors::UNRENDERED.is_match(&answer.text);
    answer.cause = if answer.is_error() {
        Some(cause::of(&answer.text, request))
    } else {
        (answer.worked() && is_unrendered()).then_some(Cause::Exception)
    };
    answer
}

/// The same, with what the sandbox saw of the call.
pub fn read_exchange(
    exchange: &Exchange,
    request: Request,
    max_bytes: usize,
    secrets: &Secrets,
) -> Answer {
    let mut answer = read(&exchange.response, request, max_bytes, secrets);
    let had_no_backend = exchange.effects.as_ref().is_some_and(|own| own.request_count == 0);
    let has_only_true_replies = exchange.effects.as_ref().is_some_and(|own| {
        own.own_requests().all(|own| own.source == ReplySource::Recording)
            && (had_no_backend || own.own_requests().next().is_some())
    });
    if has_only_true_replies && answer.is_error() && cause::misses_a_key(&answer.text, request) {
        answer.cause = Some(Cause::Exception);
    }
    // A tool that is to change something, and has not, need not quote what it could not find.
    let has_done_nothing =
        had_no_backend && exchange.effects.iter().all(|own| own.files.is_empty());
    let is_a_write = || super::verbs::of_name(request.name).is_some_and(|own| own.changes_things());
    if has_done_nothing
        && answer.worked()
        && answer.data.is_none()
        && unflagged::is_short_no_match(&answer.text)
        && is_a_write()
    {
        (answer.status, answer.cause) = (Status::NoMatch, Some(Cause::NotFound));
    }
    answer
}

fn of_result(result: &Value, request: Request, max_bytes: usize, secrets: &Secrets) -> Answer {
    let as_sent = result.get("structuredContent").filter(|data| !data.is_null());
    let without_media = as_sent.filter(|data| media_bytes(data) > 0).map(without_media);
    let structured = without_media.as_ref().or(as_sent);
    let written = structured.map(Value::to_string).unwrap_or_default();
    let texts = texts_of(result);
    let mut size = Size {
        text_bytes: texts.iter().map(|text| text.len()).sum(),
        structured_bytes: written.len(),
        repeated_bytes: 0,
    };
    size.repeated_bytes = repeated_bytes(&texts, structured, size);
    let is_excerpt = size.text_bytes.max(size.structured_bytes) > max_bytes;
    let data = if is_excerpt { None } else { data_of(structured, &texts) };
    let has_blocks = !json::items(&result["content"]).is_empty();
    let text = if has_blocks || written.is_empty() { texts.join("\n") } else { written };
    let status = match () {
        () if result["isError"] == true => Status::Error,
        () if !is_complete(result) => Status::Unfinished,
        () => unflagged::status(request, &text, data.as_ref()),
    };
    let text = if is_excerpt { excerpt(&text, max_bytes, secrets) } else { text };
    Answer { status, cause: None, text, data, size, is_excerpt }
}

fn of_failure(failure: &Failure) -> Answer {
    let status = match failure {
        _ if failure.needs_more_of_the_client() => Status::Unfinished,
        Failure::Rpc(_) => Status::Error,
        Failure::Http(answer) if answer.status >= 400 => Status::Error,
        Failure::Exited { .. } | Failure::Network(_) => Status::Crashed,
        Failure::Timeout { .. } => Status::Hung,
        _ => Status::Unfinished,
    };
    let output = if status == Status::Error { failure.output() } else { String::new() };
    let size = Size { text_bytes: output.len(), ..Size::default() };
    Answer {
        status,
        cause: None,
        text: clip(&output, 64 << 10),
        data: None,
        size,
        is_excerpt: false,
    }
}

/// Whether `text` says that there are no things of some kind, which is a matter of the data.
pub fn is_empty(text: &str) -> bool {
    text.len() < 400 && errors::EMPTY.is_match(text)
}

/// Whether `text` names a parameter, in any case style.
pub fn mentions(text: &str, parameter: &str) -> bool {
    let phrase = |text: &str| format!(" {} ", words(text).join(" "));
    phrase(&clip(text, 20_000).replace("\\n", " ")).contains(&phrase(parameter))
}

impl Answer {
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
            None => self.worked() && !is_empty(&self.text),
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

/// How many bytes of images and audio `value` holds.
pub fn media_bytes(value: &Value) -> usize {
    let own = ["data", "blob"].into_iter().filter(|_| is_media(value));
    let own = own.filter_map(|key| value[key].as_str()).map(str::len);
    let inner = json::members(value).map(|(_, member)| member).chain(json::items(value));
    own.chain(inner.map(media_bytes)).sum()
}

/// `value` without the bytes of images and audio, which are no text.
pub fn without_media(value: &Value) -> Value {
    let mut value = value.clone();
    drop_media(&mut value);
    value
}

/// Drops the media of a result, and leaves only an excerpt of it if `answer` is one.
pub fn cut_down(result: &mut Value, answer: &Answer, max_bytes: usize, secrets: &Secrets) {
    drop_media(result);
    if answer.is_excerpt {
        let written = result.get("structuredContent").map(Value::to_string).unwrap_or_default();
        let content = serde_json::json!([{"type": "text", "text": answer.text}]);
        let (structured, is_error) =
            (excerpt(&written, max_bytes, secrets), result["isError"] == true);
        *result = serde_json::json!({"content": content, "structuredContent": structured, "isError": is_error});
    }
}

fn drop_media(value: &mut Value) {
    for key in ["data", "blob"] {
        if is_media(value)
            && let Some(Value::String(bytes)) = value.get_mut(key)
        {
            bytes.clear();
        }
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_media),
        Value::Object(members) => members.values_mut().for_each(drop_media),
        _ => {}
    }
}

/// The start and the end of `text`, and what stands around any secret between them.
pub fn excerpt(text: &str, max_bytes: usize, secrets: &Secrets) -> String {
    let part = (max_bytes / 4).min(32 << 10);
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

    use serde_json::json;

    use super::*;

    pub fn answer(name: &str, text: &str) -> Answer {
        let response = Ok(json!({"content": [{"type": "text", "text": text}]}));
        let request = Request { name, arguments: &json!({"id": "test"}), file: None };
        read(&response, request, 1 << 20, &Secrets::default())
    }

    const GET: Request = Request { name: "get", arguments: &Value::Null, file: None };

    #[test]
    fn an_excerpt_keeps_the_size_and_the_secrets() {
        let mut secrets = Secrets::default();
        secrets.add("KEY", "k8Jq2Lm9Xw4Z");
        let text = format!("{0} k8Jq2Lm9Xw4Z {0}", "é ".repeat(50_000));
        let response = Ok(json!({"content": [{"type": "text", "text": text}]}));
        let answer = read(&response, GET, 4_001, &secrets);
        assert_eq!(answer.size.text_bytes, text.len());
        assert!(answer.text.len() < 3_000 && answer.text.contains("k8Jq2Lm9Xw4Z"));
    }

    proptest! {
        #![proptest_config(crate::util::testing::seeded())]

        #[test]
        fn any_result_is_read_and_its_shape_holds_no_value(data in crate::util::testing::any_json()) {
            let result = json!({"content": data, "structuredContent": {"rows": [{"secret": "zq9", "data": data}]}});
            let answer = read(&Ok(result), Request { arguments: &data, ..GET }, 1 << 20, &Secrets::default());
            let fields = Vec::from_iter(fields::paths(answer.data.as_ref().unwrap()));
            prop_assert!(fields.contains(&"rows[].data".to_owned()));
            prop_assert!(!fields.concat().contains("zq9") && answer.has_content());
        }
    }
}
