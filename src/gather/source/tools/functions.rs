//! Tools that an SDK makes from a function's name, doc and signature.

use super::cues::registers;
use super::registrations::{Certain, Finder, is_tool_name};
use super::shapes::Reader;
use super::{Found, function_behind};
use crate::gather::source::syntax::{Callee, Expr, Function, Kind, Language, Ref};
use crate::util::text::{among, regex};

impl<'a> Finder<'a, '_> {
    /// `@mcp.tool(...)` in Python and `#[tool(...)]` in Rust.
    pub(super) fn decorated(&mut self, at: Ref<'a>, function: &'a Function) -> Option<Found<'a>> {
        let is_tool = |decorator: &&'a Expr| {
            registers(decorator.last_name())
                || decorator.last_name().ends_with("_tool")
                    && decorator.last_name() != "call_tool"
                    && self.wraps_tool(at.to(decorator))
        };
        let decorator = at.to(function.marks.decorators.iter().find(is_tool)?);
        // Agent frameworks have a bare @tool of their own.
        if decorator.expr.path() == "tool"
            && regex!(r"from (langchain|crewai|smolagents|strands)")
                .is_match(&self.program.files[at.file].text)
        {
            return None;
        }
        let name = decorator.expr.positional().next().map(|name| at.to(name));
        let is_wrapper = !self.unwrapped(at).is(at);
        let tool = if is_wrapper { None } else { self.of_function(at, function, decorator, name) };
        if tool.is_none() && !self.unfold_function(at, decorator, name) {
            self.unnamed += 1;
        }
        tool.map(|tool| tool.on(decorator))
    }

    fn wraps_tool(&self, decorator: Ref<'a>) -> bool {
        let callee = if let Kind::Call(callee, _) = &decorator.expr.kind {
            decorator.to(callee)
        } else {
            decorator
        };
        regex!(r"\.(add_)?tool\(").is_match(self.program.source(self.program.value(callee)))
    }

    /// A tool that is made from a function's name, doc and signature, unless `options` say otherwise.
    fn of_function(
        &mut self,
        at: Ref<'a>,
        function: &'a Function,
        options: Ref<'a>,
        name: Option<Ref<'a>>,
    ) -> Option<Found<'a>> {
        let is_set = |name: &Ref<'a>| !matches!(self.value(*name).expr.kind, Kind::Scalar(_));
        let name = match self.option(options, "name").or(name).filter(is_set) {
            Some(name) => self.name(name),
            None => Some(function.name.clone()),
        };
        let mut tool = Found::new(
            name.filter(|name| is_tool_name(name))?,
            at.file,
            self.program.location_at(at.file, function.name_at),
        );
        if let Some(doc) = &function.marks.doc {
            tool.describe(self.program, at.to(doc));
        }
        (tool.handler, tool.has_named_parameters) =
            (Some(at), self.program.language(at.file) == Language::Python);
        // Another decorator may add or hide parameters, and the SDK derives an output schema.
        tool.unknown.push("/outputSchema".into());
        Reader::new(self.program, &mut tool).signature(at, function);
        self.options(&mut tool, options);
        for hidden in options.expr.named("exclude_args").map_or(&[][..], Expr::items) {
            let (name, schema) =
                (self.program.whole_text(options.to(hidden)), &mut tool.definition["inputSchema"]);
            if let Some((name, properties)) = name.zip(schema["properties"].as_object_mut()) {
                properties.shift_remove(&name);
                tool.not_nullable.retain(|(own, _)| *own != name);
            }
        }
        Some(tool)
    }

    /// Reads Python's `add_tool(f)`, `mcp.tool()(f)` or `Tool.from_function(f)`, if `call` is one.
    pub(super) fn register_functions(&mut self, call: Ref<'a>, certain: Certain) -> bool {
        let program = self.program;
        let Kind::Call(callee, _) = &call.expr.kind else { return false };
        let is_made = || {
            callee.path().ends_with("Tool.from_function")
                && !program.files[call.file].text.contains("langchain")
        };
        if program.language(call.file) != Language::Python
            || !(registers(callee.last_name())
                || callee.last_name() == "from_function" && is_made())
        {
            return false;
        }
        let Some(first) = call.expr.positional().next().or(call.expr.named("fn")) else {
            return false;
        };
        // A tool that is made first is read where it is made.
        let made = program.value(call.to(first)).expr;
        if matches!(made.kind, Kind::Call(..))
            && (made.last_name() == "from_function" || registers(made.last_name()))
        {
            return false;
        }
        let (options, name) = match callee.kind {
            Kind::Call(..) => (call.to(callee), callee.positional().next()),
            _ => (call, call.expr.positional().nth(1)),
        };
        let name = name
            .map(|name| call.to(name))
            .filter(|name| !options.is(call) || self.name(*name).is_some());
        let first = call.to(first);
        if let Some(tool) = self.of_reference(first, options, name) {
            self.found.push((tool, certain));
            return true;
        }
        let is_read = self.unfold_function(first, options, name);
        if !is_read && let Some(tool) = self.of_name_alone(options) {
            self.found.push((tool, None));
            return true;
        }
        let is_function = !matches!(program.value(first).expr.kind, Kind::Call(..) | Kind::Text(_));
        let is_missed =
            !is_read && is_function && among(callee.last_name(), "tool add_tool from_function");
        self.unnamed += usize::from(is_missed);
        is_read
    }

    /// A tool whose function is made at run time, but whose name is written out.
    fn of_name_alone(&self, options: Ref<'a>) -> Option<Found<'a>> {
        let written = self.option(options, "name")?;
        let name = self.name(written).filter(|name| is_tool_name(name))?;
        let mut tool = Found::new(name, written.file, self.program.location(written));
        Reader::new(self.program, &mut tool).no_input();
        tool.unknown.extend(["/description", "/inputSchema", "/outputSchema"].map(str::to_owned));
        self.options(&mut tool, options);
        Some(tool.on(options))
    }

    /// Reads the registration of `function` once for each use of the wrapper or loop around it.
    fn unfold_function(
        &mut self,
        function: Ref<'a>,
        options: Ref<'a>,
        name: Option<Ref<'a>>,
    ) -> bool {
        let named = options.expr.named("name").map(|name| options.to(name));
        let subjects: Vec<_> =
            [self.unwrapped(function)].into_iter().chain(named.or(name)).collect();
        self.unfold(&subjects, &|own| own.of_reference(function, options, name))
    }

    /// The `f` of a function under `@wraps(f)` and of `logged(f)`, whose name and signature stay.
    fn unwrapped(&self, function: Ref<'a>) -> Ref<'a> {
        let value = self.value(function);
        let inner = match &value.expr.kind {
            Kind::Function(own) => {
                let mark = own.marks.decorators.iter().find(|mark| mark.last_name() == "wraps");
                mark.and_then(|mark| mark.items().first())
            }
            Kind::Call(..) if !among(value.expr.last_name(), "from_function getattr") => {
                value.expr.positional().next()
            }
            _ => None,
        };
        inner.map_or(function, |inner| value.to(inner))
    }

    /// The tool that is made from the function that `function` names.
    fn of_reference(
        &mut self,
        function: Ref<'a>,
        options: Ref<'a>,
        name: Option<Ref<'a>>,
    ) -> Option<Found<'a>> {
        let written = self.written(self.unwrapped(function));
        let plain = self.program.function(written);
        let method = || {
            Callee::of(function_behind(self.program, written)?).map(|own| (own.at, own.function))
        };
        let (at, own) = plain.or_else(method)?;
        Some(self.of_function(at, own, options, name)?.on(options))
    }
}
