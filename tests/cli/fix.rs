//! `mcpcheck fix`, and the same edits in reports. tests/sdk/fixes.py tries it on the official SDKs.

use crate::support::*;

const TOOLS: &str = r#"
TOOLS = [
    {
        "name": "find_parcels",
        "title": "Find parcels",
        "description": "Find parcels by their tags. Returns the id and the city of each.",
        "inputSchema": {
            "type": "object",
            "properties": {
                "tags": {"type": "array", "description": "A list of strings."},
                "order": {"type": "string", "default": "new", "description": "Order: new or old."},
            },
        },
    }
]
"#;
const ITEMS: &str = r#""A list of strings.", "items": {"type": "string"}}"#;
const CHOICES: &str = r#""enum": ["new", "old"]"#;

fn shop(ending: &str) -> Project {
    let project = Project::new();
    let imports = format!(
        "import sys\nsys.path.append({:?})\nfrom project import stdio\n",
        script("servers")
    );
    project.write("server.py", format!("{imports}{TOOLS}{ending}\nstdio(TOOLS)\n"));
    project
}

#[test]
fn it_shows_a_diff_and_writes_only_when_asked() {
    let project = shop("");
    let before = project.read("server.py");
    let run = project.run(&["fix", "./server.py"]);
    assert!(
        run.code == 0 && run.stdout.starts_with("--- a/server.py") && run.stdout.contains(ITEMS)
    );
    assert_eq!(project.read("server.py"), before);
    let run = project.run(&["fix", "./server.py", "--write"]);
    assert!(run.stderr.contains("Kept 2 of 2 edits"), "{}", run.stderr);
    assert!([ITEMS, CHOICES].iter().all(|edit| project.read("server.py").contains(edit)));
    assert!(project.run(&["fix", "./server.py"]).stderr.contains("nothing certain to edit"));
}

#[test]
fn an_edit_that_breaks_something_or_does_nothing_is_taken_back() {
    let undo = r#"TOOLS[0]["inputSchema"]["properties"]["order"].pop("enum", 0)"#;
    let fails = "! grep -q 'enum.:' server.py";
    for (ending, flags, reason) in [
        ("", &["--test", fails][..], "the tests fail"),
        ("", &["--build", fails], "could not be built"),
        (undo, &[], "shows no such change"),
    ] {
        let project = shop(ending);
        let run = project.run(&[&["fix", "./server.py", "--write"], flags].concat());
        assert!(
            run.stderr.contains("Kept 1 of 2") && run.stderr.contains(reason),
            "{}",
            run.stderr
        );
        let source = project.read("server.py");
        assert!(source.contains(ITEMS) && !source.contains(CHOICES));
    }
}

#[test]
fn an_interrupt_restores_the_source() {
    let project = shop("");
    let before = project.read("server.py");
    let build = "if grep -q items server.py; then touch edited; sleep 60; fi";
    project.interrupt(&["fix", "./server.py", "--write", "--build", build], || {
        project.path("edited").exists()
    });
    assert_eq!(project.read("server.py"), before);
}

#[test]
fn reports_carry_the_edits() {
    let project = shop("");
    let report = project.check(&["--output", "sarif=out.sarif"]).json();
    let edit = &findings(&report, "array-without-items")[0]["edits"][0];
    let line = project.read("server.py").lines().position(|line| line == edit["before"]).unwrap();
    assert!(edit["line"] == line + 1 && edit["after"].as_str().unwrap().contains(ITEMS));
    let sarif: serde_json::Value = serde_json::from_str(&project.read("out.sarif")).unwrap();
    let replacement =
        &sarif["runs"][0]["results"][0]["fixes"][0]["artifactChanges"][0]["replacements"][0];
    assert_eq!(replacement["insertedContent"]["text"], edit["after"]);
    assert_eq!(replacement["deletedRegion"]["startLine"], edit["line"]);
}

#[test]
fn a_model_s_description_is_marked_as_a_draft() {
    let project = shop("");
    project.write(
        "server.py",
        project
            .read("server.py")
            .replace("Find parcels by their tags. Returns the id and the city of each.", "TODO"),
    );
    let (_model, url) = project.serve("servers/model.py", &[]);
    let model = ["--model", "stand-in", "--model-url", &url, "--model-cache", "none"];
    project.run(&[&["fix", "./server.py", "--write"][..], &model].concat());
    let source = project.read("server.py");
    assert!(source.contains("    # Draft by a model") && !source.contains("TODO"), "{source}");
}
