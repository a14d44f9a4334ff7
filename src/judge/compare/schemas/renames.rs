//! Telling that something which is gone and something which is new are one thing.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::judge::compare::normal_form::spell;
use crate::util::json;
use crate::util::text::{among, closest, words};

/// The most pairs of names that are weighed for their likeness.
const MOST_PAIRS: usize = 2_500;

/// A tool, prompt, resource or property that only one side has.
pub struct Named<'a> {
    name: &'a str,
    /// Its description, less its own name.
    description: String,
    /// Its whole description, which may spell the old name and have stayed as it was.
    said: String,
    /// What it takes, less all prose.
    form: String,
    /// Whether the form alone, if nothing else has it, shows a rename.
    is_form_enough: bool,
}

impl<'a> Named<'a> {
    pub fn new(name: &'a str, description: &str, schema: &Value) -> Self {
        let [own, said] = [name, description].map(|text| format!(" {} ", words(text).join(" ")));
        let mut description = said.replace(&own, " * ");
        if !description.contains(char::is_alphanumeric) {
            description.clear();
        }
        let said = if description.is_empty() { String::new() } else { said };
        Self { name, description, said, form: spell(&without_prose(schema)), is_form_enough: false }
    }

    pub fn property(name: &'a str, schema: &Value) -> Self {
        let description = json::filled(&schema["description"]).unwrap_or_default();
        Self { is_form_enough: true, ..Self::new(name, description, schema) }
    }
}

/// The new name of each of `gone` that was renamed. Where several would do, none is guessed.
pub fn pair<'a>(gone: &[Named<'a>], added: &[Named<'a>]) -> HashMap<&'a str, &'a str> {
    let clues: [fn(&Named) -> String; 4] = [
        |own| words(own.name).concat(),
        |own| match own.description.as_str() {
            "" if !own.is_form_enough => String::new(),
            description => format!("{}{description}", own.form),
        },
        |own| own.description.clone(),
        |own| own.said.clone(),
    ];
    let (mut gone, mut added) = (Vec::from_iter(gone), Vec::from_iter(added));
    let mut renames = HashMap::new();
    for clue in clues {
        let mut alike = HashMap::<_, (Vec<_>, Vec<_>)>::new();
        gone.iter().for_each(|own| alike.entry(clue(own)).or_default().0.push(own.name));
        added.iter().for_each(|own| alike.entry(clue(own)).or_default().1.push(own.name));
        alike.remove("");
        for (before, after) in alike.values() {
            if let ([before], [after]) = (&before[..], &after[..]) {
                renames.insert(*before, *after);
            }
        }
        let taken: HashSet<_> = renames.values().collect();
        gone.retain(|own| !renames.contains_key(own.name));
        added.retain(|own| !taken.contains(&own.name));
    }
    if gone.len() * added.len() <= MOST_PAIRS {
        for own in gone {
            let alike = added.iter().filter(|other| other.form == own.form);
            if let Some(name) = closest(own.name, alike.map(|other| other.name)) {
                renames.insert(own.name, name);
                added.retain(|other| other.name != name);
            }
        }
    }
    renames
}

/// Pydantic makes a `title` of each name, so it changes with the name.
fn without_prose(schema: &Value) -> Value {
    let is_prose =
        |key: &str, value: &Value| value.is_string() && among(key, "description title $comment");
    match schema {
        Value::Object(members) => {
            let kept = members.iter().filter(|(key, value)| !is_prose(key, value));
            kept.map(|(key, value)| (key.clone(), without_prose(value))).collect()
        }
        Value::Array(items) => items.iter().map(without_prose).collect(),
        other => other.clone(),
    }
}
