//! Puts one request on the wire, for real or in the sandbox, and brings back what came of it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::executor::{LOST, Skip};
use crate::classify::{traffic, verbs};
use crate::gather::sandbox::Sandbox;
use crate::gather::sandbox::stand_in::Script;
use crate::gather::sandboxed::Sandboxed;
use crate::gather::server::Server;
use crate::gather::session::{Request, Session};
use crate::model::evidence::{Effects, Exchange, Failure, NEEDS_A_BACKEND};

const OVERRUN: Skip = "it went over the sandbox's limit on memory or processes";

/// When to give up on a call that has sent a request.
#[derive(Clone, Copy)]
pub struct Patience {
    /// How long it may then be silent, and how many requests it may send in all.
    pub gap: Duration,
    pub requests: usize,
}

impl Patience {
    /// After a made-up reply, a call may poll for a job that never ends.
    pub const USUAL: Self = Self { gap: Duration::from_secs(2), requests: 16 };
}

#[derive(Clone, Copy, PartialEq)]
pub enum Delivery {
    Once,
    TwiceAtOnce,
    /// Cancelled unless it is answered at once. It usually takes this long.
    Cancelled(Duration),
}

pub struct Delivered {
    responses: Vec<Result<Value, Failure>>,
    pub latency: Option<Duration>,
    reported_progress: bool,
    log: Vec<Value>,
    effects: Option<Effects>,
}

impl Delivered {
    /// Whether the call is still running.
    pub fn is_pending(&self) -> bool {
        self.responses.iter().any(|response| matches!(response, Err(Failure::Timeout { .. })))
    }

    pub fn exchanges(mut self, request: Request) -> Vec<Exchange> {
        let exchange = |response| Exchange {
            method: request.method.into(),
            params: request.params.clone(),
            links: Vec::new(),
            response,
            is_truncated: false,
            latency: self.latency,
            reported_progress: self.reported_progress,
            log: std::mem::take(&mut self.log),
            effects: self.effects.clone(),
        };
        self.responses.into_iter().map(exchange).collect()
    }
}

/// The request times out early if `give_up` completes.
async fn deliver(
    session: &mut Session,
    request: Request<'_>,
    delivery: Delivery,
    give_up: impl Future<Output = ()>,
) -> Delivered {
    let (started, waited) = (Instant::now(), session.backoff.waited());
    let send = async {
        match delivery {
            Delivery::Once => vec![session.ask(request).await],
            Delivery::TwiceAtOnce => session.ask_both([request; 2]).await.into(),
            Delivery::Cancelled(latency) => vec![Err(cancel(session, request, latency).await)],
        }
    };
    let responses = tokio::select! {
        biased;
        responses = send => responses,
        () = give_up => vec![Err(Failure::Timeout { after: started.elapsed(), output: String::new() })],
    };
    let latency = (delivery == Delivery::Once)
        .then(|| started.elapsed().saturating_sub(session.backoff.waited() - waited));
    Delivered {
        responses,
        latency,
        reported_progress: session.saw_progress,
        log: std::mem::take(&mut session.log),
        effects: None,
    }
}

/// Sends a request and cancels it. The failure says whether the server lived through that.
async fn cancel(session: &mut Session, request: Request<'_>, latency: Duration) -> Failure {
    // Some servers die only when the cancelled work ends.
    let rest = latency.min(Duration::from_secs(2)) + Duration::from_millis(100);
    let death = match session.ask_and_cancel(request, Duration::from_millis(40), rest).await {
        Some(Ok(())) => {
            let failure = session.request("tools/list", json!({})).await.err();
            failure.filter(|own| matches!(own, Failure::Exited { .. } | Failure::Network(_)))
        }
        fate => fate.and_then(Result::err),
    };
    death.unwrap_or(Failure::Unusable("it was cancelled".into()))
}

pub async fn for_real(
    server: &mut Server,
    request: Request<'_>,
    delivery: Delivery,
    patience: Option<Duration>,
) -> Result<Delivered, Skip> {
    let session = server.session().await.ok_or(LOST)?;
    let delivered =
        deliver(session, request, delivery, tokio::time::sleep(patience.unwrap_or(Duration::MAX)))
            .await;
    for response in &delivered.responses {
        server.recover(response.as_ref().err()).await;
    }
    Ok(delivered)
}

