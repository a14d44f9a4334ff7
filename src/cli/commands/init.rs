//! `mcpcheck init`: writes a config and a workflow for this repository's servers.

use std::time::Duration;

use anyhow::Result;

use crate::cli::args::copy;
use crate::cli::console;
use crate::cli::exit::Exit;
use crate::init::{self, InitOptions};
use crate::model::config::duration;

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
    /// Save the chains of calls that worked as scenarios in the config
    #[arg(long, conflicts_with = "no_verify")]
    scenarios: bool,
    #[command(flatten)]
    sandbox: crate::cli::args::SandboxArgs,
    /// Where the workflow gets the Action from
    #[arg(long, value_name = "OWNER/REPO@REF", default_value_t = default_action())]
    action: String,
}

/// The command that makes a release sets the address and the version, and tags them, in one step.
fn default_action() -> String {
    let repository = env!("CARGO_PKG_REPOSITORY").trim_start_matches("https://github.com/");
    let is_released = !repository.starts_with("OWNER/");
    format!(
        "{repository}@{}",
        if is_released { concat!("v", env!("CARGO_PKG_VERSION")) } else { "main" }
    )
}

pub fn run(args: &Args) -> Result<Exit> {
    let options = copy!(args => InitOptions {
        target, build, start, env, startup_timeout, no_verify, scenarios, action;
        sandbox: args.sandbox.mode, indicator: console::SPINNER, print: console::print
    });
    let runtime = tokio::runtime::Handle::current();
    let is_done = tokio::task::block_in_place(|| runtime.block_on(init::set_up(&options)))?;
    Ok(if is_done { Exit::Passed } else { Exit::Failed })
}
