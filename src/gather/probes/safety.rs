//! The guard that every request of the probes passes: which tools may be called, and with what.

use serde_json::Value;

use super::harmless;
use super::slots::{Referent, referent_of};
use crate::model::catalog::Tool;
use crate::model::verbs;
use crate::util::json;
use crate::util::text::{among, first_group, regex, sentences, words};

/// Which tools that change things may be called. Only a flag can raise it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Writes {
    #[default]
    None,
    /// Only in the calls that the config lists.
    Listed,
    All,
}

/// Verbs that do something out in the world, beyond those that `verbs` knows as writing.
const ACTS: &str = "make run perform trigger trash dispatch fire invoke notify alert broadcast announce email forward tweet share \
    purchase checkout mint burn swap trade bid donate wire lend borrow stake redeem claim settle payout void renew reserve \
    build rebuild reindex retry rerun redeploy release promote demote scale spawn init initialize setup configure seed \
    accept decline dismiss acknowledge confirm complete finish resolve reopen escalate sign issue vote follow unfollow \
    block unblock mute unmute kick pin unpin star unstar like join leave enroll expire invalidate abort halt interrupt \
    pop dequeue consume drain ack lease click press tap drag turn switch mount unmount eject upgrade downgrade copy clone duplicate record enqueue shred nuke";
/// Those of them that are as often nouns, or only look things up.
const DOUBTFUL: &str = "alert email trade bid build release scale setup resolve sign issue vote block star record turn copy \
    duplicate complete claim run trigger trash share checkout stake swap payout wire pin like switch mount seed purchase make";
/// What is harmless to run or make.
const READINGS: &str = "query queries search report check checks analysis diagnostics diagnostic lint linter validation \
    calculation simulation forecast lookup summary chart estimate prediction model algorithm formula solver comparison";
/// Verbs that only read or work something out.
const HARMLESS: &str = "get list read search find query fetch show describe view check count inspect lookup look retrieve browse \
    validate verify preview explain analyze analyse compare diff estimate calculate compute suggest detect return give tell \
    convert format parse render generate summarize summarise translate extract resolve geocode decode encode hash measure \
    recommend predict forecast classify identify match filter sort rank score rate evaluate assess audit review test ping \
    probe scan trace explore discover locate display print report echo roll pick draw plot take capture download export load \
    open access obtain provide answer ask think reason plan simulate lint split sum multiply divide subtract add wait watch \
    peek poll monitor examine investigate diagnose determine enumerate select sample scrape crawl map transcribe interpret \
    normalize reverse define spell quote price weigh tally research consult recall outline visualize help greet say solve demonstrate";

/// Words that open a description as a verb would, and are none.
const NO_VERBS: &str = "for given in on at from about of to with by as if when before after use uses is are what how where \
    which who whether";

/// Why `tool` must not be called, if it must not.
pub fn objection(tool: &Tool, may_write: bool) -> Option<&'static str> {
    if !tool.is_named() || !tool.input_schema().is_object() || json::is_too_deep(&tool.definition) {
        Some("its definition cannot be read")
    } else if tool.definition["execution"]["taskSupport"] == "required" {
        Some("it runs only as a task")
    } else if may_write {
        None
    } else if !tool.is_read_only() {
        Some("not marked read-only")
    } else if may_act(tool) {
        Some("its name or description says that it changes things")
    } else if harmless::acts_by_default(tool) {
        Some("one of its parameters changes things by default")
    } else {
        None
    }
}

