//! Whether the program of an entry, and the script that it runs, are there.

use std::path::Path;

use crate::gather::launch::Launch;
use crate::model::client_entry::{App, Setup};
use crate::util::text::{among, code, regex};

/// Why the command cannot be run, and what to do.
pub fn fault_of_command(setup: &Setup) -> Option<(String, &'static str)> {
    let launch = Launch {
        command: setup.command.clone(),
        env: setup.env.clone(),
        cwd: setup.cwd.clone(),
        ..Launch::default()
    };
    let (reason, name) = (launch.program().err()?, setup.command.first()?);
    let first = name.split_whitespace().next().unwrap_or_default();
    Some(match () {
        () if first != name && which::which(first).is_ok() => (
            format!("`command` holds arguments after {}", code(first)),
            "Leave only the program in `command`, and move the rest to `args`.",
        ),
        () if name.starts_with('~') => {
            (format!("Nothing expands the `~` in {}", code(name)), "Give the full path.")
        }
        () if name.contains(['/', '\\']) && setup.cwd.join(name).exists() => {
            (reason, "Make it executable with `chmod +x`, or put its interpreter in `command`.")
        }
        () => (
            reason[..1].to_uppercase() + &reason[1..],
            "Install it, or give its full path; a desktop client has a shorter PATH than your shell.",
        ),
    })
}

/// The index in `args` of a script that will not be found, why, and what to do.
pub fn fault_of_script(setup: &Setup) -> Option<(usize, String, &'static str)> {
    let (program, args) = setup.command.split_first()?;
    let (index, folder) = script_in(program, args)?;
    let script = &args[index];
    let path = Path::new(folder).join(script);
    let (title, fix) = match () {
        () if script.starts_with('~') => {
            (format!("Nothing expands the `~` in {}", code(script)), "Give the full path.")
        }
        // Claude Desktop starts servers in a folder of its own choosing.
        () if setup.app == App::ClaudeDesktop && path.is_relative() => {
            (format!("{} is a relative path", code(script)), "Give the full path.")
        }
        () if setup.cwd.join(path).exists() => return None,
        () => (
            format!("There is no script {}", code(script)),
            "Build the server, or correct the path.",
        ),
    };
    Some((index, title, fix))
}

/// Where among its arguments an interpreter is given a script, and the folder that it moves to.
fn script_in<'a>(program: &str, args: &'a [String]) -> Option<(usize, &'a str)> {
    const INTERPRETERS: &str = r"node|bun|deno|tsx|ts-node|py|python[\d.]*|uv|ruby|php|java|dotnet";
    const SWITCHES: &str = "run -u -B -A -jar --allow-all --enable-source-maps --no-warnings";
    let name = program.rsplit(['/', '\\']).next()?;
    regex!(r"^({INTERPRETERS}|bash|sh)(\.exe)?$", INTERPRETERS).find(name)?;
    let (mut folder, mut words) = ("", args.iter().enumerate());
    while let Some((index, word)) = words.next() {
        match word.split_once('=').filter(|_| word.starts_with('-')) {
            Some(("--directory" | "--cwd", value)) => folder = value,
            Some(_) => {}
            None if among(word, "--directory --cwd") => folder = words.next()?.1,
            None if among(word, SWITCHES) => {}
            None => {
                let is_script = regex!(r"^[^-$][^$]*\.([cm]?[jt]s|py|rb|php|jar|dll|sh)$");
                let is_remote = regex!(r"^[a-z]{2,}:").is_match(word);
                return (is_script.is_match(word) && !is_remote).then_some((index, folder));
            }
        }
    }
    None
}
