use crate::judge::rules::prelude::*;
use crate::model::client_entry::Written;
use crate::util::secrets::{Secrets, is_secret_name};
use crate::util::text::regex;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "plaintext-secret",
    category: Category::Config,
    needs: Needs::ClientEntry,
    severity: Warn,
    cost: 0.4,
    traits: &[Owasp(Risk::SecretExposure)],
    summary: "A config holds a credential in plain text",
    why: "Configs are committed, synced, pasted into bug reports and read by agents. A \
        command line is also visible to every process.",
    fix: "Refer to a variable instead, in the client's own syntax. Replace the credential if \
        the file was ever shared.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let Some(setup) = &facts.evidence.setup else { return };
    for (index, written) in setup.written.iter().enumerate() {
        let before = index.checked_sub(1).map(|index| &setup.written[index]).filter(|before| {
            before.pointer.contains("/args/") && written.pointer.contains("/args/")
        });
        if holds_secret(written, before) {
            out.server(format!("{} holds a secret", code(&written.pointer[1..].replace('/', "."))))
                .at(&written.pointer);
        }
    }
}

/// Whether a value is a set-up guide's blank that nobody filled in.
pub fn is_unfilled(text: &str) -> bool {
    regex!(r"(?ia)^(bearer )?(<[\w -]+>|your[-_ ][\w -]*(key|token|secret|password)[\w -]*|[\w-]+[-_]here|changeme|replace[-_ ]?me)$").is_match(text)
}

/// `before` is the previous argument, which may be the flag that this is the value of.
fn holds_secret(written: &Written, before: Option<&Written>) -> bool {
    let reference = regex!(r"(?a)\$\{[^{}]*\}|\$[A-Z_]{2}[A-Z0-9_]*\b|%[A-Za-z_]\w*%");
    // A default inside a reference is written in the file all the same.
    let text = regex!(r"(?a)\$\{\w+:-([^{}]+)\}").replace_all(&written.text, "$1");
    let literal = reference.replace_all(&text, "");
    if is_unfilled(&literal)
        || literal.starts_with("op://")
        || literal.trim().eq_ignore_ascii_case("bearer")
    {
        return false;
    }
    let mut secrets = Secrets::default();
    let words = before
        .map(|before| before.text.clone())
        .filter(|flag| flag.starts_with('-') && !flag.contains('='))
        .into_iter()
        .chain([literal.to_string()]);
    let key = written.pointer.rsplit('/').next().unwrap_or_default();
    if is_secret_name(key) {
        secrets.add_named(key, &literal);
    } else {
        secrets.add_command(&words.collect::<Vec<_>>());
    }
    !secrets.is_empty() || !secrets.find(&literal).is_empty()
}
