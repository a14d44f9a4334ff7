//! Why a request failed, by the words of its error. The words are in data/errors.toml.

use super::Request;
use crate::model::answer::Cause;
use crate::util::data::errors;
use crate::util::json;
use crate::util::text::{Pattern, singular, without, words};

/// The first that matches wins.
static CAUSES: [(Cause, &Pattern); 7] = [
    (Cause::RateLimit, &errors::RATE_LIMIT),
    (Cause::Auth, &errors::AUTH),
    (Cause::Network, &errors::NETWORK),
    (Cause::Setup, &errors::SETUP),
    (Cause::NotFound, &errors::NOT_FOUND),
    (Cause::BadArgument, &errors::INVALID_ARGUMENT),
    (Cause::BadArgument, &errors::MISSING_ARGUMENT),
];

pub fn of(error: &str, request: Request) -> Cause {
    if is_exception(head(error), request) {
        return Cause::Exception;
    }
    // SDKs put the tool's name in its errors, and that says nothing of the cause.
    let error = without(head(error), request.name);
    let found = CAUSES.iter().find(|(cause, pattern)| {
        pattern.is_match(&error) && !(*cause == Cause::Auth && lacks_a_record(&error, request))
    });
    found.map_or(Cause::Other, |(cause, _)| *cause)
}

/// Only the start of an error says what went wrong.
fn head(text: &str) -> &str {
    &text[..text.floor_char_boundary(4_000)]
}

/// Whether it is the language's own complaint about the server's code. A tool that evaluates what it
/// was sent may pass on such a complaint about that.
fn is_exception(error: &str, request: Request) -> bool {
    let Some(groups) = errors::UNDEFINED_NAME.captures(error) else {
        return errors::EXCEPTION.is_match(error)
            && !errors::EXCEPTION_OF_A_BACKEND.is_match(error);
    };
    let is_setting = groups[1].contains('_') && !groups[1].contains(char::is_lowercase);
    let sent = json::string_values(request.arguments);
    !is_setting && !sent.iter().any(|sent| words(sent).contains(&groups[1].to_lowercase()))
}

/// Whether the code looked up a key that it had not been sent and that is no setting. Where a backend
/// has answered, that may as well be the backend's fault.
pub(super) fn misses_a_key(error: &str, request: Request) -> bool {
    errors::MISSING_KEY.captures(head(error)).is_some_and(|groups| {
        let is_sent =
            json::string_values(request.arguments).iter().any(|sent| sent.contains(&groups[1]));
        groups[1].contains(char::is_lowercase) && !is_sent
    })
}

/// Whether the credential that was not found is one of the tool's records, as for `get_credential`.
fn lacks_a_record(error: &str, request: Request) -> bool {
    let subject: String = words(request.name).iter().map(|word| singular(word)).collect();
    errors::DOES_NOT_EXIST.is_match(error)
        && !json::string_values(request.arguments).is_empty()
        && errors::AUTH
            .find_iter(error)
            .all(|found| subject.contains(&words(found.as_str()).concat()))
}

/// Whether an error may pass by itself, as an outage does.
pub fn is_transient(error: &str) -> bool {
    errors::TRANSIENT.is_match(head(error))
}

/// Whether an error asks for an argument that was not sent.
pub fn asks_for_argument(error: &str) -> bool {
    errors::MISSING_ARGUMENT.is_match(head(error))
}

/// Whether an error says that a value which was sent is wrong.
pub fn rejects_a_value(error: &str) -> bool {
    errors::INVALID_ARGUMENT.is_match(head(error))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_error_has_one_cause() {
        for (name, error, expected) in [
            ("a", "Error executing tool a: name 'shelv' is not defined", Cause::Exception),
            ("a", "ReferenceError: rows is not defined\n    at a (b.js:1:1)", Cause::Exception),
            ("a", "ReferenceError: test is not defined", Cause::Other),
            ("a", "Error: SHOP_TOKEN is not defined", Cause::Setup),
            ("a", "'NoneType' object has no attribute 'access_token'", Cause::Auth),
            ("a", "TypeError: fetch failed", Cause::Network),
            ("a", "dns error: failed to lookup address", Cause::Network),
            ("a", "403: rate limit exceeded", Cause::RateLimit),
            ("a", "Invalid page token", Cause::BadArgument),
            ("get_login", "Error executing tool get_login: no such row", Cause::NotFound),
            ("get_record", "Subscription not found", Cause::NotFound),
            ("get_api_key", "API key not found", Cause::NotFound),
            ("get_order", "API key not found", Cause::Auth),
        ] {
            let request = Request { name, arguments: &json!({"code": "test"}), file: None };
            assert_eq!(of(error, request), expected, "{error}");
        }
    }
}
