//! What the trials of each task add up to.

use super::statistics;
use crate::model::evidence::{Attempt, EvalResults};
use crate::model::finding::Age;
use crate::model::report::Rate;
use crate::model::task::{Miss, Task};

pub struct TaskFacts<'a> {
    pub task: &'a Task,
    /// The first trials of each side. The base has none if it lacks the task's tools.
    pub head: Rate,
    pub base: Rate,
    /// The fresh trials of the base and the head, if they show a regression.
    pub fall: Option<[Rate; 2]>,
    /// Each trial of the head, with how it went wrong.
    pub outcomes: Vec<(&'a Attempt, Option<Miss>)>,
}

/// One for each task, in order. A study that was cut short shows nothing.
pub fn of(study: &EvalResults) -> Vec<TaskFacts<'_>> {
    let rate = |attempts: &[Attempt], index: usize, is_retest: bool| {
        let own = || attempts.iter().filter(|own| (own.task, own.is_retest) == (index, is_retest));
        let passed = own().filter(|own| study.tasks[index].standing(&own.choices).miss.is_none());
        statistics::rate(passed.count(), own().count())
    };
    let count = if study.failure.is_some() { 0 } else { study.tasks.len() };
    let retests: Vec<_> = (0..count)
        .map(|index| [&study.base, &study.head].map(|side| rate(side, index, true)))
        .collect();
    let suspects = retests.iter().filter(|[base, _]| base.trials > 0).count().max(1);
    let facts = study.tasks.iter().zip(retests).enumerate().map(|(index, (task, retest))| {
        let attempts = study.head.iter().filter(|attempt| attempt.task == index);
        TaskFacts {
            task,
            head: rate(&study.head, index, false),
            base: rate(&study.base, index, false),
            fall: Some(retest)
                .filter(|[base, head]| statistics::has_fallen(*base, *head, suspects)),
            outcomes: attempts.map(|own| (own, task.standing(&own.choices).miss)).collect(),
        }
    });
    facts.collect()
}

/// The tasks that the first trials give cause to test again.
pub fn suspects(study: &EvalResults) -> Vec<usize> {
    let facts = of(study).into_iter().enumerate();
    facts.filter(|(_, own)| statistics::is_suspect(own.base, own.head)).map(|(at, _)| at).collect()
}

impl<'a> TaskFacts<'a> {
    fn misses(&self) -> impl DoubleEndedIterator<Item = (&'a Attempt, &Miss)> {
        self.outcomes.iter().filter_map(|(attempt, miss)| Some((*attempt, miss.as_ref()?)))
    }

    /// The way in which it went wrong most often: a trial that shows it, and how many did so.
    pub fn usual_miss(&self) -> Option<(&'a Attempt, &Miss, usize)> {
        let is_alike = |a: &Miss, b: &Miss| match (a, b) {
            (Miss::Arguments { tool, fault }, Miss::Arguments { tool: other, fault: its }) => {
                tool == other && fault.parameter == its.parameter
            }
            _ => a == b,
        };
        let count = |miss| self.misses().filter(|(_, other)| is_alike(miss, other)).count();
        let counted = self.misses().rev().map(|(attempt, miss)| (attempt, miss, count(miss)));
        counted.max_by_key(|(.., count)| *count)
    }

    /// Whether most trials failed, and that is not already reported as a regression.
    pub fn mostly_fails(&self) -> bool {
        self.fall.is_none() && self.misses().count() * 2 > self.outcomes.len()
    }

    /// Of a task that mostly fails. Only a regression shows that a base which had its tools was better.
    pub fn age(&self) -> Age {
        match self.base {
            Rate { trials: 0, .. } => Age::New,
            base if statistics::mostly_passes(base) => Age::Unknown,
            _ => Age::Old,
        }
    }
}
