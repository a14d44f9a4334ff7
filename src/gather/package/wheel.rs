//! Builds and installs a Python wheel.

use std::path::Path;

use anyhow::{Context, Result};
use toml::{Table, Value};

use super::{Start, made, manifest, run};
use crate::model::evidence::{Failure, Project};
use crate::util::files;
use crate::util::text::regex;

/// The table of pyproject.toml that describes the project, if it has a program.
pub fn read(folder: &Path) -> Result<Option<Table>> {
    let path = folder.join("pyproject.toml");
    let Some(text) = path.is_file().then(|| files::read_text(&path)).transpose()? else {
        return Ok(None);
    };
    let whole: Table =
        toml::from_str(&text).context(format!("{} is not valid TOML", path.display()))?;
    let tables = [whole.get("project"), whole.get("tool").and_then(|tools| tools.get("poetry"))];
    Ok(tables
        .into_iter()
        .flatten()
        .filter_map(Value::as_table)
        .find(|own| own.contains_key("scripts"))
        .cloned())
}

pub fn project(table: &Table, folder: &Path) -> Project {
    let text = |key: &str| table.get(key).and_then(Value::as_str);
    let readme = text("readme").or_else(|| table.get("readme")?.get("file")?.as_str());
    let readme =
        readme.and_then(|name| files::read_text(&folder.join(name)).ok()).unwrap_or_default();
    Project {
        name: text("name").unwrap_or_default().into(),
        version: text("version").unwrap_or_default().into(),
        registry: "pypi",
        claims: regex!(r"mcp-name: ?([\w.-]+/[\w.-]*\w)")
            .captures(&readme)
            .map(|groups| groups[1].to_owned()),
        location: manifest::line_of(&folder.join("pyproject.toml"), "version"),
    }
}

pub async fn install(
    table: &Table,
    program: &str,
    folder: &Path,
    into: &Path,
    project: &mut Project,
) -> Result<Start, Failure> {
    let (place, home) = (into.to_string_lossy(), into.join("venv"));
    let (system, programs) = if cfg!(windows) {
        ("python", home.join("Scripts"))
    } else {
        ("python3", home.join("bin"))
    };
    let python = programs.join("python").display().to_string();
    // uv builds the wheel from a source archive, so it also shows a file that the archive lacks.
    let has_uv = which::which("uv").is_ok();
    if has_uv {
        run("packed", folder, &["uv", "build", "--no-sources", "--out-dir", &place]).await?;
        let range = table.get("requires-python").and_then(Value::as_str).unwrap_or(system);
        run("installed", into, &["uv", "venv", "--no-project", "--python", range, "venv"]).await?;
    } else {
        run("installed", into, &[system, "-m", "venv", "venv"]).await?;
        run(
            "packed",
            folder,
            &[&python, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", &place, "."],
        )
        .await?;
    }
    let wheel = made(into, "whl")?;
    let file = wheel.file_name().unwrap_or_default().to_string_lossy();
    if project.version.is_empty() {
        project.version = file.split('-').nth(1).unwrap_or_default().into();
    }
    let installer: &[&str] = if has_uv {
        &["uv", "pip", "install", "--python", &python]
    } else {
        &[&python, "-m", "pip", "install"]
    };
    run("installed", into, &[installer, &[&file]].concat()).await?;
    Ok(Start { command: vec![programs.join(program).display().to_string()], ..Start::default() })
}
