//! What a server's source showed.

use crate::model::finding::{Location, Step};
use crate::util::json;

/// Pointers into a tool, each with its line.
pub type Lines = Vec<(String, Location)>;

/// What the server's source showed.
#[derive(Debug, Default)]
pub struct SourceFacts {
    pub sightings: Vec<Sighting>,
    /// Each rule that a comment silences, with the line on which it does.
    pub silenced: Vec<(String, Location)>,
    /// By server and tool: the line of the tool, under the empty pointer, and of each part.
    pub lines: std::collections::HashMap<(Option<String>, String), Lines>,
}

impl SourceFacts {
    /// Whether a comment silences `rule` on the line of `start`, or on one up to `last_line`.
    pub fn is_silenced(&self, rule: &str, start: Option<&Location>, last_line: usize) -> bool {
        let Some(start) = start else { return false };
        let lines = start.line..=last_line.max(start.line);
        self.silenced
            .iter()
            .any(|(own, at)| own == rule && at.file == start.file && lines.contains(&at.line))
    }

    /// The line of what `pointer` names in a tool, or of the nearest thing around it.
    pub fn locate(
        &self,
        server: Option<&str>,
        tool: &str,
        pointer: &str,
    ) -> Option<(usize, &Location)> {
        let lines = self.lines.get(&(server.map(str::to_owned), tool.to_owned()))?;
        lines
            .iter()
            .filter(|(own, _)| json::is_within(pointer, own))
            .max_by_key(|(own, _)| own.len())
            .map(|(own, at)| (own.len(), at))
    }
}

/// Something that the scan saw, and where. The rules say what it means.
#[derive(Clone, Debug)]
pub struct Sighting {
    pub seen: Seen,
    pub server: Option<String>,
    pub tool: Option<String>,
    pub location: Location,
    /// Where its code ends, or 0.
    pub last_line: usize,
    /// Tells it from its like, and does not change when its line does.
    pub key: String,
    /// A mechanical fix that `--fix` would make, in the same file.
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug)]
pub enum Seen {
    /// A caller's text gets to a sink, with no guard on the way.
    Flow(Flow),
    /// A tool that is marked read-only makes a call that writes.
    Write {
        call: String,
    },
    /// A handler takes every exception, and does nothing.
    SilentCatch,
    /// A print to stdout. Unless `is_stdio`, the code does not say how the server is started.
    Print {
        call: String,
        is_stdio: bool,
    },
    /// A parameter defaults to None, and its type has no None.
    NoneDefault {
        parameter: String,
        annotation: String,
    },
    /// A manifest requires the Python SDK.
    SdkRequirement {
        /// Whether version 2 is kept out.
        is_capped: bool,
        /// A name that the code uses, and that only version 1 has.
        old_name: Option<String>,
    },
    Credential(Credential),
    /// An HTTP server listens on every interface.
    Listener {
        package_checks_origin: bool,
    },
    /// The first place at which a package opens a caller's path.
    OpensPaths {
        package_asks_for_roots: bool,
    },
    /// A package's manifest, and what stands with it.
    Manifest(Contents),
    Readme {
        /// The tools that a model is shown, and that the README does not name.
        omitted_tools: Vec<String>,
        links_to_tool_list: bool,
    },
}

/// A kind of call that is dangerous with a caller's text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sink {
    Shell,
    Eval,
    Path,
    Sql,
    Url,
    Deserialiser,
    Prompt,
    Log,
}

#[derive(Clone, Debug)]
pub struct Flow {
    pub sink: Sink,
    /// `None` for the object of all the arguments.
    pub parameter: Option<String>,
    /// The names that it went through and then the call, each with its line.
    pub trail: Vec<Step>,
    /// The caller's text is all that the call is given, and is joined to none of the program's.
    pub is_whole: bool,
    /// The call starts the program that the text's first word names.
    pub names_program: bool,
}

/// Something with the shape of a credential. Its value is not kept.
#[derive(Clone, Debug)]
pub struct Credential {
    /// What it is, as it reads in a sentence.
    pub what: String,
    /// Its first four characters, by which issuers mark their kinds of key.
    pub prefix: String,
    /// Whether the value alone shows what it is, with no label such as `api_key`.
    pub has_known_shape: bool,
    /// The nearest text on its line, on each side.
    pub before: String,
    pub after: String,
}

/// What a package has, or says that it has.
#[derive(Clone, Debug)]
pub struct Contents {
    pub has_readme: bool,
    pub has_licence: bool,
    pub has_tests: bool,
    /// All its code is build output.
    pub is_built: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub range: std::ops::Range<usize>,
    pub text: String,
}
