//! Prints to stdout in a server that speaks MCP on it.

use super::Notes;
use crate::gather::source::syntax::{Expr, Kind, Language, Program, Ref, may_define};
use crate::model::evidence::{Edit, Seen};
use crate::util::text::{Pattern, among, regex};

fn is_print<'a>(program: &Program<'a>, call: Ref<'a>) -> bool {
    let Kind::Call(callee, _) = &call.expr.kind else { return false };
    let path = callee.path();
    match program.language(call.file) {
        Language::Python => {
            path == "sys.stdout.write"
                || path == "print"
                    && call.expr.named("file").is_none_or(|file| file.path() == "sys.stdout")
                    && program.local(call, "print").is_none()
                    && !call
                        .expr
                        .items()
                        .iter()
                        .any(|argument| program.source(call.to(argument)).starts_with("**"))
        }
        Language::Go => among(&path, "fmt.Print fmt.Println fmt.Printf"),
        Language::Rust => among(&path, "print println"),
        _ => {
            path == "process.stdout.write"
                || among(&path, "console.log console.info console.debug")
                    && program.local(call, "console").is_none()
        }
    }
}

// How the SDKs start a server on stdio.
const STDIO_TRANSPORT: &str = r"StdioServerTransport\(|serveStdio\(|stdio_server\(|run_stdio|ServeStdio\(|StdioTransport\{|NewStdioServer\(|\bstdio\(\)";
const RUNS_ON_STDIO: &str = r#"(mcp|server|app)\.run\(\s*((transport\s*=\s*)?["']stdio["'][^)]*)?\)|transportType\s*:\s*["']stdio"#;

fn serves_stdio(text: &str) -> bool {
    regex!(r"{STDIO_TRANSPORT}|{RUNS_ON_STDIO}", STDIO_TRANSPORT, RUNS_ON_STDIO).is_match(text)
}

/// Whether `statement` is a `with` that sends stdout elsewhere.
pub fn captures(program: &Program, statement: Ref) -> bool {
    let Kind::Other("with_statement", parts) = &statement.expr.kind else { return false };
    parts.first().is_some_and(|head| program.source(statement.to(head)).contains("redirect_stdout"))
}

/// `calls` are those that the tools' handlers reach. `all` is the code that may start this
/// server, and `own` the part of it that it answers for.
pub fn inspect<'a>(notes: &mut Notes<'a, '_>, all: &[usize], own: &[usize], calls: Vec<Ref<'a>>) {
    let program = notes.program;
    let mentions =
        |pattern: &Pattern| all.iter().any(|file| pattern.is_match(&program.files[*file].text));
    let is_stdio = all.iter().any(|file| serves_stdio(&program.files[*file].text));
    // A FastMCP server that never starts itself is most often started by `mcp run`, on stdio.
    let may_be_stdio = || {
        mentions(regex!(r"= (FastMCP|MCPServer)\("))
            && !mentions(regex!(
                r"(?i)(mcp|server|app)\.run|transport|(sse|http)_app|uvicorn|_http\b|\bport=|custom_route"
            ))
    };
    // A decorator or a context manager may put every handler under `redirect_stdout`.
    let redirects = regex!(
        r"(?a)console\.log\s*=[^=]|sys\.stdout\s*=[^=]|builtins\.print\s*=|redirect_stdout\(((.*\n){1,3}.*(\(\*|yield)|.*\n.*\.run\w*\()"
    );
    if !(is_stdio || may_be_stdio()) || mentions(redirects) {
        return;
    }
    // Most files print nothing, and need not be parsed.
    let prints = regex!(r"\bprint|fmt\.Print|console\.(log|info|debug)|stdout\.write");
    let (mut reached, mut others): (Vec<_>, Vec<_>) =
        calls.into_iter().partition(|call| is_print(program, *call));
    for root in program.roots(own, |file| serves_stdio(&file.text) && prints.is_match(&file.text)) {
        on_the_way_up(program, root, &mut reached);
    }
    let printing: Vec<_> = all
        .iter()
        .map(|file| &program.files[*file].text)
        .filter(|text| prints.is_match(text))
        .collect();
    others.sort_by_cached_key(|call| (call.expr.last_name(), call.file, call.expr.path()));
    for calls in others.chunk_by_mut(|a, b| a.expr.last_name() == b.expr.last_name()) {
        let name = calls[0].expr.last_name();
        if name.is_empty() || !printing.iter().any(|text| may_define(text, name)) {
            continue;
        }
        for call in calls.chunk_by(|a, b| a.file == b.file && a.expr.path() == b.expr.path()) {
            if let Kind::Call(callee, _) = &call[0].expr.kind
                && let Some((helper, function)) = program.function(call[0].to(callee))
            {
                reached.extend(always_printed(program, helper, &function.body));
            }
        }
    }
    let reads_lines = regex!(
        r#"in sys\.stdin|stdin(\.buffer)?\.read|input: *process\.stdin|stdin\.on\(.(data|readable)|of process\.stdin"#
    );
    let speaks_by_hand = mentions(reads_lines)
        || mentions(regex!(r"(?i)jsonrpc|serializeMessage"))
            && (mentions(regex!(r"(?i)\bstdin\b|\binput\(\)"))
                || !mentions(regex!(
                    r"modelcontextprotocol/|(from|import) (fast)?mcp\b|\brmcp\b|mcp-go"
                )));
    if speaks_by_hand {
        reached.retain(|call| prints_prose(program, *call));
    }
    reached.sort_by_key(|call| (call.file, call.expr.start));
    reached.dedup_by_key(|call| (call.file, call.expr.start));
    for call in reached {
        let seen = Seen::Print { call: call.expr.path(), is_stdio };
        notes.code(seen, call).edits = to_stderr(program, call);
    }
}

