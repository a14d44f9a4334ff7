//! Cancellation: a deadline or a signal ends a run early, and the evidence so far is kept.

use std::sync::LazyLock;

use tokio::sync::watch;
use tokio::time::Instant;

use crate::model::catalog::List;
use crate::model::evidence::{Evidence, Failure, Stopped};

#[derive(Clone, Debug, Default)]
pub struct Stop {
    pub deadline: Option<Instant>,
    /// Becomes true on a signal. Its owner can tell from its receivers whether a run would heed it.
    pub interrupt: Option<watch::Sender<bool>>,
}

/// How many clean-ups are under way.
static CLEANUPS: LazyLock<watch::Sender<usize>> = LazyLock::new(|| watch::Sender::new(0));

/// Work that undoes what a run did. While one is held, only a second signal ends the run.
pub struct Cleanup(());

impl Cleanup {
    pub fn begin() -> Self {
        CLEANUPS.send_modify(|count| *count += 1);
        Self(())
    }

    pub fn is_under_way() -> bool {
        *CLEANUPS.borrow() > 0
    }

    /// Completes when none is under way.
    pub async fn all_done() {
        drop(CLEANUPS.subscribe().wait_for(|count| *count == 0).await);
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        CLEANUPS.send_modify(|count| *count -= 1);
    }
}

impl Stop {
    /// Why the run is to end, if it is.
    pub fn reached(&self) -> Option<Stopped> {
        if self.interrupt.as_ref().is_some_and(|sender| *sender.borrow()) {
            Some(Stopped::Interrupted)
        } else {
            self.deadline.filter(|deadline| *deadline <= Instant::now()).map(|_| Stopped::OutOfTime)
        }
    }

    /// Runs `work`, unless the run ends first.
    pub async fn or<T>(
        &self,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        tokio::select! {
            biased;
            stopped = self.wait() => Err(Failure::Unusable(stopped.reason().into())),
            outcome = work => outcome,
        }
    }

    /// Completes when the run is to end.
    pub async fn wait(&self) -> Stopped {
        let deadline = async {
            match self.deadline {
                Some(deadline) => tokio::time::sleep_until(deadline).await,
                None => std::future::pending().await,
            }
        };
        let interrupt = async {
            match &self.interrupt {
                Some(sender) => drop(sender.subscribe().wait_for(|is_set| *is_set).await),
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            () = deadline => Stopped::OutOfTime,
            () = interrupt => Stopped::Interrupted,
        }
    }
}

/// Notes that the run was stopped. A server that had not listed its tools by then was not audited.
pub fn note(evidence: &mut Evidence, stopped: Stopped) {
    let failure = Failure::Unusable(stopped.reason().into());
    match evidence.live.declares("tools") {
        None if evidence.live.connect_failure.is_none() => {
            evidence.live.connect_failure = Some(failure)
        }
        Some(true) if evidence.catalog.tools.is_empty() => {
            evidence.live.list_failures.push((List::Tools, failure))
        }
        _ => {}
    }
    evidence.catalog.sort();
    evidence.skip("the rest of the audit", stopped.reason());
    evidence.stopped = Some(stopped);
}
