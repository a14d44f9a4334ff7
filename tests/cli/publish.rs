//! The comment bot, against a loopback stand-in for GitHub.

use serde_json::{Value, json};

use crate::support::*;

struct GitHub {
    project: Project,
    _server: Background,
}

impl GitHub {
    fn new(troubles: &[&str]) -> Self {
        let project = Project::new();
        let (server, url) = project.serve("github/standin.py", &[&["."], troubles].concat());
        project.write("event.json", json!({"pull_request": {"number": 7}}).to_string());
        let variables = [
            ("API_URL", url.as_str()),
            ("TOKEN", "dummy-token"),
            ("REPOSITORY", "octo/shop"),
            ("EVENT_PATH", "event.json"),
            ("STEP_SUMMARY", "summary.md"),
            ("SHA", "abc"),
            ("REF", "refs/pull/7/merge"),
        ];
        Self {
            project: variables.iter().fold(project, |project, (name, value)| {
                project.env(&format!("GITHUB_{name}"), value)
            }),
            _server: server,
        }
    }

    fn publish(&self, description: &str, args: &[&str]) -> Run {
        self.publish_report(
            &self.project.audit(&json!([tool(json!({"description": description}))]), &[]).json(),
            args,
        )
    }

    fn publish_report(&self, report: &Value, args: &[&str]) -> Run {
        self.project
            .write("report.json", report.to_string())
            .run(&[&["publish", "report.json"], args].concat())
    }

    fn state(&self) -> Value {
        serde_json::from_str(&self.project.read("state.json")).unwrap()
    }

    fn ours(&self) -> Vec<String> {
        let state = self.state();
        list(&state["comments"])
            .iter()
            .filter(|comment| comment["user"].is_object() && comment["user"]["login"] != "stranger")
            .map(|comment| comment["body"].as_str().unwrap().to_owned())
            .collect()
    }
}

#[test]
fn one_comment_for_each_server_is_edited_in_place_among_copies() {
    let github = GitHub::new(&["crowded"]);
    github.publish("Look up parcels by day.", &[]);
    github.publish("", &[]);
    let ours = github.ours();
    assert!(
        ours.len() == 1
            && ours[0].contains("missing-description")
            && ours[0].contains("/octo/shop/blob/abc/head.json#L4"),
        "{ours:?}"
    );
    github.publish("", &["--id", "another"]);
    assert_eq!(github.ours().len(), 2);
}

#[test]
fn trouble_at_github_still_gives_exactly_one_comment() {
    for trouble in ["502-stored", "502-lost", "rate-limit"] {
        let github = GitHub::new(&[trouble]);
        assert_eq!((github.publish("", &[]).code, github.ours().len()), (0, 1), "{trouble}");
    }
}

#[test]
fn a_read_only_token_gives_a_warning_and_the_summary() {
    let github = GitHub::new(&["read-only"]);
    let run = github.publish("", &[]);
    assert!(
        run.code == 0
            && run.stderr.contains("pull-requests: write")
            && github.project.read("summary.md").contains("missing-description")
    );
}

#[test]
fn a_rejected_sarif_upload_is_reported() {
    let run = GitHub::new(&["sarif-rejected"]).publish("", &["--sarif", "--no-comment"]);
    assert!(run.code == 1 && run.stderr.contains("a bad location"), "{}", run.stderr);
}

#[test]
fn after_a_workflow_run_only_the_audited_head_is_written_to() {
    let github = GitHub::new(&[]);
    for (commit, comments) in [("b", 0), ("a", 1)] {
        github.project.write(
            "event.json",
            json!({"workflow_run": {"head_sha": commit.repeat(40)}}).to_string(),
        );
        assert_eq!((github.publish("", &["--sarif"]).code, github.ours().len()), (0, comments));
    }
    let state = github.state();
    assert_eq!(
        list(&state["requests"])
            .iter()
            .filter_map(|request| request["body"]["ref"].as_str())
            .collect::<Vec<_>>(),
        ["refs/pull/7/head"]
    );
}

