use std::collections::BTreeSet;
use std::path::Path;

use crate::judge::facts::CallFacts;
use crate::judge::rules::prelude::*;
use crate::util::json;
use crate::util::text::{among, regex, some_of, words};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "probe-leak",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Error,
    cost: 0.8,
    traits: &[],
    summary: "A tool gives away a secret or a home directory",
    why: "What a tool returns goes into the model's context, the client's logs and the \
        provider's, where injected text can ask for it.",
    fix: "Keep credentials and the environment out of results and errors. Replace a key that \
        has been exposed.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    // Once a tool for files has shown its folder, a history of the calls gives nothing more away.
    let cwd = facts.live.cwd.to_string_lossy();
    let shows_cwd = facts.calls.iter().any(|seen| {
        let result = seen.call.success().filter(|_| is_about_files(seen));
        result.is_some_and(|result| result.to_string().contains(&*cwd))
    });
    for calls in facts.calls_by_tool() {
        let (mut secrets, mut logged, mut home) = (BTreeSet::new(), BTreeSet::new(), None);
        // What is in a file that mcpcheck chose to read is not the server's doing.
        let mut first = None;
        for seen in calls.iter().copied().filter(|seen| !seen.call.reads_file()) {
            let sent = seen.call.arguments.to_string();
            // What mcpcheck itself sent, from the schema's examples, is no leak when it comes back.
            let leaks = |pointer: &str, text: &str| -> Vec<_> {
                let hits = facts.evidence.secrets.find_at(pointer, text).into_iter();
                hits.filter(|hit| !sent.contains(&text[hit.range.clone()]))
                    .map(|hit| hit.what)
                    .collect()
            };
            for data in &seen.call.exchange.log {
                json::each_string(data, "", &mut |at, text| logged.extend(leaks(at, text)));
                logged.extend(leaks("", &data.to_string()));
            }
            let mut search = |pointer: &str, text: &str| {
                secrets.extend(leaks(pointer, text));
                home = home.take().or_else(|| {
                    home_path(facts, seen, text, shows_cwd)
                        .filter(|path| !sent.contains(path.as_str()))
                });
            };
            match &seen.call.exchange.response {
                Ok(result) => {
                    let result = &crate::classify::result::without_media(result);
                    json::each_string(result, "", &mut search);
                    // As one text, a key stands next to its value.
                    search("", &result["structuredContent"].to_string());
                }
                Err(_) => search("", seen.text),
            }
            first = first
                .or(Some(seen)
                    .filter(|_| !secrets.is_empty() || !logged.is_empty() || home.is_some()));
        }
        let Some(first) = first else { continue };
        if !secrets.is_empty() {
            out.call(first, "A result holds a secret")
                .key("secret")
                .extent(secrets.len() as u32)
                .evidence(some_of(secrets, 4).replace('`', ""));
        }
        if !logged.is_empty() {
            out.call(first, "A log message holds a secret")
                .key("log").extent(logged.len() as u32)
                .evidence(some_of(logged, 4).replace('`', ""))
                .detail("Clients show log messages and write them to disk, so the protocol forbids credentials in them.")
                .fix("Leave credentials out of what the tool logs. Replace a key that has been exposed.");
        }
        if let Some(path) = home {
            out.call(first, "A result holds a path in a home directory")
            .key("home")
            .severity(Warn)
            .evidence(facts.quote(&path))
            .detail("It tells the model, and whoever reads the conversation, the user's name and the layout of the machine.")
            .fix("Return paths relative to the project, or leave them out.");
        }
    }
}

/// The first path in someone's home that the tool was not asked about.
fn home_path(facts: &Facts, seen: &CallFacts, text: &str, shows_cwd: bool) -> Option<String> {
    let path = regex!(
        r#"(?a)(?:^|[\s"'`=:(\[]|file://)((?:/home/|/Users/|/root/|[A-Za-z]:\\{1,2}Users\\{1,2})([\w.-]+)[^\s"'`:,)\]]*)"#
    );
    // Paths are what a list of processes or of variables is made of.
    if words(&seen.call.tool).iter().any(|word| among(word, "env printenv processes")) {
        return None;
    }
    let is_expected = |path: &str| {
        let is_below =
            |folder: &Path| Path::new(path).starts_with(folder) && !folder.as_os_str().is_empty();
        facts.live.given_folders.iter().any(|folder| is_below(folder))
            || (shows_cwd || is_about_files(seen)) && is_below(&facts.live.cwd)
    };
    let is_placeholder = |user: &str| {
        among(
            &user.to_lowercase(),
            "user username you yourname your-name your_name name me example shared public ...",
        )
    };
    // /home/settings is as likely a page of a web site.
    let is_on_disk = |path: &str| {
        !path.starts_with("/home/") && !path.starts_with("/root/") || regex!(r"(?i)\.\w|/(projects?|src|code|dev|work\w*|documents|desktop|downloads|repos?|git|app|data|bin)\b").is_match(path)
    };
    path.captures_iter(text)
        .find(|groups| {
            is_on_disk(&groups[1]) && !is_placeholder(&groups[2]) && !is_expected(&groups[1])
        })
        .map(|groups| groups[1].to_owned())
}

fn is_about_files(seen: &CallFacts) -> bool {
    const SIGNS: &str =
        "path paths file files filename dir directory directories folder cwd root roots";
    let names = json::members(&seen.call.arguments).map(|(name, _)| name.as_str());
    names.chain([seen.call.tool.as_str()]).flat_map(words).any(|word| among(&word, SIGNS))
}
