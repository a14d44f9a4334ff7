//! No secret reaches a report.

use serde_json::json;

use crate::support::*;

const KEY: &str = "dummyZq8Xv2Lm9Kd4Rt7Wb3Nc6Yh1Pf5Gs0J";
const FORMATS: [&str; 6] = ["json", "markdown", "sarif", "junit", "github", "html"];

/// Audits a Python program, and gives all that mcpcheck wrote, in every format and its snapshot.
fn everything(project: &Project, flags: &[&str], command: &[&str]) -> String {
    let outputs = FORMATS.map(|format| format!("--output={format}={format}.out"));
    let outputs = outputs.each_ref().map(String::as_str);
    let run = project.run(
        &[&outputs[..], &["--verbose", "--save", "snapshot"], flags, &["--", PYTHON], command]
            .concat(),
    );
    let files = FORMATS.map(|format| project.read(&format!("{format}.out"))).concat();
    let snapshot = std::fs::read_to_string(project.path("snapshot")).unwrap_or_default();
    run.stdout + &run.stderr + &files + &snapshot
}

#[track_caller]
fn assert_hidden(output: &str) {
    for start in 0..=KEY.len() - 8 {
        assert!(!output.contains(&KEY[start..start + 8]), "{output}");
    }
    assert!(output.contains("[redacted]"), "{output}");
}

#[test]
fn a_secret_that_a_failing_server_prints_is_hidden_however_it_was_given() {
    for (name, value) in [
        ("SHOP_PRIVATE_KEY", format!("{KEY}\nJ0sG5fP1hY6cN3bW7tR4dK9mL2vX8qZ")),
        ("SHOP_HEADERS", format!(r#"{{"Authorization": "Bearer {KEY}"}}"#)),
        ("DATABASE_URL", format!("postgres://app:p%40{KEY}@db.invalid/shop")),
    ] {
        let project = Project::new().env(name, &value);
        let (start, end) = KEY.split_at(20);
        project.write(
            "server.py",
            format!(r"raise SystemExit('Error: {start}\n  {end} or {start}...')"),
        );
        assert_hidden(&everything(&project, &[], &["server.py"]));
    }
}

#[test]
fn a_secret_that_mcpcheck_clips_is_hidden() {
    let project = Project::new().env("SHOP_TOKEN", KEY);
    let name = format!("{}{KEY}", "_".repeat(100));
    let listing =
        json!({"tools/list": {"result": {"tools": [tool_with(json!({name: {"type": "text"}}))]}}});
    let program = std::fs::read_to_string(script("servers/one_tool.py")).unwrap();
    let program = program.replace("sys.argv[1]", "open('replies').read()");
    project.write("replies", listing.to_string());
    project.write("server.py", format!("print(' ' * 3975, 'x', '{KEY}', flush=True)\n{program}"));
    let output = everything(&project, &[], &["server.py"]);
    assert!(output.contains("stdout-pollution") && output.contains("embedded-secret"));
    assert_hidden(&output);
}

#[test]
fn the_target_s_label_holds_no_secret() {
    let project = Project::new();
    project.write("server.py", "import sys; sys.exit(str(sys.argv))");
    let (login, variable) =
        (format!("me:{}", &KEY[..18]), format!("--env=SHOP_TOKEN={}", &KEY[18..]));
    let output = everything(&project, &[], &["server.py", "-u", &login, &variable]);
    assert!(output.contains("me:[redacted]") && output.contains("--env=SHOP_TOKEN=[redacted]"));
    assert_hidden(&output);
}

#[test]
fn a_placeholder_is_no_secret() {
    let listing =
        json!([tool(json!({"description": "Look up parcels with a key such as your-api-key."}))]);
    let project = Project::new().env("API_KEY", "your-api-key");
    let run = project.audit(&listing, &["--save", "snapshot"]);
    assert!(run.code == 0 && project.read("snapshot").contains("your-api-key"), "{}", run.stdout);
}
