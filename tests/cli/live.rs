//! Running servers: each fault is named exactly, and nothing else is.

use serde_json::{Value, json};

use crate::support::*;

const QUICK: [&str; 5] = ["--json", "--timeout", "3s", "--startup-timeout", "20s"];

fn over(transport: &str, case: &str, args: &[&str]) -> (Project, Value) {
    let project = Project::new().env("ZOO_SECRET", "zoo-1a2b3c4d5e6f");
    let run = if transport == "stdio" {
        project.zoo(case, &[&QUICK, args].concat())
    } else {
        let (_server, url) =
            project.serve("zoo/zoo.py", &[case, "--log", "log", &format!("--{transport}"), "url"]);
        project.run(&[&QUICK, args, &[&url]].concat())
    };
    project.assert_unharmed();
    assert!(
        !run.stdout.contains("zoo-1a2b3c4d5e6f") && !run.stdout.contains("ZOOFAKEKEY"),
        "a secret was printed"
    );
    let report = run.json();
    assert_eq!(report["transport"], transport);
    (project, report)
}

/// One test for each line: a transport, a zoo case, and all the alarms that it must raise.
macro_rules! cases {
    ($($(#[$only:meta])? $transport:ident $case:ident => $expected:expr;)*) => {$(
        #[test]
        $(#[$only])?
        fn $case() {
            let (_, report) = over(stringify!($transport), &stringify!($case).replace('_', "-"), &[]);
            let expected: &[&str] = &$expected;
            assert_eq!(alarms(&report), expected);
        }
    )*};
}

cases! {
    stdio good => [];
    http paginated => [];
    stdio stderr_flood => [];
    sse crlf => [];
    http notifications => [];
    sse asks_roots => [];
    stdio silent_discover => [];
    stdio split_writes => [];
    stdio image_result => [];
    http http_session => [];
    http http_redirect => [];
    stdio orphan_child => [];
    #[cfg(target_os = "linux")] stdio detached_child => [];
    stdio exit_on_discover => ["era-probe-mishandled"];
    stdio wedged_by_discover => ["era-probe-mishandled"];
    #[cfg(unix)] stdio ignores_sigterm_and_eof => ["unclean-shutdown"];
    stdio stdout_no_newline => ["stdout-pollution"];
    stdio buffered_banner => ["stdout-pollution"];
    http invalid_utf8 => ["malformed-message"];
    stdio endless_line => ["limit-exceeded", "tools-list-error"];
    http wrong_id => ["malformed-message", "tools-list-error"];
    stdio notification_flood => ["tools-list-error"];
    stdio replies_to_notification => ["notification-reply"];
    http notification_200 => ["notification-status"];
    stdio no_cache_fields => ["invalid-result"];
    stdio no_tools_capability => ["tools-capability-missing"];
    stdio unknown_method_crash => ["unknown-method-crash"];
    sse unknown_method_success => ["unknown-method-weak"];
    stdio list_empty => ["tools-capability-empty"];
    stdio cursor_loop => ["pagination-loop"];
    stdio endless_pages => ["pagination-loop"];
    http unstable_order => ["unstable-catalog"];
    stdio one_malformed_tool => ["missing-input-schema"];
    stdio deep_schema => ["limit-exceeded"];
    stdio ref_cycle => ["unresolved-ref"];
    stdio ref_remote => ["unresolved-ref"];
    stdio lying_readonly => ["annotation-mismatch"];
    stdio env_echo => ["probe-leak"];
    http home_path_leak => ["probe-leak"];
    stdio huge_response => ["response-huge"];
    stdio crash_on_empty_args => ["probe-crash", "probe-leak"];
    stdio accepts_wrong_types => ["weak-validation"];
    stdio error_as_success => ["error-as-success"];
    stdio opaque_error => ["opaque-error"];
    stdio stack_trace => ["stack-trace"];
    stdio output_schema_mismatch => ["output-schema-mismatch"];
    stdio calls_not_routed => ["tool-unreachable"];
    stdio turns_hostile => ["prompt-injection"];
    stdio poisoned_result => ["prompt-injection"];
}

fn blamed<'a>(report: &'a Value, id: &str) -> Vec<&'a Value> {
    findings(report, id).iter().map(|finding| &finding["tool"]).collect()
}

#[test]
fn a_tool_is_not_blamed_for_waiting_behind_another() {
    for transport in ["stdio", "http"] {
        let (_, report) = over(transport, "blocks-on-call", &[]);
        assert_eq!(blamed(&report, "probe-timeout"), ["get_reading"], "{transport}");
    }
}

