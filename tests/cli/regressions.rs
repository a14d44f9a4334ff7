//! What worked must still work, and hiding a fault is no fix.

use serde_json::{Value, json};

use crate::support::*;

/// The exit code, the ids of the new warnings and errors, and the report.
fn change(before: &str, after: &str) -> (i32, Vec<String>, Value) {
    let project = Project::new();
    project.depot(before, &["--save", "base.json"]);
    let run = project.depot(after, &["--json", "--baseline", "base.json", "--timeout", "3s"]);
    let report = run.json();
    let is_new = |finding: &&Value| {
        list(&report["comparison"]["newFindings"]).contains(&finding["fingerprint"])
    };
    let new =
        json!({"findings": list(&report["findings"]).iter().filter(is_new).collect::<Vec<_>>()});
    (run.code, alarms(&new).into_iter().map(Into::into).collect(), report)
}

#[test]
fn a_tool_or_a_list_that_stops_working_fails_the_gate() {
    for fault in ["throws", "hangs", "bad-prompt", "loses-prompts", "needs-token"] {
        let (code, new, _) = change("", fault);
        assert!(code == 1 && new.contains(&"tool-regressed".into()), "{fault}: {new:?}");
    }
}

#[test]
fn a_list_that_has_run_empty_breaks_nothing() {
    let (code, new, report) = change("", "empty");
    assert_eq!((code, new, &report["comparison"]["changes"]), (0, vec![], &json!([])));
}

#[test]
fn a_field_that_vanishes_is_listed() {
    let project = Project::new();
    let server = |fields| format!("@tool('Get the till.')\ndef get_till(): return {{{fields}}}");
    project.server(&server("'id': 1, 'total': 3")).check(&["--save", "base.json"]);
    let report = project.server(&server("'id': 1")).check(&["--baseline", "base.json"]).json();
    let details: Vec<_> =
        list(&report["comparison"]["changes"]).iter().map(|change| &change["detail"]).collect();
    assert_eq!(details, ["Its result no longer has `total`"]);
}

#[test]
fn removing_a_tool_fixes_none_of_its_findings() {
    let (project, sound) = (Project::new(), tool(json!({})));
    let bare = tool(json!({"name": "list_vans", "description": ""}));
    project.audit(&json!([sound, bare]), &["--save", "base.json"]);
    let report = project.audit(&json!([sound]), &["--baseline", "base.json"]).json();
    assert!(!report["comparison"]["fixed"].to_string().contains("list_vans"), "{report}");
}

#[test]
fn hiding_a_crash_gains_nothing_and_showing_it_fails_nothing() {
    let (_, new, report) = change("dies", "dies says-it-writes");
    assert_eq!(
        (new, &report["comparison"]["fixedFindings"]),
        (vec!["coverage-lost".into()], &json!([]))
    );
    assert!(report["comparison"]["overallDelta"].as_i64() <= Some(0) && report["grade"] != "A");
    let (code, new, report) = change("dies says-it-writes", "dies");
    assert_eq!((code, new, findings(&report, "probe-crash").len()), (0, vec![], 1));
}

#[test]
fn the_first_release_s_snapshot_is_not_blamed_for_what_it_could_not_see() {
    let project = Project::new();
    project.depot("", &["--save", "base.json"]);
    let mut old: Value = serde_json::from_str(&project.read("base.json")).unwrap();
    old.as_object_mut()
        .unwrap()
        .retain(|key, _| !["checks", "edition", "outcomes"].contains(&key.as_str()));
    let run = project
        .write("base.json", old.to_string())
        .depot("dies ignores-cursor", &["--baseline", "base.json"]);
    assert!(run.code == 0 && run.stdout.contains("Not compared: 2 errors"), "{}", run.stdout);
    assert!(run.stdout.contains("whether the tools still work"));
}

#[test]
fn a_fault_that_grows_is_new_and_one_that_gets_worse_is_not_fixed() {
    let project = Project::new().env("A_TOKEN", "k8Jq2Lm9Xw4Z").env("B_TOKEN", "p7Rt3Qq5Vb1N");
    let run = |text: &str, args: &[&str]| {
        let reply = json!({"result": {"content": [{"type": "text", "text": text}]}});
        let replies =
            json!({"tools/list": {"result": {"tools": [tool(json!({}))]}}, "tools/call": reply});
        project.run(
            &[
                args,
                &["--json", "--", PYTHON, &script("servers/one_tool.py"), &replies.to_string()],
            ]
            .concat(),
        )
    };
    project.write("mcpcheck.toml", "[budgets]\nresponse-large = 50\nresponse-huge = 100");
    let words = |count| "word ".repeat(count);
    for (before, after, code) in [
        ("k8Jq2Lm9Xw4Z".into(), "k8Jq2Lm9Xw4Z p7Rt3Qq5Vb1N".into(), 1),
        (words(200), words(2_000), 1),
        (words(200), words(300), 0),
        (words(70), words(200), 1),
    ] {
        run(&before, &["--save", "base.json"]);
        let head = run(&after, &["--baseline", "base.json"]);
        assert_eq!(
            (head.code, &head.json()["comparison"]["fixed"]),
            (code, &json!([])),
            "{}",
            after.len()
        );
    }
}

#[test]
fn the_comment_s_lines_accept_one_breaking_change() {
    let project = Project::new();
    let listing = |choices: &[&str]| {
        json!([tool_with(json!({"size": {"enum": choices, "description": "How \"large\"."}}))])
    };
    project
        .write("base.json", listing(&["s", "m", "l"]).to_string())
        .write("head.json", listing(&["s", "m"]).to_string());
    let comment = || project.run(&["diff", "base.json", "head.json", "--markdown"]);
    let lines = comment().stdout.split("```").nth(1).unwrap().replacen("toml", "", 1);
    project.write("mcpcheck.toml", &lines);
    comment().refused("needs a reason");
    project.write("mcpcheck.toml", lines.replace("reason = \"\"", "reason = \"Sold out.\""));
    assert!(comment().code == 0 && comment().stdout.contains("Reason: Sold out."));
    project.write("head.json", listing(&["s"]).to_string());
    assert_eq!(comment().code, 1);
}

#[test]
fn an_older_snapshot_still_gates_on_the_rules_that_were_not_revised() {
    let project = Project::new();
    project.depot("", &["--save", "base.json"]);
    let mut old: Value = serde_json::from_str(&project.read("base.json")).unwrap();
    old["edition"] = json!(4);
    project.write("base.json", old.to_string());
    for (fault, code) in [("", 0), ("dies", 1), ("throws", 1), ("needs-token", 1)] {
        let run = project.depot(fault, &["--baseline", "base.json"]);
        assert!(
            run.code == code && run.stdout.contains("Save it again"),
            "{fault}: {}",
            run.stdout
        );
    }
}
