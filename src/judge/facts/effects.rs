//! What a report may show of a tool's requests and files in the sandbox.
//!
//! It shows no body and no value of the server's own, since either may hold a key or one of the user's files.

use super::reproduce::mask;
use crate::classify::public::Public;
use crate::classify::traffic::with_names;
use crate::model::evidence::{Aim, BackendRequest, Call, Evidence, FileChange};
use crate::model::report::{RequestOutline, ToolEffects};
use crate::util::text::clip;

const MOST: usize = 20;

pub fn of_tool(evidence: &Evidence, tool: &str) -> ToolEffects {
    let probes = &evidence.probes;
    let trials = probes.trials_of(tool).filter(|trial| {
        matches!(trial.aim, Aim::Reach | Aim::Full)
            || trial.aim == Aim::Rehearsal && !trial.call.has_requests()
    });
    let calls = probes.attempts(tool).map(|(_, call)| call).chain(trials.map(|trial| &trial.call));
    let mut effects = ToolEffects::default();
    for call in calls {
        for request in call.requests() {
            let outline = RequestOutline {
                method: request.method.clone(),
                host: outline(&public(call, evidence).host(request), call, evidence),
                path: outline(&public(call, evidence).path(request), call, evidence),
            };
            if !effects.requests.contains(&outline) && effects.requests.len() < MOST {
                effects.requests.push(outline);
            }
        }
        effects.files.extend(call.data_files().map(|file| file_name(file, call, evidence)));
    }
    effects.files.sort();
    effects.files.dedup();
    effects.files.truncate(MOST);
    effects
}

pub fn public<'a>(call: &'a Call, evidence: &'a Evidence) -> Public<'a> {
    Public { vocabulary: &evidence.vocabulary, arguments: &call.arguments }
}

/// `text` with names in place of the values that `call` was sent.
fn outline(text: &str, call: &Call, evidence: &Evidence) -> String {
    let named = with_names(&mask(text, &call.exchange.links), &call.arguments);
    clip(&evidence.secrets.redact_all(&named), 300)
}

pub fn file_name(file: &FileChange, call: &Call, evidence: &Evidence) -> String {
    outline(&public(call, evidence).file(&file.path), call, evidence)
}

/// A request of `call` on one line, such as `GET https://api.shop.test/orders?key=…`.
pub fn request_line(request: &BackendRequest, call: &Call, evidence: &Evidence) -> String {
    let (BackendRequest { method, scheme, .. }, public) = (request, public(call, evidence));
    let (host, path, query) = (public.host(request), public.path(request), public.query(request));
    let url = format!("{scheme}://{host}{path}{}{query}", if query.is_empty() { "" } else { "?" });
    format!("{method} {}", clip(&evidence.secrets.redact(&mask(&url, &call.exchange.links)), 300))
}
