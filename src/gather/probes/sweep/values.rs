//! Arguments whose values can be traced to a request.

use std::collections::VecDeque;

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
const MEMBERS: usize = 64;
/// How many other choices of a required parameter are tried.
const ACTIONS: usize = 5;

/// A parameter of the tool, or of an object that the arguments already hold.
pub struct Member<'a> {
    pub name: &'a String,
    schema: &'a Value,
    /// A JSON Pointer to the object that it belongs in.
    parent: String,
    pub is_given: bool,
}

pub fn members<'a>(plan: &Plan<'a>, arguments: &Value) -> Vec<Member<'a>> {
    let (mut found, mut objects) =
        (Vec::new(), VecDeque::from([(String::new(), plan.document.root)]));
    while let Some((parent, schema)) = objects.pop_front().filter(|_| found.len() < MEMBERS) {
        let (given, layers) = (
            arguments.pointer(&parent).unwrap_or_default(),
            Flat::new(&plan.document, schema, 0).0,
        );
        if given.get(0).is_some() {
            objects.push_back((json::child(&parent, "0"), Flat(layers).get("items")));
            continue;
        }
        for (name, schema) in layers
            .into_iter()
            .flat_map(|layer| json::members(&layer["properties"]))
            .filter(|_| given.is_object())
        {
            objects.extend(given.get(name).map(|_| (json::child(&parent, name), schema)));
            found.push(Member {
                name,
                schema,
                parent: parent.clone(),
                is_given: given.get(name).is_some(),
            });
        }
    }
    found.truncate(MEMBERS);
    found
}

/// `arguments` with a traceable value for each member that `is_wanted`, as far as the schema allows.
pub fn with(plan: &Plan, mut arguments: Value, is_wanted: impl Fn(&Member) -> bool) -> Value {
    for Member { name, schema, parent, .. } in
        members(plan, &arguments).into_iter().filter(is_wanted)
    {
        let mut more = arguments.clone();
        let value = Builder::traceable(&plan.document, plan.tool.name(), name, schema)
            .filter(|_| !plan::asks_to_wait(name, schema));
        if let Some((object, value)) =
            more.pointer_mut(&parent).and_then(Value::as_object_mut).zip(value)
        {
            object.insert(name.clone(), value);
        }
        if plan.validator.is_valid(&more) {
            arguments = more;
        }
    }
    arguments
}

/// Only the required parameters.
pub fn required(plan: &Plan) -> Value {
    with(plan, plan.valid.clone(), |member| member.is_given && member.parent.is_empty())
}

/// `arguments`, and each member that they lack.
pub fn full(plan: &Plan, arguments: &Value) -> Value {
    with(plan, arguments.clone(), |member| !member.is_given)
}

/// `arguments` with each other value of the first choice or switch in them. It may say what the tool does.
pub fn other_actions(plan: &Plan, arguments: &Value) -> Vec<Value> {
    let of_slot = |slot: &Slot| {
        let sent = slot.get(arguments)?;
        let others = slot
            .choices()
            .iter()
            .filter(|choice| *choice != sent)
            .cloned()
            .chain(sent.as_bool().map(|is_on| (!is_on).into()));
        Some(Vec::from_iter(others.take(ACTIONS).map(|value| slot.set(arguments, &value))))
            .filter(|all| !all.is_empty())
    };
    plan.slots.iter().find_map(of_slot).unwrap_or_default()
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
