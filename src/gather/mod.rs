//! Evidence collection: runs a server, and records its listings, protocol behaviour and tool results.

pub mod auth;
pub mod backend;
pub mod base;
pub mod client_config;
mod examine;
pub mod launch;
pub mod package;
pub mod probes;
mod progress;
mod protocol;
pub mod sandbox;
mod sandboxed;
mod server;
pub mod session;
pub mod source;
pub mod stop;
pub mod target;
pub mod tool_runner;
pub mod transport;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use self::launch::Launch;
pub use self::launch::ServerSpec;
pub use self::progress::{Indicator, Progress, Step};
use self::protocol::origin;
use self::sandbox::Sandbox;
use self::server::Server;
use self::session::connect::{Address, Connector};
pub use self::stop::{Cleanup, Stop};
use self::target::Target;
use crate::model::client_entry::Inherits;
use crate::model::config::SandboxMode;
use crate::model::evidence::{Evidence, SandboxUse};
use crate::util::files;
use crate::util::secrets::{Secrets, is_secret_name};

#[derive(Clone, Debug)]
pub struct Options {
    pub timeout: Duration,
    pub startup_timeout: Duration,
    pub env: Vec<(String, String)>,
    pub inherits: Inherits,
    pub cwd: Option<std::path::PathBuf>,
    pub headers: Vec<(String, String)>,
    pub protocol: Option<String>,
    pub probes: bool,
    pub probing: probes::Settings,
    pub sandbox: sandbox::Settings,
    /// The sandbox in which the server runs, once there is one.
    pub inside: Option<Arc<Sandbox>>,
    pub stop: Stop,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(10),
            startup_timeout: Duration::from_secs(60),
            env: Vec::new(),
            inherits: Inherits::All,
            cwd: None,
            headers: Vec::new(),
            protocol: None,
            probes: true,
            probing: probes::Settings::default(),
            sandbox: sandbox::Settings::default(),
            inside: None,
            stop: Stop::default(),
        }
    }
}

impl Options {
    fn connector(&self, address: Address) -> Connector {
        Connector::new(address, self.protocol.clone(), self.timeout, self.startup_timeout)
    }

    fn bridge(&self) -> Option<std::path::PathBuf> {
        self.inside.as_ref()?.bridge()
    }

    pub fn has_credentials(&self) -> bool {
        self.headers.iter().any(|(name, _)| is_secret_name(name))
    }

    /// Sets a header, in place of any other of that name.
    pub fn set_header(&mut self, name: &str, value: &str) {
        self.headers.retain(|(other, _)| !other.eq_ignore_ascii_case(name));
        self.headers.push((name.into(), value.into()));
    }

    /// The secrets in mcpcheck's environment, in these options and in the target.
    pub fn secrets(&self, target: &Target) -> Secrets {
        let mut secrets = Secrets::from_environment();
        for (name, value) in &self.env {
            secrets.add_named(name, value);
        }
        for (name, value) in &self.headers {
            secrets.add_named(&format!("header {name}"), value);
            if value.len() >= 20 && !value.contains([' ', '/']) {
                secrets.add(&format!("header {name}"), value);
            }
        }
        target.collect_secrets(&mut secrets);
        secrets
    }
}

pub async fn gather(spec: &ServerSpec, progress: &Progress) -> Result<Evidence> {
    let spec = &spec.confined().await?;
    let ServerSpec { target, options, .. } = spec;
    let mut evidence = match target {
        Target::Saved(path) => crate::model::snapshot::read(path)?,
        _ => Evidence::default(),
    };
    let address = spec.address()?;
    if let Some(Address::Process(launch @ Launch { command, cwd, .. })) = &address {
        evidence.live.given_folders = launch.given_folders();
        evidence.live.cwd.clone_from(cwd);
        let scripts = command.iter().filter_map(|word| cwd.join(word).canonicalize().ok());
        for script in scripts.filter(|path| options.probes && source::tree::is_code(path)) {
            evidence.vocabulary.add(&files::read_text(&script).unwrap_or_default());
        }
    }
    if let Some(address) = address {
        evidence.probes.sandbox = match (&options.inside, options.sandbox.mode) {
            (Some(_), _) => SandboxUse::USED,
            (None, SandboxMode::Off) => SandboxUse::none("It is turned off"),
            (None, _) => SandboxUse::none("No tool was to be called in it"),
        };
        let mut server = Server::new(options.connector(address));
        let after_cleanups = async {
            let stopped = options.stop.wait().await;
            Cleanup::all_done().await;
            stopped
        };
        let stopped = tokio::select! {
            // `examine` identifies the server, even in a run that is stopped at once.
            biased;
            () = examine::examine(&mut server, &mut evidence, spec, progress) => None,
            stopped = after_cleanups => Some(stopped),
        };
        if let Some(stopped) = stopped {
            stop::note(&mut evidence, stopped);
        }
        if options.probes && options.probing.only.is_none() {
            probes::account(&mut evidence, options);
        }
        evidence.transport = server.connector.transport;
        evidence.live.incidents = server.connector.incidents.take();
        if let (Target::Url(url), None, None) = (target, &evidence.live.connect_failure, stopped) {
            evidence.live.admits_other_sites = origin::admits_other_sites(url, options).await;
        }
    } else {
        spec.identify(&mut evidence);
    }
    for tool in &evidence.catalog.tools {
        evidence.secrets.add_defaults(tool.input_schema());
    }
    Ok(evidence)
}