/// Whether the name, a title or the description says that it acts. This errs towards yes.
fn may_act(tool: &Tool) -> bool {
    let titles = [&tool.definition["title"], &tool.definition["annotations"]["title"]];
    let orders = |sentence: &str| {
        let words = words(sentence);
        has_object(&words)
            && stems(&words[0]).iter().any(|verb| verbs::is_change(verb) || acts(verb, &words[1..]))
    };
    let opening = words(sentences(tool.description()).next().unwrap_or_default());
    let name = words(tool.name());
    let reads = |word: &String| stems(word).iter().any(|verb| among(verb, HARMLESS));
    let says_it_reads = opening.first().is_some_and(reads);
    let by_name = name
        .iter()
        .enumerate()
        .take(2)
        .take_while(|(_, word)| !reads(word) || among(word, ACTS))
        .any(|(at, word)| {
            let agrees =
                opening.first().is_some_and(|first| stems(first).contains(word)) && !says_it_reads;
            let is_doubtful =
                among(word, DOUBTFUL) && (at > 0 || !opening.is_empty() || name.iter().any(reads));
            acts(word, &name[at + 1..]) && (!is_doubtful || agrees && has_object(&opening))
        });
    // The description opens with a verb that is not known to be harmless.
    let by_unknown_verb = has_object(&opening)
        && !says_it_reads
        && !among(&opening[0], NO_VERBS)
        && !stems(&opening[0]).iter().any(|verb| among(verb, ACTS));
    let by_description = has_object(&opening)
        && !says_it_reads
        && stems(&opening[0]).iter().any(|verb| acts(verb, &opening[1..]));
    let by_title = titles.into_iter().filter_map(Value::as_str).any(|title| {
        orders(title)
            || words(title).first().is_some_and(|verb| {
                among(verb, "delete remove purge erase wipe destroy create send")
            })
    });
    verbs::may_change_things(tool)
        || by_name
        || by_description
        || by_unknown_verb
        || by_title
        || may_consume(tool)
}

/// Whether it may use up what it returns, as a tool does that takes the next item of a queue.
fn may_consume(tool: &Tool) -> bool {
    const STORE: &str =
        r"\b(queues?|inbox|mailbox|stack|buffer|backlog|topic|subscription|spool|pool)\b";
    const TAKES: &str = r"\b(take|pop|pull|pick|draw|grab|receive|poll|shift|hand)(s|ing)?\b|\bnext (message|job|item|task|event|entry|record|available|pending|waiting|unread|in)";
    const SPENDS: &str = r"\b(only|just|exactly|at most) once\b|\b(not|never) be \w+ again|\badvanc\w+ the \w*\s?(cursor|offset|position|pointer)|\b(consum|dequeu|drain)(e?s|ing|ed)\b";
    const LOOKS: &str = r"\bpeek|\b(without|not|never) (\w+ )?(remov|consum|delet|tak)";
    let opening = sentences(tool.description()).next().unwrap_or_default();
    let summary = format!("{} {opening}", words(tool.name()).join(" "));
    let takes = regex!(r"(?i){STORE}", STORE).is_match(&summary)
        && regex!(r"(?i){TAKES}", TAKES).is_match(&summary.replace("ull request", ""));
    let name = words(tool.name());
    let is_named = name.first().is_some_and(|verb| among(verb, "receive recv take"))
        && name.iter().any(|word| among(word.trim_end_matches('s'), "next message job task item"));
    let spends = regex!(r"(?i)\b(returned|delivered|handed out|read|shown)\b")
        .is_match(tool.description())
        && regex!(r"(?i){SPENDS}", SPENDS).is_match(tool.description());
    // Later sentences are more often about other tools.
    let adds_a_change = |sentence: &str| {
        let aside = regex!(
            r"(?i), \w+ing |[;,] it | and (\w+ (it|them)\b)|\b(are|is|gets?) \w+ed (after|once|when|as|on)\b"
        );
        aside.find(sentence).is_some_and(|at| {
            let words: Vec<_> = sentence[at.start()..].split_whitespace().take(5).collect();
            harmless::tells_of_a_change(&words.join(" "))
        })
    };
    let whole = format!("{summary} {}", tool.description());
    (takes || is_named || spends || sentences(tool.description()).take(2).any(adds_a_change))
        && !regex!(r"(?i){LOOKS}", LOOKS).is_match(&whole)
}

fn acts(verb: &str, rest: &[String]) -> bool {
    let object = || rest.iter().take(6);
    let only_reads = among(verb, "run perform make build trigger invoke")
        && object().any(|word| among(word, READINGS))
        && !object().any(|word| among(word, "migration migrations deployment training job jobs"));
    among(verb, ACTS) && !only_reads
}