/// Makes a request in the sandbox, and again if the stand-in was not yet listening where it is sent.
pub async fn inside(
    copy: &mut Sandboxed,
    request: Request<'_>,
    delivery: Delivery,
) -> Result<Delivered, Skip> {
    loop {
        let watch = Watch::begin(copy, request, Script::default()).await?;
        let delivered = watch.deliver(copy, request, delivery, Patience::USUAL).await?;
        if let Some(delivered) = watch.end(copy, request, delivered).await? {
            return Ok(delivered);
        }
    }
}

/// Makes two requests at once in the sandbox. Each exchange has the effects of both.
pub async fn both_inside(
    copy: &mut Sandboxed,
    requests: [Request<'_>; 2],
) -> Result<Vec<Exchange>, Skip> {
    copy.samples.lay_for(&requests[1].params.to_string()).await;
    let watch = Watch::begin(copy, requests[0], Script::default()).await?;
    let responses = copy.server.session.as_mut().ok_or(LOST)?.ask_both(requests).await.into();
    let delivered = Delivered {
        responses,
        latency: None,
        reported_progress: false,
        log: Vec::new(),
        effects: None,
    };
    let delivered = watch.end(copy, requests[0], delivered).await?.ok_or(NEEDS_A_BACKEND)?;
    let exchanges = delivered.exchanges(requests[0]).into_iter().zip(requests);
    Ok(exchanges.map(|(own, request)| Exchange { params: request.params.clone(), ..own }).collect())
}

/// One call in the sandbox, from before it is sent until its effects have been read.
pub struct Watch {
    sandbox: Arc<Sandbox>,
    was_misled: bool,
}

impl Watch {
    pub async fn begin(
        copy: &mut Sandboxed,
        request: Request<'_>,
        script: Script,
    ) -> Result<Self, Skip> {
        copy.samples.lay_for(&request.params.to_string()).await;
        copy.session().await.ok_or(LOST)?;
        copy.server.connector.incidents.take();
        let sandbox = copy.sandbox.clone();
        let was_misled = sandbox.stand_in.has_misled();
        sandbox.begin_call(Script { arguments: request.params["arguments"].clone(), ..script });
        Ok(Self { sandbox, was_misled })
    }

    pub async fn deliver(
        &self,
        copy: &mut Sandboxed,
        request: Request<'_>,
        delivery: Delivery,
        patience: Patience,
    ) -> Result<Delivered, Skip> {
        let session = copy.server.session.as_mut().ok_or(LOST)?;
        Ok(deliver(
            session,
            request,
            delivery,
            self.sandbox.stand_in.stalled(patience.gap, patience.requests),
        )
        .await)
    }

    /// `None` if the call is to be made again.
    ///
    /// A server whose call is still running is killed, so that its retries are not taken for another call's.
    pub async fn end(
        self,
        copy: &mut Sandboxed,
        request: Request<'_>,
        mut delivered: Delivered,
    ) -> Result<Option<Delivered>, Skip> {
        let has_result = |response: &Result<_, _>| matches!(response, Ok(_) | Err(Failure::Rpc(_)));
        delivered.effects = self.sandbox.end_call();
        let name = request.params["name"].as_str().unwrap_or_default();
        if let Some(effects) = &mut delivered.effects {
            effects.was_misled = self.was_misled;
            // git refreshes its index whenever it reads it.
            let is_a_write = verbs::of_name(name).is_some_and(|claim| claim.changes_things());
            let changes = effects
                .files
                .iter()
                .filter(|file| is_a_write || !file.path.ends_with(".git/index"));
            changes.for_each(|change| copy.samples.note(change));
            traffic::set_aside(effects, name, delivered.responses.iter().all(has_result));
        }
        let has_ended = delivered
            .responses
            .iter()
            .any(|own| matches!(own, Err(Failure::Exited { .. } | Failure::Network(_))));
        if has_ended
            || delivered.is_pending()
            || delivered.responses.iter().any(|own| matches!(own, Err(Failure::TooLarge)))
        {
            copy.kill().await;
        }
        if has_ended && self.sandbox.overrun().is_some() {
            return Err(OVERRUN);
        }
        Ok(Some(delivered).filter(|own| own.effects.is_some()))
    }
}
