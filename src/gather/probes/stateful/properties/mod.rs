//! Checks what must hold of any store. Each check is a scenario, so that the author can keep it as a test.

mod deletions;
mod escapes;
mod reading;
mod refusals;
mod repeats;
mod survey;
mod updates;

use std::collections::BTreeSet;
use std::time::Duration;

use self::survey::Survey;
use super::recipe::Recipe;
use super::runner::Runner;
use crate::classify::operation::Operation;
use crate::gather::{self, Progress};
use crate::model::config::Expect;
use crate::model::evidence::{Check, Property, Stateful};
use crate::model::scenario::Step;

/// How long a store gets to catch up, when a check that it has failed is run again.
const CATCHING_UP: Duration = Duration::from_millis(500);

struct Checker<'c, 'r> {
    runner: &'c mut Runner<'r>,
    recipes: &'c [Recipe<'c>],
    record: &'c mut Stateful,
    /// The readers that have shown something which was written.
    witnesses: BTreeSet<usize>,
    /// How many calls that lacked an argument were refused for that, with no trace. `None` once one was not.
    validations: Option<usize>,
}

/// A check that is still to be run.
#[derive(Clone)]
struct Case {
    property: Property,
    parameter: Option<String>,
    /// The steps that make the records, of which some may not be needed.
    setup: Vec<Step>,
    /// Those that show the property to hold before the act.
    controls: Vec<Step>,
    act: Step,
    /// Whether the act's own expectations test the property too.
    act_asserts: bool,
    assertions: Vec<Step>,
}

impl Case {
    fn new(property: Property, setup: &[Step], act: Step) -> Self {
        Self {
            property,
            parameter: None,
            setup: setup.into(),
            controls: Vec::new(),
            act,
            act_asserts: false,
            assertions: Vec::new(),
        }
    }

    fn on(self, parameter: &str) -> Self {
        Self { parameter: Some(parameter.into()), ..self }
    }

    fn after(mut self, control: Step) -> Self {
        self.controls.push(control);
        self
    }

    fn asserting(self) -> Self {
        Self { act_asserts: true, ..self }
    }

    fn then(mut self, assertions: impl IntoIterator<Item = Step>) -> Self {
        self.assertions.extend(assertions);
        self
    }
}

fn containing(step: &Step, text: &str) -> Step {
    Step { contains: Some(text.into()), ..step.clone() }
}

fn lacking(step: &Step, text: &str) -> Step {
    Step { lacks: Some(text.into()), expect: Expect::Any, ..step.clone() }
}

pub async fn run(
    runner: &mut Runner<'_>,
    recipes: &[Recipe<'_>],
    record: &mut Stateful,
    progress: &Progress,
) {
    let mut checker =
        Checker { runner, recipes, record, witnesses: BTreeSet::new(), validations: Some(0) };
    let writers = (0..recipes.len()).filter(|index| {
        recipes[*index].operation != Operation::Read && recipes[*index].links.is_empty()
    });
    let mut surveys = Vec::new();
    for index in writers {
        progress(gather::Step::Probing {
            tool: recipes[index].name(),
            number: index + 1,
            total: recipes.len(),
        });
        let Some(survey) = checker.survey(index).await else { continue };
        checker.is_readable(&survey).await;
        checker.updates(&survey).await;
        checker.keeps_the_rest(&survey).await;
        checker.deletes(&survey).await;
        checker.is_idempotent(&survey).await;
        checker.dry_run_is_dry(&survey).await;
        checker.keeps_text(&survey).await;
        surveys.push(survey);
    }
    // These may leave a store damaged, so they come once every tool has had the others.
    for survey in &surveys {
        checker.adds(survey).await;
    }
    for survey in &surveys {
        checker.stays_inside(survey).await;
        checker.refusals_leave_no_trace(survey).await;
    }
    checker.readers_stay_inside().await;
}

impl Checker<'_, '_> {
    /// Runs a case once, on new records.
    async fn play(&mut self, case: &Case, pause: Duration) -> Option<Check> {
        let act = case.setup.len() + case.controls.len();
        let steps =
            [&case.setup[..], &case.controls, std::slice::from_ref(&case.act), &case.assertions]
                .concat();
        let mut run = self.runner.begin();
        if self.runner.add_all(&mut run, &steps[..=act]).await? {
            tokio::time::sleep(pause).await;
            self.runner.add_all(&mut run, &steps[act + 1..]).await?;
        }
        let (property, parameter) = (case.property.clone(), case.parameter.clone());
        Some(Check {
            property,
            parameter,
            steps,
            calls: run.calls,
            act,
            first_assertion: act + usize::from(!case.act_asserts),
        })
    }

    async fn broken(&mut self, case: &Case, pause: Duration) -> Option<Check> {
        self.play(case, pause).await.filter(|check| check.breach(self.runner.saved()).is_some())
    }

    /// Whether the property is broken twice. It is then recorded with the fewest steps that break it.
    async fn check(&mut self, case: Case) -> bool {
        self.broken(&case, Duration::ZERO).await.is_some() && self.confirm(case).await
    }

    async fn confirm(&mut self, mut case: Case) -> bool {
        let may_lag = matches!(
            case.property,
            Property::IsReadable { .. } | Property::Updates | Property::Deletes
        );
        let Some(mut check) =
            self.broken(&case, if may_lag { CATCHING_UP } else { Duration::ZERO }).await
        else {
            return false;
        };
        for index in (0..case.setup.len()).rev() {
            let mut shorter = case.clone();
            shorter.setup.remove(index);
            if let Some(own) = self.broken(&shorter, Duration::ZERO).await {
                (case, check) = (shorter, own);
            }
        }
        self.record.checks.push(check);
        true
    }

    /// `survey`'s own call, for a property.
    fn case(&self, survey: &Survey, property: Property) -> Case {
        Case::new(property, &survey.setup, survey.recipe.step.clone())
    }
}
