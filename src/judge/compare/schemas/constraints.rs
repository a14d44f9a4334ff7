//! How the bounds, patterns and formats of two shapes differ.

use serde_json::Value;

use super::{BOUND, Comparer, Position, formats};
use crate::judge::compare::normal_form::{Bound, Shape};
use crate::judge::compare::patterns;
use crate::util::text::code;

/// Something that one shape asks for and another does not promise.
struct Demand {
    /// As JSON.
    value: String,
    /// A string that the other shape allows, and this refuses.
    example: Option<String>,
}

impl Demand {
    fn of(value: impl Into<Value>) -> Self {
        Self { value: value.into().to_string(), example: None }
    }
}

/// The first demand of the second shape that the first does not meet.
type Unmet = fn(&Shape, &Shape) -> Option<Demand>;

impl<'a> Comparer<'a> {
    pub(super) fn bounds(&mut self, old: &Shape<'a>, new: &Shape<'a>, at: &Position) {
        let (sender, receiver) = self.orient(old, new);
        let is_whole = sender.kind == "integer";
        for keyword in old.limits().into_iter().flatten() {
            let (before, after) = (old.bound(keyword, is_whole), new.bound(keyword, is_whole));
            let asked = receiver.bound(keyword, is_whole);
            let was_implied = asked > sender.bound(keyword, is_whole)
                && formats::implied_bound(sender, keyword).is_some_and(|implied| implied >= asked);
            if before != after && !was_implied {
                let [was, is] = [before, after].map(|bound| spell_bound(keyword, bound));
                self.shift(at, BOUND, after > before, &format!("has {keyword} {is}; it was {was}"));
            }
        }
    }

    pub(super) fn constraints(&mut self, old: &Shape<'a>, new: &Shape<'a>, at: &Position) {
        let rules: &[(&str, Unmet)] = match old.family() {
            "number" => &[("multipleOf", unmet_multiple)],
            "string" => &[("pattern", unmet_pattern), ("format", unmet_format)],
            "array" => &[("uniqueItems", unmet_uniqueness)],
            _ => &[],
        };
        for (keyword, unmet) in rules {
            if self.budget.spend(old.get(keyword).len() * new.get(keyword).len()) {
                self.rule(old, new, keyword, *unmet, at);
            }
        }
    }

    /// Reports a rule once. If it allows both less and more, the harmful half counts.
    fn rule(&mut self, old: &Shape, new: &Shape, keyword: &str, unmet: Unmet, at: &Position) {
        let (sender, receiver) = self.orient(old, new);
        let harmful = unmet(sender, receiver).map(|demand| (true, demand));
        let harmless = || self.trials.is_empty().then(|| unmet(receiver, sender)).flatten();
        let Some((is_harmful, demand)) = harmful.or_else(|| Some((false, harmless()?))) else {
            return;
        };
        let is_narrower = is_harmful == self.is_input();
        let kept = new.get(keyword).into_iter().find(|value| **value != false);
        let mut what = match kept.filter(|value| !old.get(keyword).contains(value)) {
            _ if is_narrower => format!("now has {keyword} {}", code(&demand.value)),
            Some(value) => format!("now has {keyword} {}", code(&value.to_string())),
            None => format!("no longer has {keyword} {}", code(&demand.value)),
        };
        if let Some(example) = demand.example.filter(|_| is_harmful && kept.is_some()) {
            let verb = if is_narrower { "no longer matches" } else { "also matches" };
            what += &format!(", which {verb} {}", code(&Value::from(example).to_string()));
        }
        self.shift(at, BOUND, is_narrower, &what);
    }
}

fn spell_bound(keyword: &str, (edge, is_open): Bound) -> String {
    if edge.is_infinite() {
        return "none".into();
    }
    let edge = if keyword.starts_with("min") { edge } else { -edge };
    format!("{}{}", edge + 0.0, if is_open { " (exclusive)" } else { "" })
}

fn unmet_multiple(given: &Shape, asked: &Shape) -> Option<Demand> {
    let steps = given.get("multipleOf").into_iter().filter_map(Value::as_f64);
    let steps: Vec<_> = steps.chain((given.kind == "integer").then_some(1.0)).collect();
    let divides = |step: f64, own: f64| {
        let times = own / step;
        times.round() >= 1.0 && (times - times.round()).abs() < 1e-9
    };
    let is_met = |step: f64| steps.iter().any(|own| divides(step, *own));
    let unmet = asked.get("multipleOf").into_iter().find(|step| !step.as_f64().is_none_or(is_met));
    unmet.cloned().map(Demand::of)
}

fn unmet_uniqueness(given: &Shape, asked: &Shape) -> Option<Demand> {
    let is_unique = |shape: &Shape| shape.get("uniqueItems").contains(&&Value::Bool(true));
    (is_unique(asked) && !is_unique(given)).then(|| Demand::of(true))
}

fn unmet_format(given: &Shape, asked: &Shape) -> Option<Demand> {
    let is_met = |format: &str| {
        formats::of(given).iter().any(|own| formats::includes(format, own))
            || formats::patterns_of(given).iter().any(|own| formats::is_spelt_by(format, own))
    };
    formats::of(asked).into_iter().find(|format| !is_met(format)).map(Demand::of)
}

fn unmet_pattern(given: &Shape, asked: &Shape) -> Option<Demand> {
    let own = formats::patterns_of(given);
    formats::patterns_of(asked).into_iter().filter(|pattern| !own.contains(pattern)).find_map(
        |pattern| {
            // No pattern is the same as the empty one.
            let outcomes = own.iter().chain(own.is_empty().then_some(&""));
            let outcomes: Vec<_> = outcomes.map(|own| patterns::only_in(own, pattern)).collect();
            if outcomes.contains(&Ok(None)) {
                return None;
            }
            let example = outcomes.into_iter().find_map(|outcome| outcome.ok().flatten());
            // Two spellings of one format can differ for real, as when one stops taking time zones.
            let only_spells = |format: &&str| {
                formats::is_spelt_by(format, pattern)
                    && (example.is_none()
                        || !own.iter().any(|own| formats::is_spelt_by(format, own)))
            };
            let is_met = formats::of(given).iter().any(only_spells);
            let example = example.filter(|_| own.len() == 1);
            (!is_met).then(|| Demand { example, ..Demand::of(pattern) })
        },
    )
}
