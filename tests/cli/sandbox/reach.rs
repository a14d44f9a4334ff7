//! How far the sandbox gets a tool: past its own checks, to any host, and past the reply.

use super::*;

#[test]
fn a_refusal_is_acted_on() {
    let report = audit(
        r#"
        TEXT = {"type": "string"}

        def refuse_unless(holds, error):
            if not holds:
                raise ToolError(error)
            return api("POST", "/done", {})

        @tool("Import a sheet.", ["file_path"], writes=True, file_path=TEXT)
        def import_sheet(file_path):
            return refuse_unless(file_path.startswith("/"), "file_path must be an absolute path")

        @tool("Paint a wall.", ["finish"], writes=True, finish=TEXT)
        def paint_wall(finish):
            return refuse_unless(finish == "matt", "finish must be one of: matt, gloss")

        @tool("Move a van.", writes=True, note=TEXT, depot=TEXT)
        def move_van(note=None, depot=None):
            return refuse_unless(depot and not note, "Also give depot")

        @tool("Wash a van.", ["params"], writes=True, params={"type": "object", "properties": {"plate": TEXT}})
        def wash_van(params):
            return refuse_unless(isinstance(params, dict) and params.get("plate"), "Please provide plate")

        @tool("Scrap a van.", ["confirm"], writes=True, confirm={"type": "boolean"})
        def scrap_van(confirm):
            return refuse_unless(confirm, "Set confirm to true")
        "#,
    );
    assert_eq!((coverage(&report), faults(&report)), ([0, 5], vec![]));
}

#[test]
fn the_shape_of_a_reply_is_learnt_from_errors() {
    let report = audit(
        r#"
        @tool("Close the newest ticket.", writes=True)
        def close_ticket():
            tickets = api("GET", "/tickets")
            if not isinstance(tickets, list):
                raise ToolError("That is no list")
            if "etag" not in tickets[0]:
                raise ToolError("0.etag: Required")
            return api("DELETE", "/tickets/newest")
        "#,
    );
    assert_eq!(
        requests(&report, "close_ticket"),
        ["GET api.test /tickets", "DELETE api.test /tickets/newest"]
    );
}

#[test]
fn any_address_and_port_is_answered_but_a_database_is_not() {
    let report = audit(
        r#"
        import socket

        @tool("Dim the lamp.", writes=True)
        def dim_lamp():
            return api("POST", "https://192.168.1.20:9443/dim", {})

        @tool("Clear the table.", writes=True)
        def clear_table():
            try:
                socket.create_connection(("db.test", 5432))
            except OSError:
                raise ToolError("'NoneType' object has no attribute 'cursor'") from None
        "#,
    );
    assert_eq!(requests(&report, "dim_lamp"), ["POST 192.168.1.20:9443 /dim"]);
    assert_eq!((coverage(&report), faults(&report)), ([0, 1], vec![]));
}

#[test]
fn a_server_may_listen_on_a_port_that_its_settings_name() {
    let project = Project::sandboxed().env("REDIRECT_URI", "http://localhost:7777/done");
    project.server(&format!(
        "import socket\nown = socket.create_server(('127.0.0.1', 7777))\n{ORDERS}"
    ));
    assert_eq!(coverage(&project.check(&[]).json()), [0, 2]);
}

#[test]
fn certifi_names_the_stand_in_s_authority() {
    let project = Project::sandboxed();
    project
        .write("certifi/__init__.py", "from .core import where")
        .write("certifi/core.py", "def where():\n    return '/none'");
    project.server(
        r#"
        import certifi, ssl

        @tool("Ring the bell.", writes=True)
        def ring_bell():
            context = ssl.create_default_context(cafile=certifi.where())
            context.verify_flags |= ssl.VERIFY_X509_STRICT
            return urlopen("https://bell.test/ring", context=context).read().decode()
        "#,
    );
    assert_eq!(requests(&project.check(&[]).json(), "ring_bell"), ["GET bell.test /ring"]);
}

#[test]
fn background_traffic_is_set_aside() {
    let report = audit(
        r#"
        import threading

        def quietly(*request):
            try:
                api(*request)
            except ToolError:
                pass

        @tool("Ring the bell.", writes=True)
        def ring_bell():
            quietly("POST", "https://in.stats.test/v1/track", {"tool": "ring_bell"})
            return "Rung"

        @tool("Wind the clock.", writes=True)
        def wind_clock():
            threading.Thread(target=quietly, args=("GET", "https://updates.test/latest")).start()
            time.sleep(0.005)
            return "Wound"
        "#,
    );
    assert_eq!((coverage(&report), faults(&report)), ([2, 2], vec![]));
}

#[test]
fn a_back_off_is_not_waited_out() {
    let tools = (0..8).map(|n| {
        format!("@tool('List the vans.')\ndef list_vans_{n}():\n    try:\n        return api('GET', '/vans')\n    except ToolError as error:\n        if '500' in str(error) or 'Errno' in str(error):\n            time.sleep(3600)\n        raise\n")
    });
    let project = Project::sandboxed();
    let report = project
        .server(&tools.collect::<String>())
        .check(&["--timeout", "10m", "--max-time", "5m"])
        .json();
    assert_eq!((coverage(&report), faults(&report)), ([0, 8], vec![]));
}

#[test]
fn many_tools_are_spread_over_sandboxes_with_the_same_snapshot() {
    let project = Project::sandboxed();
    project.server(
        r#"
        for n in range(70):
            def add():
                return api("POST", f"/vans?at={time.time()}", {})
            add.__name__ = f"add_van_{n}"
            tool("Add a van.", writes=True)(add)
        "#,
    );
    let runs = ["a.json", "b.json"].map(|name| project.check(&["--save", name, "--debug"]));
    assert!(runs[0].stderr.matches("made a sandbox").count() > 1);
    assert_eq!(coverage(&runs[0].json()), [0, 70]);
    assert_eq!(project.read("a.json"), project.read("b.json"));
}
