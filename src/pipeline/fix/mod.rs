//! `mcpcheck fix`: audits a server, plans the edits that are certain, and keeps those that prove right.

mod verify;

use std::collections::HashMap;

use anyhow::{Result, bail};

use super::options::AuditOptions;
use super::server::{examine, listing_failure};
use super::{Options, Outcome, settings};
use crate::eval::descriptions::{self, Subject};
use crate::eval::llm::Llm;
use crate::gather::ServerSpec;
use crate::gather::launch::{Build, describe_failure};
use crate::gather::source::edits::patch::{self, Patch};
use crate::gather::source::edits::{self, FileEdits};
use crate::gather::source::places::Places;
use crate::gather::source::syntax::Program;
use crate::gather::source::tree::{File, Tree};
use crate::gather::source::{scan, tools};
use crate::gather::target::Target;
use crate::judge::Audit;
use crate::judge::facts::effects;
use crate::model::config::{Config, SandboxMode};
use crate::model::evidence::{Evidence, Seen, Sighting};
use crate::model::remedy::{Change, Remedy};
use crate::util::text::{among, clip};

/// The rules whose findings a better description mends.
const WORDING: &str = "missing-description placeholder-description description-repeats-name terse-description \
    thin-description unstated-result unstated-effect";

/// A remedy, with the edits that make it.
#[derive(Clone)]
pub struct Fix {
    pub remedy: Remedy,
    edits: Vec<FileEdits>,
}

/// A server that has been audited, and its source as it was then.
pub struct Project<'a> {
    args: &'a AuditOptions,
    config: Config,
    build: Option<Build>,
    tree: Tree,
    files: Vec<File>,
    pub before: Outcome,
    pub fixes: Vec<Fix>,
    /// The remedies for which no certain edit was found.
    pub by_hand: Vec<Remedy>,
}

impl<'a> Project<'a> {
    /// The outer error is of usage. The inner one says why the server could not be audited.
    pub async fn audit(args: &'a AuditOptions) -> Result<Result<Self, String>> {
        if args.server.allow_write || args.server.allow_listed_writes {
            bail!("fix calls the tools several times, so it lets them write only in the sandbox");
        }
        let config = settings::config(args.report.config.as_deref())?;
        let tree = settings::tree(args.report.source.as_ref(), &config)?;
        let build = settings::build(args, &config, true);
        let evidence = match gather(args, &config, build.as_ref()).await? {
            Ok((evidence, _)) => evidence,
            Err(reason) => return Ok(Err(reason)),
        };
        let before = super::run(evidence, Options { config: config.clone(), ..Options::default() });
        let (files, fixes, by_hand) = (tree.read(), Vec::new(), Vec::new());
        let mut project = Self { args, config, build, tree, files, before, fixes, by_hand };
        let mut remedies = project.before.audit.remedies();
        if let Some(llm) = args.llm.as_ref().map(Llm::open).transpose()?.flatten() {
            remedies.extend(project.drafts(&llm).await?);
        }
        project.plan(remedies);
        Ok(Ok(project))
    }

    /// Runs `work` on the parsed source and each tool's registration.
    fn parsed<T>(
        &self,
        work: impl for<'p> FnOnce(&Program<'p>, HashMap<String, tools::Found<'p>>) -> T,
    ) -> T {
        let catalog = &self.before.audit.evidence.catalog;
        let places = Places::new(&self.files, catalog);
        Program::with(&self.files, |program| {
            work(program, tools::found_of_listed(program, &places, &catalog.tools))
        })
    }

    fn plan(&mut self, remedies: Vec<Remedy>) {
        let fixes: Vec<_> = self.parsed(|program, found| {
            let fix = |remedy: Remedy| Fix {
                edits: edits::of(program, found.get(&remedy.tool), &remedy),
                remedy,
            };
            remedies.into_iter().map(fix).collect()
        });
        for mut fix in fixes {
            if fix.remedy.change == Change::QuietStdout {
                fix.edits = self.prints();
            }
            let has_room = |own: &FileEdits| {
                let taken = self
                    .fixes
                    .iter()
                    .flat_map(|fix| &fix.edits)
                    .filter(|other| other.file == own.file);
                taken.flat_map(|other| &other.edits).all(|other| {
                    own.edits.iter().all(|edit| {
                        edit == other
                            || edit.range.end <= other.range.start
                            || other.range.end <= edit.range.start
                    })
                })
            };
            if self
                .fixes
                .iter()
                .any(|known| known.remedy.is_like(&fix.remedy) && known.edits == fix.edits)
            {
                continue;
            } else if !fix.edits.is_empty() && fix.edits.iter().all(has_room) {
                self.fixes.push(fix);
            } else {
                self.by_hand.push(fix.remedy);
            }
        }
    }

