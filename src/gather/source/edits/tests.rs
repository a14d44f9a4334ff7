use serde_json::json;

use super::*;
use crate::gather::source::tools;
use crate::gather::source::tree::File;

/// `code` after `change` of its one tool, at its parameter `order`.
fn edited(name: &str, code: &str, change: Change) -> String {
    let files = [File { name: name.into(), text: code.into(), tier: Tier::Source }];
    let remedy = Remedy::new("get", "/inputSchema/properties/order", change);
    let edits =
        Program::with(&files, |program| of(program, tools::find(program, &[0]).0.first(), &remedy));
    let edits: Vec<_> = edits.into_iter().flat_map(|own| own.edits).collect();
    let lines = patch::by_lines(&files[0], &edits);
    lines.iter().fold(code.into(), |code, edit| code.replacen(&edit.before, &edit.after, 1))
}

fn hint() -> Change {
    Change::Annotate(vec![("readOnlyHint", true.into())])
}

#[test]
fn annotations_go_where_each_form_of_registration_takes_them() {
    for (before, after) in [
        (
            "s.registerTool('get', { description: 'A.' }, f);",
            "s.registerTool('get', { description: 'A.', annotations: { readOnlyHint: true } }, f);",
        ),
        (
            "s.tool('get', 'A.', {}, async () => 1);",
            "s.tool('get', 'A.', {}, { readOnlyHint: true }, async () => 1);",
        ),
        (
            "s.registerTool('get', {\r\n  description: 'A.' // Why.\r\n}, f);",
            "s.registerTool('get', {\r\n  description: 'A.', // Why.\r\n  annotations: { readOnlyHint: true }\r\n}, f);",
        ),
        (
            "s.registerTool('get', { annotations: { title: 'A' } }, f);",
            "s.registerTool('get', { annotations: { title: 'A', readOnlyHint: true } }, f);",
        ),
    ] {
        assert_eq!(edited("a.ts", before, hint()), after);
    }
    let shared = "const A = { title: 'A' };\ns.registerTool('get', { description: 'A.', annotations: A }, f);";
    assert_eq!(edited("a.ts", shared, hint()), shared);
    for decorator in ["@mcp.tool", "@mcp.tool()"] {
        assert_eq!(
            edited(
                "a.py",
                &format!("from mcp.server import x\n\n{decorator}\ndef get(): pass\n"),
                hint()
            ),
            "from mcp.server import x\nfrom mcp.types import ToolAnnotations\n\n@mcp.tool(annotations=ToolAnnotations(readOnlyHint=True))\ndef get(): pass\n"
        );
    }
}

#[test]
fn a_parameter_gets_its_choices_its_items_and_its_true_default() {
    let choices = || Change::Choices(vec!["up".into(), "down".into()]);
    let zod = |schema: &str| format!("s.tool('get', 'A.', {{ order: {schema} }}, async () => 1);");
    assert_eq!(
        edited("a.ts", &zod("z.string().optional()"), choices()),
        zod("z.enum(['up', 'down']).optional()")
    );
    assert_eq!(edited("a.ts", &zod("z.string().trim()"), choices()), zod("z.string().trim()"));
    assert_eq!(
        edited(
            "a.py",
            "from typing import Literal\n@mcp.tool()\ndef get(order: str | None): pass\n",
            choices()
        ),
        "from typing import Literal\n@mcp.tool()\ndef get(order: Literal[\"up\", \"down\"] | None): pass\n"
    );
    let plain = |schema: &str| {
        format!(
            "const t = {{ name: 'get', inputSchema: {{ type: 'object', properties: {{ order: {schema} }} }} }};"
        )
    };
    assert_eq!(
        edited("a.js", &plain("{ type: 'array' }"), Change::Items(json!({"type": "string"}))),
        plain("{ type: 'array', items: { type: 'string' } }")
    );
    let reword = || Change::Reword { old: "default: 20".into(), new: "default: 10".into() };
    let described = |said| zod(&format!("z.number().default(10).describe('default: {said}')"));
    assert_eq!(edited("a.ts", &described(20), reword()), described(10));
    let unsure = plain("{ default: 10, description: 'default: 20' }");
    assert_eq!(edited("a.js", &unsure, reword()), unsure);
}

#[test]
fn only_a_returned_error_is_flagged() {
    let flag = || Change::FlagError("Error: 500".into());
    let returning =
        |result: &str| format!("s.tool('get', 'A.', async () => {{ return {result}; }});");
    let result =
        |text: &str, more: &str| returning(&format!("{{ content: [{{ text: `{text}` }}]{more} }}"));
    assert_eq!(
        edited("a.ts", &result("Error: ${e}", ""), flag()),
        result("Error: ${e}", ", isError: true")
    );
    assert_eq!(
        edited("a.ts", &result("Errors found: ${n}", ""), flag()),
        result("Errors found: ${n}", "")
    );
    assert_eq!(
        edited("a.ts", &result("Error rate: ${n}", ""), flag()),
        result("Error rate: ${n}", "")
    );
    let python = "from fastmcp import FastMCP\n@mcp.tool()\ndef get():\n    try:\n        return 'Error: none'\n    except OSError as e:\n        return f'Error: {e}'\n";
    let expected = python
        .replace("FastMCP\n", "FastMCP\nfrom fastmcp.exceptions import ToolError\n")
        .replace("return f'Error: {e}'", "raise ToolError(f'Error: {e}')");
    assert_eq!(edited("a.py", python, flag()), expected);
    let called = format!("{python}get().startswith('Error')\n");
    assert_eq!(edited("a.py", &called, flag()), called);
}

#[test]
fn an_argument_is_escaped_only_in_the_url_that_was_seen() {
    let encode = || Change::Encode { argument: "id".into(), url: "https://a.test/orders/x".into() };
    assert_eq!(
        edited(
            "a.ts",
            "get(`${base}/orders/${args.id}`);\nget(`/users/${id}`);\nlog(`orders ${id}`);",
            encode()
        ),
        "get(`${base}/orders/${encodeURIComponent(args.id)}`);\nget(`/users/${id}`);\nlog(`orders ${id}`);"
    );
    assert_eq!(
        edited("a.py", "import os\n\nget(f'/orders/{id}')\n", encode()),
        "import os\nfrom urllib.parse import quote\n\nget(f'/orders/{quote(str(id), safe=\"\")}')\n"
    );
}

#[test]
fn a_file_s_path_and_an_escaped_value_are_left() {
    let encode = Change::Encode { argument: "id".into(), url: "https://a.test/orders/x".into() };
    let code = "read(`${dir}/orders/${a.id}`);\nread(`./orders/${a.id}.png`);\nconst id = encodeURIComponent(a);\nget(`/orders/${id}`);";
    assert_eq!(edited("a.ts", code, encode), code);
}