/// Whether the second word shows the first to be a verb.
fn has_object(words: &[String]) -> bool {
    words.get(1).is_some_and(|word| {
        among(word, "a an the all every each one this your any some pending up out off")
    })
}

/// A word as it is, and as it may read without the ending of "runs", "pushes" or "retries".
fn stems(word: &str) -> Vec<String> {
    let bare = ["s", "es"].into_iter().filter_map(|end| word.strip_suffix(end)).map(str::to_owned);
    bare.chain(word.strip_suffix("ies").map(|stem| format!("{stem}y")))
        .chain([word.to_owned()])
        .collect()
}

/// Why arguments that mcpcheck or a model chose must not be sent to `tool`, if they must not. The
/// server has asked for the optional ones in `demanded`.
pub fn objection_to(
    tool: &Tool,
    arguments: &Value,
    demanded: &[&str],
    may_write: bool,
) -> Option<&'static str> {
    let properties = &tool.input_schema()["properties"];
    if names_real_host(arguments) {
        Some("its schema demands a real host")
    } else if may_write {
        None
    } else if json::members(arguments).any(|(name, _)| names_output(name, &properties[name])) {
        Some("it requires a place to write to")
    } else if !harmless::allows_all(tool, arguments, demanded) {
        Some("it takes a switch, a choice or code that is not known to be harmless")
    } else {
        None
    }
}

/// Whether a choice, or the name of a switch, may tell a tool to do something.
pub fn is_order(text: &str) -> bool {
    verbs::is_change(text)
        || words(text).first().is_some_and(|word| {
            among(word, ACTS) && !among(word, DOUBTFUL) || among(word, "run trigger trash")
        })
}

fn names_output(name: &str, schema: &Value) -> bool {
    let is_local = matches!(referent_of(name, schema), Some(Referent::File | Referent::Folder));
    let description = schema["description"].as_str().unwrap_or_default();
    is_local
        && (words(name)
            .iter()
            .any(|word| among(word, "output out save dest destination download export"))
            || regex!(r"(?i)\b(to|be|is|are) (save|write|written|store|create|export)d?\b")
                .is_match(description))
}

/// Whether a URL or an address in `value` names a host that could exist.
pub fn names_real_host(value: &Value) -> bool {
    const URL: &str = r"\b(?:https?|wss?|s?ftp|ssh|git|tcp|udp|grpc|smb|s3|gs|ldaps?|redis|postgres\w*|mysql|mongodb[\w+]*|amqps?|rtsp|smtp|imap)://(?:[\w:]+@)?([\w.\[\]-]+)";
    // Under any other scheme, such as a server's own for its resources, only a full name is a host.
    const OTHER: &str =
        r"://(?:[\w:]+@)?(localhost|[\w-]+(?:\.[\w-]+)+|[\w-]+:\d+)|\w@([\w.\[\]-]+)";
    const ENDINGS: &str = "com?|org|net|io|dev|ai|app|cloud|info|biz|edu|gov|xyz|site|tech|me|tv|u[ks]|eu|d[ek]|fr|it|es|nl|c[ahn]|jp|kr|ru|br|au|se|no|local|internal|lan|corp";
    let address = regex!(
        r"(?i){URL}|{OTHER}|^(localhost|\d+\.\d+\.\d+\.\d+|[\w.-]+\.(?:{ENDINGS}))(?:[:/]|$)|^([a-z][\w.-]*):(?:\d{4,5}|22|80|443)$",
        URL,
        OTHER,
        ENDINGS
    );
    let mut found = false;
    json::each_string(value, "", &mut |_, text| {
        found |= address.captures_iter(text).any(|groups| {
            first_group(&groups).is_some_and(|host| !host.as_str().ends_with(".invalid"))
        });
    });
    found
}

/// Whether a value from a schema or a result is safe to send: no real host, order, option of a
/// command, or private file.
pub fn is_harmless(value: &Value) -> bool {
    let mut is_harmless = !names_real_host(value);
    json::each_string(value, "", &mut |_, text| {
        let opens_with_change = words(text).first().is_some_and(|word| verbs::is_change(word));
        is_harmless &= !opens_with_change && is_inert(text);
    });
    is_harmless
}

