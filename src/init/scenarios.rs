//! The chains of calls that worked in an audit, as scenarios for the config.

use crate::classify::traffic::markers;
use crate::model::config::Config;
use crate::model::evidence::{Evidence, Purpose};
use crate::model::scenario::{self, Step};

/// One for each tool that works on what others make, unless `config` has it already.
pub fn of(evidence: &Evidence, config: &Config) -> Vec<String> {
    let probes = &evidence.probes;
    let scenarios = probes.stateful.chains.iter().filter_map(|(index, steps)| {
        let (call, (last, setup)) = (&probes.calls[*index], steps.split_last()?);
        let name = format!("{} works", call.tool);
        let is_new = config.scenario.iter().all(|own| *own.name.get_ref() != name);
        let Purpose::Chained(earlier) = &call.purpose else { return None };
        // The calls have other markers than the steps, in the same places.
        let written = |step: &Step| serde_json::Value::from(step.arguments.clone()).to_string();
        let shown = setup.iter().zip(earlier).rev().find_map(|(step, made)| {
            let (written, sent) = (written(step), probes.calls[*made].arguments.to_string());
            let is_shown =
                |own: &str| call.answer.count(own) > 0 && !call.arguments.to_string().contains(own);
            let pairs: Vec<_> = markers(&written).zip(markers(&sent)).collect();
            let is_aligned = markers(&written).count() == markers(&sent).count();
            pairs
                .into_iter()
                .find(|(_, own)| is_aligned && is_shown(own))
                .map(|(own, _)| own.to_owned())
        });
        let steps = [setup, &[Step { contains: shown, ..last.clone() }]].concat();
        (is_new && call.answer.worked() && !call.threw())
            .then(|| evidence.secrets.redact(&scenario::as_toml(&name, &steps)))
    });
    scenarios.collect()
}
