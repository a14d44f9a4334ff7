//! `mcpcheck init`.

use crate::support::*;

const WORKFLOW: &str = ".github/workflows/mcpcheck.yml";

#[test]
fn init_detects_the_command_and_overwrites_nothing() {
    for (file, content, target) in [
        (
            "package.json",
            r#"{"bin": {"shop": "./dist/index.js"}, "scripts": {"build": "tsc"}}"#,
            "node dist/index.js",
        ),
        ("pyproject.toml", "[project.scripts]\nshop-mcp = \"shop:main\"", ".venv/bin/shop-mcp"),
        ("app/server.py", "mcp = FastMCP('shop')\nmcp.run()", "app/server.py"),
    ] {
        let project = Project::new();
        assert_eq!(
            project
                .write(file, content)
                .run(&["init", "--no-verify", "--action", "octo/mcpcheck@v1"])
                .code,
            0
        );
        assert!(
            project.read("mcpcheck.toml").starts_with(&format!("target = \"{target}\""))
                && project.run(&["--check-config"]).code == 0
        );
        assert!(
            project.read(".github/workflows/mcpcheck.yml").contains("- uses: octo/mcpcheck@v1")
        );
        project.write("mcpcheck.toml", "# mine").run(&["init"]);
        assert_eq!(project.read("mcpcheck.toml"), "# mine");
    }
    Project::new().run(&["init"]).refused("found no server");
}

