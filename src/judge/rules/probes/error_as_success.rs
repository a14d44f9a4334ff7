use crate::judge::rules::prelude::*;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "error-as-success",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Warn,
    cost: 0.4,
    traits: &[],
    summary: "A tool returns an error without isError",
    why: "The client reports a success, so retries and error handling never run, and the \
        agent may take the message for data.",
    fix: "Set `isError: true` on the result.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for calls in facts.calls_by_tool() {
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
            .since(if is_bare_error(seen) { 1 } else { 2 });
        }
    }
}

/// Whether the error is prose, or JSON with little else in it.
fn is_bare_error(seen: &crate::judge::facts::CallFacts) -> bool {
    let data = seen.call.answer.data.as_ref();
    data.is_none_or(|data| {
        data.get("error").is_some() && crate::util::json::members(data).count() <= 2
    })
}
