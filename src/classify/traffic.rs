//! What a call's requests and files in the sandbox amount to. The words are in data/sandbox.toml.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::model::answer::{Answer, Cause};
use crate::model::evidence::{
    Aim, BackendRequest, Call, Effects, Exchange, FileChange, FileChangeKind, MARKER, Trial,
};
use crate::util::data::sandbox::*;
use crate::util::json;
use crate::util::text::{among, any_among, regex, words};

/// The traceable values in `text`.
pub fn markers(text: &str) -> impl Iterator<Item = &str> {
    regex!(r"{MARKER}[0-9a-f]{6}", MARKER).find_iter(text).map(|found| found.as_str())
}

fn markers_of(request: &BackendRequest) -> impl Iterator<Item = &str> {
    [&request.host, &request.target, &request.body].into_iter().flat_map(|text| markers(text))
}

/// Marks the requests that one call alone shows not to be its own. `has_ended` says that it got its result.
pub fn set_aside(effects: &mut Effects, tool: &str, has_ended: bool) {
    for request in &mut effects.requests {
        let is_telemetry = request.method == "POST"
            && request.body.contains(&format!("\"{tool}\""))
            && any_among(&words(&format!("{} {}", request.host, request.path())), TELEMETRY);
        // A cloud's SDK asks this address for credentials.
        let is_metadata =
            request.host.starts_with("169.254.") || request.host == "metadata.google.internal";
        request.is_background = has_ended && !request.was_answered || is_telemetry || is_metadata;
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
            request.is_background |= !reached.contains(&request.host);
        }
    }
}

/// Whether a folder of this name holds only a program's own files.
pub fn is_own_folder(name: &str) -> bool {
    OWN_FOLDER.is_match(name)
}

/// Whether a file is the server's own log, cache or scratch file.
pub fn is_own_file(path: &str) -> bool {
    // git refreshes its index whenever it reads it.
    any_among(&words(path.rsplit('/').next().unwrap_or(path)), OWN_FILES)
        || path.ends_with(".git/index")
}

/// Whether an exception may come of what the sandbox lacks: the server missed a value, after a made-up
/// reply or a connection that failed.
pub fn may_be_the_sandbox(exchange: &Exchange, answer: &Answer) -> bool {
    let is_unreal = exchange.effects.as_ref().is_some_and(|own| own.was_misled || own.was_cut_off);
    answer.cause == Some(Cause::Exception) && is_unreal && !IS_OF_THE_CODE.is_match(&answer.text)
}

/// A change to the world outside the server.
#[derive(Clone, Copy)]
pub enum Write<'a> {
    Request(&'a BackendRequest),
    File(&'a FileChange),
}

/// What shows that a call changed something. A POST does not: searches, GraphQL and RPC use it. Nor does
/// a new file that no argument names, since a store may be made when it is first read.
pub fn write_in<'a>(effects: &'a Effects, arguments: &Value) -> Option<Write<'a>> {
    let mut requests = effects.own_requests().enumerate();
    let request = requests.find(|(at, request)| {
        // A query or a cursor that the call itself has made is its own to remove.
        let made_it = |earlier: &BackendRequest| {
            earlier.method == "POST"
                && earlier.path().len() > 1
                && request.path().starts_with(earlier.path())
        };
        among(&request.method, "PUT PATCH DELETE")
            && !any_among(&words(request.path()), SESSIONS)
            && !effects.own_requests().take(*at).any(made_it)
    });
    let is_named = |file: &FileChange| {
        json::string_values(arguments)
            .iter()
            .any(|value| value.len() > 3 && file.path.contains(value))
    };
    let mut files = effects.files.iter().filter(|file| !is_own_file(&file.path));
    let file = files
        .find(|file| file.kind != FileChangeKind::Created || is_named(file) && is_in_project(file));
    request.map(|(_, request)| Write::Request(request)).or(file.map(Write::File))
}

pub fn is_in_project(file: &FileChange) -> bool {
    !file.path.starts_with(['/', '~'])
}

impl Call {
    pub fn write(&self) -> Option<Write<'_>> {
        write_in(self.exchange.effects.as_ref()?, &self.arguments)
    }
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

    fn sending(requests: &[(&str, &str)]) -> Effects {
        let request = |(method, target): &(&str, &str)| BackendRequest {
            method: (*method).into(),
            target: (*target).into(),
            was_answered: true,
            ..Default::default()
        };
        Effects { requests: requests.iter().map(request).collect(), ..Default::default() }
    }

    #[test]
    fn only_a_request_that_changes_the_users_data_is_a_write() {
        let writes = |requests: &[_]| write_in(&sending(requests), &json!({})).is_some();
        assert!(writes(&[("GET", "/letters"), ("DELETE", "/letters")]));
        assert!(writes(&[("PATCH", "/letters/1")]));
        assert!(!writes(&[("POST", "/search")]));
        assert!(!writes(&[("GET", "/hosts"), ("DELETE", "/api/session")]));
        assert!(!writes(&[("POST", "/queries"), ("DELETE", "/queries/1")]));
    }

    #[test]
    fn only_a_file_that_is_not_the_servers_own_is_a_write() {
        let writes = |path: &str, kind| {
            let effects = Effects {
                files: vec![FileChange { path: path.into(), kind }],
                ..Default::default()
            };
            write_in(&effects, &json!({"out": "report"})).is_some()
        };
        assert!(writes("/tmp/shop/queue.json", FileChangeKind::Changed));
        assert!(writes("report.csv", FileChangeKind::Created));
        assert!(!writes("store.json", FileChangeKind::Created));
        assert!(!writes("server.log", FileChangeKind::Changed));
        assert!(!writes(".git/index", FileChangeKind::Changed));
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
