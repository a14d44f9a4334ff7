//! Evidence, judged under a config: the findings, and the categories on which it can be graded.

mod baseline;
pub mod compare;
mod eval;
pub mod facts;
pub mod finding;
pub mod gate;
mod percentiles;
mod remedies;
pub mod report;
pub mod rules;
pub mod score;

use std::collections::BTreeSet;

use self::facts::{CallFacts, Facts};
use self::finding::Finding;
use self::rules::Trait;
use self::score::Scorecard;
use crate::classify::result::fields;
use crate::model::catalog::{Catalog, Tool};
use crate::model::config::Config;
use crate::model::evidence::{Evidence, Outcomes, SourceFacts, Transport};
use crate::model::finding::{Category, Needs};
use crate::model::report::Ignored;
use crate::model::revision::{LEGACY, MODERN};
use crate::model::snapshot::{self, RecordedFinding, Run};
use crate::util::text::Wildcard;

pub struct Audit {
    pub evidence: Evidence,
    pub findings: Vec<Finding>,
    pub categories: Vec<Category>,
    /// The tokens of each tool, in the catalog's order.
    pub tokens: Vec<usize>,
    pub ignored: Vec<Ignored>,
    pub outcomes: Outcomes,
    /// What a snapshot records, before the config has had its say.
    recorded: Vec<RecordedFinding>,
    /// The rules that need more than a listing and ran, now or for the snapshot that this is.
    checks: BTreeSet<String>,
}

impl Audit {
    pub fn new(mut evidence: Evidence, config: &Config) -> Self {
        let recorded = evidence.recorded.findings.iter().map(|recorded| &recorded.finding.id);
        let unknown: BTreeSet<_> =
            recorded.filter(|id| rules::find(id).is_none()).cloned().collect();
        for id in unknown {
            evidence.skip(
                format!("recorded findings: {id}"),
                "a later release of mcpcheck has this rule",
            );
        }
        let (mut findings, tokens, outcomes) = if evidence.is_from_source() {
            let (findings, tokens) = judge_apart(&evidence, config);
            (findings, tokens, evidence.outcomes())
        } else {
            judge(&evidence, config)
        };
        if let Some(source) = &evidence.source {
            for finding in findings.iter_mut().filter(|finding| finding.location.is_none()) {
                let found = finding.tool.as_ref().and_then(|tool| {
                    source.locate(
                        finding.server.as_deref(),
                        tool,
                        finding.pointer.as_deref().unwrap_or_default(),
                    )
                });
                finding.location = found.map(|(_, at)| at.clone());
            }
            findings.retain(|finding| {
                !source.is_silenced(finding.rule.id, finding.location.as_ref(), finding.last_line)
            });
        }
        let applies = [
            (Category::Protocol, evidence.transport.is_live()),
            (Category::Schema, !evidence.catalog.is_empty()),
            (Category::Context, !evidence.catalog.tools.is_empty()),
            (
                Category::Probes,
                !evidence.probes.calls.is_empty()
                    || !evidence.probes.trials.is_empty()
                    || evidence.catalog.tools.is_empty() && !evidence.probes.fetches.is_empty(),
            ),
            (Category::Source, evidence.source.is_some()),
        ];
        let categories = applies.into_iter().filter(|(category, applies)| {
            *applies || evidence.recorded.categories.contains(category)
        });
        let ran = rules::all().filter(|rule| {
            !matches!(rule.needs, Needs::Listing | Needs::Baseline | Needs::Model)
                && (evidence.has(rule.needs) || evidence.recorded.had.contains(&rule.needs))
        });
        let off = config
            .rules
            .iter()
            .filter(|(_, level)| level.severity().is_none())
            .map(|(id, _)| (id, None, "turned off"));
        let ignores = config
            .ignore
            .iter()
            .map(|ignore| (&ignore.rule, ignore.tool.clone(), ignore.reason.as_str()));
        let mut audit = Self {
            categories: categories.map(|(category, _)| category).collect(),
            recorded: findings.iter().filter_map(Finding::recorded).collect(),
            checks: ran
                .map(|rule| rule.id.to_owned())
                .chain(evidence.recorded.checks.clone())
                .collect(),
            ignored: ignores
                .chain(off)
                .map(|(rule, tool, reason)| Ignored {
                    rule: rule.get_ref().clone(),
                    tool,
                    reason: reason.into(),
                    count: 0,
                })
                .collect(),
            findings: Vec::new(),
            tokens,
            outcomes,
            evidence,
        };
        audit.add(findings, config);
        audit
    }

