//! Why a server could not be reached, and the one thing to do about it.

use std::sync::LazyLock;

use crate::model::evidence::Failure;
use crate::util::data;
use crate::util::text::{Pattern, clip, regex};

pub struct Diagnosis {
    /// A stable name for the kind of cause.
    pub kind: &'static str,
    pub cause: String,
    pub fix: String,
}

/// A row of data/startup.toml.
#[derive(serde::Deserialize)]
struct Symptom {
    kind: &'static str,
    any: Pattern,
    cause: String,
    fix: String,
}

static SYMPTOMS: LazyLock<Vec<Symptom>> = LazyLock::new(|| data::rows(data::startup::SYMPTOMS));

/// The root cause of `failure`, if it can be told. `output` is its redacted output.
pub fn diagnose(failure: &Failure, output: &str) -> Option<Diagnosis> {
    let plain = |kind, cause: &str, fix: &str| {
        Some(Diagnosis { kind, cause: cause.into(), fix: fix.into() })
    };
    match failure {
        Failure::Launch(_) => {
            plain("command-not-found", "", "Install it, make it executable, or give its full path.")
        }
        Failure::Http(answer) => match answer.status {
            401 => plain(
                "unauthorized",
                "it wants credentials, or refused those given",
                "Pass a valid token: `--header 'Authorization: Bearer TOKEN'` or `--token-env NAME`. For OAuth, use `--login`.",
            ),
            403 => plain(
                "forbidden",
                "it refuses this caller",
                "Check the token's scopes, and any allow-list of addresses, hosts or origins.",
            ),
            404 => plain(
                "not-found",
                "nothing is served at this path",
                "Check the path: most servers use `/mcp`, and older ones `/sse`.",
            ),
            405 | 406 | 415 => plain(
                "wrong-transport",
                "the URL is not an MCP endpoint",
                "Check the path: most servers use `/mcp`, and older ones `/sse`.",
            ),
            429 => plain("rate-limit", "its rate limit is reached", "Wait, then try again."),
            300..=399 => plain(
                "redirect",
                "it redirects to another origin, or in a way that drops the request",
                "Give the final URL.",
            ),
            500.. => plain(
                "server-error",
                "it, or a proxy before it, failed",
                "Read the server's own log for this request.",
            ),
            _ if answer.content_type.contains("html") => plain(
                "wrong-transport",
                "the URL is a web page",
                "Give the MCP endpoint, usually `/mcp`. If the page is a sign-in, pass a token with `--header`.",
            ),
            _ => None,
        },
        _ => {
            // A server that is still running has not died of anything that it warned about.
            let is_plausible = |kind: &str| {
                !matches!(failure, Failure::Timeout { .. })
                    || kind == "wrong-transport"
                    || kind == "framing"
            };
            let search = |text: &str| {
                SYMPTOMS.iter().filter(|symptom| is_plausible(symptom.kind)).find_map(
                    |Symptom { kind, any: pattern, cause, fix }| {
                        let groups = pattern.captures(text)?;
                        let [cause, fix] = [cause, fix].map(|template| {
                            let mut text = String::new();
                            groups.expand(template, &mut text);
                            text
                        });
                        Some(Diagnosis { kind, cause, fix })
                    },
                )
            };
            suspects(failure, output).iter().find_map(|text| search(text)).or_else(|| match failure {
                Failure::Timeout { .. } => plain("timeout", "", "Check that it speaks MCP here, and ends and flushes each reply's line. If it is only slow, raise the timeout."),
                Failure::Exited { status, .. } if status.ends_with(" 0") => {
                    plain("exits-at-once", "it ended without serving", "Check that this command starts the server on stdio; it may need a subcommand or a flag.")
                }
                _ => None,
            })
        }
    }
}

/// The parts of a server's output that may hold the cause of its failure, the likeliest first.
fn suspects(failure: &Failure, output: &str) -> Vec<String> {
    let exception = regex!(r"(?ma)^[\w.]*(Error|Exception)( \[\w+\])?: ").find_iter(output).last();
    let (Some(exception), Failure::Exited { .. }) = (exception, failure) else {
        return vec![error_tail(output), output.into()];
    };
    // What the server logged and lived through did not kill it.
    let was_survived = regex!(
        r"(?ia)\b(using|falling back|fallback|skipping|optional|continuing|defaulting|disabled)\b|^\W*(warn|warning|info|debug)\b"
    );
    let (before, last_words) = output.split_at(exception.start());
    let rest: Vec<_> =
        before.lines().filter(|line| !was_survived.is_match(line)).chain([last_words]).collect();
    vec![error_tail(last_words), rest.join("\n")]
}

