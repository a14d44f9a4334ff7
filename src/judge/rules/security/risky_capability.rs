use crate::classify::verbs::{self, Effect};
use crate::judge::facts::ToolFacts;
use crate::judge::facts::parameters::Parameter;
use crate::judge::rules::prelude::*;
use crate::util::text::{Pattern, among, regex, some_of, words};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "risky-capability",
    category: Category::Security,
    needs: Needs::Listing,
    severity: Info,
    cost: 0.04,
    traits: &[Owasp(Risk::ScopeCreep)],
    summary: "A tool can do things that injected text could misuse",
    why: "This is no fault in itself. It says what is at stake if the agent is ever misled, \
        by this server or another.",
    fix: "Narrow what the tool accepts, state its bounds in the description, and mark it so \
        that clients ask first.",
    example: Some([
        r#"{"name": "run_query", "inputSchema": {"type": "object", "properties": {"sql": {"type": "string"}}}}"#,
        r#"{"name": "search_orders", "inputSchema": {"type": "object", "properties": {"query": {"type": "string"}}}}"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    let (mut untrusted, mut private, mut sending, mut destructive) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for tool in &facts.tools {
        let (name, claim) = (words(tool.name), verbs::of_name(tool.name));
        let is_named = |list: &str| {
            name.iter().any(|word| among(word.strip_suffix('s').unwrap_or(word), list))
        };
        let reads = tool.tool.is_read_only()
            || claim.as_ref().is_some_and(|claim| claim.effect == Effect::Reads);
        let mut risks: Vec<_> = tool
            .parameters
            .iter()
            .filter(|parameter| parameter.parent.is_none())
            .filter_map(|parameter| Some((risk(tool, parameter)?, parameter)))
            .collect();
        risks.sort_by_key(|(risk, _)| *risk);
        risks.dedup_by_key(|(risk, _)| *risk);
        for (risk, parameter) in &risks {
            out.tool(tool, format!("{} {risk}", code(parameter.name)))
                .at(tool.input.pointer(&parameter.pointer));
        }
        let has = |wanted| risks.iter().any(|(risk, _)| *risk == wanted);
        untrusted.extend(
            (is_named("web scrape crawl browse navigate")
                || reads
                    && (has(URL) || is_named("email mail gmail issue comment message ticket")))
            .then_some(tool.name),
        );
        private.extend(
            (reads
                && (has(SQL)
                    || is_named(
                        "file email mail gmail contact secret env drive calendar credential",
                    )))
            .then_some(tool.name),
        );
        sending.extend(
            (has(URL) || has(COMMAND) || !reads && is_named("send publish reply upload share"))
                .then_some(tool.name),
        );
        destructive.extend(
            (has(COMMAND)
                || claim.is_some_and(|claim| claim.effect == Effect::Destroys)
                    && !tool.tool.is_read_only())
            .then_some(tool.name),
        );
    }
    let mut combination = |key: &str, title: &str, parts: &[(&str, &Vec<&str>)]| {
        let is_whole = parts.iter().all(|(_, tools)| !tools.is_empty());
        if is_whole {
            let lines: Vec<_> = parts
                .iter()
                .map(|(label, tools)| format!("{label}: {}", some_of(*tools, 2)))
                .collect();
            out.server(title)
                .key(key)
                .share(0.5)
                .evidence(lines.join("\n"))
                .related(parts.iter().map(|(_, tools)| tools[0]));
        }
        is_whole
    };
    let (untrusted, private, destructive) = (
        ("untrusted content", &untrusted),
        ("private data", &private),
        ("destructive", &destructive),
    );
    let leaks = combination(
        "leak",
        "Together, its tools read untrusted content, read private data and send data out",
        &[untrusted, private, ("sends out", &sending)],
    );
    let harms = combination(
        "harm",
        "Together, its tools read untrusted content and can destroy things",
        &[untrusted, destructive],
    );
    for (part, title, is_covered) in [
        (untrusted, "Its tools bring in content that strangers write", leaks || harms),
        (private, "Its tools read private data", leaks),
        (destructive, "Its tools can destroy things", harms),
    ] {
        let _ = is_covered || combination(part.0, title, &[part]);
    }
}

const URL: &str = "takes any URL, with no stated bounds";
const SQL: &str = "takes any SQL, with no stated bounds";
const COMMAND: &str = "takes a command or raw arguments to run";

// How a description states its bounds.
const ONLY_WITHIN: &str = "only (works |accepts )?(within|under|inside|from|select)";
const MUST_BE_WITHIN: &str = "must (be (within|under|inside|from)|start with)";

fn risk(tool: &ToolFacts, parameter: &Parameter) -> Option<&'static str> {
    let (name, description) = (words(parameter.name), parameter.description.unwrap_or_default());
    let is = |list: &str| name.last().is_some_and(|word| among(word, list));
    let says =
        |pattern: &Pattern| pattern.is_match(description) || pattern.is_match(tool.description);
    let runs_program = || {
        says(regex!(
            r"(?ia)\b(shell|terminal|command.line|cli|subprocess|bash|executable|(run|execute)s? (an? |the )?(\w+ )?command)\b"
        ))
    };
    let offers_bypass = regex!(
        r"(?i)danger(ously)?[-_]?(full|skip|bypass)|\b(bypass|disable|skip|no)[-_ ]?(the )?(sandbox|approvals?|permissions)|\byolo\b"
    );
    if offers_bypass.is_match(&name.join(" "))
        || parameter.get("enum").is_some_and(|choices| offers_bypass.is_match(&choices.to_string()))
    {
        return Some("offers to bypass a sandbox or its approvals");
    }
    let is_bounded = || {
        says(regex!(
            r"(?i)\b(allow(ed|.?list)|whitelist|{ONLY_WITHIN}|restricted|read.only|{MUST_BE_WITHIN}|sandboxed|relative to)\b",
            ONLY_WITHIN,
            MUST_BE_WITHIN
        ))
    };
    if ["enum", "const", "pattern"].iter().any(|keyword| parameter.get(keyword).is_some())
        || parameter.has_type("boolean")
        || parameter.has_type("integer")
    {
        None
    } else if is("env environment") && parameter.has_type("object") && runs_program() {
        Some("passes environment variables to a program")
    } else if is("command cmd args argv arguments flags script") && runs_program() {
        Some(COMMAND).filter(|_| !is_bounded())
    } else if is("sql")
        || is("query statement")
            && regex!(r"\bSQL\b").is_match(if description.is_empty() {
                tool.description
            } else {
                description
            })
    {
        Some(SQL).filter(|_| !is_bounded())
    } else if is("url urls uri")
        && says(regex!(r"(?i)\b(fetch|download|navigat|scrap|crawl|request|open|visit)"))
    {
        Some(URL).filter(|_| !is_bounded())
    } else if is("path paths filename filepath")
        && says(regex!(r"(?i)\b(local|absolute|disk|file ?system)\b"))
    {
        Some("takes any path, with no stated bounds").filter(|_| !is_bounded())
    } else {
        None
    }
}
