use crate::judge::rules::prelude::*;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "error-as-success",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Warn,
    cost: 0.4,
    traits: &[Fixable, RevisedIn(5)],
    summary: "A tool returns an error without isError",
    why: "The client reports a success, so retries and error handling never run, and the \
        agent may take the message for data.",
    fix: "Set `isError: true` on the result.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for mut calls in facts.calls_by_tool() {
        // `backend-error-hidden` reports these.
        if facts.evidence.probes.hidden_failures(&calls[0].call.tool).next().is_some() {
            calls.retain(|seen| !seen.call.answer.is_unavailable());
        }
        if let Some(seen) = calls
            .iter()
            .copied()
            .find(|seen| seen.hides_error || seen.call.success().is_some() && seen.complains())
        {
            out.call(
                seen,
                format!(
                    "An error comes back as a success when called {}",
                    seen.call.purpose.phrase()
                ),
            )
            .evidence(facts.quote_reply(seen.call))
            .mended_by(Change::FlagError(seen.text.into()));
        }
    }
}
