//! A write that is refused, or that lacks a required argument, leaves no trace.

use std::time::Duration;

use serde_json::{Value, json};

use super::survey::Survey;
use super::{Case, Checker, lacking};
use crate::classify::operation::Operation;
use crate::classify::properties::PLACEHOLDER;
use crate::classify::traffic::salted;
use crate::gather::probes::stateful::leaves;
use crate::gather::probes::stateful::recipe::{Kind, makers};
use crate::model::config::Expect;
use crate::model::evidence::{Property, plain};
use crate::model::scenario::Step;
use crate::util::json;

/// How many required arguments are left out, each by itself.
const OMISSIONS: usize = 2;
/// After so many clean refusals, and no other outcome, the server is taken to validate every call.
const VALIDATIONS: usize = 6;

impl Checker<'_, '_> {
    pub(super) async fn refusals_leave_no_trace(&mut self, survey: &Survey<'_>) -> Option<()> {
        let (recipe, shown) = (survey.recipe, survey.shown());
        recipe.fields().next()?;
        let needs_no_id =
            |step: &Step| step.uses().iter().all(|name| !recipe.step.save.contains_key(name));
        let shown: Vec<_> = shown
            .into_iter()
            .filter(|(.., view)| !view.is_partial() && needs_no_id(&view.step))
            .collect();
        let case_of = |arguments: &Value, new: &dyn Fn(&str) -> String| {
            let act = Step {
                expect: Expect::Error,
                changes_nothing: true,
                ..Step::new(recipe.name(), arguments)
            };
            let seen =
                shown.iter().find(|(_, marker, _)| arguments.to_string().contains(&new(marker)));
            Case::new(Property::RefusalLeavesNoTrace, &survey.setup, act)
                .asserting()
                .then(seen.map(|(_, marker, view)| lacking(&view.step, &new(marker))))
        };
        let mut required: Vec<_> =
            json::strings(&recipe.plan.tool.input_schema()["required"]).collect();
        required.retain(|name| {
            recipe.plan.tool.input_schema()["properties"][name].get("default").is_none()
        });
        for name in required.into_iter().rev().take(if self.validations >= Some(VALIDATIONS) {
            0
        } else {
            OMISSIONS
        }) {
            let mut arguments = recipe.step.arguments.clone();
            arguments.remove(name);
            let case = case_of(&arguments.into(), &str::to_owned).on(name);
            let check = self.play(&case, Duration::ZERO).await?;
            let is_clean = check.calls.get(check.act)?.answer.blames_arguments();
            self.validations = self.validations.filter(|_| is_clean).map(|count| count + 1);
            let is_found = if check.calls.get(check.act)?.answer.worked() {
                let read = shown.first().map(|(.., view)| lacking(&view.step, PLACEHOLDER));
                let act = Step { expect: Expect::Any, changes_nothing: read.is_none(), ..case.act };
                self.check(
                    Case::new(Property::StoresNoPlaceholder, &survey.setup, act)
                        .on(name)
                        .asserting()
                        .then(read),
                )
                .await
            } else {
                check.breach(self.runner.saved()).is_some() && self.confirm(case).await
            };
            if is_found {
                return Some(());
            }
        }
        let mut cases = Vec::from_iter(
            self.with_a_bad_item(survey).map(|arguments| case_of(&arguments, &str::to_owned)),
        );
        // A name that is taken.
        let text = recipe.fields().find(|(own, _)| own.kind == Kind::Text);
        if let Some((text, _)) = text.filter(|_| {
            recipe.operation == Operation::Create
                && recipe.fields().any(|(own, _)| own.kind == Kind::Name)
        }) {
            let arguments =
                leaves::with(&recipe.arguments(), &text.pointer, salted(&plain(&text.value), 1));
            let mut case =
                case_of(&arguments, &|marker| salted(marker, 1)).after(recipe.step.clone());
            case.act.changes_nothing = case.assertions.is_empty();
            cases.push(case);
        }
        for case in cases {
            if self.check(case).await {
                break;
            }
        }
        Some(())
    }

    /// The arguments with a second item in their list, which names a record that does not exist.
    fn with_a_bad_item(&self, survey: &Survey) -> Option<Value> {
        let (recipe, mut arguments) = (survey.recipe, survey.recipe.arguments());
        let is_made_before = |value: &Value| {
            makers(self.recipes, value).iter().any(|own| recipe.needs.contains(own))
        };
        let leaf = recipe.leaves().into_iter().find(|leaf| {
            leaf.pointer.contains("/0/") && leaf.marker().is_some() && is_made_before(&leaf.value)
        })?;
        let list = &leaf.pointer[..leaf.pointer.find("/0/")?];
        let bad = leaves::with(&arguments, &leaf.pointer, salted(&plain(&leaf.value), 2));
        *arguments.pointer_mut(list)? = json!([arguments.pointer(list)?[0], bad.pointer(list)?[0]]);
        Some(arguments)
    }
}
