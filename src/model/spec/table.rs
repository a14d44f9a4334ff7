//! The fields of each result and of each listed entry. tests/oracle holds them to the real clients.

use self::Shape::{
    Base64, Block, Choice, Contents, Count, Date, Flag, Fraction, Items, Map, Object, Record,
    Settings, Text, Whole,
};
use crate::model::catalog::List;

#[derive(Clone, Copy)]
pub enum Shape {
    Text,
    Flag,
    Whole,
    /// A whole number that is not negative.
    Count,
    /// A number from 0 to 1.
    Fraction,
    Date,
    Base64,
    Choice(&'static [&'static str]),
    /// An object with any members.
    Object,
    /// The same, as the settings of a capability.
    Settings,
    Map(&'static Shape),
    Items(&'static Shape),
    Record(&'static [&'static [Field]]),
    /// A content block, whose fields depend on its `type`.
    Block,
    /// A resource's text or bytes.
    Contents,
}

pub struct Field {
    pub name: &'static str,
    pub shape: Shape,
    pub is_required: bool,
}

const fn must(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, is_required: true }
}

const fn may(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, is_required: false }
}

const ROLE: Shape = Choice(&["user", "assistant"]);
const META: &[Field] = &[may("_meta", Object)];
const MIME_TYPE: &[Field] = &[may("mimeType", Text)];
const NAME: &[Field] = &[must("name", Text)];
const WORDS: &[Field] = &[may("title", Text), may("description", Text)];

const ICON: Shape = Record(&[
    MIME_TYPE,
    &[must("src", Text), may("sizes", Items(&Text)), may("theme", Choice(&["light", "dark"]))],
]);
const ICONS: &[Field] = &[may("icons", Items(&ICON))];

const AUDIENCE: Shape = Record(&[&[
    may("audience", Items(&ROLE)),
    may("priority", Fraction),
    may("lastModified", Date),
]]);
const ANNOTATED: &[Field] = &[may("annotations", AUDIENCE), may("_meta", Object)];

const HINTS: Shape = Record(&[&[
    may("title", Text),
    may("readOnlyHint", Flag),
    may("destructiveHint", Flag),
    may("idempotentHint", Flag),
    may("openWorldHint", Flag),
]]);
const EXECUTION: Shape =
    Record(&[&[may("taskSupport", Choice(&["forbidden", "optional", "required"]))]]);
/// `name` and `inputSchema` have rules of their own.
const TOOL: Shape = Record(&[
    WORDS,
    ICONS,
    META,
    &[may("outputSchema", Object), may("annotations", HINTS), may("execution", EXECUTION)],
]);

const ARGUMENT: Shape = Record(&[NAME, WORDS, &[may("required", Flag)]]);
const PROMPT: Shape = Record(&[NAME, WORDS, ICONS, META, &[may("arguments", Items(&ARGUMENT))]]);
const RESOURCE: Shape =
    Record(&[NAME, WORDS, ICONS, MIME_TYPE, ANNOTATED, &[must("uri", Text), may("size", Whole)]]);
const TEMPLATE: Shape =
    Record(&[NAME, WORDS, ICONS, MIME_TYPE, ANNOTATED, &[must("uriTemplate", Text)]]);

pub fn entry(list: List) -> Shape {
    match list {
        List::Tools => TOOL,
        List::Prompts => PROMPT,
        List::Resources => RESOURCE,
        List::Templates => TEMPLATE,
    }
}

const MEDIA: Shape = Record(&[ANNOTATED, &[must("data", Base64), must("mimeType", Text)]]);
/// Each type of content block, its fields, and the first revision that has it.
pub const BLOCKS: [(&str, Shape, &str); 5] = [
    ("text", Record(&[ANNOTATED, &[must("text", Text)]]), ""),
    ("image", MEDIA, ""),
    ("audio", MEDIA, "2025-03-26"),
    ("resource_link", RESOURCE, "2025-06-18"),
    ("resource", Record(&[ANNOTATED, &[must("resource", Contents)]]), ""),
];
pub const ANY_BLOCK: Shape =
    Record(&[&[must("type", Choice(&["text", "image", "audio", "resource_link", "resource"]))]]);

