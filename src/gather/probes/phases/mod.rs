//! The phases of the probes, in the order in which they run. docs/probes.md describes each.

pub mod configured;
mod entries;
mod experiments;
mod linked;
mod plain;

use super::executor::Executor;
use super::plan::Plan;
use super::pool::Pool;
use super::{Settings, objection};
use crate::gather::stop::Stop;
use crate::gather::{Progress, Step};
use crate::model::catalog::Catalog;

#[derive(Clone, Copy)]
pub enum Phase {
    /// The config's own probes and scenarios.
    Configured,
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
}

pub const PHASES: [Phase; 7] = {
    use Phase::*;
    [Configured, FirstCalls, Completions, LinkedCalls, InvalidCalls, Entries, Experiments]
};

/// What the phases share.
pub struct Engine<'a> {
    pub executor: Executor<'a>,
    pub settings: &'a Settings,
    pub catalog: &'a Catalog,
    pub has_completions: bool,
    pub stop: &'a Stop,
    pub progress: &'a Progress,
    /// The values that have been learnt.
    pub pool: Pool,
    /// One for each tool that has had its first call.
    pub plans: Vec<Plan<'a>>,
}

impl Engine<'_> {
    pub async fn run(&mut self, phase: Phase) {
        let Self { executor, catalog, progress, pool, plans, .. } = self;
        let readers =
            || Vec::from_iter(plans.iter().filter(|plan| objection(plan.tool, false).is_none()));
        match phase {
            Phase::Configured => {
                configured::run_probes(executor, self.settings).await;
                for (index, scenario) in self.settings.scenarios.iter().enumerate() {
                    configured::run_scenario(executor, index, scenario, self.stop).await;
                    if self.stop.reached().is_some() {
                        // The caller ends the run, now that the scenario has cleaned up.
                        return std::future::pending().await;
                    }
                }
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
        }
    }
}
