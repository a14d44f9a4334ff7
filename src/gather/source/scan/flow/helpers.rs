//! Carries a caller's values into the project's own functions.

use super::Walker;
use super::statements::STEPS;
use super::taint::{Taint, Variables};
use crate::gather::source::syntax::{Callee, Expr, Kind, Language, Ref};
use crate::gather::source::tools::{Found, function_behind};
use crate::util::text::{among, clip, regex};

const DEEPEST_CALL: usize = 12;
/// How deep a handler's own helpers are read whatever they are given.
const DEEPEST_NEAR: usize = 4;
/// A method with more namesakes than this is not followed by its name alone.
const MOST_NAMESAKES: usize = 4;
/// Libraries whose dangerous calls are known, or that have none.
const KNOWN_LIBRARIES: &str = "os sys re io json csv math time datetime typing pathlib urllib base64 \
    hashlib uuid logging asyncio subprocess shlex shutil tempfile collections itertools functools \
    dataclasses enum copy random string textwrap html http mimetypes fnmatch glob decimal requests \
    httpx pydantic mcp fastmcp yaml fs path url util crypto child_process querystring axios zod \
    node-fetch @modelcontextprotocol";

/// A call, with the values of its receiver and its arguments.
pub struct Call<'a, 'c> {
    pub at: Ref<'a>,
    pub callee: &'a Expr,
    pub object: &'c Option<Taint>,
    pub given: &'c [Option<Taint>],
}

impl Call<'_, '_> {
    fn hands_on_all_arguments(&self) -> bool {
        self.given.iter().flatten().any(|taint| taint.parameter.is_none())
    }
}

