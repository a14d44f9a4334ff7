//! Builds a project and tries ways to start its server, until one can be audited.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};

use super::project::Project;
use super::setup::Setup;
use super::workspace::Workspace;
use super::{Args, hints, variables};
use crate::cli::base::describe;
use crate::cli::commands::audit::examine_stage;
use crate::cli::console;
use crate::gather::job::Job;
use crate::gather::stage::Stage;
use crate::gather::target::Target;
use crate::gather::transport::stdio::Launch;
use crate::model::catalog::List;
use crate::model::evidence::{Evidence, Failure};
use crate::pipeline;
use crate::util::secrets::is_secret_name;
use crate::util::text::{code, plural, regex, some_of};

const MOST_COMMANDS: usize = 3;
/// A server may ask for its variables one at a time.
const MOST_RETRIES: usize = 8;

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
pub async fn settle(
    project: &Project,
    first: Setup,
    workspace: &mut Workspace,
    args: &Args,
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
    let trial = Trial { project, workspace, args };
    if first.existing.is_some() {
        trial.attempt(&first).await.map_err(|miss| miss.error)?;
        return trial.conclude(first).await;
    }
    if commands.is_empty() {
        bail!("none of its programs is known to be the server, so none was run");
    }
    let mut errors = Vec::new();
    for command in commands.iter().take(MOST_COMMANDS) {
        match trial.explore(Setup { target: command.clone(), ..first.clone() }).await {
            Ok(setup) => return trial.conclude(setup).await,
            Err(miss) => errors.push(format!("{}: {:#}", code(command), miss.error)),
        }
    }
    bail!("no way to start it was found\n{}", errors.join("\n"))
}

struct Trial<'a> {
    project: &'a Project,
    workspace: &'a Workspace,
    args: &'a Args,
}

