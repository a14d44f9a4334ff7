//! The audit of one server: `mcpcheck TARGET`, `demo` and `diff`.

use std::time::Duration;

use anyhow::{Result, bail};

use crate::cli::args::{AuditArgs, DiffArgs, ReportArgs};
use crate::cli::exit::Exit;
use crate::cli::watch::Last;
use crate::cli::{console, output};
use crate::gather::target::Target;
use crate::gather::{Options, ServerSpec};
use crate::model::config::Config;
use crate::pipeline::options::AuditOptions;
use crate::pipeline::{audit, check_config, settings};
use crate::serve::demo;

/// An LLM, if one is named, tries each of the config's tasks `trials` times.
pub async fn run(args: &AuditArgs, trials: usize) -> Result<Exit> {
    let options = AuditOptions { trials, ..args.options() };
    if args.check_config {
        let Some(path) = check_config::run(&options).await? else { return Ok(Exit::Failed) };
        return console::print(&format!("{} is valid\n", path.display())).map(|()| Exit::Passed);
    }
    let mut cache = audit::Cache::default();
    let round = async |last: &mut Last| {
        let graded = audit::audit(&options, &mut cache).await?;
        output::write(&graded, &args.report.output, args.watch.watch.then_some(last))
    };
    args.watch.run(Duration::from_secs(2), round).await
}

pub async fn demo(args: ReportArgs) -> Result<Exit> {
    let config = settings::named_config(args.config.as_deref())?;
    simple(&demo::spec(Options::default())?, &args, &config).await
}

pub async fn diff(DiffArgs { base, head, mut report }: DiffArgs) -> Result<Exit> {
    if report.gate.baseline.replace(base).is_some() {
        bail!("diff takes its baseline as BASE, not with --baseline");
    }
    let typed = head.display().to_string();
    let spec = ServerSpec::new(Target::Saved(head), typed, Options::default());
    simple(&spec, &report, &settings::config(report.config.as_deref())?).await
}

async fn simple(spec: &ServerSpec, args: &ReportArgs, config: &Config) -> Result<Exit> {
    let (report, indicator) = (args.options(), console::SPINNER);
    let options = AuditOptions { report, indicator, ..AuditOptions::default() };
    output::write(&audit::simple(spec, &options, config).await?, &args.output, None)
}
