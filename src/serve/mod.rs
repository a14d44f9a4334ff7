//! mcpcheck as an MCP server: a thin layer over the functions that the command line uses.

mod answer;
pub mod demo;
mod input;

use std::path::PathBuf;
use std::sync::Arc;

use rmcp::handler::server::wrapper::{Json, Parameters};
use rmcp::model::{Implementation, ProgressNotificationParam, ServerCapabilities, ServerConfig};
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, ServiceExt, tool, tool_handler, tool_router};

use self::answer::{Diagnosis, Explanation, Grades};
use self::input::{AuditInput, CheckInput, DiagnoseInput, ExplainInput, Named, ScanInput};
use crate::doctor::fleet;
use crate::doctor::report::Checkup;
use crate::gather::client_config::discover::{self, ConfigFile};
use crate::gather::source::tree::Tree;
use crate::gather::{self, Progress, ServerSpec, Step, client_config, source};
use crate::judge::rules;
use crate::model::config::Config;
use crate::model::evidence::Evidence;
use crate::model::snapshot;
use crate::pipeline;
use crate::pipeline::locate::Sources;
use crate::show;
use crate::util::text::{code, did_you_mean, some_of};
use anyhow::Context;

/// What the operator allows. It is fixed at start, so an agent gains nothing by editing the config.
pub struct Grants {
    /// Without symbolic links; the first is the project's.
    pub folders: Vec<PathBuf>,
    pub servers: Vec<Server>,
    pub reads_client_configs: bool,
    pub config: Config,
}

/// A server that may be audited.
pub struct Server {
    pub name: String,
    /// Or why it cannot be started.
    pub spec: Result<ServerSpec, String>,
    /// Whether it is the config's target, and so the one that the config's lines are about.
    pub is_configured: bool,
    /// The snapshot that it is compared with unless a call names another.
    pub baseline: Option<PathBuf>,
}

impl Grants {
    /// What `path` really names, and the allowed folder that holds it.
    fn admit(&self, parameter: &str, path: &str) -> Result<Tree, String> {
        let real = self.folders[0].join(path).canonicalize().ok();
        let inside = real.and_then(|real| {
            Some(Tree {
                root: self.folders.iter().find(|folder| real.starts_with(folder))?.clone(),
                folder: real,
            })
        });
        // One message for both, so that nothing is learnt of what lies outside.
        inside.ok_or_else(|| format!("`{parameter}` {} does not exist in the project's folder. Give a path below it; only the operator can allow others, with --allow-path.", code(path)))
    }
}

struct Checker(Arc<Grants>);

/// Runs `work`, passing on its progress, until it ends or the client cancels it.
async fn attend<T, F: Future<Output = Result<T, String>>>(
    context: RequestContext<RoleServer>,
    work: impl FnOnce(Progress) -> F,
) -> Result<Json<T>, String> {
    let (sender, mut steps) = tokio::sync::mpsc::unbounded_channel();
    let mut work = std::pin::pin!(work(Arc::new(move |step| {
        // A step may name one of the server's tools, which is not for this channel.
        let _ = sender.send(match step {
            Step::Probing { .. } => "Calling a tool".into(),
            step => step.to_string(),
        });
    })));
    let mut count = 0.0;
    loop {
        tokio::select! {
            biased;
            () = context.ct.cancelled() => return Err("The request was cancelled.".into()),
            Some(step) = steps.recv() => {
                count += 1.0;
                if let Some(token) = context.meta.get_progress_token() {
                    let _ = context.peer.notify_progress(ProgressNotificationParam::new(token, count).with_message(step)).await;
                }
            }
            outcome = &mut work => return outcome.map(Json),
        }
    }
}

impl Checker {
    fn options(&self) -> pipeline::Options {
        pipeline::Options { config: self.0.config.clone(), ..Default::default() }
    }

