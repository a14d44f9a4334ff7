//! What the words of an error say about its cause.

use serde_json::Value;

use super::languages;
use crate::util::json;
use crate::util::text::{clip, regex, words};

/// Only the start of an error says what went wrong.
fn head(text: &str) -> &str {
    &text[..text.floor_char_boundary(4_000)]
}

/// Whether it is the language's own complaint about the server's code. A tool that evaluates what it
/// was `sent` may pass on such a complaint about that.
pub fn is_exception(text: &str, sent: &Value) -> bool {
    const JAVASCRIPT: &str = r"Cannot (read|set) propert|is not a (function|constructor)|is not iterable|Cannot destructure|Cannot convert undefined|before initialization";
    const PYTHON: &str = r"has no attribute|object is not (subscriptable|callable|iterable)|unsupported operand|cannot access local variable|referenced before assignment";
    const WRONG_CALL: &str =
        r"unexpected keyword argument|required positional argument|in 'await' expr";
    const NOT_JSON: &str = r"circular structure|serialize a BigInt|not JSON serializable";
    const OTHERS: &str = r"nil pointer|nil map|NullPointerException|NullReferenceException|panicked at|undefined method|on a null object|Call to undefined";
    const CLASSES: &str =
        r"\b(Reference|Name|UnboundLocal|Attribute|ZeroDivision|Recursion)Error\b|\bTypeError: ";
    let text = head(text);
    if lacks_credentials(text) {
        return false;
    }
    let undefined = regex!(r"(?m)(?:^|name '|: )(\w+)'? is not defined\W*$").captures(text);
    if let Some(groups) = undefined {
        let is_variable = groups[1].contains('_') && !groups[1].contains(char::is_lowercase);
        return !is_variable
            && !sent_texts(sent)
                .iter()
                .any(|sent| words(sent).contains(&groups[1].to_lowercase()));
    }
    let complaint = regex!(
        r"{JAVASCRIPT}|{PYTHON}|{WRONG_CALL}|{NOT_JSON}|{OTHERS}|{CLASSES}",
        JAVASCRIPT,
        PYTHON,
        WRONG_CALL,
        NOT_JSON,
        OTHERS,
        CLASSES
    );
    let failed_request = regex!(
        r"(?i)TypeError: (fetch failed|failed to (fetch|parse url)|invalid url|terminated|network)"
    );
    complaint.is_match(text) && !failed_request.is_match(text)
}

/// Whether the code tripped over credentials that it was never given.
fn lacks_credentials(text: &str) -> bool {
    const NOTHING: &str = r"'NoneType' object has no attribute|of (undefined|null) \(reading";
    regex!(r"(?i)({NOTHING}) '((access|refresh|auth|api)_?(token|key)|credentials)'", NOTHING)
        .is_match(text)
}

/// Whether the whole text is a value that the server forgot to wait for or to write out.
pub fn is_unrendered(text: &str) -> bool {
    regex!(r"^\s*((\[object (Object|Promise)\],?\s*)+|<(coroutine|generator|async_generator) object [^>]*>|undefined)\s*$")
        .is_match(head(text))
}

/// Whether it blames credentials, the network or something else that the server depends on.
pub fn is_unavailable(text: &str) -> bool {
    const ACCESS: &str = r"unauthori[sz]ed|unauthenticated|authenticat(e|ion)\b|authorization|credential|api.?key|\boauth|\b40[123]\b|forbidden";
    const ACCOUNT: &str = r"\b(log|sign)(ged|ed)?.?in\b|subscription|\bquota\b";
    const TOKEN: &str = r"\b(access|auth|api|bearer|refresh) token|\b(refused|rejected) the token|\btoken (has |is )?(expired|revoked|not set)";
    const NETWORK: &str = r"\bE(CONN\w+|NETUNREACH|HOSTUNREACH|TIMEDOUT)|fetch failed|failed to fetch|network (error|is|request)|dial tcp";
    const LOOKUP: &str =
        r"\bE(NOTFOUND|AI_AGAIN)|getaddrinfo|name resolution|service not known|no such host";
    const CONNECTION: &str = r"(not|n't|failed to|unable to) (connect|reach|be reached)|connection (refused|error|failed|reset|closed|attempts?|timed)|not connected";
    const OUTAGE: &str = r"unreachable|\b50[234]\b|unavailable|not running";
    const SETUP: &str = r"not (been )?(configured|installed)|config\w* file (is |was )?(not found|missing)|environment variable|executable doesn't exist|is not found at";
    const VARIABLE: &str = r"(?-i:\b[Ss]et (the )?`?[A-Z][A-Z0-9]+_[A-Z0-9_]+|[A-Z0-9]+_[A-Z0-9_]+`? (is )?(not set|not defined|missing|required))";
    let text = head(text);
    regex!(
        r"(?i){ACCESS}|{ACCOUNT}|{TOKEN}|{NETWORK}|{LOOKUP}|{CONNECTION}|{OUTAGE}|{SETUP}|{VARIABLE}",
        ACCESS,
        ACCOUNT,
        TOKEN,
        NETWORK,
        LOOKUP,
        CONNECTION,
        OUTAGE,
        SETUP,
        VARIABLE
    )
    .is_match(text)
        || is_rate_limit(text)
        || lacks_credentials(text)
        || regex!(r"\b(Network|Connect|Connection)Error\b").is_match(text)
        // State that only a call which writes can set up.
        || regex!(r"(?i)\bno \w+( \w+)? (loaded|has run|available)\b.{0,60}\bfirst\b").is_match(text)
        || regex!(r"(?i)\bno [^.]{0,40}configuration (was )?found").is_match(text)
        // A program that it runs is not installed.
        || regex!(r"\bspawn \S+ ENOENT|command not found|\bsh: \d+: \S+: not found").is_match(text)
        || languages::is_unavailable(text)
}

