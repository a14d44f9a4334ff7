//! `mcpcheck call`: one request, its result, and what the rules say of it.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Map, Value};

use crate::cli::args::{AuthArgs, ServerArgs};
use crate::cli::console;
use crate::cli::exit::Exit;
use crate::gather::probes::Single;
use crate::model::catalog::List;
use crate::model::evidence::{Fault, Variation};
use crate::model::finding::Severity;
use crate::pipeline::options::{AuditOptions, TargetWords};
use crate::pipeline::{self, settings};
use crate::serve::demo;
use crate::show::{self, call::Called};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  mcpcheck call get_book demo --arg code=B-1\n\nExits with 1 if the call fails or a rule finds an error."
)]
pub struct Args {
    /// The tool's name
    tool: String,
    /// A script, a quoted command, a URL or `demo` [default: the config's target]
    target: Vec<String>,
    /// The server's command and its arguments
    #[arg(last = true, value_name = "COMMAND")]
    words: Vec<String>,
    /// All the arguments, as a JSON object
    #[arg(long = "args", value_name = "JSON", value_parser = object)]
    arguments: Option<Map<String, Value>>,
    /// One argument, read as the type that the schema gives it; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    arg: Vec<(String, String)>,
    /// Get the prompt of this name instead
    #[arg(long, group = "how")]
    prompt: bool,
    /// Read the resource at this address instead
    #[arg(long, group = "how")]
    resource: bool,
    /// Also make the call twice at once
    #[arg(long, group = "how")]
    twice: bool,
    /// Also make the call and cancel it
    #[arg(long, group = "how")]
    cancel: bool,
    /// With --sandbox only, fail each request: a status such as 401, not-json, empty, closed, silent or writes
    #[arg(long, value_name = "HOW", group = "how")]
    backend_fails: Option<Fault>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The config [default: mcpcheck.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    server: ServerArgs,
    #[command(flatten)]
    auth: AuthArgs,
}

fn object(text: &str) -> Result<Map<String, Value>, String> {
    serde_json::from_str(text).map_err(|error| format!("expected a JSON object: {error}"))
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.into(), value.into()))
        .ok_or("expected NAME=VALUE")
}

pub async fn run(args: Args) -> Result<Exit> {
    pipeline::warm_up();
    let config = settings::config(args.config.as_deref())?;
    let options = AuditOptions {
        target: TargetWords { target: args.target, command: args.words },
        server: args.server.options(),
        auth: args.auth.options(),
        indicator: console::SPINNER,
        ..AuditOptions::default()
    };
    let spec = match options.target.typed().filter(|_| options.target.command.is_empty()) {
        Some(name) if name == "demo" => {
            demo::spec(settings::options(&options.server, &config, false)?)?
        }
        _ => settings::named(&options.target, &options.server, &config)?,
    };
    let list = args.prompt.then_some(List::Prompts).or(args.resource.then_some(List::Resources));
    let variation = args.twice.then_some(Variation::Overlap);
    let single = Single {
        list: list.unwrap_or(List::Tools),
        name: args.tool,
        arguments: args.arguments.unwrap_or_default(),
        typed: args.arg,
        variation: variation.or(args.cancel.then_some(Variation::Cancel)),
        fault: args.backend_fails,
    };
    let (evidence, findings) = pipeline::call::run(spec, &single, &options, config).await?;
    let called = Called::new(&single.name, &evidence, findings);
    console::print(&if args.json {
        show::to_json(&called)
    } else {
        called.for_terminal(console::width())
    })?;
    let has_error = called.findings.iter().any(|finding| finding.level() == Severity::Error);
    Ok(if called.worked && !has_error { Exit::Passed } else { Exit::Failed })
}
