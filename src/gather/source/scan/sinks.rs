//! The calls that are dangerous with a caller's text.

use crate::gather::source::syntax::{Expr, Kind, Language, Program, Ref};
use crate::model::evidence::Sink;
use crate::util::text::{Pattern, among, regex, words};

/// Words that name data which is no loss.
const SCRATCH: &str = "cache caches cached cachedir tmp temp tmpdir tempdir tempfile tmpfile temporary gettempdir log logs logfile logger logging";

impl Sink {
    /// Its place in a set of sinks.
    pub fn bit(self) -> u8 {
        1 << self as u8
    }
}

/// A call, with what is needed to tell which it is.
pub struct Site<'a, 's> {
    pub call: &'a Expr,
    /// Its callee, such as "subprocess.run".
    pub path: &'s str,
    pub code: &'a str,
    pub file_text: &'a str,
    pub language: Language,
}

// Calls that run something.
const PROCESS: &str = r"subprocess\.\w+|Popen|spawn(Sync)?|execFile(Sync|Async)?|execa|exec\.Command(Context)?|create_subprocess_exec|Command\.new\..*args?";
const SHELL: &str = r"os\.(system|popen)|subprocess\.get(status)?output|(asyncio\.)?create_subprocess_shell|shell(js)?\.exec|execaCommand(Sync)?";
const EVALUATORS: &str = "eval vm.runInNewContext vm.runInThisContext vm.runInContext";
const DESERIALISER: &str = r"(c?[pP]ickle|marshal|dill|joblib)\.loads?|jsonpickle\.decode|yaml\.unsafe_load|\w*\.?unserialize";

// Calls that take a statement.
const SQL_METHODS: &str = "execute executemany executescript query exec prepare raw Query QueryRow \
    Exec QueryContext ExecContext $queryRawUnsafe";
const SQL_CALL: &str = r"read_sql(_query)?|(\w*db|database)\.(run|all|get|each)|(conn\w*|pool|db)\.fetch(row|val|_all|_one)?";

// Calls that take a prompt.
const TEMPLATES: &str =
    "Template jinja2.Template render_template_string PromptTemplate.from_template";
const MODEL_CALL: &str =
    r"(completions|messages|responses)\.create|sample|create_message|createMessage";

const LOGGER: &str =
    r"(\w+\.)?(console|log|logger|logging|slog)\.(log|info|warn|warning|error|printf?|println)";

// Calls that make a request.
const HTTP_CLIENT: &str =
    r"(requests|httpx|axios|http|https|reqwest|((self|this)\.)?\w*(client|session|Client))";
const HTTP_METHOD: &str = r"(get|post|put|delete|head|Get|Post)";

// Calls that take a path.
const OPENS: &str = r"open|aiofiles\.open";
const OS_FILES: &str = r"os\.(remove|unlink|listdir|rmdir|ReadFile|WriteFile|Open|Create|Remove|RemoveAll)|shutil\.(rmtree|copy\w*|move)";
const FS_FILES: &str = r"(\w+\.)*(fs\w*|promises)\.(read_to_string|read|write|remove_file|rm|rmSync|readdir(Sync)?|unlink(Sync)?)";
const RUST_FILES: &str = r"(\w+\.)*File\.(open|create)";
const NODE_FILES: &str =
    r"((\w+\.)*(fs\w*|promises)\.)?((read|write|append)File(Sync)?|create(Read|Write)Stream)";

// Calls that change something.
const OS_WRITES: &str =
    r"os\.(remove|unlink|rename|rmdir|WriteFile|Remove|RemoveAll)|shutil\.(rmtree|move)";
const FS_WRITES: &str = r"(\w+\.)*(fs\w*|promises)\.(write|remove_file|rm|rmSync|rename|unlink(Sync)?)|(\w+\.)*(write|append)File(Sync)?";
const HTTP_WRITES: &str = r"(requests|httpx|axios)\.(put|patch|delete)";

