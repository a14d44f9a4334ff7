//! Plans the calls that both commits are given, from those that got furthest on the base.

use std::collections::HashMap;

use serde_json::Value;

use crate::classify::traffic::markers;
use crate::classify::verbs::{self, Effect};
use crate::gather::probes::plan::{self, Plan};
use crate::gather::probes::sweep::values;
use crate::model::answer::Status;
use crate::model::catalog::Tool;
use crate::model::evidence::{
    Aim, Call, Evidence, Link, MARKER, Probes, Purpose, ReplySource, ScriptedCall,
};
use crate::util::{hash, json};

/// How many variations of one call are made, and how many of them for the choices of one parameter.
const VARIATIONS: usize = 30;
const CHOICES: usize = 6;
/// Characters that mean something in a URL, in markup or in a replacement, and one beyond ASCII.
const SIGNS: &str = " é$&<+";

struct Planner<'a> {
    probes: &'a Probes,
    script: Vec<ScriptedCall>,
    /// The place in the script of each of the base's calls that has one.
    places: HashMap<usize, usize>,
}

/// The reads come first, and again once the writes have given them something to read. What destroys comes last.
pub fn script(base: &Evidence) -> Vec<ScriptedCall> {
    let effect = |tool: &Tool| match verbs::of_name(tool.name()) {
        _ if tool.is_read_only() => Effect::Reads,
        claim => claim.map_or(Effect::Writes, |claim| claim.effect),
    };
    let mut planner = Planner { probes: &base.probes, script: Vec::new(), places: HashMap::new() };
    let mut reads = 0;
    for stage in [Effect::Reads, Effect::Writes, Effect::Destroys] {
        let tools = base.catalog.tools.iter().filter(|tool| effect(tool) == stage);
        tools.filter_map(|tool| plan::new(tool).ok()).for_each(|plan| planner.add_tool(&plan));
        let is_local = |call: &&ScriptedCall| {
            !base.probes.trials_of(&call.tool).any(|trial| trial.call.has_requests())
        };
        match stage {
            Effect::Reads => reads = planner.script.len(),
            Effect::Writes if planner.script[reads..].iter().any(|call| is_local(&call)) => {
                let again: Vec<_> = planner.script[..reads]
                    .iter()
                    .filter(is_local)
                    .filter(|own| own.varies.is_none())
                    .cloned()
                    .collect();
                planner.script.extend(again);
            }
            _ => {}
        }
    }
    planner.script
}

