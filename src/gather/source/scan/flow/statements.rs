//! Carries a caller's values through statements and joined text.

use super::Walker;
use super::bindings::store;
use super::taint::{REST, Taint, Variables};
use crate::gather::source::scan::guards::{self, Safety};
use crate::gather::source::scan::stdout;
use crate::gather::source::syntax::{Expr, Kind, Language, Program, Ref};
use crate::model::evidence::{Seen, Sink};
use crate::util::text::{among, regex};

/// How many expressions are read for one tool.
pub const STEPS: usize = 200_000;

impl<'a> Walker<'a, '_, '_> {
    pub(super) fn all(
        &mut self,
        at: Ref<'a>,
        exprs: &'a [Expr],
        variables: &mut Variables,
    ) -> Vec<Option<Taint>> {
        exprs.iter().map(|expr| self.eval(at.to(expr), variables)).collect()
    }

    pub(super) fn eval(&mut self, at: Ref<'a>, variables: &mut Variables) -> Option<Taint> {
        self.steps += 1;
        if self.steps > STEPS {
            return None;
        }
        let program = self.notes.program;
        match &at.expr.kind {
            Kind::Name(name) => variables.get(name).cloned(),
            Kind::Member(object, key) => {
                let taint = self.eval(at.to(object), variables)?;
                (taint.parameter.is_none()
                    || taint.has_keys()
                    || !among(key, "length name suffix stem"))
                .then(|| taint.part(key))?
            }
            Kind::Join(parts) => self.join(at, parts.iter().collect(), variables),
            Kind::List(items) | Kind::Object(items) => {
                let taints = self.all(at, items, variables);
                self.collection(at, taints)
            }
            // What a callback does with the variables around it counts where it is written.
            Kind::Function(function) => {
                let mut inner = variables.clone();
                let names = || function.inputs().flat_map(|(_, bind)| &bind.names);
                names().for_each(|(name, _)| _ = inner.remove(name));
                let last = self.all(at, &function.body, &mut inner).pop().flatten();
                names().for_each(|(name, _)| _ = inner.remove(name));
                variables.extend(inner);
                last
            }
            Kind::Other("each", list) => self.all(at, list, variables).pop()??.item(),
            Kind::Other("comprehension", parts) => {
                Some(self.all(at, parts, &mut variables.clone()).pop()??.listed())
            }
            // A switch that refuses all that it does not name.
            Kind::Other("expression_switch_statement", parts) => {
                if let Some(value) =
                    parts.first().filter(|value| matches!(value.kind, Kind::Name(_)))
                    && regex!(r"\bdefault:\s*return\b").is_match(program.source(at))
                {
                    self.guard(at.to(value), Safety::FULL, variables);
                }
                self.all(at, parts, variables);
                None
            }
            Kind::Call(callee, arguments) => self.call(at, callee, arguments, variables),
            Kind::Bind(bind) => {
                let taint =
                    bind.value.as_ref().and_then(|value| self.eval(at.to(value), variables));
                match &bind.target {
                    Some(target) => store(target, taint, variables),
                    None => self.bind(at, taint, variables),
                }
                None
            }
            Kind::Branch(test, body, otherwise) => {
                self.branch(at.to(test), body, otherwise, variables)
            }
            Kind::Return(values) => {
                let taint = self.all(at, values, variables).into_iter().flatten().next();
                // A function that returns a test of a value is a check of it.
                if taint.is_none() && self.stack.len() > 1 && values.iter().all(is_test) {
                    self.guard(at, guards::checks(program.source(at)), variables);
                }
                let both = self.returned.take().into_iter().chain(taint);
                self.returned = both.min_by_key(|taint| self.safety(taint).sinks);
                None
            }
            Kind::Catch(is_bare, body) => {
                let is_nothing = |statement: &Expr| {
                    regex!(r#"^(pass|\.\.\.|return\s*(None|null|undefined|""|''|\[\]|\{\})?;?)$"#)
                        .is_match(program.source(at.to(statement)))
                };
                if *is_bare
                    && !self.is_cleanup
                    && self.stack.len() == 1
                    && body.iter().all(is_nothing)
                {
                    self.note(at, Seen::SilentCatch);
                }
                self.tidy_up(at, body, variables)
            }
            Kind::Other("finally_clause", body) => self.tidy_up(at, body, variables),
            Kind::Other("try_statement", parts)
                if parts.first().is_some_and(|body| only_tidies(program, at.to(body))) =>
            {
                self.tidy_up(at, parts, variables)
            }
            Kind::Other("with_statement", parts) if stdout::captures(program, at) => {
                let before = self.calls.len();
                self.all(at, parts, variables);
                self.calls.truncate(before);
                None
            }
            // A lookup by the caller's key gives the program's own value.
            Kind::Other("index", parts) => {
                let whole = self.all(at, parts, variables).into_iter().next()??;
                let index = parts
                    .get(1)
                    .and_then(|index| program.source(at.to(index)).parse::<usize>().ok());
                match index.and_then(|index| whole.members.get(index)) {
                    Some((None, member)) => member.clone(),
                    _ if whole.has_keys() => whole.rest().cloned().or(Some(whole.flat())),
                    _ => Some(whole.item().unwrap_or_else(|| whole.flat())),
                }
            }
            Kind::Other("assert_statement", _) => {
                self.guard(at, Safety::FULL, variables);
                None
            }
            Kind::Other("comparison_operator" | "not_operator" | "unary_expression", parts) => {
                self.all(at, parts, variables);
                None
            }
            Kind::Other("binary_expression", parts) if is_comparison(program, at, parts) => {
                self.all(at, parts, variables);
                None
            }
            // Python joins paths with a slash.
            Kind::Other("binary_operator", parts) if operator(program, at, parts) == "/" => {
                let taints = self.all(at, parts, variables);
                self.joined_path(taints)
            }
            Kind::Other("conditional_expression" | "ternary_expression", parts)
                if parts.len() == 3 =>
            {
                let test = usize::from(program.language(at.file) == Language::Python);
                self.all(at, parts, variables)
                    .into_iter()
                    .enumerate()
                    .find_map(|(index, taint)| taint.filter(|_| index != test))
            }
            _ => {
                let mut found = None;
                at.expr.each_child(&mut |child| {
                    found = [found.take(), self.eval(at.to(child), variables)]
                        .into_iter()
                        .flatten()
                        .min_by_key(|taint| taint.safe_for.sinks)
                });
                found
            }
        }
    }

    /// The list or object `at`, whose items have `taints`.
    pub(super) fn collection(&self, at: Ref<'a>, taints: Vec<Option<Taint>>) -> Option<Taint> {
        let worst = self.worst(taints.iter().flatten())?;
        let items = at.expr.items();
        let is_spread = |item: &Expr| matches!(item.kind, Kind::Spread(_));
        if matches!(at.expr.kind, Kind::List(_)) && items.iter().any(is_spread) {
            return Some(worst.flat());
        }
        let key = |item: &Expr| match &item.kind {
            Kind::Field(key, _) => Some(key.clone()),
            _ => is_spread(item).then(|| REST.to_owned()),
        };
        Some(Taint::holding(&worst, items.iter().map(key).zip(taints).collect()))
    }

    /// The path that `parts` make. A fixed name under the caller's own folder leads out of nothing.
    pub(super) fn joined_path(&self, parts: Vec<Option<Taint>>) -> Option<Taint> {
        let (first, rest) = parts.split_first()?;
        let later = self.worst(rest.iter().flatten());
        let later = later.map(|taint| Taint { has_prefix: true, ..taint.flat() });
        let first = first.as_ref().map(|first| {
            let is_folder = !rest.is_empty() && !first.has_prefix;
            let sinks = if is_folder { Sink::Path.bit() } else { 0 };
            Taint { safe_for: first.safe_for | Safety::of(sinks), ..first.flat() }
        });
        self.worst(first.iter().chain(&later))
    }

    fn tidy_up(
        &mut self,
        at: Ref<'a>,
        body: &'a [Expr],
        variables: &mut Variables,
    ) -> Option<Taint> {
        let outer = std::mem::replace(&mut self.is_cleanup, true);
        self.all(at, body, variables);
        self.is_cleanup = outer;
        None
    }

    pub(super) fn join(
        &mut self,
        at: Ref<'a>,
        parts: Vec<&'a Expr>,
        variables: &mut Variables,
    ) -> Option<Taint> {
        let taints: Vec<_> = parts.iter().map(|part| self.eval(at.to(part), variables)).collect();
        let (index, taint) = taints
            .iter()
            .enumerate()
            .filter_map(|(index, taint)| Some((index, taint.as_ref()?)))
            .min_by_key(|(_, taint)| {
                (self.safety(taint).sinks.count_ones(), taint.parameter.is_none())
            })?;
        let fixed = |part: &&'a Expr| {
            self.notes.program.text(at.to(part)).map_or("…".into(), |(text, _)| text)
        };
        let (before, after): (String, String) = (
            parts[..index].iter().map(fixed).collect(),
            parts[index + 1..].iter().map(fixed).collect(),
        );
        let is_only = taints.iter().flatten().count() == 1;
        let is_folder = is_only && before.is_empty() && !taint.has_prefix && after.starts_with('/');
        Some(Taint {
            safe_for: taint.safe_for | Safety::of(if is_folder { Sink::Path.bit() } else { 0 }),
            has_prefix: taint.has_prefix || !regex!(r"^(https?://(%s|\{\})?)?$").is_match(&before),
            frame: crate::util::text::clip(&format!("{before}{}{after}", taint.frame), 2_000),
            ..taint.flat()
        })
    }
}

