//! Whether a call in the sandbox changed anything of the user's. The words are in data/sandbox.toml.

use serde_json::Value;

use super::traffic::is_for_metadata;
use crate::model::evidence::{BackendRequest, Call, Effects, FileChange, FileChangeKind};
use crate::util::data::sandbox::*;
use crate::util::json;
use crate::util::text::{among, any_among, words};

/// A change to the world outside the server.
#[derive(Clone, Copy)]
pub enum Write<'a> {
    Request(&'a BackendRequest),
    File(&'a FileChange),
}

/// Whether a folder of this name holds only a program's own files.
pub fn is_own_folder(name: &str) -> bool {
    OWN_FOLDER.is_match(name)
}

/// Whether a file is the server's own log, cache or scratch file, by its name or by what was written to it.
fn is_own_file(file: &FileChange) -> bool {
    let name = file.path.rsplit('/').next().unwrap_or_default();
    // git refreshes its index whenever it reads it.
    let is_named_so = any_among(&words(name), OWN_FILES)
        || name.ends_with("-journal")
        || file.path.ends_with(".git/index");
    let is_a_log = file.added.as_ref().is_some_and(|added| LOG_LINE.is_match(added));
    !DOCUMENT.is_match(name)
        && (is_named_so || is_a_log || file.holds_a_reply && STORE.is_match(name))
}

fn is_in_project(file: &FileChange) -> bool {
    !file.path.starts_with(['/', '~'])
}

/// What shows by itself that a call changed something. A POST does not: searches, GraphQL and RPC use it.
pub fn write_in<'a>(effects: &'a Effects, arguments: &Value) -> Option<Write<'a>> {
    let mut requests = effects.requests.iter().enumerate();
    let request = requests.find(|(at, request)| {
        among(&request.method, "PUT PATCH DELETE")
            && !is_for_metadata(request)
            && !is_housekeeping(request, &effects.requests[..*at])
    });
    let is_named = |file: &FileChange| {
        json::string_values(arguments)
            .iter()
            .any(|value| value.len() > 3 && file.path.contains(value))
    };
    let file = effects.files.iter().find(|file| match file.kind {
        _ if is_own_file(file) => false,
        FileChangeKind::Created => {
            is_in_project(file) && (is_named(file) || DOCUMENT.is_match(&file.path))
        }
        FileChangeKind::Changed => file.added.is_none(),
        FileChangeKind::Removed => true,
    });
    request.map(|(_, request)| Write::Request(request)).or(file.map(Write::File))
}

/// A file that is new or has grown. Once, that may be a store that is set up on first use. Twice, it is a write.
pub fn growth_in(effects: &Effects) -> Option<&FileChange> {
    let has_grown = |file: &&FileChange| {
        file.added.is_some() || file.kind == FileChangeKind::Created && is_in_project(file)
    };
    effects.files.iter().filter(|file| !is_own_file(file)).find(has_grown)
}

/// Whether a request signs the client in, or frees a session or a query that the same call has made.
fn is_housekeeping(request: &BackendRequest, earlier: &[BackendRequest]) -> bool {
    let nouns = |own: &BackendRequest| {
        Vec::from_iter(words(own.path()).into_iter().filter(|word| word.len() > 4))
    };
    let is_of_a_session = any_among(&words(request.path()), SESSIONS);
    let made_it = |post: &BackendRequest| {
        post.method == "POST"
            && (is_of_a_session
                || nouns(request).last().is_some_and(|own| nouns(post).contains(own)))
    };
    request.method == "PUT"
        && is_of_a_session
        && earlier.is_empty()
        && !request.path().contains("session")
        || request.method == "DELETE" && earlier.iter().any(made_it)
}

impl Call {
    /// The files that it changed, but for the server's own.
    pub fn data_files(&self) -> impl Iterator<Item = &FileChange> {
        self.files().filter(|file| !is_own_file(file))
    }

    pub fn write(&self) -> Option<Write<'_>> {
        write_in(self.exchange.effects.as_ref()?, &self.arguments)
    }

    /// Whether it was seen to delete a record or a file.
    pub fn removes(&self) -> bool {
        self.write().is_some_and(|write| match write {
            Write::Request(request) => request.method == "DELETE",
            Write::File(file) => file.kind == FileChangeKind::Removed,
        })
    }

    pub fn growth(&self) -> Option<&FileChange> {
        growth_in(self.exchange.effects.as_ref()?)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_request_that_changes_the_user_s_data_is_a_write() {
        let writes = |lines: &[&str]| {
            let request = |line: &&str| {
                let (method, target) = line.split_once(' ').unwrap();
                BackendRequest {
                    method: method.into(),
                    target: target.into(),
                    ..Default::default()
                }
            };
            write_in(
                &Effects { requests: lines.iter().map(request).collect(), ..Default::default() },
                &json!({}),
            )
            .is_some()
        };
        assert!(writes(&["GET /letters", "DELETE /letters"]));
        assert!(writes(&["PATCH /letters/1"]));
        assert!(writes(&["GET /sessions/1", "DELETE /sessions/1"]));
        assert!(writes(&["POST /search", "DELETE /letters/1"]));
        assert!(!writes(&["POST /search"]));
        assert!(!writes(&["PUT /auth/login", "GET /hosts"]));
        assert!(!writes(&["POST /login", "GET /hosts", "DELETE /api/session"]));
        assert!(!writes(&["POST /v1/queries/start", "DELETE /v1/queries/1"]));
        assert!(!writes(&["POST /logs/_async_search", "DELETE /_async_search/1"]));
    }

    #[test]
    fn a_file_is_a_write_a_growth_or_the_server_s_own() {
        use FileChangeKind::*;
        let cases = [
            ("/tmp/shop/queue.json", Changed, None, false, "write"),
            ("journal.md", Changed, None, true, "write"),
            ("report.json", Created, None, false, "write"),
            ("store.json", Created, None, false, "growth"),
            ("data.db", Changed, Some(""), false, "growth"),
            ("list.txt", Changed, Some("milk"), false, "growth"),
            ("requests.jsonl", Changed, Some("12:00:01 GET /a"), false, "own"),
            ("rates.json", Changed, None, true, "own"),
            ("server.log", Changed, None, false, "own"),
            (".git/index", Changed, None, false, "own"),
        ];
        for (path, kind, added, holds_a_reply, expected) in cases {
            let file = FileChange {
                path: path.into(),
                kind,
                added: added.map(String::from),
                holds_a_reply,
                ..Default::default()
            };
            let effects = Effects { files: vec![file], ..Default::default() };
            let found = write_in(&effects, &json!({"out": "report"}))
                .map(|_| "write")
                .or(growth_in(&effects).map(|_| "growth"));
            assert_eq!(found.unwrap_or("own"), expected, "{path}");
        }
    }
}
