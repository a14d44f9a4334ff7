//! JSON-RPC over a wire: eras, deadlines and pagination.

mod backoff;
mod calls;
pub mod connect;
mod conversation;
pub mod frame;
mod headers;
mod http_sessions;
mod incidents;
pub mod listing;
mod messages;
mod refusals;

pub use calls::Request;
pub use conversation::Session;
pub use incidents::Incidents;

/// The prefix of the protocol's own keys in `_meta`.
const META: &str = "io.modelcontextprotocol/";
