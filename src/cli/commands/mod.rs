//! The commands, with one file for each.

mod audit;
mod call;
mod doctor;
mod eval;
mod explain;
mod fix;
mod init;
mod publish;
mod record;
mod scan;
mod serve;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use super::args::{AuditArgs, DiffArgs, ReportArgs};
use super::exit::Exit;

const AFTER_HELP: &str = "\
Examples:
  mcpcheck demo
  mcpcheck ./server.py
  mcpcheck -- npx -y @modelcontextprotocol/server-filesystem .
  mcpcheck ./server.py --base main
  mcpcheck http://localhost:3000/mcp --min-score 80

Exit codes: 0 passed; 1 a gate failed or the server could not be audited;
2 bad usage, config or input file; 3 nothing to check.";

/// Tells you what will go wrong for an AI agent that uses your MCP server
#[derive(Parser)]
#[command(name = "mcpcheck", version, args_conflicts_with_subcommands = true, args_override_self = true, after_help = AFTER_HELP, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Log each launch, request and step to stderr
    #[arg(long, global = true)]
    pub debug: bool,
    #[command(flatten)]
    pub audit: AuditArgs,
}

#[derive(Subcommand)]
pub enum Command {
    /// Audit the built-in example server
    Demo(ReportArgs),
    /// Call one tool, print its result and check it
    Call(call::Args),
    /// Let a model use the tools for the config's tasks
    Eval(Box<eval::Args>),
    /// Save the backend's real replies, for later audits
    Record(record::Args),
    /// Edit the source where a finding's fix is certain
    Fix(Box<fix::Args>),
    /// Compare two saved files
    Diff(DiffArgs),
    /// Post a saved report to GitHub; starts no server
    Publish(publish::Args),
    /// Check the servers in your MCP clients' configs
    Doctor(doctor::Args),
    /// Check a server's source without running it
    Scan(scan::Args),
    /// List the rules, or explain one
    Explain(explain::Args),
    /// Build and try this repository's servers, then write a config and a workflow
    Init(init::Args),
    /// Offer mcpcheck itself as an MCP server, on stdio
    Serve(serve::Args),
    /// Print the JSON Schema of the report or of the config
    Schema { format: explain::Schema },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, in roff
    Man,
    #[command(hide = true)]
    DemoServer,
    /// Print what the reading model is told of a saved listing, for bench/reading
    #[command(hide = true)]
    Features { listing: std::path::PathBuf },
}

pub async fn run(cli: Cli) -> Result<Exit> {
    match cli.command {
        None => audit::run(&cli.audit, 0).await,
        Some(Command::Eval(args)) => eval::run(*args).await,
        Some(Command::Demo(args)) => audit::demo(args).await,
        Some(Command::Call(args)) => call::run(args).await,
        Some(Command::Record(args)) => record::run(args).await,
        Some(Command::Fix(args)) => fix::run(*args).await,
        Some(Command::Diff(args)) => audit::diff(args).await,
        Some(Command::Publish(args)) => publish::run(args).await,
        Some(Command::Doctor(args)) => doctor::run(args).await,
        Some(Command::Scan(args)) => scan::run(&args),
        Some(Command::Serve(args)) => serve::run(args).await,
        Some(Command::Explain(args)) => explain::run(&args),
        Some(Command::Init(args)) => init::run(&args),
        Some(Command::Schema { format }) => explain::schema(format),
        Some(Command::Completions { shell }) => explain::completions(Cli::command(), shell),
        Some(Command::Features { listing }) => explain::features(&listing),
        Some(Command::Man) => explain::man(Cli::command()),
        Some(Command::DemoServer) => crate::serve::demo::serve().await.map(|()| Exit::Passed),
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    /// clap checks a command's options only when it is run, and only in a debug build.
    #[test]
    fn the_options_of_every_command_agree() {
        super::Cli::command().debug_assert();
    }
}
