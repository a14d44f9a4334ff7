//! A scratch folder to run mcpcheck in, and servers to run it against.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const BINARY: &str = env!("CARGO_BIN_EXE_mcpcheck");
pub const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

pub struct Project {
    folder: tempfile::TempDir,
    env: Vec<(String, String)>,
    /// The command that mcpcheck runs under.
    wrapper: Vec<String>,
}

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("no JSON: {}{}", self.stdout, self.stderr))
    }

    /// Asserts that the run was refused as bad input, with `expected` in the message.
    #[track_caller]
    pub fn refused(&self, expected: &str) {
        assert!(
            self.code == 2 && self.stderr.contains(expected),
            "exit {}: {}",
            self.code,
            self.stderr
        );
    }
}

/// A process that ends with the test.
pub struct Background(pub Child);

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Project {
    /// It has no sandbox, so that a test can read the log of each call that its server got.
    pub fn new() -> Self {
        let env = vec![("MCPCHECK_SANDBOX".into(), "off".into())];
        Self { folder: tempfile::tempdir().unwrap(), env, wrapper: Vec::new() }
    }

    /// It has the default sandbox, and mcpcheck runs in a network that has only loopback.
    #[cfg(target_os = "linux")]
    pub fn sandboxed() -> Self {
        let project = Self { env: Vec::new(), ..Self::new() };
        project.under(&["unshare", "-rn", "sh", "-c", "ip link set lo up && exec \"$@\"", "sh"])
    }

    #[cfg(target_os = "linux")]
    pub fn under(mut self, wrapper: &[&str]) -> Self {
        self.wrapper.extend(wrapper.iter().map(|word| word.to_string()));
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// mcpcheck, with none of a CI's variables, so that no test can reach the real GitHub.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut words = self.wrapper.iter().map(String::as_str).chain([BINARY]);
        let mut command = Command::new(words.next().unwrap());
        command.args(words);
        for (name, _) in std::env::vars().filter(|(name, _)| {
            ["GITHUB_", "GH_", "XDG_", "CLICOLOR", "CODEX_", "CLAUDE_", "GEMINI_", "MCPCHECK_"]
                .iter()
                .any(|prefix| name.starts_with(prefix))
        }) {
            command.env_remove(name);
        }
        command
            .args(args)
            .current_dir(self.folder.path())
            .env("PYTHONDONTWRITEBYTECODE", "1")
            .envs(self.env.clone())
            .stdin(Stdio::null());
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        let output = self.command(args).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!stderr.contains("panicked"), "{stderr}");
        Run { code: output.status.code().unwrap(), stdout, stderr }
    }

    /// Audits a listing, and gives the JSON report.
    pub fn audit(&self, listing: &Value, args: &[&str]) -> Run {
        self.write("head.json", format!("{listing:#}"))
            .run(&[&["head.json", "--json"], args].concat())
    }

    /// Writes `server.py`, whose `code` uses the names in tests/servers/kit.py.
    pub fn server(&self, code: &str) -> &Self {
        let imports = format!(
            "import json, os, sys, time\nsys.path.append({:?})\nfrom kit import *",
            script("servers")
        );
        self.write("server.py", format!("{imports}\n{}\nserve()\n", textwrap::dedent(code)))
    }

    /// Audits `server.py`, and asks for the JSON report.
    pub fn check(&self, args: &[&str]) -> Run {
        self.run(&[&["./server.py", "--json"], args].concat())
    }

    /// Runs mcpcheck, and sends it one SIGINT as soon as `is_time` says so.
    #[cfg(unix)]
    pub fn interrupt(&self, args: &[&str], is_time: impl FnMut() -> bool) -> std::process::Output {
        let child =
            self.command(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        wait_until(is_time);
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
        child.wait_with_output().unwrap()
    }

    /// Audits a zoo case over stdio.
    pub fn zoo(&self, case: &str, args: &[&str]) -> Run {
        self.run(&[args, &["--", PYTHON, &script("zoo/zoo.py"), case, "--log", "log"]].concat())
    }

    /// Audits a server that gives these fixed replies, and asks for the JSON report.
    pub fn replying(&self, replies: &Value, args: &[&str]) -> Run {
        let server = ["--json", "--", PYTHON, &script("servers/one_tool.py"), &replies.to_string()];
        self.run(&[args, &server[..]].concat())
    }

    /// Runs mcpcheck on the depot server with these faults.
    pub fn depot(&self, faults: &str, args: &[&str]) -> Run {
        let _ = std::fs::remove_file(self.path("log"));
        let (server, faults) =
            (script("servers/depot.py"), Vec::from_iter(faults.split_whitespace()));
        self.run(&[args, &["--", PYTHON, &server], &faults].concat())
    }

    /// The names and arguments of the calls in the depot's log.
    pub fn calls(&self) -> Vec<(String, Value)> {
        let calls = self.events().into_iter().filter(|event| event["method"] == "tools/call");
        calls
            .map(|call| {
                (
                    call["params"]["name"].as_str().unwrap().into(),
                    call["params"]["arguments"].clone(),
                )
            })
            .collect()
    }

    /// Starts a Python server that writes its URL to the file `url`.
    pub fn serve(&self, name: &str, args: &[&str]) -> (Background, String) {
        let _ = std::fs::remove_file(self.path("url"));
        let child = Command::new(PYTHON)
            .args(["-B", &script(name)])
            .args(args)
            .current_dir(self.folder.path())
            .envs(self.env.clone())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let server = Background(child);
        wait_until(|| self.path("url").exists());
        (server, self.read("url"))
    }

    /// The events in the zoo's log.
    pub fn events(&self) -> Vec<Value> {
        let log = std::fs::read_to_string(self.path("log")).unwrap_or_default();
        log.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// Asserts that no destructive tool was called and no process of the zoo is left.
    #[track_caller]
    pub fn assert_unharmed(&self) {
        for event in self.events() {
            assert!(
                event["event"] != "destructive-call" && event["event"] != "ref-fetched",
                "{event}"
            );
            let state =
                std::fs::read_to_string(format!("/proc/{}/stat", event["pid"])).unwrap_or_default();
            assert!(state.is_empty() || state.contains(") Z"), "still running: {state}");
        }
    }
}

pub fn script(name: &str) -> String {
    Path::new(ROOT).join("tests").join(name).display().to_string()
}

/// A loopback URL, and the command with which `server.py` serves it.
pub fn free_url() -> (String, String) {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    (format!("http://127.0.0.1:{port}/mcp"), format!("{PYTHON} server.py --port {port}"))
}

pub fn wait_until(mut condition: impl FnMut() -> bool) {
    for _ in 0..3_000 {
        if condition() {
            return;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    panic!("the condition never came true");
}

/// A sound tool, with `fields` in place of its own.
pub fn tool(fields: Value) -> Value {
    let mut tool = json!({
        "name": "find_parcels",
        "description": "Look up parcels in the archive, newest first.",
        "inputSchema": {"type": "object", "properties": {}},
        "annotations": {"readOnlyHint": true},
    });
    tool.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    tool
}

/// A sound tool with these parameters.
pub fn tool_with(properties: Value) -> Value {
    tool(json!({"inputSchema": {"type": "object", "properties": properties, "required": []}}))
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("not an array: {value}"))
}

pub fn findings<'a>(report: &'a Value, id: &str) -> Vec<&'a Value> {
    list(&report["findings"]).iter().filter(|finding| finding["id"] == id).collect()
}

/// The sorted, distinct ids of the warnings and errors.
pub fn alarms(report: &Value) -> Vec<&str> {
    let serious = list(&report["findings"]).iter().filter(|finding| finding["severity"] != "info");
    serious
        .map(|finding| finding["id"].as_str().unwrap())
        .collect::<std::collections::BTreeSet<_>>()
        .into_iter()
        .collect()
}
