//! mcpcheck.toml and `explain`.

use serde_json::json;

use crate::support::*;

fn with_zoo(rest: &str) -> Project {
    let project = Project::new();
    project.write(
        "mcpcheck.toml",
        format!(
            "target = {}\n{rest}",
            json!([PYTHON, script("zoo/zoo.py"), "good", "--log", "log"])
        ),
    );
    project
}

#[test]
fn mistakes_get_their_line_and_a_suggestion() {
    for (text, expected) in [
        (
            "[gate]\nmin_score = 3",
            "mcpcheck.toml:3: unknown key `min_score`. Did you mean `min-score`?",
        ),
        ("min-score = 3", "belongs under [gate]"),
        (
            "[rules]\n\nno-anotations = \"off\"",
            "mcpcheck.toml:4: there is no rule `no-anotations`. Did you mean `no-annotations`?",
        ),
        ("clients = [\"claud\"]", "Did you mean `claude`?"),
        ("[[ignore]]\nrule = \"slow-tool\"", "missing field `reason`"),
        ("[server]\nallow-write = true", "Pass --allow-write"),
        ("[server]\ntimeout = \"soon\"", "mcpcheck.toml:3: expected milliseconds"),
    ] {
        with_zoo(text).run(&["--check-config"]).refused(expected);
    }
    let project = with_zoo("");
    assert!(project.run(&["--check-config"]).code == 0 && project.events().is_empty());
}

#[test]
fn ignores_are_counted_and_idle_ones_named() {
    let project = Project::new();
    let ignore = |pattern| {
        format!(
            "[[ignore]]\nrule = \"missing-description\"\ntool = \"{pattern}\"\nreason = \"Soon.\"\n"
        )
    };
    project.write(
        "mcpcheck.toml",
        format!("[rules]\nno-output-schema = \"error\"\n{}{}", ignore("find_*"), ignore("gone")),
    );
    let report = project.audit(&json!([tool(json!({"description": ""}))]), &[]).json();
    assert_eq!(
        (alarms(&report), &report["ignored"][0]["count"]),
        (vec!["no-output-schema"], &json!(1))
    );
    assert!(project.run(&["head.json"]).stdout.contains("`gone` matches nothing"));
}

#[test]
fn budgets_and_the_gate_come_from_the_file_and_flags_win() {
    let project = with_zoo(
        "[budgets]\nbudget-large = 100\n[gate]\nfail-on = \"warn\"\n[server]\nprobes = false",
    );
    let run = project.run(&["--json"]);
    assert_eq!((run.code, alarms(&run.json())), (1, vec!["budget-large"]));
    assert_eq!(project.run(&["--fail-on", "error"]).code, 0);
}

#[test]
fn declared_probes_are_checked_and_never_write() {
    let reading = "[[probe]]\ntool = \"get_reading\"\narguments = { station_id = \"TYO-02\", metric = \"wind\", date = 2026-01-02 }\n";
    let delete = "[[probe]]\ntool = \"delete_station\"\narguments = { station_id = \"TYO-02\" }";
    let project = with_zoo(&format!(
        "{reading}contains = \"m/s\"\n{reading}max-tokens = 2\n{reading}expect = \"error\"\n{delete}"
    ));
    let report = project.run(&["--json"]).json();
    let found: Vec<_> = findings(&report, "probe-expectation")
        .iter()
        .map(|finding| {
            format!("{} {}", finding["location"]["line"], finding["title"].as_str().unwrap())
        })
        .collect();
    assert_eq!(
        found,
        [
            "7 The result is over 2 tokens",
            "11 The config expects an error, but gets none",
            "15 The config's probe was not run"
        ]
    );
    project.assert_unharmed();
}

#[test]
fn a_search_that_misses_names_the_winner() {
    let find = |request, tool| format!("[[find]]\nrequest = \"{request}\"\ntool = \"{tool}\"\n");
    let project = with_zoo(
        &(find("humidity on one day", "get_reading")
            + &find("list weather stations", "get_reading")),
    );
    let report = project.run(&["--json", "--no-probes"]).json();
    assert_eq!(
        findings(&report, "find-miss")
            .iter()
            .map(|finding| &finding["related"][0])
            .collect::<Vec<_>>(),
        ["list_stations"]
    );
}

#[test]
fn the_config_s_headers_go_to_its_own_server_only() {
    let project = Project::new().env("SHOP_KEY", "letmein");
    let (_server, url) = project.serve("zoo/zoo.py", &["http-bearer", "--http", "url"]);
    project.write(
        "mcpcheck.toml",
        format!("target = \"{url}\"\n[server.headers]\nAuthorization = \"Bearer ${{SHOP_KEY}}\""),
    );
    assert_eq!([project.run(&[]).code, project.run(&[&format!("{url}?other")]).code], [0, 1]);
}

#[test]
fn explain_suggests_the_rule_that_was_meant() {
    assert!(Project::new().run(&["explain", "unused-defs"]).stdout.contains("Fix:"));
    Project::new().run(&["explain", "unused-def"]).refused("Did you mean `unused-defs`?");
}

#[cfg(unix)]
#[test]
fn a_target_that_is_installed_in_the_project_s_environment_is_found() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::new();
    project.write(
        ".venv/bin/shop-mcp",
        format!("#!/bin/sh\nexec {PYTHON} {} good", script("zoo/zoo.py")),
    );
    std::fs::set_permissions(project.path(".venv/bin/shop-mcp"), PermissionsExt::from_mode(0o755))
        .unwrap();
    assert_eq!(project.run(&["shop-mcp", "--json"]).json()["toolCount"], 3);
}

#[test]
fn a_comparison_that_the_config_asks_for_is_made_or_refused() {
    let project = Project::new();
    let listing = json!([tool(json!({}))]);
    project.write("mcpcheck.toml", "[gate]\nbaseline = 'bsae.json'\npinned = true");
    project.audit(&listing, &["--save", "out.json"]).refused("bsae.json");
    assert_eq!(project.audit(&listing, &["--save", "./bsae.json"]).code, 0);
    for key in ["pinned = true", "max-drop = 3"] {
        project.write("mcpcheck.toml", format!("[gate]\n{key}"));
        project.audit(&listing, &[]).refused("need a baseline");
        assert_eq!(project.audit(&listing, &["--no-baseline"]).code, 0);
    }
}

#[test]
fn the_config_s_target_keeps_its_variables_however_it_is_spelt() {
    let project = Project::new();
    let script = "import os, sys\nsys.exit('mode is ' + os.environ.get('MODE', 'unset'))";
    project.write("s.py", script).write("other.py", script);
    project.write("mcpcheck.toml", "target = './s.py'\n[server]\nenv = { MODE = 'trial' }");
    assert!(project.run(&["s.py"]).stdout.contains("mode is trial"));
    let other = project.run(&["other.py"]);
    assert!(other.stdout.contains("mode is unset") && other.stderr.contains("are not used"));
}
