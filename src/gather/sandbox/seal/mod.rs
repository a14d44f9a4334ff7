//! The seal: Linux namespaces in which nothing outside can be reached or changed.
//!
//! mcpcheck runs its own binary as two helpers. The *keeper* makes the namespaces and holds them open.
//! The *entrance* starts a command inside them, without privileges. docs/sandbox.md has the design.

mod entrance;
mod keeper;
mod limits;
mod mounts;
mod network;
mod obstacle;
mod self_test;

use std::ffi::{OsStr, OsString};
use std::io::{self, IoSliceMut, Write};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use nix::sys::socket::{ControlMessageOwned, MsgFlags, recvmsg};
use serde::{Deserialize, Serialize};

use self::network::SocketKind;
use super::Layout;
use crate::gather::launch::Process;
use crate::model::evidence::Usage;

const OWN_BINARY: &str = "/proc/self/exe";
const KEEPER: &str = "--as-sandbox-keeper";
const ENTRANCE: &str = "--as-sandbox-entrance";
/// How long the keeper may take to answer. A mount of a dead file server can block it.
const PATIENCE: Duration = Duration::from_secs(20);

/// What the keeper is asked for, as one line of JSON.
#[derive(Serialize, Deserialize)]
enum Order {
    /// The first order. The answer is the keeper's process id, and the folder with the layers.
    Make(Layout),
    Socket(SocketKind),
    /// The limit that it last enforced, if any.
    Overrun,
    /// The number of processes inside, and the bytes of their memory.
    Usage,
}

type Answer = Result<String, String>;

pub struct Seal {
    /// The keeper ends when this closes, and every process inside ends with it.
    channel: Mutex<UnixStream>,
    keeper_id: String,
    layers: OwnedFd,
    _keeper: Process,
}

/// Does the work of a helper and exits, if this process was started as one.
pub fn act_as_helper() {
    let mut arguments = std::env::args_os().skip(1);
    let ended = match arguments.next().as_deref().and_then(OsStr::to_str) {
        Some(KEEPER) => keeper::main(),
        Some(ENTRANCE) => entrance::main(arguments),
        _ => return,
    };
    std::process::exit(ended.unwrap_or_else(|error| {
        eprintln!("mcpcheck's sandbox: {error:#}");
        125
    }))
}

impl Seal {
    /// Makes the namespaces, and tests them from inside. An error says what to do, in one line.
    pub fn new(layout: &Layout) -> Result<Self> {
        if layout.is_open {
            return Self::make(layout).map_err(obstacle::explain);
        }
        let canaries = self_test::Canaries::lay().context("it could not be tested")?;
        let seal = Self::make(layout).map_err(obstacle::explain)?;
        canaries.test(&seal, &layout.cwd).context("it failed its own test")?;
        Ok(seal)
    }

    fn make(layout: &Layout) -> Result<Self> {
        let (mut channel, theirs) = UnixStream::pair()?;
        channel.set_read_timeout(Some(PATIENCE))?;
        let mut command = tokio::process::Command::new(OWN_BINARY);
        command.arg(KEEPER).env_clear().stdin(OwnedFd::from(theirs));
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let keeper = Process::of(command)?;
        let (keeper_id, layers) = ask(&mut channel, &Order::Make(layout.clone()))?;
        let layers = layers.context("the keeper sent no folder")?;
        Ok(Self { channel: channel.into(), keeper_id, layers, _keeper: keeper })
    }

    fn ask(&self, order: &Order) -> Result<(String, Option<OwnedFd>)> {
        ask(&mut self.channel.lock().unwrap_or_else(PoisonError::into_inner), order)
    }

    /// A command that runs `words` inside, with these variables and no others.
    pub fn command(
        &self,
        words: impl IntoIterator<Item = OsString>,
        cwd: &Path,
        variables: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> std::process::Command {
        let mut command = std::process::Command::new(OWN_BINARY);
        command.args([ENTRANCE, &self.keeper_id]).arg(cwd).args(words).env_clear();
        // The entrance starts outside, where a variable such as LD_PRELOAD must have no effect.
        for (name, value) in variables {
            command.env([OsStr::new(entrance::PREFIX), &name].join(OsStr::new("")), value);
        }
        command
    }

    /// A socket belongs to the network in which it was made, whichever process then holds it.
    fn socket(&self, kind: SocketKind) -> Result<OwnedFd> {
        self.ask(&Order::Socket(kind))?.1.context("the keeper sent no socket")
    }

    /// A socket of the network inside, which is not bound or connected yet.
    pub fn tcp(&self, is_v6: bool) -> Result<tokio::net::TcpSocket> {
        let socket = self.socket(if is_v6 { SocketKind::TcpV6 } else { SocketKind::Tcp })?;
        Ok(tokio::net::TcpSocket::from_std_stream(socket.into()))
    }

    /// The socket that gets the DNS queries.
    pub fn name_server(&self) -> Result<tokio::net::UdpSocket> {
        Ok(tokio::net::UdpSocket::from_std(self.socket(SocketKind::NameServer)?.into())?)
    }

    /// A socket that gets the IP packet of each refused connection. It never blocks.
    pub fn refusals(&self) -> Result<std::net::UdpSocket> {
        Ok(self.socket(SocketKind::Refusals)?.into())
    }

    /// The limit for which the processes inside were killed since this was last asked.
    pub fn overrun(&self) -> Option<String> {
        self.ask(&Order::Overrun).ok().map(|(limit, _)| limit).filter(|limit| !limit.is_empty())
    }

    /// What runs inside, besides the keeper.
    pub fn usage(&self) -> Usage {
        let answer = self.ask(&Order::Usage).map(|(text, _)| text).unwrap_or_default();
        let (processes, bytes): (usize, _) = serde_json::from_str(&answer).unwrap_or_default();
        Usage { processes: processes.saturating_sub(1), bytes }
    }

    /// The folders that hold what was written inside, each laid out as the root is.
    pub fn written_layers(&self) -> Vec<PathBuf> {
        let folder = PathBuf::from(format!("/proc/self/fd/{}", self.layers.as_raw_fd()));
        vec![folder.join(mounts::UPPER), folder.join(mounts::SKELETON)]
    }
}

fn ask(channel: &mut UnixStream, order: &Order) -> Result<(String, Option<OwnedFd>)> {
    channel.write_all((serde_json::to_string(order)? + "\n").as_bytes())?;
    let (mut text, mut space) = ([0; 8192], nix::cmsg_space!([std::os::fd::RawFd; 1]));
    let mut buffers = [IoSliceMut::new(&mut text)];
    let flags = MsgFlags::MSG_CMSG_CLOEXEC;
    let message = loop {
        match recvmsg::<()>(channel.as_raw_fd(), &mut buffers, Some(&mut space), flags) {
            Err(nix::Error::EINTR) => {}
            received => break received.map_err(io::Error::from).context("its keeper is silent")?,
        }
    };
    let sent = message.cmsgs()?.find_map(|own| match own {
        ControlMessageOwned::ScmRights(descriptors) => descriptors.first().copied(),
        _ => None,
    });
    // SAFETY: the kernel has just made this descriptor, and nothing else owns it.
    let descriptor = sent.map(|raw| unsafe { OwnedFd::from_raw_fd(raw) });
    let length = message.bytes;
    let answer: Answer = serde_json::from_slice(&text[..length]).context("its keeper has ended")?;
    Ok((answer.map_err(|error| anyhow!(error))?, descriptor))
}
