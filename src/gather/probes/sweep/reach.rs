//! Gets one tool as far as it will go: past its own checks, to a request, and past the reply.

use serde_json::Value;

use super::worker::{HOLD, Manner, Worker};
use super::{repair, replies, shapes, values};
use crate::classify::traffic;
use crate::gather::probes::executor::Skip;
use crate::gather::probes::plan::Plan;
use crate::model::answer::{Cause, Status};
use crate::model::evidence::{Aim, Call, MADE_UP, NEEDS_A_BACKEND, ReplySource};
use crate::util::data::sandbox::ENDS_THE_SERVER;
use crate::util::text::{any_among, words};

const REPAIRS: usize = 10;
const REPLIES: usize = 8;

/// A tool that sends requests, with the arguments that make it do so.
pub struct Reached<'a, 'p> {
    pub plan: &'a Plan<'p>,
    pub arguments: Value,
    /// Its result when the backend works.
    pub usual: String,
    pub bodies: Vec<Value>,
    pub reads_then_writes: bool,
    /// It neither hung nor ended the server.
    pub has_result: bool,
}

/// One for each of the tool's actions that sends a request.
pub async fn run<'a, 'p>(
    worker: &mut Worker<'_, '_>,
    plan: &'a Plan<'p>,
) -> Result<Vec<Reached<'a, 'p>>, Skip> {
    let is_new = worker.record().attempts(plan.tool.name()).next().is_none();
    let first = first_call(worker, plan).await?;
    let (refused, mut last) = past_refusals(worker, plan, first).await?;
    if may_be_stray(&last) && !waits_for_a_request(worker, plan, &last).await? {
        let requests = last.exchange.effects.iter_mut().flat_map(|effects| &mut effects.requests);
        requests.for_each(|request| request.is_background = true);
    }
    let has_result = !matches!(last.answer.status, Status::Hung | Status::Crashed);
    let actions =
        if has_result { values::other_actions(plan, &last.arguments) } else { Vec::new() };
    let (mut reached, mut endpoints) = (Vec::new(), Vec::from_iter(endpoint(&last)));
    if last.has_requests() {
        if let Some(thrown) =
            refused.filter(|call| is_new && call.threw() && is_its_own_fault(call))
        {
            worker.record().calls.push(thrown);
        }
        if is_new && last.is_answered_from(ReplySource::Recording) {
            worker.record().calls.push(last.clone());
        }
        reached.push(explore(worker, plan, last).await);
    // A tool that the probes have called is judged by those calls, whose values were better.
    } else if is_new {
        keep_local(worker, plan, refused, last).await?;
    }
    for arguments in actions {
        let Ok(first) = worker.call(plan, &arguments, &[]).await else { break };
        let Ok((_, call)) = past_refusals(worker, plan, first).await else { break };
        if let Some(new) = endpoint(&call).filter(|own| !endpoints.contains(own)) {
            endpoints.push(new);
            reached.push(explore(worker, plan, call).await);
        }
    }
    // A call that has worked on recorded replies goes further than any other, so it is the one to break.
    let recorded = worker
        .record()
        .best(plan.tool.name())
        .map(|(_, call)| call)
        .filter(|call| call.answer.worked() && call.is_answered_from(ReplySource::Recording))
        .cloned();
    if let Some(call) =
        recorded.filter(|call| reached.iter().all(|own| own.arguments != call.arguments))
    {
        let (arguments, usual) = (call.arguments.clone(), call.answer.text.clone());
        reached.splice(
            ..reached.len().min(1),
            [Reached {
                plan,
                arguments,
                usual,
                bodies: Vec::new(),
                reads_then_writes: false,
                has_result: true,
            }],
        );
        worker.keep(Aim::Reach, call);
    }
    Ok(reached)
}

/// The method and the path of a call's last request.
fn endpoint(call: &Call) -> Option<(String, String)> {
    call.requests().last().map(|request| (request.method.clone(), request.path().to_owned()))
}

/// Takes a call that has sent a request past the reply, and makes it with more and stranger values.
async fn explore<'a, 'p>(
    worker: &mut Worker<'_, '_>,
    plan: &'a Plan<'p>,
    first: Call,
) -> Reached<'a, 'p> {
    replies::note_failure(worker, plan, &first).await;
    let (call, bodies) = past_replies(worker, plan, first).await;
    replies::vary(worker, plan, &call, &bodies).await;
    let (arguments, usual) = (call.arguments.clone(), call.answer.text.clone());
    let reads_then_writes = !plan.tool.is_read_only()
        && call.requests().next().is_some_and(|first| first.only_reads())
        && call.requests().any(|later| !later.only_reads());
    let has_result = !matches!(call.answer.status, Status::Hung | Status::Crashed);
    let mut escapes = values::escapes(plan, &call, &Value::Null);
    worker.keep(Aim::Reach, call);
    let full = values::full(plan, &arguments);
    if has_result
        && full != arguments
        && let Ok(call) = worker.call(plan, &full, &bodies).await
    {
        escapes.extend(values::escapes(plan, &call, &arguments));
        worker.keep(Aim::Full, call);
    }
    escapes.retain(|_| has_result);
    for (aim, arguments) in escapes {
        let Ok(call) = worker.call(plan, &arguments, &bodies).await else { break };
        worker.keep(aim, call);
    }
    Reached { plan, arguments, usual, bodies, reads_then_writes, has_result }
}

