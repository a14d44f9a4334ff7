//! From findings to a score. docs/scoring.md gives the reasons.

use std::collections::BTreeMap;

use crate::judge::finding::Finding;
use crate::judge::rules::Trait;
use crate::model::compat::{Client, Support};
use crate::model::finding::{Category, Severity};

/// The weight of each category in the overall mean.
const WEIGHTS: [(Category, f64); 5] = [
    (Category::Protocol, 30.0),
    (Category::Schema, 25.0),
    (Category::Context, 25.0),
    (Category::Probes, 20.0),
    (Category::Source, 30.0),
];
const ABOVE_WEAKEST: f64 = 20.0;
const WITH_AN_ERROR: f64 = 89.0;
const LIKELY_ATTACK: f64 = 50.0;
const CERTAIN_ATTACK: f64 = 20.0;
const ADVICE_AT_MOST: f64 = 10.0;
const LOWEST_D: f64 = 60.0;
/// The most of its category that one warning can cost, so that it does not make an F.
const ONE_WARNING: f64 = 0.45;
/// Lost after every limit, so that no limit hides a client that newly breaks.
const PER_BROKEN_CLIENT: f64 = 1.0;
/// The part of a rule's cost that its first finding loses, however little it affects.
const BASE_LOSS: f64 = 0.15;

/// The findings of one rule at one severity.
#[derive(Clone, Copy)]
struct Group {
    category: Category,
    severity: Severity,
    cost: f64,
    is_graded: bool,
    is_of_size: bool,
    scales: bool,
    /// One warning of it costs at most [`ONE_WARNING`].
    is_held: bool,
    /// The overall score that any finding of the group holds the server to.
    cap: f64,
    bars_a: bool,
    count: usize,
    share: f64,
}

impl Group {
    fn new(finding: &Finding) -> Self {
        let weight = |severity| match severity {
            Severity::Info => 0.1,
            Severity::Warn => 0.5,
            Severity::Error => 1.0,
        };
        let rule = finding.rule;
        let scales = rule.has(Trait::Scales);
        let ratio = if scales { 1.0 } else { weight(finding.severity) / weight(rule.severity) };
        let cost = (rule.cost * ratio).min(rule.cost.max(0.9));
        let is_attack = rule.has(Trait::Attack);
        let cap = match finding.severity {
            Severity::Error if is_attack => CERTAIN_ATTACK,
            Severity::Warn if is_attack => LIKELY_ATTACK,
            Severity::Error => WITH_AN_ERROR,
            Severity::Warn if rule.has(Trait::Guess) => WITH_AN_ERROR,
            _ => 100.0,
        };
        Self {
            category: rule.category,
            severity: finding.severity,
            cost,
            is_graded: rule.has(Trait::Graded),
            is_of_size: rule.has(Trait::Size),
            scales,
            is_held: finding.severity == Severity::Warn
                && rule.category != Category::Security
                && !rule.has(Trait::Size)
                && !rule.has(Trait::Silence),
            cap,
            bars_a: rule.has(Trait::BarsA),
            count: 0,
            share: 0.0,
        }
    }

    fn cap(&self) -> f64 {
        let is_barred = self.bars_a && (self.severity > Severity::Info || self.share > 0.999);
        if is_barred { self.cap.min(WITH_AN_ERROR) } else { self.cap }
    }

    fn loss(&self) -> f64 {
        let share = self.share.clamp(0.0, 1.0);
        let extent = if self.is_graded { share } else { BASE_LOSS + (1.0 - BASE_LOSS) * share };
        let most =
            if self.is_held { 1.0 - (1.0 - ONE_WARNING).powf(self.count as f64) } else { 1.0 };
        (self.cost * extent).min(most)
    }
}

pub struct Scorecard<'a> {
    categories: &'a [Category],
    groups: BTreeMap<(&'a str, Severity), Group>,
    /// The number of findings that break each client.
    broken: BTreeMap<Client, usize>,
}

