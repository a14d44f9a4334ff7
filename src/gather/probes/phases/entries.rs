//! Getting each prompt, and reading a sample of the resources and their templates.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value, json};

use crate::classify::parameter::{Role, role};
use crate::gather::probes::executor::Executor;
use crate::gather::probes::plain_files;
use crate::gather::probes::pool::{LIKELY, Pool};
use crate::model::answer::Status;
use crate::model::catalog::{Catalog, Entry, List};
use crate::model::evidence::{Exchange, Fetch, Link, plain};
use crate::util::json;
use crate::util::text::regex;

const PROMPTS: usize = 50;
/// How many resources are read, and how many templates.
const SAMPLE: usize = 5;

/// The entries that are tried: spread over each list, and the same for the same lists.
fn sample(catalog: &Catalog) -> Vec<Entry<'_>> {
    let is_private = |entry: &Entry| {
        let uri = entry.id().filter(|_| entry.list == List::Resources).unwrap_or_default();
        (uri.starts_with("file:") || plain_files::has_an_ending(uri)) && !plain_files::is_plain(uri)
    };
    let of = |list, most: usize| {
        let listed = catalog.others().filter(|entry| entry.list == list && entry.id().is_some());
        let own: Vec<_> = listed.filter(|entry| !is_private(entry)).collect();
        let count = own.len().min(most);
        (0..count).map(move |nth| own[nth * (own.len() - 1) / (count - 1).max(1)])
    };
    of(List::Prompts, PROMPTS)
        .chain(of(List::Resources, SAMPLE))
        .chain(of(List::Templates, SAMPLE))
        .collect()
}

/// The names and descriptions of the values that an entry must be given.
fn variables<'a>(entry: &Entry<'a>) -> Vec<(&'a str, &'a str)> {
    let required = json::items(&entry.value["arguments"])
        .iter()
        .filter(|argument| argument["required"] == true);
    let of_prompt = required.filter_map(|own| {
        Some((own["name"].as_str()?, own["description"].as_str().unwrap_or_default()))
    });
    let template = entry.id().filter(|_| entry.list == List::Templates).unwrap_or_default();
    // A variable of the query may be left out.
    let in_template = regex!(r"(?a)\{[+/]?(\w+)\*?\}")
        .captures_iter(template)
        .filter_map(|groups| Some((groups.get(1)?.as_str(), "")));
    of_prompt.chain(in_template).take(20).collect()
}

/// Learns the addresses of the resources, and what the server suggests for each variable.
pub async fn learn(
    executor: &mut Executor<'_>,
    catalog: &Catalog,
    completes: bool,
    pool: &mut Pool,
) {
    for entry in sample(catalog) {
        let id = entry.id().unwrap_or_default();
        let reference = match entry.list {
            List::Prompts => json!({"type": "ref/prompt", "name": id}),
            List::Templates => json!({"type": "ref/resource", "uri": id}),
            _ => {
                pool.add_named("uri", id.into());
                continue;
            }
        };
        for (name, _) in variables(&entry).into_iter().filter(|_| completes) {
            let params = json!({"ref": reference, "argument": {"name": name, "value": ""}});
            match executor.fetch("completion/complete", id, &params, &[]).await {
                Ok((Exchange { response: Ok(result), .. }, _)) => {
                    json::strings(&result["completion"]["values"])
                        .take(3)
                        .for_each(|value| pool.add_named(name, value.into()))
                }
                Ok((_, answer)) if answer.status == Status::Error => {}
                _ => return,
            }
        }
    }
}

pub async fn run(executor: &mut Executor<'_>, catalog: &Catalog, pool: &Pool) {
    let mut hangs = 0;
    for entry in sample(catalog) {
        let mut last = None;
        // The second try repeats the first, but guesses a number in place of a word.
        for guess in ["test", "1"] {
            let (arguments, links, is_guess) = fill(&entry, pool, guess);
            let Some(fetch) = fetch(executor, &entry, arguments, links, is_guess).await else {
                break;
            };
            if last.insert(fetch).exchange.response.is_ok() {
                break;
            }
        }
        hangs +=
            usize::from(last.as_ref().is_some_and(|fetch| fetch.answer.status == Status::Hung));
        executor.record.fetches.extend(last);
        if hangs > 1 {
            return;
        }
    }
}

/// A value for each variable, those that were learnt, and whether any is a guess.
fn fill(entry: &Entry, pool: &Pool, guess: &str) -> (Map<String, Value>, Vec<Link>, bool) {
    let (mut arguments, mut links, mut is_guess) = (Map::new(), Vec::new(), false);
    for (name, description) in variables(entry) {
        let owner = entry.value["name"].as_str().unwrap_or_default();
        let learnt =
            pool.candidates_for(name, description, owner).into_iter().find(|own| own.fit >= LIKELY);
        // Only a completion is the server's own word on what this entry takes.
        is_guess |= learnt.as_ref().is_none_or(|own| own.link.from.is_some());
        let made_up = match role(name, &json!({"description": description})) {
            Some(Role::Url) => "https://mcpcheck.invalid/",
            Some(Role::Host) => "mcpcheck.invalid",
            _ => guess,
        };
        let value = learnt.map(|own| links.push_mut(own.link).value.clone());
        arguments.insert(name.into(), value.unwrap_or(made_up.into()));
    }
    (arguments, links, is_guess)
}

pub async fn fetch(
    executor: &mut Executor<'_>,
    entry: &Entry<'_>,
    arguments: Map<String, Value>,
    links: Vec<Link>,
    is_guess: bool,
) -> Option<Fetch> {
    let id = entry.id()?;
    let name = if entry.list == List::Templates { expand(id, &arguments) } else { id.to_owned() };
    let (method, params) = match entry.list {
        List::Prompts => ("prompts/get", json!({"name": name, "arguments": arguments})),
        _ => ("resources/read", json!({"uri": name})),
    };
    let (exchange, answer) = executor.fetch(method, &name, &params, &links).await.ok()?;
    Some(Fetch {
        list: entry.list,
        label: entry.label(),
        id: id.into(),
        name,
        arguments: arguments.into(),
        is_guess,
        exchange,
        answer,
    })
}

/// A template's address for these values, as RFC 6570 has it. What has no value is left out.
fn expand(template: &str, values: &Map<String, Value>) -> String {
    const RESERVED: &percent_encoding::AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    let expression = regex!(r"\{([+/]?)([^}*]*)\*?\}");
    let expanded = expression.replace_all(template, |groups: &regex::Captures| {
        match (&groups[1], values.get(&groups[2]).map(plain)) {
            (_, None) => String::new(),
            ("+", Some(value)) => value,
            (operator, Some(value)) => {
                format!("{operator}{}", utf8_percent_encode(&value, RESERVED))
            }
        }
    });
    expanded.into_owned()
}
