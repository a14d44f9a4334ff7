//! Gives a server a script of calls in a fresh sandbox, so that two commits can be compared.

mod script;

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use serde_json::Value;

pub use self::script::script;
use super::executor::PlannedCall;
use super::plan::{self, Plan};
use super::sweep::values;
use super::sweep::worker::{Manner, attempt};
use crate::gather::ServerSpec;
use crate::gather::sandboxed::Blueprint;
use crate::model::answer::Status;
use crate::model::catalog::Tool;
use crate::model::evidence::{Link, Purpose, Replay, ScriptedCall, plain};
use crate::util::json;

/// After so many tools have crashed or hung, the rest of the script is not made.
const MISHAPS: usize = 10;

/// Two runs that are this far apart do not agree on a clock that counts seconds.
pub const A_TICK: Duration = Duration::from_secs(1);

/// Two runs, `apart` from each other, each in a sandbox of its own. An error says why there are none.
pub async fn twice(
    spec: &ServerSpec,
    tools: &[Tool],
    script: &[ScriptedCall],
    apart: Duration,
) -> Result<[Replay; 2], String> {
    let later = async {
        tokio::time::sleep(apart).await;
        once(spec, tools, script).await
    };
    let both = async { tokio::try_join!(once(spec, tools, script), later) };
    tokio::select! {
        stopped = spec.options.stop.wait() => Err(stopped.reason().into()),
        both = both => both.map(Into::into),
    }
}

async fn once(
    spec: &ServerSpec,
    tools: &[Tool],
    script: &[ScriptedCall],
) -> Result<Replay, String> {
    let address = spec.address().ok().flatten().ok_or("the server cannot be started")?;
    let copy = Blueprint::new(spec, &spec.options.connector(address), None).start().await;
    let mut copy = copy.map_err(|unused| unused.reason.unwrap_or_default())?;
    let plans: BTreeMap<_, _> =
        tools.iter().filter_map(|tool| Some((tool.name(), plan::new(tool).ok()?))).collect();
    let (secrets, mut replay, mut given_out) = (spec.secrets(), Replay::new(), HashSet::new());
    for scripted in script {
        let plan = plans
            .get(scripted.tool.as_str())
            .filter(|_| !given_out.contains(&scripted.tool) && given_out.len() < MISHAPS);
        let Some(planned) = plan.and_then(|plan| bind(plan, scripted, &replay)) else {
            replay.push(None);
            continue;
        };
        let made = attempt(&mut copy, &secrets, &planned, Manner::with(&scripted.replies)).await;
        let call = made.ok().map(|(mut call, _)| {
            call.exchange.links = planned.links;
            call
        });
        if call
            .as_ref()
            .is_none_or(|call| matches!(call.answer.status, Status::Crashed | Status::Hung))
        {
            given_out.insert(&scripted.tool);
        }
        replay.push(call);
    }
    copy.kill().await;
    Ok(replay)
}

/// The call for this side: with its own ids, and fitted to its own schema. `None` if that refuses it.
fn bind<'a>(plan: &Plan<'a>, scripted: &ScriptedCall, earlier: &Replay) -> Option<PlannedCall<'a>> {
    let mut planned = PlannedCall::new(plan.tool, Purpose::Valid, scripted.arguments.clone());
    for link in &scripted.links {
        let source =
            link.from.and_then(|from| earlier.get(from)?.as_ref()).map(|call| &call.answer);
        // A value that this side lists too is kept, wherever it now stands in the list.
        let source = source.filter(|answer| !answer.text.contains(&plain(&link.value)));
        let own = source
            .and_then(|answer| answer.data.as_ref()?.pointer(link.pointer.as_ref()?))
            .unwrap_or(&link.value);
        replace(&mut planned.arguments, &link.value, own);
        planned.links.push(Link { value: own.clone(), from: None, ..link.clone() });
    }
    if scripted.is_loose {
        return Some(planned);
    }
    let known: Vec<_> =
        values::members(plan, &planned.arguments).into_iter().map(|member| member.name).collect();
    if scripted.varies.as_ref().is_some_and(|(name, _)| !known.contains(&name)) {
        return None;
    } else if !plan.validator.is_valid(&planned.arguments) {
        let arguments = planned.arguments.as_object_mut()?;
        arguments.retain(|name, _| known.contains(&name));
        for (name, value) in json::members(&values::required(plan)) {
            arguments.entry(name).or_insert_with(|| value.clone());
        }
    }
    plan.validator.is_valid(&planned.arguments).then_some(planned)
}

fn replace(value: &mut Value, old: &Value, new: &Value) {
    match value {
        _ if value == old => *value = new.clone(),
        Value::Array(items) => items.iter_mut().for_each(|item| replace(item, old, new)),
        Value::Object(members) => members.values_mut().for_each(|member| replace(member, old, new)),
        _ => {}
    }
}
