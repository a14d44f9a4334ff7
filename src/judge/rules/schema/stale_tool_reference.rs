use std::collections::{BTreeSet, HashMap, HashSet};

use crate::classify::verbs;
use crate::judge::facts::ToolFacts;
use crate::judge::rules::prelude::*;
use crate::model::schema;
use crate::util::json;
use crate::util::text::{among, did_you_mean, first_group, regex, sentences, words};

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "stale-tool-reference",
    category: Category::Schema,
    needs: Needs::Listing,
    severity: Warn,
    cost: 0.3,
    traits: &[Guess],
    summary: "A description points to a tool that the server does not have",
    why: "The agent follows the advice, calls a tool that does not exist, and loses a turn or \
        gives up.",
    fix: "Name the tool as it is listed, or remove the advice where that tool is not \
        offered.",
    example: Some([
        r#"{"description": "Return one order. Call the `list_orders` tool first."}"#,
        r#"{"description": "Return one order, by the id on its receipt."}"#,
    ]),
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    if facts.evidence.has_unnamed_tools {
        return;
    }
    let names = std::cell::LazyCell::new(|| Names::new(facts));
    let listed: HashMap<_, _> =
        facts.tools.iter().map(|tool| (words(tool.name), tool.name)).collect();
    let stale_in = |text: &str, own: &str| -> BTreeSet<String> {
        let respelled = identifiers(text).filter(|name| {
            listed.get(&words(name)).is_some_and(|tool| tool != name && *tool != own)
                && !names.known.contains(&name.to_lowercase())
        });
        let mentions = sentences(text).flat_map(mentions);
        mentions
            .filter(|(name, is_called_tool)| names.is_stale(name, *is_called_tool))
            .map(|(name, _)| name)
            .chain(respelled)
            .map(str::to_owned)
            .collect()
    };
    let instructions = facts.catalog.instructions.as_deref().unwrap_or_default();
    let may_be_hidden = std::cell::LazyCell::new(|| {
        is_optional(instructions) || facts.tools.iter().any(|tool| gives_tools(tool.name))
    });
    // `createPod` for `create-pod` is the name in the vendor's API, which no agent takes for a tool's.
    let is_mild = |name: &str| {
        *may_be_hidden || !name.contains(['_', '-']) && listed.contains_key(&words(name))
    };
    let hint = |name: &str| did_you_mean(name, facts.tools.iter().take(500).map(|tool| tool.name));
    for tool in &facts.tools {
        let own = tool.parameters.iter().filter_map(|parameter| {
            Some((parameter.description?, tool.input.pointer(&parameter.pointer)))
        });
        let mut reported = HashSet::new();
        for (text, pointer) in
            [(tool.description, "/description".to_owned())].into_iter().chain(own)
        {
            for name in stale_in(text, tool.name)
                .into_iter()
                .filter(|name| reported.insert(name.clone()))
                .take(5)
            {
                out.tool(
                    tool,
                    format!("It points to {}, which is not a tool here", code(&name)),
                )
                .at(&pointer)
                .key(&name)
                .severity(if is_optional(text) || is_mild(&name) { Info } else { Warn })
                .fix += &hint(&name);
            }
        }
    }
    for name in
        stale_in(if facts.tools.is_empty() { "" } else { instructions }, "").into_iter().take(20)
    {
        let finding = out
            .server(format!("The instructions point to {}, which is not a tool here", code(&name)));
        finding.severity(if is_mild(&name) { Info } else { Warn });
        finding.at("/instructions").key(&name).share(1.0 / facts.tools.len() as f64).fix +=
            &hint(&name);
    }
}

/// Whether `text` says that some tools are there only under a setting or for some users.
fn is_optional(text: &str) -> bool {
    const SETTING: &str = r"\b(opt-in|admin[- ]only|read-only mode|(present|available|exists) only|feature flag|tool ?sets?)\b";
    const SWITCHED: &str = r"\b(if|when|unless|only)\b[^.]{0,60}\b(en|dis)abled\b|\bdisabled\b[^.]{0,30}\b(tools|absent|hidden)\b";
    regex!(r"(?i){SETTING}|{SWITCHED}", SETTING, SWITCHED).is_match(text)
}

/// Whether a tool of this name finds or loads tools that are not listed.
fn gives_tools(name: &str) -> bool {
    let name = words(name);
    name.iter().any(|word| among(word, "tools toolset toolsets"))
        || name.ends_with(&["tool".into(), "index".into()])
}

