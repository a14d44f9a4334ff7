//! The policy that every request of the probes passes: which tools may be called, and with what.

use serde_json::Value;

use super::executor::{PlannedCall, Skip};
use super::{harmless, plain_files};
use crate::classify::{effect, parameter, verbs};
use crate::model::catalog::Tool;
use crate::model::evidence::{Call, Link, Purpose, plain};
use crate::util::data::secrets::PRIVATE_FILE;
use crate::util::json;
use crate::util::secrets::Secrets;
use crate::util::text::{first_group, regex, words};

/// Which tools that change things may be called. Only a flag can raise it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Writes {
    #[default]
    None,
    /// Only in the calls that the config lists.
    Listed,
    All,
}

/// Each check gives the reason why a request must not be made, if there is one.
pub struct Policy<'a> {
    pub writes: Writes,
    /// The user typed the one request of this run.
    pub is_typed: bool,
    /// The request is for the sandbox alone, where a tool may change things.
    pub is_confined: bool,
    /// In the order of their names.
    pub tools: &'a [Tool],
    pub secrets: &'a Secrets,
}

impl Policy<'_> {
    /// Whether the arguments are the user's, and not mcpcheck's.
    pub fn is_given(&self, call: &PlannedCall) -> bool {
        self.is_typed || call.purpose.is_given()
    }

    pub fn check_tool(&self, tool: &Tool, is_given: bool) -> Option<Skip> {
        // The server picks which of two namesakes runs, and it may be the one that writes.
        let first = self.tools.partition_point(|other| other.name() < tool.name());
        let has_namesake =
            self.tools.get(first + 1).is_some_and(|other| other.name() == tool.name());
        let may_write = self.is_confined
            || self.writes == Writes::All
            || self.writes == Writes::Listed && is_given;
        objection(tool, may_write).or(has_namesake.then_some("another tool has the same name"))
    }

    pub fn check_call(&self, call: &PlannedCall, earlier: &[Call]) -> Option<Skip> {
        let is_given = self.is_given(call);
        let for_made_up_calls = || {
            // Whatever the flags allow, only the config may send real values to a tool that writes.
            let may_write = self.writes == Writes::All && !call.purpose.uses_learned_values();
            let demanded = demanded(call, earlier);
            objection(call.tool, may_write)
                .or_else(|| objection_to(call.tool, &call.arguments, &demanded, may_write))
        };
        let is_unsafe = |link: &Link| {
            let text = plain(&link.value);
            names_real_host(&link.value)
                || !is_inert(&text)
                || !self.secrets.find(&text).is_empty()
                || link.is_file && link.from.is_none() && !plain_files::is_plain(&text)
        };
        if self.is_confined {
            let is_private =
                |link: &Link| link.is_file && !plain_files::is_plain(&plain(&link.value));
            return self.check_tool(call.tool, is_given).or(call
                .links
                .iter()
                .any(is_private)
                .then_some("it names a file that may be private"));
        }
        self.check_tool(call.tool, is_given)
            .or_else(|| (!is_given).then(for_made_up_calls).flatten())
            .or(call
                .links
                .iter()
                .any(is_unsafe)
                .then_some("a value from a result was not safe to send"))
    }

    /// For a resource, a prompt or completions, none of which changes anything.
    pub fn check_fetch(&self, params: &Value) -> Option<Skip> {
        let mut values =
            json::string_values(&params["arguments"]).into_iter().chain(params["uri"].as_str());
        let is_safe = |text: &str| is_inert(text) && !names_real_host(&text.into());
        (!self.is_typed && !values.all(is_safe)).then_some("it names a host or a private file")
    }
}

/// The optional parameters that an error of the tool has asked for.
fn demanded<'a>(call: &'a PlannedCall, earlier: &'a [Call]) -> Vec<&'a str> {
    let earlier = earlier.iter().filter(|own| own.tool == call.tool.name());
    let purposes = earlier.map(|own| &own.purpose).chain([&call.purpose]);
    let completed = purposes.filter_map(|purpose| match purpose {
        Purpose::Completed { parameter, .. } => Some(parameter.as_str()),
        _ => None,
    });
    completed.collect()
}

