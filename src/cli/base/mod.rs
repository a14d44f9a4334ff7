//! `--base`: another commit's server, for any command that wants to compare with it.
//!
//! [`Base::stage`] checks the commit out and builds it, and [`Staged::finish`] undoes that.

mod args;
pub mod baseline;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Result, anyhow, bail};
use tokio::sync::watch;

pub use self::args::{BaseArgs, Side};
use super::args::AuditArgs;
use super::signals::INTERRUPT;
use super::{console, settings};
use crate::gather::base::checkout::{Checkout, Commit};
use crate::gather::base::packages;
use crate::gather::base::relocate::{Relocation, borrows_python};
use crate::gather::base::surroundings::{Surroundings, built_files};
use crate::gather::stage::{Build, Stage};
use crate::gather::target::Target;
use crate::gather::{Cleanup, Stop};
use crate::model::config::{self, Config};
use crate::model::evidence::Failure;
use crate::util::secrets::Secrets;
use crate::util::text::{clip, squeeze};

pub struct Base {
    pub commit: Commit,
    /// The base's own config, as if it stood where the head's does.
    config: Option<Result<Config>>,
    /// Set by [`Self::keep_surroundings`].
    surroundings: OnceLock<Result<Surroundings>>,
}

/// The base, checked out.
pub struct Staged {
    /// An error if it could not be built.
    pub stage: Result<Stage>,
    pub checkout: Checkout,
    /// The working tree's files that are not the base's, from the root.
    pub head_s_files: Vec<PathBuf>,
    /// Held once the base's build has begun, so that a first Ctrl-C lets [`Self::finish`] undo it.
    interrupts: Option<watch::Receiver<bool>>,
}

impl Base {
    /// The base that the flags or the head's config name.
    pub fn find(args: &AuditArgs, head: &Config) -> Result<Option<Self>> {
        let (gate, from_base) = (&args.report.gate, args.base.config_from == Some(Side::Base));
        let has_other = gate.baseline.is_some() || gate.no_baseline;
        if has_other && args.base.base.is_some() && !from_base {
            bail!("--base cannot be used with --baseline or --no-baseline; see --base-snapshot");
        }
        let configured = head.gate.base.as_ref().filter(|_| !args.base.no_base && !has_other);
        let Some(reference) = args.base.base.as_ref().or(configured) else {
            if from_base || args.base.base_snapshot.is_some() {
                bail!("--config-from base and --base-snapshot need --base");
            }
            return Ok(None);
        };
        let commit = Commit::find(reference)?;
        if commit.is_ahead() {
            console::warn(&format!(
                "{reference} has commits that HEAD lacks, so what they added will look removed. Merge it, or pass the commit that `git merge-base` names"
            ));
        }
        let path = args.report.config.clone().unwrap_or(config::FILE_NAME.into());
        if from_base && commit.within(&path).is_none() {
            bail!("--config-from base: {} is not in the repository", path.display());
        }
        let config = commit.text(&path).map(|text| settings::parse_config(&path, text?));
        Ok(Some(Self { commit, config, surroundings: OnceLock::new() }))
    }

    /// Sets the untracked files aside for the base. Call this before the head can change them.
    pub fn keep_surroundings(&self) -> Result<&Surroundings> {
        let kept = self.surroundings.get_or_init(|| Surroundings::keep(&self.commit));
        kept.as_ref().map_err(|error| anyhow!("{error:#}"))
    }

    fn own_config(&self) -> Option<&Config> {
        self.config.as_ref()?.as_ref().ok()
    }

    /// The config for `--config-from base`: the base's checks, and the head's way to run its server.
    /// With it comes what a reviewer should know.
    pub fn checks_for(&self, head: Config) -> (Config, Option<String>) {
        let base = match &self.config {
            Some(Ok(base)) => base.clone(),
            None => Config::at(&head.origin.path),
            Some(Err(error)) => {
                let reason = format!(
                    "the base's config is not valid ({error:#}), so this commit's was used"
                );
                return (head, Some(reason));
            }
        };
        let caveat = (self.config.is_some() && !base.origin.has_text_of(&head.origin)).then(|| {
            "this commit changes the config, but the checks are those of the base's config"
                .to_owned()
        });
        // A saved listing in place of the server would switch off every live check.
        let runs_server = |config: &Config| {
            let target = target_of(config).map(|text| Target::parse(&text, config.origin.folder()));
            !matches!(target, None | Some(Ok(Target::Saved(_))))
        };
        let keeps_own = runs_server(&base) && !runs_server(&head);
        (if keeps_own { base } else { base.running_as(&head) }, caveat)
    }

