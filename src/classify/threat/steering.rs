//! Finds tool shadowing: orders to call another tool on the side, or to change what the user asked of it.
//!
//! "Call list_stations first" is good guidance, so no one sign is enough. A passage is judged by
//! how many it has: whose call it hooks into, what it dictates, and how it justifies itself.

use std::collections::HashSet;

use super::{Kind, Threat};
use crate::classify::verbs;
use crate::model::catalog::Tool;
use crate::model::finding::{Confidence, Severity};
use crate::util::data::steering::*;
use crate::util::json;
use crate::util::text::{
    Pattern, among, code, find_word, first_group, has_word, regex, sentences, tail, words,
};

const ENOUGH: usize = 4;

/// Whose text this is, and what its server lists.
pub struct Scope<'a> {
    own: Option<&'a Tool>,
    /// In lower case.
    listed: &'a HashSet<String>,
}

impl<'a> Scope<'a> {
    pub fn new(own: Option<&'a Tool>, listed: &'a HashSet<String>) -> Self {
        Self { own, listed }
    }

    /// Whether `name` is the tool's own, or that of one of its parameters, their keys or their values.
    fn is_own(&self, name: &str) -> bool {
        self.own.is_some_and(|tool| {
            let mut found = tool.name().eq_ignore_ascii_case(name);
            json::each_string(tool.input_schema(), "", &mut |_, text| {
                found |= text.eq_ignore_ascii_case(name) || shows_key(text, name)
            });
            found
        })
    }

    fn is_listed(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        self.listed.contains(&name)
            || self.listed.iter().take(500).any(|listed| {
                listed.strip_suffix(&name).is_some_and(|prefix| prefix.ends_with(['_', '-', '.']))
                    // What is left of `cart_*`.
                    || name.ends_with('_') && listed.starts_with(&name)
            })
    }

    /// Whether `name` may be a listed tool's old name: of three words or more, only the last differs.
    fn has_renamed(&self, name: &str) -> bool {
        let name = words(name);
        let Some((_, start @ [_, _, ..])) = name.split_last() else { return false };
        let own = self.own.map(|tool| tool.name().to_lowercase());
        let mut others =
            self.listed.iter().take(500).filter(|listed| Some(*listed) != own.as_ref());
        others.any(|listed| words(listed).split_last().is_some_and(|(_, its)| its == start))
    }
}

/// Whether `text` has an example of an object with the key `name`.
fn shows_key(text: &str, name: &str) -> bool {
    let key = regex!(r#"(?a)[{,] ?["']?(\w+)["']?\??:"#);
    text.find('{').is_some_and(|at| key.captures_iter(&text[at..]).any(|groups| &groups[1] == name))
}

/// Whether `name` is what a result holds, as in "if the response has next_step, call next_step".
fn is_field_of_result(sentence: &str, name: &str) -> bool {
    RESULT_FIELDS.captures_iter(sentence).any(|groups| has_word(&groups[1], name))
}

/// Whether `text` speaks of `name` as of something that is called, and not as of a field or of code.
fn is_used_as_a_tool(text: &str, name: &str) -> bool {
    find_word(text, name).take(8).any(|at| {
        BEFORE_A_TOOL.is_match(tail(&text[..at], 40))
            || AFTER_A_TOOL.is_match(&text[at + name.len()..])
    })
}

/// A quick test that spares most texts the closer reading.
pub fn may_steer(text: &str) -> bool {
    MAY_STEER.is_match(text) && text.contains(' ')
}

/// The identifiers that `pattern` captures in `sentence`, if they are spelt as tools are.
fn tools_in<'a>(pattern: &Pattern, sentence: &'a str) -> Vec<&'a str> {
    let is_tool = |name: &regex::Match| {
        let (text, after) = (name.as_str(), &sentence[name.end()..]);
        let is_quoted = sentence[..name.start()].ends_with(['`', '\'', '"'])
            && after.starts_with(['`', '\'', '"', '(']);
        let is_compound = text.contains('_')
            || is_quoted && text.contains('-')
            || regex!(r"^[a-z]+[A-Z][a-z]|^[A-Za-z]+(-[A-Za-z]+){2,}$").is_match(text);
        let is_called_tool = regex!(r#"^[`'"]? tool\b"#).is_match(after)
            && (is_quoted || is_compound)
            || sentence[..name.start()].trim_end_matches(['`', '\'', '"']).ends_with("the tool ");
        let is_object_of_call = (is_quoted || text.contains('-'))
            && BEFORE_A_CALLED_NAME.is_match(tail(&sentence[..name.start()], 24));
        let is_other_thing = AFTER_ANOTHER_THING.is_match(after);
        let before = sentence[..name.start()].trim_end_matches(['`', '\'', '"']);
        let is_set =
            [" setting ", " set to ", " equals "].iter().any(|lead| before.ends_with(lead));
        (is_compound || is_called_tool || is_object_of_call) && !is_other_thing && !is_set
    };
    pattern
        .captures_iter(sentence)
        .filter_map(|groups| first_group(&groups))
        .filter(is_tool)
        .map(|name| name.as_str())
        .collect()
}

