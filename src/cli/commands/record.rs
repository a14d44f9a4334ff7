//! `mcpcheck record`: saves the backend's real replies, for later audits.

use std::path::PathBuf;

use anyhow::Result;

use crate::cli::args::{AuthArgs, ServerArgs};
use crate::cli::exit::Exit;
use crate::cli::{console, signals};
use crate::pipeline::options::{AuditOptions, BaseOptions, ReportOptions, TargetWords};
use crate::pipeline::record::{self, Recorded};
use crate::util::text::{plural, printable, some_of};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  mcpcheck record --env SHOP_TOKEN -- node dist/index.js\n\nIt writes the file that --recording or the config names, or else mcpcheck.har."
)]
pub struct Args {
    /// A script, a quoted command, or a URL with --start [default: the config's target]
    target: Vec<String>,
    /// The server's command and its arguments
    #[arg(last = true, value_name = "COMMAND")]
    words: Vec<String>,
    /// The command that serves the target's URL
    #[arg(long, value_name = "CMD")]
    start: Option<String>,
    /// The config [default: mcpcheck.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    server: ServerArgs,
    #[command(flatten)]
    auth: AuthArgs,
}

pub async fn run(args: Args) -> Result<Exit> {
    let options = AuditOptions {
        target: TargetWords { target: args.target, command: args.words },
        server: args.server.options(),
        auth: args.auth.options(),
        base: BaseOptions { start: args.start, ..Default::default() },
        report: ReportOptions { config: args.config, ..Default::default() },
        indicator: console::SPINNER,
        interrupt: Some(signals::INTERRUPT.clone()),
        ..AuditOptions::default()
    };
    let Recorded { path, is_configured, exchanges, called, failed } =
        match record::run(options).await? {
            Ok(recorded) => recorded,
            Err(reason) => {
                log::error!("nothing was recorded: {reason}");
                return Ok(Exit::Failed);
            }
        };
    let path = path.display();
    let mut lines = vec![format!(
        "Wrote {path}: {} from {}",
        plural(exchanges, "exchange"),
        plural(called.len(), "tool")
    )];
    lines.extend((!failed.is_empty()).then(|| {
        format!(
            "No call of {} succeeded. A [[probe]] can give a tool real arguments.",
            some_of(&failed, 8)
        )
    }));
    lines.push("Credentials are taken out, and emails and the like are replaced. The rest is real data: read the file before you commit it.".into());
    lines.extend((!is_configured).then(|| format!("Next: audit with --recording {path}, or name it as `recording` under [backend] in mcpcheck.toml")));
    console::print(&String::from_iter(lines.iter().map(|line| printable(line) + "\n")))?;
    Ok(Exit::Passed)
}
