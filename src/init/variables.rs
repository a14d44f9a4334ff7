//! Environment variables: finds those that a server requires, and gives them harmless placeholders.

use std::collections::BTreeSet;

use super::project::Project;
use crate::gather::launch::belongs_to_ci;
use crate::util::secrets::is_secret_name;
use crate::util::text::{among, first_group, regex};
use crate::util::{files, json};

const NAME: &str = r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+";
const MOST_GUESSES: usize = 40;

/// Those that the project tells its users to set. Only the names are read, never the values.
pub fn documented(project: &Project) -> BTreeSet<String> {
    let text = |name: &str| files::read_text(&project.folder.join(name)).unwrap_or_default();
    let mut names = BTreeSet::new();
    let sample = [".env.example", ".env.sample", ".env.template"].map(text).join("\n");
    let assigned = regex!(r"(?m)^(?:export )?({NAME})=", NAME).captures_iter(&sample);
    names.extend(assigned.map(|groups| groups[1].to_owned()));
    // The first example of a client's config is the usual way to run it.
    if let Some(block) = regex!(r#""env":\s*\{[^}]*\}"#).find(&text("README.md")) {
        let keys = regex!(r#""({NAME})"\s*:"#, NAME).captures_iter(block.as_str());
        names.extend(keys.map(|groups| groups[1].to_owned()));
    }
    let listing = json::parse(&text("server.json")).map(|parsed| parsed.value).unwrap_or_default();
    let declared = json::items(&listing["packages"])
        .iter()
        .flat_map(|package| json::items(&package["environmentVariables"]));
    names.retain(|name| is_needed_kind(name));
    let wanted = declared.filter(|own| own["isRequired"] == true || own["isSecret"] == true);
    let wanted = wanted.filter_map(|own| own["name"].as_str());
    names.extend(wanted.filter(|name| regex!(r"(?a)^\w+$").is_match(name)).map(String::from));
    names
}

/// Those that a server which failed to start names, in whatever words.
pub fn named_in(output: &str, project: &Project) -> BTreeSet<String> {
    let is_read = |name: &String| {
        project
            .code
            .iter()
            .any(|file| file.text.contains(name) || file.text.contains(&name.to_lowercase()))
    };
    // A validator of settings puts a lower-case name on a line of its own.
    let named = regex!(
        r"(?m)\b({NAME})\b|--([a-z]+(?:-[a-z]+)+)|KeyError: '([A-Z]+)'|\b([A-Z]*(?:KEY|TOKEN|SECRET|PASSWORD))\b|^([a-z]+(?:_[a-z]+)+)$",
        NAME
    );
    let is_wanted = |name: &String| is_read(name) || is_secret_name(name) && output.contains(name);
    let found = named.captures_iter(output).filter_map(|groups| first_group(&groups));
    let mut names: BTreeSet<_> = found
        .map(|name| name.as_str().replace('-', "_").to_uppercase())
        .filter(is_wanted)
        .collect();
    names
        .retain(|name| !name.starts_with("ERR_") && (!belongs_to_ci(name) || is_secret_name(name)));
    // A usage text or a stack trace also names what is optional, or no variable at all.
    let likely: BTreeSet<_> = names.iter().filter(|name| is_needed_kind(name)).cloned().collect();
    if likely.is_empty() || names.len() <= 2 { names } else { likely }
}

/// Those that the code reads from the environment, and that could be credentials or an address.
pub fn read_by_code(project: &Project) -> BTreeSet<String> {
    const READ: &str =
        r#"(?i:\benv(?:iron)?(?:\.get\(|::var\(|\[|\.)|getenv\(|lookupenv\()\s*["'`]?"#;
    let found = project
        .code
        .iter()
        .flat_map(|file| regex!(r"{READ}({NAME})\b", READ, NAME).captures_iter(&file.text));
    let names = found.map(|groups| groups[1].to_owned());
    names.filter(|name| is_needed_kind(name) && !belongs_to_ci(name)).take(MOST_GUESSES).collect()
}

fn is_needed_kind(name: &str) -> bool {
    is_secret_name(name) || is_address(name) || is_account(name)
}

fn last_word(name: &str) -> &str {
    name.rsplit('_').next().unwrap_or_default()
}

fn is_address(name: &str) -> bool {
    among(last_word(name), "URL URI ENDPOINT HOST DOMAIN")
}

fn is_account(name: &str) -> bool {
    among(last_word(name), "USER USERNAME EMAIL ID")
}

pub fn stand_in(name: &str) -> &'static str {
    match last_word(name) {
        "URL" | "URI" | "ENDPOINT" => "https://example.invalid",
        "HOST" | "DOMAIN" => "example.invalid",
        "EMAIL" | "USERNAME" => "nobody@example.invalid",
        "DIR" | "PATH" | "ROOT" => ".",
        "PORT" => "1",
        _ => "placeholder-for-mcpcheck",
    }
}
