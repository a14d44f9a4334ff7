//! The files that were written inside the sandbox, read from the layers that hold them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use sha2::{Digest, Sha256};

use crate::classify::writes::is_own_folder;
use crate::model::evidence::{FileChange, FileChangeKind, MADE_UP};
use crate::util::text::clip;

/// A larger file is told apart by its size and its time alone.
const HASHED_BYTES: u64 = 4 << 20;
const TEXT_BYTES: u64 = 64 << 10;
const NEW_WORDS: usize = 200;
/// How many entries of the layers are looked at, and how many changes of one call are kept.
const ENTRIES: usize = 20_000;
const CHANGES: usize = 50;

#[derive(Clone, PartialEq)]
enum Version {
    Absent,
    File {
        size: u64,
        modified: Option<SystemTime>,
        digest: Option<[u8; 32]>,
        /// Only of a small text file.
        text: Option<Arc<str>>,
    },
    /// A link, or a folder that was removed whole.
    Other,
}

impl Version {
    /// The file at `path`. It is read only if it is not the `known` one.
    fn of(path: &Path, about: &Metadata, known: Option<&Self>) -> Self {
        let (size, modified) = (about.len(), about.modified().ok());
        match known {
            _ if !about.is_file() => Self::Other,
            Some(same @ Self::File { size: a, modified: b, .. })
                if (*a, *b) == (size, modified) =>
            {
                same.clone()
            }
            _ => {
                let content = (size <= HASHED_BYTES).then(|| content(path)).flatten();
                // An archive holds the time at which it was saved, so two saves are the same only by chance.
                let comparable =
                    content.as_ref().filter(|content| !content.starts_with(b"PK\x03\x04"));
                let digest = comparable.map(|content| Sha256::digest(content).into());
                let text = content
                    .filter(|_| size <= TEXT_BYTES)
                    .and_then(|own| String::from_utf8(own).ok());
                Self::File { size, modified, digest, text: text.map(Arc::from) }
            }
        }
    }

    fn has_content_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File { digest: Some(a), .. }, Self::File { digest: Some(b), .. }) => a == b,
            _ => self == other,
        }
    }
}

/// The start of a file.
fn content(path: &Path) -> Option<Vec<u8>> {
    let mut options = fs::OpenOptions::new();
    // The server may put a link or a pipe in the file's place meanwhile.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        &mut options,
        libc::O_NOFOLLOW | libc::O_NONBLOCK,
    );
    let mut content = Vec::new();
    options.read(true).open(path).ok()?.take(HASHED_BYTES).read_to_end(&mut content).ok()?;
    Some(content)
}

/// The words that `now` has and `before` lacked, and the percentage of those of `before` that are gone.
fn compare_words(before: &Version, now: &Version) -> (Vec<String>, usize) {
    let is_an_append = matches!((before, now), (Version::File { text: Some(old), .. }, Version::File { text: Some(new), .. }) if new.starts_with(&**old));
    let [Some(before), Some(now)] = [before, now].map(|version| match version {
        Version::Absent => Some(BTreeSet::new()),
        Version::File { text: Some(text), .. } => Some(
            text.split(|c: char| c.is_whitespace() || "\"',{}[]".contains(c))
                .filter(|word| !word.is_empty())
                .collect(),
        ),
        _ => None,
    }) else {
        return Default::default();
    };
    let new = now.difference(&before).take(NEW_WORDS).map(|word| clip(word, 100));
    let lost = if is_an_append { 0 } else { before.difference(&now).count() };
    (new.collect(), 100 * lost / before.len().max(1))
}

/// What `content` has after the version `before`, if it only grew.
fn added(before: &Version, content: &[u8]) -> Option<String> {
    let Version::File { size, digest, .. } = before else { return None };
    let (start, rest) = content
        .split_at_checked(usize::try_from(*size).ok()?)
        .filter(|(_, rest)| !rest.is_empty())?;
    if content.starts_with(b"SQLite format 3") {
        return Some(String::new());
    }
    (*digest == Some(Sha256::digest(start).into()))
        .then(|| String::from_utf8_lossy(&rest[..rest.len().min(500)]).into())
}

pub struct Files {
    layers: Vec<PathBuf>,
    cwd: PathBuf,
    home: Option<PathBuf>,
    /// A folder, and the path at which the server sees it.
    alias: Option<(PathBuf, PathBuf)>,
    /// What the layers held at the last look, by the path inside.
    known: BTreeMap<PathBuf, Version>,
    left_out: BTreeSet<PathBuf>,
}

