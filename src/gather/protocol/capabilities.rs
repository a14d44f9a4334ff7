//! Checks of `ping`, of an unknown method, and of the methods behind each declared capability.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::gather::server::Server;
use crate::gather::session::Request;
use crate::model::catalog::Catalog;
use crate::model::evidence::{Evidence, Failure, interface_of};
use crate::util::json;
use crate::util::text::regex;

/// How much longer than it lived before a server is watched for an exit of its own.
const WATCH: Duration = Duration::from_secs(1);
const LONGEST_WATCH: Duration = Duration::from_secs(10);
const INTERFACES: usize = 20;

type Outcome = Result<Value, Failure>;

/// Sends `ping`, where the revision has it, and a method that no revision has.
pub async fn check_basics(server: &mut Server, evidence: &mut Evidence, opened: Instant) {
    let mut checker = Checker { server, evidence, opened };
    if checker.has_older_methods().await {
        checker.expect_result("ping", &json!({})).await;
    }
    let outcome = checker.ask("mcpcheck/no-such-method", &json!({})).await;
    if let Some(session) = server.session().await {
        evidence.live.bad_requests = session.send_bad_requests().await;
    }
    evidence.live.unknown_method = outcome;
}

/// Uses what the server declared. `may_run_code` allows what runs the author's own handlers.
pub async fn check_declared(server: &mut Server, evidence: &mut Evidence, may_run_code: bool) {
    let mut checker = Checker { server, evidence, opened: Instant::now() };
    if checker.declares("logging") && checker.has_older_methods().await {
        checker.expect_result("logging/setLevel", &json!({"level": "info"})).await;
    }
    if !may_run_code {
        return;
    }
    if checker.declares("completions")
        && let Some(params) = completion(&checker.evidence.catalog)
    {
        checker.expect_result("completion/complete", &params).await;
    }
    checker.read_interfaces().await;
}

struct Checker<'a> {
    server: &'a mut Server,
    evidence: &'a mut Evidence,
    /// When the session began, or else when these requests did.
    opened: Instant,
}

impl Checker<'_> {
    fn declares(&self, capability: &str) -> bool {
        self.evidence.live.declares(capability) == Some(true)
    }

    async fn has_older_methods(&mut self) -> bool {
        self.server.session().await.is_some_and(|session| !session.is_modern())
    }

    async fn expect_result(&mut self, method: &'static str, params: &Value) {
        let failure = self.ask(method, params).await.and_then(Result::err);
        let failure = failure.filter(|failure| !failure.is_about_access());
        self.evidence.live.refused_methods.extend(failure.map(|failure| (method, failure)));
    }

    /// `None` if the outcome would say nothing of this request.
    async fn ask(&mut self, method: &'static str, params: &Value) -> Option<Outcome> {
        let mut outcome = None;
        if self.evidence.live.own_exit.is_none() {
            outcome = self.ask_once(method, params).await;
        }
        if let Some(Err(Failure::Exited { .. } | Failure::Network(_))) = outcome {
            // It may have died of something else, such as a database that never answered.
            let watch = (self.opened.elapsed() + WATCH).min(LONGEST_WATCH);
            let is_process = self.server.connector.endpoint().is_none();
            if is_process {
                let exit = match self.server.session().await {
                    Some(session) => session.idle(watch).await,
                    None => outcome.clone().and_then(Result::err),
                };
                self.server.recover(exit.as_ref()).await;
                self.evidence.live.own_exit = exit;
            }
            outcome = match self.evidence.live.own_exit {
                Some(_) => None,
                None => self.ask_once(method, params).await.or(outcome),
            };
        }
        if outcome.is_none() {
            let what = if method.starts_with("mcpcheck/") { "an unknown method" } else { method };
            self.evidence.skip(what, "the server did not stay up");
        }
        outcome
    }

    async fn ask_once(&mut self, method: &'static str, params: &Value) -> Option<Outcome> {
        let session = self.server.session().await?;
        let outcome = if method.starts_with("mcpcheck/") {
            session.request(method, params.clone()).await
        } else {
            session.ask(Request { method, params, input_schema: &Value::Null }).await
        };
        self.server.recover(outcome.as_ref().err()).await;
        Some(outcome)
    }

    /// Reads the pages of MCP Apps that the tools name. They need not be listed.
    async fn read_interfaces(&mut self) {
        let named = self.evidence.catalog.tools.iter().filter_map(interface_of);
        let uris: BTreeSet<_> =
            named.filter(|uri| uri.starts_with("ui://")).map(str::to_owned).collect();
        for uri in uris.into_iter().take(INTERFACES) {
            if !self.declares("resources") {
                self.evidence.live.missing_interfaces.push((uri, None));
            } else if let Some(Err(failure)) =
                self.ask("resources/read", &json!({"uri": uri})).await
                && !failure.is_about_access()
            {
                self.evidence.live.missing_interfaces.push((uri, Some(failure)));
            }
        }
    }
}

/// A request to complete the first argument of a prompt or of a resource template.
fn completion(catalog: &Catalog) -> Option<Value> {
    let of_prompt = catalog.prompts.iter().find_map(|prompt| {
        let argument = json::items(&prompt["arguments"]).first()?["name"].as_str()?;
        Some((json!({"type": "ref/prompt", "name": prompt["name"].as_str()?}), argument))
    });
    let of_template = || {
        catalog.resource_templates.iter().find_map(|template| {
            let uri = template["uriTemplate"].as_str()?;
            let argument = regex!(r"(?a)\{\W?(\w+)").captures(uri)?.get(1)?.as_str();
            Some((json!({"type": "ref/resource", "uri": uri}), argument))
        })
    };
    let (reference, argument) = of_prompt.or_else(of_template)?;
    Some(json!({"ref": reference, "argument": {"name": argument, "value": ""}}))
}
