//! The rules' own documentation: `mcpcheck explain`, docs/rules.md and SARIF's help.

use serde_json::{Value, json};
use strum::VariantArray;

use super::page::{BOLD, DIM, PLAIN, Page, RED, style_of};
use crate::judge::rules::{self, Rule, Trait};
use crate::model::change::ChangeKind;

fn by_category() -> Vec<&'static Rule> {
    let mut rules: Vec<_> = rules::all().collect();
    rules.sort_by_key(|rule| (rule.category, rule.id));
    rules
}

pub fn list(width: usize) -> String {
    let mut page = Page::new(width);
    for group in by_category().chunk_by(|a, b| a.category == b.category) {
        page.gap();
        page.line(&[(BOLD, group[0].category.id())]);
        for rule in group {
            page.hang(
                (style_of(rule.severity), &format!("  {:<27}", rule.id)),
                PLAIN,
                rule.summary,
            );
        }
    }
    page.gap();
    page.line(&[(BOLD, "kinds of change since a baseline")]);
    for kind in ChangeKind::VARIANTS {
        page.hang(
            (if kind.is_breaking() { RED } else { DIM }, &format!("  {:<27}", kind.id())),
            PLAIN,
            kind.meaning(),
        );
    }
    page.gap();
    page.line(&[(DIM, "Run `mcpcheck explain RULE` for one of them.")]);
    page.finish()
}

pub fn explain(rule: &Rule, width: usize) -> String {
    let mut page = Page::new(width);
    page.hang((BOLD, &format!("{}  ", rule.id)), DIM, &facts(rule));
    page.gap();
    for (label, text) in [
        ("What: ", format!("{}.", rule.summary)),
        ("Why:  ", rule.why.into()),
        ("Fix:  ", rule.fix.into()),
    ] {
        page.hang((BOLD, label), PLAIN, &text);
    }
    for (label, example) in
        ["Flagged:", "Fine:"].into_iter().zip(rule.example.into_iter().flatten())
    {
        page.gap();
        page.line(&[(BOLD, label)]);
        example.lines().for_each(|line| page.hang((PLAIN, "  "), PLAIN, line));
    }
    page.finish()
}

fn facts(rule: &Rule) -> String {
    let owasp = rule.owasp_item().map(|item| format!(", OWASP {item}")).unwrap_or_default();
    let preview = if rule.has(Trait::Preview) { ", in preview" } else { "" };
    let cost = if rule.cost > 0.0 { format!("cost {}", rule.cost) } else { "not scored".into() };
    format!("{}, {}, {cost}{owasp}{preview}", rule.category.id(), rule.severity.noun())
}

pub fn json(rule: &Rule) -> Value {
    json!({
        "id": rule.id,
        "category": rule.category,
        "severity": rule.severity,
        "cost": rule.cost,
        "needs": rule.needs,
        "preview": rule.has(Trait::Preview),
        "owasp": rule.owasp_item(),
        "summary": rule.summary,
        "why": rule.why,
        "fix": rule.fix,
        "example": rule.example.map(|[flagged, fine]| json!({"flagged": flagged, "fine": fine})),
    })
}

fn effect(kind: ChangeKind) -> &'static str {
    if kind.is_breaking() { "breaking" } else { "compatible" }
}

pub fn change(kind: ChangeKind) -> String {
    format!("{} is a {} change. {}\n", kind.id(), effect(kind), kind.meaning())
}

pub fn change_json(kind: ChangeKind) -> Value {
    json!({"kind": kind.id(), "breaking": kind.is_breaking(), "summary": kind.meaning()})
}

/// One rule in Markdown, without a heading.
pub fn section(rule: &Rule) -> String {
    let example = rule
        .example
        .map(|[flagged, fine]| format!("\n```text\nflagged: {flagged}\nfine:    {fine}\n```\n"));
    format!(
        "{} ({}). {}\n\n**Fix:** {}\n{}",
        rule.summary,
        facts(rule),
        rule.why,
        rule.fix,
        example.unwrap_or_default()
    )
}

/// The whole of docs/rules.md.
pub fn markdown() -> String {
    let mut out = String::from(
        "# Rules\n\n<!-- Generated: mcpcheck explain --markdown > docs/rules.md -->\n\n\
         The severity is the rule's usual one; a finding may be milder or worse. \
         [Scoring](scoring.md) explains the cost. The [kinds of change](#kinds-of-change) come last.\n\n\
         | Rule | Category | Severity | Needs | Can be fixed |\n| --- | --- | --- | --- | --- |\n",
    );
    for rule in by_category() {
        out += &format!(
            "| [{id}](#{id}){} | {} | {} | {} | {} |\n",
            if rule.has(Trait::Preview) { " (preview)" } else { "" },
            rule.category.id(),
            rule.severity.noun(),
            rule.needs.label(),
            if rule.has(Trait::Fixable) { "yes" } else { "" },
            id = rule.id,
        );
    }
    for group in by_category().chunk_by(|a, b| a.category == b.category) {
        out += &format!("\n## {}\n", group[0].category.id());
        group.iter().for_each(|rule| out += &format!("\n### {}\n\n{}", rule.id, section(rule)));
    }
    out += "\n## Kinds of change\n\nA comparison with a baseline lists these. A breaking one fails the gate.\n\n\
            | Kind | Effect | Meaning |\n| --- | --- | --- |\n";
    for kind in ChangeKind::VARIANTS {
        out += &format!("| `{}` | {} | {} |\n", kind.id(), effect(*kind), kind.meaning());
    }
    out
}
