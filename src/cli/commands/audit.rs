//! The audit of one server: `mcpcheck TARGET`, `demo` and `diff`.

use std::num::NonZeroUsize;
use std::time::Duration;

use crate::cli::args::{AuditArgs, DiffArgs, ReportArgs};
use crate::cli::auth::AuthArgs;
use crate::cli::base::baseline::Baseline;
use crate::cli::base::{self, Base, Side};
use crate::cli::conclusion::Conclusion;
use crate::cli::lab::{Lab, Running};
use crate::cli::watch::Last;
use crate::cli::{Exit, console, settings};
use crate::gather::stage::Stage;
use crate::gather::target::Target;
use crate::gather::{self, Options, Subject};
use crate::model::config::Config;
use crate::model::evidence::{Evidence, Failure, Stopped};
use anyhow::{Context, Result, bail};

/// With `trials`, a model tries each of the config's tasks so often.
pub async fn run(args: AuditArgs, trials: Option<NonZeroUsize>) -> Result<Exit> {
    if args.check_config {
        return super::check_config::run(&args).await;
    }
    // With --watch, the builds and the base's audit are done once.
    let mut first = None;
    let round = async |last: &mut Last| {
        audit(&args, trials, &mut first, args.watch.watch.then_some(last)).await
    };
    args.watch.run(Duration::from_secs(2), round).await
}

/// What the first round of a run leaves for the others.
struct FirstRound {
    baseline: Option<Baseline>,
}

/// The head is built and audited first, so that nothing which the base installs can help it.
async fn audit(
    args: &AuditArgs,
    trials: Option<NonZeroUsize>,
    first: &mut Option<FirstRound>,
    last: Option<&mut Last>,
) -> Result<Exit> {
    let config = settings::config(args.report.config.as_deref())?;
    let base = Base::find(args, &config)?;
    let (config, caveat) = match base.as_ref().filter(|_| args.base.config_from == Some(Side::Base))
    {
        Some(base) => base.checks_for(config),
        None => (config, None),
    };
    let mut stop = settings::stop(&args.server, &config);
    stop.interrupt = last.is_none().then(|| crate::cli::signals::INTERRUPT.clone());
    let lab = Lab::new(args, trials, &config)?;
    let gate = &args.report.gate;
    let base = base.filter(|_| gate.baseline.is_none() && !gate.no_baseline);
    if let Some(base) = base.as_ref().filter(|base| first.is_none() && base.is_run(args, &config)) {
        // A failure is reported when the base's turn comes.
        let _ = base.keep_surroundings();
    }
    let prepare = |target: Option<&Target>| {
        let has_file = gate.baseline.is_some() || config.gate.baseline.is_some();
        let mut conclusion = if base.is_some() || args.base.no_base && !has_file {
            Conclusion::against(&args.report, &config, target, None)
        } else {
            Conclusion::prepare(&args.report, &config, target)
        }?;
        conclusion.add_caveat(caveat.clone());
        if args.base.config_from == Some(Side::Base) {
            conclusion.note_config_from_base();
        }
        anyhow::Ok(conclusion)
    };
    if let Some(build) = settings::build(args, &config, base.is_some()).filter(|_| first.is_none())
        && let Err(failure) = stop.or(base::run_build("this commit", &build)).await
    {
        let evidence = Evidence { stopped: stop.reached(), ..unbuilt(args, &config, failure)? };
        return prepare(None)?.deliver(evidence, last);
    }
    let mut stage = settings::stage(args, &config)?;
    stage.subject.options.stop = stop.clone();
    let is_url = matches!(stage.subject.target, Target::Url(_));
    if base.as_ref().is_some_and(|base| base.is_run(args, &config))
        && is_url
        && stage.start.is_none()
    {
        bail!(
            "a URL is the same server for both commits. Give --start, so that each can be started, or compare with a snapshot"
        );
    }
    let mut conclusion = prepare(Some(&stage.subject.target))?;
    let tree =
        args.scan.then(|| super::scan::tree(args.report.source.as_ref(), &config)).transpose()?;
    let warm_up = async {
        if first.is_none() && !matches!(stage.subject.target, Target::Saved(_)) {
            crate::pipeline::warm_up();
        }
    };
    let (evidence, ()) = tokio::join!(biased; examine_stage(&stage, Some(&args.auth)), warm_up);
    let mut evidence = evidence?;
    if let Some(tree) = tree.filter(|_| evidence.has_listing()) {
        crate::gather::source::scan::add_to(&mut evidence, &tree);
    }
    let first = first.get_or_insert(FirstRound { baseline: None });
    let is_whole = evidence.has_listing() && evidence.stopped.is_none();
    let mut lab = lab.filter(|_| is_whole);
    if let Some(lab) = &mut lab {
        // A mistyped task should cost no calls, but it takes the base's listing to tell.
        if base.is_none() {
            lab.check_tasks(&config, &evidence.catalog, conclusion.base_catalog())?;
        }
        let has_base = base.is_some() || conclusion.base_catalog().is_some();
        lab.try_head(&stage, &evidence, has_base).await?;
    }
    if let Some(base) = base.filter(|_| first.baseline.is_none() && is_whole) {
        let baseline = base.baseline(args, &config, &stage, lab.as_mut()).await;
        // No excuse for a broken base covers one that was not given the time.
        let is_whole = matches!(baseline, Baseline::Found { caveat: None, .. });
        let interrupted = crate::cli::signals::INTERRUPT.borrow().then_some(Stopped::Interrupted);
        if let Some(stopped) = interrupted.or(stop.reached().filter(|_| !is_whole)) {
            gather::stop::note(&mut evidence, stopped);
            return conclusion.deliver(evidence, last);
        }
        first.baseline = Some(baseline);
    }
    if let Some(baseline) = first.baseline.clone() {
        conclusion.compare_with(baseline, args.base.allow_broken_base)?;
    }
    if let Some(mut lab) = lab {
        lab.check_tasks(&config, &evidence.catalog, conclusion.base_catalog())?;
        // A snapshot has no server of its own, so the head's answers its calls.
        if let Some(catalog) = conclusion.base_catalog().filter(|_| !lab.has_tried_base()) {
            lab.try_base(catalog, &Running { stage: &stage, tools: &evidence.catalog.tools }).await;
        }
        lab.finish(&stage, &mut evidence).await;
    }
    conclusion.deliver(evidence, last)
}

