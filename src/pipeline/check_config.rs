//! Config validation (`--check-config`). Only scenarios need the server, and then only its listing.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::options::AuditOptions;
use super::server::examine;
use super::settings;
use crate::model::config::FILE_NAME;

/// The path of the valid config; `None` if its scenarios could not be checked.
pub async fn run(args: &AuditOptions) -> Result<Option<PathBuf>> {
    let config = settings::config(args.report.config.as_deref())?;
    if config.origin.path.as_os_str().is_empty() {
        bail!("there is no {FILE_NAME} here; `mcpcheck init` writes one");
    }
    if !config.scenario.is_empty() {
        let mut spec = settings::named(&args.target, &args.server, &config)?;
        spec.options.probes = false;
        let evidence = examine(&spec, &args.auth, args.indicator).await?;
        if !evidence.has_listing() {
            log::error!(
                "the scenarios were not checked, because the server's tools could not be listed. An audit says why",
            );
            return Ok(None);
        }
        let steps = config.scenario.iter().flat_map(|scenario| &scenario.steps);
        let mistakes = steps.filter_map(|step| {
            Some(config.origin.error(&step.tool, &step.lint(&evidence.catalog.tools)?).to_string())
        });
        let mistakes: Vec<_> = mistakes.collect();
        if !mistakes.is_empty() {
            bail!(evidence.secrets.redact(&mistakes.join("\n")));
        }
    }
    Ok(Some(config.origin.path))
}
