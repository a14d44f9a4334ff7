//! The audit pipeline, for any front end. [`audit::audit`] is a whole run: build, gather, base, eval
//! and grade. [`run`] is its last step, from evidence to a report: judge, compare, locate and gate.

pub mod audit;
mod base;
mod baseline;
pub mod call;
pub mod check_config;
pub mod fix;
mod folder_map;
pub mod grader;
pub mod locate;
pub mod options;
pub mod overwrite;
mod packaged;
pub mod record;
mod replays;
pub mod server;
pub mod settings;
pub mod tasks;

use std::path::Path;
use std::thread::JoinHandle;

use self::folder_map::FolderMap;
use self::locate::Sources;
use crate::gather::source::tree;
use crate::judge::gate::Gate;
use crate::judge::report::Extras;
use crate::judge::{self, Audit, compare};
use crate::model::config::Config;
use crate::model::evidence::{Evidence, NotChecked, Transport};
use crate::model::finding::Category;
use crate::model::report::{Report, ReportedFinding};
use crate::model::snapshot;
use crate::util::parallel;

#[derive(Default)]
pub struct Options {
    pub config: Config,
    pub gate: Gate,
    pub baseline: Option<Evidence>,
    /// Set if the baseline is a live audit of a checkout.
    pub folder_map: Option<FolderMap>,
    /// Whether any change to a definition since the baseline is a finding.
    pub is_pinned: bool,
    /// Where to look for lines. They are read while the evidence is gathered.
    pub sources: Option<JoinHandle<Sources>>,
    /// Whether to count the tokens of each part of each tool.
    pub with_parts: bool,
}

pub struct Outcome {
    pub report: Report,
    pub audit: Audit,
    /// Faults of the server's entry in a client's config. They are not the server's, so the report
    /// leaves them out.
    pub entry_findings: Vec<ReportedFinding>,
    /// Neither side offers anything, and nothing is wrong.
    pub is_empty: bool,
    /// The baseline as it was given, for another run.
    pub baseline: Option<Evidence>,
}

pub fn run(mut evidence: Evidence, options: Options) -> Outcome {
    let config = &options.config;
    let mut baseline = options.baseline;
    let sources = options.sources.and_then(|reading| reading.join().ok());
    add_vocabulary(&mut evidence, sources.as_ref());
    baseline.iter_mut().for_each(|base| base.vocabulary.clone_from(&evidence.vocabulary));
    let is_whole = evidence.has_listing() && evidence.stopped.is_none();
    let mut base = baseline.take_if(|_| is_whole).map(|evidence| Audit::new(evidence, config));
    let listed = base.as_mut().zip(options.folder_map).map(|(base, map)| {
        let listed = base.evidence.catalog.clone();
        map.sanitize(base);
        listed
    });
    if let Some(base) = base.as_ref().filter(|_| options.is_pinned) {
        evidence.pinned = Some(base.evidence.catalog.clone());
    }
    evidence.earlier = base.as_ref().and_then(Audit::as_earlier);
    if evidence.probes.were_on && base.as_ref().is_some_and(|base| !base.says_what_worked()) {
        evidence.skip(
            "whether the tools still work",
            "not compared, because the baseline does not say which worked",
        );
    }
    if base.as_ref().is_some_and(Audit::is_outdated) && evidence.transport != Transport::File {
        evidence.skip(
            "changes under revised rules",
            "The baseline was saved by an older mcpcheck. Save it again.",
        );
    }
    if let Some(Err(reason)) = &evidence.replays {
        evidence.not_checked.push(NotChecked::new("the same calls on both commits", reason));
    }
    let mut audit = Audit::new(evidence, config);
    base.iter().for_each(|base| audit.inherit(base));
    let of_entry =
        audit.findings.extract_if(.., |finding| finding.rule.category == Category::Config);
    let entry_findings = of_entry.map(|finding| finding.reported(0.0)).collect();
    let is_empty = audit.evidence.catalog.is_empty()
        && audit.findings.is_empty()
        && base.as_ref().is_none_or(|base| !base.is_gradable());
    let mut comparison = base.as_ref().map(|base| compare::compare(base, &audit, &config.accept));
    if let Some(Audit { evidence, .. }) = base {
        baseline = Some(Evidence { catalog: listed.unwrap_or(evidence.catalog), ..evidence });
    }
    let mut tool_lines = locate::scanned_lines(&audit.evidence);
    if let Some(sources) = sources {
        sources.place(&mut audit, &mut tool_lines, comparison.as_mut(), config);
    }
    let extras =
        Extras { comparison, gate: &options.gate, tool_lines, with_parts: options.with_parts };
    let report = judge::report::new(&audit, extras);
    Outcome { report, audit, entry_findings, is_empty, baseline }
}

/// Adds the words that the author has written, where there are requests or files to show.
fn add_vocabulary(evidence: &mut Evidence, sources: Option<&Sources>) {
    if !evidence.probes.sandbox.used {
        return;
    }
    let vocabulary = &mut evidence.vocabulary;
    let files = sources.iter().flat_map(|sources| &sources.files);
    files
        .filter(|file| tree::is_code(Path::new(&file.name)))
        .for_each(|file| vocabulary.add(&file.text));
    evidence.catalog.tools.iter().for_each(|tool| vocabulary.add(&tool.definition.to_string()));
    evidence.server.iter().for_each(|server| vocabulary.add(&server.name));
    evidence.replays.iter().flatten().for_each(|replays| vocabulary.add(&replays.patch));
}

/// Audits a sample on a free core while the server starts. That compiles the patterns and the
/// meta-schemas, which takes longer than all the rest of a small audit.
pub fn warm_up() {
    // The tests, which run a debug build, leave no core free.
    if !cfg!(debug_assertions) {
        parallel::meanwhile(|| drop(audit_sample()));
    }
}

fn audit_sample() -> anyhow::Result<Outcome> {
    Ok(run(snapshot::parse(include_str!("sample.json"))?, Options::default()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_sample_reaches_the_rules() {
        assert!(super::audit_sample().unwrap().report.findings.len() > 5);
    }
}