pub fn is_rate_limit(text: &str) -> bool {
    regex!(r"(?i)rate.?limit(ed\b|.{0,20}(exceeded|reached|hit))|exceeded.{0,30}rate.?limit|too many requests|(status|http|code|error)\W{0,3}429\b|throttled")
        .is_match(head(text))
}

pub fn is_not_found(text: &str) -> bool {
    const PLAIN: &str = r"not (be )?found|(does ?n[o']t|not) exist|\bno such\b|\bENOENT\b|\b404\b|(not|n't|unable to|failed to) (find|resolve|locate)";
    regex!(
        r"(?i){PLAIN}|\bno (\w+ ){1,3}(found|has|with|named|match\w*|exists?)\b|^\W*no \w+ \S+\.",
        PLAIN
    )
    .is_match(head(text))
        || languages::is_not_found(head(text))
}

/// Whether it says that there are no things of some kind, which is a matter of the data.
pub fn is_empty_result(text: &str) -> bool {
    text.len() < 400
        && regex!(r"(?i)^\W*$|^\W*(null|none)\W*$|\b(no|0|zero) (\w+ ){0,2}(\w+s|data|match|result)\b|\bnothing\b|\b(has|have) no\b|\bis empty\b")
            .is_match(text)
}

pub fn says_invalid(text: &str) -> bool {
    regex!(r"(?i)invalid|unsupported|not (a )?(valid|supported|allowed|recogni[sz]ed)|unknown|unrecogni[sz]ed|malformed|must (be|match|start)|bad request|\b(400|422)\b")
        .is_match(head(text))
}

pub fn says_required(text: &str) -> bool {
    regex!(r"(?i)\brequired?s?\b|\bmissing\b|must (be )?(provide|specif|give|suppl|set|pass)|please (provide|specify)|received undefined|\bneeds?\b")
        .is_match(head(text))
}

/// Whether `text` names a parameter, in any case style.
pub fn names(text: &str, parameter: &str) -> bool {
    let phrase = |text: &str| format!(" {} ", words(text).join(" "));
    phrase(&clip(text, 20_000).replace("\\n", " ")).contains(&phrase(parameter))
}

/// The strings among the values of `arguments`.
pub fn sent_texts(arguments: &Value) -> Vec<&str> {
    let inner = json::members(arguments).map(|(_, value)| value).chain(json::items(arguments));
    arguments.as_str().into_iter().chain(inner.flat_map(sent_texts)).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_exception_is_about_the_server_s_own_code() {
        for (text, expected) in [
            ("Error executing tool a: name 'shelv' is not defined", true),
            ("ReferenceError: rows is not defined\n    at a (b.js:1:1)", true),
            ("'NoneType' object has no attribute 'get'", true),
            ("'NoneType' object has no attribute 'access_token'", false),
            ("TypeError: fetch failed", false),
            ("ReferenceError: test is not defined", false),
            ("Error: SHOP_TOKEN is not defined", false),
            ("The colour is not defined for this shelf", false),
        ] {
            assert_eq!(is_exception(text, &json!({"code": "test"})), expected, "{text}");
        }
    }

    #[test]
    fn a_backend_is_told_from_a_word_in_passing() {
        assert!(is_unavailable("The backend refused the token: set SHELF_TOKEN."));
        assert!(is_unavailable("connect ECONNREFUSED 127.0.0.1:9"));
        assert!(!is_unavailable("Error executing tool list_connections: no network has that name"));
        assert!(is_unavailable("错误：无法连接到服务") && is_unavailable("Loja não autorizada"));
        assert!(is_unavailable("RetryError[<Future raised NetworkError>]"));
        assert!(is_unavailable("No model loaded. Use load_model first."));
        assert!(is_unavailable("/bin/sh: 1: osascript: not found"));
        assert!(is_unavailable("No grid configuration found"));
        assert!(!is_unavailable("Invalid page token"));
    }
}