#[test]
fn a_forged_and_huge_report_stays_text_and_fits() {
    let github = GitHub::new(&[]);
    let mut report = github.project.audit(&json!([tool(json!({"description": ""}))]), &[]).json();
    let forged = "</details><img src=x> @team [a](http://x.invalid) ".repeat(9);
    let impacts = json!([{"client": "claude", "severity": "warn", "status": "works", "effect": forged, "source": "http://x.invalid", "date": forged}]);
    let finding = |n| json!({"id": format!("r{n}"), "category": "schema", "severity": "error", "title": forged, "detail": forged, "fix": forged, "fingerprint": "f", "impacts": impacts, "location": {"file": "../../x", "line": 1}});
    report["findings"] = (0..200).map(finding).collect();
    report["grade"] = forged.clone().into();
    report["gate"]["reasons"] = json!([forged]);
    assert_eq!(github.publish_report(&report, &[]).code, 0);
    let body = &github.ours()[0];
    assert!(
        body.len() < 61_000
            && body.contains("did not fit")
            && !["<img", "@team", "](http", "</details"].iter().any(|live| body.contains(live))
    );
}

#[test]
fn an_app_and_a_person_edit_their_own_comment() {
    for who in ["app", "person"] {
        let github = GitHub::new(&[who, "crowded"]);
        github.publish("Look up parcels by day.", &[]);
        github.publish("", &[]);
        let ours = github.ours();
        assert!(ours.len() == 1 && ours[0].contains("missing-description"), "{who}: {ours:?}");
    }
}

#[test]
fn on_pull_request_target_sarif_goes_to_the_pull_request() {
    let mut github = GitHub::new(&[]);
    github.project = github
        .project
        .env("GITHUB_EVENT_NAME", "pull_request_target")
        .env("GITHUB_REF", "refs/heads/main");
    let head = "a".repeat(40);
    let event = json!({"pull_request": {"number": 7, "head": {"sha": head}}});
    github.project.write("event.json", event.to_string());
    assert_eq!(github.publish("", &["--sarif", "--no-comment"]).code, 0);
    let state = github.state();
    let upload = list(&state["requests"]).iter().find(|request| request["method"] == "POST");
    let body = &upload.unwrap()["body"];
    assert_eq!((&body["ref"], &body["commit_sha"]), (&json!("refs/pull/7/head"), &json!(head)));
}

#[test]
fn the_sarif_of_a_failed_start_says_so_and_closes_no_alert() {
    let github = GitHub::new(&[]);
    let args = ["--json", "--output", "sarif=out.sarif", "--", PYTHON, "-c", "exit(1)"];
    let report = github.project.run(&args).json();
    let sarif: Value = serde_json::from_str(&github.project.read("out.sarif")).unwrap();
    assert_eq!(sarif["runs"][0]["invocations"][0]["executionSuccessful"], false);
    let run = github.publish_report(&report, &["--sarif"]);
    assert!(run.stderr.contains("no SARIF was uploaded"), "{}", run.stderr);
    assert!(!github.project.read("state.json").contains("code-scanning"));
}

#[test]
fn a_certain_fix_is_suggested_once_and_only_on_lines_of_the_diff() {
    let github = GitHub::new(&[]);
    let mut report = github.project.audit(&json!([tool(json!({"description": ""}))]), &[]).json();
    let finding = report["findings"][0].clone();
    let with_edit = |line: usize, before: &str| {
        let mut own = finding.clone();
        own["edits"] = json!([{"file": "a.ts", "line": line, "before": before, "after": format!("new {line}")}]);
        own
    };
    report["findings"] = json!([with_edit(11, "b\nc"), with_edit(10, "moved"), with_edit(40, "z")]);
    let files = json!([{"filename": "a.ts", "patch": "@@ -10,3 +10,3 @@\n a\n-x\n+b\n c"}]);
    github.project.write("files.json", files.to_string());
    (0..2).for_each(|_| assert_eq!(github.publish_report(&report, &[]).code, 0));
    let state = github.state();
    let reviews: Vec<_> = list(&state["requests"])
        .iter()
        .filter(|own| own["path"] == "/repos/octo/shop/pulls/7/reviews")
        .collect();
    let [review] = &reviews[..] else { panic!("{reviews:?}") };
    let [comment] = list(&review["body"]["comments"]) else { panic!("{review}") };
    assert_eq!((&comment["start_line"], &comment["line"]), (&json!(11), &json!(12)));
    assert!(comment["body"].as_str().unwrap().ends_with("```suggestion\nnew 11\n```"));
}
