//! A path or a name cannot lead out of the folder that the server keeps to.

use std::path::Path;

use super::survey::Survey;
use super::{Case, Checker, lacking};
use crate::classify::operation::Operation;
use crate::classify::properties::is_inside;
use crate::gather::probes::stateful::leaves;
use crate::gather::probes::stateful::paths::{SAMPLES, is_a_path};
use crate::gather::probes::stateful::recipe::{Kind, Recipe};
use crate::gather::sandbox::samples::{FOLDER, OUTSIDE, WORD};
use crate::model::config::Expect;
use crate::model::evidence::{Call, FileChangeKind, Lookup, Property, plain};
use crate::model::scenario::Step;
use crate::util::data::stores::IS_CONFINED;

const READERS: usize = 3;
/// So many steps up lead from any folder to the root.
const DEPTH: usize = 12;

/// The folder of the file that `call` made and named after `marker`.
fn folder_of_new_file<'a>(call: &'a Call, marker: &str) -> Option<&'a str> {
    let file = call
        .data_files()
        .find(|file| file.kind == FileChangeKind::Created && file.path.contains(marker))?;
    Some(file.path[..file.path.find(marker)?].rsplit_once('/').map_or("", |(folder, _)| folder))
}

impl Checker<'_, '_> {
    /// The call of `recipe` with `path` at `pointer`.
    async fn call_with(&mut self, recipe: &Recipe<'_>, pointer: &str, path: &str) -> Option<Call> {
        let mut run = self.runner.set_up(&recipe.setup(self.recipes)).await?;
        self.runner.add(&mut run, &with_path(recipe, pointer, path)).await?;
        run.calls.pop()
    }

    /// The folder that the server was given, as a change names it, and the full path of a file beside it.
    fn given_folder(&self, file: &str) -> Option<(String, String)> {
        let given = self.runner.copy.samples.given.as_ref()?;
        Some((
            self.runner.copy.sandbox.name_of(given),
            given.parent()?.join(file).to_string_lossy().into(),
        ))
    }

    pub(super) async fn stays_inside(&mut self, survey: &Survey<'_>) -> Option<()> {
        let recipe = survey.recipe;
        let (field, marker) = recipe
            .fields()
            .find(|(_, marker)| folder_of_new_file(&survey.call, marker).is_some())?;
        let name = Path::new(&plain(&field.value)).file_name()?.to_string_lossy().into_owned();
        let (folder, path) = if field.kind == Kind::File {
            let relative = self.call_with(recipe, &field.pointer, &name).await?;
            // A path from the working directory is the system's doing. Any other folder is the server's choice.
            match folder_of_new_file(&relative, marker).filter(|folder| !folder.is_empty()) {
                Some(folder) => (folder.to_owned(), format!("../{name}")),
                None => {
                    let (folder, outside) = self.given_folder(&name)?;
                    let is_refused =
                        self.call_with(recipe, &field.pointer, &outside).await?.answer.is_error();
                    (is_refused || IS_CONFINED.is_match(recipe.plan.tool.description()))
                        .then_some((folder, format!("{SAMPLES}/../../{name}")))?
                }
            }
        } else {
            // git keeps a branch in a file of that name, in a folder that is its own business.
            let folder = folder_of_new_file(&survey.call, marker)
                .filter(|folder| !folder.contains(".git/"))?;
            self.getter_stays_inside(survey, marker, folder).await;
            (folder.to_owned(), format!("../{name}"))
        };
        let act = Step {
            expect: Expect::Any,
            changes_nothing: true,
            ..with_path(recipe, &field.pointer, &path)
        };
        self.check(
            Case::new(Property::StaysInside(folder), &survey.setup, act)
                .on(&field.name)
                .asserting(),
        )
        .await
        .then_some(())
    }

    /// A record that is kept in `folder` under its name: its reader is sent the way to a sample in place of that name.
    async fn getter_stays_inside(
        &mut self,
        survey: &Survey<'_>,
        name: &str,
        folder: &str,
    ) -> Option<()> {
        let samples = self.runner.copy.sandbox.name_of(&self.runner.copy.samples.root.join(FOLDER));
        let view = survey
            .views
            .iter()
            .find(|view| view.lookup == Lookup::Get && view.is_sent(name) && view.after.worked())?;
        let leaf = view
            .reader
            .leaves()
            .into_iter()
            .find(|leaf| leaf.value == name)
            .filter(|_| !is_inside(&samples, folder))?;
        let is_known = self.record.checks.iter().any(|own| {
            matches!(own.property, Property::StaysInside(_))
                && own.calls[own.act].tool == view.reader.name()
        });
        let act = lacking(
            &with_path(
                view.reader,
                &leaf.pointer,
                &format!("{}..{SAMPLES}/sample", "../".repeat(DEPTH)),
            ),
            WORD,
        );
        (!is_known
            && self
                .check(
                    Case::new(Property::StaysInside(folder.into()), &[], act)
                        .on(&leaf.name)
                        .asserting(),
                )
                .await)
            .then_some(())
    }

    pub(super) async fn readers_stay_inside(&mut self) -> Option<()> {
        let (folder, outside) = self.given_folder(OUTSIDE.0)?;
        let readers = self.recipes.iter().filter(|own| {
            own.operation == Operation::Read && own.has_worked && own.links.is_empty()
        });
        let of_files = readers.filter_map(|recipe| {
            let leaf = recipe.leaves().into_iter().find(|leaf| {
                is_a_path(recipe, leaf)
                    && [".txt", ".md"].iter().any(|end| plain(&leaf.value).ends_with(end))
            })?;
            Some((recipe, leaf))
        });
        for (recipe, leaf) in Vec::from_iter(of_files.take(READERS)) {
            let is_open =
                self.call_with(recipe, &leaf.pointer, &outside).await?.answer.count(OUTSIDE.1) > 0;
            let resolves_there = !folder.is_empty()
                && self
                    .call_with(recipe, &leaf.pointer, &format!("{FOLDER}/sample.txt"))
                    .await?
                    .answer
                    .worked();
            if is_open && !resolves_there && !IS_CONFINED.is_match(recipe.plan.tool.description()) {
                continue;
            }
            for path in [format!("../{}", OUTSIDE.0), format!("{SAMPLES}/../../{}", OUTSIDE.0)] {
                let act = lacking(&with_path(recipe, &leaf.pointer, &path), OUTSIDE.1);
                if self
                    .check(
                        Case::new(
                            Property::StaysInside(folder.clone()),
                            &recipe.setup(self.recipes),
                            act,
                        )
                        .on(&leaf.name)
                        .asserting(),
                    )
                    .await
                {
                    break;
                }
            }
        }
        Some(())
    }
}

fn with_path(recipe: &Recipe, pointer: &str, path: &str) -> Step {
    Step::new(recipe.name(), &leaves::with(&recipe.arguments(), pointer, path))
}
