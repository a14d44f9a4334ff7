//! `doctor`'s terminal output: a line for each server, and under it what to fix.

use super::report::{Checked, Checkup, Status};
use crate::model::client_entry::App;
use crate::model::compat;
use crate::model::finding::{Category, Severity};
use crate::model::report::{ReportedFinding, is_same_rule};
use crate::show::page::{BOLD, DIM, GREEN, PLAIN, Page, RED, YELLOW, style_of};
use crate::show::{View, item};
use crate::util::text::{clip, plural, sentences};

/// With `quiet`, only the servers that have an error, and nothing if there are none.
pub fn render(checkup: &Checkup, view: View, quiet: bool) -> String {
    let mut page = Page::new(view.width);
    let shown: Vec<_> =
        checkup.servers.iter().filter(|server| !quiet || server.status == Status::Error).collect();
    for group in shown.chunk_by(|a, b| a.config == b.config) {
        page.gap();
        let app = Some(group[0].client).filter(|app| *app != App::Unknown);
        let app = app.map(|app| format!("{}  ", app.label())).unwrap_or_default();
        page.hang((BOLD, &app), DIM, &group[0].config);
        group.iter().for_each(|checked| server(&mut page, checked, view.verbose, quiet));
    }
    if quiet {
        return page.finish();
    }
    page.gap();
    for total in checkup.clients.iter().filter(|total| total.servers > 1) {
        let (tools, tokens) = (plural(total.tools, "tool"), plural(total.tokens, "token"));
        let (client, servers) = (total.client.label(), total.servers);
        let text = format!("{client} gets {tools} and {tokens} from {servers} servers.");
        page.hang((PLAIN, ""), PLAIN, &text);
    }
    let mut counts = std::collections::BTreeMap::<_, usize>::new();
    for server in &checkup.servers {
        *counts.entry((server.status, word(server))).or_default() += 1;
    }
    let counts: Vec<_> =
        counts.into_iter().map(|((_, word), count)| format!("{count} {word}")).collect();
    let lead = format!("{}: ", plural(checkup.servers.len(), "server"));
    page.hang((BOLD, &lead), PLAIN, &counts.join(", "));
    page.finish()
}

fn word(server: &Checked) -> &'static str {
    match server.status {
        Status::Healthy if server.not_started.is_some() => "untested",
        status => status.into(),
    }
}

/// Whether a finding bears on getting the server to work safely, as against on its polish.
fn is_for_its_user(finding: &ReportedFinding) -> bool {
    let breaks_a_client =
        finding.impacts.iter().any(|impact| impact.status == compat::Support::Broken);
    finding.level() == Severity::Error
        || finding.level() == Severity::Warn
            && (breaks_a_client
                || !matches!(finding.category, Category::Schema | Category::Context))
}

fn server(page: &mut Page, server: &Checked, verbose: bool, quiet: bool) {
    let style = match server.status {
        Status::Error => RED,
        Status::Warning => YELLOW,
        Status::Healthy if server.not_started.is_none() => GREEN,
        Status::Healthy | Status::Disabled => DIM,
    };
    let facts = match (&server.report, &server.not_started) {
        (Some(report), _) if report.overall > 0 => format!(
            ": {}, {}, grade {}",
            plural(report.tool_count, "tool"),
            plural(report.tokens(), "token"),
            report.grade
        ),
        (_, Some(reason)) if matches!(server.status, Status::Healthy | Status::Warning) => {
            format!(": not started, since {reason}")
        }
        (_, Some(reason)) if server.status == Status::Disabled && server.is_off_elsewhere => {
            format!(": {reason}")
        }
        _ => String::new(),
    };
    let lead = format!("  {:<9}", word(server));
    page.hang((style, &lead), PLAIN, &format!("{}{facts}", clip(&server.name, 60)));
    let is_shown = |finding: &&ReportedFinding| {
        finding.level() == Severity::Error || !quiet && (verbose || is_for_its_user(finding))
    };
    let (shown, rest): (Vec<_>, Vec<_>) = server.findings.iter().partition(is_shown);
    for group in shown.chunk_by(|a, b| is_same_rule(a, b) && a.fix == b.fix) {
        for finding in group.iter().take(if verbose { usize::MAX } else { 3 }) {
            let line = finding.location.as_ref().map(|at| format!(", line {}", at.line));
            let text = format!("{} ({}{})", item(finding), finding.id, line.unwrap_or_default());
            page.hang((style_of(finding.level()), "    - "), PLAIN, &text);
            let evidence = finding.evidence.iter().flat_map(|text| text.lines());
            evidence.for_each(|line| page.hang((DIM, "      │ "), DIM, line));
        }
        if group.len() > 3 && !verbose {
            page.line(&[(DIM, &format!("      and {} more", group.len() - 3))]);
        }
        let detail = group[0].detail.strip_prefix("The cause: ");
        if let Some(cause) = detail.and_then(|detail| sentences(detail).next()) {
            page.hang((BOLD, "      Cause: "), PLAIN, cause);
        }
        page.hang((BOLD, "      Fix: "), PLAIN, &group[0].fix);
    }
    let warnings = rest.iter().filter(|finding| finding.level() == Severity::Warn).count();
    if warnings > 0 && !quiet {
        let text =
            format!("{} for the server's author; see --verbose", plural(warnings, "warning"));
        page.hang((DIM, "    - "), DIM, &text);
    }
}
