//! How the values that two schemas accept differ.
//!
//! Every value that the sender's schema allows must fit the receiver's. Where that cannot be shown,
//! the change is breaking. The one assumption is that nobody sends a property that a model's schema
//! neither declares nor invites.

mod conditions;
mod constraints;
mod containers;
mod formats;
mod notes;
mod overlap;
mod ranges;
pub mod renames;
#[cfg(test)]
mod tests;
mod types;
mod variants;

use std::collections::{HashMap, HashSet, VecDeque};

use serde_json::Value;

use super::normal_form::{Budget, Schemas, Shape};
use crate::model::change::ChangeKind;
use crate::model::schema::{self, Document};
use crate::util::text::code;

/// Ends the detail of a change to a field's type, if the field is no longer required either.
pub const OR_ABSENT: &str = ", and may be absent";

const BASE_STEPS: usize = 300_000;
const STEPS_FOR_EACH_SCHEMA: usize = 400;
const DEEPEST_TRIAL: usize = 48;

/// Input breaks callers when it narrows, and output breaks readers when it widens.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    Input,
    Output,
}

pub struct Difference {
    pub kind: ChangeKind,
    pub is_breaking: bool,
    pub detail: String,
    pub pointer: String,
}

/// The kinds of change for an aspect of a schema that allows less, and more.
type Aspect = (ChangeKind, ChangeKind);
const TYPE: Aspect = (ChangeKind::TypeNarrowed, ChangeKind::TypeWidened);
const ENUM: Aspect = (ChangeKind::EnumNarrowed, ChangeKind::EnumWidened);
const BOUND: Aspect = (ChangeKind::BoundNarrowed, ChangeKind::BoundWidened);
const OUTPUT: Aspect = (ChangeKind::OutputNarrowed, ChangeKind::OutputWidened);

/// What counts as a break.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Reading {
    /// A value that is sent and refused, or a property that is gone.
    Contract(Side),
    /// A value that is sent under the first schema and refused by the second.
    Sent,
    /// Any value that fits the first schema and not the second. For the tests of `if` and `not`.
    Literal,
}

/// Two lists of schemas by their addresses, and how they are read.
type Pairing = (Reading, [Vec<*const Value>; 2]);

struct Comparer<'a> {
    reading: Reading,
    budget: Budget,
    /// The references that do not mean the same in both documents.
    changed_references: HashSet<&'a str>,
    /// Breadth first, so that a shared definition is reported once, where it is nearest.
    pending: VecDeque<(Schemas<'a>, Schemas<'a>, Position)>,
    seen: HashSet<Pairing>,
    found: Vec<Difference>,
    /// A trial asks only whether anything breaks. This holds the answer so far of each open one.
    trials: Vec<bool>,
    verdicts: HashMap<Pairing, bool>,
}

/// Where in the value a comparison stands.
#[derive(Clone, Default)]
struct Position {
    pointer: String,
}

impl Position {
    fn below(&self, step: &str) -> Self {
        Self { pointer: format!("{}{step}", self.pointer) }
    }

    fn is_root(&self) -> bool {
        self.pointer.is_empty()
    }
}

impl<'a> Comparer<'a> {
    /// Whether the old schema is the sender's.
    fn is_input(&self) -> bool {
        self.reading != Reading::Contract(Side::Output)
    }

    fn is_contract(&self) -> bool {
        matches!(self.reading, Reading::Contract(_))
    }

    /// Turns the old and the new into the sender and the receiver, or back.
    fn orient<T>(&self, first: T, second: T) -> (T, T) {
        if self.is_input() { (first, second) } else { (second, first) }
    }

    fn report(&mut self, at: &Position, kind: ChangeKind, what: &str) {
        self.report_as(at, kind, kind.is_breaking(), what);
    }

    fn report_as(&mut self, at: &Position, kind: ChangeKind, is_breaking: bool, what: &str) {
        if let Some(fits) = self.trials.last_mut() {
            *fits &= !is_breaking;
            return;
        } else if self.budget.is_spent() {
            return;
        }
        let (field, prefix, whole) = if self.is_input() {
            ("inputSchema", "", "The input")
        } else {
            ("outputSchema", "Output ", "The output")
        };
        let path = schema::path_of(&at.pointer);
        let detail = if path.is_empty() {
            format!("{whole} {what}")
        } else {
            format!("{prefix}{} {what}", code(&path))
        };
        let pointer = format!("/{field}{}", at.pointer);
        self.found.push(Difference { kind, is_breaking, detail, pointer });
    }

    /// Reports that `aspect` now allows less, or more.
    fn shift(&mut self, at: &Position, aspect: Aspect, is_narrower: bool, what: &str) {
        let (narrowed, widened) = if self.is_input() { aspect } else { OUTPUT };
        self.report(at, if is_narrower { narrowed } else { widened }, what);
    }

    /// Whether `compare` finds no break. It reports nothing.
    fn trial(&mut self, reading: Reading, compare: impl FnOnce(&mut Self)) -> bool {
        if self.trials.len() >= DEEPEST_TRIAL || !self.budget.spend(1) {
            // A trial of the contract only picks a variant, which is then compared in full.
            return matches!(reading, Reading::Contract(_));
        }
        let outer = std::mem::replace(&mut self.reading, reading);
        self.trials.push(true);
        compare(self);
        self.reading = outer;
        self.trials.pop() == Some(true)
    }

    /// Whether `receiver` takes what `sender` allows.
    fn fits(&mut self, sender: Schemas<'a>, receiver: Schemas<'a>, reading: Reading) -> bool {
        let at = Position::default().below("/part");
        self.trial(reading, |comparer| comparer.value(sender, receiver, &at))
    }

