//! `mcpcheck record`: runs the read-only probes against the real backend, and saves its replies.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::options::AuditOptions;
use super::server::{examine, listing_failure};
use super::settings;
use crate::gather::backend::har::{self, Recording, Scrubber};
use crate::gather::backend::recorder::Recorder;
use crate::gather::launch::describe_failure;
use crate::model::config::SandboxMode;
use crate::model::evidence::{NEEDS_A_BACKEND, State};
use crate::util::files;

const FILE_NAME: &str = "mcpcheck.har";

pub struct Recorded {
    pub path: PathBuf,
    /// Whether audits use it with no flag.
    pub is_configured: bool,
    pub exchanges: usize,
    /// The tools that were called for real, and those of them that did not work.
    pub called: Vec<String>,
    pub failed: Vec<String>,
}

/// Why a call of the config's was skipped. One that lacked a backend was not allowed to reach the real one.
fn why_skipped(reason: &str) -> &str {
    match reason {
        NEEDS_A_BACKEND => "it may write. Pass --allow-listed-writes to make it for real",
        _ => reason,
    }
}

/// The outer error is of usage. The inner one says why nothing was saved.
pub async fn run(mut args: AuditOptions) -> Result<Result<Recorded, String>> {
    if args.server.allow_write
        || args.server.no_probes
        || args.server.sandbox.is_some_and(|own| own == SandboxMode::Off)
    {
        bail!(
            "record makes the read-only probes and the config's own calls, each after a try in the sandbox. It takes none of --allow-write, --no-probes and --sandbox off"
        );
    }
    let mut config = settings::config(args.report.config.as_deref())?;
    let configured = config.backend.recording.take();
    let configured = settings::from_config(&config, configured.as_ref());
    let path = args.server.recording.take().or(configured.clone()).unwrap_or(FILE_NAME.into());
    let earlier = match path
        .metadata()
        .is_ok_and(|about| about.len() > 0)
        .then(|| files::read_text(&path))
        .transpose()?
    {
        Some(text) if !har::is_own(&text) => bail!(
            "{} is not a recording of mcpcheck's. Choose another name, or delete that file",
            path.display()
        ),
        _ => Recording::read(&path).unwrap_or_default(),
    };
    let mut spec = settings::spec(&args, &config)?;
    (spec.options.sandbox.mode, spec.options.probes) = (SandboxMode::Auto, true);
    spec.options.stop.interrupt.clone_from(&args.interrupt);
    let recorder = Arc::new(Recorder::new(args.server.allow_listed_writes));
    let evidence =
        examine(&spec.recorded_by(recorder.clone()).await?, &args.auth, args.indicator).await?;
    let state = std::mem::take(&mut *recorder.state());
    state
        .problems
        .iter()
        .for_each(|problem| log::warn!("{}", evidence.secrets.redact_all(problem)));
    if let Some(failure) = listing_failure(&evidence) {
        return Ok(Err(format!("{:#}", describe_failure(failure, &evidence.secrets))));
    } else if let Some(stopped) = evidence.stopped {
        return Ok(Err(stopped.reason().into()));
    } else if !state.entries.iter().any(|entry| entry.reply.status < 400) {
        return Ok(Err(match state.entries.first() {
            Some(entry) => format!(
                "the backend refused every request, the first with HTTP {}. Check the server's credentials",
                entry.reply.status
            ),
            None if state.problems.is_empty() => {
                "no tool that is marked read-only sent an HTTP request".into()
            }
            None => "the backend could not be reached".into(),
        }));
    }
    let scrubber = Scrubber::new(evidence.secrets.clone(), &state.entries);
    let entries: Vec<_> = state.entries.iter().filter_map(|entry| scrubber.clean(entry)).collect();
    if entries.len() < state.entries.len() {
        log::warn!("some exchanges are left out, because a secret could not be taken out of them");
    }
    let probes = &evidence.probes;
    for (index, reason) in &probes.skipped_probes {
        log::warn!("the config's probe {} was not made: {}", index + 1, why_skipped(reason));
    }
    for ((index, _), reason) in &probes.skipped_steps {
        log::warn!("the config's scenario {} was not run: {}", index + 1, why_skipped(reason));
    }
    let recording = Recording::of_run(
        entries,
        &earlier,
        &String::from_iter(probes.calls.iter().map(|call| call.arguments.to_string())),
    );
    files::write(&path, &recording.to_text())?;
    let names = evidence.catalog.tools.iter().map(|tool| tool.name());
    let called: Vec<_> = names
        .filter(|name| probes.attempts(name).any(|(_, call)| call.exchange.effects.is_none()))
        .map(String::from)
        .collect();
    let failed =
        called.iter().filter(|name| probes.outcome(name).state != State::Worked).cloned().collect();
    Ok(Ok(Recorded {
        is_configured: configured.as_ref() == Some(&path),
        path,
        exchanges: recording.len(),
        called,
        failed,
    }))
}
