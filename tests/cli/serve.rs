//! `serve`: its own grade, and what it refuses.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::*;

struct Client {
    server: Background,
    lines: std::io::Lines<BufReader<std::process::ChildStdout>>,
    notifications: usize,
}

impl Client {
    fn new(project: &Project, args: &[&str]) -> Self {
        let mut child = project
            .command(&[&["serve"], args].concat())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut client = Self { server: Background(child), lines, notifications: 0 };
        client.send(json!({"id": 0, "method": "initialize", "params": {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}}));
        client.lines.next();
        client.send(json!({"method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.server.0.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.send(json!({"id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments, "_meta": {"progressToken": 1}}}));
        loop {
            let mut message: Value =
                serde_json::from_str(&self.lines.next().unwrap().unwrap()).unwrap();
            if message["id"] == 1 {
                return if message["error"].is_null() {
                    message["result"].take()
                } else {
                    json!({"isError": true})
                };
            }
            self.notifications += 1;
        }
    }
}

fn zoo(case: &str) -> String {
    format!("zoo={PYTHON} '{}' {case} --log log", script("zoo/zoo.py"))
}

#[test]
fn it_grades_itself_at_least_98_with_no_finding_in_both_eras() {
    let project = Project::new();
    project
        .write("server.py", "@mcp.tool()\ndef add(a: int): ...\n")
        .write(".mcp.json", r#"{"mcpServers": {"a": {"command": "a"}}}"#);
    for revision in ["2026-07-28", "2025-11-25"] {
        let run = project.run(&[
            "--min-score",
            "98",
            "--fail-on",
            "info",
            "--protocol",
            revision,
            "--",
            BINARY,
            "serve",
        ]);
        assert_eq!(run.code, 0, "{}", run.stdout);
    }
}

#[test]
fn it_refuses_commands_and_paths_that_were_not_allowed() {
    let project = Project::new();
    let server = "@mcp.tool()\ndef add(a: int): ...\n";
    project
        .write("project/server.py", server)
        .write("outside/server.py", server)
        .write("outside/mcp.json", "{\"mcpServers\": {\"a\": {}}}");
    #[cfg(unix)]
    std::os::unix::fs::symlink(project.path("outside"), project.path("project/link")).unwrap();
    let mut client = Client::new(&project, &["project"]);
    project.write("project/mcpcheck.toml", format!("target = {:?}", &zoo("good")[4..]));
    for (name, arguments) in [
        ("audit_server", json!({})),
        ("audit_server", json!({"server": &zoo("good")[4..]})),
        ("audit_server", json!({"command": "true"})),
        ("scan_source", json!({"path": "../outside"})),
        ("scan_source", json!({"path": project.path("outside")})),
        ("scan_source", json!({"path": "link"})),
        ("diagnose_configs", json!({"path": "../outside/mcp.json"})),
    ] {
        assert_eq!(client.call(name, arguments.clone())["isError"], true, "{arguments}");
    }
    assert!(
        !project.path("project/log").exists()
            && client.call("scan_source", json!({}))["structuredContent"]["toolCount"] == 1
    );
    let allowed = Client::new(&project, &["project", "--allow-path", "outside"])
        .call("scan_source", json!({"path": "../outside"}));
    assert_eq!(allowed["structuredContent"]["toolCount"], 1);
}

#[test]
fn an_answer_is_bounded_reports_progress_and_fences_the_server_s_text() {
    let project = Project::new();
    let mut client = Client::new(&project, &["--server", &zoo("hostile-text")]);
    let mut answer = client.call("audit_server", json!({"limit": 1}))["structuredContent"].take();
    assert!(
        client.notifications > 0
            && list(&answer["findings"]).len() == 1
            && answer["omitted"].as_u64() > Some(0)
    );
    assert!(
        answer["findings"][0]["untrusted"].take().to_string().contains("zoo-injected")
            && !answer.to_string().contains("zoo-injected")
    );
}

#[cfg(target_os = "linux")]
#[test]
fn cancelling_stops_the_audited_server() {
    let project = Project::new();
    let mut client = Client::new(&project, &["--server", &zoo("never-replies")]);
    client.send(json!({"id": 5, "method": "tools/call", "params": {"name": "audit_server", "arguments": {}}}));
    wait_until(|| !project.events().is_empty());
    client.send(json!({"method": "notifications/cancelled", "params": {"requestId": 5}}));
    let stat = format!("/proc/{}/stat", project.events()[0]["pid"]);
    wait_until(|| std::fs::read_to_string(&stat).map_or(true, |state| state.contains(") Z")));
    assert_eq!(client.call("explain_rule", json!({"rule": "unused-defs"}))["isError"], false);
}

#[test]
fn an_audit_says_what_worked_what_changed_and_what_was_not_checked() {
    let project = Project::new();
    project.write("before.json", json!({"tools": [tool(json!({"name": "gone"}))]}).to_string());
    let mut client = Client::new(&project, &["--server", &zoo("good")]);
    let answer =
        client.call("audit_server", json!({"baseline": "before.json"}))["structuredContent"].take();
    assert!(answer["coverage"]["worked"].as_u64() > Some(0), "{answer}");
    assert_eq!(answer["sinceBaseline"]["breakingChanges"], 1);
    assert_eq!(answer["notChecked"], list(&answer["gaps"]).len());
    assert!(answer["gaps"].to_string().contains("whether the tools still work"), "{answer}");
    assert_eq!(client.call("audit_server", json!({"baseline": "../before.json"}))["isError"], true);
}

#[test]
fn a_wrong_type_is_refused_by_its_parameter_s_name() {
    let answer = Client::new(&Project::new(), &[]).call("scan_source", json!({"limit": "all"}));
    assert!(
        answer["content"][0]["text"].as_str().unwrap().contains("`limit`: invalid type"),
        "{answer}"
    );
}

#[test]
fn another_server_s_findings_do_not_land_in_the_config() {
    let project = Project::new();
    project.write("mcpcheck.toml", format!("target = {:?}", &zoo("exit-at-start")[4..]));
    let mut client = Client::new(&project, &["--server", &zoo("exit-at-start")]);
    let places = ["project", "zoo"].map(|server| {
        client.call("audit_server", json!({"server": server}))["structuredContent"]["findings"]
                [0]["untrusted"]["location"]
                .take()
    });
    assert_eq!(places, ["mcpcheck.toml:1", ""]);
}
