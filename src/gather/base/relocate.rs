//! Points a build and a server at a checkout of another commit, and away from the working tree.
//!
//! Whatever still led to the working tree would have the head audited twice, and any change pass.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::checkout::Commit;
use super::copy::{files_below, is_foreign};
use crate::gather::launch::belongs_to_ci;
use crate::gather::launch::{Build, ServerSpec};
use crate::gather::target::Target;
use crate::util::files;
use crate::util::text::{among, regex};

/// Programs that run the project in their working directory.
const RUNNERS: &str =
    "cargo go uv poetry pdm hatch pipenv npm pnpm yarn bun deno dotnet mvn gradle make just";

pub struct Relocation<'a> {
    pub commit: &'a Commit,
    /// The root of the checkout.
    pub to: &'a Path,
}

impl Relocation<'_> {
    /// The checkout's counterpart of `path`. A path outside the working tree stays where it is.
    pub fn path(&self, path: &Path) -> PathBuf {
        // The temporary folder may itself be in the working tree.
        match self.commit.within(path).filter(|_| !path.starts_with(self.to)) {
            Some(rest) => self.to.iter().chain(&rest).collect(),
            None => std::path::absolute(path).unwrap_or(path.to_owned()),
        }
    }

    /// The files of the working tree that differ from the checkout's, each from the root. Call this
    /// before a build changes the checkout.
    pub fn changed_files(&self) -> Result<Vec<PathBuf>> {
        let root = &self.commit.root;
        // Git names a submodule in place of its files.
        let names = self.commit.changed_files()?;
        let all = names.iter().flat_map(|name| files_below(root, name, is_foreign));
        let differs = |name: &PathBuf| {
            let [head, base] = [root, self.to].map(|own| own.join(name));
            let size = |path: &Path| path.metadata().ok().map(|about| about.len());
            !name.ends_with(".git")
                && (size(&head) != size(&base)
                    || std::fs::read(head).ok() != std::fs::read(base).ok())
        };
        Ok(all.filter(differs).collect())
    }

    /// Moves each mention of the working tree in `text`, also one by way of a link.
    pub fn text(&self, text: &str) -> String {
        let to = self.to.to_string_lossy();
        if text.contains(&*to) {
            return text.to_owned();
        }
        // The root's own names may hold a space, which ends a path in a script.
        let named = [Some(self.commit.root.clone()), std::env::var_os("PWD").map(PathBuf::from)];
        let paths =
            regex!(r#"/[^\s'"=:;,|&<>()]+"#).find_iter(text).map(|path| path.as_str().into());
        let mut ways: Vec<_> = named
            .into_iter()
            .flatten()
            .chain(paths)
            .filter_map(|path: PathBuf| self.way_in(&path))
            .collect();
        ways.sort();
        ways.dedup();
        // All are marked first, since the checkout may itself be in the working tree.
        let marked = ways.iter().fold(text.to_owned(), |text, (from, rest)| {
            let mut moved = PathBuf::from("\0");
            moved.extend(rest);
            replace_folder(&text, &from.to_string_lossy(), &moved.to_string_lossy())
        });
        marked.replace('\0', &to)
    }

    /// The shortest start of `path` that leads into the working tree, and where in it that leads.
    fn way_in(&self, path: &Path) -> Option<(PathBuf, PathBuf)> {
        let starts: Vec<_> = path.ancestors().collect();
        starts.into_iter().rev().find_map(|start| {
            let rest = self.commit.within(&start.canonicalize().ok()?)?;
            (!self.is_installed(&rest)).then(|| (start.to_owned(), rest))
        })
    }

    /// Whether a path from the root is among installed packages, which are not the project's code.
    fn is_installed(&self, path: &Path) -> bool {
        let mut folders = path.ancestors().filter(|folder| !folder.as_os_str().is_empty());
        folders.any(|folder| is_foreign(&self.commit.root.join(folder)))
    }

    /// A word of a command that ran in `folder`.
    fn word(&self, word: &str, folder: &Path) -> String {
        let path = folder.join(word);
        let leaves_tree = word.starts_with("..") && self.commit.within(&path).is_none();
        if Path::new(word).is_absolute() && self.commit.within(&path).is_some() || leaves_tree {
            self.path(&path).display().to_string()
        } else {
            self.text(word)
        }
    }

    fn command(&self, words: &[String], folder: &Path) -> Vec<String> {
        let moved = |word: &String| {
            let (before, after) = (folder.join(word), self.path(&folder.join(word)));
            let is_installed =
                self.commit.within(&before).is_some_and(|rest| self.is_installed(&rest));
            if is_installed && before.exists() && !after.exists() {
                std::path::absolute(&before).unwrap_or(before).display().to_string()
            } else {
                self.word(word, folder)
            }
        };
        let mut words: Vec<_> = words.iter().map(moved).collect();
        // A program on PATH may be a link into the working tree, as after `npm link`.
        let program = words.first().filter(|name| !name.contains(['/', '\\']));
        let real = program.and_then(|name| which::which(name).ok()?.canonicalize().ok());
        if let Some(real) = real
            .filter(|real| self.commit.within(real).is_some_and(|rest| !self.is_installed(&rest)))
        {
            words[0] = self.path(&real).display().to_string();
        }
        words
    }

    /// The variables that name something which the checkout has too.
    fn variables(&self, given: &[(String, String)]) -> Vec<(String, String)> {
        let inherited = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .filter(|(name, value)| !belongs_to_ci(name) && self.text(value) != *value);
        let moved = |(name, value): (String, String)| {
            let after = self.text(&value);
            let value = match () {
                () if after == value => value,
                // Each folder follows its counterpart, so an active environment is still found.
                () if name.to_uppercase().ends_with("PATH") && !Path::new(&after).is_file() => {
                    let pairs = std::env::split_paths(&after).zip(std::env::split_paths(&value));
                    let mut all: Vec<_> = pairs.flat_map(<[_; 2]>::from).collect();
                    all.dedup();
                    joined(all.into_iter()).unwrap_or(after)
                }
                () if Path::new(&after).exists() => after,
                () => value,
            };
            (name, value)
        };
        inherited.chain(given.iter().cloned()).map(moved).collect()
    }

    pub fn build(&self, build: &Build) -> Build {
        Build {
            script: self.text(&build.script),
            folder: self.path(&build.folder),
            env: self.variables(&build.env),
            unset: build.unset,
        }
    }

    /// Call this once the checkout is built.
    pub fn spec(&self, spec: &ServerSpec) -> Result<ServerSpec> {
        let mut moved = spec.clone();
        let options = &mut moved.options;
        let folder = options.cwd.take().unwrap_or(".".into());
        options.env = self.variables(&options.env);
        options.cwd = Some(self.path(&folder));
        prefer_own_packages(&self.import_hook()?, &self.path(&folder), &mut options.env);
        moved.start = spec.start.as_ref().map(|words| self.command(words, &folder));
        match &mut moved.target {
            Target::Command(words) => *words = self.command(words, &folder),
            Target::Saved(path) => *path = self.path(path),
            Target::Url(_) => {}
        }
        Ok(moved)
    }

    /// Writes the module that redirects Python's imports, and gives its folder.
    fn import_hook(&self) -> Result<PathBuf> {
        let folder = self.to.with_file_name(".python");
        let roots = serde_json::json!([self.commit.root.canonicalize()?, self.to]);
        files::write(&folder.join("roots.json"), &roots.to_string())?;
        files::write(&folder.join("sitecustomize.py"), include_str!("sitecustomize.py"))?;
        Ok(folder)
    }

    /// Whether the module of `python -m` is in a folder of the checkout that PYTHONPATH names.
    fn has_module(&self, moved: &ServerSpec) -> bool {
        let (options, words) = (&moved.options, moved.command().unwrap_or_default());
        let folder = options.cwd.as_deref().unwrap_or(self.to);
        let given = options.env.iter().rfind(|(name, _)| name == "PYTHONPATH");
        let roots = given.into_iter().flat_map(|(_, paths)| std::env::split_paths(paths));
        let mut roots =
            roots.map(|root| folder.join(root)).filter(|root| root.starts_with(self.to));
        module_of(words).is_some_and(|module| roots.any(|root| has_package(&root, module)))
    }

    /// Refuses a moved server that, with no build, would not run the checkout's code.
    pub fn check_unbuilt(&self, moved: &ServerSpec) -> Result<()> {
        let folder = moved.options.cwd.as_deref().unwrap_or(self.to);
        if matches!(&moved.target, Target::Saved(path) if !path.starts_with(self.to)) {
            bail!("the saved listing is not in the repository");
        }
        let Some(words) = moved.command() else { return Ok(()) };
        let is_own_file = |word: &str| {
            let path = folder.join(word.rsplit('=').next().unwrap_or_default());
            let is_module =
                path.join("package.json").is_file() || path.with_extension("js").is_file();
            let is_code = path.is_file() || is_module && words[0] == "node";
            is_code && path.strip_prefix(self.to).is_ok_and(|rest| !self.is_installed(rest))
        };
        let program = words.first().and_then(|first| Path::new(first).file_stem()?.to_str());
        let is_runner = program.is_some_and(|program| among(program, RUNNERS));
        let is_python =
            is_own_python(folder, program.unwrap_or_default(), words) || self.has_module(moved);
        if !(words.iter().flat_map(|word| word.split(' ').chain([&**word])).any(is_own_file)
            || is_runner
            || is_python)
        {
            bail!(
                "its command names no file that the base has. If the server is built or installed, give --build"
            );
        }
        Ok(())
    }
}

