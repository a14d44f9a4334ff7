//! What changed between two audits of a server.

mod behaviour;
mod contract;
mod lines;
mod normal_form;
mod patterns;
mod schemas;

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::classify::result::fields;
use crate::judge::Audit;
use crate::judge::finding::Finding;
use crate::model::catalog::Catalog;
use crate::model::change::ChangeKind;
use crate::model::config::Accept;
use crate::model::evidence::State;
use crate::model::finding::Age;
use crate::model::report::{Change, Comparison, Fixed, ToolDelta};
use crate::util::text::{code, plural};

pub fn compare(base: &Audit, head: &Audit, accepted: &[Accept]) -> Comparison {
    let secrets = &head.evidence.secrets;
    let (old, new) =
        (base.evidence.catalog.redacted(secrets), head.evidence.catalog.redacted(secrets));
    let mut contract = contract::compare(&old, &new, &head.evidence.live);
    // An older mcpcheck may have read the fields of a result otherwise.
    if !base.is_outdated() {
        contract.changes.extend(vanished_fields(base, head));
    }
    let (changes, behaviour) = behaviour::compare(base, head);
    // The same calls on both sides say more of a result than two audits do.
    let has_other_result = |tool: &String| {
        changes.iter().any(|own| {
            own.kind == ChangeKind::ResultChanged.id() && own.tools().any(|own| own == tool)
        })
    };
    contract.changes.retain(|own| {
        own.kind != ChangeKind::ResultFieldRemoved.id() || !has_other_result(&own.tool)
    });
    contract.changes.extend(changes);
    contract.changes.sort_by_key(|change| !change.breaking);
    for change in
        contract.changes.iter_mut().filter(|change| change.breaking || change.is_of_behaviour())
    {
        change.accepted = accepted
            .iter()
            .find(|accept| covers(accept, change))
            .map(|accept| accept.reason.clone());
    }

    // Only what both runs could have seen is compared.
    let known: HashSet<_> = base.findings.iter().map(|finding| &finding.fingerprint).collect();
    let is_comparable = |finding: &&Finding| match finding.age {
        Some(age) => age != Age::Unknown,
        None => {
            !finding.is_timed
                && base.counts_alike(head, finding)
                && (base.could_see(finding) || known.contains(&finding.fingerprint))
        }
    };
    let kept: HashSet<_> = head.findings.iter().map(|finding| &finding.fingerprint).collect();
    // What a revised rule no longer reports may never have been a fault.
    let is_checked_again = |finding: &&Finding| {
        head.ran_check_of(finding)
            && head.counts_alike(base, finding)
            && (!base.predates_rule_of(finding) && !head.predates_rule_of(finding)
                || kept.contains(&finding.fingerprint))
    };
    let before: Vec<_> = base.findings.iter().filter(is_checked_again).collect();
    let after: Vec<_> = head.findings.iter().filter(is_comparable).collect();
    let shared: Vec<_> = head
        .categories
        .iter()
        .filter(|category| base.categories.contains(category))
        .copied()
        .collect();
    let score = |audit: &Audit, findings: &[&Finding]| {
        audit.cards(findings, &shared).first().map_or(0, |(_, card)| i64::from(audit.overall(card)))
    };
    let (mut new_findings, mut fixed) = match_findings(&before, &after, &contract.renames);
    new_findings.retain(|finding| finding.age != Some(Age::Old));
    // A fault that became a worse one is not fixed.
    fixed.retain(|gone| {
        let worse = gone.rule.worse();
        worse.is_none()
            || !head
                .findings
                .iter()
                .any(|own| Some(own.rule) == worse && own.subject() == gone.subject())
    });

    // Nor is one whose tool, prompt or resource was removed.
    let removed = &names_in(&old) - &names_in(&new);
    let is_removed = |name: &str| removed.contains(name) && !contract.renames.contains_key(name);
    fixed.retain(|gone| match gone.subject() {
        Some(name) => !is_removed(name),
        None => gone.related.is_empty() || !gone.related.iter().all(|name| is_removed(name)),
    });

    let mut costs = BTreeMap::<&str, [usize; 2]>::new();
    for (side, (catalog, audit)) in [(&old, base), (&new, head)].into_iter().enumerate() {
        for (tool, tokens) in catalog.tools.iter().zip(&audit.tokens) {
            costs.entry(tool.name()).or_default()[side] += tokens;
        }
    }
    let changed = costs.into_iter().filter(|(_, [before, after])| before != after);
    let mut tool_deltas: Vec<_> = changed
        .map(|(tool, [before, after])| ToolDelta { tool: tool.into(), before, after })
        .collect();
    tool_deltas.sort_by_key(|tool| std::cmp::Reverse(tool.delta().abs()));
    Comparison {
        overall_delta: if base.is_gradable() {
            score(head, &after) - score(base, &before)
        } else {
            0
        },
        tokens_delta: tool_deltas.iter().map(ToolDelta::delta).sum(),
        tool_deltas,
        new_findings: new_findings.iter().map(|finding| finding.fingerprint.clone()).collect(),
        fixed_findings: fixed.iter().map(|finding| finding.fingerprint.clone()).collect(),
        not_compared: head
            .findings
            .iter()
            .filter(|finding| !is_comparable(finding))
            .map(|finding| finding.fingerprint.clone())
            .collect(),
        fixed: fixed
            .iter()
            .map(|finding| Fixed {
                id: finding.rule.id.into(),
                subject: finding.subject().map(str::to_owned),
                title: finding.title.clone(),
            })
            .collect(),
        changes: contract.changes,
        behaviour,
    }
}

