//! Makes a call that works again, with its arguments in the forms in which clients and models send them.

use std::collections::BTreeMap;

use serde_json::{Map, Value};
use strum::VariantArray;

use super::parameters::Flat;
use super::plan::Plan;
use super::sweep::values;
use crate::classify::parameter::{Role, value_role};
use crate::model::answer::Status;
use crate::model::evidence::{Call, Form, FormTrial, Mishap, Stateful};
use crate::model::scenario::Step;
use crate::util::json;

/// How many tools get each form, and after how many of them a refusal is taken to be the server's habit.
const TOOLS: usize = 20;
const REFUSALS: usize = 3;
/// How many parameters are tried by themselves, once all of them together have shown something.
const SINGLES: usize = 5;

/// A change to the arguments of the call that works.
#[derive(Clone, Default)]
pub struct Edit {
    set: Map<String, Value>,
    rewrite: Option<(Form, Vec<String>)>,
}

impl Edit {
    pub fn apply(&self, mut arguments: Value) -> Value {
        for (name, value) in &self.set {
            arguments[name] = value.clone();
        }
        if let Some((form, names)) = &self.rewrite {
            names.iter().for_each(|name| arguments[name] = rewritten(*form, &arguments[name]));
        }
        arguments
    }
}

fn rewritten(form: Form, value: &Value) -> Value {
    let as_text = |own: &Value| {
        if own.is_object() || own.is_array() { own.to_string().into() } else { own.clone() }
    };
    let parts = |own: &Value| match own {
        Value::Object(members) => {
            members.iter().map(|(key, part)| (key.clone(), as_text(part))).collect()
        }
        _ => own.clone(),
    };
    match (form, value) {
        (Form::NumberAsText, Value::Number(_)) | (Form::BooleanAsText, Value::Bool(_)) => {
            value.to_string().into()
        }
        (Form::JsonText, _) => as_text(value),
        (Form::ItemsAsText, Value::Array(items)) => items.iter().map(as_text).collect(),
        (Form::PartsAsText, Value::Array(items)) => items.iter().map(parts).collect(),
        (Form::PartsAsText, _) => parts(value),
        (Form::Null, _) => Value::Null,
        (Form::Empty, _) => "".into(),
        _ => value.clone(),
    }
}

/// Makes the call that works, from the same state each time.
pub trait Caller {
    async fn call(&mut self, edit: &Edit) -> Option<Call>;
}

/// The trials of one copy of the server.
#[derive(Default)]
pub struct Forms {
    /// By the form, and whether the schema allows it: how many tools got it, and how many refused it.
    tried: BTreeMap<(Form, bool), (usize, usize)>,
    found: Vec<FormTrial>,
    reads_json_text: bool,
}

impl Forms {
    /// `setup` is what came before each call of the latest tool.
    pub fn keep_in(&mut self, record: &mut Stateful, setup: &[Step]) {
        record
            .forms
            .extend(self.found.drain(..).map(|own| FormTrial { setup: setup.into(), ..own }));
        record.reads_json_text |= self.reads_json_text;
    }

    /// `usual` holds the arguments of the call that works.
    pub async fn try_all(&mut self, caller: &mut impl Caller, plan: &Plan<'_>, usual: &Value) {
        // Each round fills in the objects that the one before has added.
        let full = (0..3).fold(usual.clone(), |own, _| values::full(plan, &own));
        let mut plain = None;
        for &form in Form::VARIANTS {
            for (is_valid, names, control) in groups(form, plan, usual, &full) {
                let (tools, refusals) = self.tried.entry((form, is_valid)).or_default();
                if *tools >= TOOLS || *refusals >= REFUSALS && !is_valid {
                    continue;
                }
                *tools += 1;
                let known = if control.set.is_empty() { &mut plain } else { &mut None };
                let mut trial = FormTrial::new(form, names, is_valid);
                if run(caller, &mut trial, &control, known).await.is_none() {
                    continue;
                }
                let mishap = trial.mishap();
                self.reads_json_text |=
                    form.is_json_text() && mishap.is_none() && trial.is_understood();
                match mishap {
                    None => {}
                    Some(Mishap::Refused) if !is_valid => {
                        *refusals += 1;
                        self.found.push(trial);
                    }
                    Some(_) => self.found.extend(narrow(caller, trial, &control).await),
                }
            }
        }
    }
}