    /// The snapshot that a call names, or else the server's own.
    fn baseline(&self, server: &Server, named: &str) -> Result<Option<Evidence>, String> {
        let path = match named {
            "" => server.baseline.clone(),
            named => Some(self.0.admit("baseline", named)?.folder),
        };
        let read = path.map(|path| snapshot::read(&path)).transpose();
        read.map_err(|error| {
            format!("`baseline` cannot be read: {error:#}. Write one with `mcpcheck --save`.")
        })
    }
}

/// Grades evidence off the protocol's threads.
async fn grade(
    limit: usize,
    options: pipeline::Options,
    evidence: impl FnOnce() -> Result<Evidence, String> + Send + 'static,
) -> Result<Grades, String> {
    let work = move || Ok(Grades::new(&pipeline::run(evidence()?, options).report, limit));
    tokio::task::spawn_blocking(work).await.map_err(|error| error.to_string())?
}

#[tool_router]
impl Checker {
    #[tool(
        description = "Start the project's MCP server, call its tools (those that write only in a sandbox), and grade it for quality and security. Returns what goes wrong for an agent, with source lines, and what changed since a baseline. Use it before and after changing the server.",
        annotations(
            title = "Audit a server",
            read_only_hint = false,
            destructive_hint = false,
            idempotent_hint = true,
            open_world_hint = true
        )
    )]
    async fn audit_server(
        &self,
        Parameters(Named(input)): Parameters<Named<AuditInput>>,
        context: RequestContext<RoleServer>,
    ) -> Result<Json<Grades>, String> {
        let servers = &self.0.servers;
        let server = match servers.iter().find(|server| server.name == input.server || input.server.is_empty() && servers.len() == 1) {
            Some(server) => server,
            None if servers.is_empty() => return Err("No `server` may be started: the operator names one as `target` in mcpcheck.toml or with --server, and restarts mcpcheck. scan_source needs none.".into()),
            None => return Err(format!("`server` must be one of {}. No other can be started.", some_of(servers.iter().map(|server| &server.name), 20))),
        };
        let spec = server
            .spec
            .as_ref()
            .map_err(|reason| format!("{reason} Build the server, then restart mcpcheck."))?;
        let mut options = pipeline::Options {
            baseline: self.baseline(server, &input.baseline)?,
            ..self.options()
        };
        if !server.is_configured {
            options.config.target = None;
        }
        let tree = self.0.admit("path", "")?;
        attend(context, |progress| async move {
            options.sources = Some(Sources::start(tree, true, Vec::new()));
            let evidence =
                gather::gather(spec, &progress).await.map_err(|error| format!("{error:#}"))?;
            grade(input.limit, options, || Ok(evidence)).await
        })
        .await
    }

    #[tool(
        description = "Grade draft tool definitions that you pass inline: schemas, wording, token cost and client compatibility. Use it to try a rewrite before you edit any code.",
        annotations(
            title = "Check definitions",
            read_only_hint = true,
            idempotent_hint = true,
            open_world_hint = false
        )
    )]
    async fn check_definitions(
        &self,
        Parameters(Named(input)): Parameters<Named<CheckInput>>,
        context: RequestContext<RoleServer>,
    ) -> Result<Json<Grades>, String> {
        if input.tools.is_empty() {
            return Err("`tools` is empty. Give at least one definition.".into());
        }
        let text = serde_json::json!({"tools": input.tools}).to_string();
        attend(context, |_| {
            grade(input.limit, self.options(), move || {
                snapshot::parse(&text).map_err(|error| format!("`tools` cannot be read: {error:#}"))
            })
        })
        .await
    }

    #[tool(
        description = "Read a server's Python, TypeScript, JavaScript, Go or Rust code, without running it, and grade the tools found there. Also traces parameters to shells, files and SQL. Use it when the server cannot start.",
        annotations(
            title = "Scan source",
            read_only_hint = true,
            idempotent_hint = true,
            open_world_hint = false
        )
    )]
    async fn scan_source(
        &self,
        Parameters(Named(input)): Parameters<Named<ScanInput>>,
        context: RequestContext<RoleServer>,
    ) -> Result<Json<Grades>, String> {
        let tree = self.0.admit("path", &input.path)?;
        let scan = move || {
            let evidence = Some(source::scan::evidence(&tree, &input.path))
                .filter(|evidence| !evidence.catalog.is_empty());
            evidence.ok_or("No MCP tools were found under this `path`, so there is no grade. Give the folder that holds the server's code.".to_owned())
        };
        attend(context, |progress| {
            progress(Step::Scanning);
            grade(input.limit, self.options(), scan)
        })
        .await
    }

    #[tool(
        description = "Find mistakes in MCP clients' config files: missing commands, unset variables, unpinned packages and plaintext secrets. It starts nothing. Use it when a configured server shows no tools.",
        annotations(
            title = "Diagnose configs",
            read_only_hint = true,
            idempotent_hint = true,
            open_world_hint = false
        )
    )]
    async fn diagnose_configs(
        &self,
        Parameters(Named(input)): Parameters<Named<DiagnoseInput>>,
        context: RequestContext<RoleServer>,
    ) -> Result<Json<Diagnosis>, String> {
        let project = &self.0.folders[0];
        let is_allowed = |place: &ConfigFile| {
            place.path.is_file()
                && (self.0.reads_client_configs && !place.is_untrusted
                    || self.0.admit("path", &place.path.to_string_lossy()).is_ok())
        };
        let places: Vec<_> = match input.path.as_str() {
            "" => discover::candidates(project).into_iter().filter(is_allowed).collect(),
            path => {
                vec![ConfigFile::named(self.0.admit("path", path)?.folder, true)]
            }
        };
        let mut entries = client_config::read(&places, project, false);
        for entry in &mut entries {
            entry.path = entry.path.strip_prefix(project).unwrap_or(&entry.path).to_owned();
        }
        if entries.is_empty() {
            return Err("No servers are configured here. Give a config's `path`; the user's own configs need the operator's --allow-client-configs.".into());
        }
        attend(context, |progress| async move {
            let plan = fleet::Plan {
                options: Default::default(),
                jobs: 4,
                starts_servers: false,
                pins: None,
                keeps_listings: false,
                progress,
            };
            let checked =
                fleet::check(entries, plan).await.into_iter().map(|(checked, _)| checked).collect();
            Ok(Diagnosis::new(&Checkup::new(checked, &[], true)))
        })
        .await
    }

    #[tool(
        description = "Say what one of mcpcheck's rules flags, why it matters to an agent, and how to fix it, with an example where there is one.",
        annotations(
            title = "Explain a rule",
            read_only_hint = true,
            idempotent_hint = true,
            open_world_hint = false
        )
    )]
    fn explain_rule(
        &self,
        Parameters(Named(ExplainInput { rule })): Parameters<Named<ExplainInput>>,
    ) -> Result<Json<Explanation>, String> {
        let unknown = || {
            format!(
                "There is no `rule` {}. Take the id from a finding.{}",
                code(&rule),
                did_you_mean(&rule, rules::all().map(|rule| rule.id))
            )
        };
        rules::find(&rule)
            .map(|rule| Json(Explanation { text: show::reference::section(rule) }))
            .ok_or_else(unknown)
    }
}

#[tool_handler]
impl ServerHandler for Checker {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("mcpcheck", env!("CARGO_PKG_VERSION")))
            .with_instructions("Checks the MCP server that the user is writing. Read a tool's code before you describe it, and report only the grades that these tools return.")
    }
}

pub async fn run(grants: Grants) -> anyhow::Result<()> {
    let service = Checker(Arc::new(grants))
        .serve(rmcp::transport::stdio())
        .await
        .context("no MCP client spoke on stdin")?;
    service.waiting().await.context("the server failed").map(drop)
}
