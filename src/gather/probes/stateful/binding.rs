//! Chooses a call's values from what earlier recipes have made.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::leaves::{self, Leaf};
use super::paths;
use super::recipe::{Kind, Product, Recipe, makers, with_needs};
use crate::classify::operation::Operation;
use crate::gather::probes::pool::singulars;
use crate::gather::probes::sweep::values;
use crate::gather::sandbox::samples::WORD;
use crate::model::scenario::{Saved, Step};
use crate::util::data::stores::*;
use crate::util::text::{among, any_among, has_word, words};

/// The fit of the value that the schema gave. A better one replaces it, and a worse one is tried after a refusal.
const AS_IT_IS: u32 = 65;

pub struct Binder<'b, 'a> {
    pub recipe: &'b Recipe<'a>,
    pub earlier: &'b [Recipe<'a>],
    /// A value for each name that a step may use.
    pub saved: Saved,
}

impl Binder<'_, '_> {
    pub fn is_valid(&self, arguments: &Value) -> bool {
        let validator = &self.recipe.plan.validator;
        let filled = Step::new("", arguments).arguments_for(Some(validator), &self.saved);
        filled.is_some_and(|filled| validator.is_valid(&filled))
    }

    /// The arguments to try first: with the optional text that a record may have, and then without.
    pub fn first_tries(&self) -> Vec<Value> {
        let Recipe { plan, operation, .. } = self.recipe;
        let is_switch = |name: &str| {
            any_among(&words(name), CONFIRMATIONS) || among(&words(name).concat(), DRY_RUNS)
        };
        let required =
            values::with(plan, values::required(plan), |own| !own.is_given && is_switch(own.name));
        let required = self.bind(required, &Value::Null);
        let has_text =
            leaves::of(plan, &required).iter().any(|leaf| leaf.is_text() && !leaf.is_lookup());
        let most = match operation {
            Operation::Create => usize::MAX,
            Operation::Update | Operation::Append => usize::from(!has_text),
            _ => 0,
        };
        let names: Vec<_> = self.optional_texts(&required).into_iter().take(most).collect();
        vec![self.add(&required, &names), required]
    }

    /// The names of the optional parameters that take free text or a title.
    pub fn optional_texts(&self, arguments: &Value) -> Vec<String> {
        let is_text = |name: &&String| {
            singulars(name).iter().all(|word| {
                among(word, TEXTS)
                    || among(word, "new title name")
                    || self.recipe.subject.contains(word)
            })
        };
        let absent =
            values::members(&self.recipe.plan, arguments).into_iter().filter(|own| !own.is_given);
        absent.map(|own| own.name).filter(is_text).cloned().collect()
    }

    /// `arguments` with these optional parameters too.
    pub fn add(&self, arguments: &Value, names: &[String]) -> Value {
        let filled = Step::new("", arguments)
            .arguments_for(Some(&self.recipe.plan.validator), &self.saved)
            .unwrap_or_default();
        let more = values::with(&self.recipe.plan, filled.clone(), |own| {
            !own.is_given && names.contains(own.name)
        });
        self.as_written(more, &filled, arguments)
    }

    /// `changed`, which was made from `filled`, as a step writes it. `written` is how one wrote `filled`.
    pub fn as_written(&self, changed: Value, filled: &Value, written: &Value) -> Value {
        let kept = leaves::of(&self.recipe.plan, written)
            .into_iter()
            .filter(|leaf| changed.pointer(&leaf.pointer) == filled.pointer(&leaf.pointer));
        let arguments =
            kept.fold(changed.clone(), |own, leaf| leaves::with(&own, &leaf.pointer, leaf.value));
        self.bind(arguments, written)
    }

    /// `arguments` with the best choice for each value that `bound` lacks.
    fn bind(&self, arguments: Value, bound: &Value) -> Value {
        let all = leaves::of(&self.recipe.plan, &arguments);
        all.iter().filter(|leaf| bound.pointer(&leaf.pointer).is_none()).fold(
            arguments.clone(),
            |arguments, leaf| {
                let mut tries = self
                    .choices(leaf, &all)
                    .into_iter()
                    .map(|value| leaves::with(&arguments, &leaf.pointer, value));
                tries.find(|own| self.is_valid(own)).unwrap_or(arguments.clone())
            },
        )
    }

