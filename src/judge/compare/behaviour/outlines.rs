//! What two outlines show of a change in behaviour, where the baseline is a snapshot.

use std::collections::BTreeSet;

use super::Found;
use crate::judge::Audit;
use crate::judge::compare::lines;
use crate::judge::facts::outline;
use crate::model::change::ChangeKind;
use crate::model::evidence::Outline;
use crate::model::report::{Behaviour, Change};
use crate::util::text::some_of;

pub fn compare(base: &Audit, head: &Audit) -> Found {
    let (mut changes, mut compared) = (Vec::new(), BTreeSet::new());
    for (tool, now) in &head.outcomes {
        let Some(before) = base.outcomes.get(tool).map(|own| &own.outline) else { continue };
        // A tool that no longer gets as far is reported as that.
        if before.is_empty() || now.outline.is_empty() {
            continue;
        }
        compared.insert(tool.clone());
        let dropped = outline::dropped(before, &now.outline, &head.evidence, tool);
        let detail = match &dropped[..] {
            [] => "It sends other requests".into(),
            [_] => format!("{} no longer has an effect", some_of(&dropped, 3)),
            _ => format!("{} no longer have an effect", some_of(&dropped, 3)),
        };
        let kinds = [
            (ChangeKind::RequestChanged, detail, [before, &now.outline].map(sent)),
            (
                ChangeKind::EffectsChanged,
                "It writes other files".into(),
                [before, &now.outline].map(written),
            ),
        ];
        for (kind, detail, [old, new]) in kinds.into_iter().filter(|(.., [old, new])| old != new) {
            let (diff, breaking) = (
                lines::between(&old, &new),
                kind == ChangeKind::RequestChanged && !dropped.is_empty(),
            );
            let pieces = [&old, &new]
                .map(|own| BTreeSet::from_iter(own.iter().flat_map(|line| line.split([' ', '/']))));
            let cause = format!("{:?}", Vec::from_iter(pieces[0].symmetric_difference(&pieces[1])));
            changes.push((
                Change {
                    tool: tool.clone(),
                    kind: kind.id().into(),
                    breaking,
                    detail,
                    diff,
                    ..Change::default()
                },
                cause,
            ));
        }
    }
    (changes, compared, Behaviour::default())
}

fn sent(outline: &Outline) -> Vec<String> {
    outline
        .requests
        .iter()
        .cloned()
        .chain(outline.fields.iter().map(|name| format!("field {name}")))
        .collect()
}

fn written(outline: &Outline) -> Vec<String> {
    outline.files.iter().map(|name| format!("writes {name}")).collect()
}
