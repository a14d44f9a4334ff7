//! Input that a server must live through: a line that is not JSON, a large request, and a second client.

use std::time::Duration;

use serde_json::{Value, json};

use super::connect::Connector;
use super::{Incidents, Request, Session};
use crate::model::evidence::{Failure, IncidentKind, Transport};

/// Twice what Express takes by default, and far less than a model can write.
const LARGE_BYTES: usize = 200 << 10;
/// How long a server that answers at once is waited for.
const PATIENCE: Duration = Duration::from_secs(2);
const ROUNDS: usize = 3;

impl Session {
    /// A request that every server of the era answers, and whose result has no `tools` and no `content`.
    fn send_greeting(&mut self) -> u64 {
        let method = if self.is_modern() { "server/discover" } else { "ping" };
        self.send(method, json!({}), &Value::Null)
    }

    /// `None` if `tools/list` gets a result.
    async fn failure_to_list(&mut self, params: Value, patience: Duration) -> Option<Failure> {
        let usual = self.timeout;
        self.timeout = usual.min(patience);
        let failure = self.request("tools/list", params).await.err();
        self.timeout = usual;
        failure
    }

    /// How the server failed after a line that is not JSON, if it did.
    pub async fn send_bad_line(&mut self) -> Option<Failure> {
        let started = std::time::Instant::now();
        if self.transport() != Transport::Stdio
            || self.failure_to_list(json!({}), self.timeout).await.is_some()
        {
            return None;
        }
        let patience = PATIENCE + 5 * started.elapsed();
        // The parse error that comes back has no id, and is no reply to the next request.
        let incidents = std::mem::take(&mut self.incidents);
        self.has_notified = true;
        self.wire.send_line("this line is not JSON");
        let mut failure = self.failure_to_list(json!({}), patience).await;
        // A server may answer what it had read already, and only then stop.
        if failure.is_none() {
            failure = self.failure_to_list(json!({}), patience).await;
        }
        self.incidents = incidents;
        failure
    }

    /// How the server failed on a large request, if it did.
    pub async fn send_large_request(&mut self) -> Option<Failure> {
        let padded = |bytes| json!({"_meta": {"mcpcheck/padding": "a".repeat(bytes)}});
        if self.failure_to_list(padded(1), self.timeout).await.is_some() {
            return None;
        }
        self.failure_to_list(padded(LARGE_BYTES), self.timeout)
            .await
            .filter(|own| !own.is_about_access())
    }

    /// Makes `request` while another client of an HTTP server makes a different one with the same id.
    pub async fn check_same_ids(&mut self, connector: &Connector, request: Request<'_>) {
        if self.transport() == Transport::Stdio {
            return;
        }
        let Ok((mut other, _)) =
            connector.sibling(Incidents::default()).attempt(self.timeout).await
        else {
            return;
        };
        let is_first_s = |result: &Value| result.get("tools").or(result.get("content")).is_some();
        for _ in 0..ROUNDS {
            let latest = self.last_id.max(other.last_id);
            (self.last_id, other.last_id) = (latest, latest);
            let first = self.send(request.method, request.params.clone(), request.input_schema);
            let second = other.send_greeting();
            let (first, second) = tokio::join!(self.await_reply(first), other.await_reply(second));
            let is_the_other_s = |result: &Value| second.as_ref().is_ok_and(|own| own == result);
            if second.as_ref().is_ok_and(is_first_s)
                || first.as_ref().is_ok_and(|own| !is_first_s(own) && is_the_other_s(own))
            {
                let what =
                    "Of two clients that use the same request id, one gets the other's result";
                self.record(IncidentKind::CrossedReplies, what, "");
                break;
            } else if let (Err(Failure::Timeout { .. }), Ok(_))
            | (Ok(_), Err(Failure::Timeout { .. })) = (&first, &second)
            {
                // With ids that differ, the same two requests must both be answered.
                other.last_id += 1_000;
                let first = self.send(request.method, request.params.clone(), request.input_schema);
                let second = other.send_greeting();
                if let (Ok(_), Ok(_)) =
                    tokio::join!(self.await_reply(first), other.await_reply(second))
                {
                    let what = "Of two clients that use the same request id, one gets no reply";
                    self.record(IncidentKind::CrossedReplies, what, "");
                }
                break;
            } else if first.is_err() || second.is_err() {
                break;
            }
        }
        other.close().await;
    }

    /// Notes a server that announces a change whenever it is listed, as it has done at least once.
    pub async fn check_list_changes(&mut self) {
        let mut listed = None;
        for _ in 0..ROUNDS {
            let before = self.list_changes;
            let Ok(result) = self.request("tools/list", json!({})).await else { return };
            if self.list_changes == before {
                self.idle(Duration::from_millis(100)).await;
            }
            if self.list_changes == before
                || *listed.get_or_insert_with(|| result["tools"].clone()) != result["tools"]
            {
                return;
            }
        }
        let what = "Each `tools/list` sets off `notifications/tools/list_changed`, and nothing has changed";
        self.record(IncidentKind::ListChangedLoop, what, "");
    }
}
