//! `mcpcheck serve`: what its operator allows is settled here, once, before any client speaks.

use std::path::PathBuf;

use crate::cli::args::SandboxArgs;
use crate::cli::exit::Exit;
use crate::gather::ServerSpec;
use crate::gather::target::Target;
use crate::model::config;
use crate::pipeline::locate::SNAPSHOT;
use crate::pipeline::options::ServerOptions;
use crate::pipeline::settings;
use crate::serve::{self, Grants, Server};
use anyhow::{Context, Result};

#[derive(clap::Args)]
pub struct Args {
    /// The project's folder; nothing outside it is read
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// The project's config [default: mcpcheck.toml in that folder]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A server that may be audited, besides the config's; repeatable
    #[arg(long, value_name = "NAME=TARGET")]
    server: Vec<String>,
    /// The snapshot that audits are compared with [default: the project's own]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Another folder that may be read; repeatable
    #[arg(long, value_name = "DIR")]
    allow_path: Vec<PathBuf>,
    /// Let the configs of your MCP clients be read, wherever they are
    #[arg(long)]
    allow_client_configs: bool,
    #[command(flatten)]
    sandbox: SandboxArgs,
}

pub async fn run(args: Args) -> Result<Exit> {
    let real =
        |folder: &PathBuf| folder.canonicalize().with_context(|| folder.display().to_string());
    let folders =
        [&args.folder].into_iter().chain(&args.allow_path).map(real).collect::<Result<Vec<_>>>()?;
    let path =
        args.config.or(Some(folders[0].join(config::FILE_NAME)).filter(|path| path.exists()));
    let config = settings::named_config(path.as_deref())?;
    // The script may not be built yet; that is for the audit to say.
    let flags = || ServerOptions { sandbox: args.sandbox.mode, ..Default::default() };
    let configured =
        settings::configured(&flags(), &config).map_err(|error| format!("{error:#}")).transpose();
    if let Some(path) = &args.baseline {
        crate::model::snapshot::read(path)?;
    }
    let own_baseline = settings::from_config(&config, config.gate.baseline.as_ref())
        .or(Some(folders[0].join(SNAPSHOT)).filter(|path| path.is_file()));
    let mut servers = Vec::from_iter(configured.map(|spec| Server {
        name: "project".into(),
        spec,
        is_configured: true,
        baseline: args.baseline.clone().or(own_baseline),
    }));
    for entry in &args.server {
        let (name, typed) = entry.split_once('=').context("--server needs the form NAME=TARGET")?;
        let in_project = ServerOptions { cwd: Some(folders[0].clone()), ..flags() };
        let options = settings::options(&in_project, &config, false)?;
        let target = Target::parse(typed, &folders[0])?;
        servers.push(Server {
            name: name.into(),
            spec: Ok(ServerSpec::new(target, typed, options)),
            is_configured: false,
            baseline: args.baseline.clone(),
        });
    }
    serve::run(Grants { folders, servers, reads_client_configs: args.allow_client_configs, config })
        .await
        .map(|()| Exit::Passed)
}