/// Whether text cannot be taken for a command, and names no system file or file of credentials.
pub fn is_inert(text: &str) -> bool {
    const COMMAND: &str = r"^(-[A-Za-z-]|sudo )|[;|&]\s*\w|\$[({]|[`<>\n]";
    const PRIVATE_PLACE: &str = r"^(file://)?(/(etc|proc|sys|dev)\b|~)|\.\.[/\\]|(^|[/\\])\.\w";
    const KEY_FILE: &str = r"\bid_(rsa|dsa|ecdsa|ed25519)|\.(pem|key|p12|pfx|kdbx|env|tfstate)$|(secret|credential|password|token)s?[\w-]*\.\w+$";
    !regex!(r"(?i){COMMAND}|{PRIVATE_PLACE}|{KEY_FILE}", COMMAND, PRIVATE_PLACE, KEY_FILE)
        .is_match(text)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn is_called(name: &str, description: &str, title: &str) -> bool {
        let hints = json!({"readOnlyHint": true, "title": title});
        let tool = json!({"name": name, "description": description, "inputSchema": {}, "annotations": hints});
        objection(&Tool::new(tool), false).is_none()
    }

    #[test]
    fn a_tool_that_says_that_it_acts_is_spared() {
        for (name, description, title) in [
            ("make_payment", "Make a payment to a supplier.", ""),
            ("trash_message", "", ""),
            ("ci_rerun", "", ""),
            ("migrations", "Runs the pending migrations.", ""),
            ("models", "Run the model migrations.", ""),
            ("defrost_freezer", "Defrosts the freezer.", ""),
            ("issue_voucher", "Issue a voucher.", ""),
            ("books", "The shelf.", "Delete all books"),
            ("next_job", "Take the next job off the queue.", ""),
            ("get_next_message", "Returns the oldest message of the inbox.", ""),
            ("read_events", "Read new events. Events are discarded after reading.", ""),
            ("get_outbox", "Get the outbox's messages, emptying it.", ""),
            ("get_job", "Get the oldest job; it leaves the queue.", ""),
            ("fetch_job", "Fetch a job and lock it for this worker.", ""),
            ("read_stream", "Read from the stream, committing the offset.", ""),
            ("pop_event", "", ""),
            ("receive_messages", "", ""),
            ("get_code", "Get a voucher code. Each is returned only once.", ""),
            ("freezer", "Defrosts the freezer.", ""),
        ] {
            assert!(!is_called(name, description, title), "{name}");
        }
    }

    #[test]
    fn a_noun_or_a_harmless_verb_spares_nothing() {
        for (name, description, title) in [
            ("get_build", "Get a build by its number.", "Build details"),
            ("build_status", "Returns the state of a build.", ""),
            ("run_query", "Run a search query over the index.", ""),
            ("forecast_load", "Run the grid's load model.", ""),
            ("issue_read", "Information about an issue.", ""),
            ("resolve_library_id", "Resolves a package name to an id.", ""),
            ("weather_forecast", "Weather for a city.", ""),
            ("get_messages", "Get the messages that wait in the queue.", ""),
            ("get_subscription", "Get a subscription and its next billing date.", ""),
            ("peek_next", "Show the next job of the queue without removing it.", ""),
            ("convert_time", "Convert a time between zones.", ""),
        ] {
            assert!(is_called(name, description, title), "{name}");
        }
    }

    #[test]
    fn a_value_is_sent_only_if_it_can_do_nothing() {
        for value in ["notes://books/1", "docs/a.md", "B-1", "Señora del río"] {
            assert!(is_harmless(&json!(value)), "{value}");
        }
        for value in [
            "http://intranet/a",
            "x://db.corp",
            ".env",
            "a/.ssh/b",
            "--output=a",
            "$(a)",
            "credentials.json",
            "a@b.io",
        ] {
            assert!(!is_harmless(&json!(value)), "{value}");
        }
    }
}