const LOCATED: &[Field] = &[must("uri", Text), may("mimeType", Text), may("_meta", Object)];
pub const TEXT_CONTENTS: Shape = Record(&[LOCATED, &[must("text", Text)]]);
pub const BLOB_CONTENTS: Shape = Record(&[LOCATED, &[must("blob", Base64)]]);

const SERVER_INFO: Shape =
    Record(&[NAME, WORDS, ICONS, &[must("version", Text), may("websiteUrl", Text)]]);
const CHANGING: &[Field] = &[may("listChanged", Flag)];
const TASK_REQUESTS: Shape = Record(&[&[may("tools", Record(&[&[may("call", Settings)]]))]]);
const TASKS: Shape =
    Record(&[&[may("list", Settings), may("cancel", Settings), may("requests", TASK_REQUESTS)]]);
const CAPABILITIES: Shape = Record(&[&[
    may("tools", Record(&[CHANGING])),
    may("prompts", Record(&[CHANGING])),
    may("resources", Record(&[CHANGING, &[may("subscribe", Flag)]])),
    may("logging", Settings),
    may("completions", Settings),
    may("tasks", TASKS),
    may("experimental", Map(&Settings)),
    may("extensions", Map(&Settings)),
]]);
const GREETING: &[Field] = &[must("capabilities", CAPABILITIES), may("instructions", Text)];

const INITIALIZE: Shape =
    Record(&[GREETING, META, &[must("protocolVersion", Text), must("serverInfo", SERVER_INFO)]]);
const SIGNED: Shape = Record(&[&[may("io.modelcontextprotocol/serverInfo", SERVER_INFO)]]);
const DISCOVER: Shape =
    Record(&[GREETING, &[must("supportedVersions", Items(&Text)), may("_meta", SIGNED)]]);
/// Its entries are checked as part of the listing.
const PAGE: Shape = Record(&[META, &[may("nextCursor", Text)]]);
const OUTCOME: &[Field] = &[must("content", Items(&Block)), may("isError", Flag)];
const CALL: Shape = Record(&[META, OUTCOME]);
const OLDER_CALL: Shape = Record(&[META, OUTCOME, &[may("structuredContent", Object)]]);
const MESSAGE: Shape = Record(&[&[must("role", ROLE), must("content", Block)]]);
const MESSAGES: Shape =
    Record(&[META, &[may("description", Text), must("messages", Items(&MESSAGE))]]);
const READ: Shape = Record(&[META, &[must("contents", Items(&Contents))]]);
const VALUES: Shape =
    Record(&[&[must("values", Items(&Text)), may("total", Whole), may("hasMore", Flag)]]);
const COMPLETION: Shape = Record(&[META, &[must("completion", VALUES)]]);
pub const EMPTY: Shape = Record(&[META]);

/// The fields of a finished result of `method`, less those that 2026-07-28 adds to all.
pub fn result(method: &str, is_modern: bool) -> Shape {
    match method {
        "initialize" => INITIALIZE,
        "server/discover" => DISCOVER,
        "tools/call" if is_modern => CALL,
        "tools/call" => OLDER_CALL,
        "prompts/get" => MESSAGES,
        "resources/read" => READ,
        "completion/complete" => COMPLETION,
        _ if method.ends_with("/list") => PAGE,
        _ => EMPTY,
    }
}

/// What 2026-07-28 adds. An extension's result types are only for clients that declare it.
pub const TYPED: Shape = Record(&[&[must("resultType", Choice(&["complete", "input_required"]))]]);
pub const CACHED: Shape =
    Record(&[&[must("ttlMs", Count), must("cacheScope", Choice(&["public", "private"]))]]);
