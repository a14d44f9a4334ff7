//! Project set-up (`mcpcheck init`): finds a repository's servers, verifies that each can be built and
//! audited, and only then writes a config for each and one workflow. No existing file is changed.

mod descriptions;
mod hints;
mod node;
mod programs;
mod project;
mod python;
mod scenarios;
mod setup;
mod variables;
mod verify;
mod workflow;
mod workspace;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use self::workflow::Job;
use self::workspace::Workspace;
use crate::gather::Indicator;
use crate::gather::source::tree::Tree;
use crate::gather::target;
use crate::model::config;
use crate::util::files;
use crate::util::text::printable;

const WORKFLOW: &str = ".github/workflows/mcpcheck.yml";

/// Each field is documented with the flag of the same name.
pub struct InitOptions {
    pub target: Option<String>,
    pub build: Option<String>,
    pub start: Option<String>,
    pub env: Vec<String>,
    pub startup_timeout: Duration,
    pub no_verify: bool,
    pub scenarios: bool,
    pub sandbox: Option<config::SandboxMode>,
    pub action: String,
    pub indicator: Indicator,
    /// Tells the user what was written.
    pub print: fn(&str) -> Result<()>,
}

/// Whether every server that was found has been set up.
pub async fn set_up(args: &InitOptions) -> Result<bool> {
    let (print, name) = (args.print, |path: &Path| printable(&path.to_string_lossy()));
    let kept = |path: &Path| print(&format!("Kept {}, which exists already\n", name(path)));
    let create = |path: &Path, content: &str| {
        files::write(path, content).and_then(|()| print(&format!("Wrote {}\n", name(path))))
    };
    setup::refuse_credentials(args)?;
    let here = Tree::at(Path::new(".")).context("the working directory")?;
    let prefix = here.name_of(&here.folder).unwrap_or_default();
    let workflow_path = Path::new(&"../".repeat(Path::new(&prefix).iter().count())).join(WORKFLOW);
    let has_own = exists(Path::new(config::FILE_NAME));
    if has_own && exists(&workflow_path) && !args.scenarios {
        kept(Path::new(config::FILE_NAME))?;
        return kept(&workflow_path).map(|()| true);
    }
    let is_named = args.target.is_some() || has_own;
    let projects =
        if is_named { vec![project::at(&here, Path::new("."))] } else { project::find(&here) };
    if projects.is_empty() {
        bail!("found no server here. Name it: mcpcheck init \"node dist/index.js\"");
    }

    let guesses = projects.iter().map(|project| setup::first_guess(project, args));
    let guesses = guesses.collect::<Result<Vec<_>>>()?;
    let is_url =
        args.target.as_ref().is_some_and(|own| own.starts_with("http") && own.contains("://"));
    let runs_code =
        !is_url || args.start.is_some() || guesses.iter().any(|guess| guess.build.is_some());
    let mut workspace = Workspace::new(&here, runs_code && !args.no_verify)?;
    let mut proven = Vec::new();
    for (index, (project, guess)) in projects.iter().zip(guesses).enumerate() {
        if projects.len() > 1 {
            log::info!("mcpcheck: server {} of {}", index + 1, projects.len());
        }
        match verify::find_setup(project, guess, &mut workspace, args).await {
            Ok(setup) => {
                let path = target::join(&project.folder, config::FILE_NAME);
                if exists(&path) {
                    kept(&path)
                } else {
                    create(&path, &(setup.config() + &setup.scenarios))
                }?;
                if setup.existing.is_some() && !setup.scenarios.is_empty() {
                    print(&format!("Add these scenarios to it:\n{}\n", setup.scenarios))?;
                }
                proven.push((project, setup));
            }
            Err(error) => {
                log::error!("{}", workspace.restore(&format!("{}: {error:#}", project.label())))
            }
        }
    }
    if proven.is_empty() {
        log::info!(
            "Nothing was written. The server was tried in a copy, without the files that git ignores, as CI will try it.\nFix that, or say how the server runs: mcpcheck init COMMAND --build CMD --env KEY",
        );
        return Ok(false);
    }
    let jobs: Vec<_> =
        proven.iter().map(|(project, setup)| Job::new(&prefix, project, setup)).collect();
    let branch = workflow::default_branch(&here.root);
    if exists(&workflow_path) {
        kept(&workflow_path)?;
        let jobs = workflow::jobs(&jobs, &args.action);
        print(&format!("If it has no job for this yet, add under `jobs`:\n\n{jobs}\n"))?;
    } else {
        create(&workflow_path, &workflow::render(&jobs, &branch, &args.action))?;
    }
    if args.action.starts_with("OWNER/") {
        log::warn!("in the workflow, replace OWNER with the account that hosts mcpcheck");
    }
    let way_there = match &*proven[0].0.folder.to_string_lossy() {
        "" | "." => String::new(),
        folder => format!("cd {} && ", target::quote(&[folder.to_owned()])),
    };
    print(&format!(
        "Next: commit these files, and make the check a required one. To run it here: {}mcpcheck --base {}\n",
        printable(&way_there),
        printable(&branch)
    ))?;
    Ok(proven.len() == projects.len())
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}
