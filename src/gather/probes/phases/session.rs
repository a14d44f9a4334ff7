//! The last phase in the sandbox: the tools that need more of a client, and input that a server must live through.

use serde_json::Value;

use crate::gather::probes::arguments::Builder;
use crate::gather::probes::executor::{Executor, PlannedCall};
use crate::gather::probes::sweep::values;
use crate::gather::probes::sweep::worker::{HOLD, Manner, attempt};
use crate::gather::probes::{needs_the_client, plan};
use crate::gather::sandbox::stand_in::Script;
use crate::gather::sandboxed::Sandboxed;
use crate::gather::session::Offer;
use crate::model::answer::Status;
use crate::model::catalog::Tool;
use crate::model::evidence::{Aim, Call, Failure, IncidentKind, Probes, Purpose, Sequel, Trial};
use crate::model::schema::Document;
use crate::util::data::stores::NEEDS_A_CAPABILITY;
use crate::util::json;

const MOST_TOOLS: usize = 20;

pub async fn run(executor: &mut Executor<'_>, runs_tasks: bool) {
    let Some(mut copy) = executor.places.sandbox.take() else { return };
    with_capabilities(executor, &mut copy, runs_tasks).await;
    same_ids(executor, &mut copy).await;
    strain(executor, &mut copy).await;
    copy.kill().await;
}

/// The call that showed a tool to want a capability, if one did. Every call so far was made without any.
fn call_that_asked<'a>(tool: &'a Tool, record: &'a Probes) -> Option<&'a Call> {
    let says_so = NEEDS_A_CAPABILITY.is_match(&format!(
        "{} {}",
        tool.name().replace(['_', '-'], " "),
        tool.description()
    ));
    let asks = |call: &Call| {
        needs_the_client(call)
            || call.answer.is_error() && NEEDS_A_CAPABILITY.is_match(&call.answer.text)
    };
    let calls = || {
        record.attempts(tool.name()).map(|(_, call)| call).filter(|call| !call.purpose.is_given())
    };
    calls().filter(|call| asks(call)).last().or(calls().last().filter(|_| says_so))
}

async fn with_capabilities(executor: &mut Executor<'_>, copy: &mut Sandboxed, runs_tasks: bool) {
    let asked = executor.places.incidents.tools_with(&IncidentKind::UnbiddenRequest);
    let planned =
        executor.tools.iter().filter(|tool| copy.tools.contains(tool.name())).filter_map(|tool| {
            let (arguments, links) = match call_that_asked(tool, executor.record) {
                Some(call) => (call.arguments.clone(), call.exchange.links.clone()),
                None if tool.needs_a_task() && runs_tasks
                    || asked.iter().any(|name| name == tool.name()) =>
                {
                    (values::required(&plan::new(tool).ok()?), Vec::new())
                }
                None => return None,
            };
            Some(PlannedCall { links, ..PlannedCall::new(tool, Purpose::Valid, arguments) })
        });
    let planned: Vec<_> = planned.take(MOST_TOOLS).collect();
    let Some(root) =
        url::Url::from_file_path(&copy.samples.root).ok().filter(|_| !planned.is_empty())
    else {
        return;
    };
    copy.kill().await;
    copy.server.connector.offer = Some(Offer { root: root.into(), fill });
    for planned in planned {
        let Ok((call, _)) =
            attempt(copy, executor.policy.secrets, &planned, Manner::with(&[])).await
        else {
            return;
        };
        let has_sampled =
            copy.server.session.as_mut().is_some_and(|own| std::mem::take(&mut own.has_sampled));
        if matches!(call.answer.status, Status::Hung | Status::Unfinished) {
            continue;
        }
        executor.record.skipped.remove(&call.tool);
        // A made-up completion proves as little as a made-up reply.
        if has_sampled || call.has_requests() {
            executor.record.trials.push(Trial { aim: Aim::Reach, call, sequel: Sequel::Answers });
        } else {
            executor.places.incidents.take_over(&copy.server.connector.incidents);
            executor.record.calls.push(call);
        }
    }
}

/// What a user who agrees to everything would enter.
fn fill(schema: &Value) -> Value {
    let document = Document::new(schema);
    let fields = json::members(&schema["properties"]).filter_map(|(name, own)| {
        let value = if own["type"] == "boolean" {
            true.into()
        } else {
            Builder::one(&document, name, own)?
        };
        Some((name.clone(), value))
    });
    Value::Object(fields.collect())
}

/// A listing may be answered before the second client's request has come. A call that waits for its backend is not.
async fn same_ids(executor: &mut Executor<'_>, copy: &mut Sandboxed) {
    let waits = |trial: &&Trial| {
        trial.aim == Aim::Reach && trial.call.has_requests() && trial.call.exchange.response.is_ok()
    };
    let Some(trial) = executor.record.trials.iter().filter(waits).min_by_key(|own| &own.call.tool)
    else {
        return;
    };
    let tool = executor.tools.iter().find(|tool| tool.name() == trial.call.tool);
    let Some(tool) = tool.filter(|_| executor.places.is_at_a_url) else { return };
    let planned = PlannedCall::new(tool, Purpose::Valid, trial.call.arguments.clone());
    let (connector, sandbox) = (copy.server.connector.clone(), copy.sandbox.clone());
    let Some(session) = copy.session().await else { return };
    sandbox.begin_call(Script { delay: HOLD, ..Script::default() });
    session.check_same_ids(&connector, planned.request(&planned.params())).await;
    sandbox.end_call();
    let crossed = connector
        .incidents
        .take()
        .into_iter()
        .filter(|own| own.kind == IncidentKind::CrossedReplies);
    crossed.for_each(|incident| executor.places.incidents.add(incident));
}

/// A failure counts only if a fresh start shows it again.
async fn strain(executor: &mut Executor<'_>, copy: &mut Sandboxed) {
    for is_a_line in [false, true] {
        let mut failure = None;
        for _ in 0..2 {
            let Some(session) = copy.session().await else { return };
            failure = if is_a_line {
                session.send_bad_line().await
            } else {
                session.send_large_request().await
            };
            if failure.is_none() {
                break;
            }
            copy.kill().await;
        }
        let Some(failure) = failure else { continue };
        let is_refused = matches!(failure, Failure::Rpc(_) | Failure::Http(_));
        let (kind, when) = match is_a_line {
            true => (IncidentKind::FatalLine, "After a line that is not JSON"),
            false => (IncidentKind::LargeRequest { is_refused }, "For a request of 200 KiB"),
        };
        executor.places.incidents.note(kind, format!("{when}, {}", failure.summary()), "");
    }
}
