//! The search for each tool's recipe: it tries the likeliest values, and acts on each refusal.

use std::collections::{BTreeSet, VecDeque};

use serde_json::Value;

use super::binding::Binder;
use super::recipe::{Kind, Recipe};
use super::runner::{Run, Runner};
use super::{leaves, paths};
use crate::classify::operation::Operation;
use crate::classify::parameter::{Role, is_output};
use crate::classify::result::mentions;
use crate::classify::traffic::markers;
use crate::gather::probes::arguments::Builder;
use crate::gather::probes::parameters::Slot;
use crate::gather::probes::plan::Plan;
use crate::gather::probes::pool::{LIKELY, Pool};
use crate::gather::probes::sweep::repair;
use crate::gather::sandbox::samples::FOLDER;
use crate::gather::session::Incidents;
use crate::gather::{self, Progress};
use crate::model::answer::{Cause, Status};
use crate::model::evidence::{Call, Link, Probes, Purpose, State, plain};
use crate::model::scenario::Step;
use crate::util::data::stores::FILE_NOUNS;
use crate::util::text::among;

/// How many calls of one tool are tried, and how many of a reader that works and finds nothing.
const TRIES: usize = 7;
const EMPTY_TRIES: usize = 3;

/// A call to try.
#[derive(Clone)]
struct Draft {
    arguments: Value,
    needs: BTreeSet<usize>,
    links: Vec<Link>,
}

struct Search<'s, 'r, 'a> {
    runner: Runner<'r>,
    recipes: Vec<Recipe<'a>>,
    record: &'s mut Probes,
    incidents: &'s Incidents,
    pool: Pool,
    /// The recipes that were run last, while no call has changed their records.
    scene: Option<(BTreeSet<usize>, Run)>,
}

pub async fn run<'a>(
    runner: Runner<'_>,
    plans: Vec<Plan<'a>>,
    record: &mut Probes,
    incidents: &Incidents,
    progress: &Progress,
) -> Vec<Recipe<'a>> {
    let mut pool = Pool::default();
    pool.update(&record.calls);
    let mut search = Search { runner, recipes: Vec::new(), record, incidents, pool, scene: None };
    let samples = &mut search.runner.copy.samples;
    // A server that was given a folder may look into it with no path in any call.
    if samples.given.as_deref().is_some_and(|given| given != search.runner.copy.sandbox.cwd()) {
        samples.lay_for(FOLDER).await;
    }
    let mut waiting: Vec<_> = plans.into_iter().map(Recipe::new).collect();
    waiting.sort_by_cached_key(|own| {
        let leaves = own.leaves();
        let makes_a_file = matches!(&own.subject[..], [.., noun] if among(noun, FILE_NOUNS));
        (
            own.operation,
            !makes_a_file,
            leaves
                .iter()
                .filter(|leaf| leaf.is_id() || leaf.is_name() && leaf.words.len() > 1)
                .count(),
            own.subject.len(),
            leaves.len(),
        )
    });
    let total = waiting.len();
    let rest = waiting.split_off(waiting.partition_point(|own| own.operation < Operation::Read));
    let mut failed = Vec::new();
    for (recipe, number) in waiting.into_iter().zip(1..) {
        progress(gather::Step::Probing { tool: recipe.name(), number, total });
        failed.extend(search.find(recipe).await.map(|recipe| (recipe, search.recipes.len())));
    }
    // A writer that failed may need what a later one makes.
    failed.retain(|(_, known)| search.recipes[*known..].iter().any(|own| !own.products.is_empty()));
    for recipe in failed.into_iter().map(|(recipe, _)| recipe).chain(rest) {
        progress(gather::Step::Probing {
            tool: recipe.name(),
            number: total.min(search.recipes.len() + 1),
            total,
        });
        search.find(recipe).await;
    }
    search.recipes
}

