//! A copy of the server that runs in a sandbox of its own, and is started again when it ends.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use tokio::task::JoinSet;

use super::ServerSpec;
use super::launch::{Background, Obstacle, describe_failure};
use super::probes::Writes;
use super::sandbox::Sandbox;
use super::sandbox::samples::Samples;
use super::server::Server;
use super::session::connect::Connector;
use super::session::{Session, listing};
use crate::model::catalog::{List, Tool};
use crate::model::config::SandboxMode;
use crate::model::evidence::{Failure, Incident, IncidentKind, SandboxUse};

/// The least time that a copy gets to start, and how many times longer than the first start it may take.
const LEAST_STARTUP: Duration = Duration::from_secs(10);
const SLOWDOWN: u32 = 5;

/// What it takes to start a copy.
#[derive(Clone)]
pub struct Blueprint {
    spec: ServerSpec,
    connector: Connector,
}

impl Blueprint {
    /// `connector` has met the server, which took `startup` to start. A copy that waits for a database
    /// is given up on long before the usual limit.
    pub fn new(spec: &ServerSpec, connector: &Connector, startup: Option<Duration>) -> Self {
        let mut spec = spec.clone();
        let limit = startup.map_or(Duration::MAX, |startup| LEAST_STARTUP.max(startup * SLOWDOWN));
        if spec.start.is_none() && spec.options.sandbox.setup.is_none() {
            spec.options.startup_timeout = spec.options.startup_timeout.min(limit);
        }
        // Python holds a banner back in its buffer, where the server's own start does not show it.
        spec.options.env.insert(0, ("PYTHONUNBUFFERED".into(), "1".into()));
        Self { spec, connector: connector.clone() }
    }

    /// An error says why the sandbox is not used.
    pub async fn start(&self) -> Result<Sandboxed, SandboxUse> {
        self.try_start().await.map_err(|obstacle| match obstacle {
            Obstacle::NoSandbox(error) => SandboxUse {
                is_missed: self.spec.command().is_some(),
                ..SandboxUse::none(format!("{error:#}"))
            },
            Obstacle::NoStart(error) => SandboxUse {
                is_missed: true,
                did_not_start: true,
                ..SandboxUse::none(format!("{error:#}"))
            },
        })
    }

    async fn try_start(&self) -> Result<Sandboxed, Obstacle> {
        let spec = self.spec.in_new_sandbox().await?;
        let (Some(sandbox), Ok(Some(address))) = (spec.options.inside.clone(), spec.address())
        else {
            return Err(Obstacle::NoSandbox(anyhow!("The target cannot be started")));
        };
        let server = Server::new(self.connector.of_copy(address, spec.options.startup_timeout));
        let samples = Samples::new(spec.launch(spec.command().unwrap_or_default()), sandbox.cwd());
        let mut copy = Sandboxed {
            samples,
            runs: 0,
            banner: None,
            server,
            background: None,
            sandbox,
            spec,
            tools: HashSet::new(),
            is_misled_from_the_start: false,
            is_lost: false,
        };
        let session = copy.open().await.map_err(|failure| {
            let error = describe_failure(&failure, &self.spec.secrets());
            Obstacle::NoStart(anyhow!("The server did not start in it: {error}. If it needs a service, start that with `setup` under [sandbox]"))
        })?;
        let listed = listing::read(session, List::Tools).await.entries;
        copy.tools = listed.into_iter().map(|tool| Tool::new(tool).name().to_owned()).collect();
        copy.is_misled_from_the_start = copy.sandbox.stand_in.has_misled();
        let incidents = copy.server.connector.incidents.take();
        copy.banner = incidents.into_iter().find(|own| own.kind == IncidentKind::Noise);
        Ok(copy)
    }
}

/// A copy that starts at the same time as the server itself.
#[derive(Default)]
pub struct HeadStart(JoinSet<Result<Sandboxed, SandboxUse>>);

impl HeadStart {
    /// Starts none where it would slow the server down, or where a real write is to come first.
    pub fn begin(spec: &ServerSpec, connector: &Connector) -> Self {
        let (mut copy, options) = (Self::default(), &spec.options);
        let is_wanted = options.probes
            && options.sandbox.mode != SandboxMode::Off
            && options.probing.only.is_none();
        let has_a_core = std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1);
        if is_wanted && has_a_core && options.probing.writes == Writes::None && spec.start.is_none()
        {
            let blueprint = Blueprint::new(spec, connector, None);
            copy.0.spawn(async move { blueprint.start().await });
        }
        copy
    }

    /// The copy, or else another. This one may have lacked what the server's own start has installed, or
    /// met a lock that it held for a moment.
    pub async fn or_start(mut self, blueprint: &Blueprint) -> Result<Sandboxed, SandboxUse> {
        let options = &blueprint.spec.options;
        let grace = if options.sandbox.setup.is_some() {
            options.startup_timeout * 2
        } else {
            options.startup_timeout / SLOWDOWN
        };
        match tokio::time::timeout(grace, self.0.join_next()).await {
            Ok(Some(Ok(Ok(copy)))) => Ok(copy),
            Ok(Some(Ok(Err(unused)))) if !unused.did_not_start => Err(unused),
            _ => {
                drop(self);
                blueprint.start().await
            }
        }
    }
}

pub struct Sandboxed {
    pub server: Server,
    /// The process behind a URL.
    background: Option<Background>,
    pub sandbox: Arc<Sandbox>,
    pub samples: Samples,
    /// How many runs of the stateful phase it has had.
    pub runs: u32,
    spec: ServerSpec,
    /// The text that it printed to stdout as it started.
    pub banner: Option<Incident>,
    /// The tools that it lists. They may depend on its backend.
    pub tools: HashSet<String>,
    /// It got a made-up reply, or lacked a connection, while it started.
    pub is_misled_from_the_start: bool,
    is_lost: bool,
}

impl Sandboxed {
    async fn open(&mut self) -> Result<&mut Session, Failure> {
        if self.spec.start.is_some() {
            self.kill_background().await;
            self.sandbox.stand_in.forget();
            self.background = self.spec.start().await?;
        }
        let (session, _) = self.server.connector.connect().await?;
        Ok(self.server.session.insert(session))
    }

    /// `None` if the server did not come back.
    pub async fn session(&mut self) -> Option<&mut Session> {
        if self.server.session.is_none() && !self.is_lost {
            self.is_lost = self.open().await.is_err();
        }
        self.server.session.as_mut()
    }

    /// Kills the server. The next request starts it again, with its files as they are.
    pub async fn kill(&mut self) {
        self.kill_background().await;
        if let Some(session) = self.server.session.take() {
            session.abandon().await;
        }
    }

    async fn kill_background(&mut self) {
        if let Some(process) = self.background.take() {
            process.kill().await;
        }
    }
}
