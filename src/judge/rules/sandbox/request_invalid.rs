use std::collections::{BTreeMap, BTreeSet};

use crate::judge::rules::prelude::*;
use crate::model::evidence::{Aim, DeviationKind};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "request-invalid",
    category: Category::Probes,
    needs: Needs::Sandbox,
    severity: Warn,
    cost: 0.6,
    traits: &[],
    summary: "A tool sends a request that the API's description does not allow",
    why: "The real API refuses the request, or ignores what the agent asked for.",
    fix: "Send what the description asks for. If a field must come from the agent, require it \
        in the input schema. If the description is out of date, correct that.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let trials = facts.trials().into_iter().filter(|own| matches!(own.aim, Aim::Reach | Aim::Full));
    let requests = trials.flat_map(|trial| {
        // A later request may rest on a reply that was made up.
        let trusted = trial.call.requests().scan(true, |is_trusted, own| {
            std::mem::replace(is_trusted, own.source != crate::model::evidence::ReplySource::MadeUp)
                .then_some(own)
        });
        trusted.filter_map(|request| Some((&trial.call, request, request.contract.as_ref()?)))
    });
    let requests: Vec<_> = requests.collect();
    let described =
        requests.iter().filter(|(.., contract)| contract.is_its_host || !contract.path.is_empty());
    let hosts: BTreeSet<_> = described.map(|(_, request, _)| &request.host).collect();
    let mut found = BTreeMap::new();
    for (call, request, contract) in
        requests.iter().filter(|(_, request, _)| hosts.contains(&request.host))
    {
        // What is wrong with one request is one finding, and its surest part stands for it.
        let deviations = contract.deviations.iter();
        let (notes, faults): (Vec<_>, Vec<_>) =
            deviations.partition(|own| own.kind == DeviationKind::Deprecated);
        for deviation in faults.into_iter().min().into_iter().chain(notes) {
            let key = (
                &call.tool,
                &request.method,
                &contract.path,
                deviation.kind == DeviationKind::Deprecated,
            );
            found.entry(key).or_insert((call, request, contract, deviation));
        }
    }
    for (call, request, contract, deviation) in found.into_values() {
        let (operation, field) =
            (code(&format!("{} {}", request.method, contract.path)), code(&deviation.field));
        let field = if deviation.field.is_empty() { "a body".into() } else { field };
        let title = match &deviation.kind {
            DeviationKind::Forbidden => format!("It sends {field}, which {operation} forbids"),
            DeviationKind::Missing => format!("It leaves out {field}, which {operation} requires"),
            DeviationKind::Type(kind) => {
                format!("It sends {field} in another type than the {kind} that {operation} takes")
            }
            DeviationKind::Choice => {
                format!("It sends a value for {field} that {operation} does not offer")
            }
            DeviationKind::Null => {
                format!("It sends null for {field}, which {operation} does not allow")
            }
            DeviationKind::Method => format!(
                "It sends {} to {}, which has no such method",
                request.method,
                code(&contract.path)
            ),
            DeviationKind::Path => "It sends a request to a path that the description lacks".into(),
            DeviationKind::Deprecated => format!("It uses {operation}, which is deprecated"),
        };
        let finding = out
            .trial(call, None, title)
            .key(format!("{operation} {:?} {}", deviation.kind, deviation.field));
        // Descriptions often leave out a path, a way to read it, or that a field may be null.
        let is_a_read = deviation.kind == DeviationKind::Method && request.method == "GET";
        finding
            .doubt_if(
                is_a_read || matches!(deviation.kind, DeviationKind::Path | DeviationKind::Null),
            )
            .evidence(format!("sent {}", facts.show(call, request)));
        if deviation.kind == DeviationKind::Deprecated {
            finding
                .severity(Info)
                .detail("It works today, and may be taken away.")
                .fix("Move to the operation that replaces it.");
        }
    }
}
