//! The calls that the user wrote: the config's probes and scenarios, and `mcpcheck call`.

use std::time::Duration;

use serde_json::{Map, Value, json};

use super::entries;
use crate::gather::probes::executor::{Executor, PlannedCall};
use crate::gather::probes::policy::Policy;
use crate::gather::probes::{Settings, sweep};
use crate::gather::{Cleanup, Stop};
use crate::model::catalog::{Catalog, Entry, List, Tool};
use crate::model::config::Expect;
use crate::model::evidence::{Experiment, Fault, Link, NEEDS_THE_SANDBOX, Purpose, Variation};
use crate::model::scenario::{self, Saved, Scenario, Step};
use crate::model::schema::Document;
use crate::util::json;

/// The one request of `mcpcheck call`.
#[derive(Clone, Debug)]
pub struct Single {
    pub list: List,
    pub name: String,
    pub arguments: Map<String, Value>,
    /// Arguments whose text is read as the type that the schema gives them.
    pub typed: Vec<(String, String)>,
    /// `Overlap` or `Cancel`, to make the call a second time in that way.
    pub variation: Option<Variation>,
    /// How the stand-in is to fail during the call.
    pub fault: Option<Fault>,
}

fn find<'a>(tools: &'a [Tool], name: &str) -> Option<&'a Tool> {
    tools.iter().find(|tool| tool.name() == name)
}

/// Whether these tools may all be called for real with the config's arguments.
fn may_be_real<'a>(executor: &Executor, mut names: impl Iterator<Item = &'a String>) -> bool {
    let policy = Policy { is_confined: false, ..executor.policy };
    let may_be_called = |name: &String| {
        find(executor.tools, name).is_none_or(|tool| policy.check_tool(tool, true).is_none())
    };
    executor.places.real.is_some() && names.all(may_be_called)
}

/// Runs what may be run for real, or else all the rest. A scenario runs in one place, whole.
pub async fn run(executor: &mut Executor<'_>, settings: &Settings, stop: &Stop, is_for_real: bool) {
    executor.policy.is_confined = !is_for_real && executor.places.sandbox.is_some();
    for (index, probe) in settings.declared.iter().enumerate() {
        let is_due = may_be_real(executor, [probe.tool.get_ref()].into_iter()) == is_for_real;
        if let Some(tool) = find(executor.tools, probe.tool.get_ref()).filter(|_| is_due) {
            let purpose = Purpose::Declared { index, expects_error: probe.expect == Expect::Error };
            if let Err(reason) =
                executor.call(PlannedCall::new(tool, purpose, probe.arguments.clone().into())).await
            {
                executor.record.skipped_probes.insert(index, reason);
            }
        }
    }
    for (index, scenario) in settings.scenarios.iter().enumerate() {
        let tools = scenario.steps.iter().map(|step| step.tool.get_ref());
        if (may_be_real(executor, tools) && !scenario.needs_the_sandbox()) == is_for_real {
            run_scenario(executor, index, scenario, stop).await;
        }
        if stop.reached().is_some() {
            // The caller ends the run, now that the scenario has cleaned up.
            return std::future::pending().await;
        }
    }
    executor.policy.is_confined = false;
}

/// When the run is stopped, the step under way is finished, as it may make what is to be cleaned up.
/// Then only the `always` steps are run.
async fn run_scenario(executor: &mut Executor<'_>, index: usize, scenario: &Scenario, stop: &Stop) {
    // A scenario that cannot be run to its end is not begun, so that it leaves nothing behind.
    let obstacle = scenario.steps.iter().enumerate().find_map(|(number, step)| {
        let Some(tool) = find(executor.tools, step.tool.get_ref()) else {
            return Some((number, "there is no such tool"));
        };
        Some((number, executor.policy.check_tool(tool, true)?))
    });
    let lacks_the_sandbox = scenario.needs_the_sandbox() && !executor.policy.is_confined;
    if let Some((number, reason)) = lacks_the_sandbox.then_some((0, NEEDS_THE_SANDBOX)).or(obstacle)
    {
        executor.record.skipped_steps.insert((index, number), reason);
        return;
    }
    if stop.reached().is_some() {
        return;
    }
    let _cleanup = scenario.steps.iter().any(|step| step.always).then(Cleanup::begin);
    executor.places.sandbox.iter_mut().for_each(|copy| copy.samples.restore());
    let (mut saved, mut has_failed) = (executor.record.stateful.saved(), false);
    let numbered: Vec<_> = scenario.steps.iter().enumerate().collect();
    for group in numbered.chunk_by(|_, (_, next)| next.together) {
        let is_due = |step: &Step| step.always || !has_failed && stop.reached().is_none();
        let due = group.iter().filter(|(_, step)| is_due(step));
        let (steps, orders): (Vec<_>, Vec<_>) = due
            .filter_map(|(number, step)| {
                Some((*step, plan_step(executor.tools, (index, *number), step, &saved)?))
            })
            .unzip();
        let made = match &orders[..] {
            [] => continue,
            [order] => executor.call(order.clone()).await,
            [first, second, ..] => executor.call_both([first, second]).await,
        };
        match made {
            Ok(first) => {
                for (step, call) in steps.iter().zip(&executor.record.calls[first..]) {
                    has_failed |= step.shortfall(call, &mut saved).is_some();
                }
            }
            Err(reason) => {
                executor.record.skipped_steps.insert((index, group[0].0), reason);
                has_failed = true;
            }
        }
    }
}

