//! The ignored files that a server may need, such as `.env` or a local database.
//!
//! A base that lacked them would fail where the head works, and so hide what the head breaks. Ignored
//! code is left out: it was built from the head.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::checkout::Commit;
use super::copy::{Copier, files_below, is_foreign};
use super::relocate::Relocation;
use crate::util::files;
use crate::util::text::{among, regex};

const BUILD_FOLDERS: &str =
    "dist build out lib bin obj target bundle __pycache__ .next .nuxt .turbo .wrangler .gradle";
const CACHE_FOLDERS: &str = ".mypy_cache .ruff_cache .pytest_cache .tox .nox .cache .pnpm-store .yarn .idea coverage htmlcov";
const CODE: &str = "js mjs cjs jsx ts mts cts tsx map py pyc pyi so dylib dll exe node wasm jar class go rs rb php sh tsbuildinfo";
/// The most files of one built folder that are listed.
const MOST_BUILT: usize = 20_000;

/// The working tree's files that no commit has, each from the root.
#[derive(Default)]
pub struct Surroundings {
    /// A build may need these too.
    settings: Vec<PathBuf>,
    data: Vec<PathBuf>,
    /// What the base does not get.
    pub built: Vec<PathBuf>,
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn is_setting(path: &Path) -> bool {
    regex!(r"^\.env(\..*)?$|\.env$|^\.(npmrc|yarnrc|dev\.vars)$").is_match(&name_of(path))
}

fn is_built(root: &Path, name: &Path) -> bool {
    let ending = name.extension().unwrap_or_default().to_string_lossy();
    let is_local_settings =
        regex!(r"(?i)config|settings|local|secret|credential|_version").is_match(&name_of(name));
    let mut folders = name.parent().into_iter().flatten().map(|step| step.to_string_lossy());
    folders.any(|step| among(&step, BUILD_FOLDERS) || step.ends_with(".egg-info"))
        || among(&ending, CODE) && !is_local_settings
        || ending.is_empty() && root.join(name).is_file() && which::which(root.join(name)).is_ok()
}

impl Surroundings {
    pub fn of(commit: &Commit) -> Result<Self> {
        let is_skipped = |folder: &Path| {
            // Cargo keeps its programs above these.
            let is_cargo_s = among(&name_of(folder), "deps incremental .fingerprint")
                && folder.iter().any(|step| step == "target");
            is_foreign(folder) || is_cargo_s || among(&name_of(folder), CACHE_FOLDERS)
        };
        let mut found = Self::default();
        for path in commit.ignored_paths()? {
            let most = if among(&name_of(&path), BUILD_FOLDERS) { MOST_BUILT } else { usize::MAX };
            for name in files_below(&commit.root, &path, is_skipped).take(most) {
                match () {
                    () if is_built(&commit.root, &name) => found.built.push(name),
                    () if is_setting(&name) => found.settings.push(name),
                    () if among(&name_of(&name), super::copy::ENVIRONMENTS) => {}
                    () => found.data.push(name),
                }
            }
        }
        // CI often writes its `.env` without a word to git.
        let is_new =
            |name: &PathBuf| is_setting(name) && commit.text(&commit.root.join(name)).is_none();
        found.settings.extend(commit.changed_files()?.into_iter().filter(is_new));
        Ok(found)
    }

    /// Copies the settings, with their paths into the working tree pointed at the checkout.
    pub fn copy_settings(&self, relocation: &Relocation) -> Result<()> {
        let mut copier = Copier::new(&relocation.commit.root, relocation.to);
        for name in &self.settings {
            copier.file(name)?;
            let copy = relocation.to.join(name);
            if let Some(text) = files::read_text(&copy).ok().filter(|_| !copy.is_symlink()) {
                files::write(&copy, &relocation.text(&text))?;
            }
        }
        Ok(())
    }

    /// Copies the rest. Call this after the base's build, so that what that makes is the base's own.
    pub fn copy_data(&self, relocation: &Relocation) -> Result<()> {
        let mut copier = Copier::new(&relocation.commit.root, relocation.to);
        self.data.iter().try_for_each(|name| copier.file(name)).context(
            "it cannot be given the files that git ignores. Move large ones out of the repository, or compare with a snapshot",
        )
    }
}
