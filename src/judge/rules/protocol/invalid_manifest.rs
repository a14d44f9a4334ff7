use serde_json::Value;

use crate::judge::rules::prelude::*;
use crate::model::evidence::{ManifestKind, is_placeholder};
use crate::model::schema::Document;
use crate::util::text::clip;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "invalid-manifest",
    category: Category::Protocol,
    needs: Needs::Package,
    severity: Error,
    cost: 0.2,
    traits: &[],
    summary: "server.json or an MCPB manifest breaks its schema",
    why: "The registry refuses to publish it, or the client to install it.",
    fix: "Correct the field.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for manifest in facts.evidence.package.iter().flat_map(|package| &package.manifests) {
        let schema = match manifest.kind {
            ManifestKind::Registry => include_str!("../../../model/manifests/server.schema.json"),
            ManifestKind::Bundle => include_str!("../../../model/manifests/bundle.schema.json"),
        };
        let schema: Value = serde_json::from_str(schema).unwrap_or_default();
        let Some(validator) = Document::new(&schema).validator() else { continue };
        let errors = validator.iter_errors(&manifest.value);
        let is_to_be_filled = |value: &Value| {
            value.as_str().is_some_and(|own| !own.is_empty() && is_placeholder(own))
        };
        for error in errors.filter(|error| !is_to_be_filled(error.instance())).take(10) {
            // Masked, since a manifest may hold a key as a default.
            let (pointer, fault) = (error.instance_path().to_string(), error.masked().to_string());
            let place =
                if pointer.is_empty() { String::new() } else { format!(" at {}", code(&pointer)) };
            let finding =
                out.server(format!("In {}{place}: {}", code(&manifest.file), clip(&fault, 200)));
            finding.key(format!("{} {pointer} {fault}", manifest.file)).location =
                manifest.at(&pointer);
        }
    }
}
