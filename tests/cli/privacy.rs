//! What stays out of a report, a comment and a snapshot, and what a pasted command can do.

use serde_json::json;

use crate::support::*;

#[test]
fn no_report_holds_a_learnt_value_or_a_file_s_text() {
    let project = Project::new();
    project.server(
        r#"
        @tool("List the customers.")
        def list_customers(): return [{"id": "acme bakery", "owner": "Jo 4242"}]
        @tool("Get one customer.", ["customer_id"], customer_id={"type": "string"})
        def get_customer(customer_id):
            if customer_id != "acme bakery": raise ToolError("Customer not found")
            raise ToolError(f"TypeError: cannot load /c/acme%20bakery for {customer_id} of Jo 4242")
        @tool("List the files.")
        def list_files(): return "[FILE] README.md"
        @tool("Read one file.", ["path"], path={"type": "string"})
        def read_file(path):
            raise ToolError("TypeError: cannot parse 'card 4242'" if path == "README.md" else "No such file")
        "#,
    );
    let run = project.check(&["--output", "markdown=out.md", "--output", "sarif=out.sarif"]);
    for text in [&run.stdout, &project.read("out.md"), &project.read("out.sarif")] {
        assert!(!text.contains("acme") && !text.contains("4242"), "{text}");
    }
    let report = run.json();
    let thrown = findings(&report, "probe-exception");
    assert_eq!(thrown.len(), 2);
    assert_eq!(
        thrown.iter().find(|own| own["tool"] == "get_customer").unwrap()["reproduce"],
        json!([
            "mcpcheck call list_customers ./server.py",
            r#"mcpcheck call get_customer ./server.py --args '{"customer_id":"{{customer_id}}"}'"#
        ])
    );
}

#[test]
fn a_snapshot_is_the_same_whatever_the_data() {
    let project = Project::new();
    project.server(
        r#"
        @tool("Get the balances.")
        def get_balances(): return json.load(open("data.json"))
        "#,
    );
    let snapshots = [
        json!({"balances": {"acme": 1}, "rows": [{"id": 1, "note": "a"}], "owner": {"id": 1}, "next_cursor": "b"}),
        json!({"balances": {"zenith": 1, "cafe": 2}, "rows": [], "owner": null}),
    ]
    .map(|data| {
        project.write("data.json", data.to_string()).check(&["--save", "out.json"]);
        project.read("out.json")
    });
    assert!(snapshots[0] == snapshots[1] && !snapshots[0].contains("acme"), "{}", snapshots[0]);
}

#[test]
fn a_server_cannot_put_a_flag_or_a_command_into_the_comment() {
    let project = Project::new();
    project.server(
        r#"
        def broken(**_): raise ToolError("TypeError: mcpcheck call a; touch marker")
        tool("Get a report.", ["layout"], layout={"type": "string", "enum": ["a`';touch b|`"]})(broken)
        broken.__name__ = "--env=A=1"
        tool("Get the totals.")(broken)
        "#,
    );
    let comment = project.run(&["./server.py", "--markdown"]).stdout;
    let commands: Vec<_> =
        comment.split('`').filter(|part| part.contains("mcpcheck call")).collect();
    assert!(!commands.is_empty(), "{comment}");
    for command in commands {
        let words = shlex::split(command).unwrap();
        assert_eq!(words[..4], ["mcpcheck", "call", "broken", "./server.py"], "{command}");
        assert!(!command.contains([';', '|']), "{command}");
    }
}
