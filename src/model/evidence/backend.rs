//! What a description of the backend says of a request, and the replies that it allows.

use serde_json::Value;

/// Where the stand-in got its reply.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ReplySource {
    #[default]
    MadeUp,
    Description,
    Recording,
}

/// How a request stands to the descriptions.
#[derive(Clone, Debug)]
pub struct Contract {
    /// The template of its path, such as `/orders/{id}`. Empty if none fits.
    pub path: String,
    /// A description names its host.
    pub is_its_host: bool,
    pub deviations: Vec<Deviation>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deviation {
    pub kind: DeviationKind,
    /// A parameter, or a field of the body such as `lines[].count`. Empty for the whole request.
    pub field: String,
}

/// The surest first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DeviationKind {
    Forbidden,
    Missing,
    /// With the type that it should have.
    Type(String),
    Choice,
    Method,
    Null,
    Path,
    Deprecated,
}

/// A reply that was built from a description, and the changes to it that the description allows.
#[derive(Clone, Debug)]
pub struct ReplyBody {
    pub value: Value,
    pub changes: Vec<ReplyChange>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ReplyChange {
    pub latitude: Latitude,
    pub pointer: String,
    /// `None` takes the field out.
    pub value: Option<Value>,
    /// How many objects lie around it.
    pub depth: usize,
    /// The name of the schema that has the field.
    pub owner: Option<String>,
    /// The description may allow it only by oversight.
    pub is_doubtful: bool,
}

/// What a description leaves open, in the order in which it is tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Latitude {
    Null,
    EmptyList,
    LastPage,
    Absent,
    Variant,
}

impl ReplyChange {
    pub fn apply(&self, reply: &mut Value) {
        match (&self.value, self.pointer.rsplit_once('/')) {
            (Some(value), _) => {
                reply.pointer_mut(&self.pointer).into_iter().for_each(|own| own.clone_from(value))
            }
            (None, Some((parent, key))) => {
                let parent = reply.pointer_mut(parent).and_then(Value::as_object_mut);
                parent
                    .into_iter()
                    .for_each(|own| _ = own.shift_remove(&crate::util::json::unescape(key)));
            }
            (None, None) => {}
        }
    }
}