impl<'a> Scorecard<'a> {
    /// Scores `findings` on the `categories` that apply.
    pub fn new(
        findings: impl IntoIterator<Item = &'a Finding>,
        categories: &'a [Category],
    ) -> Self {
        let (mut groups, mut broken) = (BTreeMap::new(), BTreeMap::new());
        for finding in findings.into_iter().filter(|finding| finding.is_scored()) {
            let group = groups.entry(group_of(finding)).or_insert_with(|| Group::new(finding));
            group.count += 1;
            group.share += finding.share;
            broken_by(finding).for_each(|client| *broken.entry(client).or_default() += 1);
        }
        Self { categories, groups, broken }
    }

    pub fn category(&self, category: Category) -> f64 {
        category_score(self.groups.values(), category)
    }

    pub fn overall(&self) -> f64 {
        self.without(&[])
    }

    /// The security category's score, under the caps of its findings.
    pub fn security(&self) -> f64 {
        let own = self.groups.values().filter(|group| group.category == Category::Security);
        own.map(Group::cap).fold(self.category(Category::Security), f64::min)
    }

    /// The overall score as it would be with no security findings.
    pub fn quality(&self) -> f64 {
        self.overall_of(
            &self
                .groups
                .values()
                .filter(|group| group.category != Category::Security)
                .copied()
                .collect::<Vec<_>>(),
            self.broken.len(),
        )
    }

    /// The overall score once the `mended` findings are gone.
    pub fn without(&self, mended: &[&Finding]) -> f64 {
        let (mut groups, mut broken) = (self.groups.clone(), self.broken.clone());
        for finding in mended.iter().filter(|finding| finding.is_scored()) {
            for client in broken_by(finding) {
                broken.entry(client).and_modify(|count| *count = count.saturating_sub(1));
            }
            if let Some(group) = groups.get_mut(&group_of(finding)) {
                group.count = group.count.saturating_sub(1);
                group.share -= finding.share;
            }
        }
        let groups: Vec<_> = groups.into_values().filter(|group| group.count > 0).collect();
        self.overall_of(&groups, broken.values().filter(|count| **count > 0).count())
    }

    fn overall_of(&self, groups: &[Group], broken_clients: usize) -> f64 {
        let score_from = |at_least: Severity| {
            let blended = || groups.iter().filter(|group| !group.is_of_size && !group.scales);
            let counted = || blended().filter(|group| group.severity >= at_least);
            let weighted = WEIGHTS.into_iter().filter(|(own, _)| self.categories.contains(own));
            let scores = weighted.map(|(own, weight)| (category_score(counted(), own), weight));
            blend(&scores.collect::<Vec<_>>())
        };
        // Notes near their limit and never reach it, so fixing any of them shows.
        let serious = score_from(Severity::Warn);
        let advice = (serious - score_from(Severity::Info)) / ADVICE_AT_MOST;
        let mut score = serious - ADVICE_AT_MOST * advice.tanh();
        // Near a D and below, these still cost a little, so that mending them shows.
        let floor = LOWEST_D.min(0.9 * score);
        for group in groups.iter().filter(|group| group.is_of_size || group.scales) {
            score -= (score - floor)
                * if group.scales { group.loss() / group.cost } else { group.loss() };
        }
        let capped = groups.iter().map(Group::cap).fold(score, f64::min);
        (capped - PER_BROKEN_CLIENT * broken_clients as f64).max(0.0)
    }
}

/// The weighted mean of the categories' scores, held near the weakest. Only flawless others lift
/// a category by the whole allowance, so a fault in them still shows.
fn blend(scores: &[(f64, f64)]) -> f64 {
    if scores.is_empty() {
        return 100.0;
    }
    let weights: f64 = scores.iter().map(|(_, weight)| weight).sum();
    let mean = scores.iter().map(|(score, weight)| score * weight).sum::<f64>() / weights;
    let limit = |own: usize| {
        let others = scores.iter().enumerate().filter(|(other, _)| *other != own);
        scores[own].0 + ABOVE_WEAKEST * others.map(|(_, (score, _))| score / 100.0).product::<f64>()
    };
    (0..scores.len()).map(limit).fold(mean, f64::min)
}

/// Two forms of a fault that cost the same are scored as one, so that swapping them gains nothing.
fn group_of(finding: &Finding) -> (&'static str, Severity) {
    let rule = finding.rule;
    let twin = rule.worse().filter(|worse| {
        worse.cost == rule.cost
            && worse.severity == rule.severity
            && worse.category == rule.category
    });
    (twin.unwrap_or(rule).id, finding.severity)
}

