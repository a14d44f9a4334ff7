//! `scan`: finding tools in source, following their parameters, and fixing what is mechanical.

use serde_json::{Value, json};

use crate::support::*;

pub fn scan(files: &[(&str, &str)]) -> Value {
    let project = Project::new();
    files.iter().for_each(|(name, text)| _ = project.write(name, text));
    project.run(&["scan", "--json"]).json()
}

pub fn python(body: &str) -> String {
    let body = body.replace('\n', "\n    ");
    format!(
        "import os\nmcp = FastMCP('shop')\n\n@mcp.tool(annotations={{'readOnlyHint': True}})\ndef look_up(value: str, host: str, password: str):\n    \"Look up an order.\"\n    {body}\n\nmcp.run()\n"
    )
}

#[test]
fn every_documented_example_is_true() {
    let rules = Project::new().run(&["explain", "--json"]).json();
    let is_code = |rule: &&Value| {
        rule["example"]["flagged"].as_str().is_some_and(|text| !text.starts_with(['{', '[']))
    };
    assert_eq!(list(&rules).iter().filter(is_code).count(), 11);
    for rule in list(&rules).iter().filter(is_code) {
        let found = ["flagged", "fine"].map(|side| {
            findings(
                &scan(&[("a.py", &python(rule["example"][side].as_str().unwrap()))]),
                rule["id"].as_str().unwrap(),
            )
            .len()
        });
        assert_eq!(found, [1, 0], "{}", rule["id"]);
    }
}

#[test]
fn project_rules_have_a_flagged_and_a_fine_case() {
    let key = format!("KEY = 'ghp_{}'", "a1B2".repeat(9));
    let listen = "mcp.run(transport='streamable-http', host='0.0.0.0')";
    let opens = python("return open(value).read()");
    for (id, file, flagged, fine) in [
        ("committed-secret", "b.py", key.as_str(), "KEY = os.environ['KEY']"),
        ("open-http-server", "b.py", listen, &listen.replace("0.0.0.0", "127.0.0.1")),
        ("roots-ignored", "a.py", &opens, &format!("{opens}roots = session.list_roots()")),
        (
            "unbounded-sdk",
            "pyproject.toml",
            "dependencies = [\"mcp[cli]>=1.2\"]",
            "dependencies = [\"mcp>=1.2,<2\"]",
        ),
        ("undocumented-tools", "README.md", "# Shop", "Use `look_up`."),
        ("missing-project-file", "x", "", ""),
    ] {
        let base = [
            ("a.py", format!("from mcp.server.fastmcp import FastMCP\n{}", python("pass"))),
            ("pyproject.toml", String::new()),
        ];
        let extras: &[_] = if file == "x" {
            &[("README.md", "look_up"), ("LICENSE", ""), ("tests/test_a.py", "")]
        } else {
            &[]
        };
        let with = |text, extras: &[_]| {
            !findings(
                &scan(
                    &[&[(base[0].0, &*base[0].1), (base[1].0, ""), (file, text)], extras].concat(),
                ),
                id,
            )
            .is_empty()
        };
        assert_eq!([with(flagged, &[]), with(fine, extras)], [true, false], "{id}");
    }
}

