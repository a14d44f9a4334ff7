//! Finds where the tools that a server lists are registered, also under a prefix.

use std::collections::HashMap;

use super::registrations::find_each;
use super::{Found, find};
use crate::gather::source::places::Places;
use crate::gather::source::syntax::{Language, Program};
use crate::gather::source::tree::{File, Tier};
use crate::model::catalog::Tool;
use crate::util::text::{clip, has_word, squeeze, words};

/// A larger file is not parsed only to place findings.
const MOST_BYTES: usize = 1 << 20;

/// The registration of each of `listed` by its name. `places` has what a search of the text found.
pub fn found_of_listed<'a>(
    program: &Program<'a>,
    places: &Places,
    listed: &[Tool],
) -> HashMap<String, Found<'a>> {
    let is_small = |file: &usize| program.files[*file].text.len() < MOST_BYTES;
    let likely: Vec<_> = places.files().into_iter().filter(is_small).collect();
    let found = find(program, &likely).0.into_iter().rev();
    let mut known: HashMap<_, _> = found.map(|tool| (tool.name.clone(), tool)).collect();
    let missing: Vec<_> = listed.iter().filter(|tool| !known.contains_key(tool.name())).collect();
    if missing.is_empty() {
        return known;
    }
    // A wrapper or a prefix may stand in a file that names no tool. In Python, a search then finds
    // only the description, which a client's method may have too. Elsewhere the search will do.
    let is_source = |file: &File| file.tier == Tier::Source && Language::of(&file.name).is_some();
    let mut unplaced =
        missing.iter().filter(|tool| places.locate(tool.name(), "").is_none()).take(8);
    let is_written = unplaced.any(|tool| {
        program.files.iter().any(|file| is_source(file) && has_word(&file.text, tool.name()))
    });
    let is_wanted = |file: &File| is_source(file) && (is_written || file.name.ends_with(".py"));
    let files = (0..program.files.len()).filter(is_small);
    let files: Vec<_> = files.filter(|file| is_wanted(&program.files[*file])).collect();
    let registered = find_each(program, &files);
    for tool in missing {
        if let Some(found) = registration_of(program, tool, &registered) {
            known.insert(tool.name().to_owned(), found.clone());
        }
    }
    known
}

/// The one registration that fits `tool` best.
fn registration_of<'a, 'f>(
    program: &Program,
    tool: &Tool,
    registered: &'f [Found<'a>],
) -> Option<&'f Found<'a>> {
    let mut fitting: Vec<_> =
        registered.iter().filter_map(|found| Some((fit(program, tool, found)?, found))).collect();
    fitting.sort_by_key(|(fit, _)| *fit);
    let (best, found) = fitting.pop()?;
    fitting.last().is_none_or(|(next, _)| *next < best).then_some(found)
}

/// How well `found` fits `tool`, the better the greater. The end of a name alone is too little.
fn fit(program: &Program, tool: &Tool, found: &Found) -> Option<(bool, bool, usize)> {
    let prefix = tool.name().strip_suffix(&found.name)?;
    if !prefix.is_empty() && !prefix.ends_with(['_', '-', '.', '/']) {
        return None;
    }
    let opening = |text: &str| clip(&squeeze(text.trim().lines().next().unwrap_or_default()), 80);
    let written = opening(found.definition["description"].as_str().unwrap_or_default());
    let is_described_alike = !written.is_empty() && written == opening(tool.description());
    let file = program.files[found.file].name.rsplit('/').next().unwrap_or_default();
    let own_words = [words(&found.owner), words(file)].concat();
    let explains_prefix = words(prefix).iter().all(|word| own_words.contains(word));
    (is_described_alike || explains_prefix).then_some((
        is_described_alike,
        explains_prefix,
        found.name.len(),
    ))
}
