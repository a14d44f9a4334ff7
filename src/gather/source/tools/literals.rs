//! Tools that are written out as an object, a struct or a class, and the options of any tool.

use serde_json::{Value, json};

use super::Found;
use super::cues::registers;
use super::registrations::{Finder, HINTS, SCHEMA_KEYS, is_tool_name};
use super::shapes::Reader;
use crate::gather::source::syntax::{Class, Expr, Kind, Program, Ref};
use crate::util::text::{among, regex};

pub(super) const HANDLER_KEYS: [&str; 8] =
    ["handler", "handle", "execute", "callback", "cb", "logic", "run", "tool"];

impl<'a> Finder<'a, '_> {
    /// An object, a `Tool(...)`, a struct or a class that has a tool's fields.
    pub(super) fn literal(&mut self, at: Ref<'a>) -> Option<Found<'a>> {
        let name_at =
            self.program.field(at, "name").or_else(|| self.program.field(at, "toolName"))?;
        let has = |key: &str| self.program.field(at, key).is_some();
        let is_called_tool = match &at.expr.kind {
            Kind::Class(class) => {
                (class.name.contains("Tool")
                    || class
                        .bases
                        .iter()
                        .any(|base| self.program.source(at.to(base)).contains("Tool")))
                    && has("description")
            }
            _ => {
                regex!(r"(?ia)tool(def\w*)?$").is_match(at.expr.last_name())
                    && registers(at.expr.last_name().trim_end_matches("Definition"))
            }
        };
        // A prompt, a command or a model API's function has some of the same fields.
        let is_something_else =
            ["arguments", "argsSchema", "uri", "uriTemplate", "usage", "aliases", "in"]
                .iter()
                .any(|key| has(key));
        let schema_keys = SCHEMA_KEYS.iter().filter(|key| has(key)).count();
        let is_tool_like = has("description")
            && schema_keys > 0
            && (HANDLER_KEYS.iter().any(|key| has(key))
                || has("annotations")
                || regex!(r"(?i)tool").is_match(&self.program.files[at.file].name));
        if !(is_called_tool || has("inputSchema") || is_tool_like)
            || is_something_else
            || self.is_for_a_model(at)
        {
            return None;
        }
        // Where `name` is a title, another field names the tool.
        let is_title = || self.name(name_at).is_some_and(|name| name.contains(' '));
        let other = ["method", "id"].iter().find_map(|key| self.program.field(at, key));
        let name_at = other.filter(|_| is_title()).unwrap_or(name_at);
        let Some(name) = self.name(name_at) else {
            let is_read = self.unfold(&[name_at], &|own| own.literal(at));
            // A name that is only copied from another definition is counted there.
            let is_computed =
                matches!(self.value(name_at).expr.kind, Kind::Join(_) | Kind::Call(..));
            self.unnamed += usize::from(!is_read && is_computed && self.given.is_empty());
            return None;
        };
        let place = self.written(name_at);
        let mut tool = Found::new(
            Some(name).filter(|name| is_tool_name(name))?,
            place.file,
            self.program.location(place),
        );
        if schema_keys == 0 {
            Reader::new(self.program, &mut tool).no_input();
            tool.unknown.push("/inputSchema".into());
        }
        // The project's own code may add annotations when it registers such a definition.
        if !has("annotations") && !is_called_tool {
            tool.unknown.extend(["/annotations".into(), "/outputSchema".into()]);
        }
        self.options(&mut tool, at);
        let handlers = HANDLER_KEYS.iter().filter_map(|key| self.program.field(at, key));
        Some(handlers.fold(tool, |tool, handler| self.with_handler(tool, self.value(handler))))
    }

    /// A Rust struct of arguments under `#[mcp_tool(...)]`.
    pub(super) fn marked_struct(&mut self, at: Ref<'a>, class: &'a Class) -> Option<Found<'a>> {
        let mark =
            at.to(class.marks.decorators.iter().find(|own| own.last_name() == "mcp_tool")?);
        let name_at = mark.to(mark.expr.named("name")?);
        let name = self.name(name_at).filter(|name| is_tool_name(name))?;
        let mut tool = Found::new(name, at.file, self.program.location(name_at));
        Reader::new(self.program, &mut tool).input(at);
        self.options(&mut tool, mark);
        for hint in HINTS {
            if let Some(Kind::Scalar(flag)) = mark.expr.named(hint).map(|own| &own.kind) {
                tool.definition["annotations"][hint] = flag.clone();
            }
        }
        let names = ["call_tool", "run_tool", "call", "run", "execute"];
        let mut methods = names.iter().flat_map(|name| self.program.methods_named(at.file, name));
        let handler = methods.find(|(owner, _)| *owner == class.name).map(|(_, method)| method.at);
        Some(Found { handler, is_own_input: true, ..tool })
    }

    /// Whether `at` is among the tools that its file offers to a model's API, in that API's form.
    fn is_for_a_model(&mut self, at: Ref<'a>) -> bool {
        let program = self.program;
        if program.source(at).contains("inputSchema") {
            return false;
        }
        let offered =
            self.for_models.entry(at.file).or_insert_with(|| offered_to_models(program, at.file));
        offered.iter().any(|tool| std::ptr::eq(*tool, at.expr))
    }

    /// The field `key` of `at`, also where a wrapper hands on its caller's options with a spread.
    pub(super) fn option(&self, at: Ref<'a>, key: &str) -> Option<Ref<'a>> {
        self.program.field(at, key).or_else(|| {
            at.expr.items().iter().find_map(|item| match &item.kind {
                Kind::Spread(inner) => self.program.field(self.value(at.to(inner)), key),
                _ => None,
            })
        })
    }

    /// Reads the fields of a definition, or of a registration's options.
    pub(super) fn options(&self, tool: &mut Found<'a>, at: Ref<'a>) {
        // A wrapper hands on `None` for what its caller left out.
        let is_set =
            |value: &Ref| self.given.is_empty() || !matches!(value.expr.kind, Kind::Scalar(_));
        let field = |key: &str| self.option(at, key).map(|value| self.value(value)).filter(is_set);
        // A wrapper's options are those of all its tools.
        tool.sites.options = Some(at).filter(|_| self.given.is_empty());
        if let Some(description) = field("description") {
            tool.lines.retain(|(pointer, _)| pointer != "/description");
            tool.describe(self.program, description);
        }
        if let Some(schema) = SCHEMA_KEYS.iter().find_map(|key| field(key)) {
            Reader::new(self.program, tool).input(schema);
        }
        if let Some(annotations) = field("annotations") {
            self.annotate(tool, annotations);
        }
        if field("outputSchema").is_some() {
            tool.unknown.push("/outputSchema".into());
        }
        tool.handler = HANDLER_KEYS
            .iter()
            .filter_map(|key| field(key))
            .find(|handler| matches!(handler.expr.kind, Kind::Function(_)))
            .map(|handler| self.wrapped_handler(handler).unwrap_or(handler))
            .or(tool.handler);
        if at.expr.items().iter().any(|item| matches!(&item.kind, Kind::Spread(inner) if !matches!(self.value(at.to(inner)).expr.kind, Kind::Object(_)))) {
            tool.unknown.extend(["description", "annotations", "outputSchema"].into_iter().filter(|key| tool.definition[key].is_null()).map(|key| format!("/{key}")).collect::<Vec<_>>());
        }
    }

    pub(super) fn annotate(&self, tool: &mut Found<'a>, at: Ref<'a>) {
        tool.lines.push(("/annotations".into(), self.program.location(at)));
        let mut is_known = matches!(at.expr.kind, Kind::Object(_))
            && at.expr.positional().next().is_none()
            || among(at.expr.last_name(), "ToolAnnotations ToolAnnotation dict");
        let mut hints = json!({});
        for (hint, value) in
            HINTS.iter().filter_map(|hint| Some((hint, self.value(self.program.field(at, hint)?))))
        {
            // Go wraps a boolean to take its address.
            match &value.expr.positional().next().unwrap_or(value.expr).kind {
                Kind::Scalar(flag @ Value::Bool(_)) => hints[hint] = flag.clone(),
                _ => is_known = false,
            }
        }
        tool.definition["annotations"] = hints;
        tool.unknown.extend((!is_known).then(|| "/annotations".to_owned()));
    }
}

/// The items of `tools` in each of a file's calls such as `messages.create(...)`.
fn offered_to_models<'a>(program: &Program<'a>, file: usize) -> Vec<&'a Expr> {
    let mut offered = Vec::new();
    let Some(root) = program.root(file).filter(|_| program.files[file].text.contains("messages."))
    else {
        return offered;
    };
    root.expr.walk(&mut |call| {
        if among(call.last_name(), "create stream")
            && call.path().contains("messages.")
            && let Some(tools) = [call]
                .into_iter()
                .chain(call.positional())
                .find_map(|options| options.named("tools"))
        {
            let tools = program.value(root.to(tools));
            offered
                .extend(tools.expr.items().iter().map(|tool| program.value(tools.to(tool)).expr));
        }
    });
    offered
}