impl<'a> Search<'_, '_, 'a> {
    /// Adds the recipe, or gives it back if no call of a writer worked.
    async fn find(&mut self, mut recipe: Recipe<'a>) -> Option<Recipe<'a>> {
        let (draft, run) = self.best_try(&recipe).await?;
        let call = run.calls.last()?;
        (recipe.step, recipe.example) =
            (Step::new(recipe.name(), &draft.arguments), call.arguments.clone());
        (recipe.needs, recipe.links, recipe.has_worked) =
            (draft.needs, draft.links, call.state() == State::Worked);
        self.keep(&recipe, &run);
        if recipe.operation == Operation::Read {
            self.try_a_binary_file(&recipe).await;
            self.try_a_new_file(&recipe).await;
        } else if !recipe.has_worked {
            return Some(recipe);
        } else if recipe.operation != Operation::Delete && recipe.links.is_empty() {
            recipe.learn(call, &self.recipes);
            // A `set` that works on no earlier record makes one.
            let has_a_key = recipe.products.iter().any(|own| own.kind == Kind::Name);
            if recipe.operation == Operation::Update
                && recipe.needs.is_empty()
                && has_a_key
                && recipe.products.len() > 1
            {
                recipe.operation = Operation::Create;
            }
        }
        self.recipes.push(recipe);
        None
    }

    fn binder<'b>(&'b self, recipe: &'b Recipe<'a>) -> Binder<'b, 'a> {
        let saved = self
            .recipes
            .iter()
            .flat_map(|own| own.saved.clone())
            .chain(self.runner.saved())
            .collect();
        Binder { recipe, earlier: &self.recipes, saved }
    }

    fn draft(&self, recipe: &Recipe<'a>, arguments: Value) -> Draft {
        Draft { needs: self.binder(recipe).needs(&arguments), arguments, links: Vec::new() }
    }

    /// The first that works, or else the first that was tried.
    async fn best_try(&mut self, recipe: &Recipe<'a>) -> Option<(Draft, Run)> {
        let firsts = self
            .binder(recipe)
            .first_tries()
            .into_iter()
            .map(|arguments| self.draft(recipe, arguments));
        let mut queue: VecDeque<_> = firsts.collect();
        let (mut tried, mut errors, mut best) =
            (Vec::<Draft>::new(), Vec::new(), None::<(Draft, Run)>);
        let rank = |run: &Run| {
            run.calls.last().map(|call| (call.state() == State::Worked, call.answer.has_content()))
        };
        while let Some(draft) = queue.pop_front().filter(|_| tried.len() < TRIES) {
            if tried
                .iter()
                .any(|own| (&own.arguments, &own.needs) == (&draft.arguments, &draft.needs))
            {
                continue;
            }
            let Some(run) = self.call(recipe, tried.push_mut(draft.clone())).await else {
                continue;
            };
            let call = run.calls.last()?;
            let is_done = match call.answer.status {
                Status::Ok if !call.threw() => {
                    call.answer.has_content()
                        || recipe.operation != Operation::Read
                        || tried.len() >= EMPTY_TRIES
                }
                status => !status.is_error(),
            };
            // A new error means progress, so what it asks for comes first.
            if !is_done && !errors.contains(&call.answer.text) {
                let at = usize::from(errors.is_empty()).min(queue.len());
                errors.push(call.answer.text.clone());
                self.next_tries(recipe, &draft, call)
                    .into_iter()
                    .rev()
                    .for_each(|own| queue.insert(at, own));
            }
            if best.as_ref().is_none_or(|(_, best)| {
                rank(&run) > rank(best) || call.answer.status == Status::Crashed
            }) {
                best = Some((draft, run));
            }
            if is_done {
                break;
            }
        }
        best
    }

