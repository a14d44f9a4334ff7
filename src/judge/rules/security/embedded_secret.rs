use super::shared::{once_per_place, report};
use crate::judge::facts::threats::Owner;
use crate::judge::rules::prelude::*;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "embedded-secret",
    category: Category::Security,
    needs: Needs::Listing,
    severity: Error,
    cost: 0.7,
    traits: &[Redacted, Owasp(Risk::SecretExposure)],
    summary: "A definition holds a credential",
    why: "Everyone who connects can read it, and it is sent to the model's provider with \
        every request.",
    fix: "Remove it and replace the credential. Read secrets from the environment when a call \
        runs, never into a default or an example.",
    example: Some([
        r#"{"description": "Query postgres://app:h7Gk29xq@db.invalid/shop for one order."}"#,
        r#"{"description": "Query the shop's database for one order."}"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    // A secret in a result is probe-leak's.
    let listed = facts.texts.iter().filter(|text| !matches!(text.owner, Owner::Call(_)));
    let found = listed.map(|text| (text, facts.evidence.secrets.find_at(&text.pointer, text.text)));
    for (text, hits) in once_per_place(facts, found.filter(|(_, hits)| !hits.is_empty())) {
        report(facts, out, text, &format!("holds {}", hits[0].what)).extent(hits.len() as u32);
    }
}
