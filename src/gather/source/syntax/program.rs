//! A project's files, parsed when first needed, and what their names stand for.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::callees::Methods;
use super::{Bind, Expr, Function, Kind, Language, is_same_key, pieces};
use crate::gather::source::tree::File;
use crate::model::finding::Location;
use crate::util::parallel;
use crate::util::text::{among, find_word, regex, tail};

/// How many names and members are followed to one value.
const HOPS: usize = 32;

struct Parsed {
    root: Expr,
    error_at: Option<usize>,
}

/// What a name is bound to, and the span of the function or file in which that holds.
struct Binding<'a> {
    scope: (usize, usize),
    expr: &'a Expr,
}

pub struct Program<'a> {
    pub files: &'a [File],
    /// The steps of each file's path, as an import would name them.
    pub(super) paths: Vec<Vec<&'a str>>,
    parsed: &'a [OnceLock<Option<Parsed>>],
    bindings: Vec<OnceLock<HashMap<&'a str, Vec<Binding<'a>>>>>,
    line_ends: Vec<OnceLock<Vec<usize>>>,
    elsewhere: std::sync::Mutex<HashMap<(usize, String, String), Option<Ref<'a>>>>,
    pub(super) methods: Methods<'a>,
}

/// An expression, and the index of its file.
#[derive(Clone, Copy)]
pub struct Ref<'a> {
    pub file: usize,
    pub expr: &'a Expr,
}

impl<'a> Ref<'a> {
    pub fn to(self, expr: &'a Expr) -> Self {
        Self { file: self.file, expr }
    }

    pub fn is(self, other: Self) -> bool {
        std::ptr::eq(self.expr, other.expr)
    }
}

pub(super) fn steps(path: &str) -> Vec<&str> {
    let is_step =
        |step: &&str| !matches!(*step, "" | "js" | "mjs" | "ts" | "py" | "index" | "__init__");
    path.split(['/', '.']).filter(is_step).collect()
}

