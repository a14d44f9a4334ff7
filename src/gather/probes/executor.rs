//! Sends every request of the probes. It applies the guard and the caps, waits out rate limits, and
//! finds out which call a crash or a hang belongs to.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::safety::{self, Writes};
use super::{Settings, plain_files, retry};
use crate::gather::server::Server;
use crate::gather::session::Request;
use crate::model::answer::{Answer, Verdict, signs};
use crate::model::catalog::Tool;
use crate::model::evidence::{Call, Failure, Link, Probes, Purpose, Transport, plain};
use crate::util::secrets::Secrets;
use crate::util::text::regex;

/// Why a request was not made.
pub type Skip = &'static str;

const BUSY: Skip = "the server may still have been busy with an earlier call";
const LOST: Skip = "the server did not come back after a crash";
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
pub struct Order<'a> {
    pub tool: &'a Tool,
    pub purpose: Purpose,
    pub arguments: Value,
    pub links: Vec<Link>,
}

impl<'a> Order<'a> {
    pub fn new(tool: &'a Tool, purpose: Purpose, arguments: Value) -> Self {
        Self { tool, purpose, arguments, links: Vec::new() }
    }

    fn params(&self) -> Value {
        json!({"name": self.tool.name(), "arguments": self.arguments})
    }
}

#[derive(Default)]
struct Tally {
    calls: HashMap<String, usize>,
    total: usize,
    kept_bytes: usize,
    second_tries: usize,
    hangs_in_a_row: usize,
    paused: Duration,
    retries: retry::Retries,
}

pub struct Executor<'a> {
    server: &'a mut Server,
    settings: &'a Settings,
    secrets: &'a Secrets,
    pub tools: &'a [Tool],
    pub record: &'a mut Probes,
    tally: Tally,
}

impl<'a> Executor<'a> {
    pub fn new(
        server: &'a mut Server,
        settings: &'a Settings,
        secrets: &'a Secrets,
        tools: &'a [Tool],
        record: &'a mut Probes,
    ) -> Self {
        Self { server, settings, secrets, tools, record, tally: Tally::default() }
    }

    /// Why the guard forbids calls of `tool`: those that the user wrote, or else those of mcpcheck.
    pub fn objection(&self, tool: &Tool, is_given: bool) -> Option<Skip> {
        // The server picks which of two namesakes runs, and it may be the one that writes.
        let first = self.tools.partition_point(|other| other.name() < tool.name());
        let has_namesake =
            self.tools.get(first + 1).is_some_and(|other| other.name() == tool.name());
        safety::objection(tool, self.may_write(is_given))
            .or(has_namesake.then_some("another tool has the same name"))
    }

    fn may_write(&self, is_given: bool) -> bool {
        self.settings.writes == Writes::All || self.settings.writes == Writes::Listed && is_given
    }

    fn admit(&mut self, order: &Order, calls: usize) -> Result<(), Skip> {
        let is_given = order.purpose.is_given() || self.settings.only.is_some();
        let is_unsafe = |link: &Link| {
            let text = plain(&link.value);
            safety::names_real_host(&link.value)
                || !safety::is_inert(&text)
                || !self.secrets.find(&text).is_empty()
                || link.is_file && link.from.is_none() && !plain_files::is_plain(&text)
        };
        // Whatever the flags allow, only the config may send real values to a tool that writes.
        let may_write = self.may_write(is_given) && (is_given || order.purpose.edition() == 1);
        let objection = self
            .objection(order.tool, is_given)
            .or_else(|| safety::objection(order.tool, may_write))
            .or_else(|| {
                let demanded = self.demanded(order);
                safety::objection_to(order.tool, &order.arguments, &demanded, may_write)
                    .filter(|_| !is_given)
            })
            .or(order
                .links
                .iter()
                .any(is_unsafe)
                .then_some("a value from a result was not safe to send"));
        match objection {
            Some(reason) => Err(reason),
            None if is_given => Ok(()),
            None => self.spend(order.tool.name(), calls),
        }
    }

