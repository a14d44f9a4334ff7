//! `mcpcheck scan`: the tools of a project, and what only its code can show. Nothing is run.

mod flow;
mod gaps;
mod guards;
mod manifest;
mod notes;
mod project;
mod servers;
mod sinks;
mod stdout;

use std::collections::BTreeMap;

use super::syntax::{Language, Program};
use super::tools;
use super::tree::{BUNDLE_BYTES, File, Tier, Tree};
use crate::model::catalog::Tool;
use crate::model::evidence::{Evidence, NotChecked, SourceFacts, Transport};
use crate::model::finding::Location;
use crate::util::secrets::Secrets;
use crate::util::text::{plural, regex};
use gaps::{Gaps, passed_over};
use notes::Notes;
use servers::{divide, inspect_package};

/// Source up to this size is all parsed, to name any broken file. Past it, only what is needed.
const WHOLE_BYTES: usize = 256 << 10;

#[derive(Default)]
pub struct Scan {
    pub tools: Vec<Tool>,
    pub facts: SourceFacts,
    pub not_checked: Vec<NotChecked>,
    pub has_unnamed_tools: bool,
}

/// Whether a file's code creates an MCP server.
pub fn makes_server(text: &str) -> bool {
    regex!(r"\b(FastMCP|MCPServer|McpServer|NewMCPServer|mcp\.NewServer)\(|\bnew Server\(|= Server\(|ServerHandler for ").is_match(text)
}

/// The evidence that the source alone gives.
pub fn evidence(tree: &Tree, target: &str) -> Evidence {
    let mut evidence = Evidence {
        target: target.into(),
        transport: Transport::Source,
        secrets: Secrets::from_environment(),
        ..Evidence::default()
    };
    add_to(&mut evidence, tree);
    evidence
}

/// Scans `tree`. A live server's own tools are the ones that are graded.
pub fn add_to(evidence: &mut Evidence, tree: &Tree) {
    let files = tree.read();
    let mut scan = run(tree, &files);
    if evidence.transport == Transport::Source {
        evidence.catalog.tools = scan.tools;
        evidence.catalog.sort();
        evidence.has_unnamed_tools = scan.has_unnamed_tools;
    } else {
        // Of a monorepo's servers, the running one is that with most of its tools.
        let is_listed =
            |tool: &Tool| evidence.catalog.tools.iter().any(|listed| listed.name() == tool.name());
        let same_server = |a: &Tool, b: &Tool| a.server() == b.server();
        let own = scan
            .tools
            .chunk_by(same_server)
            .max_by_key(|tools| tools.iter().filter(|tool| is_listed(tool)).count())
            .unwrap_or_default();
        let (server, behind) = (
            own.first().and_then(Tool::server),
            own.iter().filter(|tool| !is_listed(tool)).count(),
        );
        scan.facts.sightings.retain_mut(|sighting| sighting.server.take().as_deref() == server);
        scan.facts.lines = scan
            .facts
            .lines
            .into_iter()
            .filter(|((own, _), _)| own.as_deref() == server)
            .map(|((_, tool), lines)| ((None, tool), lines))
            .collect();
        if own.is_empty() {
            return evidence.skip("the source", "no tools were found in it");
        } else if behind > 0 {
            evidence.skip(
                format!("{} in the source", plural(behind, "more tool")),
                "the server does not list them",
            );
        }
    }
    evidence.not_checked.extend(scan.not_checked);
    evidence.source = Some(scan.facts);
}

