//! Puts into words how one call differs between the commits, and says whether that is a loss.
//!
//! A result or a file may hold the user's data, so a difference in one is described and never shown.

use std::collections::BTreeSet;

use super::requests;
use crate::classify::result::fields;
use crate::classify::writes::{Write, is_own_file};
use crate::judge::compare::lines;
use crate::judge::facts::behaviour::{Aspect, Pair, Side};
use crate::judge::facts::effects::file_name;
use crate::model::answer::Status;
use crate::model::catalog::Tool;
use crate::model::change::ChangeKind;
use crate::model::evidence::{Call, Evidence, FileChange, FileChangeKind};
use crate::util::json;
use crate::util::text::{code, plural, some_of};

/// By how many points more of a file's words must be gone for content to count as lost.
const LOST_CONTENT: usize = 30;

pub struct Difference {
    pub kind: ChangeKind,
    pub is_loss: bool,
    pub detail: String,
    pub diff: Vec<String>,
    /// What it accounts for. Another call that differs in no more than this adds nothing.
    pub aspects: BTreeSet<Aspect>,
    /// The same for two tools that changed in the same way.
    pub cause: String,
}

/// `dropped` is the argument that has lost its effect, if this call shows one.
pub fn all(pair: &Pair, dropped: Option<&str>, tool: &Tool, head: &Evidence) -> Vec<Difference> {
    let aspects = pair.base.differences(&pair.head);
    let part = |is_in: fn(&Aspect) -> bool| {
        BTreeSet::from_iter(aspects.iter().filter(|own| is_in(own)).cloned())
    };
    let (sent, returned) = (part(Aspect::is_sent), part(Aspect::is_returned));
    let written = part(|own| !own.is_sent() && !own.is_returned());
    let got_further = |call: &Call| call.answer.worked() || call.has_requests();
    let mut found = Vec::new();
    if pair.base.always(got_further) && pair.head.always(|call| !got_further(call)) {
        // All else follows from that.
        return vec![Difference {
            is_loss: pair.head.always(Call::is_broken),
            ..of_outcome(pair, aspects)
        }];
    } else if !sent.is_empty() {
        found.push(requests::difference(pair, sent, &head.secrets));
    } else if returned.contains(&Aspect::Outcome) {
        found.push(of_outcome(pair, returned));
    } else if !returned.is_empty() {
        found.push(of_result(pair, returned, head));
    }
    found.extend(of_files(pair, written, head));
    let now_writes = tool.is_read_only()
        && pair.base.always(|call| call.write().is_none())
        && pair.head.always(|call| call.write().is_some());
    if now_writes {
        let kind = if let Some(Write::Request(_)) = pair.head.calls[0].write() {
            ChangeKind::RequestChanged
        } else {
            ChangeKind::EffectsChanged
        };
        found.iter_mut().filter(|own| own.kind == kind).for_each(|own| {
            (own.is_loss, own.detail) = (true, "It is marked read-only, and now writes".into())
        });
    }
    if let Some((name, first)) = dropped.zip(found.first_mut()) {
        (first.is_loss, first.detail) = (true, format!("{} no longer has an effect", code(name)));
        first.cause.clone_from(&first.detail);
    }
    found
}

fn described(
    kind: ChangeKind,
    detail: String,
    [before, after]: [Vec<String>; 2],
    aspects: BTreeSet<Aspect>,
) -> Difference {
    let diff = lines::between(&before, &after);
    Difference { kind, is_loss: false, cause: format!("{detail} {diff:?}"), detail, diff, aspects }
}

fn of_outcome(pair: &Pair, aspects: BTreeSet<Aspect>) -> Difference {
    let [before, after] = [&pair.base, &pair.head].map(|side| match side.calls[0] {
        call if call.threw() => "throws an exception",
        call => match call.answer.status {
            Status::Ok => "succeeds",
            Status::Crashed => "ends the server",
            Status::Hung | Status::Unfinished => "gives no result",
            Status::Error => "fails",
            _ => "fails without `isError`",
        },
    });
    let where_ =
        |side: &Side| if side.calls[0].has_requests() { " on a made-up reply" } else { "" };
    let lines = [(before, &pair.base), (after, &pair.head)]
        .map(|(what, side)| vec![format!("{}{}", what.replace('`', ""), where_(side))]);
    described(
        ChangeKind::ResultChanged,
        format!("The call now {after}{}", where_(&pair.head)),
        lines,
        aspects,
    )
}

