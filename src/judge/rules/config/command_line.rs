//! What an entry's command line runs, behind shells and launchers.

use crate::util::text::{among, regex};

fn name_of(program: &str) -> &str {
    let name = program.rsplit(['/', '\\']).next().unwrap_or(program);
    name.trim_end_matches(".cmd").trim_end_matches(".exe")
}

/// The commands that `command` comes down to, in order. The last one is the server.
pub fn commands(command: &[String]) -> Vec<Vec<String>> {
    let mut words = command;
    while let Some((program, rest)) = words.split_first() {
        words = match (name_of(program), rest) {
            ("sh" | "bash" | "zsh" | "dash", [flag, script, ..]) | ("cmd", [flag, script])
                if regex!(r"^(-[a-z]*c|/[cC])$").is_match(flag) =>
            {
                let split = shlex::split(&script.replace("; ", " ; ")).unwrap_or_default();
                return split.split(|word| among(word, "&& || ; |")).flat_map(commands).collect();
            }
            ("cmd", [_, rest @ ..]) => rest,
            ("exec" | "env" | "sudo" | "wsl", _) => rest,
            _ if regex!(r"(?a)^\w+=").is_match(program) => rest,
            _ => return vec![words.to_vec()],
        };
    }
    Vec::new()
}

/// Whether `command` runs a container that is given no input.
pub fn closes_stdin(command: &[String]) -> bool {
    let words: Vec<_> = command.iter().map(String::as_str).collect();
    let [program, rest @ ..] = &words[..] else { return false };
    let ("docker" | "podman", ["run", rest @ ..] | ["container", "run", rest @ ..]) =
        (name_of(program), rest)
    else {
        return false;
    };
    let Some(image) = image(rest) else { return false };
    let keeps_it = regex!(r"^(-[tdqP]*i[a-zP]*|--interactive(=true)?|-a|--attach(=.*)?|\$.*)$");
    let mut flags = rest.iter().take_while(|word| **word != image);
    !image.starts_with('$') && !flags.any(|flag| keeps_it.is_match(flag))
}

/// The image among the words after `docker run`.
fn image<'a>(words: &[&'a str]) -> Option<&'a str> {
    const SWITCHES: &str =
        "--rm --init --interactive --tty --detach --privileged --read-only --quiet";
    operand(words, "", |flag| !among(flag, SWITCHES) && !regex!(r"^-[itdqP]+$").is_match(flag))
}

/// The package or image that `command` runs, if its version is left open.
pub fn unpinned(command: &[String]) -> Option<&str> {
    let words: Vec<_> = command.iter().map(String::as_str).collect();
    let (program, rest) = words.split_first()?;
    let (package, is_pinned) = match (name_of(program), rest) {
        ("npx" | "bunx" | "pnpx", rest)
        | ("npm", ["exec", rest @ ..])
        | ("pnpm" | "yarn", ["dlx", rest @ ..]) => {
            let is_local_only = rest
                .iter()
                .take_while(|word| word.starts_with('-'))
                .any(|word| among(word, "--no-install --no --offline"));
            (
                operand(rest, "-p --package", |flag| {
                    among(flag, "--registry --cache --prefix --node-options")
                })
                .filter(|_| !is_local_only)?,
                regex!(r"(?a).@v?\d+\.\d+\.\d+[\w.+-]*$|#[0-9a-f]{7,}$|#v?\d+\.\d+\.\d+$"),
            )
        }
        ("uvx", rest) | ("uv", ["tool", "run", rest @ ..]) | ("pipx", ["run", rest @ ..]) => {
            let takes_value = |flag: &str| {
                among(
                    flag,
                    "-p --python -w --with --index --index-url -i --extra-index-url --default-index --directory --env-file --pip-args",
                )
            };
            (
                operand(rest, "--from --spec", takes_value)?,
                regex!(r"(?a)(==|@)v?\d[\w.+!-]*$|@[0-9a-f]{7,}(#|$)"),
            )
        }
        ("docker" | "podman", ["run", rest @ ..] | ["container", "run", rest @ ..]) => {
            (image(rest)?, regex!(r"@sha256:|:[^/:]*\d[^/:]*$"))
        }
        _ => return None,
    };
    let is_local = package.starts_with(['.', '/', '~', '$'])
        || package.starts_with("file:")
        || package.contains('\\');
    (!is_local && !is_pinned.is_match(package)).then_some(package)
}

/// The value of one of the `naming` flags, or else the first word that is no flag or flag's value.
fn operand<'a>(
    words: &[&'a str],
    naming: &str,
    takes_value: impl Fn(&str) -> bool,
) -> Option<&'a str> {
    let mut words = words.iter().copied();
    while let Some(word) = words.next() {
        match word.split_once('=') {
            _ if !word.starts_with('-') => return Some(word),
            Some((flag, value)) if among(flag, naming) => return Some(value),
            None if among(word, naming) => return words.next(),
            None if takes_value(word) => _ = words.next(),
            _ => {}
        }
    }
    None
}
