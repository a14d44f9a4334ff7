//! The exit codes, and leaving cleanly.

use crate::gather::launch::reaper;

#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Passed = 0,
    Failed = 1,
    BadInput = 2,
    NothingToCheck = 3,
}

/// Exits with no server left running and no file half written.
pub fn leave(code: i32) -> ! {
    let _held = (reaper::sweep(), crate::util::files::hold_writes());
    std::process::exit(code)
}
