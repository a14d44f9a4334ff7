//! The server's source: its files, its tools, their lines, and the faults that only code shows.

pub mod edits;
mod json_lines;
pub mod places;
pub mod scan;
mod search;
pub mod syntax;
mod testing;
pub mod tools;
pub mod tree;

pub use json_lines::JsonLines;
