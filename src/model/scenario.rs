//! The config's scenarios: calls in order, which pass values on and assert on results.

mod text;

use std::collections::BTreeMap;

use jsonschema::Validator;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use toml::Spanned;

pub use self::text::as_toml;
use super::answer::{Answer, Status};
use super::catalog::Tool;
use super::config::{Expect, as_json};
use super::evidence::plain;
use super::schema::Document;
use crate::util::text::{code, did_you_mean, plural, regex, thousands};
use crate::util::{json, tokens};

/// The name under which every scenario has the path of the sandbox's sample files.
pub const SAMPLES: &str = "samples";

/// Calls in order, such as create, read back and delete.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    #[schemars(with = "String")]
    pub name: Spanned<String>,
    #[serde(rename = "step")]
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Step {
    #[schemars(with = "String")]
    pub tool: Spanned<String>,
    /// `{{name}}` in a string stands for a value that an earlier step saved.
    #[serde(default, deserialize_with = "as_json")]
    pub arguments: Map<String, Value>,
    /// Values to keep, by name: a JSON Pointer into the result, or a regular expression with a group.
    #[serde(default)]
    pub save: BTreeMap<String, String>,
    #[serde(default)]
    pub expect: Expect,
    /// Text that the result must hold.
    pub contains: Option<String>,
    /// How often it must hold that text.
    pub times: Option<usize>,
    /// Text that the result must not hold.
    pub lacks: Option<String>,
    /// What the result must have at each JSON Pointer.
    #[serde(default, deserialize_with = "as_json")]
    pub equals: Map<String, Value>,
    pub max_tokens: Option<usize>,
    /// Whether to run it even after a step has failed, to clean up.
    #[serde(default)]
    pub always: bool,
    /// Whether to send it before the step before it is answered. Only in the sandbox.
    #[serde(default)]
    pub together: bool,
    /// Whether the call must change no file and send no PUT, PATCH or DELETE. Only in the sandbox.
    #[serde(default)]
    pub changes_nothing: bool,
}

/// The values that a scenario's steps have saved so far.
pub type Saved = BTreeMap<String, Value>;

/// What a probe or a step asks of a result.
pub struct Expectation<'a> {
    pub expect: Expect,
    pub contains: Option<&'a str>,
    pub max_tokens: Option<usize>,
}

impl Expectation<'_> {
    /// How `answer` falls short, if it does. `saved` fills in the text that it must hold.
    pub fn unmet(&self, answer: &Answer, saved: Option<&Saved>) -> Option<String> {
        let has_succeeded =
            matches!(answer.status, Status::Ok | Status::NoMatch | Status::Declined);
        let lacks = |text: &str| {
            saved
                .map_or(Some(text.into()), |saved| fill(&text.into(), saved))
                .is_none_or(|text| !answer.holds(&plain(&text)))
        };
        Some(match (self.expect, self.contains, self.max_tokens) {
            (Expect::Success, ..) if !has_succeeded => {
                "The config expects a success, but the call fails".into()
            }
            (Expect::Error, ..) if answer.status != Status::Error => {
                "The config expects an error, but gets none".into()
            }
            (Expect::Any, ..) if !has_succeeded && !answer.is_error() => {
                "The call gets no result".into()
            }
            (_, Some(text), _) if lacks(text) => format!("The result does not hold {}", code(text)),
            (.., Some(most)) if tokens::of_sample(&answer.text, answer.size.text_bytes) > most => {
                format!("The result is over {} tokens", thousands(most))
            }
            _ => return None,
        })
    }
}

impl Step {
    /// A call that is to succeed.
    pub fn new(tool: &str, arguments: &Value) -> Self {
        Self {
            tool: Spanned::new(0..0, tool.into()),
            arguments: arguments.as_object().cloned().unwrap_or_default(),
            save: BTreeMap::new(),
            expect: Expect::Success,
            contains: None,
            times: None,
            lacks: None,
            equals: Map::new(),
            max_tokens: None,
            always: false,
            together: false,
            changes_nothing: false,
        }
    }

