//! Each client's own syntax for variables.

use std::path::Path;

use super::dialect::{self, Dialect};
use crate::model::client_entry::App;
use crate::util::text::{code, regex};

/// What the variables of one config file refer to.
pub struct Scope<'a> {
    pub app: App,
    pub workspace: &'a Path,
    /// The folder that holds the config.
    pub folder: &'a Path,
    /// The config belongs to a plugin or an extension, which has variables of its own.
    pub is_in_bundle: bool,
    /// The ids of VS Code's `inputs`.
    pub inputs: Vec<&'a str>,
    /// Whether the files that entries name may be read.
    pub opens_files: bool,
}

/// Why a reference has no value.
pub enum Gap {
    /// What is wrong, and what to do.
    Mistake(String, String),
    /// The client asks its user for the value.
    Prompted(String),
}

impl Scope<'_> {
    pub fn dialect(&self) -> &'static Dialect {
        dialect::of(self.app)
    }

    fn speaks(&self, apps: &[App]) -> bool {
        self.app == App::Unknown || apps.contains(&self.app)
    }

    /// `text` as the client would pass it on, and the references that have no value.
    pub fn expand(&self, text: &str, is_in_env: bool) -> (String, Vec<Gap>) {
        let dialect = self.dialect();
        let keeps_unset = dialect.keeps_unset && !(is_in_env && dialect.empties_unset_in_env);
        let mut gaps = Vec::new();
        let reference = regex!(r"(?a)\$\{([^{}]+)\}|\$([A-Za-z_]\w*)|%([A-Za-z_]\w*)%");
        let expanded = reference.replace_all(text, |groups: &regex::Captures| {
            let is_whole_variable =
                groups[0].len() == text.len() && !text.contains(char::is_lowercase);
            let value = match (groups.get(1), groups.get(2), groups.get(3)) {
                (Some(braced), ..) => self.braced(braced.as_str()),
                (_, Some(bare), _)
                    if self.app == App::Gemini || self.app == App::Unknown && is_whole_variable =>
                {
                    from_environment(bare.as_str(), None)
                }
                // Without an underscore it is as likely a password.
                (_, Some(_), _) if is_whole_variable && text.contains('_') => {
                    Err(self.not_expanded(text))
                }
                (.., Some(percent)) if self.app == App::Gemini && cfg!(windows) => {
                    from_environment(percent.as_str(), None)
                }
                _ => Ok(groups[0].to_owned()),
            };
            value.unwrap_or_else(|gap| {
                gaps.push(gap);
                if keeps_unset { groups[0].to_owned() } else { String::new() }
            })
        });
        (expanded.into_owned(), gaps)
    }

    fn braced(&self, inner: &str) -> Result<String, Gap> {
        let editors = self.speaks(&[App::Cursor, App::Vscode]);
        let bundle_of = |app| self.app == App::Unknown || self.app == app && self.is_in_bundle;
        let path = |path: &Path| Ok(path.display().to_string());
        match (inner, inner.split_once(':')) {
            ("workspaceFolder" | "workspaceRoot", _) if editors => path(self.workspace),
            ("workspaceFolderBasename", _) if editors => {
                path(self.workspace.file_name().unwrap_or_default().as_ref())
            }
            ("userHome", _) if editors => path(&std::env::home_dir().unwrap_or_default()),
            ("pathSeparator" | "/", _) if editors || bundle_of(App::Gemini) => {
                Ok(std::path::MAIN_SEPARATOR.into())
            }
            ("extensionPath", _) if bundle_of(App::Gemini) => path(self.folder),
            ("workspacePath", _) if bundle_of(App::Gemini) => path(self.workspace),
            ("CLAUDE_PROJECT_DIR", _) if bundle_of(App::ClaudeCode) => path(self.workspace),
            ("CLAUDE_PROJECT_DIR", _) if self.app == App::ClaudeCode => Err(Gap::Mistake(
                "Claude Code sets `CLAUDE_PROJECT_DIR` only for plugins".into(),
                "Write `${CLAUDE_PROJECT_DIR:-.}`, or a path relative to the project.".into(),
            )),
            ("CLAUDE_PLUGIN_ROOT", _) if self.speaks(&[App::ClaudeCode]) => path(self.folder),
            (_, Some(("env", name))) if editors || self.speaks(&[App::Windsurf]) => {
                from_environment(name, None)
            }
            (_, Some(("input", id)))
                if self.speaks(&[App::Vscode]) && !self.inputs.contains(&id) =>
            {
                Err(Gap::Mistake(
                    format!("The input {} is not declared", code(id)),
                    "Add it to the file's `inputs`.".into(),
                ))
            }
            (_, Some(("input" | "command" | "config", id))) if self.speaks(&[App::Vscode]) => {
                Err(Gap::Prompted(id.into()))
            }
            (_, Some(("file", _))) if self.speaks(&[App::Windsurf]) && !self.opens_files => {
                Ok(String::new())
            }
            (_, Some(("file", name))) if self.speaks(&[App::Windsurf]) => {
                let content = Some(std::path::PathBuf::from(crate::util::files::at_home(name)))
                    .filter(|file| file.is_file())
                    .and_then(|file| crate::util::files::read_text(&file).ok());
                content.map(|text| text.trim().to_owned()).ok_or_else(|| {
                    Gap::Mistake(
                        format!("The file {} cannot be read", code(name)),
                        "Correct the path.".into(),
                    )
                })
            }
            _ if self.speaks(&[App::ClaudeCode, App::Gemini])
                && (!inner.contains(':') || inner.contains(":-")) =>
            {
                inner.split_once(":-").map_or_else(
                    || from_environment(inner, None),
                    |(name, default)| from_environment(name, Some(default)),
                )
            }
            _ => {
                // A default may be a secret.
                let name = inner.split(":-").next().unwrap_or(inner);
                Err(self.not_expanded(&format!("${{{name}}}")))
            }
        }
    }

    fn not_expanded(&self, reference: &str) -> Gap {
        let fix = match self.app {
            App::ClaudeCode | App::Gemini => "Write it as `${NAME}`.",
            App::Cursor | App::Vscode | App::Windsurf => "Write it as `${env:NAME}`.",
            App::Codex => {
                "Name the variable under `env_vars`, `env_http_headers` or `bearer_token_env_var`."
            }
            _ => "Give the value itself, or start the server through a script that sets it.",
        };
        Gap::Mistake(
            format!("{} does not expand {}", self.app.label(), code(reference)),
            fix.into(),
        )
    }
}

pub fn from_environment(name: &str, default: Option<&str>) -> Result<String, Gap> {
    let value = std::env::var(name)
        .ok()
        .filter(|value| !value.is_empty() || default.is_none())
        .or(default.map(str::to_owned));
    value.ok_or_else(|| Gap::Mistake(format!("The variable {} is not set", code(name)), "Set it where the client is started; a desktop client does not read your shell's profile.".into()))
}
