//! Audits the configured servers concurrently. Only each one's report is kept, to bound memory.

use std::collections::HashSet;
use std::sync::Arc;

use tokio::task::JoinSet;

use super::pins::Pins;
use super::report::{Checked, Status};
use crate::classify::threat::{deobfuscate, steering};
use crate::gather::client_config::Configured;
use crate::gather::target::{self, Target};
use crate::gather::{self, Options, Progress, ServerSpec, Step};
use crate::judge::facts::threats::{self, Owner};
use crate::judge::{Audit, rules};
use crate::model::catalog::Catalog;
use crate::model::client_entry::{Offer, Order, Setup};
use crate::model::evidence::{Evidence, Failure};
use crate::model::finding::Location;
use crate::pipeline::{self, Outcome};
use crate::util::text::clip;

pub struct Plan {
    /// The timeouts, and whether to call tools.
    pub options: Options,
    pub jobs: usize,
    pub starts_servers: bool,
    pub pins: Option<Pins>,
    pub keeps_listings: bool,
    pub progress: Progress,
}

/// Each server's result in the order given, with its listing if the plan keeps those.
pub async fn check(servers: Vec<Configured>, plan: Plan) -> Vec<(Checked, Option<Catalog>)> {
    let (total, plan) = (servers.len(), Arc::new(plan));
    let (mut waiting, mut running, mut done) =
        (servers.into_iter().enumerate(), JoinSet::new(), Vec::new());
    loop {
        while running.len() < plan.jobs
            && let Some((index, server)) = waiting.next()
        {
            let plan = plan.clone();
            running.spawn(async move { (index, check_one(server, plan).await) });
        }
        (plan.progress)(Step::Fleet { done: done.len(), total });
        match running.join_next().await {
            Some(Ok(result)) => done.push(result),
            Some(Err(error)) => std::panic::resume_unwind(error.into_panic()),
            None => break,
        }
    }
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}

/// The server of an entry, as its client would run it.
pub fn spec_of(setup: &Setup, options: &Options) -> ServerSpec {
    let (env, headers, cwd) = (setup.env.clone(), setup.headers.clone(), Some(setup.cwd.clone()));
    let options = Options { env, headers, cwd, inherits: setup.app.inherits(), ..options.clone() };
    let (target, typed) = match &setup.url {
        Some(url) => (Target::Url(url.clone()), url.to_string()),
        None => (Target::Command(setup.command.clone()), target::quote(&setup.command)),
    };
    ServerSpec::new(target, typed, options)
}

fn reason_not_to_start(server: &Configured, plan: &Plan) -> Option<String> {
    let setup = &server.setup;
    Some(match &setup.obstacle {
        _ if setup.is_disabled => server.why_off.clone().unwrap_or("it is disabled".into()),
        _ if server.is_about_file || setup.flaws.iter().any(|flaw| flaw.is_fatal) => {
            "its entry must be fixed first".into()
        }
        Some(obstacle) => obstacle.clone(),
        None if !plan.starts_servers => "only the entries were to be checked".into(),
        None if server.is_untrusted => {
            "its config came with this folder; if you trust it, name it with --config".into()
        }
        None => return None,
    })
}

async fn check_one(server: Configured, plan: Arc<Plan>) -> (Checked, Option<Catalog>) {
    let setup = &server.setup;
    let spec = spec_of(setup, &plan.options);
    let secrets = spec.secrets();
    let mut evidence = Evidence { secrets: secrets.clone(), ..Evidence::default() };
    let name = setup.name.clone();
    let say = move |step: &str| log::debug!("{name}: {}", secrets.redact_all(step));
    let each_step = say.clone();
    let progress: Progress = Arc::new(move |step| each_step(&step.to_string()));
    let mut not_started = reason_not_to_start(&server, &plan);
    match &not_started {
        Some(reason) => say(&format!("not started: {reason}")),
        None => {
            say(&spec.label());
            let unusable = |error| Some(Failure::Unusable(format!("{error:#}")));
            match gather::gather(&spec, &progress).await {
                Ok(gathered) => evidence = gathered,
                Err(error) => evidence.live.connect_failure = unusable(error),
            }
            if let Some(failure) = &evidence.live.connect_failure {
                say(&format!("{}\n{}", failure.summary(), failure.output()));
            }
        }
    }
    let wants_login = |failure: &mut Failure| matches!(failure, Failure::Http(answer) if answer.status == 401 && answer.offers_oauth);
    if !spec.options.has_credentials()
        && evidence.live.connect_failure.take_if(wants_login).is_some()
    {
        evidence = Evidence { secrets: evidence.secrets, ..Evidence::default() };
        not_started = Some("it is up, and asks for the OAuth sign-in that the client holds; to audit it, run `mcpcheck URL --login`".into());
    }
    let judged =
        tokio::task::spawn_blocking(move || judge(server, evidence, not_started, &plan)).await;
    judged.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}