#[test]
fn each_sdk_s_tools_are_found_and_their_input_followed() {
    for (file, code) in [
        (
            "a.ts",
            "import { exec } from 'child_process';\nenum N { Ping = 'ping' }\nconst go = (h: string) => exec(`ping ${h}`);\nserver.registerTool(N.Ping, { description: 'Ping ' + 'one host.', inputSchema: { city: z.string() } }, async ({ city }) => go(city));",
        ),
        (
            "a.js",
            "const { execSync } = require('child_process');\nconst tools = [{ name: 'ping', description: 'Ping one host.', inputSchema: { type: 'object', properties: { city: { type: 'string' } } } }];\nserver.setRequestHandler(CallToolRequestSchema, (request) => { switch (request.params.name) { case 'ping': return execSync('ping ' + request.params.arguments.city); } });",
        ),
        (
            "b.js",
            "import { exec } from 'child_process';\nfunction add(name, text, shape, run) { server.tool(name, text, shape, run); }\nadd('ping', 'Ping one host.', { city: z.string() }, (args) => exec('ping ' + args.city));",
        ),
        (
            "a.py",
            "class In(BaseModel):\n    city: str\nTOOLS = [Tool(name='ping', description='Ping one host.', inputSchema=In.model_json_schema())]\n@app.call_tool()\nasync def call(name, arguments):\n    if name == 'ping':\n        os.system('ping ' + arguments['city'])\n",
        ),
        (
            "a.go",
            "package main\ntype In struct {\n City string `json:\"city\"`\n}\nfunc ping(ctx context.Context, r *mcp.CallToolRequest, in In) { exec.Command(\"sh\", \"-c\", \"ping \"+in.City) }\nfunc main() { mcp.AddTool(s, &mcp.Tool{Name: \"ping\", Description: \"Ping one host.\"}, ping) }\n",
        ),
        (
            "a.rs",
            "struct In { city: String }\nimpl S {\n #[tool(description = \"Ping one host.\")]\n fn ping(&self, Parameters(In { city }): Parameters<In>) { Command::new(\"sh\").arg(\"-c\").arg(format!(\"ping {city}\")); }\n}\n",
        ),
    ] {
        let report = scan(&[(file, code)]);
        assert_eq!(
            (&report["tools"][0]["name"], &report["toolCount"]),
            (&json!("ping"), &json!(1)),
            "{file}"
        );
        assert_eq!(
            (alarms(&report), findings(&report, "undescribed-params").len()),
            (vec!["command-injection"], 1),
            "{file}"
        );
    }
}

#[test]
fn guards_and_comments_silence_a_flow_and_its_path_is_shown() {
    for body in [
        "os.system('ping ' + shlex.quote(value))",
        "if value not in ALLOWED:\n    raise ValueError()\nos.system(value)",
        "path = (ROOT / value).resolve()\nif not path.is_relative_to(ROOT):\n    return\nreturn path.read_text()",
        "os.system(value)  # mcpcheck: ignore[command-injection]",
    ] {
        assert_eq!(scan(&[("a.py", &python(body))])["security"]["grade"], "A", "{body}");
    }
    let report = scan(&[("a.py", &python("line = f'ls {value}'\nos.system(line)"))]);
    assert_eq!(
        findings(&report, "command-injection")[0]["evidence"],
        "value (line 5) → line (line 7) → os.system (line 8)"
    );
}

#[test]
fn what_is_unknown_is_not_missing_and_a_title_is_no_description() {
    let report = scan(&[
        (
            "a.py",
            "@mcp.tool(description=f'{TEXT}')\ndef one(since: Thing): ...\n@mcp.tool(title='Two')\ndef two(): ...\n",
        ),
        ("broken.py", "def tool(:"),
    ]);
    assert_eq!(
        (alarms(&report), &findings(&report, "missing-description")[0]["tool"]),
        (vec!["missing-description"], &json!("two"))
    );
    assert_eq!(report["notChecked"][0]["what"], "broken.py");
}

#[test]
fn a_monorepo_s_servers_are_graded_apart_and_compare_with_their_snapshot() {
    let project = Project::new();
    project
        .write("a/pyproject.toml", "")
        .write("a/s.py", python("pass"))
        .write("b/pyproject.toml", "")
        .write("b/s.py", python("eval(value)"))
        .write("b/tests/t.py", python("pass"));
    let report = project.run(&["scan", "--json", "--save", "base.json"]).json();
    assert_eq!(
        (
            alarms(&report),
            &report["servers"][0]["name"],
            &report["servers"][1]["security"]["grade"]
        ),
        (vec!["code-injection", "credential-param"], &json!("b"), &json!("A"))
    );
    project.write("b/s.py", format!("\n\n{}", python("eval(value)")));
    assert_eq!(
        [
            project.run(&["scan", "--baseline", "base.json", "--fail-on", "info"]).code,
            Project::new().run(&["scan"]).code
        ],
        [0, 3]
    );
}

#[test]
fn fix_keeps_line_ends_and_changes_nothing_twice() {
    let project = Project::new();
    let before = python("print('hi')  # é\nprint()")
        .replace("host: str", "host: str = None")
        .replace("password: str", "n: int = 1")
        .replace('\n', "\r\n");
    project.write("a.py", &before);
    assert!(
        project.run(&["scan", "--fix", "--diff"]).stdout.contains("+import sys")
            && project.read("a.py") == before
    );
    let after = format!("import sys\r\n{before}")
        .replace("'hi')", "'hi', file=sys.stderr)")
        .replace("print()", "print(file=sys.stderr)")
        .replace("str = None", "str | None = None");
    for _ in 0..2 {
        project.run(&["scan", "--fix"]);
        assert_eq!(project.read("a.py"), after);
    }
}

