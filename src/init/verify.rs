//! Verification: builds a project and tries ways to start its server, until one can be audited.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};

use super::project::Project;
use super::setup::Setup;
use super::workspace::Workspace;
use super::{InitOptions, hints, scenarios, variables};
use crate::gather::ServerSpec;
use crate::gather::auth::Auth;
use crate::gather::launch::{Background, describe_failure};
use crate::gather::target::Target;
use crate::model::config::SandboxMode;
use crate::model::evidence::{Evidence, Failure};
use crate::pipeline;
use crate::pipeline::server::{examine, listing_failure};
use crate::util::secrets::is_secret_name;
use crate::util::text::{code, plural, regex, some_of};

const MAX_COMMANDS: usize = 3;
/// A server may ask for its variables one at a time.
const MAX_RETRIES: usize = 8;

/// A client that retries a backend which is not there can take minutes for each call.
const LONGEST_AUDIT: Duration = Duration::from_secs(30);

/// Why a try gave nothing to audit.
struct Miss {
    error: anyhow::Error,
    /// What the server wrote.
    output: String,
    kind: MissKind,
}

#[derive(PartialEq)]
enum MissKind {
    /// It runs, and does not answer.
    Silent,
    /// It answers, and lists nothing.
    Empty,
    Other,
}

/// The setup to write for `project`, or what is missing.
pub async fn find_setup(
    project: &Project,
    first: Setup,
    workspace: &mut Workspace,
    args: &InitOptions,
) -> Result<Setup> {
    let commands = match &args.target {
        Some(target) => std::slice::from_ref(target),
        None => &project.recipe.commands[..],
    };
    if args.no_verify {
        return Ok(Setup { target: commands.first().cloned().unwrap_or_default(), ..first });
    }
    if let Some(script) = &first.build {
        workspace.build(project, script).await?;
    }
    let verifier = Verifier { project, workspace, args };
    if first.existing.is_some() {
        verifier.attempt(&first).await.map_err(|miss| miss.error)?;
        return verifier.conclude(first).await;
    }
    if commands.is_empty() {
        bail!("none of its programs is known to be the server, so none was run");
    }
    let mut errors = Vec::new();
    for command in commands.iter().take(MAX_COMMANDS) {
        match verifier.explore(Setup { target: command.clone(), ..first.clone() }).await {
            Ok(setup) => return verifier.conclude(setup).await,
            Err(miss) => errors.push(format!("{}: {:#}", code(command), miss.error)),
        }
    }
    bail!("no way to start it was found\n{}", errors.join("\n"))
}

struct Verifier<'a> {
    project: &'a Project,
    workspace: &'a Workspace,
    args: &'a InitOptions,
}

