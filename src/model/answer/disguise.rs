//! Telling an error that is not flagged as one from data about something else's error.

use serde_json::Value;

use super::{Verdict, languages, signs};
use crate::util::json;
use crate::util::text::{among, regex, words};

/// What an unflagged result of calling `name` with `arguments` says of the call, and the first
/// edition of the checks that read it so.
pub fn read(name: &str, arguments: &Value, text: &str, data: Option<&Value>) -> (Verdict, u32) {
    let is_error = match data {
        Some(body) => is_error_body(name, body),
        None => opens_with_error(text) && may_be_error(name, arguments, text),
    };
    // An empty object is there only because the output schema asks for one.
    let data = data.filter(|data| data.as_object().is_none_or(|members| !members.is_empty()));
    let is_other_error = || match data {
        Some(body) => is_list_of_an_error(name, body),
        None => {
            (opens_with_error(text) || languages::opens_with_error(text))
                && may_be_error(name, arguments, text)
        }
    };
    match () {
        () if is_error => (Verdict::Disguised, 1),
        () if says_absent(arguments, text) => (Verdict::Absent, 1),
        () if is_other_error() => (Verdict::Disguised, 3),
        () if data.map_or_else(|| asks_for_setup(name, text), could_not_check) => {
            (Verdict::Absent, 3)
        }
        () if data.map_or_else(|| declines(name, text), reports_an_outage) => (Verdict::Absent, 4),
        () => (Verdict::Worked, 1),
    }
}

/// A tool that is declared to return a list often puts its error in one.
fn is_list_of_an_error(name: &str, body: &Value) -> bool {
    let lists_errors = words(name)
        .iter()
        .any(|word| among(word.trim_end_matches('s'), "error failure log event exception"));
    let [only] = json::items(body.get("result").unwrap_or(body)) else { return false };
    let Some(message) = json::filled(&only["error"]) else { return false };
    !lists_errors
        && (json::members(only).count() == 1 || signs::is_exception(message, &Value::Null))
}

/// Whether a tool that gives verdicts had no backend to ask.
fn could_not_check(body: &Value) -> bool {
    body["success"] == false && body["error"].as_str().is_some_and(signs::is_unavailable)
}

/// Whether it is the tool's job to say that something does not work.
fn is_reporter(name: &str) -> bool {
    const REPORTERS: &str = "status state health healthcheck check whoami ping info config \
        configuration connection auth diagnose doctor test verify validate echo log logs";
    words(name).iter().any(|word| among(word, REPORTERS))
}

/// Whether all that it holds is an error about a backend, and no verdict.
fn reports_an_outage(body: &Value) -> bool {
    let is_about_the_error = |(key, _): (&String, &Value)| {
        words(key).last().is_some_and(|last| among(last, "error message code detail hint type"))
    };
    !body["error"].is_null()
        && json::members(body).all(is_about_the_error)
        && signs::is_unavailable(&body.to_string())
}

/// Whether one short line says that it could not do the job, or asks for something first.
fn declines(name: &str, text: &str) -> bool {
    const CANNOT: &str = r"(sorry\W+)?(i )?(could ?n[o']t|cannot|can't) \w";
    const ASKS: &str = r"(please|you (must|need to)|must) (provide|specify|supply|give|pass|set)\b|(provide|specify) (an?|both|either|at least|exactly|one)\b";
    const UNREADY: &str = r"(run|call|use) \S+( \S+)? first\b|\S+( \w+)? (is )?not (available|installed|enabled|running)\b";
    const NEEDS: &str =
        r"((an?|either|at least one of) )?\S+( (or|and) \S+)? (is|are) required\W*$";
    text.len() < 300
        && !is_reporter(name)
        && !text.trim().contains('\n')
        && regex!(r"(?i)^\W{0,6}({CANNOT}|{ASKS}|{UNREADY}|{NEEDS})", CANNOT, ASKS, UNREADY, NEEDS)
            .is_match(text)
}

