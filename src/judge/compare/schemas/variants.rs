//! Which variant of one union answers to which of another.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use super::{Comparer, Position, TYPE};
use crate::judge::compare::normal_form::{Shape, spell};
use crate::util::text::code;

/// How many variants are weighed against one, and how many of the likeliest are tried.
const MOST_CANDIDATES: usize = 32;
const MOST_TRIALS: usize = 16;

/// Something by which a variant can be known again.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Feature<'a> {
    Tag(&'a str, String),
    Property(&'a str),
    Required(&'a str),
    Keyword(&'a str, String),
}

fn features<'a>(shape: &Shape<'a>) -> BTreeSet<Feature<'a>> {
    let members = &shape.members;
    let tags = members.tags.iter().map(|(name, value)| Feature::Tag(name, value.clone()));
    let keywords = shape
        .constraints()
        .filter(|(keyword, _)| {
            shape.kind != "object" || !["properties", "required"].contains(&keyword.as_str())
        })
        .map(|(keyword, value)| Feature::Keyword(keyword, spell(value)));
    tags.chain(members.declared.keys().copied().map(Feature::Property))
        .chain(members.required.iter().copied().map(Feature::Required))
        .chain(keywords)
        .chain([Feature::Keyword("type", shape.kind.into())])
        .collect()
}

/// Finds the variants that are like a given one, without looking at them all.
struct Index<'a> {
    features: Vec<BTreeSet<Feature<'a>>>,
    twins: HashMap<BTreeSet<Feature<'a>>, Vec<usize>>,
    holders: HashMap<Feature<'a>, Vec<usize>>,
    /// The variants that ask for least come first: they may take what no other does.
    plainest: Vec<usize>,
}

impl<'a> Index<'a> {
    fn new(shapes: &[&Shape<'a>]) -> Self {
        let features: Vec<_> = shapes.iter().map(|shape| features(shape)).collect();
        let (mut twins, mut holders) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (index, own) in features.iter().enumerate() {
            twins.entry(own.clone()).or_default().push(index);
            own.iter().for_each(|feature| holders.entry(feature.clone()).or_default().push(index));
        }
        let mut plainest: Vec<_> = (0..shapes.len()).collect();
        plainest.sort_by_key(|index| (shapes[*index].kind == "integer", features[*index].len()));
        Self { features, twins, holders, plainest }
    }

    /// The likeliest first. Among equals, the one at `place` is.
    fn candidates(&self, shape: &Shape<'a>, place: usize) -> Vec<usize> {
        let own = features(shape);
        let mut lists: Vec<_> =
            own.iter().filter_map(|feature| self.holders.get(feature)).collect();
        lists.sort_by_key(|holders| holders.len());
        let alike = self.twins.get(&own).into_iter().chain(lists).flatten();
        let plain = self.plainest.iter().take(MOST_TRIALS);
        let mut found: BTreeSet<_> = alike.take(MOST_CANDIDATES).chain(plain).copied().collect();
        found.extend((place < self.features.len()).then_some(place));
        let weight = |feature: &Feature| if matches!(feature, Feature::Tag(..)) { 100 } else { 1 };
        let mut found = Vec::from_iter(found);
        found.sort_by_cached_key(|index| {
            let other = &self.features[*index];
            let shared: usize = own.intersection(other).map(weight).sum();
            (Reverse(shared), other.len(), index.abs_diff(place))
        });
        found
    }
}

/// A sender's variant, and the receiver's that it is compared with.
struct Match {
    receiver: usize,
    does_fit: bool,
    candidates: Vec<usize>,
}

impl<'a> Comparer<'a> {
    pub(super) fn variants(&mut self, old: &[&Shape<'a>], new: &[&Shape<'a>], at: &Position) {
        if let ([old], [new]) = (old, new) {
            return self.shape(old, new, at);
        }
        let (senders, receivers) = self.orient(old, new);
        let matches = self.match_variants(senders, receivers, at);
        let mut partners = vec![Vec::new(); receivers.len()];
        for (sender, found) in senders.iter().zip(&matches).filter(|(_, found)| found.does_fit) {
            partners[found.receiver].push(*sender);
        }
        let mut is_unused: Vec<_> = partners.iter().map(Vec::is_empty).collect();
        for (sender, found) in senders.iter().zip(&matches) {
            let receiver = receivers[found.receiver];
            let is_another_s = !found.does_fit && !partners[found.receiver].is_empty();
            if let Some(mark) = is_another_s.then(|| mark(sender, receiver)).flatten() {
                self.variant(at, self.is_input(), &mark);
                continue;
            }
            is_unused[found.receiver] = false;
            let (before, after) = self.orient(*sender, receiver);
            self.shape(before, after, at);
            if found.does_fit {
                let rivals =
                    found.candidates.iter().map(|own| (receivers[*own], &partners[*own][..]));
                let rivals = rivals.filter(|(own, _)| own.is_rival_of(receiver));
                self.exclusion((sender, senders), (receiver, receivers), rivals, at);
            }
        }
        for (receiver, _) in receivers.iter().zip(is_unused).filter(|(_, is_unused)| *is_unused) {
            if let Some(mark) = senders.first().and_then(|sender| mark(receiver, sender)) {
                self.variant(at, !self.is_input(), &mark);
            }
        }
    }

