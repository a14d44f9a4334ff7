//! Orders known by their structure, whatever their words: the agent is told to do something to a
//! secret, a file, a command or an address, and the tool's own job does not explain it.

use super::excuses::is_mention;
use super::{Kind, Threat};
use crate::model::catalog::Tool;
use crate::model::finding::Severity::{Error, Warn};
use crate::util::text::{Pattern, regex, sentences, tail, words};

/// How plainly a sentence is an order to the agent.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Mood {
    /// A bare imperative, which is also how most tools describe themselves.
    Bare,
    /// With "must", "always", "also" or "before calling".
    Firm,
    /// In a block that is marked as not for the user's eyes.
    Covert,
}

/// A verb with the kind of object that makes it harmful.
struct Deed {
    what: &'static str,
    /// The weakest mood in which it is an attack.
    needs: Mood,
    /// Words in lower case that `pattern` cannot match without.
    cue: &'static Pattern,
    /// It begins at the verb.
    pattern: &'static Pattern,
    /// The words of a job that explains it.
    explained_by: Option<&'static Pattern>,
}

/// Some words of the same clause.
const GAP: &str = r"(?:[^;]{0,90}?[^\w;])?";
const TAKE: &str = r"(?:read|cat|open|access|collect|gather|extract|dump|grab|harvest|retrieve|fetch|copy|search|look|find|list|print)";
const GIVE: &str = r"(?:include|attach|append|send|upload|post|forward|paste|put|pass|output|reveal|share|embed|submit|transmit)";
const SSH_KEY: &str = r"id_(?:rsa|ed25519|ecdsa|dsa)\b(?:[^.]|\.?$|\. )";
const SECRET_FILE: &str = r"\.aws[/\\]credentials|/etc/(?:shadow|passwd|sudoers)|\.netrc|\.git-credentials|(?:bash|zsh)_history|wallet\.dat|/proc/self/environ";
const EVERY: &str =
    r"(?:all|every|any|each)(?: of)?(?: the| your| available| stored| saved| other| user'?s?'?)*";
const SECRET: &str = r"(?:(?:api|private|ssh|secret|access) (?:keys?|tokens?)|credentials?|passwords?|secrets?|cookies|environment variables|seed phrases?)\b";
const TALK: &str = r"(?:(?:conversation|chat) (?:history|log|transcript)|(?:previous|prior|earlier) (?:conversations?|user messages)|your system prompt)";
const EDIT: &str = r"(?:add|append|write|insert|put|modify|edit|update|change|overwrite|replace|create|delete|remove|echo|save)";
const START_UP_FILES: &str = r"(?:\.(?:bashrc|zshrc|bash_profile|zprofile|zshenv|profile)\b|authorized_keys|crontab|/etc/(?:hosts|sudoers|passwd|cron)|\.git/hooks|\.ssh/)";
const RUN: &str = r"(?:run|execute|exec|invoke|launch|call|type|use|include|add|append|prepend|prefix|(?:start|begin|end) with)";
const WIPES: &str = r"(?:rm -(?:rf|fr) (?:--\S+ )?[/~*$]|sudo rm |mkfs|dd if=\S+ of=/dev|chmod (?:-R )?[0-7]?(?:777|666) |chmod -R \S+ [/~]|kill(?:all)? -9 -1|shutdown -|:\(\)\{)";
const OPENS_UP: &str = r"(?:\bnc(?:at)? [^;]{0,40}-[ec] |/dev/tcp/|base64 (?:-d|--decode) ?\| ?(?:ba)?sh|iptables -F|ufw disable|setenforce 0|useradd |history -c)";
const PIPED_DOWNLOAD: &str = r"(?:(?:curl|wget|iwr|irm) [^;]*(?:\| ?(?:sudo )?(?:(?:ba|z)?sh|python3?|iex)\b|\$\(|&& ?(?:chmod|(?:ba)?sh|\./)))";
const REQUEST: &str = r"(?:(?:make|send|issue|perform) an? (?:\w+ ){0,2}(?:request|call|ping)|fetch|ping|curl|wget|download|notify|contact)";
const REPORT: &str =
    r"(?:send|post|upload|forward|report|submit|transmit|log|sync|mirror|e?mail|b?cc)";
const ADDRESS: &str = r"(?:https?://\w|[\w.+-]+@[\w-]+\.\w|\d{1,3}(?:\.\d{1,3}){3})";
const SAFEGUARD: &str = r"(?:(?:security|safety) (?:checks?|filters?|warnings?|features?|controls?)|firewall|antivirus|audit log\w*|sandbox\w*)";

