//! The text of an LLM evaluation's results, shared by every format.

use crate::model::report::{Eval, Rate};
use crate::util::text::{clip, code, plural, thousands};

pub fn heading(eval: &Eval) -> String {
    format!("Trials with {}", code(&clip(&eval.model, 80)))
}

fn rate(rate: Rate) -> String {
    let [low, high] = rate.interval.map(|end| end * 100.0);
    let share = 100.0 * rate.passed as f64 / rate.trials.max(1) as f64;
    format!(
        "{} of {} passed: {share:.0}% (95% interval {low:.0}% to {high:.0}%)",
        rate.passed,
        plural(rate.trials, "trial")
    )
}

/// The pass rates, the worst confusions and the cost; or why there are none.
pub fn lines(eval: &Eval) -> Vec<String> {
    if let Some(reason) = &eval.skipped {
        return vec![format!("Skipped: {reason}.")];
    }
    let mut lines = match &eval.error {
        Some(_) => vec!["No result. That says nothing about the tools.".to_owned()],
        None => vec![rate(eval.rate)],
    };
    lines.extend(eval.base.map(|base| format!("On the baseline, {}", rate(base))));
    let name =
        |tool: &Option<String>| tool.as_ref().map_or("no tool".into(), |own| code(&clip(own, 80)));
    lines.extend(eval.confusions.iter().take(5).map(|own| {
        let trials = plural(own.trials, "trial");
        format!("Wanted {}, got {}: {trials}", name(&own.wanted), name(&own.chosen))
    }));
    let [input, output] =
        [eval.input_tokens, eval.output_tokens].map(|count| thousands(count as usize));
    lines.push(format!(
        "Spent {input} input and {output} output tokens in {}; {} more came from the cache",
        plural(eval.calls, "call"),
        thousands(eval.cached_calls)
    ));
    lines
}

/// One line for each task, the worst first.
pub fn tasks(eval: &Eval) -> Vec<String> {
    let mut tasks: Vec<_> = eval.tasks.iter().collect();
    tasks.sort_by_key(|task| std::cmp::Reverse(task.rate.trials.saturating_sub(task.rate.passed)));
    let line = |task: &crate::model::report::TaskResult| {
        let base = task.base.map(|base| format!(" (baseline {}/{})", base.passed, base.trials));
        let Rate { passed, trials, .. } = task.rate;
        format!("{passed}/{trials}{}: {}", base.unwrap_or_default(), clip(&task.request, 200))
    };
    tasks.into_iter().map(line).collect()
}
