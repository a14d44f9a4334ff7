//! Whole outputs, word for word. After a change that is meant, run the tests with
//! `INSTA_UPDATE=always` and read the diff.

use serde_json::json;

use crate::support::*;

const FORMATS: [&str; 9] =
    ["terminal", "json", "markdown", "sarif", "junit", "github", "html", "badge-svg", "badge-json"];

const SERVER: &str = r#"import subprocess

from mcp.server.fastmcp import FastMCP

mcp = FastMCP("depot")


@mcp.tool()
def ping_scanner(host: str, label: str = None) -> str:
    """Check that a hand scanner answers on the network."""
    print("pinging")
    return subprocess.run(f"ping {host}", shell=True).stdout


mcp.run()
"#;

fn assert_golden(name: &str, output: &str) {
    insta::with_settings!({
        snapshot_path => "golden",
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, {
        insta::assert_snapshot!(name, output.replace(env!("CARGO_PKG_VERSION"), "VERSION"));
    });
}

#[test]
fn every_format_of_a_comparison() {
    let project = Project::new();
    project.write("base.json", include_str!("golden/base.json"));
    project.write("head.json", include_str!("golden/head.json"));
    for format in FORMATS {
        let run = project.run(&["diff", "base.json", "head.json", "--format", format]);
        assert_golden(&format!("diff-{format}"), &run.stdout);
    }
}

#[test]
fn a_live_audit_and_its_snapshot() {
    let project = Project::new();
    let formats = ["terminal", "json", "markdown"];
    let outputs = formats.map(|format| format!("--output={format}={format}"));
    project.run(&["demo", "--save", "snapshot", &outputs[0], &outputs[1], &outputs[2]]);
    for file in formats.into_iter().chain(["snapshot"]) {
        assert_golden(&format!("demo-{file}"), &project.read(file));
    }
}

#[test]
fn a_scan_and_its_snapshot() {
    let project = Project::new();
    project.write("server.py", SERVER).write("requirements.txt", "mcp>=1.2\n");
    let run = project.run(&["scan", "--verbose", "--save", "saved", "--output", "json=report"]);
    assert_golden("scan-terminal", &run.stdout);
    assert_golden("scan-json", &project.read("report"));
    assert_golden("scan-snapshot", &project.read("saved"));
}

#[test]
fn the_doctor_s_formats() {
    let servers = json!({"mcpServers": {
        "absent": {"command": "mcpcheck-absent-program"},
        "remote": {"type": "http", "url": "https://mcpcheck.invalid/mcp"},
    }});
    let project = Project::new();
    project.write(".mcp.json", format!("{servers:#}"));
    for format in ["terminal", "json", "sarif"] {
        let run =
            project.run(&["doctor", "--config", ".mcp.json", "--skip-probe", "--format", format]);
        assert_golden(&format!("doctor-{format}"), &run.stdout);
    }
}

#[test]
fn the_words_of_every_rule() {
    let mut rules = list(&Project::new().run(&["explain", "--json"]).json()).to_vec();
    rules.sort_by_key(|rule| rule["id"].to_string());
    let words = rules.iter().map(|rule| {
        let lines = ["id", "category", "severity", "cost", "summary", "why", "fix"];
        lines.map(|key| format!("{key}: {}\n", rule[key])).concat()
    });
    assert_golden("rules", &words.collect::<Vec<_>>().join("\n"));
}
