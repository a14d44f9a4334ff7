//! What `mcpcheck call` prints.

use serde::Serialize;
use serde_json::Value;

use super::page::{DIM, GREEN, PLAIN, Page, RED};
use crate::model::evidence::{BackendRequest, Call, Evidence, Failure, FileChange};
use crate::model::report::ReportedFinding;
use crate::model::snapshot::SCHEMA_VERSION;
use crate::util::json;
use crate::util::secrets::Secrets;
use crate::util::text::clip;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Called {
    schema_version: u64,
    name: String,
    arguments: Value,
    pub worked: bool,
    /// As the server sent it, without secrets and the bytes of media; null if there was none.
    result: Value,
    /// Why there was no result.
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<String>,
    /// Only for a call in the sandbox.
    #[serde(skip_serializing_if = "Option::is_none")]
    effects: Option<Effects>,
    pub findings: Vec<ReportedFinding>,
    #[serde(skip)]
    text: String,
}

#[derive(Serialize)]
struct Effects {
    requests: Vec<Sent>,
    files: Vec<FileChange>,
}

#[derive(Serialize)]
struct Sent {
    method: String,
    url: String,
    body: String,
}

impl Effects {
    fn of(call: &Call, secrets: &Secrets) -> Self {
        let sent = |request: &BackendRequest| Sent {
            method: request.method.clone(),
            url: request.url(secrets),
            body: secrets.redact_all(&request.body),
        };
        let written =
            |file: &FileChange| FileChange { path: secrets.redact(&file.path), ..file.clone() };
        Self {
            requests: call.requests().map(sent).collect(),
            files: call.files().map(written).collect(),
        }
    }
}

impl Called {
    pub fn new(name: &str, evidence: &Evidence, mut findings: Vec<ReportedFinding>) -> Self {
        let (probes, secrets) = (&evidence.probes, &evidence.secrets);
        let made = probes.calls.first().or(probes.trials.first().map(|trial| &trial.call));
        let call = made.map(|call| (&call.arguments, &call.exchange.response, &call.answer));
        let request = call.or(probes
            .fetches
            .first()
            .map(|fetch| (&fetch.arguments, &fetch.exchange.response, &fetch.answer)));
        let failure =
            request.and_then(|(_, outcome, _)| outcome.as_ref().err()).map(Failure::summary);
        // It is the command that the user has just typed.
        findings.iter_mut().for_each(|finding| finding.reproduce.clear());
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        let mut called = Self {
            schema_version: SCHEMA_VERSION,
            name: secrets.redact(name),
            arguments: request.map(|(arguments, ..)| arguments.clone()).unwrap_or_default(),
            worked: request.is_some_and(|(.., answer)| answer.worked()),
            result: request.and_then(|(_, outcome, _)| outcome.clone().ok()).unwrap_or_default(),
            failure: failure.or(request.is_none().then(|| "the request could not be made".into())),
            text: request.map(|(.., answer)| secrets.redact_all(&answer.text)).unwrap_or_default(),
            effects: made
                .filter(|call| call.exchange.effects.is_some())
                .map(|call| Effects::of(call, secrets)),
            findings,
        };
        secrets.redact_json(&mut called.arguments);
        secrets.redact_json(&mut called.result);
        called
    }

    pub fn for_terminal(&self, width: usize) -> String {
        let mut page = Page::new(width);
        self.text.lines().for_each(|line| page.line(&[(PLAIN, line)]));
        for block in
            json::items(&self.result["content"]).iter().filter(|block| block["type"] != "text")
        {
            let about = [&block["type"], &block["mimeType"], &block["uri"]]
                .into_iter()
                .filter_map(Value::as_str);
            page.line(&[(DIM, &format!("[{}]", about.collect::<Vec<_>>().join(" ")))]);
        }
        if let Some(Effects { requests, files }) = &self.effects {
            let sent = requests
                .iter()
                .map(|own| format!("{} {} {}", own.method, own.url, clip(&own.body, 1_000)));
            page.list("Sent to the stand-in, and not to the backend", sent.collect());
            page.list(
                "Written in the sandbox",
                files.iter().map(|file| format!("{} {}", file.kind, file.path)).collect(),
            );
        }
        super::terminal::findings(&mut page, &self.findings.iter().collect::<Vec<_>>(), None, true);
        page.gap();
        let verdict = self
            .failure
            .iter()
            .cloned()
            .chain([super::tally(&self.findings)])
            .collect::<Vec<_>>()
            .join("; ");
        page.hang(
            match (self.worked, self.effects.as_ref().is_some_and(|own| !own.requests.is_empty())) {
                (true, false) => (GREEN, "It worked: "),
                (true, true) => (PLAIN, "It reported success: "),
                (false, _) => (RED, "It failed: "),
            },
            PLAIN,
            &verdict,
        );
        page.finish()
    }
}
