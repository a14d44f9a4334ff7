//! Writes fixes, builds and audits again, and takes back each one that did not do just its job.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};

use super::{Fix, Project, gather};
use crate::gather::launch::Build;
use crate::gather::source::edits::patch::Patch;
use crate::judge::rules::{self, Trait};
use crate::model::evidence::Replays;
use crate::model::finding::{Needs, Severity};
use crate::model::remedy::{Change, Remedy};
use crate::pipeline::folder_map::FolderMap;
use crate::pipeline::replays::{self, Side};
use crate::pipeline::{self, Options, Outcome, settings};
use crate::util::files;
use crate::util::text::plural;

/// The most builds and audits that are spent on finding the edits to blame.
const ROUNDS: usize = 24;

#[derive(Default)]
pub struct Verdict {
    pub kept: Vec<Fix>,
    pub diff: String,
    /// Each with the reason.
    pub dropped: Vec<(Remedy, String)>,
    /// The score with the kept fixes.
    pub score: Option<u8>,
    /// Why the tools' behaviour was not compared, if it was not.
    pub not_compared: Option<String>,
}

/// Edited files. They get their old text back unless they are kept.
struct Written(Vec<Patch>);

impl Written {
    fn new(patches: Vec<Patch>) -> Result<Self> {
        let mut written = Self(Vec::new());
        for patch in patches {
            files::write(&patch.path, &patch.after)?;
            written.0.push(patch);
        }
        Ok(written)
    }
}

impl Drop for Written {
    fn drop(&mut self) {
        for patch in &self.0 {
            if std::fs::read_to_string(&patch.path).is_ok_and(|now| now != patch.after) {
                log::warn!(
                    "{} was changed meanwhile, so it is left as it is",
                    patch.path.display()
                );
            } else if let Err(error) = files::write(&patch.path, &patch.before) {
                log::error!("{error:#}");
            }
        }
    }
}

/// What came of one build and audit.
enum Round {
    Passed(u8),
    /// These fixes, by their index, did wrong.
    Blamed(Vec<(usize, String)>),
    /// Something went wrong, and any of the fixes may be the cause.
    Failed(String),
}

