//! Node.js projects: the install, build and start commands that a package.json implies.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::programs::{Program, server_among};
use super::project::{Place, Recipe, action};
use crate::gather::source::tree::Tree;
use crate::gather::target;
use crate::util::json;
use crate::util::text::regex;

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
enum Manager {
    Npm,
    Pnpm,
    Yarn,
    Bun,
}

const LOCKS: [(&str, Manager); 5] = [
    ("pnpm-lock.yaml", Manager::Pnpm),
    ("yarn.lock", Manager::Yarn),
    ("package-lock.json", Manager::Npm),
    ("bun.lock", Manager::Bun),
    ("bun.lockb", Manager::Bun),
];

impl Manager {
    fn name(self) -> &'static str {
        self.into()
    }

    /// The manager, as it is called in the folder that `up` leads to.
    fn at(self, up: &str) -> String {
        let name = self.name();
        let is_missing = matches!(self, Self::Pnpm | Self::Yarn) && which::which(name).is_err();
        let program = if is_missing { format!("corepack {name}") } else { name.to_owned() };
        let flag = match self {
            Self::Npm => "--prefix",
            Self::Pnpm => "--dir",
            Self::Yarn | Self::Bun => "--cwd",
        };
        let folder = target::quote(&[format!("{flag}={}", up.trim_end_matches('/'))]);
        if up.is_empty() { program } else { format!("{program} {folder}") }
    }
}

fn manifest(place: &Place, up: &str) -> Option<Value> {
    Some(json::parse(&place.text(&format!("{up}package.json"))?).ok()?.value)
}

/// The way up to where the packages are installed from: here, or the root of a workspace.
fn install_root(place: &Place) -> String {
    let is_root = |up: &String| match up.as_str() {
        "" => LOCKS.iter().any(|(lock, _)| place.has(lock)),
        _ => {
            place.has(&format!("{up}pnpm-workspace.yaml"))
                || manifest(place, up).is_some_and(|root| root.get("workspaces").is_some())
        }
    };
    place.ups().find(is_root).unwrap_or_default()
}

pub fn recipe(place: &Place) -> Option<Recipe> {
    let (package, up) = (manifest(place, "")?, install_root(place));
    let root = manifest(place, &up).unwrap_or_default();
    let declared = root["packageManager"].as_str().and_then(|text| text.split('@').next());
    let is_declared = |manager: Manager| declared == Some(manager.name());
    let locks = LOCKS.iter().filter(|(lock, _)| place.has(&format!("{up}{lock}")));
    let locked =
        locks.map(|(_, manager)| *manager).find(|own| declared.is_none() || is_declared(*own));
    let manager = locked.or(LOCKS.iter().map(|(_, own)| *own).find(|own| is_declared(*own)));
    let manager = manager.unwrap_or(Manager::Npm);

    let install = match (manager, locked) {
        (Manager::Npm, Some(_)) => "ci",
        (Manager::Pnpm | Manager::Bun, Some(_)) => "install --frozen-lockfile",
        _ => "install",
    };
    let install = format!("{} {install}", manager.at(&up));
    let members = if up.is_empty() { Members::new() } else { members(place, &up) };
    let mut folders = Vec::new();
    add_builds(&package, String::new(), &members, &mut BTreeSet::new(), &mut folders);
    let builds = folders.iter().map(|folder| format!("{} run build", manager.at(folder)));
    let build: Vec<_> = [install.clone()].into_iter().chain(builds).collect();
    let is_imported = members
        .values()
        .any(|(_, member)| dependencies(member).any(|name| package["name"] == name));
    let is_library =
        is_imported && package["bin"].is_null() && package["scripts"]["start"].is_null();

    let version =
        [".nvmrc", ".node-version"].iter().find_map(|name| place.text(&format!("{up}{name}")));
    let version =
        version.unwrap_or_default() + " " + package["engines"]["node"].as_str().unwrap_or_default();
    let major = regex!(r"\d+").find(&version).and_then(|major| major.as_str().parse().ok());
    let major = major.unwrap_or(0u32).max(22).to_string();
    let inputs = [("node-version", major.as_str()), ("package-manager-cache", "false")];
    let mut steps = vec![action("actions/setup-node@v7", &inputs)];
    match manager {
        Manager::Pnpm | Manager::Yarn if declared.is_some() => {
            steps.push("- run: corepack enable".into())
        }
        Manager::Pnpm => steps.push(action("pnpm/action-setup@v6", &[("version", "10")])),
        Manager::Bun => steps.push(action("oven-sh/setup-bun@v2", &[])),
        Manager::Npm | Manager::Yarn => {}
    }
    Some(Recipe {
        commands: Vec::from_iter(command(place, &package, manager).filter(|_| !is_library)),
        is_library,
        shared_install: place.folder.join(&up).canonicalize().ok().map(|root| (install, root)),
        build: Some(build.join(" && ")),
        steps,
        extensions: "js mjs cjs ts mts",
    })
}

