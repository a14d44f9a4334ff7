//! Task generation (`eval --write-tasks`): an LLM drafts a task for each tool that has none, and the
//! tasks are added to the config.

use std::path::Path;

use anyhow::{Context, Result};

use super::options::AuditOptions;
use super::server::examine;
use super::settings;
use crate::eval::drafts::{self, Pair};
use crate::eval::llm::{KEY, Llm, LlmOptions};
use crate::gather::launch::describe_failure;
use crate::judge::facts::ranking;
use crate::model::config::{Config, FILE_NAME};
use crate::util::files;
use crate::util::secrets::Secrets;
use crate::util::text::{code, plural, printable, some_of};

/// How many tasks one run drafts. Another run goes on with the tools that still have none.
const MAX_DRAFTS: usize = 30;

pub enum Drafted {
    /// With what to tell the user.
    Written(String),
    NoneNeeded {
        has_tasks: bool,
    },
    /// The reason has been logged.
    Failed,
}

pub async fn write(args: &AuditOptions, llm: &LlmOptions) -> Result<Drafted> {
    let path = args.report.config.as_deref().unwrap_or(Path::new(FILE_NAME));
    let config = if path.exists() { settings::config(Some(path))? } else { Config::at(path) };
    let llm = Llm::open(llm)?.context(format!("--write-tasks needs a key in {KEY}"))?;
    if let Some(build) = settings::build(args, &config, false) {
        let secrets = Secrets::from_environment();
        build.run("the server").await.map_err(|failure| describe_failure(&failure, &secrets))?;
    }
    let mut spec = settings::spec(args, &config)?;
    spec.options.probes = false;
    let evidence = examine(&spec, &args.auth, args.indicator).await?;
    if !evidence.has_listing() {
        log::error!(
            "no tasks were written, because the server's tools could not be listed. An audit says why",
        );
        return Ok(Drafted::Failed);
    }
    let (catalog, tasks) = (evidence.catalog.redacted(&evidence.secrets), config.tasks());
    let mut pairs = ranking::rivals(&catalog);
    pairs.retain(|(tool, _)| {
        !tasks.iter().any(|task| task.tools().iter().any(|own| own == tool.name()))
    });
    let left = pairs.split_off(pairs.len().min(MAX_DRAFTS)).len();
    if pairs.is_empty() {
        log::info!("No task was written: the server has no tool without one.");
        return Ok(Drafted::NoneNeeded { has_tasks: !tasks.is_empty() });
    }
    llm.announce(pairs.len(), "one for each tool without a task")?;
    let drafted =
        drafts::write(&llm, &catalog, &pairs, &args.indicator.open_with(&evidence.secrets)).await;
    let report = |error| {
        log::error!("no tasks were written, because the model could not be asked: {error:#}")
    };
    let Ok(requests) = drafted.map_err(report) else { return Ok(Drafted::Failed) };
    let drafts = || pairs.iter().zip(&requests);
    let missing: Vec<_> =
        drafts().filter(|(_, own)| own.is_none()).map(|(pair, _)| pair.0.name()).collect();
    if !missing.is_empty() {
        log::warn!(
            "the model wrote no usable request for {} in {} tries",
            some_of(&missing, 5),
            drafts::TRIES
        );
    }
    let tables: Vec<_> =
        drafts().filter_map(|(pair, request)| Some(table(pair, request.as_ref()?))).collect();
    if tables.is_empty() {
        return Ok(Drafted::Failed);
    }
    // A new config names its server, unless that would write down a secret or a path from elsewhere.
    let typed = &spec.typed;
    let names_target = !path.exists()
        && config.origin.folder() == Path::new(".")
        && evidence.secrets.redact_all(typed) == *typed;
    append(path, names_target.then_some(typed), &tables)?;
    let more = format!(" Run this again for the other {}.", plural(left, "tool"));
    let more = if left > 0 { &more } else { "" };
    let next = "Read them, correct what is wrong, then run the same command without --write-tasks.";
    let tasks = plural(tables.len(), "task");
    Ok(Drafted::Written(format!("Wrote {tasks} to {}. {next}{more}\n", path.display())))
}

fn table((tool, rival): &Pair, request: &str) -> String {
    let note = rival
        .map(|rival| format!("# Easiest to confuse with {}.\n", printable(&code(rival.name()))));
    let [request, tool] = [request, tool.name()].map(toml::Value::from);
    format!("{}[[task]]\nrequest = {request}\ntool = {tool}\n", note.unwrap_or_default())
}

/// Adds to the end of the config, and leaves the rest of it as it is.
fn append(path: &Path, target: Option<&String>, tables: &[String]) -> Result<()> {
    let old = if path.exists() { files::read_text(path)? } else { String::new() };
    let target = target.map(|target| format!("target = {}\n", toml::Value::from(target.as_str())));
    let gap = ["\n\n", "\n", ""][if old.is_empty() { 2 } else { usize::from(old.ends_with('\n')) }];
    let added =
        gap.to_owned() + &target.iter().chain(tables).cloned().collect::<Vec<_>>().join("\n");
    let text =
        old.clone() + &if old.contains("\r\n") { added.replace('\n', "\r\n") } else { added };
    settings::parse_config(path, text.clone())
        .context("the tasks cannot be added to this config")?;
    files::write(path, &text)
}
