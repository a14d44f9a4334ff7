//! The evaluation runner: has an LLM try each task on the head, and then on the base.
//!
//! Where the base did better, both get fresh trials to rule out chance. The order means that the
//! two servers never have to run at the same time.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Result, anyhow};

use super::llm::failures::Refusal;
use super::llm::{KEY, Llm, LlmOptions};
use super::steering;
use super::trials::{self, Round};
use crate::gather::auth::Auth;
use crate::gather::launch::describe_failure;
use crate::gather::tool_runner::ToolRunner;
use crate::gather::{Indicator, ServerSpec};
use crate::judge::facts::trials::suspects;
use crate::model::catalog::{Catalog, Tool};
use crate::model::config::Config;
use crate::model::evidence::{Attempt, EvalResults, Evidence};
use crate::model::task::Task;
use crate::util::text::{clip, plural};

/// The fewest fresh trials of each side that test a suspected regression.
const RETESTS: usize = 10;

pub struct EvalRunner<'a> {
    /// `None` if it is skipped.
    llm: Option<Llm>,
    auth: &'a Auth,
    indicator: Indicator,
    trials: usize,
    results: EvalResults,
    /// The head's listing, as the model is sent it.
    head: Catalog,
    /// The tasks that the head can be tried on.
    tried: Vec<usize>,
    gaps: BTreeMap<String, String>,
    /// Why the head's last trial that did not count was left out.
    uncounted: Option<&'static str>,
}

impl<'a> EvalRunner<'a> {
    /// With no `trials`, the LLM only reviews the text.
    pub fn new(
        options: &LlmOptions,
        trials: usize,
        config: &Config,
        auth: &'a Auth,
        indicator: Indicator,
    ) -> Result<Self> {
        let llm = Llm::open(options)?;
        let no_key = format!("there is no key in {KEY}, and a fork's pull request gets none");
        let results = EvalResults {
            model: options.name.clone(),
            tasks: if trials > 0 { config.tasks() } else { Vec::new() },
            skipped: llm.is_none().then_some(no_key),
            ..EvalResults::default()
        };
        let (head, tried, gaps) = Default::default();
        Ok(Self { llm, auth, indicator, trials, results, head, tried, gaps, uncounted: None })
    }

    /// Refuses a task that names something which neither side has. `find-miss` reports the finds.
    pub fn check_tasks(
        &self,
        config: &Config,
        head: &Catalog,
        base: Option<&Catalog>,
    ) -> Result<()> {
        let mut tasks = config.task.iter().filter(|_| self.trials > 0);
        let mistake = tasks.find_map(|task| Some((task, task.mistake(head, base)?)));
        mistake.map_or(Ok(()), |(task, mistake)| Err(config.origin.error(&task.request, &mistake)))
    }

    pub async fn try_head(
        &mut self,
        spec: &ServerSpec,
        evidence: &Evidence,
        has_base: bool,
    ) -> Result<()> {
        let Some(llm) = &self.llm else { return Ok(()) };
        self.head = evidence.catalog.redacted(&evidence.secrets);
        for (index, task) in self.results.tasks.iter().enumerate() {
            match task.obstacle(&self.head) {
                Some(reason) => {
                    _ = self.gaps.insert(label(task), reason.trim_end_matches('.').into())
                }
                None => self.tried.push(index),
            }
        }
        let offered = self.head.offered().count();
        if let Some(most) =
            llm.most_tools().filter(|most| offered > *most && !self.tried.is_empty())
        {
            self.results.failure =
                Some(format!("the API takes {most} tools at most, and the server has {offered}"));
            return Ok(());
        }
        let turns: usize =
            self.tried.iter().map(|at| self.results.tasks[*at].tools().len().max(1)).sum();
        let texts = steering::texts(&self.head).len();
        let mut estimate = format!("{} to read", plural(texts, "text"));
        if turns > 0 {
            let (tasks, trials) = (plural(self.tried.len(), "task"), plural(self.trials, "trial"));
            estimate +=
                &format!(", {tasks} × {trials}{}", if has_base { " × 2 sides" } else { "" });
        }
        llm.announce(texts + turns * self.trials * (1 + usize::from(has_base)), &estimate)?;

        // The trials come first, so that an API which refuses the whole listing has cost nothing.
        let server = (spec, &evidence.catalog.tools[..]);
        self.results.head = self.round(None, server, &self.tried.clone(), 0..self.trials).await;
        let Some(llm) = self.llm.as_ref().filter(|_| self.results.failure.is_none()) else {
            return Ok(());
        };
        let progress = self.indicator.open_with(&evidence.secrets);
        match unless_stopped(spec, steering::review(llm, &self.head, &progress)).await {
            Ok((doubts, unread)) => {
                self.results.doubts = doubts;
                for owner in unread {
                    let what =
                        format!("steering text: {}", owner.unwrap_or("the instructions".into()));
                    self.gaps.insert(what, "the model gave no verdict".into());
                }
            }
            Err(error) => self.results.failure = Some(format!("{error:#}")),
        }
        Ok(())
    }

