//! Process clean-up: no child of mcpcheck, or of a server, outlives the run.
//!
//! Each child runs in a process group of its own, or a job object on Windows. On Linux mcpcheck is
//! a subreaper, so it also inherits and kills the processes that left their group.

use std::sync::{Mutex, MutexGuard, PoisonError};

static GROUPS: Mutex<Vec<u32>> = Mutex::new(Vec::new());

/// The process groups of what mcpcheck opened for the user, such as a browser.
static SPARED: Mutex<Vec<u32>> = Mutex::new(Vec::new());

/// Starts a program that is no server, and is to outlive mcpcheck.
pub fn spawn_spared(command: &mut std::process::Command) -> std::io::Result<()> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    SPARED.lock().unwrap_or_else(PoisonError::into_inner).push(command.spawn()?.id());
    Ok(())
}

fn groups() -> MutexGuard<'static, Vec<u32>> {
    GROUPS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts a process and notes its group, in a step that [`sweep`] cannot come between.
pub fn watch<T>(spawn: impl FnOnce() -> std::io::Result<(u32, T)>) -> std::io::Result<(u32, T)> {
    let mut groups = groups();
    #[cfg(target_os = "linux")]
    // SAFETY: this option of prctl takes one integer and touches no memory.
    unsafe {
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1)
    };
    let started = spawn()?;
    groups.push(started.0);
    Ok(started)
}

/// Takes a group that has been killed off the list.
pub fn release(group: u32) {
    groups().retain(|other| *other != group);
}

/// Kills all that is left. No server can start while the result is held.
pub fn sweep() -> impl Sized {
    let groups = groups();
    #[cfg(unix)]
    for group in groups.iter() {
        // SAFETY: killpg takes integers, and the group is one that mcpcheck made.
        unsafe { libc::killpg(*group as libc::pid_t, libc::SIGKILL) };
    }
    #[cfg(target_os = "linux")]
    kill_children();
    groups
}

/// Each child that dies hands its own children to this process, so this goes in rounds.
#[cfg(target_os = "linux")]
fn kill_children() {
    for _ in 0..400 {
        // SAFETY: waitpid accepts a null pointer for the status.
        let reap = || unsafe { libc::waitpid(-1, std::ptr::null_mut(), libc::WNOHANG) };
        if std::iter::repeat_with(reap).find(|pid| *pid <= 0) == Some(-1) {
            return;
        }
        let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let children: Vec<_> = processes.filter_map(|entry| own_child(&entry)).collect();
        if children.is_empty() {
            return;
        }
        for child in children {
            // SAFETY: kill takes integers, and the id of a child that is not reaped is not reused.
            unsafe { libc::kill(child, libc::SIGKILL) };
        }
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}

#[cfg(target_os = "linux")]
fn own_child(entry: &std::fs::DirEntry) -> Option<libc::pid_t> {
    let pid = entry.file_name().to_str()?.parse().ok()?;
    let stat = std::fs::read(entry.path().join("stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let mut numbers = stat.rsplit_once(')')?.1.split_whitespace().skip(1).map(str::parse::<u32>);
    let (parent, group) = (numbers.next()?.ok()?, numbers.next()?.ok()?);
    let is_spared = SPARED.lock().unwrap_or_else(PoisonError::into_inner).contains(&group);
    (parent == std::process::id() && !is_spared).then_some(pid)
}