    fn is_same(&self, old: &[&Value], new: &[&Value]) -> bool {
        let has_changed = |schema: &&Value| {
            schema::references(schema).iter().any(|name| self.changed_references.contains(name))
        };
        old == new && (self.changed_references.is_empty() || !old.iter().any(has_changed))
    }

    /// Compares the schemas of one value: at once in a trial, and otherwise in its turn.
    fn value(&mut self, old: Schemas<'a>, new: Schemas<'a>, at: &Position) {
        if self.trials.last() == Some(&false)
            || !self.budget.spend(1 + at.pointer.len() / 64)
            || self.is_same(&old.all, &new.all)
        {
            return;
        }
        let addresses = |own: &Schemas| own.all.iter().copied().map(std::ptr::from_ref).collect();
        let pairing = (self.reading, [addresses(&old), addresses(&new)]);
        if self.trials.is_empty() {
            if self.seen.insert(pairing) {
                self.pending.push_back((old, new, at.clone()));
            }
            return;
        }
        if !self.verdicts.contains_key(&pairing) {
            // A schema that holds itself fits if all the rest of it does.
            self.verdicts.insert(pairing.clone(), true);
            let fits = self.trial(self.reading, |comparer| comparer.expand(&old, &new, at));
            self.verdicts.insert(pairing.clone(), fits);
        }
        if let Some(fits) = self.trials.last_mut() {
            *fits &= self.verdicts[&pairing];
        }
    }

    fn expand(&mut self, old: &Schemas<'a>, new: &Schemas<'a>, at: &Position) {
        // Whatever takes the place of a broken schema breaks nothing.
        if self.is_contract() && old.is_broken(&self.budget) {
            return;
        }
        let (before, after) = (old.shapes(&self.budget), new.shapes(&self.budget));
        if self.trials.is_empty() && !before.is_empty() && !after.is_empty() {
            self.notes((old, &before), (new, &after), at);
        }
        self.alternatives(before, after, at);
    }

    /// Compares two shapes of one family, neither of which lists its values.
    fn shape(&mut self, old: &Shape<'a>, new: &Shape<'a>, at: &Position) {
        if !self.budget.spend(old.layers().len() + new.layers().len() + 1) {
            return;
        }
        self.bounds(old, new, at);
        self.shape_but_for_bounds(old, new, at);
    }

    fn shape_but_for_bounds(&mut self, old: &Shape<'a>, new: &Shape<'a>, at: &Position) {
        self.constraints(old, new, at);
        match old.kind {
            "object" => self.object(old, new, at),
            "array" => self.array(old, new, at),
            _ => {}
        }
        self.conditions(old, new, at);
    }
}

/// The references whose targets differ, or lead to one that does.
fn changed_references<'a>(old: &Document<'a>, new: &Document<'a>) -> HashSet<&'a str> {
    let names: HashSet<_> = schema::references(old.root).into_iter().collect();
    let (mut pending, mut users) = (Vec::new(), HashMap::<_, Vec<_>>::new());
    for name in names {
        let [before, after] = [old, new].map(|own| own.resolve(name).map(|(_, target)| target));
        if before != after {
            pending.push(name);
        } else if let Some(target) = before {
            for inner in schema::references(target) {
                users.entry(inner).or_default().push(name);
            }
        }
    }
    let mut changed = HashSet::new();
    while let Some(name) = pending.pop() {
        changed.insert(name);
        pending.extend(users.remove(name).unwrap_or_default());
    }
    changed
}

pub fn compare(old: &Value, new: &Value, side: Side) -> Vec<Difference> {
    if old == new {
        return Vec::new();
    }
    let (old, new) = (Document::new(old), Document::new(new));
    let steps = BASE_STEPS + STEPS_FOR_EACH_SCHEMA * (old.nodes.len() + new.nodes.len());
    let mut comparer = Comparer {
        reading: Reading::Contract(side),
        budget: Budget::new(steps),
        changed_references: changed_references(&old, &new),
        pending: VecDeque::new(),
        seen: HashSet::new(),
        found: Vec::new(),
        trials: Vec::new(),
        verdicts: HashMap::new(),
    };
    let [before, after] = [&old, &new].map(|document| {
        let root = Schemas { document, all: vec![document.root] };
        // Arguments are an object, whether or not the schema says so.
        if side == Side::Input { root.of_kind("object") } else { root }
    });
    let root = Position::default();
    comparer.value(before, after, &root);
    while let Some((before, after, at)) = comparer.pending.pop_front() {
        comparer.expand(&before, &after, &at);
    }
    if comparer.budget.is_spent() {
        comparer.budget = Budget::new(1);
        comparer.shift(
            &root,
            BOUND,
            side == Side::Input,
            "has changed, and is too intricate to compare",
        );
    }
    join_null_and_absent(&mut comparer.found);
    let mut told = HashSet::new();
    comparer.found.retain(|own| told.insert((own.detail.clone(), own.is_breaking)));
    comparer.found
}

/// A field that is made optional may now be null and may be absent. That is one change.
fn join_null_and_absent(found: &mut Vec<Difference>) {
    const ABSENT: &str = " is no longer required";
    let is_widened = |own: &Difference| own.kind == ChangeKind::OutputWidened;
    let is_absent = |own: &Difference| is_widened(own) && own.detail.ends_with(ABSENT);
    let mut absent: HashSet<_> =
        found.iter().filter(|own| is_absent(own)).map(|own| own.pointer.clone()).collect();
    for own in found.iter_mut().filter(|own| is_widened(own) && !is_absent(own)) {
        if absent.remove(&own.pointer) {
            own.detail += OR_ABSENT;
        }
    }
    found.retain(|own| !is_absent(own) || absent.contains(&own.pointer));
}