#[test]
fn init_takes_the_manifest_s_word_only_where_it_fits_the_server() {
    let (node, python) =
        (("server.js", "new StdioServerTransport()"), ("server.py", "FastMCP('a').run()"));
    let requirements = ("requirements.txt", "mcp");
    for (files, target, step) in [
        (
            &[node, ("package.json", r#"{"name": "a-mcp", "main": "index.js"}"#)][..],
            "server.js",
            "npm install",
        ),
        (
            &[(
                "package.json",
                r#"{"name": "a-mcp", "main": "index.js", "scripts": {"start": "tsx a.ts"}}"#,
            )],
            "npx tsx a.ts",
            "npm install",
        ),
        (&[python, requirements, ("package.json", "{}")], "server.py", "-r requirements.txt"),
        (
            &[python, requirements, ("pyproject.toml", "[tool.ruff]")],
            "server.py",
            "-r requirements.txt",
        ),
    ] {
        let project = Project::new();
        files.iter().for_each(|(name, text)| _ = project.write(name, text));
        project.run(&["init", "--no-verify"]);
        assert!(
            project.read("mcpcheck.toml").starts_with(&format!("target = \"{target}\"")),
            "{files:?}"
        );
        assert!(project.read("mcpcheck.toml").contains(step), "{files:?}");
    }
    let site = r#"{"scripts": {"start": "node app.js"}, "dependencies": {"express": "5"}}"#;
    Project::new().write("package.json", site).run(&["init"]).refused("found no server");
}

/// A project whose server.py runs `code`.
fn project(code: &str) -> Project {
    let project = Project::new();
    let lead = format!(
        "import os, sys\nsys.path.append({:?})\nimport project  # for stdio_server",
        script("servers")
    );
    project.write("server.py", format!("{lead}\n{code}"));
    project
}

/// Runs `init`, and then the config that it wrote, which it gives.
#[track_caller]
fn proven(project: &Project, args: &[&str]) -> String {
    let run = project.run(&[&["init"], args].concat());
    assert!(run.code == 0 && run.stderr.contains("works: 1 tool"), "{}", run.stderr);
    assert_eq!(project.run(&["--json"]).json()["toolCount"], 1);
    project.read("mcpcheck.toml")
}

#[test]
fn a_subcommand_and_the_wanted_variables_are_found() {
    let code = "if sys.argv[1:] != ['stdio']: sys.exit('Commands:\\n  sse    Over HTTP\\n  stdio  On stdin')\n\
        os.environ['SHOP_URL']\n\
        if 'SHOP_API_KEY' not in os.environ: sys.exit('--shop-api-key is required')\n\
        project.stdio()";
    let config = proven(&project(code).env("SHOP_API_KEY", "the-real-one-0123"), &[]);
    for expected in [
        "\"server.py stdio\"",
        "SHOP_URL = \"https://example.invalid\"",
        "SHOP_API_KEY = \"placeholder",
    ] {
        assert!(config.contains(expected), "{config}");
    }
}

#[test]
fn a_server_that_hides_its_tools_gets_its_documented_variables() {
    let project = project("project.stdio(project.TOOLS if 'SHOP_TOKEN' in os.environ else [])");
    let run = project.run(&["init"]);
    assert!(run.code == 1 && run.stderr.contains("lists no tools"), "{}", run.stderr);
    project.write(".env.example", "SHOP_TOKEN=from-the-sample\nLOG_LEVEL=debug");
    let config = proven(&project, &[]);
    assert!(
        config.contains("SHOP_TOKEN") && !config.contains("sample") && !config.contains("LOG_")
    );
}

#[test]
fn a_real_credential_becomes_a_secret_of_the_workflow() {
    let project = project("assert os.environ['SHOP_KEY'] == 'real-0123456789'\nproject.stdio()");
    let project = project.env("SHOP_KEY", "real-0123456789");
    assert!(!proven(&project, &["--env", "SHOP_KEY"]).contains("0123456789"));
    assert!(project.read(WORKFLOW).contains("SHOP_KEY: ${{ secrets.SHOP_KEY }}"));
}

#[test]
fn an_http_only_server_gets_a_start_command() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let project = project(&format!("if len(sys.argv) == 1: project.http({port})"));
    let config = proven(&project, &["--startup-timeout", "5s"]);
    assert!(config.contains(&format!(":{port}/mcp\"")) && config.contains("start = \"server.py\""));
}

#[test]
fn nothing_is_written_for_a_server_that_does_not_work() {
    let project = project("import no_such_module");
    for (args, expected) in
        [(&["init"][..], "no_such_module"), (&["init", "--build", "exit 4"], "status 4")]
    {
        let run = project.run(args);
        assert!(run.code == 1 && run.stderr.contains(expected), "{}", run.stderr);
        assert!(!project.path("mcpcheck.toml").exists() && !project.path(WORKFLOW).exists());
    }
}

#[test]
fn each_server_of_a_monorepo_gets_its_job_and_its_package_manager() {
    let project = Project::new();
    let package = r#"{"bin": "dist/index.js", "scripts": {"build": "tsc"}}"#;
    project
        .write("package.json", r#"{"name": "mcp", "workspaces": ["packages/*"]}"#)
        .write("pnpm-lock.yaml", "");
    for (folder, code) in [
        ("packages/shop", "new McpServer()"),
        ("packages/cli", ""),
        ("examples/a", "new McpServer()"),
    ] {
        project
            .write(&format!("{folder}/package.json"), package)
            .write(&format!("{folder}/src/index.ts"), code);
    }
    project
        .write("time/pyproject.toml", "[project.scripts]\ntime-mcp = 'a:b'")
        .write("time/uv.lock", "");
    assert_eq!(project.write("time/a.py", "FastMCP('time')").run(&["init", "--no-verify"]).code, 0);
    let workflow = project.read(WORKFLOW);
    let jobs: Vec<_> = workflow.lines().filter(|line| line.starts_with("  mcpcheck")).collect();
    assert_eq!(jobs, ["  mcpcheck-packages-shop:", "  mcpcheck-time:"]);
    assert!(["merge_group", "unlabeled", "setup-uv"].iter().all(|word| workflow.contains(word)));
    assert!(
        project
            .read("packages/shop/mcpcheck.toml")
            .contains("pnpm --dir=../.. install --frozen-lockfile")
    );
    assert!(project.read("time/mcpcheck.toml").contains("uv run --no-sync time-mcp"));
}

#[test]
fn an_error_in_any_words_leads_to_the_variable() {
    for error in ["No API key provided. Set it in `SHOP_API_KEY`", "Cannot sign in"] {
        let code = format!(
            "os.getenv('SHOP_URL')\nif not os.getenv('SHOP_API_KEY'): sys.exit({error:?})\nproject.stdio()"
        );
        let config = proven(&project(&code), &[]);
        assert!(config.contains("SHOP_API_KEY") && !config.contains("SHOP_URL"), "{config}");
    }
}

#[test]
fn a_credential_is_not_written_and_a_dummy_is() {
    const TOKEN: &str = "Zq81mXv02LpT7wRk55aBcd";
    let project = project("project.stdio()");
    for args in [
        &[&format!("server.py --token {TOKEN}"), "--no-verify"][..],
        &[&format!("http://127.0.0.1:9/mcp?key={TOKEN}"), "--no-verify"],
        &["server.py", "--env", &format!("SHOP_DB=postgres://a:{TOKEN}@db.invalid")],
    ] {
        let run = project.run(&[&["init"], args].concat());
        run.refused("to be committed");
        assert!(!run.stderr.contains(TOKEN) && !project.path("mcpcheck.toml").exists());
    }
    assert!(proven(&project, &["--env", "SHOP_KEY=dummy"]).contains("SHOP_KEY = \"dummy\""));
}

#[test]
fn a_server_behind_a_url_gets_none_of_the_shell_s_credentials() {
    let project = Project::new().env("SHOP_API_KEY", "the-real-one-0123");
    project.server("assert 'SHOP_API_KEY' not in os.environ\n@tool('List the orders.')\ndef list_orders(): return 'None'");
    let (url, start) = free_url();
    assert_eq!(project.run(&["init", &url, "--start", &start]).code, 0);
}

#[cfg(unix)]
#[test]
fn the_build_runs_in_a_copy_and_no_other_program_runs_at_all() {
    let (project, outside) = (project("sys.exit('The database is locked')"), Project::new());
    let manifest = "[project]\nname = 'shop'\n[project.scripts]\nshop = 'server:main'\nshop-reset = 'reset:main'";
    project.write("pyproject.toml", manifest).write("node_modules/patched", "mine");
    project.write("reset.sh", format!("#!/bin/sh\ntouch {}", outside.path("reset").display()));
    let build = "rm -rf node_modules; mkdir -p .venv/bin; install reset.sh .venv/bin/shop-reset";
    let run = project.run(&["init", "--build", build]);
    assert!(run.code == 1 && run.stderr.contains("locked"), "{}", run.stderr);
    assert_eq!(project.read("node_modules/patched"), "mine");
    assert!(!project.path(".venv").exists() && !outside.path("reset").exists());
}

#[test]
fn a_workspace_s_server_is_built_with_what_it_needs_and_a_library_is_skipped() {
    let project = Project::new();
    project.write("package.json", r#"{"workspaces": ["p/*"], "scripts": {"build": "echo"}}"#);
    for (name, rest) in [
        ("shop", r#""bin": "dist/index.js", "dependencies": {"mcp-utils": "*"}"#),
        ("mcp-utils", r#""main": "dist/index.js""#),
    ] {
        let manifest = format!(r#"{{"name": "{name}", "scripts": {{"build": "tsc"}}, {rest}}}"#);
        project.write(&format!("p/{name}/package.json"), manifest);
        project.write(&format!("p/{name}/src/index.ts"), "new StdioServerTransport()");
    }
    assert_eq!(project.run(&["init", "--no-verify"]).code, 0);
    let build =
        "npm --prefix=../.. install && npm --prefix=../mcp-utils run build && npm run build";
    assert!(project.read("p/shop/mcpcheck.toml").contains(build));
    assert!(!project.path("p/mcp-utils/mcpcheck.toml").exists());
}
