//! Puts into words how one call differs between the commits, and says whether that is a loss.
//!
//! A result or a file may hold the user's data, so a difference in one is described and never shown.

use std::collections::{BTreeMap, BTreeSet};

use super::{requests, results};
use crate::classify::writes::Write;
use crate::judge::compare::lines;
use crate::judge::facts::behaviour::{Aspect, Pair, Side};
use crate::judge::facts::effects::{file_name, public};
use crate::model::answer::Status;
use crate::model::catalog::Tool;
use crate::model::change::ChangeKind;
use crate::model::evidence::{Call, Evidence, FileChange, FileChangeKind};
use crate::util::data::sandbox::CODING_ERROR;
use crate::util::text::code;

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

pub fn all(
    pair: &Pair,
    pairs: &BTreeMap<usize, Pair>,
    tool: &Tool,
    head: &Evidence,
) -> Vec<Difference> {
    let found = differences(pair, pairs, tool, head);
    if !pair.scripted.is_loose {
        return found;
    }
    // The schema promises nothing of such a call, so only what comes of one that is taken is shown.
    let is_taken = pair.base.always(got_further) || pair.head.always(got_further);
    let with_cause = |own: Difference| Difference {
        is_loss: false,
        detail: format!("{}, when a value is sent as text", own.detail),
        ..own
    };
    found.into_iter().filter(|_| is_taken).map(with_cause).collect()
}

fn got_further(call: &Call) -> bool {
    call.answer.worked() || call.has_requests()
}

fn differences(
    pair: &Pair,
    pairs: &BTreeMap<usize, Pair>,
    tool: &Tool,
    head: &Evidence,
) -> Vec<Difference> {
    let aspects = pair.base.differences(&pair.head);
    let part = |is_in: fn(&Aspect) -> bool| {
        BTreeSet::from_iter(aspects.iter().filter(|own| is_in(own)).cloned())
    };
    let (sent, returned) = (part(Aspect::is_sent), part(Aspect::is_returned));
    let written = part(|own| !own.is_sent() && !own.is_returned());
    let mut found = Vec::new();
    if pair.base.always(got_further) && pair.head.always(|call| !got_further(call)) {
        // All else follows from that.
        return vec![Difference {
            is_loss: pair.head.always(Call::is_broken),
            ..of_outcome(pair, aspects)
        }];
    } else if !sent.is_empty() {
        found.push(requests::difference(pair, sent, head));
    } else if returned.contains(&Aspect::Outcome) {
        // No stricter check of a made-up reply ends the server, or names a variable that does not exist.
        let is_at_fault = |call: &Call| {
            call.answer.status == Status::Crashed
                || !call.answer.worked() && CODING_ERROR.is_match(&call.answer.text)
        };
        let is_loss = pair.base.always(|call| !is_at_fault(call)) && pair.head.always(is_at_fault);
        found.push(Difference { is_loss, ..of_outcome(pair, returned) });
    } else if !returned.is_empty() {
        let usual = pair.scripted.varies.as_ref().and_then(|(_, usual)| pairs.get(usual));
        found.push(results::difference(pair, usual, returned, public(pair.head.calls[0], head)));
    }
    found.extend(of_files(pair, written, head));
    if let Some((kind, detail)) = graver_loss(pair, pairs, tool) {
        let at = found.iter().position(|own| Some(own.kind) == kind).unwrap_or(0);
        if let Some(own) = found.get_mut(at) {
            (own.is_loss, own.cause, own.detail) = (true, detail.clone(), detail);
        }
    }
    found
}

/// A loss that takes the whole call to see, with the kind of difference that shows it, if there is only one.
fn graver_loss(
    pair: &Pair,
    pairs: &BTreeMap<usize, Pair>,
    tool: &Tool,
) -> Option<(Option<ChangeKind>, String)> {
    let (base, head) = (&pair.base, &pair.head);
    let sends_a_write = |call: &Call| matches!(call.write(), Some(Write::Request(_)));
    let only_claims =
        |call: &Call| call.answer.worked() && !call.has_requests() && call.write().is_none();
    if let Some(name) = pair.dropped(pairs) {
        Some((None, format!("{} no longer has an effect", code(name))))
    } else if !tool.is_read_only() {
        (base.always(sends_a_write) && head.always(only_claims))
            .then(|| (None, "It no longer sends its write, and still reports success".into()))
    } else {
        let kind = if sends_a_write(head.calls[0]) {
            ChangeKind::RequestChanged
        } else {
            ChangeKind::EffectsChanged
        };
        (base.always(|call| call.write().is_none()) && head.always(|call| call.write().is_some()))
            .then(|| (Some(kind), "It is marked read-only, and now writes".into()))
    }
}

pub fn described(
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
        |side: &Side| if side.calls[0].got_made_up_replies() { " on a made-up reply" } else { "" };
    let lines = [(before, &pair.base), (after, &pair.head)]
        .map(|(what, side)| vec![format!("{}{}", what.replace('`', ""), where_(side))]);
    described(
        ChangeKind::ResultChanged,
        format!("The call now {after}{}", where_(&pair.head)),
        lines,
        aspects,
    )
}

fn of_files(pair: &Pair, mut aspects: BTreeSet<Aspect>, head: &Evidence) -> Option<Difference> {
    let lost = |call: &Call, path: &str| {
        call.data_files().find(|own| own.path == path).map_or(0, |file| {
            if file.kind == FileChangeKind::Removed { 100 } else { file.percent_lost }
        })
    };
    let emptied = pair.head.calls[0].data_files().find(|file| {
        let most_before =
            pair.base.calls.iter().map(|call| lost(call, &file.path)).max().unwrap_or(0);
        pair.head.always(|call| lost(call, &file.path) >= most_before + LOST_CONTENT)
            && pair.base.always(|call| call.answer.worked())
    });
    aspects.extend(emptied.map(|file| Aspect::Content(file.path.clone())));
    if aspects.is_empty() {
        return None;
    }
    let lines = [(&pair.base, None), (&pair.head, emptied)].map(|(side, emptied)| {
        let call = side.calls[0];
        let line = |file: &FileChange| {
            let verb = match (file.kind, &file.added) {
                (FileChangeKind::Removed, _) => "removes",
                _ if emptied.is_some_and(|own| own.path == file.path) => "overwrites",
                (_, Some(_)) => "adds to",
                _ => "writes",
            };
            format!("{verb} {}", file_name(file, call, head))
        };
        Vec::from_iter(call.data_files().map(line))
    });
    let has_stopped = lines[1].is_empty() && pair.head.always(|call| call.answer.worked());
    let detail = match emptied {
        Some(file) => {
            format!("Content is now gone from {}", code(&file_name(file, pair.head.calls[0], head)))
        }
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