impl<'a> Site<'a, '_> {
    fn is_text(expr: &Expr, pattern: &Pattern) -> bool {
        matches!(&expr.kind, Kind::Text(text) if pattern.is_match(text))
    }

    /// The sink that this call is, and the arguments that reach it.
    pub fn sink(&self) -> Option<(Sink, Vec<&'a Expr>)> {
        let starts_a_process = regex!(r"(?a)(^|\.)({PROCESS})$", PROCESS).is_match(self.path);
        let into = |sink| move |arguments| (sink, arguments);
        (self.shell_commands(starts_a_process).map(into(Sink::Shell)))
            .or_else(|| self.evaluated(starts_a_process).map(into(Sink::Eval)))
            .or_else(|| self.deserialised().map(into(Sink::Deserialiser)))
            .or_else(|| self.statements().map(into(Sink::Sql)))
            .or_else(|| self.urls().map(into(Sink::Url)))
            .or_else(|| self.paths().map(into(Sink::Path)))
            .or_else(|| self.prompts().map(into(Sink::Prompt)))
            .or_else(|| self.logged().map(into(Sink::Log)))
    }

    /// The argument at `place`, if the call has one.
    fn argument(&self, place: usize) -> Vec<&'a Expr> {
        self.call.positional().nth(place).into_iter().collect()
    }

    /// Go's `...Context` functions take the context first.
    fn after_context(&self, place: usize) -> Vec<&'a Expr> {
        self.argument(place + usize::from(self.call.last_name().ends_with("Context")))
    }

    /// The `a` of `a.b()`, but not of `a.b()()`.
    fn receiver(&self) -> Option<&'a Expr> {
        let Kind::Call(callee, _) = &self.call.kind else { return None };
        if let Kind::Member(receiver, _) = &callee.kind { Some(receiver) } else { None }
    }

    fn is_python(&self) -> bool {
        self.language == Language::Python
    }

    fn shell_commands(&self, starts_a_process: bool) -> Option<Vec<&'a Expr>> {
        let is_node_exec = self.language.is_script()
            && regex!(r"(?a)^((child_process|cp|childProcess)\w*\.)?exec(Sync|Async|Promise)?$")
                .is_match(self.path)
            && (self.path.starts_with("child_process") || self.file_text.contains("child_process"));
        if is_node_exec || regex!(r"^({SHELL})$", SHELL).is_match(self.path) {
            return Some(self.argument(0));
        }
        if !starts_a_process {
            return None;
        }
        let asks_for_a_shell =
            regex!(r#"(?a)shell\s*[=:]\s*[Tt]rue|["'](/bin/)?(ba|z)?sh["']\W[^;]*["']-c["']"#);
        if !asks_for_a_shell.is_match(self.code) {
            return self.splits_command().then(|| self.argument(0));
        }
        let scripts = self.inline_scripts();
        let reads_all = scripts.is_empty() || regex!(r"shell\s*[=:]").is_match(self.code);
        Some(if reads_all { self.call.positional().collect() } else { scripts })
    }

    fn evaluated(&self, starts_a_process: bool) -> Option<Vec<&'a Expr>> {
        let interpreter = regex!(r#"(python3?|node)["']|sys\.executable|execPath"#);
        if starts_a_process && interpreter.is_match(self.code) {
            Some(self.inline_scripts())
        } else if self.path == "Function" {
            Some(self.call.positional().collect())
        } else {
            (among(self.path, EVALUATORS) || self.path == "exec" && self.is_python())
                .then(|| self.argument(0))
        }
    }

    fn deserialised(&self) -> Option<Vec<&'a Expr>> {
        (regex!(r"(?a)^({DESERIALISER})$", DESERIALISER).is_match(self.path)
            || self.path == "yaml.load" && self.is_python() && !self.code.contains("Safe"))
        .then(|| self.argument(0))
    }

    fn statements(&self) -> Option<Vec<&'a Expr>> {
        let is_method = self.receiver().is_some() || self.language == Language::Rust;
        if is_method && among(self.call.last_name(), SQL_METHODS) {
            return Some(self.after_context(0));
        }
        regex!(r"(?ia)(^|\.)({SQL_CALL})$", SQL_CALL).is_match(self.path).then(|| self.argument(0))
    }

    fn urls(&self) -> Option<Vec<&'a Expr>> {
        let url_at = |place| self.call.positional().nth(place).or(self.call.named("url"));
        let takes_url_first = regex!(
            r"(?a)^({HTTP_CLIENT}(\.\w*Client|\.default)?(\.new)?\.{HTTP_METHOD}|(\w+\.)*urlopen|fetch|axios|got)$",
            HTTP_CLIENT,
            HTTP_METHOD
        );
        let takes_method_first = regex!(r"(?a)^{HTTP_CLIENT}\.(request|stream)$", HTTP_CLIENT);
        if takes_url_first.is_match(self.path) {
            Some(url_at(0).into_iter().collect())
        } else if self.is_python() && takes_method_first.is_match(self.path) {
            Some(url_at(1).into_iter().collect())
        } else {
            self.path.starts_with("http.NewRequest").then(|| self.after_context(1))
        }
    }

    fn paths(&self) -> Option<Vec<&'a Expr>> {
        let is_pathlib = self.is_python()
            && among(self.call.last_name(), "read_text read_bytes write_text write_bytes unlink")
            && !self.path.starts_with("os.");
        if is_pathlib {
            return Some(self.receiver().into_iter().collect());
        }
        let takes_a_path = regex!(
            r"(?a)^({OPENS}|{OS_FILES}|{FS_FILES}|{RUST_FILES}|{NODE_FILES})$",
            OPENS,
            OS_FILES,
            FS_FILES,
            RUST_FILES,
            NODE_FILES
        );
        takes_a_path.is_match(self.path).then(|| self.argument(0))
    }

    fn prompts(&self) -> Option<Vec<&'a Expr>> {
        if among(self.path, TEMPLATES) {
            return Some(self.argument(0));
        }
        regex!(r"\.({MODEL_CALL})$", MODEL_CALL).is_match(self.path).then(|| self.system_prompts())
    }

    fn logged(&self) -> Option<Vec<&'a Expr>> {
        let logs = regex!(r"(?ia)^(print|{LOGGER}|eprintln)$", LOGGER).is_match(self.path);
        logs.then(|| self.call.items().iter().collect())
    }

    /// The other arguments that may be a statement: a client may take the database's name first.
    pub fn other_statements(&self) -> Vec<&'a Expr> {
        let runs = regex!(
            r"(?ia)^_?(execute|exec|query|(execute|exec|run)_?(query|sql|statement)\w*|sql|command)$"
        );
        if !runs.is_match(self.call.last_name()) {
            return Vec::new();
        }
        // What follows a statement is bound to it.
        let is_statement = |own: &&Expr| Self::is_text(own, regex!(r"\s"));
        self.call.items().iter().take_while(|own| !is_statement(own)).take(3).collect()
    }

    /// Whether it starts the program that the first word of a text names.
    pub fn splits_command(&self) -> bool {
        self.call.positional().next().is_some_and(|words| words.last_name() == "split")
    }

    /// What follows `-c` or `-e` in an interpreter's arguments.
    fn inline_scripts(&self) -> Vec<&'a Expr> {
        let words = [self.call]
            .into_iter()
            .chain(self.call.positional())
            .flat_map(|list| list.items().windows(2));
        words
            .filter(|pair| Self::is_text(&pair[0], regex!("^-[ce]$")))
            .map(|pair| &pair[1])
            .collect()
    }

    /// The parts of a request to a model that it takes as orders: a user's turn is not one.
    fn system_prompts(&self) -> Vec<&'a Expr> {
        let mut found = Vec::new();
        self.call.walk(&mut |expr| {
            found.extend(
                ["system", "systemPrompt", "instructions"].iter().filter_map(|key| expr.named(key)),
            );
            found.extend(expr.named("content").filter(|_| {
                expr.named("role")
                    .is_some_and(|role| Self::is_text(role, regex!("^(system|developer)$")))
            }));
        });
        found
    }

    /// Whether this call changes a file, a database or a remote resource for good.
    pub fn writes(&self) -> bool {
        let by_name = regex!(
            r"(?a)^({OS_WRITES}|{FS_WRITES}|{HTTP_WRITES})$|\.(write_text|write_bytes|unlink)$",
            OS_WRITES,
            FS_WRITES,
            HTTP_WRITES
        );
        let opens_to_write = self.path == "open"
            && self
                .call
                .positional()
                .nth(1)
                .or(self.call.named("mode"))
                .is_some_and(|mode| Self::is_text(mode, regex!("^[wax]")));
        let changes_rows = matches!(self.sink(), Some((Sink::Sql, _)))
            && regex!(r#"(?i)["'`]\s*(insert into|update \S+ set|delete from|drop table)\b"#)
                .is_match(self.code);
        (by_name.is_match(self.path) || opens_to_write || changes_rows)
            && !words(self.code).iter().any(|word| among(word, SCRATCH))
    }
}

