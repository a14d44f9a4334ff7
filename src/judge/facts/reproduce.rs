//! The `mcpcheck call` commands that make a request again.
//!
//! Readers paste them from a pull request's comment. So nothing that a server sends may become a
//! flag or a second command, and a value from the user's data is replaced by a placeholder.

use serde_json::Value;

use crate::model::catalog::List;
use crate::model::evidence::{Call, Evidence, Fault, Fetch, Link, Purpose, plain};
use crate::util::text::{is_invisible, is_pasteable, shell_words};

/// The calls that list the values which `call` was sent, and then `call` itself.
pub fn call(evidence: &Evidence, call: &Call) -> Vec<String> {
    with_fault(evidence, call, None)
}

/// The same, for a call during which the stand-in may have been made to fail.
pub fn with_fault(evidence: &Evidence, call: &Call, fault: Option<Fault>) -> Vec<String> {
    let mut flags = Vec::new();
    // A command that is pasted must not do for real what was safe only in the sandbox.
    if call.exchange.effects.is_some() {
        flags.extend(["--sandbox", "only"].map(String::from));
        flags.extend(evidence.backend_flags.iter().cloned());
    }
    match (&call.purpose, fault) {
        (_, Some(fault)) => flags.extend(["--backend-fails".into(), fault.to_string()]),
        (Purpose::Overlapping, _) => flags.push("--twice".into()),
        (Purpose::Cancelled, _) => flags.push("--cancel".into()),
        _ => {}
    }
    let arguments = without_data(&call.arguments, &call.exchange.links);
    after_sources(evidence, &call.exchange.links, command(evidence, &call.tool, &arguments, flags))
}

/// The scenario that ends in `call`, if that works on what other calls have made.
pub fn chain(evidence: &Evidence, call: &Call) -> Option<String> {
    let probes = &evidence.probes;
    let (_, steps) = probes
        .stateful
        .chains
        .iter()
        .find(|(index, _)| std::ptr::eq(&probes.calls[**index], call))?;
    Some(crate::model::scenario::as_toml(&format!("{} works", call.tool), steps))
}

pub fn fetch(evidence: &Evidence, fetch: &Fetch) -> Vec<String> {
    let own = match fetch.list {
        List::Prompts => {
            let arguments = without_data(&fetch.arguments, &fetch.exchange.links);
            command(evidence, &fetch.name, &arguments, vec!["--prompt".into()])
        }
        // A template shows where its values go.
        _ => {
            let uri = if fetch.exchange.links.is_empty() { &fetch.name } else { &fetch.id };
            command(evidence, uri, &Value::Null, vec!["--resource".into()])
        }
    };
    after_sources(evidence, &fetch.exchange.links, own)
}

/// Joins lists of commands, each command once.
pub fn join(first: Vec<String>, second: Vec<String>) -> Vec<String> {
    let mut all = first;
    for command in second {
        if !all.contains(&command) {
            all.push(command);
        }
    }
    all
}

fn after_sources(evidence: &Evidence, links: &[Link], own: Option<String>) -> Vec<String> {
    let Some(own) = own else { return Vec::new() };
    let sources = links.iter().filter_map(|link| evidence.probes.calls.get(link.from?));
    join(sources.map(|source| call(evidence, source)).fold(Vec::new(), join), vec![own])
}

/// What stands for a value from the user's data, as it does in a scenario.
pub fn placeholder(link: &Link) -> String {
    format!("{{{{{}}}}}", link.parameter)
}

/// `arguments` with a placeholder for each value from the user's data.
pub fn without_data(arguments: &Value, links: &[Link]) -> Value {
    fn hide(name: &str, value: &Value, links: &[Link]) -> Value {
        let mut data = links.iter().filter(|link| link.is_data);
        match value {
            Value::Object(members) => {
                members.iter().map(|(key, own)| (key.clone(), hide(key, own, links))).collect()
            }
            Value::Array(items) => items.iter().map(|item| hide(name, item, links)).collect(),
            Value::String(text) => match data.clone().find(|link| plain(&link.value) == *text) {
                Some(link) => placeholder(link).into(),
                None => mask(text, links).into(),
            },
            _ => data
                .find(|link| link.value == *value && (link.parameter == name || is_telling(link)))
                .map_or(value.clone(), |link| placeholder(link).into()),
        }
    }
    hide("", arguments, links)
}

