//! What the rules of the stateful phase share.

use std::collections::BTreeSet;

use crate::classify::traffic::markers;
use crate::judge::facts::{Facts, effects, reproduce};
use crate::judge::finding::Finding;
use crate::judge::rules::Findings;
use crate::model::evidence::{Call, Check, Form, FormTrial, Mishap, Property};
use crate::model::scenario::{self, Step};
use crate::util::json;
use crate::util::text::{code, some_of};

/// A check, and the call of it that breaks its property.
pub struct Breach<'a> {
    pub check: &'a Check,
    pub call: &'a Call,
}

impl Breach<'_> {
    pub fn parameter(&self) -> String {
        code(self.check.parameter.as_deref().unwrap_or_default())
    }

    /// Whether the call that breaks it is that of the tool under test.
    pub fn is_the_act(&self) -> bool {
        std::ptr::eq(self.call, &self.check.calls[self.check.act])
    }

    /// What the run's own text looked like when it came back. The rest of a result may be the user's data.
    fn own_text(&self) -> Option<String> {
        let (text, sent) = (
            &self.call.answer.text,
            self.check.steps.get(self.check.calls.len() - 1)?.contains.as_ref()?,
        );
        let (first, last) = (markers(sent).next()?, markers(sent).last()?);
        let (start, end) = (text.find(first)?, text.find(last)? + last.len());
        let shown = text.get(start..end).filter(|own| own.len() < 2 * sent.len())?;
        Some(format!("sent {sent:?}, got {shown:?}").replace(first, "…").replace(last, "…"))
    }
}

impl<'a> Facts<'a> {
    pub(super) fn breaches(&self) -> impl Iterator<Item = Breach<'a>> + use<'a> {
        let stateful = &self.evidence.probes.stateful;
        stateful
            .checks
            .iter()
            .filter_map(|check| Some(Breach { check, call: check.breach(stateful.saved())? }))
    }

    /// In the order of their tools' names, which is the same on every run.
    pub(super) fn form_trials(&self) -> Vec<(&'a FormTrial, Mishap)> {
        let trials = self.evidence.probes.stateful.forms.iter();
        let mut trials: Vec<_> =
            trials.filter_map(|trial| Some((trial, trial.mishap()?))).collect();
        trials.sort_by_key(|(trial, _)| (&trial.varied[0].tool, trial.form));
        trials
    }
}

impl Findings<'_> {
    /// A finding about the tool that a check tests, with the check as a scenario.
    pub(super) fn breach(
        &mut self,
        facts: &Facts,
        breach: &Breach,
        key: &str,
        title: impl Into<String>,
    ) -> &mut Finding {
        let Breach { check, call } = breach;
        let (tool, name) = (&check.calls[check.act].tool, self.rule.id);
        let finding = self.named(tool, self.tools, title).key(key);
        finding.scenario =
            Some(scenario::as_toml(format!("{tool}: {name} {key}").trim_end(), &check.steps));
        finding.needs_learned_values = true;
        let is_listed = |name: &&String| {
            facts
                .tool(tool)
                .is_some_and(|own| own.tool.input_schema()["properties"].get(name).is_some())
        };
        if let Some(parameter) = check.parameter.as_ref().filter(is_listed) {
            finding.at(json::child("/inputSchema/properties", parameter));
        }
        let file = call.data_files().next().filter(|_| breach.is_the_act());
        finding.evidence(match (file, &check.property) {
            (_, Property::KeepsText(_))
                if let Some(text) = breach.own_text().filter(|_| !breach.is_the_act()) =>
            {
                text
            }
            // A reader's error may list the records that do exist.
            (_, Property::KeepsText(_)) if breach.is_the_act() => facts.quote_reply(call),
            (Some(file), _) => {
                format!("{} {}", file.kind, effects::file_name(file, call, facts.evidence))
            }
            _ => format!("step {} of this scenario fails", check.calls.len()),
        })
    }

    /// One finding for all of `trials`, which the first stands for.
    pub(super) fn form(
        &mut self,
        facts: &Facts,
        trials: &[&FormTrial],
        title: String,
    ) -> &mut Finding {
        let (first, call) = (trials[0], &trials[0].varied[0]);
        let tools: BTreeSet<_> = trials.iter().map(|trial| trial.varied[0].tool.as_str()).collect();
        let share = tools.len() as f64 / self.tools.max(1) as f64;
        let finding = self
            .server(format!("When {} is {title}", code(&call.tool)))
            .share(share)
            .related(tools);
        finding.example =
            Some((call.tool.clone(), json::child("/inputSchema/properties", &first.parameters[0])));
        if first.setup.is_empty() {
            finding.shown_by(reproduce::call(facts.evidence, call));
        } else if first.form == Form::Empty {
            // TOML has no null, and the other forms may rightly be refused.
            let last = Step::new(
                &call.tool,
                &reproduce::without_data(&call.arguments, &call.exchange.links),
            );
            let name = format!("{} takes an empty argument", call.tool);
            finding.scenario =
                Some(scenario::as_toml(&name, &[&first.setup[..], &[last]].concat()));
        }
        finding.evidence(match (&call.exchange.response, call.requests().last()) {
            (Err(failure), _) if !call.is_refusal() => facts.last_words(call, failure),
            (_, Some(request)) => {
                format!("sent {}", effects::request_line(request, call, facts.evidence))
            }
            _ => facts.quote_reply(call),
        })
    }
}

/// The name in compat.toml of the habit that sends a form.
pub fn fault_of(form: Form) -> &'static str {
    match form {
        Form::NumberAsText | Form::BooleanAsText => "scalar-as-text",
        Form::JsonText | Form::ItemsAsText | Form::PartsAsText => "json-text",
        Form::Null => "null-for-optional",
        Form::Empty => "empty-for-optional",
    }
}

pub fn name_of(form: Form) -> &'static str {
    match form {
        Form::NumberAsText => "a number as text",
        Form::BooleanAsText => "a boolean as text",
        Form::JsonText => "JSON as text",
        Form::ItemsAsText => "items as JSON text",
        Form::PartsAsText => "JSON text inside an object",
        Form::Null => "`null`",
        Form::Empty => "`\"\"`",
    }
}

/// Such as "a number as text for `limit`".
pub fn phrase(trial: &FormTrial) -> String {
    format!("{} for {}", name_of(trial.form), some_of(&trial.parameters, 3))
}
