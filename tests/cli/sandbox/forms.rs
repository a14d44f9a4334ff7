//! Arguments in the forms in which clients and models send them.

use super::*;

fn titles(report: &Value, rule: &str) -> Vec<String> {
    findings(report, rule).iter().map(|own| own["title"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn text_that_is_misread_is_a_warning() {
    let report = audit(
        r#"
@tool("List the vans.", include_sold={"type": "boolean"})
def list_vans(include_sold=False):
    return {"vans": ["red", "blue"] if include_sold else ["red"]}

@tool("Double a load.", ["load"], load={"type": "integer"})
def get_double(load):
    return {"double": load * 2}

@tool("Book a van.", ["route"], True, route={"type": "object", "properties": {"to": {"type": "string"}}})
def book_van(route):
    return api("POST", "/bookings", {"route": route})
"#,
    );
    let mut found = titles(&report, "argument-misread");
    found.sort();
    assert_eq!(
        found,
        [
            "When `book_van` is sent JSON as text for `route`, it passes the text on to its backend",
            "When `get_double` is sent a number as text for `load`, it succeeds and does something else",
            "When `list_vans` is sent a boolean as text for `include_sold`, it takes `\"false\"` for true",
        ]
    );
}

#[test]
fn to_convert_is_fine_and_to_refuse_is_one_note() {
    let report = audit(
        r#"
import json

@tool("Double a load.", ["load"], load={"type": "integer"})
def get_double(load):
    return {"load": load, "double": int(load) * 2}

@tool("Halve a load.", ["load"], load={"type": "integer"}, unit={"enum": ["kg", "t"], "type": "string"})
def get_half(load, unit="kg"):
    if not isinstance(load, int) or unit not in ("kg", "t"):
        raise ToolError("load must be an integer, and unit kg or t")
    return {"half": load / 2}

@tool("Book a van.", ["route"], True, route={"type": "object", "properties": {"to": {"type": "string"}}})
def book_van(route):
    return api("POST", "/bookings", {"route": json.loads(route) if isinstance(route, str) else route})
"#,
    );
    assert_eq!(faults(&report), [""; 0]);
    assert_eq!(
        titles(&report, "loose-argument-refused"),
        ["The server refuses a number as text, `null`, `\"\"`"]
    );
    assert!(
        findings(&report, "loose-argument-refused")[0]["detail"]
            .as_str()
            .unwrap()
            .contains("Claude Code")
    );
}

#[test]
fn an_empty_optional_must_be_taken_unless_it_only_clashes_with_another() {
    let report = audit(
        r#"
TEXT = {"type": "string"}

@tool("List the vans.", colour=TEXT, since=TEXT)
def list_vans(colour=None, since=None):
    if since == "":
        raise ToolError("Invalid date")
    return {"vans": ["red"]}

@tool("List the depots.", town=TEXT, county=TEXT, cursor=TEXT)
def list_depots(town=None, county=None, cursor=None):
    if cursor is not None:
        raise ToolError("Invalid cursor")
    if town is not None and county is not None:
        raise ToolError("Give only one of town and county")
    return {"depots": ["north"]}
"#,
    );
    assert_eq!(
        titles(&report, "empty-optional-refused"),
        ["When `list_vans` is sent `\"\"` for `since`, it refuses the call"]
    );
    assert_eq!(
        findings(&report, "empty-optional-refused")[0]["related"],
        serde_json::json!(["list_vans"])
    );
}

#[test]
fn a_dry_run_must_not_send_the_write() {
    let report = audit(
        r#"
DRY = {"type": "boolean"}

@tool("Delete the van.", writes=True, dry_run=DRY)
def delete_van(dry_run=False):
    return api("DELETE", "/van")

@tool("Delete the depot.", writes=True, dry_run=DRY)
def delete_depot(dry_run=False):
    return api("DELETE", "/depot" + "?dryRun=All" * (dry_run is True))
"#,
    );
    assert_eq!(faults(&report), ["dry-run-acts error delete_van"]);
}
