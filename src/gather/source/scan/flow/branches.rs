//! Conditions: those that guard a value, and those that pick a tool by its name.

use super::Walker;
use super::taint::{Taint, Variables};
use crate::gather::source::scan::guards::{self, Safety};
use crate::gather::source::syntax::{Expr, Kind, Ref};
use crate::gather::source::tools::Found;

impl<'a, 'n> Walker<'a, 'n, '_> {
    /// What `taint` can do no harm in.
    pub(super) fn safety(&self, taint: &Taint) -> Safety {
        match &taint.parameter {
            Some(name) if self.tool.is_some_and(|tool| tool.constrains(name)) => Safety::FULL,
            Some(name) => taint.safe_for | self.guarded.get(name).copied().unwrap_or_default(),
            None => taint.safe_for,
        }
    }

    /// The one of `taints` that is safe for the least.
    pub(super) fn worst<'t>(&self, taints: impl Iterator<Item = &'t Taint>) -> Option<Taint> {
        taints.min_by_key(|taint| self.safety(taint).sinks.count_ones()).cloned()
    }

    /// Takes the parameters that `code` mentions as safe from here on.
    pub(super) fn guard(&mut self, code: Ref<'a>, safety: Safety, variables: &Variables) {
        if safety == Safety::default() {
            return;
        }
        let mut names = Vec::new();
        mentioned(code.expr, variables, &mut names);
        for name in names {
            let known = self.guarded.entry(name).or_default();
            *known = *known | safety;
        }
    }

    pub(super) fn branch(
        &mut self,
        test: Ref<'a>,
        body: &'a [Expr],
        otherwise: &'a [Expr],
        variables: &mut Variables,
    ) -> Option<Taint> {
        self.eval(test, variables);
        self.guard(test, guards::checks(self.notes.program.source(test)), variables);
        let mut inner = variables.clone();
        if let Some(tool) = self.tool_named_in(test) {
            self.as_tool(tool, |walker| walker.all(test, body, &mut inner));
            self.all(test, otherwise, variables);
            return None;
        }
        let mut values = self.all(test, body, &mut inner);
        values.extend(self.all(test, otherwise, variables));
        // What either way may have tainted stays tainted.
        for (name, taint) in inner {
            let is_worse = |other: &Taint| {
                !otherwise.is_empty() && self.safety(other).sinks < self.safety(&taint).sinks
            };
            if !variables.get(&name).is_some_and(is_worse) {
                variables.insert(name, taint);
            }
        }
        // In Rust, a branch has a value.
        self.worst(values.iter().flatten())
    }

    /// Does `work` for one of the tools that share a handler. Its checks hold for no other.
    pub(super) fn as_tool<T>(
        &mut self,
        tool: &'n Found<'a>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.reached.insert(&tool.name);
        let outer =
            (self.tool.replace(tool), self.guarded.clone(), std::mem::take(&mut self.steps));
        let result = work(self);
        (self.tool, self.guarded, self.steps) = outer;
        result
    }

    fn tool_named_in(&mut self, test: Ref<'a>) -> Option<&'n Found<'a>> {
        if self.tool.is_some() {
            return None;
        }
        let mut named = Vec::new();
        test.expr.walk(&mut |expr| {
            let name = self.notes.program.whole_text(test.to(expr));
            named.extend(name.and_then(|name| self.tools.iter().find(|tool| tool.name == name)));
        });
        self.reached.extend(named.iter().map(|tool| tool.name.as_str()));
        named.first().copied()
    }
}

/// Collects the parameters whose values `code` uses.
fn mentioned(code: &Expr, variables: &Variables, names: &mut Vec<String>) {
    match stands_for(code, variables) {
        Some(taint) => {
            names.extend(taint.all().into_iter().filter_map(|own| own.parameter.clone()))
        }
        None if is_own_member(code, variables) => {}
        None => code.each_child(&mut |child| mentioned(child, variables, names)),
    }
}

/// Whether `code` is a member that the program gave to an object with a caller's values in it.
fn is_own_member(code: &Expr, variables: &Variables) -> bool {
    let Kind::Member(object, _) = &code.kind else { return false };
    stands_for(object, variables).is_some_and(|object| object.has_keys())
}

/// The value of a variable, of a member of one, or of `arguments.get("name")`.
fn stands_for(code: &Expr, variables: &Variables) -> Option<Taint> {
    match (&code.kind, code.items()) {
        (Kind::Name(name), _) => variables.get(name).cloned(),
        (Kind::Member(object, key), _) => stands_for(object, variables)?.part(key),
        (Kind::Call(..), [Expr { kind: Kind::Text(key), .. }, ..]) if code.last_name() == "get" => {
            stands_for(code.receiver()?, variables)?.part(key)
        }
        _ => None,
    }
}
