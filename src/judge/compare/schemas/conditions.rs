//! How the conditions of two shapes differ: `if`, `not`, dependencies and `contains`.

use std::collections::HashMap;

use serde_json::Value;

use super::{BOUND, Comparer, Position, Reading};
use crate::judge::compare::normal_form::{Schemas, Shape};
use crate::util::json;
use crate::util::text::code;

/// How many conditions with another trigger are searched for one that covers a given one.
const MOST_TRIALS: usize = 16;
static NOTHING: Value = Value::Bool(false);

/// When `trigger` holds of a value, so must `demand`.
struct Condition<'a> {
    keyword: &'static str,
    trigger: Test<'a>,
    demand: Test<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Test<'a> {
    Has(&'a str),
    Fits(&'a Value),
    Misses(&'a Value),
}

fn conditions_of<'a>(shape: &Shape<'a>) -> Vec<Condition<'a>> {
    let mut all = Vec::new();
    let mut add = |keyword, trigger, demand| all.push(Condition { keyword, trigger, demand });
    for layer in shape.layers() {
        if let Some(refused) = layer.get("not") {
            add("not", Test::Fits(refused), Test::Fits(&NOTHING));
        }
        if let Some((test, then)) = layer.get("if").zip(layer.get("then")) {
            add("if", Test::Fits(test), Test::Fits(then));
        }
        if let Some((test, otherwise)) = layer.get("if").zip(layer.get("else")) {
            add("if", Test::Misses(test), Test::Fits(otherwise));
        }
        for keyword in ["dependentRequired", "dependentSchemas", "dependencies"] {
            for (name, needs) in json::members(&layer[keyword]).filter(|_| shape.kind == "object") {
                json::strings(needs)
                    .for_each(|other| add(keyword, Test::Has(name), Test::Has(other)));
                if !needs.is_array() {
                    add(keyword, Test::Has(name), Test::Fits(needs));
                }
            }
        }
    }
    all
}

/// `schema`, as it applies to a value of `shape`'s type.
fn part<'a>(shape: &Shape<'a>, kind: &str, schema: &'a Value) -> Schemas<'a> {
    shape.schemas(vec![schema]).of_kind(kind)
}

impl<'a> Comparer<'a> {
    pub(super) fn conditions(&mut self, old: &Shape<'a>, new: &Shape<'a>, at: &Position) {
        let (sender, receiver) = self.orient(old, new);
        let mut unmet = self.unmet_conditions(sender, receiver, at);
        let is_harmful = !unmet.is_empty();
        if !is_harmful && self.trials.is_empty() {
            unmet = self.unmet_conditions(receiver, sender, at);
        }
        let is_narrower = is_harmful == self.is_input();
        for condition in unmet {
            let what = match (condition.trigger, condition.demand, is_narrower) {
                (Test::Has(name), Test::Has(other), _) => {
                    let verb = if is_narrower { "now needs" } else { "no longer needs" };
                    format!("{verb} {} when it has {}", code(other), code(name))
                }
                (.., true) => format!("has a new or stricter `{}`", condition.keyword),
                (.., false) => format!("has lost or relaxed its `{}`", condition.keyword),
            };
            self.shift(at, BOUND, is_narrower, &what);
        }
    }

