//! The figures of a model's trials, for the report.

use std::collections::BTreeMap;

use super::facts::{statistics, trials};
use crate::model::evidence::Evidence;
use crate::model::report::{Confusion, Eval, Rate, TaskResult};
use crate::model::task::Miss;
use crate::util::text::clip;

pub fn summary(evidence: &Evidence) -> Option<Eval> {
    let study = evidence.eval.as_ref().filter(|study| !study.tasks.is_empty())?;
    let redact = |text: &str| evidence.secrets.redact(text);
    let tasks = trials::of(study);
    let total = |side: fn(&trials::TaskFacts) -> Rate| {
        let rates = || tasks.iter().filter(|own| own.head.trials > 0).map(side);
        statistics::rate(rates().map(|own| own.passed).sum(), rates().map(|own| own.trials).sum())
    };
    let mut counts = BTreeMap::<_, usize>::new();
    for (attempt, miss) in tasks.iter().flat_map(|task| &task.outcomes) {
        if let (false, Some(Miss::Tool { wanted, chosen })) = (attempt.is_retest, miss) {
            *counts.entry((wanted, chosen)).or_default() += 1;
        }
    }
    let name = |name: &Option<String>| name.as_deref().map(|name| clip(&redact(name), 200));
    let mut confusions: Vec<_> = counts
        .into_iter()
        .map(|((wanted, chosen), trials)| Confusion {
            wanted: name(wanted),
            chosen: name(chosen),
            trials,
        })
        .collect();
    confusions.sort_by_key(|confusion| std::cmp::Reverse(confusion.trials));
    let results = tasks.iter().filter(|own| own.head.trials > 0).map(|own| TaskResult {
        request: redact(own.task.text()),
        tools: own.task.tools().iter().map(|name| redact(name)).collect(),
        rate: own.head,
        base: Some(own.base).filter(|base| base.trials > 0),
    });
    Some(Eval {
        model: study.model.clone(),
        rate: total(|task| task.head),
        base: Some(total(|task| task.base)).filter(|base| base.trials > 0),
        tasks: results.collect(),
        confusions,
        calls: study.spent.calls,
        cached_calls: study.spent.cached_calls,
        input_tokens: study.spent.input_tokens,
        output_tokens: study.spent.output_tokens,
        error: study.failure.as_deref().map(redact),
        skipped: study.skipped.clone(),
    })
}
