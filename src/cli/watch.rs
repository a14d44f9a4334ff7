//! `--watch`: repeats a check, and prints only when its result changes.

use std::time::Duration;

use super::console;
use super::exit::Exit;
use crate::gather::launch::reaper;
use crate::model::report::ReportedFinding;
use anyhow::Result;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Check again and again, and print only when something changes
    #[arg(long)]
    pub watch: bool,
    /// The pause between checks [default: 30s for doctor, else 2s]
    #[arg(long, value_name = "TIME", requires = "watch", value_parser = crate::model::config::duration)]
    interval: Option<Duration>,
}

/// Remembers what was last printed.
#[derive(Default)]
pub struct Last(Option<String>);

impl Last {
    /// Whether `state` and `findings` differ from last time. Timings do not count.
    pub fn differs<'a>(
        &mut self,
        state: &str,
        findings: impl IntoIterator<Item = &'a ReportedFinding>,
    ) -> bool {
        let steady = findings.into_iter().filter(|finding| !finding.timed);
        let parts = steady.flat_map(|own| {
            [
                own.fingerprint.as_str(),
                own.severity.noun(),
                own.cause.as_deref().unwrap_or_default(),
            ]
        });
        let now = crate::util::hash::digest(&Vec::from_iter(parts.chain([state])));
        self.0.replace(now.clone()) != Some(now)
    }
}

impl Args {
    /// Runs `round` once, or for ever with `--watch`. There, only a first round's error is fatal.
    pub async fn run(
        &self,
        pause: Duration,
        mut round: impl AsyncFnMut(&mut Last) -> Result<Exit>,
    ) -> Result<Exit> {
        let mut last = Last::default();
        let exit = round(&mut last).await?;
        if !self.watch {
            return Ok(exit);
        }
        console::hush();
        loop {
            if *super::signals::INTERRUPT.borrow() {
                return Ok(Exit::Failed);
            }
            drop(reaper::sweep());
            tokio::time::sleep(self.interval.unwrap_or(pause)).await;
            if let Err(error) = round(&mut last).await
                && last.differs(&format!("{error:#}"), [])
            {
                log::error!("{error:#}");
            }
        }
    }
}
