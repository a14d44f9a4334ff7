//! Certain fixes, posted as review suggestions on the lines that a pull request changes.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::api::{Api, Fault, PAGE_SIZE};
use crate::model::remedy::LineEdit;
use crate::model::report::{Report, ReportedFinding};
use crate::show::markup::span;
use crate::util::hash::digest;
use crate::util::text::{clip, regex};

const MOST: usize = 20;

#[derive(Deserialize)]
struct ChangedFile {
    filename: String,
    patch: Option<String>,
}

#[derive(Deserialize)]
struct ReviewComment {
    body: String,
}

/// Posts one review with the suggestions that are not there yet. `None` if there are none.
pub async fn publish(api: &Api, pull: u64, report: &Report) -> Result<Option<&'static str>, Fault> {
    // A suggestion is accepted on its own, so it must be a whole fix.
    let whole = report.findings.iter().filter_map(|finding| match &finding.edits[..] {
        [edit] if edit.after.len() < 4_000 && !edit.after.contains("```") => Some((finding, edit)),
        _ => None,
    });
    let whole: Vec<_> = whole.collect();
    if whole.is_empty() {
        return Ok(None);
    }
    let route = |list: &str| api.route(&format!("pulls/{pull}/{list}"));
    let size = [("per_page", PAGE_SIZE)];
    let is_edited = |file: &ChangedFile| whole.iter().any(|(_, edit)| edit.file == file.filename);
    let files =
        api.list(async || api.client.get(route("files"), Some(&size)).await, is_edited).await?;
    let is_in_diff = |edit: &LineEdit| {
        let own = files.iter().filter(|file| file.filename == edit.file);
        own.filter_map(|file| file.patch.as_deref()).any(|patch| touches(patch, edit))
    };
    let mut fitting: Vec<_> = whole.iter().filter(|(_, edit)| is_in_diff(edit)).collect();
    if fitting.is_empty() {
        return Ok(None);
    }
    let is_ours = |comment: &ReviewComment| comment.body.starts_with("<!-- mcpcheck ");
    let posted =
        api.list(async || api.client.get(route("comments"), Some(&size)).await, is_ours).await?;
    let mut seen: Vec<_> =
        posted.iter().filter_map(|own| own.body.lines().next().map(str::to_owned)).collect();
    fitting.retain(|(_, edit)| {
        !seen.contains(&marker(edit)) && {
            seen.push(marker(edit));
            true
        }
    });
    let comments: Vec<_> =
        fitting.iter().take(MOST).map(|(finding, edit)| comment(finding, edit)).collect();
    if comments.is_empty() {
        return Ok(None);
    }
    let review =
        json!({"event": "COMMENT", "body": "mcpcheck suggests these fixes.", "comments": comments});
    api.create::<Value>(async || api.client.post(route("reviews"), Some(&review)).await).await?;
    Ok(Some("suggested fixes"))
}

fn marker(edit: &LineEdit) -> String {
    format!("<!-- mcpcheck {} -->", digest(&[&edit.file, &edit.before, &edit.after]))
}

fn comment(finding: &ReportedFinding, edit: &LineEdit) -> Value {
    let what = span(&clip(&format!("{}: {}", finding.id, crate::show::item(finding)), 300));
    let body = format!("{}\n{what}\n\n```suggestion\n{}\n```", marker(edit), edit.after);
    let mut comment =
        json!({"path": edit.file, "line": edit.last_line(), "side": "RIGHT", "body": body});
    if edit.last_line() > edit.line {
        (comment["start_line"], comment["start_side"]) = (edit.line.into(), "RIGHT".into());
    }
    comment
}

/// Whether one hunk has the edit's very lines. The audit may have run on a merge, whose lines can differ.
fn touches(patch: &str, edit: &LineEdit) -> bool {
    let header = regex!(r"^@@ -\S+ \+(\d+)");
    let (mut lines, mut number, mut hunk) = (BTreeMap::new(), 0usize, 0);
    for line in patch.lines() {
        if let Some(start) = header.captures(line) {
            (number, hunk) = (start[1].parse().unwrap_or(0), hunk + 1);
        } else if let Some(text) = line.strip_prefix(['+', ' ']) {
            lines.insert(number, (hunk, text));
            number = number.saturating_add(1);
        }
    }
    let Some((first, _)) = lines.get(&edit.line) else { return false };
    edit.before
        .lines()
        .zip(edit.line..=edit.last_line())
        .all(|(text, at)| lines.get(&at) == Some(&(*first, text)))
}
