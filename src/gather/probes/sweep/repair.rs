//! What to send after a refusal: the same call, changed as the error asks.

use std::path::Path;

use serde_json::{Value, json};

use super::values;
use crate::classify::parameter::Role;
use crate::classify::result::mentions;
use crate::classify::traffic::markers;
use crate::gather::probes::harvest;
use crate::gather::probes::parameters::Slot;
use crate::gather::probes::plan::Plan;
use crate::model::evidence::Call;
use crate::util::data::sandbox::*;
use crate::util::json;
use crate::util::text::{clip, regex};

/// The likeliest first. The last ones do not depend on the error.
pub fn candidates(plan: &Plan, refused: &Call, cwd: &Path) -> Vec<Value> {
    let (sent, text) =
        (&refused.arguments, clip(&refused.answer.text, 4_000).replace(plan.tool.name(), ""));
    let is_blamed = |slot: &&Slot| {
        let is_quoted = |value: &Value| {
            value.as_str().is_some_and(|value| value.len() > 3 && text.contains(value))
        };
        mentions(&text, slot.name) || slot.get(sent).is_some_and(is_quoted)
    };
    let given = || plan.slots.iter().filter(|slot| slot.get(sent).is_some());
    let mut suspects: Vec<_> = given().filter(is_blamed).collect();
    let is_named = !suspects.is_empty();
    if !is_named {
        suspects = given().collect();
    }
    let mut all = Vec::new();
    // "Give either a or b" names two, of which one is enough.
    let absent: Vec<_> = values::members(plan, sent)
        .into_iter()
        .filter(|own| !own.is_given)
        .map(|own| own.name)
        .collect();
    let asked: Vec<_> = absent.iter().copied().filter(|name| mentions(&text, name)).collect();
    let with = |names: &[&String]| {
        values::with(plan, sent.clone(), |own| !own.is_given && names.contains(&own.name))
    };
    all.extend(asked.first().map(|first| with(&[first])));
    for slot in suspects {
        let others =
            other_values(plan, slot, slot.get(sent).unwrap_or_default(), &text, is_named, cwd);
        all.extend(others.iter().map(|value| slot.set(sent, value)));
    }
    all.push(with(&asked));
    // An object that the schema leaves open may have to hold something.
    let open =
        json::members(sent).filter(|(name, value)| **value == json!({}) && mentions(&text, name));
    all.extend(open.map(|(name, _)| {
        let mut filled = sent.clone();
        filled[name] = json!({"name": "test", "title": "test"});
        filled
    }));
    let mut plain = sent.clone();
    json::members(&plan.valid).for_each(|(name, value)| plain[name] = value.clone());
    let one_more = with(&absent[..absent.len().min(1)]);
    // A value that the schema cannot give is likelier to be at fault than one that was left out.
    let at = if is_named { all.len() } else { all.len().min(2) };
    all.splice(at..at, [plain, values::full(plan, sent), one_more]);
    all.retain(|arguments| plan.validator.is_valid(arguments));
    all
}

/// What the error, or else the description, asks for in place of `sent`.
fn other_values(
    plan: &Plan,
    slot: &Slot,
    sent: &Value,
    error: &str,
    is_named: bool,
    cwd: &Path,
) -> Vec<Value> {
    let (Some(text), true) = (sent.as_str(), slot.is_text()) else {
        let flipped = sent.as_bool().map(|is_on| json!(!is_on));
        let others = slot.choices().iter().filter(|choice| *choice != sent).take(2).cloned();
        return others.chain(flipped).filter(|_| is_named).collect();
    };
    let marker = markers(text).next().unwrap_or("1");
    let mut values: Vec<String> = Vec::new();
    match slot.role {
        Some(Role::File | Role::Folder) if WANTS_AN_ABSOLUTE_PATH.is_match(error) => {
            values.push(
                cwd.join(text)
                    .components()
                    .collect::<std::path::PathBuf>()
                    .to_string_lossy()
                    .into(),
            );
        }
        Some(Role::Url) => {
            let prose = format!("{} {} {error}", slot.description, plan.tool.description());
            values.extend(addresses(&prose.replace(text, ""), marker));
            values.extend(error.contains("relative").then(|| format!("/{marker}")));
        }
        _ => {}
    }
    let ending = regex!(r#"(?i)(?:end(?:s|ing)? (?:with|in)|extension)\W{1,3}?(\.\w{2,5})\b"#)
        .captures(error);
    values.extend(ending.map(|groups| format!("{}{}", text.trim_end_matches(".txt"), &groups[1])));
    if !slot.is_place() {
        let offered = harvest::offered_in(if is_named { error } else { "" });
        values.extend(
            offered.into_iter().filter(|value| value != slot.name && value != text).take(2),
        );
        let by_kind = [
            (&WANTS_A_UUID, &["00000000-0000-4000-8000-000000000001"][..]),
            (&WANTS_JSON, &["{}", "[]"]),
            (&WANTS_A_TIME, &["2024-01-15T12:00:00Z", "2024-01-15"]),
            (&WANTS_A_NUMBER, &["4711"]),
        ];
        let is_wanted = |kind: &crate::util::text::Pattern| {
            kind.is_match(error)
                && (is_named || kind.is_match(slot.description) || slot.has_word("id"))
        };
        values.extend(
            by_kind
                .into_iter()
                .filter(|(kind, _)| is_wanted(kind))
                .flat_map(|(_, own)| own)
                .map(|own| own.to_string()),
        );
        // A name of two parts, as in "owner/repo".
        if is_named && regex!(r"\w/\w").is_match(&format!("{error} {}", slot.description)) {
            values.push(format!("{marker}/{marker}"));
        }
        values.extend(
            harvest::offered_in(if is_named { slot.description } else { "" }).into_iter().take(1),
        );
    }
    values.into_iter().map(Value::from).collect()
}

/// The addresses that `prose` shows, and one on each host that it names.
fn addresses(prose: &str, marker: &str) -> Vec<String> {
    let whole = regex!(r#"(?a)https?://[\w.-]+\.\w+/[\w./%-]*\w"#)
        .find_iter(prose)
        .map(|url| url.as_str().to_owned());
    let hosts = regex!(r"(?a)\b([a-z][\w-]*\.)+(com|org|net|io|dev|app)\b").find_iter(prose);
    whole
        .take(1)
        .chain(hosts.take(1).map(|host| format!("https://{}/{marker}", host.as_str())))
        .collect()
}
