//! The search for a reply that a tool accepts. It reads the errors of zod, pydantic, Go and Python.

use serde_json::{Value, json};

use crate::classify::replies::demands;
use crate::gather::sandbox::stand_in::record;
use crate::model::answer::Status;
use crate::model::evidence::{Call, MADE_UP, ReplySource};
use crate::util::text::{clip, regex};

/// How many fields are added in one step, and how deep one may lie.
const FIELDS: usize = 200;
const DEPTH: usize = 8;

#[derive(Default)]
pub struct Search {
    /// The reply to each request of the call. Only the last is still in question.
    bodies: Vec<Value>,
    /// How many of the usual shapes have been tried for it.
    guesses: usize,
}

impl Search {
    /// The replies to try after `call`, unless it succeeded or nothing is left to try.
    pub fn after(&mut self, call: &Call) -> Option<Vec<Value>> {
        if !call.answer.is_error() && !call.threw() && call.answer.status != Status::Crashed {
            return None;
        }
        let count = call.exchange.effects.as_ref()?.request_count.min(8);
        if count > self.bodies.len() {
            self.guesses = 0;
        }
        self.bodies.resize(count, Value::Null);
        let (body, request) =
            (self.bodies.last_mut()?, call.exchange.effects.as_ref()?.requests.get(count - 1)?);
        if body.is_null() {
            // What a description gave is nearer to the truth than a made-up record, and a recording is the truth.
            (request.source != ReplySource::Recording).then_some(())?;
            *body = request.described.as_ref().map_or_else(record, |own| own.value.clone());
        }
        match mended(body, &clip(&call.answer.text, 60_000)).filter(|mended| mended != body) {
            Some(mended) => *body = mended,
            None => {
                *body = [json!([record()]), json!({}), json!([])].into_iter().nth(self.guesses)?;
                self.guesses += 1;
            }
        }
        Some(self.bodies.clone())
    }
}

/// `body` with each field that `error` complains of.
fn mended(body: &Value, error: &str) -> Option<Value> {
    let demands = demands(error);
    let mut body = body.clone();
    for (path, kind) in demands.iter().take(FIELDS).filter(|(path, _)| path.len() <= DEPTH) {
        let place = path.iter().fold(&mut body, |place, step| {
            if step.parse::<usize>().is_ok() && place.get(0).is_some() {
                return &mut place[0];
            }
            // Go names no index, and an error may be about one item of a list.
            let place =
                if place.get(0).is_some_and(Value::is_object) { &mut place[0] } else { place };
            if !place.is_object() {
                *place = json!({});
            }
            &mut place[step]
        });
        *place = of_kind(kind);
    }
    (!demands.is_empty()).then_some(body)
}

/// A value of a type, by the name that a validator gives it. Quotes hold a value of an enum.
fn of_kind(kind: &str) -> Value {
    if let Some(choice) =
        kind.strip_prefix(['"', '\'']).and_then(|rest| rest.split(['"', '\'']).next())
    {
        return choice.into();
    }
    match kind.to_lowercase().as_str() {
        "array" | "list" => json!([]),
        "object" | "dictionary" | "record" => json!({}),
        "boolean" | "bool" => json!(false),
        "null" => Value::Null,
        "date" | "datetime" | "time.time" => json!("2024-01-15T12:00:00Z"),
        kind if kind.starts_with("[]") => json!([]),
        kind if regex!(r"^(number|nan|u?int|float)").is_match(kind) => json!(1),
        kind if kind.contains(['.', '[']) => json!({}),
        _ => json!(MADE_UP),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_is_mended_as_each_validator_asks() {
        let zod = r#"[{"code": "invalid_type", "expected": "number", "received": "undefined", "path": ["owner", "age"]}]"#;
        let cases = [
            (zod, json!({"id": 1, "owner": {"age": 1}})),
            (
                "Invalid arguments: tags: Expected array, received string",
                json!({"id": 1, "tags": []}),
            ),
            (
                "1 validation error for Plot\nsize\n  Input should be a valid integer [type=int_type]",
                json!({"id": 1, "size": 1}),
            ),
            (
                "json: cannot unmarshal number into Go struct field Plot.id of type string",
                json!({"id": MADE_UP}),
            ),
            ("json: cannot unmarshal object into Go value of type []main.Plot", json!([])),
            ("KeyError: 'rent'", json!({"id": 1, "rent": MADE_UP})),
        ];
        for (error, expected) in cases {
            assert_eq!(mended(&json!({"id": 1}), error), Some(expected), "{error}");
        }
        assert_eq!(mended(&json!({}), "It went wrong"), None);
    }
}
