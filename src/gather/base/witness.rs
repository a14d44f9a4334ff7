//! File-access monitoring, to detect a base that opens the head's code.
//!
//! A wrapper script or a path in a file can lead back to the working tree in ways that no rewriting
//! of the command foresees. It uses inotify, so it sees nothing except on Linux.

use std::path::{Path, PathBuf};

#[cfg(target_os = "linux")]
pub use self::linux::Witness;

#[cfg(not(target_os = "linux"))]
pub struct Witness;

#[cfg(not(target_os = "linux"))]
impl Witness {
    pub fn watch(_root: &Path, _names: &[PathBuf]) -> Self {
        Self
    }

    pub fn opened(&self) -> Option<PathBuf> {
        None
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::collections::{BTreeSet, HashMap, HashSet};

    use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify, WatchDescriptor};

    use super::{Path, PathBuf};

    pub struct Witness {
        /// `None` if the system's limit on these is reached.
        inotify: Option<Inotify>,
        folders: HashMap<WatchDescriptor, PathBuf>,
        names: HashSet<PathBuf>,
    }

    impl Witness {
        /// Watches the files with these `names` below `root`.
        pub fn watch(root: &Path, names: &[PathBuf]) -> Self {
            let inotify = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC).ok();
            let folders: BTreeSet<_> = names.iter().filter_map(|name| name.parent()).collect();
            let watch = |folder: &Path| {
                let watched =
                    inotify.as_ref()?.add_watch(&root.join(folder), AddWatchFlags::IN_OPEN);
                Some((watched.ok()?, folder.to_owned()))
            };
            let folders = folders.into_iter().filter_map(watch).collect();
            Self { inotify, folders, names: names.iter().cloned().collect() }
        }

        /// The first of them that any process has opened since.
        pub fn opened(&self) -> Option<PathBuf> {
            let events = std::iter::from_fn(|| self.inotify.as_ref()?.read_events().ok()).flatten();
            let mut names =
                events.filter_map(|event| Some(self.folders.get(&event.wd)?.join(event.name?)));
            names.find(|name| self.names.contains(name))
        }
    }
}
