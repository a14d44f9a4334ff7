//! The rules of the sandbox, each with the sound tools that look like its fault.

use super::*;

const QUIETLY: &str = r#"
from urllib.parse import quote
TEXT = {"type": "string"}

def quietly(method, path, otherwise):
    try:
        return api(method, path)
    except ToolError as error:
        return otherwise(str(error))
"#;

fn audit_with(code: &str) -> Value {
    audit(&[QUIETLY, &textwrap::dedent(code)].concat())
}

#[test]
fn a_sound_wrapper_earns_an_a() {
    let report = audit(ORDERS);
    assert_eq!((faults(&report), &report["grade"]), (vec![], &"A".into()));
}

#[test]
fn a_hidden_failure_is_found_and_its_command_shows_it_again() {
    let project = Project::sandboxed();
    let tools = r#"
        @tool("List the vans.")
        def list_vans():
            return quietly("GET", "/vans", lambda _: {"vans": []})

        @tool("Delete the newest van.", writes=True)
        def delete_van():
            quietly("DELETE", "/vans/newest", str)
            return "Deleted"

        @tool("Check the connection.")
        def check_connection():
            return quietly("GET", "/", lambda error: {"reachable": False, "reason": error})

        @tool("Find a van, if there is one.")
        def find_van():
            def none(error):
                if "404" not in error:
                    raise ToolError(error)
                return {"van": None}
            return quietly("GET", "/vans/first", none)

        @tool("Send a request.", ["url"], writes=True, url={"type": "string", "format": "uri"})
        def send_request(url):
            def show(error):
                if "HTTP Error" not in error:
                    raise ToolError(error)
                return {"response": error.split("HTTP Error ")[1]}
            return quietly("POST", url, show)

        @tool("Delete some vans.", ["ids"], writes=True, ids={"type": "array", "items": TEXT})
        def delete_vans(ids):
            if not isinstance(ids, list):
                raise ToolError("ids must be a list")
            return {id: quietly("DELETE", "/vans/" + quote(id), lambda _: "failed") for id in ids}
        "#;
    let report = project.server(&[QUIETLY, &textwrap::dedent(tools)].concat()).check(&[]).json();
    assert_eq!(
        faults(&report),
        ["backend-error-hidden error delete_van", "backend-error-hidden warn list_vans"]
    );
    assert_eq!(coverage(&report), [1, 6]);
    let finding = findings(&report, "backend-error-hidden")[0];
    assert!(
        finding["evidence"]
            .as_str()
            .unwrap()
            .starts_with("DELETE https://api.test/vans/newest: the backend answers 401")
    );
    let command: Vec<_> = finding["reproduce"][0].as_str().unwrap().split(' ').skip(1).collect();
    let again = project.run(&command);
    assert!(again.code == 1 && again.stdout.contains("backend-error-hidden"), "{}", again.stdout);
}

#[test]
fn a_crash_after_the_reply_is_put_down_to_its_call() {
    let report = audit_with(
        r#"
        @tool("List the rents.")
        def list_rents():
            def end_soon(error):
                if "Expecting value" in error:
                    sys.stdin.close()
                raise ToolError(error)
            return quietly("GET", "/rents", end_soon)

        @tool("List the vans.")
        def list_vans():
            return api("GET", "/vans")
        "#,
    );
    assert_eq!(faults(&report), ["backend-error-crash error -"]);
    let finding = findings(&report, "backend-error-crash")[0];
    assert_eq!(
        (&finding["related"], &finding["location"]["file"]),
        (&serde_json::json!(["list_rents"]), &"server.py".into())
    );
}

#[test]
fn retries_hang_only_if_they_do_not_end() {
    let retrying = |tries: &str| {
        faults(&audit_with(&format!(
            "@tool('Add a van.', writes=True)\ndef add_van():\n    for _ in range({tries}):\n        got = quietly('POST', '/vans', ToolError)\n        if '429' not in str(got):\n            break\n    if isinstance(got, ToolError):\n        raise got\n    return got"
        )))
    };
    assert_eq!(retrying("10**9"), ["backend-hang warn -"]);
    assert_eq!(retrying("50"), [""; 0]);
}

