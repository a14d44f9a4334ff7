//! `mcpcheck record`, and audits that answer from its file.

use super::*;

const KEY: &str = "k7Qw2ZpL9xVb4NcR8sTd";
const SHOP: &str = r#"
@tool("List the orders. Returns their ids.")
def list_orders():
    key = os.environ["SHOP_TOKEN"]
    reply = api("GET", f"/orders?api_key={key}", None, {"Authorization": f"Bearer {key}"})
    try:
        return {"ids": [own["id"] for own in reply["orders"]]}
    except Exception as error:
        raise ToolError(f"{type(error).__name__}: {error}")

@tool("Cancel all orders. Returns the reply.", writes=True)
def cancel_orders():
    return api("DELETE", "/orders")
"#;

/// What `record` writes for the shop.
fn recording() -> String {
    let project = with_backend().env("SHOP_TOKEN", KEY);
    let record = || {
        project.server(SHOP).run(&["record", "./server.py", "--env=SHOP_TOKEN", "--env=API_URL"]);
        project.read("mcpcheck.har")
    };
    let first = record();
    let log = project.read("backend.log");
    assert!(log.contains(KEY) && !log.contains("DELETE"), "{log}");
    assert_eq!(record(), first);
    first
}

#[test]
fn a_recording_has_no_key_and_stands_in_for_a_backend_that_is_gone() {
    let file = recording();
    assert!(file.contains("A-1") && !file.contains(KEY), "{file}");
    let replay = |code: &str| {
        let project = Project::sandboxed();
        project.write("shop.har", &file).server(code);
        let settings = ["--env=SHOP_TOKEN=another-key", "--env=API_URL=http://localhost:8123"];
        project.check(&[&settings[..], &["--recording", "shop.har"]].concat()).json()
    };
    let sound = replay(SHOP);
    assert_eq!(coverage(&sound), [1, 2]);
    let unrecorded = findings(&sound, "tool-not-proven")[0];
    assert_eq!(unrecorded["related"][0], "cancel_orders");
    assert!(unrecorded["detail"].as_str().unwrap().contains("not in the recording"));
    let broken = replay(&SHOP.replace(r#"own["id"]"#, r#"own["number"]"#));
    assert!(
        faults(&broken).iter().any(|own| own.ends_with("error list_orders")),
        "{:?}",
        faults(&broken)
    );
}

#[test]
fn another_s_file_is_not_replaced() {
    let project = with_backend();
    project.write("mcpcheck.har", "Notes").server(SHOP);
    project.run(&["record", "./server.py"]).refused("is not a recording of mcpcheck's");
    assert_eq!(project.read("mcpcheck.har"), "Notes");
}
