//! Chains of calls, and what must hold of a store.

use super::*;

/// A sound store of notes. `FAULT` plants one bug in it.
const NOTES: &str = r#"
import os, re
from pathlib import Path
FAULT, notes = os.getenv("FAULT"), {}
TEXT, ID, SWITCH = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}
ADDS = {"destructiveHint": False}

def find(note_id):
    if not isinstance(note_id, int):
        raise ToolError("note_id must be an integer")
    if note_id not in notes:
        raise ToolError(f"Note {note_id} not found")
    return notes[note_id]

@tool("Create a note.", ["title", "body"], True, hints=ADDS, title=TEXT, body=TEXT, author=TEXT, pinned=SWITCH)
def create_note(title, body=None, author="", pinned=False):
    if not isinstance(pinned, bool):
        raise ToolError("pinned must be a boolean")
    if body is None and FAULT not in ("undefined", "trace"):
        raise ToolError("body is required")
    if FAULT == "quotes" and "'" in body:
        raise ToolError('near "s": syntax error')
    stored = {"ascii": str(body).encode("ascii", "replace").decode(), "blank": "", "lines": str(body).split("\n")[0]}
    note_id = max([*notes, 100]) + 1
    text = "undefined" if body is None else stored.get(FAULT, body)
    if FAULT != "unsaved":
        notes[note_id] = dict(id=note_id, title=title, body=text, author=author, pinned=pinned)
    if body is None and FAULT == "trace":
        raise ToolError("body is required")
    return f"Created note {note_id}"

@tool("Get a note.", ["note_id"], note_id=ID)
def get_note(note_id=None):
    return find(note_id)

@tool("List the notes.")
def list_notes():
    return {"notes": [] if FAULT == "unlisted" else list(notes.values())}

@tool("Change a note.", ["note_id"], True, hints={"idempotentHint": True}, note_id=ID, title=TEXT, body=TEXT, pinned=SWITCH)
def update_note(note_id, title=None, body=None, pinned=None):
    if not isinstance(pinned, bool | None):
        raise ToolError("pinned must be a boolean")
    note = find(note_id)
    if FAULT == "unchanged":
        return "Updated"
    note["title"] = title or ("" if FAULT == "drops-title" else note["title"])
    note["body"] = body or ("" if FAULT == "drops-body" else note["body"])
    note["pinned"] = bool(pinned) if pinned is not None or FAULT == "drops-pin" else note["pinned"]
    return "Updated"

@tool("Add text to a note.", ["note_id", "text"], True, hints={"idempotentHint": FAULT == "repeats"}, note_id=ID, text=TEXT)
def append_to_note(note_id, text):
    note = find(note_id)
    note["body"] = text if FAULT == "overwrites" else f"{note['body']} {text}"
    return "Appended"

@tool("Delete a note.", ["note_id"], True, note_id=ID, dry_run=SWITCH)
def delete_note(note_id, dry_run=False):
    if not isinstance(dry_run, bool):
        raise ToolError("dry_run must be a boolean")
    if FAULT != "claims":
        find(note_id)
    if FAULT != "keeps" and (not dry_run or FAULT == "wet"):
        notes.pop(note_id, None)
    return f"Would delete note {note_id}" if dry_run else f"Deleted note {note_id}"
"#;

fn notes(fault: &str) -> Project {
    let project = Project::sandboxed().env("FAULT", fault);
    project.server(NOTES);
    project
}

#[test]
fn a_sound_store_works_in_every_tool_and_has_no_fault() {
    let report = notes("").check(&[]).json();
    assert_eq!((faults(&report), coverage(&report)), (vec![], [6, 6]));
    assert!(findings(&report, "not-additive").is_empty());
}

/// Each is found, and its scenario fails for the faulty server and passes for the sound one.
fn is_found(cases: &[(&str, &str)]) {
    for (fault, expected) in cases {
        let report = notes(fault).check(&[]).json();
        assert!(
            faults(&report).iter().any(|own| own == expected),
            "{fault}: {:?}",
            faults(&report)
        );
        let (rule, tool) =
            (expected.split(' ').next().unwrap(), expected.rsplit(' ').next().unwrap());
        let finding = findings(&report, rule).into_iter().find(|own| own["tool"] == tool).unwrap();
        let scenario = finding["scenario"].as_str().unwrap();
        for (fault, failures) in [(*fault, 1), ("", 0)] {
            let report = notes(fault).write("mcpcheck.toml", scenario).check(&[]).json();
            assert_eq!(findings(&report, "scenario-failed").len(), failures, "{fault}: {scenario}");
        }
    }
}

#[test]
fn a_write_that_is_lost_is_found() {
    is_found(&[
        ("unsaved", "write-lost error create_note"),
        ("unlisted", "write-lost warn create_note"),
        ("blank", "write-lost error create_note"),
        ("unchanged", "write-lost error update_note"),
        ("overwrites", "write-lost error append_to_note"),
    ]);
}

