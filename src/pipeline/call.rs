//! A single request (`mcpcheck call`), and the findings that are about it.

use anyhow::{Result, bail};

use super::Options;
use super::options::AuditOptions;
use super::server::examine;
use crate::gather::ServerSpec;
use crate::gather::probes::Single;
use crate::gather::target::Target;
use crate::model::catalog::List;
use crate::model::config::{Config, SandboxMode};
use crate::model::evidence::Evidence;
use crate::model::finding::Category;
use crate::model::report::ReportedFinding;
use crate::util::text::{code, did_you_mean};

pub async fn run(
    mut spec: ServerSpec,
    single: &Single,
    args: &AuditOptions,
    config: Config,
) -> Result<(Evidence, Vec<ReportedFinding>)> {
    if matches!(spec.target, Target::Saved(_)) {
        bail!("a saved listing cannot be called. Name the server's script, command or URL");
    }
    let sandbox = &mut spec.options.sandbox;
    if sandbox.backend.recording.is_some() && sandbox.mode == SandboxMode::Auto {
        sandbox.mode = SandboxMode::Only;
    }
    if single.fault.is_some() && spec.options.sandbox.mode != SandboxMode::Only {
        bail!("--backend-fails needs --sandbox only");
    }
    (spec.options.probes, spec.options.probing.only) = (true, Some(single.clone()));
    let evidence = examine(&spec, &args.auth, args.indicator).await?;
    refuse_if_not_called(&evidence, single)?;
    // The config's own expectations are about other calls.
    let config = Config { probe: Vec::new(), scenario: Vec::new(), ..config };
    let audit = super::run(evidence, Options { config, ..Default::default() }).audit;
    let findings = audit.findings.iter().filter(|finding| {
        let is_of_server = finding.rule.category == Category::Protocol
            && (finding.tool.is_some() || !audit.evidence.has_listing());
        is_of_server || finding.is_of_a_request
    });
    let findings = findings.map(|finding| finding.reported(0.0)).collect();
    Ok((audit.evidence, findings))
}

fn refuse_if_not_called(evidence: &Evidence, single: &Single) -> Result<()> {
    let (name, tools) = (&single.name, &evidence.catalog.tools);
    match tools.iter().find(|tool| tool.name() == name) {
        _ if single.list != List::Tools || !evidence.has_listing() => Ok(()),
        None => bail!(
            "the server has no tool {}.{}",
            code(name),
            did_you_mean(name, tools.iter().map(|tool| tool.name()))
        ),
        Some(tool) => match evidence.probes.skipped.get(name) {
            Some(_)
                if let Some(why) = evidence
                    .probes
                    .sandbox
                    .reason
                    .as_ref()
                    .filter(|_| evidence.probes.sandbox.did_not_start) =>
            {
                bail!("{why}")
            }
            Some(reason)
                if !evidence.probes.sandbox.used
                    && crate::gather::probes::objection(tool, false)
                        != crate::gather::probes::objection(tool, true) =>
            {
                bail!(
                    "{} was not called: {reason}. Pass --sandbox only to call it where nothing is real, or --allow-write to call it for real",
                    code(name)
                )
            }
            Some(reason) => bail!("{} was not called: {reason}", code(name)),
            None => Ok(()),
        },
    }
}
