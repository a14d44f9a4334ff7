//! One server's entry, in any client's spelling. No helper command in it is ever run.

use serde_json::Value;

use super::dialect::TimeoutKey;
use super::program;
use super::variables::{Gap, Scope, from_environment};
use crate::model::client_entry::{App, Flaw, FlawKind, Setup, Timeout, Written};
use crate::util::json;
use crate::util::text::{among, closest, code};

struct Reader<'a> {
    entry: &'a Value,
    scope: &'a Scope<'a>,
    setup: Setup,
}

pub fn read(name: &str, entry: &Value, scope: &Scope) -> Setup {
    let obeys = |key| !scope.dialect().ignores.contains(&key);
    let is_disabled = entry["disabled"] == true && obeys("disabled")
        || entry["enabled"] == false && obeys("enabled");
    let setup = Setup {
        name: name.into(),
        app: scope.app,
        is_disabled,
        cwd: scope.workspace.to_owned(),
        ..Setup::default()
    };
    let mut reader = Reader { entry, scope, setup };
    let url_key = ["httpUrl", "serverUrl", "url"].into_iter().find(|key| !entry[key].is_null());
    match (entry["command"].is_null(), url_key) {
        _ if !entry.is_object() => reader.invalid(
            "",
            format!("The entry is {}, not an object", json::kind(entry)),
            "Write an object with `command` or `url`.",
        ),
        (false, Some(key)) if scope.app == App::Codex => reader.invalid(
            &format!("/{key}"),
            "The entry has both `command` and `url`",
            "Keep one of them.",
        ),
        (false, _)
            if !among(entry["type"].as_str().unwrap_or_default(), "http sse streamable-http")
                || url_key.is_none() =>
        {
            reader.process()
        }
        (_, Some(key)) => reader.remote(key),
        _ if scope.app == App::Zed
            && (entry.get("settings").is_some() || entry["source"] == "extension") =>
        {
            reader.setup.obstacle = Some("a Zed extension starts it".into())
        }
        _ => {
            let misspelt = json::members(entry)
                .find_map(|(key, _)| Some((key, closest(key, ["command", "url"])?)));
            let fix = misspelt.map_or("Add one of them.".into(), |(key, meant)| {
                format!("Rename {} to `{meant}`.", code(key))
            });
            reader.invalid("", "The entry has neither `command` nor `url`", &fix);
        }
    }
    reader.ignored_keys();
    reader.transport();
    reader.limits();
    reader.setup
}

impl<'a> Reader<'a> {
    fn flaw(
        &mut self,
        kind: FlawKind,
        pointer: &str,
        title: impl Into<String>,
        fix: &str,
        is_fatal: bool,
    ) {
        self.setup.flaws.push(Flaw {
            kind,
            pointer: pointer.into(),
            title: title.into(),
            fix: fix.into(),
            is_fatal,
        });
    }

    fn invalid(&mut self, pointer: &str, title: impl Into<String>, fix: &str) {
        self.flaw(FlawKind::Invalid, pointer, title, fix, true);
    }

