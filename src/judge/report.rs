//! The report of an audit: its scores, its findings by what they cost, and the gate's verdict.

use std::cmp::Reverse;

use strum::VariantArray;

use super::Audit;
use super::facts::effects;
use super::finding::Finding;
use super::gate::Gate;
use super::score::{self, Scorecard};
use crate::model::catalog::Tool;
use crate::model::compat::{Client, Support};
use crate::model::evidence::{NotChecked, Outcome, SandboxUse, ServerInfo, State};
use crate::model::finding::{Category, Location, Needs};
use crate::model::report::{
    CategoryScore, ClientVerdict, Comparison, Coverage, Grade, Part, Report, ReportedFinding,
    RulePoints, ToolCost, ToolPart,
};
use crate::model::snapshot::SCHEMA_VERSION;
use crate::util::{json, tokens};

/// What a report is made of, besides its audit.
pub struct Extras<'a> {
    pub comparison: Option<Comparison>,
    pub gate: &'a Gate,
    /// The line of each tool, in the catalog's order.
    pub tool_lines: Vec<Option<Location>>,
    /// Whether to count the tokens of each part of each tool.
    pub with_parts: bool,
}

pub fn new(audit: &Audit, extras: Extras) -> Report {
    let evidence = &audit.evidence;
    let redact = |text: &str| evidence.secrets.redact(text);
    let cards = audit.cards(&audit.findings.iter().collect::<Vec<_>>(), &audit.categories);
    let card = &cards[0].1;
    let (ranked, rules) = rank(audit, &cards);
    let findings: Vec<_> =
        ranked.iter().map(|(finding, points)| finding.reported(*points)).collect();
    let overall = audit.overall(card);
    let part = |(server, card): &(Option<&str>, Scorecard)| {
        Some(Part {
            name: redact((*server)?),
            tool_count: evidence
                .catalog
                .tools
                .iter()
                .filter(|tool| tool.server() == *server)
                .count(),
            overall: audit.overall(card),
            quality: grade(card.quality()),
            security: grade(card.security()),
        })
    };
    let costs = evidence.catalog.tools.iter().zip(&audit.tokens).zip(extras.tool_lines);
    let mut tools: Vec<_> = costs
        .map(|((tool, tokens), location)| ToolCost {
            name: redact(tool.name()),
            tokens: *tokens,
            location,
            effects: evidence.has(Needs::Sandbox).then(|| effects::of_tool(evidence, tool.name())),
            parts: if extras.with_parts && *tokens > 0 {
                parts(audit, tool, *tokens)
            } else {
                Vec::new()
            },
        })
        .collect();
    tools.sort_by_key(|tool| Reverse(tool.tokens));
    let app_only = evidence.catalog.tools.iter().filter(|tool| !tool.is_shown_to_model());
    let app_only_tokens: usize =
        app_only.map(|tool| crate::util::tokens::of_json(&tool.for_model())).sum();
    let in_order: Vec<_> = ranked.iter().map(|(finding, _)| *finding).collect();
    Report {
        schema_version: SCHEMA_VERSION,
        target: evidence.target.clone(),
        transport: evidence.transport,
        connected: evidence.live.connect_failure.is_none(),
        needs_token: evidence.live.needs_token,
        protocol_version: evidence.protocol_version.as_deref().map(redact),
        server: evidence.server.as_ref().map(|server| ServerInfo {
            name: redact(&server.name),
            version: redact(&server.version),
        }),
        overall,
        grade: score::grade(overall).into(),
        badge: format!("MCP Score: {} ({overall})", score::grade(overall)),
        categories: audit
            .categories
            .iter()
            .map(|&category| CategoryScore {
                category,
                score: score::round(card.category(category)),
            })
            .collect(),
        quality: audit.is_gradable().then(|| grade(card.quality())),
        security: audit
            .is_gradable()
            .then(|| grade(cards.iter().map(|(_, card)| card.security()).fold(100.0, f64::min))),
        servers: cards.iter().filter_map(part).collect(),
        tool_count: tools.len(),
        // A scan sees only a part of each definition.
        standing: super::percentiles::of(&audit.tokens).filter(|_| !evidence.is_from_source()),
        coverage: coverage(audit),
        sandbox: evidence.transport.is_live().then(|| SandboxUse {
            reason: evidence.probes.sandbox.reason.as_deref().map(redact),
            ..evidence.probes.sandbox.clone()
        }),
        tools_list_tokens: audit.tokens.iter().sum::<usize>() + app_only_tokens,
        app_only_tokens,
        tools,
        clients: if audit.is_gradable() { client_verdicts(&findings) } else { Vec::new() },
        findings,
        rules,
        not_checked: not_checked(audit),
        ignored: audit.ignored.clone(),
        gate: extras.gate.judge(audit, &in_order, overall, extras.comparison.as_ref()),
        eval: super::eval::summary(evidence),
        comparison: extras.comparison,
    }
}

fn grade(score: f64) -> Grade {
    Grade { score: score::round(score), grade: score::grade(score::round(score)).into() }
}

