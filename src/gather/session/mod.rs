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
mod offers;
mod progress;
mod refusals;
mod strains;

pub use calls::Request;
pub use conversation::Session;
pub use incidents::Incidents;
pub use offers::Offer;

/// The prefix of the protocol's own keys in `_meta`.
const META: &str = "io.modelcontextprotocol/";
