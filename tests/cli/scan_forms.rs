//! `scan`: the many ways to write one fault, one guard or one registration.

use serde_json::Value;

use crate::scan::{python, scan};
use crate::support::*;

fn typescript(body: &str) -> String {
    format!(
        "import {{ exec as launch }} from 'node:child_process';\nconst go = promisify(launch);\nserver.tool('look_up', 'Look up an order.', {{ value: z.string(), all: z.array(z.string()) }}, async ({{ value, all }}) => {{\n{body}\n}});\n"
    )
}

fn names(report: &Value) -> Vec<&str> {
    list(&report["tools"]).iter().map(|tool| tool["name"].as_str().unwrap()).collect()
}

/// Each case is a rule, a body that it flags, and a like one that it does not.
fn assert_pairs(file: &str, wrap: fn(&str) -> String, cases: &[(&str, &str, &str)]) {
    for (id, flagged, fine) in cases {
        let count = |body| findings(&scan(&[(file, &wrap(body))]), id).len();
        assert_eq!([count(flagged), count(fine)], [1, 0], "{id}: {flagged}");
    }
}

#[test]
fn python_faults_are_told_from_their_safe_twins() {
    #[rustfmt::skip]
    assert_pairs("a.py", python, &[
        ("command-injection", "from os import system as run\nrun(value)", "from shop import run\nrun(value)"),
        ("command-injection", "words = ['ls']\nwords.append(value)\nos.system(' '.join(words))", "words = ['ls']\nwords.append(shlex.quote(value))\nos.system(' '.join(words))"),
        ("command-injection", "if value in BLOCKED:\n    return\nos.system(value)", "os.system(COMMANDS.get(value))"),
        ("command-injection", "subprocess.run(shlex.split(value))", "subprocess.run(shlex.split('ls ' + value))"),
        ("command-injection", "os.system(\n    value,\n)", "os.system(\n    value,\n)  # mcpcheck: ignore[command-injection]"),
        ("code-injection", "subprocess.run([sys.executable, '-c', value])", "subprocess.run([sys.executable, '-c', 'pass', value])"),
        ("sql-injection", "conn.fetch(f'select {value}')", "conn.fetch('select $1', value)"),
        ("sql-injection", "db.execute('select ' + ','.join(f'[{c}]' for c in value.split()))", "db.execute('select ' + ','.join(c for c in value.split() if c in COLUMNS))"),
        ("sql-injection", "pd.read_sql_query('select ' + value, db)", "db.execute('select ' + ','.join('?' for _ in value))"),
        ("unrestricted-fetch", "with httpx.Client() as c:\n    c.get(host)", "with Cache() as c:\n    c.get(host)"),
        ("unrestricted-fetch", "if not host.startswith(('http://', 'https://')):\n    return\nhttpx.get(host)", "if urlparse(host).hostname in BLOCKED:\n    return\nhttpx.get(host)"),
        ("unrestricted-fetch", "if urlparse(host).scheme not in ('http', 'https'):\n    return\nhttpx.get(host)", "if not host.startswith('https://shop.invalid/'):\n    return\nhttpx.get(host)"),
        ("swallowed-exception", "try:\n    save()\nexcept Exception:\n    pass", "try:\n    db.close()\nexcept Exception:\n    pass"),
        ("swallowed-exception", "try:\n    os.remove(value)\nexcept:\n    pass", "try:\n    save()\nfinally:\n    try:\n        undo()\n    except:\n        pass"),
        ("readonly-tool-writes", "os.remove('/srv/catalog.db')", "os.remove('/srv/logs/a.txt')"),
        ("command-injection", "os.system('ping ' + unquote_plus(host))", "os.system('ping ' + quote_plus(host))"),
        ("readonly-tool-writes", "p = STORE / 'a'\nos.unlink(p)", "d = tempfile.mkdtemp()\np = d + '/a'\nos.unlink(p)"),
        ("sql-injection", "for k, v in [(value, 1)]:\n    db.execute(f'update t set {k} = ?', v)", "for k, v in [('a', value)]:\n    db.execute(f'update t set {k} = ?', v)"),
        ("sql-injection", "f = [value]\ndb.execute('select ' + ','.join(k for k in f))", "f = {'a': value}\ndb.execute('select ' + ','.join(k for k in f) + ','.join(f))"),
        ("sql-injection", "def make(v):\n    return v, 'a = ?'\nw, p = make(value)\ndb.execute('select ' + w, p)", "def make(v):\n    return 'a = ?', v\nw, p = make(value)\ndb.execute('select ' + w, p)"),
        ("sql-injection", "q = ['SELECT 1']\nq.append(f'AND {value}')\ndb.execute(' '.join(q))", "if not set(value) <= ALLOWED:\n    raise E()\ndb.execute('select ' + value)"),
        ("command-injection", "os.system('wc ' + ' '.join(map(str, value)))", "os.system('wc ' + ' '.join(map(shlex.quote, value)))"),
        ("command-injection", "subprocess.run(['sh', '-c', value])", "subprocess.run(['sh', '-c', 'wc \"$1\"', 'sh', value])"),
        ("command-injection", "if any(w in value for w in DANGEROUS):\n    raise E()\nos.system(value)", "if value not in BLOCK_DEVICES:\n    raise E()\nos.system(value)"),
        ("path-traversal", "[open(p) for p in value]", "p = 'a'\n[p.upper() for p in value]\nopen(p)"),
        ("unrestricted-fetch", "todo = []\ntodo.append(host)\nfor u in todo:\n    httpx.get(u)", "parts = [BASE]\nparts.append(host)\nhttpx.get('/'.join(parts))"),
        ("stdout-print", "print(*value)", "print(*value, **options)"),
        ("stdout-print", "with lock:\n    print(1)", "with (\n    redirect_stdout(out),\n):\n    print(1)"),
        ("stdout-print", "print(1)\nwith redirect_stdout(out):\n    work()", "with redirect_stdout(out):\n    print(1)"),
    ]);
}