/// The evidence of a failed build, after which the target's file may not be there.
fn unbuilt(args: &AuditArgs, config: &Config, failure: Failure) -> Result<Evidence> {
    if let Ok(stage) = settings::stage(args, config) {
        return Ok(stage.failed(failure));
    }
    let configured = config.target.as_ref().map(|words| settings::spelling(words.get_ref()));
    let typed = settings::Named::by(args).typed().or(configured).unwrap_or_default();
    let target = Target::Command(gather::target::split(&typed).unwrap_or_default());
    Ok(gather::stage::failed(
        &target,
        &typed,
        &settings::options(&args.server, config, false)?,
        failure,
    ))
}

/// Starts the server if it is behind a URL, gathers its evidence, and stops it.
pub async fn examine_stage(stage: &Stage, auth: Option<&AuthArgs>) -> Result<Evidence> {
    let stop = &stage.subject.options.stop;
    let job = match stage.start().await {
        Ok(job) => job,
        Err(failure) => return Ok(Evidence { stopped: stop.reached(), ..stage.failed(failure) }),
    };
    let mut subject = stage.subject.clone();
    if let Some(auth) = auth {
        auth.apply(&mut subject).await?;
    }
    let mut evidence = examine(&subject).await?;
    evidence.secrets.add_command(stage.start.as_deref().unwrap_or_default());
    if let Some(job) = job {
        job.stop().await;
    }
    Ok(evidence)
}

pub fn demo_server() -> Result<Target> {
    let program = std::env::current_exe().context("cannot find mcpcheck's own program")?;
    Ok(Target::Command(vec![program.display().to_string(), "demo-server".into()]))
}

pub async fn demo(args: ReportArgs) -> Result<Exit> {
    let target = demo_server()?;
    let config = args
        .config
        .as_deref()
        .map_or(Ok(Config::default()), |path| settings::config(Some(path)))?;
    let conclusion = Conclusion::prepare(&args, &config, None)?;
    conclusion.deliver(
        examine(&Subject { target, typed: "demo".into(), options: Options::default() }).await?,
        None,
    )
}

pub async fn diff(mut args: DiffArgs) -> Result<Exit> {
    if args.report.gate.baseline.replace(args.base).is_some() {
        bail!("diff takes its baseline as BASE, not with --baseline");
    }
    let config = settings::config(args.report.config.as_deref())?;
    let subject = Subject {
        typed: args.head.display().to_string(),
        target: Target::Saved(args.head),
        options: Options::default(),
    };
    Conclusion::prepare(&args.report, &config, Some(&subject.target))?
        .deliver(examine(&subject).await?, None)
}

pub async fn examine(subject: &Subject) -> Result<Evidence> {
    let Subject { target, options, .. } = subject.clone();
    let spinner = console::Spinner::hiding(move || options.secrets(&target));
    gather::gather(subject, &spinner.progress).await
}
