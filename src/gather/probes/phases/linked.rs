//! Getting a tool to work: each next call is planned from the calls so far.

use serde_json::{Value, json};

use crate::classify::parameter::Role;
use crate::classify::result::{cause, mentions};
use crate::gather::probes::arguments::Builder;
use crate::gather::probes::executor::{Executor, PlannedCall};
use crate::gather::probes::parameters::Slot;
use crate::gather::probes::plan::Plan;
use crate::gather::probes::pool::{Candidate, FAIR, GUESS, LIKELY, Pool};
use crate::gather::probes::{harvest, policy};
use crate::gather::{Progress, Step};
use crate::model::evidence::{Call, Link, Probes, Purpose, State};
use crate::util::json;
use crate::util::text::regex;

/// The least fit of a value in each round. A guess comes last, once every list has had its turn.
const ROUNDS: [u32; 6] = [LIKELY, LIKELY, LIKELY, FAIR, FAIR, GUESS];
/// The most tries of one tool in a round, and in all.
const TRIES_IN_A_ROUND: usize = 3;
const TRIES: usize = 7;

pub async fn run(
    executor: &mut Executor<'_>,
    plans: &[&Plan<'_>],
    pool: &mut Pool,
    progress: &Progress,
) {
    for least in ROUNDS {
        for (index, plan) in plans.iter().enumerate() {
            for _ in 0..TRIES_IN_A_ROUND {
                pool.update(&executor.record.calls);
                let Some(order) = next(plan, executor.record, pool, least) else { break };
                progress(Step::Probing {
                    tool: plan.tool.name(),
                    number: index + 1,
                    total: plans.len(),
                });
                if executor.call(order).await.is_err() {
                    break;
                }
            }
        }
    }
    pool.update(&executor.record.calls);
}

/// The next call to try, unless the tool works or nothing is left that could make it.
fn next<'a>(plan: &Plan<'a>, record: &Probes, pool: &Pool, least: u32) -> Option<PlannedCall<'a>> {
    let tried: Vec<_> =
        record.attempts(plan.tool.name()).filter(|(_, call)| !call.purpose.is_given()).collect();
    let (last_index, last) = *tried.last()?;
    let (_, best) = record.best(plan.tool.name())?;
    let crashes = tried.iter().filter(|(_, call)| call.state() == State::Crashed).count();
    let is_hopeless = matches!(last.state(), State::Hung | State::Undecided)
        || last.answer.is_unavailable() && !last.purpose.is_given() && tried.len() > 1;
    if tried.len() > TRIES || crashes > 1 || is_hopeless {
        return None;
    }
    let is_new =
        |order: &PlannedCall| !tried.iter().any(|(_, call)| call.arguments == order.arguments);
    let least = match best.state() {
        // A made-up value that worked may only have been echoed, so one real value is tried as well.
        State::Worked
            if best.answer.has_content() && (tried.len() > 1 || best.purpose.is_given()) =>
        {
            return None;
        }
        State::Worked if best.answer.has_content() => least.max(LIKELY),
        State::Unavailable => least.max(LIKELY),
        _ => least,
    };
    let completed = complete(plan, pool, last, last_index).filter(is_new);
    completed.or_else(|| {
        let base = tried
            .iter()
            .rfind(|(_, call)| call.purpose != Purpose::Linked)
            .map_or(last, |(_, call)| call);
        let choices: Vec<_> = plan
            .slots
            .iter()
            .filter(|slot| slot.get(&base.arguments).is_some())
            .map(|slot| (slot, values(plan, slot, pool, last, least)))
            .filter(|(_, values)| !values.is_empty())
            .collect();
        let combined = (0..TRIES).filter_map(|nth| combine(plan, base, &choices, nth));
        in_own_folder(plan, pool, last).into_iter().chain(combined).find(is_new)
    })
}

/// Adds the optional parameter that an error asks for.
fn complete<'a>(
    plan: &Plan<'a>,
    pool: &Pool,
    last: &Call,
    after: usize,
) -> Option<PlannedCall<'a>> {
    let text = &last.answer.text;
    if !last.answer.is_error() || !cause::asks_for_argument(text) && !last.threw() {
        return None;
    }
    let mut properties = json::members(&plan.tool.input_schema()["properties"]);
    let unnamed = text.replace(plan.tool.name(), "");
    let (name, schema) = properties
        .find(|(name, _)| last.arguments.get(name).is_none() && mentions(&unnamed, name))?;
    let slot = plan.slots.iter().find(|slot| slot.name == name);
    // An optional argument that names a file may be one to write to.
    if slot.is_some_and(|slot| slot.is_place() || crate::classify::verbs::is_command(name)) {
        return None;
    }
    let mut order = PlannedCall::new(
        plan.tool,
        Purpose::Completed { parameter: name.clone(), after },
        last.arguments.clone(),
    );
    order.links.clone_from(&last.exchange.links);
    match slot.and_then(|slot| {
        Some((slot, pool.candidates(plan, slot).into_iter().find(|own| own.fit >= LIKELY)?))
    }) {
        Some((slot, Candidate { link, .. })) => {
            order.arguments = slot.set(&order.arguments, &order.links.push_mut(link).value)
        }
        None => order.arguments[name] = Builder::one(&plan.document, name, schema)?,
    }
    plan.validator.is_valid(&order.arguments).then_some(order)
}

