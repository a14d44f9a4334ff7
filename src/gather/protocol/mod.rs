//! Protocol checks: the requests, other than lists and tool calls, that test conformance.

pub mod capabilities;
pub mod older_era;
pub mod origin;
