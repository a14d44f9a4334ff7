//! Finds the tools that source code registers, and rebuilds what each would list.
//!
//! What cannot be worked out is noted as unknown, and never taken to be missing.

mod cues;
mod declared;
mod functions;
mod handlers;
mod listed;
mod literals;
mod mounts;
mod nameless;
mod registrations;
mod shapes;
mod values;
mod wrappers;
mod zod;

use serde_json::{Value, json};

use super::syntax::{Program, Ref};
use crate::model::catalog::{Scanned, Tool};
use crate::model::finding::Location;

pub use cues::may_define_tools;
pub use handlers::function_behind;
pub use listed::found_of_listed;
pub use registrations::find;

/// A tool as its source defines it.
#[derive(Clone)]
pub struct Found<'a> {
    pub name: String,
    pub file: usize,
    /// The variable of the server that it is registered on, if that is known.
    owner: String,
    /// That variable, where it is used.
    server: Option<Ref<'a>>,
    /// It is named after its key in a table.
    is_keyed: bool,
    /// Its server is a part of another.
    pub is_mounted: bool,
    pub handler: Option<Ref<'a>>,
    /// The handler is a method of the struct of the arguments.
    pub is_own_input: bool,
    /// The handler takes each parameter by name, and not one object of them all.
    pub has_named_parameters: bool,
    pub definition: Value,
    /// Pointers to the parts that could not be worked out.
    unknown: Vec<String>,
    /// The line of the tool, under the empty pointer, and of each part.
    pub lines: Vec<(String, Location)>,
    pub sites: Sites<'a>,
    /// Python parameters whose default is None but whose type is not: a name and its type.
    pub not_nullable: Vec<(String, Ref<'a>)>,
}

/// The code that defines a tool, for edits of it.
#[derive(Clone, Default)]
pub struct Sites<'a> {
    /// The object, or the call with named arguments, that holds its options.
    pub options: Option<Ref<'a>>,
    /// The call that takes its parts by position.
    pub call: Option<Ref<'a>>,
    /// By pointer: the field or the parameter that declares each property.
    pub properties: Vec<(String, Ref<'a>)>,
}

impl<'a> Found<'a> {
    fn new(name: String, file: usize, location: Location) -> Self {
        let definition = json!({"name": name});
        Self {
            name,
            file,
            owner: String::new(),
            server: None,
            is_keyed: false,
            is_mounted: false,
            handler: None,
            is_own_input: false,
            has_named_parameters: false,
            definition,
            unknown: Vec::new(),
            lines: vec![(String::new(), location)],
            sites: Sites::default(),
            not_nullable: Vec::new(),
        }
    }

    pub fn tool(&self) -> Tool {
        let scanned = Scanned { server: None, unknown: self.unknown.clone() };
        Tool { definition: self.definition.clone(), scanned }
    }

    pub fn is_read_only(&self) -> bool {
        self.definition["annotations"]["readOnlyHint"] == true
    }

    /// Whether a caller may be able to give it any text.
    pub fn takes_text(&self) -> bool {
        let mut properties =
            crate::util::json::members(&self.definition["inputSchema"]["properties"]);
        self.unknown.iter().any(|pointer| pointer == "/inputSchema")
            || properties.any(|(_, schema)| !has_no_free_text(schema))
    }

    /// Tells one written description from all others.
    fn line_of_description(&self) -> Option<(String, usize, String)> {
        let (_, at) = self.lines.iter().find(|(pointer, _)| pointer == "/description")?;
        Some((at.file.clone(), at.line, self.definition["description"].to_string()))
    }

    /// Notes the server that `registration` is a method of.
    fn on(self, registration: Ref<'a>) -> Self {
        let server = registration.expr.receiver().map(|server| registration.to(server));
        Self { owner: server.map_or(String::new(), |own| own.expr.path()), server, ..self }
    }

    /// Whether the schema leaves a caller no free text to put in `parameter`.
    pub fn constrains(&self, parameter: &str) -> bool {
        let mut properties =
            crate::util::json::members(&self.definition["inputSchema"]["properties"]);
        properties.any(|(name, schema)| {
            super::syntax::is_same_key(name, parameter) && has_no_free_text(schema)
        })
    }

    fn describe(&mut self, program: &Program<'a>, text: Ref<'a>) {
        self.lines.push(("/description".into(), program.location(program.value(text))));
        let (description, is_whole) = program.text(text).unwrap_or_default();
        self.definition["description"] = description.into();
        self.unknown.extend((!is_whole).then(|| "/description".to_owned()));
    }
}

fn has_no_free_text(schema: &Value) -> bool {
    ["enum", "const", "pattern"].iter().any(|keyword| schema.get(keyword).is_some())
        || crate::util::text::among(
            schema["type"].as_str().unwrap_or_default(),
            "integer number boolean",
        )
        || schema["format"] == "uuid"
        || schema.get("items").is_some_and(has_no_free_text)
}
