//! Makes a reader's call again and again, to see whether processes or memory pile up.

use std::time::Duration;

use super::recipe::Recipe;
use super::runner::Runner;
use crate::classify::operation::Operation;
use crate::model::evidence::{Growth, Stateful};

pub const MOST_CALLS: usize = 70;
const TOOLS: usize = 10;
const BATCHES: usize = 4;
const CALLS_PER_BATCH: usize = 5;
/// How long a helper process may take to end after its call.
const SETTLING: Duration = Duration::from_secs(1);
/// A first call that adds less than this is not looked into.
const SUSPECT_BYTES: usize = 4 << 20;

pub async fn run(runner: &mut Runner<'_>, recipes: &[Recipe<'_>], record: &mut Stateful) {
    for recipe in
        recipes.iter().filter(|own| own.operation == Operation::Read && own.has_worked).take(TOOLS)
    {
        record.growths.extend(watch(runner, recipes, recipe).await);
        // The cause is mostly in code that the tools share.
        if !record.growths.is_empty() {
            return;
        }
    }
}

async fn watch(
    runner: &mut Runner<'_>,
    recipes: &[Recipe<'_>],
    recipe: &Recipe<'_>,
) -> Option<Growth> {
    let mut run = runner.set_up(&recipe.setup(recipes)).await?;
    let before = runner.copy.sandbox.usage();
    runner.add(&mut run, &recipe.step).await?;
    let usage = vec![runner.copy.sandbox.usage()];
    let has_processes = usage[0].processes > before.processes;
    if !has_processes && usage[0].bytes < before.bytes + SUSPECT_BYTES {
        return None;
    }
    let mut call = run.sent.pop()?;
    call.exchange.links.extend(recipe.links.iter().cloned());
    let mut growth = Growth { call, usage, calls_per_batch: CALLS_PER_BATCH };
    for _ in 0..BATCHES {
        for _ in 0..CALLS_PER_BATCH {
            runner.add(&mut run.clone(), &recipe.step).await?;
        }
        growth.usage.push(runner.copy.sandbox.usage());
        growth.leak()?;
    }
    tokio::time::sleep(SETTLING).await;
    *growth.usage.last_mut()? = runner.copy.sandbox.usage();
    growth.leak().map(|_| growth)
}
