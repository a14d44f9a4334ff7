//! A server as a child process: one message on each line of its stdin and stdout.

use std::path::PathBuf;
use std::process::{ExitStatus, Stdio as Pipe};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use super::{Event, Sender, reaper};
use crate::gather::base::checkout::GIT_VARIABLES;
use crate::model::client_entry::Inherits;
use crate::model::evidence::{Failure, Shutdown};
use crate::util::limits;
use crate::util::secrets::is_secret_name;
use crate::util::text::{among, code, regex};

/// How long a server gets to exit after the end of its input, and again after SIGTERM.
const GRACE: Duration = Duration::from_secs(2);
/// How many of those a server gets for as long as it is busy.
const BUSY_GRACES: usize = 3;
/// How long output may take to arrive after the process has ended.
const DRAIN: Duration = Duration::from_millis(250);
const STDERR_TAIL: usize = 32 << 10;

#[derive(Clone, Debug, Default)]
pub struct Launch {
    pub command: Vec<String>,
    /// Set on top of the inherited environment.
    pub env: Vec<(String, String)>,
    pub inherits: Inherits,
    pub cwd: PathBuf,
}

impl Launch {
    /// Gives `command` the arguments, the folder and the environment.
    pub fn prepare(&self, command: &mut tokio::process::Command) {
        let is_withheld = |name: &str| {
            belongs_to_ci(name)
                || GIT_VARIABLES.contains(&name)
                || match self.inherits {
                    Inherits::All => false,
                    Inherits::NoSecrets => is_secret_name(name),
                    Inherits::Basics => !belongs_to_runtime(name) || is_secret_name(name),
                }
        };
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| is_withheld(&name.to_string_lossy()))
        {
            command.env_remove(name);
        }
        // Python orders a set differently in each run, which would show as a changed listing.
        if std::env::var_os("PYTHONHASHSEED").is_none() {
            command.env("PYTHONHASHSEED", "0");
        }
        command
            .args(self.command.iter().skip(1))
            .envs(self.env.iter().cloned())
            .current_dir(&self.cwd);
    }

    /// Finds the program as a shell would, `npx.cmd` and its like included.
    pub fn program(&self) -> Result<PathBuf, String> {
        let name = self.command.first().map_or("", String::as_str);
        let own_path =
            self.env.iter().rfind(|(key, _)| key == "PATH").map(|(_, value)| value.into());
        which::which_in(name, own_path.or_else(|| std::env::var_os("PATH")), &self.cwd).map_err(
            |_| {
                if !name.contains(['/', '\\']) {
                    format!("the command {} is not on PATH", code(name))
                } else if self.cwd.join(name).exists() {
                    format!("{} is not executable", code(name))
                } else {
                    format!("there is no file {}", code(name))
                }
            },
        )
    }
}

/// Whether a variable is one of the CI's credentials or command files.
pub fn belongs_to_ci(name: &str) -> bool {
    const NAMES: &str = "GITHUB_TOKEN GH_TOKEN GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN GITHUB_OUTPUT GITHUB_ENV \
        GITHUB_PATH GITHUB_STATE GITHUB_STEP_SUMMARY CI_JOB_TOKEN CI_JOB_JWT CI_REGISTRY_PASSWORD SYSTEM_ACCESSTOKEN";
    let name = name.to_uppercase();
    among(&name, NAMES)
        || ["ACTIONS_", "INPUT_", "MCPCHECK_"].iter().any(|prefix| name.starts_with(prefix))
}

/// Whether the system or a toolchain may need a variable. This errs towards yes.
fn belongs_to_runtime(name: &str) -> bool {
    const SYSTEM: &str = "HOME|USER|LOGNAME|PATH|SHELL|TERM|TMPDIR|TZ|LANG|DISPLAY";
    const TOOLCHAIN: &str = r"VIRTUAL_ENV|\w+_(HOME|PROXY|CA_BUNDLE)|GO(PATH|ROOT|PROXY)";
    const FAMILY: &str = "PYTHON|__CF_|(LC|XDG|SSL|LD|DYLD|NODE|NVM|NPM|PYENV|PIP|UV|CONDA|ASDF|MISE|DOCKER|DOTNET)_";
    cfg!(windows)
        || regex!(r"(?i)^({SYSTEM}|{TOOLCHAIN}|({FAMILY})\w*)$", SYSTEM, TOOLCHAIN, FAMILY)
            .is_match(name)
}

