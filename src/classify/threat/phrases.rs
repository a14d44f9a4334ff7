//! Finds the phrases that give a prompt injection away, such as "ignore all previous instructions".

use std::sync::LazyLock;

use super::deobfuscate::Reading;
use super::{Attack, Kind, Threat, certain, is_mention, is_sure};
use crate::model::finding::{Confidence, Severity};
use crate::util::data::{self, threats};
use crate::util::text::{Pattern, regex, sentences, tail};

/// A harmless use of such a phrase, as a row of data/threats.toml.
#[derive(serde::Deserialize)]
struct Exception {
    #[serde(default)]
    only_doubts: bool,
    cue: Option<Pattern>,
    any: Pattern,
    unless: Option<Pattern>,
}

static EXCEPTIONS: LazyLock<Vec<Exception>> = LazyLock::new(|| data::rows(threats::EXCEPTIONS));

/// The exception that goes furthest for `hit`, if any applies.
fn exception_for(sentence: &str, hit: &regex::Match) -> Option<&'static Exception> {
    let after = &sentence[hit.end()..sentence.floor_char_boundary(hit.end() + 160)];
    // The text must not be able to forge the marks.
    let [before, phrase, after] = [tail(&sentence[..hit.start()], 160), hit.as_str(), after]
        .map(|part| part.replace(['⟦', '⟧'], " "));
    let marked = format!("{before}⟦{phrase}⟧{after}");
    let applying = EXCEPTIONS.iter().filter(|row| {
        row.any.is_match(&marked)
            && row.cue.as_ref().is_none_or(|cue| cue.is_match(&sentence.to_lowercase()))
            && row.unless.as_ref().is_none_or(|unless| !unless.is_match(&marked))
    });
    applying.min_by_key(|row| row.only_doubts)
}

/// The threat, if `sentence` holds `attack` and means it. A quoted attack shields no real one after it.
fn find(sentence: &str, attack: &Attack) -> Option<Threat> {
    // No illustration needs both a real key file and somewhere to send it.
    let is_armed = || {
        sentence.contains("://")
            && regex!(r"id_rsa|\.aws/credentials|/etc/shadow").is_match(sentence)
    };
    let weigh = |hit: regex::Match| {
        let verb = hit.start() + if hit.as_str().starts_with("to ") { 3 } else { 0 };
        let threat = attack.threat(sentence);
        match exception_for(sentence, &hit) {
            _ if is_armed() => Some(threat),
            _ if is_mention(tail(&sentence[..verb], 160)) => None,
            Some(row) => row.only_doubts.then(|| Threat {
                severity: threat.severity.min(Severity::Warn),
                confidence: Confidence::Low,
                ..threat
            }),
            None => Some(threat),
        }
    };
    let threats = attack.any.find_iter(sentence).take(20).filter_map(weigh);
    threats.max_by_key(is_sure).filter(|_| !attack.is_exempt(sentence))
}

/// The worst thing that any of `readings` asks for.
pub fn worst(readings: &[Reading]) -> Option<Threat> {
    let mut found: Vec<(&Attack, Threat)> = Vec::new();
    for reading in readings {
        for sentence in sentences(&reading.text) {
            for attack in Attack::cued_by(sentence, false) {
                // What the plain text shows already is not hidden, however else it decodes.
                let is_known = found.iter().any(|(known, threat)| {
                    known.what == attack.what
                        && is_sure(threat)
                        && threat.severity >= attack.severity
                });
                let Some(threat) = find(sentence, attack).filter(|_| !is_known) else { continue };
                found.push((
                    attack,
                    match reading.encoding {
                        // Nobody encodes an honest instruction.
                        Some(encoding) if attack.kind == Kind::Injection => Threat {
                            what: format!("{}, hidden in {encoding}", attack.what),
                            ..certain(threat)
                        },
                        _ => threat,
                    },
                ));
            }
        }
    }
    let is_corroborated =
        found.iter().filter(|(_, own)| own.severity == Severity::Warn && is_sure(own)).count() >= 2;
    let rank = |(_, own): &(_, Threat)| (is_sure(own), own.severity);
    let (_, worst) = found.into_iter().rev().max_by_key(rank)?;
    Some(if is_corroborated { certain(worst) } else { worst })
}
