//! tiktoken-rs's counts without its start-up, which takes longer than many a server's.

use std::sync::LazyLock;

use regex::Regex;

use super::table;

/// The next piece, within which tokens are merged. `count` applies the pattern's look-ahead itself.
static PIECE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = tiktoken_rs::O200K_BASE_PAT_STR.replace(r"\s+(?!\S)|", "");
    Regex::new(&format!("^(?:{pattern})")).expect("a test compiles it")
});
/// Every token's bytes, by rank; where each starts; and each slot's rank plus one, or 0.
static TEXT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/text"));
static STARTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/starts"));
static TABLE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/table"));

/// Merging takes quadratic time, so a text with a longer piece is left to tiktoken-rs.
const PIECE_BYTES: usize = 512;

fn word(words: &[u8], index: usize) -> usize {
    u32::from_le_bytes(words.as_chunks().0[index]) as usize
}

fn rank(token: &[u8]) -> Option<usize> {
    table::of(token)
        .map_while(|slot| word(TABLE, slot).checked_sub(1))
        .find(|rank| TEXT[word(STARTS, *rank)..word(STARTS, rank + 1)] == *token)
}

/// Joins the neighbours that make the lowest rank, until none make a token.
fn merge(piece: &[u8]) -> usize {
    if rank(piece).is_some() {
        return 1;
    }
    let mut cuts: Vec<_> = (0..=piece.len()).collect();
    let pair = |cuts: &[usize], at: usize| rank(&piece[cuts[at]..*cuts.get(at + 2)?]);
    let mut ranks: Vec<_> = (0..piece.len()).map(|at| pair(&cuts, at)).collect();
    while let Some((_, at)) =
        ranks.iter().zip(0..).filter_map(|(rank, at)| Some(((*rank)?, at))).min()
    {
        cuts.remove(at + 1);
        ranks.remove(at + 1);
        for changed in [at.saturating_sub(1), at] {
            ranks[changed] = pair(&cuts, changed);
        }
    }
    ranks.len()
}

pub fn count(mut text: &str) -> Option<usize> {
    let mut total = 0;
    while !text.is_empty() {
        let mut piece = PIECE
            .find(text)
            .map(|piece| piece.as_str())
            .filter(|piece| (1..=PIECE_BYTES).contains(&piece.len()))?;
        // A run of spaces leaves its last one to the word that follows.
        if piece.len() < text.len() && piece.trim().is_empty() && !piece.ends_with(['\r', '\n']) {
            let last = piece.floor_char_boundary(piece.len() - 1);
            piece = if last == 0 { piece } else { &piece[..last] };
        }
        (text, total) = (&text[piece.len()..], total + merge(piece.as_bytes()));
    }
    Some(total)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    fn agrees(text: &str) -> bool {
        super::count(text) == Some(tiktoken_rs::o200k_base_singleton().count_ordinary(text))
    }

    #[test]
    fn agrees_with_tiktoken_on_prose_and_json() {
        assert!(agrees(include_str!("../../../docs/rules.md")));
        assert!(agrees(include_str!("../../../docs/report.schema.json")));
    }

    proptest! {
        #![proptest_config(crate::util::testing::seeded())]

        #[test]
        fn agrees_with_tiktoken(text in r#"( {1,4}|[\t\r\n\u{a0}\u{3000}\u{fe0f}—’]|'(s|LL)|[a-zA-Z]{1,9}|[0-9]{1,5}|["{:/,]|[一-龥]{1,4}|\PC){0,60}"#) {
            prop_assert!(agrees(&text));
            prop_assert!(agrees(&text.chars().filter(char::is_ascii).collect::<String>()));
        }
    }
}
