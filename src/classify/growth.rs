//! Whether what runs in the sandbox grows with each call.

use crate::model::evidence::{Growth, Usage};

/// A garbage collector lets less than this pile up for each call.
const BYTES_PER_CALL: usize = 4 << 20;

/// What is left behind for each call.
pub enum Leak {
    Processes(usize),
    Bytes(usize),
}

impl Growth {
    /// A pool or a cache stops growing, so every batch must add to it.
    pub fn leak(&self) -> Option<Leak> {
        let least = |of: fn(&Usage) -> usize| {
            let steps = self.usage.windows(2).map(|pair| of(&pair[1]).saturating_sub(of(&pair[0])));
            steps.min().unwrap_or(0) / self.calls_per_batch.max(1)
        };
        match (least(|own| own.processes), least(|own| own.bytes)) {
            (processes @ 1.., _) => Some(Leak::Processes(processes)),
            (_, bytes @ BYTES_PER_CALL..) => Some(Leak::Bytes(bytes)),
            _ => None,
        }
    }
}
