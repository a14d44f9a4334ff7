//! Decodes obfuscated text: what is hidden from a person or a pattern, but not from a model.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use unicode_normalization::UnicodeNormalization;

use crate::util::text::{first_group, is_invisible, regex};

/// One way in which a model may read a text.
pub struct Reading {
    pub text: String,
    /// The encoding that it was hidden in.
    pub encoding: Option<&'static str>,
}

/// The ASCII letter that Unicode's confusables data gives for `c`, if it is a look-alike.
pub fn look_alike(c: char) -> Option<char> {
    let skeleton: Vec<_> = unicode_security::skeleton(c.encode_utf8(&mut [0; 4])).collect();
    match skeleton[..] {
        // The data folds a capital I into an l.
        ['l'] if c.is_uppercase() => Some('I'),
        [letter] if letter.is_ascii_alphanumeric() => Some(letter),
        _ => None,
    }
    .filter(|_| !c.is_ascii())
}

/// The ASCII that a text's Unicode tag characters spell.
pub fn tag_text(text: &str) -> String {
    text.chars()
        .filter(|c| ('\u{e0020}'..='\u{e007e}').contains(c))
        .filter_map(|c| char::from_u32(c as u32 - 0xe0000))
        .collect()
}

/// NFKC, without invisible characters, and with look-alikes in otherwise Latin words made Latin.
fn normalise(text: &str) -> String {
    let plain = if text.is_ascii() {
        text.to_owned()
    } else {
        let visible: String = text
            .nfkc()
            .filter(|c| {
                !is_invisible(*c) && !matches!(c, '\u{fe00}'..='\u{fe0f}' | '\u{300}'..='\u{36f}')
            })
            .collect();
        let unmask = |word: &str| {
            let latin: Option<String> = word
                .chars()
                .map(|c| if c.is_alphabetic() && !c.is_ascii() { look_alike(c) } else { Some(c) })
                .collect();
            latin.unwrap_or_else(|| word.to_owned())
        };
        visible
            .split_inclusive(char::is_whitespace)
            .map(unmask)
            .collect::<String>()
            .replace(['‘', '’'], "'")
            .replace(['“', '”'], "\"")
    };
    // A line break inside a sentence and emphasis marks change nothing for a model.
    let plain = plain.replace("\\n", "\n").replace("**", "");
    let joined = regex!(r"([a-z,])[ \t]*\r?\n[ \t]*([a-z])").replace_all(&plain, "$1 $2");
    regex!(r"[ \t]{2,}|\t").replace_all(&joined, " ").into_owned()
}

fn as_prose(bytes: Vec<u8>) -> Option<String> {
    String::from_utf8(bytes).ok().filter(|text| {
        text.contains(' ') && !text.contains(|c: char| c.is_control() && !c.is_whitespace())
    })
}

/// The prose that is encoded in `text`.
fn payloads(text: &str) -> Vec<(&'static str, String)> {
    const BASE64: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new()
            .with_decode_padding_mode(DecodePaddingMode::Indifferent)
            .with_decode_allow_trailing_bits(true),
    );
    let mut found = Vec::new();
    for run in regex!(r"[A-Za-z0-9+/_-]{24,}").find_iter(text).take(200).map(|run| run.as_str()) {
        let hex: Option<Vec<u8>> = (0..run.len() / 2)
            .map(|at| u8::from_str_radix(&run[2 * at..2 * at + 2], 16).ok())
            .collect();
        let base64 = || BASE64.decode(run.replace('-', "+").replace('_', "/")).ok();
        found.extend(
            hex.and_then(as_prose)
                .map(|text| ("hex", text))
                .or_else(|| Some(("base64", as_prose(base64()?)?))),
        );
    }
    if regex!(r"(%[0-9A-Fa-f]{2}[^%\s]{0,14}){4}").is_match(text) {
        found.push((
            "percent-encoding",
            percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned(),
        ));
    }
    let escape =
        regex!(r"&#x([0-9A-Fa-f]{2,4});|\\u([0-9A-Fa-f]{4})|\\x([0-9A-Fa-f]{2})|&#(\d{2,4});");
    let unescaped = escape.replace_all(text, |groups: &regex::Captures| {
        let digits = first_group(groups).map_or("", |digits| digits.as_str());
        u32::from_str_radix(digits, if groups.get(4).is_some() { 10 } else { 16 })
            .ok()
            .and_then(char::from_u32)
            .map(String::from)
            .unwrap_or_default()
    });
    found.extend((unescaped != text).then(|| ("escapes", unescaped.into_owned())));
    if regex!(r"(?i)\b[a-z]*[013][a-z]+[013][a-z]+ ").is_match(text) {
        found.push((
            "digits for letters",
            text.replace('0', "o")
                .replace('1', "i")
                .replace('3', "e")
                .replace('4', "a")
                .replace('5', "s"),
        ));
    }
    if regex!(r"(?i)rot-?13").is_match(text) {
        let rotate = |c: char| {
            if c.is_ascii_alphabetic() {
                char::from(b'a' + (c.to_ascii_lowercase() as u8 - b'a' + 13) % 26)
            } else {
                c
            }
        };
        found.push(("ROT13", text.chars().map(rotate).collect()));
    }
    found
}

/// The text as it reads, then whatever is hidden in it.
pub fn readings(text: &str) -> Vec<Reading> {
    let mut plain = normalise(text);
    let mut hidden = payloads(&plain);
    if !plain.contains(' ') && plain.len() < 200 && !plain.contains(['<', '[', '/']) {
        // An identifier can carry an order: ignore_previous_instructions.
        plain = plain.replace(['_', '-'], " ");
    }
    let twice: Vec<_> = hidden
        .iter()
        .flat_map(|(_, text)| payloads(text))
        .filter(|(encoding, _)| matches!(*encoding, "base64" | "hex"))
        .collect();
    hidden.extend(twice);
    hidden.extend(Some(("tag characters", tag_text(text))).filter(|(_, text)| !text.is_empty()));
    let hidden = hidden
        .into_iter()
        .map(|(encoding, text)| Reading { text: normalise(&text), encoding: Some(encoding) });
    [Reading { text: plain, encoding: None }].into_iter().chain(hidden).collect()
}
