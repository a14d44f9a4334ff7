//! The ways in which the SDKs, and projects' own helpers, register a tool.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::cues::{may_define_tools, may_register, registers};
use super::mounts::mounts;
use super::shapes::Reader;
use super::values::Given;
use super::wrappers::Use;
use super::{Found, function_behind};
use crate::gather::source::scan::makes_server;
use crate::gather::source::syntax::{Expr, Kind, Language, Program, Ref};
use crate::util::text::among;

pub(super) const SCHEMA_KEYS: [&str; 6] =
    ["inputSchema", "parameters", "schema", "paramsSchema", "args", "parametersSchema"];
pub(super) const HINTS: [&str; 4] =
    ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];

/// How many calls of wrappers and rounds of loops are read in all.
const MOST_ROUNDS: usize = 20_000;

/// Where a registration is sure to run: in the function at this offset and file, or at the top.
pub(super) type Certain = Option<Option<(usize, usize)>>;

/// The tools in `files`, and how many registrations have a name that is only known at run time.
pub fn find<'a>(program: &Program<'a>, files: &[usize]) -> (Vec<Found<'a>>, usize) {
    let (found, unnamed) = registrations(program, files);
    (merge(program, found), unnamed)
}

/// The tools in `files`, where those of one name in different files are kept apart.
pub fn find_each<'a>(program: &Program<'a>, files: &[usize]) -> Vec<Found<'a>> {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for found in registrations(program, files).0 {
        by_file.entry(found.0.file).or_default().push(found);
    }
    by_file.into_values().flat_map(|found| merge(program, found)).collect()
}

