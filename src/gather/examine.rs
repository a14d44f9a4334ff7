//! The sequence of a live audit: handshake, listings, protocol checks, probes and shutdown.

use std::collections::BTreeSet;
use std::time::Instant;

use serde_json::{Value, json};
use url::Url;

use super::protocol::{capabilities, older_era, origin};
use super::sandboxed::HeadStart;
use super::server::Server;
use super::session::{Request, listing};
use super::transport::discovery::{self, Discovery};
use super::{Options, Progress, ServerSpec, Step, probes};
use crate::model::catalog::{List, Tool};
use crate::model::evidence::{Call, Evidence, Failure, Relisting, Transport};
use crate::model::revision::MODERN;
use crate::util::secrets::is_secret_name;

pub async fn examine(
    server: &mut Server,
    evidence: &mut Evidence,
    spec: &ServerSpec,
    progress: &Progress,
) {
    let options = &spec.options;
    let head_start = HeadStart::begin(spec, &server.connector);
    // The server is started first, so that it does not wait for the search for secrets.
    let meanwhile = async {
        spec.identify(evidence);
        progress(Step::Starting);
    };
    let (opened, ()) = tokio::join!(biased; server.connector.connect(), meanwhile);
    let (session, greeting) = match opened {
        Ok(opened) => opened,
        Err(failure) => return note_failure(server, failure, evidence, options).await,
    };
    let opened = Instant::now();
    evidence.protocol_version.clone_from(&session.version);
    evidence.server = greeting.server;
    evidence.catalog.instructions = greeting.instructions;
    evidence.live.capabilities = Some(greeting.capabilities);
    evidence.live.startup = Some(greeting.startup);
    evidence.live.era_probe = server.connector.era_probe;
    server.session = Some(session);

    for list in List::ALL {
        if evidence.live.declares(list.capability()) == Some(true) {
            progress(Step::Listing(list));
            read_list(server, list, evidence).await;
        }
    }
    evidence.catalog.sort();

    progress(Step::Protocol);
    capabilities::check_basics(server, evidence, opened).await;

    evidence.probes.were_on = options.probes;
    if options.probes {
        probes::run(server, evidence, spec, head_start, progress).await;
    } else if !evidence.catalog.tools.is_empty() {
        evidence.skip("probes", "turned off");
    }

    conclude(server, evidence, options, progress).await;
}

/// The checks that may disturb the session, and its end.
async fn conclude(
    server: &mut Server,
    evidence: &mut Evidence,
    options: &Options,
    progress: &Progress,
) {
    let url = server.connector.endpoint().map(|endpoint| endpoint.url.clone());
    let has_timed_out =
        |call: &Call| matches!(call.exchange.response, Err(Failure::Timeout { .. }));
    let may_be_busy = url.is_some() && evidence.probes.calls.iter().any(has_timed_out);
    if may_be_busy {
        let reason = "the server may still have been busy with a call";
        evidence.skip("sessions, declared methods and the older protocol era", reason);
    }
    let is_recording = options.inside.as_ref().is_some_and(|own| own.is_open);
    if may_be_busy || is_recording || options.probing.only.is_some() {
        if let Some(session) = server.session.take() {
            session.close().await;
        }
    } else {
        let may_run_code = options.probes && evidence.probes.cut_short.is_none();
        capabilities::check_declared(server, evidence, may_run_code).await;
        progress(Step::Stopping);
        stop(server, evidence).await;
        check_older_era(server, evidence, options).await;
    }
    if let Some(url) = url {
        evidence.live.other_origin = origin::try_other_origin(&url, options).await;
        if options.has_credentials() {
            check_sign_in(&url, evidence, options).await;
        }
    }
}

async fn stop(server: &mut Server, evidence: &mut Evidence) {
    let connector = server.connector.clone();
    if let Some(session) = server.session().await.filter(|_| evidence.live.tool_pages > 0) {
        let request =
            Request { method: "tools/list", params: &json!({}), input_schema: &Value::Null };
        session.check_same_ids(&connector, request).await;
    }
    match server.session.take() {
        Some(session) if session.transport() == Transport::Stdio || session.is_modern() => {
            evidence.live.shutdown = session.close().await
        }
        Some(session) => session.close_with_checks(&server.connector).await,
        None => {}
    }
}

