//! The ignored files that a server may need, such as `.env` or a local database.
//!
//! A base that lacked them would fail where the head works, and so hide what the head breaks. Ignored
//! code is left out: it was built from the head.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::checkout::Commit;
use super::copy::{Copier, files_below, is_foreign};
use super::relocate::Relocation;
use crate::gather::launch::scratch::Scratch;
use crate::util::files;
use crate::util::text::{among, regex};

const BUILD_FOLDERS: &str = "dist build out obj target bundle gen generated __generated__ __pycache__ .next .nuxt .turbo .wrangler .gradle";
const CACHE_FOLDERS: &str = ".mypy_cache .ruff_cache .pytest_cache .tox .nox .cache .pnpm-store .yarn .idea coverage htmlcov";
/// The endings of what compilers and bundlers write.
const CODE: &str = "js mjs cjs jsx ts mts cts tsx map pyc pyi so dylib dll exe node wasm jar class go rs rb php sh tsbuildinfo";
/// The most files of one built folder that are listed.
const MOST_BUILT: usize = 20_000;

/// The working tree's files that no commit has, each from the root.
pub struct Surroundings {
    /// A build may need these too.
    settings: Vec<PathBuf>,
    data: Vec<PathBuf>,
    /// The data as it was before the head ran, which may migrate a database.
    kept: Scratch,
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn is_setting(path: &Path) -> bool {
    regex!(r"^\.env(\..*)?$|\.env$|^\.(npmrc|yarnrc|dev\.vars)$").is_match(&name_of(path))
}

fn is_built(root: &Path, name: &Path) -> bool {
    let ending = name.extension().unwrap_or_default().to_string_lossy();
    let is_local_settings = regex!(r"(?i)config|settings|local|secret|credential|^(env|keys?)\.")
        .is_match(&name_of(name));
    let mut folders = name.parent().into_iter().flatten().map(|step| step.to_string_lossy());
    folders.any(|step| among(&step, BUILD_FOLDERS) || step.ends_with(".egg-info"))
        || name_of(name).contains("_pb2")
        || among(&ending, CODE)
            && (!is_local_settings && !name.starts_with("vendor")
                || root.join(name).with_extension("ts").exists() && ending != "ts")
        || ending.is_empty() && root.join(name).is_file() && which::which(root.join(name)).is_ok()
}

/// The ignored files, but for installed packages and caches.
fn ignored_files(commit: &Commit) -> Result<impl Iterator<Item = PathBuf>> {
    let is_skipped = |folder: &Path| {
        // Cargo keeps its programs above these.
        let is_cargo_s = among(&name_of(folder), "deps incremental .fingerprint")
            && folder.iter().any(|step| step == "target");
        is_foreign(folder) || is_cargo_s || among(&name_of(folder), CACHE_FOLDERS)
    };
    let files = commit.ignored_paths()?.into_iter().flat_map(move |path| {
        let most = if among(&name_of(&path), BUILD_FOLDERS) { MOST_BUILT } else { usize::MAX };
        files_below(&commit.root, &path, is_skipped).take(most)
    });
    Ok(files.filter(|name| !among(&name_of(name), super::copy::ENVIRONMENTS)))
}

/// The ignored files that were built from the head.
pub fn built_files(commit: &Commit) -> Result<Vec<PathBuf>> {
    Ok(ignored_files(commit)?.filter(|name| is_built(&commit.root, name)).collect())
}

impl Surroundings {
    /// Call this before the head is built or run.
    pub fn keep(commit: &Commit) -> Result<Self> {
        // CI often writes settings without a word to git. A new file of code is the head's own.
        let is_code = |name: &PathBuf| {
            name.extension()
                .is_some_and(|ending| among(&ending.to_string_lossy(), CODE) || ending == "py")
        };
        let untracked = commit.untracked_files()?.into_iter().filter(|name| !is_code(name));
        let untracked =
            untracked.filter(|name| !commit.root.join(name).ancestors().any(is_foreign));
        let names =
            ignored_files(commit)?.chain(untracked).filter(|name| !is_built(&commit.root, name));
        let (settings, data): (_, Vec<_>) = names.partition(|name| is_setting(name));
        let kept = Scratch::new()?;
        let mut copier = Copier::new(&commit.root, kept.path());
        data.iter().filter(|name| !commit.root.join(name).is_symlink()).try_for_each(|name| copier.file(name)).context(
            "it cannot be given the files that git ignores. Move large ones out of the repository, or compare with a snapshot",
        )?;
        Ok(Self { settings, data, kept })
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
        let mut files = Copier::new(self.kept.path(), relocation.to);
        let mut links = Copier::new(&relocation.commit.root, relocation.to);
        self.data.iter().try_for_each(|name| match relocation.commit.root.join(name).is_symlink() {
            true => links.file(name),
            false => files.file(name),
        })
    }
}
