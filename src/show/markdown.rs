//! The report as GitHub-flavoured Markdown: for a file, a job summary or a pull request.
//!
//! The report may come from a stranger's fork, so every string in it is escaped here.

use super::markup::{command, fenced, inline, span, url_path};
use super::{
    NOT_COMPARED, changes, client_effects, distinct, ignored, not_checked, points, summary, tally,
};
use crate::judge::score::grade;
use crate::model::finding::{Location, Severity};
use crate::model::report::{Change, Comparison, Report, ReportedFinding, Verdict, is_same_rule};
use crate::util::text::{clip, plural, signed, thousands};

#[derive(Default)]
pub struct Options {
    pub verbose: bool,
    /// The URL below which the repository's files are, for links to lines.
    pub files_url: Option<String>,
    /// The most bytes to write. The text is cut between findings.
    pub limit: Option<usize>,
}

struct Writer<'a> {
    options: &'a Options,
    text: String,
    is_full: bool,
}

/// Room for closing a fold and saying that the text was cut.
const RESERVE: usize = 300;

/// The remedies where a pull request's own config does not count.
const ALLOW_BY_LABEL: &str = "If they are meant, give the pull request the label `mcpcheck:allow-breaking`. \
    Outside GitHub, pass `--allow-breaking`.\n\n";
const IGNORE_ON_BASE: &str =
    "The checks come from the base's config, so an ignore counts only once it is merged.\n\n";