/// Whether a print plainly is no message of the protocol. A server that speaks JSON-RPC by hand
/// prints its replies, and moving those to stderr would silence it.
fn prints_prose(program: &Program, call: Ref) -> bool {
    let first = call.expr.positional().next().map(|first| program.source(call.to(first)));
    first.is_some_and(|source| {
        regex!(r#"(?a)^\w{0,2}["'`]+[\[(]?[^"'`{}$%\\]*[A-Za-z]"#).is_match(source)
            && !regex!(r"(?i)content-(length|type)|jsonrpc").is_match(source)
    })
}

/// The prints of a helper that no condition stands before: a logger may know the transport.
fn always_printed<'a>(program: &Program<'a>, helper: Ref<'a>, body: &'a [Expr]) -> Vec<Ref<'a>> {
    let statements =
        body.iter().take_while(|statement| !matches!(statement.kind, Kind::Branch(..)));
    let values = statements.flat_map(|statement| match &statement.kind {
        Kind::Return(values) => &values[..],
        _ => std::slice::from_ref(statement),
    });
    values.map(|value| helper.to(value)).filter(|value| is_print(program, *value)).collect()
}

/// Collects the prints that run when the server starts on stdio: not those of `--help` or HTTP.
/// Says whether the server has stopped by the end of `at`.
fn on_the_way_up<'a>(program: &Program<'a>, at: Ref<'a>, found: &mut Vec<Ref<'a>>) -> bool {
    let mut visit = |statements: &'a [Expr]| {
        statements.iter().any(|statement| on_the_way_up(program, at.to(statement), found))
    };
    match &at.expr.kind {
        Kind::Function(_) if !serves_stdio(program.source(at)) => false,
        // What follows a branch that serves and then returns is for another use of the program.
        Kind::Function(function) => {
            let serves_and_returns = |statement: &Expr| {
                let Kind::Branch(_, body, _) = &statement.kind else { return false };
                let mut texts = body.iter().map(|part| program.source(at.to(part)));
                texts.any(|text| serves_stdio(text) && regex!(r"\breturn\b").is_match(text))
            };
            visit(function.body.split_inclusive(serves_and_returns).next().unwrap_or_default());
            false
        }
        Kind::Catch(..) => false,
        _ if captures(program, at) => false,
        Kind::Branch(test, body, otherwise) => {
            let leads_to_stdio = |statement: &Expr| serves_stdio(program.source(at.to(statement)));
            let is_taken =
                body.iter().any(leads_to_stdio) || program.source(at.to(test)).contains("__main__");
            let has_stopped = leads_to_stdio(test) && visit(std::slice::from_ref(test))
                || is_taken && visit(body);
            let mut others = otherwise.iter().filter(|statement| leads_to_stdio(statement));
            others.any(|statement| visit(std::slice::from_ref(statement))) || has_stopped
        }
        _ if is_print(program, at) => {
            found.push(at);
            false
        }
        _ => {
            let mut has_stopped = false;
            at.expr.each_child(&mut |child| {
                has_stopped = has_stopped || on_the_way_up(program, at.to(child), found)
            });
            let is_in_background = program.source(at).starts_with("go ")
                || among(at.expr.last_name(), "create_task ensure_future start_soon spawn");
            (has_stopped || serves_to_the_end(program, at)) && !is_in_background
        }
    }
}

