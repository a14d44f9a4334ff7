//! The stand-in's replies: made-up ones, and failures on purpose.

use http::Response;
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use serde_json::{Value, json};

use super::Script;
use crate::model::evidence::{Fault, MADE_UP};

/// After so many requests of one call, the replies are empty, so that paging comes to an end.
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

/// The reply to the request with this `number` in its call. `None` closes the connection.
pub fn to(script: &Script, number: usize, only_reads: bool) -> Option<Response<String>> {
    let json = Response::builder().header(CONTENT_TYPE, "application/json");
    let fault = match script.fault {
        Some(Fault::Writes) => (!only_reads).then_some(Fault::Status(403)),
        fault => fault,
    };
    let response = match fault {
        Some(Fault::Closed | Fault::Silent) => return None,
        // Many clients look for a key `error`, and miss a failure that has only a message.
        Some(Fault::Status(status)) => {
            let body = json!({"message": format!("{MADE_UP}: HTTP {status}")}).to_string();
            if status == 429 { json.header(RETRY_AFTER, 0) } else { json }.status(status).body(body)
        }
        Some(Fault::NotJson) => json.body(format!("<html><body>{MADE_UP}</body></html>")),
        Some(Fault::Empty) => json.body(String::new()),
        None | Some(Fault::Writes) => json.body(match script.bodies.get(number) {
            _ if number >= PAGES => "[]".into(),
            Some(body) => body.to_string(),
            None => record().to_string(),
        }),
    };
    response.ok()
}
