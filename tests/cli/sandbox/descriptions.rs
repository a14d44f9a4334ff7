//! `--openapi`: replies from a description, and requests held to it.

use super::*;

const DESCRIPTION: &str = r##"
openapi: 3.1.0
servers: [{url: "https://api.test"}]
paths:
  /orders:
    get:
      responses:
        200:
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Order"}}
    post:
      requestBody:
        content:
          application/json:
            schema: {type: object, required: [note], properties: {note: {type: string}}}
      responses:
        201: {content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}
  /basket:
    delete: {responses: {204: {description: Emptied}}}
components:
  schemas:
    Order:
      type: object
      required: [id, note]
      properties:
        id: {type: string}
        note: {type: [string, "null"]}
        tags: {type: array, items: {type: string}}
"##;
const SHOP: &str = r#"
@tool("List the orders. Returns their notes and tags.")
def list_orders():
    orders = api("GET", "/orders")
    try:
        return {"orders": [[(own["note"] or "").strip(), own.get("tags")] for own in orders]}
    except Exception as error:
        raise ToolError(f"{type(error).__name__}: {error}")

@tool("Place an order. Returns it.", ["note"], writes=True, note={"type": "string"})
def create_order(note):
    return api("POST", "/orders", {"note": note}, {"Content-Type": "application/json"})
"#;

/// The shop with `old` replaced by `new`.
fn described(old: &str, new: &str) -> Value {
    assert!(SHOP.contains(old), "{old}");
    let project = Project::sandboxed();
    project.write("api.yaml", DESCRIPTION).server(&SHOP.replace(old, new));
    project.check(&["--openapi", "api.yaml"]).json()
}

/// The findings of `rule`, as `confidence title`.
fn titles(report: &Value, rule: &str) -> Vec<String> {
    let line =
        |own: &Value| ["confidence", "title"].map(|key| own[key].as_str().unwrap()).join(" ");
    findings(report, rule).into_iter().map(line).collect()
}

#[test]
fn a_sound_server_gives_results_and_gets_no_finding() {
    let report = described("", "");
    assert_eq!(report["coverage"]["described"], 2);
    assert!(findings(&report, "reply-mishandled").is_empty());
    assert!(findings(&report, "request-invalid").is_empty());
}

#[test]
fn the_one_field_that_a_tool_fails_on_is_named() {
    for (old, new, when) in [
        (r#"(own["note"] or "")"#, r#"own["note"]"#, "`[].note` is null"),
        (r#"own.get("tags")"#, r#"own["tags"]"#, "`[].tags` is absent"),
        ("for own in orders]", "for own in [orders[0]]]", "the reply is an empty list"),
    ] {
        let expected = format!("high It throws an exception when {when}");
        assert_eq!(titles(&described(old, new), "reply-mishandled"), [expected]);
    }
}

#[test]
fn what_a_description_may_have_left_out_has_low_confidence() {
    for (old, new, expected) in [
        (r#"{"note": note}"#, "{}", "high It leaves out `note`, which `POST /orders` requires"),
        (r#""POST""#, r#""PUT""#, "high It sends PUT to `/orders`, which has no such method"),
        (
            r#""GET", "/orders""#,
            r#""GET", "/basket""#,
            "low It sends GET to `/basket`, which has no such method",
        ),
        (
            r#""POST", "/orders""#,
            r#""POST", "/order""#,
            "low It sends a request to a path that the description lacks",
        ),
    ] {
        assert_eq!(titles(&described(old, new), "request-invalid"), [expected]);
    }
}

#[test]
fn a_description_that_cannot_be_read_is_refused_with_the_place() {
    let project = Project::sandboxed();
    project.write("api.json", "{\n\"openapi\": \"3.0.0\",,\n}").server(SHOP);
    project.check(&["--openapi", "api.json"]).refused("line 2");
    project.check(&["--openapi", "absent.yaml"]).refused("absent.yaml");
}

#[test]
fn init_names_the_project_s_description() {
    let project = Project::sandboxed();
    project.write("api/openapi.yaml", DESCRIPTION).server(SHOP);
    project.run(&["init", "./server.py"]);
    assert!(project.read("mcpcheck.toml").contains(r#"openapi = ["api/openapi.yaml"]"#));
    assert_eq!(project.run(&["--json"]).json()["coverage"]["described"], 2);
}
