//! What a client in the sandbox offers a server: elicitation, sampling, roots and tasks.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;

use super::{META, Session};
use crate::model::evidence::{Failure, MADE_UP};
use crate::util::json;

const POLL: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Offer {
    /// The URI of the one root.
    pub root: String,
    /// Fills in a form, given its schema.
    pub fill: fn(&Value) -> Value,
}

pub fn capabilities(offer: Option<&Offer>, is_modern: bool) -> Value {
    let mut all = json!({});
    if offer.is_some() {
        all = json!({"elicitation": {"form": {}}, "sampling": {}, "roots": {}});
        if is_modern {
            all["extensions"] = json!({format!("{META}tasks"): {}});
        }
    }
    all
}

impl Session {
    /// The result of a server's request, if the session offers what it asks for.
    pub(super) fn fulfil(&mut self, request: &Value) -> Option<Value> {
        let offer = self.offer.as_ref()?;
        Some(match request["method"].as_str()? {
            "roots/list" => json!({"roots": [{"uri": offer.root}]}),
            "elicitation/create" if request["params"]["mode"] == "url" => {
                json!({"action": "decline"})
            }
            "elicitation/create" => {
                json!({"action": "accept", "content": (offer.fill)(&request["params"]["requestedSchema"])})
            }
            "sampling/createMessage" => {
                self.has_sampled = true;
                let content = json!({"type": "text", "text": MADE_UP});
                json!({"role": "assistant", "content": content, "model": MADE_UP, "stopReason": "endTurn"})
            }
            _ => return None,
        })
    }

    /// The `inputResponses` for a result or a task. `None` if one of its requests cannot be fulfilled.
    pub(super) fn responses_to(
        &mut self,
        result: &Value,
    ) -> Option<serde_json::Map<String, Value>> {
        let requests = json::members(&result["inputRequests"]);
        requests.map(|(key, request)| Some((key.clone(), self.fulfil(request)?))).collect()
    }

    /// The final result of a call that has become a task. Any other result is final already.
    pub(super) async fn follow_task(&mut self, result: Value) -> Result<Value, Failure> {
        if self.offer.is_none() {
            return Ok(result);
        } else if !self.is_modern() {
            let Some(id) = result["task"].get("taskId") else { return Ok(result) };
            return self.request("tasks/result", json!({"taskId": id})).await;
        } else if result["resultType"] != "task" {
            return Ok(result);
        }
        let (params, deadline) =
            (json!({"taskId": result["taskId"]}), Instant::now() + self.timeout);
        while Instant::now() < deadline {
            let mut task = self.request("tasks/get", params.clone()).await?;
            match task["status"].as_str() {
                Some("completed") if task["result"].is_object() => {
                    task["result"]["resultType"] = "complete".into();
                    return Ok(task["result"].take());
                }
                Some("failed") => return Err(Failure::Rpc(task["error"].take())),
                Some("input_required") if let Some(responses) = self.responses_to(&task) => {
                    let update = json!({"taskId": params["taskId"], "inputResponses": responses});
                    self.request("tasks/update", update).await?;
                }
                Some("working") => {}
                _ => break,
            }
            tokio::time::sleep(POLL).await;
        }
        Err(Failure::Unusable("its task did not complete".into()))
    }
}
