//! The baseline that a base commit gives: its own audit, or the snapshot that it holds.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};

use super::{Base, Staged, describe};
use crate::cli::args::AuditArgs;
use crate::cli::commands::audit::examine_stage;
use crate::cli::lab::{Lab, Running};
use crate::cli::{console, settings};
use crate::gather::base::relocate::replace_folder;
use crate::gather::base::witness::Witness;
use crate::gather::source::scan;
use crate::gather::source::tree::Tree;
use crate::gather::stage::Stage;
use crate::model::catalog::List;
use crate::model::config::Config;
use crate::model::evidence::Evidence;
use crate::model::snapshot;
use crate::pipeline::{self, locate::SNAPSHOT};
use crate::util::files;

/// What came of asking the base for a baseline.
#[derive(Clone)]
pub enum Baseline {
    /// A snapshot's text, and what a reviewer should know of it.
    Found { snapshot: String, caveat: Option<String> },
    /// The base has no snapshot, and nothing needs one. Every finding counts as new.
    Absent(String),
    /// Why the comparison cannot be made.
    Failed(String),
}

impl Base {
    /// Whether the base's server is run, or only its snapshot read.
    pub fn is_run(&self, args: &AuditArgs, config: &Config) -> bool {
        let launch = self.launch(config);
        let can_run = settings::build(args, &launch, true).is_some()
            || settings::start(args, &launch).is_some();
        args.base.base_snapshot.is_none() || can_run
    }

    /// A base that is run also gets the trials of `lab`, while it is checked out.
    pub async fn baseline(
        &self,
        args: &AuditArgs,
        config: &Config,
        head: &Stage,
        lab: Option<&mut Lab<'_>>,
    ) -> Baseline {
        let id = self.commit.short_id();
        let names = self.snapshot_names(args, config);
        let held =
            names.iter().find_map(|name| Some((name, self.commit.text(name)?.and_then(usable))));
        if self.is_run(args, config) {
            let error = match self.audit(args, config, head, lab).await {
                Ok(snapshot) => return Baseline::Found { snapshot, caveat: None },
                Err(error) => format!("the base ({id}) could not be audited: {error:#}"),
            };
            let Some((name, Ok(snapshot))) = held else { return Baseline::Failed(error) };
            let caveat = format!("{error}. Its {} was used instead", name.display());
            return Baseline::Found { snapshot, caveat: Some(caveat) };
        }
        let fault = match held {
            Some((_, Ok(snapshot))) => return Baseline::Found { snapshot, caveat: None },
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
                Baseline::Found { snapshot, caveat: Some(caveat) }
            }
            None => Baseline::Failed(format!("{fault}. Write it with --save")),
        }
    }

    /// Where the base may keep its snapshot. The usual name counts only if no other is given.
    fn snapshot_names(&self, args: &AuditArgs, config: &Config) -> Vec<PathBuf> {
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

    async fn audit(
        &self,
        args: &AuditArgs,
        config: &Config,
        head: &Stage,
        lab: Option<&mut Lab<'_>>,
    ) -> Result<String> {
        let staged = self.stage(args, config, head).await?;
        let snapshot = self.snapshot_of(&staged, args, config, lab).await;
        staged.finish(settings::build(args, config, true).as_ref()).await;
        snapshot
    }

    /// Gathers the base's evidence, and refuses it if the head's code was opened meanwhile. An editor
    /// or an indexer may open a file too, so it takes two runs to be sure.
    async fn examine(&self, staged: &Staged, stage: &Stage, args: &AuditArgs) -> Result<Evidence> {
        let mut is_second_run = false;
        loop {
            let witness = Witness::watch(&self.commit.root, &staged.head_s_files);
            let evidence = examine_stage(stage, Some(&args.auth)).await?;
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

    async fn snapshot_of(
        &self,
        staged: &Staged,
        args: &AuditArgs,
        config: &Config,
        lab: Option<&mut Lab<'_>>,
    ) -> Result<String> {
        let stage = staged.stage.as_ref().map_err(|error| anyhow!("{error:#}"))?;
        console::note(&format!("mcpcheck: auditing the base, {}", self.commit.short_id()));
        let mut evidence = self.examine(staged, stage, args).await?;
        if let Some(stopped) = evidence.stopped {
            bail!(stopped.reason());
        }
        let live = &evidence.live;
        if let Some(failure) = live.connect_failure.as_ref().or(live.failure_of(List::Tools))
            && !evidence.has_listing()
        {
            return Err(describe(failure, &evidence.secrets));
        }
        if args.scan {
            let own = crate::cli::commands::scan::tree(args.report.source.as_ref(), config)?;
            let tree = Tree::at(&staged.path(self, &own.folder)).context("its source")?;
            scan::add_to(&mut evidence, &tree);
        }
        let options = pipeline::Options { config: config.clone(), ..Default::default() };
        let audit = pipeline::run(evidence, options).audit;
        // A server that names its own folder has not changed by being run in another.
        let [from, to] = [&staged.checkout.root, &self.commit.root].map(|root| in_json(root));
        let text = replace_folder(&audit.full_snapshot(), &from, &to);
        if let Some(lab) = lab {
            let running = Running { stage, tools: &audit.evidence.catalog.tools };
            lab.try_base(&snapshot::parse(&text)?.catalog, &running).await;
        }
        Ok(text)
    }
}

fn in_json(path: &Path) -> String {
    let quoted = serde_json::Value::from(path.to_string_lossy()).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

fn usable(text: String) -> Result<String> {
    if snapshot::parse(&text)?.catalog.is_empty() {
        bail!("it lists nothing");
    }
    Ok(text)
}
