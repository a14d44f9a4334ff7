//! Lenient JSON reading: one bad value must not hide the rest of a document.

use serde::Deserialize;
use serde_json::Value;

use crate::util::limits;

/// What nests deeper than this is read as an empty object. It leaves room for the message around an
/// entry, so that an entry which was cut is always still too deep.
const CUT_DEPTH: usize = limits::DEPTH + 8;

#[derive(Debug)]
pub struct Parsed {
    pub value: Value,
    /// The text held `NaN` or `Infinity`, which are not JSON. They were read as null.
    pub non_finite: bool,
}

/// Parses `text`, mending what serde_json refuses but a server can plausibly send.
pub fn parse(text: &str) -> Result<Parsed, serde_json::Error> {
    let error = match serde_json::from_str(text) {
        Ok(value) => return Ok(Parsed { value, non_finite: false }),
        Err(error) => error,
    };
    if !text.trim_start().starts_with(['{', '[']) {
        return Err(error);
    }
    let (mended, non_finite) = mend(text.as_bytes());
    let mut reader = serde_json::Deserializer::from_slice(&mended);
    reader.disable_recursion_limit();
    match Value::deserialize(&mut reader).and_then(|value| reader.end().map(|()| value)) {
        Ok(value) => Ok(Parsed { value, non_finite }),
        Err(_) => Err(error),
    }
}

/// Roughly how many values `bytes` holds, without building them.
pub fn count_values(bytes: &[u8]) -> usize {
    let (mut count, mut at) = (1, 0);
    while let Some(byte) = bytes.get(at) {
        count += usize::from(matches!(byte, b',' | b'[' | b'{'));
        at = if *byte == b'"' { string_end(bytes, at) } else { at + 1 };
    }
    count
}

/// The offset just past the string that opens at `start`.
fn string_end(bytes: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(step) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if bytes[at + step] == b'"' {
            return at + step + 1;
        }
        at += step + 2;
    }
    bytes.len()
}

/// Cuts deep nesting, and replaces lone surrogates and numbers that no float can hold.
fn mend(bytes: &[u8]) -> (Vec<u8>, bool) {
    let mut out = Vec::with_capacity(bytes.len());
    let (mut at, mut depth, mut non_finite) = (0, 0usize, false);
    while let Some(&byte) = bytes.get(at) {
        let end = match byte {
            b'"' => string_end(bytes, at),
            b'-' | b'0'..=b'9' | b'N' | b'I' => {
                let is_part = |b: &&u8| b.is_ascii_alphanumeric() || b"+-.".contains(b);
                at + bytes[at..].iter().take_while(is_part).count()
            }
            _ => at + 1,
        };
        let token = &bytes[at..end];
        at = end;
        if matches!(byte, b'{' | b'[') {
            depth += 1;
            if depth == CUT_DEPTH + 1 {
                out.extend(b"{}");
            }
        }
        if depth <= CUT_DEPTH {
            match token {
                [b'"', ..] => mend_string(token, &mut out),
                b"NaN" | b"Infinity" | b"-Infinity" => {
                    non_finite = true;
                    out.extend(b"null");
                }
                [b'-', ..] if overflows(token) => out.extend(b"-1e308"),
                [b'0'..=b'9', ..] if overflows(token) => out.extend(b"1e308"),
                _ => out.extend(token),
            }
        }
        if matches!(byte, b'}' | b']') {
            depth = depth.saturating_sub(1);
        }
    }
    (out, non_finite)
}

fn overflows(number: &[u8]) -> bool {
    String::from_utf8_lossy(number).parse().is_ok_and(f64::is_infinite)
}

