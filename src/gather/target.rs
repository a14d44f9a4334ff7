//! Target parsing: turns what the user typed into a command, a URL or a saved listing.

use std::path::{Path, PathBuf};

use url::Url;

use crate::util::secrets::{REDACTED, Secrets};
use crate::util::text::{among, did_you_mean};
use anyhow::{Context, Result, bail};

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// A program and its arguments.
    Command(Vec<String>),
    Url(Url),
    Saved(PathBuf),
}

const SCRIPTS: &str = "js mjs cjs ts mts cts py";

impl Target {
    /// Reads a URL, a path or a quoted command. Relative paths start from `base`.
    pub fn parse(text: &str, base: &Path) -> Result<Self> {
        let text = text.trim();
        if let Some((scheme, _)) =
            text.split_once("://").filter(|(scheme, _)| !scheme.contains([' ', '/']))
        {
            if !among(&scheme.to_lowercase(), "http https") {
                bail!(
                    "cannot audit a {scheme}:// URL: MCP servers are reached over http:// or https://"
                );
            }
            return Ok(Self::Url(Url::parse(text).context("the target is not a valid URL")?));
        }
        let path = join(base, text);
        if path.is_file() {
            return Self::from_file(&path, &[]);
        }
        if path.is_dir() && which::which(text).is_err() {
            bail!("{text} is a folder. Name the server's script, or give its command after `--`");
        }
        let Some(words) = split(text) else { bail!("the target has a quote that is not closed") };
        let Some((first, arguments)) = words.split_first() else { bail!("the target is empty") };
        let path = join(base, first);
        let is_script = among(&extension(&path), SCRIPTS);
        if path.is_file() && (is_script || first.contains(['/', '\\'])) {
            return Self::from_file(&path, arguments);
        }
        if crate::util::text::regex!(r"^(localhost|[0-9.]+|[a-z0-9.-]+\.[a-z]+):[0-9]+(/|$)")
            .is_match(first)
        {
            let address = first.split('?').next().unwrap_or_default();
            bail!("the target has no scheme. Did you mean http://{address}?");
        }
        let is_path = is_script || extension(&path) == "json" || first.contains(['/', '\\']);
        if is_path && which::which(first).is_err() {
            bail!("there is no file {first}.{}", similar_file(&path));
        }
        let installed = || {
            let folders =
                [".venv/bin", "venv/bin", ".venv/Scripts", "venv/Scripts", "node_modules/.bin"];
            folders.iter().find_map(|folder| {
                which::which(std::path::absolute(base.join(folder).join(first)).ok()?).ok()
            })
        };
        if let Some(program) = which::which(first).err().and_then(|_| installed()) {
            return Self::from_file(&program, arguments);
        }
        let subcommand = crate::util::text::closest(
            text,
            ["demo", "call", "diff", "doctor", "scan", "explain", "init", "serve", "publish"],
        );
        if let Some(meant) = subcommand.filter(|_| which::which(first).is_err()) {
            anyhow::ensure!(
                meant != text,
                "options go after the command, as in `mcpcheck {meant} --OPTION`"
            );
            bail!(
                "there is no command {text}. Did you mean `mcpcheck {meant}`, with any options after it?"
            );
        }
        Ok(Self::Command(words))
    }

    /// Reads a command that is already split. A script at its head gets its runtime.
    pub fn from_words(words: &[String]) -> Result<Self> {
        match words {
            [first, arguments @ ..]
                if among(&extension(Path::new(first)), SCRIPTS) && Path::new(first).is_file() =>
            {
                Self::from_file(Path::new(first), arguments)
            }
            [first, _] if extension(Path::new(first)) == "json" => {
                bail!("name one target. To compare two saved files, use `mcpcheck diff`")
            }
            _ => Ok(Self::Command(words.to_vec())),
        }
    }

