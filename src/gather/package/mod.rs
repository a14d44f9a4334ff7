//! Gets a server as its users do: packed as its registry would, installed elsewhere, and started by its manifest.

mod bundle;
pub mod manifest;
mod npm;
mod wheel;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::launch::{Launch, run_to_end};
use super::source::tree::is_code;
use crate::model::evidence::{Failure, Manifest, ManifestKind, Project};
use crate::util::{files, json};

/// How a client starts the server.
#[derive(Default)]
pub struct Start {
    pub command: Vec<String>,
    pub env: Vec<(String, String)>,
    /// Where it listens, if it does not speak on stdio.
    pub url: Option<url::Url>,
    pub cwd: Option<PathBuf>,
}

/// A project that can be packed.
pub enum Source {
    Npm(serde_json::Value),
    Wheel(toml::Table),
    Bundle(Manifest),
}

impl Source {
    /// The project in `folder`. A package that a registry serves comes before a bundle of the same code.
    pub fn find(folder: &Path, manifests: &[Manifest]) -> Result<Option<Self>> {
        let bundle = manifests.iter().find(|own| own.kind == ManifestKind::Bundle);
        Ok(match (npm::read(folder)?, wheel::read(folder)?) {
            (Some(package), _) => Some(Self::Npm(package)),
            (None, Some(project)) => Some(Self::Wheel(project)),
            (None, None) => bundle.cloned().map(Self::Bundle),
        })
    }

    /// What its own files say of it. A wheel's version may be known only once it is built.
    pub fn project(&self, folder: &Path) -> Project {
        match self {
            Self::Npm(package) => npm::project(package, folder),
            Self::Wheel(table) => wheel::project(table, folder),
            Self::Bundle(manifest) => bundle::project(manifest),
        }
    }

    /// The names of its programs.
    pub fn programs(&self) -> Vec<&str> {
        match self {
            Self::Npm(package) if package["bin"].is_string() => {
                Vec::from_iter(package["name"].as_str().map(unscoped))
            }
            Self::Npm(package) => {
                json::members(&package["bin"]).map(|(name, _)| unscoped(name)).collect()
            }
            Self::Wheel(table) => {
                let scripts = table.get("scripts").and_then(toml::Value::as_table);
                scripts.into_iter().flat_map(toml::Table::keys).map(String::as_str).collect()
            }
            Self::Bundle(_) => Vec::new(),
        }
    }

    /// Packs the project in `folder`, and installs it in `into`.
    pub async fn install(
        &self,
        folder: &Path,
        into: &Path,
        project: &mut Project,
    ) -> Result<Start, Failure> {
        log::info!("mcpcheck: packing and installing the package");
        let program = main_program(&project.name, &self.programs());
        match self {
            Self::Npm(package) => npm::install(package, program, folder, into).await,
            Self::Wheel(table) => wheel::install(table, program, folder, into, project).await,
            Self::Bundle(manifest) => bundle::install(manifest, folder, into),
        }
    }
}

/// Those of `names` that no code below `folder` holds.
pub fn unread<'a>(folder: &Path, names: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
    // Settings classes join a prefix to a lower-case field, so the last word of a name is enough.
    let last_word = |name: &str| name.rsplit('_').next().unwrap_or_default().to_lowercase();
    let mut left: BTreeSet<_> = names.map(str::to_owned).collect();
    let all = ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
    for entry in all.filter(|entry| is_code(entry.path())) {
        if left.is_empty() {
            break;
        }
        let text = files::read_text(entry.path()).unwrap_or_default();
        let has_settings = text.contains("BaseSettings)") || text.contains("envPrefix");
        left.retain(|name| {
            !(text.contains(name) || has_settings && text.contains(&last_word(name)))
        });
    }
    left
}

/// Runs a package manager. `doing` is what the server "could not be".
async fn run(doing: &str, folder: &Path, words: &[&str]) -> Result<(), Failure> {
    let command = words.iter().map(|word| (*word).to_owned()).collect();
    let launch = Launch { command, cwd: folder.to_owned(), ..Launch::default() };
    run_to_end(&launch, &format!("could not be {doing}: {}", words[0])).await
}

/// The file in `folder` that a package manager has just made.
fn made(folder: &Path, ending: &str) -> Result<PathBuf, Failure> {
    let mut paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let found = paths.find(|path| path.extension().is_some_and(|own| own == ending));
    found.ok_or_else(|| Failure::Unusable(format!("packing made no .{ending} file")))
}

fn unscoped(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

/// The program that is most likely the server: one named for MCP, and among those the package's namesake.
fn main_program<'a>(package: &str, programs: &[&'a str]) -> &'a str {
    let best = programs
        .iter()
        .rev()
        .max_by_key(|name| (name.contains("mcp"), **name == unscoped(package)));
    best.copied().unwrap_or_default()
}
