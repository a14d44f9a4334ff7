//! Project detection: finds a repository's servers, and guesses how each is built and started.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::programs::{Program, makes_server, server_among, starts_server};
use super::{node, python};
use crate::gather::source::tree::{File, Tier, Tree};
use crate::gather::target;
use crate::util::files;
use crate::util::text::among;

const MANIFESTS: &str = "package.json pyproject.toml requirements.txt Cargo.toml go.mod";
const ASIDE: &str =
    "example examples sample samples template templates docs benchmarks test tests fixtures e2e";

/// One toolchain's reading of a folder.
#[derive(Default)]
pub struct Recipe {
    /// The commands that may start the server, the likeliest first. None runs another program.
    pub commands: Vec<String>,
    pub build: Option<String>,
    /// The start of the build, if it installs a whole workspace, and that workspace's root.
    pub shared_install: Option<(String, PathBuf)>,
    /// It is a workspace's package that others import, and declares no program.
    pub is_library: bool,
    /// The workflow's steps that install the toolchain.
    pub steps: Vec<String>,
    /// Those of the files that the toolchain runs or compiles.
    pub extensions: &'static str,
}

pub struct Project {
    /// From the working directory.
    pub folder: PathBuf,
    pub recipe: Recipe,
    /// Its code, for hints on how it starts.
    pub code: Vec<File>,
    /// Whether its code builds an MCP server.
    is_server: bool,
}

impl Project {
    pub fn label(&self) -> String {
        match self.folder.to_string_lossy().replace('\\', "/") {
            name if name == "." => "the server".into(),
            name => name,
        }
    }
}

/// A folder of the repository, from which manifests and lock files are looked for.
pub struct Place<'a> {
    pub folder: PathBuf,
    pub root: &'a Path,
    pub code: &'a [File],
}

impl Place<'_> {
    pub fn has(&self, name: &str) -> bool {
        self.folder.join(name).exists()
    }

    pub fn text(&self, name: &str) -> Option<String> {
        files::read_text(&self.folder.join(name)).ok()
    }

    /// The names in `folder`, sorted.
    pub fn entries(&self, folder: &str) -> BTreeSet<String> {
        let entries = self.folder.join(folder).read_dir().into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
    }

    /// The ways up from here to the repository's root: "", "../", "../../" and so on.
    pub fn ups(&self) -> impl Iterator<Item = String> {
        let depth = self.folder.strip_prefix(self.root).map_or(0, |rest| rest.iter().count());
        (0..=depth).map(|steps| "../".repeat(steps))
    }
}

/// A step that uses an action, with its inputs.
pub fn action(name: &str, inputs: &[(&str, &str)]) -> String {
    let with = if inputs.is_empty() { "" } else { "\n  with:" };
    let inputs: Vec<_> =
        inputs.iter().map(|(name, value)| format!("\n    {name}: {value}")).collect();
    format!("- uses: {name}{with}{}", inputs.concat())
}

/// The project in `folder`, whether or not it looks like a server.
pub fn at(here: &Tree, folder: &Path) -> Project {
    let path: PathBuf = here.folder.join(folder).components().collect();
    let mut code = Tree { folder: path.clone(), root: path.clone() }.read();
    code.retain(|file| file.tier == Tier::Source);
    code.sort_by_key(|file| file.name.matches('/').count());
    let place = Place { folder: path, root: &here.root, code: &code };
    let server = code.iter().find(|file| makes_server(file));
    let extension = |file: &File| file.name.rsplit('.').next().unwrap_or_default().to_owned();
    let fit = |recipe: &Recipe| {
        let runs_server = server.is_some_and(|file| among(&extension(file), recipe.extensions));
        (runs_server, !recipe.commands.is_empty())
    };
    let recipes = [node::recipe(&place), python::recipe(&place), compiled(&place)];
    let mut recipe = recipes.into_iter().flatten().rev().max_by_key(fit).unwrap_or_default();
    let script = code
        .iter()
        .find(|file| starts_server(file) && among(&extension(file), "js mjs cjs ts mts py"));
    // A library may name the transports that its users connect.
    let script = script.filter(|_| !recipe.is_library);
    recipe.commands.extend(script.map(|file| target::quote(std::slice::from_ref(&file.name))));
    Project { folder: folder.to_owned(), recipe, is_server: server.is_some(), code }
}

/// The server in the working directory, or those of a monorepo.
pub fn find(here: &Tree) -> Vec<Project> {
    let is_aside = |path: &Path| path.iter().any(|step| among(&step.to_string_lossy(), ASIDE));
    let folders: BTreeSet<_> = here
        .paths()
        .filter_map(|path| Some(path.strip_prefix(&here.folder).ok()?.to_owned()))
        .filter(|path| among(&path.file_name().unwrap_or_default().to_string_lossy(), MANIFESTS))
        .filter(|path| (2..=5).contains(&path.iter().count()) && !is_aside(path))
        .filter_map(|path| path.parent().map(Path::to_owned))
        .collect();
    let mut members: Vec<_> = folders.iter().map(|folder| at(here, folder)).collect();
    members.retain(|member| member.is_server && !member.recipe.commands.is_empty());
    let top = at(here, Path::new("."));
    let is_own =
        |file: &&File| !folders.iter().any(|folder| Path::new(&file.name).starts_with(folder));
    let has_own_server = top.code.iter().filter(is_own).any(makes_server);
    if !top.recipe.commands.is_empty() && (members.is_empty() || has_own_server) {
        members.insert(0, top);
    }
    members
}

fn compiled(place: &Place) -> Option<Recipe> {
    let package = place.folder.file_name().unwrap_or_default().to_string_lossy();
    let choose =
        |programs: Vec<Program>| Vec::from_iter(server_among(programs, &package, place.code));
    if place.has("Cargo.toml") {
        const RUN: &str = "cargo run --quiet";
        let main = place.has("src/main.rs").then(|| Program::new(&package, "main", RUN));
        let others = place.entries("src/bin").into_iter().map(|file| {
            let name = file.trim_end_matches(".rs");
            Program::new(name, &format!("bin/{file}"), format!("{RUN} --bin {name}"))
        });
        let commands = choose(main.into_iter().chain(others).collect());
        let build = Some("cargo build".into());
        return Some(Recipe { commands, build, extensions: "rs", ..Recipe::default() });
    }
    let main = place.has("main.go").then(|| Program::new(&package, ".", "go run ."));
    let other =
        |name: String| Program::new(&name, &format!("cmd/{name}"), format!("go run ./cmd/{name}"));
    let others = place.entries("cmd").into_iter().map(other);
    place.has("go.mod").then(|| Recipe {
        commands: choose(main.into_iter().chain(others).collect()),
        build: Some("go build ./...".into()),
        steps: vec![action("actions/setup-go@v7", &[("go-version", "stable"), ("cache", "false")])],
        extensions: "go",
        ..Recipe::default()
    })
}