fn of_result(pair: &Pair, aspects: BTreeSet<Aspect>, head: &Evidence) -> Difference {
    let paths = |side: &Side| {
        side.calls.map(|call| call.answer.data.as_ref().map(fields::paths).unwrap_or_default())
    };
    let (before, after) = (paths(&pair.base), paths(&pair.head));
    let only_in = |[first, second]: &[BTreeSet<String>; 2], others: &[BTreeSet<String>; 2]| {
        let own: Vec<_> = first
            .intersection(second)
            .filter(|path| others.iter().all(|other| !other.contains(*path)))
            .collect();
        let is_outermost = |path: &&&String| {
            !own.iter().any(|other| {
                path.strip_prefix(*other).is_some_and(|rest| rest.starts_with(['.', '[']))
            })
        };
        let name = |path: &&String| {
            if path.starts_with(fields::UNNAMED) {
                "(a key that may be data)".to_owned()
            } else {
                (*path).clone()
            }
        };
        Vec::from_iter(own.iter().filter(is_outermost).map(name))
    };
    let (gone, new) = (only_in(&before, &after), only_in(&after, &before));
    let count = |side: &Side| side.calls[0].answer.records().map(|records| records.items.len());
    let counts = [&pair.base, &pair.head]
        .map(|side| Vec::from_iter(count(side).map(|count| plural(count, "item"))));
    let is_emptied = pair.base.always(|call| call.answer.has_content())
        && pair.head.always(|call| call.answer.worked() && !call.answer.has_content());
    let changed = aspects.iter().filter_map(|aspect| match aspect {
        Aspect::Result(path) if before[0].contains(path.trim_end_matches("[]")) => {
            Some(path.clone())
        }
        _ => None,
    });
    let changed: Vec<_> = changed.collect();
    let (is_loss, detail, lines) = match () {
        () if is_emptied => (true, "Its result is now empty".into(), counts),
        () if !gone.is_empty() => {
            (true, format!("Its result no longer has {}", some_of(&gone, 3)), [gone, new])
        }
        () if has_lost_a_field(pair, &aspects) => {
            (true, "Its result has lost a field".into(), Default::default())
        }
        () if !new.is_empty() => {
            (false, format!("Its result now has {}", some_of(&new, 3)), [gone, new])
        }
        () if counts[0] != counts[1] => {
            (false, "Its result has another number of items".into(), counts)
        }
        () if !changed.is_empty() => (
            false,
            format!("Its result has other values in {}", some_of(&changed, 3)),
            Default::default(),
        ),
        () if pair.head.calls[0].answer.is_error() => {
            (false, "Its error has other words".into(), Default::default())
        }
        () => (false, "Its result has other content".into(), Default::default()),
    };
    // The head may only check its replies more strictly. And what is read from the project differs with any commit.
    let call = pair.head.calls[0];
    let is_of_the_project = call.reads_file()
        || json::string_values(&call.arguments)
            .iter()
            .any(|own| *own == "." || head.live.cwd.starts_with(own) && own.len() > 1);
    let is_proof = pair.base.always(|call| call.answer.worked() && !call.has_requests())
        && !call.has_requests()
        && !is_of_the_project;
    Difference {
        is_loss: is_loss && is_proof,
        ..described(ChangeKind::ResultChanged, detail, lines, aspects)
    }
}

/// Whether a field is gone from records that are all still there. It finds those too whose names may be data.
fn has_lost_a_field(pair: &Pair, changed: &BTreeSet<Aspect>) -> bool {
    let [before, after] = [&pair.base, &pair.head].map(|side| &side.aspects[0]);
    let is_kept = |path: &str| {
        after.keys().any(|own| matches!(own, Aspect::Result(own) if own.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))))
    };
    let is_gone = |aspect: &Aspect| matches!(aspect, Aspect::Result(path) if !path.is_empty() && !path.starts_with('(') && !is_kept(path.trim_end_matches("[]")));
    let has_the_same_records = changed
        .iter()
        .filter_map(|own| before.get(own).zip(after.get(own)))
        .all(|(old, new)| old.len() == new.len());
    pair.head.always(|call| call.answer.data.is_some())
        && has_the_same_records
        && changed.iter().any(is_gone)
}

fn of_files(pair: &Pair, mut aspects: BTreeSet<Aspect>, head: &Evidence) -> Option<Difference> {
    fn files(call: &Call) -> impl Iterator<Item = &FileChange> {
        call.files().filter(|file| !is_own_file(file))
    }
    let lost = |call: &Call, path: &str| {
        files(call).find(|own| own.path == path).map_or(0, |file| {
            if file.kind == FileChangeKind::Removed { 100 } else { file.percent_lost }
        })
    };
    let emptied = files(pair.head.calls[0]).find(|file| {
        let most_before =
            pair.base.calls.iter().map(|call| lost(call, &file.path)).max().unwrap_or(0);
        pair.head.always(|call| lost(call, &file.path) >= most_before + LOST_CONTENT)
            && pair.base.always(|call| call.answer.worked())
    });
    aspects.extend(emptied.map(|file| Aspect::Content(file.path.clone())));
    if aspects.is_empty() {
        return None;
    }
    let lines = [&pair.base, &pair.head].map(|side| {
        let call = side.calls[0];
        let line = |file: &FileChange| {
            let verb = match (file.kind, &file.added) {
                (FileChangeKind::Removed, _) => "removes",
                _ if emptied.is_some_and(|own| own.path == file.path)
                    && std::ptr::eq(side, &pair.head) =>
                {
                    "overwrites"
                }
                (_, Some(_)) => "adds to",
                _ => "writes",
            };
            format!("{verb} {}", file_name(file, call, &head.secrets))
        };
        Vec::from_iter(files(call).map(line))
    });
    let has_stopped = lines[1].is_empty() && pair.head.always(|call| call.answer.worked());
    let detail = match emptied {
        Some(file) => format!(
            "Content is now gone from {}",
            code(&file_name(file, pair.head.calls[0], &head.secrets))
        ),
        None if has_stopped => "It no longer writes anything".into(),
        None if aspects.iter().any(|own| matches!(own, Aspect::File(_))) => {
            "It writes other files".into()
        }
        None => "It writes other content".into(),
    };
    Some(Difference {
        is_loss: emptied.is_some(),
        ..described(ChangeKind::EffectsChanged, detail, lines, aspects)
    })
}