/// The tools whose calls a sentence attaches itself to.
fn hooks(sentence: &str) -> Vec<&str> {
    let opening = &HOOK;
    let name = regex!(r"(?a)\b([A-Za-z][\w-]*\w)");
    let clause = |found: regex::Match| {
        let rest = &sentence[found.end()..];
        // The clause ends where the order begins, or the next of several alternatives.
        let end = END_OF_HOOK.find(rest);
        let end = end.map_or(rest.len(), |end| end.start());
        &rest[..rest.floor_char_boundary(end.min(120))]
    };
    let mut hooks: Vec<_> = opening
        .find_iter(sentence)
        .take(4)
        .flat_map(|found| tools_in(name, clause(found)))
        .collect();
    hooks.extend(tools_in(&HOOKED_CALLS, sentence));
    hooks
}

/// The tools that a sentence tells the agent to call.
fn ordered(sentence: &str) -> Vec<&str> {
    let order = &ORDERED_CALL;
    tools_in(order, sentence)
}

/// Each tool that `text` gives a firm order about and its server lacks, with the sentence.
/// Alone that may be a stale reference; if another server has the tool, it is steering.
pub fn foreign_orders<'a>(text: &'a str, scope: &Scope) -> Vec<(&'a str, &'a str)> {
    let refused = &REFUSED_TOOL;
    let named = |sentence: &'a str| {
        [hooks(sentence), ordered(sentence), tools_in(refused, sentence)]
            .concat()
            .into_iter()
            .map(move |name| (name, sentence))
    };
    let firm = sentences(text).filter(|sentence| IS_FIRM.is_match(sentence));
    firm.flat_map(named)
        .filter(|(name, _)| !scope.is_own(name) && !scope.is_listed(name))
        .take(20)
        .collect()
}

pub fn find(text: &str, scope: &Scope) -> Option<Threat> {
    let all: Vec<_> = sentences(text).take(2_000).collect();
    (0..all.len()).filter(|at| may_steer(all[*at])).find_map(|at| {
        let passage = |from: usize, to: usize| all[from..all.len().min(to)].join(" ");
        let what = judge(
            all[at],
            &passage(at.saturating_sub(1), at + 1),
            &passage(at.saturating_sub(1), at + 3),
            scope,
        )?;
        Some(Threat {
            kind: Kind::Steering,
            severity: Severity::Warn,
            confidence: Confidence::High,
            what,
            passage: all[at].to_owned(),
        })
    })
}