/// Whether a value is long enough to say something, and not to occur in a text by chance.
fn is_telling(link: &Link) -> bool {
    let text = plain(&link.value);
    text.len() > 2 || text.contains(char::is_alphabetic) && text.contains(char::is_numeric)
}

/// `text` with a placeholder for each value from the user's data, also as JSON or a URL writes it.
pub fn mask(text: &str, links: &[Link]) -> String {
    let mut forms = Vec::new();
    for link in links.iter().filter(|link| link.is_data && is_telling(link)) {
        let value = plain(&link.value);
        let quoted = Value::from(value.as_str()).to_string();
        let in_url: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
        let in_json = quoted[1..quoted.len() - 1].to_owned();
        let own = [in_url.replace('+', "%20"), in_url, in_json, value];
        forms.extend(own.map(|form| (form, placeholder(link))));
    }
    let (forms, placeholders): (Vec<_>, Vec<_>) = forms.into_iter().unzip();
    aho_corasick::AhoCorasick::builder()
        .match_kind(aho_corasick::MatchKind::LeftmostLongest)
        .build(forms)
        .map(|finder| finder.replace_all(text, &placeholders))
        .unwrap_or_default()
}

/// `None` if no command can be written that is safe to paste.
fn command(
    evidence: &Evidence,
    name: &str,
    arguments: &Value,
    flags: Vec<String>,
) -> Option<String> {
    // Shells differ on a backslash or a quote inside quotes.
    if name.starts_with('-') || name.contains(['\\', '\'', '"']) {
        return None;
    }
    let mut words = ["mcpcheck", "call", name, &evidence.target].map(String::from).to_vec();
    if arguments.as_object().is_some_and(|arguments| !arguments.is_empty()) {
        words.extend(["--args".into(), inert_json(arguments)]);
    }
    words.extend(flags);
    let words: Vec<_> = words.iter().map(|word| evidence.secrets.redact(word)).collect();
    Some(shell_words(&words)).filter(|command| is_pasteable(command))
}

/// JSON in which each character that a shell or Markdown would act on is written as an escape.
fn inert_json(value: &Value) -> String {
    let mut out = String::new();
    for c in value.to_string().chars() {
        if "'`|&;<>$#".contains(c) || c.is_control() || is_invisible(c) {
            out.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            out.push(c);
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(crate::util::testing::seeded())]

        #[test]
        fn a_command_reads_back_as_the_call(name in "[-a`;' ]{1,4}", text in "([`'\"\\\\|;$ \n]|.){0,12}") {
            let evidence = Evidence { target: "node a.js".into(), ..Evidence::default() };
            let arguments = json!({"p": text});
            if let Some(line) = command(&evidence, &name, &arguments, Vec::new()) {
                let words = shlex::split(&line).unwrap();
                prop_assert!(!line.contains('`') && !words[2].starts_with('-'));
                prop_assert_eq!(&words[2..5], [name.as_str(), "node a.js", "--args"]);
                prop_assert_eq!(serde_json::from_str::<Value>(&words[5]).unwrap(), arguments);
            }
        }
    }

    #[test]
    fn the_user_s_data_is_replaced_in_any_spelling() {
        let links = [Link::data("name", "Acme & Co".into()), Link::data("id", 7.into())];
        assert_eq!(
            mask("GET /Acme%20%26%20Co: no Acme & Co", &links),
            "GET /{{name}}: no {{name}}"
        );
        assert_eq!(
            without_data(&json!({"id": 7, "limit": 7, "name": ["Acme & Co"]}), &links),
            json!({"id": "{{id}}", "limit": 7, "name": ["{{name}}"]})
        );
    }
}