    /// The edits with which a scan would send prints to stderr.
    fn prints(&self) -> Vec<FileEdits> {
        let sightings =
            scan::evidence(&self.tree, "").source.into_iter().flat_map(|source| source.sightings);
        let prints =
            sightings.filter(|own| matches!(own.seen, Seen::Print { .. }) && !own.edits.is_empty());
        let of_file = |own: Sighting| {
            let file = self.files.iter().position(|file| file.name == own.location.file)?;
            Some(FileEdits { file, edits: own.edits })
        };
        prints.filter_map(of_file).collect()
    }

    /// The new text of each file that `fixes` change.
    pub fn patches(&self, fixes: &[Fix]) -> Vec<Patch> {
        let edits = fixes.iter().flat_map(|fix| &fix.edits);
        patch::plan(
            &self.tree,
            &self.files,
            edits.map(|own| (self.files[own.file].name.as_str(), &own.edits[..])),
        )
    }

    async fn drafts(&self, llm: &Llm) -> Result<Vec<Remedy>> {
        let Audit { evidence, findings, outcomes, .. } = &self.before.audit;
        let unclear = |name: &str| {
            findings
                .iter()
                .find(|own| own.tool.as_deref() == Some(name) && among(own.rule.id, WORDING))
        };
        let subjects: Vec<_> = self.parsed(|program, found| {
            let subject = |tool: &crate::model::catalog::Tool| {
                let (finding, found) = (unclear(tool.name())?, found.get(tool.name())?);
                let code = found.handler.map_or("", |handler| program.source(handler));
                let redact = |text: &str| evidence.secrets.redact_all(text);
                let subject = Subject {
                    definition: redact(&tool.for_model().to_string()),
                    code: clip(&redact(code), 6_000),
                    effects: effects::of_tool(evidence, tool.name()),
                    fields: outcomes
                        .get(tool.name())
                        .map(|own| own.fields.clone())
                        .unwrap_or_default(),
                };
                Some(((tool.name().to_owned(), finding.fingerprint.clone()), subject))
            };
            evidence.catalog.tools.iter().filter_map(subject).collect()
        });
        let (owners, subjects): (Vec<_>, Vec<_>) = subjects.into_iter().unzip();
        let progress = self.args.indicator.open(Default::default);
        let drafts = descriptions::draft(llm, subjects, &progress).await?;
        let remedy = |((tool, finding), text): ((String, String), Option<String>)| {
            Some(Remedy {
                finding: Some(finding),
                ..Remedy::new(&tool, "", Change::Describe(text?))
            })
        };
        Ok(owners.into_iter().zip(drafts).filter_map(remedy).collect())
    }
}

/// Builds the server and gathers its evidence. The inner error says why there is none.
async fn gather(
    args: &AuditOptions,
    config: &Config,
    build: Option<&Build>,
) -> Result<Result<(Evidence, ServerSpec), String>> {
    let mut stop = settings::stop(&args.server, config);
    stop.interrupt.clone_from(&args.interrupt);
    if let Some(build) = build
        && let Err(failure) = stop.or(build.run("the server")).await
    {
        return Ok(Err(format!("{:#}", describe_failure(&failure, &Default::default()))));
    }
    let mut spec = settings::spec(args, config)?;
    if matches!(spec.target, Target::Saved(_))
        || matches!(spec.target, Target::Url(_)) && spec.start.is_none()
    {
        bail!(
            "fix must start the server from its source. Name its command, or give --start with its URL"
        );
    }
    spec.options.stop = stop;
    // A hint that has just been added must not let a call out of the sandbox.
    if spec.options.sandbox.mode == SandboxMode::Auto && spec.in_new_sandbox().await.is_ok() {
        spec.options.sandbox.mode = SandboxMode::Only;
    }
    let evidence = examine(&spec, &args.auth, args.indicator).await?;
    Ok(match (listing_failure(&evidence), evidence.stopped) {
        (Some(failure), _) => Err(format!("{:#}", describe_failure(failure, &evidence.secrets))),
        (None, Some(stopped)) => Err(stopped.reason().into()),
        (None, None) => Ok((evidence, spec)),
    })
}