/// Spells out the server's working directory for a folder that an error asks for. Many tools refuse
/// `.`, or have no folder until they are given one.
fn in_own_folder<'a>(plan: &Plan<'a>, pool: &Pool, last: &Call) -> Option<PlannedCall<'a>> {
    let text = &last.answer.text;
    let wants_it =
        cause::asks_for_argument(text) || regex!(r"(?i)\b(absolute|full) path").is_match(text);
    let slot = plan.slots.iter().find(|slot| {
        slot.role == Some(Role::Folder)
            && slot.get(&last.arguments).is_none_or(|sent| sent == ".")
            && mentions(text, slot.name)
    });
    let slot = slot.filter(|_| wants_it && last.answer.is_error())?;
    let arguments = slot.set(&last.arguments, &pool.folder.as_deref()?.into());
    let mut order = PlannedCall::new(plan.tool, Purpose::Linked, arguments);
    order.links.clone_from(&last.exchange.links);
    plan.validator.is_valid(&order.arguments).then_some(order)
}

/// What to try in one slot, the best first: learnt values, and those that the server's words offer.
fn values<'a>(
    plan: &Plan<'a>,
    slot: &Slot<'a>,
    pool: &Pool,
    last: &Call,
    least: u32,
) -> Vec<Candidate> {
    let mut values = pool.candidates(plan, slot);
    let mut offer_as = |link: fn(&str, Value) -> Link, fit, value: Value| {
        if policy::is_harmless(&value)
            && Some(&value) != slot.get(&plan.valid)
            && plan.parameter(slot).allows(&value, true)
        {
            values.push(Candidate {
                fit,
                link: link(slot.name, value),
                key: Vec::new(),
                record: 0,
            });
        }
    };
    let (has_failed, text) =
        (!last.answer.worked(), last.answer.text.replace(plan.tool.name(), ""));
    let is_blamed = has_failed
        && (mentions(&text, slot.name)
            || slot
                .get(&last.arguments)
                .and_then(Value::as_str)
                .is_some_and(|sent| mentions(&text, sent)));
    let is_free = slot.is_text() && !slot.is_place() && !slot.is_code();
    if is_blamed && is_free {
        let sent = json::string_values(&last.arguments);
        let offered = harvest::offered_in(&text)
            .into_iter()
            .filter(|value| !sent.contains(&value.as_str()) && value != slot.name);
        offered.for_each(|value| offer_as(Link::data, FAIR + 15, value.into()));
    }
    let mut offer = |fit, value| offer_as(Link::public, fit, value);
    if has_failed {
        let is_allowed = |choice: &&Value| plan.parameter(slot).allows(choice, true);
        slot.choices()
            .iter()
            .filter(is_allowed)
            .take(4)
            .for_each(|choice| offer(if is_blamed { LIKELY } else { GUESS }, choice.clone()));
        json::items(slot.flat.get("examples"))
            .iter()
            .filter(|_| !slot.is_place())
            .for_each(|example| offer(FAIR + 10, example.clone()));
    }
    if has_failed && is_free {
        harvest::offered_in(slot.description)
            .into_iter()
            .for_each(|value| offer(FAIR + 10, value.into()));
        let prose = format!(
            "{} {} {}",
            plan.tool.name().replace('_', " "),
            plan.tool.description(),
            slot.description
        );
        if slot.has_word("target object ref commit base branch")
            && regex!(r"(?i)\b(git|commits?)\b").is_match(&prose)
        {
            offer(FAIR + 10, "HEAD".into());
        }
    }
    if has_failed && slot.is_number() && slot.has_word("index position") {
        offer(FAIR, json!(0));
    } else if slot.is_search() {
        offer(FAIR - 1, "a".into());
    } else if is_free && slot.has_word("pattern glob") {
        offer(FAIR, "*".into());
    }
    values.retain(|value| value.fit >= least);
    values.sort_by_key(|value| std::cmp::Reverse(value.fit));
    values
}

/// The `nth` try. The slot that is deepest in a chain of calls leads, and the others follow its record.
fn combine<'a>(
    plan: &Plan<'a>,
    base: &Call,
    choices: &[(&Slot, Vec<Candidate>)],
    nth: usize,
) -> Option<PlannedCall<'a>> {
    let (leader, leading) =
        choices.iter().max_by_key(|(_, values)| (values.len() > nth, values[0].link.from))?;
    let lead = pick(leading, nth)?;
    let mut order = PlannedCall::new(plan.tool, Purpose::Linked, base.arguments.clone());
    order.links.clone_from(&base.exchange.links);
    for (slot, values) in choices {
        let kinship = |own: &&Candidate| {
            let is_sibling = own.link.from.is_some() && own.link.from == lead.link.from;
            own.fit
                + 15 * u32::from(is_sibling)
                + 15 * u32::from(is_sibling && own.record == lead.record)
        };
        let chosen = if std::ptr::eq(*slot, *leader) {
            lead
        } else {
            values.iter().rev().max_by_key(kinship)?
        };
        let arguments = slot.set(&order.arguments, &chosen.link.value);
        // A listed id that its partner's pattern refuses is worth showing to the server.
        if plan.validator.is_valid(&arguments) || chosen.link.is_sure && slot.is_text() {
            order.arguments = arguments;
            order.links.retain(|link| link.parameter != slot.name);
            order.links.push(chosen.link.clone());
        }
    }
    Some(order)
}

/// The `nth` of `values`, counting no more than two under one key: if two ids fail, so will a third.
fn pick(values: &[Candidate], nth: usize) -> Option<&Candidate> {
    let is_fresh = |(at, own): &(usize, &Candidate)| {
        let is_alike = |other: &&Candidate| {
            other.key == own.key && other.link.from == own.link.from && other.fit == own.fit
        };
        own.link.from.is_none() || values[..*at].iter().filter(is_alike).count() < 2
    };
    values.iter().enumerate().filter(is_fresh).nth(nth).map(|(_, value)| value)
}
