//! What was written can be read back, listed and found, unchanged.

use serde_json::Value;
use strum::VariantArray;

use super::survey::{Survey, View};
use super::{Case, Checker, containing};
use crate::classify::operation::Operation;
use crate::classify::parameter::Role;
use crate::classify::traffic::{markers, salted};
use crate::gather::probes::stateful::leaves;
use crate::gather::probes::stateful::recipe::{Kind, Product, Recipe};
use crate::model::evidence::{Lookup, Property, Text};
use crate::model::scenario::Step;
use crate::util::data::stores::{HAS_MORE, IS_QUALIFIED, IS_QUEUED};
use crate::util::secrets::is_secret_name;
use crate::util::text::{any_among, sentences, words};

/// How many fields of one tool get awkward text.
const FIELDS: usize = 2;

impl Checker<'_, '_> {
    pub(super) async fn is_readable(&mut self, survey: &Survey<'_>) {
        let recipe = survey.recipe;
        let fields: Vec<_> = recipe
            .fields()
            .filter(|(own, _)| !is_secret_name(&own.name) && own.kind != Kind::Folder)
            .collect();
        if recipe.operation != Operation::Create
            || recipe.subject.is_empty()
            || IS_QUEUED.is_match(&survey.call.answer.text)
        {
            return;
        }
        let shown = survey.shown();
        for view in survey
            .views
            .iter()
            .filter(|view| view.reader.subject == recipe.subject && !view.is_partial())
        {
            let (is_shown_here, is_shown) =
                (fields.iter().any(|(_, marker)| view.shows(marker)), !shown.is_empty());
            let unseen = fields.iter().filter(|(_, marker)| {
                !view.is_sent(marker) && !shown.iter().any(|(_, own, _)| own == marker)
            });
            for (field, marker) in unseen
                .filter(|(own, _)| {
                    view.lookup == Lookup::Get
                        && view.needs_the_write
                        && view.after.worked()
                        && own.kind != Kind::Other
                })
                .take(2)
            {
                if self
                    .check(
                        self.case(survey, Property::KeepsField)
                            .on(&field.name)
                            .then([containing(&view.step, marker)]),
                    )
                    .await
                {
                    return;
                }
            }
            let Some((_, marker)) = fields
                .iter()
                .min_by_key(|(own, marker)| (view.is_sent(marker), own.kind != Kind::Text))
            else {
                return;
            };
            let (step, has_filters) = unfiltered(view);
            let is_listed = shown.iter().any(|(.., view)| view.lookup == Lookup::List);
            let property =
                |may_be_filtered| Property::IsReadable { by: view.lookup, may_be_filtered };
            let case = match view.lookup {
                _ if is_shown_here => continue,
                Lookup::Get if view.needs_the_write => {
                    self.case(survey, property(false)).then([containing(&view.step, marker)])
                }
                Lookup::List
                    if !(view.needs_the_write
                        || may_be_a_full_page(view)
                        || is_listed
                        || has_filters && is_shown) =>
                {
                    self.case(survey, property(has_filters))
                        .after(step.clone())
                        .then([containing(&step, marker)])
                }
                // A search of files is by their names, or by a pattern.
                Lookup::Search if fields.iter().any(|(own, _)| own.kind == Kind::File) => continue,
                Lookup::Search if !self.finds_any(survey, view).await => self
                    .case(survey, property(is_shown))
                    .then([containing(&view.looking_for(marker), marker)]),
                _ => continue,
            };
            if self.check(case).await {
                return;
            }
        }
    }

    /// A search may cover only some of a record's fields.
    async fn finds_any(&mut self, survey: &Survey<'_>, view: &View<'_>) -> bool {
        let Some(mut run) = self
            .runner
            .set_up(&[&survey.setup[..], std::slice::from_ref(&survey.recipe.step)].concat())
            .await
        else {
            return true;
        };
        for (_, marker) in survey.recipe.fields().take(5) {
            if self
                .ask(&mut run, &view.looking_for(marker))
                .await
                .is_none_or(|answer| answer.has_content())
            {
                return true;
            }
        }
        false
    }

    pub(super) async fn keeps_text(&mut self, survey: &Survey<'_>) {
        let recipe = survey.recipe;
        // A name by which the record is known may rightly be made into a slug.
        let has_an_id = recipe.products.iter().any(|own| own.kind == Kind::Id);
        let mut shown = survey.shown();
        shown.retain(|(field, ..)| {
            field.kind == Kind::Text || field.kind == Kind::Name && has_an_id
        });
        for views in shown.chunk_by(|(a, ..), (b, ..)| a.pointer == b.pointer).take(FIELDS) {
            if self.changes_text(survey, views).await {
                return;
            }
        }
    }

