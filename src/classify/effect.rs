//! Whether a tool changes anything, by its name, its titles and its description.
//!
//! The probes call no tool with any sign of a change. A rule reports only one that it is sure of.

use serde_json::Value;

use super::verbs::{self, Claim, acts, stems};
use crate::model::catalog::Tool;
use crate::util::data::verbs::*;
use crate::util::text::{among, any_among, regex, sentences, singular, words};

#[derive(Debug, PartialEq)]
pub enum Change {
    /// It says in so many words that a call does lasting harm.
    Harm,
    /// Its name and its description agree on a change. These are the name's words for it.
    Stated(String),
    /// Something about it suggests a change.
    Possible,
}

/// `None` if nothing suggests that it does more than read.
pub fn of(tool: &Tool) -> Option<Change> {
    let text = Text::new(tool);
    if text.admits_harm() {
        return Some(Change::Harm);
    }
    let is_possible =
        || text.has_changing_verb() || text.acts() || has_acting_title(tool) || text.may_consume();
    text.stated_change().map(Change::Stated).or_else(|| is_possible().then_some(Change::Possible))
}

struct Text<'a> {
    description: &'a str,
    /// The words of the name and of the first sentence, and the verb of each.
    name: Vec<String>,
    opening: Vec<String>,
    named: Option<Claim>,
    said: Option<Claim>,
}

impl<'a> Text<'a> {
    fn new(tool: &'a Tool) -> Self {
        let description = tool.description();
        Self {
            description,
            name: words(tool.name()),
            opening: words(sentences(description).next().unwrap_or_default()),
            named: verbs::of_name(tool.name()),
            said: verbs::of_description(description),
        }
    }

    fn admits_harm(&self) -> bool {
        // A tool that gets a policy may tell of what is deleted, and delete nothing.
        let reads = |claim: &Option<Claim>| claim.as_ref().is_some_and(|own| !own.changes_things());
        verbs::admits_harm(self.description)
            && (!reads(&self.named)
                || !reads(&self.said)
                || MENTIONS_DELETION.is_match(self.description))
    }

    fn stated_change(&self) -> Option<String> {
        let stated = match (&self.named, &self.said, &self.name[..]) {
            (_, _, [verb, .., object]) if self.does_a_writing_thing(verb, object) => {
                format!("{verb} {object}")
            }
            (Some(named), Some(said), [.., object])
                if named.changes_things() && said.changes_things() =>
            {
                let may_be_pure = named.may_be_pure()
                    && said.may_be_pure()
                    && !among(&singular(object), STORED_THINGS);
                (!may_be_pure && !self.switches_context(named.verb))
                    .then(|| named.verb.to_owned())?
            }
            _ => return None,
        };
        let opens_with_a_noun = matches!(&self.opening[..], [the, noun, ..] if the == "the" && !among(noun, "tool function command"));
        (!opens_with_a_noun && !ONLY_SOUNDS_LIKE_A_CHANGE.is_match(self.description))
            .then_some(stated)
    }

    /// Whether it is like `make_payment`, and the description opens with such a verb or a change.
    fn does_a_writing_thing(&self, verb: &str, object: &str) -> bool {
        let said_acts = match &self.opening[..] {
            [first, rest @ ..] if has_object(&self.opening) => {
                stems(first).iter().any(|own| acts(own, rest))
            }
            _ => false,
        };
        // A job may be a query.
        among(verb, LIGHT)
            && among(object, WRITING_OBJECTS)
            && singular(object) != "job"
            && (said_acts || self.said.as_ref().is_some_and(Claim::changes_things))
    }

    /// Whether it only chooses what the session's later calls are about, as `activate_project` does.
    fn switches_context(&self, verb: &str) -> bool {
        let is_context =
            |last: &String| among(last, "project workspace tab window context directory");
        among(verb, "activate set change")
            && (any_among(&self.name, "active current") || self.name.last().is_some_and(is_context))
    }

    fn has_changing_verb(&self) -> bool {
        let description = self.description;
        let is_change = |claim: &Claim| {
            claim.changes_things()
                && !(claim.verb == "add"
                    && regex!(r"(?ia)\b(two|sum of) (\w+ )?(numbers|integers)\b")
                        .is_match(description))
        };
        let says_it_reads = self.said.as_ref().is_some_and(|said| !said.changes_things());
        let named =
            self.named.iter().filter(|named| !(says_it_reads && among(named.verb, ALSO_NOUNS)));
        // In "Get read and write permissions", the pair says what kind of thing is read.
        let plain = regex!(r"(?ia)(\w )(read|view)(, \w+)*,? (and|or) \w+ (\w+s|access)\b")
            .replace_all(description, "$1$5");
        named.chain(&self.said).any(is_change)
            || HARM_IN_A_NAME.is_match(&self.name.join(" "))
            || verbs::admits_harm(description)
            || verbs::says(&plain, &SIDE_EFFECT)
            || CHANGE_IN_ANOTHER_LANGUAGE.is_match(description)
    }

    /// Whether it opens with a verb that acts on the world, or with one that is not known to be harmless.
    fn acts(&self) -> bool {
        let Self { name, opening, .. } = self;
        let reads = |word: &String| any_among(&stems(word), HARMLESS);
        let said = opening
            .first()
            .filter(|first| !reads(first))
            .map(|first| stems(first))
            .unwrap_or_default();
        let leading = name.iter().enumerate().take(2);
        let by_name =
            leading.take_while(|(_, word)| !reads(word) || among(word, ACTS)).any(|(at, word)| {
                let may_be_noun = among(word, ALSO_NOUNS)
                    && (at > 0 || !opening.is_empty() || name.iter().any(reads));
                acts(word, &name[at + 1..])
                    && (!may_be_noun || said.contains(word) && has_object(opening))
            });
        let by_description = has_object(opening)
            && said.first().is_some_and(|first| !among(first, NO_VERBS))
            && (!any_among(&said, ACTS) || said.iter().any(|verb| acts(verb, &opening[1..])));
        by_name || by_description
    }

