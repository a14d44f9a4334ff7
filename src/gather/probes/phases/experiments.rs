//! Running experiments, and repeating each that shows a flaw.

use std::collections::VecDeque;
use std::time::Duration;

use crate::classify::result::cause;
use crate::gather::probes::executor::{Executor, PlannedCall, Skip};
use crate::gather::probes::plan::Plan;
use crate::gather::probes::pool::Pool;
use crate::gather::probes::variations::{self, Proposal};
use crate::gather::{Progress, Step};
use crate::model::answer::{Cause, Status};
use crate::model::evidence::{
    Call, Experiment, Flaw, Probes, Purpose, State, Trial, Variation, plain,
};
use crate::util::text::{among, without, words};

/// A call that takes this long is slow enough to be cancelled on any machine.
const SLOW: Duration = Duration::from_millis(500);

/// The experiments of one tool that are still to be run.
struct Queue<'a, 'p> {
    plan: &'a Plan<'p>,
    /// The call that worked.
    base: usize,
    proposals: VecDeque<Proposal>,
    /// How often it has crashed or hung.
    mishaps: usize,
}

pub async fn run(
    executor: &mut Executor<'_>,
    plans: &[&Plan<'_>],
    pool: &Pool,
    progress: &Progress,
) {
    for plan in plans {
        if let Some((trial, producer, varied)) = listed_id(plan, executor.record, pool) {
            conduct(executor, trial, Control::Made(producer), varied).await;
        }
    }
    let working = plans.iter().filter_map(|plan| {
        let (base, call) = executor.record.best(plan.tool.name())?;
        let proposals = (call.state() == State::Worked && !call.answer.is_excerpt)
            .then(|| variations::of(plan, call, pool))?;
        Some(Queue { plan, base, proposals: proposals.into(), mishaps: 0 })
    });
    let mut queues: Vec<_> = working.collect();
    let is_slow = |queue: &&Queue| {
        executor.record.calls[queue.base].exchange.latency.is_some_and(|latency| latency >= SLOW)
    };
    if let Some(queue) = queues.iter().find(is_slow).or(queues.first()) {
        let varied = again(executor, queue.base, Purpose::Cancelled);
        conduct(executor, variations::whole(Variation::Cancel), Control::Made(queue.base), varied)
            .await;
    }
    // The tools take turns, so that the cap on all calls leaves none without its first experiments.
    while !queues.is_empty() {
        let total = queues.len();
        for (index, queue) in queues.iter_mut().enumerate() {
            progress(Step::Probing { tool: queue.plan.tool.name(), number: index + 1, total });
            advance(executor, queue).await;
        }
        queues.retain(|queue| !queue.proposals.is_empty());
    }
}

async fn advance(executor: &mut Executor<'_>, queue: &mut Queue<'_, '_>) {
    let Some(Proposal { trial, control, varied, link }) = queue.proposals.pop_front() else {
        return;
    };
    // Room is kept for the second round.
    if queue.mishaps > 1 || !executor.has_room(queue.plan.tool.name(), 3) {
        executor.note_if_capped(3);
        return queue.proposals.clear();
    }
    // Calls that cannot overlap are one fault of the server, however many tools show it.
    let is_overlap = |trial: &Trial| trial.variation == Variation::Overlap;
    let record = &executor.record;
    if is_overlap(&trial)
        && record.experiments.iter().any(|known| is_overlap(&known.trial) && known.rounds.len() > 1)
    {
        return;
    }
    let purpose = if is_overlap(&trial) {
        Purpose::Overlapping
    } else {
        Purpose::Varied(trial.parameter.clone())
    };
    let mut order = PlannedCall { arguments: varied, ..again(executor, queue.base, purpose) };
    order.links.extend(link);
    let control = match control
        .filter(|arguments| *arguments != executor.record.calls[queue.base].arguments)
    {
        Some(arguments) => {
            Control::New(PlannedCall { arguments, ..again(executor, queue.base, Purpose::Control) })
        }
        None => Control::Made(queue.base),
    };
    let (pointer, before) = (trial.pointer.clone(), executor.record.calls.len());
    let flaw = conduct(executor, trial, control, order).await;
    let made = &executor.record.calls[before..];
    let has_mishap =
        made.iter().any(|call| matches!(call.answer.status, Status::Crashed | Status::Hung));
    queue.mishaps += usize::from(has_mishap);
    if flaw.is_some() || has_mishap || made.iter().any(Call::threw) {
        queue.proposals.retain(|other| other.trial.pointer != pointer);
    }
}

enum Control<'a> {
    Made(usize),
    New(PlannedCall<'a>),
}

/// The call with this index, to be made again.
fn again<'a>(executor: &Executor<'a>, index: usize, purpose: Purpose) -> PlannedCall<'a> {
    let call = &executor.record.calls[index];
    let tool =
        &executor.tools[executor.tools.partition_point(|tool| tool.name() < call.tool.as_str())];
    PlannedCall {
        tool,
        purpose,
        arguments: call.arguments.clone(),
        links: call.exchange.links.clone(),
    }
}

