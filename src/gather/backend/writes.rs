//! Which requests `mcpcheck record` holds back.
//!
//! A tool may write only after a real reply, which its try in the sandbox could not show. This test is stricter
//! than the one for a finding: a read that is held back costs a recording, and a write that is sent costs data.

use super::{Request, header};
use crate::classify::verbs;
use crate::gather::probes::statements;
use crate::util::json;
use crate::util::text::{among, any_among, words};

/// The last step of a path that opens or ends the client's own session.
const SIGNING: &str = "login signin logout signout session token";
const OF_SIGNING_IN: &str = "oauth oauth2 auth";

pub fn is_a_write(request: &Request) -> bool {
    let meant = header(&request.headers, "x-http-method-override").unwrap_or(&request.method);
    let last = request.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let signs = among(&words(last).concat(), SIGNING);
    let changes = |name: &str| words(name).iter().any(|word| verbs::is_change(word));
    match meant.to_uppercase().as_str() {
        "GET" | "HEAD" | "OPTIONS" => request.method != "POST" && meant != request.method,
        "POST" => {
            let body =
                request.json().unwrap_or_else(|| String::from_utf8_lossy(&request.body).into());
            let signs = signs || any_among(&words(request.path()), OF_SIGNING_IN);
            !signs && changes(last)
                || body["method"]
                    .as_str()
                    .is_some_and(|name| changes(name) && !name.contains("login"))
                || json::string_values(&body).iter().any(|text| statements::is_a_write(text))
        }
        "PUT" => !among(&words(last).concat(), "login signin"),
        "DELETE" => !among(&words(last).concat(), "session logout signout"),
        method => !among(method, "PROPFIND REPORT SEARCH QUERY"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn writes(line: &str) -> bool {
        let mut parts = line.splitn(3, ' ').map(String::from);
        let mut next = || parts.next().unwrap_or_default();
        is_a_write(&Request {
            method: next(),
            target: next(),
            body: next().into(),
            ..Request::default()
        })
    }

    #[test]
    fn a_write_shows_in_its_method_its_path_or_its_body() {
        for line in [
            "DELETE /orders/42",
            "PUT /users/42/auth",
            "POST /messages/send",
            "POST /items/7/cancel",
            "POST /api/chat.delete",
            r#"POST /graphql {"query": "mutation { deleteItem }"}"#,
            r#"POST /rpc {"jsonrpc": "2.0", "method": "host.delete"}"#,
            "POST /sql DELETE FROM orders",
        ] {
            assert!(writes(line), "{line}");
        }
        for line in [
            "GET /orders/delete",
            "POST /orders/search",
            "POST /v1/databases/7/query",
            "POST /oauth/token",
            "POST /auth/refresh",
            "PUT /login",
            "DELETE /api/session",
            r#"POST /graphql {"query": "{ items { id } }"}"#,
            r#"POST /rpc {"jsonrpc": "2.0", "method": "host.get"}"#,
        ] {
            assert!(!writes(line), "{line}");
        }
    }

    #[test]
    fn an_override_names_the_method() {
        let with = |method: &str, meant: &str| {
            let headers = vec![("x-http-method-override".into(), meant.into())];
            is_a_write(&Request { method: method.into(), headers, ..Request::default() })
        };
        assert!(with("GET", "DELETE") && with("DELETE", "GET") && !with("POST", "GET"));
    }
}
