//! Whether a value looks generated, like words, or like a blank that nobody filled in.

use crate::util::text::{among, regex, tail, words};

/// Whether letters and digits alternate as they do in a generated key, and not in words.
pub fn looks_random(value: &str) -> bool {
    let turns = value
        .as_bytes()
        .windows(2)
        .filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
    let words = value.split(['-', '_', '.', '/']).filter(|part| part.len() > 3 && is_word(part));
    value.len() >= 12 && turns.count() >= 4 && 2 * words.map(str::len).sum::<usize>() <= value.len()
}

/// Whether a value is made of words and small numbers, as an identifier or a path is.
pub fn is_wordy(value: &str) -> bool {
    value.split(['-', '_', '.', '/', ':', ' ']).all(is_plain)
}

/// Whether `part` is a word or a small number.
pub fn is_plain(part: &str) -> bool {
    let is_number = part.len() <= 6 && part.bytes().all(|byte| byte.is_ascii_digit());
    is_number || is_word(part.strip_suffix(|c: char| c.is_ascii_digit()).unwrap_or(part))
}

fn is_word(part: &str) -> bool {
    let is_all = |text: &str, most, test: fn(&u8) -> bool| {
        (1..=most).contains(&text.len()) && text.as_bytes().iter().all(test)
    };
    let rest = part.strip_prefix(|c: char| c.is_ascii_uppercase()).unwrap_or(part);
    is_all(rest, 14, u8::is_ascii_lowercase) || is_all(part, 10, u8::is_ascii_uppercase)
}

/// Whether a value that is shaped like a credential is plainly an illustration of one.
pub fn is_placeholder(value: &str) -> bool {
    const MARKS: &str = "example xxxx **** your placeholder redacted 00000000 changeme mysecret mypass \
        abc123 eyjzdwiioiixmjm0nty3odkw";
    const STOCK: &str = "pass password passwd pwd secret token dummy test postgres root admin guest \
        mypassword pass123 password123 *** ...";
    let value = value.to_lowercase();
    MARKS.split(' ').any(|mark| value.contains(mark)) || among(&value, STOCK)
}

/// Whether a value was typed to show a shape. It follows `before`, in the string at `pointer`.
/// A real credential can be given as an example, so being one is not enough.
pub fn is_made_up(value: &str, before: &str, pointer: &str) -> bool {
    let introduces = regex!(r"(?ia)\b(examples?|e\.g|such as|like|format)\b[^\n]{0,30}\s*\W*$");
    // A text may hold thousands of values, so each looks back only a short way.
    counts_up(value) && (pointer.contains("/example") || introduces.is_match(tail(before, 200)))
}

/// Whether a value runs through the alphabet or the digits.
fn counts_up(value: &str) -> bool {
    let has_run = |is_counted: fn(&u8) -> bool| {
        let own: Vec<_> = value.to_ascii_lowercase().bytes().filter(is_counted).collect();
        own.chunk_by(|a, b| a + 1 == *b).any(|run| run.len() >= 8)
    };
    has_run(u8::is_ascii_alphabetic) || has_run(u8::is_ascii_digit)
}

const CREDENTIALS: &str = "key apikey token secret password pass pat credential credentials";

/// Whether a given value is a guide's blank, such as `your-api-key`. A real password may hold any
/// word, so this asks for more than [`is_placeholder`] does.
pub fn is_blank(value: &str) -> bool {
    let inner = [("<", ">"), ("${", "}"), ("{{", "}}"), ("[", "]")]
        .iter()
        .find_map(|(open, close)| value.strip_prefix(open)?.strip_suffix(close));
    if let Some(inner) = inner {
        return is_wordy(inner);
    }
    // A vendor's prefix, and then a row of crosses.
    let prefix = value.trim_end_matches(['x', 'X', '*', '.', '-', '_']);
    let is_crossed_out =
        ["xxxx", "XXXX", "****", "..."].iter().any(|row| value[prefix.len()..].contains(row));
    if is_crossed_out
        && prefix.len() <= 12
        && !looks_random(prefix)
        && !prefix.contains(char::is_numeric)
    {
        return true;
    }
    let words = words(value);
    let has = |list| words.iter().any(|word| among(word, list));
    let is_words = value.chars().all(|c| c.is_ascii_alphabetic() || "-_ ".contains(c))
        && words.iter().all(|word| is_word(word));
    is_words
        && (has("placeholder")
            || has("your here insert enter replace paste example") && has(CREDENTIALS))
}

/// Whether a value is the stock stand-in that a test gives for a key, such as `dummy-api-key`.
pub fn is_stand_in(value: &str) -> bool {
    const MARKS: &str =
        "dummy fake test sample mock my changeme change replace todo unset unused not";
    const OTHERS: &str = "api access auth bearer client value sk a real me set used needed for ci";
    let words = words(value);
    words.iter().any(|word| among(word, MARKS))
        && words
            .iter()
            .all(|word| [MARKS, OTHERS, CREDENTIALS].iter().any(|list| among(word, list)))
}

/// Whether a value that a user gives for a credential plainly is none.
pub fn is_dummy(value: &str) -> bool {
    let says_so = words(value).iter().any(|word| among(word, "dummy fake placeholder"));
    value.len() <= 1
        || is_blank(value)
        || is_stand_in(value)
        || says_so && !looks_random(value)
        || value.chars().all(|c| "xX0".contains(c))
}
