//! What a response means to an agent. `classify::result` works it out, once for each request.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::util::text::{first_group, regex, squeeze};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Status {
    Ok,
    /// A success that only says that what was asked for does not exist.
    NoMatch,
    /// A success that only says that the tool lacks a backend or an argument.
    Declined,
    /// An error without `isError`.
    UnflaggedError,
    /// A result with `isError`, or an error of the protocol.
    Error,
    Crashed,
    Hung,
    /// It asked for input, became a task, was cancelled, or could not be read.
    #[default]
    Unfinished,
}

/// Why a request failed, by the words of its error.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cause {
    /// The server's own code threw, or sent a value that it did not write out.
    Exception,
    RateLimit,
    Auth,
    Network,
    /// A setting or a program is missing.
    Setup,
    NotFound,
    BadArgument,
    Other,
}

impl Cause {
    /// Whether it lies in credentials or a backend, and so is no fault of the server.
    pub fn is_backend(self) -> bool {
        matches!(self, Self::RateLimit | Self::Auth | Self::Network | Self::Setup)
    }
}

/// How much a result held when it came. Images and audio do not count.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Size {
    pub text_bytes: usize,
    pub structured_bytes: usize,
    /// The bytes of a payload that it held twice, or 0.
    pub repeated_bytes: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Answer {
    pub status: Status,
    /// `None` unless it is an error.
    pub cause: Option<Cause>,
    /// The text that a model would be shown.
    pub text: String,
    /// The structured content, or the text where that is JSON.
    pub data: Option<Value>,
    pub size: Size,
    /// Only an excerpt was kept of a large result.
    pub is_excerpt: bool,
}

impl Answer {
    pub fn worked(&self) -> bool {
        self.status == Status::Ok
    }

    /// Whether it says no, in any way.
    pub fn is_error(&self) -> bool {
        self.status.is_error()
    }

    /// How often it holds `text`: as it is, or in the strings of its JSON.
    pub fn count(&self, text: &str) -> usize {
        let strings = self.data.iter().flat_map(crate::util::json::string_values);
        self.text.matches(text).count().max(strings.map(|own| own.matches(text).count()).sum())
    }

    /// Whether it holds `text`, as it is or as JSON, YAML, HTML, Markdown or CSV escapes it.
    pub fn holds(&self, text: &str) -> bool {
        self.count(text) > 0 || unescaped(&self.text).contains(&unescaped(text))
    }

    /// Whether it failed for want of credentials or a backend.
    pub fn is_unavailable(&self) -> bool {
        self.cause.is_some_and(Cause::is_backend)
    }

    /// Whether its error is about the values that were sent.
    pub fn blames_arguments(&self) -> bool {
        matches!(self.cause, Some(Cause::NotFound | Cause::BadArgument))
    }
}

impl Status {
    pub fn is_error(self) -> bool {
        matches!(self, Self::Error | Self::UnflaggedError | Self::Declined | Self::NoMatch)
    }
}

fn unescaped(text: &str) -> String {
    let character = |found: &regex::Captures| {
        let digits = first_group(found).map_or("", |own| own.as_str());
        let radix = if found.get(4).is_some() { 10 } else { 16 };
        u32::from_str_radix(digits, radix).ok().and_then(char::from_u32).unwrap_or(' ').to_string()
    };
    let escapes = regex!(r"(?i)\\u([0-9a-f]{4})|\\x([0-9a-f]{2})|&#x([0-9a-f]{1,6});|&#(\d{1,7});");
    let pairs = [
        ("\\n", " "),
        ("\\", ""),
        ("&quot;", "\""),
        ("&apos;", "'"),
        ("&eacute;", "é"),
        ("&amp;", "&"),
        ("\"\"", "\""),
        ("''", "'"),
    ];
    squeeze(
        &pairs
            .iter()
            .fold(escapes.replace_all(text, character).into_owned(), |text, (from, to)| {
                text.replace(from, to)
            }),
    )
}
