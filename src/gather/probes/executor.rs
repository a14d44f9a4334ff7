//! Sends every request of the probes. It applies the policy and the caps, waits out rate limits, and
//! finds out which call a crash or a hang belongs to.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::delivery::{self, Delivery};
use super::places::{Next, Place, Places};
use super::policy::{self, Policy};
use super::sweep::worker::attempt_both;
use super::{Settings, retry};
use crate::classify::result;
use crate::classify::writes::Write;
use crate::gather::sandboxed::{Blueprint, HeadStart};
use crate::gather::session::Request;
use crate::model::answer::{Answer, Cause, Status};
use crate::model::catalog::Tool;
use crate::model::evidence::{
    Aim, Call, Exchange, Failure, IncidentKind, Link, NEEDS_A_BACKEND, Probes, Purpose, SandboxUse,
    Sequel, Trial, plain,
};
use crate::util::data::errors;
use crate::util::secrets::Secrets;

/// Why a request was not made.
pub type Skip = &'static str;

const BUSY: Skip = "the server may still have been busy with an earlier call";
const NO_SANDBOX: Skip = "the server did not start in the sandbox again";
pub const LOST: Skip = "the server did not come back after a crash";
const CAPPED: Skip = "the limit on calls was reached; `max-calls` in the config raises it";
const RATE_LIMITED: Skip = "the server's rate limit was reached";
const SILENT: Skip = "ten tools in a row gave no reply";

/// A result up to this size is kept whole, until those that are kept add up to `KEPT_BYTES`.
const RESULT_BYTES: usize = 1 << 20;
const KEPT_BYTES: usize = 8 << 20;
const EXCERPT_BYTES: usize = 16 << 10;
/// How many hangs of a run get a second try, and how many in a row end it.
const SECOND_TRIES: usize = 3;
const HANGS_IN_A_ROW: usize = 10;
/// The pauses after a rate limit, and how long a run may pause in all.
const PAUSES: [u64; 3] = [1, 2, 4];
const LONGEST_PAUSES: Duration = Duration::from_secs(30);

/// A call that is still to be made.
#[derive(Clone)]
pub struct PlannedCall<'a> {
    pub tool: &'a Tool,
    pub purpose: Purpose,
    pub arguments: Value,
    pub links: Vec<Link>,
}

impl<'a> PlannedCall<'a> {
    pub fn new(tool: &'a Tool, purpose: Purpose, arguments: Value) -> Self {
        Self { tool, purpose, arguments, links: Vec::new() }
    }

    /// A tool that runs only as a task is asked for one.
    pub fn params(&self) -> Value {
        let mut params = json!({"name": self.tool.name(), "arguments": self.arguments});
        if self.tool.needs_a_task() {
            params["task"] = json!({});
        }
        params
    }

    pub fn request<'p>(&'p self, params: &'p Value) -> Request<'p> {
        Request { method: "tools/call", params, input_schema: self.tool.input_schema() }
    }

    /// The call, now that it has been made.
    pub fn made(&self, (exchange, answer): (Exchange, Answer)) -> Call {
        let (tool, purpose, arguments) =
            (self.tool.name().to_owned(), self.purpose.clone(), self.arguments.clone());
        Call {
            tool,
            purpose,
            arguments,
            exchange,
            answer,
            other_tries: Vec::new(),
            exit_after: None,
        }
    }
}

#[derive(Clone, Copy)]
enum Outgoing<'a> {
    Call(&'a PlannedCall<'a>, Delivery),
    /// A request for a resource, a prompt or completions.
    Fetch {
        method: &'static str,
        name: &'a str,
        params: &'a Value,
        links: &'a [Link],
    },
}

impl<'a> Outgoing<'a> {
    /// The name of the tool or the prompt, or the address of the resource.
    fn name(self) -> &'a str {
        match self {
            Self::Call(call, _) => call.tool.name(),
            Self::Fetch { name, .. } => name,
        }
    }
}

#[derive(Default)]
struct Tally {
    calls: HashMap<String, usize>,
    total: usize,
    kept_bytes: usize,
    kept_media_bytes: usize,
    second_tries: usize,
    hangs_in_a_row: usize,
    paused: Duration,
    retries: retry::Retries,
}

pub struct Executor<'a> {
    pub places: Places<'a>,
    settings: &'a Settings,
    pub policy: Policy<'a>,
    pub tools: &'a [Tool],
    pub record: &'a mut Probes,
    tally: Tally,
}

