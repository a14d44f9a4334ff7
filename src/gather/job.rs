//! The commands around an audit: a build, and the server behind a URL.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use tokio::time::{sleep, timeout};
use url::Url;

use super::scratch::Scratch;
use super::stage::Build;
use super::transport::stdio::Launch;
use super::transport::{http, reaper};
use crate::model::evidence::Failure;

const TAIL: u64 = 32 << 10;
const GRACE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(100);

/// A process whose output is kept. Its whole group ends when it is dropped.
pub struct Job {
    child: Box<dyn ChildWrapper>,
    group: u32,
    log: PathBuf,
    _scratch: Scratch,
}

impl Job {
    pub fn spawn(launch: &Launch) -> Result<Self, Failure> {
        let mut command = tokio::process::Command::new(launch.program().map_err(Failure::Launch)?);
        launch.prepare(&mut command);
        // Some servers serve stdio as well, and end with their input.
        command.stdin(Stdio::piped());
        Self::of(command)
    }

    fn of(mut command: tokio::process::Command) -> Result<Self, Failure> {
        let spawn = || -> anyhow::Result<Self> {
            let scratch = Scratch::new()?;
            let log = scratch.path().join("log");
            let file = File::create(&log)?;
            command.stdout(file.try_clone()?).stderr(file);
            let mut command = CommandWrap::from(command);
            command.wrap(KillOnDrop);
            #[cfg(unix)]
            command.wrap(process_wrap::tokio::ProcessGroup::leader());
            #[cfg(windows)]
            command.wrap(process_wrap::tokio::JobObject);
            let (group, child) = reaper::watch(|| {
                let child = command.spawn()?;
                Ok((child.id().ok_or(std::io::ErrorKind::NotFound)?, child))
            })?;
            Ok(Self { child, group, log, _scratch: scratch })
        };
        spawn().map_err(|error| Failure::Launch(format!("it could not be started: {error:#}")))
    }

    /// The end of what it has written, to stdout and stderr alike.
    pub fn output(&self) -> String {
        let read = || -> std::io::Result<String> {
            let mut file = File::open(&self.log)?;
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
        // Waiting would close its input.
        let exit = async {
            loop {
                match self.child.inner_mut().try_wait() {
                    Ok(None) => sleep(POLL / 5).await,
                    ended => return ended.ok().flatten(),
                }
            }
        };
        timeout(limit, exit).await.ok()?
    }

    /// Asks it to stop, so that it can free its port and its containers, and then kills it.
    pub async fn stop(mut self) {
        #[cfg(unix)]
        if self.child.signal(libc::SIGTERM).is_ok() {
            self.exit_within(GRACE).await;
        }
        let _ = self.child.start_kill();
        let _ = timeout(GRACE, self.child.wait()).await;
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        let _ = self.child.start_kill();
        reaper::release(self.group);
    }
}

fn ending(status: ExitStatus) -> String {
    match status.code() {
        Some(code) => format!("exited with status {code}"),
        None => format!("was killed by {status}"),
    }
}

/// Runs `script` in the system's shell. A build is the one thing that mcpcheck gives to a shell.
pub async fn build(Build { script, folder, env, unset }: &Build) -> Result<(), Failure> {
    let mut shell = tokio::process::Command::new(if cfg!(windows) { "cmd" } else { "sh" });
    #[cfg(windows)]
    shell.args(["/D", "/S", "/C"]).raw_arg(format!("\"{script}\""));
    #[cfg(not(windows))]
    shell.args(["-ec", script]);
    Launch { env: env.to_vec(), cwd: folder.to_owned(), ..Launch::default() }.prepare(&mut shell);
    for name in *unset {
        shell.env_remove(name);
    }
    shell.stdin(Stdio::null());
    let mut job = Job::of(shell)?;
    match job.exit_within(Duration::MAX).await {
        Some(status) if status.success() => Ok(()),
        status => Err(Failure::Exited {
            status: format!(
                "could not be built: the build {}",
                status.map_or("was lost".into(), ending)
            ),
            output: job.output(),
        }),
    }
}

/// Starts a server, and waits until `url` answers.
pub async fn start(launch: &Launch, url: &Url, limit: Duration) -> Result<Job, Failure> {
    let client = http::client_for(url).redirect(reqwest::redirect::Policy::none()).timeout(GRACE);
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
    let mut job = Job::spawn(launch)?;
    let ready = async {
        while !answers().await {
            // A launcher may exit and leave the real server running.
            match job.exit_within(POLL).await {
                Some(status) if !status.success() => return Err(status),
                Some(_) => sleep(POLL).await,
                None => {}
            }
        }
        Ok(())
    };
    match timeout(limit, ready).await {
        Ok(Ok(())) => Ok(job),
        Ok(Err(status)) => Err(Failure::Exited { status: ending(status), output: job.output() }),
        Err(_) => Err(Failure::Timeout { after: limit, output: job.output() }),
    }
}