    /// Its arguments with the saved values in place; `None` if one was not saved. An id that was saved
    /// as text becomes a number where the schema asks for one, and the other way round.
    pub fn arguments_for(&self, schema: Option<&Validator>, saved: &Saved) -> Option<Value> {
        let written = Value::from(self.arguments.clone());
        let mut arguments = fill(&written, saved)?;
        let mut places = Vec::new();
        json::each_string(&written, "", &mut |pointer, text| {
            places.extend(references(text).next().map(|_| pointer.to_owned()))
        });
        for place in places {
            let faults = |own: &Value| schema.map_or(0, |schema| schema.iter_errors(own).count());
            let mut other = arguments.clone();
            match other.pointer_mut(&place) {
                Some(value) if value.is_number() => *value = value.to_string().into(),
                Some(value) if let Ok(number) = plain(value).parse::<i64>() => {
                    *value = number.into()
                }
                _ => continue,
            }
            if faults(&other) < faults(&arguments) {
                arguments = other;
            }
        }
        Some(arguments)
    }

    /// The names of the saved values that it uses.
    pub fn uses(&self) -> Vec<String> {
        let all = serde_json::json!([self.arguments, self.equals, self.contains, self.lacks]);
        json::string_values(&all).into_iter().flat_map(references).map(String::from).collect()
    }

    /// Adds the values that it saves to `saved`, and says how `answer` falls short, if it does.
    pub fn settle(&self, answer: &Answer, saved: &mut Saved) -> Option<String> {
        let mut lacking = None;
        for (name, source) in &self.save {
            match extract(answer, source) {
                Some(value) => _ = saved.insert(name.clone(), value),
                None => {
                    lacking = Some(format!(
                        "The result has no {} to save as {}",
                        code(source),
                        code(name)
                    ))
                }
            }
        }
        let differs = |(pointer, wanted): &(&String, &Value)| {
            let found = answer.data.as_ref().and_then(|data| data.pointer(pointer));
            found.zip(fill(wanted, saved)).is_none_or(|(found, wanted)| {
                *found != wanted && (!found.is_number() || found.as_f64() != wanted.as_f64())
            })
        };
        let unequal = self.equals.iter().find(differs).map(|(pointer, wanted)| {
            format!("The result's {} is not {}", code(pointer), code(&wanted.to_string()))
        });
        let expectation = Expectation {
            expect: self.expect,
            contains: self.contains.as_deref(),
            max_tokens: self.max_tokens,
        };
        let count = |text: &str| Some(answer.count(&plain(&fill(&text.into(), saved)?)));
        let miscounted = self.contains.as_ref().zip(self.times).and_then(|(text, times)| {
            let found = count(text).filter(|found| *found != times)?;
            Some(format!("The result holds {} {}, not {times}", code(text), plural(found, "time")))
        });
        let unwanted = self.lacks.as_ref().filter(|text| count(text) != Some(0));
        let unwanted = unwanted.map(|text| format!("The result holds {}", code(text)));
        expectation.unmet(answer, Some(saved)).or(miscounted).or(unwanted).or(unequal).or(lacking)
    }

    /// What is wrong with it, given the server's tools.
    pub fn lint(&self, tools: &[Tool]) -> Option<String> {
        let name = self.tool.get_ref();
        let Some(tool) = tools.iter().find(|tool| tool.name() == name) else {
            return Some(format!(
                "the server has no tool {}.{}",
                code(name),
                did_you_mean(name, tools.iter().map(Tool::name))
            ));
        };
        // A step that expects an error may break the schema on purpose.
        let validator = Document::new(tool.input_schema())
            .validator()
            .filter(|_| self.expect == Expect::Success)?;
        let known =
            || json::members(&tool.input_schema()["properties"]).map(|(name, _)| name.as_str());
        let is_open =
            tool.input_schema().get("additionalProperties").is_some_and(|rest| rest != false)
                || known().next().is_none();
        if let Some(unknown) =
            self.arguments.keys().find(|own| !is_open && !known().any(|name| name == *own))
        {
            return Some(format!(
                "{} has no parameter {}.{}",
                code(name),
                code(unknown),
                did_you_mean(unknown, known())
            ));
        }
        let arguments = self.arguments.clone().into();
        // What a saved value will be is not known yet.
        let is_known = |at: &str| {
            Value::pointer(&arguments, at)
                .and_then(Value::as_str)
                .is_none_or(|text| references(text).next().is_none())
        };
        let error = validator
            .iter_errors(&arguments)
            .find(|error| is_known(error.instance_path().as_str()))?;
        let place = error.instance_path().as_str().trim_start_matches('/');
        let subject = if place.is_empty() { "the call".into() } else { code(place) };
        Some(format!(
            "the arguments break the schema of {}: {}",
            code(name),
            error.masked_with(subject)
        ))
    }
}