/// What stands between the two `parts` of `at`.
fn operator<'a>(program: &Program<'a>, at: Ref<'a>, parts: &[Expr]) -> &'a str {
    let [left, right] = parts else { return "" };
    let between = program.files[at.file].text.get(left.end..right.start).unwrap_or_default();
    between.trim_matches(|c: char| c.is_whitespace() || matches!(c, '(' | ')'))
}

/// Whether `at` gives a truth or a number, whatever it is made from.
fn is_comparison<'a>(program: &Program<'a>, at: Ref<'a>, parts: &[Expr]) -> bool {
    among(operator(program, at, parts), "== === != !== < <= > >= - * / in instanceof")
}

fn is_test(value: &Expr) -> bool {
    match &value.kind {
        Kind::Other(kind, _) => among(
            kind,
            "comparison_operator not_operator unary_expression binary_expression boolean_operator",
        ),
        _ => regex!(
            r"(?ia)^(test|bool|any|all|some|every|includes|has|is_\w+|(full)?match\w*|starts_?with)$"
        )
        .is_match(value.last_name()),
    }
}

/// Whether all that `body` does is to let go of something.
fn only_tidies(program: &Program, body: Ref) -> bool {
    let tidies = regex!(
        r"(?ia)\b(close|kill|terminate|disconnect|rollback|release|dispose|quit|cleanup|destroy)\(|\b(unlink|remove|rm)\w*\([^)]*te?mp"
    );
    let mut count = 0;
    body.expr.each_child(&mut |_| count += 1);
    count == 1 && tidies.is_match(program.source(body))
}
