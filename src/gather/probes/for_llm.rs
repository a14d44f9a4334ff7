//! A call that a model chose. It passes the same guard as a probe, and no flag lets it write.

use serde_json::Value;

use super::executor::{Executor, PlannedCall, Skip};
use super::{Settings, plain_files};
use crate::classify::parameter::{Role, role};
use crate::gather::server::Server;
use crate::model::answer::Answer;
use crate::model::catalog::Tool;
use crate::model::evidence::{Link, Probes, Purpose};
use crate::util::json;
use crate::util::secrets::Secrets;
use crate::util::text::words;

pub(in crate::gather) async fn call(
    server: &mut Server,
    tools: &[Tool],
    secrets: &Secrets,
    name: &str,
    arguments: &Value,
) -> Result<Answer, Skip> {
    let tool = tools.iter().find(|tool| tool.name() == name);
    let tool = tool.ok_or("the running server has no such tool")?;
    if json::members(arguments).any(|(name, _)| reaches_out(tool, name)) {
        return Err("the model's arguments named a host or a file to write");
    }
    let mut links = Vec::new();
    json::each_string(arguments, "", &mut |parameter, text| {
        let name = parameter.split('/').nth(1).map(json::unescape).unwrap_or_default();
        let referent = role(&name, &tool.input_schema()["properties"][&name]);
        let is_file = match referent {
            Some(Role::File) => true,
            Some(Role::Folder) => !plain_files::takes_a_folder(tool, &words(&name)),
            _ => plain_files::is_about_files(tool) && plain_files::has_an_ending(text),
        };
        links.push(Link { is_file, ..Link::public(parameter, text.into()) });
    });
    let order = PlannedCall { links, ..PlannedCall::new(tool, Purpose::Linked, arguments.clone()) };
    let (settings, mut record) = (Settings::default(), Probes::default());
    let index = Executor::new(server, &settings, secrets, tools, &mut record).call(order).await?;
    Ok(record.calls.swap_remove(index).answer)
}

/// Whether an argument is of a kind that the probes never fill in by themselves.
fn reaches_out(tool: &Tool, name: &str) -> bool {
    match role(name, &tool.input_schema()["properties"][name]) {
        Some(Role::Host | Role::Url) => true,
        Some(Role::File) => !tool.requires(name),
        _ => false,
    }
}
