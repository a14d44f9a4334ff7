//! Moves a server into a sandbox: makes one, runs its setup, and opens the stand-in's ports.

use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use url::Url;

use super::{Background, Launch, ServerSpec, describe_exit, environment, last_words};
use crate::gather::backend::recorder::Recorder;
use crate::gather::sandbox::Sandbox;
use crate::gather::target::Target;
use crate::model::config::SandboxMode;
use crate::util::text::regex;

/// Why a server cannot run in a sandbox.
pub enum Obstacle {
    /// None can be made here, or for such a target.
    NoSandbox(anyhow::Error),
    /// The setup failed in it, or the server did.
    NoStart(anyhow::Error),
}

impl ServerSpec {
    /// The same server in a sandbox, if it must never run outside one.
    pub async fn confined(&self) -> Result<Self> {
        let is_free = self.options.sandbox.mode != SandboxMode::Only
            || matches!(self.target, Target::Saved(_));
        if is_free || self.options.inside.is_some() {
            return Ok(self.clone());
        }
        self.in_new_sandbox().await.map_err(
            |(Obstacle::NoSandbox(error) | Obstacle::NoStart(error))| {
                anyhow!("the server may run only in the sandbox, which cannot be used. {error:#}")
            },
        )
    }

    /// The same server in a fresh sandbox. It is not started yet.
    pub async fn in_new_sandbox(&self) -> Result<Self, Obstacle> {
        self.moved(None).await
    }

    /// The same server with its real files, and with `recorder` between it and its backend.
    pub async fn recorded_by(&self, recorder: Arc<Recorder>) -> Result<Self> {
        self.moved(Some(recorder)).await.map_err(
            |(Obstacle::NoSandbox(error) | Obstacle::NoStart(error))| {
                anyhow!("recording needs the sandbox, which cannot be used. {error:#}")
            },
        )
    }

    async fn moved(&self, recorder: Option<Arc<Recorder>>) -> Result<Self, Obstacle> {
        let Some(command) = self.command() else {
            return Err(Obstacle::NoSandbox(anyhow!(
                "The target is a URL. Give --start, the command that serves it"
            )));
        };
        let launch = self.launch(command);
        let sandbox = Arc::new(
            Sandbox::new(&launch.cwd, &self.options.sandbox, recorder)
                .await
                .map_err(Obstacle::NoSandbox)?,
        );
        if let Target::Url(url) = &self.target {
            sandbox.open_bridge(url).map_err(Obstacle::NoSandbox)?;
            sandbox.stand_in.reserve_port(url.port_or_known_default().unwrap_or(80));
        }
        let mut spec = self.clone();
        spec.options.inside = Some(sandbox.clone());
        // What the setup starts keeps its ports, so the stand-in comes second.
        spec.run_setup(&sandbox).await.map_err(Obstacle::NoStart)?;
        sandbox.stand_in.forget();
        sandbox.stand_in.open_ports([80, 443].into_iter().chain(named_ports(&launch)));
        Ok(spec)
    }

    async fn run_setup(&self, sandbox: &Sandbox) -> Result<()> {
        let Some((script, cwd)) = self.options.sandbox.setup.clone().filter(|_| !sandbox.is_open)
        else {
            return Ok(());
        };
        let shell = Background::spawn(&Launch { cwd, is_script: true, ..self.launch(&[script]) });
        let mut shell =
            shell.map_err(|failure| anyhow!("Its `setup` failed: {}", failure.summary()))?;
        let limit = self.options.startup_timeout;
        match shell.exit_within(limit).await {
            Some(status) if status.success() => sandbox.keep(shell),
            Some(status) => bail!(
                "Its `setup` {}: {}",
                describe_exit(status),
                last_words(&shell.output(), &self.secrets())
            ),
            None => bail!("Its `setup` did not end within {limit:?}. Start a service with `&`"),
        }
        Ok(())
    }
}

/// The ports of the web addresses among a server's arguments and variables.
fn named_ports(launch: &Launch) -> Vec<u16> {
    let variables = environment::variables(launch);
    let settings = variables
        .iter()
        .filter(|(name, _)| !name.to_string_lossy().to_lowercase().ends_with("proxy"));
    let texts = settings
        .filter_map(|(_, value)| value.to_str())
        .chain(launch.command.iter().map(String::as_str));
    let urls = texts.flat_map(|text| regex!(r#"https?://[^\s"',;]+"#).find_iter(text));
    urls.filter_map(|url| Url::parse(url.as_str()).ok()?.port()).collect()
}
