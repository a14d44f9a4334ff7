//! Puts a report's tools, findings and changes on lines of the repository.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::thread::JoinHandle;

use crate::gather::source::edits::{self, patch};
use crate::gather::source::places::{self, Places, Snapshot};
use crate::gather::source::syntax::Program;
use crate::gather::source::tools;
use crate::gather::source::tree::{File, Tree};
use crate::judge::finding::Finding;
use crate::judge::{Audit, rules};
use crate::model::config::Config;
use crate::model::evidence::{Evidence, SourceFacts};
use crate::model::finding::Location;
use crate::model::remedy::LineEdit;
use crate::model::report::Comparison;
use crate::util::files;
use crate::util::text::regex;

/// The snapshot that the Action looks for.
pub const SNAPSHOT: &str = "mcpcheck.snapshot.json";

/// The line that a scan gave each tool, in the catalog's order.
pub fn scanned_lines(evidence: &Evidence) -> Vec<Option<Location>> {
    let lines = evidence.catalog.tools.iter().map(|tool| {
        Some(evidence.source.as_ref()?.locate(tool.server(), tool.name(), "")?.1.clone())
    });
    lines.collect()
}

/// The files in which places are looked for.
pub struct Sources {
    pub tree: Tree,
    pub files: Vec<File>,
    /// The name and text of the first saved listing that is in the repository.
    snapshot: Option<(String, String)>,
}

impl Sources {
    /// Starts to read on another thread.
    pub fn start(tree: Tree, search: bool, listings: Vec<PathBuf>) -> JoinHandle<Self> {
        std::thread::spawn(move || Self::read(tree, search, &listings))
    }

    /// Reads `tree`, unless `search` is false. `listings` are the saved files that the run names.
    fn read(tree: Tree, search: bool, listings: &[PathBuf]) -> Self {
        let paths = listings.iter().cloned().chain([SNAPSHOT.into()]);
        let named: Vec<_> = paths.filter_map(|path| Some((tree.name_of(&path)?, path))).collect();
        let snapshot = named
            .iter()
            .find_map(|(name, path)| Some((name.clone(), files::read_text(path).ok()?)));
        let mut files = if search { tree.read() } else { Vec::new() };
        // A dump of a listing repeats every definition, and defines none.
        let marks = ["\"schemaVersion\"", "\"protocolVersion\"", "\"jsonrpc\"", "sarif"];
        let is_dump = |file: &File| {
            file.name.ends_with(".json") && marks.iter().any(|mark| file.text.contains(mark))
        };
        files.retain(|file| !is_dump(file) && !named.iter().any(|(name, _)| *name == file.name));
        Self { tree, files, snapshot }
    }

    /// The lines that the parser gives for the tools. It also gives the findings their edits.
    fn parse(&self, places: &Places, audit: &mut Audit) -> SourceFacts {
        let remedies = audit.remedies();
        let mut fixes = HashMap::<_, Vec<_>>::new();
        let lines = Program::with(&self.files, |program| {
            let found = tools::found_of_listed(program, places, &audit.evidence.catalog.tools);
            for (remedy, finding) in
                remedies.iter().filter_map(|own| Some((own, own.finding.as_ref()?)))
            {
                fixes.entry(finding).or_default().extend(edits::of(
                    program,
                    found.get(&remedy.tool),
                    remedy,
                ));
            }
            found.into_iter().map(|(tool, found)| ((None, tool), found.lines)).collect()
        });
        let secrets = &audit.evidence.secrets;
        for finding in &mut audit.findings {
            let mut by_file = BTreeMap::<_, Vec<_>>::new();
            for own in fixes.remove(&finding.fingerprint).unwrap_or_default() {
                by_file.entry(own.file).or_default().extend(own.edits);
            }
            let at = finding.location.as_ref().filter(|_| !finding.edits.is_empty());
            let scanned = at.and_then(|at| self.files.iter().position(|file| file.name == at.file));
            by_file.extend(scanned.map(|file| (file, finding.edits.clone())));
            let lines: Vec<_> = by_file
                .iter()
                .flat_map(|(file, own)| patch::by_lines(&self.files[*file], own))
                .collect();
            // A report must not quote a key that stands on such a line.
            let is_fit = |own: &LineEdit| {
                own.after.len() < 4_000
                    && secrets.redact(&own.before) == own.before
                    && !regex!(r"(?i)authoriz|\bauth\b|bearer|btoa|b64enc|passw|secret|api.?key")
                        .is_match(&own.before)
            };
            if lines.iter().all(is_fit) {
                finding.line_edits = lines;
            }
        }
        SourceFacts { lines, ..SourceFacts::default() }
    }

    /// Source first, then the snapshot, then the line that started the run.
    pub fn place(
        &self,
        audit: &mut Audit,
        tool_lines: &mut [Option<Location>],
        comparison: Option<&mut Comparison>,
        config: &Config,
    ) {
        let places = Places::new(&self.files, &audit.evidence.catalog);
        let snapshot =
            self.snapshot.as_ref().and_then(|(name, text)| Snapshot::new(name.clone(), text));
        let in_config =
            |line| Some(Location { file: self.tree.name_of(&config.origin.path)?, line });
        let last_resort = places::workflow_line(&self.tree)
            .or_else(|| in_config(config.origin.line_of(config.target.as_ref()?)));
        let parsed = self.parse(&places, audit);
        let of_subject = |subject: &str, pointer: &str| {
            // A search that ends in another file than the registration has found a namesake.
            let registered = parsed.locate(None, subject, "").map(|(_, at)| &at.file);
            let is_namesake = registered.is_some_and(|file| {
                file.ends_with(".py")
                    && places.locate(subject, "").is_some_and(|at| at.file != *file)
            });
            let searched = places.locate(subject, pointer).filter(|_| !is_namesake);
            // The parser's line is exact, unless it only knows the tool and the search knows more.
            let exact = parsed.locate(None, subject, pointer).filter(|(depth, _)| {
                *depth > "/inputSchema".len()
                    || pointer.matches('/').count() < 2
                    || searched.is_none()
            });
            exact
                .map(|(_, at)| at.clone())
                .or(searched)
                .or_else(|| snapshot.as_ref()?.locate(Some(subject), pointer))
        };
        let of_finding = |finding: &Finding| {
            let pointer = finding.pointer.as_deref().unwrap_or_default();
            let printed =
                finding.evidence.as_deref().filter(|_| *finding.rule == rules::STDOUT_POLLUTION);
            let in_snapshot = if finding.subject().is_none() { pointer } else { "" };
            (finding.config_line.and_then(in_config))
                .or_else(|| places.printer_of(printed?))
                .or_else(|| of_subject(finding.subject()?, pointer))
                .or_else(|| finding.example.as_ref().and_then(|(tool, at)| of_subject(tool, at)))
                .or_else(|| snapshot.as_ref()?.locate(None, in_snapshot))
                .or_else(|| last_resort.clone())
        };
        let tools = audit.evidence.catalog.tools.iter().zip(tool_lines);
        for (tool, line) in tools.filter(|(_, line)| line.is_none()) {
            *line = of_subject(tool.name(), "");
        }
        for finding in audit.findings.iter_mut().filter(|finding| finding.location.is_none()) {
            finding.location = of_finding(finding);
        }
        for change in comparison.into_iter().flat_map(|comparison| &mut comparison.changes) {
            change.location =
                of_subject(&change.tool, change.pointer.as_deref().unwrap_or_default());
        }
    }
}
