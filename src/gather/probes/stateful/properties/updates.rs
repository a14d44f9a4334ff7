//! An update changes the values that it is given, and no others.

use serde_json::{Map, Value};

use super::survey::Survey;
use super::{Case, Checker, containing};
use crate::classify::operation::Operation;
use crate::classify::verbs;
use crate::gather::probes::parameters::Slot;
use crate::gather::probes::stateful::binding::Binder;
use crate::model::answer::Answer;
use crate::model::evidence::{Lookup, Property};
use crate::model::scenario::Step;
use crate::util::data::stores::*;
use crate::util::json;
use crate::util::text::{among, words};

impl Checker<'_, '_> {
    pub(super) async fn updates(&mut self, survey: &Survey<'_>) -> Option<()> {
        let (recipe, (_, maker)) = (survey.recipe, survey.maker?);
        if recipe.operation != Operation::Update
            || !survey.shown().is_empty()
            || IS_QUEUED.is_match(&survey.call.answer.text)
        {
            return None;
        }
        let (field, new, old) = recipe.fields().find_map(|(field, new)| {
            Some((field, new, maker.fields().find(|(own, _)| own.name == field.name)?.1))
        })?;
        let (_, view) = survey.shown_before().into_iter().find(|(marker, view)| {
            *marker == old && view.lookup != Lookup::Search && view.shows(old)
        })?;
        let case =
            self.case(survey, Property::Updates).on(&field.name).after(containing(&view.step, old));
        self.check(case.then([containing(&view.step, new)])).await.then_some(())
    }

    /// The record that a writer works on keeps the values that the writer was not given.
    pub(super) async fn keeps_the_rest(&mut self, survey: &Survey<'_>) {
        let (recipe, Some((_, maker))) = (survey.recipe, survey.maker) else { return };
        let (tool, arguments, given) = (recipe.plan.tool, recipe.arguments(), recipe.leaves());
        let is_given =
            |name: &str| given.iter().any(|leaf| words(&leaf.name).ends_with(&words(name)));
        let is_omitted =
            |name: &str| !is_given(name) && recipe.plan.slots.iter().any(|slot| slot.name == name);
        let replaces_all = REPLACES_ALL.is_match(tool.description())
            || verbs::of_name(tool.name()).is_some_and(|own| among(own.verb, REPLACES));
        for view in
            survey.views.iter().filter(|view| view.lookup != Lookup::Search && !view.is_partial())
        {
            let lost = maker.fields().filter(|(own, marker)| {
                view.showed(marker) && !view.shows(marker) && !own.is_in(&arguments)
            });
            let lost: Vec<_> = lost
                .filter(|(_, marker)| {
                    !survey.views.iter().any(|other| other.shows(marker) && !other.is_sent(marker))
                })
                .collect();
            let kept: Vec<_> = lost.iter().filter(|(own, _)| !is_given(&own.name)).collect();
            // A value under another name may be meant to take the place of one of them.
            let renamed = recipe
                .fields()
                .filter(|(own, _)| !maker.fields().any(|(old, _)| old.name == own.name))
                .count();
            let dropped = kept
                .iter()
                .find(|(own, _)| is_omitted(&own.name))
                .or(kept.last().filter(|_| kept.len() > renamed));
            let (property, marker) = match (recipe.operation, dropped, lost.first()) {
                (Operation::Update, Some((field, marker)), _) if !replaces_all => {
                    (Property::KeepsOtherField(field.name.clone()), marker)
                }
                (Operation::Append, _, Some((_, marker))) => (Property::Appends, marker),
                (Operation::Create | Operation::Other, _, Some((_, marker)))
                    if tool.hint("destructiveHint") == Some(false) =>
                {
                    (
                        Property::IsAdditive {
                            replaces: dropped.is_none() && recipe.operation == Operation::Other,
                        },
                        marker,
                    )
                }
                _ => continue,
            };
            let read = containing(&view.step, marker);
            if self.check(self.case(survey, property).after(read.clone()).then([read])).await {
                return;
            }
        }
        if recipe.operation == Operation::Update && !replaces_all {
            self.keeps_other_values(survey).await;
        }
    }

