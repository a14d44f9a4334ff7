//! One self-contained page, with a treemap of where the tokens go. It runs no script.

use super::markup::xml;
use super::treemap::{Rect, layout};
use super::{client_effects, distinct, ignored, item, not_checked, points, summary, tally};
use crate::model::finding::Severity;
use crate::model::report::{Report, ReportedFinding, ToolPart, is_same_rule};
use crate::util::text::{clip, plural, signed, thousands};

const MAP: Rect = Rect { x: 0.0, y: 0.0, width: 1000.0, height: 600.0 };

pub fn render(report: &Report) -> String {
    let title = xml(&report.title());
    let verdict = if report.gate.passed {
        "Passed".into()
    } else {
        format!("Failed: {}", xml(&report.gate.reasons.join("; ")))
    };
    let mut figures = vec![
        (format!("{} {}", report.grade, report.overall), "score"),
        (thousands(report.tokens()), "tokens"),
        report.coverage.map_or((thousands(report.tool_count), "tools"), |coverage| {
            (format!("{} of {} ", coverage.worked, coverage.tools), "tools worked")
        }),
    ];
    if report.needs_token {
        figures[0].0 = super::NEEDS_TOKEN.into();
    }
    figures.extend(
        report.categories.iter().map(|entry| (entry.score.to_string(), entry.category.id())),
    );
    figures.extend(
        report
            .security
            .iter()
            .map(|security| (format!("{} {}", security.grade, security.score), "security")),
    );
    let figures: String = figures
        .iter()
        .map(|(figure, label)| format!("<div><b>{}</b>{label}</div>", xml(figure)))
        .collect();
    let clients: String = report
        .clients
        .iter()
        .map(|verdict| {
            format!(
                "<div>{} <span class=\"{status}\">{status}</span> <span class=\"dim\">{}</span></div>",
                verdict.client.id(),
 verdict.basis(),
                status = verdict.status.id()
            )
        })
        .collect();
    let mut body = format!(
        "<h1>{title}</h1>\n<p class=\"dim\">{verdict}</p>\n<div class=\"row\">{figures}</div>\n<div class=\"row\">{clients}</div>\n"
    );
    if let Some(comparison) = &report.comparison {
        let changes = comparison.changes.iter().map(|change| {
            format!(
                "{}{}: {}",
                if change.breaking { "Breaking: " } else { "" },
                change.tool,
                change.detail
            )
        });
        let deltas = format!(
            "Score {}, tokens {}, {} new",
            signed(comparison.overall_delta),
            signed(comparison.tokens_delta),
            comparison.new_findings.len()
        );
        body += &list("Against the baseline", [deltas].into_iter().chain(changes).collect());
    }
    if let Some(eval) = &report.eval {
        body += &list(&prose(&super::eval::heading(eval)), super::eval::lines(eval));
        body += &list("Tasks", super::eval::tasks(eval));
    }
    body += &treemap(report);
    body += &format!("<h2>Findings: {}</h2>\n", tally(&report.findings));
    let findings: Vec<_> = report.findings.iter().collect();
    body.extend(findings.chunk_by(|a, b| is_same_rule(a, b)).map(|group| rule(report, group)));
    body += &(list("Not checked", not_checked(report, 20)) + &list("Ignored", ignored(report)));
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>mcpcheck: {title}</title>\n<style>\n{}</style>\n{body}</html>\n",
        include_str!("report.css")
    )
}

/// Escapes `text`, and sets what stands between backticks as code.
fn prose(text: &str) -> String {
    xml(text)
        .split('`')
        .enumerate()
        .map(
            |(index, part)| {
                if index % 2 == 0 { part.into() } else { format!("<code>{part}</code>") }
            },
        )
        .collect()
}

fn list(heading: &str, lines: Vec<String>) -> String {
    let items: String = lines.iter().map(|line| format!("<li>{}</li>\n", prose(line))).collect();
    if lines.is_empty() { items } else { format!("<h2>{heading}</h2>\n<ul>{items}</ul>\n") }
}