fn mend_string(token: &[u8], out: &mut Vec<u8>) {
    let unit = |at: usize| {
        let digits = token.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut at = 0;
    while at < token.len() {
        let length = match (token[at], unit(at)) {
            (_, Some(0xD800..=0xDBFF)) if matches!(unit(at + 6), Some(0xDC00..=0xDFFF)) => 12,
            (_, Some(0xD800..=0xDFFF)) => {
                out.extend(b"\\ufffd");
                at += 6;
                continue;
            }
            (b'\\', _) => 2,
            _ => 1,
        };
        out.extend(&token[at..token.len().min(at + length)]);
        at += length;
    }
}

/// Whether `value` nests past the limit, in which case [`parse`] may have cut some of it.
pub fn is_too_deep(value: &Value) -> bool {
    fn exceeds(value: &Value, levels: usize) -> bool {
        let mut inner = members(value).map(|(_, member)| member).chain(items(value));
        match levels.checked_sub(1) {
            Some(levels) => inner.any(|inner| exceeds(inner, levels)),
            None => value.is_object() || value.is_array(),
        }
    }
    exceeds(value, limits::DEPTH)
}

/// The key that one step of a JSON Pointer stands for.
pub fn unescape(step: &str) -> String {
    step.replace("~1", "/").replace("~0", "~")
}

/// The JSON Pointer to `key` below `parent`.
pub fn child(parent: &str, key: &str) -> String {
    if key.contains(['~', '/']) {
        format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
    } else {
        format!("{parent}/{key}")
    }
}

/// Whether `pointer` is `outer`, or leads into it.
pub fn is_within(pointer: &str, outer: &str) -> bool {
    pointer.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The items of an array; nothing for any other value.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The members of an object; nothing for any other value.
pub fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The strings among the items of an array.
pub fn strings(value: &Value) -> impl Iterator<Item = &str> {
    items(value).iter().filter_map(Value::as_str)
}

/// A string with something in it other than white space.
pub fn filled(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.trim().is_empty())
}

/// Calls `visit` with the pointer and text of every string and every key in `value`.
pub fn each_string<'a>(value: &'a Value, pointer: &str, visit: &mut impl FnMut(&str, &'a str)) {
    match value {
        Value::String(text) => visit(pointer, text),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                each_string(item, &format!("{pointer}/{index}"), visit);
            }
        }
        Value::Object(map) => {
            for (key, member) in map {
                let pointer = child(pointer, key);
                visit(&pointer, key);
                each_string(member, &pointer, visit);
            }
        }
        _ => {}
    }
}

/// The JSON type of `value`, as it reads in a sentence.
pub fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "an array",
        Value::Object(_) => "an object",
    }
}

/// The strings among the values of `value`, however deep.
pub fn string_values(value: &Value) -> Vec<&str> {
    let inner = members(value).map(|(_, member)| member).chain(items(value));
    value.as_str().into_iter().chain(inner.flat_map(string_values)).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn keeps_the_neighbours_of_a_bad_value() {
        let deep = format!("{}1{}", "[".repeat(5000), "]".repeat(5000));
        let text = format!(r#"["a\ud800b", "\ud83d\ude00\\ud800", NaN, 1e999, {deep}, "end"]"#);
        let parsed = parse(&text).unwrap();
        let values = items(&parsed.value);
        assert_eq!(
            values[..4],
            [json!("a\u{fffd}b"), json!("😀\\ud800"), json!(null), json!(1e308)]
        );
        assert!(parsed.non_finite && is_too_deep(&values[4]));
        assert_eq!(values[5], "end");
    }

    #[test]
    fn commas_in_strings_are_not_values() {
        assert_eq!(count_values(br#"["a,\",b",2]"#), 3);
    }

    proptest! {
        #![proptest_config(crate::util::testing::seeded())]

        #[test]
        fn mending_leaves_good_json_alone(value in crate::util::testing::any_json()) {
            let text = value.to_string();
            prop_assert_eq!(mend(text.as_bytes()), (text.clone().into_bytes(), false));
        }

        #[test]
        fn accepts_what_serde_accepts(text in r#"[\[\]{}",:\\ud80NaI1e-]{0,24}"#) {
            let strict = serde_json::from_str::<Value>(&text).ok();
            let lenient = parse(&text).ok().map(|parsed| parsed.value);
            prop_assert!(strict.is_none() || strict == lenient);
        }
    }
}
