//! `mcpcheck doctor`: checks the servers in the configs of the user's MCP clients.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::cli::exit::Exit;
use crate::cli::watch::{self, Last};
use crate::cli::{console, output};
use crate::doctor::check::Check;
use crate::doctor::fleet::{self, Plan};
use crate::doctor::pins::{self, Pins};
use crate::doctor::report::{Checked, Checkup, Status};
use crate::doctor::terminal;
use crate::gather::client_config::discover::{self, ConfigFile};
use crate::gather::client_config::{self, Configured};
use crate::gather::source::tree::Tree;
use crate::gather::{Options, sandbox};
use crate::model::config::duration;
use crate::model::finding::FailOn;
use crate::pipeline::overwrite;
use crate::show::{self, Format, View, sarif};
use crate::util::secrets::Secrets;
use crate::util::text::{did_you_mean, printable, some_of};
use anyhow::{Context, Result, bail};

#[derive(clap::Args)]
pub struct Args {
    /// Check this config instead of looking for them, and trust it; repeatable
    #[arg(long, value_name = "FILE")]
    config: Vec<PathBuf>,
    /// Check only the servers of these names
    #[arg(long, value_name = "NAME", num_args = 1..)]
    only: Vec<String>,
    /// Report only this kind of finding; repeatable
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    check: Vec<Check>,
    /// Start nothing; check only the entries
    #[arg(long)]
    skip_probe: bool,
    /// Also call each server's tools
    #[arg(long, conflicts_with = "skip_probe")]
    probes: bool,
    #[command(flatten)]
    sandbox: crate::cli::args::SandboxArgs,
    /// How many servers run at once
    #[arg(long, short, value_name = "N", default_value = "8")]
    jobs: NonZeroUsize,
    /// How long each request may take
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "10s")]
    timeout: Duration,
    /// How long each server may take to start
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "60s")]
    startup_timeout: Duration,
    /// Fail on a finding of this severity or worse
    #[arg(long, value_name = "SEVERITY", default_value = "error")]
    fail_on: FailOn,
    /// Pin what each server lists
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = pins::FILE_NAME, conflicts_with_all = ["skip_probe", "watch"])]
    save_baseline: Option<PathBuf>,
    /// Report what differs from the pinned listings
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = pins::FILE_NAME, conflicts_with = "skip_probe")]
    check_baseline: Option<PathBuf>,
    /// Check only the Ith of N equal parts
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<(usize, usize)>,
    /// Join the JSON reports of shards, and start nothing
    #[arg(long, value_name = "REPORT.json", num_args = 1.., conflicts_with_all = ["config", "shard", "only", "save_baseline", "check_baseline"])]
    merge: Vec<PathBuf>,
    /// What to print: terminal, json or sarif
    #[arg(long, hide_possible_values = true)]
    format: Option<Format>,
    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Also write a format to a file; repeatable
    #[arg(long = "output", value_name = "FORMAT=FILE", value_parser = crate::cli::args::output)]
    files: Vec<(Format, PathBuf)>,
    /// Print only the servers with errors, and ask nothing
    #[arg(long, short)]
    quiet: bool,
    /// Show every finding
    #[arg(long, short, conflicts_with = "quiet")]
    verbose: bool,
    #[command(flatten)]
    watch: watch::Args,
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let parts =
        text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    parts
        .filter(|(index, count)| (1..=*count).contains(index))
        .ok_or("expected I/N with I from 1 to N, such as 2/4")
}

pub async fn run(args: Args) -> Result<Exit> {
    let mut formats = args.files.iter().map(|(format, _)| format).chain(&args.format);
    if formats.any(|format| ![Format::Terminal, Format::Json, Format::Sarif].contains(format)) {
        bail!("doctor's formats are terminal, json and sarif");
    }
    overwrite::check_reports(&Vec::from_iter(args.files.iter().map(|(_, path)| path.clone())))?;
    if args.quiet {
        console::hush();
    }
    // The user's yes holds for the entries as they were shown, and not for later edits.
    let mut approved = Vec::new();
    let round = async |last: &mut Last| round(&args, &mut approved, last).await;
    args.watch.run(Duration::from_secs(30), round).await
}

async fn round(args: &Args, approved: &mut Vec<String>, last: &mut Last) -> Result<Exit> {
    let (servers, is_named_file_broken) = match &args.merge[..] {
        [] => examine(args, approved).await?,
        shards => (Checkup::merge(shards)?, false),
    };
    let checkup = Checkup::new(servers, &args.check, args.shard.is_none());
    let state = checkup.servers.iter().map(|own| (&own.name, &own.not_started, &own.digest));
    let findings = checkup.servers.iter().flat_map(|server| &server.findings);
    if last.differs(&format!("{:?}", Vec::from_iter(state)), findings) {
        write_outputs(&checkup, args)?;
    }
    let has_failed = |server: &Checked| {
        server.status != Status::Disabled
            && server.findings.iter().any(|finding| args.fail_on.includes(finding.level()))
    };
    Ok(match () {
        () if is_named_file_broken => Exit::BadInput,
        () if checkup.servers.iter().any(has_failed) => Exit::Failed,
        () if checkup.servers.is_empty() && args.shard.is_none() => Exit::NothingToCheck,
        () => Exit::Passed,
    })
}

