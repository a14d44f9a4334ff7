//! Writes small pieces of code in the style of the file that they go into.

use std::ops::Range;

use serde_json::Value;

use super::FileEdits;
use crate::gather::source::syntax::{Kind, Language, Program, Ref};
use crate::model::evidence::Edit;
use crate::util::text::has_word;

/// Collects the edits of one file.
pub struct Writer<'a> {
    text: &'a str,
    root: Option<Ref<'a>>,
    pub is_python: bool,
    done: FileEdits,
}

impl<'a> Writer<'a> {
    pub fn new(program: &Program<'a>, file: usize) -> Self {
        Self {
            text: &program.files[file].text,
            root: program.root(file),
            is_python: program.language(file) == Language::Python,
            done: FileEdits { file, edits: Vec::new() },
        }
    }

    pub fn finish(self) -> FileEdits {
        self.done
    }

    pub fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        let newline = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        self.done.edits.push(Edit { range, text: text.into().replace('\n', newline) });
    }

    pub fn insert(&mut self, at: usize, text: impl Into<String>) {
        self.replace(at..at, text);
    }

    /// `value` as a literal.
    pub fn literal(&self, value: &Value) -> String {
        match value {
            Value::Bool(flag) if self.is_python => if *flag { "True" } else { "False" }.into(),
            Value::String(text) if self.prefers_single_quotes() && !text.contains(['\'', '"']) => {
                value.to_string().replace('"', "'")
            }
            Value::Array(items) => {
                format!(
                    "[{}]",
                    items.iter().map(|item| self.literal(item)).collect::<Vec<_>>().join(", ")
                )
            }
            Value::Object(members) => {
                self.object(members.iter().map(|(key, value)| (key.as_str(), value)))
            }
            _ => value.to_string(),
        }
    }

    pub fn object<'v>(&self, members: impl Iterator<Item = (&'v str, &'v Value)>) -> String {
        let member =
            |(key, value): (&str, _)| self.member(key, &self.literal(value), self.is_python);
        match members.map(member).collect::<Vec<_>>().join(", ") {
            inner if self.is_python || inner.is_empty() => format!("{{{inner}}}"),
            inner => format!("{{ {inner} }}"),
        }
    }

    fn member(&self, key: &str, code: &str, is_quoted: bool) -> String {
        if is_quoted {
            format!("{}: {code}", self.literal(&key.into()))
        } else {
            format!("{key}: {code}")
        }
    }

    fn prefers_single_quotes(&self) -> bool {
        let count = |marks: [&str; 2]| {
            marks.map(|mark| self.text.matches(mark).count()).iter().sum::<usize>()
        };
        count([" '", "('"]) > count([" \"", "(\""])
    }

    /// The white space before `at`, if nothing else stands before it on its line.
    pub fn indent(&self, at: usize) -> Option<&'a str> {
        let line = &self.text[self.text[..at].rfind('\n').map_or(0, |end| end + 1)..at];
        line.trim().is_empty().then_some(line)
    }

    fn line_end(&self, at: usize) -> usize {
        self.text[at..].find(['\r', '\n']).map_or(self.text.len(), |end| at + end)
    }

    /// Adds fields, each a key and its code, to an object, or as named arguments to a Python call.
    pub fn add_fields(&mut self, to: Ref<'a>, fields: &[(&str, String)]) -> Option<()> {
        let (expr, is_object) = (to.expr, matches!(to.expr.kind, Kind::Object(_)));
        if !is_object && !self.is_python {
            return None;
        }
        let last = expr.items().last();
        let is_quoted = self.is_python
            || last.is_some_and(|own| self.text[own.start..].starts_with(['"', '\'']));
        let field = |(key, code): &(&str, String)| match is_object {
            true => self.member(key, code, is_quoted),
            false => format!("{key}={code}"),
        };
        let fields: Vec<_> = fields.iter().map(field).collect();
        let Some(last) = last else {
            match expr.kind {
                Kind::Object(_) | Kind::Call(..) => {
                    self.insert(expr.end.checked_sub(1)?, fields.join(", "))
                }
                // A bare decorator.
                Kind::Member(..) | Kind::Name(_) => {
                    self.insert(expr.end, format!("({})", fields.join(", ")))
                }
                _ => return None,
            }
            return Some(());
        };
        // An item's span leaves out brackets around it, and a cast after it.
        let rest = self.text.get(last.end..expr.end.checked_sub(1)?)?;
        let line_end = self.line_end(last.end);
        let (has_comma, after) = match rest.trim_start_matches(' ').strip_prefix(',') {
            Some(after) => (true, after),
            None => (false, rest),
        };
        if !(after.trim().is_empty() || after.trim_start().starts_with(['#', '/'])) {
            return None;
        }
        match self.indent(last.start).filter(|_| line_end < expr.end) {
            Some(indent) => {
                let lines = fields
                    .iter()
                    .map(|field| format!("\n{indent}{field}"))
                    .collect::<Vec<_>>()
                    .join(",");
                let (before, after) = if has_comma { ("", ",") } else { (",", "") };
                self.replace(
                    last.end..line_end,
                    format!("{before}{}{lines}{after}", &self.text[last.end..line_end]),
                );
            }
            None => self.insert(last.end, format!(", {}", fields.join(", "))),
        }
        Some(())
    }

    /// Imports a Python name, unless the file does. `None` if the file has another use for the name.
    pub fn import(&mut self, module: &str, name: &str) -> Option<()> {
        let Kind::Other(_, statements) = &self.root?.expr.kind else { return None };
        let imports = || {
            statements.iter().filter_map(|own| match &own.kind {
                Kind::Import(names, from) => Some((own, names, from)),
                _ => None,
            })
        };
        let package = |module: &str| module.split('.').next().map(str::to_owned);
        if let Some((_, _, from)) =
            imports().find(|(_, names, _)| names.iter().any(|(own, _)| own == name))
        {
            return (package(from) == package(module)).then_some(());
        }
        if has_word(self.text, name) {
            return None;
        }
        let first_code =
            statements.iter().find(|own| matches!(own.kind, Kind::Function(_) | Kind::Class(_)));
        let early =
            || imports().filter(|(own, ..)| first_code.is_none_or(|code| own.start < code.start));
        let kin = early().rfind(|(_, _, from)| package(from) == package(module));
        let (after, ..) = kin.or_else(|| early().next())?;
        self.insert(self.line_end(after.end), format!("\nfrom {module} import {name}"));
        Some(())
    }
}
