//! `scan`: arguments across files, and tools behind a project's own wrappers.

use serde_json::{Value, json};

use crate::scan::{python, scan};
use crate::support::*;

const SHELL: &str = "command-injection";

fn script(imports: &str, body: &str) -> String {
    format!(
        "{imports}\nserver.tool('look_up', 'Look up an order.', {{ value: z.string() }}, async (args) => {{\n{body}\n}});\n"
    )
}

fn files_flagged<'a>(report: &'a Value, id: &str) -> Vec<&'a str> {
    findings(report, id).iter().map(|own| own["location"]["file"].as_str().unwrap()).collect()
}

fn names(report: &Value) -> Vec<&str> {
    let mut names: Vec<_> =
        list(&report["tools"]).iter().map(|tool| tool["name"].as_str().unwrap()).collect();
    names.sort_unstable();
    names
}

/// Each case is a server's file and a helper's, where `TEXT` is `unsafe_text` or else fixed.
fn assert_followed(names: [&str; 2], unsafe_text: &str, cases: &[(String, &str)]) {
    for (server, helper) in cases {
        let flagged = [unsafe_text, "\"a\""].map(|text| {
            let report = scan(&[(names[0], &server.replace("TEXT", text)), (names[1], helper)]);
            files_flagged(&report, SHELL).join(" ")
        });
        assert_eq!(flagged, [names[1], ""], "{server}");
    }
}

#[test]
fn a_script_s_argument_is_followed_through_imports_and_methods() {
    #[rustfmt::skip]
    assert_followed(["src/a.ts", "src/lib/b.ts"], "args.value", &[
        (script("import { count as c } from './lib/b.js';", "c(TEXT);"), "import { exec } from 'child_process';\nexport function count(x) { exec('wc ' + x); }"),
        (script("import c from '@/lib/b';", "c({ file: TEXT, other: args.value });"), "import { exec } from 'child_process';\nexport default ({ file }) => exec('wc ' + file);"),
        (script("import { a } from './lib/b.js';", "a(TEXT);"), "import { exec } from 'child_process';\nfunction a() {}\nfunction b(x) { exec('wc ' + x); }\nexport { b as a };"),
        (script("const { count } = require('./lib/b');", "count(TEXT);"), "const cp = require('child_process');\nfunction count(x) { cp.exec('wc ' + x); }\nmodule.exports = { count };"),
        (script("import { Shop } from './lib/b';\nconst s1 = new Shop();", "s1.run(TEXT);"), "import { exec } from 'child_process';\nexport class Shop {\n run(x) { this.go(x); }\n go(y) { exec('wc ' + y); }\n}\nclass Other { go(y) {} }"),
        (script("import { Job } from './lib/b';", "new Job(TEXT).start();"), "import { exec } from 'child_process';\nexport class Job {\n constructor(x) { this.file = x; }\n start() { exec('wc ' + this.file); }\n}"),
        (script("", "deps.find().countLines(TEXT);"), "import { exec } from 'child_process';\nexport class Shop {\n async countLines(x) { exec('wc ' + x); }\n}"),
    ]);
}

#[test]
fn a_python_argument_is_followed_through_modules_and_classes() {
    #[rustfmt::skip]
    assert_followed(["shop/a.py", "shop/lib/b.py"], "value", &[
        (python("from .lib import b\nb.count(name=TEXT)"), "import os\ndef count(other='', name=''):\n    os.system('wc ' + name)\n"),
        (python("from shop.lib.b import Shop\nShop().run(TEXT)"), "import os\nclass Base:\n    def run(self, x):\n        os.system('wc ' + x)\nclass Shop(Base):\n    pass\n"),
        (python("from shop.lib.b import count\ncount(**{'name': TEXT, 'other': value})"), "import os\ndef count(name, other):\n    os.system('wc ' + name)\n"),
    ]);
}

