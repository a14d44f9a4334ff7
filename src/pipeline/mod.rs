//! From evidence to a whole report: judge, compare, locate and gate. Every command goes through here.

pub mod locate;

use std::thread::JoinHandle;

use self::locate::Sources;
use crate::judge::gate::Gate;
use crate::judge::report::Extras;
use crate::judge::{self, Audit, compare};
use crate::model::config::Config;
use crate::model::evidence::{Evidence, Transport};
use crate::model::finding::Category;
use crate::model::report::{Report, ReportedFinding};
use crate::model::snapshot;
use crate::util::parallel;

#[derive(Default)]
pub struct Options {
    pub config: Config,
    pub gate: Gate,
    pub baseline: Option<Evidence>,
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
}

pub fn run(mut evidence: Evidence, options: Options) -> Outcome {
    let config = &options.config;
    let baseline =
        options.baseline.filter(|_| evidence.has_listing() && evidence.stopped.is_none());
    if let Some(baseline) = baseline.as_ref().filter(|_| options.is_pinned) {
        evidence.pinned = Some(baseline.catalog.clone());
    }
    let base = baseline.map(|evidence| Audit::new(evidence, config));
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
    let mut audit = Audit::new(evidence, config);
    base.iter().for_each(|base| audit.inherit(base));
    let of_entry =
        audit.findings.extract_if(.., |finding| finding.rule.category == Category::Config);
    let entry_findings = of_entry.map(|finding| finding.reported(0.0)).collect();
    let is_empty = audit.evidence.catalog.is_empty()
        && audit.findings.is_empty()
        && base.as_ref().is_none_or(|base| !base.is_gradable());
    let mut comparison = base.map(|base| compare::compare(&base, &audit, &config.accept));
    let mut tool_lines = locate::scanned_lines(&audit.evidence);
    if let Some(Ok(sources)) = options.sources.map(JoinHandle::join) {
        sources.place(&mut audit, &mut tool_lines, comparison.as_mut(), config);
    }
    let extras =
        Extras { comparison, gate: &options.gate, tool_lines, with_parts: options.with_parts };
    Outcome { report: judge::report::new(&audit, extras), audit, entry_findings, is_empty }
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
