//! Signal handling. A first Ctrl-C asks a running audit for a partial report; any other exits at once.

use std::sync::LazyLock;
use std::time::Duration;

use tokio::sync::watch;

use super::{console, exit};
use crate::gather::Cleanup;

/// How long the partial report may take.
const GRACE: Duration = Duration::from_secs(20);

pub static INTERRUPT: LazyLock<watch::Sender<bool>> = LazyLock::new(|| watch::Sender::new(false));

async fn handle(code: i32) {
    if INTERRUPT.receiver_count() > 0 && !INTERRUPT.send_replace(true) {
        console::interrupted();
        if Cleanup::is_under_way() {
            log::info!("mcpcheck: cleaning up. Interrupt again to end at once");
        }
        tokio::time::sleep(GRACE).await;
        while Cleanup::is_under_way() {
            Cleanup::all_done().await;
            tokio::time::sleep(GRACE).await;
        }
    }
    exit::leave(code, console::interrupted)
}

pub fn watch() {
    #[cfg(unix)]
    for number in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT] {
        if let Ok(mut signal) = tokio::signal::unix::signal(number.into()) {
            tokio::spawn(async move {
                while signal.recv().await.is_some() {
                    tokio::spawn(handle(128 + number));
                }
            });
        }
    }
    #[cfg(not(unix))]
    tokio::spawn(async {
        while tokio::signal::ctrl_c().await.is_ok() {
            tokio::spawn(handle(130));
        }
    });
}
