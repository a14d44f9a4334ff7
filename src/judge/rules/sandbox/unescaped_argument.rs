use super::shared::for_the_server;
use crate::classify::parameter::{Role, role};
use crate::classify::traffic::markers;
use crate::judge::rules::prelude::*;
use crate::model::evidence::{Aim, BackendRequest, EXTRA_PARAMETER, FRAGMENT, Trial};
use crate::model::remedy::Remedy;
use crate::util::text::{among, any_among, plural, words};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "unescaped-argument",
    category: Category::Probes,
    needs: Needs::Sandbox,
    severity: Warn,
    cost: 0.3,
    traits: &[Fixable, Owasp(Risk::CommandInjection)],
    summary: "An argument goes into a URL without being escaped",
    why: "A `#` cuts the URL short and an `&` adds a parameter, so the request is about something \
        else. A call that should remove one item can remove all that holds it.",
    fix: "Escape each value with `encodeURIComponent`, `urllib.parse.quote(value, safe=\"\")` or \
        `url.PathEscape`, and build queries with the library's own function.",
    example: None,
    check,
};

/// The mildest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Harm {
    /// An id seldom holds such a character.
    ToAnId,
    ToFreeText,
    CutsAWrite,
    CutsAWriteAtFreeText,
}

fn check(facts: &Facts, out: &mut Findings) {
    let mut found: Vec<_> =
        facts.trials().into_iter().filter_map(|trial| Some((harm(trial)?, trial))).collect();
    found.sort_by_key(|((harm, ..), _)| std::cmp::Reverse(*harm));
    let Some(((harm, name, request), first)) = found.first() else { return };
    let trials: Vec<_> = found.iter().map(|(_, trial)| *trial).collect();
    let what = if request.target.contains(FRAGMENT) {
        "an `&` in {} adds a parameter to the request"
    } else {
        "a `#` in {} cuts the request's URL short"
    };
    let more = match found.len() - 1 {
        0 => String::new(),
        count => format!(". The same holds for {}", plural(count, "other argument")),
    };
    let finding = for_the_server(facts, out, &trials, what.replace("{}", &code(name)))
        .extent(found.iter().filter(|((harm, ..), _)| *harm > Harm::ToAnId).count() as u32)
        .severity(if *harm == Harm::ToAnId { Info } else { Warn })
        .evidence(format!("sent {}{more}", facts.show(&first.call, request)));
    for ((_, name, request), trial) in found
        .iter()
        .filter(|((_, name, _), trial)| !may_hold_slashes(facts, &trial.call.tool, name))
    {
        let url = format!("{}://{}{}", request.scheme, request.host, request.target);
        let change = Change::Encode { argument: name.to_string(), url };
        finding.remedies.push(Remedy::new(&trial.call.tool, "", change));
    }
}

/// Whether a value may rightly be several segments of a path, so that escaping it whole would break it.
fn may_hold_slashes(facts: &Facts, tool: &str, name: &str) -> bool {
    let parameters = facts.tool(tool).into_iter().flat_map(|tool| &tool.parameters);
    let mut own = parameters.filter(|parameter| parameter.name == name);
    any_among(
        &words(name),
        "path ref branch repo repository package endpoint key prefix query filter",
    ) || own.any(|own| {
        role(name, own.schema).is_some_and(Role::is_place)
            || own.prose().any(|text| text.contains('/'))
    })
}

/// What the characters did, to which argument and in which request.
fn harm(trial: &Trial) -> Option<(Harm, &str, &BackendRequest)> {
    let Aim::Escape { name, is_free_text, .. } = &trial.aim else { return None };
    let sent = trial.call.arguments.to_string();
    let marker = markers(&sent).find(|marker| sent.contains(&format!("{marker}&")))?;
    let broken = trial.call.requests().filter_map(|request| {
        // A value that stands where a name does is a query by design.
        let is_split = request
            .query()
            .split('&')
            .any(|pair| pair.split_once('=').is_some_and(|(_, value)| value.contains(marker)))
            && request.query().contains(&format!("&{EXTRA_PARAMETER}="));
        let is_cut = request.target.contains(marker)
            && request.target.contains(EXTRA_PARAMETER)
            && !request.target.contains(FRAGMENT);
        let cuts_a_write =
            is_cut && request.path().contains(marker) && among(&request.method, "PUT PATCH DELETE");
        let harm = match () {
            () if cuts_a_write && *is_free_text => Harm::CutsAWriteAtFreeText,
            () if cuts_a_write => Harm::CutsAWrite,
            () if *is_free_text => Harm::ToFreeText,
            () => Harm::ToAnId,
        };
        (is_split || is_cut).then_some((harm, name.as_str(), request))
    });
    broken.max_by_key(|(harm, ..)| *harm)
}
