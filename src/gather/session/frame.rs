//! Finds the JSON-RPC messages in a frame, and says what else was there.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde_json::Value;

use crate::model::evidence::Breach;
use crate::util::json;

#[derive(Debug, PartialEq)]
pub enum FrameFault {
    /// Text that is no message, on a line of its own.
    Stray(String),
    /// Text on the same line as a message.
    Glued(String),
    /// What is wrong with something that was meant as a message.
    Malformed(Breach, &'static str),
}

#[derive(Debug, Default)]
pub struct Frame {
    pub messages: Vec<Value>,
    pub flaws: Vec<FrameFault>,
}

pub fn read(bytes: &[u8]) -> Frame {
    let mut frame = Frame::default();
    let decoded = String::from_utf8_lossy(bytes);
    let text = decoded.trim();
    if text.is_empty() {
        return frame;
    }
    match json::parse(text) {
        Ok(parsed) => frame.take(parsed, text),
        Err(_) => frame.salvage(text),
    }
    if matches!(decoded, Cow::Owned(_)) && !frame.messages.is_empty() {
        frame.flaws.push(FrameFault::Malformed(Breach::Other, "A message is not valid UTF-8"));
    }
    frame
}

fn is_message(value: &Value) -> bool {
    let has = |key| value.get(key).is_some();
    // Without "jsonrpc", a log record with an id and an error is told apart by its other keys.
    let is_bare_reply =
        has("id") && (has("result") || has("error")) && json::members(value).count() <= 3;
    has("jsonrpc") || is_bare_reply
}

fn envelope_flaw(message: &Value) -> Option<FrameFault> {
    let is_known = |key: &str| ["jsonrpc", "id", "result", "error"].contains(&key);
    let (breach, what) = match (message.get("method"), message.get("result"), message.get("error"))
    {
        _ if message["jsonrpc"] != "2.0" => {
            (Breach::Version, "A message lacks \"jsonrpc\": \"2.0\"")
        }
        (Some(_), ..) => return None,
        (_, Some(_), Some(_)) => (Breach::ResultAndError, "A reply has both a result and an error"),
        (_, None, None) => (Breach::Other, "A reply has neither a result nor an error"),
        (_, _, Some(error)) if !error["code"].is_i64() || !error["message"].is_string() => {
            (Breach::Other, "An error lacks an integer code or a message")
        }
        _ if json::members(message).any(|(key, _)| !is_known(key)) => {
            (Breach::ExtraMember, "A reply has a member beside `jsonrpc`, `id` and its outcome")
        }
        _ => return None,
    };
    Some(FrameFault::Malformed(breach, what))
}

impl Frame {
    fn take(&mut self, parsed: json::Parsed, text: &str) {
        let messages = match parsed.value {
            Value::Array(batch) if !batch.is_empty() && batch.iter().all(is_message) => batch,
            single if is_message(&single) => vec![single],
            _ => return self.flaws.push(FrameFault::Stray(text.to_owned())),
        };
        if parsed.non_finite {
            self.flaws.push(FrameFault::Malformed(
                Breach::Other,
                "A message holds NaN or Infinity, which are not JSON",
            ));
        }
        for message in messages {
            self.flaws.extend(envelope_flaw(&message));
            self.messages.push(message);
        }
    }

    /// Picks messages out of a line that holds other text as well.
    fn salvage(&mut self, text: &str) {
        let (mut other, mut done) = (String::new(), 0);
        let starts = if text.contains("\"jsonrpc\"") { 32 } else { 0 };
        for (start, _) in text.match_indices('{').take(starts) {
            let mut values =
                serde_json::Deserializer::from_str(&text[start..]).into_iter::<IgnoredAny>();
            if start < done || !matches!(values.next(), Some(Ok(_))) {
                continue;
            }
            let end = start + values.byte_offset();
            // A logged copy of mcpcheck's own request is not a message from the server.
            let is_reply = |parsed: &json::Parsed| {
                parsed.value.get("jsonrpc").is_some() && parsed.value.get("method").is_none()
            };
            if let Some(parsed) = json::parse(&text[start..end]).ok().filter(is_reply) {
                self.take(parsed, "");
                other.push_str(&text[done..start]);
                done = end;
            }
        }
        other.push_str(&text[done..]);
        self.flaws.push(match self.messages.len() {
            0 if text.starts_with('{') && starts > 0 => {
                FrameFault::Malformed(Breach::Other, "A message is not valid JSON")
            }
            0 => FrameFault::Stray(other),
            _ if other.trim().is_empty() => {
                FrameFault::Malformed(Breach::Other, "Two messages share a line")
            }
            _ => FrameFault::Glued(other),
        });
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const REPLY: &str = r#"{"jsonrpc":"2.0","id":1,"result":{"a":{}}}"#;

    #[test]
    fn a_json_log_line_is_stray() {
        let line = r#"{"level":"error","id":4,"error":"x","msg":"y"}"#;
        assert_eq!(read(line.as_bytes()).flaws, [FrameFault::Stray(line.into())]);
    }

    #[test]
    fn reads_two_messages_on_a_line() {
        let frame = read(REPLY.repeat(2).as_bytes());
        assert_eq!(
            (frame.messages.len(), frame.flaws),
            (2, vec![FrameFault::Malformed(Breach::Other, "Two messages share a line")])
        );
    }

    proptest! {
        #![proptest_config(crate::util::testing::seeded())]

        #[test]
        fn finds_a_reply_in_noise(before in "[a-zé{} .]{0,12}x", after in "[a-z{} ]{0,12}") {
            let frame = read(format!("{before}{REPLY}{after}").as_bytes());
            prop_assert_eq!(frame.messages[0].to_string(), REPLY);
            prop_assert!(matches!(frame.flaws[..], [FrameFault::Glued(_)]));
        }
    }
}
