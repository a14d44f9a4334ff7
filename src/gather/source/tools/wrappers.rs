//! Registrations inside a project's own wrapper, decorator or loop. Each is read once for every
//! call of the wrapper, or item of the loop.

use super::Found;
use super::cues::registers;
use super::registrations::Finder;
use super::values::Given;
use crate::gather::source::syntax::{Callee, Expr, Kind, Language, Ref};
use crate::util::text::{among, has_word};

/// How many wrappers and loops may stand between a definition and its registration.
const DEEPEST: usize = 4;

/// What one call or one round gives to each variable.
type Round<'a> = Vec<Given<'a>>;

/// A call of a wrapper, or its use as a decorator on `decorated`.
#[derive(Clone, Copy)]
pub struct Use<'a> {
    at: Ref<'a>,
    decorated: Option<Ref<'a>>,
}

impl<'a> Finder<'a, '_> {
    /// Keeps what `read` makes of each value that `subjects` can have. Says whether it made any.
    pub(super) fn unfold(
        &mut self,
        subjects: &[Ref<'a>],
        read: &dyn Fn(&mut Self) -> Option<Found<'a>>,
    ) -> bool {
        self.given.is_empty() && self.unfold_within(subjects, read, DEEPEST)
    }

    fn unfold_within(
        &mut self,
        subjects: &[Ref<'a>],
        read: &dyn Fn(&mut Self) -> Option<Found<'a>>,
        depth: usize,
    ) -> bool {
        let open: Vec<_> = subjects.iter().filter_map(|own| self.open_variable(*own)).collect();
        let mut is_read = false;
        for variable in open.into_iter().filter(|_| depth > 0) {
            for round in self.rounds(variable) {
                let Some(left) = self.rounds_left.checked_sub(1) else { return is_read };
                let before = self.given.len();
                self.rounds_left = left;
                self.given.extend(round);
                if let Some(tool) = read(self) {
                    self.found.push((tool, None));
                    is_read = true;
                } else {
                    is_read |= self.unfold_within(subjects, read, depth - 1);
                }
                self.given.truncate(before);
            }
            if is_read {
                break;
            }
        }
        is_read
    }

    /// The function that `variable` is a parameter of.
    pub(super) fn function_of(&self, variable: Ref<'a>) -> Option<Callee<'a>> {
        let function = Callee::of(self.program.around(variable).pop()?)?;
        function
            .function
            .parameters
            .iter()
            .any(|own| variable.is(variable.to(own)))
            .then_some(function)
    }

    fn rounds(&mut self, variable: Ref<'a>) -> Vec<Round<'a>> {
        let per_item = |items: Vec<Vec<Ref<'a>>>| {
            items.into_iter().map(|item| vec![(variable, item)]).collect()
        };
        let Some(function) = self.function_of(variable) else {
            return match variable
                .expr
                .as_bind()
                .and_then(|bind| bind.value.as_ref())
                .map(|own| &own.kind)
            {
                Some(Kind::Other("each", list)) if list.len() == 1 => {
                    per_item(self.items(variable.to(&list[0]), DEEPEST))
                }
                _ => Vec::new(),
            };
        };
        let outer = self.program.around(function.at).pop();
        if let Some(call) = outer.filter(|own| among(own.expr.last_name(), "forEach map flatMap")) {
            let list = call.expr.receiver().map(|list| self.items(call.to(list), DEEPEST));
            return per_item(list.unwrap_or_default());
        }
        let mut rounds = Vec::new();
        for Use { at, decorated } in self.uses(function) {
            match decorated {
                Some(decorated) if !matches!(at.expr.kind, Kind::Call(..)) => {
                    rounds.push(self.applied(function, decorated))
                }
                Some(_) => {}
                None => rounds.push(self.called(function, at)),
            }
        }
        // A decorator that takes options is a function that returns this one.
        let maker = self.function_around(function.at).filter(|maker| {
            let mut values = maker.function.returns().into_iter();
            values.any(|value| self.program.value(maker.at.to(value)).is(function.at))
        });
        for (mut round, subject) in
            maker.map(|own| self.applications(own, DEEPEST)).unwrap_or_default()
        {
            round.extend(self.applied(function, subject));
            rounds.push(round);
        }
        rounds
    }

    /// Each function that the result of `maker` is applied to, with the options that it was given.
    fn applications(&mut self, maker: Callee<'a>, depth: usize) -> Vec<(Round<'a>, Ref<'a>)> {
        let mut found = Vec::new();
        for Use { at, decorated } in self.uses(maker) {
            let (round, outer) = (self.called(maker, at), self.program.around(at).pop());
            match (decorated, outer.map(|outer| &outer.expr.kind)) {
                (Some(decorated), _) => found.push((round, decorated)),
                (None, Some(Kind::Call(callee, arguments))) if at.is(at.to(callee)) => {
                    found.extend(arguments.first().map(|subject| (round, at.to(subject))));
                }
                (None, Some(Kind::Return(_))) if depth > 0 => {
                    let Some(outer) = self.function_around(at) else { continue };
                    for (more, subject) in self.applications(outer, depth - 1) {
                        found.push(([more, round.clone()].concat(), subject));
                    }
                }
                _ => {}
            }
        }
        found
    }

    fn function_around(&self, at: Ref<'a>) -> Option<Callee<'a>> {
        self.program.around(at).into_iter().rev().find_map(Callee::of)
    }

    fn applied(&self, function: Callee<'a>, subject: Ref<'a>) -> Round<'a> {
        let first = function.function.inputs().take(1);
        first.map(|(parameter, _)| (function.at.to(parameter), vec![subject])).collect()
    }

    /// What `call` gives to each parameter of `function`, or else the parameter's default.
    fn called(&self, function: Callee<'a>, call: Ref<'a>) -> Round<'a> {
        let mut positional = call.expr.positional().map(|own| call.to(own));
        let given = function.function.inputs().map(|(parameter, bind)| {
            let parameter = function.at.to(parameter);
            let text = self.program.source(parameter);
            if text.starts_with("**") {
                return (parameter, vec![call]);
            } else if text.starts_with(['.', '*']) || text.contains(" ...") && !text.contains('{') {
                return (parameter, positional.by_ref().collect());
            }
            let named = call.expr.named(bind.name()).map(|own| call.to(own));
            let default = bind.value.as_ref().map(|own| parameter.to(own));
            (parameter, named.or_else(|| positional.next()).or(default).into_iter().collect())
        });
        given.collect()
    }

    /// The calls of `function`, and its uses as a decorator.
    fn uses(&mut self, function: Callee<'a>) -> Vec<Use<'a>> {
        let program = self.program;
        let holder = program.around(function.at).pop().map(|outer| &outer.expr.kind);
        let name = match (function.function.name.as_str(), holder) {
            ("", Some(Kind::Bind(bind))) => bind.name(),
            ("", Some(Kind::Field(key, _))) => key,
            ("constructor" | "__init__", _) => &function.function.owner,
            (name, _) => name,
        };
        // The calls of a function that is named like a registration are read where they stand.
        let first = function.function.inputs().next().map_or("", |(_, first)| first.name());
        let is_read_in_place = registers(name)
            && match program.language(function.at.file) {
                Language::Python => !among(first, "mcp server app"),
                _ => among(first, "name toolName"),
            };
        if name.is_empty() || is_read_in_place {
            return Vec::new();
        }
        if let Some(known) = self.uses.get(&std::ptr::from_ref(function.at.expr)) {
            return known.clone();
        }
        let is_use = |at: Ref<'a>| {
            let callee = at.to(at.expr.callee());
            callee.expr.last_name() == name && {
                let callees = program.callees(callee);
                let may_be_method = callee.expr.receiver().is_some()
                    && program.library_of(callee).is_none()
                    && !among(name, COMMON);
                callees.is_empty() && may_be_method
                    || callees.iter().any(|own| own.at.is(function.at))
            }
        };
        let mut found = Vec::new();
        let is_local = name.len() < 3
            || self.function_around(function.at).is_some()
                && holder.is_none_or(|own| !matches!(own, Kind::Field(..) | Kind::Object(_)));
        let own_file = [function.at.file];
        for root in program
            .roots(if is_local { &own_file } else { self.files }, |file| has_word(&file.text, name))
        {
            root.expr.walk(&mut |expr| match &expr.kind {
                Kind::Call(callee, _)
                    if !matches!(callee.kind, Kind::Call(..)) && is_use(root.to(expr)) =>
                {
                    found.push(Use { at: root.to(expr), decorated: None })
                }
                Kind::Function(own) => {
                    let marks = own.marks.decorators.iter().map(|mark| root.to(mark));
                    let decorated = Some(root.to(expr));
                    found
                        .extend(marks.filter(|mark| is_use(*mark)).map(|at| Use { at, decorated }));
                }
                _ => {}
            });
        }
        self.uses.insert(function.at.expr, found.clone());
        found
    }

    /// The items of `list`: those that are written out, spread in, appended or returned.
    fn items(&mut self, list: Ref<'a>, depth: usize) -> Vec<Vec<Ref<'a>>> {
        let (program, whole) = (self.program, self.value(list));
        let Some(depth) = depth.checked_sub(1) else { return Vec::new() };
        let mut items = Vec::new();
        match &whole.expr.kind {
            Kind::List(own) | Kind::Object(own) => {
                for item in own {
                    match &item.kind {
                        Kind::Spread(more) => items.extend(self.items(whole.to(more), depth)),
                        Kind::Field(_, value) => items.push(vec![whole.to(value)]),
                        _ => items.push(vec![whole.to(item)]),
                    }
                }
                items.extend(self.appended(whole).into_iter().map(|item| vec![item]));
            }
            Kind::Join(lists) => {
                lists.iter().for_each(|own| items.extend(self.items(whole.to(own), depth)))
            }
            Kind::Call(callee, arguments) => {
                let is_static = callee.receiver().is_none_or(|own| own.path() == "Object");
                let inner = if is_static { arguments.first() } else { callee.receiver() };
                match (callee.last_name(), inner.map(|own| whole.to(own))) {
                    ("values" | "filter" | "sorted" | "list", Some(inner)) => {
                        items = self.items(inner, depth)
                    }
                    ("entries" | "items", Some(inner)) => {
                        let object = self.value(inner);
                        let pair = |item: &'a Expr| match &item.kind {
                            Kind::Field(_, value) => Some(vec![object.to(item), object.to(value)]),
                            _ => None,
                        };
                        items.extend(object.expr.items().iter().filter_map(pair));
                    }
                    _ => {
                        for maker in program.callees(whole.to(callee)) {
                            for value in maker.function.returns() {
                                items.extend(self.items(maker.at.to(value), depth));
                            }
                        }
                    }
                }
            }
            _ => {}
        }
        items
    }

    /// What the file of `list` appends to it.
    fn appended(&self, list: Ref<'a>) -> Vec<Ref<'a>> {
        let mut found = Vec::new();
        let Some(root) = self.program.root(list.file) else { return found };
        root.expr.walk(&mut |call| {
            let is_own = |receiver: &'a Expr| self.program.value(root.to(receiver)).is(list);
            if among(call.last_name(), "append push") && call.receiver().is_some_and(is_own) {
                found.extend(call.items().iter().map(|item| root.to(item)));
            }
        });
        found
    }
}

/// Names that say nothing of whose method is called.
const COMMON: &str = "add get set push append run call map on use post put delete";
