//! Turns a remedy into edits of TypeScript, JavaScript or Python source.

mod code;
mod definitions;
mod handlers;
pub mod patch;

use super::syntax::{Language, Program};
use super::tools::Found;
use super::tree::Tier;
use crate::model::evidence::Edit;
use crate::model::remedy::{Change, Remedy};

/// Edits of the file with this index.
#[derive(Clone, PartialEq)]
pub struct FileEdits {
    pub file: usize,
    pub edits: Vec<Edit>,
}

/// The edits that make `remedy`; none if the code is not in a form in which they are certain.
pub fn of<'a>(program: &Program<'a>, tool: Option<&Found<'a>>, remedy: &Remedy) -> Vec<FileEdits> {
    let property = || {
        let mut properties = tool?.sites.properties.iter();
        properties.rfind(|(pointer, _)| *pointer == remedy.pointer).map(|(_, at)| *at)
    };
    let one = || match &remedy.change {
        Change::Annotate(fields) => definitions::annotate(program, tool?, fields),
        Change::Describe(text) => definitions::describe(program, tool?, text),
        Change::Items(items) => definitions::add_keyword(program, property()?, "items", items),
        Change::Choices(values) => definitions::choices(program, property()?, values),
        Change::Reword { old, new } => definitions::reword(program, tool?, property()?, old, new),
        Change::FlagError(_) | Change::Encode { .. } | Change::QuietStdout => None,
    };
    let mut all = match &remedy.change {
        Change::FlagError(text) => handlers::flag_errors(program, tool, text),
        Change::Encode { argument, url } => handlers::encode(program, argument, url),
        _ => Vec::from_iter(one()),
    };
    all.retain(|own| is_editable(program, own.file));
    all
}

fn is_editable(program: &Program, file: usize) -> bool {
    let file = &program.files[file];
    file.tier == Tier::Source
        && Language::of(&file.name).is_some_and(|own| own.is_script() || own == Language::Python)
}

#[cfg(test)]
mod tests;
