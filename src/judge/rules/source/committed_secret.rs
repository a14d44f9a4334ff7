use std::collections::HashSet;

use super::shared::{report, sightings};
use crate::judge::rules::prelude::*;
use crate::model::evidence::{Credential, Seen};
use crate::util::text::regex;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "committed-secret",
    category: Category::Security,
    needs: Needs::Source,
    severity: Error,
    cost: 0.7,
    traits: &[Owasp(Risk::SecretExposure)],
    summary: "The source holds a credential",
    why: "Whoever gets the code or the package can use it.",
    fix: "Replace the credential, and read it from the environment.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let mut lines = HashSet::new();
    for sighting in sightings(facts) {
        let Seen::Credential(credential) = &sighting.seen else { continue };
        let line = (&sighting.location.file, sighting.location.line);
        if is_published(credential) || is_illustration(credential) || !lines.insert(line) {
            continue;
        }
        report(facts, out, sighting, format!("The code holds {}", credential.what));
    }
}

/// Whether it is a key that is meant to be shipped, as one for sending analytics is.
fn is_published(credential: &Credential) -> bool {
    let Credential { prefix, before, after, .. } = credential;
    // Of the keys that their shape gives away, only Google's and web tokens have public uses.
    let may_be_public =
        !credential.has_known_shape || prefix == "AIza" || prefix.starts_with("eyJ");
    // The `public` of a class's member says nothing of its value.
    let label = regex!(r"(^|[{;(,])\s*public\s").replace_all(before, "");
    let says_public = regex!(
        r"(?ia)phc_|publishable|analytics|telemetry|public[\w -]{0,30}(key|token)|(#|\s//).*\bpublic\b"
    );
    prefix == "phc_"
        || may_be_public && (says_public.is_match(&label) || says_public.is_match(after))
}

/// Whether the text that leads up to it, or the host that it is for, makes it an example.
fn is_illustration(credential: &Credential) -> bool {
    let introduces = regex!(
        r#"(?ia)(\be\.g\.|examples?([_-]?(api)?[_-]?(key|token|secret))?)\W{0,8}([\w:/.=-]+\W{0,4}){0,2}$"#
    );
    let label = regex!(r"(?i)example\.(com|org|net)").replace_all(&credential.before, "");
    introduces.is_match(&label)
        || regex!(r"(?ia)^@([\w-]+\.)*example\b").is_match(&credential.after)
}
