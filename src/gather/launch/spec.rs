//! The specification of a server: where it is, and how to start it and connect to it.

use anyhow::{Result, bail};

use super::Launch;
use super::background::{self, Background};
use crate::gather::Options;
use crate::gather::session::connect::Address;
use crate::gather::target::Target;
use crate::gather::transport::http::Endpoint;
use crate::model::evidence::{Evidence, Failure, Transport};
use crate::util::secrets::Secrets;

#[derive(Clone)]
pub struct ServerSpec {
    pub target: Target,
    /// The target as the user typed it.
    pub typed: String,
    pub options: Options,
    /// The command that serves the target's URL.
    pub start: Option<Vec<String>>,
}

impl ServerSpec {
    pub fn new(target: Target, typed: impl Into<String>, options: Options) -> Self {
        Self { target, typed: typed.into(), options, start: None }
    }

    pub fn secrets(&self) -> Secrets {
        let mut secrets = self.options.secrets(&self.target);
        secrets.add_command(self.start.as_deref().unwrap_or_default());
        secrets
    }

    /// The target as it was typed, with its secrets redacted.
    pub fn label(&self) -> String {
        self.target.label(&self.typed, &self.secrets())
    }

    /// Records the server's secrets, and its name with them redacted.
    pub fn identify(&self, evidence: &mut Evidence) {
        evidence.secrets = self.secrets();
        evidence.target = self.target.label(&self.typed, &evidence.secrets);
    }

    /// The command that runs the server, if mcpcheck runs it.
    pub fn command(&self) -> Option<&[String]> {
        if let Target::Command(words) = &self.target { Some(words) } else { self.start.as_deref() }
    }

    /// `command`, in the server's working directory and environment.
    pub fn launch(&self, command: &[String]) -> Launch {
        let Options { env, inherits, cwd, inside: sandbox, .. } = self.options.clone();
        let cwd = cwd.unwrap_or(".".into());
        Launch { command: command.to_vec(), env, inherits, cwd, sandbox, ..Launch::default() }
    }

    /// Where the server is; `None` for a saved listing.
    pub fn address(&self) -> Result<Option<Address>> {
        Ok(match &self.target {
            Target::Saved(_) => None,
            Target::Url(url) => Some(Address::Remote(Endpoint::through(
                self.options.bridge(),
                url,
                &self.options.headers,
            )?)),
            Target::Command(command) => {
                let launch = self.launch(command);
                let Some(cwd) = std::path::absolute(&launch.cwd).ok().filter(|cwd| cwd.is_dir())
                else {
                    bail!("the working directory {} does not exist", launch.cwd.display());
                };
                Some(Address::Process(Launch { cwd, ..launch }))
            }
        })
    }

    /// Runs the `start` command, if there is one, and waits for the URL to answer.
    pub async fn start(&self) -> Result<Option<Background>, Failure> {
        let (Some(command), Target::Url(url)) = (&self.start, &self.target) else {
            return Ok(None);
        };
        let (launch, limit) = (self.launch(command), self.options.startup_timeout);
        self.options.stop.or(background::start(&launch, url, limit)).await.map(Some)
    }

    /// The evidence of a server that could not be built or started.
    pub fn failed(&self, failure: Failure) -> Evidence {
        let is_url = matches!(self.target, Target::Url(_));
        let transport = if is_url { Transport::Http } else { Transport::Stdio };
        let mut evidence = Evidence { transport, ..Evidence::default() };
        self.identify(&mut evidence);
        evidence.live.connect_failure = Some(failure);
        evidence.stopped = self.options.stop.reached();
        evidence
    }
}
