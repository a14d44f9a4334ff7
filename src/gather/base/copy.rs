//! Copies files of the working tree into a checkout, and redirects the links that would lead back.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::util::text::among;

/// How much is copied of a project's own files.
const MOST_BYTES: u64 = 2 << 30;
/// Folders of installed programs, which hold no code of the project's own.
pub const ENVIRONMENTS: &str = ".venv venv node_modules";

/// Copies between a working tree and a checkout.
pub struct Copier<'a> {
    from: &'a Path,
    to: &'a Path,
    room: u64,
}

impl<'a> Copier<'a> {
    pub fn new(from: &'a Path, to: &'a Path) -> Self {
        Self { from, to, room: MOST_BYTES }
    }

    /// For installed packages, which are as large as they are.
    pub fn without_limit(self) -> Self {
        Self { room: u64::MAX, ..self }
    }

    /// Copies the file or link at `name`, unless the checkout has something there.
    pub fn file(&mut self, name: &Path) -> Result<()> {
        let (source, copy) = (self.from.join(name), self.to.join(name));
        let Some(about) =
            source.symlink_metadata().ok().filter(|_| copy.symlink_metadata().is_err())
        else {
            return Ok(());
        };
        // A link of the checkout's may lead out of it.
        let folder = copy.ancestors().skip(1).find_map(|folder| folder.canonicalize().ok());
        if self.to.exists() && !folder.is_some_and(|folder| folder.starts_with(self.to)) {
            return Ok(());
        }
        let Some(room) = self.room.checked_sub(about.len()) else {
            bail!("the files to copy are over {} GiB, at {}", MOST_BYTES >> 30, name.display());
        };
        self.room = room;
        let made = fs::create_dir_all(copy.parent().unwrap_or(self.to)).and_then(|()| {
            if about.is_symlink() {
                link(&self.destination(&source)?, &copy)
            } else if about.is_file() {
                fs::copy(&source, &copy).map(drop)
            } else {
                Ok(())
            }
        });
        made.with_context(|| format!("cannot copy {}", name.display()))
    }

    /// Where the copy of a link is to lead: into the checkout, if the link leads into the tree.
    fn destination(&self, link: &Path) -> std::io::Result<PathBuf> {
        let written = fs::read_link(link)?;
        let whole = link.parent().unwrap_or(self.from).join(&written);
        // The last step is kept, as it may be a link itself.
        let folder = whole.parent().and_then(|folder| folder.canonicalize().ok());
        let real = folder.zip(whole.file_name()).map(|(folder, name)| folder.join(name));
        let Some(real) = real.or(whole.canonicalize().ok()) else { return Ok(written) };
        // `npm link` leads back into the tree by way of a global folder.
        let ends = [Some(real.clone()), real.canonicalize().ok()].into_iter().flatten();
        let inside =
            ends.filter_map(|end| Some(self.to.join(end.strip_prefix(self.from).ok()?))).next();
        Ok(inside.unwrap_or(real))
    }
}

#[cfg(unix)]
fn link(to: &Path, at: &Path) -> std::io::Result<()> {
    std::os::unix::fs::symlink(to, at)
}

#[cfg(windows)]
fn link(to: &Path, at: &Path) -> std::io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if to.is_file() { symlink_file(to, at) } else { symlink_dir(to, at) }
}

/// The files and links at and below `name`, from `root`, outside the folders that `is_skipped` names.
pub fn files_below(
    root: &Path,
    name: &Path,
    is_skipped: fn(&Path) -> bool,
) -> impl Iterator<Item = PathBuf> + use<> {
    let (root, mut pending) = (root.to_owned(), vec![name.to_owned()]);
    std::iter::from_fn(move || {
        loop {
            let name = pending.pop()?;
            let path = root.join(&name);
            if !path.symlink_metadata().is_ok_and(|about| about.is_dir()) {
                return Some(name);
            } else if !is_skipped(&path) {
                let entries = path.read_dir().into_iter().flatten().flatten();
                pending.extend(entries.map(|entry| name.join(entry.file_name())));
            }
        }
    })
}

/// Whether a folder holds installed packages, a repository or one of mcpcheck's own checkouts.
pub fn is_foreign(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    among(&name, ENVIRONMENTS)
        || name == ".git"
        || crate::gather::launch::scratch::is_in_use(folder)
        || folder.join("pyvenv.cfg").exists()
        || folder.join("conda-meta").exists()
}

/// Copies the files at and below `names`, without installed packages or what .gitignore names.
pub fn sources(from: &Path, to: &Path, names: &[PathBuf]) -> Result<()> {
    fs::create_dir_all(to)?;
    let mut copier = Copier::new(from, to);
    for name in names {
        let path = from.join(name);
        if !path.symlink_metadata().is_ok_and(|about| about.is_dir()) {
            if !path.ancestors().skip(1).take_while(|own| *own != from).any(is_foreign) {
                copier.file(name)?;
            }
            continue;
        }
        let mut walk = ignore::WalkBuilder::new(&path);
        walk.hidden(false).require_git(false).parents(false).ignore(false);
        walk.filter_entry(|entry| entry.depth() == 0 || !is_foreign(entry.path()));
        for entry in walk.build().flatten() {
            if let Ok(name) = entry.path().strip_prefix(from)
                && entry.file_type().is_some_and(|kind| !kind.is_dir())
            {
                copier.file(name)?;
            }
        }
    }
    Ok(())
}
