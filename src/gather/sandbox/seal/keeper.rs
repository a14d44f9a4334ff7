//! The keeper: the first process inside the sandbox. It sets the namespaces up, and holds them open.

use std::fs;
use std::io::{BufRead, BufReader, IoSlice, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};

use anyhow::{Context, Result, bail};
use nix::sched::{CloneFlags, clone};
use nix::sys::signal::{SigHandler, Signal, signal};
use nix::sys::socket::{ControlMessage, MsgFlags, sendmsg};
use nix::sys::wait::waitpid;
use nix::unistd::{Pid, getegid, geteuid};

use super::{Answer, Layout, Order, limits, mounts, network};

pub const NAMESPACES: CloneFlags = CloneFlags::CLONE_NEWUSER
    .union(CloneFlags::CLONE_NEWNS)
    .union(CloneFlags::CLONE_NEWNET)
    .union(CloneFlags::CLONE_NEWPID)
    .union(CloneFlags::CLONE_NEWIPC)
    .union(CloneFlags::CLONE_NEWUTS);

/// Its stdin is the channel to mcpcheck.
pub fn main() -> Result<i32> {
    match next_order()? {
        Some(Order::Make(layout)) => fork_inside(&layout).or_else(|error| answer(Err(error)))?,
        _ => bail!("this helper is not to be run by hand"),
    }
    Ok(0)
}

fn next_order() -> Result<Option<Order>> {
    // One order is sent at a time, so the buffer never holds the next one.
    let line = BufReader::new(std::io::stdin()).lines().next().transpose()?;
    Ok(line.map(|line| serde_json::from_str(&line)).transpose()?)
}

fn answer(outcome: Result<(String, Option<OwnedFd>)>) -> Result<()> {
    let (answer, descriptor): (Answer, _) = match outcome {
        Ok((text, descriptor)) => (Ok(text), descriptor),
        Err(error) => (Err(format!("{error:#}")), None),
    };
    let raw = Vec::from_iter(descriptor.as_ref().map(AsRawFd::as_raw_fd));
    let rights = Vec::from_iter((!raw.is_empty()).then_some(ControlMessage::ScmRights(&raw)));
    let text = serde_json::to_vec(&answer)?;
    sendmsg::<()>(0, &[IoSlice::new(&text)], &rights, MsgFlags::empty(), None)?;
    Ok(())
}

/// Only a process outside the namespaces may map more than its own user, so this one stays there.
fn fork_inside(layout: &Layout) -> Result<()> {
    let (mut go_ahead, mut sender) = std::io::pipe()?;
    let inside = || {
        let mut id = [0; 4];
        let kept = go_ahead.read_exact(&mut id).map_err(Into::into);
        isize::from(kept.and_then(|()| keep(layout, i32::from_ne_bytes(id))).is_err())
    };
    let mut stack = vec![0; 4 << 20];
    // SAFETY: this process has one thread, and the child gets a copy of its memory.
    let child = unsafe { clone(Box::new(inside), &mut stack, NAMESPACES, Some(libc::SIGCHLD)) };
    let child = child.context("cannot make namespaces")?;
    map_users(child).context("cannot map the user")?;
    sender.write_all(&child.as_raw().to_ne_bytes())?;
    waitpid(child, None)?;
    Ok(())
}

/// Everyone keeps their own id. Root keeps the other users too, so that it can change their files.
fn map_users(child: Pid) -> Result<()> {
    let write = |name: &str, text: &str| fs::write(format!("/proc/{child}/{name}"), text);
    for (name, own) in [("uid_map", geteuid().as_raw()), ("gid_map", getegid().as_raw())] {
        let known = fs::read_to_string(format!("/proc/self/{name}"))?;
        let ranges = known.lines().filter_map(|line| {
            let [first, _, count] = line.split_whitespace().collect::<Vec<_>>()[..] else {
                return None;
            };
            Some(format!("{first} {first} {count}\n"))
        });
        if !geteuid().is_root() || write(name, &ranges.collect::<String>()).is_err() {
            write("setgroups", "deny")?;
            write(name, &format!("{own} {own} 1"))?;
        }
    }
    Ok(())
}

/// `id` is this process's own, as it is known outside.
fn keep(layout: &Layout, id: i32) -> Result<()> {
    let made = network::set_up().context("cannot set up its network").and_then(|()| {
        limits::forbid_namespaces()?;
        mounts::set_up(layout).context("cannot set up its files")
    });
    let is_made = made.is_ok();
    answer(made.map(|layers| (id.to_string(), Some(layers))))?;
    if !is_made {
        return Ok(());
    }
    // SAFETY: no handler is installed. The kernel then reaps the orphans that this process inherits.
    unsafe { signal(Signal::SIGCHLD, SigHandler::SigIgn) }?;
    let mut watchdog = limits::Watchdog::default();
    loop {
        let mut channel = libc::pollfd { fd: 0, events: libc::POLLIN, revents: 0 };
        // SAFETY: the pointer is to one pollfd.
        let is_ready = unsafe { libc::poll(&mut channel, 1, limits::INTERVAL_MS) } > 0;
        watchdog.look();
        if is_ready {
            match next_order()? {
                Some(Order::Socket(kind)) => {
                    answer(network::socket(kind).map(|socket| (String::new(), Some(socket))))?
                }
                Some(Order::Overrun) => answer(Ok((watchdog.take_overrun(), None)))?,
                Some(Order::Usage) => answer(Ok((serde_json::to_string(&limits::usage())?, None)))?,
                Some(Order::Make(_)) | None => return Ok(()),
            }
        }
    }
}
