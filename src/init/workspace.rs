//! The temporary copy of the repository in which `init` installs, builds and tries each server.
//!
//! An install replaces `node_modules` and may write a lock file. The copy also lacks the ignored
//! files, as CI will.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::project::Project;
use crate::gather::base::checkout::Checkout;
use crate::gather::base::relocate::replace_folder;
use crate::gather::launch::{Build, describe_failure};
use crate::gather::source::tree::Tree;
use crate::util::secrets::Secrets;
use crate::util::text::code;

/// These would have the copy installed into an environment of the user's.
const ACTIVE_ENVIRONMENTS: &[&str] =
    &["VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT", "CARGO_TARGET_DIR"];

pub struct Workspace {
    here: Tree,
    /// `None` for a server at a URL that is neither built nor started.
    copy: Option<Checkout>,
    /// The roots of the workspaces whose packages are installed.
    installed: HashSet<PathBuf>,
}

impl Workspace {
    pub fn new(here: &Tree, needs_files: bool) -> Result<Self> {
        let copy = needs_files.then(|| Checkout::of_working_tree(&here.root)).transpose();
        let copy = copy
            .context("cannot make a copy to try the server in. Pass --no-verify to try nothing")?;
        Ok(Self { here: here.clone(), copy, installed: HashSet::new() })
    }

    fn root(&self) -> &Path {
        self.copy.as_ref().map_or(&self.here.root, |copy| &copy.root)
    }

    pub fn folder_of(&self, project: &Project) -> PathBuf {
        let below = self.here.folder.strip_prefix(&self.here.root).unwrap_or(Path::new(""));
        self.root().join(below).join(&project.folder).components().collect()
    }

    /// `text`, with its paths into the working tree pointed at the copy.
    pub fn text(&self, text: &str) -> String {
        replace_folder(text, &self.here.root.to_string_lossy(), &self.root().to_string_lossy())
    }

    /// `text`, with its paths into the copy pointed at the working tree again.
    pub fn restore(&self, text: &str) -> String {
        replace_folder(text, &self.root().to_string_lossy(), &self.here.root.to_string_lossy())
    }

    /// Runs `script`, less an install that has run for another server already.
    pub async fn build(&mut self, project: &Project, script: &str) -> Result<()> {
        let shared = project.recipe.shared_install.as_ref();
        let shared = shared.and_then(|(install, root)| Some((script.strip_prefix(install)?, root)));
        let shared = shared.filter(|(rest, _)| rest.is_empty() || rest.starts_with(" && "));
        let script = match shared {
            Some((rest, root)) if self.installed.contains(root) => rest.trim_start_matches(" && "),
            _ => script,
        };
        if script.is_empty() {
            return Ok(());
        }
        let build = Build {
            script: self.text(script),
            folder: self.folder_of(project),
            env: vec![("POETRY_VIRTUALENVS_IN_PROJECT".into(), "true".into())],
            unset: ACTIVE_ENVIRONMENTS,
        };
        build
            .run(&format!("{} with {}", project.label(), code(script)))
            .await
            .map_err(|failure| describe_failure(&failure, &Secrets::from_environment()))?;
        self.installed.extend(shared.map(|(_, root)| root.clone()));
        Ok(())
    }
}
