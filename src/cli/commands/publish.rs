//! `mcpcheck publish`: posts a saved report, which it does not trust, and starts no server.

use std::path::{Path, PathBuf};

use crate::cli::console;
use crate::cli::exit::Exit;
use crate::github::api::{Api, Fault};
use crate::github::comment::{self, Author, Marker, Thread};
use crate::github::run::{Run, write_summary};
use crate::github::{code_scanning, suggestions};
use crate::model::finding::Severity;
use crate::model::report::Report;
use crate::model::snapshot;
use crate::show::{annotations, markdown, sarif};
use crate::util::environment::variable;
use crate::util::text::{printable, regex};
use crate::util::{files, json, limits};
use anyhow::{Context, Result, bail};

#[derive(clap::Args)]
#[command(after_help = "The token is read from GITHUB_TOKEN or GH_TOKEN.")]
pub struct Args {
    /// A report written with --json or --output json=FILE
    #[arg(value_name = "REPORT.json")]
    report: PathBuf,
    /// The repository [default: GITHUB_REPOSITORY]
    #[arg(long, value_name = "OWNER/NAME")]
    repo: Option<String>,
    /// The pull request [default: that of the workflow's event]
    #[arg(long, value_name = "NUMBER")]
    pr: Option<u64>,
    /// Post only if the pull request's head is this commit [default: that of a workflow_run event]
    #[arg(long, value_name = "SHA")]
    head_sha: Option<String>,
    /// Tells this server's comment and SARIF from those of others in the repository
    #[arg(long, value_name = "NAME")]
    id: Option<String>,
    /// Edit only this login's comment [default: the token's user, or any bot for an App's token]
    #[arg(long, value_name = "LOGIN")]
    author: Option<String>,
    /// Start a comment only if the gate fails or something changed; still update an old one
    #[arg(long)]
    only_news: bool,
    /// Post no comment
    #[arg(long)]
    no_comment: bool,
    /// Write no job summary
    #[arg(long)]
    no_summary: bool,
    /// Upload the findings to code scanning
    #[arg(long)]
    sarif: bool,
}

pub async fn run(args: Args) -> Result<Exit> {
    let report = read(&args.report)?;
    let run = Run::from_environment()?;
    let repository = args.repo.clone().or_else(|| variable("GITHUB_REPOSITORY"));
    if repository.as_ref().is_some_and(|name| !regex!(r"(?a)^[\w.-]+/[\w.-]+$").is_match(name)) {
        bail!("the repository must be given as OWNER/NAME");
    }
    let files_url = run.files_url(repository.as_deref(), args.head_sha.as_deref());
    if let Some(Err(error)) = (!args.no_summary).then(|| write_summary(&report, files_url.clone()))
    {
        warn(&format!("the job summary was not written: {error}"));
    }
    if args.no_comment && !args.sarif {
        return Ok(Exit::Passed);
    }
    let repository = repository.context("name the repository with --repo or GITHUB_REPOSITORY")?;
    let token = variable("GITHUB_TOKEN").or_else(|| variable("GH_TOKEN"));
    let token = token.context("set GITHUB_TOKEN to a token that may write to pull requests")?;
    let base = variable("GITHUB_API_URL").unwrap_or("https://api.github.com".into());
    let api = Api::new(&base, &token, &repository)?;

    let pull = match run.pull_request(&api, args.pr, args.head_sha.as_deref()).await {
        Ok(pull) => pull,
        Err(fault) => {
            return Ok(tell("look up the pull request", "pull-requests: read", Err(fault)));
        }
    };
    let mut exits = Vec::new();
    match pull {
        _ if args.no_comment => {}
        None => log::info!(
            "mcpcheck: no open pull request has this commit as its head, so no comment was posted",
        ),
        Some(pull) => {
            let view = markdown::Options { verbose: false, files_url, limit: Some(comment::LIMIT) };
            let marker = Marker::new(&report, args.id.as_deref());
            let author = args.author.clone().map(Author::Login);
            let mut thread = Thread { api: &api, pull, marker, author };
            let may_create = !args.only_news || has_news(&report);
            let outcome = thread.publish(&markdown::render(&report, &view), may_create).await;
            exits.push(tell("post the comment", "pull-requests: write", outcome));
            match suggestions::publish(&api, pull, &report).await {
                Ok(Some(done)) => log::info!("mcpcheck: {done}"),
                Ok(None) | Err(Fault::Denied(_)) => {}
                Err(fault) => warn(&format!("no fixes were suggested: {fault}")),
            }
        }
    }
    if args.sarif && !sarif::is_complete(&report) {
        warn(
            "the server could not be audited, so no SARIF was uploaded: it would close every alert",
        );
    } else if args.sarif {
        // A fork's report may speak only of its own pull request, never of the default branch.
        let destination = match args.head_sha.as_deref().or(run.audited_commit()) {
            Some(commit) => pull.map(|pull| (format!("refs/pull/{pull}/head"), commit.to_owned())),
            None => {
                Some(variable("GITHUB_REF").zip(variable("GITHUB_SHA")).context(
                    "--sarif: set GITHUB_REF and GITHUB_SHA, or give --pr and --head-sha",
                )?)
            }
        };
        if let Some((reference, commit)) = destination {
            let sarif = sarif::render(&report, args.id.as_deref());
            let outcome = code_scanning::upload(&api, &sarif, &reference, &commit).await;
            let permission = "security-events: write, and code scanning turned on";
            exits.push(tell("upload SARIF", permission, outcome));
        }
    }
    Ok(if exits.contains(&Exit::Failed) { Exit::Failed } else { Exit::Passed })
}

fn read(path: &Path) -> Result<Report> {
    let text = files::read_text(path)?;
    if json::count_values(text.as_bytes()) > limits::VALUES {
        bail!("{} is too large to be a report", path.display());
    }
    let document: serde_json::Value =
        serde_json::from_str(&text).context(format!("{} is not valid JSON", path.display()))?;
    snapshot::check_version(&document).with_context(|| path.display().to_string())?;
    serde_path_to_error::deserialize(document)
        .context(format!("{} is not a report from --json", path.display()))
}

fn has_news(report: &Report) -> bool {
    let (gate, comparison) = (&report.gate, report.comparison.as_ref());
    let has_changed =
        comparison.is_some_and(|own| !own.changes.is_empty() || !own.fixed.is_empty());
    !gate.passed || !gate.caveats.is_empty() || has_changed || !report.news().is_empty()
}

/// Says how an action went. A token that may not write is no failure: forks always have one.
fn tell(action: &str, permission: &str, outcome: Result<&str, Fault>) -> Exit {
    match outcome {
        Ok(done) => log::info!("mcpcheck: {done}"),
        Err(Fault::Denied(reason)) => warn(&format!(
            "the token may not {action} ({reason}). It needs {permission}; a fork's token is read-only. The job summary has the report."
        )),
        Err(fault) => {
            log::error!("could not {action}: {fault}");
            return Exit::Failed;
        }
    }
    Exit::Passed
}

fn warn(message: &str) {
    log::warn!("{message}");
    if variable("GITHUB_ACTIONS").is_some() {
        let annotation = annotations::command(Severity::Warn, "publish", None, &printable(message));
        let _ = console::print(&annotation);
    }
}
