//! The sandbox and its stand-in backend.

mod behaviour;
mod descriptions;
mod forms;
mod modes;
mod reach;
mod recordings;
mod rules;
mod seal;
mod session;
mod stores;

use serde_json::Value;

use crate::support::*;

const ORDERS: &str = r#"
from urllib.parse import quote
ID = {"type": "string", "description": "The order's id."}

@tool("List the orders. Returns their ids.")
def list_orders():
    return api("GET", "/orders")

@tool("Cancel an order. Returns it.", ["order_id"], writes=True, order_id=ID)
def cancel_order(order_id):
    return api("DELETE", "/orders/" + quote(order_id, safe=""))
"#;

/// The report on a server with `code`.
fn audit(code: &str) -> Value {
    Project::sandboxed().server(code).check(&[]).json()
}

/// A project beside a real backend, which writes its requests to `backend.log`.
fn with_backend() -> Project {
    Project::sandboxed()
        .under(&[PYTHON, &script("servers/backend.py")])
        .env("API_URL", "http://localhost:8123")
}

fn effects<'a>(report: &'a Value, tool: &str) -> &'a Value {
    &list(&report["tools"]).iter().find(|own| own["name"] == tool).unwrap()["effects"]
}

fn requests(report: &Value, tool: &str) -> Vec<String> {
    let line =
        |own: &Value| ["method", "host", "path"].map(|key| own[key].as_str().unwrap()).join(" ");
    list(&effects(report, tool)["requests"]).iter().map(line).collect()
}

/// The warnings and errors about the server's behaviour, as `rule severity tool`.
fn faults(report: &Value) -> Vec<String> {
    let is_live =
        |own: &&Value| ["probes", "protocol"].contains(&own["category"].as_str().unwrap());
    let serious = list(&report["findings"])
        .iter()
        .filter(is_live)
        .filter(|own| own["severity"] != "info" && own["confidence"] == "high");
    let line = |own: &Value| {
        ["id", "severity", "tool"].map(|key| own[key].as_str().unwrap_or("-")).join(" ")
    };
    let mut lines: Vec<_> = serious.map(line).collect();
    lines.sort();
    lines
}

/// How many tools worked, and how many were exercised.
fn coverage(report: &Value) -> [u64; 2] {
    ["worked", "exercised"].map(|key| report["coverage"][key].as_u64().unwrap())
}
