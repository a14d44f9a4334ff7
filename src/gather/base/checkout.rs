//! Another commit of the user's repository, in a temporary folder.
//!
//! The repository is only read. The checkout is a repository of its own that borrows its objects,
//! so that a build can ask git for a version, and cannot change the user's hooks or settings.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, bail};

use super::copy;
use crate::gather::launch::scratch::Scratch;
use crate::gather::launch::{GIT_VARIABLES, reaper};
use crate::util::files;

fn git(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).args(args);
    for name in GIT_VARIABLES {
        command.env_remove(name);
    }
    command
}

fn output(command: &mut Command) -> Result<Vec<u8>> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let (group, child) = reaper::watch(|| command.spawn().map(|child| (child.id(), child)))
        .context("cannot run git")?;
    let output = child.wait_with_output();
    reaper::release(group);
    let output = output.context("cannot run git")?;
    if !output.status.success() {
        bail!("git: {}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(output.stdout)
}

/// What git prints for `args` in `folder`.
pub fn ask_git(folder: &Path, args: &[&str]) -> Result<String> {
    Ok(String::from_utf8_lossy(&output(&mut git(folder, args))?).trim_end().to_owned())
}

/// A commit of the repository that holds the working directory.
pub struct Commit {
    /// The root of the user's working tree.
    pub root: PathBuf,
    pub id: String,
}

impl Commit {
    pub fn find(reference: &str) -> Result<Self> {
        let root = ask_git(Path::new("."), &["rev-parse", "--show-toplevel"])
            .context("a base needs a git repository")?;
        let root = PathBuf::from(root);
        let name = format!("{reference}^{{commit}}");
        let id = ask_git(&root, &["rev-parse", "--verify", "--end-of-options", &name]).map_err(|_| {
            anyhow!("the base {reference} is not a commit of this repository. In a shallow clone, fetch it first")
        })?;
        Ok(Self { root, id })
    }

    pub fn short_id(&self) -> &str {
        self.id.get(..8).unwrap_or(&self.id)
    }

    /// Whether this commit is known to have changes that HEAD lacks.
    pub fn is_ahead(&self) -> bool {
        ask_git(&self.root, &["merge-base", &self.id, "HEAD"]).is_ok_and(|fork| fork != self.id)
    }

    /// The path from the root to `path`, which need not exist, if it is in the working tree.
    pub fn within(&self, path: &Path) -> Option<PathBuf> {
        let root = self.root.canonicalize().ok()?;
        Some(real(path)?.strip_prefix(root).ok()?.to_owned())
    }

    /// This commit's version of the file at `path`, if it has one.
    pub fn text(&self, path: &Path) -> Option<Result<String>> {
        let name = self.within(path)?.to_string_lossy().replace('\\', "/");
        let object = format!("{}:{name}", self.id);
        ask_git(&self.root, &["rev-parse", "--verify", &object]).ok()?;
        let bytes = output(&mut git(&self.root, &["cat-file", "--filters", &object]));
        Some(bytes.and_then(|bytes| files::decode(&bytes)))
    }

    pub fn check_out(&self) -> Result<Checkout> {
        let checkout = Checkout::for_tree(&self.root)?;
        export(&self.root, &self.id, &checkout.root)?;
        Ok(checkout)
    }

    /// The files of the working tree that are not as this commit has them, from the root.
    pub fn changed_files(&self) -> Result<Vec<PathBuf>> {
        // `git diff` would refresh the index.
        let tracked = list(&self.root, &["diff-index", "--name-only", "-z", &self.id])?;
        Ok([tracked, self.untracked_files()?].concat())
    }

    /// The lines of tracked files that differ from this commit's, as a patch.
    pub fn patch(&self) -> Result<String> {
        ask_git(&self.root, &["diff-index", "--patch", "--unified=0", &self.id])
    }

    /// The files that git neither tracks nor ignores, from the root.
    pub fn untracked_files(&self) -> Result<Vec<PathBuf>> {
        list(&self.root, &["ls-files", "--others", "--exclude-standard", "-z"])
    }

    /// The files and whole folders of the working tree that git ignores, from the root.
    pub fn ignored_paths(&self) -> Result<Vec<PathBuf>> {
        let args = ["ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z"];
        list(&self.root, &args)
    }
}

fn list(root: &Path, args: &[&str]) -> Result<Vec<PathBuf>> {
    let names = ask_git(root, args)?;
    Ok(names.split_terminator('\0').map(|name| name.trim_end_matches('/').into()).collect())
}

/// `path` with the links in its folders followed. Its last step is kept, as it may be a link to a
/// program elsewhere.
fn real(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let folder = path.ancestors().find(|folder| folder.is_dir())?;
    let mut real = folder.canonicalize().ok()?;
    real.extend(path.strip_prefix(folder).ok()?);
    Some(real)
}

/// It is removed when it is dropped, or when mcpcheck ends.
pub struct Checkout {
    pub root: PathBuf,
    pub scratch: Scratch,
}

impl Checkout {
    /// An empty folder with the same name as `root`.
    fn for_tree(root: &Path) -> Result<Self> {
        let scratch = Scratch::new()?;
        Ok(Self { root: scratch.path().join(root.file_name().unwrap_or("base".as_ref())), scratch })
    }

    /// The working tree at `root` as CI would get it once it is committed: without ignored files.
    pub fn of_working_tree(root: &Path) -> Result<Self> {
        let checkout = Self::for_tree(root)?;
        let head = ask_git(root, &["rev-parse", "--verify", "HEAD"]).ok();
        match head.filter(|_| root.join(".git").exists()) {
            Some(id) => {
                borrow_repository(root, &id, &checkout.root)?;
                ask_git(&checkout.root, &["read-tree", &id])?;
                let names =
                    list(root, &["ls-files", "--cached", "--others", "--exclude-standard", "-z"])?;
                copy::sources(root, &checkout.root, &names)?;
            }
            None => copy::sources(root, &checkout.root, &[PathBuf::new()])?,
        }
        Ok(checkout)
    }
}

/// Makes `to` a repository at commit `id`, with the objects and tags of `from` and no files.
fn borrow_repository(from: &Path, id: &str, to: &Path) -> Result<()> {
    std::fs::create_dir_all(to)?;
    let own = |name: &str| -> Result<PathBuf> {
        Ok(from.join(ask_git(from, &["rev-parse", "--git-path", name])?))
    };
    let format = ask_git(from, &["rev-parse", "--show-object-format"])?;
    ask_git(to, &["init", "--quiet", "--template=", &format!("--object-format={format}")])?;
    let store = to.join(".git");
    files::write(&store.join("objects/info/alternates"), &own("objects")?.to_string_lossy())?;
    if own("shallow")?.exists() {
        std::fs::copy(own("shallow")?, store.join("shallow"))?;
    }
    let tags = ["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"];
    std::fs::write(store.join("packed-refs"), output(&mut git(from, &tags))?)?;
    if !has_commit(from, id) {
        // A shallow clone has only the commit of a submodule that the head names.
        let settings = format!("include.path={}", own("config")?.display());
        let mut fetch =
            git(to, &["-c", &settings, "fetch", "--quiet", "--no-tags", "--depth=1", "origin", id]);
        fetch.env("GIT_TERMINAL_PROMPT", "0").env("GIT_WORK_TREE", to).env("GIT_DIR", &store);
        output(&mut fetch)
            .context(format!("its commit {id} is not in this clone, and could not be fetched"))?;
    }
    ask_git(to, &["update-ref", "--no-deref", "HEAD", id]).map(drop)
}

fn has_commit(repository: &Path, id: &str) -> bool {
    ask_git(repository, &["cat-file", "-e", &format!("{id}^{{commit}}")]).is_ok()
}

fn export(from: &Path, id: &str, to: &Path) -> Result<()> {
    borrow_repository(from, id, to)?;
    let store = to.join(".git");
    // From the user's repository, which knows its filters and where a partial clone's files are.
    let source = if has_commit(from, id) { from } else { to };
    let mut read_tree = git(to, &[]);
    for setting in ["core.sparseCheckout", "core.splitIndex", "core.fsmonitor", "submodule.recurse"]
    {
        read_tree.args(["-c", &format!("{setting}=false")]);
    }
    read_tree
        .arg("-c")
        .arg(format!("core.hooksPath={}", store.join("hooks").display()))
        .args(["read-tree", "--reset", "-u", id])
        .env("GIT_DIR", ask_git(source, &["rev-parse", "--absolute-git-dir"])?)
        .env("GIT_WORK_TREE", to)
        .env("GIT_INDEX_FILE", store.join("index"));
    output(&mut read_tree)?;

    for entry in ask_git(to, &["ls-files", "--stage", "-z"])?.split('\0') {
        let submodule = entry.strip_prefix("160000 ").and_then(|rest| rest.split_once(" 0\t"));
        if let Some((id, path)) =
            submodule.filter(|(_, path)| from.join(path).join(".git").exists())
        {
            export(&from.join(path), id, &to.join(path))
                .with_context(|| format!("the submodule {path}"))?;
        }
    }
    Ok(())
}
