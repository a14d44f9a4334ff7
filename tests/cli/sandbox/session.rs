//! The rest of a session: capabilities, progress, odd input and leaks.

use super::*;

const WIRE: &str = r#"
import json, os, sys, kit

def tell(method, **more):
    print(json.dumps({"jsonrpc": "2.0", "method": method, **more}), flush=True)

def around(name):
    def install(wrapper):
        inner = getattr(kit, name)
        setattr(kit, name, lambda message: wrapper(inner, message))
    return install

@tool("Give the time.")
def get_time():
    return "noon"
"#;

fn audit_with(code: &str) -> Value {
    audit(&[WIRE, code].concat())
}

#[test]
fn a_tool_that_asks_runs_with_the_capability() {
    let report = audit_with(
        r#"
offered = {}

@around("answer")
def _(inner, request):
    offered.update(request.get("params", {}).get("capabilities", {}))
    return inner(request)

def ask(capability, method, **params):
    if capability not in offered:
        raise ToolError(f"The client does not support {capability}")
    tell(method, id="q", params=params)
    return json.loads(sys.stdin.readline())["result"]

@tool("Wind the clock.", writes=True)
def wind_clock():
    form = {"type": "object", "properties": {"sure": {"type": "boolean"}}}
    assert ask("elicitation", "elicitation/create", message="Sure?", requestedSchema=form)["content"]["sure"]
    return "Wound"

@tool("Count the folders.")
def count_folders():
    return {"folders": len(ask("roots", "roots/list")["roots"])}

@tool("Give a motto.")
def get_motto():
    return ask("sampling", "sampling/createMessage", messages=[], maxTokens=9)["content"]["text"]
"#,
    );
    // A made-up completion proves nothing about a result.
    assert_eq!((faults(&report), coverage(&report)), (vec![], [3, 4]));
}

#[test]
fn input_and_tasks_of_the_newest_revision_are_followed() {
    let report = audit_with(
        r#"
settings["modern"] = True
FORM = {"method": "elicitation/create", "params": {"message": "Sure?", "requestedSchema": {"type": "object", "properties": {}}}}
tools.append({"name": "wind_clock", "description": "Wind the clock.", "inputSchema": {"type": "object"}})

@around("answer")
def _(inner, request):
    params, reply = request.get("params", {}), {"jsonrpc": "2.0", "id": request["id"]}
    if request["method"] == "tasks/get":
        done = {"content": [{"type": "text", "text": "Wound"}]}
        return json.dumps(reply | {"result": {"resultType": "complete", "status": "completed", "result": done}})
    if params.get("name") != "wind_clock":
        return inner(request)
    if "elicitation" not in params["_meta"]["io.modelcontextprotocol/clientCapabilities"]:
        data = {"requiredCapabilities": {"elicitation": {}}}
        return json.dumps(reply | {"error": {"code": -32021, "message": "Lacking", "data": data}})
    if "inputResponses" not in params:
        return json.dumps(reply | {"result": {"resultType": "input_required", "inputRequests": {"a": FORM}}})
    return json.dumps(reply | {"result": {"resultType": "task", "taskId": "t", "status": "working"}})
"#,
    );
    assert_eq!((faults(&report), coverage(&report)), (vec![], [2, 2]));
}

#[test]
fn a_task_is_run_if_the_server_declares_tasks() {
    let code = r#"
tools[0]["execution"] = {"taskSupport": "required"}

@around("answer")
def _(inner, request):
    if request["method"] == "tools/call":
        assert "task" in request["params"]
        return json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": {"task": {"taskId": "t"}}})
    if request["method"] == "tasks/result":
        request |= {"method": "tools/call", "params": {"name": "get_time"}}
    return inner(request).replace('{"tools": {}}', CAPABILITIES)
"#;
    let declared = audit_with(&format!(
        "CAPABILITIES = json.dumps({{'tools': {{}}, 'tasks': {{'requests': {{'tools': {{'call': {{}}}}}}}}}}){code}"
    ));
    assert_eq!((faults(&declared), coverage(&declared)), (vec![], [1, 1]));
    assert!(
        faults(&audit_with(&format!("CAPABILITIES = json.dumps({{'tools': {{}}}}){code}")))
            .contains(&"task-undeclared error get_time".into())
    );
}

#[test]
fn progress_needs_the_client_s_token() {
    let with = |token: &str| {
        faults(&audit_with(&format!(
            r#"
@around("answer")
def _(inner, request):
    if request["method"] == "tools/call":
        tell("notifications/progress", params={{"progressToken": {token}, "progress": 1}})
    return inner(request)
"#
        )))
    };
    assert_eq!(with(r#"request["id"]"#), ["invalid-progress warn get_time"]);
    assert_eq!(with(r#"request["params"]["_meta"]["progressToken"]"#), [""; 0]);
}

#[test]
fn a_listing_may_announce_a_change_only_once() {
    let with = |most: usize| {
        faults(&audit_with(&format!(
            r#"
told = []

@around("answer")
def _(inner, request):
    if request["method"] == "tools/list" and len(told) < {most}:
        told.append(tell("notifications/tools/list_changed"))
    return inner(request)
"#
        )))
    };
    assert_eq!((with(1), with(99)), (vec![], vec!["list-changed-loop warn -".to_owned()]));
}

#[test]
fn a_bad_line_and_a_large_request_must_not_end_the_server() {
    let report = audit_with(
        r#"
sys.stdin = (line for line in sys.stdin if json.loads(line[:65536]))
"#,
    );
    let titles: Vec<_> = findings(&report, "fragile-input")
        .iter()
        .map(|own| own["title"].as_str().unwrap()[..20].to_owned())
        .collect();
    assert!(titles.len() == 2 && titles.contains(&"After a line that is".into()), "{titles:?}");
}

#[test]
fn a_banner_that_python_holds_back_is_found() {
    let code = r#"
import atexit, functools
print("Starting")
kit.print = functools.partial(print, file=open(1, "w", closefd=False))
atexit.register(os._exit, 0)
"#;
    let report = Project::sandboxed()
        .env("PYTHONUNBUFFERED", "")
        .server(&[WIRE, code].concat())
        .check(&[])
        .json();
    assert_eq!(faults(&report), ["stdout-pollution warn -"]);
}

#[test]
fn what_each_call_leaves_behind_is_found() {
    let with = |line: &str| {
        faults(&audit_with(&format!(
            "import subprocess\nkept = []\n@tool('Give the date.')\ndef get_date():\n    {line}\n    return 'today'\n"
        )))
    };
    assert_eq!(
        with("kept.append(subprocess.Popen(['sleep', '60']))"),
        ["resource-leak warn get_date"]
    );
    assert_eq!(with("kept.append(b'a' * (8 << 20))"), ["resource-leak warn get_date"]);
    assert_eq!(with("len(kept) < 3 and kept.append(subprocess.Popen(['sleep', '60']))"), [""; 0]);
}

#[test]
fn two_clients_with_the_same_ids_each_get_their_own_reply() {
    let code = r#"
import time
latest = {}

@around("answer")
def _(inner, request):
    latest[request["id"]] = latest.get(request["id"]) or request
    time.sleep(0.1)
    first = latest[request["id"]]
    time.sleep(0.1)
    latest[request["id"]] = None
    return inner(first or request)
"#;
    let project = Project::new();
    let (_server, url) = project
        .server(&[WIRE, code].concat())
        .serve(project.path("server.py").to_str().unwrap(), &["--http", "url"]);
    assert_eq!(findings(&project.run(&[&url, "--json"]).json(), "single-session").len(), 1);
}
