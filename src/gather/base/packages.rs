//! Dependencies for a base with no install step: it gets a copy of the working tree's packages.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::copy::{Copier, files_below};
use super::relocate::Relocation;
use crate::util::text::{code, regex};
use crate::util::{files, json};

const NODE_MODULES: &str = "node_modules";
const NODE_FILES: [&str; 5] =
    ["package.json", "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"];
const PYTHON_FILES: [&str; 5] =
    ["pyproject.toml", "requirements.txt", "uv.lock", "poetry.lock", "pdm.lock"];

/// Whether a build installs the packages itself.
pub fn installs(script: &str) -> bool {
    regex!(r"\binstall\b|\b(npm|pnpm|bun) (--\S+ )*(ci|i)\b|\byarn *($|[;&]|--)").is_match(script)
}

/// Copies `node_modules`, for a server that runs in `folder`. A link would let the base write to the
/// user's packages, and would lead a workspace's own packages back to the head.
pub fn lend_node_modules(relocation: &Relocation, folder: &Path) -> Result<()> {
    let (commit, mut is_lent) = (relocation.commit, false);
    let mut copier = Copier::new(&commit.root, relocation.to).without_limit();
    for name in
        commit.ignored_paths()?.into_iter().chain(around(relocation, folder, &[NODE_MODULES]))
    {
        let copy = relocation.to.join(&name);
        if name.ends_with(NODE_MODULES)
            && commit.root.join(&name).is_dir()
            && !copy.exists()
            && copy.parent().is_some_and(Path::exists)
        {
            // By its entries, since `node_modules` may itself be a link.
            let entries = commit.root.join(&name).read_dir()?.flatten();
            for entry in entries {
                files_below(&commit.root, &name.join(entry.file_name()), |_| false)
                    .try_for_each(|file| copier.file(&file))?;
            }
            is_lent = true;
        }
    }
    if is_lent {
        check_dependencies(relocation, folder, &NODE_FILES)?;
        check_local_packages(relocation, folder)?;
    }
    Ok(())
}

/// Refuses to run the base on a Python environment that was installed for other dependencies.
pub fn check_python_environment(relocation: &Relocation, folder: &Path) -> Result<()> {
    check_dependencies(relocation, folder, &PYTHON_FILES)
}

/// The places of files with these `names` in `folder` and above it, from the root.
fn around(relocation: &Relocation, folder: &Path, names: &[&str]) -> Vec<PathBuf> {
    let within = relocation.commit.within(folder).unwrap_or_default();
    within.ancestors().flat_map(|step| names.iter().map(|name| step.join(name))).collect()
}

/// The installed packages are the head's, so they must include all that the base asks for.
fn check_dependencies(relocation: &Relocation, folder: &Path, names: &[&str]) -> Result<()> {
    for name in around(relocation, folder, names) {
        let [base, head] =
            [relocation.to, &relocation.commit.root].map(|root| dependencies(&root.join(&name)));
        if !base.is_subset(&head) {
            bail!(
                "this commit changes the dependencies in {}, so the installed ones are not the base's. Give a --build that installs them",
                name.display()
            );
        }
    }
    Ok(())
}

/// What a manifest asks for at run time, or the checksums in a lock file.
fn dependencies(path: &Path) -> BTreeSet<String> {
    let text = files::read_text(path).unwrap_or_default();
    match path.file_name().and_then(|name| name.to_str()) {
        Some("package.json") => {
            let manifest = json::parse(&text).map(|parsed| parsed.value).unwrap_or_default();
            json::members(&manifest["dependencies"])
                .map(|(name, range)| format!("{name} {range}"))
                .collect()
        }
        Some("pyproject.toml") => {
            let manifest: toml::Table = text.parse().unwrap_or_default();
            let listed =
                manifest.get("project").and_then(|own| own.get("dependencies")?.as_array());
            listed.into_iter().flatten().map(ToString::to_string).collect()
        }
        Some("requirements.txt") => {
            let lines = text.lines().filter_map(|line| line.split('#').next()).map(str::trim);
            lines.filter(|line| !line.is_empty()).map(String::from).collect()
        }
        _ => regex!(r"(?a)sha(1|256|512)[-:][\w+/=]+")
            .find_iter(&text)
            .map(|sum| sum.as_str().into())
            .collect(),
    }
}

/// Some package managers install a `file:` dependency as a copy, which holds the head's code.
fn check_local_packages(relocation: &Relocation, folder: &Path) -> Result<()> {
    let changed = relocation.changed_files()?;
    for manifest in around(relocation, folder, &["package.json"]) {
        let text = files::read_text(&relocation.to.join(&manifest)).unwrap_or_default();
        let package = json::parse(&text).map(|parsed| parsed.value).unwrap_or_default();
        let own = manifest.parent().unwrap_or(Path::new(""));
        for (name, range) in json::members(&package["dependencies"]) {
            let Some(path) = range.as_str().and_then(|range| range.strip_prefix("file:")) else {
                continue;
            };
            let source = relocation.commit.within(&relocation.commit.root.join(own).join(path));
            let installed = relocation.to.join(own).join(NODE_MODULES).join(name).canonicalize();
            let is_a_copy =
                installed.is_ok_and(|real| real.iter().any(|step| step == NODE_MODULES));
            if is_a_copy
                && source.is_some_and(|source| changed.iter().any(|file| file.starts_with(&source)))
            {
                bail!(
                    "{} is installed as a copy of this commit's code. Give a --build that installs the base's",
                    code(name)
                );
            }
        }
    }
    Ok(())
}