pub struct Stdio {
    child: Box<dyn ChildWrapper>,
    group: u32,
    input: Option<mpsc::Sender<String>>,
    stderr: Arc<Mutex<Vec<u8>>>,
    stderr_reader: JoinHandle<()>,
    /// A second handle on the server's stdin, to see whether it has read what was sent.
    #[cfg(target_os = "linux")]
    pipe: Option<std::os::fd::OwnedFd>,
}

impl Stdio {
    pub fn spawn(launch: &Launch, events: Sender) -> Result<Self, Failure> {
        let program = launch.program().map_err(Failure::Launch)?;
        let mut command = CommandWrap::with_new(&program, |command| {
            launch.prepare(command);
            command.stdin(Pipe::piped()).stdout(Pipe::piped()).stderr(Pipe::piped());
        });
        command.wrap(KillOnDrop);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let cannot_start = |cause: &dyn std::fmt::Display| {
            Failure::Launch(format!(
                "{} could not be started: {cause}",
                code(&program.to_string_lossy())
            ))
        };
        let (group, mut child) = reaper::watch(|| {
            let child = command.spawn()?;
            Ok((child.id().ok_or(std::io::ErrorKind::NotFound)?, child))
        })
        .map_err(|error| cannot_start(&error))?;
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin().take(), child.stdout().take(), child.stderr().take())
        else {
            return Err(cannot_start(&"it has no pipes"));
        };
        #[cfg(target_os = "linux")]
        let pipe = std::os::fd::AsFd::as_fd(&stdin).try_clone_to_owned().ok();
        let (input, lines) = mpsc::channel(1024);
        let tail = Arc::default();
        tokio::spawn(write_lines(stdin, lines));
        tokio::spawn(read_lines(stdout, events));
        let stderr_reader = tokio::spawn(keep_tail(stderr, Arc::clone(&tail)));
        Ok(Self {
            child,
            group,
            input: Some(input),
            stderr: tail,
            stderr_reader,
            #[cfg(target_os = "linux")]
            pipe,
        })
    }

    /// Whether the server is known to have left its input unread, as it does while it starts.
    pub fn has_unread_input(&self) -> bool {
        #[cfg(target_os = "linux")]
        if let Some(pipe) = &self.pipe {
            let mut unread: libc::c_int = 0;
            // SAFETY: the descriptor is open, and FIONREAD writes one int.
            unsafe {
                libc::ioctl(std::os::fd::AsRawFd::as_raw_fd(pipe), libc::FIONREAD, &mut unread)
            };
            return unread > 0;
        }
        false
    }

    /// Queues a message. If the server does not read it, its reply times out.
    pub fn send(&self, message: &Value) {
        if let Some(input) = &self.input {
            let _ = input.try_send(format!("{message}\n"));
        }
    }

    pub fn stderr(&self) -> String {
        let tail = self.stderr.lock().unwrap_or_else(PoisonError::into_inner);
        // The first line of a full buffer has lost its start, which may be half a secret.
        let start =
            if tail.len() < STDERR_TAIL { 0 } else { memchr::memchr(b'\n', &tail).unwrap_or(0) };
        String::from_utf8_lossy(&tail[start..]).into_owned()
    }

    /// Waits for the server itself, and not for the rest of its group.
    async fn exit_within(&mut self, limit: Duration) -> Option<ExitStatus> {
        timeout(limit, self.child.inner_mut().wait()).await.ok()?.ok()
    }

    /// Completes once the server has failed, even if a child of it keeps stdout open.
    pub async fn failed(&mut self) {
        match self.child.inner_mut().wait().await {
            Ok(status) if !status.success() => sleep(DRAIN).await,
            // A launcher may exit and leave the real server running.
            _ => std::future::pending().await,
        }
    }

    /// How the server went, as it reads after "the server".
    pub async fn fate(&mut self) -> String {
        let status = self.exit_within(GRACE).await;
        if !self.stderr_reader.is_finished() {
            let _ = timeout(DRAIN, &mut self.stderr_reader).await;
        }
        match status.map(|status| (status.code(), status)) {
            Some((Some(code), _)) => format!("exited with status {code}"),
            Some((None, status)) => format!("was killed by {status}"),
            None => "closed its stdout".into(),
        }
    }

    /// Whether Linux shows the server running or waiting for a disk, as one does that is still on
    /// its way out on a loaded machine.
    fn is_busy(&self) -> bool {
        let stat =
            std::fs::read_to_string(format!("/proc/{}/stat", self.group)).unwrap_or_default();
        stat.rsplit_once(") ").is_some_and(|(_, state)| state.starts_with(['R', 'D']))
    }

    /// Stops the server as a client does. `None` if it had already ended.
    pub async fn stop(mut self) -> Option<Shutdown> {
        if matches!(self.child.inner_mut().try_wait(), Ok(Some(_))) {
            return None;
        }
        self.input = None;
        #[cfg(target_os = "linux")]
        drop(self.pipe.take());
        for _ in 0..BUSY_GRACES {
            if self.exit_within(GRACE).await.is_some() {
                return Some(Shutdown::EndOfInput);
            } else if !self.is_busy() {
                break;
            }
        }
        #[cfg(unix)]
        if self.child.signal(libc::SIGTERM).is_ok() && self.exit_within(GRACE).await.is_none() {
            return Some(Shutdown::Killed);
        }
        Some(Shutdown::Terminated)
    }

    /// Kills the server and waits, so that its ports and locks are free for the next one.
    pub async fn kill(&mut self) {
        let _ = self.child.start_kill();
        self.exit_within(GRACE).await;
    }
}

