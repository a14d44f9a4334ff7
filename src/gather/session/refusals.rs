//! Sends the requests that a server of 2026-07-28 must refuse.

use serde_json::json;

use super::{META, Session};
use crate::model::evidence::{BadRequest, Transport};
use crate::model::revision::MODERN;

const METHOD: &str = "server/discover";
const NO_SUCH_REVISION: &str = "2099-01-01";

/// A request that is wrong in one way.
struct Request {
    what: &'static str,
    revision: &'static str,
    revision_header: &'static str,
    method_header: Option<&'static str>,
    codes: &'static [i64],
}

const SOUND: Request = Request {
    what: "",
    revision: MODERN,
    revision_header: MODERN,
    method_header: Some(METHOD),
    codes: &[-32020],
};

const REQUESTS: [Request; 4] = [
    Request {
        what: "A request for an unknown revision",
        revision: NO_SUCH_REVISION,
        revision_header: NO_SUCH_REVISION,
        codes: &[-32022],
        ..SOUND
    },
    Request {
        what: "A request whose `Mcp-Method` differs from its body",
        method_header: Some("tools/list"),
        ..SOUND
    },
    Request { what: "A request without `Mcp-Method`", method_header: None, ..SOUND },
    Request {
        what: "A request whose `MCP-Protocol-Version` differs from its body",
        revision: NO_SUCH_REVISION,
        // The unknown revision in the body is as good a reason as the mismatch.
        codes: &[-32020, -32022],
        ..SOUND
    },
];

impl Session {
    /// Sends each bad request, and gives what came of it.
    pub async fn send_bad_requests(&mut self) -> Vec<BadRequest> {
        let mut sent = Vec::new();
        let applies = self.is_modern() && self.transport() == Transport::Http;
        for own in REQUESTS.iter().filter(|_| applies) {
            let mut params = json!({});
            self.stamp(&mut params);
            params["_meta"][format!("{META}protocolVersion")] = own.revision.into();
            let mut headers = vec![("MCP-Protocol-Version".into(), own.revision_header.into())];
            headers.extend(own.method_header.map(|method| ("Mcp-Method".into(), method.into())));
            let id = self.send_as_is(METHOD, params, headers);
            let failure = self.await_reply(id).await.err();
            sent.push(BadRequest { what: own.what, codes: own.codes, failure });
        }
        sent
    }
}