    /// What `leaf` may be given, the best first. `all` are the leaves of its call.
    pub fn choices(&self, leaf: &Leaf, all: &[Leaf]) -> Vec<Value> {
        let own = leaf.value.clone();
        let name = words(&leaf.name);
        let mut choices = match &leaf.value {
            _ if leaf.is_fixed() => Vec::new(),
            Value::Bool(_) if leaf.has_word(CONFIRMATIONS) => vec![json!(true)],
            Value::Bool(_) if among(&name.concat(), DRY_RUNS) => vec![json!(false)],
            Value::Bool(_) => Vec::new(),
            Value::Number(_) if leaf.has_word(POSITIONS) => vec![json!(0)],
            Value::Number(_) if any_among(&name, SIZES) => vec![json!(3)],
            Value::Number(_)
                if !leaf.is_id() && leaf.words.last() != self.recipe.subject.last() =>
            {
                Vec::new()
            }
            _ if paths::is_a_path(self.recipe, leaf) => {
                paths::choices(self.recipe, self.earlier, leaf, all)
            }
            Value::String(_) if leaf.has_word("color colour") => {
                vec![json!("FF0000"), json!("#FF0000"), json!("red")]
            }
            Value::String(_) if leaf.has_word("formula") => vec![json!("=SUM(B2:B3)")],
            Value::String(_) if leaf.has_word("range") => vec![json!("A1:B3")],
            Value::String(_) if leaf.has_word("cell") && !leaf.is_text() => {
                vec![json!(if leaf.has_word("end") { "B3" } else { "A1" })]
            }
            _ if leaf.is_lookup() => self.texts(all),
            _ => {
                let products = self
                    .earlier
                    .iter()
                    .flat_map(|maker| maker.products.iter().map(move |own| (maker, own)));
                let rated = products.map(|(maker, product)| {
                    (self.fit(leaf, all, maker, product), product.value.clone())
                });
                let mut rated: Vec<_> =
                    rated.filter(|(fit, _)| *fit > 0).chain([(AS_IT_IS, own.clone())]).collect();
                rated.sort_by_key(|(fit, _)| std::cmp::Reverse(*fit));
                rated.into_iter().take(4).map(|(_, value)| value).collect()
            }
        };
        choices.extend(Some(own).filter(|own| !choices.contains(own)));
        choices
    }

    /// Text to look for: what a recipe has written to the same record, or else the samples' word.
    fn texts(&self, all: &[Leaf]) -> Vec<Value> {
        let others = all
            .iter()
            .filter(|leaf| !leaf.is_lookup())
            .filter_map(|leaf| self.choices(leaf, all).into_iter().next());
        let others: Value = others.collect();
        let record = makers(self.earlier, &others);
        let is_near = |(index, maker): &(usize, &Recipe)| {
            record.is_empty() || record.contains(index) || !maker.needs.is_disjoint(&record)
        };
        let near = self
            .earlier
            .iter()
            .enumerate()
            .filter(is_near)
            .filter(|(_, maker)| maker.operation == Operation::Create);
        let mut texts: Vec<_> = near
            .flat_map(|(_, maker)| maker.fields().map(move |(own, _)| (maker, own)))
            .filter(|(_, own)| matches!(own.kind, Kind::Text | Kind::Name))
            .collect();
        // The text of a record is a likelier match than its author, or than that of a part.
        texts.sort_by_key(|(maker, own)| {
            (
                !any_among(&own.words, "text content body"),
                self.recipe.operation == Operation::Read && maker.subject != self.recipe.subject,
                own.words.len(),
            )
        });
        let texts = texts.into_iter().take(2).map(|(_, own)| own.value.clone());
        let is_on_samples = record.is_empty() && others.to_string().contains(paths::SAMPLES);
        let word = [json!(WORD), json!("*")];
        if is_on_samples {
            word.into_iter().chain(texts).collect()
        } else {
            texts.chain(word).collect()
        }
    }

