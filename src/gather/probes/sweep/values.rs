//! Arguments whose values can be traced to a request.

use serde_json::Value;

use crate::classify::traffic::markers;
use crate::gather::probes::arguments::Builder;
use crate::gather::probes::parameters::{Flat, Slot};
use crate::gather::probes::plan::{self, Plan};
use crate::model::evidence::{Aim, Call, EXTRA_PARAMETER, FRAGMENT};
use crate::util::data::sandbox::{FREE_TEXT, URL_PIECES};
use crate::util::json;
use crate::util::text::{among, any_among, words};

/// How many arguments of one call are tried with the characters of a URL.
const ESCAPES: usize = 3;

/// The tool's own parameters, with their schemas.
pub fn parameters<'a>(plan: &Plan<'a>) -> Vec<(&'a String, &'a Value)> {
    let layers = Flat::new(&plan.document, plan.document.root, 0).0;
    layers.into_iter().flat_map(|layer| json::members(&layer["properties"])).take(64).collect()
}

/// `arguments` with a traceable value for each parameter that `is_wanted`, as far as the schema allows.
pub fn with(plan: &Plan, mut arguments: Value, is_wanted: impl Fn(&str) -> bool) -> Value {
    for (name, schema) in parameters(plan)
        .into_iter()
        .filter(|(name, own)| is_wanted(name) && !plan::asks_to_wait(name, own))
    {
        let mut more = arguments.clone();
        more[name] =
            Builder::traceable(&plan.document, plan.tool.name(), name, schema).unwrap_or_default();
        if !more[name].is_null() && plan.validator.is_valid(&more) {
            arguments = more;
        }
    }
    arguments
}

/// Only the required parameters.
pub fn required(plan: &Plan) -> Value {
    with(plan, plan.valid.clone(), |name| plan.valid.get(name).is_some())
}

/// `arguments`, and each parameter that they lack.
pub fn full(plan: &Plan, arguments: &Value) -> Value {
    with(plan, arguments.clone(), |name| arguments.get(name).is_none())
}

/// For each argument of `call` that reached a URL and is not in `done`: the call with `&` and `#` in it.
pub fn escapes(plan: &Plan, call: &Call, done: &Value) -> Vec<(Aim, Value)> {
    let is_raw_path = |slot: &Slot| {
        slot.name == "path"
            && (plan.slots.iter().any(|other| other.name == "method")
                || any_among(&words(slot.description), URL_PIECES))
    };
    let slots = plan.slots.iter().filter(|slot| {
        slot.get(done).is_none() && !slot.has_word(URL_PIECES) && !is_raw_path(slot)
    });
    let escapes = slots.filter_map(|slot| {
        let value = slot.get(&call.arguments)?.as_str().filter(|value| !value.contains("://"))?;
        let marker = markers(value)
            .next()
            .filter(|marker| call.requests().any(|own| own.target.contains(marker)))?;
        let value = value.replace(marker, &format!("{marker}&{EXTRA_PARAMETER}=1#{FRAGMENT}"));
        let is_free_text =
            slot.is_search() || slot.words.last().is_some_and(|last| among(last, FREE_TEXT));
        let aim = Aim::Escape { name: slot.name.into(), pointer: slot.pointer(), is_free_text };
        Some((aim, slot.set(&call.arguments, &value.into())))
            .filter(|(_, arguments)| plan.validator.is_valid(arguments))
    });
    let mut escapes: Vec<_> = escapes.collect();
    escapes.sort_by_key(|(aim, _)| !matches!(aim, Aim::Escape { is_free_text: true, .. }));
    escapes.truncate(ESCAPES);
    escapes
}
