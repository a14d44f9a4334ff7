//! What follows any audit: the comparison, the gate, and every output that was asked for.

use std::path::{Path, PathBuf};

use super::args::ReportArgs;
use super::base::baseline::Baseline;
use super::watch::Last;
use super::{Exit, console, overwrite, settings};
use crate::gather::source::tree::{Tree, repository_of};
use crate::gather::target::Target;
use crate::github::run::{Run, write_summary};
use crate::judge::Audit;
use crate::judge::gate::BrokenBase;
use crate::model::config::Config;
use crate::model::evidence::{Evidence, NotChecked};
use crate::model::report::Report;
use crate::model::snapshot;
use crate::pipeline::locate::Sources;
use crate::pipeline::{self, Outcome};
use crate::show::{self, Format, View};
use crate::util::environment::variable;
use crate::util::files;
use anyhow::{Context, Result, bail};

pub struct Conclusion<'a> {
    args: &'a ReportArgs,
    options: pipeline::Options,
    needs_baseline: bool,
    /// `--save` names the very file that this run compares with.
    saves_its_baseline: bool,
}

/// The file to compare with. A comparison that is asked for and cannot be made is an error.
fn baseline(args: &ReportArgs, config: &Config) -> Result<Option<PathBuf>> {
    let (gate, settings) = (&args.gate, &config.gate);
    let configured = settings::from_config(config, settings.baseline.as_ref());
    let Some(path) = gate.baseline.clone().or(configured).filter(|_| !gate.no_baseline) else {
        if !gate.no_baseline && settings::needs_baseline(gate, &Config::default()) {
            bail!(
                "--pinned, --max-drop and --max-token-growth need a --baseline or a --base to compare with"
            );
        } else if !gate.no_baseline
            && settings.base.is_none()
            && settings::needs_baseline(gate, config)
        {
            bail!(
                "{}: `pinned`, `max-drop` and `max-token-growth` need a baseline. Set `base` or `baseline` under [gate], or pass --base, --baseline or --no-baseline",
                config.origin.path.display()
            );
        }
        return Ok(None);
    };
    // The run that writes the config's baseline for the first time has none to read.
    let absolute = |path: &PathBuf| std::path::absolute(path).ok();
    let is_first_save = gate.baseline.is_none()
        && !path.exists()
        && args.output.save.as_ref().and_then(absolute) == absolute(&path);
    Ok(Some(path).filter(|_| !is_first_save))
}

impl<'a> Conclusion<'a> {
    /// Reads the inputs, so that a mistake in them shows before any server is started.
    pub fn prepare(args: &'a ReportArgs, config: &Config, target: Option<&Target>) -> Result<Self> {
        Self::against(args, config, target, baseline(args, config)?)
    }

    /// As [`Self::prepare`], with the file to compare with already settled.
    pub fn against(
        args: &'a ReportArgs,
        config: &Config,
        target: Option<&Target>,
        baseline: Option<PathBuf>,
    ) -> Result<Self> {
        let saved_target = target.and_then(|target| {
            if let Target::Saved(path) = target { Some(path.clone()) } else { None }
        });
        let inputs: Vec<_> = saved_target
            .iter()
            .chain(&baseline)
            .filter_map(|path| path.canonicalize().ok())
            .collect();
        if let Some((_, path)) = args
            .output
            .files
            .iter()
            .find(|(_, path)| path.canonicalize().is_ok_and(|path| inputs.contains(&path)))
        {
            bail!("--output would overwrite {}, which this run reads", path.display());
        }
        overwrite::check_reports(&args.output.files)?;
        let save = args.output.save.as_deref();
        let saves_its_baseline =
            save.zip(baseline.as_deref()).is_some_and(|(a, b)| overwrite::is_same_file(a, b));
        save.filter(|_| !saves_its_baseline).map_or(Ok(()), overwrite::check_snapshot)?;
        let named = args.source.clone().or(settings::from_config(config, config.source.as_ref()));
        let tree = match &named {
            Some(folder) => {
                Some((Tree::at(folder).context(format!("the source {}", folder.display()))?, true))
            }
            None => target.and_then(|_| working_tree(saved_target.as_deref())),
        };
        let listings: Vec<_> = [saved_target, baseline.clone(), args.output.save.clone()]
            .into_iter()
            .flatten()
            .collect();
        let options = pipeline::Options {
            config: Config { preview: config.preview || args.gate.preview, ..config.clone() },
            gate: settings::gate(&args.gate, config),
            baseline: baseline.as_deref().map(snapshot::read).transpose()?,
            is_pinned: args.gate.pinned || config.gate.pinned,
            sources: tree.map(|(tree, search)| Sources::start(tree, search, listings)),
            with_parts: args.output.formats().any(|format| format == Format::Html),
        };
        let needs_baseline = settings::needs_baseline(&args.gate, config);
        Ok(Self { args, options, needs_baseline, saves_its_baseline })
    }