impl Project<'_> {
    /// `test` is a shell command that must still pass.
    pub async fn write(&mut self, test: Option<&str>) -> Result<Verdict> {
        // An interrupt then ends the round, and the files are restored.
        let interrupt = self.args.interrupt.as_ref().map(|signal| signal.subscribe());
        let test = test.map(|script| Build {
            script: script.into(),
            folder: ".".into(),
            env: Vec::new(),
            unset: &[],
        });
        if !self.passes(test.as_ref()).await {
            bail!("--test fails before any edit");
        }
        let mut verdict =
            Verdict { not_compared: self.replay_before().await?, ..Verdict::default() };
        let remedies = self.before.audit.remedies();
        let (mut pending, mut rounds, mut is_built) = (vec![self.fixes.clone()], 0, true);
        while let Some(batch) = pending.pop() {
            let mut drop_all = |reason: &str| {
                verdict
                    .dropped
                    .extend(batch.iter().map(|fix| (fix.remedy.clone(), reason.to_owned())));
            };
            rounds += 1;
            if rounds > ROUNDS {
                drop_all("too many other edits failed");
                continue;
            }
            log::info!("mcpcheck: trying {}", plural(batch.len(), "edit"));
            let tried = [&verdict.kept[..], &batch].concat();
            let written = Written::new(self.patches(&tried))?;
            let round = self.round(&tried, verdict.kept.len(), &remedies, test.as_ref()).await?;
            drop(written);
            if interrupt.as_ref().is_some_and(|signal| *signal.borrow()) {
                bail!("interrupted. The source is as it was, but build it again");
            }
            is_built = matches!(round, Round::Passed(_));
            match round {
                Round::Passed(score) => (verdict.kept, verdict.score) = (tried, Some(score)),
                Round::Failed(reason) if batch.len() == 1 => drop_all(&reason),
                Round::Failed(_) => {
                    let (first, second) = batch.split_at(batch.len() / 2);
                    pending.extend([second.to_vec(), first.to_vec()]);
                }
                Round::Blamed(blamed) => {
                    let mut rest = Vec::new();
                    for (index, fix) in batch.into_iter().enumerate() {
                        match blamed.iter().find(|(own, _)| *own == index) {
                            Some((_, reason)) => verdict.dropped.push((fix.remedy, reason.clone())),
                            None => rest.push(fix),
                        }
                    }
                    pending.extend((!rest.is_empty()).then_some(rest));
                }
            }
        }
        let mut written = Written::new(self.patches(&verdict.kept))?;
        if written.0.is_empty() && !verdict.kept.is_empty() {
            bail!("the source was changed meanwhile, so no edit was kept");
        }
        verdict.diff = written.0.drain(..).map(|patch| patch.diff()).collect();
        if let Some(build) = self.build.as_ref().filter(|_| !is_built)
            && build.run("the server").await.is_err()
        {
            log::warn!("the last build failed, though an earlier one of this source passed");
        }
        Ok(verdict)
    }

    async fn passes(&self, test: Option<&Build>) -> bool {
        let mut stop = settings::stop(&self.args.server, &self.config);
        stop.interrupt.clone_from(&self.args.interrupt);
        match test {
            Some(test) => stop.or(test.run("and testing")).await.is_ok(),
            None => true,
        }
    }

    /// Makes the calls that each edited server will be given. It says why, if it cannot.
    async fn replay_before(&mut self) -> Result<Option<String>> {
        let (spec, evidence) =
            (settings::spec(self.args, &self.config)?, &mut self.before.audit.evidence);
        if !evidence.probes.sandbox.used {
            return Ok(Some("there was no sandbox".into()));
        }
        let (side, here) = (Side { spec: &spec, tools: &evidence.catalog.tools }, Path::new("."));
        let replays = replays::with_base(evidence, side, None, &FolderMap::new(here, here)).await;
        let reason = replays.as_ref().err().cloned();
        evidence.replays = Some(replays).filter(Result::is_ok);
        Ok(reason)
    }

    /// Tries `fixes`, of which the first `kept` have passed already. `known` are the first audit's remedies.
    async fn round(
        &mut self,
        fixes: &[Fix],
        kept: usize,
        known: &[Remedy],
        test: Option<&Build>,
    ) -> Result<Round> {
        let (mut evidence, spec) =
            match gather(self.args, &self.config, self.build.as_ref()).await? {
                Ok(gathered) => gathered,
                Err(reason) => {
                    return Ok(Round::Failed(reason.lines().next().unwrap_or_default().into()));
                }
            };
        let before = &mut self.before.audit.evidence;
        if let Some(Ok(replays)) = &before.replays {
            let side = Side { spec: &spec, tools: &evidence.catalog.tools };
            match replays::with_head(to_compare(replays, fixes), side).await {
                Ok(replays) => evidence.replays = Some(Ok(replays)),
                Err(reason) => return Ok(Round::Failed(reason)),
            }
        }
        let options = Options {
            config: self.config.clone(),
            baseline: Some(std::mem::take(before)),
            ..Options::default()
        };
        let mut after = pipeline::run(evidence, options);
        *before = after.baseline.take().unwrap_or_default();
        let left = after.audit.remedies();
        let is_unmended = |remedy: &Remedy| match remedy.change {
            Change::Describe(ref text) => !after
                .audit
                .evidence
                .catalog
                .tools
                .iter()
                .any(|tool| tool.name() == remedy.tool && tool.description() == text),
            // A second audit may learn a hint that the first did not.
            Change::Annotate(ref fields) => {
                !after.audit.evidence.catalog.tools.iter().any(|tool| {
                    tool.name() == remedy.tool
                        && fields
                            .iter()
                            .all(|(key, value)| tool.definition["annotations"][key] == *value)
                })
            }
            _ => known.contains(remedy) && left.iter().any(|own| own.is_like(remedy)),
        };
        let harms = harms(&after, fixes);
        let blame = |(index, fix): (usize, &Fix)| {
            is_unmended(&fix.remedy)
                .then(|| (index, "the running server shows no such change".to_owned()))
        };
        let blamed: Vec<_> = fixes[kept..].iter().enumerate().filter_map(blame).collect();
        if !blamed.is_empty() {
            return Ok(Round::Blamed(blamed));
        }
        // Where a harmed tool has one new edit, that is the likely cause, and no search is needed.
        let only_edit = |(tool, harm): &(Option<String>, String)| {
            let own = fixes[kept..]
                .iter()
                .enumerate()
                .filter(|(_, fix)| Some(&fix.remedy.tool) == tool.as_ref());
            // An annotation changes no behaviour. Another tool's edit of a shared helper may.
            let own: Vec<_> =
                own.filter(|(_, fix)| !matches!(fix.remedy.change, Change::Annotate(_))).collect();
            (own.len() == 1).then(|| (own[0].0, harm.clone()))
        };
        let blamed: Vec<_> = harms.iter().filter_map(only_edit).collect();
        Ok(match harms.into_iter().next() {
            _ if !blamed.is_empty() => Round::Blamed(blamed),
            Some((_, harm)) => Round::Failed(harm),
            None if !self.passes(test).await => Round::Failed("the tests fail".into()),
            None => Round::Passed(after.report.overall),
        })
    }
}

