//! The files that `--save` and `--output` refuse to replace.

use serde_json::json;

use crate::support::*;

#[test]
fn only_an_earlier_output_is_replaced() {
    let (project, listing) = (Project::new(), json!([tool(json!({}))]));
    for (name, content) in [
        ("server.py", "import mcp"),
        ("package.json", "{}"),
        ("README.md", "# mcpcheck"),
        ("LICENSE", "MIT"),
        ("notes.txt", "Mine"),
    ] {
        project.write(name, content);
        project.audit(&listing, &["--save", name]).refused("not a snapshot");
        project.audit(&listing, &["--output", &format!("markdown={name}")]).refused("not a report");
        assert_eq!(project.read(name), content);
    }
    let outputs = [
        "json=a.json",
        "markdown=a.md",
        "sarif=a.sarif",
        "junit=a.xml",
        "html=a.html",
        "github=a.txt",
        "terminal=a.log",
        "badge-svg=a.svg",
        "badge-json=b.json",
    ];
    let mut args: Vec<_> = outputs.iter().flat_map(|output| ["--output", output]).collect();
    args.extend(["--save", "saved.json"]);
    project.write("saved.json", "{\n  \"schemaVersion\": 1,\n<<<<<<< ours\n");
    for _ in 0..2 {
        let run = project.audit(&listing, &args);
        assert_eq!(run.code, 0, "{}", run.stderr);
    }
    project.audit(&listing, &["--save", "a.json"]).refused("not a snapshot");
    project.audit(&listing, &["--output", "json=saved.json"]).refused("not a report");
}

#[test]
fn a_failing_gate_keeps_its_baseline() {
    let project = Project::new();
    let [one, other] = ["find_parcels", "list_vans"].map(|name| tool(json!({"name": name})));
    project.audit(&json!([one, other]), &["--save", "base.json"]);
    project.write("mcpcheck.toml", "[gate]\nbaseline = 'base.json'");
    for _ in 0..2 {
        let run = project.audit(&json!([one]), &["--save", "./base.json"]);
        assert!(run.code == 1 && run.stderr.contains("--no-baseline"), "{}", run.stderr);
    }
    project.audit(&json!([one]), &["--save", "base.json", "--no-baseline"]);
    assert_eq!(project.audit(&json!([one]), &[]).code, 0);
}