/// The last few lines of a program's output that say something: no stack frames, no colour.
pub fn error_tail(output: &str) -> String {
    const LINES: usize = 5;
    let plain = regex!(r"\x1b\[[0-9;?]*[A-Za-z]").replace_all(output, "");
    let padding = regex!(
        r#"^(at \S|File "|Node\.js v|Traceback \(most|Require stack|npm (error|ERR!) A complete log|npm notice|node:internal|throw |[^\pL\d]*$)"#
    );
    let lines: Vec<_> =
        plain.lines().map(str::trim).filter(|line| !padding.is_match(line)).collect();
    let start = lines.len().saturating_sub(LINES);
    let last_error = lines.iter().rposition(|line| {
        regex!(r"(?ia)(error|exception|fatal|panic)\w*( \[\w+\])?:").is_match(line)
    });
    let earlier = last_error.filter(|at| *at < start).map(|at| &lines[at]);
    earlier
        .into_iter()
        .chain(&lines[start + usize::from(earlier.is_some())..])
        .map(|line| clip(line, 240))
        .collect::<Vec<_>>()
        .join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_the_cause() {
        for (output, kind, named) in [
            (
                "ModuleNotFoundError: No module named 'mcp.server.fastmcp'",
                "sdk-version",
                "major version",
            ),
            ("ModuleNotFoundError: No module named 'httpx'", "missing-module", "`httpx`"),
            (
                "Error: Cannot find module '../build/Release/x.node'\n code: 'MODULE_NOT_FOUND'",
                "native-module",
                "add-on",
            ),
            (
                "Error: Cannot find module '/srv/dist/index.js'",
                "missing-file",
                "/srv/dist/index.js",
            ),
            (
                "Error: MAPS_API_KEY environment variable is required",
                "missing-variable",
                "`MAPS_API_KEY`",
            ),
            (
                "REDIS_URL is not set, using memory\nFileNotFoundError: [Errno 2] No such file or directory: 'a.yaml'",
                "missing-file",
                "`a.yaml`",
            ),
            ("Error: ENOENT: no such file or directory, open 'a.json'", "missing-file", "`a.json`"),
            (
                "Connecting (ssl=False)\nConnectionRefusedError: Connection refused",
                "connection-refused",
                "refused",
            ),
            ("401 Unauthorized: please set a valid ACME_API_KEY", "credential-refused", "refused"),
            ("  os.environ['HOST']\nKeyError: 'HOST'", "missing-variable", "`HOST`"),
            ("SyntaxError: Unexpected end of JSON input", "bad-data", "JSON"),
            ("Please set the DB_URL variable", "missing-variable", "`DB_URL`"),
            (
                "No solution found: app requires Python>=3.12,<3.13",
                "runtime-version",
                ">=3.12,<3.13",
            ),
            ("Error: listen EADDRINUSE: address already in use :::3000", "port-in-use", "port"),
            ("/usr/bin/env: 'node': No such file or directory", "missing-runtime", "`node`"),
        ] {
            let failure =
                Failure::Exited { status: "exited with status 1".into(), output: output.into() };
            let found = diagnose(&failure, output).unwrap();
            assert_eq!(found.kind, kind, "{output}");
            assert!(found.cause.contains(named), "{}", found.cause);
        }
    }

    #[test]
    fn names_no_cause_that_the_output_does_not_show() {
        for output in [
            "PackageNotFoundError: shop",
            "  settings['HOST']\nKeyError: 'HOST'",
            "No module named 'uvloop', falling back\nZeroDivisionError: division by zero",
        ] {
            let failure =
                Failure::Exited { status: "exited with status 1".into(), output: output.into() };
            assert_eq!(diagnose(&failure, output).map(|found| found.kind), None, "{output}");
        }
    }

    #[test]
    fn the_error_outlives_its_stack() {
        let output =
            format!("Error: no disk\n{}Node.js v20.1.0", "    at f (a.js:1:1)\n".repeat(20));
        assert_eq!(error_tail(&output), "Error: no disk");
    }
}
