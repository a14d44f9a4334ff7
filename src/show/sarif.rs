//! SARIF 2.1.0, within what GitHub's code scanning accepts.

use serde_json::{Value, json};
use serde_sarif::sarif::{
    ArtifactLocation, CodeFlow, Fix, Invocation, Location, Message, MultiformatMessageString,
    Notification, PhysicalLocation, PropertyBag, Region, ReportingConfiguration,
    ReportingDescriptor, ReportingDescriptorReference, Result as Alert, ResultLevel, Run,
    RunAutomationDetails, Sarif, ThreadFlow, ThreadFlowLocation, Tool, ToolComponent,
};

use super::markup::url_path;
use super::{message, reference, to_json};
use crate::judge::rules::{self, Trait};
use crate::model::finding::{Severity, Step};
use crate::model::remedy::LineEdit;
use crate::model::report::{Comparison, Report, ReportedFinding};
use crate::util::text::{clip, printable};

/// GitHub keeps this many results of a run.
const MOST_RESULTS: usize = 5_000;

/// `id` names the server among those of its repository; the target does by default.
pub fn render(report: &Report, id: Option<&str>) -> String {
    let id = id.unwrap_or(&report.target);
    let caveats = report.gate.caveats.iter().map(|caveat| (ResultLevel::Warning, caveat.clone()));
    let coverage = report.coverage.map(|coverage| (ResultLevel::Note, coverage.to_string()));
    let notes = coverage.into_iter().chain(caveats).collect();
    document(&report.findings, report.comparison.as_ref(), id, is_complete(report), notes)
}

/// Whether the server's tools were seen. If not, a finding that is absent was not fixed.
pub fn is_complete(report: &Report) -> bool {
    report.connected && (report.quality.is_some() || report.gate.passed)
}

pub fn of_findings(
    findings: &[ReportedFinding],
    comparison: Option<&Comparison>,
    id: &str,
) -> String {
    document(findings, comparison, id, true, Vec::new())
}

fn document(
    findings: &[ReportedFinding],
    comparison: Option<&Comparison>,
    id: &str,
    has_succeeded: bool,
    notes: Vec<(ResultLevel, String)>,
) -> String {
    let (mut rules, mut results, mut unplaced) =
        (Vec::<ReportingDescriptor>::new(), Vec::new(), Vec::new());
    for finding in findings.iter().take(MOST_RESULTS) {
        let message = plain(&message(finding));
        // GitHub refuses a whole file over one result without a place.
        let Some(location) = finding.location.as_ref().and_then(location) else {
            let rule = ReportingDescriptorReference::builder().id(&finding.id).build();
            let level = json!(level(finding.level()));
            unplaced.push(
                Notification::builder().level(level).message(message).associated_rule(rule).build(),
            );
            continue;
        };
        let index = rules.iter().position(|rule| rule.id == finding.id).unwrap_or_else(|| {
            rules.push(rule(finding));
            rules.len() - 1
        });
        let mut result = Alert::builder()
            .rule_id(&finding.id)
            .rule_index(index as i64)
            .level(level(finding.level()))
            .message(message)
            .locations([location])
            .partial_fingerprints([(
                "primaryLocationLineHash".into(),
                format!("{}:1", finding.fingerprint),
            )])
            .build();
        result.baseline_state =
            comparison.and_then(|comparison| baseline_state(comparison, finding));
        result.code_flows = code_flow(&finding.flow).map(|flow| vec![flow]);
        result.fixes = fix(finding).map(|fix| vec![fix]);
        results.push(result);
    }
    for (level, note) in notes {
        let message = plain(&printable(&note));
        unplaced.push(Notification::builder().level(json!(level)).message(message).build());
    }
    let category: String = clip(id, 100)
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() || "._".contains(c) { c } else { '-' })
        .collect();
    let driver = ToolComponent::builder()
        .name("mcpcheck")
        .semantic_version(env!("CARGO_PKG_VERSION"))
        .information_uri(env!("CARGO_PKG_REPOSITORY"))
        .rules(rules)
        .build();
    let invocation = Invocation::builder()
        .execution_successful(has_succeeded)
        .tool_execution_notifications(unplaced)
        .build();
    let run = Run::builder()
        .tool(Tool::builder().driver(driver).build())
        .automation_details(
            RunAutomationDetails::builder().id(format!("mcpcheck/{category}/")).build(),
        )
        .invocations([invocation])
        .results(results)
        .build();
    to_json(
        &Sarif::builder()
            .schema("https://json.schemastore.org/sarif-2.1.0.json")
            .version("2.1.0")
            .runs([run])
            .build(),
    )
}

/// Square brackets would make a link of a server's text.
fn plain(text: &str) -> Message {
    let text = clip(text, 4_000).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    Message::builder().text(text).build()
}

