//! Merges a front end's options with mcpcheck.toml. The options win.

use std::path::{Path, PathBuf};

use super::options::{AuditOptions, GateOptions, ServerOptions, TargetWords};
use crate::eval::llm::KEY;
use crate::gather::backend::Backend;
use crate::gather::launch::{Build, belongs_to_ci};
use crate::gather::probes::{self, Writes};
use crate::gather::source::tree::Tree;
use crate::gather::target::{self, Target};
use crate::gather::{Options, ServerSpec, Stop, sandbox};
use crate::judge;
use crate::judge::gate::Gate;
use crate::model::config::{self, Config, SandboxMode, Words};
use crate::model::revision::{LEGACY, MODERN};
use crate::util::text::regex;
use anyhow::{Context, Result, bail};

/// Reads the config at `path`, or mcpcheck.toml if there is one.
pub fn config(path: Option<&Path>) -> Result<Config> {
    let default = Some(Path::new(config::FILE_NAME)).filter(|path| path.exists());
    named_config(path.or(default))
}

/// Reads the config at `path`, and looks for no other.
pub fn named_config(path: Option<&Path>) -> Result<Config> {
    path.map_or(Ok(Config::default()), judge::read_config)
}

/// Checks `text`, as the content of the config at `path`.
pub fn parse_config(path: &Path, text: String) -> Result<Config> {
    let ids: Vec<_> = judge::rules::all().map(|rule| rule.id).collect();
    Config::parse(path, text, &ids, &[&[MODERN][..], &LEGACY].concat())
}

/// A path of the config's, as seen from the working directory.
pub fn from_config(config: &Config, path: Option<&PathBuf>) -> Option<PathBuf> {
    path.map(|path| target::join(config.origin.folder(), path))
}

/// The source to scan.
pub fn tree(path: Option<&PathBuf>, config: &Config) -> Result<Tree> {
    let path = path.cloned().or(from_config(config, config.source.as_ref())).unwrap_or(".".into());
    Tree::at(&path).context(format!("cannot scan {}", path.display()))
}

/// The config's target, as it would be typed.
pub fn target_of(config: &Config) -> Option<String> {
    config.target.as_ref().map(|words| spelling(words.get_ref()))
}

fn spelling(words: &Words) -> String {
    match words {
        Words::Line(line) => line.clone(),
        Words::List(words) => target::quote(words),
    }
}

impl TargetWords {
    /// As it was typed.
    pub fn typed(&self) -> Option<String> {
        match (&self.target[..], &self.command[..]) {
            ([], []) => None,
            ([single], []) => Some(single.clone()),
            (target, words) => Some(target::quote(&[target, words].concat())),
        }
    }

    fn parse(&self) -> Result<Target> {
        match (&self.target[..], &self.command[..]) {
            ([single], []) => Target::parse(single, Path::new(".")),
            (target, words) => Target::from_words(&[target, words].concat()),
        }
    }

    /// Whether it is the config's server. The config's credentials and commands are for no other.
    fn is_own(&self, config: &Config) -> bool {
        let (Some(own), Some(typed)) = (&config.target, self.typed()) else { return true };
        let (own, folder) = (spelling(own.get_ref()), config.origin.folder());
        let both = Target::parse(&own, folder).ok().zip(self.parse().ok());
        own == typed
            || both
                .is_some_and(|(own, other)| own.resolved(folder) == other.resolved(Path::new(".")))
    }
}

/// The build to run. The config's runs only where there is a base, or when it is asked for.
pub fn build(args: &AuditOptions, config: &Config, has_base: bool) -> Option<Build> {
    let is_wanted = has_base || args.base.rebuild;
    let configured =
        config.server.build.as_ref().filter(|_| is_wanted && args.target.is_own(config));
    let (script, folder) = match &args.base.build {
        Some(script) => (script, Path::new(".")),
        None => (configured?, config.origin.folder()),
    };
    // The server's variables are not the build's, but `--env` also lets the CI's own through.
    let passed = args.server.env.iter().filter(|name| belongs_to_ci(name) && *name != KEY);
    let env = passed.filter_map(|name| Some((name.clone(), std::env::var(name).ok()?))).collect();
    Some(Build { script: script.clone(), folder: folder.to_owned(), env, unset: &[] })
}

