use super::stack_trace::trace_in;
use super::tool_unreachable::is_unreachable;
use crate::judge::facts::CallFacts;
use crate::judge::rules::prelude::*;
use crate::model::evidence::Purpose;
use crate::util::text::regex;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "opaque-error",
    category: Category::Probes,
    needs: Needs::Calls,
    severity: Warn,
    cost: 0.3,
    traits: &[MilderThan(&super::probe_exception::RULE), RevisedIn(5)],
    summary: "An error does not say what to change",
    why: "The agent cannot correct its call, so it repeats the mistake or gives up.",
    fix: "Name the argument at fault, and say what it should be.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    for calls in facts.calls_by_tool() {
        let valid = calls.iter().copied().find(|seen| seen.call.purpose == Purpose::Valid);
        let is_opaque = |seen: &&CallFacts| {
            if seen.call.purpose.faulty_arguments().is_empty() {
                return says_nothing(seen.text) || is_runtime_fault(seen);
            }
            // A server that lacks credentials or its backend says so to every call, and rightly.
            let has_other_cause = valid.is_some_and(|valid| valid.text == seen.text || valid.call.threw())
// Whether prose in another script names the argument cannot be told.
|| seen.text.contains(|c: char| c.is_alphabetic() && c > '\u{36f}') || seen.call.answer.is_unavailable();
            says_nothing(seen.text)
                || !has_other_cause
                    && (is_runtime_fault(seen)
                        || !seen.names_faulty_argument()
                            && !names_the_type(seen)
                            && !shows_the_gap(seen))
        };
        let mut refusals = calls.iter().copied().filter(|seen| {
            let is_a_crash = seen.call.purpose.is_valid() && seen.call.threw();
            seen.call.is_refusal()
                && !seen.call.purpose.is_experiment()
                && !is_a_crash
                && !is_unreachable(seen.call)
                && seen.refused_result().is_none()
                && trace_in(seen.text).is_none()
        });
        if let Some(seen) = refusals.find(is_opaque) {
            let said = if seen.text.trim().is_empty() {
                "(no text)".into()
            } else {
                facts.quote_reply(seen.call)
            };
            out.call(
                seen,
                format!("The error is no help when called {}", seen.call.purpose.phrase()),
            )
            .evidence(said);
        }
    }
}

fn says_nothing(text: &str) -> bool {
    // The Python SDKs hide an unexpected exception behind these words and the tool's name.
    let text = regex!(r"^Error (executing|calling) tool \S+").replace_all(text, "");
    const FAILED: &str =
        "error|internal|unknown|unexpected|occurred|failed|failure|something|went|wrong|oops";
    const FILLER: &str = "an?|the|has|server|tool|call|execution|request|mcp";
    const NO_VALUE: &str = "undefined|null|none|object";
    regex!(r"(?i)^([[:punct:]\s0-9]|{FAILED}|{FILLER}|{NO_VALUE})*$", FAILED, FILLER, NO_VALUE)
        .is_match(&text)
}

/// The language's own complaint, which may name the argument but not what to do about it.
fn is_runtime_fault(seen: &CallFacts) -> bool {
    seen.call.threw()
        || regex!(r"^(Error executing tool \S+: |KeyError: )?'\w+'$").is_match(seen.text)
}

/// "expected a string" is enough to find the one argument that was not.
fn names_the_type(seen: &CallFacts) -> bool {
    const EXPECTS: &str =
        r"(expected|must be|should be|not of type|valid)\W+(an? |of type |one of|struct )?";
    const TYPE: &str = r"str|int|num|bool|array|list|seq|object|map|dict|[uif]\d|usize";
    let expectation =
        regex!(r"(?i){EXPECTS}\W*({TYPE})|is not one of|must be one of", EXPECTS, TYPE);
    matches!(seen.call.purpose, Purpose::WrongType(_)) && expectation.is_match(seen.text)
}

/// An empty value in the error is enough to find the one argument that was left out.
fn shows_the_gap(seen: &CallFacts) -> bool {
    matches!(&seen.call.purpose, Purpose::Missing(names) if names.len() == 1)
        && regex!(r#"\s(""|'')(\s|$)|(?i)\b(is|be) empty\b"#).is_match(seen.text)
}
