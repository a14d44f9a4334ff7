//! Pinned listings: what each server listed when it was approved, in a file that a team can share.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::model::catalog::Catalog;
use crate::model::snapshot;
use crate::util::{files, json};
use anyhow::{Context, Result};

pub const FILE_NAME: &str = "mcpcheck.doctor.json";

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pins {
    schema_version: u64,
    /// Two clients may run different servers under one name.
    servers: BTreeMap<String, Vec<Catalog>>,
}

impl Pins {
    pub fn read(path: &Path) -> Result<Self> {
        let document = json::parse(&files::read_text(path)?)
            .with_context(|| path.display().to_string())?
            .value;
        snapshot::check_version(&document).with_context(|| path.display().to_string())?;
        serde_path_to_error::deserialize(document)
            .context(format!("{} is not from --save-baseline", path.display()))
    }

    /// The pinned listing that is most like `listing`; empty for a server that is not pinned.
    pub fn closest(&self, name: &str, listing: &Catalog) -> Catalog {
        let likeness = |pinned: &&Catalog| {
            let shared = pinned.tools.iter().filter(|tool| listing.tools.contains(tool));
            (*pinned == listing, shared.count())
        };
        let pinned = self.servers.get(name).into_iter().flatten();
        pinned.max_by_key(likeness).cloned().unwrap_or_default()
    }

    /// Pins `listings`. A server that was not reached keeps the pin that it had.
    pub fn save(path: &Path, listings: Vec<(String, Catalog)>) -> Result<()> {
        let mut pins = if path.exists() { Self::read(path)? } else { Self::default() };
        pins.schema_version = snapshot::SCHEMA_VERSION;
        pins.servers.retain(|name, _| !listings.iter().any(|(fresh, _)| fresh == name));
        for (name, listing) in listings {
            let known = pins.servers.entry(name).or_default();
            if !known.contains(&listing) {
                known.push(listing);
            }
        }
        files::write(path, &crate::show::to_json(&pins))
    }
}