    /// Adds findings, with the severities that the config sets and without those that it ignores.
    fn add(&mut self, findings: Vec<Finding>, config: &Config) {
        let can_ignore = self.evidence.has_listing();
        let patterns: Vec<_> = self
            .ignored
            .iter()
            .map(|ignored| {
                (Wildcard::new(&ignored.rule), ignored.tool.as_deref().map(Wildcard::new))
            })
            .collect();
        for mut finding in findings {
            let covers = |(rule, tool): &(Wildcard, Option<Wildcard>)| {
                let related =
                    finding.related.iter().map(String::as_str).filter(|_| finding.tool.is_some());
                let mut subjects = finding.subject().into_iter().chain(related);
                rule.fits(finding.rule.id)
                    && tool.as_ref().is_none_or(|tool| subjects.any(|name| tool.fits(name)))
            };
            let mut is_ignored = false;
            for (ignored, _) in
                self.ignored.iter_mut().zip(&patterns).filter(|(_, own)| can_ignore && covers(own))
            {
                ignored.count += 1;
                is_ignored = true;
            }
            if !is_ignored {
                let severity = config.rules.get(finding.rule.id).and_then(|level| level.severity());
                finding.severity = severity.unwrap_or(finding.severity);
                finding.is_preview =
                    finding.rule.has(Trait::Preview) && !config.preview && severity.is_none();
                self.findings.push(finding);
            }
        }
    }

    /// Whether there is anything to give a score to. If not, the score is 0.
    pub fn is_gradable(&self) -> bool {
        self.evidence.has_listing() && !self.evidence.catalog.is_empty()
    }

    /// The edition of the checks that looked at more than the listing.
    fn edition(&self) -> u32 {
        match self.evidence.transport {
            Transport::File => self.evidence.recorded.edition.max(1),
            _ => snapshot::EDITION,
        }
    }

    /// The servers that a scan found, or one without a name.
    pub fn servers(&self) -> Vec<Option<&str>> {
        let named = self
            .evidence
            .catalog
            .tools
            .iter()
            .map(Tool::server)
            .filter(|_| self.evidence.is_from_source());
        let servers: BTreeSet<_> = named.collect();
        if servers.is_empty() { vec![None] } else { servers.into_iter().collect() }
    }

    /// A card for each server, the lowest score first, from those of `findings` that are its own.
    pub fn cards<'a>(
        &'a self,
        findings: &[&'a Finding],
        categories: &'a [Category],
    ) -> Vec<(Option<&'a str>, Scorecard<'a>)> {
        let card = |server| {
            (
                server,
                Scorecard::new(
                    findings.iter().copied().filter(|finding| finding.server.as_deref() == server),
                    categories,
                ),
            )
        };
        let mut cards: Vec<_> = self.servers().into_iter().map(card).collect();
        cards.sort_by(|a, b| a.1.overall().total_cmp(&b.1.overall()));
        cards
    }

    /// The overall score that `card` gives.
    pub fn overall(&self, card: &Scorecard) -> u8 {
        if self.is_gradable() { score::round(card.overall()) } else { 0 }
    }

    /// The snapshot to commit, which does not change with the server's data.
    pub fn snapshot(&self) -> String {
        let mut outcomes = self.outcomes.clone();
        outcomes.values_mut().for_each(|outcome| outcome.fields = fields::stable(&outcome.fields));
        self.snapshot_with(outcomes)
    }

    fn snapshot_with(&self, outcomes: Outcomes) -> String {
        let is_live =
            |category: &&Category| !matches!(category, Category::Schema | Category::Context);
        let run = Run {
            categories: self.categories.iter().filter(is_live).copied().collect(),
            checks: self.checks.clone(),
            had: Vec::new(),
            edition: self.edition(),
            outcomes,
            findings: self.recorded.clone(),
        };
        snapshot::render(&self.evidence, run)
    }
}

/// Reads a config, which may name only the rules and revisions that there are.
pub fn read_config(path: &std::path::Path) -> anyhow::Result<Config> {
    let ids: Vec<_> = rules::all().map(|rule| rule.id).collect();
    Config::read(path, &ids, &[&[MODERN][..], &LEGACY].concat())
}

