//! The shapes of results, and the rules of the transports.

use serde_json::{Value, json};

use crate::support::*;

const SERVER: &str = "servers/variant.py";

/// Audits a sound server with these changes, which that server's file explains.
fn run(project: &Project, changes: &Value, flags: &[&str]) -> Run {
    let text = changes.to_string();
    if changes.get("http").is_none() {
        return project.run(&[flags, &["--", PYTHON, &script(SERVER), &text]].concat());
    }
    let (_server, url) = project.serve(SERVER, &[&text]);
    project.run(&[flags, &[&url]].concat())
}

fn audit(changes: Value) -> Value {
    run(&Project::new(), &changes, &["--json"]).json()
}

/// The one warning or error that these changes cause.
#[track_caller]
fn alarm(changes: Value) -> Value {
    let report = audit(changes);
    let mut serious = list(&report["findings"]).iter().filter(|own| own["severity"] != "info");
    match (serious.next(), serious.next()) {
        (Some(only), None) => only.clone(),
        _ => panic!("not one alarm: {:#}", report["findings"]),
    }
}

fn clients(finding: &Value) -> String {
    let mut ids: Vec<_> = list(&finding["clients"]).iter().filter_map(Value::as_str).collect();
    ids.sort();
    ids.join(" ")
}

fn refusal(method: &str) -> Value {
    json!({"replies": {method: {"error": {"code": -32601, "message": "No"}}}})
}

#[test]
fn a_sound_server_is_clean_in_each_era_and_on_each_transport() {
    for changes in [
        json!({}),
        json!({"era": "dual"}),
        json!({"http": {}}),
        json!({"era": "dual", "http": {}}),
        json!({"http": {"notification": 204}}),
        json!({"tool": {"_meta": {"ui": {"resourceUri": "ui://tides"}}}}),
    ] {
        assert_eq!(alarms(&audit(changes.clone())), [""; 0], "{changes}");
    }
}

#[test]
fn a_wrong_field_is_named_with_its_right_form_and_the_clients_that_break() {
    let finding = alarm(json!({"set": [["initialize", ["capabilities", "tools"], []]]}));
    assert_eq!(
        finding["title"],
        "In the result of `initialize`, `capabilities.tools` is an array, not an object"
    );
    assert!(finding["fix"].as_str().unwrap().contains("stdClass"));
    assert_eq!(clients(&finding), "claude codex gemini sdk-python sdk-rust sdk-typescript");
    assert_eq!(finding["impacts"][0]["testedWith"], json!(["Claude Code 2.1.358"]));
}

#[test]
fn only_the_clients_that_refuse_a_field_are_named() {
    for (edit, expected) in [
        (json!(["initialize", ["instructions"], null]), "claude gemini sdk-typescript"),
        (
            json!(["tools/call", ["content", 3, "resource", "blob"], "not base64!"]),
            "claude gemini sdk-typescript",
        ),
        (
            json!(["completion/complete", ["completion", "values"]]),
            "sdk-python sdk-rust sdk-typescript",
        ),
    ] {
        let finding = alarm(json!({"set": [edit]}));
        assert_eq!(
            (finding["id"].as_str(), &*clients(&finding)),
            (Some("invalid-result"), expected)
        );
    }
}

#[test]
fn what_probes_read_and_get_has_its_shape_too() {
    for (method, field) in [("resources/read", "contents"), ("prompts/get", "messages")] {
        let report = audit(json!({"set": [[method, [field]]]}));
        assert_eq!(
            findings(&report, "invalid-result")[0]["title"],
            format!("In the result of `{method}`, `{field}` is missing; it must be an array")
        );
    }
}

#[test]
fn what_every_client_takes_is_only_a_warning() {
    let finding = alarm(json!({"set": [["initialize", ["protocolVersion"], "2025-03-26"]]}));
    assert!(finding["title"].as_str().unwrap().contains("`resource_link`"));
    assert_eq!((&finding["severity"], &*clients(&finding)), (&json!("warn"), ""));
}

#[test]
fn text_on_stdout_breaks_gemini_only_while_the_tools_are_listed() {
    let hit = |method: &str| clients(&alarm(json!({"before": {method: "Working"}})));
    assert_eq!([hit("initialize"), hit("tools/list")], ["claude", "claude gemini"]);
}

