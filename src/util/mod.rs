//! Helpers that know nothing of MCP.

pub mod data;
pub mod environment;
pub mod event_stream;
pub mod files;
pub mod hash;
pub mod json;
pub mod limits;
pub mod parallel;
pub mod secrets;
#[cfg(test)]
pub mod testing;
pub mod text;
pub mod tokens;