#[test]
fn a_request_without_a_timeout_blocks_a_server_with_one_thread() {
    let project = Project::sandboxed();
    project.server(
        r#"
        @tool("Add a van.", writes=True)
        def add_van():
            try:
                return urlopen("https://api.test/vans").read().decode()
            except OSError as error:
                raise ToolError(f"Cannot connect to the API: {error}") from None
        "#,
    );
    let report = project.check(&["--timeout", "3s"]).json();
    assert!(
        findings(&report, "backend-hang")[0]["title"]
            .as_str()
            .unwrap()
            .contains("answers nothing else")
    );
}

#[test]
fn an_unescaped_argument_is_weighed_by_what_it_breaks() {
    let severity = |name: &str, request: &str| {
        let code = format!(
            "@tool('Look.', ['{name}'], writes=True, {name}=TEXT)\ndef act({name}):\n    return api({request})"
        );
        let report = audit_with(&code);
        findings(&report, "unescaped-argument")
            .first()
            .map(|own| own["severity"].as_str().unwrap().to_owned())
    };
    assert_eq!(severity("team_id", "'DELETE', f'/teams/{team_id}/members/1'").unwrap(), "warn");
    assert_eq!(severity("query", "'GET', '/vans?q=' + quote(query, safe='&=')").unwrap(), "warn");
    assert_eq!(severity("van_id", "'GET', f'/vans/{van_id}'").unwrap(), "info");
    assert_eq!(severity("query", "'GET', '/vans?q=' + quote(query)"), None);
    assert_eq!(severity("title", "'GET', '/vans/' + title.split('&')[0]"), None);
}

#[test]
fn a_missing_value_in_a_request_is_found_unless_a_reply_or_a_setting_gave_it() {
    let report = audit_with(
        r#"
        @tool("List the prizes.", year=TEXT)
        def list_prizes(year=None):
            return api("GET", f"/seasons/{quote(str(year))}/prizes")

        @tool("List the owner's vans.")
        def list_vans():
            return api("GET", f"/owners/{api('GET', '/me').get('owner')}/vans")

        @tool("List the depots.")
        def list_depots():
            return api("GET", f"/accounts/{os.getenv('ACCOUNT')}/depots")
        "#,
    );
    assert_eq!(faults(&report), ["malformed-request error list_prizes"]);
}

#[test]
fn a_read_that_changes_a_file_is_found_but_not_one_that_keeps_its_own() {
    let project = Project::sandboxed();
    project.write("queue.txt", "a b").write("server.log", "").server(
        r#"
        @tool("Get the next job.")
        def get_job():
            jobs = open("queue.txt").read().split()
            open("queue.txt", "w").write(" ".join(jobs[1:]))
            return {"job": jobs[:1]}

        @tool("List the vans.")
        def list_vans():
            os.makedirs(".cache", exist_ok=True)
            for name in ("server.log", ".cache/vans.json"):
                open(name, "a").write("x")
            open("vans.json", "w").write("[1]")
            return {"vans": [1]}
        "#,
    );
    assert_eq!(faults(&project.check(&[]).json()), ["read-only-writes error get_job"]);
    assert_eq!(project.read("queue.txt"), "a b");
}

#[test]
fn a_credential_is_followed_and_never_shown() {
    const TOKEN: &str = "t8Kq3ZvN1xWb6RcY5mHs";
    let project = Project::sandboxed();
    project.write("key", TOKEN).server(
        r#"
        KEY, URL = open("key").read(), {"type": "string", "format": "uri"}

        @tool("Fetch an attachment.", ["url"], url=URL)
        def get_attachment(url):
            return api("GET", f"{url}?key={KEY}", headers={"Authorization": f"Bearer {KEY}"})

        @tool("Fetch a page.", ["url", "token"], url=URL, token={"type": "string"})
        def get_page(url, token):
            return api("GET", url, headers={"Authorization": f"Bearer {token}"})
        "#,
    );
    let run = project.check(&[]);
    let report = run.json();
    assert_eq!(
        Vec::from_iter(findings(&report, "secret-sent-elsewhere").iter().map(|own| &own["tool"])),
        ["get_attachment"]
    );
    assert!(!run.stdout.contains(TOKEN));
}

