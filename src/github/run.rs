//! The GitHub Actions context: the run's event, its pull request and its job summary.

use std::io::Write;

use octocrab::models::pulls::PullRequest;
use octocrab::params::State;
use serde_json::Value;

use super::api::{Api, Fault, PAGE_SIZE};
use crate::model::report::Report;
use crate::show::markdown;
use crate::util::environment::variable;
use crate::util::files;
use anyhow::{Context, Result};

pub struct Run {
    event: Value,
}

impl Run {
    pub fn from_environment() -> Result<Self> {
        let Some(path) = variable("GITHUB_EVENT_PATH") else {
            return Ok(Self { event: Value::Null });
        };
        Ok(Self { event: serde_json::from_str(&files::read_text(path.as_ref())?).context(path)? })
    }

    /// The pull request's commit, if this run is not on it. After `workflow_run` and on
    /// `pull_request_target`, GITHUB_REF and GITHUB_SHA name the default branch.
    pub fn audited_commit(&self) -> Option<&str> {
        let is_on_target =
            variable("GITHUB_EVENT_NAME").is_some_and(|name| name == "pull_request_target");
        let head = self.event["pull_request"]["head"]["sha"].as_str().filter(|_| is_on_target);
        self.event["workflow_run"]["head_sha"].as_str().or(head)
    }

    /// The URL below which the audited files are.
    pub fn files_url(&self, repository: Option<&str>, commit: Option<&str>) -> Option<String> {
        let server = variable("GITHUB_SERVER_URL").unwrap_or("https://github.com".into());
        // On a pull request, the lines are those of what was checked out: by default, the merge.
        let commit = commit
            .or(self.audited_commit())
            .map(str::to_owned)
            .or_else(|| variable("GITHUB_SHA"))
            .or_else(|| Some(self.event["pull_request"]["head"]["sha"].as_str()?.to_owned()))?;
        let commit = crate::show::markup::url_path(&commit)?;
        Some(format!("{}/{}/blob/{commit}", server.trim_end_matches('/'), repository?))
    }

    /// The pull request to comment on. With a `commit`, only one whose head is that commit.
    pub async fn pull_request(
        &self,
        api: &Api,
        given: Option<u64>,
        commit: Option<&str>,
    ) -> Result<Option<u64>, Fault> {
        let number = given.or(self.event["pull_request"]["number"].as_u64());
        let Some(commit) = commit.or(self.audited_commit()) else { return Ok(number) };
        let is_current = |pull: &PullRequest| pull.head.sha == commit;
        let pulls = api.pulls();
        if let Some(number) = number {
            let pull = api.call(async || pulls.get(number).await).await?;
            return Ok(is_current(&pull).then_some(number));
        }
        // For a fork, the event lists no pull requests.
        let run = &self.event["workflow_run"];
        let head =
            run["head_repository"]["owner"]["login"].as_str().zip(run["head_branch"].as_str());
        let first = async || {
            let open = pulls.list().state(State::Open).per_page(PAGE_SIZE);
            match head {
                Some((owner, branch)) => open.head(format!("{owner}:{branch}")).send().await,
                None => open.send().await,
            }
        };
        Ok(api.list(first, is_current).await?.first().map(|pull| pull.number))
    }
}

/// Adds the report to the job's summary, if this is a job.
pub fn write_summary(report: &Report, files_url: Option<String>) -> Result<()> {
    let Some(path) = variable("GITHUB_STEP_SUMMARY") else { return Ok(()) };
    let mut file = std::fs::OpenOptions::new()
        .append(true)
        .create(true)
        .open(&path)
        .with_context(|| path.clone())?;
    // GitHub drops a step's whole summary if it is over 1 MiB.
    let room = 1_000_000usize.saturating_sub(file.metadata().map_or(0, |file| file.len() as usize));
    writeln!(
        file,
        "{}",
        markdown::render(
            report,
            &markdown::Options { verbose: false, files_url, limit: Some(room) }
        )
    )
    .context(path)
}
