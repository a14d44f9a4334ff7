//! What a report may show of a tool's requests and files in the sandbox.
//!
//! It shows no body, which may hold one of the user's files, and no credential.

use super::reproduce::mask;
use crate::classify::traffic::{is_own_file, with_names};
use crate::model::evidence::{Aim, BackendRequest, Call, Evidence};
use crate::model::report::{RequestOutline, ToolEffects};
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
        let show = |text: &str| {
            evidence.secrets.redact_all(&with_names(
                &mask(&clip(text, 500), &call.exchange.links),
                &call.arguments,
            ))
        };
        for request in call.requests() {
            let path = request.without_credentials(request.path());
            let outline = RequestOutline {
                method: request.method.clone(),
                host: show(&request.host),
                path: show(&path),
            };
            if !effects.requests.contains(&outline) && effects.requests.len() < MOST {
                effects.requests.push(outline);
            }
        }
        effects.files.extend(
            call.files().filter(|file| !is_own_file(&file.path)).map(|file| show(&file.path)),
        );
    }
    effects.files.sort();
    effects.files.dedup();
    effects.files.truncate(MOST);
    effects
}

/// A request of `call` on one line, such as `GET https://api.shop.test/orders?key=[redacted]`.
pub fn request_line(request: &BackendRequest, call: &Call, secrets: &Secrets) -> String {
    format!("{} {}", request.method, clip(&mask(&request.url(secrets), &call.exchange.links), 300))
}
