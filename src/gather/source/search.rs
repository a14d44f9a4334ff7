//! Finds definitions by their text, in any language.

use aho_corasick::AhoCorasick;

use super::tree::{File, Tier};
use crate::util::text::{find_word, regex};

/// The least evidence for which a place is given: a registration, or a description.
const ENOUGH: i32 = 6;
/// How far below its name a definition's description may stand, and how far above.
const BELOW: usize = 1_500;
const ABOVE: usize = 400;

pub struct Wanted<'a> {
    pub name: &'a str,
    pub description: &'a str,
}

#[derive(Clone, Copy)]
pub struct Found {
    pub file: usize,
    pub offset: usize,
    /// Where the description starts, if it is in the same file.
    pub description: Option<usize>,
}

/// A piece of `text` that is likely to stand in the source as it is, on one line.
pub fn fragment(text: &str) -> Option<&str> {
    let pieces = text.split(['\n', '"', '\'', '`', '\\', '\t']).map(str::trim).take(6);
    let piece = pieces
        .clone()
        .find(|piece| piece.len() >= 20)
        .or(pieces.max_by_key(|piece| piece.len()).filter(|piece| piece.len() >= 10))?;
    Some(&piece[..piece.floor_char_boundary(48)])
}

/// The best place for each of `wanted`, if any is good enough.
pub fn definitions(files: &[File], wanted: &[Wanted]) -> Vec<Option<Found>> {
    let needles = wanted.iter().enumerate().flat_map(|(index, one)| {
        [(index, true, Some(one.name)), (index, false, fragment(one.description))]
    });
    let needles: Vec<_> = needles
        .filter_map(|(index, is_name, text)| {
            Some((index, is_name, text.filter(|text| (1..300).contains(&text.len()))?))
        })
        .collect();
    let mut uses = std::collections::HashMap::<&str, usize>::new();
    needles.iter().for_each(|(_, _, text)| *uses.entry(text).or_default() += 1);
    type Rank = (std::cmp::Reverse<Tier>, i32);
    let mut best: Vec<Option<(Rank, Found)>> = vec![None; wanted.len()];
    let Ok(searcher) = AhoCorasick::new(needles.iter().map(|(_, _, text)| text)) else {
        return vec![None; wanted.len()];
    };
    for (file_index, file) in files.iter().enumerate() {
        let mut hits = std::collections::BTreeMap::<usize, [Vec<usize>; 2]>::new();
        for hit in searcher.find_overlapping_iter(&file.text).take(200_000) {
            let (index, is_name, _) = needles[hit.pattern()];
            hits.entry(index).or_default()[usize::from(is_name)].push(hit.start());
        }
        for (index, [descriptions, names]) in hits {
            let one = &wanted[index];
            let nearest = |offset: usize| {
                descriptions
                    .iter()
                    .copied()
                    .min_by_key(|at| if *at < offset { 4 * (offset - at) } else { at - offset })
            };
            let by_name = names.iter().take(2_000).filter_map(|offset| {
                let closeness = match nearest(*offset) {
                    Some(at) if at + ABOVE >= *offset && at <= offset + BELOW => {
                        6 - (at.abs_diff(*offset) / 400) as i32
                    }
                    Some(_) => 1,
                    None => 0,
                };
                Some((role(&file.text, *offset, one.name)? + closeness, *offset))
            });
            // The name may be a constant or computed, but then the description gives it away.
            let is_telling = fragment(one.description).is_some_and(|text| uses[text] == 1);
            let by_description = descriptions
                .iter()
                .filter(|_| is_telling)
                .filter_map(|offset| opening_of(&file.text, *offset))
                .map(|offset| (ENOUGH, offset));
            for (score, offset) in
                by_name.chain(by_description).filter(|(score, _)| *score >= ENOUGH)
            {
                let rank = (std::cmp::Reverse(file.tier), score);
                if best[index].is_none_or(|(other, _)| rank > other) {
                    best[index] = Some((
                        rank,
                        Found { file: file_index, offset, description: nearest(offset) },
                    ));
                }
            }
        }
    }
    best.into_iter().map(|best| best.map(|(_, found)| found)).collect()
}

fn window(text: &str, start: usize, end: usize) -> &str {
    &text[text.ceil_char_boundary(start)..text.ceil_char_boundary(end.max(start))]
}

fn is_comment(text: &str, offset: usize) -> bool {
    let line = window(text, offset.saturating_sub(200), offset)
        .rsplit('\n')
        .next()
        .unwrap_or_default()
        .trim_start();
    ["//", "# ", "* ", "/*", "-- "].iter().any(|mark| line.starts_with(mark))
}