/// Whether a server runs on Python packages that were installed for the working tree.
pub fn borrows_python(moved: &ServerSpec, checkout: &Path) -> bool {
    let Some(words) = moved.command() else { return false };
    let program = Path::new(words.first().map_or("", String::as_str));
    let name = program.file_stem().unwrap_or_default().to_string_lossy();
    let folder = moved.options.cwd.as_deref().unwrap_or(checkout);
    !folder.join(program).canonicalize().is_ok_and(|_| folder.join(program).starts_with(checkout))
        && (name.starts_with("python") || is_own_python(folder, &name, words))
}

fn joined(paths: impl Iterator<Item = PathBuf>) -> Option<String> {
    std::env::join_paths(paths).ok()?.into_string().ok()
}

/// The folder from which a Python project's packages are imported.
fn package_root(project: &Path) -> Option<PathBuf> {
    let is_project = ["pyproject.toml", "setup.py"].iter().any(|name| project.join(name).exists());
    is_project
        .then(|| Some(project.join("src")).filter(|src| src.is_dir()).unwrap_or(project.into()))
}

/// An editable install leads to the working tree from anywhere, unless PYTHONPATH comes first.
fn prefer_own_packages(hook: &Path, project: &Path, env: &mut Vec<(String, String)>) {
    const NAME: &str = "PYTHONPATH";
    let own = [hook.to_owned()].into_iter().chain(package_root(project));
    let given = env.iter().rfind(|(name, _)| name == NAME).map(|(_, value)| value.clone());
    let others = given.or_else(|| std::env::var(NAME).ok()).unwrap_or_default();
    let others = std::env::split_paths(&others).filter(|path| !path.as_os_str().is_empty());
    env.extend(joined(own.chain(others)).map(|value| (NAME.to_owned(), value)));
}

