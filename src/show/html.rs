//! The HTML report: one self-contained page, with a treemap of token costs. It runs no script.

use maud::{Markup, PreEscaped, html};

use super::treemap::{Rect, layout};
use super::{
    changes, client_effects, distinct, eval, ignored, item, not_checked, points, summary, tally,
};
use crate::model::finding::Severity;
use crate::model::report::{Change, Comparison, Report, ReportedFinding, ToolPart, is_same_rule};
use crate::util::text::{clip, plural, printable, signed, thousands};

const MAP: Rect = Rect { x: 0.0, y: 0.0, width: 1000.0, height: 600.0 };

pub fn render(report: &Report) -> String {
    let (title, gate) = (plain(&report.title()), &report.gate);
    let findings: Vec<_> = report.findings.iter().collect();
    let page = html! {
        (PreEscaped("<!doctype html>\n"))
        html lang="en" { "\n"
            meta charset="utf-8"; "\n"
            meta name="viewport" content="width=device-width"; "\n"
            meta http-equiv="Content-Security-Policy"
                content="default-src 'none'; style-src 'unsafe-inline'"; "\n"
            title { "mcpcheck: " (title) } "\n"
            style { "\n" (PreEscaped(include_str!("report.css"))) } "\n"
            h1.(if gate.passed { "works" } else { "error" }) { @if gate.passed { "Passed" } @else { "Failed" } } "\n"
            p.lead {
                b { (title) }
                @if !gate.passed { ": " (plain(&gate.reasons.join("; "))) }
                @else if let Some(note) = super::unproven(report) { ": " (note) }
            } "\n"
            @if let Some(own) = report.comparison.as_ref().and_then(|own| own.behaviour.as_ref()) {
                p.lead { b { (changes::headline(own)) } } "\n"
                p.dim { (prose(&changes::scope(own))) } "\n"
            }
            .row { (figures(report)) } "\n"
            (list("Start here", super::first_steps(report)))
            @if let Some(own) = &report.comparison { (comparison(own)) }
            @if let Some(results) = &report.eval {
                (list(&eval::heading(results), eval::lines(results)))
                (list("Tasks", eval::tasks(results)))
            }
            h2 { "Findings: " (tally(&report.findings)) } "\n"
            @for group in findings.chunk_by(|a, b| is_same_rule(a, b)) { (rule(report, group)) "\n" }
            (effects(report))
            (clients(report))
            (treemap(report))
            (list("Not checked", not_checked(report, 20)))
            (list("Ignored", ignored(report)))
        } "\n"
    };
    page.into_string()
}