impl Planner<'_> {
    fn add_tool(&mut self, plan: &Plan) {
        let (name, probes) = (plan.tool.name(), self.probes);
        let has_result = |call: &Call| {
            !matches!(call.answer.status, Status::Crashed | Status::Hung | Status::Unfinished)
        };
        let reached: Vec<_> = probes
            .trials_of(name)
            .filter(|own| own.aim == Aim::Reach && own.call.got_made_up_replies())
            .collect();
        for call in reached.iter().map(|trial| &trial.call).filter(|call| has_result(call)) {
            let first = self.add(call, None);
            self.vary(plan, first);
        }
        let is_due =
            |call: &Call| reached.is_empty() || call.is_answered_from(ReplySource::Recording);
        let Some((best, _)) =
            probes.best(name).filter(|(_, call)| is_due(call) && has_result(call))
        else {
            return;
        };
        let first = self.place_of(best);
        self.vary(plan, first);
        // An experiment has sent a filter a value that is in the data.
        for call in probes.calls.iter().filter(|call| call.tool == name && call.answer.worked()) {
            if let Purpose::Varied(parameter) = &call.purpose {
                let mut rest = call.arguments.clone();
                rest.as_object_mut().map(|own| own.remove(parameter));
                let is_one_more = rest == self.script[first].arguments;
                if self.script[first..].iter().all(|own| own.arguments != call.arguments) {
                    self.add(call, is_one_more.then(|| (parameter.clone(), first)));
                }
            }
        }
    }

    /// Adds one of the base's calls after those that gave it its values, unless it is there.
    fn place_of(&mut self, index: usize) -> usize {
        if let Some(place) = self.places.get(&index) {
            return *place;
        }
        if let Purpose::Chained(earlier) = &self.probes.calls[index].purpose {
            earlier.iter().for_each(|own| _ = self.place_of(*own));
        }
        let place = self.add(&self.probes.calls[index], None);
        *self.places.entry(index).or_insert(place)
    }

    fn add(&mut self, call: &Call, varies: Option<(String, usize)>) -> usize {
        let calls = &self.probes.calls;
        let link = |link: &Link| {
            // The pool may have made a path of a name, and then the result does not hold the value.
            let is_there = |from: &usize| {
                let found = calls[*from]
                    .answer
                    .data
                    .as_ref()
                    .zip(link.pointer.as_ref())
                    .and_then(|(data, at)| data.pointer(at));
                found == Some(&link.value)
            };
            Link {
                from: link.from.filter(is_there).map(|from| self.place_of(from)),
                ..link.clone()
            }
        };
        let links = call.exchange.links.iter().map(link).collect();
        let replies = call
            .exchange
            .effects
            .as_ref()
            .map(|effects| effects.replies.clone())
            .unwrap_or_default();
        self.script.push(ScriptedCall {
            tool: call.tool.clone(),
            arguments: call.arguments.clone(),
            links,
            replies,
            varies,
            is_loose: false,
        });
        self.script.len() - 1
    }

    /// The call at `first` with each optional argument, with each choice, and with another value for each that it has.
    fn vary(&mut self, plan: &Plan, first: usize) {
        let usual = self.script[first].clone();
        let absent =
            values::members(plan, &usual.arguments).into_iter().filter(|member| !member.is_given);
        let with = |name: &String| {
            values::with(plan, usual.arguments.clone(), |own| !own.is_given && own.name == name)
        };
        let mut variations: Vec<_> =
            absent.map(|member| (member.name.as_str(), with(member.name))).collect();
        for slot in &plan.slots {
            let switch = (slot.flat.kind() == "boolean")
                .then_some([true, false])
                .into_iter()
                .flatten()
                .map(Value::from);
            let others = slot
                .choices()
                .iter()
                .take(CHOICES)
                .cloned()
                .chain(switch)
                .chain(slot.get(&usual.arguments).and_then(another));
            variations.extend(others.map(|value| (slot.name, slot.set(&usual.arguments, &value))));
        }
        for (name, arguments) in variations {
            let own = &self.script[first..];
            if own.len() <= VARIATIONS
                && own.iter().all(|call| call.arguments != arguments)
                && plan.validator.is_valid(&arguments)
            {
                self.script.push(ScriptedCall {
                    arguments,
                    varies: Some((name.into(), first)),
                    ..usual.clone()
                });
            }
        }
        self.add_awkward(plan, first);
    }

    /// The call at `first` with text that needs escaping, and with values as text.
    fn add_awkward(&mut self, plan: &Plan, first: usize) {
        let usual = self.script[first].clone();
        let full = values::with(plan, usual.arguments.clone(), |own| !own.is_given);
        let rewritten = |arguments: &Value, rewrite: fn(&Value) -> Value| {
            Value::Object(
                json::members(arguments)
                    .map(|(name, value)| (name.clone(), rewrite(value)))
                    .collect(),
            )
        };
        let arguments = rewritten(&usual.arguments, with_signs);
        if arguments != usual.arguments && plan.validator.is_valid(&arguments) {
            self.script.push(ScriptedCall { arguments, varies: None, ..usual.clone() });
        }
        let as_text: [fn(&Value) -> Value; 3] = [
            |value| {
                if value.is_number() || value.is_boolean() {
                    value.to_string().into()
                } else {
                    value.clone()
                }
            },
            |value| if value.is_object() { value.to_string().into() } else { value.clone() },
            |value| match value {
                Value::Array(items) if items.iter().all(Value::is_object) => {
                    items.iter().map(Value::to_string).collect()
                }
                _ => value.clone(),
            },
        ];
        for arguments in
            as_text.map(|rewrite| rewritten(&full, rewrite)).into_iter().filter(|own| *own != full)
        {
            self.script.push(ScriptedCall {
                arguments,
                varies: None,
                is_loose: true,
                ..usual.clone()
            });
        }
    }
}

/// Adds `SIGNS` to each piece of text that was made up.
fn with_signs(value: &Value) -> Value {
    match value {
        Value::String(text) if markers(text).next() == Some(text) => {
            format!("{text}{SIGNS}").into()
        }
        Value::Array(items) => items.iter().map(with_signs).collect(),
        Value::Object(members) => Value::Object(
            members.iter().map(|(name, own)| (name.clone(), with_signs(own))).collect(),
        ),
        _ => value.clone(),
    }
}

/// A second value of the same form, for one that was made up.
fn another(value: &Value) -> Option<Value> {
    match value {
        Value::String(text) => {
            let marker = markers(text).next()?;
            Some(text.replace(marker, &format!("{MARKER}{}", &hash::digest(&[marker])[..6])).into())
        }
        _ => Some((value.as_u64()?.checked_add(1)?).into()),
    }
}
