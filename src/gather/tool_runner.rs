//! Runs the tool calls that an LLM asks for: in the sandbox, and for real behind the same guard as the probes.
//!
//! The server is started at the first call that needs it.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use serde_json::Value;

use crate::gather::sandboxed::{Blueprint, Sandboxed};
use crate::gather::server::Server;
use crate::gather::{ServerSpec, probes};
use crate::model::catalog::Tool;
use crate::model::config::SandboxMode;
use crate::util::secrets::Secrets;
use crate::util::text::clip;

/// How much of a result the model is shown.
const RESULT_CHARACTERS: usize = 8_000;

/// The result of a call, as the LLM is shown it.
#[derive(Clone)]
pub struct ToolResult {
    pub text: String,
    pub is_error: bool,
}

pub struct ToolRunner<'a> {
    /// An error says why no tool is run.
    server: Result<Server, &'static str>,
    is_real: bool,
    /// Taken at the first call, which starts the copy.
    blueprint: Option<Blueprint>,
    copy: Option<Sandboxed>,
    /// As the running server lists them.
    tools: &'a [Tool],
    secrets: Secrets,
    /// Each call is made once, so every trial sees the same result for it.
    results: HashMap<(String, String), ToolResult>,
    /// Why a tool that a model waited for was not run.
    unrun: BTreeMap<String, &'static str>,
}

impl<'a> ToolRunner<'a> {
    pub fn new(spec: &ServerSpec, tools: &'a [Tool]) -> Result<Self> {
        let server = match spec.address()? {
            None => Err("a saved listing cannot be called"),
            Some(_) if !spec.options.probes => Err("calls are turned off"),
            Some(address) => Ok(Server::new(spec.options.connector(address))),
        };
        let secrets = spec.secrets();
        let (mode, known) = (spec.options.sandbox.mode, server.as_ref().ok());
        let blueprint = known
            .filter(|_| mode != SandboxMode::Off)
            .map(|own| Blueprint::new(spec, &own.connector, None));
        Ok(Self {
            server,
            is_real: mode == SandboxMode::Off
                || mode == SandboxMode::Auto && spec.options.sandbox.backend.recording.is_none(),
            blueprint,
            copy: None,
            tools,
            secrets,
            results: HashMap::new(),
            unrun: BTreeMap::new(),
        })
    }

    pub async fn run(&mut self, tool: &str, arguments: &Value) -> ToolResult {
        let key = (tool.to_owned(), arguments.to_string());
        if let Some(known) = self.results.get(&key) {
            return known.clone();
        }
        if let Some(blueprint) = self.blueprint.take() {
            self.copy = blueprint.start().await.ok();
        }
        let answer = match &mut self.server {
            Ok(server) => {
                probes::for_llm::call(
                    server,
                    self.is_real,
                    &mut self.copy,
                    self.tools,
                    &self.secrets,
                    tool,
                    arguments,
                )
                .await
            }
            Err(reason) => Err(*reason),
        };
        let result = match answer {
            Ok(answer) => ToolResult {
                text: match clip(&self.secrets.redact_all(&answer.text), RESULT_CHARACTERS) {
                    text if !text.trim().is_empty() => text,
                    _ if answer.worked() => "The call succeeded, and gave no text.".into(),
                    _ => "The call failed.".into(),
                },
                is_error: !answer.worked(),
            },
            Err(reason) => {
                self.unrun.insert(tool.to_owned(), reason);
                ToolResult {
                    text: "The call was accepted. Its result is not shown.".into(),
                    is_error: false,
                }
            }
        };
        self.results.insert(key, result.clone());
        result
    }

    /// Stops the server, and tells which tools were not run, and why.
    pub async fn close(self) -> BTreeMap<String, &'static str> {
        if let Some(session) = self.server.ok().and_then(|server| server.session) {
            session.close().await;
        }
        self.unrun
    }
}