fn rule(report: &Report, group: &[&ReportedFinding]) -> String {
    let first = group[0];
    let saved: usize = group.iter().map(|finding| finding.saved_tokens).sum();
    let notes = [
        super::uncounted_note(first),
        Some(format!("×{}", thousands(group.len()))),
        points(report.points_of_rule(first)),
        (saved > 0).then(|| format!("saves {}", plural(saved, "token"))),
    ];
    let say = |field: fn(&ReportedFinding) -> &str| {
        prose(&distinct(group, field).into_iter().take(3).collect::<Vec<_>>().join(" "))
    };
    let effects: String = client_effects(first, 10)
        .map(|(effect, source)| {
            format!("<br>{} <a href=\"{}\">source</a>", prose(&effect), xml(source))
        })
        .collect();
    let line = |finding: &&ReportedFinding| {
        let place = finding
            .location
            .as_ref()
            .map(|at| format!(" <span class=\"dim\">{}:{}</span>", xml(&at.file), at.line));
        let seen = finding.evidence.iter().chain(&finding.reproduce);
        let evidence: String = seen.map(|text| format!("<pre>{}</pre>", xml(text))).collect();
        format!("<li>{}{}{}</li>\n", prose(&item(finding)), place.unwrap_or_default(), evidence)
    };
    format!(
        "<details{}><summary><b class=\"{severity}\">{severity}</b> <code>{}</code> {} <span class=\"dim\">{}</span></summary>\n<p>{}{effects}</p>\n<p><b>Fix:</b> {}</p>\n<ul>{}</ul></details>\n",
        if first.severity > Severity::Info && group.len() <= 10 { " open" } else { "" },
        xml(&first.id),
        prose(summary(first)),
        notes.into_iter().flatten().collect::<Vec<_>>().join(" · "),
        say(|finding| &finding.detail),
        say(|finding| &finding.fix),
        group.iter().map(line).collect::<String>(),
        severity = first.severity.noun(),
    )
}

fn position(rect: &Rect, within: &Rect) -> String {
    let (across, down) = (100.0 / within.width, 100.0 / within.height);
    format!(
        "left:{:.3}%;top:{:.3}%;width:{:.3}%;height:{:.3}%",
        rect.x * across,
        rect.y * down,
        rect.width * across,
        rect.height * down
    )
}

fn treemap(report: &Report) -> String {
    let tools: Vec<_> = report.tools.iter().filter(|tool| tool.tokens > 0).collect();
    let mut cells = String::new();
    for (tool, rect) in
        tools.iter().zip(layout(&tools.iter().map(|tool| tool.tokens).collect::<Vec<_>>(), MAP))
    {
        let name = xml(&clip(&tool.name, 80));
        let mut parts: Vec<_> = tool.parts.iter().filter(|(_, tokens)| *tokens > 0).collect();
        parts.sort_by_key(|(_, tokens)| std::cmp::Reverse(*tokens));
        let inner = Rect { x: 0.0, y: 0.0, ..rect };
        let part = |((label, tokens), rect): (&&(ToolPart, usize), Rect)| {
            let (class, label) = match label {
                ToolPart::Description => ("description", "description"),
                ToolPart::Definitions(keyword) => ("definitions", *keyword),
                ToolPart::Syntax => ("syntax", "names and syntax"),
                ToolPart::Parameter(name) => ("parameter", name.as_str()),
            };
            let label = xml(&clip(label, 80));
            let text = if rect.width > 34.0 && rect.height > 20.0 {
                format!("{label} {}", thousands(*tokens))
            } else {
                String::new()
            };
            format!(
                "<div class=\"{class}\" style=\"{}\" title=\"{name}: {label}, {}\">{text}</div>",
                position(&rect, &inner),
                plural(*tokens, "token")
            )
        };
        let parts: String = parts
            .iter()
            .zip(layout(&parts.iter().map(|(_, tokens)| *tokens).collect::<Vec<_>>(), inner))
            .map(part)
            .collect();
        let tokens = thousands(tool.tokens);
        cells += &format!(
            "<div class=\"tool\" style=\"{}\" title=\"{name}: {tokens} tokens\"><b>{name} {tokens}</b><div class=\"parts\">{parts}</div></div>\n",
            position(&rect, &MAP)
        );
    }
    let key: String = ["description", "parameter", "definitions", "syntax"]
        .map(|class| format!("<span class=\"key {class}\">{class}</span> "))
        .concat();
    if cells.is_empty() {
        cells
    } else {
        format!("<h2>Where the tokens go</h2>\n<p>{key}</p>\n<div class=\"map\">\n{cells}</div>\n")
    }
}