/// The results, and whether a config that the user named could not be read.
async fn examine(args: &Args, approved: &mut Vec<String>) -> Result<(Vec<Checked>, bool)> {
    let mut servers = select(args)?;
    let is_named_file_broken =
        !args.config.is_empty() && servers.iter().any(|server| server.is_unreadable);
    let starts_servers = !args.skip_probe
        && (args.check.is_empty() || args.check.iter().any(|check| check.needs_server()));
    if starts_servers && !servers.is_empty() {
        ask_for_trust(&mut servers, approved);
    }
    let plan = Plan {
        options: Options {
            timeout: args.timeout,
            startup_timeout: args.startup_timeout,
            probes: args.probes || args.check.contains(&Check::Probes),
            sandbox: sandbox::Settings {
                mode: args.sandbox.mode.unwrap_or_default(),
                ..Default::default()
            },
            ..Options::default()
        },
        jobs: args.jobs.get(),
        starts_servers,
        pins: args.check_baseline.as_deref().map(Pins::read).transpose()?,
        keeps_listings: args.save_baseline.is_some(),
        progress: console::SPINNER.open(Secrets::default),
    };
    let (checked, listings): (Vec<_>, Vec<_>) =
        fleet::check(servers, plan).await.into_iter().unzip();
    if let Some(path) = &args.save_baseline {
        let names = checked.iter().map(|server| server.name.clone());
        let listings: Vec<_> =
            names.zip(listings).filter_map(|(name, own)| Some((name, own?))).collect();
        let count = listings.len();
        Pins::save(path, listings)?;
        log::info!("Pinned {count} of {} servers in {}", checked.len(), path.display());
    }
    Ok((checked, is_named_file_broken))
}

fn select(args: &Args) -> Result<Vec<Configured>> {
    let here = std::env::current_dir().context("the working directory")?;
    let named = args.config.iter().map(|path| ConfigFile::named(path.clone(), false));
    let places = if args.config.is_empty() { discover::candidates(&here) } else { named.collect() };
    let written = args.files.iter().map(|(_, path)| path).chain(&args.save_baseline);
    let written: Vec<_> = written.filter_map(|path| path.canonicalize().ok()).collect();
    let mut present = Vec::new();
    for place in places {
        let is_there = place.path.is_file() || !args.config.is_empty() && place.path.exists();
        log::debug!("{} {}", if is_there { "reading" } else { "no file" }, place.path.display());
        if place.path.canonicalize().is_ok_and(|path| written.contains(&path)) {
            bail!("{} is a client's config, which mcpcheck never writes to", place.path.display());
        } else if is_there {
            present.push(place);
        } else if !args.config.is_empty() {
            bail!("there is no file {}", place.path.display());
        }
    }
    let mut servers = client_config::read(&present, &here, true);
    let names = || servers.iter().map(|server| server.setup.name.as_str());
    if let Some(name) = args.only.iter().find(|name| {
        !names().any(|known| known == *name) && !servers.iter().any(|server| server.is_about_file)
    }) {
        bail!("no config has a server named `{name}`.{}", did_you_mean(name, names()));
    }
    servers.retain(|server| {
        args.only.is_empty() || args.only.contains(&server.setup.name) || server.is_about_file
    });
    let (index, count) = args.shard.unwrap_or((1, 1));
    Ok(servers.into_iter().skip(index - 1).step_by(count).collect())
}

fn ask_for_trust(servers: &mut [Configured], approved: &mut Vec<String>) {
    let line = |server: &Configured| {
        let spec = fleet::spec_of(&server.setup, &Options::default());
        let names = spec.options.env.iter().chain(&spec.options.headers).map(|(name, _)| name);
        let names = some_of(names, usize::MAX);
        let given = if names.is_empty() { names } else { format!(" (with {names})") };
        format!("  {}\n", printable(&format!("{}: {}{given}", server.setup.name, spec.label())))
    };
    for group in servers.chunk_by_mut(|a, b| a.path == b.path) {
        let asked = group.iter().filter(|server| server.is_untrusted && !server.setup.is_disabled);
        let lines: String = asked.map(line).collect();
        let content = format!("{:?}", group.iter().map(|server| &server.setup).collect::<Vec<_>>());
        let question = format!(
            "{} came with this folder, and would run:\n{lines}Start these servers? [y/N]",
            group[0].path.display()
        );
        if !lines.is_empty() && (approved.contains(&content) || console::confirm(&question)) {
            approved.retain(|known| *known != content);
            approved.push(content);
            group.iter_mut().for_each(|server| server.is_untrusted = false);
        }
    }
}

fn write_outputs(checkup: &Checkup, args: &Args) -> Result<()> {
    if checkup.servers.is_empty() && args.shard.is_none() && !args.quiet {
        log::info!(
            "No MCP servers are configured. --debug shows where mcpcheck looked, and --config FILE names a config.",
        );
    }
    let view = View { verbose: args.verbose, width: console::width() };
    let render = |format| match format {
        Format::Json => show::to_json(checkup),
        Format::Sarif => {
            let mut findings = checkup.findings();
            for at in findings.iter_mut().filter_map(|finding| finding.location.as_mut()) {
                at.file = for_sarif(&at.file);
            }
            sarif::of_findings(&findings, None, "doctor")
        }
        _ if checkup.servers.is_empty() => String::new(),
        _ => terminal::render(checkup, view, args.quiet),
    };
    let format = args.format.or(args.json.then_some(Format::Json)).unwrap_or_default();
    output::emit(format, &args.files, render).into_iter().collect()
}

/// A config's path relative to the repository if it is inside, and else as a `file:` URL.
fn for_sarif(config: &str) -> String {
    let inside = Tree::at(Path::new(".")).ok().and_then(|tree| tree.name_of(config.as_ref()));
    let url = || url::Url::from_file_path(std::path::absolute(config).ok()?).ok().map(String::from);
    inside.or_else(url).unwrap_or_else(|| config.to_owned())
}
