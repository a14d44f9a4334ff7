//! Finds the errors among results that do not set `isError`.
//!
//! Such a result may be data about something else's error: a failed job, a log, a linter's verdict.
//! So it counts only if it holds little else, and the tool's job is not to report errors.

use serde_json::Value;

use super::{Request, cause, item_of};
use crate::model::answer::{Cause, Status};
use crate::util::data::errors;
use crate::util::json;
use crate::util::text::{among, any_among, singular, words};

pub fn status(request: Request, text: &str, data: Option<&Value>) -> Status {
    // An empty object is there only because the output schema asks for one.
    let data = data.filter(|data| data.as_object().is_none_or(|members| !members.is_empty()));
    let brief = &brief(request, text);
    let status = data.map_or_else(|| of_prose(request, brief), |body| of_json(request, body));
    // A file may itself read like an error. The server's own would name the file or an exception.
    let is_content = |file| {
        !text.contains(file)
            && !matches!(cause::of(text, request), Cause::Exception | Cause::NotFound)
    };
    match status {
        Status::UnflaggedError if request.file.is_some_and(is_content) => Status::Ok,
        Status::Ok | Status::Declined if says_no_match(request, brief) => Status::NoMatch,
        status => status,
    }
}

/// `text` with each path that was sent cut to its last name. How long a message is must not depend
/// on where the project lies.
fn brief(request: Request, text: &str) -> String {
    let sent = json::string_values(request.arguments);
    let paths = sent.iter().filter(|own| own.len() > last_name(own).len());
    paths.fold(text.to_owned(), |text, path| text.replace(&**path, last_name(path)))
}

fn last_name(value: &str) -> &str {
    let name = value.strip_prefix('/').and_then(|path| path.rsplit('/').next());
    name.filter(|name| !name.is_empty()).unwrap_or(value)
}

/// Whether one short line says that something which was sent does not exist.
fn says_no_match(request: Request, text: &str) -> bool {
    is_short_no_match(text)
        && json::string_values(request.arguments).iter().any(|sent| text.contains(last_name(sent)))
}

pub(super) fn is_short_no_match(text: &str) -> bool {
    text.len() < 200 && !text.trim().contains('\n') && errors::DOES_NOT_EXIST.is_match(text)
}

fn of_prose(request: Request, text: &str) -> Status {
    let opening = text.trim().lines().next().unwrap_or_default();
    let is_plain = text.len() < 600 && !any_among(&words(request.name), errors::REPORTERS);
    // Further on, or after a bullet, it is about one of the things that were asked for.
    let lacks_a_backend = || {
        let early = errors::ASKS_FOR_SETUP.find(opening).is_some_and(|found| found.start() < 40);
        item_of(opening).is_none() && (early || errors::NETWORK_FAILURE.is_match(opening))
    };
    let declines = || text.len() < 300 && opening == text.trim() && errors::DECLINES.is_match(text);
    let was_raised = || errors::LIBRARY_ERROR.is_match(opening) && !says_no_match(request, text);
    match () {
        () if opens_as_error(request, text) => Status::UnflaggedError,
        () if is_plain && (lacks_a_backend() || declines()) => Status::Declined,
        () if is_plain && was_raised() && !asks_for_an_error(request) => Status::UnflaggedError,
        () => Status::Ok,
    }
}

fn opens_as_error(request: Request, text: &str) -> bool {
    // A long log may well open with an error.
    let opening =
        (text.len() < 4_000).then(|| errors::OPENS_AS_ERROR.find(text.trim_start())).flatten();
    opening.is_some_and(|opening| !errors::OPENS_AS_REPORT.is_match(opening.as_str()))
        && !errors::MEASUREMENT.is_match(text)
        && !asks_for_an_error(request)
}

fn asks_for_an_error(request: Request) -> bool {
    let sent = json::string_values(request.arguments);
    words(request.name).last().is_some_and(|last| among(last, "error exception failure"))
        || sent.iter().any(|sent| sent.to_lowercase().starts_with("error"))
}

fn of_json(request: Request, body: &Value) -> Status {
    // SDKs wrap what a tool returns in an object of one field.
    if let [(key, inner)] = json::members(body).collect::<Vec<_>>()[..]
        && among(key, "result response data")
        && (key == "result" || !inner.is_array())
    {
        return of_json(request, inner);
    } else if let [only] = json::items(body) {
        return of_only_item(request, only);
    }
    let Some(message) = error_message(body) else {
        let is_flagged = body["isError"] == true || field(body, "error") == true;
        return if is_flagged { Status::UnflaggedError } else { Status::Ok };
    };
    let cause = cause::of(&message, request);
    let is_verdict = json::members(body).count() > 1
        && (request.name == "status"
            || !field(body, "valid isvalid healthy passed connected reachable").is_null()
            || any_among(&words(request.name), errors::CHECKERS));
    // A tool that gives verdicts may have had no backend to ask.
    let could_not_check = || {
        let is_of_the_error =
            |(key, _): (&String, &Value)| any_among(&words(key), errors::ERROR_FIELDS);
        body["success"] == false && cause.is_backend()
            || json::members(body).all(is_of_the_error)
                && cause::of(&body.to_string(), request).is_backend()
    };
    match () {
        () if field(body, "success ok") == true || is_record(request, body, cause) => Status::Ok,
        () if !is_verdict => Status::UnflaggedError,
        () if could_not_check() => Status::Declined,
        () => Status::Ok,
    }
}

