//! Whether a tool hides the failure of its backend.

use super::traffic::markers;
use crate::model::evidence::{Aim, Call, Fault, MADE_UP, Probes, Trial};
use crate::util::data::sandbox::*;
use crate::util::json;
use crate::util::text::{among, any_among, words};

impl Probes {
    pub fn trials_of<'a>(&'a self, tool: &'a str) -> impl Iterator<Item = &'a Trial> {
        self.trials.iter().filter(move |trial| trial.call.tool == tool)
    }

    /// Whether `tool` has sent a request to the stand-in.
    pub fn has_sent_requests(&self, tool: &str) -> bool {
        let calls = self.calls.iter().filter(|call| call.tool == tool);
        self.trials_of(tool).map(|trial| &trial.call).chain(calls).any(Call::has_requests)
    }

    /// The same call as `failed`, while the stand-in worked.
    fn usual<'a>(&'a self, failed: &'a Call) -> Option<&'a Call> {
        let reached = self.trials_of(&failed.tool).filter(|trial| trial.aim == Aim::Reach);
        reached.map(|trial| &trial.call).find(|call| call.arguments == failed.arguments)
    }

    /// The trials in which every request of `tool` failed, or every write, and its result was not flagged as an error.
    ///
    /// A 404 does not count, because "there is none" is a fair answer to it. Nor does a status of 200
    /// with a bad body, which most sound tools pass on.
    pub fn hidden_failures<'a>(
        &'a self,
        tool: &'a str,
    ) -> impl Iterator<Item = (Fault, &'a Trial)> {
        self.trials_of(tool).filter_map(move |trial| {
            let (Aim::Fail(fault), call) = (&trial.aim, &trial.call) else { return None };
            let has_failed = match fault {
                Fault::Status(404) | Fault::NotJson | Fault::Empty | Fault::Silent => false,
                Fault::Status(_) | Fault::Closed => call.has_requests(),
                Fault::Writes => call.requests().any(|request| !request.only_reads()),
            };
            let is_hidden = has_failed
                && call.success().is_some()
                && !self.usual(call).is_some_and(works_on_files)
                && !is_a_verdict(call, self.usual(call))
                && !relays_the_status(call, *fault)
                && !reports_each_part(call);
            is_hidden.then_some((*fault, trial))
        })
    }

    /// Whether `call` looks built to return the backend's status as data: its result has a field
    /// for the status, while another tool of the server flags the same fault with `isError`.
    pub fn returns_the_status(&self, call: &Call, fault: Fault) -> bool {
        let Fault::Status(status) = fault else { return false };
        let is_flagged = |trial: &Trial| {
            trial.aim == Aim::Fail(fault)
                && trial.call.has_requests()
                && trial.call.success().is_none()
        };
        call.answer.data.iter().flat_map(json::members).any(|(_, value)| *value == status)
            && self.trials.iter().any(is_flagged)
    }
}

/// A result of this length may speak of an error in passing.
pub const SUBSTANTIAL: usize = 300;

/// Whether the result shows that something failed, though not with `isError`.
pub fn tells_of_failure(call: &Call) -> bool {
    let text = &call.answer.text;
    call.answer.is_error()
        || text.contains(MADE_UP)
        || text.len() <= SUBSTANTIAL && TELLS_OF_FAILURE.is_match(text)
}

/// A tool that saves something of its own to a file may send a request only on the side.
fn works_on_files(call: &Call) -> bool {
    call.data_files().any(|file| !file.holds_a_reply)
}

/// For a tool that sends a request to any address that it is given, the status is the result.
fn relays_the_status(call: &Call, fault: Fault) -> bool {
    let Fault::Status(status) = fault else { return false };
    call.requests().all(|request| {
        markers(&request.host)
            .any(|marker| call.arguments.to_string().contains(&format!("://{marker}")))
    }) && call.answer.worked()
        && call.answer.text.contains(&status.to_string())
}

/// A health check has done its job when it says that the backend is down.
fn is_a_verdict(call: &Call, usual: Option<&Call>) -> bool {
    let name = words(&call.tool);
    let is_about_nothing = json::members(&call.arguments).next().is_none();
    let is_health_check = any_among(&name, HEALTH)
        || any_among(&name, CHECKS) && (any_among(&name, CONNECTIONS) || is_about_nothing);
    let fields = call.answer.data.iter().flat_map(json::members);
    let says_no = fields
        .filter(|(_, value)| **value == false)
        .any(|(key, _)| among(words(key).concat().trim_start_matches("is"), VERDICTS));
    says_no
        || is_health_check
            && (tells_of_failure(call)
                || usual.is_none_or(|usual| usual.answer.text != call.answer.text))
}

/// A tool that is given a list may say for each item how it went.
fn reports_each_part(call: &Call) -> bool {
    let lists =
        json::members(&call.arguments).map(|(_, value)| value).filter(|value| value.is_array());
    let text = &call.answer.text;
    let names_an_item =
        |list: &serde_json::Value| markers(&list.to_string()).any(|item| text.contains(item));
    let counts = crate::util::text::regex!(
        r"(?i)\b(1 (\w+ )?(failed|errors?|failures?)|(failed|errors?|failures?)\w*\W{1,4}1)\b"
    );
    !call.answer.is_error()
        && (tells_of_failure(call) || text.contains("false"))
        && lists.into_iter().any(|list| names_an_item(list) || counts.is_match(text))
}