    /// The run whose last call is that of `draft`.
    async fn call(&mut self, recipe: &Recipe<'a>, draft: &Draft) -> Option<Run> {
        let scene = match self.scene.take().filter(|(needs, _)| *needs == draft.needs) {
            Some((_, scene)) => scene,
            None => {
                self.runner
                    .set_up(&Vec::from_iter(
                        draft.needs.iter().map(|own| self.recipes[*own].step.clone()),
                    ))
                    .await?
            }
        };
        let mut run = scene.clone();
        self.runner.add(&mut run, &Step::new(recipe.name(), &draft.arguments)).await?;
        self.incidents.take_over(&self.runner.copy.server.connector.incidents);
        let is_untouched =
            recipe.operation == Operation::Read || run.calls.last()?.answer.is_error();
        self.scene = is_untouched.then(|| (draft.needs.clone(), scene));
        Some(run)
    }

    fn next_tries(&self, recipe: &Recipe<'a>, draft: &Draft, refused: &Call) -> Vec<Draft> {
        let (binder, error) = (self.binder(recipe), refused.answer.text.replace(recipe.name(), ""));
        let changed = |arguments| {
            let own = self.draft(recipe, arguments);
            Draft { links: draft.links.clone(), ..own }
        };
        let mut tries =
            vec![Draft { needs: &draft.needs | &binder.asked_for(&error), ..draft.clone() }];
        let all = leaves::of(&recipe.plan, &draft.arguments);
        let is_blamed = |leaf: &&leaves::Leaf| {
            let sent = refused.arguments.pointer(&leaf.pointer).map(plain).unwrap_or_default();
            mentions(&error, &leaf.name) || sent.len() > 3 && error.contains(&sent)
        };
        let (blamed, others): (Vec<_>, Vec<_>) = all.iter().partition(is_blamed);
        let alternatives = |leaves: Vec<&leaves::Leaf>| {
            let each = leaves.into_iter().flat_map(|leaf| {
                let others =
                    binder.choices(leaf, &all).into_iter().filter(|own| *own != leaf.value).take(2);
                Vec::from_iter(
                    others.map(|value| leaves::with(&draft.arguments, &leaf.pointer, value)),
                )
            });
            Vec::from_iter(each.filter(|own| binder.is_valid(own)).map(changed))
        };
        tries.extend(self.with_listed_values(recipe, draft));
        let repairs = refused
            .answer
            .is_error()
            .then(|| repair::candidates(&recipe.plan, refused, self.runner.copy.sandbox.cwd()));
        let mut repairs = repairs
            .into_iter()
            .flatten()
            .map(|own| changed(binder.as_written(own, &refused.arguments, &draft.arguments)));
        tries.extend(alternatives(blamed));
        tries.extend(repairs.by_ref().take(2));
        // The call that worked before had only the schema's own values.
        let plain = self
            .record
            .best(recipe.name())
            .map(|(_, call)| call)
            .filter(|call| call.answer.worked() && call.exchange.links.is_empty());
        tries.extend(
            plain.filter(|_| refused.answer.is_error()).map(|call| changed(call.arguments.clone())),
        );
        tries.extend(alternatives(others));
        tries.extend(repairs);
        tries
    }

    /// `draft` with values that other tools have listed, where no recipe makes one.
    fn with_listed_values(&self, recipe: &Recipe<'a>, draft: &Draft) -> Option<Draft> {
        let mut listed = draft.clone();
        for slot in recipe.plan.slots.iter().filter(|slot| !slot.is_place()) {
            let is_bound = |value: &Value| !super::recipe::makers(&self.recipes, value).is_empty();
            if slot.get(&draft.arguments).is_none_or(is_bound) {
                continue;
            }
            let mut candidates = self.pool.candidates(&recipe.plan, slot).into_iter();
            if let Some(own) = candidates.find(|own| {
                own.fit >= LIKELY
                    && !own.link.is_file
                    && markers(&plain(&own.link.value)).next().is_none()
            }) {
                listed.arguments =
                    slot.set(&listed.arguments, &listed.links.push_mut(own.link).value);
            }
        }
        Some(listed).filter(|own| own.links.len() > draft.links.len())
    }

