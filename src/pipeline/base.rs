//! The base commit (`--base`): finds it, checks it out and builds it, so that it can be audited.
//!
//! [`Base::check_out`] does that, and [`BaseCheckout::finish`] undoes it.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Result, anyhow, bail};
use tokio::sync::watch;

use super::options::AuditOptions;
use super::settings::{self, target_of};
use crate::gather::base::checkout::{Checkout, Commit};
use crate::gather::base::packages;
use crate::gather::base::relocate::{Relocation, borrows_python};
use crate::gather::base::surroundings::{Surroundings, built_files};
use crate::gather::launch::{Build, describe_failure};
use crate::gather::target::Target;
use crate::gather::{Cleanup, ServerSpec, Stop};
use crate::model::config::{self, Config};
use crate::util::secrets::Secrets;

pub struct Base {
    pub commit: Commit,
    /// The base's own config, as if it stood where the head's does.
    config: Option<Result<Config>>,
    /// Set by [`Self::keep_surroundings`].
    surroundings: OnceLock<Result<Surroundings>>,
}

/// The base, checked out.
pub struct BaseCheckout {
    /// An error if it could not be built.
    pub spec: Result<ServerSpec>,
    pub checkout: Checkout,
    /// The working tree's files that are not the base's, from the root.
    pub head_files: Vec<PathBuf>,
    /// Set once the base's build has begun. The receiver lets [`Self::finish`] undo it after a Ctrl-C.
    build_guard: Option<Option<watch::Receiver<bool>>>,
}

impl Base {
    /// The base that the flags or the head's config name.
    pub fn find(args: &AuditOptions, head: &Config) -> Result<Option<Self>> {
        let (gate, from_base) = (&args.report.gate, args.base.config_from_base);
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
            log::warn!(
                "{reference} has commits that HEAD lacks, so what they added will look removed. Merge it, or pass the commit that `git merge-base` names"
            );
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

    pub fn own_config(&self) -> Option<&Config> {
        self.config.as_ref()?.as_ref().ok()
    }

    /// The config for `--config-from base`: the base's checks, and the head's way to run its server.
    /// With it comes what a reviewer should know.
    pub fn checks_for(&self, head: Config) -> (Config, Option<String>) {
        let base = match &self.config {
            Some(Ok(base)) => base.clone(),
            None => Config::at(&head.origin.path),
            Some(Err(error)) => {
                let why = format!(
                    "the base's config is not valid ({error:#}), so this commit's was used"
                );
                return (head, Some(why));
            }
        };
        let differs = self.config.is_some() && !base.origin.has_text_of(&head.origin);
        let caveat =
            "this commit changes the config, but the checks are those of the base's config";
        // A saved listing in place of the server would switch off every live check.
        let runs_server = |config: &Config| {
            let target = target_of(config).map(|text| Target::parse(&text, config.origin.folder()));
            !matches!(target, None | Some(Ok(Target::Saved(_))))
        };
        let keeps_own = runs_server(&base) && !runs_server(&head);
        (if keeps_own { base } else { base.running_as(&head) }, differs.then(|| caveat.into()))
    }

    /// `config`'s checks, with the base's own way to run its server if it says how.
    pub fn launch(&self, config: &Config) -> Config {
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
    pub async fn check_out(
        &self,
        args: &AuditOptions,
        config: &Config,
        head: &ServerSpec,
    ) -> Result<BaseCheckout> {
        let checkout = self.commit.check_out()?;
        let relocation = Relocation { commit: &self.commit, to: &checkout.root };
        let launch = self.launch(config);
        let build = settings::build(args, &launch, true).map(|build| relocation.build(&build));
        let secrets = head.secrets();
        let stop = Stop { interrupt: args.interrupt.clone(), ..head.options.stop.clone() };
        let surroundings = self.keep_surroundings()?;
        let mut head_files = relocation.changed_files()?;
        if !head_files.is_empty() {
            head_files.extend(built_files(&self.commit)?);
        }
        let folder = head.options.cwd.as_deref().unwrap_or(Path::new("."));
        let installs = build.as_ref().is_some_and(|build| packages::installs(&build.script));
        let mut build_guard = None;
        let spec = async {
            surroundings.copy_settings(&relocation)?;
            if !installs {
                packages::lend_node_modules(&relocation, folder)?;
            }
            if let Some(build) = &build {
                if !build.folder.is_dir() {
                    bail!("it has no such folder");
                }
                build_guard = Some(args.interrupt.as_ref().map(watch::Sender::subscribe));
                checkout.scratch.warn_if_interrupted(
                    "the base's build has run. If it installs anything, build your own commit again",
                );
                let built = stop.or(build.run("the base")).await;
                built.map_err(|failure| describe_failure(&failure, &secrets))?;
            }
            surroundings.copy_data(&relocation)?;
            let mut moved =
                relocation.spec(&own_spec(args, &launch, config, head, &relocation)?)?;
            moved.options.stop = stop.clone();
            moved.options.probing.writes = head.options.probing.writes;
            moved.options.sandbox.backend = head.options.sandbox.backend.clone();
            // A server may be about the repository that it runs in, so both sides see the same branches.
            moved.options.sandbox.alias =
                Some((self.commit.root.join(".git"), checkout.root.join(".git")));
            if build.is_none() {
                relocation.check_unbuilt(&moved)?;
                if borrows_python(&moved, &checkout.root) {
                    packages::check_python_environment(&relocation, folder)?;
                }
            }
            Ok(moved)
        };
        Ok(BaseCheckout { spec: spec.await, checkout, head_files, build_guard })
    }
}

/// The base's server. Where the config runs it as it does the head's, the head's programs are kept.
fn own_spec(
    args: &AuditOptions,
    launch: &Config,
    config: &Config,
    head: &ServerSpec,
    relocation: &Relocation,
) -> Result<ServerSpec> {
    // Both sides get the head's replies, and the base's files may be gone.
    let launch = &Config { backend: Default::default(), ..launch.clone() };
    if args.target.typed().is_some() {
        return Ok(head.clone());
    } else if target_of(launch) == target_of(config) && launch.server.start == config.server.start {
        let mut spec = head.clone();
        spec.options = settings::options(&args.server, launch, true)?;
        spec.options.cwd.get_or_insert_with(|| launch.origin.folder().to_owned());
        return Ok(spec);
    }
    let mut there = launch.clone();
    there.origin.path = relocation.path(&launch.origin.folder().join(config::FILE_NAME));
    settings::spec(args, &there)
}

impl BaseCheckout {
    /// The checkout's counterpart of a path of the working tree.
    pub fn path(&self, base: &Base, path: &Path) -> PathBuf {
        Relocation { commit: &base.commit, to: &self.checkout.root }.path(path)
    }

    pub fn was_built(&self) -> bool {
        self.build_guard.is_some()
    }

    /// Removes the checkout. The base's build may have replaced what the head's installed, as
    /// `pip install .` does, so that runs again.
    pub async fn finish(self, head: Option<&Build>) {
        let _cleanup = Cleanup::begin();
        if let Some(build) = head.filter(|_| self.was_built())
            && let Err(failure) = build.run("this commit again").await
        {
            let error = describe_failure(&failure, &Secrets::from_environment());
            log::warn!("the base may still be installed, because {error}");
        }
    }
}