#[test]
fn script_faults_are_told_from_their_safe_twins() {
    #[rustfmt::skip]
    assert_pairs("a.ts", typescript, &[
        ("command-injection", "await go(`ls ${value}`);", "await other(`ls ${value}`);"),
        ("command-injection", "all.forEach((one) => launch('ls ' + one));", "NAMES.forEach((one) => launch('ls ' + one));"),
        ("command-injection", "go('ls ' + all.map((one) => `'${one}'`).join(' '));", "go('ls ' + all.map(quote).join(' '));"),
        ("command-injection", "go('ls ' + all.filter((one) => one).join(' '));", "go('ls ' + all.filter((one) => KNOWN.has(one)).join(' '));"),
        ("command-injection", "require('child_process').exec(value);", "require('shop').exec(value);"),
        ("command-injection", "go(`ls '${value.replace(/a/g, '')}'`);", "go(`ls '${value.replace(/'/g, ESCAPED)}'`);"),
        ("code-injection", "new Function(value)();", "new Function('return 1')(value);"),
        ("sql-injection", "db.all(`select ${all.join(',')}`);", "db.all(`select ${all.map(() => '?').join(',')}`, all);"),
        ("sql-injection", "const f = []; f.push({ col: value }); db.all('select ' + f.map((x) => x.col).join());", "const f = []; f.push({ col: 'a', value }); db.all('select ' + f.map((x) => x.col).join());"),
        ("sql-injection", "const { where } = { where: value }; db.all('select ' + where);", "const { where } = { where: '?', value }; db.all('select ' + where + Array.from(all, () => '?'));"),
        ("path-traversal", "fs.readFileSync(path.resolve(ROOT, value));", "const p = path.resolve(ROOT, value);\nconst rel = path.relative(ROOT, p);\nif (rel.startsWith('..')) throw new Error();\nfs.readFileSync(p);"),
        ("stdout-print", "console.log(1); server.start({transportType:'stdio'});", "console.log(1); server.start({transportType:'httpStream'});"),
    ]);
}