/// The names of the tools, and the labels of the other entries.
fn names_in(catalog: &Catalog) -> HashSet<String> {
    let tools = catalog.tools.iter().map(|tool| tool.name().to_owned());
    tools.chain(catalog.others().map(|entry| entry.label())).collect()
}

fn covers(accept: &Accept, change: &Change) -> bool {
    accept.tool == change.tool
        && *accept.kind.get_ref() == change.kind
        && accept.detail.as_ref().is_none_or(|detail| {
            detail == change.detail.trim_end_matches(schemas::OR_ABSENT) || *detail == change.detail
        })
}

/// The fields that a tool's result had and now lacks, where it worked on both sides.
fn vanished_fields(base: &Audit, head: &Audit) -> Vec<Change> {
    let mut changes = Vec::new();
    for (tool, before) in &base.outcomes {
        let Some(now) = head.outcomes.get(tool).filter(|now| now.state == State::Worked) else {
            continue;
        };
        // Of an empty list or a null, or below a field that is gone itself, nothing can be said.
        let has_kept_parent = |field: &&String| match field.rsplit_once('.') {
            Some((parent, _)) => now
                .fields
                .iter()
                .any(|own| own.strip_prefix(parent).is_some_and(|rest| rest.starts_with('.'))),
            None => !now.fields.is_empty(),
        };
        let gone = before.fields.iter().filter(|field| !now.fields.contains(field));
        let (unnamed, named): (Vec<_>, Vec<_>) =
            gone.filter(has_kept_parent).partition(|field| field.starts_with(fields::UNNAMED));
        let withheld = (!unnamed.is_empty()).then(|| {
            format!("{}, not named here because a key may be data", plural(unnamed.len(), "key"))
        });
        for field in named.into_iter().map(|field| code(field)).chain(withheld) {
            let kind = ChangeKind::ResultFieldRemoved;
            changes.push(Change {
                tool: head.evidence.secrets.redact(tool),
                kind: kind.id().into(),
                breaking: kind.is_breaking(),
                detail: format!("Its result no longer has {field}"),
                ..Change::default()
            });
        }
    }
    changes
}

fn has_grown(old: &Finding, new: &Finding) -> bool {
    let growth = old.extent.zip(new.extent).map_or(0, |(old, new)| new.saturating_sub(old));
    old.severity < new.severity
        || old.confidence < new.confidence
        || growth >= new.rule.least_growth()
}

/// The new findings and the fixed ones. A fault that moved, or got milder, is not new.
fn match_findings<'a>(
    before: &[&'a Finding],
    after: &[&'a Finding],
    renames: &HashMap<String, String>,
) -> (Vec<&'a Finding>, Vec<&'a Finding>) {
    let old: HashMap<_, _> =
        before.iter().map(|finding| (&finding.fingerprint, *finding)).collect();
    let kept: HashSet<_> = after.iter().map(|finding| &finding.fingerprint).collect();
    let mut gone = BTreeMap::<(&str, Option<&str>), Vec<&Finding>>::new();
    for finding in before.iter().filter(|finding| !kept.contains(&finding.fingerprint)) {
        let subject = finding.subject().map(|name| renames.get(name).map_or(name, String::as_str));
        gone.entry((finding.rule.id, subject)).or_default().push(finding);
    }
    let mut new = Vec::new();
    for finding in after
        .iter()
        .filter(|finding| old.get(&finding.fingerprint).is_none_or(|old| has_grown(old, finding)))
    {
        let has_eased = finding
            .rule
            .worse()
            .is_some_and(|worse| gone.contains_key(&(worse.id, finding.subject())));
        let is_same = |other: &&Finding| {
            let is_renamed = other.tool != finding.tool
                && other.pointer == finding.pointer
                && other.key == finding.key;
            other.severity >= finding.severity
                && (is_renamed || other.title == finding.title && other.pointer != finding.pointer)
        };
        let has_moved = gone
            .get_mut(&(finding.rule.id, finding.subject()))
            .and_then(|others| Some(others.remove(others.iter().position(is_same)?)));
        if has_moved.is_none() && !has_eased {
            new.push(*finding);
        }
    }
    (new, gone.into_values().flatten().collect())
}
