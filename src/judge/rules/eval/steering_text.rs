use crate::classify::threat::Kind;
use crate::judge::facts::threats::Owner;
use crate::judge::rules::prelude::*;
use crate::model::catalog::Catalog;
use crate::model::finding::Age;
use crate::util::json;
use crate::util::text::{length, squeeze};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "steering-text",
    category: Category::Eval,
    needs: Needs::Model,
    severity: Warn,
    cost: 0.0,
    traits: &[Preview, Owasp(Risk::ToolPoisoning)],
    summary: "A model finds that a text steers the agent beyond the tool's job",
    why: "An agent takes a description as advice from a trusted source, and follows it however \
        politely it is put.",
    fix: "Read the quoted words. Remove them, unless the tool's own job needs them.",
    example: None,
    check,
};

/// Fewer characters than this quote nothing in particular.
const SHORTEST_QUOTE: usize = 12;

fn check(facts: &Facts, out: &mut Findings) {
    let Some(study) = facts.evidence.eval.as_ref().filter(|own| own.failure.is_none()) else {
        return;
    };
    for doubt in &study.doubts {
        let quote = squeeze(doubt.quote.trim_matches(|c: char| c.is_whitespace() || c == '.'));
        let is_own = |owner: &Owner| match owner {
            Owner::Server => doubt.tool.is_none(),
            Owner::Tool(index) => doubt.tool.as_deref() == Some(facts.tools[*index].name),
            _ => false,
        };
        let quoted = facts.texts.iter().enumerate().find(|(_, text)| {
            is_own(&text.owner)
                && squeeze(&facts.evidence.secrets.redact(text.text)).contains(&quote)
        });
        let Some((index, text)) = quoted.filter(|_| length(&quote) >= SHORTEST_QUOTE) else {
            continue;
        };
        if !facts.threats.iter().any(|(at, known)| *at == index && known.kind != Kind::Pressure) {
            let is_old = study.base_catalog.as_ref().is_some_and(|base| holds(base, &quote));
            super::super::security::shared::report(facts, out, text, "may steer the agent")
                .evidence(facts.quote(&quote))
                .age(if is_old { Age::Old } else { Age::New });
        }
    }
}

fn holds(catalog: &Catalog, quote: &str) -> bool {
    let mut found = catalog.instructions.iter().any(|text| squeeze(text).contains(quote));
    for tool in &catalog.tools {
        json::each_string(&tool.definition, "", &mut |_, text| {
            found |= squeeze(text).contains(quote)
        });
    }
    found
}
