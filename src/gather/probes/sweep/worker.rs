//! One worker of the sweep: a copy of the server, and the one method that calls it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::{Value, json};

use super::pace::Pace;
use super::{failures, forms, reach};
use crate::classify::result;
use crate::gather::probes::delivery::{Delivery, Patience, Watch, both_inside};
use crate::gather::probes::executor::{LOST, PlannedCall, Skip};
use crate::gather::probes::plan::Plan;
use crate::gather::sandbox::stand_in::Script;
use crate::gather::sandboxed::{Blueprint, Sandboxed};
use crate::gather::session::Incidents;
use crate::gather::{Progress, Step};
use crate::model::answer::Status;
use crate::model::evidence::{Aim, Call, Exchange, Failure, Fault, Probes, Purpose, Sequel, Trial};
use crate::util::secrets::Secrets;

/// How long a reply is held back to see whether the tool waits for it.
pub const HOLD: Duration = Duration::from_millis(30);
const RESULT_BYTES: usize = 256 << 10;
/// After so many calls that got no reply and sent no request, the others get little time.
const FULL_WAITS: usize = 2;
const SHORT_WAIT: Duration = Duration::from_secs(1);
/// How many calls may crash or hang before the worker gives up.
const MISHAPS: usize = 30;
const GIVEN_UP: Skip = "too many calls crashed or hung in the sandbox";

pub struct Shared<'a, 'r> {
    /// Each result goes in at once, so that a run which is stopped loses none.
    pub record: Mutex<&'r mut Probes>,
    pub blueprint: &'a Blueprint,
    pub incidents: &'a Incidents,
    pub secrets: &'a Secrets,
    pub answers_anything: bool,
    pub progress: &'a Progress,
    pub total: usize,
    pub done: AtomicUsize,
}

pub struct Worker<'a, 'r> {
    pub copy: Sandboxed,
    pub shared: &'a Shared<'a, 'r>,
    /// It makes the trials that take long, of which a server gets one each.
    pub is_first: bool,
    /// How often each failure has cost a restart.
    pub costly: BTreeMap<Fault, usize>,
    pub pace: Pace,
    silences: usize,
    mishaps: usize,
}

/// How a call is made and waited for.
#[derive(Clone)]
pub struct Manner {
    pub script: Script,
    pub patience: Patience,
    /// Whether a `ping` follows a result, or a call that is given up on.
    pub pings_after_result: bool,
    pub pings_after_silence: bool,
}

impl Manner {
    pub fn with(bodies: &[Value]) -> Self {
        let script = Script { bodies: bodies.into(), ..Script::default() };
        Self {
            script,
            patience: Patience::USUAL,
            pings_after_result: false,
            pings_after_silence: false,
        }
    }
}

impl<'a, 'r> Worker<'a, 'r> {
    pub fn new(copy: Sandboxed, shared: &'a Shared<'a, 'r>, is_first: bool) -> Self {
        Self {
            copy,
            shared,
            is_first,
            costly: BTreeMap::new(),
            pace: Pace::default(),
            silences: 0,
            mishaps: 0,
        }
    }

    /// The failures come last, because they may leave a client without its token or with its circuit open.
    pub async fn work(&mut self, plans: Vec<&Plan<'_>>) {
        let mut reached = Vec::new();
        for plan in plans {
            let number = self.shared.done.fetch_add(1, Ordering::Relaxed) + 1;
            (self.shared.progress)(Step::Probing {
                tool: plan.tool.name(),
                number,
                total: self.shared.total,
            });
            match reach::run(self, plan).await {
                Ok(own) => reached.extend(own),
                Err(reason) => _ = self.record().skipped.insert(plan.tool.name().into(), reason),
            }
        }
        forms::run(self, &reached).await;
        failures::run(self, &reached).await;
    }

