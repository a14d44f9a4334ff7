//! The phases of the probes, in the order in which they run. docs/probes.md describes each.

pub mod configured;
mod entries;
mod experiments;
mod linked;
mod plain;
mod session;

use serde_json::Value;

use super::executor::Executor;
use super::plan::Plan;
use super::pool::Pool;
use super::stateful::{self, Recipe};
use super::{Settings, objection, sweep};
use crate::gather::sandboxed::{Blueprint, HeadStart};
use crate::gather::stop::Stop;
use crate::gather::{Progress, Step};
use crate::model::catalog::Catalog;

#[derive(Clone, Copy)]
pub enum Phase {
    /// The config's own probes and scenarios, where they may run for real.
    Configured,
    /// A copy of the server is made ready in the sandbox. It sees what those have written.
    Sealing,
    /// The rest of the config's.
    ConfiguredInSandbox,
    /// Each tool, with the plainest valid arguments.
    FirstCalls,
    /// The values that the server offers for its prompts and resources.
    Completions,
    /// Each tool again, with values from the results of others.
    LinkedCalls,
    InvalidCalls,
    /// A sample of the prompts and resources.
    Entries,
    /// Calls that worked, with one thing changed.
    Experiments,
    /// Each tool that has not worked in the sandbox, against the stand-in.
    Sweep,
    /// Each tool that needs no backend, on the samples and on what other tools have made.
    Chains,
    /// Learnt values and experiments for the readers that may be called only in the sandbox.
    ConfinedReaders,
    /// What must hold of any store, other forms of arguments, and what grows with each call.
    Properties,
    /// The tools that need more of a client, and input that a server must live through.
    Session,
}

pub const PHASES: [Phase; 14] = {
    use Phase::*;
    [
        Configured,
        Sealing,
        ConfiguredInSandbox,
        FirstCalls,
        Completions,
        LinkedCalls,
        InvalidCalls,
        Entries,
        Experiments,
        Sweep,
        Chains,
        ConfinedReaders,
        Properties,
        Session,
    ]
};

/// How many of those may call for real, and so are run for a recording.
pub const RECORDED_PHASES: usize = 9;

/// What the phases share.
pub struct Engine<'a> {
    pub executor: Executor<'a>,
    pub settings: &'a Settings,
    pub catalog: &'a Catalog,
    pub has_completions: bool,
    /// It declares that a tool can be called as a task.
    pub runs_tasks: bool,
    /// `None` if there is to be no sandbox.
    pub blueprint: Option<&'a Blueprint>,
    pub head_start: HeadStart,
    /// It answers any request, so a `ping` can tell whether it is alive.
    pub answers_anything: bool,
    /// What the copy in the sandbox listed after it said that its tools had changed.
    pub later_tools: Vec<Value>,
    pub stop: &'a Stop,
    pub progress: &'a Progress,
    /// The values that have been learnt.
    pub pool: Pool,
    /// One for each tool that has had its first call.
    pub plans: Vec<Plan<'a>>,
    /// One for each tool that needs no backend.
    pub recipes: Vec<Recipe<'a>>,
}

impl Engine<'_> {
    pub async fn run(&mut self, phase: Phase) {
        let Self { executor, catalog, progress, pool, plans, .. } = self;
        let readers =
            || Vec::from_iter(plans.iter().filter(|plan| objection(plan.tool, false).is_none()));
        match phase {
            Phase::Configured => configured::run(executor, self.settings, self.stop, true).await,
            Phase::Sealing => {
                let is_due =
                    executor.places.sandbox.is_none() && !executor.record.sandbox.is_missed;
                if let Some(blueprint) = self.blueprint.filter(|_| is_due) {
                    progress(Step::Sealing);
                    executor.open_sandbox(std::mem::take(&mut self.head_start), blueprint).await;
                }
            }
            Phase::ConfiguredInSandbox => {
                configured::run(executor, self.settings, self.stop, false).await
            }
            Phase::FirstCalls => *plans = plain::first_calls(executor, progress).await,
            Phase::Completions => {
                entries::learn(executor, catalog, self.has_completions, pool).await
            }
            Phase::LinkedCalls => linked::run(executor, &readers(), pool, progress).await,
            Phase::InvalidCalls => {
                for (plan, number) in plans.iter().zip(1..) {
                    progress(Step::Probing { tool: plan.tool.name(), number, total: plans.len() });
                    plain::invalid_calls(executor, plan).await;
                }
            }
            Phase::Entries => {
                progress(Step::Fetching);
                entries::run(executor, catalog, pool).await;
            }
            Phase::Experiments => experiments::run(executor, &readers(), pool, progress).await,
            Phase::Sweep => {
                let Some((blueprint, mut copy)) =
                    self.blueprint.zip(executor.places.sandbox.take())
                else {
                    return;
                };
                self.later_tools = copy.server.later_tools().await;
                let copy =
                    sweep::run(executor, blueprint, copy, self.answers_anything, progress).await;
                executor.places.sandbox = Some(copy);
            }
            Phase::Chains => self.recipes = stateful::chain(executor, progress).await,
            Phase::ConfinedReaders => {
                let plans = stateful::confined_readers(executor);
                let unlinked = plans.iter().filter(|plan| objection(plan.tool, false).is_some());
                linked::run(executor, &Vec::from_iter(unlinked), pool, progress).await;
                experiments::run(executor, &Vec::from_iter(&plans), pool, progress).await;
            }
            Phase::Properties => stateful::check(executor, &mut self.recipes, progress).await,
            Phase::Session => session::run(executor, self.runs_tasks).await,
        }
    }
}
