//! The audit of a server as users get it: with `--packaged`, or with a manifest as the target.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::grader::{Graded, Grader};
use super::options::AuditOptions;
use super::server::examine;
use super::settings;
use crate::gather::ServerSpec;
use crate::gather::launch::scratch::Scratch;
use crate::gather::package::{self, Source, Start, manifest};
use crate::gather::target::{self, Target};
use crate::model::config::Config;
use crate::model::evidence::{Evidence, Failure, Manifest, ManifestKind, Package};
use crate::util::json;

/// What the user named.
pub struct Wanted {
    folder: PathBuf,
    /// The manifest that is the target, if one is.
    named: Option<Manifest>,
    typed: String,
}

impl Wanted {
    /// `None` if this is an ordinary audit.
    pub fn of(args: &AuditOptions, config: &Config) -> Result<Option<Self>> {
        let configured =
            settings::target_of(config).map(|own| target::join(config.origin.folder(), own));
        let path = match &args.target.target[..] {
            [] if args.target.command.is_empty() || args.packaged => {
                configured.filter(|own| is_json(own))
            }
            [one] => Some(PathBuf::from(one)),
            _ if args.packaged => bail!(
                "--packaged takes one folder or manifest. Put the server's arguments after `--`"
            ),
            _ => None,
        };
        let named = match path.as_deref().filter(|path| is_json(path)).map(manifest::read) {
            Some(Err(error)) if args.packaged => return Err(error),
            // An ordinary audit says what is wrong with a saved listing.
            read => read.and_then(Result::ok).flatten(),
        };
        let folder = match (&path, &named) {
            (Some(path), Some(_)) => {
                path.parent().filter(|own| own.is_dir()).unwrap_or(Path::new(".")).to_owned()
            }
            _ if !args.packaged => return Ok(None),
            (Some(path), None) if path.is_dir() => path.clone(),
            (Some(path), None) if !args.target.target.is_empty() => {
                bail!(
                    "--packaged takes a project's folder, its server.json or its MCPB manifest, and {} is none",
                    path.display()
                )
            }
            _ => ".".into(),
        };
        let shown = path.filter(|_| named.is_some()).unwrap_or(folder.clone());
        Ok(Some(Self {
            typed: format!("{}{}", shown.display(), if args.packaged { " (packaged)" } else { "" }),
            folder,
            named,
        }))
    }

    /// The manifests to hold the server to.
    fn manifests(&self) -> Result<Vec<Manifest>> {
        if let Some(named) = &self.named {
            return Ok(vec![named.clone()]);
        }
        let paths = ["server.json", "manifest.json"].map(|name| self.folder.join(name));
        paths
            .iter()
            .filter(|path| path.is_file())
            .filter_map(|path| manifest::read(path).transpose())
            .collect()
    }
}

fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "json") && path.is_file()
}

pub async fn audit(wanted: &Wanted, args: &AuditOptions, config: &Config) -> Result<Graded> {
    if args.llm.is_some() || args.scan {
        bail!(
            "a package's audit takes neither --model nor --scan. Run those on the server's own command"
        );
    }
    let mut package = Package { manifests: wanted.manifests()?, ..Package::default() };
    let mut options = settings::options(
        &args.server,
        config,
        wanted.folder == Path::new(".") || args.target.target.is_empty(),
    )?;
    options.stop.interrupt.clone_from(&args.interrupt);
    package.given = options.env.iter().map(|(name, _)| name.clone()).collect();
    let mut spec = ServerSpec::new(Target::Command(Vec::new()), &wanted.typed, options);
    let mut grader = Grader::new(&args.report, config, Some(&spec.target))?;
    if args.base.base.is_some() {
        grader
            .options
            .gate
            .caveats
            .push("a package is not compared with --base, so every finding counts".into());
    }
    let scratch = Scratch::new()?;
    let prepared = spec
        .options
        .stop
        .or(async { Ok(prepare(wanted, args, config, scratch.path(), &mut package).await) })
        .await;
    let evidence = match prepared.unwrap_or_else(|failure| Ok(Err(failure)))? {
        Ok((target, env)) => {
            spec.target = target;
            let own = env.into_iter().filter(|(name, _)| !package.given.contains(name));
            spec.options.env.splice(0..0, own);
            // A client starts a server in some folder of its own, never in the checkout.
            let elsewhere = Scratch::new()?;
            spec.options.cwd = args.server.cwd.clone().or(Some(elsewhere.path().into()));
            examine(&spec, &args.auth, args.indicator).await?
        }
        Err(failure) => spec.failed(failure),
    };
    let mut graded = grader.grade(Evidence { package: Some(package), ..evidence });
    // The install is gone by the time that such a command could be run.
    graded.outcome.report.findings.iter_mut().for_each(|finding| finding.reproduce.clear());
    Ok(graded)
}

