//! Makes what the base showed in its checkout read as if it had run in the working tree.

use std::path::Path;

use serde_json::Value;

use crate::gather::base::relocate::replace_folder;
use crate::judge::Audit;
use crate::model::evidence::{Call, Effects, Evidence, Replay, ScriptedCall};

/// The folder in which the base ran, and the working tree that it stands for. A server that names
/// its own folder has not changed by being run in another.
#[derive(Clone)]
pub struct FolderMap([String; 2]);

impl FolderMap {
    pub fn new(base: &Path, head: &Path) -> Self {
        Self([base, head].map(|root| root.to_string_lossy().into_owned()))
    }

    fn text(&self, text: &mut String) {
        *text = replace_folder(text, &self.0[0], &self.0[1]);
    }

    fn json(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Value::Object(members) => {
                for (mut key, mut member) in std::mem::take(members) {
                    self.text(&mut key);
                    self.json(&mut member);
                    members.insert(key, member);
                }
            }
            _ => {}
        }
    }

    fn call(&self, Call { arguments, exchange, answer, .. }: &mut Call) {
        let values = exchange
            .response
            .iter_mut()
            .chain(&mut answer.data)
            .chain(exchange.links.iter_mut().map(|own| &mut own.value));
        values.chain([arguments, &mut exchange.params]).for_each(|value| self.json(value));
        self.text(&mut answer.text);
        if let Some(Effects { requests, files, .. }) = &mut exchange.effects {
            let sent =
                requests.iter_mut().flat_map(|request| [&mut request.target, &mut request.body]);
            sent.chain(files.iter_mut().flat_map(|file| &mut file.new_words))
                .for_each(|text| self.text(text));
        }
    }

    /// The script as the base is to be given it.
    pub fn script_for_base(&self, script: &[ScriptedCall]) -> Vec<ScriptedCall> {
        let (mut script, back) = (script.to_vec(), Self([self.0[1].clone(), self.0[0].clone()]));
        for ScriptedCall { arguments, links, .. } in &mut script {
            let values = links.iter_mut().map(|link| &mut link.value).chain([arguments]);
            values.for_each(|value| back.json(value));
        }
        script
    }

    pub fn replay(&self, mut replay: Replay) -> Replay {
        replay.iter_mut().flatten().for_each(|call| self.call(call));
        replay
    }

    /// Makes `base` read as if it had run in the working tree. Its definitions and its results must
    /// change together, because each is judged against the other.
    pub fn apply(&self, base: &mut Evidence) {
        let own = &mut base.catalog;
        let others =
            own.prompts.iter_mut().chain(&mut own.resources).chain(&mut own.resource_templates);
        others
            .chain(own.tools.iter_mut().map(|tool| &mut tool.definition))
            .for_each(|own| self.json(own));
        own.instructions.iter_mut().for_each(|text| self.text(text));
        own.sort();
        base.probes.calls.iter_mut().for_each(|call| self.call(call));
        base.probes.trials.iter_mut().for_each(|trial| self.call(&mut trial.call));
        self.text(&mut base.probes.stateful.samples);
        for folder in base.live.given_folders.iter_mut().chain([&mut base.live.cwd]) {
            *folder = replace_folder(&folder.to_string_lossy(), &self.0[0], &self.0[1]).into();
        }
    }

    /// Makes the audit of a base that ran in this run fit to compare and to quote. The report
    /// redacts only the head's secrets, so the base's are redacted here.
    pub fn sanitize(&self, base: &mut Audit) {
        let secrets = &base.evidence.secrets;
        base.evidence.catalog = base.evidence.catalog.redacted(secrets);
        let mut outcomes = serde_json::json!(base.outcomes);
        secrets.redact_json(&mut outcomes);
        base.outcomes = serde_json::from_value(outcomes).unwrap_or_default();
        base.findings.retain(|finding| !finding.is_timed);
        for own in &mut base.findings {
            // These describe a checkout that is gone.
            (own.evidence, own.location, own.reproduce, own.scenario, own.flow) =
                Default::default();
            let names = own.tool.iter_mut().chain(&mut own.entry).chain(&mut own.related);
            for text in names.chain([&mut own.title, &mut own.detail, &mut own.fix]) {
                *text = secrets.redact(text);
                self.text(text);
            }
        }
    }
}
