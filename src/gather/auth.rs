//! Authentication to an HTTP server: gets a bearer token from a variable, or with OAuth.

use std::process::{Command, Stdio};

use url::Url;

use crate::gather::ServerSpec;
use crate::gather::launch::reaper;
use crate::gather::target::Target;
use crate::gather::transport::oauth;
use crate::util::environment::variable;
use anyhow::{Context, Result, anyhow, bail};

const SECRET: &str = "MCPCHECK_CLIENT_SECRET";

#[derive(Default)]
pub struct Auth {
    /// The variable that holds a token.
    pub token_env: Option<String>,
    pub client_id: Option<String>,
    /// Sign in with a browser.
    pub login: bool,
    pub scope: Vec<String>,
    pub first_token: std::sync::OnceLock<String>,
}

impl Auth {
    /// Gets the token that is asked for, and adds it to the server's headers.
    pub async fn apply(&self, spec: &mut ServerSpec) -> Result<()> {
        if self.token_env.is_none() && self.client_id.is_none() && !self.login {
            if !self.scope.is_empty() {
                bail!("--scope needs --login or --client-id");
            }
            return Ok(());
        }
        let Target::Url(url) = &spec.target else {
            bail!(
                "--token-env, --client-id and --login are for a URL; give a process its credentials with --env"
            );
        };
        let secrets = spec.secrets();
        let token = self.token(url, spec).await;
        let token = token.map_err(|error| anyhow!(secrets.redact(&format!("{error:#}"))))?;
        set_bearer(spec, &token);
        self.first_token.get_or_init(|| token);
        Ok(())
    }

    /// As [`Self::apply`], without a second sign-in unless the server was started anew.
    pub async fn apply_again(&self, spec: &mut ServerSpec, is_restarted: bool) -> Result<()> {
        let Some(token) = self.first_token.get().filter(|_| !is_restarted) else {
            return self.apply(spec).await;
        };
        set_bearer(spec, token);
        Ok(())
    }

    async fn token(&self, url: &Url, spec: &ServerSpec) -> Result<String> {
        if let Some(name) = &self.token_env {
            // The message does not quote the name, which may be the token itself.
            return variable(name).context("--token-env: that variable is not set, or is empty");
        }
        let secret = self.client_id.as_ref().and(variable(SECRET));
        let client =
            oauth::Client { id: self.client_id.clone(), secret, scopes: self.scope.clone() };
        if self.login {
            return oauth::with_browser(url, client, spec.options.timeout, open).await;
        }
        if client.secret.is_none() {
            bail!("--client-id needs the client's secret in {SECRET}, or --login");
        }
        oauth::with_secret(url, client, spec.options.timeout).await
    }
}

fn set_bearer(spec: &mut ServerSpec, token: &str) {
    spec.options.set_header("Authorization", &format!("Bearer {token}"));
}

/// Prints the address, and opens it if there is a browser.
fn open(page: &Url) {
    log::info!("Sign in at {page}");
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