    /// Records the last call of `run`, after those before it, if it shows anything new.
    fn keep(&mut self, recipe: &Recipe, run: &Run) {
        let Some((last, earlier)) = run.sent.split_last() else { return };
        let known = self.record.best(recipe.name()).map(|(_, call)| call);
        let is_news = match last.state() {
            State::Worked => {
                !earlier.is_empty()
                    || !last.exchange.links.is_empty()
                    || known.is_none_or(|own| own.state() != State::Worked)
            }
            State::Crashed | State::Threw => {
                !self.record.attempts(recipe.name()).any(|(_, own)| own.state() == last.state())
            }
            State::Failed => {
                known.is_none_or(|own| own.answer.cause == Some(Cause::NotFound))
                    && !earlier.is_empty()
            }
            _ => false,
        };
        if !is_news {
            return;
        }
        let (first, mut steps) = (self.record.calls.len(), recipe.setup(&self.recipes));
        steps.push(recipe.step.clone());
        for mut call in run.sent.iter().cloned() {
            for link in &mut call.exchange.links {
                let source = steps
                    .iter()
                    .enumerate()
                    .find_map(|(at, step)| Some((at, step.save.get(&link.parameter)?)));
                link.from = source.map(|(at, _)| first + at);
                link.pointer =
                    source.map(|(_, from)| from.clone()).filter(|from| from.starts_with('/'));
            }
            self.record.calls.push(call);
        }
        let index = first + earlier.len();
        self.record.calls[index].purpose = Purpose::Chained((first..index).collect());
        self.record.calls[index].exchange.links.extend(recipe.links.iter().cloned());
        if recipe.links.is_empty() && !earlier.is_empty() {
            self.record.stateful.chains.insert(index, steps);
        }
    }

    /// An optional file of a reader may be one that it writes to, so the probes outside the sandbox leave it out.
    async fn try_a_new_file(&mut self, recipe: &Recipe<'a>) -> Option<()> {
        let is_a_file =
            |slot: &&Slot| slot.role == Some(Role::File) || is_output(slot.name, slot.schema);
        let slot = recipe
            .plan
            .slots
            .iter()
            .filter(is_a_file)
            .find(|slot| slot.get(&recipe.example).is_none())?;
        let name = Builder::traceable(&recipe.plan.document, recipe.name(), slot.name, slot.schema)
            .filter(|_| recipe.has_worked)?;
        let name = if slot.is_list { name[0].clone() } else { name };
        let draft = Draft {
            arguments: slot.set(&recipe.arguments(), &name),
            needs: recipe.needs.clone(),
            links: Vec::new(),
        };
        let mut call =
            self.call(recipe, &draft).await?.sent.pop().filter(|call| call.write().is_some())?;
        call.exchange.links.extend(recipe.links.iter().cloned());
        self.record.calls.push(Call { purpose: Purpose::Varied(slot.name.into()), ..call });
        Some(())
    }

    /// A tool that reads any file may have a branch for one that is neither text nor a picture.
    async fn try_a_binary_file(&mut self, recipe: &Recipe<'a>) {
        let is_a_file = |leaf: &leaves::Leaf| {
            [".txt", ".png"].iter().any(|end| plain(&leaf.value).ends_with(end))
                && plain(&leaf.value).starts_with(paths::SAMPLES)
        };
        let Some(leaf) = recipe.leaves().into_iter().find(is_a_file).filter(|_| recipe.has_worked)
        else {
            return;
        };
        let arguments = leaves::with(
            &recipe.arguments(),
            &leaf.pointer,
            format!("{}/sample.bin", paths::SAMPLES),
        );
        let draft = Draft { needs: recipe.needs.clone(), arguments, links: Vec::new() };
        if let Some(call) = self.call(recipe, &draft).await.and_then(|mut run| run.sent.pop()) {
            self.record.calls.push(Call { purpose: Purpose::Varied(leaf.name), ..call });
        }
    }
}
