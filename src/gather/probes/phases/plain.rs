//! The calls whose arguments come from the schema alone: valid ones, and ones that are wrong on purpose.

use crate::gather::probes::executor::{Executor, PlannedCall};
use crate::gather::probes::plan::{self, Plan};
use crate::gather::{Progress, Step};
use crate::model::evidence::{Purpose, State};

/// Calls each tool that may be called with the plainest valid arguments, and gives its plan.
pub async fn first_calls<'a>(executor: &mut Executor<'a>, progress: &Progress) -> Vec<Plan<'a>> {
    let (tools, mut plans) = (executor.tools, Vec::new());
    for (index, tool) in tools.iter().enumerate() {
        let outcome =
            match executor.policy.check_tool(tool, false).map_or_else(|| plan::new(tool), Err) {
                Ok(plan) => {
                    progress(Step::Probing {
                        tool: tool.name(),
                        number: index + 1,
                        total: tools.len(),
                    });
                    let called = executor
                        .call(PlannedCall::new(tool, Purpose::Valid, plan.valid.clone()))
                        .await;
                    called.map(|_| plans.push(plan))
                }
                Err(reason) => Err(reason),
            };
        if let Err(reason) = outcome {
            executor.record.skipped.insert(tool.name().to_owned(), reason);
        }
    }
    plans
}

pub async fn invalid_calls(executor: &mut Executor<'_>, plan: &Plan<'_>) {
    // A tool that crashes or hangs on valid arguments has shown enough.
    let has_given_out = |state| matches!(state, State::Crashed | State::Hung | State::Undecided);
    if has_given_out(executor.record.outcome(plan.tool.name()).state) {
        return;
    }
    for (purpose, arguments) in plan.invalid.clone() {
        let made = executor.call(PlannedCall::new(plan.tool, purpose, arguments)).await;
        if !made.is_ok_and(|index| executor.record.calls[index].state() != State::Undecided) {
            return;
        }
    }
}
