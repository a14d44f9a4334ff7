use crate::classify::traffic::markers;
use crate::judge::Trait;
use crate::judge::rules::prelude::*;
use crate::model::evidence::{Aim, BackendRequest, Call};
use crate::util::json;
use crate::util::text::among;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "malformed-request",
    category: Category::Probes,
    needs: Needs::Sandbox,
    severity: Error,
    cost: 0.5,
    traits: &[Trait::Preview],
    summary: "A request holds a value that was never filled in",
    why: "The backend is asked about something called `undefined` or `None`, so the call fails or \
        acts on the wrong thing.",
    fix: "Make the argument required, give it a default, or leave that part out of the request. Write \
        an object out as JSON.",
    example: None,
    check,
};

const OBJECT: &str = "[object Object]";

fn check(facts: &Facts, out: &mut Findings) {
    for tool in &facts.tools {
        let trials = || {
            facts
                .evidence
                .probes
                .trials_of(tool.name)
                .filter(|own| matches!(own.aim, Aim::Reach | Aim::Full | Aim::Rehearsal))
        };
        // A later request may be built from a made-up reply.
        let junk_of = |call: &'_ Call| {
            junk_in(call.requests().next()?)
                .filter(|(word, _)| !call.arguments.to_string().contains(word))
        };
        let mut sent: Vec<_> =
            trials().filter(|own| own.call.has_requests() && own.call.purpose.is_valid()).collect();
        sent.sort_by_key(|trial| trial.aim == Aim::Rehearsal);
        let Some((call, (word, place))) =
            sent.iter().find_map(|trial| Some((&trial.call, junk_of(&trial.call)?)))
        else {
            continue;
        };
        let Some(request) = call.requests().next() else { continue };
        let is_of_an_omission = sent.iter().any(|trial| {
            trial.aim == Aim::Full
                && json::members(&call.arguments).all(|(name, value)| {
                    value.is_object() || value.is_array() || trial.call.arguments[name] == *value
                })
                && junk_of(&trial.call).is_none()
        });
        let is_lost = |marker: &str| {
            call.requests().all(|own| !own.target.contains(marker) && !own.body.contains(marker))
        };
        let has_lost_an_argument = markers(&call.arguments.to_string()).any(is_lost);
        let when = if is_of_an_omission { " when an optional argument is left out" } else { "" };
        out.trial(call, None, format!("It sends {} in {place}{when}", code(&word)))
            .severity(if place == "the path" { Error } else { Warn })
            // Else the value may be a setting that this run lacks.
            .doubt_if(word != OBJECT && !is_of_an_omission && !has_lost_an_argument)
            .evidence(format!("sent {}", facts.show(call, request)));
    }
}

/// What a language writes for a value that is missing or is no text, and where it stands.
fn junk_in(request: &BackendRequest) -> Option<(String, &'static str)> {
    let junk = |text: &str, words| {
        let text = percent_encoding::percent_decode_str(text).decode_utf8_lossy().replace('+', " ");
        if text.contains(OBJECT) {
            Some(OBJECT.to_owned())
        } else {
            among(&text, words).then_some(text)
        }
    };
    let in_path =
        request.path().split('/').find_map(|step| junk(step, "undefined None null NaN <nil>"));
    let in_query = || {
        request
            .query()
            .split('&')
            .find_map(|pair| junk(pair.split_once('=')?.1, "undefined None NaN <nil>"))
    };
    let in_body = || {
        let body = json::parse(&request.body).ok()?.value;
        json::string_values(&body).into_iter().find_map(|text| junk(text, "undefined"))
    };
    let found = [(in_path, "the path"), (in_query(), "the query"), (in_body(), "the body")];
    found.into_iter().find_map(|(word, place)| Some((word?, place)))
}
