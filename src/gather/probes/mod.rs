//! Finding out whether the tools work. docs/probes.md tells the order of the calls.

mod arguments;
mod entries;
mod executor;
mod experiments;
pub(super) mod for_llm;
mod given;
mod harmless;
mod harvest;
mod link;
mod pattern;
mod plain_files;
pub mod plan;
mod pool;
mod retry;
mod safety;
mod slots;
mod statements;
mod variations;

use self::executor::{Executor, Order};
pub use self::given::Single;
use self::plan::Plan;
use self::pool::Pool;
pub use self::safety::{Writes, objection};
use super::server::Server;
use super::{Options, Progress, Step};
use crate::model::config;
use crate::model::evidence::{Call, Evidence, Purpose, State};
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
    let completes = evidence.live.declares("completions") == Some(true);
    let mut pool = Pool::in_folder(&evidence.live.cwd);
    let executor = &mut Executor::new(
        server,
        settings,
        &evidence.secrets,
        &catalog.tools,
        &mut evidence.probes,
    );
    if let Some(single) = &settings.only {
        return given::run_single(executor, catalog, single).await;
    }
    given::run_probes(executor, settings).await;
    for (index, scenario) in settings.scenarios.iter().enumerate() {
        given::run_scenario(executor, index, scenario, &options.stop).await;
        if options.stop.reached().is_some() {
            // The caller ends the run, now that the scenario has cleaned up.
            return std::future::pending().await;
        }
    }
    let plans = first_calls(executor, progress).await;
    let readers: Vec<_> =
        plans.iter().filter(|plan| objection(plan.tool, false).is_none()).collect();
    entries::learn(executor, catalog, completes, &mut pool).await;
    link::run(executor, &readers, &mut pool, progress).await;
    for (index, plan) in plans.iter().enumerate() {
        progress(Step::Probing { tool: plan.tool.name(), number: index + 1, total: plans.len() });
        invalid_calls(executor, plan).await;
    }
    progress(Step::Fetching);
    entries::run(executor, catalog, &pool).await;
    experiments::run(executor, &readers, &pool, progress).await;
}

/// Calls each tool that may be called with the plainest valid arguments, and gives its plan.
async fn first_calls<'a>(executor: &mut Executor<'a>, progress: &Progress) -> Vec<Plan<'a>> {
    let (tools, mut plans) = (executor.tools, Vec::new());
    for (index, tool) in tools.iter().enumerate() {
        let outcome = match executor.objection(tool, false).map_or_else(|| plan::new(tool), Err) {
            Ok(plan) => {
                progress(Step::Probing {
                    tool: tool.name(),
                    number: index + 1,
                    total: tools.len(),
                });
                let called =
                    executor.call(Order::new(tool, Purpose::Valid, plan.valid.clone())).await;
                called.map(|_| plans.push(plan))
            }
            Err(reason) => Err(reason),
        };
        if let Err(reason) = outcome {
            executor.record.skipped.insert(tool.name().to_owned(), reason);
        }
    }
    plans
}

async fn invalid_calls(executor: &mut Executor<'_>, plan: &Plan<'_>) {
    // A tool that crashes or hangs on valid arguments has shown enough.
    let has_given_out = |state| matches!(state, State::Crashed | State::Hung | State::Undecided);
    if has_given_out(executor.record.outcome(plan.tool.name()).state) {
        return;
    }
    for (purpose, arguments) in plan.invalid.clone() {
        let made = executor.call(Order::new(plan.tool, purpose, arguments)).await;
        if !made.is_ok_and(|index| executor.record.calls[index].state() != State::Undecided) {
            return;
        }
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
    match &call.outcome {
        Ok(result) => result.get("inputRequests").is_some(),
        Err(failure) => failure.needs_more_of_the_client(),
    }
}
