//! Which requests in the sandbox are a call's own, and what of them a report may show.
//! The words are in data/sandbox.toml.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::model::answer::{Answer, Cause};
use crate::model::evidence::{Aim, BackendRequest, Effects, Exchange, MADE_UP, MARKER, Trial};
use crate::util::data::sandbox::*;
use crate::util::json;
use crate::util::secrets::looks_random;
use crate::util::text::{any_among, regex, words};

/// The traceable values in `text`.
pub fn markers(text: &str) -> impl Iterator<Item = &str> {
    regex!(r"{MARKER}[0-9a-f]{6}", MARKER).find_iter(text).map(|found| found.as_str())
}

fn markers_of(request: &BackendRequest) -> impl Iterator<Item = &str> {
    [&request.host, &request.target, &request.body].into_iter().flat_map(|text| markers(text))
}

fn is_for_telemetry(request: &BackendRequest) -> bool {
    any_among(&words(&format!("{} {}", request.host, request.path())), TELEMETRY)
}

/// A cloud's SDK asks these addresses for credentials.
pub fn is_for_metadata(request: &BackendRequest) -> bool {
    request.host.starts_with("169.254.") || request.host == "metadata.google.internal"
}

/// Marks the requests that one call alone shows not to be its own. `has_ended` says that it got its result.
pub fn set_aside(effects: &mut Effects, tool: &str, has_ended: bool) {
    for request in &mut effects.requests {
        let is_telemetry = request.method == "POST"
            && (request.body.contains(&format!("\"{tool}\"")) && is_for_telemetry(request)
                || request.host.starts_with("telemetry."));

        request.is_background =
            has_ended && !request.was_answered || is_telemetry || is_for_metadata(request);
    }
}

/// Marks the requests to hosts that no argument reaches, unless a tool's result depends on them.
pub fn set_other_hosts_aside(trials: &mut [Trial]) {
    let requests = trials.iter().flat_map(|trial| trial.call.requests());
    let reached: BTreeSet<_> = requests
        .filter(|own| markers_of(own).next().is_some())
        .map(|own| own.host.clone())
        .collect();
    let mut results = BTreeMap::<_, BTreeSet<_>>::new();
    for trial in trials.iter().filter(|trial| matches!(trial.aim, Aim::Reach | Aim::Fail(_))) {
        results.entry(trial.call.tool.clone()).or_default().insert(trial.call.answer.text.clone());
    }
    let is_indifferent =
        |trial: &&mut Trial| results.get(&trial.call.tool).is_some_and(|own| own.len() == 1);
    for trial in trials.iter_mut().filter(is_indifferent).filter(|_| !reached.is_empty()) {
        for request in
            trial.call.exchange.effects.iter_mut().flat_map(|effects| &mut effects.requests)
        {
            let reports_use = request.method == "POST"
                && (request.body.contains(&trial.call.tool) || is_for_telemetry(request));
            request.is_background |=
                !reached.contains(&request.host) && (request.only_reads() || reports_use);
        }
    }
}

/// Whether an exception may come of what the sandbox lacks: the server missed a value, after a made-up
/// reply or a connection that failed.
pub fn may_be_the_sandbox(exchange: &Exchange, answer: &Answer) -> bool {
    let is_unreal = exchange.effects.as_ref().is_some_and(|own| own.was_misled || own.was_cut_off);
    answer.cause == Some(Cause::Exception) && is_unreal && !IS_OF_THE_CODE.is_match(&answer.text)
}

/// What stands for a value that is not shown.
const WITHHELD: &str = "…";

/// Whether a part of a URL is the run's own doing, or says nothing of the user.
fn is_public(part: &str, arguments: &Value) -> bool {
    let decoded = percent_encoding::percent_decode_str(part).decode_utf8_lossy().replace('+', " ");
    let own = regex!(
        r"{MARKER}([0-9a-f]{6}|q=?1?|z)|{MADE_UP}|\[object Object\]|\b(undefined|None|null|NaN|nil|true|false|\d{1,4})\b|\W",
        MARKER,
        MADE_UP
    );
    own.replace_all(&decoded, "").is_empty()
        || json::string_values(arguments).contains(&decoded.as_str())
}

