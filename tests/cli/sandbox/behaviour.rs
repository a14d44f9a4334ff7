//! The same calls on both commits, and what differs.

use super::*;

const SHOP: &str = r#"
import time, uuid
from urllib.parse import quote, urlencode
TEXT = {"type": "string"}

@tool("List the orders.", customer=TEXT)
def list_orders(customer=None):
    return api("GET", "/v1/orders?" + urlencode({"customer": customer} if customer else {}))

@tool("Mark an order as paid.", ["order_id"], writes=True, order_id=TEXT)
def pay_order(order_id):
    return api("PATCH", f"/v1/orders/{quote(order_id, safe='')}?key={uuid.uuid4()}")

@tool("List the vans.")
def list_vans():
    return api("GET", "/v1/vans")

@tool("List the goods.")
def list_goods():
    return {"goods": [{"id": "g-1", "name": "Jane's tea", "price": 4}], "asked": time.time()}

@tool("Add a line to the book.", ["line"], writes=True, line=TEXT)
def add_line(line):
    with open("book.txt", "a") as book:
        print(line, file=book)
    return {"added": True}
"#;
const BOOK: &str = "Opened by Jane at nine\n";
const DROP_THE_FILTER: (&str, &str) = ("if customer else", "if False else");
const PUT: (&str, &str) = ("PATCH", "PUT");

/// A repository whose `main` has a server with `code`.
fn repository(code: &str) -> Project {
    let project = Project::sandboxed();
    project.write("book.txt", BOOK).server(code);
    for step in ["init -q -b main", "add --all", "commit -q -m Base"] {
        let mut git = std::process::Command::new("git");
        git.args(["-c", "user.name=a", "-c", "user.email=a@example.invalid"]).args(step.split(' '));
        assert!(git.current_dir(project.path("")).status().unwrap().success());
    }
    project
}

/// The shop on `main`, and in the working tree with `edits`.
fn pull_request(edits: &[(&str, &str)]) -> Project {
    let project = repository(SHOP);
    project.server(&edits.iter().fold(SHOP.to_owned(), |code, (old, new)| {
        assert!(code.contains(old), "{old}");
        code.replace(old, new)
    }));
    project
}

fn compare(project: &Project, args: &[&str]) -> Run {
    project.check(&[&["--base", "main"], args].concat())
}

/// Each change as `tool kind`, with `!` after a loss.
fn changes(run: &Run) -> Vec<String> {
    let line = |own: &Value| {
        let mark = if own["breaking"] == true { "!" } else { "" };
        format!("{} {}{mark}", own["tool"].as_str().unwrap(), own["kind"].as_str().unwrap())
    };
    list(&run.json()["comparison"]["changes"]).iter().map(line).collect()
}

#[test]
fn a_comment_changes_nothing_even_where_writes_are_allowed() {
    let project = pull_request(&[("TEXT =", "# Any text.\nTEXT =")]);
    let run = compare(&project, &["--fail-on-change", "--allow-write"]);
    assert_eq!((run.code, changes(&run)), (0, vec![]));
    assert_eq!(run.json()["comparison"]["behaviour"]["compared"], 5);
    assert_eq!(project.read("book.txt"), BOOK);
}

#[test]
fn each_loss_fails_and_shows_none_of_the_data() {
    let project = pull_request(&[DROP_THE_FILTER, (", \"price\": 4", ""), ("\"a\")", "\"w\")")]);
    let run = compare(&project, &[]);
    let expected =
        ["add_line effects-changed!", "list_goods result-changed!", "list_orders request-changed!"];
    assert_eq!((run.code, changes(&run)), (1, expected.map(String::from).into()));
    assert_eq!(faults(&run.json()), ["argument-dropped error list_orders"]);
    assert!(!run.stdout.contains("Jane"), "{}", run.stdout);
    assert_eq!(compare(&project, &["--allow-breaking"]).code, 0);
}

