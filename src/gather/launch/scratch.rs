//! Temporary folders that are removed however mcpcheck ends, short of SIGKILL.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};

/// Each folder, with what to say if mcpcheck ends while it is in use.
type Folders = BTreeMap<PathBuf, Option<&'static str>>;

static FOLDERS: Mutex<Folders> = Mutex::new(BTreeMap::new());

fn folders() -> MutexGuard<'static, Folders> {
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new() -> Result<Self> {
        #[cfg(unix)]
        {
            extern "C" fn at_exit() {
                sweep();
            }
            static HOOK: std::sync::Once = std::sync::Once::new();
            // SAFETY: the function takes no arguments, and lives as long as the process.
            HOOK.call_once(|| _ = unsafe { libc::atexit(at_exit) });
        }
        let mut folders = folders();
        let folder = tempfile::Builder::new().prefix("mcpcheck-").tempdir();
        let path = folder.context("cannot make a temporary folder")?.keep();
        // A server that asks for its working directory is told the real one.
        let path = if cfg!(unix) { path.canonicalize()? } else { path };
        folders.insert(path.clone(), None);
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Leaves a warning for the case that mcpcheck is interrupted before this is dropped.
    pub fn warn_if_interrupted(&self, warning: &'static str) {
        folders().insert(self.0.clone(), Some(warning));
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut folders = folders();
        let _ = std::fs::remove_dir_all(&self.0);
        folders.remove(&self.0);
    }
}

/// Whether `folder` is one of these. The temporary folder may be inside a project.
pub fn is_in_use(folder: &Path) -> bool {
    folders().contains_key(folder)
}

/// Removes the folders that are still in use, since an exit runs no destructors.
#[cfg_attr(not(unix), expect(dead_code))]
pub fn sweep() {
    for (path, warning) in std::mem::take(&mut *folders()) {
        let _ = std::fs::remove_dir_all(path);
        if let Some(warning) = warning {
            let _ = writeln!(std::io::stderr(), "warning: {warning}");
        }
    }
}