async fn conduct(
    executor: &mut Executor<'_>,
    trial: Trial,
    control: Control<'_>,
    varied: PlannedCall<'_>,
) -> Option<Flaw> {
    let control = match control {
        Control::Made(index) => index,
        Control::New(order) => executor.call(order).await.ok()?,
    };
    let first = vary(executor, control, varied.clone()).await.ok()?;
    let is_suspect =
        trial.flaw(&executor.record.calls[control], &executor.record.calls[first]).is_some();
    let index = executor.record.experiments.len();
    executor.record.experiments.push(Experiment { trial, rounds: vec![[control, first]] });
    is_suspect.then_some(())?;
    let control = executor.call(again(executor, control, Purpose::Control)).await.ok()?;
    let second = vary(executor, control, varied).await.ok()?;
    executor.record.experiments[index].rounds.push([control, second]);
    executor.record.experiments[index].proven(&executor.record.calls)
}

async fn vary(
    executor: &mut Executor<'_>,
    control: usize,
    order: PlannedCall<'_>,
) -> Result<usize, Skip> {
    match order.purpose {
        Purpose::Overlapping => executor.call_twice(order).await,
        Purpose::Cancelled => {
            let latency = executor.record.calls[control].exchange.latency.unwrap_or_default();
            executor.call_and_cancel(order, latency).await
        }
        _ => executor.call(order).await,
    }
}

/// An id that one tool lists, to be sent to its partner, which refused an id that was made up. If it
/// took none of that tool's ids, that is the last one tried; else the one that is least like a word.
fn listed_id<'a>(
    plan: &Plan<'a>,
    record: &Probes,
    pool: &Pool,
) -> Option<(Trial, usize, PlannedCall<'a>)> {
    let (_, guess) =
        record.attempts(plan.tool.name()).find(|(_, call)| call.purpose == Purpose::Valid)?;
    let (_, best) = record.best(plan.tool.name())?;
    let linked = record
        .attempts(plan.tool.name())
        .map(|(_, call)| call)
        .filter(|call| call.exchange.links.iter().any(|link| link.is_sure));
    // That another tool's ids work does not excuse this tool's.
    let lister = |call: &Call| {
        Some(&record.calls[call.exchange.links.iter().find_map(|link| link.from)?].tool)
    };
    let is_refused = |call: &&Call| {
        !best.answer.worked()
            || call.exchange.links.len() == 1
                && call.answer.is_error()
                && lister(call) != lister(best)
    };
    let call = linked.filter(is_refused).last().unwrap_or(best);
    let link = call.exchange.links.iter().find(|link| link.is_sure)?;
    let slot = plan.slots.iter().find(|slot| slot.name == link.parameter)?;
    // A tool that documents the others shows ids that were never real.
    if words(&plain(&link.value)).iter().any(|word| among(word, "example sample your placeholder"))
    {
        return None;
    }
    let text = &guess.answer.text;
    let is_about_the_id = (guess.answer.cause == Some(Cause::NotFound)
        || guess.answer.blames_arguments() && cause::rejects_a_value(text))
        && !crate::util::text::regex!(
            r"(?i)\bno \w+s\b|\bhas no\b|\bno \w+ (found |exists? |available )?(for|in|on)\b"
        )
        .is_match(text);
    // Any other value that was made up could be what it refuses.
    let has_other_guess = plan.slots.iter().any(|other| {
        other.name != slot.name
            && other.is_text()
            && other.get(&call.arguments).is_some()
            && !call
                .exchange
                .links
                .iter()
                .any(|link| link.parameter == other.name && link.from.is_some())
    });
    if !guess.answer.is_error() || !is_about_the_id || has_other_guess && !call.answer.worked() {
        return None;
    }
    let oddness = |text: String| {
        text.chars().filter(|c| !c.is_ascii_alphanumeric() && !"-_".contains(*c)).count()
    };
    let siblings = pool
        .candidates(plan, slot)
        .into_iter()
        .map(|own| own.link)
        .filter(|own| own.is_sure && own.from == link.from);
    let link = match call.answer.worked() {
        true if call.exchange.links.len() > 1 => return None,
        true => siblings
            .filter(|own| own.value != link.value)
            .max_by_key(|own| oddness(plain(&own.value)))?,
        false => link.clone(),
    };
    let refusal = without(text, &plain(slot.get(&guess.arguments)?));
    let trial = variations::trial(plan, slot, Variation::ListedId { refusal }, link.value.clone());
    let mut order = PlannedCall::new(
        plan.tool,
        Purpose::Varied(slot.name.into()),
        slot.set(&call.arguments, &link.value),
    );
    let producer = link.from?;
    order.links = call.exchange.links.clone();
    order.links.retain(|other| other.parameter != link.parameter);
    order.links.push(link);
    Some((trial, producer, order))
}