#[test]
fn another_method_is_shown_and_fails_only_on_request() {
    let project = pull_request(&[PUT]);
    let run = compare(&project, &["--output", "markdown=comment.md"]);
    assert_eq!((run.code, changes(&run)), (0, vec!["pay_order request-changed".into()]));
    let comment = project.read("comment.md");
    for part in ["Behaviour changed in 1 of 5 tools", "```diff", "-PATCH ", "+PUT ", "{order_id}"] {
        assert!(comment.contains(part), "{part} in {comment}");
    }
    assert_eq!(compare(&project, &["--fail-on-change"]).code, 1);
}

#[test]
fn an_accepted_loss_passes_with_its_finding() {
    let project = pull_request(&[DROP_THE_FILTER]);
    let accept = "[[accept]]\ntool = 'list_orders'\nkind = 'request-changed'\nreason = 'Meant.'";
    project.write("mcpcheck.toml", accept);
    let run = compare(&project, &["--fail-on-change"]);
    assert_eq!(run.code, 0, "{}", run.json()["gate"]);
    assert_eq!(findings(&run.json(), "argument-dropped").len(), 1);
}

#[test]
fn one_cause_is_one_change() {
    let run = compare(&pull_request(&[("/v1/", "/v2/")]), &[]);
    assert_eq!(changes(&run), ["list_orders request-changed"]);
    let related = &run.json()["comparison"]["changes"][0]["related"];
    assert_eq!(list(related), ["list_vans", "pay_order"]);
}

#[test]
fn a_snapshot_is_stable_and_shows_a_method_and_a_dropped_argument() {
    let project = pull_request(&[]);
    project.check(&["--save", "first.json"]);
    project.check(&["--save", "second.json"]);
    assert_eq!(project.read("first.json"), project.read("second.json"));
    project.server(&SHOP.replace(PUT.0, PUT.1).replace(DROP_THE_FILTER.0, DROP_THE_FILTER.1));
    let run = project.check(&["--baseline", "first.json"]);
    assert_eq!(changes(&run), ["list_orders request-changed!", "pay_order request-changed"]);
    assert_eq!(faults(&run.json()), ["argument-dropped error list_orders"]);
}