    /// The baseline's listing, once that is known.
    pub fn base_catalog(&self) -> Option<&crate::model::catalog::Catalog> {
        self.options.baseline.as_ref().map(|baseline| &baseline.catalog)
    }

    /// Has the report say that its comparison is not quite the one that was asked for.
    pub fn add_caveat(&mut self, caveat: Option<String>) {
        self.options.gate.caveats.extend(caveat);
    }

    /// Has the report say that the checks are those of the base's config.
    pub fn note_config_from_base(&mut self) {
        self.options.gate.is_config_from_base = true;
    }

    /// Compares with what a base commit gave.
    pub fn compare_with(&mut self, baseline: Baseline, allows_broken: bool) -> Result<()> {
        let caveat = match baseline {
            Baseline::Found { snapshot, caveat } => {
                self.options.baseline = Some(snapshot::parse(&snapshot)?);
                caveat
            }
            Baseline::Absent(reason) => Some(reason),
            Baseline::Failed(reason) if allows_broken => {
                self.options.gate.broken_base = Some(BrokenBase::Allowed);
                Some(format!("nothing was compared, which was allowed: {reason}"))
            }
            Baseline::Failed(reason) => {
                self.options.gate.broken_base = Some(BrokenBase::Fails);
                Some(format!(
                    "{reason}. If this change repairs the base or adds the server, pass --allow-broken-base, or give the pull request the label mcpcheck:allow-broken-base"
                ))
            }
        };
        self.add_caveat(caveat);
        Ok(())
    }

    /// With `last`, writes nothing if the result is the same as the one before.
    pub fn deliver(mut self, evidence: Evidence, last: Option<&mut Last>) -> Result<Exit> {
        let has_none = self.options.baseline.is_none() && self.options.gate.broken_base.is_none();
        if self.needs_baseline && has_none && evidence.has_listing() {
            self.add_caveat(Some(
                "there is no baseline, so the limits that need one were not applied".into(),
            ));
        }
        let Outcome { mut report, audit, is_empty, .. } = pipeline::run(evidence, self.options);
        for caveat in &mut report.gate.caveats {
            *caveat = audit.evidence.secrets.redact(caveat);
            report.not_checked.push(NotChecked::new("the comparison", caveat.clone()));
        }
        if is_empty {
            if last.is_none_or(|last| last.differs("", [])) {
                console::error(&format!(
                    "no tools, prompts or resources were found in {}: there is nothing to check",
                    report.target
                ));
            }
            return Ok(Exit::NothingToCheck);
        }
        if last.is_none_or(|last| last.differs(&audit.snapshot(), &report.findings)) {
            write(&report, &audit, self.args, self.saves_its_baseline)?;
        }
        let is_unsaved = self.args.output.save.is_some() && !audit.is_gradable();
        Ok(if report.gate.passed && !is_unsaved { Exit::Passed } else { Exit::Failed })
    }
}

/// Writes every output, even after one has failed.
fn write(
    report: &Report,
    audit: &Audit,
    args: &ReportArgs,
    saves_its_baseline: bool,
) -> Result<()> {
    let (output, view) =
        (&args.output, View { verbose: args.output.verbose, width: console::width() });
    let mut outcomes = vec![console::print(&show::render(report, output.format(), view))];
    for (format, path) in &output.files {
        outcomes.push(files::write(
            path,
            &console::without_colour(&show::render(report, *format, view)),
        ));
    }
    match &output.save {
        Some(path) if audit.evidence.stopped.is_some() => console::warn(&format!(
            "{} was not written, because the audit was not finished",
            path.display()
        )),
        Some(path) if saves_its_baseline && !report.gate.passed => console::warn(&format!(
            "{} was not written, because it is the baseline of a gate that failed. To accept the changes, save it with --no-baseline",
            path.display()
        )),
        Some(path) if audit.is_gradable() => outcomes.push(files::write(path, &audit.snapshot())),
        Some(path) => console::warn(&format!(
            "{} was not written, because the server could not be audited or lists nothing",
            path.display()
        )),
        None => {}
    }
    if output.format() == Format::Github {
        let files_url = Run::from_environment()
            .ok()
            .and_then(|run| run.files_url(variable("GITHUB_REPOSITORY").as_deref(), None));
        outcomes.push(write_summary(report, files_url));
    }
    for caveat in report.gate.caveats.iter().filter(|_| output.format() != Format::Terminal) {
        console::warn(caveat);
    }
    let unplaced = report.findings.iter().filter(|finding| finding.location.is_none()).count();
    if unplaced > 0 && output.formats().any(|format| format == Format::Sarif) {
        console::warn(&format!(
            "no line was found for {}; SARIF has them as notifications only. Give --source, or commit a snapshot",
            crate::util::text::plural(unplaced, "finding")
        ));
    }
    outcomes.into_iter().collect()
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
