use crate::judge::rules::prelude::*;
use crate::model::catalog::List;
use crate::model::evidence::{Call, Outcome, State};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "tool-regressed",
    category: Category::Probes,
    needs: Needs::Baseline,
    severity: Error,
    cost: 0.8,
    traits: &[Loss],
    summary: "Something that worked on the baseline now fails",
    why: "Agents and users that relied on it now get an error or no reply.",
    fix: "Fix it. If the change is meant, ignore this rule for the tool until the baseline has \
        the change.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let Some(earlier) = &facts.evidence.earlier else { return };
    for (name, before) in
        earlier.outcomes.iter().filter(|(_, before)| before.state == State::Worked)
    {
        if earlier.is_outdated && may_be_the_upgrade(facts, name, before) {
            continue;
        }
        let now = match facts.outcomes.get(name).map(|now| now.state) {
            Some(State::Crashed) => "ends the server",
            Some(State::Threw) => "throws an exception",
            Some(State::Hung) => "gets no reply, in two tries",
            Some(State::Unavailable) => "cannot reach its backend",
            // With no real value left to try, `coverage-lost` says so.
            Some(State::NotFound) if before.linked => continue,
            Some(State::Failed | State::NotFound) => "fails",
            _ => continue,
        };
        let title = format!("It worked on the baseline, and now {now}");
        let best = facts.evidence.probes.best(name).map(|(index, _)| &facts.calls[index]);
        let finding = match (facts.tool(name), best) {
            (_, Some(seen)) => out.call(seen, title).evidence(facts.what_came(seen)),
            (Some(tool), None) => out.tool(tool, title),
            (None, None) => {
                let finding = out.server(title).share(1.0 / facts.outcomes.len() as f64);
                finding.entry = Some(name.clone());
                finding
            }
        };
        finding.needs(Needs::Baseline);
        if facts.outcomes[name].state == State::Unavailable {
            finding.fix("Give this run the credentials and the backend that the baseline had. If it has them, fix the tool.");
        }
    }
    for tool in facts.tools.iter().filter(|tool| facts.has_stopped_sending(tool.name)) {
        // It may only have grown stricter about the values that were made up for it.
        let best = facts.evidence.probes.best(tool.name).map(|(index, _)| &facts.calls[index]);
        if let Some(seen) = best.filter(|seen| seen.call.is_broken()) {
            let title =
                "It reached its backend on the baseline, and now fails before it sends anything";
            out.call(seen, title).evidence(facts.what_came(seen)).needs(Needs::Baseline);
        }
    }
    for (list, failure) in facts
        .live
        .list_failures
        .iter()
        .filter(|(list, _)| *list != List::Tools && earlier.lists.contains(list))
    {
        out.server(format!("`{}` worked on the baseline, and now fails", list.method()))
            .key(list.key())
            .evidence(facts.quote(&failure.output()));
    }
}

/// Whether an older mcpcheck may have seen the same tool work: it may have taken an error that is not
/// flagged for a result, or sent values that are no longer sent.
fn may_be_the_upgrade(facts: &Facts, tool: &str, before: &Outcome) -> bool {
    let attempts = || facts.evidence.probes.attempts(tool).map(|(_, call)| call);
    // A result that has lost a field is not the one that the baseline saw.
    let top_level = || before.fields.iter().filter(|field| !field.contains(['.', '[']));
    let may_be_the_same = |call: &Call| {
        let data =
            call.answer.data.as_ref().or(call.success().map(|own| &own["structuredContent"]));
        top_level().all(|field| data.is_some_and(|data| data.get(field).is_some()))
    };
    attempts().any(|call| call.success().is_some() && may_be_the_same(call))
        || before.linked
            && attempts().all(|call| call.exchange.links.is_empty() && call.is_refusal())
}