#[test]
fn go_and_rust_arguments_are_followed_through_packages_and_methods() {
    let go = |call: &str| {
        format!(
            "package main\nfunc (h *H) find(c context.Context, r mcp.CallToolRequest) {{\nn := r.GetString(\"n\", \"\")\n{call}\n}}\nfunc main() {{ s.AddTool(mcp.NewTool(\"find\"), handlers.find) }}\ntype H struct {{\n db *store.Ledger\n}}\nvar handlers = &H{{}}\n"
        )
    };
    #[rustfmt::skip]
    assert_followed(["main.go", "store/b.go"], "n", &[
        (go("store.Count(\"x\", TEXT)"), "package store\nfunc Count(a, b string) { exec.Command(\"sh\", \"-c\", \"wc \"+b) }\n"),
        (go("h.db.Run(TEXT)"), "package store\ntype Ledger struct{}\nfunc (l *Ledger) Run(b string) { exec.Command(\"sh\", \"-c\", \"wc \"+b) }\n"),
    ]);
    let rust = |call: &str| {
        format!(
            "struct In {{ file: String }}\nstruct S {{ db: Arc<Ledger> }}\nimpl S {{\n#[tool(description = \"Count.\")]\nfn find(&self, Parameters(p): Parameters<In>) {{ {call}; }}\n}}\n"
        )
    };
    #[rustfmt::skip]
    assert_followed(["src/main.rs", "src/store.rs"], "&p.file", &[
        (rust("store::count(TEXT)"), "pub fn count(b: &str) { Command::new(\"sh\").arg(\"-c\").arg(format!(\"wc {b}\")); }\n"),
        (rust("self.db.run(TEXT)"), "pub struct Ledger;\nimpl Ledger {\n pub fn run(&self, b: &str) { Command::new(\"sh\").arg(\"-c\").arg(format!(\"wc {b}\")); }\n}\n"),
    ]);
}

#[test]
fn a_library_s_function_is_not_taken_for_its_namesake() {
    let helper =
        "import { exec } from 'child_process';\nexport function count(x) { exec('wc ' + x); }";
    let server =
        script("import { count } from 'tally';", "count(args.value);\nSTEPS[0](args.value);");
    let report = scan(&[("a.ts", &server), ("b.ts", helper), ("C.java", "class C {}")]);
    assert!(findings(&report, SHELL).is_empty());
    let skipped: Vec<_> = list(&report["notChecked"]).iter().map(|own| &own["what"]).collect();
    for what in [
        "1 file ending in `.java`",
        "arguments passed to `tally`",
        "arguments passed to `STEPS[…]`",
    ] {
        assert!(skipped.contains(&&json!(what)), "{skipped:?}");
    }
}

#[test]
fn a_check_counts_only_for_what_it_checks() {
    for (check, body, expected) in [
        ("validatePath", "if (x.includes('..')) throw new Error();", [1, 0]),
        ("validatePath", "if (!/^\\w+$/.test(x)) throw new Error();", [0, 0]),
        ("validateInput", "if (typeof x !== 'string') throw new Error();", [1, 1]),
        ("demandWord", "if (!/^\\w+$/.test(x)) throw new Error();", [0, 0]),
    ] {
        let imports =
            format!("import {{ exec }} from 'child_process';\nimport {{ {check} }} from './b';");
        let uses = format!(
            "{check}(args.value);\nexec('wc ' + args.value);\nfs.readFileSync(args.value);"
        );
        let helper = format!("export function {check}(x) {{ {body} }}");
        let report = scan(&[("a.ts", &script(&imports, &uses)), ("b.ts", &helper)]);
        assert_eq!(
            [SHELL, "path-traversal"].map(|id| findings(&report, id).len()),
            expected,
            "{body}"
        );
    }
}

#[test]
fn faults_in_one_file_are_told_from_their_twins() {
    #[rustfmt::skip]
    let cases = [
        (SHELL, "o = {}\no['f'] = value\nos.system('wc ' + o['f'])", "o = {}\no['f'] = value\nos.system('wc ' + o['g'])"),
        ("sql-injection", "c.execute('books', f'SELECT * FROM {value} LIMIT 5')", "c.execute('INSERT INTO log VALUES (?)', f'SELECT * FROM {value} LIMIT 5')"),
        ("path-traversal", "open(os.path.join(value, host))", "open(os.path.join(value, 'package.json'))"),
        ("path-traversal", "(ROOT / value / 'a').read_text()", "(Path(value) / 'a').read_text()"),
        ("path-traversal", "open(f'{ROOT}/{value}/a')", "open(f'{value}/a')"),
    ];
    for (id, flagged, fine) in cases {
        let count = |body| findings(&scan(&[("a.py", &python(body))]), id).len();
        assert_eq!([count(flagged), count(fine)], [1, 0], "{flagged}");
    }
    let logged = |name: &str| {
        let code = python("logger.info(password)").replace("password", name);
        findings(&scan(&[("a.py", &code)]), "logged-arguments").len()
    };
    assert_eq!([logged("api_key"), logged("issue_key")], [1, 0]);
}