#[test]
fn a_live_audit_adds_the_source_s_findings_and_counts_what_is_not_listed() {
    let project = Project::new();
    let report =
        project.write("a.py", python("eval(value)")).zoo("good", &["--scan", "--json"]).json();
    assert!(
        alarms(&report) == ["code-injection"]
            && report["toolCount"] == 3
            && report["notChecked"].to_string().contains("1 more tool")
    );
}

#[test]
fn a_licence_tests_and_a_tool_list_may_be_named_rather_than_shipped() {
    let report = scan(&[
        ("a.py", &python("pass")),
        ("package.json", "{\n\"license\": \"MIT\",\n\"scripts\": {\"test\": \"vitest\"}\n}"),
        ("README.md", "See [the tools](docs/tools.md)."),
    ]);
    assert_eq!(report["toolCount"], 1);
    for id in ["missing-project-file", "undocumented-tools"] {
        assert!(findings(&report, id).is_empty(), "{id}");
    }
}

#[test]
fn a_tool_that_runs_whole_statements_has_no_sql_injection() {
    let report = scan(&[("a.py", &python("return db.execute(value)"))]);
    assert!(findings(&report, "sql-injection").is_empty());
}

#[test]
fn a_file_that_does_not_parse_is_named_and_skipped() {
    let report = scan(&[("a.py", &python("return 1")), ("broken.py", "x = 1\ndef oops(:\n")]);
    assert_eq!(report["toolCount"], 1);
    let skipped = json!({"what": "broken.py", "reason": "it does not parse at line 2"});
    assert!(list(&report["notChecked"]).contains(&skipped), "{}", report["notChecked"]);
}

#[test]
fn a_page_bundle_beside_the_server_gives_no_tools() {
    let register =
        |name: &str| format!("server.registerTool('{name}', {{inputSchema: {{}}}}, () => 1);\n");
    let page = register("of_page") + &"document.createElement('p');\n".repeat(15_000);
    let report = scan(&[("dist/index.js", &register("own")), ("dist/page.js", &page)]);
    assert_eq!((&report["toolCount"], &report["tools"][0]["name"]), (&json!(1), &json!("own")));
}

#[test]
fn a_readme_may_link_to_its_list_of_tools_on_a_site() {
    let omissions = |readme| {
        let files = [("a.py", &*python("return 1")), ("pyproject.toml", ""), ("README.md", readme)];
        findings(&scan(&files), "undocumented-tools").len()
    };
    assert_eq!(omissions("[API](https://shop.invalid/docs/Supported-Tools)"), 0);
    assert_eq!(omissions("[Build](https://shop.invalid/devtools)"), 1);
}

#[test]
fn the_case_of_a_name_hides_no_http_server_and_no_tool() {
    let listens = "SseServer(app).run(host='0.0.0.0')";
    let report = scan(&[("a.py", &python("return 1")), ("b.py", listens)]);
    assert_eq!(findings(&report, "open-http-server").len(), 1);
    let report = scan(&[("a.js", "const A = {NAME: 'look_up', INPUT_SCHEMA: {}};")]);
    assert_eq!(report["toolCount"], 1);
}

#[test]
fn a_rename_in_a_file_that_defines_no_tool_is_noted() {
    let renames = "def rename(tool):\n    tool.__name__ = 'other'\n";
    let report = scan(&[("a.py", &python("return 1")), ("b.py", renames)]);
    assert!(report["notChecked"].to_string().contains("the name is computed"));
}

const PING: &str = "from ..server import mcp\n\n@mcp.tool()\ndef test_connection(host: str):\n    os.system(f'ping {host}')\n";

#[test]
fn a_tool_s_file_may_be_named_like_a_test() {
    for file in ["src/tools/test_connection.py", "src/spec/ping.py", "tools/test/ping.py"] {
        let report = scan(&[("src/server.py", &python("pass")), (file, PING)]);
        assert_eq!(findings(&report, "command-injection")[0]["location"]["file"], file);
        assert!(!report["notChecked"].to_string().contains(file));
    }
    let tool =
        "server.tool('run_test', 'Run one test.', { name: z.string() }, ({ name }) => eval(name));";
    assert_eq!(findings(&scan(&[("src/tools/runTest.ts", tool)]), "code-injection").len(), 1);
}

