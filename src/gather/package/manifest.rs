//! Reads the MCP registry's server.json and an MCP bundle's manifest.json, and how each starts a server.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::Start;
use crate::gather::source::JsonLines;
use crate::gather::source::tree::Tree;
use crate::model::evidence::{Manifest, ManifestKind};
use crate::model::finding::Location;
use crate::util::text::{any_among, regex, words};
use crate::util::{files, json};

/// For a value that a user would have to type, and that `--env` does not give.
const STAND_IN: &str = "dummy-value-for-mcpcheck";

/// The manifest at `path`; `None` if that is some other JSON, such as a saved listing.
pub fn read(path: &Path) -> Result<Option<Manifest>> {
    let text = files::read_text(path)?;
    let value: Value =
        serde_json::from_str(&text).context(format!("{} is not valid JSON", path.display()))?;
    let has = |key: &str| !value[key].is_null();
    // A browser's extension has a `manifest_version` too, but as a number.
    let kind = if value["manifest_version"].is_string()
        || has("dxt_version")
        || value["server"]["mcp_config"].is_object()
    {
        ManifestKind::Bundle
    } else if has("packages")
        || has("remotes")
        || value["$schema"].as_str().is_some_and(|own| own.ends_with("server.schema.json"))
        || path.ends_with("server.json") && has("name") && !has("tools")
    {
        ManifestKind::Registry
    } else {
        return Ok(None);
    };
    let (mut lines, mut pending) =
        (std::collections::HashMap::new(), vec![(String::new(), &value)]);
    let places = JsonLines::new(&text);
    while let Some((pointer, own)) = pending.pop() {
        pending.extend(json::members(own).map(|(key, inner)| (json::child(&pointer, key), inner)));
        pending.extend(
            json::items(own)
                .iter()
                .enumerate()
                .map(|(at, inner)| (format!("{pointer}/{at}"), inner)),
        );
        lines.extend(places.as_ref().map(|places| (pointer.clone(), places.line(&pointer))));
    }
    Ok(Some(Manifest { kind, file: name_of(path), value, lines }))
}

/// A file's name from the root of its repository.
fn name_of(path: &Path) -> String {
    Tree::at(Path::new("."))
        .ok()
        .and_then(|tree| tree.name_of(path))
        .unwrap_or_else(|| path.display().to_string())
}

/// The first line of a file that starts with `opening`.
pub fn line_of(path: &Path, opening: &str) -> Option<Location> {
    let index = files::read_text(path)
        .ok()?
        .lines()
        .position(|line| line.trim_start().starts_with(opening));
    Some(Location { file: name_of(path), line: index.unwrap_or_default() + 1 })
}

/// The arguments and variables that an entry of server.json gives its package.
pub fn start_of_entry(entry: &Value) -> Start {
    let mut command = Vec::new();
    for argument in json::items(&entry["packageArguments"]) {
        let (name, value) =
            (argument["name"].as_str().filter(|_| argument["type"] == "named"), input(argument));
        command.extend(
            value.into_iter().flat_map(|value| name.map(str::to_owned).into_iter().chain([value])),
        );
    }
    let variable = |own: &Value| Some((own["name"].as_str()?.to_owned(), input(own)?));
    Start {
        command,
        env: json::items(&entry["environmentVariables"]).iter().filter_map(variable).collect(),
        url: entry["transport"]["url"].as_str().and_then(|url| url.parse().ok()),
        cwd: None,
    }
}

/// The value of an input of server.json; `None` if a user may leave it out.
fn input(own: &Value) -> Option<String> {
    let Some(text) = own["value"].as_str().or(own["default"].as_str()) else {
        let stand_in = match (own["choices"][0].as_str(), own["format"].as_str()) {
            (Some(choice), _) => choice,
            (_, kind) => {
                stand_in(kind.unwrap_or_default(), own["name"].as_str().unwrap_or_default())
            }
        };
        return (own["isRequired"] == true).then(|| stand_in.into());
    };
    let filled = regex!(r"\{(\w+)\}").replace_all(text, |groups: &regex::Captures| {
        match own["variables"].get(&groups[1]) {
            Some(variable) => input(variable).unwrap_or(STAND_IN.into()),
            None => groups[0].to_owned(),
        }
    });
    Some(filled.into_owned())
}

fn stand_in(kind: &str, name: &str) -> &'static str {
    match kind {
        "number" => "1",
        "boolean" => "false",
        "filepath" | "directory" | "file" => ".",
        _ if any_among(&words(name), "url uri endpoint host") => "https://backend.invalid",
        _ => STAND_IN,
    }
}

/// How a bundle that lies in `folder` is started on this system.
pub fn start_of_bundle(manifest: &Manifest, folder: &Path) -> Start {
    let config = &manifest.value["server"]["mcp_config"];
    let system = if cfg!(windows) {
        "win32"
    } else if cfg!(target_os = "macos") {
        "darwin"
    } else {
        "linux"
    };
    let part = |key: &str| config["platform_overrides"][system].get(key).unwrap_or(&config[key]);
    let home = |name: &str| dirs::home_dir().unwrap_or_default().join(name).display().to_string();
    let builtin = |text: &str| {
        [
            ("__dirname", folder.display().to_string()),
            ("HOME", home("")),
            ("DESKTOP", home("Desktop")),
            ("DOCUMENTS", home("Documents")),
            ("DOWNLOADS", home("Downloads")),
        ]
        .into_iter()
        .chain(["/", "pathSeparator"].map(|name| (name, std::path::MAIN_SEPARATOR.to_string())))
        .fold(text.to_owned(), |text, (name, value)| text.replace(&format!("${{{name}}}"), &value))
    };
    // As in a client, an option that is not set stays in the text as it is written.
    let expand = |text: &str| {
        let filled =
            regex!(r"\$\{user_config\.([^}]+)\}").replace_all(text, |groups: &regex::Captures| {
                let option = &manifest.value["user_config"][&groups[1]];
                match option["default"].get(0).unwrap_or(&option["default"]) {
                    Value::String(text) => text.clone(),
                    Value::Number(number) => number.to_string(),
                    Value::Bool(flag) => flag.to_string(),
                    _ if option["required"] == true => {
                        stand_in(option["type"].as_str().unwrap_or_default(), &groups[1]).into()
                    }
                    _ => groups[0].to_owned(),
                }
            });
        builtin(&filled)
    };
    let server = &manifest.value["server"];
    let words: Vec<_> = match (part("command").as_str(), server["entry_point"].as_str()) {
        (None, Some(file)) if server["type"] == "uv" => vec!["uv", "run", file],
        (command, _) => command.into_iter().chain(json::strings(part("args"))).collect(),
    };
    let env = json::members(part("env"))
        .filter_map(|(name, value)| Some((name.clone(), expand(value.as_str()?))));
    Start {
        command: words.into_iter().map(expand).collect(),
        env: env.collect(),
        url: None,
        cwd: Some(folder.into()),
    }
}

/// The values that a manifest marks as secret.
pub fn secrets(manifest: &Manifest) -> Vec<&str> {
    let marked = manifest.lines.keys().filter_map(|pointer| manifest.value.pointer(pointer));
    let marked = marked.filter(|own| own["sensitive"] == true || own["isSecret"] == true);
    marked.flat_map(|own| [&own["default"], &own["value"]]).filter_map(Value::as_str).collect()
}