#[test]
fn the_report_tells_tested_clients_from_read_ones() {
    let report = audit(json!({}));
    let tested = list(&report["clients"]).iter().filter(|own| own["tested"] == true);
    assert_eq!(
        tested.map(|own| &own["client"]).collect::<Vec<_>>(),
        ["claude", "codex", "gemini", "sdk-typescript", "sdk-python", "sdk-rust"]
    );
}

/// One test for each line: the changes to a sound server, and the one alarm that they must raise.
macro_rules! faults {
    ($($name:ident: $changes:expr => $id:literal $severity:literal;)*) => {$(
        #[test]
        fn $name() {
            let finding = alarm($changes);
            assert_eq!([&finding["id"], &finding["severity"]], [$id, $severity], "{finding}");
        }
    )*};
}

faults! {
    a_member_beside_the_result: json!({"replies": {"tools/list": {"took": 3}}}) => "malformed-message" "error";
    a_fractional_ttl: json!({"era": "dual", "newer": [["tools/list", ["ttlMs"], 0.5]]}) => "invalid-result" "error";
    no_ping: refusal("ping") => "method-refused" "warn";
    no_log_level: refusal("logging/setLevel") => "method-refused" "warn";
    no_completion: refusal("completion/complete") => "method-refused" "warn";
    no_templates: refusal("resources/templates/list") => "listing-error" "warn";
    an_interface_that_is_not_there: json!({"tool": {"_meta": {"ui": {"resourceUri": "ui://chart"}}}}) => "missing-interface" "warn";
    unbidden_sampling: json!({"before": {"tools/call": {"jsonrpc": "2.0", "id": "q", "method": "sampling/createMessage"}}}) => "unbidden-request" "warn";
    outliving_stdin: json!({"lingers": true}) => "unclean-shutdown" "warn";
    only_the_newest_era: json!({"era": "modern"}) => "newest-era-only" "warn";
    only_the_newest_era_over_http: json!({"era": "modern", "http": {}}) => "newest-era-only" "warn";
    a_handshake_that_is_wrong_only_in_the_older_era: json!({"era": "dual", "older": [["initialize", ["instructions"], 7]]}) => "invalid-result" "error";
    a_tool_that_is_wrong_only_in_the_older_era: json!({"era": "dual", "older": [["tools/list", ["tools", 1, "title"], null]]}) => "older-era-broken" "error";
    structured_content_that_only_the_newer_era_allows: json!({"era": "dual", "set": [["tools/call", ["structuredContent"], [1]]]}) => "invalid-result" "error";
    one_session_at_a_time: json!({"http": {"single": true}}) => "single-session" "error";
    one_session_at_a_time_in_the_older_era: json!({"era": "dual", "http": {"single": true}}) => "single-session" "error";
    a_stale_session_without_404: json!({"http": {"stale": 400}}) => "stale-session" "warn";
    a_session_id_that_is_not_ascii: json!({"http": {"session": "café"}}) => "invalid-session-id" "error";
    a_get_that_fails: json!({"http": {"get": 500}}) => "get-not-stream" "error";
    a_get_that_is_not_found: json!({"http": {"get": 404}}) => "get-not-stream" "warn";
    an_origin_that_only_the_host_check_covers: json!({"http": {"origin": "host"}}) => "origin-unchecked" "warn";
}

#[test]
fn headers_of_the_newest_revision_must_be_checked() {
    let report = audit(json!({"era": "dual", "http": {"lax": true}}));
    assert_eq!(alarms(&report), ["request-unchecked"]);
    let served = findings(&report, "request-unchecked").into_iter();
    assert_eq!(served.filter(|own| own["severity"] == "warn").count(), 2);
}

#[test]
fn a_session_that_ends_is_renewed_and_a_stream_that_closes_empty_is_resumed() {
    for http in [json!({"expires": 1}), json!({"expires": 7}), json!({"resumes": true})] {
        let report = audit(json!({"http": http}));
        assert_eq!((alarms(&report), &report["toolCount"]), (vec![], &json!(2)), "{http}");
    }
}

#[test]
fn a_server_that_dies_of_its_database_has_not_crashed_on_an_unknown_method() {
    let report = run(&Project::new(), &json!({"dies": 1}), &["--json", "--no-probes"]).json();
    assert_eq!(alarms(&report), ["server-exits"]);
    assert_eq!(findings(&report, "server-exits")[0]["cause"], "connection-refused");
}