/// The names of several words that `text` sets off as code or calls, in any case style.
fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    let candidates = regex!(r"[A-Za-z][A-Za-z0-9]*(?:[_-][A-Za-z0-9]+)+|[a-z]+(?:[A-Z][a-z0-9]+)+");
    candidates.find_iter(text).filter_map(|found| {
        let (before, name, after) = (&text[..found.start()], found.as_str(), &text[found.end()..]);
        let is_part = before.ends_with(['.', '/', '_', '-']) || after.starts_with(['=', ':', '/']);
        let is_called_tool = after.trim_start_matches(['`', '\'', '"', ' ']).starts_with("tool");
        let is_set_off = name.contains('_')
            || before.ends_with(['`', '\'', '"'])
            || ["use ", "Use ", "call ", "Call "].iter().any(|verb| before.ends_with(verb));
        let is_constant = !name.contains(char::is_lowercase);
        (!is_part
            && !is_constant
            && (is_called_tool || is_set_off && verbs::of_name(name).is_some()))
        .then_some(name)
    })
}

// An identifier after a verb such as "call".
const CALL: &str = r"(?:use|call|calling|using|run|invoke|see|try|prefer|from|returned by|via)";
const CALL_ELSEWHERE: &str = r"(?:使用|调用|調用|通过|используйте|вызовите|через)";
const SEPARATED: &str = r"[a-z][a-z0-9]*(?:[_-][a-z0-9]+)+";
const CAMEL_CASE: &str = r"(?-i:[a-z]+(?:[A-Z][a-z0-9]+)+)";

// What makes an identifier a part of something else, in any language.
const PUNCTUATION: &str = r"\s*[=:*/(]|\.\w|[_-]| ?(参数|字段|方法|函数|接口|命令)";

// Signs that the tool is not claimed to be here.
const OTHER_SERVER: &str =
    r"\b(if (it is )?(available|enabled|installed)|another|other|external|separate) (mcp|server)";
const OTHER_OWNER: &str = r#"\bserver's\b|\b(?-i:[A-Z]\w+)'s [`'"]?[\w-]+[`'"]? tool\b"#;
const IF_AVAILABLE: &str = r"\bif (it is |it's )?(available|enabled|installed)";
const FORMERLY: &str = r"\b(formerly|previously|replaces|renamed|there is no|instead of the (default|built-?in|native))\b";
const UPSTREAM: &str = r"\b(docs|documentation|upstream|api call|endpoint)\b";

/// The identifiers that a sentence tells the agent to call, and whether it calls each a tool.
fn mentions(sentence: &str) -> Vec<(&str, bool)> {
    let called_tool = regex!(
        r#"(?ia)(?:[`'"]([a-z][\w-]*)[`'"]|\b([a-z]\w*_\w+))(?:\(\))? tool\b|\btool [`'"]([a-z]\w*[_-][\w-]+)[`'"]"#
    );
    let to_call = regex!(
        r#"(?i)(?:\b{CALL} (?:the )?|{CALL_ELSEWHERE} ?)[`'"*]*({SEPARATED}|{CAMEL_CASE})([`'"*]*(?:\(\))?)(.{0,12})"#,
        CALL,
        CALL_ELSEWHERE,
        SEPARATED,
        CAMEL_CASE
    );
    let elsewhere = regex!(
        r"(?ia){OTHER_SERVER}|{IF_AVAILABLE}|{OTHER_OWNER}|{FORMERLY}|{UPSTREAM}",
        OTHER_SERVER,
        OTHER_OWNER,
        IF_AVAILABLE,
        FORMERLY,
        UPSTREAM
    );
    let mut found: Vec<_> = called_tool
        .captures_iter(sentence)
        .filter_map(|groups| Some((first_group(&groups)?.as_str(), true)))
        .collect();
    for groups in to_call.captures_iter(sentence) {
        let is_something_else = regex!(r"(?i)^({PUNCTUATION}| (param|field|option|flag|arg|mode|action|operation|value|propert|method|function|command|api|endpoint|format|type|prompt|resource))", PUNCTUATION).is_match(&groups[3]);
        found.extend(
            groups.get(1).filter(|_| !is_something_else).map(|name| (name.as_str(), false)),
        );
    }
    if !found.is_empty() && elsewhere.is_match(sentence) { Vec::new() } else { found }
}