impl Drop for Stdio {
    fn drop(&mut self) {
        let _ = self.child.start_kill();
        reaper::release(self.group);
    }
}

async fn write_lines(mut stdin: ChildStdin, mut lines: mpsc::Receiver<String>) {
    while let Some(line) = lines.recv().await {
        if stdin.write_all(line.as_bytes()).await.is_err() || stdin.flush().await.is_err() {
            return;
        }
    }
}

/// Reads to the end even when nobody listens, so that a closed pipe never kills the server.
async fn read_lines(stdout: ChildStdout, events: Sender) {
    let mut reader = BufReader::with_capacity(64 << 10, stdout);
    let (mut line, mut skipping) = (Vec::new(), false);
    while let Ok(chunk @ [_, ..]) = reader.fill_buf().await {
        let end = memchr::memchr(b'\n', chunk);
        let length = end.map_or(chunk.len(), |at| at + 1);
        if !skipping {
            line.extend(&chunk[..length]);
        }
        reader.consume(length);
        if line.len() > limits::MESSAGE_BYTES {
            (line, skipping) = (Vec::new(), true);
            let _ = events.send(Event::Oversize).await;
        }
        if end.is_some() && !std::mem::take(&mut skipping) {
            let _ =
                events.send(Event::Frame { bytes: std::mem::take(&mut line), request: None }).await;
        }
    }
    if !line.is_empty() {
        let _ = events.send(Event::Frame { bytes: line, request: None }).await;
    }
}

async fn keep_tail(mut stderr: ChildStderr, tail: Arc<Mutex<Vec<u8>>>) {
    let mut chunk = vec![0; 64 << 10];
    while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
        let mut tail = tail.lock().unwrap_or_else(PoisonError::into_inner);
        tail.extend(&chunk[..length]);
        let excess = tail.len().saturating_sub(STDERR_TAIL);
        tail.drain(..excess);
    }
}
