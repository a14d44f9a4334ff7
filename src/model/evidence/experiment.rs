//! A call that worked beside the same call with one thing changed, and what the two prove.

use serde_json::Value;

#[derive(Debug)]
pub struct Experiment {
    pub trial: Trial,
    /// The indexes of the control call and the varied one. Data changes between calls, so a round
    /// that shows a flaw is repeated.
    pub rounds: Vec<[usize; 2]>,
}

/// What was changed.
#[derive(Clone, Debug)]
pub struct Trial {
    pub variation: Variation,
    /// The parameter's name and its pointer in the tool's definition; empty if none was changed.
    pub parameter: String,
    pub pointer: String,
    pub value: Value,
    /// The tool's other parameters, which an error may rightly ask for.
    pub others: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Variation {
    /// Asks for fewer records than the control gave.
    Limit,
    /// Asks to skip records, or for the next page.
    Offset,
    /// Sends back the control's cursor.
    Cursor,
    /// Sets a filter that some of the control's records do not pass.
    Filter,
    /// Sends a choice, default or bound that the schema offers. A choice may be a filter too.
    Offered {
        is_filter: bool,
    },
    /// Gives an optional parameter any valid value. Only a crash or an exception counts.
    Optional,
    /// Sends text outside ASCII where the control sent this text.
    NonAscii {
        control: String,
    },
    /// Looks for a listed record by text outside ASCII, where the control found one by ASCII.
    ListedText,
    /// Sends an id that the control, a call of another tool, listed. The server said this of an id
    /// that was made up, with that id left out.
    ListedId {
        refusal: String,
    },
    Overlap,
    Cancel,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    Ignored,
    Refused,
    Hung,
    Died,
    Garbled,
    NotFound,
}

/// A value as it reads in prose.
pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
