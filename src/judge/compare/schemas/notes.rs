//! Changes that refuse no value, and still change what an agent does: defaults and descriptions.

use serde_json::Value;

use super::{Comparer, Position};
use crate::judge::compare::normal_form::{Schemas, Shape, spell};
use crate::model::change::ChangeKind;
use crate::util::text::code;

/// The schemas of a value, and their shapes.
type Expanded<'s, 'a> = (&'s Schemas<'a>, &'s [Shape<'a>]);

impl<'a> Comparer<'a> {
    pub(super) fn notes(&mut self, old: Expanded<'_, 'a>, new: Expanded<'_, 'a>, at: &Position) {
        let [before, after] = [old, new].map(|own| self.note(own, "default").map(spell));
        if before != after && self.is_input() {
            let what = match (before.as_deref().map(code), after.as_deref().map(code)) {
                (Some(was), Some(is)) => format!("now defaults to {is}; it was {was}"),
                (None, is) => {
                    format!("now defaults to {}; it had no default", is.unwrap_or_default())
                }
                (Some(was), None) => format!("no longer has a default; it was {was}"),
            };
            self.report(at, ChangeKind::DefaultChanged, &what);
        }
        let [before, after] =
            [old, new].map(|own| self.note(own, "description").and_then(Value::as_str));
        if let Some(what) =
            description_change(before.unwrap_or_default(), after.unwrap_or_default())
        {
            self.report(at, ChangeKind::DescriptionChanged, &what);
        }
    }

    /// The nearest value of `keyword`. An optional value often has it on its one real branch.
    fn note(&self, (schemas, shapes): Expanded<'_, 'a>, keyword: &str) -> Option<&'a Value> {
        let mut layers = schemas.layers(&self.budget);
        if let [only] = shapes.iter().filter(|shape| shape.kind != "null").collect::<Vec<_>>()[..] {
            layers.extend(only.layers());
        }
        layers.into_iter().find_map(|layer| layer.get(keyword)).filter(|value| !value.is_null())
    }
}

/// How a parameter's description changed, from just before the first word that differs.
fn description_change(old: &str, new: &str) -> Option<String> {
    const CONTEXT: usize = 4;
    let [old, new] = [old, new].map(|text| text.split_whitespace().collect::<Vec<_>>());
    if old == new {
        return None;
    } else if new.is_empty() {
        return Some("has lost its description".into());
    }
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count().saturating_sub(CONTEXT);
    let shown = format!("{}{}", if start > 0 { "… " } else { "" }, new[start..].join(" "));
    Some(format!("is now described as {}", code(&shown)))
}
