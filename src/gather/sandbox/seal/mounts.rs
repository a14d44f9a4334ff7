//! The files inside the sandbox: the machine's own, copy-on-write, on a root that lives in memory.
//!
//! Every folder is seen through overlayfs, which also cuts off the sockets and pipes in it. In a user
//! namespace, overlayfs refuses a folder that has a mount beneath it, so such a folder is rebuilt entry by entry.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Permissions};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use nix::mount::{MntFlags, MsFlags, mount, umount2};
use nix::sys::statvfs::statvfs;
use nix::unistd::{chdir, pivot_root};

use super::{Layout, limits};
use crate::gather::sandbox::OWN_FOLDER;
use crate::util::text::among;

/// The folders of the tmpfs that holds all that is written.
pub const UPPER: &str = "upper";
pub const SKELETON: &str = "skeleton";
const WORK: &str = "work";
const OWN: &str = "own";
/// Where the machine's root and the sandbox's are mounted meanwhile.
const OLD: &str = "old";
const NEW: &str = "new";

/// File systems that show the kernel and not files, or that mount something when they are looked at.
const LEFT_OUT: &str = "autofs binfmt_misc bpf cgroup cgroup2 debugfs devpts devtmpfs mqueue nsfs proc rpc_pipefs \
    securityfs sysfs tracefs";
const DEVICES: [&str; 5] = ["null", "zero", "full", "random", "urandom"];
const NONE: Option<&str> = None;

/// `path` as it lies in one of the folders above.
fn under(folder: &str, path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    Path::new("/").join(folder).join(path.strip_prefix("/").unwrap_or(path))
}

/// Makes the new root and moves into it. It gives the tmpfs, which only a descriptor then leads to.
pub fn set_up(layout: &Layout) -> Result<OwnedFd> {
    let mounts = mount_points()?;
    mount(NONE, "/", NONE, MsFlags::MS_REC | MsFlags::MS_PRIVATE, NONE)?;
    let size = format!("size={},nr_inodes={},mode=755", limits::DISK_BYTES, limits::FILES);
    fresh("tmpfs", Path::new("/tmp"), MsFlags::MS_NODEV, &size)?;
    chdir("/tmp")?;
    [UPPER, SKELETON, WORK, OWN, OLD, NEW].into_iter().try_for_each(fs::create_dir)?;
    pivot_root(".", OLD)?;
    chdir("/")?;
    let layers = File::open("/")?;
    bind(&under(SKELETON, ""), &under(NEW, ""))?;
    let mut mirror = Mirror {
        mounts,
        writable: &layout.writable,
        is_open: layout.is_open,
        overlays: 0,
        refusal: None,
    };
    mirror.entries(Path::new("/"));
    if let (0, Some(refusal)) = (mirror.overlays, mirror.refusal.filter(|_| !layout.is_open)) {
        return Err(refusal.context("overlayfs"));
    }
    kernel_folders()?;
    let own = under(NEW, OWN_FOLDER);
    fs::create_dir(&own)?;
    bind(&under(OWN, ""), &own)?;
    for (name, content) in &layout.files {
        fs::write(own.join(name), content)?;
    }
    chdir(&under(NEW, ""))?;
    pivot_root(".", ".")?;
    umount2(".", MntFlags::MNT_DETACH)?;
    chdir("/")?;
    for (path, name) in layout.replaced.iter().filter(|(path, _)| path.is_file()) {
        bind(&Path::new(OWN_FOLDER).join(name), path)?;
    }
    if let Some((from, to)) =
        layout.alias.as_ref().filter(|(from, to)| from.is_dir() && to.is_dir())
    {
        bind(from, to)?;
    }
    Ok(layers.into())
}

/// The type of the file system at each mount point.
fn mount_points() -> Result<BTreeMap<PathBuf, String>> {
    let table = fs::read("/proc/self/mounts")?;
    let entry = |line: &[u8]| {
        let mut fields = line.split(|byte| *byte == b' ').skip(1);
        Some((unescape(fields.next()?), String::from_utf8_lossy(fields.next()?).into_owned()))
    };
    Ok(table.split(|byte| *byte == b'\n').filter_map(entry).collect())
}

/// The kernel writes white space and backslashes as a backslash and three octal digits.
fn unescape(field: &[u8]) -> PathBuf {
    let mut pieces = field.split(|byte| *byte == b'\\');
    let mut path = pieces.next().unwrap_or_default().to_vec();
    for (digits, rest) in pieces.filter_map(|piece| piece.split_at_checked(3)) {
        path.push(digits.iter().fold(0, |byte: u8, digit| byte << 3 | digit & 7));
        path.extend(rest);
    }
    OsString::from_vec(path).into()
}

struct Mirror<'a> {
    mounts: BTreeMap<PathBuf, String>,
    writable: &'a [PathBuf],
    is_open: bool,
    overlays: usize,
    refusal: Option<anyhow::Error>,
}