    pub fn record(&self) -> MutexGuard<'a, &'r mut Probes> {
        self.shared.record.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn keep(&self, aim: Aim, mut call: Call) {
        call.drop_described_replies();
        self.record().trials.push(Trial { aim, call, sequel: Sequel::Answers });
    }

    /// Starts a server again that has come to hold its own requests back.
    pub async fn keep_pace(&mut self, call: &Call) {
        let latency = call
            .exchange
            .latency
            .filter(|_| call.has_requests() && call.answer.status != Status::Hung);
        if latency.is_some_and(|latency| self.pace.is_throttled(latency)) {
            self.copy.kill().await;
        }
    }

    /// Calls a tool while the stand-in answers with `bodies`.
    pub async fn call(
        &mut self,
        plan: &Plan<'_>,
        arguments: &Value,
        bodies: &[Value],
    ) -> Result<Call, Skip> {
        self.call_in(Manner::with(bodies), plan, arguments).await
    }

    pub async fn call_in(
        &mut self,
        manner: Manner,
        plan: &Plan<'_>,
        arguments: &Value,
    ) -> Result<Call, Skip> {
        if self.mishaps >= MISHAPS {
            return Err(GIVEN_UP);
        }
        let planned = PlannedCall::new(plan.tool, Purpose::Valid, arguments.clone());
        let session = self.copy.session().await.ok_or(LOST)?;
        if self.silences >= FULL_WAITS {
            session.timeout = session.timeout.min(SHORT_WAIT);
        }
        let (call, _) = attempt(&mut self.copy, self.shared.secrets, &planned, manner).await?;
        self.keep_pace(&call).await;
        self.silences += usize::from(call.answer.status == Status::Hung && !call.has_requests());
        self.mishaps += usize::from(matches!(call.answer.status, Status::Hung | Status::Crashed));
        Ok(call)
    }
}

/// Makes one call, and says what became of the server. An end is not confirmed here.
pub async fn attempt(
    copy: &mut Sandboxed,
    secrets: &Secrets,
    planned: &PlannedCall<'_>,
    manner: Manner,
) -> Result<(Call, Sequel), Skip> {
    let params = planned.params();
    let request = planned.request(&params);
    let (delivered, mut pong) = loop {
        let watch = Watch::begin(copy, request, manner.script.clone()).await?;
        let delivered = watch.deliver(copy, request, Delivery::Once, manner.patience).await?;
        let is_silent = delivered.is_pending()
            && copy.sandbox.stand_in.request_count() < manner.patience.requests;
        let pong = if is_silent && manner.pings_after_silence { ping(copy).await } else { None };
        if let Some(delivered) = watch.end(copy, request, delivered).await? {
            break (delivered, pong);
        }
    };
    let is_pending = delivered.is_pending();
    let exchange = delivered.exchanges(request).pop().ok_or(LOST)?;
    if !is_pending && manner.pings_after_result {
        pong = ping(copy).await;
    }
    let sequel = match exchange
        .response
        .as_ref()
        .err()
        .into_iter()
        .chain(&pong)
        .max_by_key(|own| is_an_end(own))
    {
        Some(end) if is_an_end(end) => Sequel::Ends(end.clone()),
        _ if is_pending && matches!(pong, Some(Failure::Timeout { .. })) => Sequel::Blocked,
        _ => Sequel::Answers,
    };
    if pong.is_some() {
        copy.kill().await;
    }
    Ok((read(planned, exchange, secrets), sequel))
}

/// Makes two calls at once.
pub async fn attempt_both(
    copy: &mut Sandboxed,
    secrets: &Secrets,
    planned: [&PlannedCall<'_>; 2],
) -> Result<Vec<Call>, Skip> {
    let params = planned.map(PlannedCall::params);
    let exchanges = both_inside(copy, [0, 1].map(|own| planned[own].request(&params[own]))).await?;
    Ok(exchanges
        .into_iter()
        .zip(planned)
        .map(|(own, planned)| read(planned, own, secrets))
        .collect())
}

fn read(planned: &PlannedCall, mut exchange: Exchange, secrets: &Secrets) -> Call {
    let (name, arguments) = (planned.tool.name(), &planned.arguments);
    exchange.links.clone_from(&planned.links);
    let answer = result::read_exchange(
        &exchange,
        result::Request { name, arguments, file: None },
        RESULT_BYTES,
        secrets,
    );
    if let Some(whole) = exchange
        .response
        .as_mut()
        .ok()
        .filter(|whole| answer.is_excerpt || result::media_bytes(whole) > RESULT_BYTES)
    {
        result::cut_down(whole, &answer, RESULT_BYTES, secrets);
        exchange.is_truncated = true;
    }
    planned.made((exchange, answer))
}

fn is_an_end(failure: &Failure) -> bool {
    matches!(failure, Failure::Exited { .. } | Failure::Network(_))
}

/// `None` if the server answers in any way. It gets a little more than the timeout, which a client's
/// own may equal.
async fn ping(copy: &mut Sandboxed) -> Option<Failure> {
    let session = copy.server.session.as_mut()?;
    let usual = session.timeout;
    session.timeout += Duration::from_secs(1);
    let failure = session.request("ping", json!({})).await.err();
    session.timeout = usual;
    failure.filter(|failure| is_an_end(failure) || matches!(failure, Failure::Timeout { .. }))
}
