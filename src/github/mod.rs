//! Posting a report to GitHub.

pub mod api;
pub mod code_scanning;
pub mod comment;
pub mod run;
pub mod suggestions;