    /// The same for the parameters that an update shares with its record's maker, each with another value than its default.
    async fn keeps_other_values(&mut self, survey: &Survey<'_>) -> Option<()> {
        let (recipe, (at, maker)) = (survey.recipe, survey.maker?);
        let view =
            survey.views.iter().find(|view| view.lookup == Lookup::Get && view.before.is_some())?;
        let is_shared = |slot: &&Slot| {
            recipe
                .plan
                .slots
                .iter()
                .any(|own| own.name == slot.name && own.get(&recipe.example).is_none())
        };
        let (mut made, mut example, mut set) =
            (maker.arguments(), maker.example.clone(), Vec::new());
        for slot in maker
            .plan
            .slots
            .iter()
            .filter(is_shared)
            // An edit may rightly move a record to another state.
            .filter(|slot| !slot.is_list && !slot.has_word(IDS) && !slot.has_word("status state"))
        {
            let usual = slot.flat.get("default");
            let value = match slot.flat.kind() {
                _ if !slot.choices().is_empty() => {
                    slot.choices().iter().rfind(|own| *own != usual).cloned()
                }
                "boolean" => Some((usual != true).into()),
                "integer" | "number" => Some(if usual == 3 { 2 } else { 3 }.into()),
                _ => None,
            };
            if let Some(value) =
                value.filter(|value| maker.plan.validator.is_valid(&slot.set(&example, value)))
            {
                (made, example) = (slot.set(&made, &value), slot.set(&example, &value));
                set.push((slot.name, value));
            }
        }
        let mut setup = survey.setup.clone();
        setup[at] = maker.step_with(&made);
        // The value that the recipe itself gives is the one that its survey could not see lost.
        let saved = self
            .recipes
            .iter()
            .flat_map(|own| own.saved.clone())
            .chain(self.runner.saved())
            .collect();
        let binder = Binder { recipe, earlier: &[], saved };
        let first = recipe.fields().find(|(own, _)| {
            !recipe.plan.tool.requires(&own.name) && own.pointer == json::child("", &own.name)
        });
        if let Some((field, _)) = first
            && let Some((_, marker)) =
                maker.fields().find(|(own, marker)| own.name == field.name && view.showed(marker))
        {
            let mut without = recipe.step.arguments.clone();
            without.remove(&field.name);
            let (without, read) = (Value::from(without), containing(&view.step, marker));
            let other =
                binder.optional_texts(&without).into_iter().find(|name| *name != field.name);
            let write = recipe.step_with(&binder.add(&without, other.as_slice()));
            let case =
                Case::new(Property::KeepsOtherField(field.name.clone()), &survey.setup, write);
            if other.is_some() && self.check(case.after(read.clone()).then([read])).await {
                return None;
            }
        }
        set.first()?;
        let mut run = self.runner.set_up(&setup).await?;
        let before = self.ask(&mut run, &view.step).await?;
        self.runner.add(&mut run, &recipe.step).await?.then_some(())?;
        let after = self.ask(&mut run, &view.step).await?;
        let (name, read) = set.into_iter().find_map(|(name, value)| {
            let read = expecting(&view.step, &before, name, value)?;
            read.settle(&after, &mut run.saved).map(|_| (name, read))
        })?;
        let case = Case::new(Property::KeepsOtherField(name.into()), &setup, recipe.step.clone());
        self.confirm(case.after(read.clone()).then([read])).await.then_some(())
    }
}

/// `step`, expecting the field `name` to have `value` where `answer` has it: in its JSON, or on a line of its own.
fn expecting(step: &Step, answer: &Answer, name: &str, value: Value) -> Option<Step> {
    let Some(data) = &answer.data else {
        let line =
            answer.text.lines().find(|line| words(line) == words(&format!("{name} {value}")))?;
        return Some(containing(step, line.trim()));
    };
    let parents =
        [String::new()].into_iter().chain(json::members(data).map(|(key, _)| json::child("", key)));
    let pointer = parents
        .map(|parent| json::child(&parent, name))
        .find(|own| data.pointer(own) == Some(&value))?;
    Some(Step { equals: Map::from_iter([(pointer, value)]), ..step.clone() })
}