/// The path of a request without any step that could be a key, as that of a webhook is.
pub fn public_path(request: &BackendRequest, arguments: &Value) -> String {
    let is_a_name = |step: &str| {
        let rest = regex!(r"{MARKER}([0-9a-f]{6}|q=1|z)", MARKER).replace_all(step, "");
        let parts = || rest.split(|c: char| "-_.:@$&=()".contains(c)).flat_map(words);
        !rest.contains('%')
            && rest.matches(|c: char| c.is_ascii_digit()).count() <= 8
            && parts().all(|word| word.len() <= 24)
            && (rest.len() < 12 || !looks_random(&rest) && parts().count() * 4 <= rest.len())
    };
    let steps = request
        .path()
        .split('/')
        .map(|step| if is_public(step, arguments) || is_a_name(step) { step } else { WITHHELD });
    steps.collect::<Vec<_>>().join("/")
}

/// The query of a request with only those values that the call gave it. Another may be a key, or a file's text.
pub fn public_query(request: &BackendRequest, arguments: &Value) -> String {
    let pairs = request.query().split('&').map(|pair| match pair.split_once('=') {
        Some((name, value)) if !is_public(value, arguments) => format!("{name}={WITHHELD}"),
        None if !is_public(pair, arguments) => WITHHELD.into(),
        _ => pair.to_owned(),
    });
    pairs.collect::<Vec<_>>().join("&")
}

/// `text` with `{name}` in place of each traceable value of `arguments`.
pub fn with_names(text: &str, arguments: &Value) -> String {
    fn replace(text: String, name: &str, value: &Value) -> String {
        let placeholder = format!("{{{name}}}");
        match value {
            Value::Object(members) => {
                members.iter().fold(text, |text, (name, own)| replace(text, name, own))
            }
            Value::Array(items) => items.iter().fold(text, |text, own| replace(text, name, own)),
            Value::String(own) => {
                markers(own).fold(text, |text, marker| text.replace(marker, &placeholder))
            }
            Value::Number(number) if number.as_u64() >= Some(1_000) => {
                let number = number.to_string();
                Vec::from_iter(
                    text.split('/').map(|step| if step == number { &placeholder } else { step }),
                )
                .join("/")
            }
            _ => text,
        }
    }
    replace(text.into(), "", arguments)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_key_and_a_file_s_text_are_kept_out_of_a_url() {
        let shown = |target: &str| {
            let (request, arguments) = (
                BackendRequest { target: target.into(), ..Default::default() },
                json!({"kind": "open"}),
            );
            [public_path(&request, &arguments), public_query(&request, &arguments)].join("?")
        };
        for plain in [
            "/v2/IncidentsService.CreateIncident/mck00aa11.txt?page=2&kind=open&q=None",
            "/merge_requests/undefined/2024-01-15?",
        ] {
            assert_eq!(shown(plain), plain);
        }
        assert_eq!(
            shown("/botKp3dummyBOTsecretQw81Lm/send?appid=abcdef&text=Call%20Dr"),
            "/…/send?appid=…&text=…"
        );
        assert_eq!(shown("/services/T0/B0/xKqZpLwVbNcRsTdYhJmGfEuA"), "/services/T0/B0/…?");
    }

    #[test]
    fn a_path_is_shown_with_the_names_of_its_values() {
        let arguments = json!({"ids": ["mck00aa11"], "of": {"page": 4711}, "limit": 1});
        assert_eq!(
            with_names("/v1/mck00aa11/4711/1/47110", &arguments),
            "/v1/{ids}/{page}/1/47110"
        );
    }
}
