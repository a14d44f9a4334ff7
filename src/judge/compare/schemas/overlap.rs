//! Whether a value can fit two shapes, which `oneOf` forbids and `if` and `not` ask.

use super::{BOUND, Comparer, Position, Reading, formats};
use crate::judge::compare::normal_form::{Schemas, Shape};
use crate::judge::compare::patterns;

/// How far into objects and arrays a reason for two shapes to be apart is sought.
const DEEPEST: usize = 3;

impl<'a> Comparer<'a> {
    /// Reports the values of `sender` that also fit a rival of the variant which takes them. Each
    /// rival comes with the sender's variants that it takes.
    pub(super) fn exclusion<'s>(
        &mut self,
        (sender, senders): (&Shape<'a>, &[&Shape<'a>]),
        (receiver, receivers): (&Shape<'a>, &[&Shape<'a>]),
        rivals: impl Iterator<Item = (&'s Shape<'a>, &'s [&'s Shape<'a>])>,
        at: &Position,
    ) where
        'a: 's,
    {
        for (rival, partners) in rivals {
            // A variant kept a value from being sent only if its own `oneOf` let that value through.
            let kept = self.cancellers(rival, receiver, receivers, at);
            let mut former = Vec::new();
            for own in partners.iter().filter(|own| own.is_rival_of(sender)) {
                let cancellers = self.cancellers(own, sender, senders, at);
                if cancellers.iter().all(|old| kept.iter().any(|new| self.is_within(old, new, at)))
                {
                    former.push(own);
                }
            }
            let mut former = former.into_iter();
            if !self.are_apart(sender, rival, at, 0)
                && !former.any(|former| self.excludes_as_much(sender, former, rival, at))
            {
                let verb = if self.is_input() { "now refuses" } else { "may now hold" };
                let what = format!("{verb} a value that fits two variants of a `oneOf`");
                return self.shift(at, BOUND, self.is_input(), &what);
            }
        }
    }

    /// The other branches of a `oneOf` around `variant`, and not around `outsider`, that a value may
    /// fit too. That inner `oneOf` then fails, and no longer stands against `outsider`.
    fn cancellers<'s>(
        &self,
        variant: &Shape<'a>,
        outsider: &Shape<'a>,
        all: &[&'s Shape<'a>],
        at: &Position,
    ) -> Vec<&'s Shape<'a>> {
        let cancels = |other: &&Shape<'a>| {
            variant.is_inner_rival_of(other, outsider)
                && !self.are_apart(variant, other, at, 0)
                && !self.are_apart(outsider, other, at, 0)
        };
        all.iter().copied().filter(cancels).collect()
    }

    fn is_within(&mut self, inner: &Shape<'a>, outer: &Shape<'a>, at: &Position) -> bool {
        (inner.kind == outer.kind || inner.kind == "integer")
            && outer.choices.is_none()
            && self.trial(Reading::Sent, |comparer| comparer.shape(inner, outer, at))
    }

    /// Whether what `sender` shares with `rival` also fits `former`, and so was never sent.
    fn excludes_as_much(
        &mut self,
        sender: &Shape<'a>,
        former: &Shape<'a>,
        rival: &Shape<'a>,
        at: &Position,
    ) -> bool {
        let shares_only_the_empty_array = sender.kind == "array"
            && former.bound("minItems", true).0 == 0.0
            && self.are_schemas_apart(&sender.item(0), &rival.item(0), at, 0);
        let is_within = |comparer: &mut Self, own: &Shape<'a>| {
            (own.kind == former.kind || own.kind == "integer" || sender.kind == "integer")
                && comparer.trial(Reading::Sent, |comparer| comparer.shape(own, former, at))
        };
        if shares_only_the_empty_array || is_within(self, sender) {
            return true;
        } else if sender.kind != "object" || !former.get("propertyNames").is_empty() {
            return is_within(self, rival);
        }
        // The rival need only answer for the properties that the sender does not settle.
        let (mut shared, mut asked) = (rival.clone(), former.clone());
        shared.members.required.extend(&sender.members.required);
        for &name in former.members.declared.keys().chain(rival.members.declared.keys()) {
            if !self.may_hold(sender, name, at)
                || self.fits(sender.property(name), former.property(name), Reading::Sent)
            {
                shared.members.declared.remove(name);
                asked.members.declared.remove(name);
            } else {
                shared.members.declared.entry(name).or_default();
            }
        }
        self.trial(Reading::Sent, |comparer| comparer.shape(&shared, &asked, at))
    }

    /// Whether it is certain that nothing which is sent as `sender` fits `other`.
    pub(super) fn are_apart(
        &self,
        sender: &Shape<'a>,
        other: &Shape<'a>,
        at: &Position,
        depth: usize,
    ) -> bool {
        if sender.family() != other.family() {
            return true;
        } else if let Some(choices) = sender.choices.as_ref().or(other.choices.as_ref()) {
            return !choices.iter().any(|choice| sender.admits(choice) && other.admits(choice));
        } else if ends_before(sender, other) || ends_before(other, sender) {
            return true;
        }
        match sender.kind {
            "string" => are_strings_apart(sender, other),
            "array" => {
                [sender, other].iter().any(|own| own.bound("minItems", true).0 > 0.0)
                    && self.are_schemas_apart(&sender.item(0), &other.item(0), at, depth)
            }
            "object" => {
                let (own, others) = (&sender.members, &other.members);
                let is_tagged_apart = own.tags.iter().any(|(name, tag)| {
                    own.required.contains(name)
                        && others.tags.get(name).is_some_and(|own| own != tag)
                });
                is_tagged_apart
                    || others.required.iter().any(|name| !self.may_hold(sender, name, at))
                    || own.required.union(&others.required).any(|name| {
                        self.are_schemas_apart(
                            &sender.property(name),
                            &other.property(name),
                            at,
                            depth,
                        )
                    })
            }
            _ => false,
        }
    }

    fn are_schemas_apart(
        &self,
        sender: &Schemas<'a>,
        other: &Schemas<'a>,
        at: &Position,
        depth: usize,
    ) -> bool {
        if depth >= DEEPEST {
            return false;
        }
        let (own, others) = (sender.shapes(&self.budget), other.shapes(&self.budget));
        let at = at.below("/part");
        self.budget.spend(own.len() * others.len())
            && own
                .iter()
                .all(|own| others.iter().all(|other| self.are_apart(own, other, &at, depth + 1)))
    }
}

/// Whether the upper limit of `low` is below the lower limit of `high`.
fn ends_before(low: &Shape, high: &Shape) -> bool {
    let Some([least, most]) = low.limits() else { return false };
    let is_whole = low.kind == "integer" || high.kind == "integer";
    let ((end, is_end_open), (start, is_start_open)) =
        (low.bound(most, is_whole), high.bound(least, is_whole));
    -end < start || -end == start && (is_end_open || is_start_open)
}

fn are_strings_apart(one: &Shape, other: &Shape) -> bool {
    let are_unrelated = |a: &str, b: &str| !formats::includes(a, b) && !formats::includes(b, a);
    let any_pair = |own: Vec<&str>, others: Vec<&str>, test: &dyn Fn(&str, &str) -> bool| {
        own.iter().any(|a| others.iter().any(|b| test(a, b)))
    };
    any_pair(formats::of(one), formats::of(other), &are_unrelated)
        || any_pair(formats::patterns_of(one), formats::patterns_of(other), &|a, b| {
            patterns::in_both(a, b) == Ok(None)
        })
}
