//! The files of a project that could define a server.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::syntax::Language;
use super::testing;
use crate::util::parallel;
use crate::util::text::{among, regex};

const MOST_FILES: usize = 20_000;
const MOST_BYTES: u64 = 256 << 20;
const FILE_BYTES: u64 = 16 << 20;
/// A file of build output this large has its dependencies bundled in.
pub const BUNDLE_BYTES: usize = 400_000;

const CODE: &str = "py ts tsx mts cts js jsx mjs cjs go rs java kt kts scala cs fs rb php swift dart ex exs erl clj lua pl c cc cpp h hpp zig hs ml r jl sh ps1";
const DATA: &str = "json yaml yml toml";
const NEVER: &str =
    "node_modules vendor third_party site-packages venv __pycache__ bower_components target";
const BUILD: &str = "dist build out bundle";
const ASIDE: &str = "example examples sample samples docs doc benchmarks";

/// How likely a file is to be where the author would make a change; the likeliest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Source,
    Build,
    /// Examples, the bundles of web pages, and data such as an OpenAPI description.
    Aside,
}

pub struct File {
    /// Relative to the repository's root, with forward slashes.
    pub name: String,
    pub text: String,
    pub tier: Tier,
}

/// A folder of source, and the root that paths in reports are relative to.
#[derive(Clone, Debug)]
pub struct Tree {
    pub folder: PathBuf,
    pub root: PathBuf,
}

impl Tree {
    /// `folder` must exist. Outside a repository, the root is the working directory or `folder`.
    pub fn at(folder: &Path) -> std::io::Result<Self> {
        let folder = folder.canonicalize()?;
        let here = Path::new(".")
            .canonicalize()
            .ok()
            .filter(|here| folder.starts_with(here) && here.parent().is_some());
        let own = if folder.is_dir() { &folder } else { folder.parent().unwrap_or(&folder) };
        let root =
            repository_of(&folder).map(Path::to_owned).or(here).unwrap_or_else(|| own.to_owned());
        Ok(Self { folder, root })
    }

    /// The name of `path` in reports, if it is below the root.
    pub fn name_of(&self, path: &Path) -> Option<String> {
        self.relative(&path.canonicalize().ok()?)
    }

    fn relative(&self, path: &Path) -> Option<String> {
        let parts: Option<Vec<_>> =
            path.strip_prefix(&self.root).ok()?.iter().map(|part| part.to_str()).collect();
        Some(parts?.join("/"))
    }

    /// Every path that .gitignore allows, outside hidden and vendored folders.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        let mut walk = ignore::WalkBuilder::new(&self.folder);
        walk.require_git(false)
            .parents(self.root.join(".git").exists() && self.root != self.folder)
            .git_global(false)
            .ignore(false)
            .sort_by_file_name(Ord::cmp);
        walk.filter_entry(|entry| {
            entry.depth() == 0 || !among(&entry.file_name().to_string_lossy(), NEVER)
        });
        walk.build()
            .flatten()
            .take(5 * MOST_FILES)
            .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()))
            .map(ignore::DirEntry::into_path)
    }

    /// `path` as seen from the scanned folder.
    fn within<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        if path == self.folder {
            path.file_name().map(Path::new)
        } else {
            path.strip_prefix(&self.folder).ok()
        }
    }

    /// Whether the file of this name in reports has a test's name, or is in a folder of tests.
    fn is_named_like_a_test(&self, name: &str) -> bool {
        self.within(&self.root.join(name)).is_some_and(testing::is_test)
    }

    /// Reads the code and data files whose names are wanted, within the limits.
    fn read_where(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<File> {
        let mut budget = MOST_BYTES;
        let admit = |path: PathBuf| {
            let tier = tier_of(self.within(&path)?)?;
            let name = self.relative(&path).filter(|name| is_wanted(name))?;
            let size = Some(path.metadata().ok()?.len()).filter(|size| *size <= FILE_BYTES)?;
            budget = budget.checked_sub(size)?;
            Some((path, name, tier))
        };
        let admitted: Vec<_> = self.paths().filter_map(admit).take(MOST_FILES).collect();
        let read = |(path, name, tier): &(PathBuf, String, Tier)| {
            let text = encoding_rs::UTF_8.decode(&std::fs::read(path).ok()?).0.into_owned();
            let tier = if is_page_bundle(&text) { Tier::Aside } else { *tier };
            Some(File { name: name.clone(), text, tier })
        };
        parallel::map(&admitted, read).into_iter().flatten().collect()
    }

    /// Reads the tests that [`Self::read`] left out of `files`.
    pub fn read_tests(&self, files: &[File]) -> Vec<File> {
        let known: HashSet<_> = files.iter().map(|file| file.name.as_str()).collect();
        self.read_where(|name| {
            Language::of(name).is_some() && self.is_named_like_a_test(name) && !known.contains(name)
        })
    }

    /// Reads the code and data files that are not tests.
    pub fn read(&self) -> Vec<File> {
        let mut files = self.read_where(|name| {
            !self.is_named_like_a_test(name) || testing::may_be_product(self, name)
        });
        files.retain(|file| !self.is_named_like_a_test(&file.name) || testing::is_product(file));
        // Compiled output beside its source, or minified, is build output wherever it lies.
        let typed: HashSet<_> = files
            .iter()
            .filter_map(|file| file.name.strip_suffix(".ts").map(|stem| format!("{stem}.js")))
            .collect();
        for file in files.iter_mut().filter(|file| file.tier == Tier::Source) {
            if typed.contains(&file.name)
                || file.name.ends_with("js") && file.text.contains("\n//# sourceMappingURL=")
                || file.name.ends_with(".min.js")
            {
                file.tier = Tier::Build;
            }
        }
        files
    }
}

/// Whether this is the script of a web page, such as an MCP App's, with an SDK bundled into it.
fn is_page_bundle(text: &str) -> bool {
    text.len() >= BUNDLE_BYTES
        && regex!(r"document\.createElement\(").is_match(text)
        && !regex!(r#"(?a)process\.stdin|["']node:\w"#).is_match(text)
}

pub fn is_code(path: &Path) -> bool {
    path.extension().is_some_and(|extension| among(&extension.to_string_lossy(), CODE))
}

pub fn repository_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

pub(super) fn is_below(path: &Path, folders: &str) -> bool {
    path.parent().into_iter().flatten().any(|folder| among(&folder.to_string_lossy(), folders))
}

fn tier_of(path: &Path) -> Option<Tier> {
    let (name, extension) = (path.file_name()?.to_str()?, path.extension()?.to_str()?);
    let is_derived = [".d.ts", ".d.mts", ".d.cts", "-lock.json", "-lock.yaml"]
        .iter()
        .any(|end| name.ends_with(end))
        || name == crate::model::config::FILE_NAME;
    // In src/tools/docs or src/build, the folder's name is the subject of the code.
    let is_in_source = path.iter().next().is_some_and(|first| first == "src");
    match () {
        () if is_derived => None,
        () if among(extension, DATA) => Some(Tier::Aside),
        () if !among(extension, CODE) => None,
        () if is_in_source => Some(Tier::Source),
        () if is_below(path, BUILD) => Some(Tier::Build),
        () if is_below(path, ASIDE) => Some(Tier::Aside),
        () => Some(Tier::Source),
    }
}