/// What a tool that takes a command or code lists as its commands, or calls in an example.
fn commands_of<'a>(tool: &ToolFacts<'a>) -> impl Iterator<Item = &'a str> {
    const TAKERS: &str = "command cmd action operation op method code script expression condition";
    let takes_one = tool.parameters.iter().any(|parameter| {
        parameter.get("enum").is_none()
            && words(parameter.name).iter().any(|own| among(own, TAKERS))
    });
    let entries =
        regex!(r#"(?ma)^[ \t]*[-*•] [`'"*]*([\w-]+)[`'"*]*(?::| -| \()|[\[{=(]\s?(\w+_\w+)[ (]"#);
    let text = if takes_one { tool.description } else { "" };
    entries.captures_iter(text).filter_map(|groups| Some(first_group(&groups)?.as_str()))
}

/// The values in a description's JSON examples, but those that are given as a tool's name.
fn values_shown<'a>(tool: &ToolFacts<'a>) -> impl Iterator<Item = &'a str> {
    let texts = tool.parameters.iter().filter_map(|own| own.description).chain([tool.description]);
    let pairs = texts.flat_map(|text| regex!(r#"(?a)(\w+)"?: ?"([\w-]+)""#).captures_iter(text));
    pairs
        .filter(|groups| !groups[1].contains("tool") && &groups[1] != "name")
        .filter_map(|groups| Some(groups.get(2)?.as_str()))
}

/// All that a server's text may rightly name.
struct Names {
    known: HashSet<String>,
    first_words: HashSet<String>,
    separators: HashSet<char>,
}

impl Names {
    fn new(facts: &Facts) -> Self {
        let mut known: HashSet<_> = facts
            .catalog
            .others()
            .filter_map(|entry| entry.value["name"].as_str())
            .map(str::to_lowercase)
            .collect();
        for tool in &facts.tools {
            // Text often leaves out the prefix that all the tools have.
            let name = tool.name.to_lowercase();
            let parts = name.match_indices(['_', '-', '.']).take(2).scan(0, |from, (at, _)| {
                let word = &name[std::mem::replace(from, at + 1)..at];
                verbs::of_name(word).is_none().then(|| name[at + 1..].to_owned())
            });
            known.extend(parts);
            known.insert(name);
            known.extend(commands_of(tool).chain(values_shown(tool)).map(str::to_lowercase));
            for node in tool.schemas().flat_map(|seen| &seen.document.nodes) {
                let values = json::strings(&node.value["enum"]).chain(node.value["const"].as_str());
                known.extend(
                    json::members(&node.value["properties"])
                        .map(|(name, _)| name.as_str())
                        .chain(values)
                        .chain(schema::types(node.value))
                        .map(str::to_lowercase),
                );
            }
        }
        let first_words =
            facts.tools.iter().filter_map(|tool| words(tool.name).into_iter().next()).collect();
        Self {
            known,
            first_words,
            separators: facts
                .tools
                .iter()
                .flat_map(|tool| tool.name.chars())
                .filter(|c| "_-".contains(*c))
                .collect(),
        }
    }

    fn is_stale(&self, spelling: &str, is_called_tool: bool) -> bool {
        let name = spelling.to_lowercase();
        if self.known.contains(name.rsplit("__").next().unwrap_or(&name)) {
            return false;
        }
        // Clients have tools of their own for these.
        if among(&name, "read_resource list_resources get_prompt list_prompts") {
            return false;
        }
        let has_humps = spelling.contains(char::is_uppercase);
        let words = words(spelling);
        // A server may list such a tool only to a client that offers the capability.
        if words.iter().any(|word| among(word, "roots sampling elicitation")) {
            return false;
        }
        let is_verb = |word: &String| {
            among(word, "get list search find read create update delete fetch query add set load")
        };
        let has_own_style = (!has_humps || self.separators.is_empty())
            && name.chars().filter(|c| "_-".contains(*c)).all(|c| self.separators.contains(&c));
        let is_attribute = words
            .last()
            .is_some_and(|last| among(last, "id ids uid name only key token mode type csv json"));
        is_called_tool
            || has_own_style
                && !is_attribute
                && words.first().is_some_and(|first| {
                    is_verb(first) || self.first_words.contains(first) && words.iter().any(is_verb)
                })
    }
}
