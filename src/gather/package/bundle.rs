//! Lays out an MCP bundle as `mcpb pack` and a client's unpacking would.

use std::path::Path;

use anyhow::Result;
use ignore::gitignore::GitignoreBuilder;

use super::{Start, manifest};
use crate::model::evidence::{Failure, Manifest, Project};
use crate::util::text::code;

/// What `mcpb pack` 2.1 leaves out by itself.
const LEFT_OUT: &str = ".DS_Store Thumbs.db .gitignore .git .mcpbignore *.log .env* .npm .npmrc .yarnrc .yarn .eslintrc \
    .editorconfig .prettierrc .prettierignore .eslintignore .nycrc .babelrc .pnp.* node_modules/.cache \
    node_modules/.bin *.map package-lock.json yarn.lock *.mcpb *.d.ts *.tsbuildinfo tsconfig.json";

pub fn project(manifest: &Manifest) -> Project {
    let text = |key: &str| manifest.value[key].as_str().unwrap_or_default().to_owned();
    Project {
        name: text("name"),
        version: text("version"),
        registry: "mcpb",
        claims: None,
        location: manifest.at("/version"),
    }
}

pub fn install(manifest: &Manifest, folder: &Path, into: &Path) -> Result<Start, Failure> {
    copy(folder, into)
        .map_err(|error| Failure::Unusable(format!("the bundle could not be packed: {error:#}")))?;
    match manifest.value["server"]["entry_point"].as_str() {
        Some(file) if !into.join(file).exists() => Err(Failure::Unusable(format!(
            "the bundle lacks {}, which `entry_point` names. Build it first, and check .mcpbignore",
            code(file)
        ))),
        _ => Ok(manifest::start_of_bundle(manifest, into)),
    }
}

fn copy(folder: &Path, into: &Path) -> Result<()> {
    let folder = folder.canonicalize()?;
    let mut rules = GitignoreBuilder::new(&folder);
    for pattern in LEFT_OUT.split_whitespace() {
        rules.add_line(None, pattern)?;
    }
    rules.add(folder.join(".mcpbignore"));
    let (rules, own) = (rules.build()?, into.to_owned());
    let mut walk = ignore::WalkBuilder::new(&folder);
    walk.standard_filters(false).follow_links(true).filter_entry(move |entry| {
        entry.path() != own && !rules.matched(entry.path(), entry.path().is_dir()).is_ignore()
    });
    for entry in walk.build().flatten() {
        let place = into.join(entry.path().strip_prefix(&folder)?);
        if entry.path().is_dir() {
            std::fs::create_dir_all(place)?;
        } else if entry.path().is_file() {
            std::fs::copy(entry.path(), place)?;
        }
    }
    Ok(())
}