/// Whether a few words say only that credentials or a backend are missing.
fn asks_for_setup(name: &str, text: &str) -> bool {
    const NOT_YET: &str =
        r"\bnot (yet )?(authenticated|authori[sz]ed|logged in|signed in|connected|configured)\b";
    const NO_KEY: &str =
        r"\bno (\w+ )?(api key|credentials|token) (is |was |were )?(found|set|configured|provided)";
    const NO_VARIABLE: &str =
        r"[A-Z0-9]_[A-Z0-9_]+`? (environment variable )?(is )?(not set|missing|required)";
    const NO_CONNECTION: &str =
        r"\b(could ?n[o']t|cannot|can't) (connect|reach)\b|\bconnection refused";
    const SIGN_IN: &str = r"\bauthentication (is )?required|^\W*(401 )?unauthori[sz]ed|\bplease (log ?in|sign in|authenticate)";
    let lacks = regex!(
        r"(?i){NOT_YET}|{NO_KEY}|{NO_VARIABLE}|{NO_CONNECTION}|{SIGN_IN}",
        NOT_YET,
        NO_KEY,
        NO_VARIABLE,
        NO_CONNECTION,
        SIGN_IN
    );
    let is_network_error = regex!(r"\[Errno (-\d|111)\]|\bE(CONNREFUSED|NOTFOUND|AI_AGAIN)\b");
    let opening = text.trim().lines().next().unwrap_or_default();
    text.len() < 600
        && !is_reporter(name)
        && (is_network_error.is_match(opening)
            || lacks
                .find(opening)
                // Further on, or after a bullet, it is about one of the things that were asked for.
                .is_some_and(|found| found.start() < 40 && super::item_of(opening).is_none()))
}

fn is_error_body(name: &str, body: &Value) -> bool {
    // SDKs wrap what a tool returns in an object of one field.
    if let [(key, inner)] = json::members(body).collect::<Vec<_>>()[..]
        && among(key, "result response data")
    {
        return is_error_body(name, inner);
    }
    let field = |names: &str| {
        let mut found = json::members(body).filter(|(key, _)| among(&words(key).concat(), names));
        found.find(|(_, value)| !value.is_null()).map_or(&Value::Null, |(_, value)| value)
    };
    let message_of = |value: &Value| {
        let value = json::items(value).first().unwrap_or(value);
        let text = [value, &value["message"], &value["detail"], &value["code"]]
            .into_iter()
            .find_map(json::filled);
        text.filter(|text| !among(&text.to_lowercase(), "none null ok success false 0"))
            .map(str::to_owned)
    };
    let error = message_of(field("error err errormessage errormsg exception"));
    let status = field("status statuscode httpstatus");
    let has_failed = field("success ok succeeded") == false
        || field("error") == true
        || status
            .as_str()
            .is_some_and(|status| among(&status.to_lowercase(), "error failed failure fail"))
        || status.as_u64().is_some_and(|code| (400..600).contains(&code));
    // A list of errors beside data is a partial success.
    let has_data = json::members(body)
        .any(|(key, value)| key != "errors" && (value.is_object() || value.is_array()));
    let listed = message_of(field("errors")).filter(|_| {
        has_failed || field("data").is_null() && body.get("data").is_some() && !has_data
    });
    let explained =
        || message_of(field("message msg reason detail details")).filter(|_| has_failed);
    let Some(message) = error.or(listed).or_else(explained) else {
        return body["isError"] == true || field("error") == true;
    };
    let fields = json::members(body).count();
    let is_about_the_call =
        signs::is_not_found(&message) || signs::is_exception(&message, &Value::Null);
    // A job's record may hold the job's error, and a check's verdict what it found.
    let is_record = fields > 3
        && json::members(body).any(|(key, _)| {
            words(key).last().is_some_and(|last| last == "id")
                && !among(&words(key).concat(), "requestid traceid correlationid errorid")
        });
    let is_verdict = fields > 1
        && (name == "status"
            || !field("valid isvalid healthy passed connected reachable").is_null()
            || words(name).iter().any(|word| {
                among(word, "validate verify check lint health healthcheck diagnose test ping")
            }));
    field("success ok") != true && !is_verdict && (is_about_the_call || !is_record)
}