/// `text` with its control and invisible characters spelt out. maud escapes only the markup.
fn plain(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// `text`, with what stands between backticks set as code.
fn prose(text: &str) -> Markup {
    html! {
        @for (index, part) in plain(text).split('`').enumerate() {
            @if index % 2 == 0 { (part) } @else { code { (part) } }
        }
    }
}

fn list(heading: &str, lines: Vec<String>) -> Markup {
    html! {
        @if !lines.is_empty() {
            h2 { (prose(heading)) } "\n"
            ul { @for line in &lines { li { (prose(line)) } "\n" } } "\n"
        }
    }
}

fn figures(report: &Report) -> Markup {
    let figure = |value: &str, label: &str| html! { div { b { (plain(value)) } (label) } };
    let score = format!("{} {}", report.grade, report.overall);
    html! {
            (figure(if report.needs_token { super::NEEDS_TOKEN } else { &score }, "score"))
            (figure(&thousands(report.tokens()), "tokens"))
            @match report.coverage {
                Some(own) if own.exercised > own.worked => (figure(&format!("{} of {} ", own.exercised, own.tools), &format!("tools ran, {} worked", own.worked))),
    Some(own) => (figure(&format!("{} of {} ", own.worked, own.tools), "tools worked")),
                None => (figure(&thousands(report.tool_count), "tools")),
            }
            @for own in &report.categories { (figure(&own.score.to_string(), own.category.id())) }
            @if let Some(own) = &report.security {
                (figure(&format!("{} {}", own.grade, own.score), "security"))
            }
        }
}

fn clients(report: &Report) -> Markup {
    html! {
        @if !report.clients.is_empty() {
            h2 { "Clients" } "\n"
            .row { @for verdict in &report.clients {
                @let (status, basis, _) = verdict.reading();
                @let class = if verdict.is_in_doubt() { "degraded" } else { status };
                div { (verdict.client.id()) " " span.(class) { (status) } " " span.dim { (basis) } }
            } } "\n"
        }
    }
}

fn comparison(own: &Comparison) -> Markup {
    let mut sorted: Vec<_> = own.changes.iter().collect();
    sorted.sort_by_key(|change| (!change.breaking, !change.is_of_behaviour()));
    let groups = changes::by_tool(sorted);
    html! {
        h2 { "Against the baseline" } "\n"
        p.dim { "Score " (signed(own.overall_delta)) ", tokens " (signed(own.tokens_delta)) ", " (plural(own.new_findings.len(), "new finding")) } "\n"
        @for (index, group) in groups.iter().enumerate() {
            details open[index < 20 && (group[0].breaking || group[0].is_of_behaviour() || groups.len() <= 5)] {
                summary { code { (plain(&group[0].tool)) } " " span.dim { (plural(group.len(), "change")) } } "\n"
                @for own in group { (change(own)) "\n" }
            } "\n"
        }
    }
}

fn change(change: &Change) -> Markup {
    let class = |mark| {
        if mark == '-' {
            "gone"
        } else if mark == '+' {
            "new"
        } else {
            "same"
        }
    };
    let diff: Vec<_> = changes::diff(change).collect();
    html! {
        p {
            @if change.breaking { b.error { "Breaking: " } }
            (prose(&changes::detail(change)))
            @if let Some(at) = &change.location { " " span.dim { (plain(&at.file)) ":" (at.line) } }
            @if let Some(reason) = &change.accepted { " " span.dim { "Accepted: " (plain(reason)) } }
        }
        @if !diff.is_empty() { pre.diff { @for (mark, line) in diff { span.(class(mark)) { (mark) (line) } } } }
        @if let Some(command) = change.reproduce.last() { pre { (plain(command)) } }
    }
}

fn effects(report: &Report) -> Markup {
    let tools = report.tools.iter().filter_map(|tool| Some((&tool.name, tool.effects.as_ref()?)));
    let mut tools: Vec<_> =
        tools.filter(|(_, own)| !own.requests.is_empty() || !own.files.is_empty()).collect();
    tools.sort_by_key(|(name, _)| *name);
    html! {
        @if !tools.is_empty() {
            h2 { "What each tool sends and writes" } "\n"
            details open[tools.len() <= 30] {
                summary { (plural(tools.len(), "tool")) } "\n"
                table {
                    tr { th { "Tool" } th { "Requests and files" } } "\n"
                    @for (name, own) in tools {
                        tr { td { (plain(name)) } td {
                            @for sent in &own.requests { div { b { (plain(&sent.method)) } " " span.dim { (plain(&sent.host)) } (plain(&sent.path)) } }
                            @for file in &own.files { div { b { "writes" } " " (plain(file)) } }
                        } } "\n"
                    }
                }
            } "\n"
        }
    }
}

fn rule(report: &Report, group: &[&ReportedFinding]) -> Markup {
    let (first, severity) = (group[0], group[0].severity.noun());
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
    html! {
        details open[first.severity > Severity::Info && group.len() <= 10] {
            summary {
                b.(severity) { (severity) } " " code { (plain(&first.id)) } " "
                (prose(summary(first))) " "
                span.dim { (notes.into_iter().flatten().collect::<Vec<_>>().join(" · ")) }
            } "\n"
            p {
                (say(|finding| &finding.detail))
                @for (effect, source) in client_effects(first, 10) {
                    br; (prose(&effect)) " " a href=(plain(source)) { "source" }
                }
            } "\n"
            p { b { "Fix:" } " " (say(|finding| &finding.fix)) } "\n"
            ul { @for own in group {
                li {
                    (prose(&item(own)))
                    @if let Some(at) = &own.location { " " span.dim { (plain(&at.file)) ":" (at.line) } }
                    @for text in own.evidence.iter().chain(&own.reproduce) { pre { (plain(text)) } }
                    @if let Some(text) = &own.scenario { pre { @for line in text.lines() { (plain(line)) "\n" } } }
                } "\n"
            } }
        }
    }
}

fn position(rect: &Rect, within: &Rect) -> String {
    let (across, down) = (100.0 / within.width, 100.0 / within.height);
    let (left, top) = (rect.x * across, rect.y * down);
    let (width, height) = (rect.width * across, rect.height * down);
    format!("left:{left:.3}%;top:{top:.3}%;width:{width:.3}%;height:{height:.3}%")
}

fn treemap(report: &Report) -> Markup {
    let tools: Vec<_> = report.tools.iter().filter(|tool| tool.tokens > 0).collect();
    let rects = layout(&tools.iter().map(|tool| tool.tokens).collect::<Vec<_>>(), MAP);
    html! {
        @if !tools.is_empty() {
            h2 { "Where the tokens go" } "\n"
            p { @for class in ["description", "parameter", "definitions", "syntax"] {
                span.key.(class) { (class) } " "
            } } "\n"
            .map { "\n" @for (tool, rect) in tools.iter().zip(rects) {
                @let (name, tokens) = (plain(&clip(&tool.name, 80)), thousands(tool.tokens));
                .tool style=(position(&rect, &MAP)) title={ (name) ": " (tokens) " tokens" } {
                    b { (name) " " (tokens) }
                    .parts { (parts(&name, &tool.parts, Rect { x: 0.0, y: 0.0, ..rect })) }
                } "\n"
            } } "\n"
        }
    }
}

fn parts(tool: &str, parts: &[(ToolPart, usize)], space: Rect) -> Markup {
    let mut parts: Vec<_> = parts.iter().filter(|(_, tokens)| *tokens > 0).collect();
    parts.sort_by_key(|(_, tokens)| std::cmp::Reverse(*tokens));
    let rects = layout(&parts.iter().map(|(_, tokens)| *tokens).collect::<Vec<_>>(), space);
    html! {
        @for ((part, tokens), rect) in parts.into_iter().zip(rects) {
            @let (class, label) = match part {
                ToolPart::Description => ("description", "description"),
                ToolPart::Definitions(keyword) => ("definitions", *keyword),
                ToolPart::Syntax => ("syntax", "names and syntax"),
                ToolPart::Parameter(name) => ("parameter", name.as_str()),
            };
            @let label = plain(&clip(label, 80));
            @let title = format!("{tool}: {label}, {}", plural(*tokens, "token"));
            .(class) style=(position(&rect, &space)) title=(title) {
                @if rect.width > 34.0 && rect.height > 20.0 { (label) " " (thousands(*tokens)) }
            }
        }
    }
}
