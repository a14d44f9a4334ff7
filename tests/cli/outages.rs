//! A sound server is not blamed for a bad moment, a limit, or what mcpcheck's client lacks.

use serde_json::{Value, json};

use crate::support::*;

const ORDERS: &str = r#"
@tool("List the orders of the shop, newest first.")
def list_orders(): return {"orders": [{"id": 1}]}
"#;

fn live_alarms(report: &Value) -> Vec<&Value> {
    let is_live =
        |finding: &&Value| finding["category"] == "probes" && finding["severity"] != "info";
    list(&report["findings"]).iter().filter(is_live).map(|finding| &finding["id"]).collect()
}

#[test]
fn a_failure_is_a_regression_only_if_it_lasts() {
    let project = Project::new();
    project.server(ORDERS).check(&["--save", "base.json"]);
    for (failures, code) in
        [("['HTTP 503'] * 2", 0), ("['The upstream said no']", 0), ("['HTTP 503'] * 99", 1)]
    {
        project.server(&format!(
            r#"
            LEFT = {failures}
            @tool("List the orders of the shop, newest first.")
            def list_orders():
                if LEFT: raise ToolError(LEFT.pop())
                return {{"orders": [{{"id": 1}}]}}
            "#
        ));
        assert_eq!(project.check(&["--baseline", "base.json"]).code, code, "{failures}");
    }
}

#[test]
fn a_rate_limit_or_a_cold_start_changes_nothing() {
    let outline = |method: &str, act: &str| {
        let project = Project::new();
        project.server(&format!(
            "{ORDERS}\nLEFT = [1]\ndef gate(method):\n    if method == {method:?} and LEFT and LEFT.pop(): return {act}\n\
            settings.update(modern=True, gate=gate)"
        ));
        let (url, start) = free_url();
        let report = project.run(&[&url, "--start", &start, "--json"]).json();
        let ids = list(&report["findings"])
            .iter()
            .filter(|own| own["timed"] != true)
            .map(|own| &own["id"]);
        json!([report["protocolVersion"], report["coverage"], Vec::from_iter(ids)])
    };
    let (usual, limit) = (outline("", "None"), "429, {'Retry-After': '0'}");
    assert_eq!((&usual[0], &usual[1]["worked"]), (&json!("2026-07-28"), &json!(1)));
    for (method, act) in [
        ("server/discover", limit),
        ("notifications/initialized", limit),
        ("tools/list", "429, {'Retry-After': 'Thu, 01 Jan 2015 00:00:00 GMT'}"),
        ("tools/call", limit),
        ("server/discover", "503, {}"),
        ("server/discover", "time.sleep(3)"),
    ] {
        assert_eq!(outline(method, act), usual, "{method}: {act}");
    }
}

#[test]
fn asking_the_client_for_more_is_no_fault_and_a_bare_state_is_sent_back() {
    let project = Project::new();
    project.server(
        r#"
        settings.update(modern=True)
        @tool("Get the report.")
        def get_report(state="0"):
            return "Ready" if state == "2" else Raw(resultType="input_required", requestState=str(int(state) + 1))
        @tool("Get the account.")
        def get_account():
            raise RpcError({"code": -32021, "message": "Error", "data": {"requiredCapabilities": {"elicitation": {}}}})
        @tool("Get the wallet.")
        def get_wallet():
            raise RpcError({"code": -32042, "message": "Error", "data": {"elicitations": []}})
        "#,
    );
    let report = project.check(&[]).json();
    assert!(live_alarms(&report).is_empty() && report["coverage"]["worked"] == 1, "{report}");
    assert!(report["notChecked"].to_string().contains("capability"));
}

#[test]
fn encoded_bytes_are_validated_as_they_were_sent() {
    for (data, is_valid) in [("aGk=", true), ("", false)] {
        let project = Project::new();
        project.server(&format!(
            r#"
            @tool("Get the attachment.", output={{"type": "object", "properties": {{"data": {{"minLength": 1}}}}}})
            def get_attachment(): return {{"mimeType": "text/plain", "data": {data:?}}}
            "#
        ));
        assert_eq!(
            findings(&project.check(&[]).json(), "output-schema-mismatch").is_empty(),
            is_valid
        );
    }
}

#[test]
fn the_end_of_a_scan_is_no_stuck_cursor() {
    for (end, is_stuck) in [
        ("'cursor': 0", false),
        ("'cursor': 7, 'scan_complete': True", false),
        ("'cursor': 7", true),
    ] {
        let project = Project::new();
        project.server(&format!(
            r#"
            @tool("Scan the keys.", cursor={{"type": "integer"}})
            def scan_keys(cursor=0): return {{"keys": ["a", "b"], {end}}}
            "#
        ));
        assert_eq!(
            findings(&project.check(&[]).json(), "stuck-cursor").len(),
            usize::from(is_stuck),
            "{end}"
        );
    }
}

#[test]
fn a_set_is_listed_in_one_order_behind_a_url_too() {
    let project = Project::new();
    project.server(
        "@tool('Get a letter of ' + ' '.join(set('abcdefghij')))\ndef get_letter(): return 'a'",
    );
    let (url, start) = free_url();
    project.run(&[&url, "--start", &start, "--save", "base.json"]);
    assert_eq!(
        project.run(&[&url, "--start", &start, "--baseline", "base.json", "--pinned"]).code,
        0
    );
}

#[cfg(unix)]
#[test]
fn max_time_ends_a_build_and_a_start() {
    let (project, (url, _)) = (Project::new(), free_url());
    project.server(ORDERS);
    for args in [["./server.py", "--build"], [&url, "--start"]] {
        let run =
            project.run(&[&args[..], &["sleep 600", "--max-time", "300ms", "--json"]].concat());
        assert!(
            run.code == 1 && run.json()["gate"].to_string().contains("--max-time"),
            "{}",
            run.stdout
        );
    }
}