#[test]
fn a_print_after_the_server_has_stopped_is_harmless() {
    for start in [
        "print(1)\nmcp.run()\nprint(2)",
        "try:\n    print(1)\n    mcp.run()\nfinally:\n    print(2)",
        "def main():\n    mcp.run()\nprint(1)\nmain()\nprint(2)",
    ] {
        let report = scan(&[("a.py", &python("pass").replace("mcp.run()", start))]);
        assert_eq!(findings(&report, "stdout-print").len(), 1, "{start}");
    }
}

#[test]
fn each_tool_of_a_table_answers_for_the_command_that_it_builds() {
    let server = "import { run } from './b';\nconst TOOLS = ['one', 'two', 'three'].map((name) => ({ name, description: 'Count.', inputSchema: shape() }));\nconst HANDLERS = { one: (a) => run('wc ' + a.file), two: (a) => run('ls ' + a.dir), three: (a) => run('id') };\nserver.setRequestHandler(CallToolRequestSchema, (r) => HANDLERS[r.params.name](r.params.arguments));";
    let helper = "import { exec } from 'child_process';\nexport const run = (line) => exec(line);";
    let report = scan(&[("a.ts", server), ("b.ts", helper)]);
    let mut tools: Vec<_> =
        findings(&report, SHELL).iter().map(|own| own["tool"].to_string()).collect();
    tools.sort();
    assert_eq!(tools, ["\"one\"", "\"two\""]);
}

fn across_files() -> Project {
    let project = Project::new();
    project
        .write("a.py", python("from b import count\ncount(value)"))
        .write("b.py", "import os\ndef count(name):\n    os.system('wc ' + name)\n");
    project
}

#[test]
fn the_way_across_files_is_shown_and_caps_the_grade() {
    let project = across_files();
    let report = project.run(&["scan", "--json", "--output", "sarif=out.sarif"]).json();
    let finding = findings(&report, SHELL)[0];
    assert_eq!(
        finding["evidence"],
        "value (a.py:5) → count (line 8) → name (b.py:2) → os.system (line 3)"
    );
    assert_eq!(
        finding["flow"][1],
        json!({"name": "count", "location": {"file": "a.py", "line": 8}})
    );
    assert_eq!(report["overall"], 20);
    let sarif: Value = serde_json::from_str(&project.read("out.sarif")).unwrap();
    let result =
        list(&sarif["runs"][0]["results"]).iter().find(|own| own["ruleId"] == SHELL).unwrap();
    let steps = list(&result["codeFlows"][0]["threadFlows"][0]["locations"]).iter();
    let files: Vec<_> = steps
        .map(|step| &step["location"]["physicalLocation"]["artifactLocation"]["uri"])
        .collect();
    assert_eq!(files, ["a.py", "a.py", "b.py", "b.py"]);
}

#[test]
fn a_tool_that_is_there_to_run_commands_gets_a_warning() {
    let severity = |body: &str| {
        let report = scan(&[("a.py", &python(body).replace("value", "command"))]);
        findings(&report, SHELL)[0]["severity"].clone()
    };
    assert_eq!(
        [severity("os.system(value)"), severity("os.system('git ' + value)")],
        ["warn", "error"]
    );
}

#[test]
fn recursion_and_wide_call_trees_end() {
    let level =
        |n: usize| format!("def f{n}(x):\n    f0(x)\n{}", format!("    f{}(x)\n", n + 1).repeat(8));
    let helpers: String = (0..9).map(level).collect();
    let helper = format!("import os\n{helpers}def f9(x):\n    os.system('wc ' + x)\n");
    let report = scan(&[("a.py", &python("from b import f0\nf0(value)")), ("b.py", &helper)]);
    assert_eq!(files_flagged(&report, SHELL), ["b.py"]);
}

