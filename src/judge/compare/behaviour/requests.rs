//! How the requests of one call differ between the commits.

use std::collections::BTreeSet;

use super::describe::Difference;
use super::vocabulary::Vocabulary;
use crate::classify::traffic::{public_path, with_names};
use crate::judge::compare::lines;
use crate::judge::facts::behaviour::{Aspect, Pair, Side, fields_of};
use crate::judge::facts::reproduce::mask;
use crate::model::change::ChangeKind;
use crate::model::evidence::BackendRequest;
use crate::util::secrets::{Secrets, is_secret_name};
use crate::util::text::some_of;

pub fn difference(
    pair: &Pair,
    aspects: BTreeSet<Aspect>,
    known: &Vocabulary,
    secrets: &Secrets,
) -> Difference {
    let [before, after] = [&pair.base, &pair.head].map(|side| {
        Vec::from_iter(
            side.calls[0]
                .requests()
                .map(|request| secrets.redact(&line(request, side, &aspects, known))),
        )
    });
    let values = |side: &'_ Side, aspect| side.aspects[0].get(aspect).cloned().unwrap_or_default();
    let (mut gone, mut new, mut other, mut cause) =
        (Vec::new(), Vec::new(), Vec::new(), String::new());
    let mut phrases = Vec::new();
    for aspect in &aspects {
        let [old, now] = [&pair.base, &pair.head].map(|side| values(side, aspect));
        let pieces = [&old, &now]
            .map(|own| BTreeSet::from_iter(own.iter().flat_map(|value| value.split([' ', '/']))));
        cause +=
            &format!("{aspect:?} {:?}", Vec::from_iter(pieces[0].symmetric_difference(&pieces[1])));
        match aspect {
            Aspect::Query(name) | Aspect::Header(name) | Aspect::Body(name) => {
                let name = if name.is_empty() {
                    "the body".into()
                } else {
                    known.name(name, pair.head.calls[0]).unwrap_or_else(|| "…".into())
                };
                [&mut other, &mut gone, &mut new]
                    [usize::from(now.is_empty()) + 2 * usize::from(old.is_empty())]
                .push(name);
            }
            _ => phrases.push(of_endpoints(&pair.base, &pair.head)),
        }
    }
    // The fields of a request that came or went need no words of their own.
    if before.len() == after.len() {
        let fields =
            [("no longer sends", gone), ("now sends", new), ("sends another value for", other)];
        phrases.extend(
            fields
                .into_iter()
                .filter(|(_, names)| !names.is_empty())
                .map(|(what, names)| format!("{what} {}", some_of(names, 3))),
        );
    }
    let detail = format!(
        "It {}",
        if phrases.is_empty() { "sends other requests".into() } else { phrases.join(", and ") }
    );
    Difference {
        kind: ChangeKind::RequestChanged,
        is_loss: false,
        detail,
        diff: lines::between(&before, &after),
        aspects,
        cause,
    }
}

fn of_endpoints(base: &Side, head: &Side) -> String {
    let [before, after] = [base, head].map(|side| Vec::from_iter(side.calls[0].requests()));
    let differs = |part: fn(&BackendRequest) -> &str| {
        before.iter().zip(&after).find(|(a, b)| part(a) != part(b))
    };
    match (before.len().cmp(&after.len()), differs(|own| &own.method)) {
        (std::cmp::Ordering::Less, _) => "sends more requests".into(),
        (std::cmp::Ordering::Greater, _) if after.is_empty() => "no longer sends a request".into(),
        (std::cmp::Ordering::Greater, _) => "sends fewer requests".into(),
        (_, Some((old, new))) => format!("sends {} in place of {}", new.method, old.method),
        _ if differs(|own| &own.host).is_some() => "asks another host".into(),
        _ => "asks for another path".into(),
    }
}

/// The request with its query and its body, less what differs from run to run. A header is shown only if it changed.
fn line(
    request: &BackendRequest,
    side: &Side,
    changed: &BTreeSet<Aspect>,
    known: &Vocabulary,
) -> String {
    let call = side.calls[0];
    let name_of = |name: &str| known.name(name, call).unwrap_or_else(|| "…".into());
    let show = |name: &str, value: &str| {
        known.value(value, call).filter(|_| !is_secret_name(name)).unwrap_or_else(|| "…".into())
    };
    let (mut query, mut body, mut headers) = (Vec::new(), Vec::new(), String::new());
    let mut fields = fields_of(request);
    fields.sort();
    let is_passing = |aspect: &Aspect| {
        !side.is_stable(aspect)
            || side.aspects[0]
                .get(aspect)
                .is_some_and(|own| own.iter().all(|value| value.trim_matches('"') == "*"))
    };
    for (aspect, value) in
        fields.iter().filter(|(aspect, _)| changed.contains(aspect) || !is_passing(aspect))
    {
        match aspect {
            Aspect::Query(name) => query.push(format!("{}={}", name_of(name), show(name, value))),
            Aspect::Body(name) if name.is_empty() => {
                body.extend((value != "{}").then(|| show(name, value)))
            }
            Aspect::Body(name) => {
                body.push(format!("\"{}\": {}", name_of(name), show(name, value)))
            }
            Aspect::Header(name) if changed.contains(aspect) => {
                headers += &format!("  {name}: {}", show(name, value))
            }
            _ => {}
        }
    }
    let address = with_names(
        &mask(
            &format!("{}{}", request.host, public_path(request, &call.arguments)),
            &call.exchange.links,
        ),
        &call.arguments,
    );
    let query = if query.is_empty() { String::new() } else { format!("?{}", query.join("&")) };
    let body =
        if request.body.is_empty() { String::new() } else { format!("  {{{}}}", body.join(", ")) };
    mask(&format!("{} {address}{query}{headers}{body}", request.method), &call.exchange.links)
}
