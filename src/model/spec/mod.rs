//! What each revision requires of a result or a listed entry, and which clients insist on it.

mod table;
mod walk;

use rmcp::model as rust;
use serde::Deserialize;
use serde_json::Value;

use self::table::Shape;
use crate::model::catalog::List;
use crate::model::compat::{self, Impact, Program};
use crate::model::revision::MODERN;

/// How a field is wrong, as far as clients differ over it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sort {
    Wrong,
    /// An optional field is null.
    Null,
    /// The Python SDK converts it, or does not check it.
    Loose,
    /// A whole number has a fraction.
    Fractional,
    /// An array stands for a capability's settings, which version 1 of the TypeScript SDK allows.
    ArrayOfSettings,
    /// A type of content that the revision in use does not have yet.
    TooNew,
}

/// What a client loses if it refuses a flaw.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RequestKind {
    Initialize,
    Discover,
    ToolPage,
    Tool,
    Call,
    /// A page or an entry of prompts or resources.
    OtherList,
    Templates,
    /// Any other request.
    Other,
}

impl RequestKind {
    fn of(method: &str) -> Self {
        match method {
            "initialize" => Self::Initialize,
            "server/discover" => Self::Discover,
            "tools/list" => Self::ToolPage,
            "tools/call" => Self::Call,
            "prompts/list" | "resources/list" => Self::OtherList,
            "resources/templates/list" => Self::Templates,
            _ => Self::Other,
        }
    }
}

/// One field that is not as the protocol says.
#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    pub method: &'static str,
    pub request: RequestKind,
    pub pointer: String,
    /// The same for every item of a list, such as `content[].text`.
    pub path: String,
    pub sort: Sort,
    pub is_missing: bool,
    /// It is `[]` where an object belongs.
    pub is_empty_array: bool,
    complaint: String,
    /// Only revision 2026-07-28 has the field.
    is_modern: bool,
    /// rmcp's own parser refuses what holds the field.
    fails_in_rust: bool,
}

/// The flaws of a result of `method` under `revision`. A list's entries are not looked at.
pub fn of_result(method: &'static str, result: &Value, revision: &str) -> Vec<Violation> {
    let is_modern = revision == MODERN;
    let is_finished = !is_modern || result["resultType"] != "input_required";
    let own = if is_finished { table::result(method, is_modern) } else { table::EMPTY };
    let mut shapes = vec![(own, false)];
    if is_modern && result.is_object() {
        shapes.push((table::TYPED, true));
        if is_finished && ["/list", "/read", "/discover"].iter().any(|end| method.ends_with(end)) {
            shapes.push((table::CACHED, true));
        }
    }
    let subject = Subject { method, request: RequestKind::of(method), value: result, revision };
    shapes.into_iter().flat_map(|(shape, is_modern)| subject.flaws(shape, is_modern)).collect()
}

/// The flaws of one entry of a list.
pub fn of_entry(list: List, entry: &Value) -> Vec<Violation> {
    let request =
        if list == List::Tools { RequestKind::Tool } else { RequestKind::of(list.method()) };
    let subject = Subject { method: list.method(), request, value: entry, revision: MODERN };
    subject.flaws(table::entry(list), false)
}

struct Subject<'a> {
    method: &'static str,
    request: RequestKind,
    value: &'a Value,
    revision: &'a str,
}

