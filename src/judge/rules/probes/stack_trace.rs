use crate::judge::rules::prelude::*;
use crate::util::text::regex;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "stack-trace",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Warn,
    cost: 0.3,
    traits: &[RevisedIn(5)],
    summary: "An error holds a stack trace",
    why: "The trace costs tokens and shows the server's insides, and does not tell the agent \
        what to change.",
    fix: "Log the trace to stderr, and return one sentence about the cause.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for calls in facts.calls_by_tool() {
        // A tool that reads logs or code may rightly return a trace as its data.
        let mut failures =
            calls.iter().copied().filter(|seen| seen.call.is_refusal() || seen.hides_error);
        if let Some((seen, at)) = failures.find_map(|seen| Some((seen, trace_in(seen.text)?))) {
            let line = seen.text[..at].rfind('\n').unwrap_or(0);
            out.call(
                seen,
                format!("It returns a stack trace when called {}", seen.call.purpose.phrase()),
            )
            .evidence(facts.quote_from(seen.call, &seen.text[line..]));
        }
    }
}

/// Where a trace from Python, JavaScript, Java, .NET, Go, Rust, Ruby or PHP starts.
pub fn trace_in(text: &str) -> Option<usize> {
    const PYTHON: &str = r#"Traceback \(most recent call last\)|File \\?"[^"\n]+", line [0-9]+"#;
    const FRAME: &str =
        r"(\n|\\n)\s+at [^\n]{1,200}?(:[0-9]+:[0-9]+|\.(java|kt|scala):[0-9]+|:line [0-9]+)";
    const OTHERS: &str =
        r"goroutine [0-9]+ \[|panicked at |stack backtrace:|\.rb:[0-9]+:in |#0 \S+\.php\(";
    let trace = regex!("{PYTHON}|{FRAME}|{OTHERS}", PYTHON, FRAME, OTHERS);
    trace.find(text).map(|found| found.start())
}
