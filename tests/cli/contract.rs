//! What a comparison says of each change to a definition.

use serde_json::{Value, json};

use crate::support::*;

/// Each change as "kind: detail", with a `!` before a breaking one. Checks the exit code too.
#[track_caller]
fn changes(base: Value, head: Value) -> Vec<String> {
    let project = Project::new();
    project.write("base.json", base.to_string());
    let run = project.audit(&head, &["--baseline", "base.json", "--fail-on", "never"]);
    let line = |change: &Value| {
        let [kind, detail] = ["kind", "detail"].map(|key| change[key].as_str().unwrap());
        format!("{}{kind}: {detail}", if change["breaking"] == true { "!" } else { "" })
    };
    let lines: Vec<_> = list(&run.json()["comparison"]["changes"]).iter().map(line).collect();
    assert_eq!(run.code, i32::from(lines.iter().any(|line| line.starts_with('!'))), "{lines:?}");
    lines
}

fn resources(uris: &[&str], templates: &[&str]) -> Value {
    let entries = |key: &str, ids: &[&str]| -> Vec<_> {
        ids.iter().map(|id| json!({key: id, "name": id})).collect()
    };
    json!({"tools": [], "resources": entries("uri", uris), "resourceTemplates": entries("uriTemplate", templates)})
}

#[test]
fn defaults_descriptions_and_annotations_are_named() {
    let mut old = tool_with(json!({
        "private": {"type": "boolean", "description": "Hide it."},
        "limit": {"anyOf": [{"type": "integer"}, {"type": "null"}], "default": 10},
    }));
    let mut new = tool_with(json!({
        "private": {"type": "boolean", "description": "Hide it. On unless you say.", "default": true},
        "limit": {"type": ["integer", "null"], "default": null},
    }));
    old["annotations"] = json!({"readOnlyHint": true, "destructiveHint": false});
    new["annotations"] = json!({"destructiveHint": true, "openWorldHint": false});
    assert_eq!(
        changes(json!([old]), json!([new])),
        [
            "!no-longer-read-only: It is no longer marked read-only",
            "annotations-changed: `destructiveHint` is now `true`; it was `false`",
            "annotations-changed: `openWorldHint` is now `false`; it was unset",
            "default-changed: `limit` no longer has a default; it was `10`",
            "default-changed: `private` now defaults to `true`; it had no default",
            "description-changed: `private` is now described as `Hide it. On unless you say.`",
        ]
    );
}

#[test]
fn a_rename_is_one_change() {
    let server = |name: &str, parameter: &str, prompt: &str, argument: &str, uri: &str| {
        let property = json!({"type": "string", "title": parameter.to_uppercase()});
        let schema = json!({"title": format!("{name}Arguments"), "properties": {parameter: property}, "required": [parameter]});
        let arguments = json!([{"name": argument, "required": true}]);
        json!({
            "tools": [tool(json!({"name": name, "description": format!("Call {name} to look."), "inputSchema": schema}))],
            "prompts": [{"name": prompt, "description": "Sum up a day.", "arguments": arguments}],
            "resources": [{"uri": uri, "name": "Guide"}],
        })
    };
    assert_eq!(
        changes(
            server("find", "query", "brief", "day", "docs://guide"),
            server("search", "text", "digest", "date", "help://start")
        ),
        [
            "!tool-renamed: It was named `find`",
            "!parameter-renamed: `text` was named `query`",
            "!prompt-renamed: It was named `brief`",
            "!parameter-renamed: `date` was named `day`",
            "!resource-moved: It was at `docs://guide`",
        ]
    );
}

#[test]
fn two_unrelated_parameters_are_no_rename() {
    let with = |name: &str, description| {
        json!([tool_with(json!({name: {"type": "boolean", "description": description}}))])
    };
    assert_eq!(
        changes(with("verbose", "Say more."), with("dry_run", "Change nothing.")),
        ["!parameter-removed: `verbose` is gone", "parameter-added: `dry_run` is new"]
    );
}

#[test]
fn a_break_is_not_lost_among_additions_or_under_a_root_without_a_type() {
    let with = |properties: Value| {
        json!([tool(
            json!({"inputSchema": {"$ref": "#/$defs/In", "$defs": {"In": {"properties": properties}}}})
        )])
    };
    let added = (0..600).map(|n| (format!("a{n}"), json!({"type": "string"})));
    let new = added.chain([("z".into(), json!({"type": "integer"}))]).collect();
    let found = changes(with(json!({"z": {"type": "string"}})), with(new));
    assert_eq!(
        (found.len(), &*found[0]),
        (601, "!type-narrowed: `z` was string, and is now integer")
    );
}

#[test]
fn a_removed_resource_breaks_unless_it_is_data() {
    let data = [
        "file:///srv/inbox/letter.txt",
        "notes://drafts/plan",
        "postgres://db/orders/schema",
        "shots://2025-03-01.png",
        "ui://viewer/old.html",
    ];
    let found = changes(
        resources(&[&data[..], &["docs://oauth2/guide"]].concat(), &["notes://drafts/{name}"]),
        resources(&[], &["notes://drafts/{name}"]),
    );
    assert_eq!(found[0], "!resource-removed: The resource is gone");
    assert_eq!(
        found.iter().filter(|line| line.starts_with("resource-removed")).count(),
        data.len()
    );
}

#[test]
fn a_template_is_compared_by_its_addresses() {
    let compare = |old, new| changes(resources(&[], &[old]), resources(&[], &[new]));
    assert_eq!(
        compare("notes://{id}{?page}", "notes://{note_id}{?page,size}"),
        ["template-variable-renamed: `note_id` was named `id`", "parameter-added: `size` is new"]
    );
    assert_eq!(
        compare("notes://{+path}{?page}", "notes://{path}"),
        [
            "!bound-narrowed: `path` no longer takes a path with slashes",
            "!parameter-removed: `page` is gone"
        ]
    );
    assert_eq!(
        compare("notes://{id}", "memos://{id}")[0],
        "!resource-template-removed: The resource template is gone"
    );
}

#[test]
fn a_tool_is_renamed_though_its_description_spells_the_old_name() {
    let named =
        |name| json!([tool(json!({"name": name, "description": "Convert time between zones."}))]);
    let project = Project::new();
    project.write("base.json", named("convert_time").to_string());
    let report = project.audit(&named("shift_clock"), &["--baseline", "base.json"]).json();
    let kinds: Vec<_> =
        list(&report["comparison"]["changes"]).iter().map(|own| &own["kind"]).collect();
    assert_eq!(kinds, ["tool-renamed"]);
}
