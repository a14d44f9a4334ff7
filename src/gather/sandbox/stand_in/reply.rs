//! The stand-in's replies: recorded ones, described ones, made-up ones, and failures on purpose.

use std::sync::Arc;

use serde_json::{Value, json};

use super::Traffic;
use crate::gather::backend::{Backend, Reply, Request, openapi};
use crate::model::evidence::{BackendRequest, Fault, MADE_UP, ReplySource};

/// After so many requests of one call, the made-up replies are empty, so that paging comes to an end.
const PAGES: usize = 8;

/// An object with the keys that APIs use most, so that a server gets on to its next request.
pub fn record() -> Value {
    let item = json!({"id": 1, "name": MADE_UP, "title": MADE_UP});
    json!({
        "id": 1, "name": MADE_UP, "title": MADE_UP, "ok": true, "success": true,
        "access_token": MADE_UP, "token_type": "Bearer", "expires_in": 3600,
        "data": [item], "items": [item], "results": [item],
    })
}

/// The reply to the next request of `traffic`, whose source is noted in `seen`. `None` closes the connection.
pub(super) fn to(
    request: &Request,
    seen: &mut BackendRequest,
    backend: &Backend,
    traffic: &mut Traffic,
) -> Option<Reply> {
    let (script, number) = (&traffic.script, traffic.effects.request_count);
    let arguments = script.arguments.to_string();
    match script.fault {
        Some(Fault::Writes) if seen.only_reads() => {}
        Some(Fault::Writes) => return failure(Fault::Status(403), request, backend, &arguments),
        Some(fault) => return failure(fault, request, backend, &arguments),
        None => {}
    }
    let (contract, operation) =
        openapi::look_up(&backend.descriptions, request, &script.arguments).unzip();
    seen.contract = contract;
    if let Some(reply) = backend
        .recording
        .as_ref()
        .and_then(|own| own.reply(request, &arguments, &mut traffic.turns))
    {
        seen.source = ReplySource::Recording;
        return Some(reply.clone());
    }
    // A call that asks for the same thing in another way is paging.
    let is_a_page = |own: &BackendRequest| {
        (&own.method, own.path()) == (&seen.method, seen.path())
            && (&own.target, &own.body) != (&seen.target, &seen.body)
    };
    let is_asked_again = traffic.effects.requests.iter().any(is_a_page) || number >= PAGES;
    let described =
        operation.flatten().and_then(|operation| operation.reply(request, is_asked_again));
    Some(match (script.bodies.get(number).filter(|own| !own.is_null()), described) {
        (Some(body), described) => Reply::json(
            described.map(|own| own.reply.status).filter(|own| *own != 204).unwrap_or(200),
            body,
        ),
        (None, Some(described)) => {
            (seen.source, seen.described) =
                (ReplySource::Description, described.body.map(Arc::new));
            described.reply
        }
        (None, None) if number >= PAGES => Reply::json(200, &json!([])),
        (None, None) => Reply::json(200, &record()),
    })
}

/// Where there is a recording, an error is worded as the backend words it, and a bad body is a true one cut short.
fn failure(fault: Fault, request: &Request, backend: &Backend, arguments: &str) -> Option<Reply> {
    let recording = backend.recording.as_ref();
    Some(match fault {
        Fault::Closed | Fault::Silent | Fault::Writes => return None,
        Fault::Status(status)
            if let Some(reply) = recording
                .and_then(|own| own.error(&request.host, status))
                .filter(|_| status != 429) =>
        {
            reply.clone()
        }
        // Many clients look for a key `error`, and miss a failure that has only a message.
        Fault::Status(status) => {
            let mut reply =
                Reply::json(status, &json!({"message": format!("{MADE_UP}: HTTP {status}")}));
            reply.headers.extend((status == 429).then(|| ("retry-after".into(), "0".into())));
            reply
        }
        Fault::NotJson
            if let Some(whole) = recording.and_then(|own| own.success(request, arguments)) =>
        {
            Reply { body: whole.body[..whole.body.len() / 2].into(), ..whole.clone() }
        }
        Fault::NotJson => {
            Reply::new(200, "application/json", format!("<html><body>{MADE_UP}</body></html>"))
        }
        Fault::Empty => Reply::new(200, "application/json", ""),
    })
}
