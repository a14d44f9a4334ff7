//! Imports run only along the edges that are listed here.

use std::collections::BTreeMap;
use std::path::Path;

use syn::visit::{self, Visit};

/// What each folder may import, besides itself.
#[rustfmt::skip]
const EDGES: &[(&str, &[&str])] = &[
    ("cli", &["serve", "doctor", "github", "init", "pipeline", "eval::llm", "show", "gather", "judge", "model", "util"]),
    ("fuzz", &["pipeline", "show", "gather", "judge", "model", "util"]),
    ("serve", &["doctor", "pipeline", "show", "gather", "judge::rules", "model", "util"]),
    ("doctor", &["pipeline", "show", "gather", "judge", "classify", "model", "util"]),
    ("github", &["show", "gather::transport::http", "model", "util"]),
    ("init", &["pipeline", "show", "gather", "classify", "model", "util"]),
    ("pipeline", &["eval", "gather", "judge", "model", "util"]),
    ("eval", &["gather", "judge::facts", "model", "util"]),
    ("show", &["judge::rules", "judge::score::grade", "model", "util"]),
    ("gather", &["classify", "model", "util"]),
    ("judge", &["classify", "model", "util"]),
    ("classify", &["model", "util"]),
    ("model", &["util"]),
    ("util", &[]),
];

/// Siblings that may be used in one direction only: the first may not import the second.
const ONE_WAY: &[(&str, &str)] = &[
    ("eval::llm", "eval::runner"),
    ("gather::transport", "gather::session"),
    ("gather::transport", "gather::probes"),
    ("gather::session", "gather::probes"),
    ("gather::source", "gather::client_config"),
    ("judge::facts", "judge::rules"),
    ("judge::rules", "judge::compare"),
    ("judge::rules", "judge::score"),
    ("judge::rules", "judge::gate"),
];

/// Collects each path into the crate that a file names, with the module that names it.
struct Paths {
    module: Vec<String>,
    found: Vec<(String, String)>,
}

impl Paths {
    fn add(&mut self, path: &[String]) {
        let ups = path.iter().take_while(|step| *step == "super").count();
        let whole = match path[0].as_str() {
            "crate" => path[1..].to_vec(),
            "self" => [&self.module[..], &path[1..]].concat(),
            "super" => [&self.module[..self.module.len() - ups], &path[ups..]].concat(),
            _ => return,
        };
        self.found.push((self.module.join("::"), whole.join("::")));
    }

    fn tree(&mut self, tree: &syn::UseTree, head: &[String]) {
        let then = |step: &syn::Ident| [head, &[step.to_string()]].concat();
        match tree {
            syn::UseTree::Path(path) => self.tree(&path.tree, &then(&path.ident)),
            syn::UseTree::Group(group) => group.items.iter().for_each(|tree| self.tree(tree, head)),
            syn::UseTree::Name(name) => self.add(&then(&name.ident)),
            syn::UseTree::Rename(name) => self.add(&then(&name.ident)),
            syn::UseTree::Glob(_) => self.add(head),
        }
    }
}

impl Visit<'_> for Paths {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.tree(&item.tree, &[]);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.add(&path.segments.iter().map(|step| step.ident.to_string()).collect::<Vec<_>>());
        visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        let list = syn::punctuated::Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated;
        call.parse_body_with(list).iter().flatten().for_each(|argument| self.visit_expr(argument));
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if item.ident != "tests" {
            self.module.push(item.ident.to_string());
            visit::visit_item_mod(self, item);
            self.module.pop();
        }
    }
}

fn is_in(path: &str, module: &str) -> bool {
    path.strip_prefix(module).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

fn imports(module: &str, code: &str) -> Vec<(String, String)> {
    let mut paths = Paths { module: module.split("::").map(Into::into).collect(), found: vec![] };
    paths.visit_file(&syn::parse_file(code).unwrap());
    paths.found
}

fn forbidden(module: &str, code: &str) -> Vec<String> {
    let is_allowed = |from: &str, to: &str| {
        let (own, others) = EDGES.iter().find(|(own, _)| is_in(from, own)).expect(from);
        (is_in(to, own) || others.iter().any(|other| is_in(to, other)))
            && !ONE_WAY.iter().any(|(low, high)| is_in(from, low) && is_in(to, high))
    };
    let found = imports(module, code).into_iter().filter(|(from, to)| !is_allowed(from, to));
    found.map(|(from, to)| format!("{from} imports {to}")).collect()
}

/// The code of each module.
fn modules() -> BTreeMap<String, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let module = |path: &Path| {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace(['/', '\\'], "::");
        let name = name.strip_suffix(".rs").filter(|own| !["lib", "main"].contains(own))?;
        Some((name.trim_end_matches("::mod").into(), std::fs::read_to_string(path).unwrap()))
    };
    ignore::Walk::new(&root).flatten().filter_map(|entry| module(entry.path())).collect()
}

#[test]
fn every_import_follows_an_edge() {
    let faults: Vec<_> = modules().iter().flat_map(|(name, code)| forbidden(name, code)).collect();
    assert_eq!(faults, Vec::<String>::new());
}

#[test]
fn the_files_of_the_cli_import_each_other_in_no_circle() {
    let mut modules = modules();
    modules.retain(|name, _| is_in(name, "cli"));
    let file_of = |path: &str| modules.keys().rfind(|name| is_in(path, name));
    let mut edges = Vec::new();
    for (name, code) in &modules {
        let used = imports(name, code).into_iter().filter_map(|(_, to)| file_of(&to));
        edges.extend(used.filter(|to| *to != name).map(|to| (name, to)));
    }
    assert!(!edges.is_empty());
    // An import of a file that itself imports nothing is part of no circle.
    while let Some(at) = edges.iter().position(|(_, to)| edges.iter().all(|(from, _)| from != to)) {
        edges.swap_remove(at);
    }
    assert_eq!(edges, []);
}

#[test]
fn only_the_cli_parses_flags_and_only_the_launcher_spawns_servers() {
    for (name, code) in modules() {
        assert!(is_in(&name, "cli") || !code.contains("clap::Args"), "{name}");
        assert!(name == "gather::launch" || !code.contains("process_wrap"), "{name}");
    }
}

#[test]
fn an_import_is_seen_however_it_is_spelt() {
    for code in [
        "use crate::{model::catalog, gather::target};",
        "use super::super::super::gather::*;",
        "use super::super::rules::Rule;",
        "fn a() { format!(\"{}\", crate::show::item()); }",
    ] {
        assert_eq!(forbidden("judge::facts::ranking", code).len(), 1, "{code}");
    }
}
