//! Whether a name is a secret's. The words are in data/secrets.toml.

use super::placeholders::{is_wordy, looks_random};
use crate::util::data::secrets::*;
use crate::util::text::{among, any_among, regex, words};

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Secrecy {
    No,
    /// A `key` that may only identify something. Its value is redacted, and nothing is reported.
    Maybe,
    /// Such as `token` or `signing_key`.
    Likely,
    /// Such as `api_key` or `password`.
    Certain,
}

/// Whether a name such as `token_url` or `client_id` is that of something which goes with a secret.
pub fn is_about_a_secret(name: &str) -> bool {
    words(name).last().is_some_and(|last| among(last, ABOUT_A_SECRET))
}

/// How sure it is that a variable, flag, header or parameter of this name holds a secret.
pub fn secrecy(name: &str) -> Secrecy {
    let words = words(name);
    let Some((last, rest)) = words.split_last() else { return Secrecy::No };
    let kind = rest.last().map_or("", String::as_str);
    let is_a_handle = among(kind, HANDLE_KINDS)
        && (last == "key" || last == "token" && !among(kind, "project cache"));
    let is_webhook = !rest.is_empty() && any_among(&words, "webhook") && among(last, "url webhook");
    let has_secret_word = || {
        let ends_as_one =
            |word: &String| ["password", "token", "secret"].iter().any(|end| word.ends_with(end));
        any_among(&words, SECRETS)
            || words.iter().any(ends_as_one)
            || words
                .windows(2)
                .any(|pair| among(&pair[0], "api access private") && among(&pair[1], "key keys"))
    };
    let secrecy = match () {
        () if is_webhook || last == "pwd" && (!rest.is_empty() || name.starts_with('-')) => {
            Secrecy::Likely
        }
        () if is_a_handle || among(last, ABOUT_A_SECRET) => Secrecy::No,
        () if last == "key" && !among(kind, SECRET_KEY_KINDS) => Secrecy::Maybe,
        () if among(last, SECRETS_AT_END)
            || last == "phrase" && among(kind, "seed recovery")
            || has_secret_word() =>
        {
            Secrecy::Likely
        }
        () => Secrecy::No,
    };
    if secrecy == Secrecy::Likely && CREDENTIAL.is_match(&words.join(" ")) {
        Secrecy::Certain
    } else {
        secrecy
    }
}

/// Whether a value under this name is to be redacted.
pub fn is_secret_name(name: &str) -> bool {
    secrecy(name) >= Secrecy::Maybe
}

/// Whether a field of this name, with this value, may be a secret. A record's `key` seldom is.
pub fn holds_a_secret(name: &str, value: &str) -> bool {
    is_secret_name(name) && !is_setting(name, value)
}

/// Whether a value under a secret's name only says where the secret is, or how to sign in.
pub fn is_setting(name: &str, value: &str) -> bool {
    let is_path = value.contains(['/', '\\', '.'])
        && regex!(r"(?ia)^(~|\.{1,2}|[a-z]:)[/\\]|^[\w /\\.-]+\.(json|pem|p12|pfx|key|txt|ya?ml)$")
            .is_match(value)
        || value.starts_with('/') && (is_wordy(value) || std::path::Path::new(value).exists());
    // `JIRA_KEY` may be a project's, and `AUTH` a mode; `API_KEY` is neither.
    let is_vague = match &words(name)[..] {
        [rest @ .., last] if among(last, "key auth") => !rest.iter().any(|word| {
            among(word, "api access private secret master admin app license encryption signing")
        }),
        _ => false,
    };
    // A webhook's secret is in its path or its query.
    let is_origin = regex!(r"(?a)^https?://[\w.-]+(:\d+)?/?$").is_match(value)
        && !value.split(['.', '/']).any(looks_random);
    is_path
        || is_origin
        || among(&value.to_lowercase(), "true false none null")
        || is_vague && is_wordy(value)
}

/// Whether a parameter's token is one on a blockchain, whose address is public.
pub fn is_a_coin(name: &str, description: &str, value: &str) -> bool {
    let name = words(name);
    let names_a_credential = name.iter().any(|word| {
        word != "token" && is_secret_name(word) || among(word, "api access refresh bot")
    });
    let is_an_address = || {
        regex!(r"^0x[0-9a-fA-F]{40}$").is_match(value)
            || regex!(r"^[1-9A-HJ-NP-Za-km-z]{32,44}$").is_match(value)
                && name
                    .iter()
                    .chain(&words(description))
                    .any(|word| among(word, "address mint program contract"))
    };
    !names_a_credential && is_an_address()
}
