//! The sandbox: a sealed place to run a server, with a stand-in for its backend.

mod bridge;
mod files;
pub mod samples;
#[cfg_attr(not(target_os = "linux"), path = "no_seal.rs")]
mod seal;
pub mod stand_in;
mod trust;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use url::Url;

use self::bridge::Bridge;
use self::files::Files;
use self::seal::Seal;
pub use self::seal::act_as_helper;
use self::stand_in::{Script, StandIn};
use super::backend::Backend;
use super::backend::recorder::Recorder;
use super::launch::Background;
use crate::model::config::SandboxMode;
use crate::model::evidence::{Effects, Usage};

/// The folder inside that holds mcpcheck's own files.
const OWN_FOLDER: &str = "/.mcpcheck";

#[derive(Clone, Debug)]
pub struct Settings {
    pub mode: SandboxMode,
    /// A shell script that runs inside before the server, and the folder that it runs in.
    pub setup: Option<(String, PathBuf)>,
    /// A folder, and another that it replaces inside.
    pub alias: Option<(PathBuf, PathBuf)>,
    pub backend: Arc<Backend>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { mode: SandboxMode::Off, setup: None, alias: None, backend: Arc::default() }
    }
}

/// How the files inside differ from the machine's.
#[derive(Clone, Serialize, Deserialize)]
struct Layout {
    cwd: PathBuf,
    /// The places in which the server must be able to write.
    writable: Vec<PathBuf>,
    /// The name and the content of each file in `OWN_FOLDER`.
    files: Vec<(String, String)>,
    /// The machine's files that one of those replaces.
    replaced: Vec<(PathBuf, String)>,
    /// The machine's files are used as they are, with no layer over them.
    is_open: bool,
    alias: Option<(PathBuf, PathBuf)>,
}

pub struct Sandbox {
    seal: Arc<Seal>,
    pub stand_in: StandIn,
    files: Mutex<Files>,
    is_repeating: AtomicBool,
    /// It is no sandbox but in name: the server has its real files, and a recorder passes its requests on.
    pub is_open: bool,
    cwd: PathBuf,
    bridge: OnceLock<Bridge>,
    /// The setup's process group, in which a service may still run.
    setup: OnceLock<Background>,
}

impl std::fmt::Debug for Sandbox {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("Sandbox")
    }
}

impl Sandbox {
    /// A fresh sandbox for a server that runs in `cwd`. An error says what to do, in one line.
    pub async fn new(
        cwd: &Path,
        settings: &Settings,
        recorder: Option<Arc<Recorder>>,
    ) -> Result<Self> {
        let (alias, is_open) = (settings.alias.clone(), recorder.is_some());
        let (began, cwd, home) = (Instant::now(), cwd.canonicalize()?, dirs::home_dir());
        let places = [cwd.clone(), std::env::temp_dir(), "/tmp".into(), "/var/tmp".into()];
        let places =
            places.into_iter().chain(home.clone()).filter_map(|own| own.canonicalize().ok());
        let second_path = alias.clone();
        let (inside, writable) = (cwd.clone(), places.collect());
        // The first key of a run takes 60 ms, in which the library seeds its random numbers.
        let make = move || {
            let (files, replaced) = trust::files()?;
            Seal::new(&Layout { cwd: inside, writable, files, replaced, is_open, alias })
        };
        let seal = Arc::new(tokio::task::spawn_blocking(make).await??);
        let (stand_in, files) = (
            StandIn::start(&seal, settings.backend.clone(), recorder)?,
            Files::new(seal.written_layers(), cwd.clone(), home, second_path),
        );
        log::debug!("made a sandbox in {} ms", began.elapsed().as_millis());
        Ok(Self {
            seal,
            stand_in,
            files: files.into(),
            is_repeating: false.into(),
            is_open,
            cwd,
            bridge: OnceLock::new(),
            setup: OnceLock::new(),
        })
    }

    pub fn cwd(&self) -> &Path {
        &self.cwd
    }

    /// A path as the changes of a call name it.
    pub fn name_of(&self, path: &Path) -> String {
        self.files().name(path)
    }

    pub fn usage(&self) -> Usage {
        self.seal.usage()
    }

    /// Lets what the setup has started run for as long as the sandbox lasts.
    pub fn keep(&self, setup: Background) {
        if self.usage().processes > 0 {
            self.files().leave_new_folders_out();
        }
        let _ = self.setup.set(setup);
    }

    /// A command that runs `words` inside.
    pub fn command(
        &self,
        words: Vec<OsString>,
        cwd: &Path,
        variables: Vec<(OsString, OsString)>,
    ) -> std::process::Command {
        let cwd = cwd.canonicalize().unwrap_or(cwd.into());
        self.seal.command(words, &cwd, trust::variables(variables))
    }

    /// Opens a way from outside to the server that listens at `url` inside.
    pub fn open_bridge(&self, url: &Url) -> Result<()> {
        let _ =
            self.bridge.set(Bridge::open(&self.seal, url.port_or_known_default().unwrap_or(80))?);
        Ok(())
    }

    /// The Unix socket that leads to the server, if it is one that listens.
    pub fn bridge(&self) -> Option<PathBuf> {
        self.bridge.get().map(Bridge::path)
    }

    fn files(&self) -> MutexGuard<'_, Files> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Begins to watch a call, which the stand-in answers by `script`.
    pub fn begin_call(&self, script: Script) {
        if script.fault.is_none() && !self.is_repeating.load(Ordering::Relaxed) {
            self.files().changes();
        }
        self.stand_in.begin(script);
    }

    /// What the call has sent and written. Files are not looked at while the backend fails.
    ///
    /// `None` if the stand-in was not listening where the call connected, and now is. The call is then to
    /// be made again, and what it wrote so far is counted for that try.
    pub fn end_call(&self) -> Option<Effects> {
        let (effects, had_fault) = self.stand_in.end();
        let is_to_be_repeated = self.stand_in.open_refused_ports();
        self.is_repeating.store(is_to_be_repeated, Ordering::Relaxed);
        let files = || if had_fault { Vec::new() } else { self.files().changes() };
        (!is_to_be_repeated).then(|| Effects { files: files(), ..effects })
    }

    /// The limit for which the server was killed since this was last asked, such as "512 processes".
    pub fn overrun(&self) -> Option<String> {
        self.seal.overrun()
    }
}
