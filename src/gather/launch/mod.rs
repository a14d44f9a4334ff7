//! Starting child processes: stdio servers, `--start` servers and builds.
//!
//! All of them go through [`Process::spawn`], inside a sandbox or not.

mod background;
mod confine;
mod environment;
pub mod reaper;
pub mod scratch;
mod spec;

use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;

use anyhow::anyhow;
use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};

pub use self::background::{Background, Build, run_to_end};
pub use self::confine::Obstacle;
pub use self::environment::{GIT_VARIABLES, belongs_to_ci};
pub use self::spec::ServerSpec;
use crate::classify::startup::error_tail;
use crate::gather::sandbox::Sandbox;
use crate::model::client_entry::Inherits;
use crate::model::evidence::Failure;
use crate::util::secrets::Secrets;
use crate::util::text::{clip, code, squeeze};

/// A command, with its working directory and environment.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    pub command: Vec<String>,
    /// Set on top of the inherited environment.
    pub env: Vec<(String, String)>,
    pub inherits: Inherits,
    /// Variables that it does not get, whatever `inherits` says.
    pub unset: &'static [&'static str],
    pub cwd: PathBuf,
    /// The command is a script for the system's shell, as a build and a sandbox's setup are.
    pub is_script: bool,
    pub sandbox: Option<Arc<Sandbox>>,
}

impl Launch {
    /// The folders that its arguments and its own variables name.
    pub fn given_folders(&self) -> Vec<PathBuf> {
        let named = self.command.iter().skip(1).chain(self.env.iter().map(|(_, value)| value));
        let paths =
            named.filter_map(|word| self.cwd.join(word.rsplit('=').next()?).canonicalize().ok());
        paths.filter(|path| path.is_dir()).collect()
    }

    /// Finds the program as a shell would, `npx.cmd` and its like included.
    pub fn program(&self) -> Result<PathBuf, String> {
        let name = self.command.first().map_or("", String::as_str);
        let own_path =
            self.env.iter().rfind(|(key, _)| key == "PATH").map(|(_, value)| value.into());
        which::which_in(name, own_path.or_else(|| std::env::var_os("PATH")), &self.cwd).map_err(
            |_| {
                if !name.contains(['/', '\\']) {
                    format!("the command {} is not on PATH", code(name))
                } else if self.cwd.join(name).exists() {
                    format!("{} is not executable", code(name))
                } else {
                    format!("there is no file {}", code(name))
                }
            },
        )
    }
}

/// A child in a process group of its own. The whole group is killed when this is dropped.
pub struct Process {
    pub child: Box<dyn ChildWrapper>,
    pub id: u32,
}

/// A script as cmd must be given it: cmd reads only the first line, and goes on after a failure.
#[cfg(any(windows, test))]
fn on_one_line(script: &str) -> String {
    script.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" && ")
}

#[test]
fn cmd_gets_every_line_of_a_script() {
    assert_eq!(on_one_line("npm ci\r\n\n  npm run build\n"), "npm ci && npm run build");
}

impl Process {
    pub fn spawn(launch: &Launch, [stdin, stdout, stderr]: [Stdio; 3]) -> Result<Self, Failure> {
        let program = match launch.is_script {
            true => if cfg!(windows) { "cmd" } else { "sh" }.into(),
            false => launch.program().map_err(Failure::Launch)?,
        };
        let mut command = tokio::process::Command::new(&program);
        match launch.is_script {
            #[cfg(windows)]
            true => {
                command.raw_arg(format!("/D /S /C \"{}\"", on_one_line(&launch.command.join(" "))))
            }
            #[cfg(not(windows))]
            true => command.arg("-ec").args(&launch.command),
            false => command.args(launch.command.iter().skip(1)),
        };
        let variables = environment::variables(launch);
        if let Some(sandbox) = &launch.sandbox {
            let words = [program.as_os_str()].into_iter().chain(command.as_std().get_args());
            command =
                sandbox.command(words.map(Into::into).collect(), &launch.cwd, variables).into();
        } else {
            command.current_dir(&launch.cwd).env_clear().envs(variables);
        }
        command.stdin(stdin).stdout(stdout).stderr(stderr);
        // Arguments and values may be secrets, so they are never logged.
        let names: Vec<_> = launch.env.iter().map(|(name, _)| name).collect();
        let place = if launch.sandbox.is_some() { " of the sandbox" } else { "" };
        log::debug!(
            "launching {program:?} in {:?}{place}, with the variables {names:?}",
            launch.cwd
        );
        Self::of(command).map_err(|error| {
            let program = code(&program.to_string_lossy());
            Failure::Launch(format!("{program} could not be started: {error}"))
        })
    }

    pub fn of(command: tokio::process::Command) -> std::io::Result<Self> {
        let mut command = CommandWrap::from(command);
        command.wrap(KillOnDrop);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let (id, child) = reaper::watch(|| {
            let child = command.spawn()?;
            Ok((child.id().ok_or(std::io::ErrorKind::NotFound)?, child))
        })?;
        Ok(Self { child, id })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.start_kill();
        reaper::release(self.id);
    }
}

/// How a process ended, as it reads after "the server".
pub fn describe_exit(status: ExitStatus) -> String {
    match status.code() {
        Some(code) => format!("exited with status {code}"),
        None => format!("was killed by {status}"),
    }
}

/// A failure in one line, with the end of the server's output.
pub fn describe_failure(failure: &Failure, secrets: &Secrets) -> anyhow::Error {
    let output = last_words(&failure.output(), secrets);
    let summary = secrets.redact(&failure.summary());
    if output.is_empty() { anyhow!(summary) } else { anyhow!("{summary}: {output}") }
}

/// The end of what a process wrote, on one line.
fn last_words(output: &str, secrets: &Secrets) -> String {
    clip(&squeeze(&error_tail(&secrets.redact_all(output))), 400)
}
