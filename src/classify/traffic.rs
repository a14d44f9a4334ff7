//! Which requests in the sandbox are a call's own, and which of its arguments they hold.
//! The words are in data/sandbox.toml.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::model::answer::{Answer, Cause};
use crate::model::evidence::{Aim, BackendRequest, Effects, Exchange, MARKER, Trial};
use crate::util::data::sandbox::*;
use crate::util::text::{any_among, regex, words};

/// The traceable values in `text`.
pub fn markers(text: &str) -> impl Iterator<Item = &str> {
    regex!(r"{MARKER}[0-9a-f]{6}", MARKER).find_iter(text).map(|found| found.as_str())
}

/// `text` with another marker for each of its own. The same salt turns them back.
pub fn salted(text: &str, salt: u32) -> String {
    let other = |found: &regex::Captures| {
        format!("{MARKER}{:06x}", u32::from_str_radix(&found[1], 16).unwrap_or(0) ^ salt)
    };
    regex!(r"{MARKER}([0-9a-f]{6})", MARKER).replace_all(text, other).into_owned()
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
    answer.cause == Some(Cause::Exception) && is_unreal && !CODING_ERROR.is_match(&answer.text)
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
    fn a_path_is_shown_with_the_names_of_its_values() {
        let arguments = json!({"ids": ["mck00aa11"], "of": {"page": 4711}, "limit": 1});
        assert_eq!(
            with_names("/v1/mck00aa11/4711/1/47110", &arguments),
            "/v1/{ids}/{page}/1/47110"
        );
    }
}