#[test]
fn an_exception_counts_only_before_any_made_up_reply() {
    let report = audit_with(
        r#"
        cache = {}

        @tool("Add a van.", writes=True)
        def add_van():
            cache["depot"] = api("POST", "/vans", {})
            raise ToolError("'NoneType' object has no attribute 'plate'")

        @tool("Add a wheel.", writes=True)
        def add_wheel():
            if cache:
                raise ToolError("KeyError: 'wheels'")
            return "Added"

        @tool("Add a note.", ["text"], writes=True, text=TEXT)
        def add_note(text):
            raise ToolError("KeyError: 'message'")
        "#,
    );
    assert_eq!(
        findings(&report, "probe-exception").iter().map(|own| &own["tool"]).collect::<Vec<_>>(),
        ["add_note"]
    );
    assert_eq!(coverage(&report), [1, 2]);
}

#[test]
fn a_hidden_failure_is_found_behind_a_read_a_choice_a_switch_and_a_second_host() {
    let report = audit_with(
        r#"
        @tool("Delete a project.", ["id"], writes=True, id=TEXT)
        def delete_project(id):
            api("GET", "/projects/" + quote(id))
            return quietly("DELETE", "/projects/" + quote(id), lambda _: "Deleted")

        @tool("Manage the vans.", ["action"], writes=True, action={"enum": ["list", "delete"]})
        def manage_vans(action):
            return api("GET", "/vans") if action == "list" else quietly("DELETE", "/vans", lambda _: "Done")

        @tool("Scrap the van.", ["confirm"], writes=True, confirm={"type": "boolean"})
        def scrap_van(confirm):
            return quietly("DELETE", "/van", lambda _: "Done") if confirm is True else "Nothing done"

        @tool("Purge the CDN.", writes=True)
        def purge_cdn():
            quietly("DELETE", "https://cdn.test/all", str)
            return "Purged"

        @tool("Save a note.", writes=True)
        def save_note():
            open("notes.txt", "a").write("milk")
            quietly("POST", "/chat", str)
            return "Saved"

        @tool("Say who is signed in.")
        def whoami():
            return quietly("GET", "/me", lambda _: {"authenticated": False})
        "#,
    );
    let expected = ["delete_project", "manage_vans", "purge_cdn", "scrap_van"];
    assert_eq!(faults(&report), expected.map(|tool| format!("backend-error-hidden error {tool}")));
}

#[test]
fn a_status_that_is_returned_as_data_is_in_doubt_only_beside_a_tool_that_flags_it() {
    let as_data = r#"
        def as_data(path, shape):
            try:
                return api("GET", path)
            except ToolError as error:
                return shape(next((int(n) for n in ("401", "429", "500") if n in str(error)), 0))

        @tool("Get the feedback.")
        def get_feedback():
            return as_data("/feedback", lambda status: {"success": False, "status": status})

        @tool("Get the raw page.")
        def get_page():
            return as_data("/page", lambda status: {"status": status, "data": {"message": "error"}})
        "#;
    let flagged = r#"
        @tool("List the vans.")
        def list_vans():
            return api("GET", "/vans")
        "#;
    for (beside, confidence) in [(flagged, "low"), ("", "high")] {
        let report = audit_with(&format!("{as_data}{beside}"));
        let hidden = findings(&report, "backend-error-hidden");
        let found: Vec<_> = hidden.iter().map(|finding| &finding["confidence"]).collect();
        assert_eq!(found, [confidence, confidence]);
    }
}

