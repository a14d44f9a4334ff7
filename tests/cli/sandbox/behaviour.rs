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

/// A repository whose `main` has the shop, and whose working tree has it with `edits`.
fn pull_request(edits: &[(&str, &str)]) -> Project {
    let project = Project::sandboxed();
    project.write("book.txt", BOOK).server(SHOP);
    for step in ["init -q -b main", "add --all", "commit -q -m Base"] {
        let mut git = std::process::Command::new("git");
        git.args(["-c", "user.name=a", "-c", "user.email=a@example.invalid"]).args(step.split(' '));
        assert!(git.current_dir(project.path("")).status().unwrap().success());
    }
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