#[test]
fn text_that_does_not_survive_is_found() {
    is_found(&["ascii", "quotes", "lines"].map(|fault| (fault, "write-lost error create_note")));
}

#[test]
fn an_update_that_drops_a_field_is_found() {
    is_found(
        &["drops-title", "drops-body", "drops-pin"]
            .map(|fault| (fault, "update-drops-fields error update_note")),
    );
}

#[test]
fn a_false_claim_is_found() {
    is_found(&[
        ("keeps", "false-delete error delete_note"),
        ("claims", "false-delete warn delete_note"),
        ("wet", "dry-run-acts error delete_note"),
    ]);
    assert_eq!(faults(&notes("repeats").check(&[]).json()), ["not-idempotent warn append_to_note"]);
}

#[test]
fn what_a_bad_call_leaves_behind_is_found() {
    is_found(&["undefined", "trace"].map(|fault| (fault, "partial-write warn create_note")));
}

#[test]
fn what_a_store_does_on_purpose_is_spared() {
    let report = audit(
        r#"
import re
TEXT, ID = {"type": "string"}, {"type": "integer"}
tasks = {n: dict(id=n, name=f"task-{n}", text="", due=False, gone=False) for n in range(1, 13)}

def find(task_id):
    if not isinstance(task_id, int) or task_id not in tasks:
        raise ToolError("No task has that task_id")
    return tasks[task_id]

@tool("Create a task.", ["name", "text"], True, name=TEXT, text=TEXT, dry_run={"type": "boolean"})
def create_task(name, text, dry_run=False):
    print("create_task", name, text, file=open("calls.jsonl", "a"))
    if not isinstance(dry_run, bool):
        raise ToolError("dry_run must be a boolean")
    task = dict(id=len(tasks) + 1, name=re.sub(r"\W+", "-", name).strip("-"), text=text, due=False, gone=False)
    tasks.update({} if dry_run else {task["id"]: task})
    return {"id": task["id"]}

@tool("Get a task.", ["task_id"], task_id=ID)
def get_task(task_id=None):
    return ascii(find(task_id))

@tool("Get the first line of a task.", ["task_id"], task_id=ID)
def get_task_summary(task_id=None):
    return "Begins: " + find(task_id)["text"].split("\n")[0]

@tool("List the tasks, oldest first.")
def list_tasks():
    return {"tasks": list(tasks.values())[:12], "hasMore": len(tasks) > 12}

@tool("Get the tasks that are due.")
def get_tasks():
    return {"tasks": [own for own in tasks.values() if own["due"]]}

@tool("Take a task off the plan.", ["task_id"], True, task_id=ID)
def remove_task_from_plan(task_id):
    return find(task_id) and "The plan is updated"

@tool("Delete a task.", ["task_id"], True, task_id=ID)
def delete_task(task_id):
    find(task_id)["gone"] = True
    return "The task is marked as deleted"
"#,
    );
    assert_eq!((faults(&report), coverage(&report)), (vec![], [7, 7]));
}

#[test]
fn a_scenario_holds_none_of_the_user_s_data() {
    let code = NOTES.replace(
        "f\"Deleted note {note_id}\"",
        "f\"Deleted note {note_id}, which came after Marta's biopsy\"",
    );
    let run = Project::sandboxed().env("FAULT", "claims").server(&code).check(&[]);
    assert!(findings(&run.json(), "false-delete").len() == 1 && !run.stdout.contains("Marta"));
}

#[test]
fn two_writes_at_once_must_both_last() {
    let code = r#"
import threading, time
from contextlib import nullcontext
import os
lines, lock = [], threading.Lock() if os.getenv("LOCK") else nullcontext()
settings["threads"] = True

@tool("Add a line.", ["text"], True, text={"type": "string"})
def add_line(text):
    global lines
    with lock:
        old = list(lines)
        time.sleep(0.1)
        lines = [*old, text]
    return "Added"

@tool("List the lines.")
def list_lines():
    return {"lines": lines}
"#;
    let report = audit(code);
    assert_eq!(faults(&report), ["write-lost warn add_line"]);
    let scenario = findings(&report, "write-lost")[0]["scenario"].as_str().unwrap();
    let mended = Project::sandboxed()
        .env("LOCK", "1")
        .write("mcpcheck.toml", scenario)
        .server(code)
        .check(&[])
        .json();
    assert!(
        scenario.contains("together = true") && faults(&mended).is_empty(),
        "{:?}",
        faults(&mended)
    );
}

const PAGES: &str = r#"
import os
from pathlib import Path
TEXT = {"type": "string"}

def place(name):
    path = (Path("pages") / f"{name}.md").resolve()
    if os.getenv("GUARD") and not path.is_relative_to(Path("pages").resolve()):
        raise ToolError("The name must not leave the folder")
    return path