/// SARIF has no word for a finding that was not compared, so that has no state.
fn baseline_state(comparison: &Comparison, finding: &ReportedFinding) -> Option<Value> {
    let is_new = comparison.new_findings.contains(&finding.fingerprint);
    (!comparison.not_compared.contains(&finding.fingerprint))
        .then(|| if is_new { "new" } else { "unchanged" }.into())
}

fn location(at: &crate::model::finding::Location) -> Option<Location> {
    let line = at.line.clamp(1, 1 << 30) as i64;
    let physical = PhysicalLocation::builder()
        .artifact_location(ArtifactLocation::builder().uri(uri(&at.file)?).build())
        .region(
            Region::builder()
                .start_line(line)
                .start_column(1)
                .end_line(line)
                .end_column(200)
                .build(),
        )
        .build();
    Some(Location::builder().physical_location(physical).build())
}

fn fix(finding: &ReportedFinding) -> Option<Fix> {
    let change = |edits: &[LineEdit]| {
        // A region with no columns leaves out the end of its last line, as an edit does.
        let replacement = |edit: &LineEdit| {
            json!({
                "deletedRegion": {"startLine": edit.line.max(1), "endLine": edit.last_line().max(1)},
                "insertedContent": {"text": edit.after},
            })
        };
        let replacements: Vec<_> = edits.iter().map(replacement).collect();
        Some(
            json!({"artifactLocation": {"uri": uri(&edits[0].file)?}, "replacements": replacements}),
        )
    };
    let changes: Vec<_> =
        finding.edits.chunk_by(|a, b| a.file == b.file).map(change).collect::<Option<_>>()?;
    (!changes.is_empty())
        .then(|| serde_json::from_value(json!({"artifactChanges": changes})).ok())?
}

fn code_flow(steps: &[Step]) -> Option<CodeFlow> {
    let place = |step: &Step| {
        let mut place = location(&step.location)?;
        place.message = Some(plain(&printable(&step.name)));
        Some(ThreadFlowLocation::builder().location(place).build())
    };
    let places: Vec<_> = steps.iter().filter_map(place).collect();
    let thread = (places.len() > 1).then(|| ThreadFlow::builder().locations(places).build())?;
    Some(CodeFlow::builder().thread_flows([thread]).build())
}

/// A client's config may lie outside any repository, and comes as a `file:` URL.
fn uri(file: &str) -> Option<String> {
    if file.starts_with("file:///") {
        url::Url::parse(file).ok().map(String::from)
    } else {
        url_path(file)
    }
}

fn level(severity: Severity) -> ResultLevel {
    match severity {
        Severity::Info => ResultLevel::Note,
        Severity::Warn => ResultLevel::Warning,
        Severity::Error => ResultLevel::Error,
    }
}

fn rule(finding: &ReportedFinding) -> ReportingDescriptor {
    let known = rules::find(&finding.id);
    let own = |text: &str| clip(&printable(text), 1_000);
    let (summary, why, fix) = known
        .map_or((own(&finding.title), own(&finding.detail), own(&finding.fix)), |rule| {
            (rule.summary.into(), rule.why.into(), rule.fix.into())
        });
    let severity = known.map_or(finding.severity, |rule| rule.severity);
    let text = |text: String| MultiformatMessageString::builder().text(text).build();
    let help = MultiformatMessageString {
        markdown: known.map(reference::section),
        ..text(format!("{why}\nFix: {fix}"))
    };
    ReportingDescriptor::builder()
        .id(&finding.id)
        .short_description(text(summary))
        .full_description(text(why))
        .help(help)
        .default_configuration(
            ReportingConfiguration::builder().level(json!(level(severity))).build(),
        )
        .properties(properties(finding, severity))
        .build()
}

fn properties(finding: &ReportedFinding, usual: Severity) -> PropertyBag {
    let known = rules::find(&finding.id);
    let bag = |tags: &[&str], others: &[(&str, &str)]| PropertyBag {
        tags: Some(tags.iter().map(|tag| (*tag).into()).collect()),
        additional_properties: others
            .iter()
            .map(|(key, value)| ((*key).into(), (*value).into()))
            .collect(),
    };
    let Some(item) = known.and_then(rules::Rule::owasp_item) else {
        let severity = if usual == Severity::Info { "recommendation" } else { usual.noun() };
        return bag(&["mcp", finding.category.id()], &[("problem.severity", severity)]);
    };
    // GitHub reads the level from the rule, so it is that of the rule's worst finding.
    let severity = match finding.level() {
        Severity::Info => "2.0",
        Severity::Warn => "6.5",
        Severity::Error if known.is_some_and(|rule| rule.has(Trait::Attack)) => "9.5",
        Severity::Error => "8.0",
    };
    let tag = format!("owasp-{}", item[..5].to_lowercase());
    bag(&["mcp", "security", &tag], &[("security-severity", severity), ("owasp", &item)])
}