/// The server and its variables. The outer error is of usage, and the inner one is the package's fault.
async fn prepare(
    wanted: &Wanted,
    args: &AuditOptions,
    config: &Config,
    into: &Path,
    package: &mut Package,
) -> Result<Result<(Target, Vec<(String, String)>), Failure>> {
    let Wanted { folder, named, .. } = wanted;
    let registry = package.manifests.iter().find(|own| own.kind == ManifestKind::Registry);
    let source = match named {
        Some(bundle) if bundle.kind == ManifestKind::Bundle => Some(Source::Bundle(bundle.clone())),
        _ => Source::find(folder, &package.manifests)?,
    };
    let source = source.map(|source| (source.project(folder), source));
    let is_listed = |(project, _): &(_, Source)| {
        args.packaged || registry.is_none_or(|own| own.entry_of(project).is_some())
    };
    let Some((mut project, source)) = source.filter(is_listed) else {
        let manifest = registry.filter(|_| !args.packaged).context(format!(
            "{} has nothing to pack: no package.json with `bin`, no pyproject.toml with `scripts`, and no MCPB manifest",
            folder.display()
        ))?;
        return published(manifest).map(Ok);
    };
    let installed = async {
        if let Some(build) = settings::build(args, config, true) {
            build.run("this commit").await?;
        }
        match &source {
            Source::Bundle(manifest) if !args.packaged => {
                let here = std::path::absolute(folder).unwrap_or(folder.clone());
                Ok((manifest::start_of_bundle(manifest, &here), here))
            }
            _ => Ok((source.install(folder, into, &mut project).await?, into.to_owned())),
        }
    };
    let installed = installed.await;
    let entry = registry
        .and_then(|own| own.entry_of(&project))
        .map(|(_, entry)| manifest::start_of_entry(entry));
    let (Start { command: arguments, env: listed }, project) =
        (entry.unwrap_or_default(), package.project.insert(project));
    let (Start { mut command, mut env }, code) = match installed {
        Ok(installed) => installed,
        Err(failure) => return Ok(Err(failure)),
    };
    if command.is_empty() {
        return Ok(Err(Failure::Unusable("its manifest has no `command`".into())));
    }
    command.extend(if args.target.command.is_empty() {
        arguments
    } else {
        args.target.command.clone()
    });
    env.extend(listed);
    let declared = package.manifests.iter().flat_map(|own| own.variables(Some(project)));
    package.unread = package::unread(&code, declared.map(|(_, name)| name));
    Ok(Ok((Target::Command(command), env)))
}

/// The server that server.json names, where its project is not here: a published package, or else a URL.
fn published(manifest: &Manifest) -> Result<(Target, Vec<(String, String)>)> {
    let of_package = |entry: &serde_json::Value| {
        let (name, version) =
            (entry["identifier"].as_str()?, entry["version"].as_str().unwrap_or("latest"));
        let runner: &[&str] = match entry["registryType"].as_str()? {
            "npm" => &["npx", "--yes", "--"],
            "pypi" => &["uvx", "--"],
            _ => return None,
        };
        let Start { command, env } = manifest::start_of_entry(entry);
        let words =
            runner.iter().map(|word| (*word).to_owned()).chain([format!("{name}@{version}")]);
        Some((Target::Command(words.chain(command).collect()), env))
    };
    let mut on_stdio = json::items(&manifest.value["packages"])
        .iter()
        .filter(|own| own["transport"]["type"] == "stdio");
    let remote = || {
        Some((Target::Url(manifest.value["remotes"][0]["url"].as_str()?.parse().ok()?), Vec::new()))
    };
    on_stdio
        .find_map(of_package)
        .or_else(remote)
        .context(format!("{} names no npm or PyPI package on stdio, and no URL", manifest.file))
}
