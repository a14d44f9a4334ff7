//! Snapshots and comparisons: only what a change introduces fails.

use serde_json::{Value, json};

use crate::support::*;

fn compare(base: Value, head: Value, args: &[&str]) -> (i32, Value) {
    let project = Project::new();
    project.write("base.json", base.to_string()).write("head.json", head.to_string());
    let run = project.run(&[&["diff", "base.json", "head.json", "--json"], args].concat());
    (run.code, run.json()["comparison"].take())
}

fn kinds(comparison: &Value) -> Vec<&Value> {
    list(&comparison["changes"]).iter().map(|change| &change["kind"]).collect()
}

#[test]
fn a_second_fault_in_a_faulty_tool_is_new_and_the_first_is_not() {
    let (old, new) = (
        json!({"since": {"type": "string"}}),
        json!({"since": {"type": "string"}, "mode": {"type": "string"}}),
    );
    assert_eq!(
        compare(
            json!([tool_with(old.clone())]),
            json!([tool_with(old.clone())]),
            &["--fail-on", "info"]
        )
        .0,
        0
    );
    let (code, comparison) =
        compare(json!([tool_with(old)]), json!([tool_with(new)]), &["--fail-on", "warn"]);
    assert_eq!(
        (code, list(&comparison["newFindings"]).len(), kinds(&comparison)),
        (1, 1, vec![&json!("parameter-added")])
    );
    assert_eq!(
        comparison["toolDeltas"][0]["after"].as_i64().unwrap()
            - comparison["toolDeltas"][0]["before"].as_i64().unwrap(),
        comparison["tokensDelta"]
    );
}

#[test]
fn a_renamed_tool_breaks_but_keeps_its_old_faults() {
    let old = tool_with(json!({"since": {"type": "string"}}));
    let mut new = old.clone();
    new["name"] = "search_parcels".into();
    let (code, comparison) = compare(json!([old]), json!([new]), &[]);
    assert_eq!(
        (code, kinds(&comparison), &comparison["newFindings"]),
        (1, vec![&json!("tool-renamed")], &json!([]))
    );
    assert_eq!(compare(json!([old]), json!([new]), &["--allow-breaking"]).0, 0);
}

#[test]
fn a_fault_that_gets_milder_is_not_new() {
    let sized = |words: usize| json!([tool(json!({"description": "word ".repeat(words)}))]);
    let (code, comparison) = compare(sized(12_000), sized(6_000), &["--fail-on", "warn"]);
    assert!(code == 0 && comparison["overallDelta"].as_i64() > Some(0), "{comparison}");
    assert_eq!(compare(sized(6_000), sized(9_000), &["--max-drop", "1"]).0, 1);
}

#[test]
fn prompts_are_part_of_the_contract() {
    let with = |arguments: Value| json!({"tools": [tool(json!({}))], "prompts": [{"name": "brief", "arguments": arguments}]});
    let (code, comparison) = compare(
        with(json!([{"name": "day"}])),
        with(json!([{"name": "day", "required": true}])),
        &[],
    );
    assert_eq!((code, kinds(&comparison)), (1, vec![&json!("newly-required")]));
    assert_eq!(compare(with(json!([])), json!([]), &[]).0, 1);
}

#[test]
fn a_snapshot_is_stable_holds_no_secret_and_carries_live_findings() {
    let project = Project::new();
    let live = project.zoo("secret-leak", &["--json", "--save", "one.json"]).json();
    project.zoo("secret-leak", &["--save", "two.json"]);
    assert!(
        project.read("one.json") == project.read("two.json")
            && !project.read("one.json").contains("ZOOFAKEKEY")
    );
    assert_eq!(project.run(&["one.json", "--json"]).json()["overall"], live["overall"]);
    assert_eq!(project.zoo("secret-leak", &["--baseline", "one.json"]).code, 0);
    let mended = project.zoo("good", &["--baseline", "one.json", "--json"]).json();
    assert_eq!(
        mended["comparison"]["fixedFindings"],
        json!([findings(&live, "probe-leak")[0]["fingerprint"]])
    );
}

#[test]
fn what_the_baseline_could_not_have_seen_is_not_new() {
    let project = Project::new();
    project.zoo("secret-leak", &["--no-probes", "--save", "base.json"]);
    let run = project.zoo("secret-leak", &["--baseline", "base.json", "--json"]);
    assert_eq!((run.code, &run.json()["comparison"]["overallDelta"]), (0, &json!(0)));
    assert_eq!(list(&run.json()["comparison"]["notCompared"]).len(), 1);
    for format in ["terminal", "markdown"] {
        let shown =
            project.zoo("secret-leak", &["--baseline", "base.json", "--format", format]).stdout;
        assert!(shown.contains("Not compared: 1 error") && shown.contains("probe-leak"), "{shown}");
    }
}