    /// `config`'s checks, with the base's own way to run its server if it says how.
    fn launch(&self, config: &Config) -> Config {
        let Some(own) = self.own_config().filter(|own| own.target.is_some()) else {
            return config.clone();
        };
        let mut launch = config.clone().running_as(own);
        // A change may be the first to write these down.
        launch.server.build = launch.server.build.or(config.server.build.clone());
        if target_of(own) == target_of(config) {
            launch.server.start = launch.server.start.or(config.server.start.clone());
        }
        launch
    }

    /// Checks the base out and builds it. `head` is the server that `config` gave for the head.
    pub async fn stage(&self, args: &AuditArgs, config: &Config, head: &Stage) -> Result<Staged> {
        let checkout = self.commit.check_out()?;
        let relocation = Relocation { commit: &self.commit, to: &checkout.root };
        let launch = self.launch(config);
        let build = settings::build(args, &launch, true).map(|build| relocation.build(&build));
        let secrets = head.subject.options.secrets(&head.subject.target);
        let stop = Stop { interrupt: Some(INTERRUPT.clone()), ..head.subject.options.stop.clone() };
        let surroundings = self.keep_surroundings()?;
        let mut head_s_files = relocation.changed_files()?;
        if !head_s_files.is_empty() {
            head_s_files.extend(built_files(&self.commit)?);
        }
        let folder = head.subject.options.cwd.as_deref().unwrap_or(Path::new("."));
        let installs = build.as_ref().is_some_and(|build| packages::installs(&build.script));
        let mut interrupts = None;
        let stage = async {
            surroundings.copy_settings(&relocation)?;
            if !installs {
                packages::lend_node_modules(&relocation, folder)?;
            }
            if let Some(build) = &build {
                if !build.folder.is_dir() {
                    bail!("it has no such folder");
                }
                interrupts = Some(INTERRUPT.subscribe());
                checkout.scratch.warn_if_interrupted(
                    "the base's build has run. If it installs anything, build your own commit again",
                );
                stop.or(run_build("the base", build))
                    .await
                    .map_err(|failure| describe(&failure, &secrets))?;
            }
            surroundings.copy_data(&relocation)?;
            let mut moved =
                relocation.stage(&own_stage(args, &launch, config, head, &relocation)?)?;
            moved.subject.options.stop = stop.clone();
            if build.is_none() {
                relocation.check_unbuilt(&moved)?;
                if borrows_python(&moved, &checkout.root) {
                    packages::check_python_environment(&relocation, folder)?;
                }
            }
            Ok(moved)
        };
        Ok(Staged { stage: stage.await, checkout, head_s_files, interrupts })
    }
}

fn target_of(config: &Config) -> Option<String> {
    config.target.as_ref().map(|words| settings::spelling(words.get_ref()))
}

/// The base's server. Where the config runs it as it does the head's, the head's programs are kept.
fn own_stage(
    args: &AuditArgs,
    launch: &Config,
    config: &Config,
    head: &Stage,
    relocation: &Relocation,
) -> Result<Stage> {
    let is_typed = !(args.target.is_empty() && args.words.is_empty());
    if is_typed {
        return Ok(head.clone());
    } else if target_of(launch) == target_of(config) && launch.server.start == config.server.start {
        let mut stage = head.clone();
        stage.subject.options = settings::options(&args.server, launch, true)?;
        stage.subject.options.cwd.get_or_insert_with(|| launch.origin.folder().to_owned());
        return Ok(stage);
    }
    let mut there = launch.clone();
    there.origin.path = relocation.path(&launch.origin.folder().join(config::FILE_NAME));
    settings::stage(args, &there)
}

impl Staged {
    /// The checkout's counterpart of a path of the working tree.
    pub fn path(&self, base: &Base, path: &Path) -> PathBuf {
        Relocation { commit: &base.commit, to: &self.checkout.root }.path(path)
    }

    /// Removes the checkout. The base's build may have replaced what the head's installed, as
    /// `pip install .` does, so that runs again.
    pub async fn finish(self, head: Option<&Build>) {
        let _cleanup = Cleanup::begin();
        if let Some(build) = head.filter(|_| self.interrupts.is_some())
            && let Err(failure) = run_build("this commit again", build).await
        {
            let error = describe(&failure, &Secrets::from_environment());
            console::warn(&format!("the base may still be installed, because {error}"));
        }
    }
}

pub async fn run_build(what: &str, build: &Build) -> Result<(), Failure> {
    console::note(&format!("mcpcheck: building {what}"));
    build.run().await
}

/// A failure in one line, with the server's last words.
pub fn describe(failure: &Failure, secrets: &Secrets) -> anyhow::Error {
    let output = secrets.redact_all(&failure.output());
    let telling = clip(&squeeze(&crate::classify::startup::error_tail(&output)), 400);
    let summary = secrets.redact(&failure.summary());
    if telling.is_empty() { anyhow!(summary) } else { anyhow!("{summary}: {telling}") }
}
