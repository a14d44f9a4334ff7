//! Whether a tool mishandles a reply that its backend may give.

use crate::model::answer::Status;
use crate::model::catalog::Tool;
use crate::model::evidence::{Aim, Call, Probes, ReplySource};
use crate::model::schema::Document;
use crate::util::text::{clip, regex};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mishandling {
    Crashes,
    Throws,
    /// Its own validation of the reply fails.
    Rejects,
    BreaksItsSchema,
}

/// `None` for a result, and for an error that the tool words itself.
pub fn mishandling(tool: &Tool, call: &Call) -> Option<Mishandling> {
    let (answer, text) = (&call.answer, clip(&call.answer.text, 4_000));
    // With no request that failed, these can only be about the reply.
    const ABSENT: &str = r"list index out of range|\b(IndexError|KeyError)\b|index out of range \[|(?m:(^|: )'\w+'$)";
    const NULL: &str = r"object of type 'NoneType'|not '?NoneType|must be of type \w+.*Received (undefined|null)|Invalid time value";
    let lookup = regex!(r"{ABSENT}|{NULL}", ABSENT, NULL);
    let breaks_it = || {
        let result = call.success().filter(|_| answer.worked() && !call.exchange.is_truncated)?;
        Some(
            !Document::new(tool.output_schema()?)
                .validator()?
                .is_valid(result.get("structuredContent")?),
        )
    };
    Some(match answer.status {
        Status::Crashed => Mishandling::Crashes,
        _ if answer.is_error() && text.contains("Output validation error")
            || breaks_it() == Some(true) =>
        {
            Mishandling::BreaksItsSchema
        }
        _ if call.threw() || answer.is_error() && lookup.is_match(&text) => Mishandling::Throws,
        _ if answer.is_error() && !demands(&answer.text).is_empty() => Mishandling::Rejects,
        _ => return None,
    })
}

impl Probes {
    /// Whether `tool` gave a result, on replies of which the last came from a description.
    pub fn succeeds_on_description(&self, tool: &str) -> bool {
        let is_described = |call: &Call| {
            call.requests().last().is_some_and(|own| own.source == ReplySource::Description)
        };
        self.trials_of(tool).any(|own| {
            own.aim == Aim::Reach
                && own.call.answer.worked()
                && !own.call.threw()
                && is_described(&own.call)
        })
    }
}

/// The path of each field that an error names, with the type that it wants. It reads zod, pydantic, Go and Python.
pub fn demands(error: &str) -> Vec<(Vec<String>, String)> {
    let error = &clip(error, 60_000).replace("\\n", "\n").replace("\\\"", "\"");
    let steps = |path: &str| -> Vec<String> {
        let steps = path.split(['.', ',', '[', ']']).map(|step| step.trim().trim_matches('"'));
        steps.filter(|step| !step.is_empty()).map(String::from).collect()
    };
    let mut found = Vec::new();
    let zod = [
        regex!(r#"(?s)"expected":\s*"(?<kind>[^"]+)"[^{}]*?"path":\s*\[(?<path>[^\]]*)\]"#),
        regex!(
            r#"(?s)"(?:options|values)":\s*\[\s*(?<kind>"[^"]*")[^{}]*?"path":\s*\[(?<path>[^\]]*)\]"#
        ),
        regex!(r"(?i)(?<path>[\w.]*): (?:invalid input: )?expected (?<kind>[\w' |]+), received"),
        regex!(r"(?i)expected (?<kind>\w+), received \w+\s+(?:→ )?at (?<path>[\w.\[\]]+)"),
        regex!(r"(?<path>[\w.]+): (?<kind>Required)\b"),
    ];
    let pydantic = regex!(
        r"(?m)^(?<path>[\w.]+)\n +(?:Input should be (?:an? valid )?)?(?<kind>'[^']*'|\w+).*\[type="
    );
    let go = [
        regex!(r"into Go struct field \w*(?<path>[\w.]+) of type (?<kind>\S+)"),
        regex!(r"into Go value of type (?<path>)(?<kind>\S+)"),
    ];
    let python = regex!(r"(?m)(?:KeyError: |: |^)'(?<path>\w+)'(?<kind>)$");
    for groups in
        zod.into_iter().chain(go).chain([pydantic, python]).flat_map(|own| own.captures_iter(error))
    {
        found.push((steps(&groups["path"]), groups["kind"].to_owned()));
    }
    found
}
