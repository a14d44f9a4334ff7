//! The sweep: calls each tool in the sandbox against the stand-in, and then breaks the stand-in.
//!
//! The tools are dealt out to a few workers, each with a sandbox of its own. A worker's share and its
//! order are fixed, so that two runs sample the same calls.

mod failures;
mod forms;
mod pace;
mod reach;
pub(super) mod repair;
mod replies;
mod shapes;
pub(super) mod values;
pub(super) mod worker;

use std::sync::Mutex;

use futures_util::future::join_all;

pub use self::failures::one_failure;
use self::worker::{Shared, Worker};
use super::executor::Executor;
use super::plan::{self, Plan};
use crate::classify::{traffic, verbs};
use crate::gather::Progress;
use crate::gather::sandboxed::{Blueprint, Sandboxed};
use crate::model::answer::Status;
use crate::model::catalog::Tool;
use crate::model::evidence::{Call, Probes};

const TOOLS_PER_WORKER: usize = 60;
const MOST_WORKERS: usize = 3;
const MOST_TOOLS: usize = 1_000;

/// `first` is the copy of the server that the probes have used. It is given back.
pub async fn run(
    executor: &mut Executor<'_>,
    blueprint: &Blueprint,
    first: Sandboxed,
    answers_anything: bool,
    progress: &Progress,
) -> Sandboxed {
    executor.policy.is_confined = true;
    let mut plans = Vec::new();
    for tool in
        executor.tools.iter().filter(|tool| is_due(tool, executor.record)).collect::<Vec<_>>()
    {
        let obstacle = executor.policy.check_tool(tool, false);
        let obstacle = obstacle.or((!first.tools.contains(tool.name()))
            .then_some("the server does not list it in the sandbox"));
        let obstacle = obstacle
            .or((plans.len() >= MOST_TOOLS).then_some("the sandbox calls 1,000 tools at most"));
        match obstacle.map_or_else(|| plan::new(tool), Err) {
            Ok(plan) => plans.push(plan),
            Err(reason) => _ = executor.record.skipped.insert(tool.name().into(), reason),
        }
    }
    // What is destroyed should be missed by no other tool.
    let effect =
        |plan: &Plan| verbs::of_name(plan.tool.name()).map_or(1, |claim| claim.effect as u8);
    plans.sort_by_key(effect);
    let count = plans.len().div_ceil(TOOLS_PER_WORKER).clamp(1, MOST_WORKERS);
    let shared = Shared {
        record: Mutex::new(executor.record),
        blueprint,
        incidents: &executor.places.incidents,
        secrets: executor.policy.secrets,
        answers_anything,
        progress,
        total: plans.len(),
        done: Default::default(),
    };
    let share = |index| Vec::from_iter(plans.iter().skip(index).step_by(count));
    let (shared, share) = (&shared, &share);
    let another = |index| async move {
        match blueprint.start().await {
            Ok(copy) => {
                let mut worker = Worker::new(copy, shared, false);
                worker.work(share(index)).await;
                worker.copy.kill().await;
                Vec::new()
            }
            Err(_) => share(index),
        }
    };
    let mut worker = Worker::new(first, shared, true);
    let (_, left) =
        tokio::join!(worker.work(share(0)), join_all(Vec::from_iter((1..count).map(another))));
    worker.is_first = false;
    worker.work(left.concat()).await;
    let copy = worker.copy;
    traffic::set_other_hosts_aside(&mut executor.record.trials);
    copy
}

/// A tool that has worked with no backend, or has given out, has nothing more to show.
fn is_due(tool: &Tool, record: &Probes) -> bool {
    let is_settled = |call: &Call| {
        call.answer.worked() && !call.purpose.is_given()
            || matches!(call.answer.status, Status::Crashed | Status::Hung)
    };
    let has_sent_requests = record.has_sent_requests(tool.name());
    let was_real_write = !tool.is_read_only()
        && record.attempts(tool.name()).all(|(_, call)| call.exchange.effects.is_none());
    has_sent_requests
        || was_real_write
        || !record.attempts(tool.name()).any(|(_, call)| is_settled(call))
}
