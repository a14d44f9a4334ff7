//! What do the tools send and write in the sandbox, and how do they take a backend that fails?

mod argument_dropped;
mod backend_error_crash;
mod backend_error_hidden;
mod backend_hang;
mod malformed_request;
mod read_only_writes;
mod reply_mishandled;
mod request_invalid;
mod secret_sent_elsewhere;
mod shared;
mod unescaped_argument;