pub fn run(tree: &Tree, files: &[File]) -> Scan {
    let mut packages = BTreeMap::<String, Vec<usize>>::new();
    let mut folders = std::collections::HashMap::new();
    for (index, file) in files.iter().enumerate() {
        let folder = file.name.rsplit_once('/').map_or("", |(folder, _)| folder);
        packages
            .entry(
                folders.entry(folder).or_insert_with(|| project::package_of(tree, folder)).clone(),
            )
            .or_default()
            .push(index);
    }
    Program::with(files, |program| {
        let (mut servers, mut examples, mut scan) = (Vec::new(), Vec::new(), Scan::default());
        let mut gaps = Gaps::default();
        for (package, members) in &packages {
            // Build output and examples count only where they are all that there is.
            let by_tier = [Tier::Source, Tier::Build, Tier::Aside].into_iter().map(|tier| {
                let own: Vec<_> = members
                    .iter()
                    .copied()
                    .filter(|file| {
                        files[*file].tier == tier && Language::of(&files[*file].name).is_some()
                    })
                    .collect();
                let bytes: usize = own.iter().map(|file| files[*file].text.len()).sum();
                if tier == Tier::Source && bytes <= WHOLE_BYTES {
                    program.roots(&own, |_| true);
                }
                (tools::find(program, &own), own)
            });
            let Some(((found, unnamed), own)) =
                by_tier.into_iter().find(|((found, _), _)| !found.is_empty())
            else {
                continue;
            };
            if own.iter().all(|file| files[*file].tier != Tier::Aside) {
                let all = members.iter().map(|file| &files[*file]);
                examples.extend(all.filter(|file| file.tier == Tier::Aside));
            }
            if unnamed > 0 {
                scan.has_unnamed_tools = true;
                scan.not_checked.push(NotChecked {
                    what: "tools with computed names".into(),
                    reason: format!("the name is computed in {}", plural(unnamed, "registration")),
                });
            }
            let authored: Vec<_> = own
                .into_iter()
                .filter(|file| {
                    files[*file].tier == Tier::Source || files[*file].text.len() < BUNDLE_BYTES
                })
                .collect();
            let parts = divide(program, package, found);
            let seen =
                inspect_package(program, tree, package, members, &authored, &parts, &mut gaps);
            servers.extend(
                parts.into_iter().zip(seen).map(|((name, found), seen)| (name, found, seen)),
            );
        }
        scan.facts.silenced = silenced_lines(files);
        let is_many = servers.len() > 1;
        for (name, found, seen) in servers {
            let server =
                Some(if name.is_empty() { ".".to_owned() } else { name }).filter(|_| is_many);
            for mut sighting in seen {
                sighting.server.clone_from(&server);
                scan.facts.sightings.push(sighting);
            }
            for tool in found {
                let mut listed = tool.tool();
                listed.scanned.server.clone_from(&server);
                scan.tools.push(listed);
                scan.facts.lines.entry((server.clone(), tool.name)).or_insert(tool.lines);
            }
        }
        super::edits::patch::keep_feasible(tree, files, &mut scan.facts.sightings);
        scan.not_checked.extend(program.errors().into_iter().map(|at| NotChecked {
            what: at.file,
            reason: format!("it does not parse at line {}", at.line),
        }));
        scan.not_checked.extend(passed_over("tests", &tree.read_tests(files)));
        scan.not_checked.extend(passed_over("examples", examples));
        scan.not_checked.extend(gaps::unread(files));
        scan.not_checked.extend(gaps.not_checked());
        scan
    })
}

/// Each rule that `mcpcheck: ignore[rule]` names, with its line, or the next if it stands alone.
fn silenced_lines(files: &[File]) -> Vec<(String, Location)> {
    let mut silenced = Vec::new();
    for file in files.iter().filter(|file| file.text.contains("mcpcheck:")) {
        for (index, line) in file.text.lines().enumerate() {
            let Some(groups) = regex!(r"(#|//|/\*) *mcpcheck: *ignore\[([^\]]*)\]").captures(line)
            else {
                continue;
            };
            let line = index + 1 + usize::from(line.trim_start().starts_with(&groups[0]));
            silenced.extend(
                groups[2].split(',').map(|rule| {
                    (rule.trim().to_owned(), Location { file: file.name.clone(), line })
                }),
            );
        }
    }
    silenced
}
