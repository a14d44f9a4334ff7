//! The stateful phase, for the tools that need no backend. docs/stateful.md describes it.
//!
//! It first finds a *recipe* for each tool: a call that works, after the calls that make what it needs.
//! Then it runs the recipes again, each time on new records, to check what must hold of any store.

mod binding;
mod growth;
mod leaves;
mod paths;
mod properties;
mod recipe;
mod runner;
mod search;

use std::time::Duration;

pub use self::recipe::Recipe;
use self::runner::Runner;
use super::executor::Executor;
use super::forms::{Caller, Edit, Forms};
use super::plan::{self, Plan};
use super::policy::objection;
use crate::classify::operation::{self, Operation};
use crate::gather::{Progress, Step};
use crate::model::answer::Status;
use crate::model::catalog::Tool;
use crate::model::evidence::{Call, Probes, Purpose, State};

const MOST_TOOLS: usize = 200;
/// A tool that takes this long is not called again and again.
const SLOW: Duration = Duration::from_secs(2);
/// How many calls each part may make.
const CHAIN_CALLS: usize = 1_000;
const PROPERTY_CALLS: usize = 400;
const FORM_CALLS: usize = 100;

/// Whether a tool has been called, and has shown no need of a backend.
fn is_local(tool: &Tool, record: &Probes) -> bool {
    let is_fit = |call: &Call| {
        !matches!(call.answer.status, Status::Crashed | Status::Hung | Status::Unfinished)
            && !call.answer.is_excerpt
            && call.exchange.latency.is_none_or(|latency| latency < SLOW)
            && call.exchange.effects.as_ref().is_none_or(|own| !own.was_cut_off)
    };
    let mut calls = record.attempts(tool.name()).peekable();
    calls.peek().is_some()
        && calls.all(|(_, call)| is_fit(call))
        && !record.has_sent_requests(tool.name())
}

/// Finds the recipes, and records each call that one ends in.
pub async fn chain<'a>(executor: &mut Executor<'a>, progress: &Progress) -> Vec<Recipe<'a>> {
    let Some(copy) = &mut executor.places.sandbox else { return Vec::new() };
    let is_due = |tool: &&Tool| {
        copy.tools.contains(tool.name())
            && executor.policy.check_tool(tool, false).is_none()
            && is_local(tool, executor.record)
    };
    let plans = executor
        .tools
        .iter()
        .filter(is_due)
        .filter_map(|tool| plan::new(tool).ok())
        .take(MOST_TOOLS)
        .collect();
    let runner = Runner::new(copy, executor.policy.secrets, executor.tools, CHAIN_CALLS);
    search::run(runner, plans, executor.record, &executor.places.incidents, progress).await
}

/// The readers whose experiments are still to be run: those that are not marked as such, and those
/// that had nothing to read before.
pub fn confined_readers<'a>(executor: &Executor<'a>) -> Vec<Plan<'a>> {
    let record = &*executor.record;
    let is_due = |tool: &&Tool| {
        let calls = || record.attempts(tool.name()).map(|(_, call)| call);
        let worked_before = calls()
            .any(|call| !matches!(call.purpose, Purpose::Chained(_)) && call.answer.has_content());
        let is_new = record.best(tool.name()).is_some_and(|(_, call)| {
            matches!(call.purpose, Purpose::Chained(_)) && call.state() == State::Worked
        });
        operation::of(tool) == Operation::Read
            && is_local(tool, record)
            && calls().all(|call| call.write().is_none())
            && (objection(tool, false).is_some() || is_new && !worked_before)
    };
    let tools = executor.tools.iter().filter(|_| executor.places.sandbox.is_some());
    tools.filter(is_due).filter_map(|tool| plan::new(tool).ok()).collect()
}

pub async fn check(executor: &mut Executor<'_>, recipes: &mut [Recipe<'_>], progress: &Progress) {
    let Some(copy) = &mut executor.places.sandbox else { return };
    recipes.iter_mut().for_each(|recipe| recipe.adopt_linked_call(executor.record));
    let mut runner = Runner::new(copy, executor.policy.secrets, executor.tools, FORM_CALLS);
    let (mut forms, record) = (Forms::default(), &mut executor.record.stateful);
    // Readers come first, because their calls are the cheapest to repeat.
    let mut working: Vec<_> = recipes.iter().filter(|recipe| recipe.has_worked).collect();
    working.sort_by_key(|recipe| recipe.operation != Operation::Read);
    for (recipe, number) in working.iter().zip(1..) {
        progress(Step::Probing { tool: recipe.plan.tool.name(), number, total: working.len() });
        let mut caller = Repeater { runner: &mut runner, recipes, recipe, scene: None };
        forms.try_all(&mut caller, &recipe.plan, &recipe.example).await;
        forms.keep_in(record, &recipe.setup(recipes));
    }
    runner.calls_left = growth::MOST_CALLS;
    growth::run(&mut runner, recipes, record).await;
    runner.calls_left = PROPERTY_CALLS;
    properties::run(&mut runner, recipes, record, progress).await;
    record.is_partial = runner.calls_left == 0;
}

struct Repeater<'r, 'a> {
    runner: &'r mut Runner<'a>,
    recipes: &'r [Recipe<'r>],
    recipe: &'r Recipe<'r>,
    /// The records to call it on, while no call has changed them.
    scene: Option<runner::Run>,
}

impl Caller for Repeater<'_, '_> {
    async fn call(&mut self, edit: &Edit) -> Option<Call> {
        let scene = match self.scene.take() {
            Some(scene) => scene,
            None => self.runner.set_up(&self.recipe.setup(self.recipes)).await?,
        };
        let mut run = scene.clone();
        self.runner.add_edited(&mut run, &self.recipe.step, edit).await?;
        let mut call = run.calls.pop()?;
        call.exchange.links.extend(self.recipe.links.iter().cloned());
        self.scene =
            Some(scene).filter(|_| self.recipe.operation == Operation::Read || call.is_refusal());
        Some(call)
    }
}
