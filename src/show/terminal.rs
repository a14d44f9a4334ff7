//! The report for a terminal: the grade, then what breaks first.

use super::page::{BOLD, DIM, GREEN, PLAIN, Page, RED, YELLOW, style_of, style_of_score};
use super::{
    NOT_COMPARED, View, badge, client_effects, distinct, ignored, item, not_checked, points,
    summary, tally,
};
use crate::model::compat::Support;
use crate::model::finding::{Category, Severity};
use crate::model::report::{Comparison, Report, ReportedFinding, is_same_rule};
use crate::util::text::{clip, plural, signed, some_of, thousands};

const BAR: usize = 30;
/// Without `--verbose`: the rules shown in full, and the findings shown for each.
const FULL_RULES: usize = 5;
const EXAMPLES: usize = 3;

pub fn render(report: &Report, view: View) -> String {
    let mut page = Page::new(view.width);
    heading(&mut page, report);
    page.list("Start here", super::first_steps(report));
    let [new, old, unknown] = report.by_age();
    let mut is_cut = false;
    if let Some(comparison) = &report.comparison {
        is_cut = changes(&mut page, comparison, view.verbose) || !old.is_empty() && !view.verbose;
        page.gap();
        page.hang((BOLD, "New: "), PLAIN, &tally(new.iter().copied()));
    }
    is_cut |= findings(
        &mut page,
        &new,
        Some(report).filter(|_| new.len() == report.findings.len()),
        view.verbose,
    );
    if !unknown.is_empty() {
        page.gap();
        page.hang(
            (BOLD, "Not compared: "),
            PLAIN,
            &format!("{}. {NOT_COMPARED}", tally(unknown.iter().copied())),
        );
        is_cut |= findings(&mut page, &unknown, None, view.verbose);
    }
    if !old.is_empty() {
        page.gap();
        page.hang((BOLD, "Not new: "), PLAIN, &tally(old.iter().copied()));
        findings(&mut page, if view.verbose { &old } else { &[] }, None, true);
    }
    if let Some(eval) = &report.eval {
        page.list(&super::eval::heading(eval), super::eval::lines(eval));
        page.list("Tasks", if view.verbose { super::eval::tasks(eval) } else { Vec::new() });
    }
    clients(&mut page, report);
    if report.comparison.is_none() {
        costs(&mut page, report, view.verbose);
    }
    page.list("Not checked", not_checked(report, if view.verbose { usize::MAX } else { 2 }));
    page.list("Ignored", ignored(report));
    page.gap();
    if report.overall > 0 {
        page.line(&[(DIM, "Badge: "), (DIM, &badge::snippet(report))]);
    }
    if is_cut {
        page.hang((PLAIN, ""), DIM, "Add --verbose to see every finding in full.");
    }
    if report.gate.passed {
        let since = if report.comparison.is_some() { " since the baseline" } else { "" };
        let unproven = super::unproven(report).map(|note| format!(", but {note}"));
        page.hang(
            (GREEN, "Passed: "),
            PLAIN,
            &(tally(new) + since + &unproven.unwrap_or_default()),
        );
    } else {
        page.hang((RED, "Failed: "), PLAIN, &report.gate.reasons.join("; "));
    }
    page.finish()
}

fn heading(page: &mut Page, report: &Report) {
    page.hang((PLAIN, ""), BOLD, &report.title());
    let mut facts = vec![report.transport.label().to_owned()];
    facts
        .extend(report.protocol_version.iter().map(|version| format!("MCP {}", clip(version, 40))));
    if report.connected {
        facts.extend([super::tools_of(report), plural(report.tokens(), "token")]);
    }
    page.hang((PLAIN, ""), DIM, &facts.join(" · "));
    page.gap();
    if report.needs_token {
        return page.line(&[(BOLD, "Not graded: "), (YELLOW, super::NEEDS_TOKEN)]);
    }
    page.line(&[
        (BOLD, "Grade "),
        (style_of_score(report.overall), &format!("{}  {}/100", report.grade, report.overall)),
    ]);
    for entry in report.categories.iter().filter(|_| report.connected) {
        let unproven = super::unproven(report).filter(|_| entry.category == Category::Probes);
        bar(
            page,
            entry.category.id(),
            entry.score,
            if unproven.is_some() { "  no tool worked" } else { "" },
        );
    }
    if let Some(security) = &report.security {
        bar(page, "security", security.score, &format!("  {}", security.grade));
    }
    if !report.servers.is_empty() {
        page.gap();
        page.line(&[(BOLD, "Servers, each graded apart; the grade above is the lowest")]);
        page.table(report.servers.iter().map(|part| {
            vec![
                clip(&part.name, 40),
                plural(part.tool_count, "tool"),
                format!("{} {}", crate::judge::score::grade(part.overall), part.overall),
                format!("quality {} {}", part.quality.grade, part.quality.score),
                format!("security {}", part.security.grade),
            ]
        }));
    } else if let Some(quality) =
        report.quality.as_ref().filter(|quality| quality.score > report.overall)
    {
        page.hang(
            (PLAIN, "  "),
            DIM,
            &format!(
                "Security holds the score down; quality alone is {} ({}).",
                quality.grade, quality.score
            ),
        );
    }
}

