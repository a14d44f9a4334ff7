use crate::judge::finding::Finding;
use crate::judge::rules::prelude::*;
use crate::model::evidence::{BadRequest, Failure};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "request-unchecked",
    category: Category::Protocol,
    needs: Needs::Connection,
    severity: Warn,
    cost: 0.15,
    traits: &[],
    summary: "A request that revision 2026-07-28 says to refuse is served, or refused in another way",
    why: "Gateways route and authorize by the headers, and clients choose a revision by the \
        refusal. Both go wrong when the server acts on the body alone.",
    fix: "Answer HTTP 400 with -32020 when a header is missing or differs from the body, 400 \
        with -32022 for an unknown revision, and 404 with -32601 for an unknown method.",
    example: None,
    check,
};

/// The error for a header that is missing or differs from the body.
const HEADER_MISMATCH: i64 = -32020;

fn check(facts: &Facts, out: &mut Findings) {
    let unknown_method = facts.live.unknown_method.iter().find_map(|own| own.as_ref().err());
    let lacks_status = |own: &Failure| own.code() == Some(-32601) && own.http_status() != Some(404);
    if !facts.live.bad_requests.is_empty() && unknown_method.is_some_and(lacks_status) {
        report_unclear(out, "An unknown method is not refused with HTTP 404".into());
    }
    for BadRequest { what, codes, failure } in &facts.live.bad_requests {
        let Some(failure) = failure else {
            let title = format!("{what} is served");
            out.server(&title).key(title).share(0.25);
            continue;
        };
        // A gateway may refuse a header with the status alone.
        let has_reason = codes.contains(&failure.code().unwrap_or(HEADER_MISMATCH));
        let is_refusal = matches!(failure, Failure::Rpc(_) | Failure::Http(_));
        let is_right = has_reason && failure.http_status() == Some(400);
        if is_refusal && !is_right && !failure.is_about_access() {
            report_unclear(out, format!("{what} does not get HTTP 400 with error {}", codes[0]))
                .evidence(facts.quote(&failure.summary()));
        }
    }
}

fn report_unclear<'a>(out: &'a mut Findings, title: String) -> &'a mut Finding {
    out.server(&title)
        .key(title)
        .severity(Info)
        .detail("The request is refused, but a client or a gateway cannot tell why.")
}