/// A tool that is declared to return a list often puts its error in one.
fn of_only_item(request: Request, item: &Value) -> Status {
    let lists_errors = words(request.name)
        .iter()
        .any(|word| among(&singular(word), "error failure log event exception"));
    let is_bare = |message| {
        json::members(item).count() == 1 || cause::of(message, request) == Cause::Exception
    };
    let is_error = !lists_errors && json::filled(&item["error"]).is_some_and(is_bare);
    if is_error { Status::UnflaggedError } else { Status::Ok }
}

/// The first member that is set, of those with one of `names` in any case style.
fn field<'a>(body: &'a Value, names: &str) -> &'a Value {
    let mut found = json::members(body).filter(|(key, _)| among(&words(key).concat(), names));
    found.find(|(_, value)| !value.is_null()).map_or(&Value::Null, |(_, value)| value)
}

fn has_status(body: &Value, statuses: &str) -> bool {
    field(body, "status").as_str().is_some_and(|own| among(&own.to_lowercase(), statuses))
}

fn has_failed(body: &Value) -> bool {
    field(body, "success ok succeeded") == false
        || field(body, "error") == true
        || has_status(body, "error failed failure fail")
        || field(body, "status statuscode httpstatus")
            .as_u64()
            .is_some_and(|code| (400..600).contains(&code))
}

fn error_message(body: &Value) -> Option<String> {
    let message_in = |names| {
        let value = field(body, names);
        let value = json::items(value).first().unwrap_or(value);
        let texts = [value, &value["message"], &value["detail"], &value["code"]];
        let text = texts.into_iter().find_map(json::filled)?;
        (!among(&text.to_lowercase(), "none null ok success false 0")).then(|| text.to_owned())
    };
    // A list of errors beside data is a partial success.
    let lacks_data = || {
        body.get("data").is_some_and(Value::is_null)
            && json::members(body)
                .all(|(key, value)| key == "errors" || !value.is_object() && !value.is_array())
    };
    message_in("error err errormessage errormsg exception")
        .or_else(|| message_in("errors").filter(|_| has_failed(body) || lacks_data()))
        .or_else(|| message_in("message msg reason detail details").filter(|_| has_failed(body)))
}

