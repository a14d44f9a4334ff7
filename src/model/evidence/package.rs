//! The package that users install, and the manifests that describe it.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::model::finding::Location;
use crate::util::json;

#[derive(Debug, Default)]
pub struct Package {
    /// `None` for a server that was not made from a project here.
    pub project: Option<Project>,
    pub manifests: Vec<Manifest>,
    /// The variables that the user gave the server.
    pub given: Vec<String>,
    /// Those of the manifests' variables that no code of the package names. Its dependencies count too.
    pub unread: BTreeSet<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Project {
    pub name: String,
    pub version: String,
    /// `npm`, `pypi` or `mcpb`, as server.json calls it.
    pub registry: &'static str,
    /// The name in the MCP registry that it claims as its own.
    pub claims: Option<String>,
    /// The line of its version.
    pub location: Option<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ManifestKind {
    /// The MCP registry's server.json.
    Registry,
    /// An MCP bundle's manifest.json.
    Bundle,
}

#[derive(Clone, Debug)]
pub struct Manifest {
    pub kind: ManifestKind,
    pub file: String,
    pub value: Value,
    /// The line of each of its values, by pointer.
    pub lines: std::collections::HashMap<String, usize>,
}

impl Manifest {
    pub fn at(&self, pointer: &str) -> Option<Location> {
        Some(Location {
            file: self.file.clone(),
            line: self.lines.get(pointer).copied().unwrap_or(1),
        })
    }

    /// The entry of server.json that names `project`, with its pointer.
    pub fn entry_of(&self, project: &Project) -> Option<(String, &Value)> {
        // PyPI takes case, `-`, `_` and `.` for the same.
        let plain = |name: &str| name.to_lowercase().replace(['_', '.'], "-");
        let entries = json::items(&self.value["packages"]).iter().enumerate();
        let mut own = entries.filter(|(_, entry)| entry["registryType"] == project.registry);
        let (index, entry) = own.find(|(_, entry)| {
            entry["identifier"].as_str().is_some_and(|name| plain(name) == plain(&project.name))
        })?;
        Some((format!("/packages/{index}"), entry))
    }

    /// The variables that it has a client set, each with its pointer.
    pub fn variables(&self, project: Option<&Project>) -> Vec<(String, &str)> {
        let of_bundle = json::members(&self.value["server"]["mcp_config"]["env"]);
        let of_bundle =
            of_bundle.map(|(name, _)| (json::child("/server/mcp_config/env", name), name.as_str()));
        let mut all: Vec<_> = of_bundle.collect();
        if let Some((pointer, entry)) = project.and_then(|project| self.entry_of(project)) {
            let listed = json::items(&entry["environmentVariables"]).iter().enumerate();
            all.extend(listed.filter_map(|(at, own)| {
                Some((format!("{pointer}/environmentVariables/{at}"), own["name"].as_str()?))
            }));
        }
        all
    }
}

/// Whether a value stands for one that the release fills in, as `{{VERSION}}` and `0.0.0-development` do.
pub fn is_placeholder(value: &str) -> bool {
    crate::util::text::regex!(r"^(\{\{.*\}\}|\$\{?\w+\}?|<\w+>|__\w+__|0\.0\.0(-.*)?|)$")
        .is_match(value)
}