fn broken_by(finding: &Finding) -> impl Iterator<Item = Client> {
    let counts = finding.severity > Severity::Info && !finding.rule.has(Trait::Size);
    let impacts = finding.impacts.iter().filter(move |_| counts);
    impacts.filter(|impact| impact.status == Support::Broken).map(|impact| impact.client)
}

fn category_score<'a>(groups: impl Iterator<Item = &'a Group>, category: Category) -> f64 {
    100.0
        * groups
            .filter(|group| group.category == category)
            .map(|group| 1.0 - group.loss())
            .product::<f64>()
}

/// The score as it is shown.
pub fn round(score: f64) -> u8 {
    // A snapshot stores shares to six places; that must not tip a score that lies on a half.
    (score + 1e-3).round().clamp(0.0, 100.0) as u8
}

pub fn grade(score: u8) -> &'static str {
    match score {
        90.. => "A",
        80.. => "B",
        70.. => "C",
        60.. => "D",
        _ => "F",
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::judge::rules;

    const ALL: [Category; 4] =
        [Category::Protocol, Category::Schema, Category::Context, Category::Probes];

    fn any_findings() -> impl Strategy<Value = Vec<Finding>> {
        let severity = prop::sample::select(vec![Severity::Info, Severity::Warn, Severity::Error]);
        let finding =
            (0..rules::all().count(), severity, 0.0..=1.0).prop_map(|(rule, severity, share)| {
                Finding { severity, share, ..Finding::new(rules::all().nth(rule).unwrap(), "") }
            });
        prop::collection::vec(finding, 1..12)
    }

    fn overall(findings: &[Finding]) -> f64 {
        Scorecard::new(findings, &ALL).overall()
    }

    #[test]
    fn follows_the_formula() {
        let finding =
            Finding { share: 0.5, ..Finding::new(rules::find("missing-description").unwrap(), "") };
        let card = Scorecard::new([&finding], &ALL);
        let schema = 100.0 * (1.0 - 0.65 * (0.15 + 0.85 * 0.5));
        assert!((card.category(Category::Schema) - schema).abs() < 1e-9);
        assert!((card.overall() - (schema + 20.0)).abs() < 1e-9);
    }

    #[test]
    fn neither_size_nor_one_warning_makes_an_f() {
        let whole = |rule| Finding::new(rule, "");
        let sizes: Vec<_> = rules::all().filter(|rule| rule.has(Trait::Size)).map(whole).collect();
        assert_eq!(overall(&sizes), LOWEST_D);
        for rule in
            rules::all().filter(|rule| !rule.has(Trait::Attack) && !rule.has(Trait::Silence))
        {
            assert!(
                overall(&[Finding { severity: Severity::Warn, ..whole(rule) }]) >= LOWEST_D,
                "{rule:?}"
            );
        }
    }

    proptest! {
        #![proptest_config(crate::util::testing::seeded())]

        #[test]
        fn mending_never_lowers_the_score(findings in any_findings(), which: prop::sample::Index, count in 1usize..=4) {
            let card = Scorecard::new(&findings, &ALL[..count]);
            let mut rest = findings.clone();
            let mended = rest.remove(which.index(rest.len()));
            let after = Scorecard::new(&rest, &ALL[..count]).overall();
            prop_assert!(after >= card.overall() - 1e-9);
            prop_assert!((card.without(&[&mended]) - after).abs() < 1e-6);
        }

        #[test]
        fn order_changes_nothing(mut findings in any_findings()) {
            let before = overall(&findings);
            findings.reverse();
            prop_assert!((overall(&findings) - before).abs() < 1e-9);
        }

        #[test]
        fn advice_costs_at_most_ten_and_an_error_denies_an_a(findings in any_findings()) {
            let serious: Vec<_> = findings.iter().filter(|finding| finding.severity > Severity::Info || finding.rule.has(Trait::Scales)).cloned().collect();
            prop_assert!(overall(&serious).min(WITH_AN_ERROR + 10.0) - overall(&findings) <= 10.0 + 1e-9);
            prop_assert!(overall(&findings) <= 89.0 || findings.iter().all(|finding| finding.severity < Severity::Error || !finding.is_scored()));
        }
    }
}
