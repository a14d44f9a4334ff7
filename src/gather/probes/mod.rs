//! The probe engine, which calls the tools to see whether they work. docs/architecture.md has its design.

mod arguments;
mod delivery;
mod executor;
pub(super) mod for_llm;
mod forms;
mod harmless;
mod harvest;
mod parameters;
pub mod pattern;
mod phases;
mod places;
mod plain_files;
pub mod plan;
mod policy;
mod pool;
pub mod replay;
mod retry;
mod stateful;
pub mod statements;
mod sweep;
mod variations;

use self::executor::Executor;
pub use self::phases::configured::Single;
use self::phases::{Engine, PHASES, Phase, RECORDED_PHASES, configured};
use self::places::Places;
pub use self::policy::{Writes, objection};
use self::pool::Pool;
use super::sandboxed::{Blueprint, HeadStart};
use super::server::Server;
use super::{Options, Progress, ServerSpec};
use crate::model::catalog::Tool;
use crate::model::config::{self, SandboxMode};
use crate::model::evidence::{
    Call, Evidence, Failure, NEEDS_A_BACKEND, NEEDS_THE_SANDBOX, State, Stateful,
};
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
    spec: &ServerSpec,
    head_start: HeadStart,
    progress: &Progress,
) {
    let (options, catalog, live) = (&spec.options, &evidence.catalog, &evidence.live);
    let (settings, is_real) =
        (&options.probing, options.inside.as_ref().is_none_or(|own| own.is_open));
    let is_wanted = !is_real
        || options.sandbox.mode == SandboxMode::Auto
            && settings.only.is_none()
            && !catalog.tools.is_empty();
    let blueprint = is_wanted.then(|| Blueprint::new(spec, &server.connector, live.startup));
    let backend = &options.sandbox.backend;
    (evidence.probes.has_descriptions, evidence.probes.has_recording) =
        (!backend.descriptions.is_empty(), backend.recording.is_some());
    evidence.backend_flags.clone_from(&backend.flags);
    let mut places = Places::new(server, is_real);
    places.recorder = options.inside.clone().filter(|own| own.is_open);
    let phases = match () {
        () if places.recorder.is_some() => &PHASES[..RECORDED_PHASES],
        () => &PHASES[..],
    };
    let mut executor =
        Executor::new(places, settings, &evidence.secrets, &catalog.tools, &mut evidence.probes);
    if let Some(single) = &settings.only {
        if let Some(blueprint) = &blueprint {
            executor.open_sandbox(head_start, blueprint).await;
            executor.policy.is_confined = true;
        }
        return configured::run_single(&mut executor, catalog, single).await;
    }
    let mut engine = Engine {
        executor,
        settings,
        catalog,
        has_completions: live.declares("completions") == Some(true),
        blueprint: blueprint.as_ref(),
        head_start,
        answers_anything: matches!(
            live.unknown_method,
            Some(Ok(_) | Err(Failure::Rpc(_) | Failure::Http(_)))
        ),
        later_tools: Vec::new(),
        stop: &options.stop,
        progress,
        pool: Pool::in_folder(&live.cwd),
        plans: Vec::new(),
        recipes: Vec::new(),
        runs_tasks: live.runs_tasks(),
    };
    // With a recording, no call is made for real, so the sandbox must be there before the config's own.
    if backend.recording.is_some() {
        engine.run(Phase::Sealing).await;
        engine.executor.places.real.take_if(|_| engine.executor.places.sandbox.is_some());
    }
    for phase in phases {
        engine.run(*phase).await;
    }
    let mut later = std::mem::take(&mut engine.later_tools);
    drop(engine);
    let real = server.later_tools().await;
    later.retain(|tool| !real.contains(tool));
    let later = real.into_iter().chain(later).map(Tool::new).take(1_000);
    evidence.live.later_tools =
        later.filter(|tool| !evidence.catalog.tools.contains(tool)).collect();
}

/// Lists what the probes left unchecked.
pub(super) fn account(evidence: &mut Evidence, options: &Options) {
    let probes = &evidence.probes;
    let ended = evidence.stopped.map(|stopped| stopped.reason()).or(probes.cut_short);
    let gaps = evidence.catalog.tools.iter().filter_map(|tool| {
        let name = tool.name();
        let outcome = probes.outcome(name);
        match outcome.state {
            State::Worked => None,
            State::Unavailable if outcome.exercised && probes.has_recording => Some((
                format!("successful result: {name}"),
                "the recording has no successful reply to its requests, so it ran on made-up or described ones",
            )),
            State::Unavailable if outcome.exercised && probes.succeeds_on_description(name) => Some((
                format!("successful result: {name}"),
                "it ran on replies from the OpenAPI description, which keep no state",
            )),
            State::Unavailable if outcome.exercised => Some((
                format!("successful result: {name}"),
                "it ran against a stand-in, whose replies are made up",
            )),
            State::Skipped => {
                // The sandbox would have called it later.
                let was_too_late =
                    ended.filter(|_| probes.sandbox.used && evidence.stopped.is_some());
                Some((
                    format!("probes: {name}"),
                    was_too_late.or(probes.skipped.get(name).copied()).or(ended)?,
                ))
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
    let Settings { declared, scenarios, .. } = &options.probing;
    let of_probes = probes
        .skipped_probes
        .iter()
        .map(|(index, reason)| (format!("the config's probe: {}", declared[*index].tool), *reason));
    let of_scenarios = probes.skipped_steps.iter().map(|((index, _), reason)| {
        (format!("the end of the scenario: {}", scenarios[*index].name), *reason)
    });
    let configured = of_probes
        .chain(of_scenarios)
        .filter(|(_, reason)| [NEEDS_A_BACKEND, NEEDS_THE_SANDBOX].contains(reason));
    let further = probes.cut_short.map(|reason| ("further probes".to_owned(), reason));
    let Stateful { unread, is_partial, .. } = &probes.stateful;
    let unread = (!unread.is_empty()).then(|| {
        (format!("reading back: {}", unread.join(", ")), "no tool shows what was written")
    });
    let partial = is_partial.then(|| {
        ("further checks of writes".to_owned(), "the sandbox's limit on calls was reached")
    });
    let is_unused = (probes.has_descriptions || probes.has_recording) && !probes.sandbox.used;
    let unused = is_unused.then(|| {
        ("the backend's description or recording".to_owned(), "only the sandbox answers from one")
    });
    let gaps: Vec<_> =
        gaps.chain(configured).chain(unused).chain(unread).chain(partial).chain(further).collect();
    gaps.into_iter().for_each(|(what, reason)| evidence.skip(what, reason));
}

fn needs_the_client(call: &Call) -> bool {
    match &call.exchange.response {
        Ok(result) => result.get("inputRequests").is_some(),
        Err(failure) => failure.needs_more_of_the_client(),
    }
}
