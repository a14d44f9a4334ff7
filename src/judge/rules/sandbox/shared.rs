//! What the rules of the sandbox share.

use std::collections::BTreeSet;

use crate::classify::{effect, verbs};
use crate::judge::facts::{Facts, effects, reproduce};
use crate::judge::finding::Finding;
use crate::judge::rules::Findings;
use crate::model::evidence::{Aim, BackendRequest, Call, Fault, Trial};
use crate::util::text::{among, code};

impl<'a> Facts<'a> {
    /// The trials in the order of their tools' names, which is the same on every run.
    pub(super) fn trials(&self) -> Vec<&'a Trial> {
        let mut trials: Vec<_> = self.evidence.probes.trials.iter().collect();
        trials.sort_by_key(|trial| &trial.call.tool);
        trials
    }

    pub(super) fn show(&self, call: &Call, request: &BackendRequest) -> String {
        effects::request_line(request, call, self.evidence)
    }

    /// The last request of a call, and what the stand-in did with it.
    pub(super) fn show_failed(&self, call: &Call, fault: Fault) -> String {
        let failed = call.requests().filter(|own| fault != Fault::Writes || !own.only_reads());
        let request = failed.last().map(|request| self.show(call, request));
        format!("{}: the backend {}", request.unwrap_or_default(), fault.phrase())
    }

    /// Whether a tool changes things, by its words or by what it was seen to send.
    pub(super) fn is_a_write(&self, name: &str) -> bool {
        let Some(tool) = self.tool(name).map(|own| own.tool).filter(|tool| !tool.is_read_only())
        else {
            return false;
        };
        let sends = |methods| {
            let mut requests =
                self.evidence.probes.trials_of(name).flat_map(|trial| trial.call.requests());
            requests.any(|request| among(&request.method, methods))
        };
        let says_so =
            verbs::of_name(name).map_or(effect::of(tool).is_some(), |claim| claim.changes_things());
        sends("PUT PATCH DELETE") || says_so && sends("POST")
    }
}

pub fn fault_of(trial: &Trial) -> Option<Fault> {
    if let Aim::Fail(fault) = trial.aim { Some(fault) } else { None }
}

/// One finding for all of `trials`, which the first stands for. It is for a fault that lies in shared
/// code, and that is looked for only until it has been found.
pub fn for_the_server<'a>(
    facts: &Facts,
    out: &'a mut Findings,
    trials: &[&Trial],
    title: String,
) -> &'a mut Finding {
    let tools: BTreeSet<_> = trials.iter().map(|trial| trial.call.tool.as_str()).collect();
    let first = &trials[0].call;
    let others = tools.into_iter().filter(|tool| *tool != first.tool);
    let finding = out.server(format!("In {}, {title}", code(&first.tool)));
    let pointer = if let Aim::Escape { pointer, .. } = &trials[0].aim { pointer } else { "" };
    finding.example = Some((first.tool.clone(), pointer.into()));
    finding
        .related([first.tool.as_str()].into_iter().chain(others))
        .shown_by(reproduce::with_fault(facts.evidence, first, fault_of(trials[0])))
}
