//! Do writes hold, and do the tools take arguments as clients send them?

mod argument_misread;
mod dry_run_acts;
mod empty_optional_refused;
mod false_delete;
mod loose_argument_refused;
mod not_additive;
mod not_idempotent;
mod partial_write;
mod path_escape;
mod resource_leak;
mod shared;
mod update_drops_fields;
mod write_lost;
