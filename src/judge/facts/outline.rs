//! The outline of what a tool sends and writes, which a snapshot keeps. It holds names, and no value.

use std::collections::BTreeSet;

use super::behaviour::{Aspect, fields_of};
use super::effects::{file_name, public};
use crate::classify::traffic::{markers, with_names};
use crate::model::evidence::{Aim, BackendRequest, Call, Evidence, Outcomes, Outline};
use crate::model::finding::Needs;
use crate::util::json;

/// How many entries of each kind are kept.
const MOST: usize = 40;

/// The calls in the sandbox whose values were all made up.
fn calls<'a>(evidence: &'a Evidence, tool: &'a str) -> impl Iterator<Item = &'a Call> {
    let trials =
        evidence.probes.trials_of(tool).filter(|trial| matches!(trial.aim, Aim::Reach | Aim::Full));
    let local = evidence.probes.attempts(tool).map(|(_, call)| call);
    let local = local.filter(|call| {
        call.exchange.effects.is_some()
            && call.exchange.links.is_empty()
            && !call.purpose.is_given()
    });
    local.chain(trials.map(|trial| &trial.call))
}

fn holds(request: &BackendRequest, marker: &str) -> bool {
    let headers = request.headers.iter().chain(&request.credentials).map(|(_, value)| value);
    headers
        .chain([&request.host, &request.target, &request.body])
        .any(|text| text.to_lowercase().contains(marker))
}

/// Each argument whose value could be traced, and whether it was found in a request.
fn traced(evidence: &Evidence, tool: &str) -> BTreeSet<(String, bool)> {
    let mut found = BTreeSet::new();
    for call in calls(evidence, tool).filter(|call| call.has_requests()) {
        for (name, value) in json::members(&call.arguments) {
            let text = value.to_string();
            let mut own = markers(&text).peekable();
            if own.peek().is_some() {
                found.insert((
                    name.clone(),
                    own.any(|marker| call.requests().any(|request| holds(request, marker))),
                ));
            }
        }
    }
    found
}

/// What became of each tool, with its outline if it ran in the sandbox.
pub fn with_outcomes(evidence: &Evidence) -> Outcomes {
    let mut outcomes = evidence.outcomes();
    for (tool, outcome) in outcomes.iter_mut().filter(|_| evidence.has(Needs::Sandbox)) {
        outcome.outline = of(evidence, tool);
    }
    outcomes
}

fn of(evidence: &Evidence, tool: &str) -> Outline {
    let mut outline = Outline::default();
    for call in calls(evidence, tool) {
        let (sent, public) = (call.arguments.to_string(), public(call, evidence));
        // Whichever tool is called first also signs in, so only the requests that are surely its own are kept.
        let mut requests: Vec<_> =
            call.requests().filter(|own| markers(&sent).any(|marker| holds(own, marker))).collect();
        requests.extend(call.requests().last());
        for request in requests {
            let path = with_names(&public.path(request), &call.arguments);
            outline.requests.insert(format!("{} {path}", request.method));
            outline.fields.extend(fields_of(request).into_iter().filter_map(|(aspect, _)| {
                let (Aspect::Query(name) | Aspect::Body(name)) = aspect else { return None };
                public.name(name.split(['.', '[']).next().filter(|own| !own.is_empty())?)
            }));
        }
        let files = call.data_files().map(|file| file_name(file, call, evidence));
        // Another path is of this machine, and may hold the user's name.
        outline.files.extend(files.filter(|name| !name.starts_with('/')));
    }
    outline.arguments = traced(evidence, tool)
        .into_iter()
        .filter(|(_, is_found)| *is_found)
        .map(|(name, _)| name)
        .collect();
    for names in [&mut outline.requests, &mut outline.files] {
        *names = std::mem::take(names).into_iter().take(MOST).collect();
    }
    outline
}

/// The arguments that reached a request in `before`, and now reach none. One whose field is still sent may only be encoded.
pub fn dropped(before: &Outline, now: &Outline, evidence: &Evidence, tool: &str) -> Vec<String> {
    let has_lost_a_place = !before.fields.is_subset(&now.fields) || before.requests != now.requests;
    let untraced = traced(evidence, tool)
        .into_iter()
        .map(|(name, _)| name)
        .filter(|name| !now.arguments.contains(name));
    untraced.filter(|name| before.arguments.contains(name) && has_lost_a_place).collect()
}