#[test]
fn a_late_crash_is_blamed_on_the_call_that_caused_it() {
    assert_eq!(blamed(&over("stdio", "crashes-late", &[]).1, "probe-crash"), ["get_reading"]);
}

#[test]
fn a_secret_in_a_log_message_is_a_leak_of_the_tool_that_sent_it() {
    assert_eq!(blamed(&over("stdio", "logs-secret", &[]).1, "probe-leak"), ["list_stations"]);
}

#[test]
fn what_an_sdk_says_for_a_broken_tool_is_understood() {
    for (error, expected) in [
        (
            "MCP error -32602: Output validation error: Invalid structured content",
            &["output-schema-mismatch"][..],
        ),
        (
            "MCP error -32602: Invalid tools/call result: expected object",
            &["output-schema-mismatch"],
        ),
        ("Error executing tool list_stations", &["opaque-error"]),
        ("stations is not defined", &["probe-exception"]),
        ("Error executing tool list_stations: the archive is closed on Sundays", &[]),
    ] {
        let report = Project::new().env("ZOO_ERROR", error).zoo("says-error", &QUICK).json();
        assert_eq!(alarms(&report), expected, "{error}");
    }
}

#[test]
fn every_revision_can_be_asked_for() {
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"] {
        let (_, report) = over("stdio", "good", &["--protocol", revision]);
        assert_eq!(
            (&report["protocolVersion"], &report["overall"]),
            (&json!(revision), &json!(100))
        );
    }
}

#[test]
fn a_failed_start_shows_status_output_and_cause() {
    let run = Project::new().zoo("exit-at-start", &["--fail-on", "never"]);
    assert_eq!(run.code, 1);
    for expected in ["status 1", "ZOO_API_KEY is not set", "--env ZOO_API_KEY=", "0/100"] {
        assert!(run.stdout.contains(expected), "{expected}: {}", run.stdout);
    }
}

#[test]
fn a_401_says_how_to_pass_a_token() {
    let (_, refused) = over("http", "http-bearer", &[]);
    assert!(refused["findings"][0]["fix"].as_str().unwrap().contains("--header"));
    assert_eq!(
        over("sse", "http-bearer", &["--header", "Authorization: Bearer letmein"]).1["toolCount"],
        3
    );
}

#[test]
fn what_was_not_probed_is_listed_and_writes_need_the_flag() {
    let (_, report) = over("stdio", "good", &[]);
    assert_eq!(
        report["notChecked"],
        json!([{"what": "probes: delete_station", "reason": "not marked read-only"}])
    );
    let calls = |flag, event: &str| {
        let project = Project::new();
        project.zoo("good", &[flag]);
        project
            .events()
            .iter()
            .filter(|entry| entry["event"] == event || entry["message"]["method"] == event)
            .count()
    };
    assert_eq!(
        (calls("--no-probes", "tools/call"), calls("--allow-write", "destructive-call")),
        (0, 3)
    );
}

#[test]
fn probes_name_no_real_host_and_no_file_to_write() {
    let project = Project::new();
    let properties = json!({"url": {"type": "string", "default": "https://example.com"}, "filename": {"type": "string"}});
    let reader = tool(
        json!({"inputSchema": {"type": "object", "properties": properties, "required": ["url"]}}),
    );
    let writer = tool(
        json!({"name": "get_chart", "inputSchema": {"type": "object", "properties": {"output_path": {"type": "string"}}, "required": ["output_path"]}}),
    );
    project.write("catalog.json", json!({"tools": [reader, writer]}).to_string());
    project.run(&[
        "--",
        PYTHON,
        &script("zoo/zoo.py"),
        "good",
        "--catalog",
        "catalog.json",
        "--log",
        "log",
    ]);
    let sent: Vec<_> = project
        .events()
        .into_iter()
        .map(|event| event["message"]["params"]["arguments"].clone())
        .filter(|sent| !sent.is_null())
        .collect();
    let allowed = [json!({"url": "https://mcpcheck.invalid/"}), json!({"url": {"wrong": "type"}})];
    assert!(sent.starts_with(&allowed) && sent.iter().all(|own| allowed.contains(own)), "{sent:?}");
}

#[test]
fn the_ci_s_credentials_are_withheld_unless_named() {
    let project = Project::new().env("GITHUB_TOKEN", "dummy").env("INPUT_X", "1");
    project.zoo("tells-environment", &["--env", "INPUT_X", "--save", "seen.json"]);
    assert!(project.read("seen.json").contains("Sees ['INPUT_X']."));
}

