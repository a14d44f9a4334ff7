//! Sessions over HTTP, before 2026-07-28: renewing one that is over, and what a server owes them.

use serde_json::{Value, json};

use super::connect::{self, Connector};
use super::{Incidents, Session};
use crate::model::evidence::{Failure, HttpAnswer, IncidentKind};

/// Well formed, for the servers that check that first.
const UNKNOWN_SESSION: &str = "00000000-0000-4000-8000-000000000000";

impl Session {
    /// If `failure` says that the session is over, opens another and sends request `id` again.
    pub(super) async fn renew_after(&mut self, failure: &Failure, id: u64) -> bool {
        // Some servers answer an unknown method with 404 too.
        let is_over = failure.http_status() == Some(404) && failure.code() != Some(-32601);
        let latest = self.latest.take().filter(|(message, _)| message["id"] == id && is_over);
        let (Some((message, headers)), Some(revision)) = (latest, self.version.clone()) else {
            return false;
        };
        if !self.wire.as_http().is_some_and(|http| http.drop_session()) {
            return false;
        }
        let hello = self.send_as_is(
            "initialize",
            connect::initialize_params(&revision, self.offer.as_ref()),
            Vec::new(),
        );
        let Ok(result) = self.await_reply(hello).await else { return false };
        connect::accept_legacy(self, &result).await;
        self.unanswered.insert(id);
        self.wire.request(id, &message, headers);
        true
    }

    pub(super) fn check_session_id(&mut self) {
        let Some(id) = self.wire.as_http().and_then(|http| http.session_id()) else { return };
        if !id.as_bytes().iter().all(u8::is_ascii_graphic) {
            let kind = IncidentKind::SessionId { is_ascii: id.as_bytes().is_ascii() };
            self.record(kind, "The session id holds characters other than visible ASCII", "");
        }
    }

    /// Ends the session, and on the way sees how the server takes a second one and a stale one.
    pub async fn close_with_checks(mut self, connector: &Connector) {
        if self.is_answering().await {
            self.check_second_session(connector).await;
            self.check_stale_sessions().await;
        }
        self.close().await;
    }

    /// Whether a ping gets a reply of any kind in this very session.
    async fn is_answering(&mut self) -> bool {
        let id = self.send("ping", json!({}), &Value::Null);
        match self.await_reply(id).await {
            Ok(_) => true,
            Err(failure) => failure.code() == Some(-32601),
        }
    }

    async fn check_second_session(&mut self, connector: &Connector) {
        // Its other faults are those of the first session.
        match connector.sibling(Incidents::default()).attempt(self.timeout).await {
            Ok((second, _)) => {
                let id = self.send("ping", json!({}), &Value::Null);
                let is_cut_off =
                    |own: &Failure| own.code() != Some(-32601) && !own.is_about_access();
                if let Some(failure) = self.await_reply(id).await.err().filter(is_cut_off) {
                    let what = "Once a second client connects, the first is no longer served";
                    self.record(IncidentKind::SecondSession, what, &failure.output());
                }
                second.close().await;
            }
            Err(failure) if failure.is_about_access() => {}
            Err(failure) => {
                let what = format!("A second client cannot connect: {}", failure.summary());
                self.record(IncidentKind::SecondSession, what, &failure.output());
            }
        }
    }

    async fn check_stale_sessions(&mut self) {
        let (headers, timeout) = (self.version_header(), self.timeout);
        let ping = json!({"jsonrpc": "2.0", "id": self.last_id + 1, "method": "ping"});
        let Some(http) = self.wire.as_http() else { return };
        let Some(own) = http.session_id() else { return };
        let unknown = reqwest::header::HeaderValue::from_static(UNKNOWN_SESSION);
        let unknown = http.post_in(&unknown, &ping, headers.clone(), timeout).await;
        let ended = if http.end_session(headers.clone()).await {
            http.post_in(&own, &ping, headers, timeout).await
        } else {
            None
        };
        let is_misleading = |answer: &&HttpAnswer| {
            !is_served(answer) && !matches!(answer.status, 401 | 403 | 404 | 429)
        };
        let misleading = [("unknown", &unknown), ("ended", &ended)]
            .into_iter()
            .find_map(|(which, answer)| Some((which, answer.as_ref().filter(is_misleading)?)));
        if let Some((which, HttpAnswer { status, body, .. })) = misleading {
            let what = format!("A request in an {which} session gets HTTP {status}, not 404");
            self.record(IncidentKind::StaleSession, what, body);
        } else if ended.as_ref().is_some_and(is_served) {
            self.record(IncidentKind::UndyingSession, "A session is still served after DELETE", "");
        }
    }
}

/// Whether a ping reached the server's methods.
fn is_served(answer: &HttpAnswer) -> bool {
    answer.status < 300 && ["\"result\"", "-32601"].iter().any(|mark| answer.body.contains(mark))
}
