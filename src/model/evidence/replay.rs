//! The same calls, made of the base and of the head in fresh sandboxes.

use serde_json::Value;

use super::{Call, Link};

/// One call of the script that both sides are given.
#[derive(Clone, Debug)]
pub struct ScriptedCall {
    pub tool: String,
    pub arguments: Value,
    /// Here `from` is the index of an earlier call of the script.
    pub links: Vec<Link>,
    /// What the stand-in answers to each request in turn.
    pub replies: Vec<Value>,
    /// The one argument in which it differs from an earlier call, and that call's index.
    pub varies: Option<(String, usize)>,
    /// Whether it has text where the schema asks for another type, as some clients send.
    pub is_loose: bool,
}

/// What came of each call of the script. `None` for one that could not be made.
pub type Replay = Vec<Option<Call>>;

/// A side is run a second time if the first runs differ. That shows what varies by itself.
#[derive(Clone, Debug, Default)]
pub struct Replays {
    pub script: Vec<ScriptedCall>,
    pub base: Vec<Replay>,
    pub head: Vec<Replay>,
    /// What git shows of the change. A reviewer sees it anyway, so its words are not private.
    pub patch: String,
}