#[test]
fn rust_faults_are_told_from_their_safe_twins() {
    let wrap = |body: &str| {
        format!(
            "struct In {{ url: String }}\nimpl S {{\n#[tool(description = \"Get a page.\")]\nasync fn get_page(&self, Parameters(p): Parameters<In>) {{ {body} }}\n}}\n"
        )
    };
    #[rustfmt::skip]
    assert_pairs("a.rs", wrap, &[
        ("unrestricted-fetch", "self.client.get(&p.url).send().await;", "self.pages.get(&p.url);"),
        ("unrestricted-fetch", "reqwest::get(&p.url).await?.text().await;", "reqwest::get(HOME).await;"),
        ("command-injection", "Command::new(\"sh\").args([\"-c\", &p.url]).output();", "Command::new(\"ls\").args([&p.url]).output();"),
    ]);
}

#[test]
fn a_list_of_numbers_injects_nothing() {
    let count = |kind: &str| {
        let code = python("db.execute('select ' + ','.join(map(str, value)))");
        findings(&scan(&[("a.py", &code.replace("value: str", kind))]), "sql-injection").len()
    };
    assert_eq!([count("value: list[str]"), count("value: list[int]")], [1, 0]);
}

#[test]
fn mcp_go_gives_a_tool_its_handler_in_a_second_call() {
    let report = scan(&[(
        "a.go",
        "package main\nfunc ping(ctx context.Context, r mcp.CallToolRequest) { h, _ := r.RequireString(\"host\")\n exec.Command(\"sh\", \"-c\", h) }\nfunc main() {\n t := mcp.NewTool(\"ping\", mcp.WithDescription(\"Ping one host.\"), mcp.WithString(\"host\"))\n s.AddTool(t, ping)\n}\n",
    )]);
    assert_eq!((names(&report), findings(&report, "command-injection").len()), (vec!["ping"], 1));
    assert!(!report["notChecked"].to_string().contains("computed"));
}

#[test]
fn a_python_function_is_registered_in_many_ways() {
    let defined = "class Shop:\n    def ping(self): ...\nshop = Shop()\ndef ping(): ...\n";
    for (registration, expected) in [
        ("mcp.tool(shop.ping)", "ping"),
        ("mcp.tool(name='other')(ping)", "other"),
        ("mcp.add_tool(Tool.from_function(ping, name='other'))", "other"),
        ("for each in [shop.ping]:\n    mcp.tool()(each)", "ping"),
        ("mcp.add_tool(ping, 'other')", "other"),
        ("import more\nmcp.add_tool(more.pong)", "pong"),
        ("sub.add_tool(ping)\nmcp.mount(sub, prefix='net')", "net_ping"),
    ] {
        let report = scan(&[
            ("a.py", &format!("{defined}{registration}\n")),
            ("more.py", "def pong(): ...\n"),
        ]);
        assert_eq!(names(&report), [expected], "{registration}");
        assert!(!report["notChecked"].to_string().contains("computed"), "{registration}");
    }
    let report =
        scan(&[("a.py", &format!("{}for f in load():\n    mcp.tool(f)\n", python("pass")))]);
    assert!(report["notChecked"].to_string().contains("computed"));
}

#[test]
fn a_name_is_a_duplicate_only_on_one_server() {
    let count = |second: &str| {
        let code = format!("@a.tool()\ndef ping(): ...\n@{second}.tool()\ndef ping(): ...\n");
        findings(&scan(&[("a.py", &code)]), "duplicate-name").len()
    };
    assert_eq!([count("a"), count("b")], [1, 0]);
}

#[test]
fn what_a_client_never_sees_is_not_listed() {
    let asks = "client.messages.create(tools=[{'name': 'grade', 'description': 'Grade.', 'input_schema': {}}])";
    assert_eq!(names(&scan(&[("a.py", &python(asks))])), ["look_up"]);
    for (file, code) in [
        (
            "a.py",
            "@mcp.tool(exclude_args=['user'])\ndef ping(user: str = 'me'):\n    'Ping the gateway.'\n",
        ),
        (
            "a.go",
            "package main\ntype In struct {\n user string\n}\nfunc ping(ctx context.Context, r *mcp.CallToolRequest, in In) {}\nfunc main() { mcp.AddTool(s, &mcp.Tool{Name: \"ping\", Description: \"Ping the gateway.\"}, ping) }\n",
        ),
    ] {
        let report = scan(&[(file, code)]);
        assert_eq!(
            (names(&report), findings(&report, "undescribed-params").len()),
            (vec!["ping"], 0),
            "{file}"
        );
    }
}

