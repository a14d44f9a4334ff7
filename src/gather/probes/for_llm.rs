//! A call that a model chose. It runs in the sandbox, and for real only where a probe would.

use serde_json::Value;

use super::executor::{Executor, PlannedCall, Skip};
use super::places::Places;
use super::{Settings, plain_files};
use crate::classify::parameter::{self, Role, role};
use crate::classify::verbs;
use crate::gather::sandboxed::Sandboxed;
use crate::gather::server::Server;
use crate::model::answer::Answer;
use crate::model::catalog::Tool;
use crate::model::evidence::{Link, Probes, Purpose};
use crate::util::json;
use crate::util::secrets::Secrets;
use crate::util::text::words;

pub(in crate::gather) async fn call(
    server: &mut Server,
    is_real: bool,
    copy: &mut Option<Sandboxed>,
    tools: &[Tool],
    secrets: &Secrets,
    name: &str,
    arguments: &Value,
) -> Result<Answer, Skip> {
    let tool = tools.iter().find(|tool| tool.name() == name);
    let tool = tool.ok_or("the running server has no such tool")?;
    let mut links = Vec::new();
    json::each_string(arguments, "", &mut |parameter, text| {
        let name = parameter.split('/').nth(1).map(json::unescape).unwrap_or_default();
        let referent = role(&name, &tool.input_schema()["properties"][&name]);
        let is_file = match referent {
            Some(Role::File) => true,
            Some(Role::Folder) => !plain_files::takes_a_folder(tool.name(), &words(&name)),
            _ => plain_files::is_about_files(tool) && plain_files::has_an_ending(text),
        };
        links.push(Link { is_file, ..Link::public(parameter, text.into()) });
    });
    let order = PlannedCall { links, ..PlannedCall::new(tool, Purpose::Linked, arguments.clone()) };
    let (settings, mut record) = (Settings::default(), Probes::default());
    let mut executor =
        Executor::new(Places::new(server, is_real), &settings, secrets, tools, &mut record);
    let reaches_out = json::members(arguments).any(|(name, _)| reaches_out(tool, name));
    let objection = reaches_out.then_some("the model's arguments named a host or a file to write");
    if let Some(objection) = objection.or(executor.policy.check_call(&order, &[])) {
        // The result goes to the model, and code could read any of the user's files.
        if copy.is_none() || json::members(arguments).any(|(name, _)| takes_code(tool, name)) {
            return Err(objection);
        }
        executor.policy.is_confined = true;
    }
    executor.places.sandbox = copy.take();
    let index = executor.call(order).await;
    *copy = executor.places.sandbox.take();
    Ok(record.calls.swap_remove(index?).answer)
}

fn takes_code(tool: &Tool, name: &str) -> bool {
    let description = tool.input_schema()["properties"][name]["description"].as_str();
    parameter::takes_code(&words(name), description.unwrap_or_default()) || verbs::is_command(name)
}

/// Whether an argument is of a kind that the probes never fill in by themselves.
fn reaches_out(tool: &Tool, name: &str) -> bool {
    match role(name, &tool.input_schema()["properties"][name]) {
        Some(Role::Host | Role::Url) => true,
        Some(Role::File) => !tool.requires(name),
        _ => false,
    }
}
