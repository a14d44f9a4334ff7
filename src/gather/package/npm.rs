//! Packs and installs an npm package.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::{Start, made, manifest, run, unscoped};
use crate::model::evidence::{Failure, Project};
use crate::util::text::code;
use crate::util::{files, json};

/// The package.json in `folder`, if it has a program.
pub fn read(folder: &Path) -> Result<Option<Value>> {
    let path = folder.join("package.json");
    let Some(text) = path.is_file().then(|| files::read_text(&path)).transpose()? else {
        return Ok(None);
    };
    let package: Value =
        serde_json::from_str(&text).context(format!("{} is not valid JSON", path.display()))?;
    Ok(Some(package).filter(|package| !package["bin"].is_null()))
}

pub fn project(package: &Value, folder: &Path) -> Project {
    let text = |key: &str| package[key].as_str().map(str::to_owned);
    Project {
        name: text("name").unwrap_or_default(),
        version: text("version").unwrap_or_default(),
        registry: "npm",
        claims: text("mcpName"),
        location: manifest::line_of(&folder.join("package.json"), "\"version\""),
    }
}

pub async fn install(
    package: &Value,
    program: &str,
    folder: &Path,
    into: &Path,
) -> Result<Start, Failure> {
    let name = package["name"].as_str().unwrap_or_default();
    let is_local = |range: &Value| {
        range.as_str().is_some_and(|own| {
            ["file:/", "file:..", "link:", "/", "../"].iter().any(|start| own.starts_with(start))
        })
    };
    let is_bundled =
        !package["bundleDependencies"].is_null() || !package["bundledDependencies"].is_null();
    if let Some((dependency, _)) =
        json::members(&package["dependencies"]).find(|(_, range)| is_local(range) && !is_bundled)
    {
        return Err(Failure::Unusable(format!(
            "its dependency {} is a folder that users do not have",
            code(dependency)
        )));
    }
    // `npm publish` runs this script, and `npm pack` does not.
    run("packed", folder, &["npm", "run", "--if-present", "prepublishOnly"]).await?;
    // Only pnpm puts a version in place of its `workspace:` ranges.
    let is_pnpm = folder
        .canonicalize()
        .is_ok_and(|own| own.ancestors().any(|up| up.join("pnpm-lock.yaml").is_file()));
    let packer = if is_pnpm && which::which("pnpm").is_ok() { "pnpm" } else { "npm" };
    let place = into.to_string_lossy();
    run("packed", folder, &[packer, "pack", "--pack-destination", &place]).await?;
    let tarball = made(into, "tgz")?;
    let flags = [
        "npm",
        "install",
        "--no-audit",
        "--no-fund",
        "--prefix",
        &place,
        &tarball.to_string_lossy(),
    ];
    run("installed", into, &flags).await?;
    let modules = into.join("node_modules");
    let named = json::members(&package["bin"]).find(|(name, _)| unscoped(name) == program);
    let file = named.map_or(&package["bin"], |(_, file)| file).as_str().unwrap_or_default();
    match std::fs::read(modules.join(name).join(file)) {
        Err(_) => Err(Failure::Unusable(format!(
            "the package lacks {}, which `bin` names. Build it before packing, and list it under `files`",
            code(file)
        ))),
        Ok(bytes) if file.ends_with("js") && !bytes.starts_with(b"#!") => {
            Err(Failure::Unusable(format!(
                "{} has no line `#!/usr/bin/env node`, so npx gives it to the shell",
                code(file)
            )))
        }
        Ok(_) => Ok(Start {
            command: vec![modules.join(".bin").join(program).display().to_string()],
            ..Start::default()
        }),
    }
}
