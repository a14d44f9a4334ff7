//! Which findings of a run can be compared with a baseline.
//!
//! A finding is new only if the baseline would have had it, had the fault been there. So neither an
//! upgrade of mcpcheck nor a tool that the probes reach for the first time blames a pull request,
//! and hiding a tool from the probes fixes nothing.

use std::collections::HashSet;

use super::Audit;
use super::finding::Finding;
use super::rules::{self, Rule, Trait};
use crate::classify::effect;
use crate::model::answer::Status;
use crate::model::catalog::Tool;
use crate::model::evidence::{Earlier, State};
use crate::model::finding::{Category, Needs};
use crate::model::snapshot::EDITION;

/// The first edition whose snapshots say which tools worked.
const FIRST_WITH_OUTCOMES: u32 = 2;

impl Audit {
    fn ran(&self, rule: &Rule) -> bool {
        rule.needs == Needs::Listing || self.checks.contains(rule.id)
    }

    fn had(&self, needs: Needs) -> bool {
        rules::all().any(|rule| rule.needs == needs && self.ran(rule))
    }

    /// Whether its checks are from before `edition`. This is the one place that compares editions.
    fn predates(&self, edition: u32) -> bool {
        self.edition() < edition
    }

    /// Whether it is a snapshot of a live run or a scan that an older mcpcheck saved.
    pub fn is_outdated(&self) -> bool {
        !self.checks.is_empty() && self.predates(EDITION)
    }

    /// Whether the rule of `finding` has been revised since this audit. A listing is judged anew.
    pub fn predates_rule_of(&self, finding: &Finding) -> bool {
        !matches!(finding.needs, Needs::Listing | Needs::Baseline)
            && self.predates(finding.rule.revised_in())
    }

    /// Whether it knows, for each tool, whether that worked.
    pub fn says_what_worked(&self) -> bool {
        self.had(Needs::Calls) && !self.predates(FIRST_WITH_OUTCOMES)
    }

    /// What the rules are told of it when it is the baseline.
    pub fn as_earlier(&self) -> Option<Earlier> {
        let lists = self.evidence.catalog.others().map(|entry| entry.list).collect();
        (self.had(Needs::Connection) && !self.predates(FIRST_WITH_OUTCOMES)).then(|| Earlier {
            outcomes: self.outcomes.clone(),
            lists,
            is_outdated: self.is_outdated(),
        })
    }

    fn state(&self, tool: &str) -> Option<State> {
        self.outcomes.get(tool).map(|outcome| outcome.state)
    }

    /// Whether this audit ran the check that gave `finding`.
    pub fn ran_check_of(&self, finding: &Finding) -> bool {
        finding.needs == Needs::Baseline || self.ran(finding.rule) && self.had(finding.needs)
    }

    /// Whether `finding` means the same for this audit as for `other`.
    pub fn counts_alike(&self, other: &Self, finding: &Finding) -> bool {
        !finding.rule.has(Trait::Coverage) || self.had(Needs::Sandbox) == other.had(Needs::Sandbox)
    }

    /// Whether this audit would have had `finding`, had the fault been there.
    pub fn could_see(&self, finding: &Finding) -> bool {
        let was_blind = |tool: &str| match self.state(tool) {
            Some(State::Skipped) => true,
            // Only a tool that works can be experimented on.
            Some(State::Unavailable | State::NotFound | State::Undecided) => {
                finding.needs_learned_values
            }
            None => finding.needs_learned_values && !self.says_what_worked(),
            _ => false,
        };
        self.ran_check_of(finding)
            && !self.predates_rule_of(finding)
            && !called_tools(finding).any(was_blind)
    }

    /// Takes over those findings of `base` that this audit had no chance to see again.
    pub fn inherit(&mut self, base: &Self) {
        let probes = &self.evidence.probes;
        let is_unchecked = |tool: &str| {
            let has_hung = probes
                .calls
                .iter()
                .any(|call| call.tool == tool && call.answer.status == Status::Hung);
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
        // Words that take a tool out of the probes must not also pay as a fuller description.
        let is_probed = |tool: &Tool| tool.is_read_only() && effect::of(tool).is_none();
        let hides = self.had(Needs::Calls)
            && base.evidence.catalog.tools.iter().filter(|tool| is_probed(tool)).any(|before| {
                self.evidence
                    .catalog
                    .tools
                    .iter()
                    .any(|now| now.name() == before.name() && !is_probed(now))
            });
        for earlier in base.findings.iter().filter(|own| hides && own.rule.has(Trait::Scales)) {
            match self.findings.iter_mut().find(|own| own.rule == earlier.rule) {
                Some(now) => now.share = now.share.max(earlier.share),
                None => self.findings.push(earlier.clone()),
            }
        }
    }
}

/// The tools without whose calls `finding` cannot be seen.
fn called_tools(finding: &Finding) -> impl Iterator<Item = &str> {
    let related = finding.related.iter().filter(|_| finding.tool.is_none());
    let tools = finding.tool.iter().chain(related).map(String::as_str);
    tools.filter(|_| matches!(finding.needs, Needs::Calls | Needs::Sandbox | Needs::Connection))
}