impl Verifier<'_> {
    fn spec(&self, setup: &Setup) -> Result<ServerSpec> {
        let mut spec =
            setup.spec(self.workspace, &self.workspace.folder_of(self.project), self.args)?;
        spec.typed = self.workspace.restore(&spec.typed);
        Ok(spec)
    }

    async fn examine(&self, spec: &ServerSpec) -> Result<Evidence> {
        examine(spec, &Auth::default(), self.args.indicator).await
    }

    /// Tries a command as it is, then with the arguments that its help names, then over HTTP.
    async fn explore(&self, mut setup: Setup) -> Result<Setup, Miss> {
        let Err(miss) = self.with_variables(&mut setup).await else { return Ok(setup) };
        if miss.kind == MissKind::Empty || setup.start.is_some() {
            return Err(miss);
        }
        let help = self.help(&setup).await + "\n" + &miss.output;
        for arguments in hints::arguments(&help).iter().take(MAX_COMMANDS) {
            let mut other =
                Setup { target: format!("{} {arguments}", setup.target), ..setup.clone() };
            if self.with_variables(&mut other).await.is_ok() {
                return Ok(other);
            }
        }
        let port =
            hints::port_in_output(&miss.output).or_else(|| hints::port_in_code(&self.project.code));
        let Some(port) = port.filter(|_| miss.kind == MissKind::Silent) else { return Err(miss) };
        let mut first_miss = None;
        for url in hints::urls(port, &miss.output) {
            let other = Setup { target: url, start: Some(setup.target.clone()), ..setup.clone() };
            match self.attempt(&other).await {
                Ok(()) => return Ok(other),
                Err(miss) if miss.kind == MissKind::Silent => break,
                Err(miss) => _ = first_miss.get_or_insert(miss),
            }
        }
        Err(first_miss.unwrap_or(miss))
    }

    /// Tries again with the variables that the error names, then with those that the project
    /// documents, and then with those that its code reads.
    async fn with_variables(&self, setup: &mut Setup) -> Result<(), Miss> {
        let (mut retries, given) = (0, setup.env.clone());
        loop {
            let Err(mut miss) = self.attempt(setup).await else {
                self.drop_needless(setup, &given).await;
                return Ok(());
            };
            // A usage text is answered with other arguments, and a missing module with none.
            let may_guess = miss.kind == MissKind::Empty || !is_plainly_no_variable(&miss.output);
            let is_new = miss.kind != MissKind::Silent
                && (setup.stand_in_for(variables::named_in(&miss.output, self.project))
                    || may_guess
                        && (setup.stand_in_for(variables::documented(self.project))
                            || setup.stand_in_for(variables::read_by_code(self.project))));
            retries += 1;
            if retries > MAX_RETRIES || !is_new {
                // It may check its credentials as it starts, which the stand-in lets it do.
                if miss.kind != MissKind::Silent
                    && let Some(sandboxed) = self.in_sandbox(setup).await
                {
                    *setup = sandboxed;
                    return Ok(());
                }

                if !setup.env.is_empty() {
                    let names = some_of(setup.env.keys(), 8);
                    miss.error = anyhow!(
                        "{:#}. It was given {names}. If one must be real, set it and pass --env NAME",
                        miss.error
                    );
                }
                return Err(miss);
            }
        }
    }

    /// The setup that runs a server without credentials only in the sandbox, if the server starts there.
    async fn in_sandbox(&self, setup: &Setup) -> Option<Setup> {
        let mut credentials = variables::documented(self.project);
        credentials.retain(|name| is_secret_name(name));
        let sandboxed =
            setup.sandboxed(credentials).filter(|_| self.args.sandbox != Some(SandboxMode::Off))?;
        let mut spec = self.spec(&sandboxed).ok()?;
        (spec.options.probes, spec.options.sandbox.mode) = (false, SandboxMode::Only);
        miss_in(&self.examine(&spec).await.ok()?).is_none().then_some(sandboxed)
    }

    /// Takes back each stand-in that the server does as well without. One for an optional address
    /// would lead a real credential nowhere.
    async fn drop_needless(&self, setup: &mut Setup, given: &BTreeMap<String, String>) {
        let guessed: Vec<_> =
            setup.env.keys().filter(|name| !given.contains_key(*name)).cloned().collect();
        if guessed.len() < 2 {
            return;
        }
        let Some(tools) = self.tool_count(setup).await else { return };
        for name in guessed.iter().take(MAX_RETRIES) {
            let mut other = setup.clone();
            other.env.remove(name);
            if self.tool_count(&other).await >= Some(tools) {
                *setup = other;
            }
        }
    }

    /// `None` unless the server starts and lists something.
    async fn tool_count(&self, setup: &Setup) -> Option<usize> {
        let mut spec = self.spec(setup).ok()?;
        spec.options.probes = false;
        let evidence = self.examine(&spec).await.ok()?;
        miss_in(&evidence).is_none().then_some(evidence.catalog.tools.len())
    }

    async fn attempt(&self, setup: &Setup) -> Result<(), Miss> {
        let other = |error| Miss { error, output: String::new(), kind: MissKind::Other };
        let mut spec = self.spec(setup).map_err(other)?;
        spec.options.probes = false;
        let secrets = spec.secrets();
        let given = Some(some_of(setup.env.keys(), 4)).filter(|_| !setup.env.is_empty());
        let given = given.map(|names| format!(" with {names}")).unwrap_or_default();
        log::info!("mcpcheck: trying {}{given}", code(&secrets.redact_all(&spec.typed)));
        miss_in(&self.examine(&spec).await.map_err(other)?).map_or(Ok(()), Err)
    }

    /// What the command prints for `--help`.
    async fn help(&self, setup: &Setup) -> String {
        let Ok(spec) = self.spec(setup) else { return String::new() };
        let Ok(spec) = spec.confined().await else { return String::new() };
        let Target::Command(command) = &spec.target else { return String::new() };
        let mut launch = spec.launch(command);
        launch.command.push("--help".into());
        launch.cwd = self.workspace.folder_of(self.project);
        let Ok(mut process) = Background::spawn(&launch) else { return String::new() };
        process.exit_within(self.args.startup_timeout.min(Duration::from_secs(10))).await;
        let help = process.output();
        process.stop().await;
        help
    }

    /// Audits the server in full, as the workflow will, and says what came of it.
    async fn conclude(&self, setup: Setup) -> Result<Setup> {
        let mut setup = self.in_sandbox(&setup).await.unwrap_or(setup);
        let mut spec = self.spec(&setup)?;
        let deadline = tokio::time::Instant::now() + self.args.startup_timeout + LONGEST_AUDIT;
        spec.options.stop.deadline.get_or_insert(deadline);
        let evidence = self.examine(&spec).await?;
        let was_cut_short = evidence.stopped.is_some();
        if let Some(miss) = miss_in(&evidence) {
            return Err(miss.error);
        }
        let config = setup.existing.clone().unwrap_or_default();
        if self.args.scenarios {
            let all = scenarios::of(&evidence, &config);
            log::info!("mcpcheck: {} to save", plural(all.len(), "scenario"));
            setup.scenarios = all.iter().map(|text| format!("\n{text}")).collect();
        }
        let report =
            pipeline::run(evidence, pipeline::Options { config, ..Default::default() }).report;
        log::info!(
            "{} works: {}, {}, {}",
            code(&report.target),
            plural(report.tool_count, "tool"),
            report.badge,
            crate::show::tally(&report.findings)
        );
        if report.coverage.is_some_and(|coverage| coverage.exercised == 0) {
            log::info!(
                "  No tool ran, so the gate will see changed definitions, but not a tool that stops working.",
            );
        }
        if was_cut_short {
            log::info!(
                "  Its calls are slow, so not all were made. The grade of a whole audit may differ.",
            );
        }
        let real = setup.secrets();
        let stand_ins =
            setup.env.iter().filter(|(name, value)| *value == variables::stand_in(name));
        let stand_ins: Vec<_> = stand_ins.map(|(name, _)| name).collect();
        let mut optional = variables::documented(self.project);
        optional.retain(|name| {
            is_secret_name(name) && !setup.env.contains_key(name) && !real.contains(name)
        });
        if !stand_ins.is_empty() {
            let effect = if setup.is_sandboxed {
                "and runs it only in the sandbox"
            } else {
                "so calls to its service will fail"
            };
            log::info!(
                "  It needs {}. The config gives stand-ins, {effect}.",
                some_of(stand_ins, 12)
            );
        }
        if !optional.is_empty() {
            log::info!("  It starts without {}, which its calls may need.", some_of(optional, 6));
        }
        if !real.is_empty() {
            log::info!(
                "  Add {} to the repository's secrets. A fork's pull request does not get them.",
                some_of(real, 12)
            );
        }
        Ok(setup)
    }
}

fn is_plainly_no_variable(output: &str) -> bool {
    regex!(r"(?ima)^\W*(usage|commands):|No module named|Cannot find (module|package)|SyntaxError")
        .is_match(output)
}

fn miss_in(evidence: &Evidence) -> Option<Miss> {
    let Some(failure) = listing_failure(evidence) else {
        let error = anyhow!("it starts, but lists no tools, prompts or resources");
        let miss = Miss { error, output: String::new(), kind: MissKind::Empty };
        return evidence.catalog.is_empty().then_some(miss);
    };
    let noise = evidence.live.incidents.iter().map(|incident| incident.sample.clone());
    let is_silent = matches!(failure, Failure::Timeout { .. });
    Some(Miss {
        error: describe_failure(failure, &evidence.secrets),
        output: noise.chain([failure.output()]).collect::<Vec<_>>().join("\n"),
        kind: if is_silent { MissKind::Silent } else { MissKind::Other },
    })
}