/// The command that serves the target's URL, and the folder that its paths start from.
pub fn start<'a>(args: &'a AuditOptions, config: &'a Config) -> Option<(&'a String, &'a Path)> {
    let configured = config.server.start.as_ref().filter(|_| args.target.is_own(config));
    let given = args.base.start.as_ref().map(|command| (command, Path::new(".")));
    given.or(configured.map(|command| (command, config.origin.folder())))
}

/// The server to audit. Its files must be there, so call this after any build.
pub fn spec(args: &AuditOptions, config: &Config) -> Result<ServerSpec> {
    let spec = named(&args.target, &args.server, config)?;
    let start = start(args, config).map(|(command, folder)| {
        match (&spec.target, Target::parse(command, folder).context("--start")?) {
            (Target::Url(_), Target::Command(words)) => Ok(words),
            _ => bail!("--start takes a command, and the target must be the URL that it serves"),
        }
    });
    Ok(ServerSpec { start: start.transpose()?, ..spec })
}

/// The server that `named` gives, or else the config's, without a command to start it.
pub fn named(named: &TargetWords, args: &ServerOptions, config: &Config) -> Result<ServerSpec> {
    let Some(typed) = named.typed() else {
        return configured(args, config)?
            .context("there is no target: name a server to audit, or try `mcpcheck demo`");
    };
    let (target, is_own) = (named.parse()?, named.is_own(config));
    let is_live = !matches!(target, Target::Saved(_));
    if is_live && !is_own && !(config.server.env.is_empty() && config.server.headers.is_empty()) {
        log::warn!(
            "this is not the target of {}, so its `env` and `headers` are not used",
            config.origin.path.display()
        );
    }
    Ok(ServerSpec::new(target, typed, options(args, config, is_own && is_live)?))
}

/// The server that the config names, if it names one.
pub fn configured(args: &ServerOptions, config: &Config) -> Result<Option<ServerSpec>> {
    let Some(words) = &config.target else { return Ok(None) };
    let typed = spelling(words.get_ref());
    let target = Target::parse(&typed, config.origin.folder())
        .map_err(|error| config.origin.error(words, &format!("{error:#}")))?;
    let mut options = options(args, config, true)?;
    options.cwd.get_or_insert_with(|| config.origin.folder().to_owned());
    Ok(Some(ServerSpec::new(target, typed, options)))
}

pub fn options(args: &ServerOptions, config: &Config, is_own: bool) -> Result<Options> {
    let (defaults, server) = (Options::default(), &config.server);
    let startup_timeout = args.startup_timeout.or(server.startup_timeout.map(|time| time.0));
    let mut options = Options {
        timeout: args.timeout.or(server.timeout.map(|time| time.0)).unwrap_or(defaults.timeout),
        startup_timeout: startup_timeout.unwrap_or(defaults.startup_timeout),
        cwd: args.cwd.clone().or(from_config(config, server.cwd.as_ref().filter(|_| is_own))),
        protocol: args
            .protocol
            .as_ref()
            .or(server.protocol.as_ref().map(|own| own.get_ref()))
            .cloned(),
        probes: !args.no_probes && server.probes != Some(false),
        probing: probes::Settings {
            writes: match () {
                () if args.allow_write => Writes::All,
                () if args.allow_listed_writes => Writes::Listed,
                () => Writes::None,
            },
            declared: config.probe.clone(),
            scenarios: config.scenario.clone(),
            max_calls: server.max_calls,
            max_calls_per_tool: server.max_calls_per_tool,
            only: None,
        },
        sandbox: sandbox::Settings {
            alias: None,
            backend: backend(args, config, is_own)?.into(),
            mode: args.sandbox.or(config.sandbox.mode).unwrap_or_default(),
            setup: config
                .sandbox
                .setup
                .clone()
                .filter(|_| is_own)
                .map(|script| (script, config.origin.folder().into())),
        },
        stop: stop(args, config),
        ..defaults
    };
    let expanded = |(name, value): (&String, &String)| {
        let value = expand(value).context(format!("{}: {name}", config.origin.path.display()))?;
        Ok((name.clone(), value))
    };
    if is_own {
        options.env = server.env.iter().map(expanded).collect::<Result<_>>()?;
        options.headers = server.headers.iter().map(expanded).collect::<Result<_>>()?;
    }
    for entry in &args.env {
        options.env.push(match entry.split_once('=') {
            Some(("", _)) => bail!("--env needs a name: KEY or KEY=VALUE"),
            Some((name, value)) => (name.into(), value.into()),
            None if entry == KEY => {
                bail!("--env {KEY}: the model's key is never given to a server")
            }
            None => (entry.clone(), std::env::var(entry).context(format!("--env {entry}"))?),
        });
    }
    for header in &args.header {
        // The message does not quote the header, which may be a bare token.
        let (name, value) =
            header.split_once(':').context("--header needs the form 'Name: value'")?;
        options.set_header(name.trim(), value.trim());
    }
    Ok(options)
}

