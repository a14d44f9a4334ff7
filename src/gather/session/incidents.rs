//! Noting what a server does off the protocol.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use super::Session;
use crate::model::evidence::{Incident, IncidentKind};
use crate::model::revision::LEGACY;
use crate::model::spec;
use crate::util::json;
use crate::util::text::clip;

pub const SAMPLE_CHARS: usize = 4_000;

/// The incidents of all the sessions of one audit.
#[derive(Clone, Default)]
pub struct Incidents(Arc<Mutex<Vec<Incident>>>);

impl Incidents {
    fn all(&self) -> MutexGuard<'_, Vec<Incident>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, incident: Incident) {
        let mut all = self.all();
        // One cause is one finding: what happens outside a call as well is no tool's fault.
        match all.iter_mut().find(|known| known.what == incident.what) {
            Some(known) if known.tool != incident.tool => known.tool = None,
            Some(_) => {}
            None => all.push(incident),
        }
    }

    /// Adds one that no call is to blame for.
    pub fn note(&self, kind: IncidentKind, what: impl Into<String>, sample: &str) {
        self.add(new(kind, what, sample));
    }

    /// Moves those of another connection here.
    pub fn take_over(&self, other: &Self) {
        other.take().into_iter().for_each(|incident| self.add(incident));
    }

    /// The tools that are to blame for incidents of this kind.
    pub fn tools_with(&self, kind: &IncidentKind) -> Vec<String> {
        self.all()
            .iter()
            .filter(|own| own.kind == *kind)
            .filter_map(|own| own.tool.clone())
            .collect()
    }

    pub fn count(&self) -> usize {
        self.all().len()
    }

    pub fn take(&self) -> Vec<Incident> {
        std::mem::take(&mut self.all())
    }
}

pub fn new(kind: IncidentKind, what: impl Into<String>, sample: &str) -> Incident {
    Incident { kind, what: what.into(), sample: clip(sample, SAMPLE_CHARS), tool: None }
}

impl Session {
    pub(super) fn record(&self, kind: IncidentKind, what: impl Into<String>, sample: &str) {
        self.incidents.add(Incident { tool: self.tool.clone(), ..new(kind, what, sample) });
    }

    /// Notes each field of the result of `method` that is not as the revision says.
    pub(super) fn inspect(&self, method: &'static str, result: &Value) {
        let revision = self.version.as_deref().unwrap_or(LEGACY[0]);
        for flaw in spec::of_result(method, result, revision) {
            let what = format!("In the result of `{method}`, {}", flaw.statement());
            let is_worth_quoting = |value: &&Value| !value.is_null() && !flaw.path.is_empty();
            let found = result.pointer(&flaw.pointer).filter(is_worth_quoting);
            let sample = found.map(Value::to_string).unwrap_or_default();
            self.record(IncidentKind::InvalidResult(flaw), what, &sample);
        }
        if self.is_modern() && result["resultType"] == "input_required" {
            for (_, request) in json::members(&result["inputRequests"]) {
                self.note_request(&request["method"]);
            }
        }
    }

    /// Text during one listing may be a late banner. During two, the listing prints it.
    pub(super) fn note_noise_in_listing(&mut self) {
        let is_listing =
            self.latest.as_ref().is_some_and(|(sent, _)| sent["method"] == "tools/list");
        if is_listing && *self.noisy_listing.get_or_insert(self.last_id) != self.last_id {
            self.record(IncidentKind::NoiseInListing, "Text comes with each `tools/list`", "");
        }
    }

    /// Notes a request that needs a capability, unless the session offers them all.
    pub(super) fn note_request(&self, method: &Value) {
        let (kind, capability) = match method.as_str().filter(|_| self.offer.is_none()) {
            Some("roots/list") => (IncidentKind::UnbiddenRoots, "roots"),
            Some("sampling/createMessage") => (IncidentKind::UnbiddenRequest, "sampling"),
            Some("elicitation/create") => (IncidentKind::UnbiddenRequest, "elicitation"),
            _ => return,
        };
        let what = format!("The server asks for {capability}, which the client did not declare");
        // Whatever call is under way when roots are asked for has nothing to do with it.
        let tool = self.tool.clone().filter(|_| kind != IncidentKind::UnbiddenRoots);
        self.incidents.add(Incident { tool, ..new(kind, what, "") });
    }
}
