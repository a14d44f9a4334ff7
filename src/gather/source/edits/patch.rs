//! Applying edits to files.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use crate::gather::source::syntax::Program;
use crate::gather::source::tree::{File, Tier, Tree};
use crate::model::evidence::{Edit, Sighting};
use crate::model::remedy::LineEdit;
use crate::util::files;

pub struct Patch {
    pub path: PathBuf,
    name: String,
    pub before: String,
    pub after: String,
}

impl Patch {
    pub fn diff(&self) -> String {
        similar::TextDiff::from_lines(&self.before, &self.after)
            .unified_diff()
            .header(&format!("a/{}", self.name), &format!("b/{}", self.name))
            .to_string()
    }
}

/// The new text of each file that `edits` change.
pub fn plan<'a>(
    tree: &Tree,
    files: &[File],
    edits: impl Iterator<Item = (&'a str, &'a [Edit])>,
) -> Vec<Patch> {
    let mut by_file = BTreeMap::<&str, Vec<_>>::new();
    for (name, own) in edits.filter(|(_, own)| !own.is_empty()) {
        by_file.entry(name).or_default().extend(own);
    }
    files.iter().filter_map(|file| patch(tree, file, by_file.remove(file.name.as_str())?)).collect()
}

/// Takes back the edits that [`plan`] would not make, so that no finding promises them.
pub fn keep_feasible(tree: &Tree, files: &[File], sightings: &mut [Sighting]) {
    let edits =
        sightings.iter().map(|sighting| (sighting.location.file.as_str(), &sighting.edits[..]));
    let patched: HashSet<_> =
        plan(tree, files, edits).into_iter().map(|patch| patch.name).collect();
    for sighting in sightings.iter_mut().filter(|own| !patched.contains(&own.location.file)) {
        sighting.edits.clear();
    }
}

/// `None` for build output, a file that is not in UTF-8, edits that overlap, and a file that would no
/// longer parse.
fn patch(tree: &Tree, file: &File, mut edits: Vec<&Edit>) -> Option<Patch> {
    if file.tier == Tier::Build {
        return None;
    }
    let path = tree.root.join(&file.name);
    let before = std::fs::read_to_string(&path).ok()?;
    let byte_order_mark = before.strip_suffix(&file.text)?;
    edits.sort_by_key(|edit| std::cmp::Reverse((edit.range.start, edit.range.end, &edit.text)));
    edits.dedup();
    if edits.windows(2).any(|pair| pair[1].range.end > pair[0].range.start) {
        return None;
    }
    let mut text = file.text.clone();
    for edit in edits {
        text.get(edit.range.clone())?;
        text.replace_range(edit.range.clone(), &edit.text);
    }
    let after = format!("{byte_order_mark}{text}");
    let edited = File { name: file.name.clone(), text, tier: file.tier };
    let parses = Program::with(&[edited], |program| program.root(0).is_some());
    parses.then(|| Patch { path, name: file.name.clone(), before, after })
}

/// `edits` of one file as whole lines. Those on the same or on adjacent lines become one.
pub fn by_lines(file: &File, edits: &[Edit]) -> Vec<LineEdit> {
    let text = &file.text;
    let start = |edit: &Edit| text[..edit.range.start].rfind('\n').map_or(0, |at| at + 1);
    let end = |edit: &Edit| {
        text[edit.range.end..].find(['\r', '\n']).map_or(text.len(), |at| edit.range.end + at)
    };
    let mut edits: Vec<_> =
        edits.iter().filter(|edit| text.get(edit.range.clone()).is_some()).collect();
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    edits.dedup();
    let as_lines = |group: &[&Edit]| {
        let (from, to) = (start(group[0]), end(group[group.len() - 1]));
        let (mut after, mut at) = (String::new(), from);
        for edit in group {
            after = after + text.get(at..edit.range.start)? + &edit.text;
            at = edit.range.end;
        }
        after += text.get(at..to)?;
        Some(LineEdit {
            file: file.name.clone(),
            line: files::line_at(text, from),
            before: text[from..to].into(),
            after,
        })
    };
    edits
        .chunk_by(|a, b| start(b) <= end(a) + 2)
        .map(as_lines)
        .collect::<Option<_>>()
        .unwrap_or_default()
}
