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
    /// Makes a request, and repeats it while the server wants only its `requestState` or what the session offers.
    pub async fn ask(&mut self, request: Request<'_>) -> Result<Value, Failure> {
        let (mut params, mut round) = (Cow::Borrowed(request.params), 0);
        loop {
            let id = self.begin(Request { params: &params, ..request });
            let outcome = match self.finish(id).await {
                Ok(result) => self.follow_task(result).await,
                failure => failure,
            };
            self.conclude(request, &outcome);
            let unfinished =
                outcome.as_ref().ok().filter(|own| own["resultType"] == "input_required");
            let next = unfinished.and_then(|result| self.continued(request.params, result));
            let Some(next) = next.filter(|_| round < MOST_ROUNDS) else { return outcome };
            params = Cow::Owned(next);
            tokio::time::sleep(ROUND_PAUSE * round).await;
            round += 1;
        }
    }

    /// `params` with what an `input_required` result asks for, if the session can give that.
    fn continued(&mut self, params: &Value, result: &Value) -> Option<Value> {
        let (mut next, responses) = (params.clone(), self.responses_to(result)?);
        if let Some(state) = result.get("requestState").filter(|state| state.is_string()) {
            next["requestState"] = state.clone();
        }
        if !responses.is_empty() {
            next["inputResponses"] = responses.into();
        }
        Some(next).filter(|next| next != params)
    }

    /// Sends the second before the first is answered. The outcomes are in the order of the requests.
    pub async fn ask_both(&mut self, requests: [Request<'_>; 2]) -> [Result<Value, Failure>; 2] {
        let ids = requests.map(|request| self.begin(request));
        let outcomes = match self.wait(&ids, Instant::now() + self.timeout).await {
            Some((_, Err(exit @ Failure::Exited { .. }))) => [Err(exit.clone()), Err(exit)],
            Some((id, first)) if id == ids[0] => [first, self.finish(ids[1]).await],
            Some((_, second)) => [self.finish(ids[0]).await, second],
            None => {
                ids.map(|_| Err(Failure::Timeout { after: self.timeout, output: String::new() }))
            }
        };
        ids.iter().for_each(|id| self.wire.forget(*id));
        requests.into_iter().zip(&outcomes).for_each(|(own, outcome)| self.conclude(own, outcome));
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
            params["_meta"] = json!({"progressToken": self.next_token()});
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