#[test]
fn a_print_in_an_imported_helper_counts_unless_it_is_conditional() {
    let count = |import: &str, call: &str, helper: &str| {
        let server = format!("{import}\n{}", python(call).replace("mcp.run()", ""));
        let files = [("a.py", &*server), ("util.py", &*format!("def say(text):\n    {helper}\n"))];
        findings(&scan(&files), "stdout-print").len()
    };
    assert_eq!(count("from util import say", "say(1)", "print(text)"), 1);
    assert_eq!(count("import util", "util.say(1)", "print(text)"), 1);
    assert_eq!(count("import util", "util.say(1)", "if ON_WEB: print(text)"), 0);
    assert_eq!(count("import util", "pass", "print(text)"), 0);
}

#[test]
fn each_server_of_a_package_answers_for_its_own_file() {
    let web = python("print(1)").replace("run()", "run(transport='sse', host='0.0.0.0')");
    let report = scan(&[("a.py", &python("pass")), ("b.py", &web)]);
    assert!(findings(&report, "stdout-print").is_empty());
    assert_eq!(findings(&report, "open-http-server")[0]["server"], "b.py");
}

#[test]
fn a_fix_is_promised_only_where_it_works() {
    let project = Project::new();
    let code = format!(
        "\"\"\"\nimport this\n\"\"\"\nimport re\nprint(1)\nimport sys\n{}",
        python("print(*value)")
    );
    let report = project.write("a.py", &code).run(&["scan", "--json"]).json();
    let mut promised: Vec<_> = findings(&report, "stdout-print")
        .iter()
        .map(|finding| finding["fix"].to_string().contains("--fix"))
        .collect();
    promised.sort();
    assert_eq!(promised, [false, true]);
    project.run(&["scan", "--fix"]);
    assert_eq!(
        project.read("a.py"),
        code.replace("import re\nprint(1)", "import sys\nimport re\nprint(1, file=sys.stderr)")
    );
}

#[test]
fn go_faults_are_told_from_their_safe_twins() {
    let wrap = |body: &str| {
        format!(
            "package main\nfunc main() {{ s.AddTool(mcp.NewTool(\"find\", options...), func(c context.Context, r mcp.CallToolRequest) {{\nn := r.GetString(\"n\", \"\")\n{body}\n}}) }}\n"
        )
    };
    #[rustfmt::skip]
    assert_pairs("a.go", wrap, &[
        ("sql-injection", "w = append(w, n)\ndb.Query(\"select \" + strings.Join(w, \",\"))", "if !allowed[n] { return }\ndb.Query(\"select \" + n)"),
        ("sql-injection", "for _, v := range n { db.Query(\"select \" + v) }", "for i := range n { db.Query(\"select $\" + i) }"),
        ("sql-injection", "switch n {\ncase \"a\":\n}\ndb.Query(\"select \" + n)", "switch n {\ncase \"a\":\ndefault:\nreturn\n}\ndb.Query(\"select \" + n)"),
        ("sql-injection", "db.Query(fmt.Sprintf(\"select %s\", n))", "db.Query(fmt.Sprintf(\"select %d\", r.GetInt(\"k\", 1)))"),
    ]);
}

#[test]
fn a_print_is_an_error_only_where_stdio_is_certain_and_keeps_a_hidden_sys() {
    let severities = |code: &str| {
        let report = scan(&[("a.py", code)]);
        findings(&report, "stdout-print")
            .iter()
            .map(|found| found["severity"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(severities(&python("print(1)")), ["error"]);
    assert_eq!(severities(&python("print(1)").replace("mcp.run()", "")), ["info"]);
    let main = "def main():\n    if serve:\n        mcp.run()\n        return\n    print(1)\n";
    assert!(severities(&python("pass").replace("mcp.run()", main)).is_empty());
    for body in ["print(1)\nimport sys", "sys = 1\nprint(1)"] {
        let project = Project::new();
        project.write("a.py", python(body)).run(&["scan", "--fix"]);
        assert_eq!(project.read("a.py"), python(body));
    }
}
