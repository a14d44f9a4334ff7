//! Where each client keeps its config.

use std::path::{Path, PathBuf};

use crate::model::client_entry::App;

#[derive(Clone, Debug)]
pub struct ConfigFile {
    pub path: PathBuf,
    /// `None` if only the content can tell.
    pub app: Option<App>,
    /// It came with the working directory, so it may be a stranger's.
    pub is_untrusted: bool,
    /// Where a client starts one entry of each name, that of the highest rank wins.
    pub rank: usize,
}

impl ConfigFile {
    /// A file that was given by its path, and not found.
    pub fn named(path: PathBuf, is_untrusted: bool) -> Self {
        Self { path, app: None, is_untrusted, rank: 0 }
    }
}

/// Where Gemini CLI notes the servers that its user has switched off.
pub const GEMINI_SWITCHES: &str = "mcp-server-enablement.json";

/// The files of Claude Code's folder that people take for its config. Some switch servers off.
const BESIDE_CLAUDE_CODE: [&str; 3] = ["settings.json", "settings.local.json", "mcp.json"];

/// The folders that the paths hang from.
struct Folders {
    home: PathBuf,
    /// Where desktop programs keep their settings.
    apps: PathBuf,
    zed: PathBuf,
    devin: PathBuf,
    gemini_system: PathBuf,
    /// Where the programs of the Microsoft Store keep their files.
    store: Option<PathBuf>,
}

/// `name` in each subfolder of `folder` whose own name starts with `prefix`.
fn in_each(folder: &Path, prefix: &str, name: &str) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let matching = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    let mut paths: Vec<_> = matching.map(|entry| entry.path().join(name)).collect();
    paths.sort();
    paths
}