impl Subject<'_> {
    fn flaws(&self, shape: Shape, is_modern: bool) -> Vec<Violation> {
        let found = walk::mismatches(self.value, shape, self.revision);
        let fails_in_rust = !found.is_empty() && self.fails_in_rust();
        let flaw = |own: walk::Mismatch| Violation {
            method: self.method,
            request: self.request,
            pointer: own.pointer,
            path: own.path,
            sort: own.sort,
            is_missing: own.is_missing,
            is_empty_array: own.is_empty_array,
            complaint: own.complaint,
            is_modern,
            fails_in_rust,
        };
        found.into_iter().map(flaw).collect()
    }

    fn fails_in_rust(&self) -> bool {
        fn fails<'a, T: Deserialize<'a>>(value: &'a Value) -> bool {
            T::deserialize(value).is_err()
        }
        let value = self.value;
        let is_page = List::ALL.iter().any(|list| value.get(list.key()).is_some());
        match self.method {
            "initialize" => fails::<rust::InitializeResult>(value),
            "server/discover" => fails::<rust::DiscoverResult>(value),
            "tools/list" if is_page => fails::<rust::ListToolsResult>(value),
            "tools/list" => fails::<rust::Tool>(value),
            "tools/call" => fails::<rust::CallToolResult>(value),
            "prompts/list" if is_page => fails::<rust::ListPromptsResult>(value),
            "prompts/list" => fails::<rust::Prompt>(value),
            "prompts/get" => fails::<rust::GetPromptResult>(value),
            "resources/list" if is_page => fails::<rust::ListResourcesResult>(value),
            "resources/list" => fails::<rust::Resource>(value),
            "resources/templates/list" if is_page => {
                fails::<rust::ListResourceTemplatesResult>(value)
            }
            "resources/templates/list" => fails::<rust::ResourceTemplate>(value),
            "resources/read" => fails::<rust::ReadResourceResult>(value),
            "completion/complete" => fails::<rust::CompleteResult>(value),
            _ => false,
        }
    }
}

impl Violation {
    /// The field, what is wrong with it and what would be right, in the same words on every run.
    pub fn statement(&self) -> String {
        if self.path.is_empty() {
            format!("the whole {}", self.complaint)
        } else {
            format!("`{}` {}", self.path, self.complaint)
        }
    }

    /// A fix that is more to the point than the rule's own.
    pub fn fix(&self) -> Option<&'static str> {
        match self.sort {
            _ if self.is_empty_array => Some(
                "Send `{}`. PHP writes an empty array as `[]`; use `new \\stdClass()` or `(object) []`.",
            ),
            Sort::Null => Some(
                "Leave out the fields that have no value: `exclude_none=True` in Pydantic, `omitempty` in Go, `skip_serializing_if` in Serde.",
            ),
            _ => None,
        }
    }

    /// What it does to each client. Over HTTP, Codex speaks only the older era.
    pub fn impacts(&self, is_over_http: bool) -> Vec<Impact> {
        compat::tested_impacts(self.fault(), |program| self.is_refused_by(program, is_over_http))
    }

    /// The row of tested.toml that says what each program loses if it refuses this.
    fn fault(&self) -> &'static str {
        // The Python SDK takes null for every optional field but this.
        let is_null = self.sort == Sort::Null && self.path != "isError";
        match (self.request, is_null) {
            (RequestKind::Initialize | RequestKind::Discover, false) => "handshake-mistyped",
            (RequestKind::Initialize | RequestKind::Discover, true) => "handshake-null",
            (RequestKind::ToolPage, true) if self.path != "nextCursor" => "tool-page-null",
            (RequestKind::ToolPage, false) => "tool-page-mistyped",
            (RequestKind::Tool, false) => "mistyped-field",
            (RequestKind::Tool | RequestKind::ToolPage, true) => "tool-null",
            (RequestKind::Call, false) => "call-mistyped",
            (RequestKind::Call, true) => "call-null",
            (RequestKind::OtherList, false) => "list-mistyped",
            (RequestKind::OtherList, true) => "list-null",
            (RequestKind::Templates | RequestKind::Other, false) => "other-mistyped",
            (RequestKind::Templates | RequestKind::Other, true) => "other-null",
        }
    }

    fn is_refused_by(&self, program: Program, is_over_http: bool) -> bool {
        let is_modern = self.is_modern || self.request == RequestKind::Discover;
        let lacks_content = self.is_missing && self.path == "content";
        let fails_in_zod = !lacks_content && (self.sort != Sort::Fractional || self.is_modern);
        match program {
            _ if self.sort == Sort::TooNew => false,
            Program::Rust => self.fails_in_rust,
            Program::Codex if is_modern && is_over_http => false,
            Program::Codex => self.fails_in_rust || self.sort == Sort::Fractional,
            Program::Typescript1 | Program::GeminiCli => {
                fails_in_zod && !is_modern && self.sort != Sort::ArrayOfSettings
            }
            Program::Typescript2 => fails_in_zod,
            Program::ClaudeCode => fails_in_zod && !(self.is_modern && self.is_missing),
            Program::Python if self.path == "resultType" => self.is_missing,
            Program::Python if self.is_modern && self.is_missing => self.method != "resources/read",
            Program::Python => self.sort != Sort::Loose,
        }
    }
}
