//! The files that `--save` and `--output` refuse to replace.

use serde_json::json;

use crate::support::*;

#[test]
fn only_an_earlier_output_is_replaced() {
    let (sandbox, listing) = (Sandbox::new(), json!([tool(json!({}))]));
    for (name, content) in [
        ("server.py", "import mcp"),
        ("package.json", "{}"),
        ("README.md", "# mcpcheck"),
        ("LICENSE", "MIT"),
        ("notes.txt", "Mine"),
    ] {
        sandbox.write(name, content);
        sandbox.audit(&listing, &["--save", name]).refused("not a snapshot");
        sandbox.audit(&listing, &["--output", &format!("markdown={name}")]).refused("not a report");
        assert_eq!(sandbox.read(name), content);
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
    sandbox.write("saved.json", "{\n  \"schemaVersion\": 1,\n<<<<<<< ours\n");
    for _ in 0..2 {
        let run = sandbox.audit(&listing, &args);
        assert_eq!(run.code, 0, "{}", run.stderr);
    }
    sandbox.audit(&listing, &["--save", "a.json"]).refused("not a snapshot");
    sandbox.audit(&listing, &["--output", "json=saved.json"]).refused("not a report");
}

#[test]
fn a_failing_gate_keeps_its_baseline() {
    let sandbox = Sandbox::new();
    let [one, other] = ["find_parcels", "list_vans"].map(|name| tool(json!({"name": name})));
    sandbox.audit(&json!([one, other]), &["--save", "base.json"]);
    sandbox.write("mcpcheck.toml", "[gate]\nbaseline = 'base.json'");
    for _ in 0..2 {
        let run = sandbox.audit(&json!([one]), &["--save", "./base.json"]);
        assert!(run.code == 1 && run.stderr.contains("--no-baseline"), "{}", run.stderr);
    }
    sandbox.audit(&json!([one]), &["--save", "base.json", "--no-baseline"]);
    assert_eq!(sandbox.audit(&json!([one]), &[]).code, 0);
}
