//! Tools whose definitions hold no name: a key gives it, another export, or a call of a base class.

use super::Found;
use super::literals::HANDLER_KEYS;
use super::registrations::{Finder, SCHEMA_KEYS};
use super::shapes::Reader;
use crate::gather::source::syntax::{Expr, Kind, Ref};
use crate::util::text::{among, regex};

fn is_plain_name(name: &str) -> bool {
    regex!(r"(?a)^[\w.-]{2,128}$").is_match(name)
}

impl<'a> Finder<'a, '_> {
    /// Reads `{ list_orders: { description, inputSchema }, ... }`, if `table` is such an object.
    pub(super) fn keyed(&mut self, table: Ref<'a>) {
        let entries = table.expr.items().iter().filter_map(|item| self.entry(table.to(item)));
        let entries: Vec<_> = entries.collect();
        // One key alone may be the name of a part, such as `config`.
        let is_table =
            entries.len() > 1 || entries.iter().any(|(name, ..)| name.contains(['_', '-']));
        for (name, key, definition) in entries.into_iter().filter(|_| is_table) {
            let mut tool = Found::new(name.into(), key.file, self.program.location(key));
            tool.unknown.extend(["/annotations".into(), "/outputSchema".into()]);
            self.options(&mut tool, definition);
            self.found.push((Found { is_keyed: true, ..tool }, None));
        }
    }

    fn entry(&self, item: Ref<'a>) -> Option<(&'a str, Ref<'a>, Ref<'a>)> {
        let Kind::Field(key, value) = &item.expr.kind else { return None };
        let definition = item.to(match (&value.kind, value.items()) {
            (Kind::Call(..), [only]) => only,
            _ => value,
        });
        if !matches!(definition.expr.kind, Kind::Object(_)) || !is_plain_name(key) {
            return None;
        }
        let has = |key: &str| self.program.field(definition, key).is_some();
        let has_any = |keys: &[&str]| keys.iter().any(|key| has(key));
        let is_tool = has("description")
            && !has_any(&["name", "type", "arguments", "uri"])
            && (has("inputSchema")
                || has_any(&SCHEMA_KEYS[..4]) && (has_any(&HANDLER_KEYS) || has("annotations")));
        is_tool.then_some((key, item, definition))
    }

    /// A module that is one tool, and exports its `metadata`, `inputSchema` and `handler` apart.
    pub(super) fn module(&mut self, metadata: Ref<'a>) -> Option<Found<'a>> {
        let program = self.program;
        let root = program.root(metadata.file)?;
        let export = |name: &str| program.local(root, name).map(|own| program.value(own));
        let schema = export("inputSchema").or_else(|| export("schema"))?;
        let written = program.field(metadata, "name")?;
        program.field(metadata, "description")?;
        let name = self.name(written).filter(|name| is_plain_name(name))?;
        let mut tool = Found::new(name, written.file, program.location(written));
        tool.unknown.extend(["/annotations".into(), "/outputSchema".into()]);
        Reader::new(program, &mut tool).input(schema);
        self.options(&mut tool, metadata);
        let handler = export("handler").filter(|own| own.expr.as_function().is_some());
        Some(Found { handler, ..tool })
    }

    /// A class below one such as `BaseTool`, whose constructor calls `super("name", ...)`.
    pub(super) fn subclass(&mut self, class: Ref<'a>) -> Option<Found<'a>> {
        let (name, written) = self.name_given_to_base(class)?;
        let mut tool = Found::new(name, class.file, self.program.location(written));
        Reader::new(self.program, &mut tool).no_input();
        let parts = ["/description", "/inputSchema", "/annotations", "/outputSchema"];
        tool.unknown.extend(parts.map(str::to_owned));
        Some(tool)
    }

    pub(super) fn name_given_to_base(&self, class: Ref<'a>) -> Option<(String, Ref<'a>)> {
        let Kind::Class(own) = &class.expr.kind else { return None };
        let is_tool = |base: &'a Expr| {
            regex!(r"Tool(Handler|Base)?\b").is_match(self.program.source(class.to(base)))
        };
        own.bases.iter().find(|base| is_tool(base))?;
        let mut methods = own.body.iter().filter_map(Expr::as_function);
        let constructor = methods.find(|own| among(&own.name, "constructor __init__"))?;
        let call =
            constructor.body.iter().find(|own| among(&own.path(), "super super.__init__"))?;
        let written = class.to(call.named("name").or(call.positional().next())?);
        Some((self.program.whole_text(written).filter(|name| is_plain_name(name))?, written))
    }
}