fn registrations<'a>(program: &Program<'a>, files: &[usize]) -> (Vec<(Found<'a>, Certain)>, usize) {
    let mut finder = Finder {
        program,
        files,
        found: Vec::new(),
        unnamed: 0,
        given: Vec::new(),
        rounds_left: MOST_ROUNDS,
        uses: HashMap::new(),
        for_models: HashMap::new(),
    };
    for root in program.roots(files, may_define_tools) {
        // A function that is renamed at run time is listed under its new name.
        finder.unnamed += usize::from(program.source(root).contains(".__name__ = "));
        finder.visit(root, Some(None));
    }
    // A key is no name where the registration puts a prefix before it.
    let named = finder.found.iter().filter(|(tool, _)| !tool.is_keyed);
    let named: HashSet<_> = named.filter_map(|(tool, _)| tool.line_of_description()).collect();
    let is_named = |tool: &Found| tool.line_of_description().is_some_and(|at| named.contains(&at));
    finder.found.retain(|(tool, _)| !(tool.is_keyed && is_named(tool)));
    let mounts = mounts(program, files);
    finder.found.iter_mut().for_each(|(tool, _)| tool.mount(program, &mounts));
    (finder.found, finder.unnamed)
}

/// A definition and its registration, or two variants of a tool, are one tool.
fn merge<'a>(program: &Program<'a>, found: Vec<(Found<'a>, Certain)>) -> Vec<Found<'a>> {
    let mut tools: Vec<(Found, Certain)> = Vec::new();
    let mut makers = HashMap::new();
    for (tool, certain) in found {
        let is_same = |(known, known_certain): &&mut (Found, Certain)| {
            let is_twice =
                certain.is_some() && certain == *known_certain && known.owner == tool.owner;
            let makes_own_server = || makes_server(&program.files[tool.file].text);
            known.name == tool.name
                && !is_twice
                && (known.file == tool.file
                    || !*makers.entry(tool.file).or_insert_with(makes_own_server))
        };
        let Some((known, _)) = tools.iter_mut().find(is_same) else {
            tools.push((tool, certain));
            continue;
        };
        let is_better = tool.unknown.len() < known.unknown.len();
        let other = if is_better { std::mem::replace(known, tool) } else { tool };
        if known.handler.is_none() && other.handler.is_some() {
            known.handler = other.handler;
            known.has_named_parameters = other.has_named_parameters;
        }
    }
    tools.into_iter().map(|(tool, _)| tool).collect()
}

pub(super) struct Finder<'a, 'p> {
    pub(super) program: &'p Program<'a>,
    pub(super) files: &'p [usize],
    pub(super) found: Vec<(Found<'a>, Certain)>,
    pub(super) unnamed: usize,
    /// While a wrapper's call or a loop's round is followed: what it gives to each variable.
    pub(super) given: Vec<Given<'a>>,
    pub(super) rounds_left: usize,
    /// By wrapper: where it is used.
    pub(super) uses: HashMap<*const Expr, Vec<Use<'a>>>,
    /// By file: the tools that it offers to a model's API.
    pub(super) for_models: HashMap<usize, Vec<&'a Expr>>,
}

pub(super) fn is_tool_name(name: &str) -> bool {
    (1..=128).contains(&name.len()) && !name.contains(['\n', '{', '/'])
}

impl<'a> Finder<'a, '_> {
    fn visit(&mut self, at: Ref<'a>, place: Certain) {
        // A Go package defines variants, and picks among them later.
        let certain = place.filter(|_| self.program.language(at.file) != Language::Go);
        let (tool, certain) = match &at.expr.kind {
            Kind::Function(function) => (self.decorated(at, function), certain),
            Kind::Class(class) if !class.marks.decorators.is_empty() => {
                (self.marked_struct(at, class).or_else(|| self.literal(at)), None)
            }
            Kind::Call(..) if self.register_functions(at, certain) => (None, None),
            Kind::Call(callee, _)
                if registers(callee.last_name())
                    && at
                        .expr
                        .named("name")
                        .is_none_or(|_| at.expr.positional().next().is_some()) =>
            {
                (self.registered(at), certain)
            }
            // A bundler may have renamed the function, but not the shape of its arguments.
            Kind::Call(_, arguments) if matches!(&arguments[..], [.., Expr { kind: Kind::Text(_), .. }, options, Expr { kind: Kind::Function(_), .. }] if options.named("inputSchema").is_some()) => {
                (self.registered(at), certain)
            }
            Kind::Call(callee, arguments)
                if may_register(callee.last_name())
                    && matches!(
                        &arguments[..],
                        [
                            Expr { kind: Kind::Text(_), .. },
                            _,
                            ..,
                            Expr { kind: Kind::Function(_), .. }
                        ]
                    ) =>
            {
                (self.registered(at), None)
            }
            Kind::Bind(bind)
                if bind.name() == "metadata"
                    && self.program.files[at.file].name.contains("tool") =>
            {
                (self.module(self.program.value(at)), None)
            }
            Kind::Call(..) => (self.literal(at), None),
            Kind::Class(_) => (self.literal(at).or_else(|| self.subclass(at)), None),
            Kind::Object(_) => {
                self.keyed(at);
                (self.literal(at), None)
            }
            _ => (None, None),
        };
        if let Some(tool) = tool {
            let tool = if matches!(at.expr.kind, Kind::Call(..)) { tool.on(at) } else { tool };
            // In a function, a call on no server may only make a variant to choose from.
            let certain = certain.filter(|function| function.is_none() || !tool.owner.is_empty());
            self.found.push((tool, certain));
        }
        let inner = match &at.expr.kind {
            Kind::Function(_) => Some(Some((at.file, at.expr.start))),
            Kind::Branch(..) | Kind::Catch(..) => None,
            Kind::Other(kind, _)
                if among(kind, "ternary_expression conditional_expression binary_expression") =>
            {
                None
            }
            _ => place,
        };
        at.expr.each_child(&mut |child| self.visit(at.to(child), inner));
    }

    /// `server.tool("name", ...)`, `registerTool`, `mcp.NewTool` and their like.
    fn registered(&mut self, call: Ref<'a>) -> Option<Found<'a>> {
        let written = self.arguments(call);
        let arguments: Vec<_> = written.iter().map(|argument| self.value(*argument)).collect();
        let is_function = |argument: &Ref| matches!(argument.expr.kind, Kind::Function(_));
        // mcp-go makes a tool with one call, and gives it its handler with another.
        if let [made, handler] = arguments[..]
            && made.expr.last_name() == "NewTool"
            && call.expr.last_name() != "NewTool"
        {
            let tool = self.registered(made)?;
            return Some(self.with_handler(tool, handler));
        }
        // Some helpers take the server first.
        let Some((at, name)) = arguments
            .iter()
            .take(2)
            .enumerate()
            .find_map(|(at, argument)| Some((at, self.name(*argument)?)))
        else {
            let mut tool = arguments.iter().take(2).find_map(|argument| self.literal(*argument));
            match (&mut tool, arguments.iter().rfind(|argument| is_function(argument))) {
                // A schema that is written out wins over the handler's types.
                (Some(tool), Some(handler))
                    if arguments.iter().any(|argument| {
                        SCHEMA_KEYS.iter().any(|key| self.program.field(*argument, key).is_some())
                    }) =>
                {
                    tool.handler = Some(*handler)
                }
                (Some(tool), Some(handler)) => {
                    self.handled_by(tool, *handler);
                    if tool.definition["inputSchema"]["properties"]
                        .as_object()
                        .is_some_and(|properties| !properties.is_empty())
                    {
                        tool.unknown.retain(|pointer| pointer != "/inputSchema");
                    }
                }
                (None, _) if self.given.is_empty() => {
                    let is_read =
                        self.unfold(&written[..written.len().min(2)], &|own| own.registered(call));
                    self.unnamed += usize::from(!is_read && arguments.len() > 1);
                }
                _ => {}
            }
            let last = arguments.last().filter(|_| arguments.len() > 1);
            return tool.map(|tool| match last {
                Some(last) => self.with_handler(tool, *last),
                None => tool,
            });
        };
        if !is_tool_name(&name)
            || arguments.len() == at + 1 && call.expr.last_name() != "NewTool"
            || at == 1 && name.contains(' ')
        {
            return None;
        }
        let place = self.written(written[at]);
        let mut tool = Found::new(name, place.file, self.program.location(place));
        Reader::new(self.program, &mut tool).no_input();
        tool.sites.call = Some(call).filter(|_| self.given.is_empty());
        let mut has_schema = false;
        for (index, argument) in arguments.iter().copied().enumerate().skip(at + 1) {
            let has_key = |keys: &[&str]| {
                keys.iter().any(|key| {
                    self.program.field(argument, key).is_some_and(|value| {
                        *key != "description" || !super::zod::is_schema(self.program, value)
                    })
                })
            };
            match &argument.expr.kind {
                Kind::Function(_) => {
                    let inner = self.wrapped_handler(argument);
                    self.handled_by(&mut tool, inner.unwrap_or(argument));
                }
                _ if self.program.text(argument).is_some() => tool.describe(self.program, argument),
                Kind::Call(..) if argument.expr.last_name().starts_with("With") => {
                    Reader::new(self.program, &mut tool).go_option(argument)
                }
                Kind::Object(_) if has_key(&HINTS) => self.annotate(&mut tool, argument),
                Kind::Object(_)
                    if has_key(&["description", "inputSchema", "annotations"])
                        || call.expr.last_name() == "registerTool" && index == at + 1 =>
                {
                    self.options(&mut tool, argument)
                }
                _ if index + 1 == arguments.len()
                    && self.program.language(call.file).is_script() => {}
                Kind::Object(_) | Kind::Call(..)
                    if !has_schema
                        && (!tool.definition["description"].is_null()
                            || argument
                                .expr
                                .items()
                                .iter()
                                .all(|item| matches!(item.kind, Kind::Field(..)))) =>
                {
                    has_schema = true;
                    Reader::new(self.program, &mut tool).input(argument);
                }
                // It could be any part.
                _ => tool.unknown.extend(
                    ["/inputSchema", "/annotations", "/outputSchema"]
                        .into_iter()
                        .chain(tool.definition["description"].is_null().then_some("/description"))
                        .map(str::to_owned),
                ),
            }
        }
        let is_last_a_handler =
            self.program.language(call.file).is_script() && arguments.len() > at + 2;
        Some(match arguments.last().filter(|_| is_last_a_handler) {
            Some(last) => self.with_handler(tool, *last),
            None => tool,
        })
    }

    /// The function that a wrapper was given, and that its own `handler` calls.
    pub(super) fn wrapped_handler(&self, handler: Ref<'a>) -> Option<Ref<'a>> {
        let mut found = None;
        handler.expr.walk(&mut |expr| {
            if let Kind::Call(callee, _) = &expr.kind
                && found.is_none()
                && !self.given.is_empty()
            {
                let (callee, given) = (handler.to(callee), self.written(handler.to(callee)));
                let is_given =
                    !given.is(callee) && !self.program.value(callee).is(self.program.value(given));
                found = is_given.then(|| function_behind(self.program, given)).flatten();
            }
        });
        found
    }

    /// Sets the handler. In Go, the type of its last parameter is the input schema.
    fn handled_by(&self, tool: &mut Found<'a>, handler: Ref<'a>) {
        tool.handler = Some(handler);
        if let (Kind::Function(function), Language::Go) =
            (&handler.expr.kind, self.program.language(handler.file))
        {
            Reader::new(self.program, tool).signature(handler, function);
        }
    }

    /// Gives `tool` the function behind `handler`, unless it has one.
    pub(super) fn with_handler(&self, mut tool: Found<'a>, handler: Ref<'a>) -> Found<'a> {
        let may_be_function = !matches!(handler.expr.kind, Kind::Object(_) | Kind::Text(_));
        if tool.handler.is_none() && may_be_function {
            tool.handler = function_behind(self.program, handler);
        }
        tool
    }
}
