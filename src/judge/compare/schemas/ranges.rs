//! A range of numbers or of lengths that no one variant takes, but several do between them.

use super::types::Family;
use super::{Comparer, Position};
use crate::judge::compare::normal_form::{Bound, Shape, spell};

/// The most variants that are pieced together.
const MOST_PIECES: usize = 32;

impl<'a> Comparer<'a> {
    /// Whether the variants and the listed values of `receivers` together take all of `sender`.
    pub(super) fn is_covered(
        &mut self,
        sender: &Shape<'a>,
        receivers: &Family<'_, 'a>,
        at: &Position,
    ) -> bool {
        let Some([min, max]) = sender.limits() else { return false };
        if receivers.open.len() > MOST_PIECES || receivers.open.len() < 2 && !receivers.has_listed()
        {
            return false;
        }
        let is_whole = sender.kind != "number";
        let mut pieces = Vec::new();
        for receiver in receivers.open.iter().filter(|own| is_whole || own.kind == "number") {
            let (old, new) = self.orient(sender, *receiver);
            if self.trial(self.reading, |comparer| comparer.shape_but_for_bounds(old, new, at)) {
                pieces.push((
                    *receiver,
                    receiver.bound(min, is_whole),
                    receiver.bound(max, is_whole),
                ));
            }
        }
        // A value that fits two variants of a `oneOf` is refused.
        let has_clash = receivers.open.iter().any(|one| {
            let mut rivals = receivers.open.iter().filter(|other| one.is_rival_of(other));
            rivals.any(|other| !self.are_apart(one, other, at, 0))
        });
        let (mut next, end) = (sender.bound(min, is_whole), sender.bound(max, is_whole));
        let mut used = 0;
        // `next` is the lowest value that is not yet known to be taken.
        while !has_clash && used <= 2 * MOST_PIECES {
            let reaching = pieces.iter().filter(|(_, start, _)| *start <= next);
            let furthest =
                reaching.map(|(.., stop)| *stop).reduce(|a, b| if b < a { b } else { a });
            let is_listed = || {
                sender.family() == "number" && !next.1 && receivers.takes(&spell(&next.0.into()))
            };
            let stop = match furthest.filter(|stop| after(*stop, is_whole) > next) {
                Some(stop) => stop,
                None if next.0.is_finite() && is_listed() => (-next.0, false),
                None => return false,
            };
            used += 1;
            if stop <= end {
                return used > 1;
            }
            next = after(stop, is_whole);
        }
        false
    }
}

/// The lower bound of what lies beyond an upper bound.
fn after((negated, is_open): Bound, is_whole: bool) -> Bound {
    if is_whole { (1.0 - negated, false) } else { (-negated, !is_open) }
}