fn judge(
    server: Configured,
    mut evidence: Evidence,
    not_started: Option<String>,
    plan: &Plan,
) -> (Checked, Option<Catalog>) {
    let setup = &server.setup;
    let listing = (not_started.is_none() && evidence.has_listing())
        .then(|| evidence.catalog.redacted(&evidence.secrets));
    let pins = plan.pins.as_ref().zip(listing.as_ref());
    evidence.pinned = pins.map(|(pins, listing)| pins.closest(&setup.name, listing));
    evidence.setup = Some(setup.clone());
    let Outcome { report, audit, entry_findings: mut own, .. } =
        pipeline::run(evidence, Default::default());
    // Nothing is broken by a server that is off, but its secret is in the file all the same.
    own.retain(|finding| !setup.is_disabled || finding.id == rules::PLAINTEXT_SECRET.id);
    let config = config_name(&server);
    for finding in &mut own {
        let line = server.line(finding.pointer.as_deref().unwrap_or_default());
        finding.location = Some(Location { file: config.clone(), line });
    }
    let json = listing.as_ref().and_then(|listing| serde_json::to_string(listing).ok());
    let report = not_started.is_none().then_some(report);
    let mut checked = Checked {
        name: audit.evidence.secrets.redact(&setup.name),
        client: setup.app,
        config,
        line: server.line(""),
        status: if setup.is_disabled { Status::Disabled } else { Status::Healthy },
        not_started,
        is_off_elsewhere: server.why_off.is_some(),
        findings: Vec::new(),
        report: None,
        offer: offer(&audit, setup),
        digest: json.map(|json| crate::util::hash::digest(&[&json])).unwrap_or_default(),
    };
    checked.add(own.into_iter().chain(report.iter().flat_map(|report| report.findings.clone())));
    (Checked { report, ..checked }, listing.filter(|_| plan.keeps_listings))
}

/// A config's path as it was given; one that was found in the working directory, relative to it.
fn config_name(server: &Configured) -> String {
    let relative =
        std::env::current_dir().ok().and_then(|here| server.path.strip_prefix(here).ok());
    relative.filter(|_| server.is_found_here).unwrap_or(&server.path).display().to_string()
}

fn offer(audit: &Audit, setup: &Setup) -> Offer {
    let (catalog, secrets) = (&audit.evidence.catalog, &audit.evidence.secrets);
    let is_offered = |name: &String| {
        setup.included_tools.as_ref().is_none_or(|included| included.contains(name))
            && !setup.excluded_tools.contains(name)
    };
    let tools = catalog
        .tools
        .iter()
        .zip(&audit.tokens)
        .map(|(tool, tokens)| (secrets.redact(tool.name()), *tokens));
    let listed: HashSet<_> = catalog.tools.iter().map(|tool| tool.name().to_lowercase()).collect();
    let mut orders = Vec::<Order>::new();
    for text in threats::texts(&audit.evidence, &[]).iter().filter(|text| text.text.contains(' ')) {
        let own =
            if let Owner::Tool(index) = text.owner { Some(&catalog.tools[index]) } else { None };
        for reading in deobfuscate::readings(text.text) {
            for (about, sentence) in
                steering::foreign_orders(&reading.text, &steering::Scope::new(own, &listed))
            {
                let from = own.map(|tool| secrets.redact(tool.name()));
                if orders.len() < 200
                    && !orders.iter().any(|known| known.from == from && known.about == about)
                {
                    orders.push(Order {
                        from,
                        about: secrets.redact(about),
                        passage: clip(&secrets.redact_all(sentence), 200),
                    });
                }
            }
        }
    }
    Offer { tools: tools.filter(|(name, _)| is_offered(name)).collect(), orders }
}
