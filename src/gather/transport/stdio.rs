//! The stdio transport: a child process with one JSON-RPC message on each line of stdin and stdout.

use std::process::{ExitStatus, Stdio as Pipe};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use super::{Event, Sender};
use crate::gather::launch::{Launch, Process, describe_exit};
use crate::model::evidence::{Failure, Shutdown};
use crate::util::limits;

/// How long a server gets to exit after the end of its input, and again after SIGTERM.
const GRACE: Duration = Duration::from_secs(2);
/// How many of those a server gets for as long as it is busy.
const BUSY_GRACES: usize = 3;
/// How long output may take to arrive after the process has ended.
const DRAIN: Duration = Duration::from_millis(250);
const STDERR_TAIL: usize = 32 << 10;

pub struct Stdio {
    process: Process,
    input: Option<mpsc::Sender<String>>,
    stderr: Arc<Mutex<Vec<u8>>>,
    stderr_reader: JoinHandle<()>,
    /// A second handle on the server's stdin, to see whether it has read what was sent.
    #[cfg(target_os = "linux")]
    pipe: Option<std::os::fd::OwnedFd>,
}

impl Stdio {
    pub fn spawn(launch: &Launch, events: Sender) -> Result<Self, Failure> {
        let mut process = Process::spawn(launch, [(); 3].map(|()| Pipe::piped()))?;
        let child = &mut process.child;
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin().take(), child.stdout().take(), child.stderr().take())
        else {
            return Err(Failure::Launch("the server has no pipes".into()));
        };
        #[cfg(target_os = "linux")]
        let pipe = std::os::fd::AsFd::as_fd(&stdin).try_clone_to_owned().ok();
        let (input, lines) = mpsc::channel(1024);
        let tail = Arc::default();
        tokio::spawn(write_lines(stdin, lines));
        tokio::spawn(read_lines(stdout, events));
        let stderr_reader = tokio::spawn(keep_tail(stderr, Arc::clone(&tail)));
        Ok(Self {
            process,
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
    pub fn send(&self, message: impl std::fmt::Display) {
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
        timeout(limit, self.process.child.inner_mut().wait()).await.ok()?.ok()
    }

    /// Completes once the server has failed, even if a child of it keeps stdout open.
    pub async fn failed(&mut self) {
        match self.process.child.inner_mut().wait().await {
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
        status.map_or("closed its stdout".into(), describe_exit)
    }

    /// Whether Linux shows the server running or waiting for a disk, as one does that is still on
    /// its way out on a loaded machine.
    fn is_busy(&self) -> bool {
        let read = |path: String| std::fs::read_to_string(path).unwrap_or_default();
        let id = self.process.id.to_string();
        // A launcher only waits for the server, as the entrance of a sandbox does.
        let children = read(format!("/proc/{id}/task/{id}/children"));
        children.split_whitespace().chain([&*id]).any(|id| {
            let stat = read(format!("/proc/{id}/stat"));
            stat.rsplit_once(") ").is_some_and(|(_, state)| state.starts_with(['R', 'D']))
        })
    }

    /// Stops the server as a client does. `None` if it had already ended.
    pub async fn stop(mut self) -> Option<Shutdown> {
        if matches!(self.process.child.inner_mut().try_wait(), Ok(Some(_))) {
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
        if self.process.child.signal(libc::SIGTERM).is_ok()
            && self.exit_within(GRACE).await.is_none()
        {
            return Some(Shutdown::Killed);
        }
        Some(Shutdown::Terminated)
    }

    /// Kills the server and waits, so that its ports and locks are free for the next one.
    pub async fn kill(&mut self) {
        let _ = self.process.child.start_kill();
        self.exit_within(GRACE).await;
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