/// The parameters that can take `form`, split by whether the schema allows that, each with its control.
fn groups(form: Form, plan: &Plan, usual: &Value, full: &Value) -> Vec<(bool, Vec<String>, Edit)> {
    let omits = matches!(form, Form::Null | Form::Empty);
    let can_take = |(name, value): &(&String, &Value)| match form {
        Form::Null => usual.get(name).is_none(),
        Form::Empty => {
            let schema = &plan.tool.input_schema()["properties"][name];
            usual.get(name).is_none() && Flat::new(&plan.document, schema, 0).kind() == "string"
        }
        _ => rewritten(form, value) != **value,
    };
    let is_valid = |(name, value): &(&String, &Value)| {
        let mut arguments = usual.clone();
        arguments[name] = rewritten(form, value);
        // Whatever its schema says, a cursor is valid only if the server gave it.
        plan.validator.is_valid(&arguments)
            && (form != Form::Empty || value_role(name) != Some(Role::Cursor))
    };
    let (valid, invalid): (Vec<_>, Vec<_>) =
        json::members(full).filter(can_take).partition(is_valid);
    let group = |(is_valid, members): (bool, Vec<(&String, &Value)>)| {
        let is_set = |(name, _): &&(&String, &Value)| {
            !omits && (usual.get(name).is_none() || form == Form::BooleanAsText)
        };
        let set = members.iter().filter(is_set).map(|(name, value)| {
            ((*name).clone(), if value.is_boolean() { false.into() } else { (*value).clone() })
        });
        let control = Edit { set: set.collect(), rewrite: None };
        (!members.is_empty())
            .then(|| (is_valid, members.iter().map(|(name, _)| (*name).clone()).collect(), control))
    };
    [(true, valid), (false, invalid)].into_iter().filter_map(group).collect()
}

/// Makes the calls of `trial`, and again if they show something. `known` is a call of the control, if there is one.
async fn run(
    caller: &mut impl Caller,
    trial: &mut FormTrial,
    control: &Edit,
    known: &mut Option<Call>,
) -> Option<()> {
    let varied = Edit { rewrite: Some((trial.form, trial.parameters.clone())), ..control.clone() };
    let has_run = |call: &Call| {
        call.answer.worked() && !call.threw()
            || call.has_requests() && !matches!(call.answer.status, Status::Crashed | Status::Hung)
    };
    if known.is_none() {
        *known = caller.call(control).await;
    }
    trial.controls.push(known.clone().filter(has_run)?);
    trial.varied.push(caller.call(&varied).await?);
    let mishap = trial.mishap();
    if mishap.is_none() || mishap == Some(Mishap::Refused) && !trial.is_valid {
        return Some(());
    }
    trial.controls.push(caller.call(control).await.filter(has_run)?);
    trial.varied.push(caller.call(&varied).await?);
    if trial.form == Form::BooleanAsText {
        let mut on = control.clone();
        on.set.extend(trial.parameters.iter().map(|name| (name.clone(), true.into())));
        trial.opposite = caller.call(&on).await;
    }
    Some(())
}

/// The trial of the first parameter that shows something by itself. Several may be refused only for being together.
async fn narrow(caller: &mut impl Caller, all: FormTrial, control: &Edit) -> Option<FormTrial> {
    if all.parameters.len() == 1 {
        return Some(all);
    }
    let said = all.varied.first().map(|call| call.answer.text.clone()).unwrap_or_default();
    let mut names = all.parameters.clone();
    names.sort_by_key(|name| !said.contains(name));
    let mut known = all.controls.first().cloned();
    for name in names.into_iter().take(SINGLES) {
        let mut trial = FormTrial::new(all.form, vec![name], all.is_valid);
        run(caller, &mut trial, control, &mut known).await?;
        if trial.mishap().is_some_and(|own| own != Mishap::Refused || all.is_valid) {
            return Some(trial);
        }
    }
    Some(all).filter(|all| all.mishap() != Some(Mishap::Refused))
}
