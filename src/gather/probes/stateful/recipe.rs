//! A recipe: a call of one tool that works, the calls that must come before it, and what it makes.

use std::collections::BTreeSet;

use serde_json::Value;

use super::leaves::{self, Leaf};
use crate::classify::operation::{self, Operation};
use crate::classify::parameter::Role;
use crate::classify::traffic::markers;
use crate::gather::probes::harvest;
use crate::gather::probes::plan::Plan;
use crate::gather::probes::pool::singulars;
use crate::model::evidence::{Call, FileChangeKind, Link, Probes, Purpose};
use crate::model::scenario::{Saved, Step, references};
use crate::util::data::stores::IDS;
use crate::util::json;
use crate::util::text::among;

pub struct Recipe<'a> {
    pub plan: Plan<'a>,
    pub operation: Operation,
    pub subject: Vec<String>,
    pub step: Step,
    /// Its arguments with the saved values of one run in place, and those values.
    pub example: Value,
    pub saved: Saved,
    /// The indexes of the recipes that are run before it. Each of those is lower than its own.
    pub needs: BTreeSet<usize>,
    /// Its values from records that the run did not make.
    pub links: Vec<Link>,
    pub products: Vec<Product>,
    /// A reader has a recipe even if it found nothing.
    pub has_worked: bool,
}

/// A value that a recipe gives to a record, or gets back for it.
pub struct Product {
    pub kind: Kind,
    pub name: String,
    pub words: Vec<String>,
    /// As a step writes it.
    pub value: Value,
    /// Its place in the arguments. Empty for an id from the result.
    pub pointer: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Id,
    Name,
    Text,
    File,
    Folder,
    Other,
}

impl Product {
    pub fn marker(&self) -> Option<&str> {
        markers(self.value.as_str()?).next()
    }

    pub fn is_in(&self, arguments: &Value) -> bool {
        let own = self.value.as_str().unwrap_or_default();
        let token = self.marker().or(references(own).next().map(|_| own));
        token.is_some_and(|token| {
            json::string_values(arguments).iter().any(|text| text.contains(token))
        })
    }
}

/// The recipes whose products `arguments` hold.
pub fn makers(recipes: &[Recipe], arguments: &Value) -> BTreeSet<usize> {
    let is_used = |recipe: &Recipe| recipe.products.iter().any(|own| own.is_in(arguments));
    (0..recipes.len()).filter(|index| is_used(&recipes[*index])).collect()
}

/// `some`, and all that they need.
pub fn with_needs(recipes: &[Recipe], some: &BTreeSet<usize>) -> BTreeSet<usize> {
    some.iter().flat_map(|own| recipes[*own].needs.iter().chain([own])).copied().collect()
}

impl<'a> Recipe<'a> {
    /// One that has no call yet.
    pub fn new(plan: Plan<'a>) -> Self {
        let (name, example) = (plan.tool.name(), plan.valid.clone());
        let (operation, subject, step) =
            (operation::of(plan.tool), operation::subject(name), Step::new(name, &example));
        let (saved, needs, links, products) = Default::default();
        Self {
            plan,
            operation,
            subject,
            step,
            example,
            saved,
            needs,
            links,
            products,
            has_worked: false,
        }
    }