impl Scenario {
    /// Whether it uses the sandbox's sample files, and not a value of its own by that name.
    pub fn uses_samples(&self) -> bool {
        self.steps.iter().flat_map(Step::uses).any(|name| name == SAMPLES)
            && self.steps.iter().all(|step| !step.save.contains_key(SAMPLES))
    }

    pub fn needs_the_sandbox(&self) -> bool {
        self.uses_samples() || self.steps.iter().any(|step| step.together || step.changes_nothing)
    }

    /// The first mistake that shows without the server, with the value on whose line it is.
    pub fn mistake(&self) -> Option<(&Spanned<String>, String)> {
        if self.steps.is_empty() {
            return Some((&self.name, "a scenario needs a step".into()));
        }
        let mut set = Vec::from_iter(self.uses_samples().then_some(SAMPLES));
        for (index, step) in self.steps.iter().enumerate() {
            let before = index.checked_sub(1).map(|before| &self.steps[before]);
            let is_its_own =
                |own: &Step| step.uses().iter().any(|name| own.save.contains_key(name));
            if step.together && before.is_none_or(|own| own.together || is_its_own(own)) {
                let message = "`together` needs a step before it that lacks `together`, and whose saved values it does not use";
                return Some((&step.tool, message.into()));
            } else if step.times.is_some() && (step.contains.is_none() || step.times == Some(0)) {
                let message =
                    "`times` needs `contains`, and must be at least 1. For 0, use `lacks`";
                return Some((&step.tool, message.into()));
            }
            let unset = |uses: Value, set: &[&str]| {
                let texts = json::string_values(&uses);
                let name =
                    texts.into_iter().flat_map(references).find(|name| !set.contains(name))?;
                Some(format!(
                    "no earlier step saves {}.{}",
                    code(name),
                    did_you_mean(name, set.iter().copied())
                ))
            };
            let in_arguments = unset(step.arguments.clone().into(), &set);
            set.extend(step.save.keys().map(String::as_str));
            let unreadable = step.save.values().find(|source| {
                !is_pointer(source)
                    && !regex::Regex::new(source).is_ok_and(|pattern| pattern.captures_len() > 1)
            });
            let message = in_arguments
                .or_else(|| unset(serde_json::json!([step.equals, step.contains, step.lacks]), &set))
                .or(unreadable.map(|source| format!("{} is neither a JSON Pointer, such as /id, nor a regular expression with a group", code(source))))
                .or(step.equals.keys().find(|key| !is_pointer(key)).map(|key| format!("{} is not a JSON Pointer, such as /title", code(key))));
            if let Some(message) = message {
                return Some((&step.tool, message));
            }
        }
        None
    }
}

fn is_pointer(source: &str) -> bool {
    source.is_empty() || source.starts_with('/')
}

fn extract(answer: &Answer, source: &str) -> Option<Value> {
    if is_pointer(source) {
        return answer.data.as_ref()?.pointer(source).filter(|value| !value.is_null()).cloned();
    }
    Some(regex::Regex::new(source).ok()?.captures(&answer.text)?.get(1)?.as_str().into())
}

/// The names of the saved values that `text` stands for.
pub fn references(text: &str) -> impl Iterator<Item = &str> {
    regex!(r"(?a)\{\{[\w-]+\}\}")
        .find_iter(text)
        .map(|found| found.as_str().trim_matches(['{', '}']))
}

/// `value` with the saved values in place; `None` if one was not saved. A string that is one
/// reference and nothing else takes the saved value's type.
pub fn fill(value: &Value, saved: &Saved) -> Option<Value> {
    match value {
        Value::String(text) => references(text).try_fold(value.clone(), |filled, name| {
            let (mark, own) = (format!("{{{{{name}}}}}"), saved.get(name)?);
            Some(if *text == mark {
                own.clone()
            } else {
                plain(&filled).replace(&mark, &plain(own)).into()
            })
        }),
        Value::Array(items) => items.iter().map(|item| fill(item, saved)).collect(),
        Value::Object(members) => {
            members.iter().map(|(key, member)| Some((key.clone(), fill(member, saved)?))).collect()
        }
        other => Some(other.clone()),
    }
}
