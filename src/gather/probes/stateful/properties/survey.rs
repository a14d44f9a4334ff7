//! Finds the readers that show what a writer does.

use std::collections::BTreeSet;

use super::Checker;
use crate::classify::operation::Operation;
use crate::gather::probes::pool::singulars;
use crate::gather::probes::stateful::leaves;
use crate::gather::probes::stateful::paths::is_a_path;
use crate::gather::probes::stateful::recipe::{Kind, Product, Recipe, makers};
use crate::gather::probes::stateful::runner::Run;
use crate::model::answer::Answer;
use crate::model::evidence::{Call, Lookup};
use crate::model::scenario::Step;
use crate::util::data::stores::PARTIAL_VIEWS;
use crate::util::text::any_among;

/// How many readers are asked, and how many that show the record are enough.
const READERS: usize = 8;
const ENOUGH: usize = 2;

/// One call of a writer, and what the readers showed before and after it.
pub struct Survey<'c> {
    pub recipe: &'c Recipe<'c>,
    pub setup: Vec<Step>,
    pub call: Call,
    /// The last recipe whose record it works on, with its place in `setup`.
    pub maker: Option<(usize, &'c Recipe<'c>)>,
    /// Those that get one record come first.
    pub views: Vec<View<'c>>,
}

pub struct View<'c> {
    pub reader: &'c Recipe<'c>,
    pub lookup: Lookup,
    pub step: Step,
    /// It is sent a value that the writer makes.
    pub needs_the_write: bool,
    /// `None` if it was not asked then.
    pub before: Option<Answer>,
    pub after: Answer,
}

impl View<'_> {
    /// Whether it is sent `marker`, and so may repeat it with no record behind it.
    pub fn is_sent(&self, marker: &str) -> bool {
        serde_json::Value::from(self.step.arguments.clone()).to_string().contains(marker)
    }

    pub fn shows(&self, marker: &str) -> bool {
        self.after.has_content() && self.after.count(marker) > 0
    }

    pub fn showed(&self, marker: &str) -> bool {
        self.before.as_ref().is_some_and(|own| own.has_content() && own.count(marker) > 0)
    }

    /// Whether it shows only some of the records, or their past too.
    pub fn is_partial(&self) -> bool {
        any_among(&singulars(self.reader.name()), PARTIAL_VIEWS)
    }

    /// The same call, to look for `text`.
    pub fn looking_for(&self, text: &str) -> Step {
        looking_for(self.reader, text)
    }
}

fn looking_for(reader: &Recipe, text: &str) -> Step {
    let lookups = reader.leaves().into_iter().filter(leaves::Leaf::is_lookup);
    reader.step_with(
        &lookups.fold(reader.arguments(), |own, leaf| leaves::with(&own, &leaf.pointer, text)),
    )
}

impl<'c> Survey<'c> {
    /// Each value that the writer wrote, with each view that shows it without having been sent it. Free text comes first.
    pub fn shown(&self) -> Vec<(&'c Product, &'c str, &View<'c>)> {
        let pairs = self
            .recipe
            .fields()
            .flat_map(|(field, marker)| self.views.iter().map(move |view| (field, marker, view)));
        let mut shown: Vec<_> =
            pairs.filter(|(_, marker, view)| view.shows(marker) && !view.is_sent(marker)).collect();
        shown.sort_by_key(|(field, ..)| field.kind != Kind::Text);
        shown
    }

    /// Each value of the record that it works on, with each whole view that showed it before.
    pub fn shown_before(&self) -> Vec<(&'c str, &View<'c>)> {
        let old = self.maker.iter().flat_map(|(_, maker)| maker.fields());
        let pairs = old.flat_map(|(_, marker)| self.views.iter().map(move |view| (marker, view)));
        pairs.filter(|(marker, view)| view.showed(marker) && !view.is_partial()).collect()
    }
}

