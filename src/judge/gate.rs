//! Whether a report passes.

use std::collections::HashSet;

use super::Audit;
use super::finding::Finding;
use super::rules::Trait;
use crate::model::compat::Client;
use crate::model::config::Growth;
use crate::model::finding::{FailOn, Severity};
use crate::model::report::{Comparison, Verdict};
use crate::util::text::{plural, thousands};

#[derive(Clone, Debug, Default)]
pub struct Gate {
    pub fail_on: FailOn,
    pub min_score: Option<u8>,
    pub max_tokens: Option<usize>,
    pub max_drop: Option<u8>,
    pub max_token_growth: Option<Growth>,
    pub allow_breaking: bool,
    pub fail_on_change: bool,
    /// The clients that the project supports; all of them if empty.
    pub clients: Vec<Client>,
    /// Set if a comparison was asked for, and the base gave no baseline.
    pub broken_base: Option<BrokenBase>,
    pub caveats: Vec<String>,
    pub is_config_from_base: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BrokenBase {
    Fails,
    Allowed,
}

impl Gate {
    /// The severity of `finding` for the supported clients; `None` if it hits none of them.
    fn severity(&self, finding: &Finding) -> Option<Severity> {
        if self.clients.is_empty() || !finding.rule.has(Trait::ClientSpecific) {
            return Some(finding.severity);
        }
        let supported =
            finding.impacts.iter().filter(|impact| self.clients.contains(&impact.client));
        let worst = supported.map(|impact| impact.severity).max()?;
        // The finding's own severity stands for its worst impact, and a config may have set it.
        Some(if finding.impacts.iter().any(|impact| impact.severity > worst) {
            worst.min(finding.severity)
        } else {
            finding.severity
        })
    }

    /// Whether a finding is of a loss that the label or the config accepts.
    fn is_meant(&self, finding: &Finding, comparison: Option<&Comparison>) -> bool {
        let changes = comparison.iter().flat_map(|comparison| &comparison.changes);
        let mut own = changes
            .filter(|change| {
                change.breaking
                    && change.is_of_behaviour()
                    && finding
                        .tool
                        .as_ref()
                        .is_some_and(|tool| change.tools().any(|own| own == tool))
            })
            .peekable();
        finding.rule.has(Trait::Loss)
            && own.peek().is_some()
            && (self.allow_breaking || own.all(|change| change.accepted.is_some()))
    }

    /// A server that could not be audited always fails.
    pub fn judge(
        &self,
        audit: &Audit,
        findings: &[&Finding],
        overall: u8,
        comparison: Option<&Comparison>,
    ) -> Verdict {
        let (has_listing, tokens) =
            (audit.evidence.has_listing(), audit.tokens.iter().sum::<usize>());
        let new: Option<HashSet<_>> =
            comparison.map(|comparison| comparison.new_findings.iter().collect());
        let counted = findings
            .iter()
            .filter(|finding| finding.counts())
            .filter(|finding| !self.is_meant(finding, comparison))
            // Without the base, no finding is known to be new.
            .filter(|_| self.broken_base.is_none())
            .filter(|finding| new.as_ref().is_none_or(|new| new.contains(&finding.fingerprint)))
            .filter_map(|finding| Some((self.severity(finding)?, finding)));
        let failing: Vec<_> =
            counted.filter(|(severity, _)| self.fail_on.includes(*severity)).collect();
        let mut reasons = Vec::new();
        if !has_listing {
            reasons.push("the server could not be audited".to_owned());
        }
        if self.broken_base == Some(BrokenBase::Fails) {
            reasons.push("the comparison with the base could not be made".to_owned());
        }
        reasons.extend(
            audit
                .evidence
                .stopped
                .map(|stopped| format!("{}, so the report is partial", stopped.reason())),
        );
        if let Some(failure) = audit.evidence.eval.as_ref().and_then(|own| own.failure.as_ref()) {
            let failure = audit.evidence.secrets.redact(failure);
            reasons.push(format!(
                "the model's checks were not finished: {}",
                failure.trim_end_matches('.')
            ));
        }
        for severity in Severity::WORST_FIRST.into_iter().filter(|_| has_listing) {
            let count = failing.iter().filter(|(other, _)| *other == severity).count();
            let new = if comparison.is_some() { "new " } else { "" };
            reasons
                .extend((count > 0).then(|| plural(count, &format!("{new}{}", severity.noun()))));
        }
        if let Some(comparison) = comparison {
            let breaking = comparison.breaking().count();
            if breaking > 0 && !self.allow_breaking {
                reasons.push(plural(breaking, "breaking change"));
            }
            let changed = comparison.unaccepted_behaviour().count();
            if changed > 0 && self.fail_on_change && !self.allow_breaking {
                reasons.push(format!("{} in behaviour", plural(changed, "change")));
            }
            if let Some(most) =
                self.max_drop.filter(|most| -comparison.overall_delta > i64::from(*most))
            {
                reasons.push(format!(
                    "the score fell by {}, more than {most}",
                    -comparison.overall_delta
                ));
            }
            let growth = usize::try_from(comparison.tokens_delta).unwrap_or(0);
            let before = tokens.saturating_sub(growth);
            if let Some(most) = self.max_token_growth.filter(|most| !most.allows(before, tokens)) {
                let (before, after) = (thousands(before), thousands(tokens));
                reasons
                    .push(format!("the tokens grew from {before} to {after}, by more than {most}"));
            }
        }
        if let Some(least) = self.min_score.filter(|least| overall < *least) {
            reasons.push(format!("the score, {}, is below {least}", overall));
        }
        if let Some(most) = self.max_tokens.filter(|most| tokens > *most) {
            reasons.push(format!(
                "{} tokens is over the limit of {}",
                thousands(tokens),
                thousands(most)
            ));
        }
        let failing = failing.iter().map(|(_, finding)| finding.fingerprint.clone()).collect();
        Verdict {
            passed: reasons.is_empty(),
            reasons,
            failing,
            allow_breaking: self.allow_breaking,
            fail_on_change: self.fail_on_change,
            caveats: self.caveats.clone(),
            config_from_base: self.is_config_from_base,
        }
    }
}