/// The descriptions and the recording that the stand-in answers from. The config's are for its own server.
fn backend(args: &ServerOptions, config: &Config, is_own: bool) -> Result<Backend> {
    if args.sandbox == Some(SandboxMode::Off)
        && (!args.openapi.is_empty() || args.recording.is_some())
    {
        bail!("--openapi and --recording are for the sandbox, which is turned off");
    }
    let configured =
        match config.backend.openapi.clone().filter(|_| is_own && args.openapi.is_empty()) {
            Some(Words::Line(path)) => vec![path],
            Some(Words::List(paths)) => paths,
            None => Vec::new(),
        };
    let configured = configured.iter().filter_map(|path| from_config(config, Some(&path.into())));
    let descriptions: Vec<_> = args.openapi.iter().cloned().chain(configured).collect();
    let recording = args
        .recording
        .clone()
        .or(from_config(config, config.backend.recording.as_ref().filter(|_| is_own)));
    if let Some(path) = recording.as_ref().filter(|path| !path.exists()) {
        bail!("there is no recording {}. Make it with `mcpcheck record`", path.display());
    }
    let named = args
        .openapi
        .iter()
        .map(|path| ("--openapi", path))
        .chain(args.recording.iter().map(|path| ("--recording", path)));
    let flags = named.flat_map(|(flag, path)| [flag.into(), path.display().to_string()]).collect();
    Ok(Backend { flags, ..Backend::read(&descriptions, recording.as_ref())? })
}

/// When a run that begins now is to end.
pub fn stop(args: &ServerOptions, config: &Config) -> Stop {
    let limit = args.max_time.or(config.server.max_time.map(|time| time.0));
    let deadline = limit.and_then(|time| tokio::time::Instant::now().checked_add(time));
    Stop { deadline, interrupt: None }
}

/// Replaces each `${NAME}` with that variable's value.
fn expand(text: &str) -> Result<String> {
    let (mut out, mut done) = (String::new(), 0);
    for found in regex!(r"(?a)\$\{\w+\}").find_iter(text) {
        let name = &text[found.start() + 2..found.end() - 1];
        if belongs_to_ci(name) {
            bail!(
                "a config may not read {name}, which belongs to the CI; pass it with --env or --header"
            );
        }
        out += &text[done..found.start()];
        out += &std::env::var(name).ok().context(format!("{name}: it is not set"))?;
        done = found.end();
    }
    Ok(out + &text[done..])
}

pub fn gate(args: &GateOptions, config: &Config) -> Gate {
    let gate = &config.gate;
    Gate {
        fail_on: args.fail_on.or(gate.fail_on).unwrap_or_default(),
        min_score: args.min_score.or(gate.min_score.as_ref().map(|score| *score.get_ref())),
        max_tokens: args.max_tokens.or(gate.max_tokens),
        max_drop: args.max_drop.or(gate.max_drop),
        max_token_growth: args.max_token_growth.or(gate.max_token_growth),
        allow_breaking: args.allow_breaking || gate.allow_breaking,
        fail_on_change: args.fail_on_change || gate.fail_on_change,
        clients: if args.client.is_empty() { &config.clients } else { &args.client }.clone(),
        ..Gate::default()
    }
}

/// Whether a limit is set that only a comparison can check.
pub fn needs_baseline(args: &GateOptions, config: &Config) -> bool {
    let Gate { max_drop, max_token_growth, fail_on_change, .. } = gate(args, config);
    fail_on_change
        || args.pinned
        || config.gate.pinned
        || max_drop.is_some()
        || max_token_growth.is_some()
}
