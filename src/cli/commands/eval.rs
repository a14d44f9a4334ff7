//! `mcpcheck eval`: an audit in which an LLM tries the config's tasks, or drafts them.

use std::num::NonZeroUsize;

use anyhow::{Result, bail};

use super::audit;
use crate::cli::args::AuditArgs;
use crate::cli::console;
use crate::cli::exit::Exit;
use crate::eval::llm::KEY;
use crate::model::config::FILE_NAME;
use crate::pipeline::settings;
use crate::pipeline::tasks::{self, Drafted};

#[derive(clap::Args)]
pub struct Args {
    /// Have the model draft a task for each tool that has none, and add them to the config
    #[arg(long)]
    write_tasks: bool,
    /// How often each task is tried
    #[arg(long, value_name = "N", default_value = "3", value_parser = trials)]
    trials: NonZeroUsize,
    #[command(flatten)]
    audit: AuditArgs,
}

fn trials(text: &str) -> Result<NonZeroUsize, &'static str> {
    let count = text.parse::<NonZeroUsize>().ok();
    count.filter(|count| count.get() <= 1_000).ok_or("expected a number from 1 to 1000")
}

pub async fn run(args: Args) -> Result<Exit> {
    let Args { write_tasks, trials, audit } = args;
    if audit.check_config {
        return audit::run(&audit, 0).await;
    }
    let options = audit.options();
    let Some(llm) = &options.llm else {
        bail!("eval needs --model NAME, and a key in {KEY} or the --model-url of a local model");
    };
    if write_tasks {
        return match tasks::write(&options, llm).await? {
            Drafted::Written(message) => console::print(&message).map(|()| Exit::Passed),
            Drafted::NoneNeeded { has_tasks: true } => Ok(Exit::Passed),
            Drafted::NoneNeeded { has_tasks: false } => Ok(Exit::NothingToCheck),
            Drafted::Failed => Ok(Exit::Failed),
        };
    }
    let config = options.report.config.as_deref();
    if !options.base.config_from_base && settings::config(config)?.tasks().is_empty() {
        log::error!(
            "there is nothing to try: {FILE_NAME} has no [[task]]. Add --write-tasks to have the model draft some"
        );
        return Ok(Exit::NothingToCheck);
    }
    audit::run(&audit, trials.get()).await
}
