//! Tells when a client's own rate limiter has set in. A fresh process has its whole allowance again.

use std::time::Duration;

/// So many calls in a row, each at least this slow, after as many quick ones.
const RUN: usize = 8;
const SLOW: Duration = Duration::from_millis(70);

#[derive(Default)]
pub struct Pace {
    quick: usize,
    slow_in_a_row: usize,
}

impl Pace {
    /// Notes a call. After a yes, it starts to count anew, so a server that is always slow gets none.
    pub fn is_throttled(&mut self, latency: Duration) -> bool {
        self.quick += usize::from(latency < SLOW / 3);
        self.slow_in_a_row = if latency >= SLOW { self.slow_in_a_row + 1 } else { 0 };
        let is_throttled = self.quick >= RUN && self.slow_in_a_row >= RUN;
        if is_throttled {
            *self = Self::default();
        }
        is_throttled
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_server_that_has_slowed_down_is_throttled() {
        let restarts = |quick: usize| {
            let (mut pace, calls) = (Pace::default(), [vec![5; quick], vec![100; 40]].concat());
            calls.into_iter().filter(|ms| pace.is_throttled(Duration::from_millis(*ms))).count()
        };
        assert_eq!([restarts(20), restarts(0)], [1, 0]);
    }
}
