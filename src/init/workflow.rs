//! Generates the GitHub Actions workflow, with one job for each server.

use std::path::Path;

use super::project::{Project, action};
use super::setup::Setup;
use crate::gather::base::checkout::ask_git;
use crate::util::text::regex;

pub struct Job<'a> {
    /// From the repository's root; empty for the root itself.
    folder: String,
    project: &'a Project,
    setup: &'a Setup,
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

impl<'a> Job<'a> {
    /// `prefix` leads from the repository's root to the working directory.
    pub fn new(prefix: &str, project: &'a Project, setup: &'a Setup) -> Self {
        let steps = Path::new(prefix).iter().chain(&project.folder).filter(|step| *step != ".");
        let steps: Vec<_> = steps.map(|step| step.to_string_lossy()).collect();
        Self { folder: steps.join("/"), project, setup }
    }

    fn id(&self) -> String {
        let id = format!("mcpcheck-{}", regex!(r"[^A-Za-z0-9_]").replace_all(&self.folder, "-"));
        id.trim_end_matches('-').to_owned()
    }

    /// The step that runs the Action.
    fn check(&self, name: &str) -> String {
        let folder = quoted(&self.folder);
        let lacks_build =
            self.setup.existing.as_ref().is_some_and(|own| own.server.build.is_none());
        let build = self.setup.build.as_deref().filter(|_| lacks_build).map(quoted);
        let mut inputs = Vec::new();
        inputs.extend((!self.folder.is_empty()).then_some(("working-directory", folder.as_str())));
        inputs.extend(build.as_deref().map(|build| ("build", build)));
        inputs.extend([
            ("snapshot", "none # The base commit itself is built and audited."),
            ("config-from", "base # A pull request cannot switch off its own checks."),
            (
                "fail-on",
                "${{ github.event_name == 'push' && 'never' || '' }} # A push has no base.",
            ),
        ]);
        let secrets = self.setup.secrets();
        let env = secrets.iter().map(|name| format!("\n    {name}: ${{{{ secrets.{name} }}}}"));
        let heading = (!secrets.is_empty()).then(|| "\n  env:".to_owned());
        [action(name, &inputs)].into_iter().chain(heading).chain(env).collect()
    }

    fn render(&self, action_name: &str) -> String {
        let checkout = action("actions/checkout@v7", &[("persist-credentials", "false")]);
        let steps =
            [vec![checkout], self.project.recipe.steps.clone(), vec![self.check(action_name)]];
        let steps = textwrap::indent(&steps.concat().join("\n"), "      ");
        format!(
            "  {}:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      pull-requests: write
    steps:
{steps}
",
            self.id()
        )
    }
}

pub fn jobs(jobs: &[Job], action: &str) -> String {
    jobs.iter().map(|job| job.render(action)).collect()
}

pub fn render(all: &[Job], branch: &str, action: &str) -> String {
    format!(
        "name: mcpcheck
on:
  pull_request:
    # A label can allow a breaking change, so the check runs again when the labels change.
    types: [opened, synchronize, reopened, labeled, unlabeled]
  merge_group:
  push:
    branches: [{}]
permissions: {{}}
# An older run must not overwrite a newer one's comment.
concurrency:
  group: mcpcheck-${{{{ github.ref }}}}
  cancel-in-progress: true
jobs:
{}",
        quoted(branch),
        jobs(all, action)
    )
}

pub fn default_branch(root: &Path) -> String {
    let remote = ask_git(root, &["symbolic-ref", "--short", "refs/remotes/origin/HEAD"]).ok();
    let exists = |name: &&str| {
        ask_git(root, &["rev-parse", "--verify", &format!("refs/heads/{name}")]).is_ok()
    };
    remote
        .and_then(|name| name.strip_prefix("origin/").map(String::from))
        .or_else(|| ["main", "master"].into_iter().find(exists).map(String::from))
        .or_else(|| ask_git(root, &["symbolic-ref", "--short", "HEAD"]).ok())
        .unwrap_or("main".into())
}
