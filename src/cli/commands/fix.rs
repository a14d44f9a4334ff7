//! `mcpcheck fix`: edits the source where a finding's fix is certain.

use std::path::PathBuf;

use anyhow::Result;

use crate::cli::args::{AuthArgs, LlmArgs, ServerArgs};
use crate::cli::exit::Exit;
use crate::cli::{console, signals};
use crate::judge::score::grade;
use crate::pipeline::fix::{Fix, Project};
use crate::pipeline::options::{AuditOptions, BaseOptions, ReportOptions, TargetWords};
use crate::util::text::{plural, printable};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  mcpcheck fix --write --build 'npm run build' --test 'npm test' -- node dist/index.js\n\nWith --model, it also drafts descriptions, and sends that model the tools' code."
)]
pub struct Args {
    /// A script, a quoted command, or a URL with --start [default: the config's target]
    target: Vec<String>,
    /// The server's command and its arguments
    #[arg(last = true, value_name = "COMMAND")]
    words: Vec<String>,
    /// Make the edits, audit again, and keep those that did their job and nothing else
    #[arg(long)]
    write: bool,
    /// The shell command that builds the server [default: the config's]
    #[arg(long, value_name = "CMD")]
    build: Option<String>,
    /// A shell command that must still pass after the edits
    #[arg(long, value_name = "CMD", requires = "write")]
    test: Option<String>,
    /// The command that serves the target's URL
    #[arg(long, value_name = "CMD")]
    start: Option<String>,
    /// The config [default: mcpcheck.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The server's source [default: the working directory]
    #[arg(long, value_name = "DIR")]
    source: Option<PathBuf>,
    #[command(flatten)]
    server: ServerArgs,
    #[command(flatten)]
    auth: AuthArgs,
    #[command(flatten)]
    llm: LlmArgs,
}

pub async fn run(args: Args) -> Result<Exit> {
    let options = AuditOptions {
        target: TargetWords { target: args.target, command: args.words },
        server: args.server.options(),
        auth: args.auth.options(),
        base: BaseOptions { start: args.start, build: args.build, ..Default::default() },
        report: ReportOptions { config: args.config, source: args.source, ..Default::default() },
        llm: args.llm.options(),
        indicator: console::SPINNER,
        interrupt: Some(signals::INTERRUPT.clone()),
        ..AuditOptions::default()
    };
    let mut project = match Project::audit(&options).await? {
        Ok(project) => project,
        Err(reason) => {
            log::error!("nothing was fixed: {reason}");
            return Ok(Exit::Failed);
        }
    };
    let mut lines = Vec::new();
    let mut list = |heading: &str, items: Vec<String>| {
        lines.extend((!items.is_empty()).then(|| format!("{heading}:")));
        lines.extend(items.iter().take(20).map(|item| format!("  {item}")));
        lines.extend((items.len() > 20).then(|| format!("  and {} more", items.len() - 20)));
    };
    let named = |fixes: &[Fix]| fixes.iter().map(|fix| fix.remedy.to_string()).collect();
    let score = |score: u8| format!("{} {score}", grade(score));
    list(
        "To do by hand, as the code is not in a form that can be edited safely",
        project.by_hand.iter().map(ToString::to_string).collect(),
    );
    let before = score(project.before.report.overall);
    let closing = if project.fixes.is_empty() {
        format!("There is nothing certain to edit. The grade is {before}.")
    } else if args.write {
        let verdict = project.write(args.test.as_deref()).await?;
        console::print(&verdict.diff)?;
        list("Kept", named(&verdict.kept));
        list(
            "Taken back",
            verdict
                .dropped
                .iter()
                .map(|(remedy, reason)| format!("{remedy}, because {reason}"))
                .collect(),
        );
        verdict
            .not_compared
            .iter()
            .for_each(|reason| log::warn!("the tools' behaviour was not compared: {reason}"));
        match verdict.score {
            Some(after) => format!(
                "Kept {} of {}. The grade went from {before} to {}.",
                verdict.kept.len(),
                plural(project.fixes.len(), "edit"),
                score(after)
            ),
            None => "No edit was kept. If the server runs from a build, give --build.".into(),
        }
    } else {
        console::print(
            &project.patches(&project.fixes).iter().map(|patch| patch.diff()).collect::<String>(),
        )?;
        list("Would edit", named(&project.fixes));
        format!(
            "Nothing was written. --write makes {}, and checks the result.",
            plural(project.fixes.len(), "edit")
        )
    };
    // The diff alone is on stdout, so that `git apply` can read it.
    lines.iter().chain([&closing]).for_each(|line| log::info!("{}", printable(line)));
    Ok(Exit::Passed)
}
