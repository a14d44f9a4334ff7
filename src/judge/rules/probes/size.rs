//! The size of results.

use crate::judge::facts::{CallFacts, Facts};
use crate::judge::finding::Finding;
use crate::model::answer::Size;
use crate::util::tokens;

/// No budget is so small that a shorter result is worth counting.
const LEAST_BYTES: usize = 16;

/// What some client shows a model: the text, or the structured content.
pub fn shown(size: &Size) -> usize {
    size.text_bytes.max(size.structured_bytes)
}

/// For each tool, the result in which `part` is largest, and the tokens of that part. A result whose
/// size mcpcheck chose, by a parameter or by the file that it named, does not count.
pub fn largest<'a>(
    facts: &'a Facts,
    part: fn(&Size) -> usize,
) -> impl Iterator<Item = (&'a CallFacts<'a>, usize)> {
    facts.calls_by_tool().filter_map(move |calls| {
        let plain = calls
            .into_iter()
            .filter(|seen| !seen.call.purpose.is_experiment() && !seen.call.reads_file());
        let seen = plain.rev().max_by_key(|seen| part(&seen.call.answer.size))?;
        let (size, bytes) = (seen.call.answer.size, part(&seen.call.answer.size));
        let structured = seen
            .call
            .exchange
            .response
            .as_ref()
            .ok()
            .filter(|_| size.structured_bytes > size.text_bytes);
        let sample = structured.map_or_else(
            || seen.text.to_owned(),
            |result| {
                crate::model::evidence::plain(&crate::classify::result::without_media(
                    &result["structuredContent"],
                ))
            },
        );
        (bytes >= LEAST_BYTES)
            .then(|| (seen, tokens::of_sample(&sample[..sample.floor_char_boundary(bytes)], bytes)))
    })
}

/// Gives a finding about size its extent, in steps of three times the size.
pub fn measure(finding: &mut Finding, tokens: usize) {
    finding.extent(tokens.max(1).ilog(3));
}