impl<'a> Executor<'a> {
    pub fn new(
        places: Places<'a>,
        settings: &'a Settings,
        secrets: &'a Secrets,
        tools: &'a [Tool],
        record: &'a mut Probes,
    ) -> Self {
        let is_typed = settings.only.is_some();
        let policy =
            Policy { writes: settings.writes, is_typed, is_confined: false, tools, secrets };
        Self { places, settings, policy, tools, record, tally: Tally::default() }
    }

    /// Starts a copy of the server in a sandbox, and notes whether that worked.
    pub async fn open_sandbox(&mut self, head_start: HeadStart, blueprint: &Blueprint) {
        match head_start.or_start(blueprint).await {
            Ok(copy) => {
                if let Some(banner) = &copy.banner {
                    let what =
                        "With unbuffered output, the server prints text to stdout as it starts";
                    self.places.incidents.note(IncidentKind::BufferedNoise, what, &banner.sample);
                }
                self.record.stateful.samples = copy.samples.folder();
                (self.places.sandbox, self.record.sandbox) = (Some(copy), SandboxUse::USED)
            }
            Err(unused) => self.record.sandbox = unused,
        }
    }

    /// Whether the caps leave room for so many more calls of `tool`.
    pub fn has_room(&self, tool: &str, calls: usize) -> bool {
        let made = self.tally.calls.get(tool).copied().unwrap_or(0);
        self.record.cut_short.is_none()
            && made + calls <= self.settings.max_calls_per_tool.unwrap_or(30)
            && self.tally.total + calls <= self.most_calls()
    }

    fn most_calls(&self) -> usize {
        self.settings.max_calls.unwrap_or(300 + 3 * self.tools.len())
    }

    fn spend(&mut self, name: &str, calls: usize) -> Result<(), Skip> {
        if self.tally.total + calls > self.most_calls() {
            self.record.cut_short.get_or_insert(CAPPED);
        }
        if !self.has_room(name, calls) {
            return Err(self.record.cut_short.unwrap_or(CAPPED));
        }
        *self.tally.calls.entry(name.to_owned()).or_default() += calls;
        self.tally.total += calls;
        Ok(())
    }

    /// Notes that the caps left some calls unmade.
    pub fn note_if_capped(&mut self, calls: usize) {
        if self.tally.total + calls > self.most_calls() {
            self.record.cut_short.get_or_insert(CAPPED);
        }
    }

    fn halt(&mut self, reason: Skip) -> Skip {
        self.record.cut_short.get_or_insert(reason)
    }

    /// Makes a call, and gives its index in the record.
    pub async fn call(&mut self, planned: PlannedCall<'_>) -> Result<usize, Skip> {
        let mut call = self.try_call(&planned).await?;
        let is_repeatable = || policy::objection(planned.tool, false).is_none();
        match call.answer.status {
            Status::Crashed if is_repeatable() => call = self.confirm_crash(&planned, call).await,
            Status::Hung => call = self.confirm_hang(&planned, call, is_repeatable()).await?,
            status => {
                self.tally.hangs_in_a_row = 0;
                let may_pass = status.is_error() && self.places.may_recover(&call.tool);
                if may_pass && !self.policy.is_typed && is_repeatable() {
                    call = self.confirm_failure(&planned, call).await;
                }
            }
        }
        Ok(self.keep(call))
    }

    /// Makes a call twice at once. The one that fared worse stands for both.
    pub async fn call_twice(&mut self, planned: PlannedCall<'_>) -> Result<usize, Skip> {
        let calls = self.send_call(&planned, Delivery::TwiceAtOnce).await?;
        if calls.iter().any(|call| is_rate_limited(&call.exchange, &call.answer)) {
            return Err(RATE_LIMITED);
        }
        let worse = calls
            .into_iter()
            .reduce(|a, b| if a.answer.worked() { merge(b, a) } else { merge(a, b) });
        Ok(self.keep(worse.ok_or(LOST)?))
    }