    /// The conditions of `asked` that a value of `given` may fail.
    fn unmet_conditions(
        &mut self,
        given: &Shape<'a>,
        asked: &Shape<'a>,
        at: &Position,
    ) -> Vec<Condition<'a>> {
        let own = conditions_of(given);
        let mut by_trigger = HashMap::<_, Vec<_>>::new();
        own.iter().for_each(|own| by_trigger.entry(own.trigger).or_default().push(own));
        let mut unmet = conditions_of(asked);
        unmet.retain(|condition| {
            let alike = by_trigger.get(&condition.trigger).map_or(&[][..], Vec::as_slice);
            let is_kept = alike.iter().any(|own| {
                self.is_same_test(own.trigger, condition.trigger)
                    && self.is_same_test(own.demand, condition.demand)
            });
            let others = own.iter().filter(|own| own.trigger != condition.trigger);
            let known = alike.iter().copied().chain(others.take(MOST_TRIALS));
            !is_kept && !self.meets(given, known, asked, condition, at)
        });
        let mut add = |keyword, schema| {
            unmet.push(Condition {
                keyword,
                trigger: Test::Fits(schema),
                demand: Test::Fits(schema),
            })
        };
        for &(keyword, union) in asked.unread_unions() {
            let mut own = given.unread_unions().iter();
            if !own.any(|(other, own)| *other == keyword && self.is_same(&[own], &[union])) {
                add(keyword, union);
            }
        }
        for &layer in asked.layers().iter().filter(|_| asked.kind == "array") {
            if layer.get("contains").is_some() && !self.contains(given, asked, layer) {
                add("contains", layer);
            }
        }
        unmet
    }

    fn is_same_test(&self, one: Test, other: Test) -> bool {
        match one {
            Test::Has(_) => one == other,
            Test::Fits(schema) | Test::Misses(schema) => {
                one == other && self.is_same(&[schema], &[schema])
            }
        }
    }

    /// Whether `given`, whose own conditions include `known`, meets a condition of `asked`.
    fn meets<'c>(
        &mut self,
        given: &Shape<'a>,
        known: impl Iterator<Item = &'c Condition<'a>>,
        asked: &Shape<'a>,
        condition: &Condition<'a>,
        at: &Position,
    ) -> bool
    where
        'a: 'c,
    {
        let opposite = match condition.trigger {
            Test::Has(name) if !self.may_hold(given, name, at) => return true,
            Test::Has(_) => None,
            Test::Fits(schema) => Some(Test::Misses(schema)),
            Test::Misses(schema) => Some(Test::Fits(schema)),
        };
        if opposite.is_some_and(|test| self.passes(vec![given.clone()], asked, test, at)) {
            return true;
        }
        let mut facts: Vec<_> = known
            .filter(|own| self.implies((asked, condition.trigger), (given, own.trigger)))
            .map(|own| own.demand)
            .collect();
        facts.extend(Some(condition.trigger).filter(|test| matches!(test, Test::Has(_))));
        let (mut schemas, mut names) = (Vec::new(), Vec::new());
        for fact in facts {
            match fact {
                Test::Has(name) => names.push(name),
                Test::Fits(schema) => schemas.push(schema),
                Test::Misses(_) => {}
            }
        }
        let mut shapes = given.and(schemas, &self.budget);
        shapes.iter_mut().for_each(|shape| shape.members.required.extend(&names));
        self.passes(shapes, asked, condition.demand, at)
    }

    /// Whether every value of `shapes` passes a test from the document of `asked`.
    fn passes(
        &mut self,
        shapes: Vec<Shape<'a>>,
        asked: &Shape<'a>,
        test: Test<'a>,
        at: &Position,
    ) -> bool {
        let Some(kind) = shapes.first().map(Shape::family) else { return true };
        match test {
            Test::Has(name) => shapes.iter().all(|shape| shape.members.required.contains(name)),
            Test::Fits(schema) => {
                let wanted = part(asked, kind, schema).shapes(&self.budget);
                let reading = if self.is_contract() { Reading::Sent } else { self.reading };
                self.trial(reading, |comparer| comparer.alternatives(shapes, wanted, at))
            }
            Test::Misses(schema) => {
                let refused = part(asked, kind, schema).shapes(&self.budget);
                shapes
                    .iter()
                    .all(|own| refused.iter().all(|other| self.are_apart(own, other, at, 0)))
            }
        }
    }

    /// Whether whatever passes the first test passes the second. Each comes with its own shape.
    fn implies(&mut self, first: (&Shape<'a>, Test<'a>), second: (&Shape<'a>, Test<'a>)) -> bool {
        let ((one, first), (other, second)) = (first, second);
        let kind = one.family();
        match (first, second) {
            (Test::Has(a), Test::Has(b)) => a == b,
            (Test::Fits(a), Test::Has(name)) => {
                let shapes = part(one, kind, a).shapes(&self.budget);
                shapes.iter().all(|shape| shape.members.required.contains(name))
            }
            (Test::Fits(a), Test::Fits(b)) => {
                self.fits(part(one, kind, a), part(other, kind, b), Reading::Literal)
            }
            (Test::Misses(a), Test::Misses(b)) => {
                self.fits(part(other, kind, b), part(one, kind, a), Reading::Literal)
            }
            _ => false,
        }
    }

    /// Whether every array of `given` meets the `contains` in `layer`, which belongs to `asked`.
    fn contains(&mut self, given: &Shape<'a>, asked: &Shape<'a>, layer: &'a Value) -> bool {
        let least = |layer: &Value| layer["minContains"].as_f64().unwrap_or(1.0);
        let most = |layer: &Value| layer["maxContains"].as_f64().unwrap_or(f64::INFINITY);
        let wanted = asked.schemas(vec![&layer["contains"]]);
        given.layers().iter().any(|own| {
            let Some(held) = own.get("contains").map(|held| given.schemas(vec![held])) else {
                return false;
            };
            least(own) >= least(layer)
                && most(own) <= most(layer)
                && self.fits(held.clone(), wanted.clone(), Reading::Literal)
                && (most(layer).is_infinite() || self.fits(wanted.clone(), held, Reading::Literal))
        })
    }
}
