//! How the properties of two objects differ, and the items of two arrays.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::renames::{self, Named};
use super::types::Family;
use super::{BOUND, Comparer, Position, Reading};
use crate::judge::compare::normal_form::{Members, Schemas, Shape};
use crate::judge::compare::patterns;
use crate::model::change::ChangeKind;
use crate::util::json;
use crate::util::text::code;

/// Each renamed property's new name, by its old one.
type Renames<'a> = HashMap<&'a str, &'a str>;

fn place(at: &Position, name: &str) -> Position {
    at.below(&json::child("/properties", name))
}

/// Whether the schemas say what a value must be, and not just whether there may be one.
fn is_typed(schemas: &Schemas) -> bool {
    schemas.all.iter().any(|schema| json::members(schema).next().is_some())
        && !schemas.all.contains(&&Value::Bool(false))
}

impl<'a> Comparer<'a> {
    pub(super) fn array(&mut self, old: &Shape<'a>, new: &Shape<'a>, at: &Position) {
        let most = |shape: &Shape| -shape.bound("maxItems", true).0;
        let length = most(old).min(most(new));
        // The index after the tuples stands for all the rest.
        let indices = 0..=old.tuple_length().max(new.tuple_length());
        for index in indices.take_while(|index| (*index as f64) < length) {
            self.value(old.item(index), new.item(index), &at.below("/items"));
        }
    }

    pub(super) fn object(&mut self, old: &Shape<'a>, new: &Shape<'a>, at: &Position) {
        let renames = self.properties(old, new, at);
        self.required(&old.members, &new.members, &renames, at);
        self.other_properties(old, new, at);
        self.pattern_properties(old, new, at);
        self.property_names(old, new, at);
    }

    /// Whether any key at all is meant to be given. A tool without parameters means no such thing.
    fn is_dictionary(&self, shape: &Shape, at: &Position) -> bool {
        self.reading == Reading::Literal || !at.is_root() && shape.is_free_form()
    }

    /// Whether a value of `shape` is expected to hold properties that it does not declare.
    fn invites_others(&self, shape: &Shape, at: &Position) -> bool {
        !shape.is_closed() && (self.is_dictionary(shape, at) || !shape.rest().all.is_empty())
    }

    /// Whether a value of `shape` may hold the property `name`.
    pub(super) fn may_hold(&self, shape: &Shape, name: &str, at: &Position) -> bool {
        shape.members.names(name)
            || self.is_dictionary(shape, at)
            || is_typed(&shape.property(name))
    }

