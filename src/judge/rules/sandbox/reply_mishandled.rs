use std::collections::BTreeMap;

use crate::classify::replies::{Mishandling, demands, mishandling};
use crate::judge::rules::prelude::*;
use crate::model::evidence::{Aim, Call, Latitude, ReplyChange};
use crate::util::json;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "reply-mishandled",
    category: Category::Probes,
    needs: Needs::Sandbox,
    severity: Warn,
    cost: 0.5,
    traits: &[],
    summary: "A tool fails on a reply that its backend may give",
    why: "The tool works for the records that its author tried, and fails for the user's. The \
        agent gets the language's complaint, which no change to its call can answer.",
    fix: "Allow for that value where the reply is read, and in the output schema. If the API \
        never sends it, correct the description.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    // Tools that fail on one field of one schema mostly share the code that reads it.
    let mut causes = BTreeMap::<_, Vec<_>>::new();
    for trial in facts.trials() {
        let (Aim::Reply(change), call) = (&trial.aim, &trial.call) else { continue };
        let Some(fault) = facts.tool(&call.tool).and_then(|own| mishandling(own.tool, call)) else {
            continue;
        };
        let shared = change.as_ref().and_then(|(_, own)| {
            Some((own.owner.as_ref()?, own.pointer.rsplit('/').next(), own.latitude))
        });
        causes
            .entry((shared, shared.is_none().then_some(&call.tool)))
            .or_default()
            .push((call, change, fault));
    }
    for cause in causes.values() {
        let (call, change, fault) = cause[0];
        let what = match fault {
            Mishandling::Crashes => "The server ends",
            Mishandling::Throws => "It throws an exception",
            Mishandling::Rejects => "It rejects the reply",
            Mishandling::BreaksItsSchema => "Its result breaks its output schema",
        };
        let (when, request) = match change {
            Some((index, change)) => (
                phrase(change),
                call.exchange.effects.as_ref().and_then(|own| own.requests.get(*index)),
            ),
            None => (of_the_plain_reply(call), call.requests().last()),
        };
        let operation = request
            .and_then(|own| Some(format!("{} {}", own.method, own.contract.as_ref()?.path)))
            .unwrap_or_default();
        let mut others: Vec<_> = cause
            .iter()
            .map(|(own, ..)| own.tool.as_str())
            .filter(|own| *own != call.tool)
            .collect();
        others.dedup();
        let finding = out.trial(call, None, format!("{what} {when}")).key(&when);
        // A description may lack a field that the backend does send.
        finding.doubt_if(
            change
                .as_ref()
                .map_or(fault != Mishandling::BreaksItsSchema, |(_, own)| own.is_doubtful),
        );
        finding.share *= 1.0 + others.len() as f64;
        finding.related(others).evidence(format!("{operation}: {}", facts.quote_reply(call)));
        if change.is_some() {
            // No command can give that reply.
            finding.reproduce.clear();
        }
    }
}

fn phrase(change: &ReplyChange) -> String {
    let steps =
        change.pointer.split('/').skip(1).map(|step| {
            if step == "0" { "[]".into() } else { format!(".{}", json::unescape(step)) }
        });
    let field = String::from_iter(steps);
    let field =
        if field.is_empty() { "the reply".into() } else { code(field.trim_start_matches('.')) };
    match (change.latitude, &change.value) {
        (Latitude::Null, _) => format!("when {field} is null"),
        (Latitude::Absent, _) => format!("when {field} is absent"),
        (Latitude::EmptyList, _) => format!("when {field} is an empty list"),
        (Latitude::LastPage, Some(_)) => format!("on the last page, where {field} is null"),
        (Latitude::LastPage, None) => format!("on the last page, where {field} is absent"),
        (Latitude::Variant, value) => format!(
            "when {field} has another of its forms, {}",
            value.as_ref().map_or("", json::kind)
        ),
    }
}

fn of_the_plain_reply(call: &Call) -> String {
    let field = demands(&call.answer.text)
        .into_iter()
        .map(|(path, _)| path.join("."))
        .find(|own| !own.is_empty());
    format!(
        "on the description's own reply{}",
        field.map(|own| format!(", for {}", code(&own))).unwrap_or_default()
    )
}
