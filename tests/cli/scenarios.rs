//! The config's scenarios.

use crate::support::*;

const ROUND_TRIP: &str = r#"[[scenario]]
name = "round trip"

[[scenario.step]]
tool = "create_parcel"
arguments = { label = "Tea" }
save = { id = "/id" }

[[scenario.step]]
tool = "get_parcel"
arguments = { parcel_id = "{{id}}" }
equals = { "/label" = "Tea", "/id" = "{{id}}" }

[[scenario.step]]
tool = "delete_parcel"
arguments = { parcel_id = "{{id}}" }
always = true
"#;

fn writes(project: &Project) -> Vec<String> {
    let calls = project
        .calls()
        .into_iter()
        .filter(|(tool, _)| tool.starts_with("create") || tool.starts_with("delete"));
    calls.map(|(tool, arguments)| format!("{tool} {arguments}")).collect()
}

#[test]
fn the_flag_allows_just_the_listed_writes() {
    let project = Project::new();
    project.write("mcpcheck.toml", ROUND_TRIP);
    let unrun = project.depot("", &["--json"]);
    assert_eq!(
        (unrun.code, alarms(&unrun.json()), writes(&project)),
        (0, vec!["scenario-failed"], vec![])
    );
    let run = project.depot("", &["--json", "--allow-listed-writes"]);
    assert_eq!((run.code, run.json()["coverage"]["worked"].as_u64()), (0, Some(6)));
    assert_eq!(
        writes(&project),
        [r#"create_parcel {"label":"Tea"}"#, r#"delete_parcel {"parcel_id":"urn:p:99"}"#]
    );
}

#[test]
fn a_failed_step_is_reported_on_its_line_and_the_clean_up_still_runs() {
    let project = Project::new();
    let run = project
        .write("mcpcheck.toml", ROUND_TRIP)
        .depot("forgets", &["--json", "--allow-listed-writes"]);
    let report = run.json();
    let [finding] = findings(&report, "scenario-failed")[..] else { panic!("{report}") };
    assert_eq!(finding["title"], "Step 2 of `round trip`: The result's `/label` is not `\"Tea\"`");
    assert_eq!(
        (run.code, finding["location"]["line"].as_u64(), writes(&project).len()),
        (1, Some(10), 2)
    );
}

#[test]
fn check_config_lints_them_against_the_listing_and_calls_nothing() {
    let project = Project::new();
    assert_eq!(project.write("mcpcheck.toml", ROUND_TRIP).depot("", &["--check-config"]).code, 0);
    assert_eq!(project.calls(), []);
    for (right, wrong, message) in [
        (
            "\"get_parcel\"",
            "\"get_parcl\"",
            "mcpcheck.toml:10: the server has no tool `get_parcl`. Did you mean",
        ),
        ("label = \"Tea\"", "label = 7", "mcpcheck.toml:5: the arguments break the schema"),
        ("label = \"Tea\"", "lable = \"Tea\"", "has no parameter `lable`"),
        ("save = { id", "save = { key", "mcpcheck.toml:10: no earlier step saves `id`"),
        ("id = \"/id\"", "id = \"id\"", "neither a JSON Pointer"),
    ] {
        project.write("mcpcheck.toml", ROUND_TRIP.replace(right, wrong));
        project.depot("", &["--check-config"]).refused(message);
    }
}
