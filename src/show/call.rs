//! What `mcpcheck call` prints.

use serde::Serialize;
use serde_json::Value;

use super::page::{DIM, GREEN, PLAIN, Page, RED};
use crate::model::evidence::{Evidence, Failure};
use crate::model::report::ReportedFinding;
use crate::model::snapshot::SCHEMA_VERSION;
use crate::util::json;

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
    pub findings: Vec<ReportedFinding>,
    #[serde(skip)]
    text: String,
}

impl Called {
    pub fn new(name: &str, evidence: &Evidence, mut findings: Vec<ReportedFinding>) -> Self {
        let (probes, secrets) = (&evidence.probes, &evidence.secrets);
        let call = probes
            .calls
            .first()
            .map(|call| (&call.arguments, &call.exchange.response, &call.answer));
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
            if self.worked { (GREEN, "It worked: ") } else { (RED, "It failed: ") },
            PLAIN,
            &verdict,
        );
        page.finish()
    }
}