impl Mirror<'_> {
    /// What cannot be mirrored is left empty. To bind it would let a socket in it through.
    fn entries(&mut self, folder: &Path) {
        for entry in fs::read_dir(under(OLD, folder)).into_iter().flatten().flatten() {
            let path = folder.join(entry.file_name());
            let is_left_out = self.mounts.get(&path).is_some_and(|kind| among(kind, LEFT_OUT))
                || ["/proc", "/sys", "/dev"].iter().any(|own| path == Path::new(own));
            if !is_left_out && let Err(error) = self.entry(&path) {
                self.refusal = Some(error);
            }
        }
    }

    fn entry(&mut self, path: &Path) -> Result<()> {
        let (old, new) = (under(OLD, path), under(NEW, path));
        let kind = old.symlink_metadata()?.file_type();
        if kind.is_symlink() {
            symlink(old.read_link()?, new)?;
        } else if kind.is_file() {
            File::create(&new)?;
            bind_read_only(&old, &new).or_else(|_| fs::remove_file(&new))?;
        } else if kind.is_dir() {
            copy_folder(path, &new)?;
            if self.is_open {
                mount(Some(&old), &new, NONE, MsFlags::MS_BIND | MsFlags::MS_REC, NONE)?;
            } else if self.mounts.keys().any(|point| point != path && point.starts_with(path)) {
                self.entries(path);
            } else {
                self.overlay(path)?;
            }
        }
        Ok(())
    }

    fn overlay(&mut self, path: &Path) -> Result<()> {
        let work = under(WORK, self.overlays.to_string());
        fs::create_dir_all(&work)?;
        // overlayfs cannot copy up a folder of another user, so the way to each place of work is made here.
        let places = self.writable.iter().flat_map(|place| place.ancestors());
        for folder in places.chain([path]).filter(|folder| folder.starts_with(path)) {
            if under(OLD, folder).is_dir() {
                copy_folder(folder, &under(UPPER, folder))?;
            }
        }
        let mut options = b"userxattr".to_vec();
        for (key, folder) in
            [("lower", under(OLD, path)), ("upper", under(UPPER, path)), ("work", work)]
        {
            options.extend(format!(",{key}dir=").bytes());
            for byte in folder.as_os_str().as_bytes() {
                options.extend(b",:\\".contains(byte).then_some(b'\\').into_iter().chain([*byte]));
            }
        }
        let (flags, options) =
            (MsFlags::MS_NODEV | MsFlags::MS_NOSUID, OsStr::from_bytes(&options));
        mount(Some("overlay"), &under(NEW, path), Some("overlay"), flags, Some(options))?;
        self.overlays += 1;
        Ok(())
    }
}

/// Makes an empty folder like the one at `path`. Its owner is kept where the user may give it away.
fn copy_folder(path: &Path, copy: &Path) -> Result<()> {
    let original = under(OLD, path).metadata()?;
    fs::create_dir_all(copy)?;
    fs::set_permissions(copy, Permissions::from_mode(original.mode()))?;
    let _ = chown(copy, Some(original.uid()), Some(original.gid()));
    Ok(())
}

/// /proc and /sys are read-only, because the kernel lets the machine's root change its settings through them.
fn kernel_folders() -> Result<()> {
    let closed = MsFlags::MS_RDONLY | MsFlags::MS_NODEV | MsFlags::MS_NOEXEC;
    for folder in ["proc", "sys", "dev", "dev/pts", "dev/shm"] {
        fs::create_dir(under(NEW, folder))?;
    }
    fresh("proc", &under(NEW, "proc"), closed, "").context("/proc")?;
    // Few programs need these two.
    let _ = fresh("sysfs", &under(NEW, "sys"), closed, "");
    let _ = fresh("devpts", &under(NEW, "dev/pts"), MsFlags::MS_NOEXEC, "newinstance,ptmxmode=666");
    let dev = under(NEW, "dev");
    fs::set_permissions(dev.join("shm"), Permissions::from_mode(0o1777))?;
    for device in DEVICES {
        File::create(dev.join(device))?;
        bind_read_only(&under(OLD, "dev").join(device), &dev.join(device))?;
    }
    let links = [
        ("fd", "/proc/self/fd"),
        ("stdin", "fd/0"),
        ("stdout", "fd/1"),
        ("stderr", "fd/2"),
        ("ptmx", "pts/ptmx"),
    ];
    Ok(links.into_iter().try_for_each(|(name, target)| symlink(target, dev.join(name)))?)
}

fn fresh(kind: &str, at: &Path, flags: MsFlags, options: &str) -> nix::Result<()> {
    mount(Some(kind), at, Some(kind), flags | MsFlags::MS_NOSUID, Some(options))
}

fn bind(from: &Path, to: &Path) -> nix::Result<()> {
    mount(Some(from), to, NONE, MsFlags::MS_BIND, NONE)
}

fn bind_read_only(from: &Path, to: &Path) -> nix::Result<()> {
    // The flags that the mount came with are locked, and must be named again.
    let locked = MsFlags::MS_NOSUID | MsFlags::MS_NODEV | MsFlags::MS_NOEXEC;
    let kept = MsFlags::from_bits_truncate(statvfs(from)?.flags().bits()) & locked;
    bind(from, to)?;
    let flags = MsFlags::MS_REMOUNT | MsFlags::MS_BIND | MsFlags::MS_RDONLY | kept;
    mount(NONE, to, NONE, flags, NONE).inspect_err(|_| _ = umount2(to, MntFlags::MNT_DETACH))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mount_point_may_hold_spaces_and_backslashes() {
        assert_eq!(unescape(br"/media/My\040Disk\134a"), Path::new(r"/media/My Disk\a"));
    }
}
