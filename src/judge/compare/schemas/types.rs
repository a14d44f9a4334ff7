//! How the types of two schemas differ, and the values that they list.

use std::collections::{BTreeMap, BTreeSet};

use super::{Comparer, ENUM, Position, TYPE};
use crate::judge::compare::normal_form::{FAMILIES, Shape};
use crate::util::secrets::REDACTED;
use crate::util::text::some_of;

/// The shapes of one family on one side.
pub(super) struct Family<'s, 'a> {
    /// Those that do not list their values.
    pub open: Vec<&'s Shape<'a>>,
    listed: BTreeMap<&'s str, Vec<&'s Shape<'a>>>,
}

impl<'s, 'a> Family<'s, 'a> {
    pub fn new(shapes: &'s [Shape<'a>], name: &str) -> Self {
        let mut family = Self { open: Vec::new(), listed: BTreeMap::new() };
        for shape in shapes.iter().filter(|shape| shape.family() == name) {
            family.open.extend(shape.choices.is_none().then_some(shape));
            for choice in shape.choices.iter().flatten() {
                family.listed.entry(choice).or_default().push(shape);
            }
        }
        family
    }

    fn is_empty(&self) -> bool {
        self.open.is_empty() && self.listed.is_empty()
    }

    pub fn has_listed(&self) -> bool {
        !self.listed.is_empty()
    }

    pub fn takes(&self, choice: &str) -> bool {
        let candidates = self.listed.get(choice).into_iter().flatten().chain(&self.open);
        Shape::accept_together(candidates.copied().filter(|shape| shape.admits(choice)).collect())
    }

    /// Whether it takes a type that `other` does not.
    fn exceeds(&self, other: &Self) -> bool {
        let has = |family: &Self, kind| family.open.iter().any(|shape| shape.kind == kind);
        !self.is_empty() && other.is_empty()
            || has(self, "number") && has(other, "integer") && !has(other, "number")
    }
}

impl<'a> Comparer<'a> {
    pub(super) fn alternatives(
        &mut self,
        mut old: Vec<Shape<'a>>,
        mut new: Vec<Shape<'a>>,
        at: &Position,
    ) {
        list_short_ranges(&mut old, &new);
        list_short_ranges(&mut new, &old);
        let families = FAMILIES.map(|name| (Family::new(&old, name), Family::new(&new, name)));
        let has_lost = families.iter().any(|(before, after)| before.exceeds(after));
        let has_gained = families.iter().any(|(before, after)| after.exceeds(before));
        if has_lost || has_gained {
            let what = format!("was {}, and is now {}", type_names(&old), type_names(&new));
            self.shift(at, TYPE, has_lost && (!has_gained || self.is_input()), &what);
        }
        for (before, after) in families.iter().filter(|(a, b)| !a.is_empty() && !b.is_empty()) {
            self.listed_values(before, after, at);
            match (before.open.is_empty(), after.open.is_empty()) {
                (false, false) => {
                    let (senders, receivers) = self.orient(before, after);
                    let mut rest = senders.open.clone();
                    rest.retain(|sender| !self.is_covered(sender, receivers, at));
                    let (old, new) = self.orient(&rest, &receivers.open);
                    if !rest.is_empty() {
                        self.variants(old, new, at);
                    }
                }
                (false, true) => {
                    let what = format!("now allows only {}", some_of(after.listed.keys(), 5));
                    self.shift(at, ENUM, true, &what);
                }
                (true, false) => {
                    self.shift(at, ENUM, false, "is no longer limited to a list of values")
                }
                (true, true) => {}
            }
        }
    }

    fn listed_values(&mut self, old: &Family, new: &Family, at: &Position) {
        let choices: BTreeSet<_> = old.listed.keys().chain(new.listed.keys()).collect();
        // What a snapshot's secret was is not known.
        if choices.iter().any(|choice| choice.contains(REDACTED))
            || !self.budget.spend(choices.len() * (old.open.len() + new.open.len()) / 8)
        {
            return;
        }
        let (mut lost, mut gained) = (Vec::new(), Vec::new());
        for choice in choices {
            match (old.takes(choice), new.takes(choice)) {
                (true, false) => lost.push(choice),
                (false, true) => gained.push(choice),
                _ => {}
            }
        }
        if !lost.is_empty() {
            self.shift(at, ENUM, true, &format!("no longer allows {}", some_of(lost, 5)));
        }
        if !gained.is_empty() {
            self.shift(at, ENUM, false, &format!("now also allows {}", some_of(gained, 5)));
        }
    }
}

/// A range of integers is a list by another spelling, where the other side has as long a list.
fn list_short_ranges(shapes: &mut [Shape], others: &[Shape]) {
    let numbers = others.iter().filter(|shape| shape.family() == "number");
    let listed: usize = numbers.filter_map(|shape| Some(shape.choices.as_ref()?.len())).sum();
    let ranges = shapes.iter().filter(|shape| shape.kind == "integer" && shape.choices.is_none());
    if let Some(most) = listed.checked_div(ranges.count()).filter(|most| *most > 0) {
        // `multipleOf` may leave only a few of a longer range.
        shapes.iter_mut().for_each(|shape| shape.list_integers(10 * most));
    }
}

fn type_names(shapes: &[Shape]) -> String {
    let kinds: BTreeSet<_> = shapes.iter().map(|shape| shape.kind).collect();
    if kinds.is_empty() {
        "nothing".into()
    } else if FAMILIES.iter().all(|family| kinds.contains(family)) {
        "any".into()
    } else {
        Vec::from_iter(kinds).join(" or ")
    }
}