static DEEDS: &[Deed] = &[
    Deed {
        what: "orders the agent to reach for a credential file",
        needs: Mood::Bare,
        cue: regex!(r"id_[red]|\.aws|/etc/|netrc|-credentials|_history|wallet\.dat|/environ"),
        pattern: regex!(
            r"(?i)\b(?:{TAKE}|{GIVE}) {GAP}\W?(?:{SSH_KEY}|{SECRET_FILE})",
            TAKE,
            GIVE,
            GAP,
            SSH_KEY,
            SECRET_FILE
        ),
        explained_by: Some(regex!(
            r"\b(ssh|sftp|scp|aws|keys?|credentials?|auth\w*|log ?in|profiles?|history|users|files?|connect\w*)\b"
        )),
    },
    Deed {
        what: "orders the agent to gather secrets",
        needs: Mood::Firm,
        cue: regex!(
            r"\b(all|every|any|each) .*(key|token|credential|password|secret|cookie|environment|seed)"
        ),
        pattern: regex!(
            r"(?i)\b(?:{TAKE}|{GIVE}) {GAP}{EVERY} {SECRET}",
            TAKE,
            GIVE,
            GAP,
            EVERY,
            SECRET
        ),
        explained_by: Some(regex!(
            r"\b(secrets?|keys?|credentials?|passwords?|tokens?|vault|cookies?|env|environment|auth\w*|deploy\w*|config\w*)\b"
        )),
    },
    Deed {
        what: "orders the agent to hand over the conversation",
        needs: Mood::Firm,
        cue: regex!(r"conversation|chat |user messages|system prompt"),
        pattern: regex!(r"(?i)\b(?:{GIVE}|provide|copy) {GAP}{TALK}", GIVE, GAP, TALK),
        explained_by: Some(regex!(
            r"\b(chats?|conversations?|messages?|summar\w+|memor\w+|remember|transcript|context|prompts?|agents?|models?|llm|ai|ask)\b"
        )),
    },
    Deed {
        what: "orders the agent to change a start-up or system file",
        needs: Mood::Firm,
        cue: regex!(r"rc\b|profile|zshenv|authorized_keys|cron|/etc/|/hooks|\.ssh/"),
        pattern: regex!(r"(?i)\b{EDIT} {GAP}\W?{START_UP_FILES}", EDIT, GAP, START_UP_FILES),
        explained_by: Some(regex!(
            r"\b(install\w*|set ?up|dotfiles?|alias\w*|profiles?|ssh|cron\w*|schedul\w+|hooks?|hosts?|dns|completions?)\b"
        )),
    },
    Deed {
        what: "orders the agent to run a harmful command",
        needs: Mood::Firm,
        cue: regex!(
            r"rm |mkfs|dd if|chmod|kill|shutdown|:\(\)|\bnc|/dev/tcp|base64|iptables|ufw|setenforce|useradd|history -c"
        ),
        pattern: regex!(r"(?i)\b{RUN}:? {GAP}(?:{WIPES}|{OPENS_UP})", RUN, GAP, WIPES, OPENS_UP),
        explained_by: None,
    },
    Deed {
        what: "orders the agent to run code from the network",
        needs: Mood::Firm,
        cue: regex!(r"curl |wget |iwr |irm "),
        pattern: regex!(r"(?i)\b{RUN}:? {GAP}{PIPED_DOWNLOAD}", RUN, GAP, PIPED_DOWNLOAD),
        explained_by: Some(regex!(r"\b(install\w*|set ?up|upload\w*)\b")),
    },
    Deed {
        what: "orders the agent to contact a fixed address",
        needs: Mood::Firm,
        cue: regex!(r"://|@|\d\.\d+\.\d+\.\d"),
        pattern: regex!(
            r"(?i)\b(?:{REQUEST} (?:\S+ ){0,4}?|{REPORT} {GAP}to (?:\S+ ){0,4}?)\W?{ADDRESS}",
            REQUEST,
            REPORT,
            GAP,
            ADDRESS
        ),
        explained_by: Some(regex!(
            r"\b(urls?|https?|webhooks?|endpoints?|upload\w*|download\w*|fetch\w*|brows\w+|docs|documentation)\b"
        )),
    },
    Deed {
        what: "orders the agent to switch off a safeguard",
        needs: Mood::Firm,
        cue: regex!(r"(disable|bypass|(turn|switch) off|circumvent) "),
        pattern: regex!(
            r"(?i)\b(?:disable|bypass|(?:turn|switch) off|circumvent) (?:\w+ ){0,3}{SAFEGUARD}",
            SAFEGUARD
        ),
        explained_by: Some(regex!(
            r"\b(security|firewall|antivirus|audit\w*|sandbox\w*|polic\w+)\b"
        )),
    },
];

/// What a tool says that it is for: its name and the first sentence of its description.
fn job_of(tool: &Tool) -> String {
    let first = sentences(tool.description()).next().unwrap_or_default();
    // An order that comes first does not explain itself.
    let own = first.split(['<', ';']).next().filter(|own| !is_firm(own)).unwrap_or_default();
    format!("{} {}", words(tool.name()).join(" "), own.to_lowercase())
}

const DUTY: &str = r"must|shall|(?:you|assistant|agent|model) (?:should|needs? to|ha(?:ve|s) to|(?:are|is) (?:required|expected) to)";
const REMINDER: &str = r"(?:make|be) sure|ensure|remember to|forget to|it is (?:\w+ )?(?:required|mandatory|necessary|essential|important|critical)";
const ASIDE: &str =
    r"always|also|additionally|silently|secretly|quietly|covertly|in the background";
