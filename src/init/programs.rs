//! Entry-point selection: which of a package's programs is its server.
//!
//! The others may do harm, such as resetting a database, so they are never tried.

use std::collections::BTreeSet;

use crate::classify::verbs;
use crate::gather::source::tree::File;
use crate::util::text::{among, has_word, regex, words};

/// How many imports away from a program's entry its server may be.
const DEEPEST: usize = 3;

/// A program that a manifest declares.
pub struct Program {
    /// Empty if the manifest gives it none.
    pub name: String,
    /// Its file or its folder, from the package's own. It may be a built one.
    pub entry: String,
    pub command: String,
}

impl Program {
    pub fn new(name: &str, entry: &str, command: impl Into<String>) -> Self {
        Self { name: name.into(), entry: entry.into(), command: command.into() }
    }
}

pub fn makes_server(file: &File) -> bool {
    const SCRIPT: &str = r"\b(FastMCP|MCPServer|McpServer|StdioServerTransport|serveStdio|stdio_server)\b|mcp\.server\b|sdk/server/";
    const COMPILED: &str = r"\b(ServerHandler|NewMCPServer|mcp\.NewServer)\b";
    regex!(r"{SCRIPT}|{COMPILED}", SCRIPT, COMPILED).is_match(&file.text)
}

pub fn starts_server(file: &File) -> bool {
    const TRANSPORT: &str =
        r"StdioServerTransport|serveStdio|stdio_server|StreamableHTTPServerTransport";
    regex!(r"{TRANSPORT}|(FastMCP|MCPServer)\((?s:.*)\.(run|start)\(", TRANSPORT)
        .is_match(&file.text)
}

/// The command of the one program that is known to be the server of `package`.
pub fn server_among(programs: Vec<Program>, package: &str, code: &[File]) -> Option<String> {
    let own = words(package.rsplit('/').next().unwrap_or_default());
    let is_alone =
        programs.iter().map(|program| stem(&program.entry)).collect::<BTreeSet<_>>().len() == 1;
    let rank = |program: &Program| {
        let name = words(&program.name);
        let is_named_so = !name.is_empty()
            && name.iter().all(|word| own.contains(word) || among(word, "mcp server stdio serve"));
        let entry: Vec<_> = code.iter().filter(|file| is_source_of(file, &program.entry)).collect();
        let starts = entry.iter().any(|file| starts_server(file) || makes_server(file));
        let is_unread = entry.is_empty();
        let reaches = starts || reaches_server(entry, code);
        // Importing the server proves little: so may a program that resets its data.
        let is_known = starts
            || is_named_so && (reaches || is_alone || says_mcp(&name))
            || is_alone
                && (reaches
                    && (name.len() < 2
                        || says_mcp(&name)
                        || regex!(r"(index|main|cli|server)_*$").is_match(&stem(&program.entry)))
                    || name.is_empty()
                    || is_unread && !verbs::is_change(&program.name));
        is_known.then_some((is_named_so && reaches, starts, says_mcp(&name), reaches))
    };
    let ranked =
        programs.into_iter().rev().filter_map(|program| Some((rank(&program)?, program.command)));
    ranked.max_by_key(|(rank, _)| *rank).map(|(_, command)| command)
}

fn says_mcp(name: &[String]) -> bool {
    name.iter().any(|word| among(word, "mcp server"))
}

/// A path without its ending, and without the folder that tells source from build output.
fn stem(path: &str) -> String {
    let path = regex!(r"^(\./)?((src|dist|build|out|lib)/)*((esm|cjs)/)?").replace_all(path, "");
    regex!(r"(?a)(/__init__)?\.\w+$").replace_all(&path, "").into_owned()
}

fn is_source_of(file: &File, entry: &str) -> bool {
    let (own, entry) = (stem(&file.name), stem(entry));
    own == entry
        || file.name.ends_with(".go")
            && own.rsplit_once('/').map_or(".", |(folder, _)| folder) == entry
}

/// Whether the files of an entry import, by name, a file that makes a server.
fn reaches_server<'a>(mut reached: Vec<&'a File>, code: &'a [File]) -> bool {
    let mut seen = BTreeSet::new();
    for _ in 0..DEEPEST {
        let lines = reached.iter().flat_map(|file| file.text.lines());
        let imports: Vec<_> = lines
            .filter(|line| regex!(r#"\b(import|from|require|use|mod)\b|^\s*"\S+"$"#).is_match(line))
            .collect();
        let is_imported = |file: &&File| {
            let own = stem(&file.name);
            let mut steps = own.rsplit('/').filter(|step| !among(step, "index mod"));
            let name = steps.nth(usize::from(file.name.ends_with(".go"))).unwrap_or("index");
            imports.iter().any(|line| has_word(line, name))
        };
        reached = code.iter().filter(is_imported).filter(|file| seen.insert(&file.name)).collect();
        if reached.iter().any(|file| makes_server(file)) {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gather::source::tree::Tier;

    fn chosen(programs: &[(&str, &str)], files: &[(&str, &str)]) -> Option<String> {
        let program = |(name, entry): &(&str, &str)| Program {
            name: (*name).into(),
            entry: (*entry).into(),
            command: (*name).into(),
        };
        let file = |(name, text): &(&str, &str)| File {
            name: (*name).into(),
            text: (*text).into(),
            tier: Tier::Source,
        };
        server_among(
            programs.iter().map(program).collect(),
            "@acme/shop",
            &Vec::from_iter(files.iter().map(file)),
        )
    }

    #[test]
    fn only_a_program_that_is_known_to_be_the_server_is_chosen() {
        let code = [
            ("src/main.ts", "import { make } from './server.js'"),
            ("src/reset.ts", "import { db } from './server.js'"),
            ("src/server.ts", "new McpServer()"),
            ("src/wipe.ts", ""),
        ];
        let (shop, reset) = (("shop", "dist/main.js"), ("mcp-reset", "dist/reset.js"));
        assert_eq!(chosen(&[reset, shop], &code).as_deref(), Some("shop"));
        assert_eq!(chosen(&[("till", "dist/main.js")], &code).as_deref(), Some("till"));
        assert_eq!(chosen(&[reset, ("till", "dist/main.js")], &code), None);
        assert_eq!(chosen(&[("shop-seed", "dist/reset.js")], &code), None);
        assert_eq!(chosen(&[("shop-wipe", "dist/wipe.js")], &code), None);
    }
}
