//! Reading the configs in which clients name their servers.

mod dialect;
pub mod discover;
mod document;
mod entry;
mod env_file;
mod file;
mod program;
mod variables;

use std::path::Path;

use self::discover::ConfigFile;
pub use self::file::Configured;
use self::file::Content;

/// The entries of the configs at `places`, as their clients see them together. `project` is the
/// working directory, and `opens_files` whether the files that entries name may be read too.
pub fn read(places: &[ConfigFile], project: &Path, opens_files: bool) -> Vec<Configured> {
    let (mut servers, mut switches) = (Vec::new(), Vec::new());
    for place in places {
        let Content { entries, switched_off } = file::read(place, project, opens_files);
        servers.extend(entries);
        switches.extend(switched_off);
    }
    for server in &mut servers {
        if let Some(switch) = switches.iter().find(|switch| switch.turns_off(server)) {
            server.set_aside(format!("it is switched off in {}", switch.path.display()));
        }
    }
    let mut nearest = std::collections::BTreeMap::new();
    let competes = |server: &Configured| {
        !server.is_about_file && !server.is_unloaded && dialect::of(server.setup.app).nearest_wins
    };
    for server in servers.iter().filter(|server| competes(server)) {
        let own = (server.rank, server.path.clone());
        let best = nearest.entry((server.setup.app, server.setup.name.clone())).or_default();
        *best = own.max(std::mem::take(best));
    }
    for server in servers.iter_mut().filter(|server| competes(server)) {
        let (rank, path) = &nearest[&(server.setup.app, server.setup.name.clone())];
        if *rank > server.rank {
            server.set_aside(if *path == server.path {
                "the project's entry of this name takes its place".into()
            } else {
                format!("the entry of this name in {} takes its place", path.display())
            });
        }
    }
    servers
}