impl Trial<'_> {
    fn stage(&self, setup: &Setup) -> Result<Stage> {
        let mut stage =
            setup.stage(self.workspace, &self.workspace.folder_of(self.project), self.args)?;
        stage.subject.typed = self.workspace.restore(&stage.subject.typed);
        Ok(stage)
    }

    /// Tries a command as it is, then with the arguments that its help names, then over HTTP.
    async fn explore(&self, mut setup: Setup) -> Result<Setup, Miss> {
        let Err(miss) = self.with_variables(&mut setup).await else { return Ok(setup) };
        if miss.kind == MissKind::Empty || setup.start.is_some() {
            return Err(miss);
        }
        let help = self.help(&setup).await + "\n" + &miss.output;
        for arguments in hints::arguments(&help).iter().take(MOST_COMMANDS) {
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
            if retries > MOST_RETRIES || !is_new {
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

    /// Takes back each stand-in that the server does as well without. One for an optional address
    /// would lead a real credential nowhere.
    async fn drop_needless(&self, setup: &mut Setup, given: &BTreeMap<String, String>) {
        let guessed: Vec<_> =
            setup.env.keys().filter(|name| !given.contains_key(*name)).cloned().collect();
        if guessed.len() < 2 {
            return;
        }
        let Some(tools) = self.tool_count(setup).await else { return };
        for name in guessed.iter().take(MOST_RETRIES) {
            let mut other = setup.clone();
            other.env.remove(name);
            if self.tool_count(&other).await >= Some(tools) {
                *setup = other;
            }
        }
    }

    /// `None` unless the server starts and lists something.
    async fn tool_count(&self, setup: &Setup) -> Option<usize> {
        let mut stage = self.stage(setup).ok()?;
        stage.subject.options.probes = false;
        let evidence = examine_stage(&stage, None).await.ok()?;
        miss_in(&evidence).is_none().then_some(evidence.catalog.tools.len())
    }

    async fn attempt(&self, setup: &Setup) -> Result<(), Miss> {
        let other = |error| Miss { error, output: String::new(), kind: MissKind::Other };
        let mut stage = self.stage(setup).map_err(other)?;
        stage.subject.options.probes = false;
        let secrets = stage.subject.options.secrets(&stage.subject.target);
        let given = Some(some_of(setup.env.keys(), 4)).filter(|_| !setup.env.is_empty());
        let given = given.map(|names| format!(" with {names}")).unwrap_or_default();
        console::note(&format!(
            "mcpcheck: trying {}{given}",
            code(&secrets.redact_all(&stage.subject.typed))
        ));
        miss_in(&examine_stage(&stage, None).await.map_err(other)?).map_or(Ok(()), Err)
    }

    /// What the command prints for `--help`.
    async fn help(&self, setup: &Setup) -> String {
        let Ok(Stage { subject, .. }) = self.stage(setup) else {
            return String::new();
        };
        let Target::Command(mut command) = subject.target else { return String::new() };
        command.push("--help".into());
        let launch = Launch {
            command,
            env: subject.options.env,
            cwd: self.workspace.folder_of(self.project),
            inherits: subject.options.inherits,
        };
        let Ok(mut job) = Job::spawn(&launch) else { return String::new() };
        job.exit_within(self.args.startup_timeout.min(Duration::from_secs(10))).await;
        let help = job.output();
        job.stop().await;
        help
    }

    /// Audits the server in full, as the workflow will, and says what came of it.
    async fn conclude(&self, setup: Setup) -> Result<Setup> {
        let mut stage = self.stage(&setup)?;
        let deadline = tokio::time::Instant::now() + self.args.startup_timeout + LONGEST_AUDIT;
        stage.subject.options.stop.deadline.get_or_insert(deadline);
        let evidence = examine_stage(&stage, None).await?;
        let was_cut_short = evidence.stopped.is_some();
        if let Some(miss) = miss_in(&evidence) {
            return Err(miss.error);
        }
        let config = setup.existing.clone().unwrap_or_default();
        let report =
            pipeline::run(evidence, pipeline::Options { config, ..Default::default() }).report;
        console::note(&format!(
            "{} works: {}, {}, {}",
            code(&report.target),
            plural(report.tool_count, "tool"),
            report.badge,
            crate::show::tally(&report.findings)
        ));
        if report.coverage.is_some_and(|coverage| coverage.worked == 0) {
            console::note(
                "  No call succeeded, so the gate will see changed definitions, but not a tool that stops working.",
            );
        }
        if was_cut_short {
            console::note(
                "  Its calls are slow, so not all were made. The grade of a whole audit may differ.",
            );
        }
        let real = setup.secrets();
        let stand_ins: Vec<_> = setup
            .env
            .iter()
            .filter(|(name, value)| *value == variables::stand_in(name))
            .map(|(name, _)| name)
            .collect();
        let mut optional = variables::documented(self.project);
        optional.retain(|name| {
            is_secret_name(name) && !setup.env.contains_key(name) && !real.contains(name)
        });
        if !stand_ins.is_empty() {
            console::note(&format!(
                "  It needs {}. The config gives stand-ins, so calls to its service will fail.",
                some_of(stand_ins, 12)
            ));
        }
        if !optional.is_empty() {
            console::note(&format!(
                "  It starts without {}, which its calls may need.",
                some_of(optional, 6)
            ));
        }
        if !real.is_empty() {
            console::note(&format!(
                "  Add {} to the repository's secrets. A fork's pull request does not get them.",
                some_of(real, 12)
            ));
        }
        Ok(setup)
    }
}

fn is_plainly_no_variable(output: &str) -> bool {
    regex!(r"(?im)^\W*(usage|commands):|No module named|Cannot find (module|package)|SyntaxError")
        .is_match(output)
}

fn miss_in(evidence: &Evidence) -> Option<Miss> {
    let live = &evidence.live;
    let Some(failure) = live
        .connect_failure
        .as_ref()
        .or(live.failure_of(List::Tools))
        .filter(|_| !evidence.has_listing())
    else {
        let error = anyhow!("it starts, but lists no tools, prompts or resources");
        return evidence.catalog.is_empty().then_some(Miss {
            error,
            output: String::new(),
            kind: MissKind::Empty,
        });
    };
    let noise = live.incidents.iter().map(|incident| incident.sample.clone());
    Some(Miss {
        error: describe(failure, &evidence.secrets),
        output: noise.chain([failure.output()]).collect::<Vec<_>>().join("\n"),
        kind: if matches!(failure, Failure::Timeout { .. }) {
            MissKind::Silent
        } else {
            MissKind::Other
        },
    })
}