impl Writer<'_> {
    /// Adds a whole block, or nothing from here on if it does not fit.
    fn block(&mut self, block: &str) {
        self.is_full |=
            self.options.limit.is_some_and(|limit| self.text.len() + block.len() + RESERVE > limit);
        if !self.is_full {
            self.text += block;
        }
    }

    /// `summary` must be mcpcheck's own text: Markdown's escapes do not work there.
    fn fold(&mut self, summary: &str, content: impl FnOnce(&mut Self)) {
        self.block(&format!("<details><summary>{summary}</summary>\n\n"));
        if !self.is_full {
            content(self);
            self.text += "\n</details>\n\n";
        }
    }

    fn list(&mut self, items: impl ExactSizeIterator<Item = String>, most: usize) {
        let more = items.len().saturating_sub(if self.options.verbose { usize::MAX } else { most });
        let shown = items.len() - more;
        items.take(shown).for_each(|item| self.block(&format!("- {item}\n")));
        self.block(&if more > 0 {
            format!("- and {} more\n\n", thousands(more))
        } else {
            "\n".into()
        });
    }

    fn link(&self, location: Option<&Location>) -> String {
        let Some(at) = location else { return String::new() };
        let label = span(&format!("{}:{}", clip(&at.file, 200), at.line));
        match (&self.options.files_url, url_path(&at.file)) {
            (Some(base), Some(path)) => format!(" ([{label}]({base}/{path}#L{}))", at.line),
            _ => format!(" ({label})"),
        }
    }

    /// One item for each tool.
    fn changes(&mut self, all: &[&Change]) {
        let item = |group: &Vec<&Change>| {
            let tool = name(&group[0].tool);
            match group[..] {
                [only] => format!("{tool}: {}", self.change(only, "  ")),
                _ => {
                    let shown =
                        group.iter().take(if self.options.verbose { usize::MAX } else { 8 });
                    let more = (shown.len() < group.len())
                        .then(|| format!("and {} more", group.len() - shown.len()));
                    let lines = shown.map(|change| self.change(change, "    ")).chain(more);
                    lines.fold(tool, |item, line| format!("{item}\n  - {line}"))
                }
            }
        };
        let items: Vec<_> = changes::by_tool(all.iter().copied()).iter().map(item).collect();
        self.list(items.into_iter(), 30);
    }

    /// `indent` keeps the diff inside its item of the list.
    fn change(&self, change: &Change, indent: &str) -> String {
        let mut item = text(&changes::detail(change)) + &self.link(change.location.as_ref());
        item.extend(change.accepted.as_ref().map(|reason| format!("<br>Reason: {}", text(reason))));
        let diff: String = changes::diff(change)
            .map(|(mark, line)| format!("{indent}{mark}{}\n", fenced(&line)))
            .collect();
        item.extend((!diff.is_empty()).then(|| format!("\n{indent}```diff\n{diff}{indent}```")));
        let call = change.reproduce.last().and_then(|line| command(line));
        item.extend(call.map(|call| {
            format!("{}{call}", if diff.is_empty() { "<br>".into() } else { format!("\n{indent}") })
        }));
        item
    }

    /// The losses, and then the other changes in behaviour, each with what changed in that tool's definition.
    fn verdict_on_changes(&mut self, comparison: &Comparison, gate: &Verdict) {
        let breaking: Vec<_> = comparison.breaking().collect();
        let others: Vec<_> =
            comparison.changes.iter().filter(|own| is_beside_behaviour(own, comparison)).collect();
        let accepted: Vec<_> =
            comparison.changes.iter().filter(|change| change.accepted.is_some()).collect();
        let is_all_breaking = accepted.iter().all(|change| change.breaking);
        let sections = [
            (
                if gate.allow_breaking { "Breaking changes (allowed)" } else { "Breaking changes" },
                &breaking,
            ),
            (
                if breaking.is_empty() {
                    "Changes in behaviour"
                } else {
                    "Other changes in behaviour"
                },
                &others,
            ),
            (
                if is_all_breaking { "Breaking changes (accepted)" } else { "Accepted changes" },
                &accepted,
            ),
        ];
        for (title, changes) in sections.into_iter().filter(|(_, changes)| !changes.is_empty()) {
            self.block(&format!("### {title}\n\n"));
            self.changes(changes);
        }
        let strict = comparison.unaccepted_behaviour().filter(|_| gate.fail_on_change);
        let failing: Vec<_> =
            comparison.breaking().chain(strict).filter(|_| !gate.allow_breaking).collect();
        match (failing.is_empty(), gate.config_from_base) {
            (true, _) => {}
            (false, true) => self.block(ALLOW_BY_LABEL),
            (false, false) => self.fold(
                "If they are meant, paste this into mcpcheck.toml and give the reasons",
                |out| out.block(&acceptances(&failing)),
            ),
        }
    }

    fn findings(&mut self, findings: &[&ReportedFinding], report: Option<&Report>) {
        for group in findings.chunk_by(|a, b| is_same_rule(a, b)) {
            let first = group[0];
            let saved =
                group.iter().fold(0usize, |sum, finding| sum.saturating_add(finding.saved_tokens));
            let gain = points(report.map_or_else(
                || group.iter().map(|finding| finding.points).sum(),
                |report| report.points_of_rule(first),
            ));
            let notes: String = [
                super::uncounted_note(first),
                gain,
                (saved > 0).then(|| format!("saves {}", plural(saved, "token"))),
            ]
            .iter()
            .flatten()
            .map(|note| format!(" · {note}"))
            .collect();
            let icon = match first.severity {
                Severity::Info => "🔵",
                Severity::Warn => "🟡",
                Severity::Error => "🔴",
            };
            let shown = &group[..group.len().min(10)];
            let say = |field: fn(&ReportedFinding) -> &str| {
                distinct(shown, field)
                    .iter()
                    .take(3)
                    .map(|line| text(line))
                    .collect::<Vec<_>>()
                    .join(" ")
            };
            let effects = client_effects(first, 3)
                .map(|(effect, source)| format!("<br>{} {}", text(&effect), citation(source)));
            self.block(&format!(
                "{icon} **{}** {}: {}{notes}\n\n{}{}<br>**Fix:** {}\n\n",
                first.severity.noun(),
                name(&first.id),
                text(summary(first)),
                say(|finding| &finding.detail),
                effects.collect::<String>(),
                say(|finding| &finding.fix),
            ));
            let line = |finding: &&ReportedFinding| {
                let subject = finding
                    .subject()
                    .map(|subject| format!("{}: ", name(subject)))
                    .unwrap_or_default();
                let evidence: String = finding
                    .evidence
                    .iter()
                    .flat_map(|text| text.lines())
                    .take(6)
                    .map(|line| span(&clip(line, 300)))
                    .chain(finding.reproduce.iter().take(6).filter_map(|line| command(line)))
                    .map(|line| format!("<br>{line}"))
                    .collect();
                let scenario = finding.scenario.iter().flat_map(|text| text.lines());
                let scenario: String = scenario
                    .filter(|line| !line.is_empty())
                    .take(60)
                    .map(|line| format!("\n  {}", fenced(line)))
                    .collect();
                let scenario = if scenario.is_empty() {
                    scenario
                } else {
                    format!("\n  ```toml{scenario}\n  ```")
                };
                // The mark keeps a title from being read as a list or a heading of its own.
                format!(
                    "{}{}{}{evidence}{scenario}",
                    if subject.is_empty() { "&#8203;" } else { &subject },
                    text(&finding.title),
                    self.link(finding.location.as_ref())
                )
            };
            let lines: Vec<_> = group.iter().map(line).collect();
            self.list(lines.into_iter(), if first.severity == Severity::Info { 5 } else { 25 });
        }
    }

    fn table(&mut self, head: &str, rows: impl Iterator<Item = String>) {
        self.block(head);
        rows.take(if self.options.verbose { usize::MAX } else { 15 })
            .for_each(|row| self.block(&format!("{row}\n")));
        self.block("\n");
    }

    fn comparison_folds(&mut self, comparison: &Comparison) {
        if !comparison.fixed.is_empty() {
            let line = |fixed: &crate::model::report::Fixed| {
                format!(
                    "{}: {}",
                    name(fixed.subject.as_ref().unwrap_or(&fixed.id)),
                    text(&fixed.title)
                )
            };
            self.fold(&format!("✅ {} fixed", plural(comparison.fixed.len(), "finding")), |out| {
                out.list(comparison.fixed.iter().map(line), 25)
            });
        }
        let compatible: Vec<_> = comparison
            .changes
            .iter()
            .filter(|own| {
                !own.breaking && own.accepted.is_none() && !is_beside_behaviour(own, comparison)
            })
            .collect();
        if !compatible.is_empty() {
            self.fold(&plural(compatible.len(), "compatible change"), |out| {
                out.changes(&compatible)
            });
        }
        if !comparison.tool_deltas.is_empty() {
            let row = |tool: &crate::model::report::ToolDelta| {
                format!(
                    "| {} | {} | {} | {} |",
                    name(&tool.tool),
                    thousands(tool.before),
                    thousands(tool.after),
                    signed(tool.delta())
                )
            };
            self.fold("Tokens by tool", |out| {
                out.table(
                    "| Tool | Before | After | Change |\n| --- | --: | --: | --: |\n",
                    comparison.tool_deltas.iter().map(row),
                )
            });
        }
    }
}