#[test]
fn tests_and_examples_stay_out_and_are_named_if_they_register_tools() {
    let with_case = format!("{PING}\ndef test_it_answers():\n    assert test_connection('a')\n");
    let with_runner = format!("import pytest\n{PING}");
    let script = "it('adds', () => server.tool('ping', 'Ping.', {}, () => 1));";
    for (file, text) in [
        ("src/test_ping.py", &*with_case),
        ("src/test_ping.py", &with_runner),
        ("src/spec/ping.ts", script),
        ("src/test_helpers.py", PING),
        ("tests/server.py", PING),
        ("spec/server.py", PING),
        ("examples/ping.py", PING),
    ] {
        let report =
            scan(&[("src/server.py", &python("pass")), (file, text), ("tests/test_sum.py", "")]);
        assert_eq!(report["toolCount"], 1, "{file}");
        assert_eq!(report["notChecked"][0]["what"], format!("tools in `{file}`"));
    }
}

#[test]
fn only_a_key_that_is_published_or_an_illustration_is_excused() {
    let (token, key) = (format!("ghp_{}", "a1B2".repeat(9)), "k8Jq2Lm9Xw4Zp7Rt");
    let typed = format!("ghp_{}0123456789", String::from_iter('a'..='z'));
    let lines = [
        (true, format!("const token = '{typed}';")),
        (true, format!("class A {{ public readonly token = '{token}'; }}")),
        (true, format!("class B {{ public apiKey = '{key}'; }}")),
        (true, format!("connect('https://api.example.com', '{token}');")),
        (true, format!("const analyticsToken = '{token}';")),
        (true, format!("const apiKey = '{key}'; // see examples/")),
        (false, format!("const PUBLIC_API_KEY = '{key}';")),
        (false, format!("const apiKey = '{key}'; // this one is public")),
        (false, format!("const analytics = start({{ apiKey: '{key}' }});")),
        (false, format!("const apiKey = 'phc_{key}';")),
        (false, format!("// A token, e.g. {token}")),
        (false, format!("// A token looks like {typed}")),
        (false, format!("throw new Error('Expected format: {typed}');")),
        (false, format!("const schema = {{ examples: ['{token}'] }};")),
        (false, format!("// postgres://app:{key}@db.example.com/shop")),
    ];
    let text: String = lines.iter().map(|(_, line)| format!("{line}\n")).collect();
    let report = scan(&[("a.py", &python("pass")), ("b.ts", &text)]);
    let found = findings(&report, "committed-secret");
    for (index, (is_secret, line)) in lines.iter().enumerate() {
        let is_found = found.iter().any(|finding| finding["location"]["line"] == index + 1);
        assert_eq!(is_found, *is_secret, "{line}");
    }
}

#[test]
fn a_fix_is_promised_only_where_it_will_be_made() {
    let code = python("print('hi')").replace("password: str", "password: str = None");
    let in_latin_1 = [code.as_bytes(), b"# caf\xe9\n"].concat();
    for (file, bytes, is_fixed) in [
        ("a.py", code.as_bytes(), true),
        ("build/a.py", code.as_bytes(), false),
        ("a.py", &in_latin_1, false),
    ] {
        let project = Project::new();
        let report = project.write(file, bytes).run(&["scan", "--json"]).json();
        for id in ["stdout-print", "optional-not-nullable"] {
            let fix = findings(&report, id)[0]["fix"].as_str().unwrap();
            assert_eq!(fix.contains("--fix"), is_fixed, "{file}: {id}");
        }
        project.run(&["scan", "--fix"]);
        assert_eq!(std::fs::read(project.path(file)).unwrap() != bytes, is_fixed, "{file}");
    }
}

#[test]
fn fix_changes_nothing_when_the_run_is_refused() {
    let (project, code) = (Project::new(), python("print('hi')"));
    project
        .write("a.py", &code)
        .run(&["scan", "--fix", "--baseline", "nope.json"])
        .refused("nope.json");
    assert_eq!(project.read("a.py"), code);
}
