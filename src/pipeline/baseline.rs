//! The baseline that an audit is compared with: a snapshot file, the base commit's own audit, or the
//! snapshot that the base commit holds.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};

use super::base::{Base, BaseCheckout};
use super::folder_map::FolderMap;
use super::locate::SNAPSHOT;
use super::options::{AuditOptions, ReportOptions};
use super::replays::{self, Side};
use super::server::{self, listing_failure};
use super::settings;
use crate::eval::runner::EvalRunner;
use crate::gather::ServerSpec;
use crate::gather::base::witness::Witness;
use crate::gather::launch::describe_failure;
use crate::gather::source::scan;
use crate::gather::source::tree::Tree;
use crate::model::config::{Config, SandboxMode};
use crate::model::evidence::{Evidence, Replays};
use crate::model::snapshot;
use crate::util::files;

/// What came of asking the base commit for a baseline.
pub enum Baseline {
    /// With what a reviewer should know of it.
    Found { evidence: Box<Evidence>, map: Option<FolderMap>, caveat: Option<String> },
    /// The base has no snapshot, and nothing needs one. Every finding counts as new.
    Absent(String),
    /// Why the comparison cannot be made.
    Failed(String),
}

/// The snapshot file to compare with. A comparison that is asked for and cannot be made is an error.
pub fn file(args: &ReportOptions, config: &Config) -> Result<Option<PathBuf>> {
    let (gate, settings) = (&args.gate, &config.gate);
    let configured = settings::from_config(config, settings.baseline.as_ref());
    if gate.no_baseline {
        return Ok(None);
    }
    let Some(path) = gate.baseline.clone().or(configured) else {
        if settings::needs_baseline(gate, &Config::default()) {
            bail!(
                "--fail-on-change, --pinned, --max-drop and --max-token-growth need a --baseline or a --base to compare with"
            );
        } else if settings.base.is_none() && settings::needs_baseline(gate, config) {
            bail!(
                "{}: `fail-on-change`, `pinned`, `max-drop` and `max-token-growth` need a baseline. Set `base` or `baseline` under [gate], or pass --base, --baseline or --no-baseline",
                config.origin.path.display()
            );
        }
        return Ok(None);
    };
    // The run that writes the config's baseline for the first time has none to read.
    let absolute = |path: &PathBuf| std::path::absolute(path).ok();
    let is_first_save = gate.baseline.is_none()
        && !path.exists()
        && args.save.as_ref().and_then(absolute) == absolute(&path);
    Ok(Some(path).filter(|_| !is_first_save))
}

impl Base {
    /// Whether the base's server is run, or only its snapshot read.
    pub fn is_run(&self, args: &AuditOptions, config: &Config) -> bool {
        let launch = self.launch(config);
        let can_run = settings::build(args, &launch, true).is_some()
            || settings::start(args, &launch).is_some();
        args.base.base_snapshot.is_none() || can_run
    }

    /// A base that is run also gets the trials of `eval`, while it is checked out.
    pub async fn baseline(
        &self,
        args: &AuditOptions,
        config: &Config,
        head: Side<'_>,
        eval: Option<&mut EvalRunner<'_>>,
    ) -> Baseline {
        let id = self.commit.short_id();
        let saved = |evidence, caveat| Baseline::Found { evidence, map: None, caveat };
        let names = self.snapshot_names(args, config);
        let held =
            names.iter().find_map(|name| Some((name, self.commit.text(name)?.and_then(usable))));
        if self.is_run(args, config) {
            let audited = async {
                let checkout = self.check_out(args, config, head.spec).await?;
                let baseline = self.audit_checkout(&checkout, args, config, head, eval).await;
                checkout.finish(settings::build(args, config, true).as_ref()).await;
                baseline
            };
            let error = match audited.await {
                Ok(baseline) => return baseline,
                Err(error) => format!("the base ({id}) could not be audited: {error:#}"),
            };
            let Some((name, Ok(snapshot))) = held else { return Baseline::Failed(error) };
            let caveat = format!("{error}. Its {} was used instead", name.display());
            return saved(snapshot, Some(caveat));
        }
        let fault = match held {
            Some((_, Ok(snapshot))) => return saved(snapshot, None),
            Some((name, Err(error))) => {
                format!("the base's {} is broken: {error:#}", name.display())
            }
            None if names == [Path::new(SNAPSHOT)]
                && !settings::needs_baseline(&args.report.gate, config) =>
            {
                return Baseline::Absent(format!(
                    "the base has no {SNAPSHOT} and no build is given, so every finding counts as new"
                ));
            }
            None => format!("the base ({id}) has no {}", names[0].display()),
        };
        // A commit cannot break its base's snapshot, so the one that repairs it may bring its own.
        match names.iter().find_map(|name| files::read_text(name).and_then(usable).ok()) {
            Some(snapshot) => {
                let caveat =
                    format!("{fault}. This commit's own was used, so its changes are not shown");
                saved(snapshot, Some(caveat))
            }
            None => Baseline::Failed(format!("{fault}. Write it with --save")),
        }
    }