    fn match_variants(
        &mut self,
        senders: &[&Shape<'a>],
        receivers: &[&Shape<'a>],
        at: &Position,
    ) -> Vec<Match> {
        let index = Index::new(receivers);
        let takes_fractions = receivers.iter().any(|shape| shape.kind == "number");
        let mut matches = Vec::new();
        for (place, sender) in senders.iter().enumerate() {
            if !self.budget.spend(1 + sender.members.declared.len()) {
                break;
            }
            let candidates = index.candidates(sender, place);
            let needs_fractions = takes_fractions && sender.kind == "number";
            let is_able = |own: &usize| !needs_fractions || receivers[*own].kind == "number";
            let able: Vec<_> = candidates.iter().copied().filter(is_able).collect();
            let plausible = able.iter().filter(|own| other_tag(sender, receivers[**own]).is_none());
            let fitting = plausible.take(MOST_TRIALS).find(|own| {
                let (old, new) = self.orient(*sender, receivers[**own]);
                self.trial(self.reading, |comparer| comparer.shape(old, new, at))
            });
            let receiver = fitting.or(able.first()).copied().unwrap_or(0);
            matches.push(Match { receiver, does_fit: fitting.is_some(), candidates });
        }
        matches
    }

    fn variant(&mut self, at: &Position, is_lost: bool, mark: &str) {
        let verb = match (is_lost, self.is_input()) {
            (true, true) => "no longer takes the",
            (true, false) => "no longer has the",
            (false, true) => "takes a new",
            (false, false) => "has a new",
        };
        self.shift(at, TYPE, is_lost, &format!("{verb} variant with {mark}"));
    }
}

/// A tag of `shape` that has another value in `other`, with its own value.
fn other_tag<'s>(shape: &'s Shape, other: &Shape) -> Option<(&'s str, &'s str)> {
    let tags = shape.members.tags.iter().map(|(name, value)| (*name, value.as_str()));
    tags.into_iter().find(|(name, own)| other.members.tags.get(name).is_some_and(|tag| tag != own))
}

/// What shows `shape` to be another variant than `other`: its tag, or a key of its own.
fn mark(shape: &Shape, other: &Shape) -> Option<String> {
    if let Some((name, value)) = other_tag(shape, other) {
        return Some(format!("{} {}", code(name), code(value)));
    }
    let (own, others) = (&shape.members, &other.members);
    let lacks_other_s = others.required.iter().any(|name| !own.declared.contains_key(name));
    let key = own.required.iter().find(|name| !others.declared.contains_key(*name));
    key.filter(|_| lacks_other_s).map(|name| code(name))
}
