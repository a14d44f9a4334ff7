//! Calls each tool again while the stand-in fails in one way after another.

use std::time::Duration;

use super::reach::Reached;
use super::worker::{HOLD, Manner, Worker, attempt};
use crate::gather::probes::delivery::Patience;
use crate::gather::probes::executor::{PlannedCall, Skip};
use crate::gather::sandbox::stand_in::Script;
use crate::gather::sandboxed::Sandboxed;
use crate::model::answer::Status;
use crate::model::evidence::{Aim, Call, Fault, Purpose, Sequel, Trial};
use crate::util::secrets::Secrets;

/// Those after which a client may stop sending come last.
const FAULTS: [Fault; 8] = {
    use Fault::*;
    [Status(404), Writes, Status(401), Status(500), Closed, NotJson, Empty, Status(429)]
};
const MANY: usize = 30;
/// How many restarts one failure may cost a worker, before the other tools are spared it.
const COSTLY: usize = 2;
/// How many more it may spend on a tool that sends nothing, as one does that has a cache.
const FRESH_STARTS: usize = 3;
/// A silence of this length after a failure is a back-off. The first tool gets the longer one.
const BACK_OFF: Duration = Duration::from_millis(400);
const LONG_BACK_OFF: Duration = Duration::from_millis(1_300);
/// How often a call must have sent one request by the timeout, for its retries to count as endless.
const ENDLESS: usize = 8;
/// So many count as endless at once.
const MOST_RETRIES: usize = 200;

fn manner(fault: Fault, pings: bool, is_thorough: bool) -> Manner {
    let gap = match fault {
        Fault::Status(429) if is_thorough => LONG_BACK_OFF,
        Fault::Status(429 | 500..) | Fault::Closed | Fault::Silent => BACK_OFF,
        _ => Patience::USUAL.gap,
    };
    let script = Script { fault: Some(fault), ..Script::default() };
    Manner {
        script,
        patience: Patience { gap, requests: MOST_RETRIES },
        pings_after_result: pings,
        pings_after_silence: pings && is_thorough,
    }
}

/// A silent backend can hold a server up for the whole timeout. So one with many tools gets another copy for that.
pub async fn run(worker: &mut Worker<'_, '_>, reached: &[Reached<'_, '_>]) {
    let (shared, first) =
        (worker.shared, &reached[..reached.len().min(usize::from(worker.is_first))]);
    let apart = async {
        let copy = if reached.len() > MANY && !first.is_empty() {
            shared.blueprint.start().await.ok()?
        } else {
            return None;
        };
        each(&mut Worker::new(copy, shared, true), &[Fault::Silent], first).await;
        Some(())
    };
    if let ((), None) = tokio::join!(each(worker, &FAULTS, reached), apart) {
        each(worker, &[Fault::Silent], first).await;
    }
}

async fn each(worker: &mut Worker<'_, '_>, faults: &[Fault], reached: &[Reached<'_, '_>]) {
    let (mut fresh_starts, mut pollers) = (0, Vec::new());
    let trials = faults.iter().flat_map(|fault| reached.iter().map(move |tool| (*fault, tool)));
    for (fault, tool) in Vec::from_iter(trials) {
        let cost = worker.costly.get(&fault).copied().unwrap_or(0);
        if cost >= COSTLY
            || fault == Fault::Writes && !tool.reads_then_writes
            || pollers.contains(&tool.plan.tool.name())
        {
            continue;
        }
        let is_thorough =
            worker.is_first && cost == 0 && matches!(fault, Fault::Status(429) | Fault::Silent);
        let (mut manner, secrets) =
            (manner(fault, worker.shared.answers_anything, is_thorough), worker.shared.secrets);
        manner.script.bodies.clone_from(&tool.bodies);
        let planned = PlannedCall::new(tool.plan.tool, Purpose::Valid, tool.arguments.clone());
        let mut made = confirmed(&mut worker.copy, secrets, &planned, manner.clone()).await;
        let is_cached = |trial: &Trial| {
            trial.call.exchange.effects.as_ref().is_some_and(|own| own.request_count == 0)
        };
        if fault != Fault::Status(404)
            && fresh_starts < FRESH_STARTS
            && made.as_ref().is_ok_and(is_cached)
        {
            fresh_starts += 1;
            worker.copy.kill().await;
            made = confirmed(&mut worker.copy, secrets, &planned, manner.clone()).await;
        }
        if made.as_ref().is_ok_and(|own| {
            own.call.success().is_some()
                && own.call.has_requests()
                && own.call.answer.text == tool.usual
        }) && !matches!(fault, Fault::Status(404) | Fault::NotJson | Fault::Empty)
        {
            let script = Script { delay: HOLD, ..manner.script.clone() };
            made =
                confirmed(&mut worker.copy, secrets, &planned, Manner { script, ..manner }).await;
        }
        let Ok(trial) = made else { continue };
        let has_polled =
            trial.call.exchange.effects.as_ref().is_some_and(|own| own.request_count >= ENDLESS)
                && trial.call.exchange.latency >= Some(Patience::USUAL.gap);
        pollers.extend(has_polled.then(|| tool.plan.tool.name()));
        // A fault that has been found need not be found again.
        *worker.costly.entry(fault).or_default() += match trial.sequel {
            Sequel::Answers => usize::from(worker.copy.server.session.is_none() || has_polled),
            _ => COSTLY,
        };
        worker.keep_pace(&trial.call).await;
        worker.record().trials.push(trial);
    }
}

/// The one call of `mcpcheck call --backend-fails`.
pub async fn one_failure(
    copy: &mut Sandboxed,
    secrets: &Secrets,
    planned: &PlannedCall<'_>,
    fault: Fault,
) -> Result<Trial, Skip> {
    let is_thorough = matches!(fault, Fault::Status(429) | Fault::Silent);
    let mut manner = manner(fault, true, is_thorough);
    if !is_thorough {
        manner.patience.gap = Duration::from_secs(3_600);
    }
    confirmed(copy, secrets, planned, manner).await
}

/// A server that ends is given the same call again, since an earlier one may have been the cause.
async fn confirmed(
    copy: &mut Sandboxed,
    secrets: &Secrets,
    planned: &PlannedCall<'_>,
    manner: Manner,
) -> Result<Trial, Skip> {
    let aim = Aim::Fail(manner.script.fault.unwrap_or(Fault::Silent));
    let (mut call, mut sequel) = attempt(copy, secrets, planned, manner.clone()).await?;
    if matches!(sequel, Sequel::Ends(_)) {
        (call, sequel) = attempt(copy, secrets, planned, manner).await?;
    }
    if retries_without_end(&call) && !matches!(sequel, Sequel::Ends(_)) {
        sequel = Sequel::Retries;
    }
    call.exchange.effects.iter_mut().for_each(|effects| effects.requests.truncate(8));
    Ok(Trial { aim, call, sequel })
}

/// Whether a call that was given up on was still sending one request again and again.
fn retries_without_end(call: &Call) -> bool {
    let Some(last) = call.requests().last().filter(|_| call.answer.status == Status::Hung) else {
        return false;
    };
    let repeats = call
        .requests()
        .filter(|own| (&own.method, &own.target) == (&last.method, &last.target))
        .count();
    let has_timed_out = call.exchange.latency >= Some(Duration::from_secs(ENDLESS as u64));
    let count = call.exchange.effects.as_ref().map_or(0, |effects| effects.request_count);
    repeats >= ENDLESS && (has_timed_out || count >= MOST_RETRIES)
}