#[test]
fn the_newest_revision_gets_no_answer_no_cancellation_and_no_second_start_without_probes() {
    let project = Project::new();
    let ping = json!({"jsonrpc": "2.0", "id": "q", "method": "ping"});
    let changes = json!({"era": "dual", "log": "log", "before": {"tools/list": ping}});
    let report = run(&project, &changes, &["--json", "--no-probes"]).json();
    assert_eq!(alarms(&report), ["unbidden-request"]);
    let events = project.events();
    for event in &events {
        let message = &event["message"];
        assert!(message["id"].is_u64() && message["params"]["_meta"].is_object(), "{message}");
        assert_eq!(event["pid"], events[0]["pid"]);
    }
}

#[test]
fn a_tool_that_only_an_app_may_call_costs_no_tokens() {
    let hidden = tool(json!({"description": "Go", "_meta": {"ui": {"visibility": ["app"]}}}));
    let report = Project::new().audit(&json!([hidden]), &[]).json();
    assert_eq!(
        (&report["tools"][0]["tokens"], &report["appOnlyTokens"]),
        (&json!(0), &report["toolsListTokens"])
    );
    assert!(list(&report["findings"]).iter().all(|own| own["category"] != "context"));
}

#[test]
fn a_faulty_server_gives_the_same_snapshot_twice() {
    let changes = json!({"era": "dual", "http": {"stale": 400, "get": 400, "lax": true}});
    let project = Project::new();
    for file in ["a.json", "b.json"] {
        run(&project, &changes, &["--save", file]);
    }
    assert!(project.read("a.json").contains("\"id\": \"get-not-stream\""));
    assert_eq!(project.read("a.json"), project.read("b.json"));
}

const WELL_KNOWN: &str = "/.well-known/oauth-protected-resource";

fn guarded(challenge: &str, documents: Value) -> Value {
    json!({"http": {"challenge": challenge, "documents": documents}})
}

#[test]
fn a_protected_server_needs_a_token_and_is_not_graded() {
    let metadata = json!({"resource": "{base}/mcp", "authorization_servers": ["{base}"]});
    let changes = guarded("Bearer", json!({format!("{WELL_KNOWN}/mcp"): metadata}));
    let report = audit(changes.clone());
    assert_eq!((list(&report["findings"]).len(), &report["needsToken"]), (1, &json!(true)));
    let shown = run(&Project::new(), &changes, &[]);
    assert!(shown.code == 1 && shown.stdout.contains("Not graded: needs a token"));
    let refused = run(&Project::new(), &changes, &["--header", "Authorization: Bearer no"]);
    assert!(refused.stdout.contains("0/100"));
}

#[test]
fn the_way_to_sign_in_is_checked_with_a_token_too() {
    let link = r#"Bearer resource_metadata="{base}/meta""#;
    let metadata = |resource: &str, servers: &[&str]| json!({"/meta": {"resource": resource, "authorization_servers": servers}});
    for (changes, expected) in [
        (guarded(link, metadata("{base}", &["{base}"])), None),
        (guarded(link, json!({})), Some("warn")),
        (guarded(link, metadata("{base}/mcp", &[])), Some("warn")),
        (guarded(link, metadata("{base}/other", &["{base}"])), Some("warn")),
        (guarded("", json!({})), Some("info")),
    ] {
        let flags = ["--json", "--no-probes", "--header", "Authorization: Bearer ok"];
        let report = run(&Project::new(), &changes, &flags).json();
        let found = findings(&report, "sign-in-undiscoverable");
        assert_eq!(found.first().and_then(|own| own["severity"].as_str()), expected, "{changes}");
    }
}

#[test]
fn metadata_on_another_origin_is_not_fetched() {
    let other = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    other.set_nonblocking(true).unwrap();
    let link = format!(r#"Bearer resource_metadata="http://{}/meta""#, other.local_addr().unwrap());
    assert!(audit(guarded(&link, json!({})))["notChecked"].to_string().contains("another origin"));
    assert!(other.accept().is_err());
}

#[test]
fn the_table_of_clients_in_the_docs_is_current() {
    let mut python = std::process::Command::new(PYTHON);
    let page = python.args(["-B", &script("oracle/table.py"), "--print"]).output().unwrap().stdout;
    let committed = std::fs::read_to_string(format!("{ROOT}/docs/compatibility.md")).unwrap();
    assert!(
        page == committed.replace("\r\n", "\n").as_bytes(),
        "run: python3 tests/oracle/table.py"
    );
}
