//! How the result of one call differs between the commits.

use std::collections::BTreeSet;

use serde_json::Value;

use super::describe::{Difference, described};
use crate::classify::public::Public;
use crate::judge::facts::behaviour::{Aspect, Pair, Side};
use crate::model::change::ChangeKind;
use crate::util::data::sandbox::COMPLAINTS;
use crate::util::text::{any_among, plural, some_of, words};

/// `usual` is the call from which this one differs in one argument.
pub fn difference(
    pair: &Pair,
    usual: Option<&Pair>,
    aspects: BTreeSet<Aspect>,
    public: Public,
) -> Difference {
    let (base, head, call) = (&pair.base, &pair.head, pair.head.calls[0]);
    let paths = aspects.iter().filter_map(|aspect| match aspect {
        Aspect::Result(path) if !path.is_empty() && !path.starts_with('(') => Some(path.as_str()),
        _ => None,
    });
    let paths: Vec<_> = paths.collect();
    let names = |paths: &[&str]| Vec::from_iter(paths.iter().filter_map(|path| public.name(path)));
    let listed = |paths: &[&str], otherwise: &str| match names(paths) {
        own if own.is_empty() => otherwise.to_owned(),
        own => some_of(own, 3),
    };
    let only_in = |own: &Side, other: &Side| {
        let outermost = paths
            .iter()
            .filter(|path| has(own, path))
            .filter_map(|path| first_missing(other, path));
        Vec::from_iter(BTreeSet::from_iter(outermost))
    };
    let (gone, new) = (only_in(base, head), only_in(head, base));
    let fields = [names(&gone), names(&new)];
    let is_emptied = |path: &&str| {
        values(head, path).is_some_and(|own| own.iter().all(|value| value == "[]"))
            && has(base, &format!("{path}[]"))
            && !any_among(&words(path), COMPLAINTS)
    };
    let emptied: Vec<_> = paths.iter().copied().filter(is_emptied).collect();
    let counts =
        [base, head].map(|side| Vec::from_iter(items(side).map(|own| plural(own.len(), "item"))));
    let has_fields =
        call.answer.data.as_ref().and_then(Value::as_object).is_some_and(|own| !own.is_empty());
    let is_empty = !has_fields
        && base.always(|call| call.answer.has_content())
        && head.always(|call| call.answer.worked() && !call.answer.has_content());
    // Where records came or went, a field may have gone with the only one that had it.
    let has_the_same_records =
        counts[0] == counts[1] || gone.iter().any(|path| !path.contains("[]"));
    let (is_loss, detail, lines) = match () {
        () if is_empty => (true, "Its result is now empty".into(), counts),
        () if !emptied.is_empty() => (
            true,
            format!("Every item is gone from {}", listed(&emptied, "a list in its result")),
            counts,
        ),
        () if !gone.is_empty() && has_the_same_records => (
            true,
            format!("Its result no longer has {}", listed(&gone, "one of its fields")),
            fields,
        ),
        () if usual.is_some_and(|usual| picks_others(pair, usual)) => {
            (true, "Its filter now leaves out every item that it gave".into(), counts)
        }
        () if counts[0] != counts[1] && gone.len() + new.len() == 0 => {
            (false, "Its result has another number of items".into(), counts)
        }
        () if !new.is_empty() => {
            (false, format!("Its result now has {}", listed(&new, "a new field")), fields)
        }
        () if !names(&paths).is_empty() => {
            (false, format!("Its result has other values in {}", listed(&paths, "")), counts)
        }
        () if call.answer.is_error() => (false, "Its error has other words".into(), counts),
        () => (false, "Its result has other content".into(), counts),
    };
    let detail = if pair.reads_the_project {
        format!("{detail}. It reads the project's files, so the cause may be there")
    } else {
        detail
    };
    // With a made-up reply, the head may only check it more strictly.
    let is_proof = base.always(|call| call.answer.worked() && !call.got_made_up_replies())
        && !call.got_made_up_replies()
        && !pair.reads_the_project;
    Difference {
        is_loss: is_loss && is_proof,
        ..described(ChangeKind::ResultChanged, detail, lines, aspects)
    }
}

fn values<'a>(side: &'a Side, path: &str) -> Option<&'a Vec<String>> {
    side.aspects[0].get(&Aspect::Result(path.into()))
}

/// Whether the result has a value at `path`, or below it.
fn has(side: &Side, path: &str) -> bool {
    let is_below = |own: &str| {
        own.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    side.aspects
        .iter()
        .flat_map(|own| own.keys())
        .any(|own| matches!(own, Aspect::Result(own) if is_below(own)))
}

/// The outermost field on the way to `path` that the result lacks. An empty list lacks none.
fn first_missing<'a>(side: &Side, path: &'a str) -> Option<&'a str> {
    let ends = path.match_indices(['.', '[']).map(|(at, _)| at).chain([path.len()]);
    let missing = ends.map(|end| &path[..end]).find(|own| !own.is_empty() && !has(side, own));
    missing.filter(|own| !own.ends_with("[]"))
}

fn items(side: &Side) -> Option<Vec<String>> {
    Some(side.calls[0].answer.records()?.items.iter().map(|item| item.to_string()).collect())
}

/// Whether both commits pick from the same list, and have no pick in common.
fn picks_others(pair: &Pair, usual: &Pair) -> bool {
    let [Some(all), Some(before), Some(now)] = [&usual.base, &pair.base, &pair.head].map(items)
    else {
        return false;
    };
    usual.base.differences(&usual.head).is_empty()
        && !before.is_empty()
        && before.iter().chain(&now).all(|item| all.contains(item))
        && before.iter().all(|item| !now.contains(item))
}
