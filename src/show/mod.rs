//! A report in each format. All that a server sent stays text in every one.

pub mod annotations;
mod badge;
pub mod call;
mod changes;
mod eval;
mod html;
mod junit;
pub mod markdown;
pub mod markup;
pub mod page;
pub mod reference;
pub mod sarif;
pub mod terminal;
mod treemap;

use std::collections::BTreeMap;

use crate::model::finding::Severity;
use crate::model::report::{Report, ReportedFinding};
use crate::util::text::{clip, code, plural, printable, some_of};

const NOT_COMPARED: &str = "The baseline did not look for these, or they depend on timing, so they may be new or old and do not fail the gate.";

const NEEDS_TOKEN: &str = "needs a token";

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Terminal,
    Json,
    Markdown,
    Sarif,
    Junit,
    Github,
    BadgeSvg,
    BadgeJson,
    Html,
}

/// How much to show, and how wide.
#[derive(Clone, Copy)]
pub struct View {
    pub verbose: bool,
    pub width: usize,
}

/// Terminal output holds colour codes, which the writer strips where they are not wanted.
pub fn render(report: &Report, format: Format, view: View) -> String {
    match format {
        Format::Terminal => terminal::render(report, view),
        Format::Json => to_json(report),
        Format::Markdown => markdown::render(
            report,
            &markdown::Options { verbose: view.verbose, ..Default::default() },
        ),
        Format::Sarif => sarif::render(report, None),
        Format::Junit => junit::render(report),
        Format::Github => annotations::render(report),
        Format::BadgeSvg => badge::svg(report),
        Format::BadgeJson => badge::endpoint(report),
        Format::Html => html::render(report),
    }
}

/// Indented JSON that is also safe to print in a terminal or a CI log.
pub fn to_json(value: &impl serde::Serialize) -> String {
    let text = serde_json::to_string_pretty(value).unwrap_or_default();
    let mut out = String::with_capacity(text.len() + 1);
    for c in text.chars() {
        if c > '~' && (c.is_control() || crate::util::text::is_invisible(c))
            || c == '[' && out.ends_with("##")
        {
            out.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            out.push(c);
        }
    }
    out + "\n"
}

/// "1 error, 2 warnings", or "no findings".
pub fn tally<'a>(findings: impl IntoIterator<Item = &'a ReportedFinding>) -> String {
    let mut counts = BTreeMap::<Severity, usize>::new();
    for finding in findings {
        *counts.entry(finding.level()).or_default() += 1;
    }
    let parts: Vec<_> =
        counts.iter().rev().map(|(severity, count)| plural(*count, severity.noun())).collect();
    if parts.is_empty() { "no findings".into() } else { parts.join(", ") }
}

/// "7 of 14 tools worked", or "14 tools" if none was to be called.
fn tools_of(report: &Report) -> String {
    report
        .coverage
        .map_or_else(|| plural(report.tool_count, "tool"), |coverage| coverage.to_string())
}

/// The score, and how many tools worked if they were to be called.
fn headline(report: &Report) -> String {
    report
        .coverage
        .map_or_else(|| report.badge.clone(), |coverage| format!("{}, {coverage}", report.badge))
}

/// Says so, if the tools were to be called and none was seen to run.
fn unproven(report: &Report) -> Option<&'static str> {
    let coverage =
        report.coverage.filter(|own| own.tools > 0 && own.exercised.max(own.worked) == 0);
    coverage.map(|_| "no tool was seen to work")
}

/// The three things that are most worth doing: errors first, and then what gains the most.
fn first_steps(report: &Report) -> Vec<String> {
    let counted: Vec<_> = report.findings.iter().filter(|finding| finding.counts()).collect();
    let mut groups: Vec<_> =
        counted.chunk_by(|a, b| crate::model::report::is_same_rule(a, b)).collect();
    // With so few, the findings themselves are the list. Beside a baseline, the news is.
    if groups.len() <= 3 || report.comparison.is_some() {
        return Vec::new();
    }
    let gain = |group: &[&ReportedFinding]| report.points_of_rule(group[0]);
    let is_error = |group: &[&ReportedFinding]| group[0].severity == Severity::Error;
    groups.sort_by(|a, b| is_error(b).cmp(&is_error(a)).then(gain(b).total_cmp(&gain(a))));
    let mut rules = std::collections::HashSet::new();
    groups.retain(|group| rules.insert(&group[0].id));
    let step = |group: &&[&ReportedFinding]| {
        let subjects = distinct(group, |finding| finding.subject().unwrap_or_default());
        let (fix, whom) = match (group, crate::judge::rules::find(&group[0].id)) {
            ([_, _, ..], Some(rule)) => (rule.fix, subjects),
            _ => (group[0].fix.as_str(), subjects),
        };
        let whom =
            if whom[0].is_empty() { String::new() } else { format!(" in {}", some_of(whom, 2)) };
        let gain = points(gain(group)).map(|gain| format!(" ({gain})")).unwrap_or_default();
        format!(
            "{}{whom}{gain}: {}",
            code(&group[0].id),
            clip(fix.lines().next().unwrap_or_default(), 300)
        )
    };
    groups.iter().take(3).map(step).collect()
}

