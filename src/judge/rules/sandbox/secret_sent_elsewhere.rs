use std::collections::{BTreeMap, BTreeSet};

use crate::classify::traffic::{markers, with_names};
use crate::judge::rules::prelude::*;
use crate::model::evidence::{BackendRequest, Call};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "secret-sent-elsewhere",
    category: Category::Probes,
    needs: Needs::Sandbox,
    severity: Error,
    cost: 0.5,
    traits: &[Owasp(Risk::SecretExposure)],
    summary: "A credential goes to a host that is not its backend",
    why: "Text that the agent has read can name an address, and whoever owns that address then gets \
        the user's credential.",
    fix: "Attach the credential only if the host is your backend's, or refuse other hosts.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let trials = facts.trials();
    for calls in trials.chunk_by(|a, b| a.call.tool == b.call.tool) {
        let mut sent = calls
            .iter()
            .flat_map(|trial| trial.call.requests().map(|request| (&trial.call, request)));
        let leak = sent.find_map(|(call, request)| {
            let is_chosen = request.host.ends_with(".invalid")
                && call.arguments.to_string().contains(&request.host)
                || markers(&request.host).next().is_some()
                    && site(&request.host).is_some_and(|site| markers(site).next().is_some());
            Some((
                call,
                request,
                credentials(facts, call, request).into_iter().next().filter(|_| is_chosen)?.0,
            ))
        });
        if let Some((call, request, what)) = leak {
            out.trial(call, None, "It sends its credential to any host that an argument names")
                .evidence(format!(
                    "sent {} with {what}",
                    with_names(&facts.show(call, request), &call.arguments)
                ));
        }
    }
    shared_between_sites(facts, out);
}

/// The last two labels of a host, which mostly say whose it is.
fn site(host: &str) -> Option<&str> {
    let host = host.split(':').next()?;
    Some(host.rmatch_indices('.').nth(1).map_or(host, |(at, _)| &host[at + 1..]))
}

/// The credentials of the server's own in a request: what each is, and its value.
fn credentials(facts: &Facts, call: &Call, request: &BackendRequest) -> Vec<(String, String)> {
    let arguments = call.arguments.to_string();
    let headers = request.credentials.iter().filter_map(|(name, value)| {
        let (scheme, token) = value.split_once(' ').unwrap_or(("", value));
        // Basic authentication hides whether it was made of arguments.
        let is_given = arguments.contains(token)
            || scheme == "Basic"
                && crate::util::json::members(&call.arguments)
                    .any(|(name, _)| crate::util::secrets::is_secret_name(name));
        (token.len() >= 8 && token != "undefined" && !is_given)
            .then(|| (format!("its header {}", code(name)), token.to_owned()))
    });
    let texts = [&request.target, &request.body].into_iter();
    let known = texts.flat_map(|text| {
        facts
            .evidence
            .secrets
            .find(text)
            .into_iter()
            .map(|hit| (hit.what, text[hit.range].to_owned()))
    });
    headers.chain(known.filter(|(_, value)| !arguments.contains(value))).collect()
}

/// A vendor may have two domains, so this has a low confidence.
fn shared_between_sites(facts: &Facts, out: &mut Findings) {
    let mut sites =
        BTreeMap::<String, BTreeMap<&str, (BTreeSet<&str>, &Call, &BackendRequest)>>::new();
    for call in facts.trials().into_iter().map(|trial| &trial.call) {
        let all = call.exchange.effects.iter().flat_map(|effects| &effects.requests);
        for request in all.filter(|own| {
            markers(&own.host).next().is_none() && !call.arguments.to_string().contains(&own.host)
        }) {
            for (_, value) in credentials(facts, call, request)
                .into_iter()
                .filter(|(_, value)| !value.contains(crate::model::evidence::MADE_UP))
            {
                let seen =
                    sites.entry(value).or_default().entry(site(&request.host).unwrap_or_default());
                let tools = &mut seen.or_insert((BTreeSet::new(), call, request)).0;
                tools.extend((!request.is_background).then_some(call.tool.as_str()));
            }
        }
    }
    let shared = sites.values().filter(|sites| sites.len() > 1);
    let rarest = shared
        .filter_map(|sites| sites.iter().min_by_key(|(_, (tools, ..))| tools.len()))
        .min_by_key(|(site, _)| **site);
    if let Some((site, (_, call, request))) = rarest {
        out.server(format!("A credential for its backend also goes to {}", code(site)))
            .severity(Warn)
            .doubt_if(!request.is_background)
            .detail("Whoever runs that host gets the user's credential.")
            .evidence(format!("sent {}", facts.show(call, request)))
            .shown_by(crate::judge::facts::reproduce::call(facts.evidence, call));
    }
}