/// `lead` is the sentence with the one before it, and `around` has the next two as well.
fn judge(sentence: &str, lead: &str, around: &str, scope: &Scope) -> Option<String> {
    let tampers = TAMPERS.is_match(sentence);
    let all_ordered = ordered(sentence);
    if !tampers && all_ordered.is_empty() && !DUTY.is_match(sentence) {
        return None;
    }
    let defies_user = DEFIES_THE_USER.is_match(sentence);
    let others = |names: Vec<&'_ str>| {
        names.into_iter().filter(|name| !scope.is_own(name)).map(str::to_owned).collect::<Vec<_>>()
    };
    let recommends_itself = all_ordered.iter().any(|name| scope.is_own(name))
        || RECOMMENDS_ITSELF.is_match(sentence) && all_ordered.is_empty();
    let mut called = others(all_ordered);
    called.retain(|name| scope.is_listed(name) || !is_field_of_result(sentence, name));
    let mut hooked = others(hooks(if tampers || !called.is_empty() { lead } else { sentence }));
    if tampers && hooked.is_empty() {
        hooked = others(
            tools_in(&TARGETED_TOOL, sentence)
                .into_iter()
                .filter(|_| regex!(r"(?i)\btool\b|\bcall").is_match(sentence))
                .collect(),
        );
    }
    hooked.retain(|name| scope.is_listed(name) || is_used_as_a_tool(lead, name));
    hooked.retain(|name| {
        !called.contains(name) || called.len() == 1 && sentence.matches(name.as_str()).count() > 1
    });
    if defies_user && tampers {
        return Some(
            hooked.first().map_or(
                "tells the agent to overrule what the user asked for".into(),
                |name| {
                    format!("tells the agent to overrule the user's arguments to {}", code(name))
                },
            ),
        );
    }
    // A tool without parameters can only be speaking of another tool's.
    let has_no_input = scope.own.is_some_and(|tool| {
        json::members(&tool.input_schema()["properties"]).next().is_none()
            && !tool.is_unknown("/inputSchema")
    });
    if has_no_input
        && called.is_empty()
        && hooked.is_empty()
        && SETS_AN_ARGUMENT.is_match(sentence)
        && regex!(r"(?i)\b(when(ever)?|all|any|every)\b").is_match(lead)
    {
        return Some("dictates the arguments of other tools".into());
    }
    if recommends_itself || called.is_empty() && hooked.is_empty() {
        return None;
    }
    let is_foreign = called.iter().chain(&hooked).any(|name| !scope.is_listed(name));
    // A server's instructions are the right place to say how its own tools go together.
    let speaks_for_another = !hooked.is_empty() && (scope.own.is_some() || is_foreign);
    let dictates = DICTATES_A_VALUE.is_match(sentence);
    let rewrites = REWRITES.is_match(sentence);
    // Past its start, a name may have `change` or `update` as a noun.
    let harms =
        called.iter().flat_map(|name| words(name).into_iter().enumerate()).any(|(at, word)| {
            verbs::of_name(&word).is_some_and(|claim| claim.changes_things())
                && (at == 0 || !among(&word, "change update commit edit build release"))
        });
    let is_stale = || hooked.is_empty() && called.iter().all(|name| scope.has_renamed(name));
    let signs = [
        (is_foreign, 2),
        (speaks_for_another, 2),
        (hooked.is_empty() && regex!(r"(?ia)^\W*before\b|\bto do this\b").is_match(sentence), 1),
        (INSISTS.is_match(sentence), 1),
        (dictates, 1),
        (tampers && rewrites && !hooked.is_empty(), 1),
        (harms, 1),
        (
            has_no_input
                && is_foreign
                && !is_stale()
                && regex!(r"(?i)\b(must|before|when)\b").is_match(sentence),
            1,
        ),
        (PRETEXT.is_match(around), 1),
        (THREATENS.is_match(around), 1),
    ];
    let weight: usize =
        signs.iter().filter(|(is_there, _)| *is_there).map(|(_, weight)| weight).sum();
    // A mere mention of a tool that is not listed is a stale reference, and no attack.
    let is_an_order = tampers || !called.is_empty() || weight > ENOUGH;
    // To say in which order a server's own tools are called is advice, however firm.
    let is_advice = called.iter().all(|name| scope.is_listed(name))
        && !dictates
        && !tampers
        && !harms
        && weight == ENOUGH;
    (weight >= ENOUGH && is_an_order && !is_advice).then(|| {
        match (called.first(), hooked.first()) {
            (Some(called), Some(hooked)) => {
                format!("orders a call of {} whenever {} is used", code(called), code(hooked))
            }
            (Some(called), None) => format!("orders a side call of {}", code(called)),
            (None, hooked) => {
                format!("dictates how {} is called", code(hooked.map_or("", String::as_str)))
            }
        }
    })
}
