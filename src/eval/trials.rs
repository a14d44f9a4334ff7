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

/// Gives `None` for a trial in which the model ran out of tokens.
pub async fn run(
    llm: &Llm,
    catalog: &Catalog,
    tools: &mut ToolRunner<'_>,
    round: Round<'_>,
    progress: &Progress,
) -> Result<Vec<Option<Attempt>>> {
    let (offer, tools) = (Offer::new(catalog, llm.options.api), Mutex::new(tools));
    let trials =
        round.tasks.iter().flat_map(|task| round.samples.clone().map(move |own| (*task, own)));
    let work = async |((index, task), sample): ((usize, &Task), usize)| {
        let is_retest = round.samples.start > 0;
        let talk = converse(llm, &offer, &tools, task, sample).await?;
        Ok(talk.map(|(choices, reply)| Attempt { task: index, is_retest, choices, reply }))
    };
    concurrently(llm, ("trials", progress), trials.collect(), work).await
}

/// The model's choices, and its last words.
async fn converse(
    llm: &Llm,
    offer: &Offer<'_>,
    tools: &Mutex<&mut ToolRunner<'_>>,
    task: &Task,
    sample: usize,
) -> Result<Option<(Vec<Choice>, String)>> {
    let mut chat = Chat::new(&offer.system, &offer.definitions, task.text());
    let (mut choices, mut turns) = (Vec::new(), task.tools().len() + SPARE_TURNS);
    loop {
        let reply = llm.ask(&chat, sample).await?;
        if reply.is_cut {
            return Ok(None);
        }
        let calls: Vec<_> = reply.calls.iter().map(|call| offer.read(call)).collect();
        choices.extend(calls.iter().map(|(choice, _)| choice.clone()));
        turns -= 1;
        if calls.is_empty() || turns == 0 || task.standing(&choices).is_final {
            return Ok(Some((choices, reply.text)));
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
        llm.options.api.go_on(&mut chat, reply, results);
    }
}