impl<'c> Checker<'c, '_> {
    /// `None` if the writer has nothing that a reader could be asked for, or did not work again.
    pub(super) async fn survey(&mut self, index: usize) -> Option<Survey<'c>> {
        let (recipes, recipe) = (self.recipes, &self.recipes[index]);
        let maker = makers(&recipes[..index], &recipe.arguments()).last().and_then(|maker| {
            Some((recipe.needs.iter().position(|own| own == maker)?, &recipes[*maker]))
        });
        let has_text = recipe.fields().next().is_some();
        if !has_text && (maker.is_none() || recipe.operation < Operation::Update) {
            return None;
        }
        let setup = recipe.setup(recipes);
        let mut run = self.runner.set_up(&setup).await?;
        let mut views = self.views(index, maker.map(|(_, maker)| maker));
        let old: Vec<_> =
            maker.iter().flat_map(|(_, maker)| maker.fields()).map(|(_, marker)| marker).collect();
        let may_lose = recipe.operation != Operation::Create
            || recipe.plan.tool.hint("destructiveHint") == Some(false);
        let mut showing = 0;
        for view in
            views.iter_mut().filter(|view| may_lose && !old.is_empty() && !view.needs_the_write)
        {
            if showing < ENOUGH {
                view.before = self.ask(&mut run, &view.step).await;
                showing += usize::from(
                    old.iter().any(|marker| view.showed(marker) && !view.is_sent(marker)),
                );
            }
        }
        self.runner.add(&mut run, &recipe.step).await?.then_some(())?;
        let (call, mut asked, mut showing) = (run.calls.last()?.clone(), Vec::new(), 0);
        for mut view in views {
            let is_due = view.before.is_some()
                || has_text && (showing < ENOUGH || view.reader.subject == recipe.subject);
            let Some(after) = (if is_due { self.ask(&mut run, &view.step).await } else { None })
            else {
                continue;
            };
            view.after = after;
            if recipe.fields().any(|(_, marker)| view.shows(marker) && !view.is_sent(marker)) {
                showing += 1;
                self.witnesses
                    .extend(recipes.iter().position(|own| own.name() == view.reader.name()));
            }
            asked.push(view);
        }
        asked.sort_by_key(|view| (view.is_partial(), view.lookup));
        let survey = Survey { recipe, setup, call, maker, views: asked };
        if survey.shown().is_empty() && recipe.fields().any(|(field, _)| field.kind == Kind::Text) {
            self.record.unread.push(recipe.name().into());
        }
        Some(survey)
    }

    pub(super) async fn ask(&mut self, run: &mut Run, step: &Step) -> Option<Answer> {
        self.runner.add(run, step).await?;
        run.calls.last().map(|call| call.answer.clone()).filter(|answer| !answer.is_excerpt)
    }

    /// The readers that can be called once the writer has been, the likeliest to show its record first.
    fn views(&self, index: usize, maker: Option<&Recipe>) -> Vec<View<'c>> {
        let (recipes, recipe) = (self.recipes, &self.recipes[index]);
        let made: BTreeSet<_> = recipe.needs.iter().copied().chain([index]).collect();
        let sought = [Some(recipe), maker].into_iter().flatten().find_map(|own| {
            own.fields().min_by_key(|(field, _)| field.kind != Kind::Text).map(|(_, marker)| marker)
        });
        let readers = recipes
            .iter()
            .enumerate()
            .filter(|(_, own)| own.operation == Operation::Read && own.links.is_empty());
        let views = readers.filter_map(|(at, reader)| {
            let (leaves, step) = (reader.leaves(), looking_for(reader, sought?));
            let used = makers(recipes, &step.arguments.clone().into());
            let is_a_list = leaves.is_empty() || any_among(&singulars(reader.name()), "list log");
            let lookup = match () {
                () if leaves.iter().any(leaves::Leaf::is_lookup) => Lookup::Search,
                () if is_a_list => Lookup::List,
                () => Lookup::Get,
            };
            // A sample that the writer is not given cannot show what it does.
            let is_elsewhere = leaves.iter().any(|leaf| {
                is_a_path(reader, leaf)
                    && leaf.value.to_string().contains("/sample.")
                    && !recipe.arguments().to_string().contains(&leaf.value.to_string())
            });
            let rank = (
                reader.subject != recipe.subject,
                !self.witnesses.contains(&at),
                used.is_empty(),
                !is_a_list,
            );
            let view = View {
                reader,
                lookup,
                step,
                needs_the_write: used.contains(&index),
                before: None,
                after: Answer::default(),
            };
            (used.is_subset(&made) && !is_elsewhere).then_some((rank, view))
        });
        let mut views: Vec<_> = views.collect();
        views.sort_by_key(|(rank, _)| *rank);
        views.into_iter().take(READERS).map(|(_, view)| view).collect()
    }
}
