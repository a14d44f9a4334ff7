//! mcpcheck tells the author of an MCP server what will go wrong for an AI agent.
//!
//! This is a program, with no Rust API: it is a library only so that the fuzzers can link to it.
//! docs/architecture.md says how the modules are layered.

mod classify;
mod cli;
mod doctor;
mod eval;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod gather;
mod github;
mod init;
mod judge;
mod model;
mod pipeline;
mod serve;
mod show;
mod util;

#[doc(hidden)]
pub use cli::main;