/// Whether the command is a script that the project declares, or runs one of its modules.
fn is_own_python(project: &Path, program: &str, words: &[String]) -> bool {
    let manifest = files::read_text(&project.join("pyproject.toml")).unwrap_or_default();
    let manifest: toml::Table = manifest.parse().unwrap_or_default();
    let script =
        manifest.get("project").and_then(|table| table.get("scripts")?.get(program)?.as_str());
    let module = module_of(words);
    let mut roots = package_root(project).into_iter().chain(module.map(|_| project.to_owned()));
    script.or(module).is_some_and(|name| roots.any(|root| has_package(&root, name)))
}

fn module_of(words: &[String]) -> Option<&str> {
    words.iter().skip_while(|word| *word != "-m").nth(1).map(String::as_str)
}

/// Whether `root` holds the package of a name such as `shop.server:main`.
fn has_package(root: &Path, name: &str) -> bool {
    let path = root.join(name.split(['.', ':']).next().unwrap_or_default());
    path.is_dir() || path.with_extension("py").is_file()
}

/// Replaces the path `from` in `text`, but not where it is a part of another path.
pub fn replace_folder(text: &str, from: &str, to: &str) -> String {
    let is_in_name = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    let (mut out, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(from) {
        if !text[..at].ends_with(is_in_name) && !text[at + from.len()..].starts_with(is_in_name) {
            out += &text[done..at];
            out += to;
            done = at + from.len();
        }
    }
    out + &text[done..]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::replace_folder;

    proptest! {
        #![proptest_config(crate::util::testing::seeded())]

        #[test]
        fn only_the_folder_itself_moves(name in "[a-zé_-]{1,5}", lead in "(--dir=|cd |)") {
            let moved = |text: String| replace_folder(&text, "/app", "/base");
            prop_assert_eq!(moved(format!("{lead}/app/{name}")), format!("{lead}/base/{name}"));
            for other in [format!("{lead}/app{name}"), format!("{lead}/{name}/app")] {
                prop_assume!(name != "app");
                prop_assert_eq!(moved(other.clone()), other);
            }
        }
    }
}