    /// Where the base may keep its snapshot. The usual name counts only if no other is given.
    fn snapshot_names(&self, args: &AuditOptions, config: &Config) -> Vec<PathBuf> {
        let configs = self.own_config().into_iter().chain([config]);
        let configured =
            configs.filter_map(|own| settings::from_config(own, own.gate.baseline.as_ref()));
        let mut names: Vec<_> = configured.collect();
        match &args.base.base_snapshot {
            Some(name) if name != Path::new(SNAPSHOT) => names.insert(0, name.clone()),
            usual => names.extend(usual.clone()),
        }
        names
    }

    /// Gathers the base's evidence, and refuses it if the head's code was opened meanwhile. An editor
    /// or an indexer may open a file too, so it takes two runs to be sure.
    async fn examine(
        &self,
        checkout: &BaseCheckout,
        spec: &ServerSpec,
        args: &AuditOptions,
    ) -> Result<Evidence> {
        let mut is_second_run = false;
        loop {
            let witness = Witness::watch(&self.commit.root, &checkout.head_files);
            let evidence = server::examine(spec, &args.auth, args.indicator).await?;
            match witness.opened() {
                None => return Ok(evidence),
                Some(file) if is_second_run => bail!(
                    "it opened {} in your working tree, so it does not run its own code. Name the server by a path in the repository, or give a --build that installs it",
                    file.display()
                ),
                Some(_) => is_second_run = true,
            }
        }
    }

    async fn audit_checkout(
        &self,
        checkout: &BaseCheckout,
        args: &AuditOptions,
        config: &Config,
        head: Side<'_>,
        eval: Option<&mut EvalRunner<'_>>,
    ) -> Result<Baseline> {
        let spec = checkout.spec.as_ref().map_err(|error| anyhow!("{error:#}"))?;
        log::info!("mcpcheck: auditing the base, {}", self.commit.short_id());
        let mut evidence = self.examine(checkout, spec, args).await?;
        if let Some(stopped) = evidence.stopped {
            bail!(stopped.reason());
        } else if let Some(failure) = listing_failure(&evidence) {
            return Err(describe_failure(failure, &evidence.secrets));
        }
        if args.scan {
            let own = settings::tree(args.report.source.as_ref(), config)?;
            let tree = Tree::at(&checkout.path(self, &own.folder)).context("its source")?;
            scan::add_to(&mut evidence, &tree);
        }
        let map = FolderMap::new(&checkout.checkout.root, &self.commit.root);
        let tools = evidence.catalog.tools.clone();
        map.apply(&mut evidence);
        if evidence.probes.were_on && spec.options.sandbox.mode != SandboxMode::Off {
            // In a series of audits, each has another head.
            let head = Some(head).filter(|_| !checkout.was_built() && !args.is_repeated);
            let replays =
                replays::with_base(&evidence, Side { spec, tools: &tools }, head, &map).await;
            let patch = self.commit.patch()?;
            evidence.replays = Some(replays.map(|own| Replays { patch, ..own }));
        }
        if let Some(eval) = eval {
            eval.try_base(&evidence.catalog.redacted(&evidence.secrets), spec, &tools).await;
        }
        Ok(Baseline::Found { evidence: evidence.into(), map: Some(map), caveat: None })
    }
}

fn usable(text: String) -> Result<Box<Evidence>> {
    let evidence = snapshot::parse(&text)?;
    if evidence.catalog.is_empty() {
        bail!("it lists nothing");
    }
    Ok(evidence.into())
}
