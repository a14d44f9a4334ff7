//! The agent loop of one trial: the LLM gets a request and calls tools until it passes or fails.

use std::ops::Range;

use anyhow::Result;
use tokio::sync::Mutex;

use super::llm::api::Chat;
use super::offer::Offer;
use super::{Llm, concurrently};
use crate::gather::Progress;
use crate::gather::tool_runner::{ToolResult, ToolRunner};
use crate::model::catalog::Catalog;
use crate::model::evidence::{Attempt, Choice};
use crate::model::task::Task;

/// The turns that a model gets beyond one for each expected tool.
const SPARE_TURNS: usize = 3;
/// Of the calls of one turn, only so many are run.
const CALLS_IN_A_TURN: usize = 8;

/// Which trials to make.
pub struct Round<'a> {
    /// Each with its index among all tasks.
    pub tasks: Vec<(usize, &'a Task)>,
    /// The numbers of each task's trials. Only those from 0 are its first.
    pub samples: Range<usize>,
}

#[derive(Default)]
pub struct Trials {
    pub attempts: Vec<Attempt>,
    /// Each trial that does not count: its task, and the reason.
    pub uncounted: Vec<(usize, &'static str)>,
    /// Each tool that the API would not take, with what it said.
    pub refused: Vec<(String, String)>,
}

/// A tool that the API refuses is taken out, with the tasks that need it, and the others are tried.
pub async fn run(
    llm: &Llm,
    catalog: &Catalog,
    tools: &mut ToolRunner<'_>,
    round: Round<'_>,
    progress: &Progress,
) -> Result<Trials> {
    let (mut catalog, tools, mut trials) = (catalog.clone(), Mutex::new(tools), Trials::default());
    let outcomes = loop {
        let offer = Offer::new(&catalog);
        let tasks = round.tasks.iter().filter(|(_, task)| task.obstacle(&catalog).is_none());
        let planned = tasks.flat_map(|task| round.samples.clone().map(move |own| (*task, own)));
        let work = async |((index, task), sample): ((usize, &Task), usize)| {
            Ok((index, converse(llm, &offer, &tools, task, sample).await?))
        };
        let error = match concurrently(llm, ("trials", progress), planned.collect(), work).await {
            Ok(outcomes) => break outcomes,
            Err(error) => error,
        };
        let refused = error.downcast_ref().and_then(|refusal| offer.refused(refusal));
        let Some(name) = refused.map(str::to_owned) else { return Err(error) };
        catalog.tools.retain(|tool| tool.name() != name);
        // An API that takes none of several tools is refusing the form of the request.
        if catalog.offered().next().is_none() && !trials.refused.is_empty() {
            return Err(error);
        }
        trials.refused.push((name, error.to_string()));
    };
    let is_retest = round.samples.start > 0;
    for (task, outcome) in outcomes {
        match outcome {
            Ok((choices, reply)) => {
                trials.attempts.push(Attempt { task, is_retest, choices, reply })
            }
            Err(reason) => trials.uncounted.push((task, reason)),
        }
    }
    Ok(trials)
}

/// The model's choices, and its last words. The inner error says why the trial does not count.
async fn converse(
    llm: &Llm,
    offer: &Offer<'_>,
    tools: &Mutex<&mut ToolRunner<'_>>,
    task: &Task,
    sample: usize,
) -> Result<Result<(Vec<Choice>, String), &'static str>> {
    let mut chat = Chat::new(&offer.system, &offer.definitions, task.text());
    let (mut choices, mut turns) = (Vec::new(), task.tools().len() + SPARE_TURNS);
    loop {
        let reply = llm.ask(&chat, sample).await?;
        if reply.is_withheld {
            return Ok(Err("the model declined the request"));
        } else if reply.is_cut {
            return Ok(Err("the model ran out of tokens"));
        } else if reply.is_empty() && choices.is_empty() {
            return Ok(Err("the model's reply was empty"));
        }
        let calls: Vec<_> = reply.calls.iter().map(|call| offer.read(call)).collect();
        choices.extend(calls.iter().map(|(choice, _)| choice.clone()));
        turns -= 1;
        if calls.is_empty() || turns == 0 || task.standing(&choices).is_final {
            return Ok(Ok((choices, reply.text)));
        }
        let mut results = Vec::new();
        for (choice, exists) in calls {
            let refusal = |text: String| ToolResult { text, is_error: true };
            results.push(match choice.fault {
                _ if !exists => refusal("There is no such tool.".into()),
                _ if results.len() >= CALLS_IN_A_TURN => refusal("Too many calls at once.".into()),
                Some(fault) => {
                    let place = fault.parameter.map(|name| format!("{name}: ")).unwrap_or_default();
                    refusal(format!("Invalid arguments: {place}{}", fault.what))
                }
                None => tools.lock().await.run(&choice.tool, &choice.arguments).await,
            });
        }
        llm.wire().go_on(&mut chat, reply, results);
    }
}