impl<'a, 'n> Walker<'a, 'n, '_> {
    /// The function of the same file that `call` plainly names.
    pub(super) fn near_helper(&mut self, call: &Call<'a, '_>) -> Option<Callee<'a>> {
        let program = self.notes.program;
        let is_plain = |receiver: &Expr| among(&receiver.path(), "self this s");
        if self.is_far
            || self.stack.len() >= DEEPEST_NEAR
            || !call.callee.receiver().is_none_or(is_plain)
        {
            return None;
        }
        let named = Callee::of(program.value(program.local(call.at, call.callee.last_name())?))?;
        // Two classes of a file may each have a method of this name.
        let exact = match &*self.callees(call.at.to(call.callee)) {
            [one] => *one,
            [] if call.callee.receiver().is_none() => return None,
            _ => named,
        };
        Some(exact).filter(|helper| helper.at.file == call.at.file)
    }

    pub(super) fn enter_near(&mut self, call: &Call<'a, '_>, helper: Callee<'a>) -> Option<Taint> {
        let object = call.callee.receiver().map(Expr::path).zip(call.object.clone());
        let arguments = self.arguments_for(call, helper, None);
        self.may_enter(helper)
            .then(|| self.enter(helper, arguments, Variables::from_iter(object)))?
    }

    /// The functions that `call` may run, each with its tool if it is one tool's. Only a call that
    /// is given a caller's value is looked up.
    pub(super) fn far_helpers(
        &mut self,
        call: &Call<'a, '_>,
    ) -> Vec<(Callee<'a>, Option<&'n Found<'a>>)> {
        let is_object = call.object.as_ref().is_some_and(Taint::has_keys);
        if !is_object && call.given.iter().all(Option::is_none) {
            return Vec::new();
        }
        // A method of the caller's text is none of the project's.
        if call.object.as_ref().is_some_and(|own| own.parameter.is_some() && !own.has_keys()) {
            return Vec::new();
        }
        let (program, callee) = (self.notes.program, call.at.to(call.callee));
        let mut found = self.callees(callee).to_vec();
        let dispatches = self.tool.is_none() && call.hands_on_all_arguments();
        if found.is_empty() && program.library_of(callee).is_none() {
            if let Some(table) = self.table(callee) {
                return table;
            } else if dispatches
                && regex!(r"(?i)^(execute|run|call|invoke|handler?)(_?tool)?$")
                    .is_match(callee.expr.last_name())
            {
                let methods = program.methods_named(callee.file, callee.expr.last_name());
                found.extend(methods.into_iter().map(|(_, method)| method));
            } else if matches!(callee.expr.kind, Kind::Name(_) | Kind::Call(..))
                && !callee.expr.last_name().starts_with(char::is_uppercase)
            {
                found.extend(function_behind(program, callee).and_then(Callee::of));
            }
        }
        if found.len() > MOST_NAMESAKES && !dispatches {
            self.notes.gaps.computed.insert(callee.expr.path());
            return Vec::new();
        }
        let is_choice = dispatches && found.len() > 1;
        let with_tool =
            |helper: Callee<'a>| (helper, self.only_tool_of(helper).filter(|_| is_choice));
        found.into_iter().map(with_tool).collect()
    }

    /// The one tool that is defined in the file of `helper`.
    fn only_tool_of(&self, helper: Callee<'a>) -> Option<&'n Found<'a>> {
        let mut own = self.tools.iter().filter(|tool| tool.file == helper.at.file);
        let handled =
            self.tools.iter().find(|tool| tool.handler.is_some_and(|own| own.is(helper.at)));
        handled.or(own.next().filter(|_| own.next().is_none()))
    }

    /// The functions of `HANDLERS[name]` or `HANDLERS.get(name)`.
    fn table(&self, callee: Ref<'a>) -> Option<Vec<(Callee<'a>, Option<&'n Found<'a>>)>> {
        let program = self.notes.program;
        let lookup = program.value(callee);
        let table = match &lookup.expr.kind {
            Kind::Other("index", parts) => parts.first()?,
            Kind::Call(..) if lookup.expr.last_name() == "get" => lookup.expr.receiver()?,
            _ => return None,
        };
        let (mut open, mut found) = (vec![program.value(lookup.to(table))], Vec::new());
        // Tables may be spread into each other, also in a ring.
        for _ in 0..100 {
            let Some(table) = open.pop() else { break };
            if let Kind::Call(maker, _) = &table.expr.kind {
                for maker in program.callees(table.to(maker)) {
                    let made = maker.function.returns().into_iter();
                    open.extend(made.map(|own| program.value(maker.at.to(own))));
                }
            }
            for item in table.expr.items() {
                let (key, value) = match &item.kind {
                    Kind::Field(key, value) => (key.as_str(), &**value),
                    Kind::Function(method) => (method.name.as_str(), item),
                    Kind::Spread(more) => {
                        open.push(program.value(table.to(more)));
                        continue;
                    }
                    _ => continue,
                };
                let tool = self.tools.iter().find(|tool| tool.name == key && self.tool.is_none());
                let function = function_behind(program, table.to(value)).and_then(Callee::of);
                found.extend(function.map(|function| (function, tool)));
            }
        }
        Some(found).filter(|found| !found.is_empty())
    }

    pub(super) fn enter_far(
        &mut self,
        call: &Call<'a, '_>,
        helpers: Vec<(Callee<'a>, Option<&'n Found<'a>>)>,
    ) -> Option<Taint> {
        let mut results = Vec::new();
        for (helper, tool) in helpers {
            if self.stack.len() >= DEEPEST_CALL || self.steps > STEPS {
                self.notes.gaps.too_deep.insert(call.callee.path());
            } else if self.may_enter(helper) {
                let arguments = self.arguments_for(call, helper, Some(&label(call.callee)));
                let object = call.object.clone();
                results.extend(match tool {
                    Some(tool) => {
                        self.as_tool(tool, |own| own.summarise(helper, arguments, object))
                    }
                    None => self.summarise(helper, arguments, object),
                });
            }
        }
        self.worst(results.iter())
    }

    /// Notes a call that is given a caller's value, and whose code is not there to be read.
    pub(super) fn note_unfollowed(&mut self, call: &Call<'a, '_>) {
        if call.given.iter().all(Option::is_none) {
            return;
        }
        let (program, callee) = (self.notes.program, call.at.to(call.callee));
        let made_by = || program.library_of(program.value(callee.to(callee.expr.receiver()?)));
        if let Some(library) = program.library_of(callee).or_else(made_by) {
            let separator =
                if program.language(callee.file) == Language::Python { '.' } else { '/' };
            let root = library.split(separator).next().unwrap_or_default();
            if !among(root, KNOWN_LIBRARIES) && !root.starts_with("node:") {
                self.notes.gaps.libraries.insert(library);
            }
            return;
        }
        let is_computed = match &program.value(callee).expr.kind {
            Kind::Other("index", _) => true,
            Kind::Call(maker, _) => maker.last_name() != "promisify",
            Kind::Bind(_) => !among(callee.expr.last_name(), "resolve reject cls"),
            _ => false,
        };
        if is_computed {
            let name = label(call.callee);
            self.notes.gaps.computed.insert(name);
        }
    }

    pub(super) fn may_enter(&self, helper: Callee<'a>) -> bool {
        self.stack.len() < DEEPEST_CALL && !self.stack.iter().any(|outer| outer.is(helper.at))
    }

    /// What `call` gives for each input of `helper`. With a `label`, the call is a step of its way.
    fn arguments_for(
        &self,
        call: &Call<'a, '_>,
        helper: Callee<'a>,
        label: Option<&str>,
    ) -> Vec<Option<Taint>> {
        let program = self.notes.program;
        let pairs = || call.at.expr.items().iter().zip(call.given);
        let is_keywords = |own: &'a Expr| program.source(call.at.to(own)).starts_with("**");
        let mut positional =
            pairs().filter(|(own, _)| !matches!(own.kind, Kind::Field(..)) && !is_keywords(own));
        let spread = pairs().find_map(|(own, taint)| taint.as_ref().filter(|_| is_keywords(own)));
        let inputs = helper.function.inputs().map(|(parameter, bind)| {
            let text = program.source(helper.at.to(parameter));
            let is_named =
                |own: &Expr| matches!(&own.kind, Kind::Field(key, _) if key == bind.name());
            let taint = if text.starts_with("**") {
                let is_taken =
                    |key: &str| helper.function.inputs().any(|(_, own)| own.name() == key);
                pairs().fold(spread.cloned(), |object, (own, taint)| match &own.kind {
                    Kind::Field(key, _) if !is_taken(key) => {
                        Taint::stored(object.as_ref(), key, taint.clone())
                    }
                    _ => object,
                })
            } else if regex!(r"(?a)^(\*|\.\.\.|\w+ \.\.\.)").is_match(text) {
                self.worst(positional.by_ref().flat_map(|(_, taint)| taint))
            } else if let Some((_, taint)) =
                pairs().find(|(own, _)| is_named(own)).or_else(|| positional.next())
            {
                taint.clone()
            } else {
                spread.and_then(|all| all.part(bind.name()))
            }?;
            let step = |label| self.through(taint.clone(), label, call.at);
            Some(label.map_or(taint.clone(), step))
        });
        inputs.collect()
    }
}

/// Names the function of a call, by names alone: other code may hold a secret.
fn label(callee: &Expr) -> String {
    match &callee.kind {
        Kind::Other("index", parts) => {
            format!("{}[…]", parts.first().map(Expr::path).unwrap_or_default())
        }
        _ => clip(callee.path().trim_start_matches('.'), 60),
    }
}
