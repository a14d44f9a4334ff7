//! The probe engine, which calls the tools to see whether they work. docs/architecture.md has its design.

mod arguments;
mod executor;
pub(super) mod for_llm;
mod harmless;
mod harvest;
mod parameters;
mod pattern;
mod phases;
mod plain_files;
pub mod plan;
mod policy;
mod pool;
mod retry;
mod statements;
mod variations;

use self::executor::Executor;
pub use self::phases::configured::Single;
use self::phases::{Engine, PHASES, configured};
pub use self::policy::{Writes, objection};
use self::pool::Pool;
use super::server::Server;
use super::{Options, Progress};
use crate::model::config;
use crate::model::evidence::{Call, Evidence, State};
use crate::model::scenario::Scenario;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub writes: Writes,
    /// The config's own probes and scenarios. The caps do not count their calls.
    pub declared: Vec<config::Probe>,
    pub scenarios: Vec<Scenario>,
    pub max_calls: Option<usize>,
    pub max_calls_per_tool: Option<usize>,
    /// The one request to make, in place of all the probes.
    pub only: Option<Single>,
}

/// Writes each call into `evidence` as it is made, so a run that is stopped loses none.
pub(super) async fn run(
    server: &mut Server,
    evidence: &mut Evidence,
    options: &Options,
    progress: &Progress,
) {
    let (settings, catalog) = (&options.probing, &evidence.catalog);
    let mut executor =
        Executor::new(server, settings, &evidence.secrets, &catalog.tools, &mut evidence.probes);
    if let Some(single) = &settings.only {
        return configured::run_single(&mut executor, catalog, single).await;
    }
    let mut engine = Engine {
        executor,
        settings,
        catalog,
        has_completions: evidence.live.declares("completions") == Some(true),
        stop: &options.stop,
        progress,
        pool: Pool::in_folder(&evidence.live.cwd),
        plans: Vec::new(),
    };
    for phase in PHASES {
        engine.run(phase).await;
    }
}

/// Lists what the probes left unchecked.
pub(super) fn account(evidence: &mut Evidence) {
    let probes = &evidence.probes;
    let ended = evidence.stopped.map(|stopped| stopped.reason()).or(probes.cut_short);
    let gaps = evidence.catalog.tools.iter().filter_map(|tool| {
        let name = tool.name();
        match probes.outcome(name).state {
            State::Worked => None,
            State::Skipped => {
                Some((format!("probes: {name}"), probes.skipped.get(name).copied().or(ended)?))
            }
            _ if probes.attempts(name).any(|(_, call)| needs_the_client(call)) => Some((
                format!("successful result: {name}"),
                "it asks for the user's input or for a capability that mcpcheck does not offer",
            )),
            _ => Some((
                format!("successful result: {name}"),
                "no call succeeded, so its output was not checked",
            )),
        }
    });
    let gaps: Vec<_> =
        gaps.chain(probes.cut_short.map(|reason| ("further probes".to_owned(), reason))).collect();
    gaps.into_iter().for_each(|(what, reason)| evidence.skip(what, reason));
}

fn needs_the_client(call: &Call) -> bool {
    match &call.exchange.response {
        Ok(result) => result.get("inputRequests").is_some(),
        Err(failure) => failure.needs_more_of_the_client(),
    }
}