async fn check_older_era(server: &Server, evidence: &mut Evidence, options: &Options) {
    let live = &evidence.live;
    if evidence.protocol_version.as_deref() != Some(MODERN) || options.protocol.is_some() {
        return;
    }
    let has_tools = live.tool_pages > 0 && live.failure_of(List::Tools).is_none();
    if live.declares("tools") == Some(true) && !has_tools || live.own_exit.is_some() {
        evidence.skip(older_era::WHAT, "the newer one already fails");
    } else if server.connector.transport == Transport::Stdio && !options.probes {
        evidence.skip(older_era::WHAT, "it takes a second start, which comes with the probes");
    } else {
        older_era::visit(&server.connector, evidence, options.timeout).await;
    }
}

/// Says whether the server offers a sign-in that a client can find.
async fn check_sign_in(url: &Url, evidence: &mut Evidence, options: &Options) -> bool {
    if options.inside.is_some() {
        evidence.skip("the way to sign in", "the server ran in the sandbox");
        return false;
    }
    match discovery::discover(url, options.timeout).await {
        Discovery::Sound => return true,
        Discovery::Faulty(fault) => evidence.live.sign_in_fault = Some(fault),
        Discovery::NotChecked(reason) => evidence.skip("the way to sign in", reason),
        Discovery::Open => {}
    }
    false
}

/// A server that refuses the caller can still be asked where to sign in.
async fn note_failure(
    server: &Server,
    mut failure: Failure,
    evidence: &mut Evidence,
    options: &Options,
) {
    if let (Failure::Http(answer), Some(endpoint)) = (&mut failure, server.connector.endpoint())
        && answer.status == 401
    {
        let has_own_key = endpoint.url.password().is_some()
            || endpoint.url.query_pairs().any(|(name, _)| is_secret_name(&name));
        evidence.live.needs_token = !options.has_credentials() && !has_own_key;
        answer.offers_oauth |= check_sign_in(&endpoint.url, evidence, options).await;
    }
    evidence.live.connect_failure = Some(failure);
}

async fn read_list(server: &mut Server, list: List, evidence: &mut Evidence) {
    let Some(session) = server.session().await else {
        return evidence.skip(list.method(), "the server did not come back");
    };
    let mut first = listing::read(session, list).await;
    if list == List::Tools && first.is_whole {
        let second = listing::read(session, list).await;
        if second.is_whole && session.list_changes > 0 {
            // The server said that it was still adding tools.
            first = second;
            session.check_list_changes().await;
        } else if second.is_whole {
            evidence.live.relisting = difference(&first.entries, &second.entries);
        } else {
            // A rate limit that only mcpcheck's own repeat ran into is not the server's fault.
            first.failure = second.failure.filter(
                |failure| !matches!(failure, Failure::Http(answer) if answer.status == 429),
            );
        }
        evidence.live.tool_pages = first.pages;
    }
    server.recover(first.failure.as_ref()).await;
    if list != List::Tools && first.failure.take_if(|own| own.needs_more_of_the_client()).is_some()
    {
        evidence.skip(list.method(), "it asks for a capability that mcpcheck does not offer");
    }
    evidence.live.list_failures.extend(first.failure.map(|failure| (list, failure)));
    evidence.catalog.set(list, first.entries);
}

fn difference(first: &[Value], second: &[Value]) -> Option<Relisting> {
    if first == second {
        return None;
    }
    let entries = |tools: &[Value]| -> BTreeSet<_> {
        let entry = |tool: &Value| {
            let mut tool = Tool::new(tool.clone());
            tool.definition.sort_all_objects();
            (tool.name().to_owned(), crate::util::hash::digest(&[&tool.definition.to_string()]))
        };
        tools.iter().map(entry).collect()
    };
    let changed: BTreeSet<_> = entries(first)
        .symmetric_difference(&entries(second))
        .map(|(name, _)| name.clone())
        .collect();
    Some(if changed.is_empty() {
        Relisting::Reordered
    } else {
        Relisting::Changed(changed.into_iter().collect())
    })
}
