//! What one audit can say of another's findings. Hiding a tool from the probes fixes nothing, and
//! showing it to them breaks nothing.

use std::collections::HashSet;

use super::Audit;
use super::finding::Finding;
use super::rules::{self, Rule};
use crate::model::answer::Verdict;
use crate::model::evidence::{Earlier, State};
use crate::model::finding::{Category, Needs};

impl Audit {
    fn ran(&self, rule: &Rule) -> bool {
        rule.needs == Needs::Listing || self.checks.contains(rule.id)
    }

    fn had(&self, needs: Needs) -> bool {
        rules::all().any(|rule| rule.needs == needs && self.ran(rule))
    }

    /// Whether it knows, for each tool, whether that worked.
    pub fn says_what_worked(&self) -> bool {
        self.had(Needs::Calls) && self.edition() > 1
    }

    /// What the rules are told of it when it is the baseline.
    pub fn as_earlier(&self) -> Option<Earlier> {
        let lists = self.evidence.catalog.others().map(|entry| entry.list).collect();
        (self.had(Needs::Connection) && self.edition() > 1).then(|| Earlier {
            outcomes: self.outcomes.clone(),
            lists,
            edition: self.edition(),
        })
    }

    fn state(&self, tool: &str) -> Option<State> {
        self.outcomes.get(tool).map(|outcome| outcome.state)
    }

    /// Whether this audit ran the check that gave `finding`.
    pub fn ran_check_of(&self, finding: &Finding) -> bool {
        finding.needs == Needs::Baseline
            || self.ran(finding.rule)
                && self.had(finding.needs)
                && (finding.needs == Needs::Listing || finding.edition <= self.edition())
    }

    /// Whether this audit would have had `finding`, had the fault been there.
    pub fn could_see(&self, finding: &Finding) -> bool {
        let was_blind = |tool: &str| match self.state(tool) {
            Some(State::Skipped) => true,
            // Only a tool that works can be experimented on.
            Some(State::Unavailable | State::NotFound | State::Undecided) => finding.edition > 1,
            _ => false,
        };
        self.ran_check_of(finding) && !called_tools(finding).any(was_blind)
    }

    /// Takes over those findings of `base` that this audit had no chance to see again.
    pub fn inherit(&mut self, base: &Self) {
        let probes = &self.evidence.probes;
        let is_unchecked = |tool: &str| {
            let has_hung = probes
                .calls
                .iter()
                .any(|call| call.tool == tool && call.answer.verdict == Verdict::Hung);
            self.state(tool).is_some_and(|now| match now {
                State::Skipped => true,
                State::Worked => has_hung || probes.cut_short.is_some(),
                State::Failed | State::NotFound => {
                    has_hung || base.state(tool) == Some(State::Worked)
                }
                _ => has_hung || base.state(tool) != Some(now),
            })
        };
        let own: HashSet<_> = self.findings.iter().map(|finding| &finding.fingerprint).collect();
        let hidden = base.findings.iter().filter(|finding| {
            !own.contains(&finding.fingerprint) && called_tools(finding).any(is_unchecked)
        });
        let inherited: Vec<_> = hidden
            .map(|finding| Finding {
                title: format!(
                    "{} (on the baseline; it could not be checked again)",
                    finding.title
                ),
                ..finding.clone()
            })
            .collect();
        if !inherited.is_empty() && !self.categories.contains(&Category::Probes) {
            self.categories.push(Category::Probes);
            self.categories.sort();
        }
        self.findings.extend(inherited);
    }
}

/// The tools without whose calls `finding` cannot be seen.
fn called_tools(finding: &Finding) -> impl Iterator<Item = &str> {
    let related = finding.related.iter().filter(|_| finding.tool.is_none());
    let tools = finding.tool.iter().chain(related).map(String::as_str);
    tools.filter(|_| matches!(finding.needs, Needs::Calls | Needs::Connection))
}
