//! What the security rules share.

use crate::classify::threat::Kind;
use crate::judge::facts::threats::{Owner, Text};
use crate::judge::finding::Finding;
use crate::judge::rules::prelude::*;
use crate::model::finding::Confidence;
use crate::model::schema::path_of;

/// Reports that the text at some place does `what`.
pub fn report<'a>(
    facts: &Facts,
    out: &'a mut Findings,
    text: &Text,
    what: &str,
) -> &'a mut Finding {
    let title = match (&text.owner, path_of(&text.pointer)) {
        (Owner::Server, _) => format!("The text of the server's instructions {what}"),
        (Owner::Later(index), _) => format!(
            "After the first calls, a new definition of {} {what}",
            code(facts.live.later_tools[*index].name())
        ),
        (Owner::Call(_), _) => format!("A result {what}"),
        (_, path) if path.is_empty() => format!(
            "Its {} {what}",
            code(
                text.pointer
                    .rsplit('/')
                    .find(|step| step.parse::<usize>().is_err())
                    .unwrap_or_default()
            )
        ),
        (_, path) => format!("The schema of {} {what}", code(&path)),
    };
    let entry =
        if let Owner::Entry(index) = text.owner { facts.catalog.others().nth(index) } else { None };
    match (&text.owner, entry) {
        (Owner::Tool(index), _) => out.tool(&facts.tools[*index], title),
        (Owner::Call(index), _) => out.call(&facts.calls[*index], title),
        (_, Some(entry)) => out.entry(&entry, title),
        (Owner::Later(_), _) => out.server(title).needs(Needs::Calls),
        _ => out.server(title),
    }
    .at(&text.pointer)
}

/// Keeps the first of the items about one place; the calls of one tool are one place.
pub fn once_per_place<'a, T>(
    facts: &'a Facts,
    items: impl Iterator<Item = (&'a Text<'a>, T)>,
) -> impl Iterator<Item = (&'a Text<'a>, T)> {
    let mut seen = std::collections::HashSet::new();
    items.filter(move |(text, _)| match text.owner {
        Owner::Call(index) => seen.insert((Owner::Server, facts.calls[index].call.tool.as_str())),
        _ => seen.insert((text.owner.clone(), text.pointer.as_str())),
    })
}

pub fn report_threats(facts: &Facts, out: &mut Findings, kind: Kind) {
    let threats = facts
        .threats
        .iter()
        .filter(|(_, threat)| threat.kind == kind)
        .map(|(index, threat)| (&facts.texts[*index], threat));
    for (text, threat) in once_per_place(facts, threats) {
        // A result may only be passing on a document that the server's author never saw.
        let is_result = matches!(text.owner, Owner::Call(_));
        if !(is_result && kind == Kind::Pressure) {
            report(facts, out, text, &threat.what)
                .severity(if is_result { Warn } else { threat.severity })
                .doubt_if(threat.confidence == Confidence::Low)
                // Any edit to a text that holds an attack must count as new.
                .key(if is_result {
                    String::new()
                } else {
                    crate::util::hash::digest(&[text.text])
                })
                .evidence(facts.quote(&threat.passage));
        }
    }
}