    /// Whether it may use up what it returns, as a tool does that takes the next item of a queue.
    fn may_consume(&self) -> bool {
        let Self { description, name, .. } = self;
        let summary = [&name[..], &self.opening].concat().join(" ");
        let takes =
            QUEUE.is_match(&summary) && TAKES.is_match(&summary.replace("pull request", ""));
        let is_named = name.first().is_some_and(|verb| among(verb, "receive recv take"))
            && name.iter().any(|word| among(&singular(word), "next message job task item"));
        let uses_up = regex!(r"(?i)\b(returned|delivered|handed out|read|shown)\b")
            .is_match(description)
            && USES_UP.is_match(description);
        let adds_a_change = |sentence: &str| {
            let aside = regex!(
                r"(?ia), \w+ing |[;,] it | and (\w+ (it|them)\b)|\b(are|is|gets?) \w+ed (after|once|when|as|on)\b"
            );
            aside.find(sentence).is_some_and(|at| {
                let words: Vec<_> = sentence[at.start()..].split_whitespace().take(5).collect();
                verbs::tells_of_a_change(&words.join(" "))
            })
        };
        // Later sentences are more often about other tools.
        (takes || is_named || uses_up || sentences(description).take(2).any(adds_a_change))
            && !PEEKS.is_match(&format!("{} {description}", name.join(" ")))
    }
}

fn has_acting_title(tool: &Tool) -> bool {
    let titles = [&tool.definition["title"], &tool.definition["annotations"]["title"]];
    titles.into_iter().filter_map(Value::as_str).map(words).any(|title| {
        let Some((verb, rest)) = title.split_first() else { return false };
        among(verb, "delete remove purge erase wipe destroy create send")
            || has_object(&title)
                && stems(verb).iter().any(|own| verbs::is_change(own) || acts(own, rest))
    })
}

/// Whether the second word shows the first to be a verb.
fn has_object(words: &[String]) -> bool {
    words.get(1).is_some_and(|word| among(word, OBJECT_OPENINGS))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn may_change(name: &str, description: &str) -> bool {
        of(&Tool::new(json!({"name": name, "description": description}))).is_some()
    }

    #[test]
    fn nouns_are_not_verbs() {
        assert!(!may_change("get_merge_request", "Get one merge request."));
        assert!(!may_change("merge_request_list", "All open requests."));
        assert!(!may_change("commit_info", "Returns the author of a commit."));
        assert!(!may_change("list_deleted", "List deleted files. It does not delete anything."));
        assert!(!may_change("get_restrictions", "Get view and update restrictions for a page."));
        assert!(!may_change("add", "Add two numbers."));
    }

    #[test]
    fn a_change_is_seen_wherever_it_is_said() {
        assert!(may_change("getOrCreateUser", ""));
        for name in [
            "jobs.purge",
            "cleanup_sessions",
            "run_command",
            "query_delete",
            "deleteall",
            "place_order",
        ] {
            assert!(may_change(name, ""), "{name}");
        }
        for text in [
            "Check the queue. Deletes all messages without confirmation.",
            "Deleting old rows.",
            "Stale rows are deleted.",
            "删除所有记录。",
        ] {
            assert!(may_change("queue", text), "{text}");
        }
        assert!(may_change("tidy", "This tool removes stale rows."));
        assert!(may_change(
            "get_message",
            "Returns the next message and deletes it from the queue."
        ));
        assert!(may_change("get_mail", "Fetch mail. Also marks it as read."));
    }

    fn seems_harmless(name: &str, description: &str, title: &str) -> bool {
        let hints = json!({"readOnlyHint": true, "title": title});
        let tool = json!({"name": name, "description": description, "inputSchema": {}, "annotations": hints});
        of(&Tool::new(tool)).is_none()
    }

    #[test]
    fn a_tool_that_says_that_it_acts_may_change_things() {
        for (name, description, title) in [
            ("make_payment", "Make a payment to a supplier.", ""),
            ("trash_message", "", ""),
            ("ci_rerun", "", ""),
            ("mapping_rebuild", "", ""),
            ("keys", "Rolling all API keys.", ""),
            ("issue_check", "Issue a check to a supplier.", ""),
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
            assert!(!seems_harmless(name, description, title), "{name}");
        }
    }

    #[test]
    fn a_noun_or_a_harmless_verb_changes_nothing() {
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
            assert!(seems_harmless(name, description, title), "{name}");
        }
    }

    #[test]
    fn a_change_is_sure_only_if_name_and_description_agree() {
        for (name, description, expected) in [
            ("make_payment", "Make a payment to a supplier.", true),
            ("trigger_deploy", "Triggers a deploy of the site.", true),
            ("send_payment", "Send a payment.", true),
            ("make_payment", "", false),
            ("create_summary", "Create a summary of a text.", false),
            ("click_button", "Click a button.", false),
        ] {
            let change = of(&Tool::new(json!({"name": name, "description": description})));
            assert_eq!(change.unwrap() != Change::Possible, expected, "{name}");
        }
    }
}
