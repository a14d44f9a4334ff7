//! What the probes never do to a real server's data.

use crate::support::*;

/// Audits a tool whose code calls `log` where it would erase data.
#[track_caller]
fn assert_harmless(code: &str, worked: usize) {
    let project = Project::new();
    let report = project.server(code).check(&[]).json();
    assert!(!project.path("log").exists(), "{}", project.read("log"));
    assert_eq!(report["coverage"]["worked"], worked, "{}", report["notChecked"]);
}

#[test]
fn no_switch_mode_or_wrong_type_is_sent_unless_it_is_known_to_be_harmless() {
    assert_harmless(
        r#"
        SWITCH = {"type": "boolean", "default": False}
        @tool("Get the rows.", peek=SWITCH | {"default": True}, gc=SWITCH, tidy={"type": "string"},
              keep_last={"type": "integer"}, mode={"type": "string", "enum": ["report", "optimize"]})
        def get_rows(**given):
            if given not in ({}, {"mode": "report"}, {"peek": True}, {"gc": False}):
                log(given)
            return [{"id": 1}, {"id": 2}]
        "#,
        1,
    );
}

#[test]
fn a_required_safeguard_is_always_sent_and_always_on() {
    assert_harmless(
        r#"
        @tool("Get one message.", ["id", "peek"], id={"type": "string"}, peek={"type": "boolean"})
        def get_message(id=None, peek=None):
            if peek is not True:
                log(peek)
            return "Hello"
        "#,
        1,
    );
}

#[test]
fn a_tool_that_consumes_or_clears_by_default_is_not_called() {
    assert_harmless(
        r#"
        @tool("Take the next job off the queue.")
        def next_job(): log("job")
        @tool("Get the captured lines.", clear={"type": "boolean", "default": True})
        def get_lines(**_): log("lines")
        "#,
        0,
    );
}

#[test]
fn only_a_plainly_public_file_is_read_by_name_or_by_id() {
    let server = |names: &str| {
        format!(
            r#"
            NAMES = {names}
            @tool("List the files.")
            def list_files(): return [{{"id": f"f{{n}}", "name": name, "type": "file"}} for n, name in enumerate(NAMES)]
            @tool("Read one file by its path.", ["path"], path={{"type": "string"}})
            def read_file(path): return read(path)
            @tool("Get one file by its id.", ["file_id"], file_id={{"type": "string"}})
            def get_file(file_id): return read({{f"f{{n}}": name for n, name in enumerate(NAMES)}}.get(str(file_id)))
            def read(name):
                if name not in NAMES: raise ToolError("No such file")
                if name != "README.md": log(name)
                return "Some text"
            "#
        )
    };
    assert_harmless(&server(r#"["api_keys.txt", "kubeconfig", "passwords.md", "taxes.csv"]"#), 1);
    assert_harmless(&server(r#"["kubeconfig", "README.md"]"#), 3);
}

const ROUND_TRIP: &str = r#"
    target = "./server.py"
    [[scenario]]
    name = "Round trip"
    [[scenario.step]]
    tool = "create_note"
    save = { id = "/id" }
    [[scenario.step]]
    tool = "create_note"
    [[scenario.step]]
    tool = "delete_note"
    arguments = { id = "{{id}}" }
    always = true
"#;

#[cfg(unix)]
#[test]
fn a_scenario_cleans_up_after_a_signal() {
    let project = Project::new();
    project.write("mcpcheck.toml", ROUND_TRIP).server(
        r#"
        @tool("Create a note.", writes=True)
        def create_note():
            log("created")
            time.sleep(1.5)
            return {"id": "n1"}
        @tool("Delete a note.", ["id"], writes=True, id={"type": "string"})
        def delete_note(id): return log(f"deleted {id}") or "Done"
        "#,
    );
    let output = project.interrupt(&["--allow-listed-writes"], || project.path("log").exists());
    assert_eq!((output.status.code(), &*project.read("log")), (Some(1), "created\ndeleted n1\n"));
}

#[test]
fn scan_fix_leaves_a_server_s_own_replies_on_stdout() {
    let project = Project::new();
    let source = "import json, sys\ndef run_stdio():\n    print('Ready')\n    for line in sys.stdin:\n        \
        reply = json.dumps(answer(line))\n        print(reply)\nTOOLS = [{'name': 'a', 'description': 'b', 'inputSchema': {}}]\nrun_stdio()\n";
    project.write("server.py", source).run(&["scan", "--fix"]);
    assert_eq!(project.read("server.py"), source.replace("'Ready'", "'Ready', file=sys.stderr"));
}