/// The base's replays, less the results of the calls that an escape is meant to change.
fn to_compare(replays: &Replays, fixes: &[Fix]) -> Replays {
    let mut replays = replays.clone();
    for fix in fixes {
        let Change::Encode { argument, .. } = &fix.remedy.change else { continue };
        for (index, call) in replays.script.iter().enumerate() {
            if call.arguments[argument]
                .as_str()
                .is_some_and(|value| value.contains(['&', '#', '+', ' ', '@']))
            {
                replays
                    .base
                    .iter_mut()
                    .filter_map(|run| run.get_mut(index))
                    .for_each(|call| *call = None);
            }
        }
    }
    replays
}

/// What got worse or changed, beyond what `fixes` were meant to change. Each comes with its tool.
fn harms(after: &Outcome, fixes: &[Fix]) -> Vec<(Option<String>, String)> {
    let Some(comparison) = &after.report.comparison else { return Vec::new() };
    let edited: BTreeSet<_> = fixes.iter().map(|fix| &fix.remedy.tool).collect();
    let is_meant = |change: &crate::model::report::Change| {
        let mut own = fixes.iter().map(|fix| &fix.remedy).filter(|own| own.tool == change.tool);
        match change.is_of_behaviour() {
            true => {
                own.any(|own| matches!(own.change, Change::FlagError(_)))
                    && change.kind == "result-changed"
            }
            false if change.breaking => own.any(|own| {
                !own.pointer.is_empty()
                    && change.pointer.as_ref().is_some_and(|at| at.starts_with(&own.pointer))
            }),
            false => edited.contains(&change.tool),
        }
    };
    let changes = comparison.changes.iter().filter(|change| !is_meant(change));
    let changes = changes.map(|change| {
        (Some(change.tool.clone()), format!("it changed {}: {}", change.tool, change.detail))
    });
    // A tool that is newly marked read-only gets more probes, which may find faults that it had before.
    let is_caused = |id: &str| {
        rules::find(id).is_some_and(|rule| {
            matches!(rule.needs, Needs::Listing | Needs::Baseline)
                || rule.has(Trait::Loss)
                || id == "tool-regressed"
        })
    };
    let [new, ..] = after.report.by_age();
    let new = new
        .into_iter()
        .filter(|own| own.level() > Severity::Info && !own.preview && is_caused(&own.id));
    changes
        .chain(new.map(|own| (own.tool.clone(), format!("it brought {}: {}", own.id, own.title))))
        .collect()
}
