//! `mcpcheck call`: one request, its result, and what the rules say of it.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::{Map, Value};

use crate::cli::args::ServerArgs;
use crate::cli::auth::AuthArgs;
use crate::cli::{Exit, console, settings};
use crate::gather::Subject;
use crate::gather::probes::Single;
use crate::gather::target::Target;
use crate::model::catalog::List;
use crate::model::config::Config;
use crate::model::evidence::{Evidence, Variation};
use crate::model::finding::{Category, Severity};
use crate::show::call::Called;
use crate::util::text::{code, did_you_mean};
use crate::{pipeline, show};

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
    let mut subject = match &args.target[..] {
        [only] if only == "demo" && args.words.is_empty() => {
            let options = settings::options(&args.server, &config, false)?;
            Subject { target: super::audit::demo_server()?, typed: only.clone(), options }
        }
        _ => settings::subject(
            settings::Named { target: &args.target, command: &args.words },
            &args.server,
            &config,
        )?,
    };
    if matches!(subject.target, Target::Saved(_)) {
        bail!("a saved listing cannot be called. Name the server's script, command or URL");
    }
    args.auth.apply(&mut subject).await?;
    let single = Single {
        list: if args.prompt {
            List::Prompts
        } else if args.resource {
            List::Resources
        } else {
            List::Tools
        },
        name: args.tool,
        arguments: args.arguments.unwrap_or_default(),
        typed: args.arg,
        manner: args
            .twice
            .then_some(Variation::Overlap)
            .or(args.cancel.then_some(Variation::Cancel)),
    };
    (subject.options.probes, subject.options.probing.only) = (true, Some(single.clone()));
    let evidence = super::audit::examine(&subject).await?;
    refuse_if_not_called(&evidence, &single)?;
    // The config's own expectations are about other calls.
    let config = Config { probe: Vec::new(), scenario: Vec::new(), ..config };
    let outcome = pipeline::run(evidence, pipeline::Options { config, ..Default::default() });
    let evidence = &outcome.audit.evidence;
    let is_of_the_call = |finding: &&crate::judge::finding::Finding| {
        let is_of_server = finding.rule.category == Category::Protocol
            && (finding.tool.is_some() || !evidence.has_listing());
        is_of_server || finding.is_of_a_request
    };
    let findings =
        outcome.audit.findings.iter().filter(is_of_the_call).map(|finding| finding.reported(0.0));
    let called = Called::new(&single.name, evidence, findings.collect());
    console::print(&if args.json {
        show::to_json(&called)
    } else {
        called.for_terminal(console::width())
    })?;
    let has_error = called.findings.iter().any(|finding| finding.severity == Severity::Error);
    Ok(if called.worked && !has_error { Exit::Passed } else { Exit::Failed })
}

fn refuse_if_not_called(evidence: &Evidence, single: &Single) -> Result<()> {
    let (name, tools) = (&single.name, &evidence.catalog.tools);
    match tools.iter().find(|tool| tool.name() == name) {
        _ if single.list != List::Tools || !evidence.has_listing() => Ok(()),
        None => bail!(
            "the server has no tool {}.{}",
            code(name),
            did_you_mean(name, tools.iter().map(|tool| tool.name()))
        ),
        Some(tool) => match evidence.probes.skipped.get(name) {
            Some(reason)
                if crate::gather::probes::objection(tool, false)
                    != crate::gather::probes::objection(tool, true) =>
            {
                bail!(
                    "{} was not called: {reason}. Pass --allow-write to call it all the same",
                    code(name)
                )
            }
            Some(reason) => bail!("{} was not called: {reason}", code(name)),
            None => Ok(()),
        },
    }
}