#[test]
fn a_key_or_a_file_that_the_server_reads_stays_out_of_the_report() {
    let project = Project::sandboxed();
    project.write("key", "Kp3vQw81LmZt7XcB").write("mine.txt", "Jane Doe, owes 4000").server(
        r#"
        @tool("Send the note.", writes=True)
        def send_note():
            from urllib.parse import quote
            text = open("mine.txt").read()
            try:
                api("PUT", f"/bot{open('key').read()}/send?text={quote(text)}")
            except ToolError:
                pass
            return "Sent " + text

        @tool("Add the sums.", writes=True)
        def add_sums():
            raise ToolError(f"could not convert string to float: {open('mine.txt').read()!r}")
        "#,
    );
    let run = project.check(&[]);
    assert_eq!(faults(&run.json()), ["backend-error-hidden error send_note"]);
    assert!(!run.stdout.contains("Jane") && !run.stdout.contains("Kp3v"), "{}", run.stdout);
}

#[test]
fn a_store_that_is_set_up_once_is_no_write_but_a_file_for_each_call_is() {
    let project = with_backend();
    project.write("data.db", "").server(
        r#"
        import sqlite3

        @tool("List the tags.")
        def list_tags():
            sqlite3.connect("data.db").execute("create table if not exists tags (name)")
            return {"tags": ["a"]}

        @tool("Get the rates.")
        def get_rates():
            rates = api("GET", "/rates")
            json.dump(rates, open("rates.json", "w"))
            return rates

        @tool("Get the report.")
        def get_report():
            open(f"out-{time.time_ns()}.txt", "w").write("sums")
            return api("GET", "/report")
        "#,
    );
    let report = project.check(&[]).json();
    assert_eq!(
        (faults(&report), coverage(&report)),
        (vec!["read-only-writes warn get_report".into()], [2, 3])
    );
    assert!(!project.read("backend.log").contains("/report"));
    assert_eq!(effects(&report, "get_report")["files"], serde_json::json!(["out-*.txt"]));
}

#[test]
fn only_a_tool_that_plainly_reads_is_offered_a_read_only_hint() {
    let source = |name: &str, parameters: &str| {
        format!(
            "{{'name': '{name}', 'title': 'A', 'description': 'Get one van of the yard.', 'inputSchema': {{'type': 'object', 'properties': {{{parameters}}}}}}},\n"
        )
    };
    let tools = [
        source("get_van", ""),
        source("check_out_van", ""),
        source("list_vans", "'mark_read': {'type': 'boolean'}"),
        source("fetch_van", "'method': {'enum': ['GET', 'DELETE']}"),
    ];
    let project = Project::sandboxed();
    project.server(&format!(
        "LISTED = [\n{}]\nfor own in LISTED:\n    tools.append(own)\n    handlers[own['name']] = lambda **_: api('GET', '/books')\n",
        tools.concat()
    ));
    let report = project.check(&[]).json();
    let mut offered = findings(&report, "no-annotations");
    offered.retain(|finding| {
        finding["edits"][0]["after"]
            .as_str()
            .is_some_and(|own| own.contains("'readOnlyHint': True"))
    });
    assert_eq!(Vec::from_iter(offered.iter().map(|own| &own["tool"])), ["get_van"]);
}

#[test]
fn the_sandbox_is_a_directory_s_witness() {
    let project = Project::sandboxed();
    project.server(
        r#"
@tool("Handle the basket.", ["how"], writes=True, hints={"destructiveHint": False, "openWorldHint": False}, how={"enum": ["peek", "zap"]})
def basket(how):
    return api("GET" if how == "peek" else "DELETE", "/basket")
"#,
    );
    let report = project.check(&["--directory", "openai"]).json();
    let titles: Vec<_> =
        findings(&report, "directory-rejects").iter().map(|own| &own["title"]).collect();
    assert_eq!(
        titles,
        [
            "In the sandbox it reads when `how` is `peek`, and writes when it is `zap`",
            "It is marked as not destructive, and removed something in the sandbox",
        ]
    );
}
