//! The exit codes, and leaving cleanly.

use crate::gather::launch::reaper;

#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Passed = 0,
    Failed = 1,
    BadInput = 2,
    NothingToCheck = 3,
}

/// Exits with no server left running and no file half written. `last_words` runs in between.
pub fn leave(code: i32, last_words: fn()) -> ! {
    let _no_servers = reaper::sweep();
    last_words();
    let _no_writes = crate::util::files::hold_writes();
    std::process::exit(code)
}
