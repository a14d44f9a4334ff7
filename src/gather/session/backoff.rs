//! Waiting out an HTTP server's rate limit, or its gateway's passing failure.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crate::model::evidence::{Failure, HttpAnswer};

/// How long one run may wait in all.
const BUDGET: Duration = Duration::from_secs(90);
/// How often a request is sent again when the server says how long to wait.
const MOST_TRIES: usize = 5;
/// The pauses, in milliseconds, for a rate limit that names none, and for a gateway.
const LIMIT_PAUSES: [u64; 3] = [1_000, 2_000, 4_000];
const GATEWAY_PAUSES: [u64; 2] = [250, 1_000];

/// The time that a run has waited. Clones share it.
#[derive(Clone, Default)]
pub struct Backoff(Arc<Mutex<Duration>>);

impl Backoff {
    pub fn waited(&self) -> Duration {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits if the request that failed so is worth another try, and tells whether it is. `tries` is
    /// how often it has been sent again. A gateway may have passed a call on, so none is repeated.
    pub async fn after(&self, failure: &Failure, method: &str, tries: usize) -> bool {
        let Failure::Http(HttpAnswer { status, retry_after, .. }) = failure else { return false };
        let usual = |pauses: &[u64]| pauses.get(tries).copied().map(Duration::from_millis);
        let pause = match (status, retry_after) {
            (429 | 503, Some(asked)) => (tries < MOST_TRIES).then_some(*asked),
            (429, None) => usual(&LIMIT_PAUSES),
            (502..=504, _) if method != "tools/call" => usual(&GATEWAY_PAUSES),
            _ => None,
        };
        let Some(pause) = pause.filter(|pause| self.waited().saturating_add(*pause) <= BUDGET)
        else {
            return false;
        };
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) += pause;
        tokio::time::sleep(pause).await;
        true
    }
}
