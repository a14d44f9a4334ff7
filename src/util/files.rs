//! Reading files as people save them, and writing them whole or not at all.

use std::fs;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::util::limits;
use anyhow::{Context, Result, bail};

static WRITING: Mutex<()> = Mutex::new(());

/// `path` with the home folder in place of a leading `~`.
pub fn at_home(path: &str) -> String {
    let below =
        path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\']));
    below
        .zip(std::env::home_dir())
        .map_or(path.into(), |(rest, home)| format!("{}{rest}", home.display()))
}

/// Reads a text file in UTF-8, or in UTF-16 with a byte order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    fs::File::open(path)
        .and_then(|file| file.take(limits::LISTING_BYTES as u64 + 1).read_to_end(&mut bytes))
        .context(format!("cannot read {}", path.display()))?;
    if bytes.len() > limits::LISTING_BYTES {
        bail!("{} is over the limit of {} MiB", path.display(), limits::LISTING_BYTES >> 20);
    }
    decode(&bytes).with_context(|| path.display().to_string())
}

/// Decodes the content of a text file.
pub fn decode(bytes: &[u8]) -> Result<String> {
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    // UTF-16 without its mark is valid UTF-8, with a NUL in every other byte.
    match text.find(|c| c == '\0' || is_malformed && c == char::REPLACEMENT_CHARACTER) {
        Some(at) => bail!(
            "line {} is not {} text; save the file as UTF-8",
            line_at(&text, at),
            encoding.name()
        ),
        None => Ok(text.into_owned()),
    }
}

/// Replaces the file at `path` in one step, making its folder if need be.
pub fn write(path: &Path, content: &str) -> Result<()> {
    replace(path, content).context(format!("cannot write {}", path.display()))
}

fn replace(path: &Path, content: &str) -> std::io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|file| !file.is_file()) {
        // A device or a pipe, such as /dev/stdout, must be written to and not replaced.
        return fs::write(path, content);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let _writing = hold_writes();
    let mut file = tempfile::Builder::new()
        .prefix(".mcpcheck")
        .make_in(folder, |path| fs::File::create_new(path))?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.as_file_mut().write_all(content.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}

/// Waits for a write under way and holds back the next, so that an exit leaves no part file.
pub fn hold_writes() -> MutexGuard<'static, ()> {
    WRITING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The line, counted from 1, on which byte `offset` of `text` stands.
pub fn line_at(text: &str, offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset.min(text.len())]).count() + 1
}
