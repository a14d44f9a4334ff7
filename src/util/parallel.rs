//! Work that is spread over the cores.

use rayon::prelude::*;

/// Schema validation recurses once for each reference that it follows.
pub const STACK_BYTES: usize = 256 << 20;

/// Gives rayon's threads deep stacks. If that fails, rayon starts its own on first use.
fn start_pool() {
    static STARTED: std::sync::Once = std::sync::Once::new();
    STARTED.call_once(|| {
        let threads =
            std::thread::available_parallelism().map_or(2, |cores| cores.get().clamp(2, 8));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
        let _ = pool.build_global();
    });
}

/// Maps `items` in order.
pub fn map<'a, T: Sync, U: Send>(items: &'a [T], map: impl Fn(&'a T) -> U + Send + Sync) -> Vec<U> {
    start_pool();
    items.par_iter().map(map).collect()
}

/// Runs the two side by side, if a core is free.
pub fn both<A: Send, B: Send>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    start_pool();
    rayon::join(first, second)
}

/// Starts work that nothing waits for. It gets one thread, which leaves the other cores to a server.
pub fn meanwhile(work: fn()) {
    if let Ok(pool) = rayon::ThreadPoolBuilder::new().num_threads(1).build() {
        pool.spawn(work);
    }
}
