//! Gives a server a script of calls in a fresh sandbox, so that two commits can be compared.

mod script;

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::watch;
use tokio::time::Instant;

pub use self::script::script;
use super::executor::PlannedCall;
use super::plan::{self, Plan};
use super::sweep::values;
use super::sweep::worker::{Manner, attempt};
use crate::gather::ServerSpec;
use crate::gather::sandboxed::Blueprint;
use crate::model::answer::Status;
use crate::model::catalog::Tool;
use crate::model::evidence::{Call, Link, Purpose, Replay, ScriptedCall, plain};
use crate::util::json;

/// After so many tools have crashed or hung, the rest of the script is not made.
const MISHAPS: usize = 10;

/// Two calls that are this far apart do not agree on a clock that counts seconds.
const A_TICK: Duration = Duration::from_secs(1);

/// Runs a script on one commit, each time in a sandbox of its own. An error says why it could not.
pub struct Replayer<'a> {
    spec: &'a ServerSpec,
    tools: &'a [Tool],
    script: &'a [ScriptedCall],
    /// When each call of the first run ended.
    times: watch::Sender<Vec<Instant>>,
}

impl<'a> Replayer<'a> {
    pub fn new(spec: &'a ServerSpec, tools: &'a [Tool], script: &'a [ScriptedCall]) -> Self {
        Self { spec, tools, script, times: Default::default() }
    }

    pub async fn first(&self) -> Result<Replay, String> {
        self.run(async |_| {}, || self.times.send_modify(|times| times.push(Instant::now()))).await
    }

    /// Makes each call a tick after the first run has, which may still be going on.
    pub async fn second(&self) -> Result<Replay, String> {
        let wait = async |index: usize| {
            let ended = self
                .times
                .subscribe()
                .wait_for(|own| own.len() > index)
                .await
                .map(|own| own[index]);
            if let Ok(ended) = ended {
                tokio::time::sleep_until(ended + A_TICK).await;
            }
        };
        self.run(wait, || {}).await
    }

    /// `before` and `after` are called for each call of the script, also for one that cannot be made.
    async fn run(&self, before: impl AsyncFn(usize), after: impl Fn()) -> Result<Replay, String> {
        let Self { spec, tools, script, .. } = self;
        let run = async {
            let address = spec.address().ok().flatten().ok_or("the server cannot be started")?;
            let copy = Blueprint::new(spec, &spec.options.connector(address), None).start().await;
            let mut copy = copy.map_err(|unused| unused.reason.unwrap_or_default())?;
            let plans: BTreeMap<_, _> = tools
                .iter()
                .filter_map(|tool| Some((tool.name(), plan::new(tool).ok()?)))
                .collect();
            let (secrets, mut replay, mut given_out) =
                (spec.secrets(), Replay::new(), HashSet::new());
            for (index, scripted) in script.iter().enumerate() {
                let plan = plans
                    .get(scripted.tool.as_str())
                    .filter(|_| !given_out.contains(&scripted.tool) && given_out.len() < MISHAPS);
                let mut call = None;
                if let Some(planned) = plan.and_then(|plan| bind(plan, scripted, &replay)) {
                    before(index).await;
                    let made =
                        attempt(&mut copy, &secrets, &planned, Manner::with(&scripted.replies))
                            .await;
                    call = made.ok().map(|(call, _)| call);
                    call.iter_mut().for_each(Call::drop_described_replies);

                    if call.as_ref().is_none_or(|call| {
                        matches!(call.answer.status, Status::Crashed | Status::Hung)
                    }) {
                        given_out.insert(&scripted.tool);
                    }
                }
                replay.push(call);
                after();
            }
            copy.kill().await;
            Ok(replay)
        };
        tokio::select! {
            stopped = spec.options.stop.wait() => Err(stopped.reason().into()),
            replay = run => replay,
        }
    }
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
