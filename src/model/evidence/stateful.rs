//! What the stateful phase saw: chains of calls, the properties of a store, and other forms of arguments.

use std::collections::BTreeMap;

use super::Call;
use crate::model::scenario::{SAMPLES, Saved, Step};

#[derive(Debug, Default)]
pub struct Stateful {
    /// The full path of the folder with the samples, as the server sees it. Empty without a sandbox.
    pub samples: String,
    /// The steps that lead up to a call that needs others, its own last. By the index of that call.
    pub chains: BTreeMap<usize, Vec<Step>>,
    /// Only those that failed twice.
    pub checks: Vec<Check>,
    /// The tools that wrote something which no tool showed.
    pub unread: Vec<String>,
    /// The limit on calls was reached before every property had been checked.
    pub is_partial: bool,
    /// Only those that showed something.
    pub forms: Vec<FormTrial>,
    /// Some tool was seen to read JSON text as the value that it stands for.
    pub reads_json_text: bool,
    pub growths: Vec<Growth>,
}

impl Stateful {
    /// The values that a scenario has before its first step.
    pub fn saved(&self) -> Saved {
        let samples = Some(&self.samples).filter(|folder| !folder.is_empty());
        samples.map(|folder| (SAMPLES.into(), folder.as_str().into())).into_iter().collect()
    }
}

/// A scenario that tests one property, and the calls of its last run.
#[derive(Debug)]
pub struct Check {
    pub property: Property,
    pub steps: Vec<Step>,
    /// They end with the first that did not go as its step expects.
    pub calls: Vec<Call>,
    /// The index of the step whose tool is tested, and the parameter that it is about, if any.
    pub act: usize,
    pub parameter: Option<String>,
    /// The index of the first step that asserts the property. Those before it only set the scene.
    pub first_assertion: usize,
}

/// What must hold of any store.
#[derive(Clone, Debug, PartialEq)]
pub enum Property {
    /// A new record can be read back, listed and found.
    IsReadable {
        by: Lookup,
        /// A filter or an index may leave it out on purpose.
        may_be_filtered: bool,
    },
    /// A field of a new record is not blank.
    KeepsField,
    /// Text of this kind comes back as it was written.
    KeepsText(Text),
    BothLast,
    /// A second addition leaves the first in place.
    Appends,
    /// The value that an update is given takes the place of the old one.
    Updates,
    /// An update keeps this field, which it was not given.
    KeepsOtherField(String),
    Deletes,
    /// Deleting nothing is not reported as a deletion.
    AdmitsNothingDeleted,
    /// With this choice, if the tool has modes.
    IsIdempotent(Option<String>),
    DryRunIsDry,
    /// It loses nothing. `replaces` says that what it lost was a value of a field that it was given.
    IsAdditive {
        replaces: bool,
    },
    RefusalLeavesNoTrace,
    /// A call that lacks a required argument stores no word for that lack.
    StoresNoPlaceholder,
    /// A path cannot leave this folder, which is named as a file's change names it.
    StaysInside(String),
}

/// How a tool gets at a record.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Eq, Ord)]
pub enum Lookup {
    Get,
    List,
    Search,
}

/// Text that stores often get wrong.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::VariantArray)]
pub enum Text {
    #[strum(to_string = "letters outside ASCII")]
    NonAscii,
    #[strum(to_string = "quotes")]
    Quotes,
    #[strum(to_string = "`$&` and `$$`")]
    Dollars,
    #[strum(to_string = "a line break")]
    Lines,
    #[strum(to_string = "a leading dash")]
    Dash,
}

/// A form in which clients and models send arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::VariantArray)]
pub enum Form {
    NumberAsText,
    BooleanAsText,
    JsonText,
    /// The items of a list as JSON text.
    ItemsAsText,
    /// The objects and lists inside an argument as JSON text.
    PartsAsText,
    Null,
    Empty,
}

/// A call that worked, and the same with some arguments in another form. Each was made twice.
#[derive(Debug)]
pub struct FormTrial {
    pub form: Form,
    pub parameters: Vec<String>,
    /// The schema allows the form.
    pub is_valid: bool,
    pub controls: Vec<Call>,
    pub varied: Vec<Call>,
    /// For switches that are off: the call with them on.
    pub opposite: Option<Call>,
    /// The steps that made the records which the calls work on.
    pub setup: Vec<Step>,
}

impl FormTrial {
    pub fn new(form: Form, parameters: Vec<String>, is_valid: bool) -> Self {
        let (controls, varied, opposite, setup) = Default::default();
        Self { form, parameters, is_valid, controls, varied, opposite, setup }
    }
}

/// How a tool took an argument in another form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mishap {
    Crashed,
    Threw,
    TakenAsTrue,
    PassedOn,
    OtherResult,
    Refused,
}

/// What ran in the sandbox while one call was made again and again.
#[derive(Debug)]
pub struct Growth {
    pub call: Call,
    /// Before the first batch of calls, and after each.
    pub usage: Vec<Usage>,
    pub calls_per_batch: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub processes: usize,
    pub bytes: usize,
}
