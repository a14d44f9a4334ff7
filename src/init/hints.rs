//! Start-up hints: the arguments, port and URL that a server's output, help text and code suggest.

use crate::gather::source::tree::File;
use crate::util::text::{first_group, regex};

/// The arguments that may make a command serve stdio, by what its help or its error says.
pub fn arguments(help: &str) -> Vec<String> {
    let help = anstream::adapter::strip_str(help).to_string();
    let mut found = Vec::new();
    let has_stdio = regex!(r"(?i)\bstdio\b").is_match(&help);
    let flag =
        regex!(r"--(transport|transport-type|mode|protocol)\b").find(&help).filter(|_| has_stdio);
    found.extend(flag.map(|flag| format!("{} stdio", flag.as_str())));
    found.extend(regex!(r"--stdio\b").find(&help).map(|flag| flag.as_str().to_owned()));
    for name in ["stdio", "mcp", "serve", "server", "start", "run"] {
        // A command leads its line of a list, or is one of several choices.
        let listed = regex!(r"(?m)^[ \t│|*-]+([a-z]+)(?:  |\t| \[|$)|[{<\[|,]'?([a-z]+)\b")
            .captures_iter(&help);
        let mut names = listed.filter_map(|groups| first_group(&groups));
        // `start` and `run` may be for some other job of the program's.
        let is_for_the_server = |at: usize| {
            let line = help[at..].lines().next().unwrap_or_default();
            !["start", "run"].contains(&name)
                || regex!(r"(?i)\b(mcp|server|stdio)\b").is_match(line)
        };
        if names.any(|listed| listed.as_str() == name && is_for_the_server(listed.start()))
            || name == "stdio" && has_stdio && found.is_empty()
        {
            found.push(name.to_owned());
        }
    }
    found
}

/// The port on which a server says that it listens.
pub fn port_in_output(output: &str) -> Option<u16> {
    const ADDRESS: &str = r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(\d{2,5})\b";
    const WORDS: &str = r"(?i:listen|running|start|serv)[^\n]*?(?i:\bport\W{1,3}| :)(\d{2,5})\b";
    let output = anstream::adapter::strip_str(output).to_string();
    let lines = output.lines().filter(|line| !regex!(r"(?i)error|refused|connect").is_match(line));
    lines
        .filter_map(|line| regex!(r"(?a){ADDRESS}|{WORDS}", ADDRESS, WORDS).captures(line))
        .find_map(|groups| first_group(&groups)?.as_str().parse().ok())
}

/// The port that the code listens on by default.
pub fn port_in_code(code: &[File]) -> Option<u16> {
    let pattern = regex!(r#"(?:\.listen\(|\bPORT\b[^\n\d]{1,30}|\.run\([^\n]*\bport=)(\d{4,5})\b"#);
    code.iter().find_map(|file| pattern.captures(&file.text)?[1].parse().ok())
}

/// The URLs at which a server on `port` may speak MCP.
pub fn urls(port: u16, output: &str) -> Vec<String> {
    let printed = regex!(r"(?a)://[\w.:\[\]]+:(\d+)(/[\w/-]*\w)").captures_iter(output);
    let printed =
        printed.filter(|groups| groups[1].parse() == Ok(port)).map(|groups| groups[2].to_owned());
    let mut paths: Vec<_> =
        printed.filter(|path| regex!(r"mcp|sse").is_match(path)).take(2).collect();
    for usual in ["/mcp", "/sse", "/"].map(String::from) {
        if !paths.contains(&usual) {
            paths.push(usual);
        }
    }
    paths.iter().map(|path| format!("http://localhost:{port}{path}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_help_of_common_parsers() {
        for (help, expected) in [
            ("Commands:\n  sse    Serve SSE\n  stdio  Serve on standard streams", &["stdio"][..]),
            ("│ stdio             Start the server │", &["stdio"]),
            ("usage: shop [-h] {serve,index} ...", &["serve"]),
            ("  --transport <type>  http or stdio", &["--transport stdio"]),
            ("Commands:\n  run    Run the migrations\n  start  Start the MCP server", &["start"]),
            ("Start the server, then run a query", &[]),
        ] {
            assert_eq!(arguments(help), expected, "{help}");
        }
    }

    #[test]
    fn tells_its_own_port_from_a_database_s() {
        for (output, port) in [
            ("Uvicorn running on http://0.0.0.0:8000 (Press CTRL+C to quit)", Some(8000)),
            ("Server listening on port 3001", Some(3001)),
            ("Error: connect ECONNREFUSED 127.0.0.1:5432", None),
        ] {
            assert_eq!(port_in_output(output), port, "{output}");
        }
    }
}
