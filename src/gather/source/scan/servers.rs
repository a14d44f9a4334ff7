//! Tells a package's servers apart, and inspects each.

use std::collections::BTreeMap;

use super::gaps::Gaps;
use super::{Notes, flow, makes_server, project, stdout};
use crate::gather::source::syntax::Program;
use crate::gather::source::tools::Found;
use crate::gather::source::tree::Tree;
use crate::model::evidence::{Edit, Seen, Sighting, Sink};

/// Splits a package's tools by server, where several files each make one and give it tools.
pub fn divide<'a>(
    program: &Program<'a>,
    package: &str,
    found: Vec<Found<'a>>,
) -> Vec<(String, Vec<Found<'a>>)> {
    let mut makers: Vec<_> =
        found.iter().filter(|tool| !tool.is_mounted).map(|tool| tool.file).collect();
    makers.sort_unstable();
    makers.dedup();
    makers.retain(|file| makes_server(&program.files[*file].text));
    let mut servers = BTreeMap::<String, Vec<Found>>::new();
    for tool in found {
        let name = if makers.len() > 1 && makers.contains(&tool.file) {
            &program.files[tool.file].name
        } else {
            package
        };
        servers.entry(name.to_owned()).or_default().push(tool);
    }
    servers.into_iter().collect()
}

/// What is seen in each of a package's `servers`.
pub fn inspect_package<'a>(
    program: &Program<'a>,
    tree: &Tree,
    package: &str,
    members: &[usize],
    authored: &[usize],
    servers: &[(String, Vec<Found<'a>>)],
    gaps: &mut Gaps,
) -> Vec<Vec<Sighting>> {
    let server_in = |file: &str| servers.iter().position(|(name, _)| name == file);
    let mut seen = Vec::new();
    for (index, (_, found)) in servers.iter().enumerate() {
        let is_rival = |file: &usize| {
            server_in(&program.files[*file].name).is_some_and(|other| other != index)
        };
        let files: Vec<_> = authored.iter().copied().filter(|file| !is_rival(file)).collect();
        let mut notes = Notes::new(program);
        inspect(&mut notes, found, &files, index == 0);
        gaps.add(notes.gaps);
        seen.push(notes.seen);
    }
    let is_path = |sighting: &&Sighting| matches!(&sighting.seen, Seen::Flow(flow) if flow.sink == Sink::Path);
    let opens_paths = seen.iter().flatten().find(is_path).map(|sighting| sighting.location.clone());
    let tools: Vec<_> = servers.iter().flat_map(|(_, found)| found).collect();
    let mut notes = Notes::new(program);
    project::inspect(&mut notes, tree, package, members, &tools, opens_paths);
    for sighting in notes.seen {
        seen[server_in(&sighting.location.file).unwrap_or(0)].push(sighting);
    }
    seen
}

/// `is_first` is true for one server of each package, which answers for the code that they share.
fn inspect<'a>(notes: &mut Notes<'a, '_>, found: &[Found<'a>], authored: &[usize], is_first: bool) {
    let program = notes.program;
    let is_plain = |file: &usize| !makes_server(&program.files[*file].text);
    let defining: std::collections::BTreeSet<_> = found.iter().map(|tool| tool.file).collect();
    let is_only_server = defining.iter().all(is_plain);
    let is_own =
        |file: &usize| defining.contains(file) || is_first && (is_only_server || is_plain(file));
    let own: Vec<_> = authored.iter().copied().filter(is_own).collect();
    let calls = flow::follow(notes, found, &own);
    stdout::inspect(notes, authored, &own, calls);
    for tool in found {
        for (name, annotation) in &tool.not_nullable {
            let seen = Seen::NoneDefault {
                parameter: name.clone(),
                annotation: program.source(*annotation).to_owned(),
            };
            let sighting = notes.line(seen, program.location(*annotation));
            sighting.tool = Some(tool.name.clone());
            sighting.edits.push(Edit {
                range: annotation.expr.end..annotation.expr.end,
                text: " | None".into(),
            });
        }
    }
}