/// Whether a change that breaks nothing is one in behaviour, or to the definition of a tool that has one.
fn is_beside_behaviour(change: &Change, comparison: &Comparison) -> bool {
    !change.breaking
        && change.accepted.is_none()
        && comparison.unaccepted_behaviour().any(|own| own.tool == change.tool)
}

fn name(name: &str) -> String {
    span(&clip(name, 100))
}

fn text(text: &str) -> String {
    // The mark keeps the start of a paragraph from being read as a list, a rule or a code block.
    let mark =
        if text.starts_with(|c: char| c.is_alphabetic() || c == '`') { "" } else { "&#8203;" };
    format!("{mark}{}", inline(&clip(text, 600)))
}

/// The config's lines that accept `changes`. Each string is one quoted line, so none can end the block.
fn acceptances(changes: &[&Change]) -> String {
    let quoted = |text: &str| super::to_json(&clip(text, 600)).trim_end().to_owned();
    let table = |change: &&Change| {
        format!(
            "[[accept]]\ntool = {}\nkind = {}\ndetail = {}\nreason = \"\"\n",
            quoted(&change.tool),
            quoted(&change.kind),
            quoted(&change.detail)
        )
    };
    format!("```toml\n{}```\n", changes.iter().take(20).map(table).collect::<Vec<_>>().join("\n"))
}

