//! How to build and run one server, and the config that says so.

use std::collections::{BTreeMap, BTreeSet};

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::project::Project;
use super::workspace::Workspace;
use super::{InitOptions, variables};
use crate::gather::ServerSpec;
use crate::gather::target::{self, Target};
use crate::model::config::{self, Config};
use crate::pipeline::options::ServerOptions;
use crate::pipeline::settings;
use crate::util::files;
use crate::util::secrets::{Secrets, holds_a_secret, is_dummy, looks_random};
use crate::util::text::regex;

#[derive(Clone, Default)]
pub struct Setup {
    pub target: String,
    pub build: Option<String>,
    pub start: Option<String>,
    pub env: BTreeMap<String, String>,
    /// The OpenAPI descriptions that lie in the project.
    pub openapi: Vec<String>,
    /// The server is to run only in the sandbox.
    pub is_sandboxed: bool,
    /// The config that is there already, in place of all the above but the build.
    pub existing: Option<Config>,
    /// The text of the scenarios to add to the config.
    pub scenarios: String,
}

impl Setup {
    /// The text of its mcpcheck.toml.
    pub fn config(&self) -> String {
        let line = |key: &str, value: &str| format!("{key} = {}\n", toml::Value::from(value));
        let mut text = line("target", &self.target);
        if self.build.is_some() || self.start.is_some() {
            text += "\n[server]\n";
        }
        text.extend(self.build.iter().map(|build| line("build", build)));
        text.extend(self.start.iter().map(|start| line("start", start)));
        if !self.env.is_empty() {
            text += "\n# For a real credential, write \"${NAME}\" here, and set NAME from a secret in the workflow.\n[server.env]\n";
        }
        text.extend(self.env.iter().map(|(name, value)| line(name, value)));
        if !self.openapi.is_empty() {
            text += "\n# In the sandbox, the server's requests are held to this, and answered from it.\n[backend]\n";
            text += &format!("openapi = {}\n", toml::Value::from(self.openapi.clone()));
        }
        if self.is_sandboxed {
            text += "\n# The credentials above are stand-ins. With real ones, take this out.\n[sandbox]\nmode = \"only\"\n";
        }
        text + "\n[gate]\nfail-on = \"error\"\n"
    }

    /// The variables that its config reads from the environment.
    pub fn secrets(&self) -> BTreeSet<String> {
        let own = self.existing.as_ref().map(|config| &config.server);
        let existing =
            own.into_iter().flat_map(|server| server.env.values().chain(server.headers.values()));
        let named = existing.chain(self.env.values()).flat_map(|value| value.split("${").skip(1));
        named.filter_map(|rest| Some(rest.split_once('}')?.0.to_owned())).collect()
    }

    /// The server in `folder` of `copy`, exactly as a later run will read it from the config.
    pub fn spec(&self, copy: &Workspace, folder: &Path, args: &InitOptions) -> Result<ServerSpec> {
        let path = folder.join(config::FILE_NAME);
        let text = match &self.existing {
            Some(existing) => files::read_text(&existing.origin.path)?,
            None => self.config(),
        };
        let config = settings::parse_config(&path, copy.text(&text))?;
        let flags = ServerOptions {
            startup_timeout: Some(args.startup_timeout),
            sandbox: args.sandbox,
            ..Default::default()
        };
        let mut spec =
            settings::configured(&flags, &config)?.context("its config has no target")?;
        // CI will not have the credentials that are set in this shell.
        spec.options.inherits = crate::model::client_entry::Inherits::Basics;
        spec.options.env.insert(0, ("POETRY_VIRTUALENVS_IN_PROJECT".into(), "true".into()));
        let start = config.server.start.as_ref().map(|start| Target::parse(start, folder));
        if let Some(Target::Command(words)) = start.transpose()? {
            spec.start = Some(words);
        }
        Ok(spec)
    }