    fn properties(&mut self, old: &Shape<'a>, new: &Shape<'a>, at: &Position) -> Renames<'a> {
        use ChangeKind::*;
        let (before, after) = (&old.members, &new.members);
        let is_input = self.is_input();
        let (added, removed, renamed) = if is_input {
            (ParameterAdded, ParameterRemoved, ParameterRenamed)
        } else {
            (OutputAdded, OutputRemoved, OutputRenamed)
        };
        let may_drop = !self.is_contract() || is_input && self.is_dictionary(new, at);
        let renames = if may_drop || !self.trials.is_empty() {
            Renames::new()
        } else {
            renames_of(before, after)
        };
        for &name in before.declared.keys() {
            if may_drop || after.declared.contains_key(name) {
                self.value(old.property(name), new.property(name), &place(at, name));
            } else if let Some(other) = renames.get(name) {
                self.report(&place(at, other), renamed, &format!("was named {}", code(name)));
                self.value(old.property(name), new.property(other), &place(at, other));
            } else {
                self.report(&place(at, name), removed, "is gone");
            }
        }
        let taken: HashSet<_> = renames.values().collect();
        let is_new = |name: &&&str| !before.declared.contains_key(**name) && !taken.contains(*name);
        for &name in after.declared.keys().filter(is_new) {
            if !is_input || !after.always_required.contains(name) {
                self.report(&place(at, name), added, "is new");
            }
            let was_covered =
                if is_input { self.may_hold(old, name, at) } else { is_typed(&old.property(name)) };
            if was_covered {
                self.value(old.property(name), new.property(name), &place(at, name));
            }
        }
        let is_undeclared =
            |name: &&&str| [before, after].iter().all(|own| !own.declared.contains_key(**name));
        for name in before.required.iter().filter(|_| is_input).filter(is_undeclared) {
            self.value(old.property(name), new.property(name), &place(at, name));
        }
        renames
    }

    fn required(
        &mut self,
        old: &Members<'a>,
        new: &Members<'a>,
        renames: &Renames<'a>,
        at: &Position,
    ) {
        // A property that is gone has been reported as that.
        let is_gone =
            |name: &str| old.declared.contains_key(name) && !new.declared.contains_key(name);
        let carry = |names: &BTreeSet<&'a str>| -> BTreeSet<&'a str> {
            names.iter().map(|name| *renames.get(name).unwrap_or(name)).collect()
        };
        let (was_required, was_always) = (carry(&old.required), carry(&old.always_required));
        if self.is_input() {
            for name in new.required.difference(&was_required) {
                if new.always_required.contains(name) {
                    self.report(&place(at, name), ChangeKind::NewlyRequired, "is now required");
                } else {
                    self.shift(
                        at,
                        BOUND,
                        true,
                        &format!("now needs {}", spell_sets(&new.alternatives)),
                    );
                }
            }
            for name in was_always.difference(&new.always_required).filter(|name| !is_gone(name)) {
                self.report(
                    &place(at, name),
                    ChangeKind::NoLongerRequired,
                    "is no longer required",
                );
            }
        } else {
            for name in was_required.difference(&new.required).filter(|name| !is_gone(name)) {
                if was_always.contains(name) {
                    self.shift(&place(at, name), BOUND, false, "is no longer required");
                } else {
                    self.shift(
                        at,
                        BOUND,
                        false,
                        &format!("no longer needs {}", spell_sets(&old.alternatives)),
                    );
                }
            }
        }
    }

    fn other_properties(&mut self, old: &Shape<'a>, new: &Shape<'a>, at: &Position) {
        let was_inviting = self.invites_others(old, at);
        if self.is_input() && new.is_closed() && !old.is_closed() {
            let what = "now refuses properties that it does not declare";
            self.report_as(at, ChangeKind::ExtraPropertiesRefused, was_inviting, what);
        } else if was_inviting && (self.is_input() || self.invites_others(new, at)) {
            self.value(old.rest(), new.rest(), &at.below("/properties/*"));
        }
    }

    fn pattern_properties(&mut self, old: &Shape<'a>, new: &Shape<'a>, at: &Position) {
        let (sender, receiver) = self.orient(old, new);
        let [sent, received] = [sender, receiver].map(|shape| {
            let mut all = BTreeMap::<&str, Vec<_>>::new();
            for (pattern, schema) in
                shape.get("patternProperties").into_iter().flat_map(json::members)
            {
                all.entry(pattern).or_default().push(schema);
            }
            all
        });
        if !self.budget.spend(100 * sent.len() * received.len()) {
            return;
        }
        let includes = |wide: &str, narrow: &str| {
            wide == narrow || patterns::only_in(narrow, wide) == Ok(None)
        };
        let mut pairs = Vec::new();
        for (&pattern, schemas) in &sent {
            let meets = |other: &str| {
                other == pattern
                    || !sent.contains_key(other) && patterns::in_both(pattern, other) != Ok(None)
            };
            let met = received.iter().filter(|(other, _)| meets(other));
            let mut asked: Vec<_> = met.flat_map(|(_, schemas)| schemas).copied().collect();
            let is_covered = received.keys().any(|other| includes(other, pattern));
            if !is_covered && (self.is_input() || !receiver.is_closed()) {
                asked.extend(receiver.rest().all);
            }
            pairs.push((sender.schemas(schemas.clone()), receiver.schemas(asked)));
        }
        for (pattern, schemas) in received.iter().filter(|_| self.invites_others(sender, at)) {
            if !sent.keys().any(|own| includes(own, pattern)) {
                pairs.push((sender.rest(), receiver.schemas(schemas.clone())));
            }
        }
        for (sent, received) in pairs {
            let (before, after) = self.orient(sent, received);
            self.value(before, after, &at.below("/properties/*"));
        }
    }

    fn property_names(&mut self, old: &Shape<'a>, new: &Shape<'a>, at: &Position) {
        let names = |shape: &Shape<'a>| shape.schemas(shape.get("propertyNames")).of_kind("string");
        if self.is_same(&names(old).all, &names(new).all) {
            return;
        }
        let (sender, receiver) = self.orient(old, new);
        if !self.invites_others(sender, at) && sender.get("patternProperties").is_empty() {
            let shapes = names(receiver).shapes(&self.budget);
            let allowed = Family::new(&shapes, "string");
            let mut own = sender.members.declared.keys().chain(&sender.members.required);
            if own.all(|name| allowed.takes(&Value::from(*name).to_string())) {
                return;
            }
        }
        self.value(names(old), names(new), &at.below("/properties/(keys)"));
    }
}

fn renames_of<'a>(old: &Members<'a>, new: &Members<'a>) -> Renames<'a> {
    let only_in = |own: &Members<'a>, other: &Members<'a>| -> Vec<Named<'a>> {
        let unshared = own.declared.iter().filter(|(name, _)| !other.declared.contains_key(*name));
        unshared
            .filter_map(|(name, schemas)| Some(Named::property(name, schemas.first()?)))
            .collect()
    };
    renames::pair(&only_in(old, new), &only_in(new, old))
}

/// Such as "`id`, or `owner` and `name`".
fn spell_sets(sets: &[BTreeSet<&str>]) -> String {
    const SHOWN: usize = 5;
    let spell = |set: &BTreeSet<&str>| {
        set.iter().take(SHOWN).map(|name| code(name)).collect::<Vec<_>>().join(" and ")
    };
    let mut spelt: Vec<_> =
        sets.iter().filter(|set| !set.is_empty()).take(SHOWN).map(spell).collect();
    if sets.len() > spelt.len() {
        spelt.push("another variant".into());
    }
    spelt.join(", or ")
}
