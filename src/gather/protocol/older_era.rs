//! The backward-compatibility check: connects to a 2026-07-28 server as an older client does, with
//! `initialize`, because most clients in use still do.

use std::time::Duration;

use serde_json::json;

use crate::gather::session::connect::Connector;
use crate::gather::session::{Request, Session, listing};
use crate::model::catalog::{List, Tool};
use crate::model::evidence::{Evidence, Failure, OlderEra, Shutdown, Transport};

pub const WHAT: &str = "the older protocol era";
const REPEATED_CALLS: usize = 3;

/// A stdio server must have been stopped first.
pub async fn visit(connector: &Connector, evidence: &mut Evidence, timeout: Duration) {
    evidence.live.incidents_before_older_era = Some(connector.incidents.count());
    let mut connector = connector.of_older_era();
    let limit = timeout + evidence.live.startup.unwrap_or_default() * 2;
    let (mut session, greeting) = match connector.attempt(limit).await {
        Ok(opened) => opened,
        Err(failure) if is_refusal(&failure) => {
            return evidence.live.older_era = Some(OlderEra::Refused(failure));
        }
        Err(failure) => return evidence.skip(WHAT, failure.summary()),
    };
    let mut tools = listing::Listing::default();
    for list in List::ALL {
        let is_declared = !greeting.capabilities[list.capability()].is_null();
        if is_declared && tools.failure.is_none() && evidence.live.failure_of(list).is_none() {
            let listed = listing::read(&mut session, list).await;
            if list == List::Tools {
                tools = listed;
            }
        }
    }
    match tools.failure {
        Some(failure) if failure.is_about_access() => evidence.skip(WHAT, failure.summary()),
        Some(failure) => evidence.live.older_era = Some(OlderEra::ListFails(failure)),
        None => {
            repeat_calls(&mut session, evidence).await;
            let tools = tools.entries.into_iter().map(Tool::new).collect();
            evidence.live.older_era = Some(OlderEra::Lists(tools));
        }
    }
    match (session.transport(), evidence.live.shutdown) {
        (Transport::Stdio, Some(Shutdown::EndOfInput)) => _ = session.close().await,
        (Transport::Stdio, _) => session.abandon().await,
        _ => session.close_with_checks(&connector).await,
    }
}

/// Whether the server said no, as against failing for some other reason.
fn is_refusal(failure: &Failure) -> bool {
    matches!(failure, Failure::Rpc(_) | Failure::Http(_) | Failure::Unusable(_))
        && !failure.is_about_access()
        && failure.http_status().is_none_or(|status| status < 500)
}

/// Repeats read-only calls whose `structuredContent` only the newer era allows.
async fn repeat_calls(session: &mut Session, evidence: &Evidence) {
    let is_at_risk = |result: &serde_json::Value| {
        result.get("structuredContent").is_some_and(|own| !own.is_object())
    };
    let readers = evidence.catalog.tools.iter().filter(|tool| tool.is_read_only());
    let calls = readers.filter_map(|tool| {
        let mut own = evidence.probes.calls.iter().filter(|call| call.tool == tool.name());
        Some((tool, own.find(|call| call.success().is_some_and(is_at_risk))?))
    });
    for (tool, call) in calls.take(REPEATED_CALLS).collect::<Vec<_>>() {
        let params = &json!({"name": call.tool, "arguments": call.arguments});
        let request = Request { method: "tools/call", params, input_schema: tool.input_schema() };
        if session.ask(request).await.is_err() {
            return;
        }
    }
}
