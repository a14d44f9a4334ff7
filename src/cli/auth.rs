//! The flags that get a bearer token for a server at a URL.

use std::process::{Command, Stdio};

use url::Url;

use super::console;
use crate::gather::Subject;
use crate::gather::target::Target;
use crate::gather::transport::{oauth, reaper};
use crate::util::environment::variable;
use anyhow::{Context, Result, anyhow, bail};

const SECRET: &str = "MCPCHECK_CLIENT_SECRET";

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Authentication")]
pub struct AuthArgs {
    /// Send the value of this variable as a bearer token
    #[arg(long, value_name = "NAME", conflicts_with_all = ["client_id", "login", "scope"])]
    token_env: Option<String>,
    /// Get a token as this OAuth client, whose secret is in MCPCHECK_CLIENT_SECRET
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// Sign in with a browser; the token is not kept
    #[arg(long)]
    login: bool,
    /// An OAuth scope to ask for; repeatable
    #[arg(long, value_name = "SCOPE")]
    scope: Vec<String>,
    #[arg(skip)]
    first_token: std::sync::OnceLock<String>,
}

impl AuthArgs {
    /// Gets the token that the flags ask for, and adds it to the subject's headers.
    pub async fn apply(&self, subject: &mut Subject) -> Result<()> {
        if self.token_env.is_none() && self.client_id.is_none() && !self.login {
            if !self.scope.is_empty() {
                bail!("--scope needs --login or --client-id");
            }
            return Ok(());
        }
        let Target::Url(url) = &subject.target else {
            bail!(
                "--token-env, --client-id and --login are for a URL; give a process its credentials with --env"
            );
        };
        let secrets = subject.options.secrets(&subject.target);
        let token = self.token(url, subject).await;
        let token = token.map_err(|error| anyhow!(secrets.redact(&format!("{error:#}"))))?;
        bear(subject, &token);
        self.first_token.get_or_init(|| token);
        Ok(())
    }

    /// As [`Self::apply`], without a second sign-in unless the server was started anew.
    pub async fn apply_again(&self, subject: &mut Subject, is_restarted: bool) -> Result<()> {
        let Some(token) = self.first_token.get().filter(|_| !is_restarted) else {
            return self.apply(subject).await;
        };
        bear(subject, token);
        Ok(())
    }

    async fn token(&self, url: &Url, subject: &Subject) -> Result<String> {
        if let Some(name) = &self.token_env {
            // The message does not quote the name, which may be the token itself.
            return variable(name).context("--token-env: that variable is not set, or is empty");
        }
        let secret = self.client_id.as_ref().and(variable(SECRET));
        let client =
            oauth::Client { id: self.client_id.clone(), secret, scopes: self.scope.clone() };
        if self.login {
            return oauth::with_browser(url, client, subject.options.timeout, open).await;
        }
        if client.secret.is_none() {
            bail!("--client-id needs the client's secret in {SECRET}, or --login");
        }
        oauth::with_secret(url, client, subject.options.timeout).await
    }
}

fn bear(subject: &mut Subject, token: &str) {
    subject.options.set_header("Authorization", &format!("Bearer {token}"));
}

/// Prints the address, and opens it if there is a browser.
fn open(page: &Url) {
    console::note(&format!("Sign in at {page}"));
    let usual = match std::env::consts::OS {
        "macos" => "open",
        "windows" => "rundll32 url.dll,FileProtocolHandler",
        _ => "xdg-open",
    };
    let words = shlex::split(&variable("BROWSER").unwrap_or(usual.into())).unwrap_or_default();
    if let [program, arguments @ ..] = &words[..] {
        let mut browser = Command::new(program);
        browser.args(arguments).arg(page.as_str());
        let _ = reaper::spawn_spared(
            browser.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()),
        );
    }
}