/// The packages of a workspace by name, each with the way to it and its manifest.
type Members = BTreeMap<String, (String, Value)>;

fn members(place: &Place, up: &str) -> Members {
    let Ok(root) = place.folder.join(up).canonicalize() else { return Members::new() };
    let tree = Tree { folder: root.clone(), root: root.clone() };
    let member = |path: std::path::PathBuf| {
        let folder = path.parent().filter(|_| path.ends_with("package.json"))?;
        let shared = place.folder.ancestors().position(|own| folder.starts_with(own))?;
        let rest = folder.strip_prefix(place.folder.ancestors().nth(shared)?).ok()?;
        let way = format!("{}{}/", "../".repeat(shared), rest.to_str()?.replace('\\', "/"));
        let package = manifest(place, way.trim_start_matches('/')).filter(|_| folder != root)?;
        Some((package["name"].as_str()?.to_owned(), (way, package)))
    };
    tree.paths().filter_map(member).collect()
}

fn dependencies(package: &Value) -> impl Iterator<Item = &str> {
    let all = ["dependencies", "devDependencies"]
        .into_iter()
        .flat_map(|key| json::members(&package[key]));
    all.map(|(name, _)| name.as_str())
}

/// Adds the folders to build for `package`, which is at `way`: those that it needs, and then its own.
fn add_builds<'a>(
    package: &'a Value,
    way: String,
    members: &'a Members,
    seen: &mut BTreeSet<&'a str>,
    folders: &mut Vec<String>,
) {
    seen.extend(package["name"].as_str());
    for name in dependencies(package) {
        if let Some((way, member)) = members.get(name).filter(|_| !seen.contains(name)) {
            add_builds(member, way.clone(), members, seen, folders);
        }
    }
    if package["scripts"].get("build").is_some() {
        folders.push(way);
    }
}

fn command(place: &Place, package: &Value, manager: Manager) -> Option<String> {
    if package["bin"].is_null()
        && !regex!(r"(?i)mcp|modelcontextprotocol").is_match(&package.to_string())
    {
        return None;
    }
    let run = |script: &str| {
        let is_typed = regex!(r"\.[cm]?ts$").is_match(script);
        let runtime: &[&str] = match (is_typed, manager) {
            (true, Manager::Bun) => &["bun"],
            (true, _) => &[],
            (false, _) => &["node"],
        };
        let words = runtime.iter().copied().chain([script.trim_start_matches("./")]);
        target::quote(&words.map(String::from).collect::<Vec<_>>())
    };
    let name = package["name"].as_str().unwrap_or_default();
    let program = |name: &str, entry: &str| Program::new(name, entry, run(entry));
    let named = json::members(&package["bin"])
        .filter_map(|(name, path)| Some(program(name, path.as_str()?)));
    let only = package["bin"]
        .as_str()
        .map(|path| program(name.rsplit('/').next().unwrap_or_default(), path));
    let start = package["scripts"]["start"].as_str().and_then(|start| {
        let groups = regex!(r"(?a)^(node|bun|tsx|ts-node) (?:-\S+ )*([\w./-]+)[\w./= -]*$")
            .captures(start)?;
        let command =
            if start.starts_with("ts") { format!("npx {start}") } else { start.to_owned() };
        Some(Program::new("", &groups[2], command))
    });
    let mut programs: Vec<_> = named.chain(only).chain(start).collect();
    // `npm init` names a main file whether or not there is one.
    let main = package["main"]
        .as_str()
        .filter(|main| place.has(main) || package["scripts"].get("build").is_some());
    if programs.is_empty() {
        programs.extend(main.map(|main| program("", main)));
    }
    server_among(programs, name, place.code)
}