/// Whether `body` is the record of a thing that failed, such as a job, and not the call's own error.
fn is_record(request: Request, body: &Value, cause: Cause) -> bool {
    let subject: Vec<_> = words(request.name).iter().map(|word| singular(word)).collect();
    let identifies = |(key, value): &(&String, &Value)| {
        let (key, text) = (words(key), value.as_str().unwrap_or_default());
        let is_subject =
            |last: &String| subject.contains(last) && !among(last, errors::ERROR_FIELDS);
        key.last().is_some_and(|last| among(last, errors::IDENTITY_FIELDS) || is_subject(last))
            && !any_among(&key, "request trace correlation error status")
            && (value.is_string() || value.is_u64())
            && text != request.name
            && !any_among(&words(text), "error exception fault")
    };
    let Some((key, value)) = json::members(body).find(identifies) else { return false };
    // An error may repeat what it was asked for.
    let is_echo = json::members(request.arguments).any(|(_, sent)| sent == value);
    let is_full =
        json::members(body).count() > 3 && words(key).last().is_some_and(|last| last == "id");
    match (has_status(body, "failed failure"), is_echo) {
        _ if cause == Cause::Exception => false,
        _ if cause.is_backend() => is_full && body["success"] != false,
        (true, false) => true,
        _ if cause == Cause::NotFound => false,
        (true, true) => is_full || cause == Cause::Other,
        (false, _) => {
            is_full
                || !is_echo && cause == Cause::Other && field(body, "success ok succeeded") == false
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::answer;
    use super::Status;

    #[test]
    fn an_error_is_seen_whatever_stands_beside_it() {
        for body in [
            r#"{"error": "The index is closed", "results": [], "count": 0, "query": "a"}"#,
            r#"{"status": "error", "reason": "cannot do that", "hint": "a", "request_id": 3}"#,
            r#"{"success": false, "data": null, "message": "No.", "elapsed": 1}"#,
            r#"{"id": "test", "kind": "job", "found": 0, "error": {"message": "Job not found"}}"#,
            r#"{"result": {"statusCode": 500, "message": "Internal"}}"#,
            r#"{"job": "test", "success": false, "message": "It broke."}"#,
            r#"{"name": "TimeoutError", "status": "failed", "message": "It broke."}"#,
            r#"{"status": "failed", "error": "'NoneType' object has no attribute 'get'", "id": "a1"}"#,
            r#"{"status": "failed", "error": "Connection refused", "name": "shop"}"#,
            r#"{"success": false, "error": "Something went wrong", "title": "Oops"}"#,
            "Error: 1.5 is not an integer",
            r#"relation "jobs" does not exist"#,
            r#"{"data": null, "errors": [{"message": "Bad field"}]}"#,
        ] {
            assert_eq!(answer("get_job", body).status, Status::UnflaggedError, "{body}");
        }
    }

    #[test]
    fn an_error_is_seen_in_any_language_and_in_a_list() {
        for text in [
            "Erro: Loja não autorizada.",
            "❌ Verbindungsfehler: Dienst nicht erreichbar",
            "Erreur de lecture : fichier absent",
            "Error al leer el pedido",
            "Ошибка: нет доступа",
            "错误：无法连接到服务",
            "查询订单失败: timeout",
            "エラーが発生しました: 接続できません",
            "조회 오류: 인증 필요",
            r#"[{"error": "The index is closed"}]"#,
        ] {
            assert_eq!(answer("get_job", text).status, Status::UnflaggedError, "{text}");
        }
    }

    #[test]
    fn a_call_for_credentials_is_no_result() {
        for text in [
            "Not authenticated. Call log_in first.",
            "The shop did not answer in time (<urlopen error [Errno -3] No name server>).",
            "dial tcp db.invalid:5432: i/o timeout",
            "SHOP_TOKEN environment variable is not set",
            "Could not list jobs. Could not connect to the editor.",
        ] {
            assert_eq!(answer("get_job", text).status, Status::Declined, "{text}");
            assert_eq!(answer("get_status", text).status, Status::Ok, "{text}");
        }
        let unchecked = r#"{"success": false, "error": "connect ECONNREFUSED"}"#;
        assert_eq!(answer("check_invoice", unchecked).status, Status::Declined);
    }

    #[test]
    fn a_call_for_other_arguments_is_no_result() {
        for text in [
            "Provide both dates.",
            "Run `depot init` first to set your name.",
            "routecli is not available. See the manual.",
            "Please specify a depot.",
            "Could not plan a route through 3 stops.",
            "Either `van` or `route` is required.",
        ] {
            assert_eq!(answer("get_route", text).status, Status::Declined, "{text}");
        }
        let outage = r#"{"error": "upstream", "message": "getaddrinfo EAI_AGAIN depot.invalid"}"#;
        assert_eq!(answer("validate_route", outage).status, Status::Declined);
        for text in ["A permit is required for vans over 3 t.", "Cannot\nCould\nShould"] {
            assert_eq!(answer("get_rule", text).status, Status::Ok, "{text}");
        }
    }

    #[test]
    fn data_about_an_error_is_no_error() {
        for (name, body) in [
            ("get_job", r#"{"id": 7, "status": "failed", "error": "disk full", "took": 3}"#),
            ("get_job", r#"{"name": "nightly", "status": "failed", "error": "a.txt not found"}"#),
            ("get_job", r#"{"name": "test", "status": "failed", "error": "Step 3 timed out"}"#),
            ("get_job", r#"{"job": "nightly", "success": false, "message": "2 tests failed"}"#),
            (
                "get_mail",
                r#"{"message_id": "m1", "to": "ann", "error": "mailbox full", "sent": 1}"#,
            ),
            ("get_code", "Código de error: E12 significa puerta abierta"),
            ("get_fit", "Mean squared error: 0.03"),
            ("get_ticket", "Ticket 4: name resolution is slow"),
            ("get_job", "没有发现错误。"),
            ("get_job", "失败：0，成功：12"),
            ("get_job", "Letzter Fehler: gestern"),
            ("get_job", "- Printer: not connected"),
            ("list_errors", r#"[{"error": "disk full"}]"#),
            ("list_jobs", r#"[{"id": 7, "error": "disk full"}]"#),
            ("get_job", r#"{"rows": [1], "error": null, "errors": []}"#),
            ("get_job", r#"{"error": 0.03, "mean": 4}"#),
            ("parse_query", r#"{"valid": false, "error": "Unexpected token"}"#),
            ("lint_file", r#"{"errors": [{"message": "Unused name"}], "ok": false}"#),
        ] {
            assert_eq!(answer(name, body).status, Status::Ok, "{body}");
        }
    }
}
