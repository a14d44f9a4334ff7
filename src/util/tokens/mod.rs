//! Token counts, in OpenAI's o200k_base encoding.

mod quick;
mod table;

use std::collections::HashSet;

use serde_json::Value;

/// Text past this many bytes is not counted, but taken to be as dense as what came before.
const EXACT_BYTES: usize = 2 << 20;
/// The tokenizer gives up on very long runs of one kind of character.
const CHUNK_BYTES: usize = 8 << 10;

pub fn count(text: &str) -> usize {
    let head = &text[..text.floor_char_boundary(EXACT_BYTES)];
    let exact = |part: &str| tiktoken_rs::o200k_base_singleton().count(part, &HashSet::new());
    let counted = quick::count(head).or_else(|| exact(head).ok()).unwrap_or_else(|| {
        let (mut rest, mut total) = (head, 0);
        while !rest.is_empty() {
            let chunk;
            (chunk, rest) = rest.split_at(rest.floor_char_boundary(CHUNK_BYTES));
            total += exact(chunk).unwrap_or(chunk.len() / 4);
        }
        total
    });
    counted * text.len() / head.len().max(1)
}

/// The tokens of a text of `bytes` bytes, of which `sample` is all or a part.
pub fn of_sample(sample: &str, bytes: usize) -> usize {
    count(sample) * bytes.max(sample.len()) / sample.len().max(1)
}

/// The tokens of `value` as compact JSON.
pub fn of_json(value: &Value) -> usize {
    count(&value.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn special_tokens_are_plain_text() {
        assert_eq!((count("hello world"), count("<|endoftext|>")), (2, 7));
    }

    #[test]
    fn survives_a_megabyte_of_spaces() {
        assert!((7_000..9_000).contains(&count(&" ".repeat(1_000_000))));
    }
}
