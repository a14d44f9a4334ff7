//! A whole audit of one server: build it, gather evidence, audit the base, run the LLM, and grade.

use anyhow::{Result, bail};

use super::base::Base;
use super::baseline::Baseline;
use super::grader::{Graded, Grader};
use super::options::AuditOptions;
use super::replays::{self, Side};
use super::server::examine;
use super::{packaged, settings};
use crate::eval::runner::EvalRunner;
use crate::gather::probes::Writes;
use crate::gather::source::scan;
use crate::gather::target::{self, Target};
use crate::gather::{self, ServerSpec};
use crate::model::config::{Config, SandboxMode};
use crate::model::evidence::{Evidence, Stopped};

/// What one audit leaves for the next of a series, so that the builds and the base run once.
#[derive(Default)]
pub struct Cache {
    is_built: bool,
    baseline: Option<Baseline>,
}

/// The head is built and audited first, so that nothing which the base installs can help it.
pub async fn audit(args: &AuditOptions, cache: &mut Cache) -> Result<Graded> {
    let config = settings::config(args.report.config.as_deref())?;
    let base = Base::find(args, &config)?;
    let (config, caveat) = match base.as_ref().filter(|_| args.base.config_from_base) {
        Some(base) => base.checks_for(config),
        None => (config, None),
    };
    if let Some(wanted) = packaged::Wanted::of(args, &config)? {
        return packaged::audit(&wanted, args, &config).await;
    }
    let mut stop = settings::stop(&args.server, &config);
    stop.interrupt = args.interrupt.clone().filter(|_| !args.is_repeated);
    let runner = |llm| EvalRunner::new(llm, args.trials, &config, &args.auth, args.indicator);
    let (eval, gate) = (args.llm.as_ref().map(runner).transpose()?, &args.report.gate);
    let base = base.filter(|_| gate.baseline.is_none() && !gate.no_baseline);
    let runs_base = base.as_ref().is_some_and(|base| base.is_run(args, &config));
    if let Some(base) = base.as_ref().filter(|_| runs_base && !cache.is_built) {
        // A failure is reported when the base's turn comes.
        let _ = base.keep_surroundings();
    }
    let grader = |target: Option<&Target>| {
        let has_file = gate.baseline.is_some() || config.gate.baseline.is_some();
        let mut grader = if base.is_some() || args.base.no_base && !has_file {
            Grader::against(&args.report, &config, target, None)
        } else {
            Grader::new(&args.report, &config, target)
        }?;
        grader.options.gate.caveats.extend(caveat.clone());
        grader.options.gate.is_config_from_base = args.base.config_from_base;
        anyhow::Ok(grader)
    };
    if let Some(build) = settings::build(args, &config, base.is_some()).filter(|_| !cache.is_built)
        && let Err(failure) = stop.or(build.run("this commit")).await
    {
        let evidence = unbuilt(args, &config)?.failed(failure);
        return Ok(grader(None)?.grade(Evidence { stopped: stop.reached(), ..evidence }));
    }
    let mut spec = settings::spec(args, &config)?;
    spec.options.stop = stop.clone();
    if runs_base && matches!(spec.target, Target::Url(_)) && spec.start.is_none() {
        bail!(
            "a URL is the same server for both commits. Give --start, so that each can be started, or compare with a snapshot"
        );
    }
    let mut grader = grader(Some(&spec.target))?;
    if runs_base {
        grader.options.gate.caveats.extend(confine_writes(&mut spec).await);
    }
    let tree =
        args.scan.then(|| settings::tree(args.report.source.as_ref(), &config)).transpose()?;
    let warm_up = async {
        if !cache.is_built && !matches!(spec.target, Target::Saved(_)) {
            super::warm_up();
        }
    };
    let (evidence, ()) = tokio::join!(biased; examine(&spec, &args.auth, args.indicator), warm_up);
    let mut evidence = evidence?;
    if let Some(tree) = tree.filter(|_| evidence.has_listing()) {
        scan::add_to(&mut evidence, &tree);
    }
    cache.is_built = true;
    let is_whole = evidence.has_listing() && evidence.stopped.is_none();
    let mut eval = eval.filter(|_| is_whole);
    if let Some(eval) = &mut eval {
        let saved = grader.options.baseline.as_ref().map(|own| &own.catalog);
        // A mistyped task should cost no calls, but it takes the base's listing to tell.
        if base.is_none() {
            eval.check_tasks(&config, &evidence.catalog, saved)?;
        }
        eval.try_head(&spec, &evidence, base.is_some() || saved.is_some()).await?;
    }
    if let Some(base) = base.filter(|_| cache.baseline.is_none() && is_whole) {
        let head = Side { spec: &spec, tools: &evidence.catalog.tools };
        let baseline = base.baseline(args, &config, head, eval.as_mut()).await;
        // --allow-broken-base does not cover a base that ran out of time.
        let is_whole = matches!(baseline, Baseline::Found { caveat: None, .. });
        let interrupted = args.interrupt.as_ref().filter(|signal| *signal.borrow());
        let stopped = interrupted.map(|_| Stopped::Interrupted);
        if let Some(stopped) = stopped.or(stop.reached().filter(|_| !is_whole)) {
            gather::stop::note(&mut evidence, stopped);
            return Ok(grader.grade(evidence));
        }
        cache.baseline = Some(baseline);
    }
    if let Some(Baseline::Found { evidence: base, .. }) =
        cache.baseline.as_mut().filter(|_| is_whole)
    {
        evidence.replays = base.replays.take();
        replay_on_head(&spec, &mut evidence).await;
    }
    if let Some(baseline) = &mut cache.baseline {
        grader.compare_with(baseline, args.base.allow_broken_base);
    }
    if let Some(mut eval) = eval {
        let base = grader.options.baseline.as_ref().map(|own| own.catalog.redacted(&own.secrets));
        eval.check_tasks(&config, &evidence.catalog, base.as_ref())?;
        // A snapshot has no server of its own, so the head's answers its calls.
        if let Some(catalog) = base.filter(|_| !eval.has_tried_base()) {
            eval.try_base(&catalog, &spec, &evidence.catalog.tools).await;
        }
        eval.finish(&spec, &mut evidence).await;
    }
    let mut graded = grader.grade(evidence);
    if let Some(Baseline::Found { evidence, .. }) = &mut cache.baseline {
        **evidence = graded.outcome.baseline.take().unwrap_or_default();
        evidence.replays = graded.outcome.audit.evidence.replays.take();
        evidence.replays.iter_mut().flatten().for_each(|replays| replays.head.clear());
    }
    Ok(graded)
}