    /// The optional parameters that an error of the tool has asked for.
    fn demanded<'o>(&'o self, order: &'o Order) -> Vec<&'o str> {
        let earlier = self.record.calls.iter().filter(|call| call.tool == order.tool.name());
        let purposes = earlier.map(|call| &call.purpose).chain([&order.purpose]);
        let completed = purposes.filter_map(|purpose| match purpose {
            Purpose::Completed { parameter, .. } => Some(parameter.as_str()),
            _ => None,
        });
        completed.collect()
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
    pub async fn call(&mut self, order: Order<'_>) -> Result<usize, Skip> {
        let mut call = self.send(&order).await?;
        let is_repeatable = safety::objection(order.tool, false).is_none();
        match call.answer.verdict {
            Verdict::Crashed if is_repeatable => call = self.confirm_crash(&order, call).await,
            Verdict::Hung => call = self.confirm_hang(&order, call, is_repeatable).await?,
            _ => {
                self.tally.hangs_in_a_row = 0;
                if is_repeatable && self.settings.only.is_none() {
                    call = self.confirm_failure(&order, call).await;
                }
            }
        }
        Ok(self.keep(call))
    }

    fn keep(&mut self, call: Call) -> usize {
        self.record.calls.push(call);
        self.record.calls.len() - 1
    }

    /// Repeats a call whose failure may pass, so that one bad moment of a backend is no regression.
    async fn confirm_failure(&mut self, order: &Order<'_>, first: Call) -> Call {
        let pauses = self.tally.retries.pauses_for(&first);
        for pause in pauses {
            tokio::time::sleep(*pause).await;
            match self.send(order).await {
                Ok(again) if retry::has_passed(&first, &again) => return again,
                Ok(again) if again.answer.is_error() => {}
                _ => break,
            }
        }
        if !pauses.is_empty() {
            self.tally.retries.note_lasting(&first);
        }
        first
    }

    /// Repeats a call that the server died in. If it lives, an earlier call killed it late.
    async fn confirm_crash(&mut self, order: &Order<'_>, first: Call) -> Call {
        let Ok(second) = self.send(order).await else { return first };
        if second.answer.verdict != Verdict::Crashed
            && matches!(first.outcome, Err(Failure::Exited { .. }))
        {
            match self.record.calls.last_mut() {
                Some(previous) => previous.exit_after = first.outcome.err(),
                None => return first,
            }
        }
        second
    }

    async fn confirm_hang(
        &mut self,
        order: &Order<'_>,
        first: Call,
        is_repeatable: bool,
    ) -> Result<Call, Skip> {
        self.tally.hangs_in_a_row += 1;
        // A server at a URL cannot be started again, so the earlier hang may be holding this call up.
        if self.server.connector.transport != Transport::Stdio
            && self.tally.hangs_in_a_row > 1
            && !order.purpose.is_experiment()
        {
            return Err(if self.tally.hangs_in_a_row > 2 { self.halt(BUSY) } else { BUSY });
        } else if self.tally.hangs_in_a_row >= HANGS_IN_A_ROW {
            self.halt(SILENT);
        }
        let is_plain =
            order.purpose.is_valid() && !order.purpose.is_experiment() && !first.reported_progress;
        if !is_repeatable || !is_plain || self.tally.second_tries >= SECOND_TRIES {
            return Ok(first);
        }
        self.tally.second_tries += 1;
        // Kept meanwhile, in case the run is stopped during the second try.
        self.keep(first);
        let second = self.send(order).await;
        let first = self.record.calls.pop().ok_or(LOST)?;
        Ok(match second {
            Ok(second) if second.answer.verdict == Verdict::Hung => {
                Call { hung_twice: true, ..first }
            }
            Ok(second) => Call { latency: first.latency, ..second },
            Err(_) => first,
        })
    }

    async fn send(&mut self, order: &Order<'_>) -> Result<Call, Skip> {
        let params = order.params();
        let request = Request {
            method: "tools/call",
            params: &params,
            input_schema: order.tool.input_schema(),
        };
        let mut pauses = PAUSES.into_iter();
        loop {
            self.admit(order, 1)?;
            let session = self.server.session().await.ok_or(LOST)?;
            let (started, waited) = (Instant::now(), session.backoff.waited());
            let outcome = session.ask(request).await;
            let (reported_progress, log) = (session.saw_progress, std::mem::take(&mut session.log));
            let is_in_line =
                self.tally.hangs_in_a_row > 0 && session.transport() != Transport::Stdio;
            let latency = (!is_in_line)
                .then(|| started.elapsed().saturating_sub(session.backoff.waited() - waited));
            let call = Call { latency, reported_progress, log, ..self.read(order, outcome).await };
            if matches!(&call.outcome, Err(Failure::Http(answer)) if matches!(answer.status, 401 | 403))
            {
                return Err("the server asked for credentials");
            } else if !is_rate_limited(&call.outcome, &call.answer) {
                return Ok(call);
            } else if is_http_limit(&call.outcome) || !self.pause(pauses.next(), &call.answer).await
            {
                return Err(self.halt(RATE_LIMITED));
            }
        }
    }

    /// Waits as long as the server asks, or else `usual` seconds. False if that is too long.
    async fn pause(&mut self, usual: Option<u64>, answer: &Answer) -> bool {
        let asked =
            regex!(r"(?i)(?:retry.?after|again in|wait)\W{0,3}(\d{1,6}) ?(s\b|sec|[^\w ]|$)")
                .captures(&answer.text);
        let asked = asked.and_then(|groups| groups[1].parse().ok());
        let Some(pause) = usual.map(|usual| Duration::from_secs(usual.max(asked.unwrap_or(0))))
        else {
            return false;
        };
        self.tally.paused += pause;
        if self.tally.paused <= LONGEST_PAUSES {
            tokio::time::sleep(pause).await;
        }
        self.tally.paused <= LONGEST_PAUSES
    }

    async fn read(&mut self, order: &Order<'_>, mut outcome: Result<Value, Failure>) -> Call {
        let mut answer = self.answer(&mut outcome, (order.tool.name(), &order.arguments)).await;
        // A file may itself read like an error. The server's own would name the file or an exception.
        let is_content = |file: &Link| {
            !answer.text.contains(&plain(&file.value))
                && !signs::is_exception(&answer.text, &order.arguments)
                && !signs::is_not_found(&answer.text)
        };
        if answer.verdict == Verdict::Disguised
            && order.links.iter().find(|link| link.is_file).is_some_and(is_content)
        {
            answer.verdict = Verdict::Worked;
        }
        Call {
            tool: order.tool.name().to_owned(),
            purpose: order.purpose.clone(),
            arguments: order.arguments.clone(),
            links: order.links.clone(),
            outcome,
            answer,
            latency: None,
            reported_progress: false,
            hung_twice: false,
            log: Vec::new(),
            exit_after: None,
        }
    }

    async fn answer(
        &mut self,
        outcome: &mut Result<Value, Failure>,
        sent: (&str, &Value),
    ) -> Answer {
        let room = match self.settings.only {
            Some(_) => usize::MAX,
            None if self.tally.kept_bytes < KEPT_BYTES => RESULT_BYTES,
            None => EXCERPT_BYTES,
        };
        let answer = Answer::read(outcome, sent, room, self.secrets);
        let structured = outcome.as_ref().ok().and_then(|result| result.get("structuredContent"));
        self.tally.kept_bytes +=
            answer.text.len() + structured.map_or(0, |own| own.to_string().len());
        self.server.recover(outcome.as_ref().err()).await;
        answer
    }

    /// Makes a call twice at once, and gives the index of the one that fared worse.
    pub async fn call_twice(&mut self, order: Order<'_>) -> Result<usize, Skip> {
        self.admit(&order, 2)?;
        let params = order.params();
        let request = Request {
            method: "tools/call",
            params: &params,
            input_schema: order.tool.input_schema(),
        };
        let [first, second] = self.server.session().await.ok_or(LOST)?.ask_twice(request).await;
        let (first, second) = (self.read(&order, first).await, self.read(&order, second).await);
        if [&first, &second].iter().any(|call| is_rate_limited(&call.outcome, &call.answer)) {
            return Err(RATE_LIMITED);
        }
        Ok(self.keep(if first.answer.worked() { second } else { first }))
    }

    /// Makes a call that usually takes `latency`, and cancels it if it is not answered at once.
    pub async fn call_and_cancel(
        &mut self,
        order: Order<'_>,
        latency: Duration,
    ) -> Result<usize, Skip> {
        self.admit(&order, 1)?;
        let params = order.params();
        let request = Request {
            method: "tools/call",
            params: &params,
            input_schema: order.tool.input_schema(),
        };
        let session = self.server.session().await.ok_or(LOST)?;
        // Some servers die only when the cancelled work ends.
        let rest = latency.min(Duration::from_secs(2)) + Duration::from_millis(100);
        let mut fate = session.ask_and_cancel(request, Duration::from_millis(40), rest).await;
        if matches!(fate, Some(Ok(()))) {
            let alive = session.request("tools/list", json!({})).await.err();
            fate = alive
                .filter(|failure| matches!(failure, Failure::Exited { .. } | Failure::Network(_)))
                .map(Err);
        }
        let failure =
            fate.and_then(Result::err).unwrap_or(Failure::Unusable("it was cancelled".into()));
        let call = self.read(&order, Err(failure)).await;
        Ok(self.keep(call))
    }

    /// Reads a resource, gets a prompt or asks for completions, none of which changes anything.
    pub async fn request(
        &mut self,
        method: &'static str,
        name: &str,
        params: &Value,
    ) -> Result<(Result<Value, Failure>, Answer), Skip> {
        let values =
            signs::sent_texts(&params["arguments"]).into_iter().chain(params["uri"].as_str());
        let is_safe = |text: &str| safety::is_inert(text) && !safety::names_real_host(&text.into());
        if self.settings.only.is_none() && !values.into_iter().all(is_safe) {
            return Err("it names a host or a private file");
        }
        self.spend(&format!("{method} {name}"), 1)?;
        let session = self.server.session().await.ok_or(LOST)?;
        let mut outcome = session.ask(Request { method, params, input_schema: &Value::Null }).await;
        let answer = self.answer(&mut outcome, (name, &params["arguments"])).await;
        if is_rate_limited(&outcome, &answer) {
            return Err(self.halt(RATE_LIMITED));
        }
        Ok((outcome, answer))
    }
}

fn is_rate_limited(outcome: &Result<Value, Failure>, answer: &Answer) -> bool {
    is_http_limit(outcome) || answer.is_error() && signs::is_rate_limit(&answer.text)
}

/// The session has already waited for such a limit as long as it may.
fn is_http_limit(outcome: &Result<Value, Failure>) -> bool {
    matches!(outcome, Err(Failure::Http(http)) if http.status == 429)
}