    /// The same for the sandbox alone, with stand-ins for `credentials` too. `None` if it has no stand-in,
    /// has a real credential, or needs the network to fetch its own package.
    pub fn sandboxed(&self, credentials: BTreeSet<String>) -> Option<Self> {
        let mut setup = Self { is_sandboxed: true, ..self.clone() };
        setup.stand_in_for(credentials);
        let lacks_a_credential = setup
            .env
            .iter()
            .any(|(name, value)| *value == variables::stand_in(name) || is_dummy(value));
        let fetches = regex!(r"^(npx|bunx|uvx|pipx|go run|docker|\w+ dlx)\b")
            .is_match(self.start.as_ref().unwrap_or(&self.target));
        (lacks_a_credential && !fetches && self.secrets().is_empty() && self.existing.is_none())
            .then_some(setup)
    }

    /// Adds stand-ins, and tells whether any is new.
    pub fn stand_in_for(&mut self, names: BTreeSet<String>) -> bool {
        let before = self.env.len();
        for name in names {
            let value = variables::stand_in(&name).to_owned();
            self.env.entry(name).or_insert(value);
        }
        self.env.len() > before
    }
}

fn is_credential(name: &str, value: &str) -> bool {
    let mut secrets = Secrets::from_environment();
    secrets.add_named(name, value);
    !is_dummy(value) && (holds_a_secret(name, value) || secrets.redact_all(value) != value)
}

/// Refuses a target or a command that holds a credential, without printing it.
pub fn refuse_credentials(args: &InitOptions) -> Result<()> {
    for (what, text) in
        [("the target", &args.target), ("--start", &args.start), ("--build", &args.build)]
    {
        let Some(text) = text else { continue };
        let words = target::split(text)
            .unwrap_or_else(|| text.split_whitespace().map(String::from).collect());
        let mut secrets = Secrets::from_environment();
        secrets.add_command(&words);
        let is_secret = |word: &String| {
            let value = word.rsplit('=').next().unwrap_or_default();
            let is_bare_key =
                value.len() >= 20 && !value.contains(['/', '@', '.']) && looks_random(value);
            !is_dummy(value)
                && !value.starts_with('$')
                && (is_bare_key || secrets.redact_all(word) != *word)
        };
        // `-p` is a port more often than a password, so the value decides.
        let follows_short_flag = |pair: &[String]| {
            regex!(r"^-[pkt]$").is_match(&pair[0])
                && regex!(r"^[^/\s.]*[A-Za-z]\d+[A-Za-z][^/\s.]*$").is_match(&pair[1])
                && pair[1].len() >= 8
        };
        if words.iter().any(is_secret) || words.windows(2).any(follows_short_flag) {
            bail!(
                "{what} holds a credential, and the config is to be committed. Give it to the server in a variable, with --env NAME, or write `dummy` in its place"
            );
        }
    }
    Ok(())
}

/// What the flags, the project and any config that it has say. The target is left empty.
pub fn first_guess(project: &Project, args: &InitOptions) -> Result<Setup> {
    let path = target::join(&project.folder, config::FILE_NAME);
    let existing = path.exists().then(|| settings::config(Some(&path))).transpose()?;
    let configured = existing.as_ref().and_then(|config| config.server.build.clone());
    let build = configured.or(args.build.clone()).or(project.recipe.build.clone());
    let mut env = BTreeMap::new();
    for entry in &args.env {
        match entry.split_once('=') {
            Some((name, value)) if is_credential(name, value) => {
                bail!(
                    "the config is to be committed, so set {name} in the environment and pass --env {name}. For a stand-in, pass --env {name}=dummy"
                )
            }
            Some((name, value)) => env.insert(name.to_owned(), value.to_owned()),
            None => env.insert(entry.clone(), format!("${{{entry}}}")),
        };
    }
    let build = build.filter(|script| !script.trim().is_empty());
    Ok(Setup {
        target: String::new(),
        build,
        start: args.start.clone(),
        env,
        openapi: super::descriptions::find(&project.folder),
        is_sandboxed: false,
        existing,
        scenarios: String::new(),
    })
}
