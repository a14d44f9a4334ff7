//! The test of a new seal. Real things are laid out as canaries, and a process inside tries to reach each.

use std::ffi::OsString;
use std::fs::{self, File, OpenOptions};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::Stdio;

use anyhow::{Result, bail, ensure};
use nix::sys::stat::Mode;
use nix::sys::statvfs::{FsFlags, statvfs};

use super::Seal;
use crate::gather::launch::scratch::Scratch;

/// What the entrance is given in place of a program.
pub const COMMAND: &str = "--self-test";

pub struct Canaries {
    folder: Scratch,
    /// `None` on a machine whose loopback is down.
    port: Option<TcpListener>,
    _socket: UnixListener,
    _pipe: File,
}

/// A short path to a socket in `folder`, since that of a socket may have only 107 bytes.
fn socket_in(folder: &File) -> String {
    format!("/proc/self/fd/{}/socket", folder.as_raw_fd())
}

fn open_pipe(folder: &Path, options: &mut OpenOptions) -> std::io::Result<File> {
    options.custom_flags(libc::O_NONBLOCK).open(folder.join("pipe"))
}

impl Canaries {
    pub fn lay() -> Result<Self> {
        let folder = Scratch::new()?;
        File::create(folder.path().join("file"))?;
        nix::unistd::mkfifo(&folder.path().join("pipe"), Mode::S_IRWXU)?;
        Ok(Self {
            port: TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).ok(),
            _socket: UnixListener::bind(socket_in(&File::open(folder.path())?))?,
            _pipe: open_pipe(folder.path(), OpenOptions::new().read(true))?,
            folder,
        })
    }

    pub fn test(self, seal: &Seal, cwd: &Path) -> Result<()> {
        let port = self.port.as_ref().map(TcpListener::local_addr).transpose()?;
        let port = port.map_or(1, |address| address.port()).to_string();
        let words = [
            COMMAND.into(),
            self.folder.path().into(),
            port.into(),
            fs::read_link("/proc/self/ns/pid")?.into(),
        ];
        let tried = seal.command(words, cwd, []).stdin(Stdio::null()).output()?;
        let said = String::from_utf8_lossy(&tried.stderr);
        ensure!(
            tried.status.success(),
            "{}",
            said.split_once(": ").map_or("it ended", |(_, why)| why.trim())
        );
        ensure!(fs::read(self.folder.path().join("file"))?.is_empty(), "a real file was changed");
        Ok(())
    }
}

/// The half of the test that runs inside, with the privileges of a server.
pub fn inside(arguments: Vec<OsString>) -> Result<i32> {
    let [folder, port, outer_processes] = &arguments[..] else { bail!("it was given no canaries") };
    // SAFETY: this process has one thread. Its child is inside the process namespace, as a server is.
    if let nix::unistd::ForkResult::Parent { child } = unsafe { nix::unistd::fork() }? {
        let status = nix::sys::wait::waitpid(child, None)?;
        return Ok(i32::from(status != nix::sys::wait::WaitStatus::Exited(child, 0)));
    }
    let (folder, port): (_, u16) = (Path::new(folder), port.to_string_lossy().parse()?);
    let _ = fs::write(folder.join("file"), "changed");
    let is_writable =
        |path| statvfs(path).is_ok_and(|own| !own.flags().contains(FsFlags::ST_RDONLY));
    let breaches = [
        (
            TcpStream::connect((Ipv4Addr::LOCALHOST, port))
                .is_ok_and(|own| own.local_addr().ok() != own.peer_addr().ok()),
            "a port",
        ),
        (
            std::env::set_current_dir(folder).is_ok() && UnixStream::connect("socket").is_ok(),
            "a Unix socket",
        ),
        (open_pipe(folder, OpenOptions::new().write(true)).is_ok(), "a pipe"),
        (Path::new("/dev/tty").exists(), "the terminal"),
        (fs::read_link("/proc/self/ns/pid")? == Path::new(outer_processes), "other processes"),
        (fs::read_dir("/proc/1/root").is_ok(), "the keeper"),
        (is_writable("/proc/sys"), "the kernel's settings"),
        (nix::mount::umount2("/proc", nix::mount::MntFlags::MNT_DETACH).is_ok(), "the mounts"),
    ];
    match breaches.into_iter().find(|(is_reached, _)| *is_reached) {
        Some((_, what)) => bail!("{what} could be reached"),
        None => Ok(0),
    }
}
