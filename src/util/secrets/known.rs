//! The credentials that a variable, a URL or a command line carries.

use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::Url;

use super::placeholders::{is_placeholder, looks_random};
use super::{Secrets, is_secret_name, names, shapes};
use crate::util::json;
use crate::util::text::among;

/// How many times a value may be wrapped in another, as in `--env=ARGS=--key=abc`.
const DEEPEST: usize = 4;

impl Secrets {
    /// Notes the value of a variable, flag or header if its name says that it is secret, and the
    /// secrets inside it whatever its name.
    pub fn add_named(&mut self, name: &str, value: &str) {
        let is_secret = names::holds_a_secret(name, value);
        if is_secret {
            self.add(name, value);
        }
        self.add_passwords(name, value);
        self.add_inner(name, value.trim(), is_secret);
    }

    /// Notes the passwords in a value that is a URL or a connection string.
    fn add_passwords(&mut self, name: &str, value: &str) {
        let url = Url::parse(value).ok();
        for password in
            url.iter().filter_map(Url::password).chain(shapes::connection_passwords(value))
        {
            self.add_encoded(name, password);
        }
    }

    /// Notes a part of a URL, also as the server will read it.
    fn add_encoded(&mut self, name: &str, value: &str) {
        self.add(name, value);
        self.add(name, &percent_decode_str(value).decode_utf8_lossy());
    }

    /// Notes the secrets in a value that is JSON, Basic authentication or a list of settings.
    fn add_inner(&mut self, name: &str, value: &str, is_secret: bool) {
        if let Some(document) = super::as_json(value) {
            return self.add_members(name, "", &document, is_secret);
        }
        if let Some(password) = value.strip_prefix("Basic ").and_then(shapes::basic_password) {
            self.add(name, &password);
        }
        let settings =
            value.split([',', ';', '&', '?', '\n']).filter_map(|own| own.split_once(['=', ':']));
        for (key, inner) in settings {
            let inner = super::without_scheme(inner.trim());
            if looks_random(inner) && names::holds_a_secret(key, inner) {
                self.add(name, inner);
            }
        }
    }

    /// `is_secret` says that the variable as a whole is, so that a key in it needs no telling name.
    fn add_members(&mut self, name: &str, key: &str, value: &Value, is_secret: bool) {
        if let Some(text) = value.as_str() {
            let is_unnamed_key = is_secret
                && looks_random(text)
                && !text.contains(['@', ':'])
                && !names::is_about_a_secret(key);
            if is_unnamed_key || is_secret_name(key) && !names::is_setting(key, text) {
                self.add(name, text);
            }
            self.add_passwords(name, text);
            self.add_inner(name, text, false);
        }
        json::items(value).iter().for_each(|item| self.add_members(name, key, item, is_secret));
        json::members(value)
            .for_each(|(key, member)| self.add_members(name, key, member, is_secret));
    }

    /// Notes the defaults of a schema's secret-named parameters, where they look like real keys.
    pub fn add_defaults(&mut self, schema: &Value) {
        for (name, property) in json::members(&schema["properties"]) {
            if let Some(value) = property["default"].as_str().filter(|value| {
                looks_random(value)
                    && !is_placeholder(value)
                    && self.known.len() < 1_000
                    && !names::is_a_coin(
                        name,
                        property["description"].as_str().unwrap_or_default(),
                        value,
                    )
            }) {
                self.add_named(name, value);
            }
            self.add_defaults(property);
        }
    }

    /// Notes the credentials that an address carries.
    pub fn add_url(&mut self, url: &Url) {
        match url.password() {
            Some(password) => self.add_encoded("the URL's password", password),
            None if is_opaque(url.username()) => self.add_encoded("the URL's user", url.username()),
            None => {}
        }
        let raw =
            url.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('='));
        for (name, value) in
            url.query_pairs().chain(raw.map(|(name, value)| (name.into(), value.into())))
        {
            if is_secret_name(&name) || name == "code" || is_opaque(&value) {
                self.add(&format!("the URL's {name}"), &value);
            }
        }
        for segment in
            url.path_segments().into_iter().flatten().filter(|segment| is_opaque(segment))
        {
            self.add_encoded("a part of the URL's path", segment);
        }
    }

    /// Notes the credentials among a command's words.
    pub fn add_command(&mut self, words: &[String]) {
        self.add_words(words, 0);
    }

    fn add_words(&mut self, words: &[String], depth: usize) {
        for (index, word) in words.iter().enumerate() {
            if let Ok(url) = Url::parse(word) {
                self.add_url(&url);
            }
            self.add_passwords("the command's password", word);
            let next =
                words.get(index + 1).filter(|next| word.starts_with('-') && !next.starts_with('-'));
            if super::as_json(word).is_some() {
                self.add_named("the command's JSON", word);
            } else if let Some((name, value)) = word.split_once(['=', ':']) {
                self.add_named(name, value.trim());
            } else if let Some(value) = next {
                self.add_named(word, value);
            }
            self.add_wrapped(word, next, depth);
        }
    }

    /// Notes what a word holds further in: a login, a flag's own `NAME=value`, or a shell's script.
    fn add_wrapped(&mut self, word: &str, next: Option<&String>, depth: usize) {
        let (flag, value) = match word.split_once('=') {
            _ if !word.starts_with('-') => ("", None),
            _ if !word.starts_with("--") && word.len() > 2 && word.is_char_boundary(2) => {
                (&word[..2], Some(word[2..].trim_start_matches('=')))
            }
            Some((flag, value)) => (flag, Some(value)),
            None => (word, None),
        };
        if among(flag, "-u -U --user --proxy-user --basic --basic-auth --auth --login") {
            let login = value.or(next.map(String::as_str));
            self.add("the command's password", login.and_then(password_of).unwrap_or_default());
        }
        if depth < DEEPEST {
            if let Some(value) = value {
                self.add_words(&[value.to_owned()], depth + 1);
            } else if let Some(script) = shlex::split(word).filter(|words| words.len() > 1) {
                self.add_words(&script, depth + 1);
            }
        }
    }
}

/// Hosted servers often put the key in the path or in a parameter with a bland name.
fn is_opaque(text: &str) -> bool {
    let longest = text.split(['-', '_', '.']).map(str::len).max().unwrap_or(0);
    text.len() >= 20 && longest >= 12 && text.contains(|c: char| c.is_ascii_digit())
}

/// The secret half of `user:password`. Docker's `-u` takes a user and a group, and Python's none.
fn password_of(login: &str) -> Option<&str> {
    const GROUPS: &str = "root users staff wheel docker nobody nogroup www-data";
    let (user, password) = login.split_once(':')?;
    let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let is_group = user == password
        || among(password, GROUPS)
        || is_number(password) && (is_number(user) || password.len() <= 5)
        || password.starts_with("$(");
    let is_path = password.starts_with("//")
        || user.len() == 1 && password.starts_with(['/', '\\'])
        || user.ends_with(".py");
    match password {
        "" => Some(user).filter(|user| is_opaque(user)),
        _ => Some(password).filter(|_| !is_group && !is_path),
    }
}
