//! A disk cache of the LLM's replies, so that the same request is paid for once.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use crate::util::files;
use crate::util::text::regex;

/// A provider may put another model behind the same name.
const LIFETIME: Duration = Duration::from_secs(14 * 24 * 3600);

pub struct Cache(PathBuf);

impl Cache {
    pub fn usual_folder() -> Option<PathBuf> {
        dirs::cache_dir().map(|folder| folder.join("mcpcheck/models"))
    }

    /// Opens the cache, and removes its replies that are out of date.
    pub fn at(folder: PathBuf) -> Self {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let age = entry.metadata().and_then(|file| file.modified()).map(|time| time.elapsed());
            if regex!(r"^reply-[0-9a-f]{16}\.json$").is_match(&entry.file_name().to_string_lossy())
                && matches!(age, Ok(Ok(age)) if age > LIFETIME)
            {
                let _ = std::fs::remove_file(entry.path());
            }
        }
        Self(folder)
    }

    fn path(&self, key: &str) -> PathBuf {
        self.0.join(format!("reply-{key}.json"))
    }

    pub fn get(&self, key: &str) -> Option<Value> {
        serde_json::from_str(&files::read_text(&self.path(key)).ok()?).ok()
    }

    pub fn put(&self, key: &str, reply: &Value) -> anyhow::Result<()> {
        files::write(&self.path(key), &reply.to_string())
    }
}