/// Findings that the pull request did not bring, in one line: each rule and how many it has.
fn by_rule(findings: &[&ReportedFinding]) -> String {
    let groups = findings.chunk_by(|a, b| is_same_rule(a, b)).take(30);
    groups
        .map(|group| format!("{} ×{}", name(&group[0].id), group.len()))
        .collect::<Vec<_>>()
        .join(", ")
        + "\n"
}

/// A link, if the address is one of mcpcheck's own sources; a report cannot bring its own.
fn citation(source: &str) -> String {
    if crate::model::compat::is_source(source) {
        format!("([source]({source}))")
    } else {
        String::new()
    }
}

fn heading(report: &Report) -> String {
    let verdict = if report.gate.passed { "✅ Passed" } else { "❌ Failed" };
    let reasons = if report.gate.passed {
        String::new()
    } else {
        format!("**{}.**\n\n", text(&clip(&report.gate.reasons.join("; "), 300)))
    };
    let delta = |delta: fn(&Comparison) -> i64| {
        report
            .comparison
            .as_ref()
            .map(|comparison| format!(" ({})", signed(delta(comparison))))
            .unwrap_or_default()
    };
    let mut columns = vec![(
        "Score",
        format!(
            "**{} {}**{}",
            grade(report.overall),
            report.overall,
            delta(|comparison| comparison.overall_delta)
        ),
    )];
    if report.needs_token {
        columns[0].1 = format!("**{}**", super::NEEDS_TOKEN);
    }
    columns.push((
        "tokens",
        format!("{}{}", thousands(report.tokens()), delta(|comparison| comparison.tokens_delta)),
    ));
    columns.push(("tools", thousands(report.tool_count)));
    columns.extend(
        report
            .categories
            .iter()
            .take(8)
            .filter(|_| report.connected)
            .map(|entry| (entry.category.id(), entry.score.to_string())),
    );
    columns.extend(
        report
            .security
            .iter()
            .map(|security| ("security", format!("{} {}", grade(security.score), security.score))),
    );
    let but = if report.gate.passed && super::unproven(report).is_some() { "but " } else { "" };
    let coverage = report.coverage.map(|coverage| format!(", {but}{coverage}")).unwrap_or_default();
    let behaviour = report.comparison.as_ref().and_then(|comparison| comparison.behaviour.as_ref());
    let behaviour = behaviour
        .map(|own| format!("**{}.** {}\n\n", changes::headline(own), text(&changes::scope(own))))
        .unwrap_or_default();
    let (heads, cells): (Vec<_>, Vec<_>) = columns
        .into_iter()
        .map(|(head, cell)| (head[..1].to_uppercase() + &head[1..], cell))
        .unzip();
    format!(
        "## {verdict}: mcpcheck on {}{coverage}\n\n{reasons}{behaviour}| {} |\n|{}\n| {} |\n\n",
        name(&report.title()),
        heads.join(" | "),
        " :-: |".repeat(heads.len()),
        cells.join(" | ")
    )
}

