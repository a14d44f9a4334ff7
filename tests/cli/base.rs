//! `--base`: comparing with another commit.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::support::*;

const BOTH: &[&str] = &["find_parcels", "list_carriers"];
const ONE: &[&str] = &["find_parcels"];

/// Branch `main` is the base, once `branch` is called.
struct Repository(Project);

impl Repository {
    fn new() -> Self {
        let project = Project::new();
        let temp = project.path("temp").display().to_string();
        project.write("temp/.keep", "").write(".gitignore", "temp\nsite\ndist\nurl\n");
        let repository = Self(project.env("TMPDIR", &temp));
        repository.git(&["init", "--quiet", "--initial-branch=main"]);
        repository.tools("tools.json", BOTH);
        repository
    }

    fn git(&self, args: &[&str]) -> String {
        let output = std::process::Command::new("git")
            .args(["-c", "user.name=a", "-c", "user.email=a@example.invalid"])
            .args(args)
            .current_dir(self.0.path(""))
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn tools(&self, file: &str, names: &[&str]) -> &Self {
        let tools: Vec<_> = names.iter().map(|name| tool(json!({"name": name}))).collect();
        self.0.write(file, json!({"tools": tools}).to_string());
        self
    }

    fn branch(&self) -> &Self {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--message=Base"]);
        self.git(&["checkout", "--quiet", "-b", "change"]);
        self
    }

    fn config(&self, catalog: &str, rest: &str) -> &Self {
        self.0.write("mcpcheck.toml", format!("target = {}\n{rest}", json!(server(catalog))));
        self
    }

    fn compare(&self, args: &[&str]) -> Run {
        let run = self.0.run(&[&["--json", "--base", "main", "--no-probes"], args].concat());
        self.assert_clean();
        run
    }

    fn assert_clean(&self) {
        assert_eq!(self.0.path("temp").read_dir().unwrap().count(), 1, "a folder was left");
    }
}

fn server(catalog: &str) -> String {
    format!("{PYTHON} {} good --catalog {catalog}", script("zoo/zoo.py"))
}

#[track_caller]
fn assert_breaks(run: &Run) {
    let report = run.json();
    let changes = report["comparison"]["changes"].as_array().cloned().unwrap_or_default();
    let is_removal =
        |change: &Value| change["tool"] == "list_carriers" && change["breaking"] == true;
    assert!(run.code == 1 && changes.iter().any(is_removal), "{}", report["gate"]);
}

fn caveats(run: &Run) -> String {
    run.json()["gate"]["caveats"].to_string()
}

#[test]
fn the_base_is_audited_and_the_repository_left_alone() {
    let repository = Repository::new();
    repository.branch();
    let run = repository.compare(&[&server("tools.json")]);
    assert_eq!((run.code, &run.json()["comparison"]["changes"]), (0, &json!([])));
    repository.tools("tools.json", ONE).git(&["add", "tools.json"]);
    let state = || {
        (std::fs::read(repository.0.path(".git/index")).unwrap(), repository.0.read("tools.json"))
    };
    let before = state();
    let absolute = repository.0.path("tools.json").display().to_string();
    for target in [server("tools.json"), server(&absolute), "tools.json".into()] {
        assert_breaks(&repository.compare(&[&target]));
    }
    assert!(state() == before && repository.git(&["worktree", "list"]).lines().count() == 1);
    repository.0.run(&["tools.json", "--base", "mian"]).refused("not a commit");
}

#[test]
fn a_shared_install_ends_as_the_head_s() {
    let repository = Repository::new();
    repository.branch().tools("tools.json", ONE);
    let site = Project::new();
    let installed = site.path("tools.json").display().to_string();
    let build = format!("git describe --always && cp tools.json {installed}");
    assert_breaks(&repository.compare(&["--build", &build, &server(&installed)]));
    assert_eq!(site.read("tools.json"), repository.0.read("tools.json"));
    let unbuilt = repository.compare(&[&server(&installed)]);
    assert!(unbuilt.code == 1 && caveats(&unbuilt).contains("--build"), "{}", unbuilt.stdout);
}

#[test]
fn an_editable_install_does_not_lead_back_to_the_head() {
    let repository = Repository::new();
    let main = format!(
        "import os, sys\nos.execv(sys.executable, [sys.executable, {:?}, 'good', '--catalog', os.path.dirname(__file__) + '/tools.json'])",
        script("zoo/zoo.py")
    );
    repository.0.write("pyproject.toml", "[project]").write("src/shop/__main__.py", main);
    repository.0.write("src/shop/__init__.py", "");
    repository.tools("src/shop/tools.json", BOTH).branch().tools("src/shop/tools.json", ONE);
    let source = repository.0.path("src").display().to_string();
    let editable =
        format!("import sys, runpy; sys.path.append({source:?}); runpy.run_module(sys.argv[2])");
    let site = Project::new();
    site.write("run.py", editable);
    let launcher = site.path("run.py").display().to_string();
    assert_breaks(&repository.compare(&["--", PYTHON, &launcher, "-m", "shop"]));
}

#[test]
fn each_commit_is_built_and_run_as_its_own_config_says() {
    let repository = Repository::new();
    repository
        .config("dist/a.json", "[server]\nbuild = 'mkdir -p dist && cp tools.json dist/a.json'");
    repository.branch().git(&["rm", "--quiet", "tools.json"]);
    repository
        .config("dist/b.json", "[server]\nbuild = 'mkdir -p dist && cp new.json dist/b.json'");
    assert_breaks(&repository.tools("new.json", ONE).compare(&["--config-from", "base"]));
}

#[test]
fn a_broken_base_fails_in_every_format_until_it_is_allowed() {
    let repository = Repository::new();
    repository.branch().0.write("repaired", "");
    let (target, build) = (server("tools.json"), "cat repaired");
    let outputs = ["markdown=site/md", "junit=site/xml", "github=site/log", "html=site/html"];
    let outputs = outputs.iter().flat_map(|output| ["--output", output]);
    let args: Vec<_> = [target.as_str(), "--build", build].into_iter().chain(outputs).collect();
    let run = repository.compare(&args);
    assert!(run.code == 1 && caveats(&run).contains("repaired"), "{}", run.stdout);
    for file in ["md", "xml", "log", "html"] {
        assert!(repository.0.read(&format!("site/{file}")).contains("could not be made"), "{file}");
    }
    let run = repository.compare(&[&args[..], &["--allow-broken-base"]].concat());
    assert!(run.code == 0 && repository.0.read("site/md").contains("nothing was compared"));
    let run = repository.compare(&[&target, "--build", "exit 3", "--allow-broken-base"]);
    assert_eq!((run.code, alarms(&run.json())), (1, vec!["connect-failed"]));
}

#[test]
fn the_base_s_snapshot_counts_unless_it_is_broken_and_this_commit_repairs_it() {
    let args = ["--base-snapshot", "mcpcheck.snapshot.json"];
    let repository = Repository::new();
    repository
        .config("tools.json", "[gate]\nbaseline = 'old.json'")
        .tools("old.json", BOTH)
        .branch();
    assert_breaks(&repository.tools("tools.json", ONE).tools("old.json", ONE).compare(&args));

    let repository = Repository::new();
    repository.config("tools.json", "").0.write(args[1], "<<<<<<< ours\n");
    assert_eq!(repository.branch().compare(&args).code, 1);
    let run = repository.tools(args[1], BOTH).compare(&args);
    assert!(run.code == 0 && caveats(&run).contains("merge conflict"), "{}", run.stdout);
}

#[test]
fn the_base_s_snapshot_stands_in_for_a_base_that_does_not_build() {
    let repository = Repository::new();
    repository.config("tools.json", "[server]\nbuild = 'false'").tools("old.json", BOTH).branch();
    repository.config("tools.json", "").tools("tools.json", ONE);
    let run = repository.compare(&["--base-snapshot", "old.json"]);
    assert_breaks(&run);
    assert!(caveats(&run).contains("old.json was used instead"), "{}", run.stdout);
}

#[test]
fn a_limit_on_change_fails_where_the_base_has_no_snapshot() {
    let repository = Repository::new();
    repository.config("tools.json", "").branch();
    let args = ["--base-snapshot", "mcpcheck.snapshot.json", "--max-drop", "3"];
    assert_eq!([&args[..2], &args].map(|args| repository.compare(args).code), [0, 1]);
}

#[test]
fn a_commit_cannot_switch_off_the_base_s_checks() {
    let repository = Repository::new();
    repository.config("tools.json", "").branch().tools("tools.json", ONE).tools("old.json", BOTH);
    repository.config("tools.json", "[gate]\nallow-breaking = true");
    assert_eq!(repository.compare(&[]).code, 0);
    assert_breaks(&repository.compare(&["--config-from", "base"]));
    repository.0.write("mcpcheck.toml", "target = 'old.json'");
    assert_breaks(&repository.compare(&["--config-from", "base"]));
}

#[test]
fn a_url_is_served_by_each_commit_in_turn() {
    let repository = Repository::new();
    repository.branch().tools("tools.json", ONE);
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let url = format!("http://127.0.0.1:{port}/mcp");
    let start = format!("{PYTHON} {} --port {port} tools.json", script("servers/project.py"));
    assert_breaks(&repository.compare(&["--start", &start, &url]));
    assert!(std::net::TcpStream::connect(("127.0.0.1", port)).is_err());
    repository.compare(&[&url]).refused("--start");
    let (_other, url) = repository.0.serve("zoo/zoo.py", &["good", "--http", "url"]);
    let run = repository.compare(&["--start", &start, &url]);
    assert!(run.code == 1 && run.stdout.contains("stop it first"), "{}", run.stdout);
}

#[test]
fn an_interrupted_build_is_undone_and_passes_nothing() {
    let repository = Repository::new();
    repository.0.write("side", "base");
    repository.branch().0.write("side", "head");
    let site = Project::new();
    let installed = site.path("side");
    let build = format!("cp side {}; grep -q head side || sleep 600", installed.display());
    let args = ["tools.json", "--base", "main", "--build", &build, "--allow-broken-base"];
    let is_base = || std::fs::read_to_string(&installed).is_ok_and(|side| side == "base");
    let output = repository.0.interrupt(&args, is_base);
    assert_eq!((output.status.code(), &*site.read("side")), (Some(1), "head"));
    repository.assert_clean();
}

/// A server whose tools are the names that the Python expression `names` gives.
fn listing(names: &str) -> String {
    format!(
        "for name in {names}:\n    tools.append({{'name': name, 'description': 'List things.', 'inputSchema': {{'type': 'object'}}}})"
    )
}

const NAMES: [&str; 2] = ["['find_parcels', 'list_carriers']", "['find_parcels']"];

#[test]
fn the_base_has_the_ignored_files_and_writes_to_none() {
    let repository = Repository::new();
    let server = |end: &str| {
        format!(
            "open('node_modules/.client', 'a').write(open('side').read())\n\
            @tool('List the orders.')\ndef list_orders():\n    \
            if not (os.path.exists('.env') and open('data/shop.db').read() == ''): raise ToolError('SHOP_DB is not set')\n    {end}"
        )
    };
    let project = &repository.0;
    project
        .write(".gitignore", "temp\n.env\ndata\nnode_modules")
        .write(".env", "")
        .write("data/shop.db", "");
    project
        .write("node_modules/.client", "")
        .write("side", "base")
        .server(&server("return 'One order'"));
    repository.branch();
    let run = project
        .write("side", "head")
        .server(&server(
            "open('data/shop.db', 'w').write('migrated'); raise ToolError('no column')",
        ))
        .check(&["--base", "main"]);
    assert!(run.code == 1 && findings(&run.json(), "tool-regressed").len() == 1, "{}", run.stdout);
    assert!(!project.read("node_modules/.client").contains("base"));
}

#[test]
fn no_install_or_link_leads_the_base_to_the_head_s_code() {
    let outside = Project::new();
    for way in ["sys.path.append('node_modules/core')", "import site; site.addsitedir(SITE)"] {
        let repository = Repository::new();
        let project = &repository.0;
        project.write(".gitignore", "temp\nnode_modules").write("node_modules/.keep", "");
        std::os::unix::fs::symlink(project.path("core"), project.path("node_modules/core"))
            .unwrap();
        outside.write("core.pth", project.path("core").display().to_string());
        let way = way.replace("SITE", &format!("{:?}", outside.path("")));
        project.server(&format!("{way}\nimport core\n{}", listing("core.NAMES")));
        project.write("core/core.py", format!("NAMES = {}", NAMES[0]));
        repository.branch();
        assert_eq!(repository.compare(&["./server.py"]).code, 0, "{way}");
        project.write("core/core.py", format!("NAMES = {}", NAMES[1]));
        assert_breaks(&repository.compare(&["./server.py"]));
    }
}

#[test]
fn a_path_by_way_of_a_link_is_moved_and_a_hidden_one_fails_the_comparison() {
    let (repository, outside) = (Repository::new(), Project::new());
    repository.0.server(&listing(NAMES[0]));
    repository.branch().0.server(&listing(NAMES[1]));
    std::os::unix::fs::symlink(repository.0.path(""), outside.path("link")).unwrap();
    let command = format!("{PYTHON} {}", outside.path("link/server.py").display());
    assert_breaks(&repository.compare(&["--build", "true", "--", "sh", "-c", &command]));
    if cfg!(target_os = "linux") {
        let wrapper = outside.write("run.sh", format!("exec {command}")).path("run.sh");
        let run = repository.compare(&["--build", "true", "--", "sh", wrapper.to_str().unwrap()]);
        assert!(run.code == 1 && caveats(&run).contains("opened server.py"), "{}", run.stdout);
    }
}

#[test]
fn borrowed_packages_must_be_those_that_the_base_asks_for() {
    let repository = Repository::new();
    repository.0.server(&listing(NAMES[0])).write("requirements.txt", "mcp==1.0\n");
    repository.branch().0.write("requirements.txt", "mcp==1.0\nhttpx\n");
    assert_eq!(repository.compare(&["./server.py"]).code, 0);
    repository.0.write("requirements.txt", "mcp==2.0\n");
    let run = repository.compare(&["./server.py"]);
    assert!(run.code == 1 && caveats(&run).contains("requirements.txt"), "{}", run.stdout);
}

#[test]
fn a_submodule_s_older_commit_is_fetched_for_a_shallow_clone() {
    let (inner, repository) = (Repository::new(), Repository::new());
    inner.branch().tools("tools.json", ONE).git(&["commit", "--quiet", "--all", "--message=Less"]);
    let url = format!("file://{}", inner.0.path("").display());
    let add = ["-c", "protocol.file.allow=always", "submodule", "add", "--depth=1", &url, "inner"];
    repository.git(&add);
    let older = format!("160000,{},inner", inner.git(&["rev-parse", "main"]).trim());
    repository.git(&["update-index", "--cacheinfo", &older]);
    repository.git(&["commit", "--quiet", "--message=Base"]);
    assert_breaks(&repository.compare(&["inner/tools.json"]));
}

#[test]
fn a_field_that_leaves_a_record_or_a_linked_result_is_listed() {
    let repository = Repository::new();
    let server = |total: &str| {
        format!(
            "@tool('List the orders.')\ndef list_orders(): return {{'orders': [{{'id': 'A1', {total}}}]}}\n\
            @tool('Get one order.', ['order_id'], order_id={{'type': 'string'}})\n\
            def get_order(order_id): return {{'order': {{'id': 'A1', 'lines': [], {total}}} if order_id == 'A1' else None}}"
        )
    };
    repository.0.server(&server("'total': 3"));
    let report = repository.branch().0.server(&server("")).check(&["--base", "main"]).json();
    let details = list(&report["comparison"]["changes"]).iter().map(|change| &change["detail"]);
    assert_eq!(
        Vec::from_iter(details),
        ["Its result no longer has `order.total`", "Its result no longer has `orders[].total`"]
    );
}

#[test]
fn the_comment_gives_the_remedy_that_works_under_the_base_s_config() {
    let repository = Repository::new();
    repository.config("tools.json", "").branch().tools("tools.json", ONE);
    for (side, remedy, other) in
        [("base", "mcpcheck:allow-breaking", "[[accept]]"), ("head", "[[accept]]", "label")]
    {
        repository.compare(&["--config-from", side, "--output", "markdown=site/md"]);
        let comment = repository.0.read("site/md");
        assert!(comment.contains(remedy) && !comment.contains(other), "{comment}");
    }
}

#[test]
fn token_growth_is_limited_in_tokens_or_as_a_share() {
    let repository = Repository::new();
    repository.tools("old.json", ONE);
    let diff = |more: &[&str]| {
        repository.0.run(&[&["diff", "old.json", "tools.json", "--json"], more].concat())
    };
    let growth = diff(&[]).json()["comparison"]["tokensDelta"].as_u64().unwrap();
    for (limit, code) in [
        (growth.to_string(), 0),
        ((growth - 1).to_string(), 1),
        ("150%".into(), 0),
        ("50%".into(), 1),
    ] {
        assert_eq!(diff(&["--max-token-growth", &limit]).code, code, "{limit}");
    }
    diff(&["--max-token-growth", "nan%"]).refused("10%");
    repository.0.write("mcpcheck.toml", "[gate]\nmax-token-growth = '50%'");
    assert!(diff(&[]).stdout.contains("by more than 50%"));
    repository.0.run(&["tools.json"]).refused("need a baseline");
}

#[test]
fn a_server_that_lists_nothing_is_not_saved() {
    let repository = Repository::new();
    let run =
        repository.tools("tools.json", &[]).0.run(&[&server("tools.json"), "--save", "out.json"]);
    assert!(run.code != 0 && !repository.0.path("out.json").exists(), "{}", run.stdout);
}

#[test]
fn a_secret_that_only_the_base_is_given_stays_out_of_the_report() {
    const SECRET: &str = "onlybase7Hq2Lx9Zp4Vb8";
    let repository = Repository::new();
    let name = format!("find_{SECRET}");
    repository.tools("tools.json", &["find_parcels", &name]);
    repository.config("tools.json", &format!("[server.env]\nSHOP_TOKEN = '{SECRET}'")).branch();
    repository.tools("tools.json", ONE).config("tools.json", "");
    let run = repository.compare(&[]);
    assert!(run.stdout.contains("find_[redacted]"), "{}", run.stdout);
    assert!(!run.stdout.contains(SECRET) && !run.stderr.contains(SECRET), "{}", run.stdout);
}

#[test]
fn a_server_that_names_its_own_folder_has_not_changed() {
    let repository = Repository::new();
    let tool =
        tool(json!({"name": "find_parcels", "description": "Finds the parcels in HERE by code."}));
    repository.0.write("template.json", json!({"tools": [tool]}).to_string());
    let build =
        r#"build = 'mkdir -p dist; sed "s|HERE|$(pwd -P)|" template.json > dist/tools.json'"#;
    repository.config("dist/tools.json", &format!("[server]\n{build}")).branch();
    let report = repository.compare(&["--pinned"]).json();
    assert_eq!(report["comparison"]["changes"], json!([]));
    assert_eq!(report["comparison"]["tokensDelta"], 0);
    assert_eq!(report["comparison"]["newFindings"], json!([]));
}

#[test]
fn a_folder_in_a_schema_and_its_results_hides_no_new_error() {
    let repository = Repository::new();
    let write = |count: &str| {
        let code = format!(
            r#"import os
from kit import *
H = os.path.dirname(os.path.realpath(__file__))
fields = {{"root": {{"const": H}}, H: {{"type": "integer"}}}}
@tool("Counts the files of the workspace.", output={{"type": "object", "properties": fields}})
def count_files(): return {{"root": H, H: {count}}}
serve()
"#
        );
        repository.0.write("counts.py", code);
    };
    let kit = std::fs::read_to_string(script("servers/kit.py")).unwrap();
    repository.0.write("kit.py", kit).write(".gitignore", "temp\n__pycache__\n");
    write("1");
    repository.branch();
    let run = || repository.0.run(&["--json", "--base", "main", "--", PYTHON, "counts.py"]);
    let unchanged = run().json()["comparison"].take();
    assert_eq!([&unchanged["changes"], &unchanged["fixed"]], [&json!([]); 2]);
    write("'one'");
    assert_eq!(run().code, 1);
}