    fn fit(&self, leaf: &Leaf, all: &[Leaf], maker: &Recipe, product: &Product) -> u32 {
        let Recipe { operation, subject, .. } = self.recipe;
        let (noun, is_identity) =
            (maker.subject.last(), matches!(product.kind, Kind::Id | Kind::Name));
        let is_same_field =
            leaf.is_id() && product.kind == Kind::Id || leaf.words.last() == product.words.last();
        let names_it = noun.is_some_and(|noun| leaf.words.contains(noun));
        let is_about_it = noun.is_some_and(|noun| singulars(self.recipe.name()).contains(noun));
        let (is_bare, only_finds) = (leaf.words.len() == 1, *operation >= Operation::Read);
        // In a call that writes, a name beside an id is a new one, and so is the name of a new record.
        let is_written = leaf.has_word("new")
            || !only_finds && (leaf.is_text() || leaf.is_name() && all.iter().any(Leaf::is_id))
            || *operation == Operation::Create
                && maker.subject == *subject
                && !leaf.has_word(RELATIVES);
        match () {
            () if matches!(product.kind, Kind::File | Kind::Folder) => 0,
            () if is_written => 10 * u32::from(is_identity && (leaf.is_id() || leaf.is_name())),
            () if is_identity && is_same_field && (names_it || is_bare && is_about_it) => {
                100 - u32::from(maker.subject != *subject)
            }
            () if leaf.words == product.words && (!is_bare || only_finds || self.undoes(maker)) => {
                90 + u32::from(is_about_it)
            }
            () if is_identity
                && (names_it && (is_bare || leaf.is_id())
                    || is_bare && leaf.has_word(RELATIVES)) =>
            {
                75 + u32::from(product.kind == Kind::Id)
            }
            () if is_identity && is_same_field && is_bare && *operation != Operation::Create => 70,
            () if leaf.words == product.words => 50,
            () if is_identity && (leaf.is_id() || leaf.is_name()) => {
                20 + 10 * u32::from(is_same_field)
            }
            () => 0,
        }
    }

    /// The recipes to run before a call: those that make its values, and those that add what it works on,
    /// such as a table for a `table_index`.
    pub fn needs(&self, arguments: &Value) -> BTreeSet<usize> {
        let mut needs = with_needs(self.earlier, &makers(self.earlier, arguments));
        let positions = leaves::of(&self.recipe.plan, arguments)
            .into_iter()
            .filter(|leaf| leaf.has_word(POSITIONS));
        let mut nouns: Vec<_> = positions.flat_map(|leaf| leaf.words).collect();
        if self.recipe.operation != Operation::Create {
            nouns.extend(self.recipe.subject.iter().cloned());
        }
        for noun in nouns {
            let adds_it = |own: &Recipe| {
                own.operation == Operation::Create && own.subject.last() == Some(&noun)
            };
            let is_near = |own: &Recipe| {
                own.needs.is_subset(&needs) && (needs.is_empty() || !own.needs.is_empty())
            };
            if !needs.iter().any(|own| adds_it(&self.earlier[*own])) {
                needs.extend(
                    self.earlier
                        .iter()
                        .position(|own| adds_it(own) && is_near(own) && own.links.is_empty()),
                );
            }
        }
        needs
    }

    fn undoes(&self, other: &Recipe) -> bool {
        self.recipe.name().replacen("un", "", 1) == other.name()
    }

    /// The recipes that an error tells to run first, and the one that this tool undoes.
    pub fn asked_for(&self, error: &str) -> BTreeSet<usize> {
        let is_asked = |own: &Recipe| {
            own.operation < Operation::Read
                && own.links.is_empty()
                && (has_word(error, own.name()) || self.undoes(own))
        };
        with_needs(
            self.earlier,
            &(0..self.earlier.len()).filter(|index| is_asked(&self.earlier[*index])).collect(),
        )
    }
}
