//! `mcpcheck init`: finds this repository's servers, proves that each can be built and audited,
//! and only then writes a config for each and one workflow. It changes no file that is there.

mod hints;
mod node;
mod programs;
mod project;
mod proof;
mod python;
mod setup;
mod variables;
mod workflow;
mod workspace;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use self::project::Project;
use self::setup::Setup;
use self::workflow::Job;
use self::workspace::Workspace;
use crate::cli::{Exit, console};
use crate::gather::source::tree::Tree;
use crate::gather::target;
use crate::model::config::{self, duration};
use crate::util::files;
use crate::util::text::printable;

const WORKFLOW: &str = ".github/workflows/mcpcheck.yml";

#[derive(clap::Args)]
pub struct Args {
    /// The server's script, command or URL, if it is not to be detected
    target: Option<String>,
    /// The shell command that builds the server, if it is not to be detected
    #[arg(long, value_name = "CMD")]
    build: Option<String>,
    /// The command that serves the target's URL
    #[arg(long, value_name = "CMD", requires = "target")]
    start: Option<String>,
    /// Set a variable for the server. A bare KEY becomes a secret of the workflow; repeatable
    #[arg(long, value_name = "KEY[=VALUE]")]
    env: Vec<String>,
    /// How long each try may take to start
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "30s")]
    startup_timeout: Duration,
    /// Write the first guess, and build and run nothing
    #[arg(long)]
    no_verify: bool,
    /// Where the workflow gets the Action from
    #[arg(long, value_name = "OWNER/REPO@REF", default_value_t = default_action())]
    action: String,
}

fn default_action() -> String {
    format!("{}@main", env!("CARGO_PKG_REPOSITORY").trim_start_matches("https://github.com/"))
}

pub fn run(args: &Args) -> Result<Exit> {
    tokio::task::block_in_place(|| tokio::runtime::Handle::current().block_on(set_up(args)))
}

async fn set_up(args: &Args) -> Result<Exit> {
    setup::refuse_credentials(args)?;
    let here = Tree::at(Path::new(".")).context("the working directory")?;
    let prefix = here.name_of(&here.folder).unwrap_or_default();
    let workflow_path = Path::new(&"../".repeat(Path::new(&prefix).iter().count())).join(WORKFLOW);
    let has_own = exists(Path::new(config::FILE_NAME));
    if has_own && exists(&workflow_path) {
        kept(Path::new(config::FILE_NAME))?;
        return kept(&workflow_path).map(|()| Exit::Passed);
    }
    let is_named = args.target.is_some() || has_own;
    let projects =
        if is_named { vec![project::at(&here, Path::new("."))] } else { project::find(&here) };
    if projects.is_empty() {
        bail!("found no server here. Name it: mcpcheck init \"node dist/index.js\"");
    }

    let guesses = projects.iter().map(|project| setup::first_guess(project, args));
    let guesses = guesses.collect::<Result<Vec<_>>>()?;
    let is_url = args
        .target
        .as_ref()
        .is_some_and(|target| target.starts_with("http") && target.contains("://"));
    let runs_code =
        !is_url || args.start.is_some() || guesses.iter().any(|guess| guess.build.is_some());
    let mut workspace = Workspace::new(&here, runs_code && !args.no_verify)?;
    let mut proven = Vec::new();
    for (index, (project, guess)) in projects.iter().zip(guesses).enumerate() {
        if projects.len() > 1 {
            console::note(&format!("mcpcheck: server {} of {}", index + 1, projects.len()));
        }
        match proof::settle(project, guess, &mut workspace, args).await {
            Ok(setup) => {
                write_config(project, &setup)?;
                proven.push((project, setup));
            }
            Err(error) => {
                console::error(&workspace.restore(&format!("{}: {error:#}", project.label())))
            }
        }
    }
    if proven.is_empty() {
        console::note(
            "Nothing was written. The server was tried in a copy, without the files that git ignores, as CI will try it.\nFix that, or say how the server runs: mcpcheck init COMMAND --build CMD --env KEY",
        );
        return Ok(Exit::Failed);
    }
    let jobs: Vec<_> =
        proven.iter().map(|(project, setup)| Job::new(&prefix, project, setup)).collect();
    let branch = workflow::default_branch(&here.root);
    if exists(&workflow_path) {
        kept(&workflow_path)?;
        let jobs = workflow::jobs(&jobs, &args.action);
        console::print(&format!("If it has no job for this yet, add under `jobs`:\n\n{jobs}\n"))?;
    } else {
        create(&workflow_path, &workflow::render(&jobs, &branch, &args.action))?;
    }
    if args.action.starts_with("OWNER/") {
        console::warn("in the workflow, replace OWNER with the account that hosts mcpcheck");
    }
    let way_there = match &*proven[0].0.folder.to_string_lossy() {
        "" | "." => String::new(),
        folder => format!("cd {} && ", target::quote(&[folder.to_owned()])),
    };
    console::print(&format!(
        "Next: commit these files, and make the check a required one. To run it here: {}mcpcheck --base {}\n",
        printable(&way_there),
        printable(&branch)
    ))?;
    Ok(if proven.len() == projects.len() { Exit::Passed } else { Exit::Failed })
}

fn write_config(project: &Project, setup: &Setup) -> Result<()> {
    let path = target::join(&project.folder, config::FILE_NAME);
    if exists(&path) { kept(&path) } else { create(&path, &setup.config()) }
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn kept(path: &Path) -> Result<()> {
    console::print(&format!("Kept {}, which exists already\n", printable(&path.to_string_lossy())))
}

fn create(path: &Path, content: &str) -> Result<()> {
    files::write(path, content)?;
    console::print(&format!("Wrote {}\n", printable(&path.to_string_lossy())))
}