    /// `shown` has one field, with each view that shows it.
    async fn changes_text(
        &mut self,
        survey: &Survey<'_>,
        shown: &[(&Product, &str, &View<'_>)],
    ) -> bool {
        let (recipe, (field, start, view)) = (survey.recipe, shown[0]);
        let end = salted(start, 1);
        let writing = |text: &str| {
            let is_valid = recipe.plan.validator.is_valid(&leaves::with(
                &recipe.example,
                &field.pointer,
                text,
            ));
            is_valid
                .then(|| recipe.step_with(&leaves::with(&recipe.arguments(), &field.pointer, text)))
        };
        let kinds = Text::VARIANTS.iter().filter(|kind| {
            **kind != Text::Lines
                || view.lookup == Lookup::Get && !view.is_partial() && field.kind == Kind::Text
        });
        let kinds: Vec<_> = kinds.copied().collect();
        let all = awkward(&kinds, start, &end);
        if let Some(write) = writing(&all)
            && let Some(mut run) = self.runner.set_up(&[&survey.setup[..], &[write]].concat()).await
        {
            for (.., view) in shown {
                if self.ask(&mut run, &view.step).await.is_some_and(|answer| answer.holds(&all)) {
                    return false;
                }
            }
        }
        for kind in kinds {
            let text = awkward(&[kind], start, &end);
            let Some(write) = writing(&text) else { continue };
            let case = Case::new(Property::KeepsText(kind), &survey.setup, write)
                .on(&field.name)
                .asserting();
            // A reader may show a line break in any way, so long as the second line is there.
            let expected = if kind == Text::Lines { &end } else { &text };
            if self.check(case.then([containing(&view.step, expected)])).await {
                return true;
            }
        }
        false
    }
}

/// The call of a list with each choice set to "all", and whether it may still leave records out.
fn unfiltered(view: &View) -> (Step, bool) {
    let Recipe { plan, example, .. } = view.reader;
    let mut arguments = Value::from(view.step.arguments.clone());
    let opening = sentences(plan.tool.description()).next().unwrap_or_default();
    let mut has_filters = IS_QUALIFIED.is_match(opening)
        || any_among(&words(plan.tool.name()), "by for in of from with");
    for slot in plan.slots.iter().filter(|slot| !is_paging(slot.role)) {
        match slot.choices().iter().find(|choice| *choice == "all") {
            Some(all) => arguments = slot.set(&arguments, all),
            None => {
                has_filters |=
                    slot.get(example).is_none_or(|own| markers(&own.to_string()).next().is_none())
            }
        }
    }
    (view.reader.step_with(&arguments), has_filters)
}

fn is_paging(role: Option<Role>) -> bool {
    matches!(role, Some(Role::Limit | Role::Offset | Role::Page | Role::Cursor))
}

/// Whether the new record may be on a later page.
fn may_be_a_full_page(view: &View) -> bool {
    let is_the_limit =
        |count: usize| view.reader.plan.slots.iter().any(|slot| *slot.flat.get("default") == count);
    let is_paged = view.reader.plan.slots.iter().any(|slot| {
        is_paging(slot.role)
            && (slot.role != Some(Role::Limit) || slot.flat.get("default").is_null())
    });
    match view.after.records().map(|records| records.items.len()) {
        Some(count) => {
            count > 0
                && (count % 5 == 0
                    || is_the_limit(count)
                    || is_paged
                    || HAS_MORE.is_match(&view.after.text))
        }
        None => view.after.has_content(),
    }
}

/// Text of all these kinds, between two markers.
fn awkward(kinds: &[Text], start: &str, end: &str) -> String {
    let piece = |kind: &Text| match kind {
        Text::NonAscii => " é日本",
        Text::Quotes => " \"a\" it's",
        Text::Dollars => " $& $$",
        Text::Lines | Text::Dash => "",
    };
    let (dash, gap) = (
        if kinds.contains(&Text::Dash) { "-" } else { "" },
        if kinds.contains(&Text::Lines) { '\n' } else { ' ' },
    );
    format!("{dash}{start}{}{gap}{end}", String::from_iter(kinds.iter().map(piece)))
}
