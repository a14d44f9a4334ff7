//! A server with all that it takes to run it: a build, and a command to start it behind its URL.

use std::path::PathBuf;

use anyhow::Result;

use super::job::{self, Job};
use super::target::Target;
use super::transport::stdio::Launch;
use super::{Options, Subject};
use crate::model::evidence::{Evidence, Failure, Transport};

#[derive(Clone)]
pub struct Build {
    /// A line for the shell.
    pub script: String,
    pub folder: PathBuf,
    pub env: Vec<(String, String)>,
    /// Inherited variables that it does not get.
    pub unset: &'static [&'static str],
}

impl Build {
    pub async fn run(&self) -> Result<(), Failure> {
        job::build(self).await
    }
}

/// A server that is built, and ready to be run.
#[derive(Clone)]
pub struct Stage {
    pub subject: Subject,
    /// The command that serves the subject's URL.
    pub start: Option<Vec<String>>,
}

impl Stage {
    /// Starts the server, if it is behind a URL that is not always there. Stop it with [`Job::stop`].
    pub async fn start(&self) -> Result<Option<Job>, Failure> {
        let Subject { target, options, .. } = &self.subject;
        let (Some(command), Target::Url(url)) = (&self.start, target) else { return Ok(None) };
        let launch = Launch {
            command: command.clone(),
            env: options.env.clone(),
            cwd: options.cwd.clone().unwrap_or(".".into()),
            inherits: options.inherits,
        };
        options.stop.or(job::start(&launch, url, options.startup_timeout)).await.map(Some)
    }

    /// The evidence of a server that did not come up.
    pub fn failed(&self, failure: Failure) -> Evidence {
        let Subject { target, typed, options } = &self.subject;
        let mut evidence = failed(target, typed, options, failure);
        evidence.secrets.add_command(self.start.as_deref().unwrap_or_default());
        evidence
    }
}

/// The evidence of a server that could not be built or started.
pub fn failed(target: &Target, typed: &str, options: &Options, failure: Failure) -> Evidence {
    let secrets = options.secrets(target);
    let mut evidence = Evidence {
        target: target.label(typed, &secrets),
        transport: if matches!(target, Target::Url(_)) {
            Transport::Http
        } else {
            Transport::Stdio
        },
        secrets,
        ..Evidence::default()
    };
    evidence.live.connect_failure = Some(failure);
    evidence
}