/// The findings, the tokens of each tool, and what became of each.
fn judge(evidence: &Evidence, config: &Config) -> (Vec<Finding>, Vec<usize>, Outcomes) {
    let calls: Vec<_> = evidence.probes.calls.iter().map(CallFacts::new).collect();
    let facts = Facts::new(evidence, config, &calls);
    let mut findings = rules::run(&facts);
    // A tool that only an MCP App may call takes none of the model's context.
    let is_hidden =
        |name: &String| facts.tool(name).is_some_and(|own| !own.tool.is_shown_to_model());
    findings.retain(|finding| {
        finding.rule.category != Category::Context || !finding.tool.as_ref().is_some_and(is_hidden)
    });
    (findings, facts.tools.iter().map(|tool| tool.tokens).collect(), facts.outcomes)
}

/// Judges each server of a scanned monorepo on its own tools.
fn judge_apart(evidence: &Evidence, config: &Config) -> (Vec<Finding>, Vec<usize>) {
    let tools = &evidence.catalog.tools;
    let servers: BTreeSet<_> = tools.iter().filter_map(Tool::server).collect();
    if servers.is_empty() {
        let (findings, tokens, _) = judge(evidence, config);
        return (findings, tokens);
    }
    let (mut findings, mut tokens) = (Vec::new(), vec![0; tools.len()]);
    findings.extend(evidence.recorded.findings.iter().filter_map(Finding::restored));
    for server in servers {
        let own: Vec<_> =
            (0..tools.len()).filter(|index| tools[*index].server() == Some(server)).collect();
        let sightings = evidence
            .source
            .iter()
            .flat_map(|source| &source.sightings)
            .filter(|sighting| sighting.server.as_deref() == Some(server));
        let part = Evidence {
            transport: Transport::Source,
            catalog: Catalog {
                tools: own.iter().map(|index| tools[*index].clone()).collect(),
                ..Catalog::default()
            },
            source: Some(SourceFacts {
                sightings: sightings.cloned().collect(),
                ..SourceFacts::default()
            }),
            pinned: evidence.pinned.as_ref().map(|pinned| Catalog {
                tools: pinned
                    .tools
                    .iter()
                    .filter(|tool| tool.server() == Some(server))
                    .cloned()
                    .collect(),
                ..Catalog::default()
            }),
            has_unnamed_tools: evidence.has_unnamed_tools,
            secrets: evidence.secrets.clone(),
            ..Evidence::default()
        };
        let (found, counts, _) = judge(&part, config);
        own.into_iter().zip(counts).for_each(|(index, count)| tokens[index] = count);
        findings.extend(found.into_iter().map(|finding| Finding {
            fingerprint: crate::util::hash::digest(&[server, &finding.fingerprint]),
            server: Some(server.into()),
            ..finding
        }));
    }
    (findings, tokens)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::gate::Gate;
    use crate::judge::rules::Rule;
    use crate::model::finding::Severity;

    static UNPROVEN: Rule = Rule {
        id: "unproven",
        category: Category::Schema,
        needs: Needs::Listing,
        severity: Severity::Error,
        cost: 0.9,
        traits: &[Trait::Preview],
        summary: "",
        why: "",
        fix: "",
        example: None,
        check: |_, _| {},
    };

    #[test]
    fn a_preview_rule_is_shown_and_counts_only_once_turned_on() {
        let outcome = |config: &str| {
            let config: Config = toml::from_str(config).unwrap();
            let listing =
                snapshot::parse(r#"{"prompts": [{"name": "greet", "description": "Greets."}]}"#);
            let mut audit = Audit::new(listing.unwrap(), &config);
            audit.add(vec![Finding::new(&UNPROVEN, "A doubt")], &config);
            let gate = &Gate::default();
            let extras =
                report::Extras { comparison: None, gate, tool_lines: vec![], with_parts: false };
            let report = report::new(&audit, extras);
            (report.findings[0].preview, report.overall, report.gate.passed)
        };
        assert_eq!(outcome(""), (true, 100, true));
        assert_eq!(outcome("preview = true"), (false, 10, false));
        assert_eq!(outcome("rules = {unproven = 'error'}"), (false, 10, false));
    }
}
