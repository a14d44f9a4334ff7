//! LLM evaluation: an LLM tries the tools, reviews their text and drafts tasks. See docs/eval.md.

pub mod descriptions;
pub mod drafts;
pub mod llm;
mod offer;
pub mod runner;
mod steering;
mod trials;

use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt, stream};

use self::llm::Llm;
use crate::gather::{Progress, Step};

/// Does `work` on each item, some at a time, and stops at the first error.
async fn concurrently<I, T>(
    llm: &Llm,
    (noun, progress): (&'static str, &Progress),
    items: Vec<I>,
    work: impl AsyncFn(I) -> Result<T>,
) -> Result<Vec<T>> {
    let (total, work) = (items.len(), &work);
    let numbered = items.into_iter().enumerate();
    let mut running = stream::iter(numbered)
        .map(|(index, item)| async move { work(item).await.map(|result| (index, result)) })
        .buffer_unordered(llm.options.jobs);
    let mut done = Vec::new();
    progress(Step::Asking { noun, done: 0, total });
    while let Some(result) = running.try_next().await? {
        done.push(result);
        progress(Step::Asking { noun, done: done.len(), total });
    }
    done.sort_by_key(|(index, _)| *index);
    Ok(done.into_iter().map(|(_, result)| result).collect())
}