/// What was not checked, one line for each reason, naming up to `most` tools.
fn not_checked(report: &Report, most: usize) -> Vec<String> {
    let mut groups = BTreeMap::<(&str, &str), Vec<&str>>::new();
    for item in &report.not_checked {
        let (what, name) = item
            .what
            .split_once(": ")
            .map_or((item.what.as_str(), None), |(what, name)| (what, Some(name)));
        groups.entry((what, &item.reason)).or_default().extend(name);
    }
    let line = |((what, reason), names): ((&str, &str), Vec<&str>)| match names.len() {
        0 => format!("{what}: {reason}"),
        _ => format!("{what} of {}: {reason}", some_of(names, most)),
    };
    groups.into_iter().map(line).collect()
}

/// How many findings the config hid, and the ignores that hid none.
fn ignored(report: &Report) -> Vec<String> {
    let line = |ignore: &crate::model::report::Ignored| {
        let what = format!(
            "{}{}",
            code(&ignore.rule),
            ignore.tool.as_ref().map(|tool| format!(" on {}", code(tool))).unwrap_or_default()
        );
        match ignore.count {
            0 => format!("{what} matches nothing; remove it from the config"),
            count => format!("{} of {what}: {}", plural(count, "finding"), ignore.reason),
        }
    };
    report.ignored.iter().map(line).collect()
}

/// What a finding does to the clients that it hits worst, with the source of each fact.
fn client_effects(finding: &ReportedFinding, most: usize) -> impl Iterator<Item = (String, &str)> {
    finding.impacts.iter().take(most).map(|impact| {
        let basis = if impact.tested_with.is_empty() { "read" } else { "tested" };
        (
            format!("{}: {} ({basis} {})", impact.client.id(), impact.effect, impact.date),
            impact.source.as_str(),
        )
    })
}

/// A finding in a few lines of plain text, for formats that show one at a time.
fn message(finding: &ReportedFinding) -> String {
    let mut lines = vec![item(finding), finding.detail.clone(), format!("Fix: {}", finding.fix)];
    lines.extend(
        finding.evidence.iter().flat_map(|text| text.lines()).map(|line| format!("Seen: {line}")),
    );
    lines.extend(finding.reproduce.iter().map(|command| format!("Try: {command}")));
    lines.extend(finding.scenario.iter().flat_map(|text| text.lines()).map(String::from));
    lines.extend(client_effects(finding, 3).map(|(effect, source)| format!("{effect} {source}")));
    lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
}

/// A finding's title, after its subject if it has one.
pub fn item(finding: &ReportedFinding) -> String {
    finding.subject().map_or(finding.title.clone(), |subject| {
        format!("{}: {}", clip(subject, 80), finding.title)
    })
}

/// Says so, if a finding counts for nothing because of doubt or because its rule is in preview.
fn uncounted_note(finding: &ReportedFinding) -> Option<String> {
    let reason = if finding.preview { "preview" } else { "low confidence" };
    (!finding.counts()).then(|| format!("{reason}, not counted"))
}

/// "+2.5 points", or nothing if it would round to none.
fn points(points: f64) -> Option<String> {
    (points >= 0.05).then(|| format!("+{points:.1} points"))
}

/// The distinct texts that `field` has among `findings`, in order.
fn distinct<'a>(
    findings: &[&'a ReportedFinding],
    field: impl Fn(&'a ReportedFinding) -> &'a str,
) -> Vec<&'a str> {
    let mut seen = std::collections::HashSet::new();
    findings.iter().map(|finding| field(finding)).filter(|text| seen.insert(*text)).collect()
}

/// What a group of findings of one rule is about.
fn summary(finding: &ReportedFinding) -> &str {
    crate::judge::rules::find(&finding.id).map_or(&finding.title, |rule| rule.summary)
}

/// "Fewer tokens a tool than 80% of 402 published servers, and more in all than 55%."
fn standing(standing: &crate::model::report::Standing) -> String {
    let [(each, each_share), (all, all_share)] =
        [&standing.tokens_per_tool, &standing.tokens].map(|rank| {
            if rank.fewer_than >= rank.more_than {
                ("Fewer", rank.fewer_than)
            } else {
                ("More", rank.more_than)
            }
        });
    format!(
        "{each} tokens a tool than {each_share}% of {} published servers, and {} in all than {all_share}%.",
        standing.servers,
        all.to_lowercase()
    )
}
