//! The formats of strings, and the patterns that only spell one out.

use serde_json::{Value, json};

use crate::judge::compare::normal_form::{Bound, Shape};
use crate::model::schema::Document;
use crate::util::text::among;

/// Formats that tell a form how to show a string, or that no validator knows.
const HINTS: &str = "password path binary textarea multiline markdown html text jwt";
const STANDARD: &str = "date-time date time duration email idn-email hostname idn-hostname ipv4 ipv6 \
    uri uri-reference iri iri-reference uuid uri-template json-pointer relative-json-pointer regex";

/// Ordinary values of each format. A format with two rows is read in two ways.
const SAMPLES: &[(&str, &str)] = &[
    ("date-time", "2024-02-29T23:59:59Z 1999-10-01T00:00:00.123Z 2150-12-31T08:30:15Z"),
    ("date", "2024-02-29 1999-10-01 2150-12-31"),
    ("time", "23:59:59 00:00:00.123 08:30:15"),
    ("time", "23:59:59Z 00:00:00.123Z 08:30:15+02:00"),
    ("duration", "P3D PT15M P1Y2M3DT4H5M6S P2W"),
    ("email", "a@b.co First.Last+tag@mail.example.org x_1@my-host.net"),
    ("hostname", "localhost a.example.org my-host1.net"),
    ("ipv4", "0.0.0.0 192.0.2.255 10.20.30.40"),
    ("ipv6", "::1 2001:db8::8a2e:370:7334 2001:0DB8:0:0:0:0:0:1"),
    ("uri", "https://example.org/a?b=c#d http://localhost:80 ftp://host/file mailto:a@b.co"),
    ("uuid", "9b2f6c1e-3d4a-4f5b-8c7d-0e1f2a3b4c5d C232AB00-9414-11EC-B3C8-9F6BDECED846"),
    ("base64", "aGk= YQ== +/9Azw0K"),
];
/// Strings that a pattern refuses if it stands for any format but `hostname`.
const FORMLESS: [&str; 4] = ["x", "two words", "abcdefghijkl01234", "1-2.3/4"];

/// The shortest and the longest string that a format allows.
const LENGTHS: &[(&str, f64, f64)] = &[
    ("date-time", 19.0, f64::INFINITY),
    ("date", 10.0, 10.0),
    ("time", 5.0, f64::INFINITY),
    ("duration", 3.0, f64::INFINITY),
    ("email idn-email", 3.0, f64::INFINITY),
    ("hostname idn-hostname", 1.0, 255.0),
    ("ipv4", 7.0, 15.0),
    ("ipv6", 2.0, 45.0),
    ("uri iri url", 2.0, f64::INFINITY),
    ("uuid", 36.0, 36.0),
];

/// The `minLength` or `maxLength` that follows from a shape's formats and patterns.
pub fn implied_bound(shape: &Shape, keyword: &str) -> Option<Bound> {
    let formats = of(shape);
    let known = LENGTHS.iter().filter(|(names, ..)| formats.iter().any(|own| among(own, names)));
    // The parser counts bytes, which are characters only in ASCII.
    let shortest_match = |pattern: &str| {
        let is_ascii = pattern.is_ascii()
            && !["\\u", "\\x", "\\p", "\\P"].iter().any(|own| pattern.contains(own));
        let parsed = regex_syntax::parse(pattern).ok().filter(|_| is_ascii)?;
        Some(parsed.properties().minimum_len()? as f64)
    };
    let edges: Vec<_> = match keyword {
        "minLength" => {
            let by_pattern = patterns_of(shape).into_iter().filter_map(shortest_match);
            known.map(|(_, shortest, _)| *shortest).chain(by_pattern).collect()
        }
        "maxLength" => known.map(|(.., longest)| -longest).collect(),
        _ => Vec::new(),
    };
    Some((edges.into_iter().reduce(f64::max)?, false))
}

pub fn patterns_of<'a>(shape: &Shape<'a>) -> Vec<&'a str> {
    shape.get("pattern").into_iter().filter_map(Value::as_str).collect()
}

/// The formats of a shape that can refuse a string.
pub fn of<'a>(shape: &Shape<'a>) -> Vec<&'a str> {
    // Zod 4 gives each pattern of its own a name, such as `starts_with`.
    let has_pattern = !patterns_of(shape).is_empty();
    let is_a_name = |format: &str| has_pattern && !among(format, STANDARD);
    let named = shape.get("format").into_iter().filter_map(Value::as_str);
    let encodings = shape.get("contentEncoding").into_iter().filter_map(Value::as_str);
    named
        .filter(|format| !is_a_name(format))
        .chain(encodings)
        .filter(|format| !among(format, HINTS))
        .collect()
}

/// Whether one format allows all that another does.
pub fn includes(wide: &str, narrow: &str) -> bool {
    wide == narrow
        || matches!(
            (wide, narrow),
            ("uri-reference" | "iri", "uri")
                | ("iri-reference", "uri" | "uri-reference" | "iri")
                | ("idn-email", "email")
                | ("idn-hostname", "hostname")
        )
}

/// Whether `pattern` says what `format` says: it takes its ordinary values, and no formless ones.
pub fn is_spelt_by(format: &str, pattern: &str) -> bool {
    let mut readings = SAMPLES.iter().filter(|(name, _)| *name == format).peekable();
    let schema = json!({"pattern": pattern});
    let Some(validator) = readings.peek().and_then(|_| Document::new(&schema).validator()) else {
        return false;
    };
    let matches = |text: &str| validator.is_valid(&text.into());
    readings.any(|(_, samples)| samples.split(' ').all(matches))
        && !FORMLESS
            .into_iter()
            .any(|text| matches(text) && (format != "hostname" || text.contains(' ')))
}