/// Whether `at` returns only once the server has stopped. In JavaScript, `connect` returns at once.
fn serves_to_the_end<'a>(program: &Program<'a>, at: Ref<'a>) -> bool {
    let (name, language) = (at.expr.last_name(), program.language(at.file));
    match &at.expr.kind {
        _ if language.is_script() => false,
        Kind::Other("with_statement", parts) => {
            parts.first().is_some_and(|head| serves_stdio(program.source(at.to(head))))
        }
        Kind::Call(..) if language == Language::Rust => name == "waiting",
        Kind::Call(..)
            if among(name, "run Run ServeStdio run_stdio_async")
                && serves_stdio(program.source(at)) =>
        {
            true
        }
        Kind::Call(callee, _) if language == Language::Python => {
            let function =
                program.local(at, &callee.path()).filter(|own| own.expr.as_function().is_some());
            function.is_some_and(|function| serves_stdio(program.source(function)))
        }
        _ => false,
    }
}

/// The edits that send a print to stderr; none where that takes more than a mechanical change.
fn to_stderr<'a>(program: &Program<'a>, call: Ref<'a>) -> Vec<Edit> {
    let Kind::Call(callee, arguments) = &call.expr.kind else { return Vec::new() };
    let (text, written) = (&program.files[call.file].text, program.source(call.to(callee)));
    let insert = |at: usize, text: &str| Edit { range: at..at, text: text.into() };
    let replace = |expr: &Expr, text: &str| Edit { range: expr.start..expr.end, text: text.into() };
    // A variable, or an import inside the function, may hide the module that the edit needs.
    let is_hidden = |module: &str| {
        program.local(call, module).is_some_and(|bound| {
            !matches!(bound.expr.kind, Kind::Import(..))
                || text[..bound.expr.start].ends_with([' ', '\t'])
        })
    };
    match (program.language(call.file), arguments.last()) {
        _ if written.contains("stdout") => {
            vec![replace(callee, &written.replace("stdout", "stderr"))]
        }
        (Language::Python, _)
            if !program.source(call).ends_with(')')
                || is_hidden("sys")
                || arguments.iter().any(|argument| {
                    matches!(argument.kind, Kind::Spread(_)) || argument.end == call.expr.end
                }) =>
        {
            Vec::new()
        }
        (Language::Python, last) => {
            let close = call.expr.end - 1;
            // After the last thing before the bracket, which may be a comma or a bracket of its own.
            let tail = last.map_or("", |last| &text[last.end..close]);
            let end = last.map_or(close, |last| {
                last.end + tail.split('#').next().unwrap_or_default().trim_end().len()
            });
            let edit = match call.expr.named("file") {
                Some(file) => replace(file, "sys.stderr"),
                None if last.is_none() => insert(close, "file=sys.stderr"),
                None => insert(
                    end,
                    if text[..end].ends_with(',') {
                        " file=sys.stderr,"
                    } else {
                        ", file=sys.stderr"
                    },
                ),
            };
            let mut imports = Vec::new();
            program.root(call.file).into_iter().for_each(|root| {
                root.expr.each_child(&mut |statement| {
                    if matches!(statement.kind, Kind::Import(..)) && statement.end < call.expr.start
                    {
                        imports.push(root.to(statement));
                    }
                })
            });
            let has_sys = imports.iter().any(|import| {
                regex!(r"(?a)^import (\w+, *)*sys *(,|$)").is_match(program.source(*import))
            });
            let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
            match (has_sys, imports.first().map(|import| import.expr.start)) {
                (true, _) => vec![edit],
                (false, Some(at)) => vec![insert(at, &format!("import sys{newline}")), edit],
                (false, None) => Vec::new(),
            }
        }
        (Language::Go, _) if !text.contains("\"os\"") || is_hidden("os") => Vec::new(),
        (Language::Go, last) => vec![Edit {
            range: callee.start..callee.end + 1,
            text: format!(
                "{}(os.Stderr{}",
                written.replace("Print", "Fprint"),
                if last.is_some() { ", " } else { "" }
            ),
        }],
        (Language::Rust, _) => vec![insert(callee.start, "e")],
        _ => vec![replace(callee, "console.error")],
    }
}