    fn from_file(path: &Path, arguments: &[String]) -> Result<Self> {
        let absolute = std::path::absolute(path).with_context(|| path.display().to_string())?;
        let mut command = match extension(path).as_str() {
            "js" | "mjs" | "cjs" => vec!["node".to_owned()],
            "ts" | "mts" | "cts" => typescript_runner(&absolute),
            "py" => vec![python(&absolute)],
            "json" => return Ok(Self::Saved(path.to_owned())),
            _ if which::which(&absolute).is_ok() => vec![],
            _ if looks_saved(path) => return Ok(Self::Saved(path.to_owned())),
            _ => bail!(
                "{} is not a script (.js, .mjs, .cjs, .ts, .py), an executable or a saved listing. \
                 Make it executable, or give its command after `--`",
                path.display()
            ),
        };
        command.push(absolute.display().to_string());
        command.extend_from_slice(arguments);
        Ok(Self::Command(command))
    }

    /// The same target, with each word that names a file below `base` spelt in one way.
    pub fn resolved(&self, base: &Path) -> Self {
        let Self::Command(words) = self else { return self.clone() };
        let real = |word: &String| {
            base.join(word).canonicalize().map_or(word.clone(), |path| path.display().to_string())
        };
        Self::Command(words.iter().map(real).collect())
    }

    /// Notes the credentials that the target itself carries.
    pub fn collect_secrets(&self, secrets: &mut Secrets) {
        match self {
            Self::Url(url) => secrets.add_url(url),
            Self::Command(words) => secrets.add_command(words),
            Self::Saved(_) => {}
        }
    }

    /// How to name the target in a report, given what the user typed.
    pub fn label(&self, typed: &str, secrets: &Secrets) -> String {
        match self {
            Self::Url(url) if !url.username().is_empty() || url.password().is_some() => {
                let rest = &url[url::Position::BeforeHost..];
                secrets.redact_all(&format!("{}://{REDACTED}@{rest}", url.scheme()))
            }
            _ => secrets.redact_all(typed),
        }
    }
}

/// `path` below `base`, without a leading "./" that the user did not type.
pub fn join(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    if base == Path::new(".") { path.as_ref().to_owned() } else { base.join(path) }
}

/// Splits a command into words as a shell would, and expands nothing.
pub fn split(command: &str) -> Option<Vec<String>> {
    // On Windows a backslash separates folders and escapes nothing.
    if cfg!(windows) { shlex::split(&command.replace('\\', "\\\\")) } else { shlex::split(command) }
}

pub use crate::util::text::shell_words as quote;

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn looks_saved(path: &Path) -> bool {
    crate::util::files::read_text(path).is_ok_and(|text| {
        ["{", "[", "event:", "data:"].iter().any(|start| text.trim_start().starts_with(start))
    })
}

fn similar_file(path: &Path) -> String {
    let folder = path.parent().filter(|parent| parent.is_dir()).unwrap_or(Path::new("."));
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    did_you_mean(
        &path.file_name().unwrap_or_default().to_string_lossy(),
        names.iter().map(String::as_str),
    )
}

/// The first of `candidates` that is a program, from the script's folder up to the repository's root.
fn in_project(script: &Path, candidates: &[&str]) -> Option<String> {
    for folder in script.ancestors().skip(1) {
        if let Some(found) =
            candidates.iter().find_map(|candidate| which::which(folder.join(candidate)).ok())
        {
            return Some(found.display().to_string());
        }
        if folder.join(".git").exists() {
            break;
        }
    }
    None
}

fn on_path(names: &[&str]) -> Option<String> {
    names.iter().find(|name| which::which(name).is_ok()).map(|name| (*name).to_owned())
}

fn python(script: &Path) -> String {
    // On Windows `python3` is often a stub that opens the store.
    let names = if cfg!(windows) { ["python", "py"] } else { ["python3", "python"] };
    in_project(
        script,
        &[".venv/bin/python", "venv/bin/python", ".venv/Scripts/python", "venv/Scripts/python"],
    )
    .or_else(|| on_path(&names))
    .unwrap_or_else(|| names[0].to_owned())
}

fn typescript_runner(script: &Path) -> Vec<String> {
    match in_project(script, &["node_modules/.bin/tsx", "node_modules/.bin/ts-node"])
        .or_else(|| on_path(&["tsx", "bun"]))
    {
        Some(runner) => vec![runner],
        None => vec!["node".into(), "--experimental-strip-types".into()],
    }
}
