//! Other forms of arguments, and dry runs, for the tools that send requests.

use super::reach::Reached;
use super::worker::Worker;
use crate::gather::probes::forms::{Caller, Edit, Forms};
use crate::model::evidence::{Aim, Call};
use crate::util::data::stores::DRY_RUNS;

pub async fn run(worker: &mut Worker<'_, '_>, reached: &[Reached<'_, '_>]) {
    let mut forms = Forms::default();
    for actions in reached.chunk_by(|a, b| a.plan.tool.name() == b.plan.tool.name()) {
        let tool = &actions[0];
        if !tool.has_result {
            continue;
        }
        forms.try_all(&mut Repeater { worker, tool }, tool.plan, &tool.arguments).await;
        forms.keep_in(&mut worker.record().stateful, &[]);
        let switch = tool
            .plan
            .slots
            .iter()
            .find(|slot| slot.flat.kind() == "boolean" && slot.is_named(DRY_RUNS));
        let Some(switch) = switch else { continue };
        for is_on in [false, true] {
            let arguments = switch.set(&tool.arguments, &is_on.into());
            let Ok(call) = worker.call(tool.plan, &arguments, &tool.bodies).await else { break };
            worker.keep(if is_on { Aim::DryRun(switch.name.into()) } else { Aim::Full }, call);
        }
    }
}

struct Repeater<'w, 'a, 'r> {
    worker: &'w mut Worker<'a, 'r>,
    tool: &'w Reached<'w, 'w>,
}

impl Caller for Repeater<'_, '_, '_> {
    async fn call(&mut self, edit: &Edit) -> Option<Call> {
        let Reached { plan, arguments, bodies, .. } = self.tool;
        self.worker.call(plan, &edit.apply(arguments.clone()), bodies).await.ok()
    }
}