fn bar(page: &mut Page, label: &str, score: u8, note: &str) {
    let length = BAR.min(page.width.saturating_sub(20));
    let filled = usize::from(score.min(100)) * length / 100;
    page.line(&[
        (PLAIN, &format!("  {label:<10}")),
        (style_of_score(score), &"█".repeat(filled)),
        (DIM, &"░".repeat(length - filled)),
        (PLAIN, &format!(" {score:>3}{note}")),
    ]);
}

/// Prints findings by rule, with the points from `report`. True if anything was left out.
pub fn findings(
    page: &mut Page,
    findings: &[&ReportedFinding],
    report: Option<&Report>,
    verbose: bool,
) -> bool {
    let groups: Vec<_> = findings.chunk_by(|a, b| is_same_rule(a, b)).collect();
    let serious = groups.iter().filter(|group| group[0].severity > Severity::Info).count();
    let in_full = if verbose { groups.len() } else { serious.min(FULL_RULES) };
    let gain = |group: &[&ReportedFinding]| {
        report.and_then(|report| points(report.points_of_rule(group[0])))
    };
    for group in &groups[..in_full] {
        page.gap();
        rule_line(page, group, gain(group));
        rule_in_full(page, group, if verbose { usize::MAX } else { EXAMPLES });
    }
    page.gap();
    for group in &groups[in_full..] {
        rule_line(page, group, gain(group));
        let subjects = distinct(group, |finding| finding.subject().unwrap_or_default());
        let what = match (group, subjects[0]) {
            ([only], _) => item(only),
            (_, "") => summary(group[0]).to_owned(),
            _ => format!("{}: {}", summary(group[0]), some_of(subjects, 1)),
        };
        // Past a screenful, one line for each rule has to do.
        let text = if groups.len() > 12 {
            clip(&what, page.width - 2)
        } else {
            format!("{what}. {}", group[0].fix)
        };
        page.hang((PLAIN, "  "), PLAIN, &text);
    }
    !verbose && (in_full < groups.len() || groups.iter().any(|group| group.len() > EXAMPLES))
}

fn rule_line(page: &mut Page, group: &[&ReportedFinding], gain: Option<String>) {
    let first = group[0];
    let saved: usize = group.iter().map(|finding| finding.saved_tokens).sum();
    let notes = [
        super::uncounted_note(first),
        (group.len() > 1).then(|| format!("×{}", thousands(group.len()))),
        gain,
        (saved > 0).then(|| format!("saves {}", plural(saved, "token"))),
    ];
    let notes: String = notes.iter().flatten().map(|note| format!("  {note}")).collect();
    page.line(&[
        (style_of(first.severity), first.severity.noun()),
        (BOLD, &format!(" {}", first.id)),
        (DIM, &notes),
    ]);
}