impl Files {
    pub fn new(
        layers: Vec<PathBuf>,
        cwd: PathBuf,
        home: Option<PathBuf>,
        alias: Option<(PathBuf, PathBuf)>,
    ) -> Self {
        let home = home.and_then(|home| home.canonicalize().ok());
        let mut files =
            Self { layers, cwd, home, alias, known: BTreeMap::new(), left_out: BTreeSet::new() };
        files.known = files.look();
        files
    }

    /// Looks no more into the folders that have been made so far. A database writes to its own at any time.
    pub fn leave_new_folders_out(&mut self) {
        let files = self.look();
        let folders = files.keys().flat_map(|file| file.ancestors().skip(1));
        let folders: BTreeSet<_> = folders.collect();
        self.left_out =
            folders.into_iter().filter(|folder| !folder.exists()).map(Path::to_owned).collect();
    }

    /// What has changed since this was last asked. A file that was written again as it was has not.
    pub fn changes(&mut self) -> Vec<FileChange> {
        let now = self.look();
        let before = std::mem::replace(&mut self.known, now);
        let gone = before.keys().filter(|path| !self.known.contains_key(*path));
        let all = self.known.iter().chain(gone.map(|path| (path, &Version::Absent)));
        let changes = all.filter_map(|(path, now)| {
            let real = || {
                path.symlink_metadata()
                    .map_or(Version::Absent, |about| Version::of(path, &about, Some(now)))
            };
            let before = before.get(path).cloned().unwrap_or_else(real);
            let kind = match (&before, now) {
                (before, now) if before.has_content_of(now) => return None,
                (Version::Absent, _) => FileChangeKind::Created,
                (_, Version::Absent) => FileChangeKind::Removed,
                _ => FileChangeKind::Changed,
            };
            let in_layer = |layer: &PathBuf| content(&layer.join(path.strip_prefix("/").ok()?));
            let content = self
                .layers
                .iter()
                .filter(|_| matches!(now, Version::File { .. }))
                .find_map(in_layer)
                .unwrap_or_default();
            let holds_a_reply = memchr::memmem::find(&content, MADE_UP.as_bytes()).is_some();
            let (new_words, percent_lost) = compare_words(&before, now);
            Some(FileChange {
                path: self.name(path),
                kind,
                added: added(&before, &content),
                holds_a_reply,
                new_words,
                percent_lost,
            })
        });
        changes.take(CHANGES).collect()
    }

    /// A path from the working directory, or else from `~`.
    pub fn name(&self, path: &Path) -> String {
        let aliased = self
            .alias
            .as_ref()
            .and_then(|(real, seen)| Some(seen.join(path.strip_prefix(real).ok()?)));
        let path = aliased.as_deref().unwrap_or(path);
        let from_home = || Some(Path::new("~").join(path.strip_prefix(self.home.as_ref()?).ok()?));
        let name = path.strip_prefix(&self.cwd).ok().map(Path::to_owned).or_else(from_home);
        name.as_deref().unwrap_or(path).to_string_lossy().into_owned()
    }

    fn look(&self) -> BTreeMap<PathBuf, Version> {
        let (mut found, mut room) = (BTreeMap::new(), ENTRIES);
        let mut folders: Vec<_> =
            self.layers.iter().map(|layer| (layer.clone(), PathBuf::from("/"))).collect();
        while let Some((folder, inside)) = folders.pop() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten().take(room) {
                room = room.saturating_sub(1);
                let path = inside.join(entry.file_name());
                let Ok(about) = entry.metadata() else { continue };
                if about.is_dir() {
                    let is_own = is_own_folder(&entry.file_name().to_string_lossy());
                    if (!is_own || self.cwd.starts_with(&path))
                        && path != Path::new("/dev")
                        && !self.left_out.contains(&path)
                    {
                        folders.push((entry.path(), path));
                    }
                } else if about.is_file() || about.is_symlink() {
                    let version = Version::of(&entry.path(), &about, self.known.get(&path));
                    found.insert(path, version);
                } else if is_whiteout(&about) {
                    found.insert(path, Version::Absent);
                }
            }
        }
        found
    }
}

/// overlayfs marks a file that was removed with a device.
fn is_whiteout(about: &Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::FileTypeExt::is_char_device(&about.file_type());
    #[cfg(not(unix))]
    return !about.is_file();
}