#[test]
fn tools_are_found_behind_a_project_s_own_wrappers() {
    #[rustfmt::skip]
    let cases: &[&[(&str, &str)]] = &[
        &[("r.py", "class Registry:\n    def reader(self, name=None):\n        return self._add(name)\n    def _add(self, name):\n        def decorate(f):\n            self.server.tool(name=name)(f)\n        return decorate\n"),
          ("a.py", "@tools.reader('net_ping')\ndef other(): ...\n@cache.keep('no')\ndef no(): ...\n")],
        &[("r.py", "ALL = []\ndef offered(f):\n    ALL.append(f)\n    return f\ndef start(mcp):\n    for f in ALL:\n        mcp.add_tool(f)\n"),
          ("a.py", "from r import offered\n@offered\ndef net_ping(): ...\n")],
        &[("r.py", "def guarded(f):\n    @mcp.tool()\n    @wraps(f)\n    def inner(*args): ...\n    return inner\n"),
          ("a.py", "from r import guarded\n@guarded\ndef net_ping(): ...\n")],
        &[("net.py", "sub = FastMCP('net')\n@sub.tool()\ndef ping(): ...\n"),
          ("a.py", "import net\nmcp = FastMCP('all')\nmcp.mount(net.sub, prefix='net')\n")],
        &[("r.js", "export class S extends McpServer {\n addReader(...all) { return super.tool(...all); }\n}"),
          ("a.js", "export function add(s) { s.addReader('net_ping', 'Ping.', {}, () => 1); }")],
        &[("a.js", "const ALL = { ping: { text: 'Ping.' } };\nfor (const [name, one] of Object.entries(ALL)) server.tool(`net_${name}`, one.text, {}, () => 1);")],
        &[("a.go", "package main\nfunc all() api.Tool {\n name := defaults.Prefix() + \"_ping\"\n return api.Tool{Name: name, Description: \"Ping.\"}\n}\n"),
          ("defaults/b.go", "package defaults\nfunc Prefix() string { return \"net\" }\n")],
        &[("a.js", "export const ALL = { net_ping: tool({ description: 'Ping.', inputSchema: {} }) };")],
        &[("a.js", "function define(shape, name) { return { name, description: 'Ping.', inputSchema: shape }; }\nconst ALL = [define({}, 'net_ping')];")],
        &[("a.py", "class Ping(ToolHandler):\n    def __init__(self):\n        super().__init__('net_ping')\n    def listed(self):\n        return Tool(name=self.name, description='Ping.', inputSchema={})\n")],
        &[("a.rs", "#[mcp_tool(name = \"net_ping\", description = concat!(\"Ping \", \"it.\"))]\npub struct Ping { pub host: String }\n")],
    ];
    for files in cases {
        assert_eq!(names(&scan(files)), ["net_ping"], "{}", files[0].1);
    }
}

#[test]
fn a_name_that_cannot_be_worked_out_is_not_checked() {
    let code = "package main\nvar a = api.Tool{Name: \"ping\", Description: \"Ping.\"}\nvar b = api.Tool{Name: os.Getenv(\"P\") + \"_count\", Description: \"Count.\"}\n";
    let report = scan(&[("a.go", code)]);
    assert_eq!(report["notChecked"][0]["what"], "tools with computed names");
}

#[test]
fn a_name_is_a_duplicate_inside_a_function_unless_a_branch_chooses() {
    let count = |second: &str| {
        let code = format!(
            "function add(s) {{\ns.tool('a', 'A.', {{}}, f);\n{second}s.tool('a', 'B.', {{}}, f);\n}}"
        );
        findings(&scan(&[("a.js", &code)]), "duplicate-name").len()
    };
    assert_eq!([count(""), count("if (old) "), count("}\nfunction more(s) {\n")], [1, 0, 0]);
}

#[test]
fn a_live_audit_places_a_tool_behind_a_wrapper() {
    let project = Project::new();
    project
        .write("r.js", "export function offer(key, run) { server.tool(key, TEXTS[key], {}, run); }")
        .write("a.js", "import { offer } from './r.js';\n\noffer('find_parcels', () => 1);");
    let report = project.audit(&json!({"tools": [tool_with(json!({}))]}), &[]).json();
    assert_eq!(report["tools"][0]["location"], json!({"file": "a.js", "line": 3}));
}