/// Prints what differs from the baseline. True if anything was left out.
fn changes(page: &mut Page, comparison: &Comparison, verbose: bool) -> bool {
    let most = if verbose { usize::MAX } else { 8 };
    page.gap();
    let deltas = format!(
        "score {}, tokens {}, {} fixed",
        signed(comparison.overall_delta),
        signed(comparison.tokens_delta),
        comparison.fixed.len()
    );
    page.hang((BOLD, "Against the baseline: "), PLAIN, &deltas);
    if let Some(behaviour) = &comparison.behaviour {
        page.hang(
            (BOLD, &format!("{}. ", super::changes::headline(behaviour))),
            DIM,
            &super::changes::scope(behaviour),
        );
    }
    let mut shown: Vec<_> = comparison.changes.iter().collect();
    shown.sort_by_key(|change| (!change.breaking, !change.is_of_behaviour()));
    for change in shown.into_iter().take(most) {
        let lead = match (change.breaking, &change.accepted) {
            (true, None) => (RED, "  breaking "),
            (_, Some(_)) => (YELLOW, "  accepted "),
            (false, None) => (DIM, "  changed  "),
        };
        page.hang(
            lead,
            PLAIN,
            &format!("{}: {}", clip(&change.tool, 80), super::changes::detail(change)),
        );
        for (mark, line) in super::changes::diff(change) {
            let style = [('-', RED), ('+', GREEN)]
                .into_iter()
                .find(|(own, _)| *own == mark)
                .map_or(DIM, |(_, style)| style);
            page.hang((style, &format!("           {mark}")), style, &line);
        }
    }
    for fixed in comparison.fixed.iter().take(most) {
        page.hang(
            (GREEN, "  fixed    "),
            PLAIN,
            &format!("{}: {}", clip(fixed.subject.as_ref().unwrap_or(&fixed.id), 80), fixed.title),
        );
    }
    page.table(
        comparison
            .tool_deltas
            .iter()
            .take(most)
            .map(|tool| vec![clip(&tool.tool, 50), format!("{} tokens", signed(tool.delta()))]),
    );
    [comparison.changes.len(), comparison.fixed.len(), comparison.tool_deltas.len()]
        .iter()
        .any(|count| *count > most)
}

fn clients(page: &mut Page, report: &Report) {
    if report.clients.is_empty() || report.tool_count == 0 {
        return;
    }
    page.gap();
    page.line(&[(BOLD, "Clients")]);
    for verdict in &report.clients {
        let style = match verdict.status {
            Support::Works if verdict.is_in_doubt() => YELLOW,
            Support::Works => GREEN,
            Support::Degraded => YELLOW,
            Support::Broken => RED,
        };
        let (status, basis, rules) = verdict.reading();
        let rules = clip(&rules.join(", "), page.width.saturating_sub(42));
        page.line(&[
            (PLAIN, &format!("  {:<16}", verdict.client.id())),
            (style, &format!("{status:<10}")),
            (DIM, format!("{basis:<14}{rules}").trim_end()),
        ]);
    }
}

fn rule_in_full(page: &mut Page, group: &[&ReportedFinding], most: usize) {
    let shown = &group[..group.len().min(most)];
    for finding in shown {
        let place = finding
            .location
            .as_ref()
            .map(|at| format!(" ({}:{})", at.file, at.line))
            .unwrap_or_default();
        page.hang((PLAIN, "  - "), PLAIN, &(item(finding) + &place));
        for line in finding.evidence.iter().flat_map(|text| text.lines()) {
            page.hang((DIM, "    │ "), DIM, line);
        }
        // A command is not wrapped, so that it can be copied.
        finding.reproduce.iter().for_each(|command| page.line(&[(DIM, "    $ "), (DIM, command)]));
        let scenario =
            finding.scenario.iter().flat_map(|text| text.lines()).filter(|line| !line.is_empty());
        scenario.for_each(|line| page.line(&[(DIM, "    "), (DIM, line)]));
    }
    if shown.len() < group.len() {
        page.line(&[(DIM, &format!("    and {} more", thousands(group.len() - shown.len())))]);
    }
    distinct(shown, |finding| &finding.detail)
        .iter()
        .for_each(|detail| page.hang((BOLD, "  Why: "), PLAIN, detail));
    for (effect, source) in client_effects(group[0], if most > EXAMPLES { most } else { 1 }) {
        page.hang((PLAIN, "       "), DIM, &format!("{effect} {source}"));
    }
    distinct(shown, |finding| &finding.fix)
        .iter()
        .for_each(|fix| page.hang((BOLD, "  Fix: "), PLAIN, fix));
}

fn costs(page: &mut Page, report: &Report, verbose: bool) {
    if report.tools.is_empty() {
        return;
    }
    page.gap();
    page.line(&[(BOLD, "Costliest tools")]);
    page.table(report.tools.iter().take(if verbose { usize::MAX } else { 5 }).map(|tool| {
        vec![
            clip(&tool.name, 50),
            plural(tool.tokens, "token"),
            format!("{}%", (200 * tool.tokens / report.tokens().max(1)).div_ceil(2)),
        ]
    }));
    if let Some(standing) = &report.standing {
        page.hang((PLAIN, "  "), DIM, &super::standing(standing));
    }
}
