//! Gathering evidence from one server: start it, authenticate, audit it and stop it.

use anyhow::Result;

use crate::gather::auth::Auth;
use crate::gather::{self, Indicator, ServerSpec};
use crate::model::catalog::List;
use crate::model::evidence::{Evidence, Failure};

pub async fn examine(spec: &ServerSpec, auth: &Auth, indicator: Indicator) -> Result<Evidence> {
    log::debug!("gathering evidence from {}", spec.label());
    let mut spec = spec.confined().await?;
    let started = match spec.start().await {
        Ok(started) => started,
        Err(failure) => return Ok(spec.failed(failure)),
    };
    auth.apply(&mut spec).await?;
    let own = spec.clone();
    let evidence = gather::gather(&spec, &indicator.open(move || own.secrets())).await?;
    if let Some(server) = started {
        server.stop().await;
    }
    Ok(evidence)
}

/// Why the server's tools are not known, if they are not.
pub fn listing_failure(evidence: &Evidence) -> Option<&Failure> {
    let failure = evidence.live.connect_failure.as_ref().or(evidence.live.failure_of(List::Tools));
    failure.filter(|_| !evidence.has_listing())
}
