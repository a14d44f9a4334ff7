//! Grading: checks a run's inputs and outputs before it starts, then turns its evidence into a
//! report under the gate that was asked for.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::baseline::{self, Baseline};
use super::locate::Sources;
use super::options::ReportOptions;
use super::{Options, Outcome, overwrite, settings};
use crate::gather::source::tree::{Tree, repository_of};
use crate::gather::target::Target;
use crate::judge::gate::BrokenBase;
use crate::model::config::Config;
use crate::model::evidence::{Evidence, NotChecked};
use crate::model::snapshot;

pub struct Grader {
    pub options: Options,
    needs_baseline: bool,
    saves_its_baseline: bool,
}

pub struct Graded {
    pub outcome: Outcome,
    /// The snapshot is to be saved to the very file that this run compared with.
    pub saves_its_baseline: bool,
}

impl Grader {
    /// Reads the inputs, so that a mistake in them shows before any server is started.
    pub fn new(args: &ReportOptions, config: &Config, target: Option<&Target>) -> Result<Self> {
        Self::against(args, config, target, baseline::file(args, config)?)
    }

    /// As [`Self::new`], with the file to compare with already settled.
    pub fn against(
        args: &ReportOptions,
        config: &Config,
        target: Option<&Target>,
        baseline: Option<PathBuf>,
    ) -> Result<Self> {
        let saved = if let Some(Target::Saved(path)) = target { Some(path) } else { None };
        let inputs = || saved.into_iter().chain(&baseline);
        let is_input = |path: &&PathBuf| {
            path.exists() && inputs().any(|input| overwrite::is_same_file(input, path))
        };
        if let Some(path) = args.outputs.iter().find(is_input) {
            bail!("--output would overwrite {}, which this run reads", path.display());
        }
        overwrite::check_reports(&args.outputs)?;
        let save = args.save.as_deref();
        let saves_its_baseline =
            save.zip(baseline.as_deref()).is_some_and(|(a, b)| overwrite::is_same_file(a, b));
        save.filter(|_| !saves_its_baseline).map_or(Ok(()), overwrite::check_snapshot)?;
        let named = args.source.clone().or(settings::from_config(config, config.source.as_ref()));
        let tree = match &named {
            Some(folder) => {
                Some((Tree::at(folder).context(format!("the source {}", folder.display()))?, true))
            }
            None => target.and_then(|_| working_tree(saved.map(PathBuf::as_path))),
        };
        let listings = inputs().chain(&args.save).cloned().collect();
        let options = Options {
            config: Config {
                preview: config.preview || args.gate.preview,
                directories: args.gate.directory.clone(),
                ..config.clone()
            },
            gate: settings::gate(&args.gate, config),
            baseline: baseline.as_deref().map(snapshot::read).transpose()?,
            folder_map: None,
            is_pinned: args.gate.pinned || config.gate.pinned,
            sources: tree.map(|(tree, search)| Sources::start(tree, search, listings)),
            with_parts: args.with_parts,
        };
        let needs_baseline = settings::needs_baseline(&args.gate, config);
        Ok(Self { options, needs_baseline, saves_its_baseline })
    }

    /// Compares with what a base commit gave. Its evidence is taken; the outcome gives it back.
    pub fn compare_with(&mut self, baseline: &mut Baseline, allows_broken: bool) {
        let gate = &mut self.options.gate;
        gate.caveats.extend(match baseline {
            Baseline::Found { evidence, map, caveat } => {
                self.options.baseline = Some(std::mem::take(evidence));
                self.options.folder_map = map.clone();
                caveat.clone()
            }
            Baseline::Absent(reason) => Some(reason.clone()),
            Baseline::Failed(reason) if allows_broken => {
                gate.broken_base = Some(BrokenBase::Allowed);
                Some(format!("nothing was compared, which was allowed: {reason}"))
            }
            Baseline::Failed(reason) => {
                gate.broken_base = Some(BrokenBase::Fails);
                Some(format!(
                    "{reason}. If this change repairs the base or adds the server, pass --allow-broken-base, or give the pull request the label mcpcheck:allow-broken-base"
                ))
            }
        });
    }

    pub fn grade(mut self, evidence: Evidence) -> Graded {
        let has_none = self.options.baseline.is_none() && self.options.gate.broken_base.is_none();
        if self.needs_baseline && has_none && evidence.has_listing() {
            let caveat = "there is no baseline, so the limits that need one were not applied";
            self.options.gate.caveats.push(caveat.into());
        }
        log::debug!("judging {} tools", evidence.catalog.tools.len());
        let mut outcome = super::run(evidence, self.options);
        for caveat in &mut outcome.report.gate.caveats {
            *caveat = outcome.audit.evidence.secrets.redact(caveat);
            outcome.report.not_checked.push(NotChecked::new("the comparison", caveat.clone()));
        }
        Graded { outcome, saves_its_baseline: self.saves_its_baseline }
    }
}

/// The tree to place findings in when none is named, and whether to search its code.
fn working_tree(saved_target: Option<&Path>) -> Option<(Tree, bool)> {
    let here = Path::new(".").canonicalize().ok()?;
    let home = std::env::home_dir();
    let repository = repository_of(&here).filter(|root| Some(*root) != home.as_deref());
    let tree = Tree::at(&here).ok()?;
    match saved_target.filter(|path| repository.is_none() && tree.name_of(path).is_none()) {
        Some(path) => Some((Tree::at(path).ok()?, false)),
        // A home or root folder is no project.
        None => Some((
            tree,
            here.parent().is_some() && Some(&here) != home.as_ref() && here != std::env::temp_dir(),
        )),
    }
}
