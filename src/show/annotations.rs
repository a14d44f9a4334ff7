//! GitHub workflow commands, which show findings on the lines of a pull request.

use super::{message, tally};
use crate::model::finding::{Location, Severity};
use crate::model::report::Report;
use crate::util::text::{clip, printable};

/// GitHub shows this many annotations of each level for one step.
const SHOWN: usize = 10;

/// With a baseline, only what is new.
pub fn render(report: &Report) -> String {
    let level = if report.gate.allow_breaking { Severity::Warn } else { Severity::Error };
    let breaking = report.comparison.iter().flat_map(|comparison| comparison.breaking());
    let changes = breaking.map(|change| {
        (
            level,
            "breaking change",
            change.location.as_ref(),
            printable(&format!("{}: {}", change.tool, change.detail)),
        )
    });
    let news = report.news();
    let findings = news.iter().map(|finding| {
        (finding.level(), finding.id.as_str(), finding.location.as_ref(), message(finding))
    });
    let (mut out, mut counts) = (String::new(), std::collections::BTreeMap::new());
    for (severity, title, location, message) in changes.chain(findings) {
        if *counts.entry(severity).and_modify(|count| *count += 1).or_insert(1) <= SHOWN {
            out += &command(severity, title, location, &message);
        }
    }
    let verdict = if report.gate.passed {
        format!("passed with {}", tally(news))
    } else {
        format!("failed: {}", report.gate.reasons.join("; "))
    };
    out + &format!("mcpcheck: {}, {}\n", printable(&super::headline(report)), printable(&verdict))
}

pub fn command(
    severity: Severity,
    title: &str,
    location: Option<&Location>,
    message: &str,
) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(&printable(text)).replace(':', "%3A").replace(',', "%2C");
    let place = location
        .map(|at| format!("file={},line={},", property(&at.file), at.line))
        .unwrap_or_default();
    format!(
        "::{} {place}title={}::{}\n",
        match severity {
            Severity::Info => "notice",
            Severity::Warn => "warning",
            Severity::Error => "error",
        },
        property(&format!("mcpcheck {title}")),
        data(&clip(message, 3_000))
    )
}
