//! Will each client load the tools, and show them to its model unchanged?

mod array_without_items;
mod boolean_schema;
pub mod directory_rejects;
mod gemini_legacy_schema;
mod hidden_constraint;
mod name_too_long;
mod no_properties;
mod output_schema_dialect;
mod output_schema_not_object;
mod paginated_tools;
mod root_combinator;
mod schema_too_large;
mod strict_api_schema;
mod unportable_dialect;
mod unportable_name;
mod unportable_param_name;
mod unportable_pattern;
mod untyped_param;
