//! The ways to name a server, and to name one wrongly.

use serde_json::json;

use crate::support::*;

fn launcher() -> String {
    format!(
        "import runpy, sys\nsys.path.insert(0, {:?})\nsys.argv[1:] = ['good']\nrunpy.run_module('zoo', run_name='__main__')\n",
        script("zoo")
    )
}

#[test]
fn a_script_and_a_quoted_command_both_run() {
    let project = Project::new();
    project.write("my dir/server.py", launcher());
    for target in ["my dir/server.py", &format!("{PYTHON} 'my dir/server.py'")] {
        assert_eq!(
            project.run(&[target, "--json", "--no-probes"]).json()["toolCount"],
            3,
            "{target}"
        );
    }
}

#[cfg(unix)]
#[test]
fn the_project_s_virtual_environment_is_preferred() {
    let project = Project::new();
    project
        .write("src/server.py", "")
        .write(".venv/bin/python", "#!/bin/sh\necho from the venv >&2; exit 3");
    std::fs::set_permissions(
        project.path(".venv/bin/python"),
        std::os::unix::fs::PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    assert!(project.run(&["src/server.py"]).stdout.contains("from the venv"));
}

#[test]
fn mistakes_are_named() {
    let project = Project::new();
    project.write("server.js", "").write("notes.txt", "hello");
    project.run(&["sever.js"]).refused("there is no file sever.js. Did you mean `server.js`?");
    project.run(&["localhost:3000/mcp"]).refused("http://localhost:3000/mcp");
    project.run(&["notes.txt"]).refused("not a script");
    project.run(&["server.js", "--cwd", "nowhere"]).refused("nowhere");
    project.run(&["server.js", "--timeout", "soon"]).refused("10s");
    project.run(&[]).refused("mcpcheck demo");
    let run = project.env("PATH", "").run(&["server.js"]);
    assert!(run.code == 1 && run.stdout.contains("`node` is not on PATH"), "{}", run.stdout);
}

#[test]
fn secrets_in_the_target_are_redacted() {
    let project = Project::new();
    let (_server, url) = project.serve("zoo/zoo.py", &["good", "--http", "url"]);
    let url = format!("{}?api_key=k3y-value-1", url.replace("//", "//me:pa55word@"));
    for run in [
        project.run(&[&url, "--json"]),
        project.run(&["--json", "--", "no-such-program", "--token", "k3y-value-1"]),
    ] {
        assert!(
            run.stdout.contains("[redacted]")
                && !run.stdout.contains("k3y-value")
                && !run.stdout.contains("pa55word"),
            "{}",
            run.stdout
        );
    }
}

#[test]
fn a_listing_reads_the_same_however_it_was_saved() {
    let project = Project::new();
    let tools = json!([tool(json!({"description": "Look up parcels for Zürich and 東京."}))]);
    let expected = project.audit(&tools, &[]).json()["toolsListTokens"].clone();
    let envelope = json!({"jsonrpc": "2.0", "id": 2, "result": {"tools": tools}});
    for content in [
        format!("\u{feff}{envelope:#}").replace('\n', "\r\n").into_bytes(),
        format!("event: message\r\ndata: {envelope}\r\n\r\n").into_bytes(),
        format!("{}\n{envelope}\n", json!({"id": 1, "result": {"capabilities": {}}})).into_bytes(),
        format!("\u{feff}{tools}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        assert_eq!(
            project.write("saved.json", content).run(&["saved.json", "--json"]).json()["toolsListTokens"],
            expected
        );
    }
}

#[test]
fn a_bad_file_is_refused_with_its_name_and_the_cause() {
    let project = Project::new();
    for (content, cause) in [
        ("", "bad.json: it is empty"),
        ("{\"tools\": [{", "cut short"),
        ("{\n\"tools\": [1,,]}", "line 2"),
        ("{\"name\": \"a\"}", "holds no `tools`"),
        ("{\"schemaVersion\": 2, \"tools\": []}", "newer than this mcpcheck"),
    ] {
        project.write("bad.json", content).run(&["bad.json"]).refused(cause);
    }
    assert_eq!(project.audit(&json!({"tools": []}), &[]).code, 3);
}

#[test]
fn a_python_server_orders_its_sets_alike_in_each_run() {
    let project = Project::new();
    let tells = "print(*set('abcdefghijklmnop'), file=open('order', 'w'))";
    let [first, second] = [(); 2].map(|()| {
        project.run(&["--", PYTHON, "-c", tells]);
        project.read("order")
    });
    assert_eq!(first, second);
}
