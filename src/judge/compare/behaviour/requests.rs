//! How the requests of one call differ between the commits.

use std::collections::BTreeSet;

use super::describe::Difference;
use crate::classify::public::WITHHELD;
use crate::classify::traffic::with_names;
use crate::judge::compare::lines;
use crate::judge::facts::behaviour::{Aspect, Pair, Side, fields_of};
use crate::judge::facts::effects::public;
use crate::judge::facts::reproduce::mask;
use crate::model::change::ChangeKind;
use crate::model::evidence::{BackendRequest, Evidence};
use crate::util::secrets::is_secret_name;
use crate::util::text::{clip, some_of};

pub fn difference(pair: &Pair, aspects: BTreeSet<Aspect>, evidence: &Evidence) -> Difference {
    let [before, after] = [&pair.base, &pair.head].map(|side| {
        Vec::from_iter(
            side.calls[0]
                .requests()
                .map(|request| evidence.secrets.redact(&line(request, side, &aspects, evidence))),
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
                    public(pair.head.calls[0], evidence).name(name).unwrap_or(WITHHELD.into())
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
        let moved: Vec<_> =
            gone.extract_if(.., |name| name != WITHHELD && new.contains(name)).collect();
        new.retain(|name| !moved.contains(name));
        let fields = [
            ("no longer sends", gone),
            ("now sends", new),
            ("moves", moved),
            ("sends another value for", other),
        ];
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
    let mut diff = lines::between(&before, &after);
    if diff.is_empty() {
        // What differs is withheld, so the line says only which request it is in.
        diff.extend(after.first().map(|line| format!(" {}", clip(line, lines::WIDTH))));
    }
    Difference { kind: ChangeKind::RequestChanged, is_loss: false, detail, diff, aspects, cause }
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
    evidence: &Evidence,
) -> String {
    let (call, public) = (side.calls[0], public(side.calls[0], evidence));
    let name_of = |name: &str| public.name(name).unwrap_or(WITHHELD.into());
    let show = |name: &str, value: &str| {
        public.value(value).filter(|_| !is_secret_name(name)).unwrap_or(WITHHELD.into())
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
        &mask(&format!("{}{}", public.host(request), public.path(request)), &call.exchange.links),
        &call.arguments,
    );
    let query = if query.is_empty() { String::new() } else { format!("?{}", query.join("&")) };
    let body =
        if request.body.is_empty() { String::new() } else { format!("  {{{}}}", body.join(", ")) };
    mask(&format!("{} {address}{query}{headers}{body}", request.method), &call.exchange.links)
}
