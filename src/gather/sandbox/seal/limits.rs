//! The bounds on the sandbox's memory, disk and processes.
//!
//! A cgroup needs privileges, so the keeper watches instead, and kills what is over a limit.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

pub const DISK_BYTES: u64 = 1 << 30;
pub const FILES: u64 = 200_000;
const MEMORY_BYTES: u64 = 3 << 30;
const PROCESSES: usize = 512;
/// The kernel holds every user but the machine's root to this at once.
const THREADS: u64 = 8_192;
pub const INTERVAL_MS: i32 = 50;

/// A namespace of its own would give a process the right to mount, and so a disk without a bound.
/// The setting belongs to the sandbox's user namespace.
pub fn forbid_namespaces() -> Result<()> {
    fs::write("/proc/sys/user/max_user_namespaces", "0").context("cannot write to /proc/sys")
}

/// Sets the limits that a process inherits.
pub fn bind_this_process() -> Result<()> {
    let limits = [
        (Resource::RLIMIT_NPROC, THREADS),
        (Resource::RLIMIT_FSIZE, DISK_BYTES),
        (Resource::RLIMIT_CORE, 0),
    ];
    for (resource, most) in limits {
        let (soft, hard) = getrlimit(resource)?;
        setrlimit(resource, soft.min(most), hard.min(most))?;
    }
    Ok(())
}

#[derive(Default)]
pub struct Watchdog {
    last_look: Option<Instant>,
    overrun: String,
}

impl Watchdog {
    /// Kills every other process inside if they are over a limit together.
    pub fn look(&mut self) {
        let interval = Duration::from_millis(INTERVAL_MS as u64);
        if self.last_look.is_some_and(|last| last.elapsed() < interval) {
            return;
        }
        self.last_look = Some(Instant::now());
        let (processes, bytes) = usage();
        if processes > PROCESSES {
            self.overrun = format!("{PROCESSES} processes");
        } else if bytes > MEMORY_BYTES {
            self.overrun = format!("{} GiB of memory", MEMORY_BYTES >> 30);
        } else {
            return;
        }
        // In a process namespace, -1 is every process inside but the first.
        let _ = kill(Pid::from_raw(-1), Signal::SIGKILL);
    }

    pub fn take_overrun(&mut self) -> String {
        std::mem::take(&mut self.overrun)
    }
}

/// The number of processes inside, up to one more than may run, and the bytes of their memory.
pub fn usage() -> (usize, u64) {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let processes =
        entries.filter(|entry| entry.file_name().as_encoded_bytes()[0].is_ascii_digit());
    let memory = |entry: fs::DirEntry| {
        private_bytes(&fs::read_to_string(entry.path().join("status")).unwrap_or_default())
    };
    processes
        .take(PROCESSES + 1)
        .map(memory)
        .fold((0, 0), |(count, sum), own| (count + 1, sum + own))
}

/// The memory of a process that no file on a disk backs.
fn private_bytes(status: &str) -> u64 {
    let lines = status.lines().filter_map(|line| line.split_once(':'));
    let own = lines.filter(|(key, _)| ["RssAnon", "RssShmem", "VmSwap"].contains(key));
    own.filter_map(|(_, value)| value.trim_end_matches("kB").trim().parse::<u64>().ok())
        .sum::<u64>()
        << 10
}