fn coverage(audit: &Audit) -> Option<Coverage> {
    let tools = &audit.evidence.catalog.tools;
    let states = || tools.iter().filter_map(|tool| Some(audit.outcomes.get(tool.name())?.state));
    audit.says_what_worked().then(|| Coverage {
        tools: tools.len(),
        called: states().filter(|state| *state != State::Skipped).count(),
        worked: states().filter(|state| *state == State::Worked).count(),
        exercised: tools
            .iter()
            .filter(|tool| audit.outcomes.get(tool.name()).is_some_and(Outcome::is_exercised))
            .count(),
        described: audit.evidence.probes.has_descriptions.then(|| {
            tools
                .iter()
                .filter(|tool| audit.evidence.probes.succeeds_on_description(tool.name()))
                .count()
        }),
    })
}

fn not_checked(audit: &Audit) -> Vec<NotChecked> {
    let redact = |text: &str| audit.evidence.secrets.redact(text);
    let own = audit.evidence.not_checked.iter();
    let mut items: Vec<_> =
        own.map(|item| NotChecked::new(redact(&item.what), redact(&item.reason))).collect();
    if let SandboxUse { reason: Some(reason), is_missed: true, .. } = &audit.evidence.probes.sandbox
    {
        items.insert(0, NotChecked::new("the sandbox", redact(reason)));
    }
    if !audit.categories.contains(&Category::Protocol) {
        items.push(NotChecked::new("protocol and probes", "they need a running server"));
    }
    items
}

fn parts(audit: &Audit, tool: &Tool, total: usize) -> Vec<(ToolPart, usize)> {
    let schema = tool.input_schema();
    let definitions = crate::model::schema::DEFINITIONS
        .map(|keyword| (ToolPart::Definitions(keyword), &schema[keyword]));
    let parameters = json::members(&schema["properties"])
        .map(|(name, value)| (ToolPart::Parameter(audit.evidence.secrets.redact(name)), value));
    let mut parts: Vec<_> = [(ToolPart::Description, &tool.definition["description"])]
        .into_iter()
        .chain(definitions)
        .chain(parameters)
        .filter(|(_, value)| !value.is_null())
        .map(|(part, value)| (part, tokens::of_json(value)))
        .collect();
    let counted = parts.iter().map(|(_, tokens)| tokens).sum();
    parts.push((ToolPart::Syntax, total.saturating_sub(counted)));
    parts
}

fn client_verdicts(findings: &[ReportedFinding]) -> Vec<ClientVerdict> {
    let verdict = |&client: &Client| {
        let hits = || {
            findings.iter().filter(|finding| finding.counts()).flat_map(|finding| {
                let own = finding.impacts.iter().filter(|impact| impact.client == client);
                own.map(|impact| (impact, &finding.id))
            })
        };
        let status = hits().map(|(impact, _)| impact.status).max().unwrap_or(Support::Works);
        let worst = || hits().filter(|(own, _)| own.status == status && status != Support::Works);
        let mut rules: Vec<_> = worst().map(|(_, id)| id.clone()).collect();
        rules.dedup();
        let tested = match status {
            Support::Works => client.is_tested(),
            _ => worst().any(|(impact, _)| !impact.tested_with.is_empty()),
        };
        let mut doubts: Vec<_> = hits()
            .filter(|(own, _)| own.status == Support::Works)
            .map(|(_, id)| id.clone())
            .collect();
        doubts.dedup();
        ClientVerdict { client, status, rules, tested, doubts }
    };
    Client::VARIANTS.iter().map(verdict).collect()
}

/// Gives each finding and each rule its points, and puts what matters most first.
fn rank<'a>(
    audit: &'a Audit,
    cards: &[(Option<&str>, Scorecard)],
) -> (Vec<(&'a Finding, f64)>, Vec<RulePoints>) {
    // A finding's points are those of its own server.
    let gain = |fixed: &[&Finding]| {
        let own = |server: Option<&str>| {
            fixed
                .iter()
                .copied()
                .filter(|finding| finding.server.as_deref() == server)
                .collect::<Vec<_>>()
        };
        let gains = cards
            .iter()
            .filter(|_| audit.is_gradable())
            .map(|(server, card)| card.without(&own(*server)) - card.overall());
        (gains.fold(0.0, f64::max) * 100.0).round() / 100.0
    };
    let mut sorted: Vec<_> = audit.findings.iter().collect();
    sorted.sort_by_key(|finding| {
        (finding.rule.id, finding.severity, !finding.counts(), finding.subject())
    });
    let mut groups: Vec<_> = sorted
        .chunk_by(|a, b| a.rule == b.rule && a.severity == b.severity)
        .map(|group| (gain(group), group))
        .collect();
    groups.sort_by(|a, b| b.1[0].severity.cmp(&a.1[0].severity).then(b.0.total_cmp(&a.0)));
    let mut findings = Vec::with_capacity(sorted.len());
    for alike in groups.iter().flat_map(|(_, group)| {
        group.chunk_by(|a, b| {
            (a.share, &a.server, a.confidence) == (b.share, &b.server, b.confidence)
        })
    }) {
        let points = gain(&alike[..1]);
        findings.extend(alike.iter().map(|finding| (*finding, points)));
    }
    let rules = groups.iter().map(|(points, group)| RulePoints {
        id: group[0].rule.id.into(),
        severity: group[0].severity,
        points: *points,
    });
    (findings, rules.collect())
}
