//! Runs steps in the sandbox, each time on new records.
//!
//! A run has a salt, which it mixes into every marker that it sends and takes out of every one that comes
//! back. So steps can be written once, and the records of other runs never look like this one's.

use serde_json::Value;

use crate::classify::traffic::{may_be_the_sandbox, salted};
use crate::gather::probes::executor::PlannedCall;
use crate::gather::probes::forms::Edit;
use crate::gather::probes::sweep::worker::{Manner, attempt, attempt_both};
use crate::gather::sandboxed::Sandboxed;
use crate::model::answer::Status;
use crate::model::catalog::Tool;
use crate::model::evidence::{Call, Link, MADE_UP, Purpose};
use crate::model::scenario::{SAMPLES, Saved, Step};
use crate::model::schema::Document;
use crate::util::secrets::Secrets;

/// After so many calls that crashed or hung, no more are made.
const MISHAPS: usize = 4;

pub struct Runner<'a> {
    pub copy: &'a mut Sandboxed,
    secrets: &'a Secrets,
    tools: &'a [Tool],
    pub calls_left: usize,
    mishaps: usize,
}

#[derive(Clone)]
pub struct Run {
    salt: u32,
    pub saved: Saved,
    /// Without the salt, as the steps have it.
    pub calls: Vec<Call>,
    /// As they were made.
    pub sent: Vec<Call>,
}

impl<'a> Runner<'a> {
    pub fn new(
        copy: &'a mut Sandboxed,
        secrets: &'a Secrets,
        tools: &'a [Tool],
        calls_left: usize,
    ) -> Self {
        Self { copy, secrets, tools, calls_left, mishaps: 0 }
    }

    pub fn saved(&self) -> Saved {
        Saved::from([(SAMPLES.into(), self.copy.samples.folder().into())])
    }

    pub fn begin(&mut self) -> Run {
        self.copy.samples.restore();
        self.copy.runs += 1;
        // An odd factor gives each run another salt.
        let salt = self.copy.runs.wrapping_mul(0x9e_3779) & 0xff_ffff;
        Run { salt, saved: self.saved(), calls: Vec::new(), sent: Vec::new() }
    }

    /// A run in which each of `steps` went as it expects.
    pub async fn set_up(&mut self, steps: &[Step]) -> Option<Run> {
        let mut run = self.begin();
        for step in steps {
            self.add(&mut run, step).await?.then_some(())?;
        }
        Some(run)
    }

    /// Runs `steps` up to the first that does not go as it expects, and says whether all did.
    pub async fn add_all(&mut self, run: &mut Run, steps: &[Step]) -> Option<bool> {
        for group in steps.chunk_by(|_, next| next.together) {
            let has_passed = match group {
                [first, second] => self.add_both(run, [first, second]).await?,
                _ => self.add(run, &group[0]).await?,
            };
            if !has_passed {
                return Some(false);
            }
        }
        Some(true)
    }

    /// Whether the step went as it expects. `None` if it could not be made, or needs a backend.
    pub async fn add(&mut self, run: &mut Run, step: &Step) -> Option<bool> {
        self.add_edited(run, step, &Edit::default()).await
    }

    pub async fn add_edited(&mut self, run: &mut Run, step: &Step, edit: &Edit) -> Option<bool> {
        let planned = self.plan(run, step, edit)?;
        let (call, _) = attempt(self.copy, self.secrets, &planned, Manner::with(&[])).await.ok()?;
        self.keep(run, step, call)
    }

    async fn add_both(&mut self, run: &mut Run, steps: [&Step; 2]) -> Option<bool> {
        let [first, second] = steps.map(|step| self.plan(run, step, &Edit::default()));
        let calls = attempt_both(self.copy, self.secrets, [&first?, &second?]).await.ok()?;
        steps
            .into_iter()
            .zip(calls)
            .try_fold(true, |all, (step, call)| Some(self.keep(run, step, call)? && all))
    }

    fn plan(&mut self, run: &Run, step: &Step, edit: &Edit) -> Option<PlannedCall<'a>> {
        self.calls_left = self.calls_left.checked_sub(1).filter(|_| self.mishaps < MISHAPS)?;
        let (tool, used) =
            (self.tools.iter().find(|tool| tool.name() == step.tool.get_ref())?, step.uses());
        let has_ids = used.iter().any(|name| name != SAMPLES);
        let validator = has_ids.then(|| Document::new(tool.input_schema()).validator()).flatten();
        let arguments = edit.apply(step.arguments_for(validator.as_ref(), &run.saved)?);
        let links = used
            .iter()
            .filter_map(|name| Some(Link::data(name, salted_json(run.saved.get(name)?, run.salt))));
        Some(PlannedCall {
            links: links.collect(),
            ..PlannedCall::new(tool, Purpose::Control, salted_json(&arguments, run.salt))
        })
    }

    fn keep(&mut self, run: &mut Run, step: &Step, sent: Call) -> Option<bool> {
        self.mishaps += usize::from(matches!(sent.answer.status, Status::Crashed | Status::Hung));
        let is_unreal = sent.has_requests()
            || sent.exchange.effects.as_ref().is_none_or(|own| own.was_cut_off)
            || sent.answer.text.contains(MADE_UP)
            || may_be_the_sandbox(&sent.exchange, &sent.answer);
        if is_unreal {
            return None;
        }
        let (mut call, salt) = (sent.clone(), run.salt);
        let links = call.exchange.links.iter_mut().map(|link| &mut link.value);
        call.answer
            .data
            .iter_mut()
            .chain([&mut call.arguments])
            .chain(links)
            .for_each(|value| *value = salted_json(value, salt));
        let files = call.exchange.effects.iter_mut().flat_map(|effects| &mut effects.files);
        let texts = files.flat_map(|file| {
            file.new_words.iter_mut().chain(&mut file.added).chain([&mut file.path])
        });
        texts.chain([&mut call.answer.text]).for_each(|text| *text = salted(text, salt));
        let has_passed = step.shortfall(&call, &mut run.saved).is_none();
        run.calls.push(call);
        run.sent.push(sent);
        Some(has_passed)
    }
}

pub fn salted_json(value: &Value, salt: u32) -> Value {
    match value {
        Value::String(text) => salted(text, salt).into(),
        Value::Array(items) => items.iter().map(|item| salted_json(item, salt)).collect(),
        Value::Object(members) => {
            members.iter().map(|(key, own)| (salted(key, salt), salted_json(own, salt))).collect()
        }
        _ => value.clone(),
    }
}