fn opens_with_error(text: &str) -> bool {
    const LABELLED: &str = r"(\w+ ){0,2}\w*(error|exception)( -?[0-9]+)?\W{0,2}:\W*\w|error \w+ing\b|an (\w+ )?error (has )?occurred|traceback \(most";
    const FAILED: &str = r"(failed|unable) to \w|(\w+ ){0,2}failed(:| with (status|code|error))";
    const REFUSED: &str = r"(invalid|missing)( required)? (argument|parameter|input|field)s?\b";
    regex!(r"(?i)^\W{0,6}({LABELLED}|{FAILED}|{REFUSED})", LABELLED, FAILED, REFUSED)
        .find(text)
        .is_some_and(|opening| {
            !regex!(r"(?i)\b(no|last|latest|standard|squared|absolute|of|mean)\b")
                .is_match(opening.as_str())
        })
}

/// Whether a text that opens as an error does can be about the call.
fn may_be_error(name: &str, arguments: &Value, text: &str) -> bool {
    // A long log may well open with an error.
    text.len() < 4_000
        // A count of failures, beside one of passes, is a report.
        && !regex!(r"(?i)\bpassed\W+\d|\d passed\b").is_match(text)
        // A tool that is asked for an error may return one.
        && !words(name).last().is_some_and(|last| among(last, "error exception failure"))
        && !signs::sent_texts(arguments).iter().any(|sent| sent.to_lowercase().starts_with("error"))
}

/// Whether one short line says that something which was sent does not exist.
fn says_absent(arguments: &Value, text: &str) -> bool {
    text.len() < 200
        && !text.trim().contains('\n')
        && signs::sent_texts(arguments).iter().any(|sent| text.contains(sent))
        && regex!(r"(?i)not found|does ?n[o']t exist|no such\b").is_match(text)
}

#[cfg(test)]
mod tests {
    use super::super::Verdict;
    use super::super::tests::answer;

    #[test]
    fn an_error_is_seen_whatever_stands_beside_it() {
        for body in [
            r#"{"error": "The index is closed", "results": [], "count": 0, "query": "a"}"#,
            r#"{"status": "error", "reason": "cannot do that", "hint": "a", "request_id": 3}"#,
            r#"{"success": false, "data": null, "message": "No.", "elapsed": 1}"#,
            r#"{"id": "test", "kind": "job", "found": 0, "error": {"message": "Job not found"}}"#,
            r#"{"result": {"statusCode": 500, "message": "Internal"}}"#,
            r#"{"data": null, "errors": [{"message": "Bad field"}]}"#,
        ] {
            assert_eq!(answer("get_job", body).verdict, Verdict::Disguised, "{body}");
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
            assert_eq!(answer("get_job", text).verdict, Verdict::Disguised, "{text}");
        }
    }

    #[test]
    fn a_call_for_credentials_is_no_result() {
        for text in [
            "Not authenticated. Call log_in first.",
            "The shop did not answer in time (<urlopen error [Errno -3] No name server>).",
            "SHOP_TOKEN environment variable is not set",
            "Could not list jobs. Could not connect to the editor.",
        ] {
            assert_eq!(answer("get_job", text).verdict, Verdict::Absent, "{text}");
            assert_eq!(answer("get_status", text).verdict, Verdict::Worked, "{text}");
        }
        let unchecked = r#"{"success": false, "error": "connect ECONNREFUSED"}"#;
        assert_eq!(answer("check_invoice", unchecked).verdict, Verdict::Absent);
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
            assert_eq!(answer("get_route", text).verdict, Verdict::Absent, "{text}");
        }
        let outage = r#"{"error": "upstream", "message": "getaddrinfo EAI_AGAIN depot.invalid"}"#;
        assert_eq!(answer("validate_route", outage).verdict, Verdict::Absent);
        for text in ["A permit is required for vans over 3 t.", "Cannot\nCould\nShould"] {
            assert_eq!(answer("get_rule", text).verdict, Verdict::Worked, "{text}");
        }
    }

    #[test]
    fn data_about_an_error_is_no_error() {
        for (name, body) in [
            ("get_job", r#"{"id": 7, "status": "failed", "error": "disk full", "took": 3}"#),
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
            assert_eq!(answer(name, body).verdict, Verdict::Worked, "{body}");
        }
    }
}