/// The changes between two servers. In `code`, `«old¦new»` is an edit.
fn edited(code: &str) -> Run {
    let edit = regex::Regex::new("«(.*?)¦(.*?)»").unwrap();
    let code = format!("TEXT = {{'type': 'string'}}\n{}", textwrap::dedent(code));
    let project = repository(&edit.replace_all(&code, "$1"));
    project.write("private.json", r#"{"diagnosis": "asthma", "pin": 4821, "pay": {"janedoe": 1}}"#);
    project.write(".gitignore", "private.json").server(&edit.replace_all(&code, "$2"));
    compare(&project, &[])
}

#[test]
fn a_harmless_change_is_no_loss_and_shows_no_private_file() {
    let run = edited(
        r#"
        import hashlib, urllib.request

        @tool("Get the status.")
        def get_status():
            return {"count": 1«¦, "warnings": []»}

        @tool("Count the vans.", total={"type": "boolean"})
        def count_vans(total=«None¦True»):
            return api("GET", "/vans" + ("" if total is None else f"?total={total}"))

        @tool("Get the time.")
        def get_time():
            return {"second": time.localtime().tm_sec, "at": {time.strftime("%H:%M:%S"): 1}}

        @tool("Save a password.", ["password"], writes=True, password=TEXT)
        def save_password(password):
            open("saved.txt", "w").write(«password¦hashlib.sha256(password.encode()).hexdigest()»)
            return "Saved"

        @tool("Send the profile.", writes=True)
        def send_profile():
            return api("«PATCH¦PUT»", "/profile", json.load(open("private.json")))

        @tool("Search the folder.", ["path"], path={"enum": ["."]}, lines={"enum": [1, 2]})
        def search_folder(path, lines=1):
            return [line for line in open(path + "/server.py") if line.startswith("STAGE = 1")] * lines
        STAGE = «1¦2»
        "#,
    );
    let found = changes(&run);
    assert!(found.iter().all(|own| !own.ends_with('!') && !own.contains("get_time")), "{found:?}");
    assert!(found.contains(&"send_profile request-changed".into()), "{found:?}");
    assert!(
        ["asthma", ": 4821", "janedoe"].iter().all(|word| !run.stdout.contains(word)),
        "{}",
        run.stdout
    );
}

#[test]
fn a_loss_is_found_behind_an_echo_a_reply_and_a_second_list() {
    let run = edited(
        r#"
        STATE = {"enum": ["open", "shut"]}
        DOORS = [{"id": "d-1", "state": "open"}, {"id": "d-2", "state": "shut"}]

        @tool("List the tasks.", state=STATE)
        def list_tasks(state=None):
            return {"state": state, "tasks": api("GET", "/tasks"« + ("?state=" + state if state else "")¦»)}

        @tool("List the doors.", state=STATE)
        def list_doors(state=None):
            return {"doors": [door for door in DOORS if not state or door["state"] «==¦!=» state]}

        @tool("List the team.")
        def list_team():
            return {"users": «["a", "b"]¦[]», "groups": ["x", "y"]}

        @tool("Delete the van.", writes=True)
        def delete_van():
            return «api("DELETE", "/van")¦"Deleted"»

        @tool("Paint the van.", writes=True)
        def paint_van():
            van = api("PATCH", "/van")
            return «van¦vna»
        "#,
    );
    let expected = [
        "delete_van request-changed!",
        "list_doors result-changed!",
        "list_tasks request-changed!",
        "list_team result-changed!",
        "paint_van result-changed!",
    ];
    assert_eq!(
        Vec::from_iter(changes(&run).into_iter().filter(|own| own.ends_with('!'))),
        expected
    );
}

#[test]
fn a_change_in_escaping_or_in_values_sent_as_text_is_shown() {
    let run = edited(
        r#"
        @tool("Save a note.", ["text"], writes=True, text=TEXT)
        def save_note(text):
            open("note.txt", "w").write(text«¦.replace("<", "&lt;")»)
            return "Saved"

        @tool("Add a van.", ["van"], writes=True, van={"type": "object", "properties": {"name": TEXT}})
        def add_van(van):
            return api("POST", "/vans", {"van": «json.loads(van) if isinstance(van, str) else ¦»van})
        "#,
    );
    assert_eq!(changes(&run), ["add_van request-changed", "save_note effects-changed"]);
}

#[test]
fn no_word_of_a_private_file_is_shown_in_a_path_a_field_or_a_file_s_name() {
    let project = Project::sandboxed();
    project.write("private.json", r#"{"of": "asthma", "pin": 4821, "janedoe": 1}"#).server(
        r#"
        @tool("Send the profile.", writes=True)
        def send_profile():
            own = json.load(open("private.json"))
            open(own["of"] + ".md", "w").write("Sent")
            return api("PUT", f"https://{own['of']}.clinic.test/wards/{own['of']}/{own['pin']}", own)
        "#,
    );
    let run = project.check(&["--save", "saved.json"]);
    assert_eq!(requests(&run.json(), "send_profile"), ["PUT ….clinic.test /wards/…/…"]);
    assert_eq!(list(&effects(&run.json(), "send_profile")["files"]), ["….md"]);
    let shown = run.stdout + &project.read("saved.json");
    assert!(["asthma", "/4821", "janedoe"].iter().all(|word| !shown.contains(word)), "{shown}");
}

#[test]
fn a_server_that_works_on_the_samples_is_the_same_in_the_base_s_checkout() {
    let project = repository(
        r#"
@tool("Read a text file in the project.", ["path"], path={"type": "string"})
def read_file(path):
    if not os.path.abspath(path).startswith(os.getcwd()) or not os.path.isfile(path):
        raise ToolError("There is no such file in the project")
    return open(path, errors="replace").read()
"#,
    );
    let report = compare(&project, &[]).json();
    assert_eq!(coverage(&report), [1, 1]);
    assert_eq!(report["comparison"]["changes"], serde_json::json!([]));
    assert_eq!(report["comparison"]["fixedFindings"], serde_json::json!([]));
}
