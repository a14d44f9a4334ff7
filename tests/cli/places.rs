//! Findings land on the line that caused them, or on none.

use serde_json::{Value, json};

use crate::support::*;

fn place(value: &Value) -> String {
    format!(
        "{}:{}",
        value["location"]["file"].as_str().unwrap_or("nowhere"),
        value["location"]["line"]
    )
}

/// Where a tool and its undescribed parameter are placed among `files`.
fn placed(files: &[(&str, &str)]) -> [String; 2] {
    let project = Project::new();
    for (name, content) in files {
        project.write(name, content);
    }
    let report = project
        .audit(&json!({"tools": [tool_with(json!({"since": {"type": "string"}}))]}), &[])
        .json();
    [place(&report["tools"][0]), place(findings(&report, "undescribed-params")[0])]
}

const TYPESCRIPT: &str = "// find_parcels is below\nserver.registerTool(\"find_parcels\", {\n  description: \"Look up parcels in the archive, newest first.\",\n  inputSchema: {\n    since: z.string(),\n  },\n}, run);\n";

#[test]
fn source_wins_over_build_output_tests_and_docs() {
    let files = [
        ("README.md", TYPESCRIPT),
        ("dist/a.js", TYPESCRIPT),
        ("a.test.ts", TYPESCRIPT),
        ("src/z.ts", TYPESCRIPT),
    ];
    assert_eq!(placed(&files), ["src/z.ts:2", "src/z.ts:5"]);
    assert_eq!(placed(&files[..3]), ["dist/a.js:2", "dist/a.js:5"]);
}

#[test]
fn an_ignored_file_gives_way_to_the_snapshot() {
    assert_eq!(
        placed(&[(".gitignore", "dist"), ("dist/a.js", TYPESCRIPT)]),
        ["head.json:4", "head.json:9"]
    );
}

#[test]
fn a_constant_name_and_a_model_class_are_followed() {
    let source = "class Query(BaseModel):\n    since: str\n\nNAME = \"find_parcels\"\nTOOLS = [\n    Tool(\n        name=NAME,\n        description=\"Look up parcels in the archive, newest first.\",\n        inputSchema=Query.model_json_schema(),\n    )\n]\n";
    assert_eq!(placed(&[("server.py", source)])[1], "server.py:2");
}

#[test]
fn any_language_will_do() {
    let ruby = "class Finder < MCP::Tool\n  tool_name \"x\"\n  define(name: \"find_parcels\",\n    description: \"Look up parcels in the archive, newest first.\",\n    input_schema: { since: { type: \"string\" } })\nend\n";
    assert_eq!(placed(&[("lib/finder.rb", ruby)]), ["lib/finder.rb:3", "lib/finder.rb:5"]);
}

#[test]
fn a_mere_mention_is_no_place_and_a_print_is() {
    let project = Project::new();
    project.write("app.py", "client.call_tool(\"get_reading\", {})\nif name == \"list_stations\":\n    print(\"Weather server listening on stdio\")\n");
    let report = project.zoo("stdout-banner", &["--json"]).json();
    assert!(list(&report["tools"]).iter().all(|tool| tool["location"].is_null()));
    assert_eq!(place(findings(&report, "stdout-pollution")[0]), "app.py:3");
}

#[test]
fn the_workflow_s_line_is_the_last_resort() {
    let project = Project::new()
        .env("GITHUB_WORKFLOW_REF", "octo/shop/.github/workflows/ci.yml@refs/heads/main");
    project
        .write(".github/workflows/ci.yml", "name: mcpcheck\nsteps:\n  - uses: octo/mcpcheck@v1\n");
    assert_eq!(
        place(&project.zoo("exit-at-start", &["--json"]).json()["findings"][0]),
        ".github/workflows/ci.yml:3"
    );
}

#[test]
fn a_registration_wins_over_a_client_s_method_also_under_a_prefix() {
    let function = |name: &str| {
        format!(
            "def {name}(\n    since: str,\n):\n    \"Look up parcels in the archive, newest first.\"\n"
        )
    };
    let client = function("find_parcels") + &function("parcels");
    let mounted = |server: &str| format!("@{server}.tool()\n{}", function("parcels"));
    let files = [
        ("client.py", &*client),
        ("servers/count.py", &mounted("count_mcp")),
        ("servers/find.py", &mounted("find_mcp")),
    ];
    assert_eq!(placed(&files), ["servers/find.py:2", "servers/find.py:3"]);
    let plain = format!("{}\nmcp.add_tool(find_parcels)\n", function("find_parcels"));
    assert_eq!(
        placed(&[("client.py", &client), ("server.py", &plain)]),
        ["server.py:1", "server.py:2"]
    );
}