/// Whether `name` stands in `text` as it would where it is defined, and not only where it is used.
pub fn may_define(text: &str, name: &str) -> bool {
    find_word(text, name).any(|at| {
        let (before, after) = (tail(&text[..at], 16), &text[at + name.len()..]);
        regex!(r"\b(const|let|var|function\*?|class|def|enum|type|struct|fn|func|static|mut|async) +$|\) $").is_match(before)
            || regex!(r#"^("\])? *=[^=>]"#).is_match(after)
            || (at == 0 || before.trim_end_matches([' ', '\t']).ends_with('\n')) && after.starts_with([' ', ':', '(', '\t'])
    })
}

impl<'a> Program<'a> {
    /// Runs `work` on the program that `files` make up.
    pub fn with<T>(files: &[File], work: impl for<'p> FnOnce(&Program<'p>) -> T) -> T {
        let parsed: Vec<_> = files.iter().map(|_| OnceLock::new()).collect();
        let (bindings, line_ends) =
            files.iter().map(|_| (OnceLock::new(), OnceLock::new())).unzip();
        work(&Program {
            files,
            paths: files.iter().map(|file| steps(&file.name)).collect(),
            parsed: &parsed,
            bindings,
            line_ends,
            elsewhere: Default::default(),
            methods: Methods::default(),
        })
    }

    fn parsed(&self, file: usize) -> Option<&'a Parsed> {
        let File { name, text, .. } = &self.files[file];
        self.parsed[file]
            .get_or_init(|| {
                pieces::parse(text, Language::of(name)?)
                    .map(|(root, error_at)| Parsed { root, error_at })
            })
            .as_ref()
    }

    /// The statements of those of `files` that are wanted, parsed on all cores.
    pub fn roots(&self, files: &[usize], is_wanted: impl Fn(&File) -> bool + Sync) -> Vec<Ref<'a>> {
        let root = |file: &usize| is_wanted(&self.files[*file]).then(|| self.root(*file))?;
        parallel::map(files, root).into_iter().flatten().collect()
    }

    /// A file's statements; `None` if it is in another language, or does not parse.
    pub fn root(&self, file: usize) -> Option<Ref<'a>> {
        self.parsed(file)
            .filter(|parsed| parsed.error_at.is_none())
            .map(|parsed| Ref { file, expr: &parsed.root })
    }

    /// Where each file that was needed, but does not parse, goes wrong.
    pub fn errors(&self) -> Vec<Location> {
        (0..self.files.len())
            .filter_map(|file| {
                Some(self.location_at(file, self.parsed[file].get()?.as_ref()?.error_at?))
            })
            .collect()
    }

    pub fn language(&self, file: usize) -> Language {
        Language::of(&self.files[file].name).unwrap_or(Language::JavaScript)
    }

    pub fn source(&self, at: Ref) -> &'a str {
        self.files[at.file].text.get(at.expr.start..at.expr.end).unwrap_or_default()
    }

    pub fn location_at(&self, file: usize, offset: usize) -> Location {
        let ends = self.line_ends[file]
            .get_or_init(|| memchr::memchr_iter(b'\n', self.files[file].text.as_bytes()).collect());
        Location {
            file: self.files[file].name.clone(),
            line: ends.partition_point(|end| *end < offset) + 1,
        }
    }

    pub fn location(&self, at: Ref) -> Location {
        self.location_at(at.file, at.expr.start)
    }

    fn bindings(&self, file: usize) -> &HashMap<&'a str, Vec<Binding<'a>>> {
        fn collect<'a>(
            expr: &'a Expr,
            scope: (usize, usize),
            found: &mut HashMap<&'a str, Vec<Binding<'a>>>,
        ) {
            let mut add =
                |name: &'a str| found.entry(name).or_default().push(Binding { scope, expr });
            let mut inner = scope;
            match &expr.kind {
                Kind::Bind(bind) => bind.names.iter().for_each(|(name, _)| add(name)),
                Kind::Import(names, _) => names.iter().for_each(|(name, _)| add(name)),
                Kind::Class(class) => {
                    add(&class.name);
                    // A field is no variable, but a method is found by its name alone.
                    let is_method = |member: &Expr| matches!(member.kind, Kind::Function(_));
                    return class.body.iter().for_each(|member| {
                        collect(
                            member,
                            if is_method(member) { scope } else { (member.start, member.start) },
                            found,
                        )
                    });
                }
                Kind::Function(function) => {
                    add(&function.name);
                    inner = (function.name_at, expr.end);
                    function
                        .parameters
                        .iter()
                        .for_each(|parameter| collect(parameter, inner, found));
                }
                _ => {}
            }
            expr.each_child(&mut |child| collect(child, inner, found));
        }
        self.bindings[file].get_or_init(|| {
            let mut found = HashMap::new();
            self.root(file)
                .into_iter()
                .for_each(|root| collect(root.expr, (0, usize::MAX), &mut found));
            found
        })
    }

    /// The statement in `at`'s file that binds `name` where `at` stands.
    pub fn local(&self, at: Ref<'a>, name: &str) -> Option<Ref<'a>> {
        let visible = self
            .bindings(at.file)
            .get(name)?
            .iter()
            .filter(|binding| (binding.scope.0..binding.scope.1).contains(&at.expr.start));
        // Compiled modules first set each export to nothing.
        let is_blank = |binding: &Binding| self.source(at.to(binding.expr)).ends_with("void 0");
        let best = visible.filter(|binding| !is_blank(binding)).max_by_key(|binding| {
            (binding.scope.0, binding.expr.start <= at.expr.start, binding.expr.start)
        })?;
        Some(at.to(best.expr))
    }

    /// What stands around `at`, from the outermost in.
    pub fn around(&self, at: Ref<'a>) -> Vec<Ref<'a>> {
        let holds = |outer: &Expr| outer.start <= at.expr.start && at.expr.end <= outer.end;
        let inward = |outer: &Ref<'a>| {
            let mut inner = None;
            outer
                .expr
                .each_child(&mut |child| inner = Some(child).filter(|own| holds(own)).or(inner));
            inner.filter(|inner| !std::ptr::eq(*inner, at.expr)).map(|inner| at.to(inner))
        };
        std::iter::successors(self.root(at.file), inward).collect()
    }

    /// What `name` is at the top of another file: the one that `module` names, or the only one.
    pub(super) fn elsewhere(&self, from: usize, module: &str, name: &str) -> Option<Ref<'a>> {
        let key = (from, module.to_owned(), name.to_owned());
        if let Some(known) = self.elsewhere.lock().ok()?.get(&key) {
            return *known;
        }
        let name = self.own_name(from, module, name).unwrap_or(name);
        let named = self.module(from, module);
        let (wanted, own) = (steps(module), &self.paths[from]);
        let rank = |file: &usize| {
            let path = &self.paths[*file];
            (
                named.map_or(!wanted.is_empty() && path.ends_with(&wanted), |named| named == *file),
                // An index hands on what the files beside it define.
                named.is_some_and(|named| path.starts_with(&self.paths[named])),
                path.iter().zip(own).take_while(|(a, b)| a == b).count(),
            )
        };
        let is_kin = |file: &usize| {
            *file != from
                && self.files[*file].tier == self.files[from].tier
                && Language::of(&self.files[*file].name).is_some()
        };
        let mut files: Vec<_> =
            (0..self.files.len()).filter(is_kin).map(|file| (rank(&file), file)).collect();
        files.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
        let defined = |file: usize| {
            self.local(self.root(file)?, name)
                .filter(|found| !matches!(found.expr.kind, Kind::Import(..)))
        };
        let mut found = files
            .iter()
            .filter(|(_, file)| may_define(&self.files[*file].text, name))
            .take(12)
            .filter_map(|(rank, file)| Some((rank, defined(*file)?)));
        let best = found
            .next()
            .filter(|(rank, _)| rank.0 || found.next().is_none_or(|(other, _)| other != *rank))
            .map(|(_, found)| found);
        self.elsewhere.lock().ok()?.insert(key, best);
        best
    }

    /// Follows names and members to what they stand for, as far as that can be told.
    pub fn value(&self, at: Ref<'a>) -> Ref<'a> {
        self.follow(at, HOPS)
    }

    /// The function that `at` names, also as `module.name` or `object.name`.
    pub fn function(&self, at: Ref<'a>) -> Option<(Ref<'a>, &'a Function)> {
        let mut found = self.value(at);
        if let Kind::Member(owner, name) = &found.expr.kind {
            let bound = self.local(found, &owner.path())?;
            found = self.value(if let Kind::Import(_, module) = &bound.expr.kind {
                let is_script = self.language(found.file).is_script();
                self.elsewhere(
                    found.file,
                    if is_script { module } else { owner.last_name() },
                    name,
                )?
            } else {
                let object = self.value(bound);
                let Kind::Call(class, _) = &object.expr.kind else { return None };
                self.field(self.value(object.to(class)), name)?
            });
        }
        if let Kind::Function(function) = &found.expr.kind { Some((found, function)) } else { None }
    }

    fn follow(&self, at: Ref<'a>, hops: usize) -> Ref<'a> {
        let next = hops.checked_sub(1).and_then(|hops| match &at.expr.kind {
            Kind::Name(name) if matches!(self.language(at.file), Language::Go | Language::Rust) => {
                self.local(at, name).or_else(|| self.elsewhere(at.file, "", name))
            }
            Kind::Name(name) => self.local(at, name).and_then(|found| match &found.expr.kind {
                Kind::Import(names, module) => {
                    let name = &names.iter().find(|(local, _)| local == name)?.1;
                    let default = || self.default_export(found, name);
                    default().or_else(|| self.elsewhere(at.file, module, name))
                }
                Kind::Bind(bind) => self.destructured(found, bind, name, hops).or(Some(found)),
                _ => Some(found),
            }),
            Kind::Bind(bind) if bind.names.len() == 1 && bind.names[0].1.is_none() => {
                bind.value.as_ref().map(|value| at.to(value))
            }
            Kind::Member(object, name) => {
                self.member(at, self.follow(at.to(object), hops / 2), name, hops / 2)
            }
            _ => None,
        });
        next.map_or(at, |next| self.follow(next, hops - 1))
    }

    /// What `const { name } = ...` takes out of a module or an object.
    fn destructured(
        &self,
        at: Ref<'a>,
        bind: &'a Bind,
        name: &str,
        hops: usize,
    ) -> Option<Ref<'a>> {
        let key = bind.names.iter().find(|(own, _)| own == name)?.1.as_ref()?;
        let whole = self.follow(at.to(bind.value.as_ref()?), hops / 2);
        let is_known = matches!(whole.expr.kind, Kind::Object(_) | Kind::Call(..));
        is_known.then(|| self.member(at, whole, key, hops / 2))?
    }

    fn member(&self, at: Ref<'a>, object: Ref<'a>, name: &str, hops: usize) -> Option<Ref<'a>> {
        match &object.expr.kind {
            Kind::Text(_) => (name == "value").then_some(object),
            Kind::Object(_) | Kind::Class(_) => self.field_within(object, name, hops / 4),
            Kind::Call(..) if among(object.expr.last_name(), "require import") => self.elsewhere(
                at.file,
                self.source(object.to(object.expr.items().first()?)).trim_matches(['"', '\'']),
                name,
            ),
            // What a Zod schema was made from.
            Kind::Call(_, arguments)
                if matches!(
                    (object.expr.last_name(), name),
                    ("literal", "value") | ("object", "shape")
                ) =>
            {
                Some(object.to(arguments.first()?))
            }
            Kind::Name(own) if among(own, "exports this self") => {
                self.local(at, name).or_else(|| {
                    Some(
                        at.to(
                            self.bindings(at.file).get(name).filter(|all| all.len() == 1)?[0].expr
                        ),
                    )
                })
            }
            // A module, a package or a compiled enum; a variable's member could be anything.
            Kind::Name(module) if regex!(r"^[A-Z]|(Schema|Tool)$").is_match(name) => {
                let here = self
                    .bindings(at.file)
                    .get(name)
                    .filter(|all| all.len() == 1 && module.starts_with(char::is_uppercase));
                here.map(|all| at.to(all[0].expr)).or_else(|| self.elsewhere(at.file, module, name))
            }
            _ => None,
        }
    }

    /// The value under `key` in an object, a call's named arguments or a class, through spreads.
    pub fn field(&self, at: Ref<'a>, key: &str) -> Option<Ref<'a>> {
        self.field_within(at, key, 3)
    }

    fn field_within(&self, at: Ref<'a>, key: &str, hops: usize) -> Option<Ref<'a>> {
        let members =
            if let Kind::Class(class) = &at.expr.kind { &class.body } else { at.expr.items() };
        members.iter().rev().find_map(|member| match &member.kind {
            Kind::Field(own, value) if is_same_key(own, key) => Some(at.to(value)),
            Kind::Bind(bind) if is_same_key(bind.name(), key) => {
                bind.value.as_ref().map(|value| at.to(value))
            }
            Kind::Function(function) if function.name == key => Some(at.to(member)),
            Kind::Spread(inner) if hops > 0 => {
                self.field_within(self.follow(at.to(inner), 3 * hops), key, hops - 1)
            }
            _ => None,
        })
    }
}
