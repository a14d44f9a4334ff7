//! Requests to GitHub's REST API, one at a time and within its rate limits.
//!
//! octocrab makes the requests and reads the answers. Its own retries are off, because they repeat
//! a POST after a 502, and so post a comment twice.

use std::cell::Cell;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::Context;
use backon::{ExponentialBuilder, Retryable};
use http::HeaderMap;
use octocrab::issues::IssueHandler;
use octocrab::pulls::PullRequestHandler;
use octocrab::repos::RepoHandler;
use octocrab::{Octocrab, Page};
use serde::de::DeserializeOwned;

use crate::util::text::{clip, printable};

/// The longest single wait for a rate limit. A job should not idle for an hour.
const LONGEST_WAIT: Duration = Duration::from_secs(300);
const RETRIES: usize = 3;
const MAX_PAGES: usize = 100;
pub const PAGE_SIZE: u8 = 100;

#[derive(Debug)]
pub enum Fault {
    /// The token may not do this.
    Denied(String),
    /// A 5xx or a broken connection: the request may or may not have taken effect.
    Uncertain(String),
    Refused(u16, String),
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (Self::Denied(text) | Self::Uncertain(text) | Self::Refused(_, text)) = self;
        f.write_str(text)
    }
}

pub struct Api {
    pub client: Octocrab,
    owner: String,
    name: String,
}

impl Api {
    /// `repository` is such as "octo/weather".
    pub fn new(base: &str, token: &str, repository: &str) -> anyhow::Result<Self> {
        let base = base.trim_end_matches('/');
        let url = url::Url::parse(base).context("GITHUB_API_URL")?;
        let (owner, name) = repository.split_once('/').context("the repository has no owner")?;
        http::HeaderValue::from_str(token).context("the GitHub token")?;
        let http = crate::gather::transport::http::client_for(&url)
            .timeout(Duration::from_secs(30))
            .build()
            .context("cannot set up HTTP")?;
        let client = Octocrab::builder()
            .personal_token(token.to_owned())
            .add_header(http::header::ACCEPT, "application/vnd.github+json".into())
            .base_uri(base)
            .context("GITHUB_API_URL")?
            .build_with_reqwest(http)
            .context("cannot set up the GitHub client")?;
        Ok(Self { client, owner: owner.into(), name: name.into() })
    }

    pub fn issues(&self) -> IssueHandler<'_> {
        self.client.issues(&self.owner, &self.name)
    }

    pub fn pulls(&self) -> PullRequestHandler<'_> {
        self.client.pulls(&self.owner, &self.name)
    }

    pub fn repository(&self) -> RepoHandler<'_> {
        self.client.repos(&self.owner, &self.name)
    }

    /// The route of `path` within the repository.
    pub fn route(&self, path: &str) -> String {
        format!("/repos/{}/{}/{path}", self.owner, self.name)
    }

    /// Makes a request that does no harm when it is repeated.
    pub async fn call<T>(
        &self,
        request: impl AsyncFn() -> octocrab::Result<T>,
    ) -> Result<T, Fault> {
        self.with_retries(request, true).await
    }

    /// Makes a request that is repeated only if GitHub says that it did nothing.
    pub async fn create<T>(
        &self,
        request: impl AsyncFn() -> octocrab::Result<T>,
    ) -> Result<T, Fault> {
        self.with_retries(request, false).await
    }

    /// The items that `keep` wants, from the page that `first` gives and from those that follow it.
    pub async fn list<T: DeserializeOwned>(
        &self,
        first: impl AsyncFn() -> octocrab::Result<Page<T>>,
        keep: impl Fn(&T) -> bool,
    ) -> Result<Vec<T>, Fault> {
        let mut page = self.call(first).await?;
        let mut items = Vec::new();
        for _ in 0..MAX_PAGES {
            items.extend(page.take_items().into_iter().filter(&keep));
            match self.call(async || self.client.get_page(&page.next).await).await? {
                Some(next) => page = next,
                None => break,
            }
        }
        Ok(items)
    }

    async fn with_retries<T>(
        &self,
        request: impl AsyncFn() -> octocrab::Result<T>,
        is_repeatable: bool,
    ) -> Result<T, Fault> {
        let attempt = Cell::new(0);
        let send = || async {
            attempt.set(attempt.get() + 1);
            request().await.map_err(|error| classify(&error, attempt.get()))
        };
        let retried = send
            .retry(ExponentialBuilder::new().with_max_times(RETRIES))
            .when(|(fault, asked)| match asked {
                Some(wait) => *wait <= LONGEST_WAIT,
                None => is_repeatable && matches!(fault, Fault::Uncertain(_)),
            })
            .adjust(|(_, asked), backoff| backoff.map(|backoff| asked.unwrap_or(backoff)))
            .notify(|(fault, _), wait| {
                log::info!(
                    "{}; trying again in {} s",
                    printable(&fault.to_string()),
                    wait.as_secs()
                );
            });
        retried.await.map_err(|(fault, _)| fault)
    }
}

/// What an error means, and how long GitHub asks to wait if it is a rate limit.
fn classify(error: &octocrab::Error, attempt: u32) -> (Fault, Option<Duration>) {
    let answer = match error {
        octocrab::Error::GitHub { source, .. } => source,
        octocrab::Error::Json { .. } | octocrab::Error::Serde { .. } => {
            let text = format!("GitHub's answer could not be read: {}", first_line(error));
            return (Fault::Uncertain(text), None);
        }
        _ => {
            let text = format!("GitHub could not be reached: {}", first_line(error));
            return (Fault::Uncertain(text), None);
        }
    };
    let status = answer.status_code.as_u16();
    let text = format!("GitHub answered {status} {}", clip(&answer.message, 200));
    let headers = answer.headers.as_ref();
    let wait = headers.and_then(|headers| rate_limit(headers, &answer.message, status, attempt));
    match (status, wait) {
        (403 | 429, Some(_)) => (Fault::Refused(status, text), wait),
        (403, None) => (Fault::Denied(text), None),
        (500.., _) => (Fault::Uncertain(text), None),
        _ => (Fault::Refused(status, text), None),
    }
}

/// octocrab's own message holds a backtrace, so this takes the innermost cause.
fn first_line(error: &dyn std::error::Error) -> String {
    error
        .source()
        .map_or_else(|| error.to_string().lines().next().unwrap_or_default().to_owned(), first_line)
}

/// How long GitHub asks to wait, if the answer is about a rate limit.
fn rate_limit(headers: &HeaderMap, message: &str, status: u16, attempt: u32) -> Option<Duration> {
    let number = |name: &str| headers.get(name)?.to_str().ok()?.trim().parse::<u64>().ok();
    let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |now| now.as_secs());
    let until_reset = number("x-ratelimit-reset")
        .filter(|_| number("x-ratelimit-remaining") == Some(0))
        .map(|reset| reset.saturating_sub(now).saturating_add(1));
    let unstated = (status == 429 || message.to_lowercase().contains("rate limit"))
        .then_some(60 * u64::from(attempt));
    number("retry-after").or(until_reset).or(unstated).map(Duration::from_secs)
}