    /// The value at `pointer`, if it is there and of the `wanted` kind.
    fn typed(&mut self, pointer: &str, wanted: &str) -> Option<&'a Value> {
        let is_ignored = self.scope.dialect().ignores.contains(&&pointer[1..]);
        let value = self.entry.pointer(pointer).filter(|value| !value.is_null() && !is_ignored)?;
        if json::kind(value) != wanted {
            let title = format!(
                "{} is {}, not {wanted}",
                code(&pointer[1..].replace('/', ".")),
                json::kind(value)
            );
            self.invalid(
                pointer,
                title,
                if wanted == "a string" && !value.is_array() {
                    "Put it in quotes."
                } else {
                    "Correct its type."
                },
            );
            return None;
        }
        Some(value)
    }

    fn gap(&mut self, pointer: &str, gap: Gap, is_fatal: bool) {
        match gap {
            Gap::Mistake(title, fix) => {
                self.flaw(FlawKind::Variable, pointer, title, &fix, is_fatal)
            }
            Gap::Prompted(id) => {
                self.setup.obstacle =
                    Some(format!("the client asks for {} when it starts it", code(&id)))
            }
        }
    }

    /// The string at `pointer`, expanded. `None` if it is missing, or vital and has a gap.
    fn text(&mut self, pointer: &str, is_vital: bool) -> Option<String> {
        let text = self.typed(pointer, "a string")?.as_str()?;
        self.setup.written.push(Written { pointer: pointer.into(), text: text.into() });
        let (expanded, gaps) = self.scope.expand(text, pointer.starts_with("/env/"));
        // A shell or a proxy such as mcp-remote expands what the entry's own `env` defines.
        let is_for_the_program = pointer.contains("/args/")
            && json::members(&self.entry["env"])
                .any(|(name, _)| text.contains(&format!("${{{name}}}")));
        if is_for_the_program && !gaps.is_empty() {
            return Some(text.into());
        }
        let is_whole = gaps.is_empty();
        gaps.into_iter().for_each(|gap| self.gap(pointer, gap, is_vital));
        (is_whole || !is_vital).then_some(expanded)
    }

    /// As `text`, and with a leading `~` as the client takes it.
    fn path(&mut self, pointer: &str, is_vital: bool) -> Option<String> {
        let text = self.text(pointer, is_vital)?;
        Some(if self.scope.dialect().expands_tilde {
            crate::util::files::at_home(&text)
        } else {
            text
        })
    }

    fn table(&mut self, pointer: &str) -> Vec<(String, String)> {
        let names = self
            .typed(pointer, "an object")
            .into_iter()
            .flat_map(json::members)
            .map(|(name, _)| name);
        let mut pairs = Vec::new();
        for name in names {
            let pointer = json::child(pointer, name);
            let number = self
                .entry
                .pointer(&pointer)
                .filter(|value| value.is_number() && self.scope.dialect().takes_number_in_env)
                .map(Value::to_string);
            pairs.extend(
                number.or_else(|| self.text(&pointer, false)).map(|value| (name.clone(), value)),
            );
        }
        pairs
    }

    /// The value of the variable that is named at `pointer`, as Codex's keys do.
    fn named_variable(&mut self, pointer: &str) -> Option<(String, String)> {
        let named = self.entry.pointer(pointer)?;
        let name = named.as_str().or(named["name"].as_str())?;
        from_environment(name, None)
            .map_err(|gap| self.gap(pointer, gap, false))
            .ok()
            .map(|value| (name.to_owned(), value))
    }

    fn process(&mut self) {
        // Zed once nested all three in `command`.
        let (program, base) = if self.entry["command"].get("path").is_some() {
            ("/command/path", "/command")
        } else {
            ("/command", "")
        };
        let name = self.path(program, true);
        let count = self
            .typed(&format!("{base}/args"), "an array")
            .map_or(0, |args| json::items(args).len());
        let args: Vec<_> = (0..count)
            .map(|index| self.path(&format!("{base}/args/{index}"), false).unwrap_or_default())
            .collect();
        if let Some(cwd) = self.path("/cwd", true) {
            self.setup.cwd = self.scope.workspace.join(&cwd);
            if !self.setup.cwd.is_dir() {
                self.invalid(
                    "/cwd",
                    format!("The folder {} does not exist", code(&cwd)),
                    if cwd.starts_with('~') {
                        "Give the full path; `~` is not expanded."
                    } else {
                        "Correct `cwd`."
                    },
                );
            }
        }
        self.env_file();
        let passed_on: Vec<_> = (0..json::items(&self.entry["env_vars"]).len())
            .filter_map(|index| self.named_variable(&format!("/env_vars/{index}")))
            .collect();
        let mut own = self.table(&format!("{base}/env"));
        if let Some((_, path)) = own.iter_mut().find(|(name, _)| name == "PATH")
            && let (true, Ok(inherited)) =
                (self.scope.dialect().appends_path, std::env::var("PATH"))
        {
            *path = format!("{inherited}{}{path}", if cfg!(windows) { ';' } else { ':' });
        }
        self.setup.env.extend(passed_on.into_iter().chain(own));
        let Some(name) = name else { return };
        self.setup.command = [name].into_iter().chain(args).collect();
        if let Some((title, fix)) = program::fault_of_command(&self.setup) {
            self.flaw(FlawKind::Command, program, title, fix, true);
        }
        // With a gap in it, the path is not the one that was meant.
        let is_whole = self.setup.obstacle.is_none()
            && !self.setup.flaws.iter().any(|flaw| flaw.pointer.contains("/args/"));
        if let Some((index, title, fix)) =
            program::fault_of_script(&self.setup).filter(|_| is_whole)
        {
            self.flaw(FlawKind::Invalid, &format!("{base}/args/{index}"), title, fix, false);
        }
    }

    /// The keys that would change something if the client knew them.
    fn ignored_keys(&mut self) {
        let client = self.scope.app.label();
        for key in self.scope.dialect().ignores {
            let (outcome, fix) = match (*key, &self.entry[key]) {
                ("disabled", Value::Bool(true)) | ("enabled", Value::Bool(false)) => {
                    ("starts the server", "Remove the entry, or switch it off in the client.")
                }
                ("cwd", Value::String(_)) => (
                    "starts the server in the folder that it was started in",
                    "Give full paths, or start the server through a script that changes folder.",
                ),
                ("envFile", Value::String(_)) => {
                    ("sets none of its variables", "Name each variable under `env`.")
                }
                _ => continue,
            };
            let title = format!("{client} ignores `{key}`, and {outcome}");
            self.flaw(FlawKind::Invalid, &format!("/{key}"), title, fix, false);
        }
    }

    fn env_file(&mut self) {
        let Some(name) = self.text("/envFile", true).filter(|_| self.scope.opens_files) else {
            return;
        };
        let path = self.scope.workspace.join(&name);
        let Some(text) =
            path.is_file().then(|| crate::util::files::read_text(&path).ok()).flatten()
        else {
            return self.invalid(
                "/envFile",
                format!("The file {} cannot be read", code(&name)),
                "Correct `envFile`.",
            );
        };
        self.setup.env.extend(super::env_file::parse(&text));
    }

    fn remote(&mut self, key: &str) {
        let pointer = format!("/{key}");
        let text = self.text(&pointer, true);
        // The tested clients drop the space, as browsers do.
        if text.as_ref().is_some_and(|text| text.starts_with(char::is_whitespace))
            && !self.scope.dialect().is_tested
        {
            let title = format!("`{key}` starts with a space, which not every client drops");
            self.flaw(FlawKind::Invalid, &pointer, title, "Remove the space.", false);
        }
        match text.map(|text| url::Url::parse(text.trim())) {
            Some(Ok(url)) if among(url.scheme(), "http https") => self.setup.url = Some(url),
            Some(Ok(url)) if among(url.scheme(), "ws wss unix pipe") => {
                self.setup.obstacle = Some(format!("mcpcheck does not speak {}://", url.scheme()))
            }
            Some(_) => self.invalid(
                &pointer,
                format!("`{key}` is not an http:// or https:// URL"),
                "Give the whole URL, with its scheme.",
            ),
            None => {}
        }
        match (self.scope.app, self.entry["type"].as_str()) {
            (App::ClaudeCode, None) => self.flaw(
                FlawKind::Invalid,
                &pointer,
                "Claude Code needs `type` beside `url`",
                "Add `\"type\": \"http\"`.",
                true,
            ),
            (App::ClaudeDesktop, _) => self.flaw(
                FlawKind::Invalid,
                &pointer,
                "Claude Desktop's config file takes only commands",
                "Add the URL as a connector in its settings.",
                false,
            ),
            (_, Some("stdio")) => self.invalid(
                "/type",
                "`type` is `stdio`, but the entry has only a URL",
                "Set `type` to `http`.",
            ),
            _ => {}
        }
        self.setup.headers = [self.table("/headers"), self.table("/http_headers")].concat();
        if let Some((_, token)) = self.named_variable("/bearer_token_env_var") {
            self.setup.headers.push(("Authorization".into(), format!("Bearer {token}")));
        }
        for (header, _) in json::members(&self.entry["env_http_headers"]) {
            let value = self.named_variable(&json::child("/env_http_headers", header));
            self.setup.headers.extend(value.map(|(_, value)| (header.clone(), value)));
        }
        if self.text("/bearer_token", false).is_some() && self.scope.app == App::Codex {
            self.invalid(
                "/bearer_token",
                "Codex refuses a literal `bearer_token`",
                "Put the token in a variable, and name it in `bearer_token_env_var`.",
            );
        }
        for pointer in ["/oauth/clientSecret", "/auth/CLIENT_SECRET"] {
            self.text(pointer, false);
        }
        if ["headersHelper", "http_headers_helper"].iter().any(|key| self.entry.get(key).is_some())
        {
            self.setup.obstacle =
                Some("its headers come from a helper command, which mcpcheck does not run".into());
        }
    }

    /// Checks that the entry names a transport that there is, and only the keys of that one.
    fn transport(&mut self) {
        const TYPES: [&str; 5] = ["stdio", "http", "streamable-http", "sse", "ws"];
        let types = self.scope.dialect().types;
        if let Some(own) =
            self.entry["type"].as_str().filter(|own| !TYPES.contains(own) && !types.contains(own))
        {
            let meant = closest(own, TYPES);
            if !types.is_empty() || meant.is_some() && self.scope.app == App::Vscode {
                let usual = if self.entry["command"].is_null() { "http" } else { "stdio" };
                let fix = format!("Set it to `{}`.", meant.unwrap_or(usual));
                self.invalid("/type", format!("There is no `type` {}", code(own)), &fix);
            }
        }
        if self.scope.app != App::Codex {
            return;
        }
        let (own, foreign) = match (self.entry.get("command"), self.entry.get("url")) {
            (Some(_), None) => ("command", "bearer_token_env_var http_headers env_http_headers"),
            (None, Some(_)) => ("url", "args env env_vars cwd"),
            _ => return,
        };
        for (key, _) in json::members(self.entry).filter(|(key, _)| among(key, foreign)) {
            self.invalid(
                &format!("/{key}"),
                format!("Codex refuses `{key}` beside `{own}`"),
                "Remove it.",
            );
        }
    }

    fn limits(&mut self) {
        for &TimeoutKey { key, is_in_seconds, limits_startup } in self.scope.dialect().timeouts {
            let number = self.typed(&format!("/{key}"), "a number").and_then(Value::as_f64);
            self.setup.timeouts.extend(number.map(|number| Timeout {
                key,
                seconds: if is_in_seconds { number } else { number / 1e3 },
                is_in_seconds,
                limits_startup,
            }));
        }
        let names = |keys: &[&str]| {
            keys.iter()
                .find_map(|key| self.entry.get(key))
                .map(|list| json::strings(list).map(str::to_owned).collect())
        };
        self.setup.included_tools = names(&["includeTools", "enabled_tools"]);
        self.setup.excluded_tools =
            names(&["excludeTools", "disabled_tools", "disabledTools"]).unwrap_or_default();
    }
}