    /// Makes two of the config's calls at once in the sandbox, and gives the index of the first.
    pub async fn call_both(&mut self, planned: [&PlannedCall<'_>; 2]) -> Result<usize, Skip> {
        planned.iter().try_for_each(|own| self.admit(Outgoing::Call(own, Delivery::Once)))?;
        let copy = self.places.sandbox.as_mut().ok_or(NO_SANDBOX)?;
        let calls = attempt_both(copy, self.policy.secrets, planned).await?;
        if calls.iter().any(Call::got_made_up_replies) {
            return Err(NEEDS_A_BACKEND);
        }
        let first = self.record.calls.len();
        self.record.calls.extend(calls);
        Ok(first)
    }

    /// Makes a call that usually takes `latency`, and cancels it if it is not answered at once.
    pub async fn call_and_cancel(
        &mut self,
        planned: PlannedCall<'_>,
        latency: Duration,
    ) -> Result<usize, Skip> {
        let call = self.send_call(&planned, Delivery::Cancelled(latency)).await?.pop();
        Ok(self.keep(call.ok_or(LOST)?))
    }

    /// Reads a resource, gets a prompt or asks for completions.
    pub async fn fetch(
        &mut self,
        method: &'static str,
        name: &str,
        params: &Value,
        links: &[Link],
    ) -> Result<(Exchange, Answer), Skip> {
        let (exchange, answer) =
            self.send(Outgoing::Fetch { method, name, params, links }).await?.pop().ok_or(LOST)?;
        if is_rate_limited(&exchange, &answer) {
            return Err(self.halt(RATE_LIMITED));
        }
        Ok((exchange, answer))
    }

    fn keep(&mut self, call: Call) -> usize {
        self.record.calls.push(call);
        self.record.calls.len() - 1
    }

    /// Repeats a call whose failure may pass, so that one bad moment of a backend is no regression.
    async fn confirm_failure(&mut self, planned: &PlannedCall<'_>, mut first: Call) -> Call {
        let pauses = self.tally.retries.pauses_for(&first);
        for pause in pauses {
            tokio::time::sleep(*pause).await;
            let Ok(again) = self.try_call(planned).await else { break };
            if retry::has_passed(&first, &again) {
                return merge(again, first);
            }
            let is_error = again.answer.is_error();
            first = merge(first, again);
            if !is_error {
                break;
            }
        }
        if !pauses.is_empty() {
            self.tally.retries.note_lasting(&first);
        }
        first
    }

    /// Repeats a call that the server died in. If it lives, an earlier call killed it late.
    async fn confirm_crash(&mut self, planned: &PlannedCall<'_>, first: Call) -> Call {
        let Ok(second) = self.try_call(planned).await else { return first };
        if let Err(exit @ Failure::Exited { .. }) = &first.exchange.response
            && second.answer.status != Status::Crashed
        {
            match self.record.calls.last_mut() {
                Some(previous) => previous.exit_after = Some(exit.clone()),
                None => return merge(first, second),
            }
        }
        merge(second, first)
    }

    async fn confirm_hang(
        &mut self,
        planned: &PlannedCall<'_>,
        first: Call,
        is_repeatable: bool,
    ) -> Result<Call, Skip> {
        self.tally.hangs_in_a_row += 1;
        // A server at a URL cannot be started again, so the earlier hang may be holding this call up.
        if self.places.is_at_a_url
            && self.tally.hangs_in_a_row > 1
            && !planned.purpose.is_experiment()
        {
            return Err(if self.tally.hangs_in_a_row > 2 { self.halt(BUSY) } else { BUSY });
        } else if self.tally.hangs_in_a_row >= HANGS_IN_A_ROW {
            self.halt(SILENT);
        }
        let is_plain = planned.purpose.is_valid()
            && !planned.purpose.is_experiment()
            && !first.exchange.reported_progress;
        if !is_repeatable || !is_plain || self.tally.second_tries >= SECOND_TRIES {
            return Ok(first);
        }
        self.tally.second_tries += 1;
        // Kept meanwhile, in case the run is stopped during the second try.
        self.keep(first);
        let second = self.try_call(planned).await;
        let first = self.record.calls.pop().ok_or(LOST)?;
        Ok(match second {
            Ok(second) if second.answer.status == Status::Hung => merge(first, second),
            Ok(second) => merge(second, first),
            Err(_) => first,
        })
    }

    /// Makes a call once, or as often as it takes to get past a rate limit.
    async fn try_call(&mut self, planned: &PlannedCall<'_>) -> Result<Call, Skip> {
        let (mut pauses, mut other_tries) = (PAUSES.into_iter(), Vec::new());
        loop {
            let call = self.send_call(planned, Delivery::Once).await?.pop().ok_or(LOST)?;
            let status = call.exchange.response.as_ref().err().and_then(http_status);
            if matches!(status, Some(401 | 403)) {
                return Err("the server asked for credentials");
            } else if !is_rate_limited(&call.exchange, &call.answer) {
                return Ok(Call { other_tries, ..call });
            // The session has already waited for a limit of HTTP's own as long as it may.
            } else if status == Some(429) || !self.pause(pauses.next(), &call.answer).await {
                return Err(self.halt(RATE_LIMITED));
            }
            other_tries.push(call.exchange);
        }
    }

    /// Waits as long as the server asks, or else `usual` seconds. False if that is too long.
    async fn pause(&mut self, usual: Option<u64>, answer: &Answer) -> bool {
        let Some(usual) = usual else { return false };
        let asked = errors::RETRY_AFTER.captures(&answer.text).and_then(|own| own[1].parse().ok());
        let pause = Duration::from_secs(usual.max(asked.unwrap_or(0)));
        self.tally.paused += pause;
        if self.tally.paused <= LONGEST_PAUSES {
            tokio::time::sleep(pause).await;
        }
        self.tally.paused <= LONGEST_PAUSES
    }

    async fn send_call(
        &mut self,
        planned: &PlannedCall<'_>,
        delivery: Delivery,
    ) -> Result<Vec<Call>, Skip> {
        let made = self.send(Outgoing::Call(planned, delivery)).await?;
        Ok(made.into_iter().map(|own| planned.made(own)).collect())
    }

    fn admit(&mut self, outgoing: Outgoing) -> Result<(), Skip> {
        match outgoing {
            Outgoing::Call(call, delivery) => {
                match self.policy.check_call(call, &self.record.calls) {
                    Some(reason) => Err(reason),
                    None if self.policy.is_given(call) => Ok(()),
                    None => self.spend(
                        call.tool.name(),
                        1 + usize::from(delivery == Delivery::TwiceAtOnce),
                    ),
                }
            }
            Outgoing::Fetch { method, name, params, .. } => match self.policy.check_fetch(params) {
                Some(reason) => Err(reason),
                None => self.spend(&format!("{method} {name}"), 1),
            },
        }
    }

    /// The one method that sends. It gives an exchange for each request that it made.
    async fn send(&mut self, outgoing: Outgoing<'_>) -> Result<Vec<(Exchange, Answer)>, Skip> {
        self.admit(outgoing)?;
        let may_leave = self.places.real.is_some() && !self.policy.is_confined;
        let (planned, is_plain) = match outgoing {
            Outgoing::Call(planned, delivery) => (Some(planned), delivery == Delivery::Once),
            Outgoing::Fetch { .. } => (None, true),
        };
        // What the user wrote, and a write that a flag allows, are meant for the real backend.
        let reader = planned.filter(|own| {
            !self.policy.is_given(own) && policy::objection(own.tool, false).is_none()
        });
        let first = reader.map_or(Place::Real, |own| {
            self.places.first_for(own.tool.name(), &own.arguments.to_string(), is_plain)
        });
        if (first == Place::Sandbox || !may_leave)
            && let Some(kept) = self.send_inside(outgoing, may_leave).await?
        {
            return Ok(kept);
        }
        let Some(tool) = reader.map(|own| own.tool.name()) else {
            return self.transmit(outgoing, Place::Real, None).await;
        };
        let made = self.transmit(outgoing, Place::Real, self.places.patience_for(tool)?).await?;
        made.iter()
            .try_for_each(|(exchange, answer)| self.places.after_real(tool, exchange, answer))?;
        Ok(made)
    }

    /// `None` if the request is now to be made for real.
    async fn send_inside(
        &mut self,
        outgoing: Outgoing<'_>,
        may_leave: bool,
    ) -> Result<Option<Vec<(Exchange, Answer)>>, Skip> {
        let mut made = match self.transmit(outgoing, Place::Sandbox, None).await {
            Ok(made) => made,
            Err(_) if may_leave && self.places.may_leave(outgoing.name()) => return Ok(None),
            Err(reason) => return Err(reason),
        };
        let incidents =
            self.places.sandbox.as_ref().map(|copy| copy.server.connector.incidents.take());
        let (exchange, answer) = made.first().ok_or(LOST)?;
        let next = self.places.after_sandbox(outgoing.name(), exchange, answer, may_leave);
        if next == Next::Keep {
            incidents
                .into_iter()
                .flatten()
                .for_each(|incident| self.places.incidents.add(incident));
            return Ok(Some(made));
        }
        if let Outgoing::Call(planned, _) = outgoing {
            let mut call = planned.made(made.swap_remove(0));
            call.drop_described_replies();
            let is_news = call.write().or(call.growth().map(Write::File)).is_some()
                || call.has_requests() && self.record.trials_of(&call.tool).next().is_none();
            if is_news || self.policy.is_typed {
                self.record.trials.push(Trial {
                    aim: Aim::Rehearsal,
                    call,
                    sequel: Sequel::Answers,
                });
            }
        }
        match next {
            Next::Skip(reason) => Err(reason),
            Next::Repeat => Box::pin(self.send_inside(outgoing, may_leave)).await,
            Next::Keep | Next::CallForReal => Ok(None),
        }
    }

    /// Makes the request in one place. `patience` is shorter than the timeout, if it is set.
    async fn transmit(
        &mut self,
        outgoing: Outgoing<'_>,
        place: Place,
        patience: Option<Duration>,
    ) -> Result<Vec<(Exchange, Answer)>, Skip> {
        let (method, params, links, input_schema, delivery) = match outgoing {
            Outgoing::Call(planned @ PlannedCall { tool, links, .. }, delivery) => {
                ("tools/call", planned.params(), &links[..], tool.input_schema(), delivery)
            }
            Outgoing::Fetch { method, params, links, .. } => {
                (method, params.clone(), links, &Value::Null, Delivery::Once)
            }
        };
        let request = Request { method, params: &params, input_schema };
        let mut delivered = match (place, &mut self.places.real, &mut self.places.sandbox) {
            (Place::Real, Some(server), _) => {
                let delivered = delivery::for_real(server, request, delivery, patience).await?;
                // The recorder learns a port only by seeing a connection to it refused.
                let was_deaf = self
                    .places
                    .recorder
                    .as_ref()
                    .is_some_and(|own| own.stand_in.open_refused_ports());
                let is_repeatable = !matches!(outgoing, Outgoing::Call(own, _) if policy::objection(own.tool, false).is_some());
                if was_deaf && is_repeatable {
                    delivery::for_real(server, request, delivery, patience).await?
                } else {
                    delivered
                }
            }
            (Place::Sandbox, _, Some(copy)) => delivery::inside(copy, request, delivery).await?,
            _ => return Err(NO_SANDBOX),
        };
        if self.tally.hangs_in_a_row > 0 && self.places.is_at_a_url {
            // It may have waited behind the call that hangs.
            delivered.latency = None;
        }
        let file = links.iter().find(|link| link.is_file).map(|link| plain(&link.value));
        let asked = result::Request {
            name: outgoing.name(),
            arguments: &params["arguments"],
            file: file.as_deref(),
        };
        let read = |mut exchange: Exchange| {
            let (answer, is_truncated) = self.read(&mut exchange, asked);
            (Exchange { is_truncated, links: links.to_vec(), ..exchange }, answer)
        };
        Ok(delivered.exchanges(request).into_iter().map(read).collect())
    }

    /// Reads a response, and cuts it down only if the record has no room for it. True if it did.
    fn read(&mut self, exchange: &mut Exchange, asked: result::Request) -> (Answer, bool) {
        let room = |kept| match () {
            () if self.policy.is_typed => usize::MAX,
            () if kept < KEPT_BYTES => RESULT_BYTES,
            () => EXCERPT_BYTES,
        };
        let (max_bytes, max_media) =
            (room(self.tally.kept_bytes), room(self.tally.kept_media_bytes));
        let answer = result::read_exchange(exchange, asked, max_bytes, self.policy.secrets);
        self.tally.kept_bytes += answer.text.len() + answer.size.structured_bytes.min(max_bytes);
        let Ok(whole) = &mut exchange.response else { return (answer, false) };
        let media = result::media_bytes(whole);
        if media <= max_media && !answer.is_excerpt {
            self.tally.kept_media_bytes += media;
            return (answer, false);
        }
        result::cut_down(whole, &answer, max_bytes, self.policy.secrets);
        (answer, true)
    }
}

/// `kept`, with the tries of `other` beside its own.
fn merge(mut kept: Call, other: Call) -> Call {
    kept.other_tries.extend(other.other_tries.into_iter().chain([other.exchange]));
    kept
}

fn is_rate_limited(exchange: &Exchange, answer: &Answer) -> bool {
    answer.cause == Some(Cause::RateLimit)
        || exchange.response.as_ref().err().and_then(http_status) == Some(429)
}

/// The status of a response that held no JSON-RPC.
fn http_status(failure: &Failure) -> Option<u16> {
    if let Failure::Http(answer) = failure { Some(answer.status) } else { None }
}