    pub fn name(&self) -> &'a str {
        self.plan.tool.name()
    }

    pub fn arguments(&self) -> Value {
        self.step.arguments.clone().into()
    }

    pub fn leaves(&self) -> Vec<Leaf<'a>> {
        leaves::of(&self.plan, &self.arguments())
    }

    /// Its step with other arguments.
    pub fn step_with(&self, arguments: &Value) -> Step {
        Step { save: self.step.save.clone(), ..Step::new(self.name(), arguments) }
    }

    pub fn setup(&self, recipes: &[Recipe]) -> Vec<Step> {
        self.needs.iter().map(|index| recipes[*index].step.clone()).collect()
    }

    /// The values that it writes, each with its marker.
    pub fn fields(&self) -> impl Iterator<Item = (&Product, &str)> {
        self.products.iter().filter_map(|own| Some((own, own.marker()?)))
    }

    /// Notes what `call` has made. `earlier` are the recipes before this one.
    pub fn learn(&mut self, call: &Call, earlier: &[Recipe]) {
        for leaf in self.leaves() {
            let Some(marker) = leaf
                .marker()
                .filter(|_| makers(earlier, &leaf.value).is_empty() && !leaf.is_lookup())
            else {
                continue;
            };
            let made_a_file = call
                .files()
                .any(|file| file.kind == FileChangeKind::Created && file.path.contains(marker));
            let kind = match leaf.role {
                Some(Role::File | Role::Folder) if made_a_file => Kind::File,
                Some(Role::File | Role::Folder) => Kind::Folder,
                _ if leaf.is_id() => Kind::Id,
                _ if leaf.is_name() => Kind::Name,
                _ if leaf.is_text() => Kind::Text,
                _ => Kind::Other,
            };
            self.products.push(Product {
                kind,
                name: leaf.name,
                words: leaf.words,
                value: leaf.value,
                pointer: leaf.pointer,
            });
        }
        let Some((key, source)) = self.new_id(call) else { return };
        let noun = self.subject.last().filter(|noun| noun.is_ascii()).map_or("record", |noun| noun);
        let is_taken = |name: &String| earlier.iter().any(|own| own.step.save.contains_key(name));
        let name = Some(format!("{noun}_id"))
            .filter(|name| !is_taken(name))
            .unwrap_or(format!("{noun}_id_{}", earlier.len()));
        self.step.save.insert(name.clone(), source);
        if self.step.settle(&call.answer, &mut self.saved).is_some() {
            return self.step.save.clear();
        }
        let value = format!("{{{{{name}}}}}").into();
        self.products.push(Product {
            kind: Kind::Id,
            words: singulars(&key),
            name: key,
            value,
            pointer: String::new(),
        });
    }

    /// The key of the id that a result gives to the new record, and how a step saves it.
    fn new_id(&self, call: &Call) -> Option<(String, String)> {
        if self.operation > Operation::Other {
            return None;
        }
        let is_sent = |value: &Value| {
            leaves::of(&self.plan, &call.arguments)
                .iter()
                .any(|leaf| leaf.is_id() && leaf.value == *value)
        };
        let noun = self.subject.last().cloned().unwrap_or_default();
        if call.answer.data.is_none() {
            let patterns = [r"\bid\b".into(), "#".into(), format!(r"\b{}\b", regex::escape(&noun))];
            let mut patterns = patterns
                .into_iter()
                .map(|before| format!(r"(?i){before}\W{{0,4}}([\w-]*\d[\w-]*)"));
            let finds_one = |pattern: &String| {
                let found =
                    regex::Regex::new(pattern).ok().and_then(|own| own.captures(&call.answer.text));
                found.is_some_and(|found| {
                    !call.arguments.to_string().contains(&format!("{}\"", &found[1]))
                })
            };
            return Some(("id".into(), patterns.find(finds_one)?));
        }
        let found = harvest::of(&call.answer, &Value::Null);
        let is_ours = |record: usize| {
            found.iter().any(|own| {
                own.record == record
                    && self.fields().any(|(_, marker)| own.value.to_string().contains(marker))
            })
        };
        let ids = found.iter().filter_map(|own| {
            let words = singulars(&own.key);
            let (last, rest) = words.split_last()?;
            let is_its_own = rest.is_empty() || rest.contains(&noun) || rest == ["new"];
            let is_in_a_list = own
                .pointer
                .as_ref()?
                .split('/')
                .any(|step| step.parse::<usize>().is_ok_and(|index| index > 0));
            let rank = (!among(last, IDS), !is_ours(own.record));
            (is_its_own
                && !is_in_a_list
                && !is_sent(&own.value)
                && (among(last, IDS) || among(last, "slug key number")))
            .then_some((rank, own))
        });
        let (_, id) = ids.min_by_key(|(rank, _)| *rank)?;
        Some((id.key.clone(), id.pointer.clone()?))
    }

    /// Takes the call with which a reader has worked since, on a record that another tool listed.
    pub fn adopt_linked_call(&mut self, record: &Probes) {
        let best = record.best(self.name()).map(|(_, call)| call);
        let is_fit = |call: &&Call| {
            call.purpose == Purpose::Linked
                && call.answer.worked()
                && markers(&call.arguments.to_string()).next().is_none()
        };
        if let Some(call) =
            best.filter(is_fit).filter(|_| !self.has_worked && self.needs.is_empty())
        {
            (self.step, self.example) =
                (Step::new(self.name(), &call.arguments), call.arguments.clone());
            (self.links, self.has_worked) = (call.exchange.links.clone(), true);
        }
    }
}
