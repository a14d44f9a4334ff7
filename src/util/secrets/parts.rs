//! Finding what is left of a known secret that was clipped, split or wrapped over lines.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use aho_corasick::AhoCorasick;

use super::placeholders::is_plain;

/// A secret is sought by blocks of this many bytes. A part twice as long holds a whole one.
const BLOCK: usize = 6;
const MOST_BYTES: usize = 16_384;
/// Blocks that more secrets than this have in common are a vendor's prefix.
const MOST_OWNERS: usize = 6;
/// The widest break between two lines of a secret, and how much must follow it.
const WIDEST_GAP: usize = 120;
const LEAST_AFTER_GAP: usize = 4;

/// A stretch of text that repeats some of a secret.
pub struct Part {
    /// The index of the secret.
    pub owner: usize,
    pub range: Range<usize>,
    /// How many of the secret's bytes it holds.
    length: usize,
    /// How many of those cannot be guessed, as a word, a prefix such as `sk-proj-` or a host can.
    telling: usize,
    whole_length: usize,
    whole_telling: usize,
    is_clipped: bool,
}

impl Part {
    /// A public key repeats some of its private key, so a leak takes most of a secret.
    pub fn proves_a_leak(&self) -> bool {
        self.length == self.whole_length || self.telling >= 20.max(self.whole_telling / 2)
    }

    /// Whether it can hardly be there by chance.
    pub fn is_certain(&self) -> bool {
        self.proves_a_leak() || self.telling >= 12 || self.is_clipped && self.telling >= 4
    }

    pub fn is_possible(&self) -> bool {
        self.is_certain()
            || self.telling >= 8
            || self.length >= if self.is_clipped { 8 } else { 16 }
    }
}

#[derive(Clone, Debug)]
struct Secret {
    owner: usize,
    bytes: Vec<u8>,
    /// How many telling bytes stand before each offset.
    telling: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Index {
    secrets: Vec<Secret>,
    blocks: Option<AhoCorasick>,
    /// For each block, the secrets that have it and its offset there.
    places: Vec<Vec<(usize, usize)>>,
}

impl Index {
    pub fn new<'a>(values: impl Iterator<Item = (usize, &'a str)>) -> Self {
        let secret = |(owner, value): (usize, &str)| {
            let value = &value[..value.floor_char_boundary(MOST_BYTES)];
            Secret { owner, bytes: value.into(), telling: count_telling(value) }
        };
        let secrets: Vec<_> = values.map(secret).filter(|own| own.bytes.len() >= BLOCK).collect();
        let (mut blocks, mut places, mut numbers) = (Vec::new(), Vec::new(), HashMap::new());
        for (index, secret) in secrets.iter().enumerate() {
            let last = secret.bytes.len() - BLOCK;
            let mut seen = HashSet::new();
            for offset in (0..last).step_by(BLOCK).chain([last]) {
                let block = &secret.bytes[offset..offset + BLOCK];
                let number = *numbers.entry(block).or_insert_with(|| {
                    blocks.push(block);
                    places.push(Vec::new());
                    blocks.len() - 1
                });
                if seen.insert(block) && places[number].len() < MOST_OWNERS {
                    places[number].push((index, offset));
                }
            }
        }
        let blocks = (!blocks.is_empty()).then(|| AhoCorasick::new(blocks).ok()).flatten();
        Self { secrets, blocks, places }
    }

    pub fn find(&self, text: &str) -> Vec<Part> {
        let (mut parts, mut done) = (Vec::new(), HashMap::new());
        for block in self.blocks.iter().flat_map(|blocks| blocks.find_overlapping_iter(text)) {
            for &(index, offset) in &self.places[block.pattern().as_usize()] {
                let done = done.entry(index).or_insert(0);
                if block.end() > *done {
                    let part = self.secrets[index].part_around(text, block.start(), offset);
                    *done = part.range.end;
                    parts.extend(Some(part).filter(Part::is_possible));
                }
            }
        }
        parts
    }
}

impl Secret {
    /// The longest part in which `text` at `at` is the secret at `offset`.
    fn part_around(&self, text: &str, at: usize, offset: usize) -> Part {
        let (before, after) = text.as_bytes().split_at(at);
        let (head, tail) = self.bytes.split_at(offset);
        let (text_back, back) = follow(before.iter().rev(), head.iter().rev());
        let (text_on, on) = follow(after.iter(), tail.iter());
        let range = text.ceil_char_boundary(at - text_back)..text.floor_char_boundary(at + text_on);
        let is_clipped = ["…", "..."]
            .iter()
            .any(|mark| text[range.end..].starts_with(mark) || text[..range.start].ends_with(mark));
        Part {
            owner: self.owner,
            range,
            length: back + on,
            telling: self.telling[offset + on] - self.telling[offset - back],
            whole_length: self.bytes.len(),
            whole_telling: self.telling[self.bytes.len()],
            is_clipped,
        }
    }
}

/// How far `text` repeats `secret`, over line breaks: the bytes of the one, and of the other.
fn follow<'a, I: ExactSizeIterator<Item = &'a u8> + Clone>(text: I, secret: I) -> (usize, usize) {
    let run = |in_text: usize, in_secret: usize| {
        let pairs = text.clone().skip(in_text).zip(secret.clone().skip(in_secret));
        pairs.take_while(|(a, b)| a == b).count()
    };
    let (mut in_text, mut in_secret) = (run(0, 0), run(0, 0));
    while in_secret < secret.len() {
        let least = LEAST_AFTER_GAP.min(secret.len() - in_secret);
        let gap = text.clone().skip(in_text).take(WIDEST_GAP).take_while(|byte| is_filler(**byte));
        let mut resumptions = (1..=gap.count()).map(|gap| (gap, run(in_text + gap, in_secret)));
        let Some((gap, length)) = resumptions.find(|(_, length)| *length >= least) else { break };
        in_text += gap + length;
        in_secret += length;
    }
    (in_text, in_secret)
}

/// What stands between two lines: white space, `\n` spelt out, quotes, a box or a comment's mark.
fn is_filler(byte: u8) -> bool {
    byte.is_ascii_whitespace() || !byte.is_ascii() || br#"\nr"'+|>#*"#.contains(&byte)
}

fn count_telling(value: &str) -> Vec<usize> {
    // Only the signature of a web token is its own, and only the path of a webhook.
    let is_web_token = value.starts_with("eyJ") && value.matches('.').count() == 2;
    let public = match url::Url::parse(value) {
        _ if is_web_token => value.rfind('.').unwrap_or(0),
        Ok(url) if url.has_host() && !url.authority().contains('@') => {
            url[..url::Position::BeforePath].len()
        }
        _ => 0,
    };
    let (mut counts, mut count) = (vec![0], 0);
    for piece in value.split_inclusive(|c: char| !c.is_alphanumeric()) {
        let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        let is_telling = !word.is_empty() && !is_plain(word) && counts.len() > public;
        for _ in piece.bytes() {
            count += usize::from(is_telling);
            counts.push(count);
        }
    }
    counts
}