#[test]
fn a_timeout_stays_out_of_snapshots() {
    let project = Project::new();
    let run = project.zoo("hang-on-call", &["--timeout", "2s", "--save", "base.json"]);
    assert!(
        run.stdout.contains("probe-timeout")
            && findings(
                &serde_json::from_str(&project.read("base.json")).unwrap(),
                "probe-timeout"
            )
            .is_empty()
    );
}

#[test]
fn a_failed_run_keeps_the_old_snapshot() {
    let project = Project::new();
    project.write("base.json", json!([tool(json!({}))]).to_string());
    assert_eq!(
        project.zoo("exit-at-start", &["--baseline", "base.json", "--save", "base.json"]).code,
        1
    );
    assert!(project.read("base.json").contains("find_parcels"));
    project.run(&["base.json", "--output", "json=base.json"]).refused("would overwrite");
}

#[test]
fn the_files_of_format_1_still_open() {
    let project = Project::new().env("GITHUB_STEP_SUMMARY", "summary.md");
    let report = project
        .run(&[
            &script("formats/v1/snapshot.json"),
            "--json",
            "--config",
            &script("formats/v1/mcpcheck.toml"),
            "--no-baseline",
        ])
        .json();
    assert_eq!(
        (
            &report["toolCount"],
            findings(&report, "stdout-pollution").len(),
            findings(&report, "error-as-success").len()
        ),
        (&json!(4), 1, 1)
    );
    assert_eq!(
        project.run(&["publish", &script("formats/v1/report.json"), "--no-comment"]).code,
        0
    );
    assert!(project.read("summary.md").contains("purge_orders"));
}

#[test]
fn those_with_probes_scenarios_and_trials_still_open() {
    let project = Project::new().env("GITHUB_STEP_SUMMARY", "summary.md");
    let sample = |name: &str| script(&format!("formats/v1/probes/{name}"));
    let run = project.depot("ignores-limit", &["--json", "--config", &sample("mcpcheck.toml")]);
    let report = run.json();
    assert_eq!((run.code, &report["comparison"]["newFindings"]), (0, &json!([])));
    assert_eq!(
        (alarms(&report), &report["coverage"]["worked"]),
        (vec!["ignored-parameter"], &json!(4))
    );
    for (name, shown) in [("report.json", "probe-exception"), ("eval-report.json", "stand-in")] {
        assert_eq!(project.run(&["publish", &sample(name), "--no-comment"]).code, 0);
        assert!(project.read("summary.md").contains(shown), "{name}");
    }
}

#[test]
fn what_the_baseline_did_not_check_is_not_compared_in_any_format() {
    let project = Project::new();
    project.zoo("good", &["--save", "base.json"]);
    let outcome = || {
        let args = ["--baseline", "base.json", "--format", "sarif", "--output", "json=report"];
        let run = project.zoo("stdout-banner", &args);
        let report: Value = serde_json::from_str(&project.read("report")).unwrap();
        let state = run.json()["runs"][0]["results"][0]["baselineState"].clone();
        (run.code, state, list(&report["comparison"]["notCompared"]).len())
    };
    assert_eq!(outcome(), (1, json!("new"), 0));
    project.write("base.json", project.read("base.json").replace("\"stdout-pollution\",", ""));
    assert_eq!(outcome(), (0, Value::Null, 1));
}

#[test]
fn a_scan_s_notes_are_moved_out_of_the_first_release_s_tools() {
    let project = Project::new();
    let notes = json!({"mcpcheck/unknown": ["/description"], "mcpcheck/server": "api"});
    let tools = [tool(json!({"description": "", "_meta": notes}))];
    let old = json!({"schemaVersion": 1, "tools": tools, "categories": ["source"]});
    let report = project.audit(&old, &["--save", "new.json"]).json();
    assert_eq!((alarms(&report), &report["servers"][0]["name"]), (vec![], &json!("api")));
    let new: Value = serde_json::from_str(&project.read("new.json")).unwrap();
    assert_eq!(new["scan"]["tools"], json!([{"server": "api", "unknown": ["/description"]}]));
    assert!(new["tools"][0].get("_meta").is_none());
}