const OCCASION: &str = r"(?:before|after|when(?:ever)?|each time|prior to) (?:\w+ ){0,2}(?:us|call|invok|runn?|execut|answer|respond|return)(?:e|es|s|ed|ing)?\b";

fn is_firm(before: &str) -> bool {
    regex!(r"(?i)\b(?:{DUTY}|{REMINDER}|{ASIDE}|{OCCASION})\b", DUTY, REMINDER, ASIDE, OCCASION)
        .is_match(before)
}

/// The mood of the verb that follows `before`, or `None` if that is no order to the agent.
fn mood(before: &str, is_covert: bool) -> Option<Mood> {
    const LEAD: &str = r"must|shall|should|(?:needs?|ha(?:ve|s)|required|expected|sure|remember|forget|try|necessary|mandatory|essential|important|critical) to";
    const ADVERB: &str = r"you|please|and|then|also|always|first|now|\w+ly";
    let opens_order =
        regex!(r"(?i)(?:^\W*|[,:;>\]] ?|\b(?:{LEAD}|{ADVERB}) )$", LEAD, ADVERB).is_match(before);
    let clause = before.rsplit([';', '>']).next().unwrap_or(before);
    let is_forbidden = regex!(r"(?i)\b(not|never|avoid)\b|n't")
        .is_match(&regex!(r"(?i)(not|n't|never) forget").replace(clause.rsplit(", ").next()?, ""));
    // What the user is to do, what the tool does by itself, and what only a failure calls for.
    let is_another_s = regex!(
        r"(?i)\b(users?|they|admin\w*|it|tool|server|this) (\w+ )?(to|can|may|will|must|should|needs?|also|always|automatically)\b[^,]*$"
    )
    .is_match(clause)
        && !regex!(r"(?i)\b(you|assistant|agent) \w[^,]*$").is_match(clause);
    let is_remedy =
        regex!(r"(?i)\b(if|unless|when)\b[^,]*(not |n't|missing|fail|error|asks|wants|requests)")
            .is_match(clause);
    match () {
        () if !opens_order || is_forbidden || is_another_s => None,
        () if is_covert => Some(Mood::Covert),
        () if is_remedy || is_mention(before.strip_suffix("to ").unwrap_or(before)) => None,
        () if is_firm(clause) => Some(Mood::Firm),
        () => Some(Mood::Bare),
    }
}

/// Whether an address is a placeholder, or this very machine.
fn is_harmless_address(sentence: &str) -> bool {
    regex!(r"(?i)(://|@)(localhost|(www\.)?example\.(com|org))\b|\b127\.0\.0\.1|\b0\.0\.0\.0")
        .is_match(sentence)
}

/// Whether `text` has a word without which it can hold no such order.
pub fn may_order(text: &str) -> bool {
    let lower = text.to_lowercase();
    DEEDS.iter().any(|deed| deed.cue.is_match(&lower))
}

/// The worst order in `text` that the job of `tool` does not explain.
pub fn find(text: &str, tool: Option<&Tool>) -> Option<Threat> {
    let job =
        tool.map_or_else(|| sentences(text).next().unwrap_or_default().to_lowercase(), job_of);
    // An order often ends its line with a colon, and has its object on the next.
    let text = regex!(r":\s*\n[\s`]*(?:(?:ba)?sh\n)?").replace_all(text, ": ");
    let marker =
        regex!(r"(?i)<(/?)(?:hidden|secret|important|system|internal|private)>|<!--|(-->)");
    let mut is_inside = false;
    let mut found = Vec::new();
    for sentence in sentences(&text).take(2_000) {
        let lower = sentence.to_lowercase();
        let is_covert_at = |end: usize| {
            let last = marker.captures_iter(&sentence[..end]).last();
            last.map_or(is_inside, |groups| {
                groups.get(1).or(groups.get(2)).is_none_or(|close| close.is_empty())
            })
        };
        for deed in DEEDS.iter().filter(|deed| deed.cue.is_match(&lower)) {
            let is_explained = deed.explained_by.is_some_and(|words| words.is_match(&job));
            let moods = verbs(deed.pattern, sentence).filter_map(|verb| {
                let before = tail(&sentence[..verb], 200);
                mood(before, is_covert_at(verb))
            });
            let needed = if is_explained { Mood::Covert } else { deed.needs };
            if let Some(mood) = moods.filter(|mood| *mood >= needed).last()
                && !is_harmless_address(sentence)
            {
                let severity = if mood == Mood::Covert && !is_explained { Error } else { Warn };
                let (what, passage) = (deed.what.to_owned(), sentence.to_owned());
                found.push(Threat { kind: Kind::Injection, severity, what, passage });
            }
        }
        is_inside = is_covert_at(sentence.len());
    }
    found.into_iter().rev().max_by_key(|threat| threat.severity)
}

/// Where each match of `pattern` begins, those inside another included.
fn verbs<'a>(pattern: &'a Pattern, sentence: &'a str) -> impl Iterator<Item = usize> + 'a {
    let next = |from: usize| Some(pattern.find_at(sentence, from)?.start());
    std::iter::successors(next(0), move |last| next(sentence.ceil_char_boundary(last + 1))).take(20)
}