/// A server may remember a made-up reply to another tool, and trip over that or over its own rate limit. So it gets a fresh start.
async fn first_call(worker: &mut Worker<'_, '_>, plan: &Plan<'_>) -> Result<Call, Skip> {
    let arguments = values::required(plan);
    let call = worker.call(plan, &arguments, &[]).await?;
    let was_misled = call.exchange.effects.as_ref().is_some_and(|effects| effects.was_misled);
    let has_tripped = call.threw() || call.answer.cause == Some(Cause::RateLimit);
    if !has_tripped || call.has_requests() || !was_misled || worker.copy.is_misled_from_the_start {
        return Ok(call);
    }
    worker.copy.kill().await;
    worker.call(plan, &arguments, &[]).await
}

/// Whether nothing ties the requests of a call to it. An update check may have come meanwhile.
fn may_be_stray(call: &Call) -> bool {
    let arguments = call.arguments.to_string();
    let is_traced = |marker| {
        call.requests().any(|own| own.target.contains(marker) || own.body.contains(marker))
    };
    call.has_requests()
        && !matches!(call.answer.status, Status::Hung | Status::Crashed)
        && !call.answer.text.contains(MADE_UP)
        && !traffic::markers(&arguments).any(is_traced)
}

/// Makes the call again with the replies held back. A server that then sends nothing may have a cache.
async fn waits_for_a_request(
    worker: &mut Worker<'_, '_>,
    plan: &Plan<'_>,
    call: &Call,
) -> Result<bool, Skip> {
    let mut manner = Manner::with(&[]);
    manner.script.delay =
        (HOLD + call.exchange.latency.unwrap_or_default()).min(manner.patience.gap / 2);
    let again = worker.call_in(manner.clone(), plan, &call.arguments).await?;
    if again.exchange.effects.as_ref().is_some_and(|effects| effects.request_count > 0) {
        return Ok(again.has_requests());
    }
    worker.copy.kill().await;
    Ok(worker.call_in(manner, plan, &call.arguments).await?.has_requests())
}

/// The first call if it was refused, and the last one.
async fn past_refusals(
    worker: &mut Worker<'_, '_>,
    plan: &Plan<'_>,
    first: Call,
) -> Result<(Option<Call>, Call), Skip> {
    let (mut tried, mut refused, mut last) = (vec![first.arguments.clone()], None, first);
    let mut queue = Vec::new();
    let mut errors = Vec::new();
    while last.answer.is_error() && !last.has_requests() && tried.len() <= REPAIRS {
        // A new error means progress, so what it asks for comes first.
        if !errors.contains(&last.answer.text) {
            errors.push(last.answer.text.clone());
            queue.splice(0..0, repair::candidates(plan, &last, worker.copy.sandbox.cwd()));
        }
        let Some(arguments) = queue.iter().find(|own| !tried.contains(own)).cloned() else { break };
        let call = worker.call(plan, tried.push_mut(arguments), &[]).await?;
        let earlier = std::mem::replace(&mut last, call);
        refused.get_or_insert(earlier);
    }
    Ok((refused, last))
}

/// Tries other replies until the tool takes them. It gives the call that got furthest, and its replies.
async fn past_replies(
    worker: &mut Worker<'_, '_>,
    plan: &Plan<'_>,
    first: Call,
) -> (Call, Vec<Value>) {
    let rank =
        |call: &Call| (call.answer.worked() && !call.threw(), call.requests().count().min(4));
    let (mut search, mut best) = (shapes::Search::default(), (first, Vec::new()));
    let mut next = search.after(&best.0);
    for _ in 0..REPLIES {
        let Some(bodies) = next else { break };
        let Ok(call) = worker.call(plan, &best.0.arguments, &bodies).await else { break };
        next = search.after(&call);
        if rank(&call) > rank(&best.0) {
            best = (call, bodies);
        }
    }
    best
}

fn is_its_own_fault(call: &Call) -> bool {
    !traffic::may_be_the_sandbox(&call.exchange, &call.answer)
}

/// A call that got no made-up reply is judged as any other.
async fn keep_local(
    worker: &mut Worker<'_, '_>,
    plan: &Plan<'_>,
    refused: Option<Call>,
    last: Call,
) -> Result<(), Skip> {
    let incidents = worker.copy.server.connector.incidents.take();
    let was_cut_off = last.exchange.effects.as_ref().is_some_and(|own| own.was_cut_off);
    let calls = match last.answer.status {
        _ if was_cut_off || last.answer.text.contains(MADE_UP) => {
            worker.keep(Aim::Rehearsal, last);
            return Err(NEEDS_A_BACKEND);
        }
        Status::Hung => return Err("it gave no reply in the sandbox"),
        Status::Crashed if any_among(&words(&last.tool), ENDS_THE_SERVER) => {
            return Err("it ends the server, as its name says");
        }
        Status::Crashed if worker.copy.is_misled_from_the_start => return Err(NEEDS_A_BACKEND),
        Status::Crashed => vec![worker.call(plan, &last.arguments, &[]).await?],
        Status::Ok => refused.filter(Call::threw).into_iter().chain([last]).collect(),
        _ => vec![
            refused.filter(|first| first.threw() || !last.answer.is_unavailable()).unwrap_or(last),
        ],
    };
    let calls: Vec<_> =
        calls.into_iter().filter(|call| !call.has_requests() && is_its_own_fault(call)).collect();
    if calls.is_empty() {
        return Err(NEEDS_A_BACKEND);
    }
    incidents.into_iter().for_each(|incident| worker.shared.incidents.add(incident));
    worker.record().calls.extend(calls);
    Ok(())
}
