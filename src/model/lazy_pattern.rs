//! JSON Schema's `pattern`, compiled only when a string meets it. One compiled pattern over Unicode
//! letters takes megabytes, and a server can list thousands.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use jsonschema::paths::Location;
use jsonschema::{Keyword, ValidationError, Validator};
use serde_json::{Map, Value, json};

const MOST_KEPT: usize = 16;

thread_local! {
    /// The patterns that were compiled last. `None` stands for one that does not compile.
    static COMPILED: RefCell<VecDeque<(Value, Option<Validator>)>> = RefCell::default();
}

struct Pattern {
    source: Value,
    /// The last string and its verdict. The calls of one tool differ in one argument at a time.
    last: Mutex<Option<(Value, bool)>>,
}

pub fn keyword<'a>(
    _: &'a Map<String, Value>,
    source: &'a Value,
    _: Location,
) -> Result<Box<dyn for<'i> Keyword<'i>>, ValidationError<'a>> {
    Ok(Box::new(Pattern { source: source.clone(), last: Mutex::default() }))
}

/// A pattern that does not compile refuses nothing. Either `invalid-schema` reports it, or it is
/// one that only JavaScript reads, such as `[^]`.
pub fn matches(source: &Value, text: &Value) -> bool {
    COMPILED.with_borrow_mut(|compiled| {
        if !compiled.iter().any(|(known, _)| known == source) {
            let validator = jsonschema::validator_for(&json!({"pattern": source})).ok();
            compiled.push_front((source.clone(), validator));
            compiled.truncate(MOST_KEPT);
        }
        let validator = compiled.iter().find(|(known, _)| known == source);
        validator.and_then(|(_, own)| own.as_ref()).is_none_or(|own| own.is_valid(text))
    })
}

impl<'i> Keyword<'i> for Pattern {
    fn validate(&self, instance: &'i Value) -> Result<(), ValidationError<'i>> {
        if self.is_valid(instance) {
            return Ok(());
        }
        Err(ValidationError::custom(format!("the value does not match {}", self.source)))
    }

    fn is_valid(&self, instance: &'i Value) -> bool {
        if !instance.is_string() {
            return true;
        }
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        match &*last {
            Some((text, verdict)) if text == instance => *verdict,
            _ => last.insert((instance.clone(), matches(&self.source, instance))).1,
        }
    }
}