/// `None` if it uses a value that was not saved.
fn plan_step<'a>(
    tools: &'a [Tool],
    (scenario, number): (usize, usize),
    step: &Step,
    saved: &Saved,
) -> Option<PlannedCall<'a>> {
    let tool = find(tools, step.tool.get_ref())?;
    let arguments =
        step.arguments_for(Document::new(tool.input_schema()).validator().as_ref(), saved)?;
    let purpose =
        Purpose::Step { scenario, step: number, expects_error: step.expect == Expect::Error };
    let written = Value::from(step.arguments.clone());
    let used = json::string_values(&written).into_iter().flat_map(scenario::references);
    let links = used.filter_map(|name| Some(Link::data(name, saved.get(name)?.clone())));
    Some(PlannedCall { links: links.collect(), ..PlannedCall::new(tool, purpose, arguments) })
}

pub async fn run_single(executor: &mut Executor<'_>, catalog: &Catalog, single: &Single) {
    let mut arguments = single.arguments.clone();
    let tool = find(&catalog.tools, &single.name).filter(|_| single.list == List::Tools);
    for (name, text) in &single.typed {
        let kind = tool.map(|tool| {
            let document = Document::new(tool.input_schema());
            crate::gather::probes::parameters::Flat::new(
                &document,
                &document.root["properties"][name],
                0,
            )
            .kind()
        });
        let parsed =
            serde_json::from_str(text).ok().filter(|_| kind.is_some_and(|kind| kind != "string"));
        arguments.insert(name.clone(), parsed.unwrap_or(text.as_str().into()));
    }
    if single.list != List::Tools {
        let value = &json!({"name": single.name, "uri": single.name});
        let fetched = entries::fetch(
            executor,
            &Entry { list: single.list, value },
            arguments,
            Vec::new(),
            false,
        )
        .await;
        return executor.record.fetches.extend(fetched);
    }
    let Some(tool) = tool else { return };
    let arguments = Value::from(arguments);
    let arguments =
        scenario::fill(&arguments, &executor.record.stateful.saved()).unwrap_or(arguments);
    let order = PlannedCall::new(tool, purpose_of(tool, &arguments), arguments);
    let made = match (single.fault, &mut executor.places.sandbox) {
        (Some(fault), Some(copy)) => {
            let trial = sweep::one_failure(copy, executor.policy.secrets, &order, fault).await;
            trial.map(|trial| executor.record.trials.push(trial))
        }
        _ => repeat(executor, order, single.variation.clone()).await,
    };
    if let Err(reason) = made
        && executor.record.trials.is_empty()
    {
        executor.record.skipped.insert(single.name.clone(), reason);
    }
}

async fn repeat(
    executor: &mut Executor<'_>,
    order: PlannedCall<'_>,
    variation: Option<Variation>,
) -> Result<(), &'static str> {
    let Some(variation) = variation else { return executor.call(order).await.map(drop) };
    let mut experiment = Experiment {
        treatment: crate::gather::probes::variations::whole(variation.clone()),
        rounds: Vec::new(),
    };
    for _ in 0..2 {
        let control = executor.call(order.clone()).await?;
        let latency = executor.record.calls[control].exchange.latency.unwrap_or(Duration::ZERO);
        let varied = match variation {
            Variation::Overlap => {
                executor
                    .call_twice(PlannedCall { purpose: Purpose::Overlapping, ..order.clone() })
                    .await?
            }
            _ => {
                executor
                    .call_and_cancel(
                        PlannedCall { purpose: Purpose::Cancelled, ..order.clone() },
                        latency,
                    )
                    .await?
            }
        };
        experiment.rounds.push([control, varied]);
    }
    executor.record.experiments.push(experiment);
    Ok(())
}

/// Arguments that break the schema are judged as those that mcpcheck breaks on purpose.
fn purpose_of(tool: &Tool, arguments: &Value) -> Purpose {
    let required = json::strings(&tool.input_schema()["required"]);
    let missing: Vec<_> =
        required.filter(|name| arguments.get(name).is_none()).map(str::to_owned).collect();
    let validator = Document::new(tool.input_schema()).validator();
    let wrong = validator.and_then(|validator| {
        let error = validator.iter_errors(arguments).find(|error| {
            matches!(error.kind(), jsonschema::error::ValidationErrorKind::Type { .. })
        })?;
        Some(json::unescape(error.instance_path().as_str().split('/').nth(1)?))
    });
    match wrong {
        _ if !missing.is_empty() => Purpose::Missing(missing),
        Some(name) => Purpose::WrongType(name),
        None => Purpose::Typed,
    }
}
