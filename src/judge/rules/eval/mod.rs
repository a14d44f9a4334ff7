//! Does a real model use the tools rightly? None of these enters the grade or a snapshot.

mod schema_refused;
mod shared;
mod steering_text;
mod task_regressed;
mod wrong_arguments;
mod wrong_tool;
