//! The messages that are not mcpcheck's requests: its notifications, and what the server asks.

use std::time::Duration;

use serde_json::{Value, json};

use super::Session;
use crate::model::evidence::{Failure, HttpAnswer, IncidentKind, Transport};
use crate::util::json;

const LOG_MESSAGES: usize = 50;
const LOG_MESSAGE_BYTES: usize = 64 << 10;

impl Session {
    pub(super) async fn notify(&mut self, method: &str, params: Option<Value>) {
        let mut message = json!({"jsonrpc": "2.0", "method": method});
        if let Some(params) = params {
            message["params"] = params;
        }
        self.has_notified = self.transport() != Transport::Http;
        // A server may refuse a cancellation, or be too busy with the call to take it.
        let must_accept = method == "notifications/initialized";
        let patience =
            if must_accept { self.timeout } else { self.timeout.min(Duration::from_secs(1)) };
        for tries in 0.. {
            let telling = self.wire.tell(&message, self.version_header());
            let answer = tokio::time::timeout(patience, telling).await.ok().flatten();
            if !must_accept || self.transport() != Transport::Http {
                return;
            }
            match answer.clone().map(Failure::Http) {
                Some(failure) if self.backoff.after(&failure, method, tries).await => {}
                _ => return self.check_acceptance(answer),
            }
        }
    }

    fn check_acceptance(&self, answer: Option<HttpAnswer>) {
        let Some(HttpAnswer { status, body, .. }) = answer else {
            let what = "A notification gets no HTTP response";
            return self.record(IncidentKind::NotificationStatus(None), what, "");
        };
        let reply = json::parse(&body).ok().filter(|body| body.value.get("jsonrpc").is_some());
        if let Some(reply) = reply.filter(|_| status < 300) {
            self.record_notification_reply(&reply.value);
        }
        if status != 202 && status != 429 {
            let what = format!("A notification is answered with HTTP {status}, not 202");
            self.record(IncidentKind::NotificationStatus(Some(status)), what, &body);
        }
    }

    /// Takes a notification, or answers a request. Some servers ask for roots unbidden, and wait.
    pub(super) async fn serve(&mut self, message: &Value) {
        self.list_changes += usize::from(message["method"] == "notifications/tools/list_changed");
        if message["method"] == "notifications/message"
            && self.log.len() < LOG_MESSAGES
            && self.frame_size.0 <= LOG_MESSAGE_BYTES
        {
            self.log.push(message["params"]["data"].clone());
        }
        let Some(id) = message.get("id").filter(|id| !id.is_null()) else { return };
        if self.is_open && self.is_modern() {
            let what = "The server sends a request, which no client of 2026-07-28 may answer";
            return self.record(
                IncidentKind::UnbiddenRequest,
                what,
                &message["method"].to_string(),
            );
        }
        self.note_request(&message["method"]);
        let (key, value) = match message["method"].as_str() {
            _ if let Some(result) = self.fulfil(message) => ("result", result),
            Some("ping") => ("result", json!({})),
            Some("roots/list") => ("result", json!({"roots": []})),
            _ => {
                ("error", json!({"code": -32601, "message": "mcpcheck does not offer this method"}))
            }
        };
        self.wire
            .tell(&json!({"jsonrpc": "2.0", "id": id, key: value}), self.version_header())
            .await;
    }
}
