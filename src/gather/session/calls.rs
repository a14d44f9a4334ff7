//! The requests of probes: alone, two at once, or cancelled on the way.

use std::borrow::Cow;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;

use super::Session;
use crate::model::evidence::{Failure, Transport};

/// How often a request is continued, and how much longer each round waits than the one before.
const MOST_ROUNDS: u32 = 20;
const ROUND_PAUSE: Duration = Duration::from_millis(10);

/// A request whose result is held to its method's shape.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub method: &'static str,
    pub params: &'a Value,
    /// That of the tool which is called, if one is.
    pub input_schema: &'a Value,
}

impl Session {
    /// Makes a request, and repeats it with its `requestState` while that is all that the server wants.
    pub async fn ask(&mut self, request: Request<'_>) -> Result<Value, Failure> {
        let (mut params, mut round) = (Cow::Borrowed(request.params), 0);
        loop {
            let id = self.begin(Request { params: &params, ..request });
            let outcome = self.finish(id).await;
            self.conclude(request, &outcome);
            let state = outcome.as_ref().ok().and_then(state_to_send_back);
            let Some(state) = state.filter(|_| round < MOST_ROUNDS) else { return outcome };
            params.to_mut()["requestState"] = state.clone();
            tokio::time::sleep(ROUND_PAUSE * round).await;
            round += 1;
        }
    }

    /// Sends the second before the first is answered.
    pub async fn ask_twice(&mut self, request: Request<'_>) -> [Result<Value, Failure>; 2] {
        let ids = [self.begin(request), self.begin(request)];
        let outcomes = match self.wait(&ids, Instant::now() + self.timeout).await {
            Some((_, Err(exit @ Failure::Exited { .. }))) => [Err(exit.clone()), Err(exit)],
            Some((id, first)) => [first, self.finish(ids[usize::from(id == ids[0])]).await],
            None => {
                ids.map(|_| Err(Failure::Timeout { after: self.timeout, output: String::new() }))
            }
        };
        ids.iter().for_each(|id| self.wire.forget(*id));
        outcomes.iter().for_each(|outcome| self.conclude(request, outcome));
        outcomes
    }

    /// Cancels the request if it is still running `after` a while, and then gives it `rest` to end.
    /// `None` if it was answered first; else whether the server died meanwhile.
    pub async fn ask_and_cancel(
        &mut self,
        request: Request<'_>,
        after: Duration,
        rest: Duration,
    ) -> Option<Result<(), Failure>> {
        let id = self.begin(request);
        let early = self.wait_until(id, Instant::now() + after).await;
        self.tool = None;
        self.wire.forget(id);
        if early.is_some() {
            return None;
        }
        // Over modern HTTP, closing the stream is the cancellation.
        if !(self.is_modern() && self.transport() == Transport::Http) {
            self.cancel(id).await;
        }
        match self.wait_until(id, Instant::now() + rest).await {
            Some(Err(exit @ Failure::Exited { .. })) => Some(Err(exit)),
            _ => Some(Ok(())),
        }
    }

    /// Unlike `wait`, this gives no more time for progress.
    async fn wait_until(&mut self, id: u64, deadline: Instant) -> Option<Result<Value, Failure>> {
        let timeout = std::mem::take(&mut self.timeout);
        let reply = self.wait(&[id], deadline).await;
        self.timeout = timeout;
        reply.map(|(_, outcome)| outcome)
    }

    fn begin(&mut self, request: Request) -> u64 {
        let mut params = request.params.clone();
        self.log.clear();
        if request.method == "tools/call" {
            self.tool = params["name"].as_str().map(str::to_owned);
            params["_meta"] = json!({"progressToken": self.last_id + 1});
        }
        self.send(request.method, params, request.input_schema)
    }

    fn conclude(&mut self, request: Request, outcome: &Result<Value, Failure>) {
        if let Ok(result) = outcome {
            self.inspect(request.method, result);
        }
        self.tool = None;
    }
}

/// The `requestState` of an `input_required` result that asks for no input.
fn state_to_send_back(result: &Value) -> Option<&Value> {
    let asks_nothing = crate::util::json::members(&result["inputRequests"]).next().is_none();
    let state = result.get("requestState").filter(|state| state.is_string());
    state.filter(|_| result["resultType"] == "input_required" && asks_nothing)
}