/// Makes the calls that the base was given. The head's build has been restored by now.
async fn replay_on_head(spec: &ServerSpec, head: &mut Evidence) {
    let Some(Ok(replays)) = head.replays.take_if(|own| own.is_ok()) else { return };
    head.replays =
        Some(replays::with_head(replays, Side { spec, tools: &head.catalog.tools }).await);
    if let Some(stopped) = spec.options.stop.reached() {
        gather::stop::note(head, stopped);
    }
}

/// Whatever one commit deletes for real, the other would miss. So both write in the sandbox, if there is one.
async fn confine_writes(spec: &mut ServerSpec) -> Option<String> {
    let is_wanted = spec.options.probing.writes == Writes::All
        && spec.options.sandbox.mode == SandboxMode::Auto;
    if !is_wanted || spec.in_new_sandbox().await.is_err() {
        return None;
    }
    spec.options.probing.writes = Writes::Listed;
    Some("the commits must not share state, so only the config's own calls wrote for real. The other writes ran in the sandbox".into())
}

/// The server after a failed build, when the target's file may not be there.
fn unbuilt(args: &AuditOptions, config: &Config) -> Result<ServerSpec> {
    settings::spec(args, config).or_else(|_| {
        let typed = args.target.typed().or(settings::target_of(config)).unwrap_or_default();
        let target = Target::Command(target::split(&typed).unwrap_or_default());
        Ok(ServerSpec::new(target, typed, settings::options(&args.server, config, false)?))
    })
}

/// Audits a server that needs no build and has no base: the demo, or a saved listing.
pub async fn simple(spec: &ServerSpec, args: &AuditOptions, config: &Config) -> Result<Graded> {
    let saved = Some(&spec.target).filter(|target| matches!(target, Target::Saved(_)));
    let grader = Grader::new(&args.report, config, saved)?;
    Ok(grader.grade(examine(spec, &args.auth, args.indicator).await?))
}
