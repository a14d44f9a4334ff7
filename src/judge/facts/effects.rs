//! What a report may show of a tool's requests and files in the sandbox.
//!
//! It shows no body and no value of the server's own, since either may hold a key or one of the user's files.

use super::reproduce::mask;
use crate::classify::traffic::{public_path, public_query, with_names};
use crate::classify::writes::is_own_file;
use crate::model::evidence::{Aim, BackendRequest, Call, Evidence, FileChange};
use crate::model::report::{RequestOutline, ToolEffects};
use crate::util::data::sandbox::STAMP;
use crate::util::secrets::Secrets;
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
                host: outline(&request.host, call, &evidence.secrets),
                path: outline(&public_path(request, &call.arguments), call, &evidence.secrets),
            };
            if !effects.requests.contains(&outline) && effects.requests.len() < MOST {
                effects.requests.push(outline);
            }
        }
        effects.files.extend(
            call.files()
                .filter(|file| !is_own_file(file))
                .map(|file| file_name(file, call, &evidence.secrets)),
        );
    }
    effects.files.sort();
    effects.files.dedup();
    effects.files.truncate(MOST);
    effects
}

/// `text` with names in place of the values that `call` was sent.
fn outline(text: &str, call: &Call, secrets: &Secrets) -> String {
    clip(&secrets.redact_all(&with_names(&mask(text, &call.exchange.links), &call.arguments)), 300)
}

/// With `*` for a time or a random part.
pub fn file_name(file: &FileChange, call: &Call, secrets: &Secrets) -> String {
    STAMP.replace_all(&outline(&file.path, call, secrets), "*").into_owned()
}

/// A request of `call` on one line, such as `GET https://api.shop.test/orders?key=…`.
pub fn request_line(request: &BackendRequest, call: &Call, secrets: &Secrets) -> String {
    let BackendRequest { method, scheme, host, .. } = request;
    let (path, query) =
        (public_path(request, &call.arguments), public_query(request, &call.arguments));
    let url = format!("{scheme}://{host}{path}{}{query}", if query.is_empty() { "" } else { "?" });
    format!("{method} {}", clip(&secrets.redact(&mask(&url, &call.exchange.links)), 300))
}