pub fn render(report: &Report, options: &Options) -> String {
    let mut out = Writer { options, text: heading(report), is_full: false };
    let [new, old, unknown] = report.by_age();
    if let Some(comparison) = &report.comparison {
        out.verdict_on_changes(comparison, &report.gate);
    }
    let steps = super::first_steps(report);
    if !steps.is_empty() {
        out.block("### Start here\n\n");
        out.list(steps.iter().map(|step| text(step)), 3);
    }
    out.block(&match (&report.comparison, new.is_empty()) {
        (Some(_), true) => "No new findings.\n\n".into(),
        (None, true) => "No findings.\n\n".into(),
        (Some(_), false) => format!("### New findings: {}\n\n", tally(new.iter().copied())),
        (None, false) => format!("### Findings: {}\n\n", tally(new.iter().copied())),
    });
    let whole = Some(report).filter(|_| new.len() == report.findings.len());
    let (advice, serious): (Vec<_>, Vec<_>) =
        new.iter().partition(|finding| finding.level() == Severity::Info);
    out.findings(&serious, whole);
    if report.gate.config_from_base && !report.gate.failing.is_empty() {
        out.block(IGNORE_ON_BASE);
    }
    if !advice.is_empty() {
        out.fold(
            &plural(advice.len(), if report.comparison.is_some() { "new note" } else { "note" }),
            |out| out.findings(&advice, whole),
        );
    }
    if !unknown.is_empty() {
        out.block(&format!(
            "### Not compared: {}\n\n{NOT_COMPARED}\n\n",
            tally(unknown.iter().copied())
        ));
        out.findings(&unknown, None);
    }
    if let Some(eval) = &report.eval {
        out.block(&format!("### {}\n\n", text(&super::eval::heading(eval))));
        out.list(super::eval::lines(eval).iter().map(|line| text(line)), 10);
        let tasks = super::eval::tasks(eval);
        if !tasks.is_empty() {
            out.fold(&plural(tasks.len(), "task"), |out| {
                out.list(tasks.iter().map(|line| text(line)), 50)
            });
        }
    }
    match &report.comparison {
        Some(comparison) => out.comparison_folds(comparison),
        None if report.tools.is_empty() => {}
        None => {
            let rows = report
                .tools
                .iter()
                .map(|tool| format!("| {} | {} |", name(&tool.name), thousands(tool.tokens)));
            out.fold("Costliest tools", |out| {
                out.table("| Tool | Tokens |\n| --- | --: |\n", rows)
            });
        }
    }
    if !report.servers.is_empty() {
        let rows = report.servers.iter().map(|part| {
            format!(
                "| {} | {} | {} | {} | {} |",
                name(&part.name),
                part.tool_count,
                part.overall,
                part.quality.score,
                part.security.score
            )
        });
        out.fold("Servers, each graded apart", |out| {
            out.table("| Server | Tools | Score | Quality | Security |\n| --- | --: | --: | --: | --: |\n", rows)
        });
    }
    // Beside a baseline, the clients are news only if a new finding hits one.
    let is_news = options.verbose
        || report.comparison.is_none()
        || new.iter().any(|finding| !finding.clients.is_empty());
    if !report.clients.is_empty() && is_news {
        let working = report
            .clients
            .iter()
            .filter(|verdict| {
                verdict.status == crate::model::compat::Support::Works && !verdict.is_in_doubt()
            })
            .count();
        let rows = report.clients.iter().map(|verdict| {
            let (client, (status, basis, rules)) = (verdict.client.id(), verdict.reading());
            let rules = rules.iter().take(8).map(|id| name(id)).collect::<Vec<_>>().join(" ");
            format!("| {client} | {status} | {basis} | {rules} |")
        });
        out.fold(&format!("Works in {working} of {} clients", report.clients.len()), |out| {
            out.table("| Client | Status | Basis | Because of |\n| --- | --- | --- | --- |\n", rows)
        });
    }
    for (title, lines) in [
        ("Not checked", not_checked(report, if options.verbose { usize::MAX } else { 5 })),
        ("Ignored", ignored(report)),
    ] {
        if !lines.is_empty() {
            out.fold(title, |out| out.list(lines.iter().map(|line| text(line)), 25));
        }
    }
    if !old.is_empty() {
        out.fold(&format!("Not new: {}", tally(old.iter().copied())), |out| {
            if options.verbose { out.findings(&old, None) } else { out.block(&by_rule(&old)) }
        });
    }
    if out.is_full {
        out.text += "\n_The rest did not fit. The JSON report has every finding._\n";
    }
    out.text.trim_end().to_owned() + "\n"
}
