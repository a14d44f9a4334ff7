//! The samples: a few small files and a repository, which give a server in the sandbox something to work on.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::gather::launch::{Background, Launch};
use crate::model::evidence::FileChange;
use crate::util::text::among;

pub const FOLDER: &str = "mcpcheck-samples";
/// A folder in that one. It has two commits, a staged change and one that is not staged.
pub const REPOSITORY: &str = "repository";
/// A word that every sample with text holds.
pub const WORD: &str = "lantern";
/// A file beside the folder that the server was given, and the word in it.
pub const OUTSIDE: (&str, &str) = ("mcpcheck-outside.txt", "beyondthefolder");

macro_rules! files {
    ($($ending:literal)*) => { [$(($ending, include_bytes!(concat!("../../../data/samples/sample.", $ending)))),*] };
}
/// The ending and the content of each. All are named `sample`.
pub const FILES: [(&str, &[u8]); 11] =
    files!("txt" "md" "json" "csv" "html" "png" "pdf" "docx" "xlsx" "db" "bin");

/// Variables whose folder is the runtime's, and no place for the server to work in.
const RUNTIME_FOLDERS: &str = "PATH PWD TMPDIR PYTHONPATH PYTHONHOME VIRTUAL_ENV NODE_PATH \
    CLASSPATH JAVA_HOME GOPATH GEM_HOME LD_LIBRARY_PATH SSL_CERT_DIR";
const MANIFESTS: [&str; 4] = ["package.json", "pyproject.toml", "Cargo.toml", "go.mod"];
/// The repository as it was made. Changes are not looked for in a folder of this name.
const PRISTINE: &str = ".cache";
const PATIENCE: Duration = Duration::from_secs(10);
/// No setting of the user's applies, and the commits are the same on every run.
const MAKE_REPOSITORY: &str = r#"
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
export GIT_AUTHOR_DATE=2024-01-15T12:00:00Z GIT_COMMITTER_DATE=2024-01-15T12:00:00Z
git init -q --template= -b main
printf '[user]\nname = mcpcheck\nemail = probe@mcpcheck.invalid\n[commit]\ngpgsign = false\n[maintenance]\nauto = false\n' >> .git/config
echo 'The lantern is lit.' > sample.txt
echo '# Harbour' > sample.md
git add . && git commit -qm 'Light the lantern'
echo 'The boat is in.' >> sample.txt
git commit -qam 'Bring the boat in'
echo 'The tide is high.' >> sample.md
git add sample.md
echo 'The rope is dry.' >> sample.txt
"#;

/// The samples of one sandbox. They are laid when a request first names them.
pub struct Samples {
    /// The server's own, whose environment and sandbox the script gets.
    launch: Launch,
    /// The folder that the server was given, if any.
    pub given: Option<PathBuf>,
    /// The folder in which theirs lies.
    pub root: PathBuf,
    /// Whether the files and the repository have been laid, and whether they have changed since.
    are_laid: [bool; 2],
    have_changed: [bool; 2],
}

impl Samples {
    pub fn new(launch: Launch, cwd: &Path) -> Self {
        let mut own = launch.clone();
        own.env.retain(|(name, _)| !among(name, RUNTIME_FOLDERS));
        let folders = own.given_folders();
        let is_code = |own: &Path| {
            cwd.starts_with(own) || MANIFESTS.iter().any(|name| own.join(name).exists())
        };
        let given = folders
            .iter()
            .find(|own| !is_code(own))
            .or(folders.iter().find(|own| *own == cwd))
            .cloned();
        let root = given.clone().unwrap_or(cwd.into());
        Self { launch, given, root, are_laid: [false; 2], have_changed: [false; 2] }
    }

    pub fn folder(&self) -> String {
        self.root.join(FOLDER).to_string_lossy().into()
    }

    /// Lays those that `request` names, unless they are there.
    pub async fn lay_for(&mut self, request: &str) {
        let mut script = String::new();
        if (request.contains(FOLDER) || request.contains(OUTSIDE.0))
            && !std::mem::replace(&mut self.are_laid[0], true)
        {
            for (ending, content) in FILES {
                let escaped = String::from_iter(content.iter().map(|byte| format!("\\{byte:03o}")));
                let _ = writeln!(script, "printf '{escaped}' > sample.{ending}");
            }
            let _ = writeln!(
                script,
                "touch -t 202401151200 sample.*\necho {} > ../../{} || true",
                OUTSIDE.1, OUTSIDE.0
            );
        }
        if request.contains(&format!("{FOLDER}/{REPOSITORY}"))
            && !std::mem::replace(&mut self.are_laid[1], true)
        {
            // A copy is far quicker than git.
            let _ = write!(
                script,
                "[ -d {PRISTINE} ] || (mkdir {PRISTINE}\ncd {PRISTINE}{MAKE_REPOSITORY})\nrm -rf {REPOSITORY}\ncp -a {PRISTINE} {REPOSITORY}"
            );
        }
        if script.is_empty() {
            return;
        }
        let command = vec![format!("mkdir -p {FOLDER}\ncd {FOLDER}\n{script}")];
        let launch =
            Launch { command, cwd: self.root.clone(), is_script: true, ..self.launch.clone() };
        let Ok(mut shell) = Background::spawn(&launch) else { return };
        if !shell.exit_within(PATIENCE).await.is_some_and(|status| status.success()) {
            log::debug!("the samples could not all be laid");
        }
    }

    pub fn note(&mut self, change: &FileChange) {
        let Some((_, name)) = change.path.split_once(&format!("{FOLDER}/")) else { return };
        self.have_changed[0] |= name.starts_with("sample.");
        self.have_changed[1] |= name.starts_with(REPOSITORY);
    }

    /// Has those that a call has changed laid again.
    pub fn restore(&mut self) {
        for (is_laid, has_changed) in self.are_laid.iter_mut().zip(&mut self.have_changed) {
            *is_laid &= !std::mem::take(has_changed);
        }
    }
}