@tool("Save a page.", ["name", "text"], True, name=TEXT, text=TEXT)
def save_page(name, text):
    place(name).write_text(text)
    return "Saved"

@tool("Read a page.", ["name"], name=TEXT)
def read_page(name=None):
    if not place(name).exists():
        raise ToolError("No page has that name")
    return place(name).read_text()
"#;

#[test]
fn a_name_must_not_lead_out_of_the_server_s_folder() {
    let run = |guard| {
        faults(
            &Project::sandboxed()
                .env("GUARD", guard)
                .write("pages/a.md", "")
                .server(PAGES)
                .check(&[])
                .json(),
        )
    };
    assert_eq!(
        (run(""), run("1")),
        (["read_page", "save_page"].map(|tool| format!("path-escape error {tool}")).into(), vec![])
    );
}

#[test]
fn tools_get_samples_and_what_other_tools_make() {
    let project = Project::sandboxed();
    let code = r#"
import csv, subprocess, zipfile
from pathlib import Path
TEXT = {"type": "string"}

def existing(path):
    if not Path(str(path)).is_absolute():
        raise ToolError("The path must be an absolute path")
    if not Path(path).exists():
        raise ToolError(f"{path} does not exist")
    return Path(path)

@tool("Create a notebook.", ["filepath"], True, filepath=TEXT)
def create_notebook(filepath):
    existing(Path(filepath).parent)
    Path(filepath).write_text("{}")
    return "Created"

@tool("Create a sheet.", ["filepath", "sheet_name"], True, filepath=TEXT, sheet_name=TEXT)
def create_sheet(filepath, sheet_name):
    try:
        sheets = json.loads(existing(filepath).read_text())
    except ValueError:
        raise ToolError("The file is not a valid notebook")
    Path(filepath).write_text(json.dumps(sheets | {sheet_name: []}))
    return "Created"

@tool("Count a sheet's rows.", ["filepath", "sheet_name"], filepath=TEXT, sheet_name=TEXT)
def count_rows(filepath, sheet_name):
    if f'"{sheet_name}"' not in existing(filepath).read_text():
        raise ToolError("sheet_name not found")
    return "It has 1 row"

@tool("Give the columns of a CSV file.", ["csv_path"], csv_path=TEXT)
def get_columns(csv_path):
    return {"columns": next(csv.reader(existing(csv_path).open()))}

@tool("Give the latest commit.", ["repo_path"], repo_path=TEXT)
def get_commit(repo_path):
    git = subprocess.run(["git", "log", "-1", "HEAD~1"], cwd=existing(repo_path), capture_output=True, text=True)
    if git.returncode:
        raise ToolError("repo_path is not a valid repository")
    return git.stdout
"#;
    let report = project.server(&format!("import json{code}")).check(&[]).json();
    assert_eq!(coverage(&report), [5, 5], "{:#?}", findings(&report, "tool-not-proven"));
    assert!(!project.path("mcpcheck-samples").exists());
}

#[test]
fn a_reader_that_is_not_marked_gets_learnt_values_and_experiments() {
    let report = audit(
        r#"
ROWS = [{"id": f"B-{n}", "title": f"Book {n}"} for n in range(9)]

@tool("List the books.", limit={"type": "integer"})
def list_books(limit=9):
    return {"books": ROWS}

@tool("Get a book.", ["book_id"], book_id={"type": "string"})
def get_book(book_id):
    for row in ROWS:
        if row["id"] == book_id:
            return row
    raise ToolError("Book not found")

for own in tools:
    del own["annotations"]
"#,
    );
    assert_eq!(
        (coverage(&report), faults(&report)),
        ([2, 2], vec!["ignored-parameter warn list_books".to_owned()])
    );
}

#[test]
fn a_scenario_that_needs_the_sandbox_never_runs_for_real() {
    let project = notes("");
    let step = "[[scenario.step]]\ntool = 'create_note'\narguments = { title = '{{samples}}', body = 'a' }\n";
    let run = project.write("mcpcheck.toml", format!("[[scenario]]\nname = 'a'\n{step}")).check(&[
        "--sandbox",
        "off",
        "--allow-listed-writes",
    ]);
    assert!(run.json()["notChecked"].to_string().contains("only in the sandbox"));
    project
        .write("mcpcheck.toml", format!("[[scenario]]\nname = 'a'\n{step}together = true"))
        .check(&[])
        .refused("`together` needs a step before it");
}

#[test]
fn init_saves_the_chains_that_worked() {
    let project = notes("");
    assert_eq!(project.run(&["init", "server.py", "--scenarios"]).code, 0);
    let config = project.read("mcpcheck.toml");
    assert!(
        config.contains("name = \"get_note works\"") && config.contains("contains = "),
        "{config}"
    );
    assert!(faults(&project.run(&["--json"]).json()).is_empty());
    assert!(
        !findings(&project.env("FAULT", "unsaved").run(&["--json"]).json(), "scenario-failed")
            .is_empty()
    );
}