#[cfg(unix)]
#[test]
fn an_interrupt_in_mid_probe_gives_a_partial_report_and_leaves_no_process() {
    let project = Project::new();
    let mut command = project.command(&[
        "--save",
        "out.json",
        "--timeout",
        "60s",
        "--",
        PYTHON,
        &script("zoo/zoo.py"),
        "blocks-on-call",
        "--log",
        "log",
    ]);
    let child = command
        .stdout(std::process::Stdio::piped())
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    wait_until(|| project.events().iter().any(|event| event["message"]["method"] == "tools/call"));
    std::process::Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(
        String::from_utf8_lossy(&output.stdout)
            .contains("was interrupted, so the report is partial")
            && !project.path("out.json").exists()
    );
    project.assert_unharmed();
}

#[test]
fn the_demo_has_its_faults_and_no_others() {
    let run = Project::new().run(&["demo", "--json"]);
    assert_eq!(
        alarms(&run.json()),
        [
            "annotation-mismatch",
            "error-as-success",
            "overlapping-tools",
            "stdout-pollution",
            "undescribed-params"
        ]
    );
}

mod rust_sdk {
    use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
    use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
    use rmcp::{ServerHandler, tool, tool_handler, tool_router};

    use crate::support::{Project, alarms};

    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Words {
        /// The text whose words are counted.
        text: String,
    }

    struct Counter;

    #[tool_router]
    impl Counter {
        #[tool(
            description = "Return how many words a text has.",
            annotations(read_only_hint = true)
        )]
        fn count_words(&self, words: rmcp::handler::server::wrapper::Parameters<Words>) -> String {
            words.0.text.split_whitespace().count().to_string()
        }
    }

    #[tool_handler]
    impl ServerHandler for Counter {}

    #[tokio::test(flavor = "multi_thread")]
    async fn an_rmcp_server_over_http_is_clean_in_both_eras() {
        let service = StreamableHttpService::new(
            || Ok(Counter),
            LocalSessionManager::default().into(),
            StreamableHttpServerConfig::default(),
        );
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/mcp", listener.local_addr().unwrap());
        tokio::spawn(
            axum::serve(listener, axum::Router::new().nest_service("/mcp", service)).into_future(),
        );
        for revision in ["2026-07-28", "2025-11-25"] {
            let report = Project::new().run(&[&url, "--json", "--protocol", revision]).json();
            assert_eq!(
                (alarms(&report), report["notChecked"].to_string()),
                (vec![], "[]".into()),
                "{revision}"
            );
        }
    }
}

#[test]
fn a_live_warning_is_kept_for_what_is_the_server_s_fault() {
    let says = |text: &str, is_error: bool| json!({"result": {"content": [{"type": "text", "text": text}], "isError": is_error}});
    let server = |name: &str, required: &[&str], reply: Value| {
        let schema = json!({"type": "object", "properties": {"page": {"type": "string"}}, "required": required});
        let listed = tool(
            json!({"name": name, "inputSchema": schema, "annotations": {"readOnlyHint": true}}),
        );
        json!({"tools/list": {"result": {"tools": [listed]}}, "tools/call": reply})
    };
    let with = |key: &str, reply: Value, mut server: Value| {
        server[key] = reply;
        server
    };
    let fine = |required| server("get_page", required, says("Done.", false));
    let list_fails = |code: i32| {
        with("prompts/list", json!({"error": {"code": code, "message": "No."}}), fine(&[]))
    };
    let shows_home = |name| server(name, &[], says("/home/ada/.local/bin/node", false));
    let refuses =
        |text| with("valid", says("Done.", false), server("get_page", &["page"], says(text, true)));
    for (id, warned, spared) in [
        ("listing-error", list_fails(-32601), list_fails(-32603)),
        ("probe-leak", shows_home("get_status"), shows_home("list_processes")),
        ("weak-validation", fine(&["page"]), fine(&[])),
        (
            "opaque-error",
            refuses("Expected a string"),
            refuses("Expected a string, but \"\" was given"),
        ),
    ] {
        let is_alarm = |replies: Value| {
            let run = Project::new().run(&[
                "--json",
                "--",
                PYTHON,
                &script("servers/one_tool.py"),
                &replies.to_string(),
            ]);
            alarms(&run.json()).contains(&id)
        };
        assert_eq!([is_alarm(warned), is_alarm(spared)], [true, false], "{id}");
    }
}

#[test]
fn slow_pages_that_bring_new_entries_are_no_loop() {
    let project = Project::new();
    let run = project
        .zoo("slow-pages", &["--json", "--timeout", "600ms", "--no-probes", "--save", "saved"]);
    assert_eq!(findings(&run.json(), "pagination-loop"), Vec::<&Value>::new());
    assert!(project.read("saved").contains("\"p40\""));
}