/// The path of `callee` by its library's own name, whatever the file imported or stored it as.
pub fn true_path<'a>(program: &Program<'a>, callee: Ref<'a>) -> String {
    if let Kind::Member(module, name) = &callee.expr.kind
        && let ("require", [Expr { kind: Kind::Text(module), .. }]) =
            (module.last_name(), module.items())
    {
        return format!("{}.{name}", module.trim_start_matches("node:"));
    }
    let path = callee.expr.path();
    renamed(program, callee, &path, 3).unwrap_or(path)
}

/// The library's name for `callee`, if another file stored it, as in `export const run = promisify(exec)`.
pub fn exported_path<'a>(program: &Program<'a>, callee: Ref<'a>) -> Option<String> {
    program.imported_from(callee).filter(|_| program.library_of(callee).is_none())?;
    let value = program.value(callee);
    let ("promisify", [inner]) = (value.expr.last_name(), value.expr.items()) else { return None };
    Some(true_path(program, value.to(inner)))
}

fn renamed<'a>(program: &Program<'a>, at: Ref<'a>, path: &str, hops: usize) -> Option<String> {
    let hops = hops.checked_sub(1)?;
    let (head, rest) = path.split_at(path.find('.').unwrap_or(path.len()));
    let bound = program.local(at, head)?;
    let from = |module: &str, name: Option<&str>| {
        let module = module.trim_start_matches("node:").trim_end_matches("/promises");
        among(module, "os subprocess shutil pickle marshal yaml requests httpx child_process fs vm")
            .then(|| {
                name.map_or(format!("{module}{rest}"), |name| format!("{module}.{name}{rest}"))
            })
    };
    match &bound.expr.kind {
        Kind::Import(names, module) => {
            let name = &names.iter().find(|(local, _)| local == head)?.1;
            match () {
                () if module.is_empty() => from(name, None),
                () if program.language(at.file).is_script() && !rest.is_empty() => {
                    from(module, None)
                }
                () => from(module, Some(name)),
            }
        }
        Kind::Bind(bind) => {
            let value = bind.value.as_ref()?;
            match (value.last_name(), value.items()) {
                ("require", [Expr { kind: Kind::Text(module), .. }]) => {
                    from(module, bind.names.iter().find(|(local, _)| local == head)?.1.as_deref())
                }
                ("__importStar" | "__importDefault", [_]) => {
                    let path = from(&program.imported_from(at)?, None)?;
                    Some(path.replacen(".default.", ".", 1))
                }
                ("promisify", [inner]) if inner.receiver().is_some_and(|own| own.last_name() == "require") => {
                    Some(true_path(program, bound.to(inner)))
                }
                ("promisify", [inner]) => {
                    let path = inner.path();
                    renamed(program, bound, &path, hops).or(Some(path))
                }
                _ => regex!(r"(?a)^(httpx\.\w*Client|requests\.Session|aiohttp\.ClientSession|axios\.create|reqwest\.Client\.new)$")
                    .is_match(&value.path())
                    .then(|| format!("client{rest}")),
            }
        }
        _ => None,
    }
}