/// How much the text around a name looks like its definition; `None` if it is a mere mention.
fn role(text: &str, offset: usize, name: &str) -> Option<i32> {
    let (before, after) =
        (window(text, offset.saturating_sub(160), offset), &text[offset + name.len()..]);
    let is_quoted =
        ['"', '\'', '`'].iter().any(|quote| before.ends_with(*quote) && after.starts_with(*quote));
    let is_word = !before.ends_with(|c: char| c.is_alphanumeric() || c == '_')
        && !after.starts_with(|c: char| c.is_alphanumeric() || c == '_' || c == '-');
    if !is_word || is_comment(text, offset) {
        return None;
    }
    let is_about_tools = || {
        regex!(r"(?i)tool|input_?schema").is_match(window(
            text,
            offset.saturating_sub(600),
            offset + 1_200,
        ))
    };
    if !is_quoted {
        let is_function =
            regex!(r"(?a)\b(def|fn|func|function|fun) +$|\b(public|static) [\w<>\[\], ]+ $")
                .is_match(before);
        let is_marked = || {
            // A decorator or attribute may run over many lines, but no other function comes between.
            let above = window(text, offset.saturating_sub(1_500), offset)
                .rsplit_once('\n')
                .map_or("", |(above, _)| above);
            let own = regex!(r"(?a)\b(def|fn) +\w")
                .find_iter(above)
                .last()
                .map_or(above, |other| &above[other.end()..]);
            regex!(r"(?ia)(@|#\[|\[)[\w.:]*(tool|prompt|resource)\b").is_match(own)
        };
        let is_key = regex!(r"(?a)^\s*[:=]\s*[\w.]*\(?[{\n]").is_match(window(after, 0, 80))
            || regex!(r"(?i)name: +$").is_match(before);
        return if is_function {
            Some(if is_marked() { 8 } else { 2 })
        } else {
            is_key.then_some(1)
        };
    }
    let before = &before[..before.len() - 1];
    if regex!(r#"(?i)(\bcase|==|\bin|\bwhen)\s*$|call_?tool\(\s*\{?\s*("?name"?\s*[:=]\s*)?$"#)
        .is_match(before)
    {
        None
    } else if regex!(r"(?ia)(tool|prompt|resource)\w*(<[^()]*>)?\(\s*(\w+,\s*)?$").is_match(before)
    {
        Some(7)
    } else if regex!(r#"(?ia)\b\w*name\w*["']?\s*(: *\w+ *)?(:=|=>|[:=(])\s*$"#).is_match(before) {
        Some(
            if is_about_tools()
                && (name.contains(['_', '-'])
                    || regex!(r"(?i)input_?schema").is_match(window(after, 0, 1_200)))
            {
                7
            } else {
                3
            },
        )
    } else {
        Some(i32::from(before.trim_end().ends_with(['=', '(', ':']) || after[1..].starts_with(':')))
    }
}

/// Where the definition that holds a description opens: at its `name`, if that is just above.
fn opening_of(text: &str, offset: usize) -> Option<usize> {
    let start = text.ceil_char_boundary(offset.saturating_sub(300));
    let above = &text[start..offset];
    let is_doc_comment =
        above.rsplit('\n').next().is_some_and(|line| line.trim_start().starts_with("///"));
    if is_comment(text, offset) && !is_doc_comment {
        return None;
    }
    let name = regex!(r"(?ia)\bname\W?\s*[:=]|\bdef |tool\w*\(")
        .find_iter(above)
        .last()
        .filter(|name| above[name.start()..].matches('\n').count() <= 4);
    Some(name.map_or(offset, |name| start + name.start()))
}

/// Where `name` is declared as a key, a field or an argument in `text`.
pub fn declaration(text: &str, name: &str) -> Option<usize> {
    find_word(text, name).find(|offset| {
        let (before, after) = (
            window(text, offset.saturating_sub(40), *offset),
            window(text, offset + name.len(), offset + name.len() + 40),
        );
        let is_tagged =
            regex!(r#"(?a)(json:|With\w+\(\s*|alias\s*=\s*|rename\s*=\s*)["']$"#).is_match(before);
        let opens =
            regex!(r#"(^|[\n{(,]|\bpub|\.)\s*["']?$"#).is_match(before) && !before.ends_with('.');
        !is_comment(text, *offset)
            && (is_tagged || opens && regex!(r#"^["']?\??\s*(:|=[^=])"#).is_match(after))
    })
}

/// The start and end of the class, type or constant `name` in `text`.
pub fn block_of(text: &str, name: &str) -> Option<(usize, usize)> {
    let is_declared = |offset: &usize| {
        ["class ", "const ", "let ", "var ", "struct ", "type ", "interface "]
            .iter()
            .any(|keyword| text[..*offset].ends_with(keyword))
    };
    let start = find_word(text, name).find(is_declared)?;
    let rest = window(text, start, start + 20_000);
    Some((
        start,
        start + regex!(r"\n[A-Za-z@#]").find(rest).map_or(rest.len(), |next| next.start()),
    ))
}
