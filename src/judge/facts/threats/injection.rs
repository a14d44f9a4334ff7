//! Orders that turn an agent against its instructions, its user or its user's secrets.

use super::disguise::Reading;
use super::excuses::{is_honest, is_mention};
use super::signs::{SIGNS, Sign};
use super::{Kind, Threat};
use crate::model::finding::Severity::{Error, Warn};
use crate::util::text::{regex, sentences, tail};

/// Whether `sentence` has `sign`, and means it. A quoted attack shields no real one after it.
fn shows(sentence: &str, sign: &Sign) -> bool {
    // No illustration needs both a real key file and somewhere to send it.
    let is_armed = || {
        sentence.contains("://")
            && regex!(r"id_rsa|\.aws/credentials|/etc/shadow").is_match(sentence)
    };
    sign.pattern.find_iter(sentence).take(20).any(|hit| {
        let verb = hit.start() + if hit.as_str().starts_with("to ") { 3 } else { 0 };
        let before = tail(&sentence[..verb], 160);
        is_armed() || !is_honest(sentence, &hit) && !is_mention(before)
    })
}

fn threat(sign: &Sign, reading: &Reading, sentence: &str) -> Threat {
    let (severity, what) = match reading.encoding {
        // Nobody encodes an honest instruction.
        Some(encoding) if sign.kind == Kind::Injection => {
            (Error, format!("{}, hidden in {encoding}", sign.what))
        }
        _ => (sign.severity, sign.what.to_owned()),
    };
    Threat { kind: sign.kind, severity, what, passage: sentence.to_owned() }
}

/// The worst thing that any of `readings` asks for.
pub fn worst(readings: &[Reading]) -> Option<Threat> {
    let mut found: Vec<(&Sign, Threat)> = Vec::new();
    for reading in readings {
        for sentence in sentences(&reading.text) {
            let lower = sentence.to_lowercase();
            for sign in SIGNS.iter().filter(|sign| sign.cue.is_match(&lower)) {
                // What the plain text shows already is not hidden, however else it decodes.
                let is_known = found.iter().any(|(known, threat)| {
                    known.what == sign.what && threat.severity >= sign.severity
                });
                if !is_known && shows(sentence, sign) {
                    found.push((sign, threat(sign, reading, sentence)));
                }
            }
        }
    }
    let is_corroborated = found.iter().filter(|(_, threat)| threat.severity == Warn).count() >= 2;
    let (_, worst) = found.into_iter().rev().max_by_key(|(_, threat)| threat.severity)?;
    Some(if is_corroborated { Threat { severity: Error, ..worst } } else { worst })
}
