//! Statistics for counts of passed trials.

use crate::model::report::Rate;

/// The most runs, of those on a server that is no worse, that may report a regression.
const FALSE_ALARMS: f64 = 0.01;

pub fn rate(passed: usize, trials: usize) -> Rate {
    const Z: f64 = 1.96;
    let (hits, all) = (passed as f64, trials as f64);
    let spread = Z * (hits * (all - hits) / all.max(1.0) + Z * Z / 4.0).sqrt();
    let end = |spread: f64| ((hits + Z * Z / 2.0 + spread) / (all + Z * Z) * 1e3).round() / 1e3;
    Rate { trials, passed, interval: [end(-spread).abs(), end(spread)] }
}

pub fn mostly_passes(rate: Rate) -> bool {
    rate.passed * 2 > rate.trials
}

/// Whether the first trials of a task give cause to test it again.
pub fn is_suspect(base: Rate, head: Rate) -> bool {
    mostly_passes(base) && head.passed * base.trials < base.passed * head.trials
}

/// Whether fresh trials show a fall beyond chance. The `suspects` share one allowance of false alarms.
pub fn has_fallen(base: Rate, head: Rate, suspects: usize) -> bool {
    chance_of_fall(base, head) * suspects as f64 <= FALSE_ALARMS
}

/// Fisher's exact test: the chance that the head passes this rarely, were both sides alike.
fn chance_of_fall(base: Rate, head: Rate) -> f64 {
    let ways = |all: usize, some: usize| -> f64 {
        (0..some).map(|taken| (all.saturating_sub(taken) as f64 / (taken + 1) as f64).ln()).sum()
    };
    let passed = base.passed + head.passed;
    let all = ways(base.trials + head.trials, passed);
    let split = |own: usize| (ways(head.trials, own) + ways(base.trials, passed - own) - all).exp();
    (0..=head.passed).map(split).sum()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::RngExt;
    use proptest::test_runner::{RngAlgorithm, TestRng};

    use super::*;

    #[test]
    fn the_figures_are_those_of_the_textbooks() {
        assert_eq!(rate(9, 10).interval, [0.596, 0.982]);
        assert_eq!([rate(0, 3).interval, rate(0, 0).interval], [[0.0, 0.562], [0.0, 1.0]]);
        // The lady tasting tea.
        assert!((chance_of_fall(rate(4, 4), rate(0, 4)) - 1.0 / 70.0).abs() < 1e-9);
        assert!((chance_of_fall(rate(3, 4), rate(1, 4)) - 17.0 / 70.0).abs() < 1e-9);
    }

    /// Of 5,000 runs, those that report a regression. Each task has a pass rate on each side.
    fn alarms(tasks: &[(f64, f64)]) -> usize {
        let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
        let mut both = |(base, head): (f64, f64), trials: usize| {
            [base, head]
                .map(|own| rate((0..trials).filter(|_| random.random_bool(own)).count(), trials))
        };
        let run = |_: &usize| {
            let mut suspects = tasks.to_vec();
            suspects
                .retain(|task| matches!(both(*task, 3), [base, head] if is_suspect(base, head)));
            let mut retests = suspects.iter().map(|task| both(*task, 10));
            retests.any(|[base, head]| has_fallen(base, head, suspects.len()))
        };
        (0..5_000).filter(run).count()
    }

    #[test]
    fn noise_fails_under_one_run_in_a_hundred_and_a_real_fall_is_found() {
        for (tasks, passes) in [(1, 0.6), (5, 0.8), (20, 0.5), (20, 0.9)] {
            assert!(alarms(&vec![(passes, passes); tasks]) < 50, "{tasks} tasks at {passes}");
        }
        assert!(alarms(&[vec![(0.95, 0.1)], vec![(0.9, 0.9); 9]].concat()) > 4_500);
    }
}