impl Folders {
    fn on(system: &str, home: PathBuf, variable: impl Fn(&str) -> Option<PathBuf>) -> Self {
        let xdg = variable("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
        let (apps, zed, gemini_system) = match system {
            "macos" => (
                home.join("Library/Application Support"),
                home.join(".config/zed"),
                "/Library/Application Support/GeminiCli".into(),
            ),
            "windows" => {
                let roaming = variable("APPDATA").unwrap_or_else(|| home.join("AppData/Roaming"));
                (
                    roaming.clone(),
                    roaming.join("Zed"),
                    variable("ProgramData").unwrap_or(r"C:\ProgramData".into()).join("gemini-cli"),
                )
            }
            _ => (xdg.clone(), xdg.join("zed"), "/etc/gemini-cli".into()),
        };
        let is_windows = system == "windows";
        let devin = if is_windows { &apps } else { &xdg }.join("devin");
        let local = variable("LOCALAPPDATA").unwrap_or_else(|| home.join("AppData/Local"));
        let store = is_windows.then(|| local.join("Packages"));
        Self { home, apps, zed, devin, gemini_system, store }
    }

    /// The user's own configs. Of one client's, a later one wins.
    fn configs(&self, variable: impl Fn(&str) -> Option<PathBuf>) -> Vec<(App, PathBuf)> {
        let Self { home, apps, .. } = self;
        let desktop = "Claude/claude_desktop_config.json";
        let from_store = self
            .store
            .iter()
            .flat_map(|store| in_each(store, "Claude_", &format!("LocalCache/Roaming/{desktop}")));
        let moved = variable("CLAUDE_CONFIG_DIR");
        let claude = moved.clone().unwrap_or(home.join(".claude"));
        let gemini = variable("GEMINI_CLI_HOME").unwrap_or(home.clone()).join(".gemini");
        let vscode = ["Code/User", "Code - Insiders/User"].into_iter().flat_map(|user| {
            let profiles = in_each(&apps.join(user).join("profiles"), "", "mcp.json");
            [apps.join(user).join("mcp.json")].into_iter().chain(profiles)
        });
        let by_app: [(App, Vec<PathBuf>); 11] = [
            (App::ClaudeDesktop, [apps.join(desktop)].into_iter().chain(from_store).collect()),
            (App::ClaudeCode, vec![moved.unwrap_or(home.clone()).join(".claude.json")]),
            (App::ClaudeCode, BESIDE_CLAUDE_CODE.map(|name| claude.join(name)).into()),
            (App::Cursor, vec![home.join(".cursor/mcp.json")]),
            (App::Vscode, vscode.collect()),
            (
                App::Codex,
                vec![variable("CODEX_HOME").unwrap_or(home.join(".codex")).join("config.toml")],
            ),
            (App::Gemini, in_each(&gemini.join("extensions"), "", "gemini-extension.json")),
            (App::Gemini, vec![gemini.join("settings.json"), gemini.join(GEMINI_SWITCHES)]),
            (App::Gemini, vec![self.gemini_system.join("settings.json")]),
            (
                App::Windsurf,
                [home.join(".codeium/windsurf"), home.join(".codeium"), self.devin.clone()]
                    .map(|folder| folder.join("mcp_config.json"))
                    .into(),
            ),
            (App::Zed, vec![self.zed.join("settings.json")]),
        ];
        let each = |(app, paths): (App, Vec<_>)| paths.into_iter().map(move |path| (app, path));
        by_app.into_iter().flat_map(each).collect()
    }
}

/// How far above the working directory a client looks for a project's config.
#[derive(Clone, Copy)]
enum Reach {
    Here,
    Repository,
    Everywhere,
}

const IN_PROJECT: [(App, &str, Reach); 10] = [
    (App::ClaudeCode, ".mcp.json", Reach::Everywhere),
    (App::ClaudeCode, ".claude/settings.json", Reach::Repository),
    (App::ClaudeCode, ".claude/settings.local.json", Reach::Repository),
    (App::ClaudeCode, ".claude/mcp.json", Reach::Repository),
    (App::Cursor, ".cursor/mcp.json", Reach::Here),
    (App::Vscode, ".vscode/mcp.json", Reach::Here),
    (App::Codex, ".codex/config.toml", Reach::Repository),
    (App::Gemini, ".gemini/settings.json", Reach::Here),
    (App::Windsurf, ".devin/mcp_config.json", Reach::Here),
    (App::Zed, ".zed/settings.json", Reach::Here),
];

/// The root of the repository that holds `folder`, or else `folder`.
pub fn repository_of(folder: &Path) -> &Path {
    folder.ancestors().find(|above| above.join(".git").exists()).unwrap_or(folder)
}

/// Every path that is looked at, the user's own first.
pub fn candidates(project: &Path) -> Vec<ConfigFile> {
    let variable =
        |name: &str| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let folders =
        std::env::home_dir().map(|home| Folders::on(std::env::consts::OS, home, variable));
    let mut places = Vec::<ConfigFile>::new();
    for (app, path) in folders.iter().flat_map(|folders| folders.configs(variable)) {
        // An administrator's settings win over a project's.
        let is_system = folders.as_ref().is_some_and(|own| path.starts_with(&own.gemini_system));
        let rank = if is_system { usize::MAX } else { places.len() };
        places.push(ConfigFile { path, app: Some(app), is_untrusted: false, rank });
    }
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut known: std::collections::HashSet<_> =
        places.iter().map(|own| real(&own.path)).collect();
    let repository = repository_of(project);
    for (app, name, reach) in IN_PROJECT {
        let within = project.ancestors().filter(|folder| match reach {
            Reach::Here => *folder == project,
            Reach::Repository => folder.starts_with(repository),
            Reach::Everywhere => true,
        });
        for folder in within.collect::<Vec<_>>().into_iter().rev() {
            let (path, rank) = (folder.join(name), places.len());
            if known.insert(real(&path)) {
                places.push(ConfigFile { path, app: Some(app), is_untrusted: true, rank });
            }
        }
    }
    places
}

/// The client that a config at `path` belongs to, if the path alone says.
pub fn app_of(path: &Path) -> Option<App> {
    let by_name = [
        (App::ClaudeDesktop, "claude_desktop_config.json"),
        (App::ClaudeCode, ".claude.json"),
        (App::Gemini, "gemini-extension.json"),
        (App::Windsurf, "mcp_config.json"),
    ];
    let mut known = IN_PROJECT.into_iter().map(|(app, name, _)| (app, name)).chain(by_name);
    known.find(|(_, name)| path.ends_with(name)).map(|(app, _)| app)
}

/// Whether a client takes servers from the file at `path`, as far as the path says.
pub fn holds_servers(path: &Path) -> bool {
    !path.ends_with(GEMINI_SWITCHES)
        && !BESIDE_CLAUDE_CODE.iter().any(|name| path.ends_with(Path::new(".claude").join(name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_system_has_its_own_folders() {
        let variable = |name: &str| (name == "APPDATA").then(|| PathBuf::from("R"));
        let desktop =
            |system| Folders::on(system, "H".into(), variable).configs(variable).swap_remove(0).1;
        let expected = ["H/Library/Application Support", "R", "H/.config"]
            .map(|folder| Path::new(folder).join("Claude/claude_desktop_config.json"));
        assert_eq!(["macos", "windows", "linux"].map(desktop), expected);
    }
}
