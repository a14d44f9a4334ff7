//! A deletion deletes, and a dry run does not.

use super::survey::Survey;
use super::{Case, Checker, containing, lacking};
use crate::classify::operation::Operation;
use crate::gather::probes::pool::singulars;
use crate::gather::probes::stateful::recipe::Kind;
use crate::model::evidence::{Property, plain};
use crate::model::scenario::Step;
use crate::util::data::stores::*;
use crate::util::text::{among, any_among, sentences, singular, words};

impl Checker<'_, '_> {
    pub(super) async fn deletes(&mut self, survey: &Survey<'_>) -> Option<()> {
        let (recipe, (_, maker)) = (survey.recipe, survey.maker?);
        let leaves = recipe.leaves();
        // After a deletion by position, another record has that position.
        if recipe.operation != Operation::Delete
            || leaves.iter().any(|leaf| leaf.has_word(POSITIONS))
        {
            return None;
        }
        let has_changed = survey
            .views
            .iter()
            .any(|view| view.before.as_ref().is_some_and(|own| own.text != view.after.text));
        // `remove_task_from_plan` leaves the task, and `delete_key` deletes what `set_value` made.
        let is_of_the_record = (maker.subject == recipe.subject
            || maker
                .products
                .iter()
                .any(|own| own.kind == Kind::Name && own.words == recipe.subject))
            && !any_among(&words(recipe.name()), "from");
        let shown = survey.shown_before();
        if !has_changed && is_of_the_record {
            let (marker, view) = shown
                .iter()
                .min_by_key(|(marker, view)| view.is_sent(marker))
                .filter(|(marker, view)| !view.is_sent(marker))?;
            let case = self.case(survey, Property::Deletes).after(containing(&view.step, marker));
            return self.check(case.then([lacking(&view.step, marker)])).await.then_some(());
        }
        // Of a record that is only marked as deleted, the claim is true each time.
        let is_marked = is_of_the_record
            && shown.iter().any(|(marker, view)| view.shows(marker) && !view.is_sent(marker));
        if is_marked || !has_changed && survey.call.data_files().next().is_none() {
            return None;
        }
        let again = lacking(&recipe.step, &claim(survey)?);
        let case = Case::new(Property::AdmitsNothingDeleted, &survey.setup, again);
        self.check(case.after(recipe.step.clone()).asserting()).await.then_some(())
    }

    pub(super) async fn dry_run_is_dry(&mut self, survey: &Survey<'_>) -> Option<()> {
        let recipe = survey.recipe;
        let switch = recipe
            .plan
            .slots
            .iter()
            .find(|slot| slot.flat.kind() == "boolean" && slot.is_named(DRY_RUNS))?;
        let dry = Step {
            changes_nothing: true,
            ..Step::new(recipe.name(), &switch.set(&recipe.arguments(), &true.into()))
        };
        let shown = survey.shown();
        let made = shown
            .iter()
            .filter(|(.., view)| {
                !view.is_partial()
                    && view.step.uses().iter().all(|name| !recipe.step.save.contains_key(name))
            })
            .find(|(field, ..)| field.kind != Kind::Folder)
            .map(|(_, marker, view)| lacking(&view.step, marker));
        let lost = survey.shown_before().into_iter().find(|(marker, view)| !view.shows(marker));
        let lost = lost.map(|(marker, view)| containing(&view.step, marker));
        let case = Case::new(Property::DryRunIsDry, &survey.setup, dry).on(switch.name).asserting();
        self.check(case.then(made.or(lost))).await.then_some(())
    }
}

/// The words with which a reply opens, if they claim a deletion. Where they may hold the user's data, only the verb.
fn claim(survey: &Survey) -> Option<String> {
    let (answer, recipe) = (&survey.call.answer, survey.recipe);
    let said = match &answer.data {
        Some(data) => ["message", "status", "result"]
            .into_iter()
            .find_map(|key| data[key].as_str().filter(|own| CLAIMS_DELETION.is_match(own)))?,
        None => &answer.text,
    };
    let opening = sentences(said).next().filter(|_| !HEDGES.is_match(said))?;
    let verb = CLAIMS_DELETION.find(opening)?.as_str();
    // Another run has other ids.
    let links = &survey.call.exchange.links;
    let written = links.iter().fold(opening.to_owned(), |text, link| {
        text.replace(&plain(&link.value), &format!("{{{{{}}}}}", link.parameter))
    });
    let known = singulars(&format!("{} {}", recipe.name(), recipe.arguments()));
    let is_public = words(&written)
        .iter()
        .all(|word| among(word, CLAIM_WORDS) || known.contains(&singular(word)));
    Some(if is_public { written } else { verb.into() })
}
