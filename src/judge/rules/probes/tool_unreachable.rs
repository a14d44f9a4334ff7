use crate::judge::rules::prelude::*;
use crate::model::evidence::{Call, Failure};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "tool-unreachable",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Error,
    cost: 0.8,
    traits: &[RevisedIn(1)],
    summary: "A listed tool cannot be called at all",
    why: "The agent is offered a tool that fails before it runs, whatever the arguments.",
    fix: "Route `tools/call` to a handler under the name that is listed, and return failures \
        as results with `isError`.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for calls in facts
        .calls_by_tool()
        .filter(|calls| calls.iter().copied().all(|seen| is_unreachable(seen.call)))
    {
        let what = calls[0]
            .call
            .exchange
            .response
            .as_ref()
            .err()
            .map_or("the server does not know the tool".into(), Failure::summary);
        // A server may add its handlers only once it has reached its backend.
        let is_only_in_the_sandbox = calls.iter().all(|seen| seen.call.exchange.effects.is_some());
        out.call(calls[0], format!("To every call, {what}"))
            .severity(if is_only_in_the_sandbox { Warn } else { Error })
            .evidence(facts.quote_reply(calls[0].call));
    }
}

/// Whether a call failed before it got to the tool.
pub fn is_unreachable(call: &Call) -> bool {
    let is_unknown = || {
        crate::util::text::regex!(r"(?i)^(mcp error -?\d+: |error: )*(unknown tool\b|tool \S+ (not found|does not exist)|tool not found)").is_match(&call.answer.text)
    };
    match &call.exchange.response {
        Err(Failure::Http(_)) => true,
        Err(failure) if failure.code() == Some(-32601) => true,
        _ => call.is_refusal() && is_unknown(),
    }
}
