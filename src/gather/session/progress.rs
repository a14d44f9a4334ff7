//! Progress tokens, and what a server owes them.

use std::collections::HashMap;

use serde_json::Value;

use super::Session;
use crate::model::evidence::IncidentKind;

/// A token differs from its request's id, so that a server which takes one for the other is seen.
const OFFSET: u64 = 7_000_000;

/// The latest progress of each request that has a token, by the request's id.
pub type Tokens = HashMap<u64, Option<f64>>;

impl Session {
    /// The token for the next request.
    pub(super) fn next_token(&mut self) -> u64 {
        self.tokens.insert(self.last_id + 1, None);
        self.last_id + 1 + OFFSET
    }

    /// Checks a notification of progress, and says whether it is about the request `id`.
    pub(super) fn take_progress(&mut self, params: &Value, id: u64) -> bool {
        let token = &params["progressToken"];
        let number = token.as_f64().filter(|own| own.fract() == 0.0).map(|own| own as u64);
        let owner = number.and_then(|token| token.checked_sub(OFFSET));
        let Some(latest) = owner.and_then(|owner| self.tokens.get_mut(&owner)) else {
            let what = "The server reports progress under a token that the client did not send";
            self.record(IncidentKind::UnknownProgressToken, what, "");
            return false;
        };
        let now = params["progress"].as_f64();
        if std::mem::replace(latest, now).zip(now).is_some_and(|(before, now)| now <= before) {
            self.record(
                IncidentKind::StalledProgress,
                "The progress of a call does not increase",
                "",
            );
        }
        owner == Some(id)
    }
}
