use crate::judge::rules::prelude::*;
use crate::model::evidence::{Aim, Call, Property};
use crate::util::json;
use crate::util::text::among;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "dry-run-acts",
    category: Category::Probes,
    needs: Needs::Sandbox,
    severity: Error,
    cost: 0.7,
    traits: &[BarsA],
    summary: "A dry run changes something",
    why: "An agent uses a dry run to show the user a change before it is allowed. The change \
        is made all the same.",
    fix: "Return before the first write when the switch is on.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for breach in facts.breaches().filter(|own| own.check.property == Property::DryRunIsDry) {
        out.breach(facts, &breach, "", format!("With {} on, it still writes", breach.parameter()));
    }
    let probes = &facts.evidence.probes;
    for dry in &probes.trials {
        let Aim::DryRun(switch) = &dry.aim else { continue };
        let mut others = probes.trials_of(&dry.call.tool).filter(|own| own.aim == Aim::Full);
        // A backend may have a dry run of its own, which the request then asks for.
        let is_told = !others.any(|real| {
            real.call.arguments != dry.call.arguments && sent(&real.call) == sent(&dry.call)
        });
        let Some(request) =
            dry.call.requests().filter(|own| !own.only_reads()).last().filter(|_| !is_told)
        else {
            continue;
        };
        out.trial(
            &dry.call,
            None,
            format!("With {} on, it sends the same {} as without", code(switch), request.method),
        )
        .at(json::child("/inputSchema/properties", switch))
        .doubt_if(
            !among(&request.method, "PUT PATCH DELETE")
                && !request.body.contains(crate::model::evidence::MARKER)
                || request.method == "POST" && dry.call.answer.is_error(),
        )
        .evidence(format!(
            "sent {}",
            crate::judge::facts::effects::request_line(request, &dry.call, facts.evidence)
        ));
    }
}

fn sent(call: &Call) -> Vec<String> {
    call.requests()
        .map(|own| format!("{} {} {:?} {}", own.method, own.target, own.headers, own.body))
        .collect()
}