/// Why `tool` must not be called, if it must not.
pub fn objection(tool: &Tool, may_write: bool) -> Option<&'static str> {
    if !tool.is_named() || !tool.input_schema().is_object() || json::is_too_deep(&tool.definition) {
        Some("its definition cannot be read")
    } else if tool.needs_a_task() {
        Some("it runs only as a task")
    } else if may_write {
        None
    } else if !tool.is_read_only() {
        Some("not marked read-only")
    } else if effect::of(tool).is_some() {
        Some("its name or description says that it changes things")
    } else if harmless::acts_by_default(tool) {
        Some("one of its parameters changes things by default")
    } else {
        None
    }
}

/// Why arguments that mcpcheck or a model chose must not be sent to `tool`, if they must not. The
/// server has asked for the optional ones in `demanded`.
pub fn objection_to(
    tool: &Tool,
    arguments: &Value,
    demanded: &[&str],
    may_write: bool,
) -> Option<&'static str> {
    let properties = &tool.input_schema()["properties"];
    if names_real_host(arguments) {
        Some("its schema demands a real host")
    } else if may_write {
        None
    } else if json::members(arguments)
        .any(|(name, _)| parameter::is_output(name, &properties[name]))
    {
        Some("it requires a place to write to")
    } else if !harmless::allows_all(tool, arguments, demanded) {
        Some("it takes a switch, a choice or code that is not known to be harmless")
    } else {
        None
    }
}

/// Whether a URL or an address in `value` names a host that could exist.
pub fn names_real_host(value: &Value) -> bool {
    const URL: &str = r"\b(?:https?|wss?|s?ftp|ssh|git|tcp|udp|grpc|smb|s3|gs|ldaps?|redis|postgres\w*|mysql|mongodb[\w+]*|amqps?|rtsp|smtp|imap)://(?:[\w:]+@)?([\w.\[\]-]+)";
    // Under any other scheme, such as a server's own for its resources, only a full name is a host.
    const OTHER: &str =
        r"://(?:[\w:]+@)?(localhost|[\w-]+(?:\.[\w-]+)+|[\w-]+:\d+)|\w@([\w.\[\]-]+)";
    const ENDINGS: &str = "com?|org|net|io|dev|ai|app|cloud|info|biz|edu|gov|xyz|site|tech|me|tv|u[ks]|eu|d[ek]|fr|it|es|nl|c[ahn]|jp|kr|ru|br|au|se|no|local|internal|lan|corp";
    let address = regex!(
        r"(?ia){URL}|{OTHER}|^(localhost|\d+\.\d+\.\d+\.\d+|[\w.-]+\.(?:{ENDINGS}))(?:[:/]|$)|^([a-z][\w.-]*):(?:\d{4,5}|22|80|443)$",
        URL,
        OTHER,
        ENDINGS
    );
    let mut found = false;
    json::each_string(value, "", &mut |_, text| {
        found |= address.captures_iter(text).any(|groups| {
            first_group(&groups).is_some_and(|host| !host.as_str().ends_with(".invalid"))
        });
    });
    found
}

/// Whether a value from a schema or a result is safe to send: no real host, order, option of a
/// command, or private file.
pub fn is_harmless(value: &Value) -> bool {
    let mut is_harmless = !names_real_host(value);
    json::each_string(value, "", &mut |_, text| {
        let opens_with_change = words(text).first().is_some_and(|word| verbs::is_change(word));
        is_harmless &= !opens_with_change && is_inert(text);
    });
    is_harmless
}

/// Whether text cannot be taken for a command, and names no system file or file of credentials.
pub fn is_inert(text: &str) -> bool {
    let command = regex!(r"(?ia)^(-[A-Za-z-]|sudo )|[;|&]\s*\w|\$[({]|[`<>\n]");
    !command.is_match(text) && !PRIVATE_FILE.is_match(text)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_is_sent_only_if_it_can_do_nothing() {
        for value in ["notes://books/1", "docs/a.md", "B-1", "Señora del río"] {
            assert!(is_harmless(&json!(value)), "{value}");
        }
        for value in [
            "http://intranet/a",
            "x://db.corp",
            ".env",
            "a/.ssh/b",
            "--output=a",
            "$(a)",
            "credentials.json",
            "a@b.io",
        ] {
            assert!(!is_harmless(&json!(value)), "{value}");
        }
    }
}