    pub fn has_tried_base(&self) -> bool {
        self.results.base_catalog.is_some()
    }

    /// Offers the model the base's listing, and has `spec`, which lists `tools`, answer its calls.
    pub async fn try_base(&mut self, catalog: &Catalog, spec: &ServerSpec, tools: &[Tool]) {
        let (server, mut tasks) = ((spec, tools), self.tried.clone());
        tasks.retain(|index| self.results.tasks[*index].obstacle(catalog).is_none());
        self.results.base = self.round(Some(catalog), server, &tasks, 0..self.trials).await;
        let fresh =
            self.round(Some(catalog), server, &suspects(&self.results), self.retests()).await;
        self.results.base.extend(fresh);
        self.results.base_catalog = Some(catalog.clone());
    }

    fn retests(&self) -> Range<usize> {
        self.trials..self.trials + self.trials.max(RETESTS)
    }

    /// Gives the head its fresh trials, and adds all that was seen to its evidence.
    pub async fn finish(mut self, spec: &ServerSpec, evidence: &mut Evidence) {
        let server = (spec, &evidence.catalog.tools[..]);
        let fresh = self.round(None, server, &suspects(&self.results), self.retests()).await;
        self.results.head.extend(fresh);
        if let Some(llm) = &self.llm {
            self.results.spent = llm.spent();
            llm.cache_error.take().iter().for_each(|error| log::warn!("{error}"));
        }
        if let Some(reason) = self.uncounted.filter(|_| self.results.head.is_empty()) {
            self.results.failure.get_or_insert(format!("{reason} in every trial"));
        }
        let skipped =
            self.results.skipped.clone().map(|reason| ("a model's checks".into(), reason));
        self.gaps.into_iter().chain(skipped).for_each(|(what, reason)| evidence.skip(what, reason));
        evidence.eval = Some(self.results);
    }

    /// Tries `tasks` on the listing of the `base`, or else of the head.
    async fn round(
        &mut self,
        base: Option<&Catalog>,
        (spec, tools): (&ServerSpec, &[Tool]),
        tasks: &[usize],
        samples: Range<usize>,
    ) -> Vec<Attempt> {
        let is_wanted = self.results.failure.is_none() && !tasks.is_empty();
        let Some(llm) = self.llm.as_ref().filter(|_| is_wanted) else { return Vec::new() };
        if samples.start > 0 && base.is_some() {
            let (count, calls) = (plural(tasks.len(), "task"), 2 * tasks.len() * samples.len());
            log::info!(
                "mcpcheck: {count} did better on the base. Retesting takes about {calls} calls"
            );
        }
        let tasks = tasks.iter().map(|index| (*index, &self.results.tasks[*index])).collect();
        let catalog = base.unwrap_or(&self.head);
        let work = async {
            let (mut spec, secrets) = (spec.confined().await?, spec.secrets());
            let started = spec.start().await.map_err(|failure| {
                describe_failure(&failure, &secrets).context("the server did not start again")
            })?;
            self.auth.apply_again(&mut spec, started.is_some()).await?;
            let mut tools = ToolRunner::new(&spec, tools)?;
            let (round, progress) = (Round { tasks, samples }, self.indicator.open(|| secrets));
            let attempts = trials::run(llm, catalog, &mut tools, round, &progress).await;
            let unrun = tools.close().await;
            if let Some(server) = started {
                server.stop().await;
            }
            Ok((attempts?, unrun))
        };
        let (trials, unrun) = match unless_stopped(spec, work).await {
            Ok(outcome) => outcome,
            // The pull request may be the one that mends it.
            Err(error) if base.is_some() && error.is::<Refusal>() => {
                self.gaps.insert("the base's trials".into(), error.to_string());
                return Vec::new();
            }
            Err(error) => {
                self.results.failure = Some(format!("{error:#}"));
                return Vec::new();
            }
        };
        for (tool, reason) in unrun.into_iter().filter(|_| base.is_none()) {
            self.gaps.insert(format!("what a model does with the result: {tool}"), reason.into());
        }
        for (task, reason) in trials.uncounted {
            self.gaps.insert(
                format!("some trials of {}", label(&self.results.tasks[task])),
                format!("{reason}, so they do not count"),
            );
            self.uncounted = self.uncounted.or(Some(reason).filter(|_| base.is_none()));
        }
        for (tool, said) in trials.refused {
            let side = if base.is_some() { "the base's trials" } else { "trials" };
            self.gaps.insert(format!("{side}: {tool}"), "the API refuses the tool".into());
            let refused = if base.is_some() {
                &mut self.results.refused_on_base
            } else {
                &mut self.results.refused
            };
            refused.insert(tool, said);
        }
        trials.attempts
    }
}

fn label(task: &Task) -> String {
    format!("the task \"{}\"", clip(task.text(), 60).replace(": ", " "))
}

async fn unless_stopped<T>(spec: &ServerSpec, work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::select! {
        outcome = work => outcome,
        stopped = spec.options.stop.wait() => Err(anyhow!(stopped.reason())),
    }
}
