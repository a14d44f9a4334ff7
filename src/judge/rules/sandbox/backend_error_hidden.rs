use std::collections::BTreeSet;

use crate::classify::hiding::{SUBSTANTIAL, tells_of_failure};
use crate::judge::rules::prelude::*;
use crate::model::evidence::MADE_UP;
use crate::util::text::plural;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "backend-error-hidden",
    category: Category::Probes,
    needs: Needs::Sandbox,
    severity: Warn,
    cost: 0.4,
    traits: &[Fixable],
    summary: "A tool reports success when its backend has failed",
    why: "The agent takes an empty result or an error's text for the truth. After a write, it tells \
        the user that the change was made.",
    fix: "Check the status of each response, and return a failure with `isError: true`.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for tool in &facts.tools {
        let hidden = facts.evidence.probes.hidden_failures(tool.name);
        let Some((fault, trial)) =
            hidden.min_by_key(|(fault, trial)| (tells_of_failure(&trial.call), *fault))
        else {
            continue;
        };
        let (call, is_a_write) = (&trial.call, facts.is_a_write(tool.name));
        let what = if tells_of_failure(call) {
            "returns the error without `isError`"
        } else {
            "reports success"
        };
        let has_fallback = !tells_of_failure(call)
            && !is_a_write
            && call.answer.has_content()
            && call.answer.text.len() > SUBSTANTIAL;
        // A success may hold the user's data, from a file or a cache.
        let is_bare = !call.answer.has_content() && call.answer.text.len() <= 40;
        let result = match call.answer.text.as_str() {
            "" => "no text".into(),
            text if call.answer.is_error() || text.contains(MADE_UP) || is_bare => {
                facts.quote_from(call, text)
            }
            text => format!("a success of {}", plural(text.chars().count(), "character")),
        };
        // A tool that looks for a service on several ports may fairly find none.
        let is_a_search = call.requests().map(|own| &own.host).collect::<BTreeSet<_>>().len() > 2;
        // A tool that stops before its write, and says so, has claimed nothing.
        let has_stopped = tells_of_failure(call) && call.requests().all(|own| own.only_reads());
        let is_by_design = facts.evidence.probes.returns_the_status(call, fault);
        let finding = out
            .trial(call, Some(fault), format!("It {what} when its backend {}", fault.phrase()))
            .severity(if is_a_write && !has_stopped { Error } else { Warn })
            .doubt_if(has_fallback || is_a_search || is_by_design)
            .evidence(format!("{}. The result: {result}", facts.show_failed(call, fault)));
        if tells_of_failure(call) {
            finding.mended_by(Change::FlagError(call.answer.text.clone()));
        }
    }
}
