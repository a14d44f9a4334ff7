//! Processes whose output goes to a log file: a build, and the server behind a URL (`--start`).

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::time::{sleep, timeout};
use url::Url;

use super::scratch::Scratch;
use super::{Launch, Process, describe_exit};
use crate::gather::transport::http;
use crate::model::evidence::Failure;

const TAIL: u64 = 32 << 10;
const GRACE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(100);

pub struct Background {
    process: Process,
    folder: Scratch,
}

impl Background {
    pub fn spawn(launch: &Launch) -> Result<Self, Failure> {
        let open_log = || {
            let folder = Scratch::new()?;
            let log = File::create(folder.path().join("log"))?;
            anyhow::Ok((folder, log.try_clone()?, log))
        };
        let (folder, stdout, stderr) = open_log()
            .map_err(|error| Failure::Launch(format!("it could not be started: {error:#}")))?;
        // Some HTTP servers serve stdio as well, and exit when their input ends.
        let stdin = if launch.is_script { Stdio::null() } else { Stdio::piped() };
        Ok(Self { process: Process::spawn(launch, [stdin, stdout.into(), stderr.into()])?, folder })
    }

    /// The end of what it has written, to stdout and stderr alike.
    pub fn output(&self) -> String {
        let read = || -> std::io::Result<String> {
            let mut file = File::open(self.folder.path().join("log"))?;
            let start = file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL)))?;
            let mut bytes = Vec::new();
            file.take(TAIL).read_to_end(&mut bytes)?;
            // A line that has lost its start may be half a secret.
            let cut = memchr::memchr(b'\n', &bytes).unwrap_or(bytes.len());
            Ok(String::from_utf8_lossy(&bytes[if start > 0 { cut } else { 0 }..]).into_owned())
        };
        read().unwrap_or_default()
    }

    /// Waits for the process itself, and not for the rest of its group.
    pub async fn exit_within(&mut self, limit: Duration) -> Option<ExitStatus> {
        let began = std::time::Instant::now();
        // Waiting would close its input.
        let exit = async {
            loop {
                match self.process.child.inner_mut().try_wait() {
                    Ok(None) => sleep((began.elapsed() / 8).min(POLL / 5)).await,
                    ended => return ended.ok().flatten(),
                }
            }
        };
        timeout(limit, exit).await.ok()?
    }

    /// Asks it to stop, so that it can free its port and its containers, and then kills it.
    #[cfg_attr(not(unix), expect(unused_mut))]
    pub async fn stop(mut self) {
        #[cfg(unix)]
        if self.process.child.signal(libc::SIGTERM).is_ok() {
            self.exit_within(GRACE).await;
        }
        self.kill().await;
    }

    pub async fn kill(mut self) {
        let _ = self.process.child.start_kill();
        let _ = timeout(GRACE, self.process.child.wait()).await;
    }
}

/// A shell script that builds a server.
#[derive(Clone)]
pub struct Build {
    pub script: String,
    pub folder: PathBuf,
    pub env: Vec<(String, String)>,
    /// Inherited variables that it does not get.
    pub unset: &'static [&'static str],
}

impl Build {
    /// `what` completes the message "building ...".
    pub async fn run(&self, what: &str) -> Result<(), Failure> {
        log::info!("mcpcheck: building {what}");
        let Self { script, folder: cwd, env, unset } = self.clone();
        let launch = Launch { command: vec![script], cwd, env, unset, ..Launch::default() };
        run_to_end(&Launch { is_script: true, ..launch }, "could not be built: the build").await
    }
}

/// `failing` opens the message of a failure, after "the server".
pub async fn run_to_end(launch: &Launch, failing: &str) -> Result<(), Failure> {
    let mut program = Background::spawn(launch)?;
    let ending = match program.exit_within(Duration::MAX).await {
        Some(status) if status.success() => return Ok(()),
        status => status.map_or("was lost".into(), describe_exit),
    };
    Err(Failure::Exited { status: format!("{failing} {ending}"), output: program.output() })
}

/// Starts a server, and waits until `url` answers.
pub(super) async fn start(
    launch: &Launch,
    url: &Url,
    limit: Duration,
) -> Result<Background, Failure> {
    let bridge = launch.sandbox.as_ref().and_then(|sandbox| sandbox.bridge());
    let client = http::client_through(bridge, url)
        .redirect(reqwest::redirect::Policy::none())
        .timeout(GRACE);
    let client = client.build().map_err(|error| Failure::Network(error.to_string()))?;
    // An open port is not enough: a proxy or a container's port is open before the server is up.
    let answers = async || {
        let answer = client.request(reqwest::Method::OPTIONS, url.clone()).send().await;
        answer.is_ok_and(|answer| !(502..=504).contains(&answer.status().as_u16()))
    };
    if answers().await {
        return Err(Failure::Unusable(
            "something answers at the URL before the server is started; stop it first".into(),
        ));
    }
    let mut server = Background::spawn(launch)?;
    let ready = async {
        while !answers().await {
            // A launcher may exit and leave the real server running.
            match server.exit_within(POLL).await {
                Some(status) if !status.success() => return Err(status),
                Some(_) => sleep(POLL).await,
                None => {}
            }
        }
        Ok(())
    };
    match timeout(limit, ready).await {
        Ok(Ok(())) => Ok(server),
        Ok(Err(status)) => {
            Err(Failure::Exited { status: describe_exit(status), output: server.output() })
        }
        Err(_) => Err(Failure::Timeout { after: limit, output: server.output() }),
    }
}
