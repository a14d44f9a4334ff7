//! Running a server to gather evidence: its listings, its manners and its answers to probes.

pub mod base;
pub mod client_config;
pub mod eval;
mod examine;
pub mod job;
mod manners;
mod older_era;
mod origin;
pub mod probes;
mod progress;
mod scratch;
mod server;
pub mod session;
pub mod source;
pub mod stage;
pub mod stop;
pub mod target;
pub mod transport;

use std::time::Duration;

pub use self::progress::{Progress, Step};
use self::server::Server;
pub use self::stop::{Cleanup, Stop};
use crate::gather::session::connect::{Address, Connector};
use crate::gather::target::Target;
use crate::gather::transport::http::Endpoint;
use crate::gather::transport::stdio::Launch;
use crate::model::client_entry::Inherits;
use crate::model::evidence::Evidence;
use crate::util::secrets::Secrets;
use anyhow::{Result, bail};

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
            stop: Stop::default(),
        }
    }
}

impl Options {
    fn connector(&self, address: Address) -> Connector {
        Connector::new(address, self.protocol.clone(), self.timeout, self.startup_timeout)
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

/// A server and how to reach it.
#[derive(Clone)]
pub struct Subject {
    pub target: Target,
    /// The target as the user typed it.
    pub typed: String,
    pub options: Options,
}

impl Subject {
    /// Notes its secrets, and its name without them.
    fn introduce(&self, evidence: &mut Evidence) {
        evidence.secrets = self.options.secrets(&self.target);
        evidence.target = self.target.label(&self.typed, &evidence.secrets);
    }

    /// Where the server is; `None` for a saved listing.
    fn address(&self) -> Result<Option<Address>> {
        let options = &self.options;
        Ok(match &self.target {
            Target::Saved(_) => None,
            Target::Url(url) => Some(Address::Remote(Endpoint::new(url, &options.headers)?)),
            Target::Command(command) => {
                let cwd = options.cwd.clone().unwrap_or_else(|| ".".into());
                let Some(cwd) = std::path::absolute(&cwd).ok().filter(|cwd| cwd.is_dir()) else {
                    bail!("the working directory {} does not exist", cwd.display());
                };
                Some(Address::Process(Launch {
                    command: command.clone(),
                    env: options.env.clone(),
                    inherits: options.inherits,
                    cwd,
                }))
            }
        })
    }
}

pub async fn gather(subject: &Subject, progress: &Progress) -> Result<Evidence> {
    let Subject { target, options, .. } = subject;
    let mut evidence = match target {
        Target::Saved(path) => crate::model::snapshot::read(path)?,
        _ => Evidence::default(),
    };
    let address = subject.address()?;
    if let Some(Address::Process(Launch { command, env, cwd, .. })) = &address {
        let named = command.iter().skip(1).chain(env.iter().map(|(_, value)| value));
        let folders =
            named.filter_map(|word| cwd.join(word.rsplit('=').next()?).canonicalize().ok());
        evidence.live.given_folders = folders.filter(|path| path.is_dir()).collect();
        evidence.live.cwd.clone_from(cwd);
    }
    if let Some(address) = address {
        let mut server = Server::new(options.connector(address));
        let after_cleanups = async {
            let stopped = options.stop.wait().await;
            Cleanup::all_done().await;
            stopped
        };
        let stopped = tokio::select! {
            // `examine` introduces the subject, even to a run that is stopped at once.
            biased;
            () = examine::examine(&mut server, &mut evidence, subject, progress) => None,
            stopped = after_cleanups => Some(stopped),
        };
        if let Some(stopped) = stopped {
            stop::note(&mut evidence, stopped);
        }
        if options.probes && options.probing.only.is_none() {
            probes::account(&mut evidence);
        }
        evidence.transport = server.connector.transport;
        evidence.live.incidents = server.connector.incidents.take();
        if let (Target::Url(url), None, None) = (target, &evidence.live.connect_failure, stopped) {
            evidence.live.admits_other_sites = origin::admits_other_sites(url, options).await;
        }
    } else {
        subject.introduce(&mut evidence);
    }
    for tool in &evidence.catalog.tools {
        evidence.secrets.add_defaults(tool.input_schema());
    }
    Ok(evidence)
}
