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
use crate::util::{files, json};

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
        // A web app has a manifest.json too.
        let is_ours = |path: &&PathBuf| {
            path.ends_with("server.json") && path.is_file()
                || files::read_text(path).is_ok_and(|text| text.contains("entry_point"))
        };
        paths.iter().filter(is_ours).filter_map(|path| manifest::read(path).transpose()).collect()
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
    let has_file = args.report.gate.baseline.is_some() || config.gate.baseline.is_some();
    let mut grader = match !has_file && (args.base.base.is_some() || args.base.no_base) {
        true => Grader::against(&args.report, config, Some(&spec.target), None),
        false => Grader::new(&args.report, config, Some(&spec.target)),
    }?;
    if args.base.base.is_some() && !has_file {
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
    let mut evidence = match prepared.unwrap_or_else(|failure| Ok(Err(failure)))? {
        Ok(Start { command, env, url, cwd }) => {
            (spec.target, spec.start) = match url {
                Some(url) => (Target::Url(url), Some(command).filter(|own| !own.is_empty())),
                None => (Target::Command(command), None),
            };
            // These could lead back to the checkout.
            let paths = ["PYTHONPATH", "NODE_PATH"]
                .into_iter()
                .filter(|name| std::env::var_os(name).is_some());
            let own = paths.map(|name| (name.to_owned(), String::new())).chain(env);
            let own = own.filter(|(name, _)| !package.given.contains(name));
            spec.options.env.splice(0..0, own);
            // A client starts a server in some folder of its own, never in the checkout.
            let elsewhere = Scratch::new()?;
            spec.options.cwd = args.server.cwd.clone().or(cwd).or(Some(elsewhere.path().into()));
            examine(&spec, &args.auth, args.indicator).await?
        }
        Err(failure) => spec.failed(failure),
    };
    package
        .manifests
        .iter()
        .flat_map(manifest::secrets)
        .for_each(|secret| evidence.secrets.add("SECRET", secret));
    let is_bundle = |own: &Manifest| own.kind == ManifestKind::Bundle;
    if package.manifests.iter().any(is_bundle)
        && package.project.as_ref().is_some_and(|own| own.registry != "mcpb")
    {
        evidence.skip("the bundle", "name manifest.json as the target to pack it");
    }
    let mut graded = grader.grade(Evidence { package: Some(package), ..evidence });
    // The install is gone by the time that such a command could be run.
    graded.outcome.report.findings.iter_mut().for_each(|finding| finding.reproduce.clear());
    Ok(graded)
}

/// How to start the server. The outer error is of usage, and the inner one is the package's fault.
async fn prepare(
    wanted: &Wanted,
    args: &AuditOptions,
    config: &Config,
    into: &Path,
    package: &mut Package,
) -> Result<Result<Start, Failure>> {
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
        return Ok(published(manifest));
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
    let (listed, project) = (entry.unwrap_or_default(), package.project.insert(project));
    let (mut start, code) = match installed {
        Ok(installed) => installed,
        Err(failure) => return Ok(Err(failure)),
    };
    let Some(program) = start.command.first().map(PathBuf::from) else {
        return Ok(Err(Failure::Unusable("its manifest has no `command`".into())));
    };
    let mut arguments =
        if args.target.command.is_empty() { listed.command } else { args.target.command.clone() };
    if arguments.first().is_some_and(|name| source.programs().contains(&name.as_str())) {
        start.command[0] = program.with_file_name(arguments.remove(0)).display().to_string();
    }
    start.command.extend(arguments);
    start.env.extend(listed.env);
    start.url = listed.url;
    let declared = package.manifests.iter().flat_map(|own| own.variables(Some(project)));
    package.unread = package::unread(&code, declared.map(|(_, name)| name));
    Ok(Ok(start))
}

/// The server that server.json names, where its project is not here: a published package, or else a URL.
fn published(manifest: &Manifest) -> Result<Start, Failure> {
    let of_package = |entry: &serde_json::Value| {
        let (name, version) =
            (entry["identifier"].as_str()?, entry["version"].as_str().unwrap_or("latest"));
        let runner: &[&str] = match entry["registryType"].as_str()? {
            "npm" => &["npx", "--yes", "--"],
            "pypi" => &["uvx", "--"],
            _ => return None,
        };
        let mut start = manifest::start_of_entry(entry);
        let words =
            runner.iter().map(|word| (*word).to_owned()).chain([format!("{name}@{version}")]);
        start.command.splice(0..0, words);
        Some(start)
    };
    let remote = || {
        Some(Start {
            url: Some(manifest.value["remotes"][0]["url"].as_str()?.parse().ok()?),
            ..Start::default()
        })
    };
    let start =
        json::items(&manifest.value["packages"]).iter().find_map(of_package).or_else(remote);
    start.ok_or_else(|| {
        Failure::Unusable(format!("{} names no npm or PyPI package, and no URL", manifest.file))
    })
}
