//! The data that the stages pass along, and the formats in which it is saved.

pub mod answer;
pub mod catalog;
pub mod change;
pub mod client_entry;
pub mod compat;
pub mod config;
pub mod directory;
pub mod evidence;
pub mod finding;
pub mod lazy_pattern;
pub mod remedy;
pub mod report;
pub mod revision;
pub mod scenario;
pub mod schema;
pub mod snapshot;
pub mod spec;
pub mod task;
