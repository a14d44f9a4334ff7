//! What a second call does: the same one again, another after it, and another at the same time.

use std::time::Duration;

use serde_json::Value;

use super::survey::Survey;
use super::{Case, Checker, containing};
use crate::classify::operation::Operation;
use crate::classify::traffic::salted;
use crate::gather::probes::stateful::leaves;
use crate::gather::probes::stateful::recipe::{Kind, Recipe};
use crate::model::config::Expect;
use crate::model::evidence::{Property, plain};
use crate::model::scenario::Step;

/// How many of a tool's modes are tried.
const MODES: usize = 5;

impl Checker<'_, '_> {
    pub(super) async fn is_idempotent(&mut self, survey: &Survey<'_>) {
        let recipe = survey.recipe;
        if recipe.plan.tool.hint("idempotentHint") != Some(true) || recipe.fields().next().is_none()
        {
            return;
        }
        // A record that is made twice shows twice in a list, and once by its id.
        let mut shown = survey.shown();
        shown.retain(|(.., view)| !view.is_partial());
        shown.sort_by_key(|(.., view)| {
            view.step.uses().iter().any(|name| recipe.step.save.contains_key(name))
        });
        for (mode, arguments) in modes(recipe) {
            let write = recipe.step_with(&arguments);
            let again = Step { expect: Expect::Any, ..Step::new(recipe.name(), &arguments) };
            let mut case =
                Case::new(Property::IsIdempotent(mode), &survey.setup, again).after(write.clone());
            if let Some((_, marker, view)) = shown.first() {
                let Some(mut run) =
                    self.runner.set_up(&[&survey.setup[..], &[write]].concat()).await
                else {
                    continue;
                };
                let Some(times @ 1..) =
                    self.ask(&mut run, &view.step).await.map(|answer| answer.count(marker))
                else {
                    continue;
                };
                let read = Step { times: Some(times), ..containing(&view.step, marker) };
                case = case.after(read.clone()).then([read]);
            } else {
                (case.act.changes_nothing, case.act_asserts) = (true, true);
            }
            if self.check(case).await {
                return;
            }
        }
    }

    /// Two additions both last, one after the other and at once.
    pub(super) async fn adds(&mut self, survey: &Survey<'_>) -> Option<()> {
        let (recipe, shown) = (survey.recipe, survey.shown());
        let &(field, marker, _) =
            shown.first().filter(|_| recipe.operation <= Operation::Append)?;
        let is_additive = recipe.plan.tool.hint("destructiveHint") == Some(false);
        let views =
            || shown.iter().filter(|(own, ..)| own.pointer == field.pointer).map(|(.., view)| view);
        let (write, second) = (&recipe.step, for_another_record(recipe, &recipe.step));
        if is_additive
            && field.kind != Kind::Name
            && recipe.fields().any(|(own, _)| matches!(own.kind, Kind::Name | Kind::File))
        {
            let again = Step::new(
                recipe.name(),
                &leaves::with(&recipe.arguments(), &field.pointer, salted(&plain(&field.value), 1)),
            );
            let read = containing(&views().next()?.step, marker);
            let case = Case::new(Property::IsAdditive { replaces: true }, &survey.setup, again)
                .after(write.clone());
            self.check(case.after(read.clone()).then([read])).await;
        }
        let mut run = self
            .runner
            .set_up(&[&survey.setup[..], &[write.clone(), second.clone()]].concat())
            .await?;
        let mut keeper = None;
        for view in views() {
            if keeper.is_none() && self.ask(&mut run, &view.step).await?.count(marker) > 0 {
                keeper = Some(view);
            }
        }
        let Some(view) = keeper else {
            let read = containing(
                &views().find(|view| !view.is_partial() && !view.needs_the_write)?.step,
                marker,
            );
            let property = if recipe.operation == Operation::Append {
                Property::Appends
            } else {
                is_additive.then_some(Property::IsAdditive { replaces: true })?
            };
            let case =
                Case::new(property, &survey.setup, second).after(write.clone()).after(read.clone());
            return self.check(case.then([read])).await.then_some(());
        };
        // Calls that cannot overlap are one fault of the server, however many tools show it.
        if self.record.checks.iter().any(|own| own.property == Property::BothLast) {
            return None;
        }
        let reads = [
            containing(&view.step, marker),
            containing(&for_another_record(recipe, &view.step), &salted(marker, 1)),
        ];
        self.runner.add(&mut run, &reads[1]).await?.then_some(())?;
        let case = Case::new(Property::BothLast, &survey.setup, Step { together: true, ..second })
            .after(write.clone())
            .then(reads);
        self.broken(&case, Duration::ZERO).await?;
        // One after the other, both must still last: the store may be full by now.
        let mut in_turn = case.clone();
        in_turn.act.together = false;
        (self.broken(&in_turn, Duration::ZERO).await.is_none() && self.confirm(case).await)
            .then_some(())
    }
}

/// The arguments of the recipe, and the same with each other choice or switch, which is then named.
fn modes(recipe: &Recipe) -> Vec<(Option<String>, Value)> {
    let usual = recipe.arguments();
    let others = recipe.plan.slots.iter().flat_map(|slot| {
        let switch =
            (slot.flat.kind() == "boolean").then(|| Value::from(slot.flat.get("default") != true));
        let values = slot
            .choices()
            .iter()
            .cloned()
            .chain(switch)
            .filter(|value| slot.get(&usual) != Some(value));
        Vec::from_iter(
            values.map(|value| (Some(format!("{}: {value}", slot.name)), slot.set(&usual, &value))),
        )
    });
    [(None, usual.clone())].into_iter().chain(others).take(MODES).collect()
}

/// `step` with other values in place of those that `recipe` makes.
fn for_another_record(recipe: &Recipe, step: &Step) -> Step {
    let mut text = Value::from(step.arguments.clone()).to_string();
    for (_, marker) in recipe.fields() {
        text = text.replace(marker, &salted(marker, 1));
    }
    for name in recipe.step.save.keys() {
        text = text.replace(&format!("{{{{{name}}}}}"), &format!("{{{{other_{name}}}}}"));
    }
    let save =
        step.save.iter().map(|(name, source)| (format!("other_{name}"), source.clone())).collect();
    Step {
        save,
        ..Step::new(step.tool.get_ref(), &serde_json::from_str(&text).unwrap_or_default())
    }
}
