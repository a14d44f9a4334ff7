//! What every format says of the changes since a baseline.

use crate::model::report::{Behaviour, Change};
use crate::util::text::{clip, plural, printable, some_of, thousands};

/// Such as "Behaviour changed in 2 of 96 tools".
pub fn headline(behaviour: &Behaviour) -> String {
    let tools = plural(behaviour.compared, "tool");
    match behaviour.changed {
        0 => format!("No change in behaviour in {tools}"),
        changed => format!("Behaviour changed in {} of {tools}", thousands(changed)),
    }
}

/// What was compared and what was not, in sentences.
pub fn scope(Behaviour { calls, refusing, not_compared, .. }: &Behaviour) -> String {
    let mut text = match calls {
        0 => "Only methods, paths, field names and files were compared, from the snapshot. `--base` compares results too.".into(),
        _ => format!("Both commits got the same {} in the sandbox. Requests, results and files were compared.", plural(*calls, "call")),
    };
    for (what, tools) in [("Only errors were seen of", refusing), ("Not compared:", not_compared)] {
        text.extend((!tools.is_empty()).then(|| format!(" {what} {}.", some_of(tools, 5))));
    }
    text
}

/// The changes of each tool together, in the order in which the tools first occur.
pub fn by_tool<'a>(changes: impl IntoIterator<Item = &'a Change>) -> Vec<Vec<&'a Change>> {
    let (mut groups, mut places) = (Vec::<Vec<_>>::new(), std::collections::HashMap::new());
    for change in changes {
        let place = *places.entry(&change.tool).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(change);
    }
    groups
}

/// Its detail, with the other tools that changed in the same way.
pub fn detail(change: &Change) -> String {
    match change.related.len() {
        0 => change.detail.clone(),
        count => format!(
            "{}. The same in {}: {}",
            change.detail,
            plural(count, "other tool"),
            some_of(&change.related, 3)
        ),
    }
}

/// The lines of its diff, each with its mark. A report may come from a stranger, so the marks are checked.
pub fn diff(change: &Change) -> impl Iterator<Item = (char, String)> {
    let has_news = change.diff.iter().any(|line| line.starts_with(['-', '+']));
    change.diff.iter().take(if has_news { 14 } else { 0 }).map(|line| {
        let mark = line.chars().next().filter(|mark| ['-', '+'].contains(mark)).unwrap_or(' ');
        (mark, printable(&clip(line.strip_prefix(mark).unwrap_or(line), 300)))
    })
}
