//! Manifests as targets, bundles and `--directory`. tests/packaging/packaged.py has npm packages and wheels.

use serde_json::{Value, json};

use crate::support::*;

fn bundle(changes: Value) -> Project {
    let project = Project::new();
    project.server("import helper\nassert os.environ['SHOP_KEY']\n@tool('Count the vans that stand in the yard.')\ndef count_vans():\n    return 2\n");
    let mut manifest = json!({
        "manifest_version": "0.3", "name": "shop", "version": "1", "description": "A shop.", "author": {"name": "Shop"},
        "server": {"type": "python", "entry_point": "server.py", "mcp_config": {
            "command": PYTHON, "args": ["${__dirname}/server.py"], "env": {"SHOP_KEY": "${user_config.key}"},
        }},
        "user_config": {"key": {"type": "string", "title": "Key", "description": "Your key.", "required": true}},
        "tools": [{"name": "count_vans"}],
    });
    manifest.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    project.write("helper.py", "").write("manifest.json", format!("{manifest:#}"));
    project
}

fn titles(report: &Value, rule: &str) -> Vec<String> {
    findings(report, rule).iter().map(|own| own["title"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_bundle_is_started_as_its_manifest_says_and_without_what_it_ignores() {
    let project = bundle(json!({}));
    let run = |args: &[&str]| project.run(&[args, &["--json"]].concat());
    for args in [&["manifest.json"][..], &["--packaged"]] {
        let report = run(args).json();
        assert!(report["toolCount"] == 1 && alarms(&report).is_empty(), "{report:#}");
    }
    project.write(".mcpbignore", "helper.py\n");
    assert_eq!((run(&["manifest.json"]).code, run(&["--packaged"]).code), (0, 1));
    assert!(run(&["--packaged"]).stdout.contains("No module named 'helper'"));
}

#[test]
fn a_manifest_is_held_to_its_schema_and_to_the_server() {
    let project =
        bundle(json!({"version": "2.0.0", "author": {}, "tools": [{"name": "count_carts"}]}));
    let report = project.run(&["manifest.json", "--json", "--env", "SHOP_REGION=eu"]).json();
    assert_eq!(
        titles(&report, "version-mismatch"),
        ["`serverInfo` says `1`, and the package `2.0.0`"]
    );
    assert_eq!(
        findings(&report, "version-mismatch")[0]["location"],
        json!({"file": "manifest.json", "line": 4})
    );
    assert_eq!(
        titles(&report, "invalid-manifest"),
        ["In `manifest.json` at `/author`: \"name\" is a required property"]
    );
    let expected = [
        "lists `count_carts`, which the server lacks",
        "leaves out `count_vans`",
        "does not ask for `SHOP_REGION`, which this audit was given",
    ];
    assert_eq!(
        titles(&report, "manifest-mismatch"),
        expected.map(|own| format!("`manifest.json` {own}"))
    );
}

#[test]
fn a_version_that_the_release_fills_in_is_no_mismatch() {
    for version in ["{{VERSION}}", "0.0.0-development"] {
        let report = bundle(json!({"version": version})).run(&["manifest.json", "--json"]).json();
        assert!(alarms(&report).is_empty(), "{report:#}");
    }
}

#[test]
fn server_json_can_name_a_url() {
    let project = Project::new();
    let (_server, url) = project.serve("zoo/zoo.py", &["good", "--http", "url"]);
    let manifest = json!({"name": "no slash", "description": "A zoo.", "version": "1", "remotes": [{"type": "streamable-http", "url": url}]});
    let report =
        project.write("server.json", manifest.to_string()).run(&["server.json", "--json"]).json();
    assert!(report["toolCount"] == 3 && alarms(&report) == ["invalid-manifest"], "{report:#}");
}

#[test]
fn what_cannot_be_packed_is_refused() {
    let project = Project::new();
    project.run(&["--packaged"]).refused("nothing to pack");
    project.write("a.py", "").run(&["--packaged", "a.py"]).refused("takes a project's folder");
    project
        .write("package.json", "{,")
        .run(&["--packaged"])
        .refused("package.json is not valid JSON");
}

#[test]
fn each_directory_has_its_own_criteria_and_neither_moves_the_score() {
    let choice = json!({"action": {"type": "string", "enum": ["list", "delete"]}});
    let mut mixed = tool_with(choice);
    (mixed["name"], mixed["title"]) = ("manage_vans".into(), "Vans".into());
    mixed["annotations"] =
        json!({"readOnlyHint": false, "destructiveHint": true, "openWorldHint": false});
    mixed["description"] = "List the vans of the yard, or delete one.".into();
    let mut marks = mixed.clone();
    (marks["name"], marks["description"]) =
        ("mark_mail".into(), "Mark a letter in the inbox.".into());
    marks["inputSchema"]["properties"]["action"]["enum"] = json!(["read", "check_in", "delete"]);
    let (project, listing) = (Project::new(), json!([tool(json!({})), mixed, marks]));
    let plain = project.audit(&listing, &[]);
    let both = "It reads when `action` is `list`, and writes when it is `delete`";
    for (directory, own) in [
        ("claude", "It has no title"),
        ("openai", "It does not set `destructiveHint`, `openWorldHint`"),
    ] {
        let run = project.audit(&listing, &["--directory", directory]);
        let report = run.json();
        assert_eq!(titles(&report, "directory-rejects"), [own, both]);
        assert!(
            findings(&report, "directory-rejects")[0]["evidence"]
                .as_str()
                .unwrap()
                .contains("https://")
        );
        assert_eq!((plain.code, run.code, &report["overall"]), (0, 1, &plain.json()["overall"]));
    }
}

#[test]
fn a_manifest_s_secret_is_redacted_and_the_checkout_cannot_stand_in_for_the_package() {
    let option = json!({"type": "string", "title": "Key", "description": "A key.", "sensitive": true, "default": "marmalade-tram-12345"});
    let project = bundle(json!({"user_config": {"key": option}}));
    project.write("manifest.json", project.read("manifest.json").replace("SHOP_KEY", "SHOP"));
    let run = project
        .write("helper.py", "import os; raise SystemExit(os.environ['SHOP'])")
        .run(&["manifest.json"]);
    assert!(run.code == 1 && !run.stdout.contains("marmalade"), "{}", run.stdout);

    let project = bundle(json!({}));
    let checkout = project.write(".mcpbignore", "helper.py").path("").display().to_string();
    assert_eq!(project.env("PYTHONPATH", &checkout).run(&["--packaged"]).code, 1);
}
