//! The entrance: joins the keeper's namespaces, gives up its privileges, and runs a command there.
//!
//! Only a child lands in the process namespace, so this process waits for it and ends as it does.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use anyhow::{Context, Result};
use nix::errno::Errno;
use nix::sys::prctl;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use super::{keeper, limits, self_test};

/// It stands before the name of each variable that is meant for the command.
pub const PREFIX: &str = "INSIDE_";

/// What root keeps: to own and change files, to signal, to become another user, and to bind a low port.
/// The numbers are those of capabilities(7). All of them count only inside.
const KEPT_CAPABILITIES: [u64; 8] = [0, 1, 3, 4, 5, 6, 7, 10];

/// The arguments are the keeper's process id, the working directory and the command.
pub fn main(mut arguments: impl Iterator<Item = OsString>) -> Result<i32> {
    let mut next = || arguments.next().context("this helper is not to be run by hand");
    let (keeper_id, cwd, program): (i32, _, _) =
        (next()?.to_string_lossy().parse()?, next()?, next()?);
    // SAFETY: pidfd_open takes integers, and nothing else owns the descriptor that it gives.
    let keeper = unsafe {
        OwnedFd::from_raw_fd(
            Errno::result(libc::syscall(libc::SYS_pidfd_open, keeper_id, 0))? as i32
        )
    };
    nix::sched::setns(keeper, keeper::NAMESPACES).context("cannot enter")?;
    std::env::set_current_dir(&cwd).with_context(|| format!("{} is not there", cwd.display()))?;
    give_up_privileges()?;
    if program == self_test::COMMAND {
        return self_test::inside(arguments.collect());
    }
    let variables = std::env::vars_os().filter_map(|(name, value)| {
        Some((
            OsStr::from_bytes(name.as_bytes().strip_prefix(PREFIX.as_bytes())?).to_owned(),
            value,
        ))
    });
    let child = Command::new(&program).args(arguments).env_clear().envs(variables).spawn();
    let mut child = child.with_context(|| format!("cannot run {}", program.display()))?;
    // SAFETY: these take integers. The command alone is to hold the pipes, and to heed the group's signals.
    unsafe {
        libc::close(0);
        libc::close(1);
        libc::signal(libc::SIGTERM, libc::SIG_IGN);
    }
    let status = child.wait()?;
    if let Some(signal) = status.signal() {
        // SAFETY: these take integers.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    Ok(status.code().unwrap_or(125))
}

fn give_up_privileges() -> Result<()> {
    // SAFETY: these take integers. No descriptor above 2 is in use.
    unsafe {
        Errno::result(libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0))?;
        for capability in (0..64).filter(|own| !KEPT_CAPABILITIES.contains(own)) {
            libc::prctl(libc::PR_CAPBSET_DROP, capability as libc::c_ulong);
        }
    }
    let kept = KEPT_CAPABILITIES.iter().fold(0u32, |mask, own| mask | 1 << own);
    let kept = if nix::unistd::geteuid().is_root() { kept } else { 0 };
    // The header of version 3 for this process, and the effective, permitted and inheritable sets, twice.
    let (header, sets) = ([0x2008_0522u32, 0], [kept, kept, 0, 0, 0, 0]);
    // SAFETY: both arrays have the layout that capset(2) reads.
    Errno::result(unsafe { libc::syscall(libc::SYS_capset, header.as_ptr(), sets.as_ptr()) })?;
    // Until the command replaces it, the child is mcpcheck's own binary, which nothing inside may open.
    prctl::set_dumpable(false)?;
    prctl::set_no_new_privs()?;
    limits::bind_this_process()?;
    Ok(seccompiler::apply_filter(&filter()?)?)
}

/// Refuses what no namespace covers: the user's keyrings, sockets to a virtual machine's host, and
/// io_uring, which can make such a socket.
fn filter() -> Result<BpfProgram> {
    let to_the_host =
        SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, libc::AF_VSOCK as u64)?;
    let whole =
        [libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key, libc::SYS_io_uring_setup];
    let mut rules = BTreeMap::from(whole.map(|call| (call, Vec::new())));
    rules.insert(libc::SYS_socket, vec![SeccompRule::new(vec![to_the_host])?]);
    if cfg!(target_arch = "x86_64") {
        // The same calls have second numbers in the x32 ABI.
        rules.extend(rules.clone().into_iter().map(|(call, rule)| (call | 0x4000_0000, rule)));
    }
    let (refuse, arch) =
        (SeccompAction::Errno(libc::ENOSYS as u32), std::env::consts::ARCH.try_into()?);
    Ok(SeccompFilter::new(rules, SeccompAction::Allow, refuse, arch)?.try_into()?)
}
