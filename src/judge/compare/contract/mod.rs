//! Changes to what a server offers: its tools, prompts and resources.

mod entries;
mod resources;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::schemas::renames::{self, Named};
use super::schemas::{self, Side};
use crate::model::catalog::{Catalog, Tool};
use crate::model::change::ChangeKind;
use crate::model::evidence::Live;
use crate::model::report::Change;
use crate::model::schema;
use crate::util::json;
use crate::util::text::code;

#[derive(Default)]
pub struct Contract {
    pub changes: Vec<Change>,
    /// Each renamed tool's new name, by its old one.
    pub renames: HashMap<String, String>,
}

impl Contract {
    fn add(&mut self, subject: &str, kind: ChangeKind, detail: impl Into<String>) -> &mut Change {
        self.changes.push_mut(Change {
            tool: subject.into(),
            kind: kind.id().into(),
            breaking: kind.is_breaking(),
            detail: detail.into(),
            ..Change::default()
        })
    }

    fn tools(&mut self, old: &Catalog, new: &Catalog) {
        let [before, after] = [old, new].map(|catalog| {
            let mut namesakes = BTreeMap::<_, Vec<_>>::new();
            catalog
                .tools
                .iter()
                .for_each(|tool| namesakes.entry(tool.name()).or_default().push(tool));
            namesakes
        });
        let named = |name, tools: &Vec<&Tool>| {
            Named::new(name, tools[0].description(), tools[0].input_schema())
        };
        let renames =
            renames::pair(&only_in(&before, &after, named), &only_in(&after, &before, named));
        for (name, tools) in &before {
            if let Some(namesakes) = after.get(name) {
                // Which of two namesakes is which cannot be told; an untouched one is no change.
                if !namesakes.contains(&tools[0]) {
                    self.tool(tools[0], namesakes[0]);
                }
            } else if let Some(other) = renames.get(name) {
                self.add(other, ChangeKind::ToolRenamed, format!("It was named {}", code(name)));
                self.renames.insert((*name).into(), (*other).into());
                self.tool(tools[0], after[other][0]);
            } else {
                self.add(name, ChangeKind::ToolRemoved, "The tool is gone");
            }
        }
        let taken: HashSet<_> = renames.values().collect();
        for name in after.keys().filter(|name| !before.contains_key(*name) && !taken.contains(name))
        {
            self.add(name, ChangeKind::ToolAdded, "The tool is new");
        }
    }

    fn annotations(&mut self, old: &Tool, new: &Tool) {
        let [before, after] = [old, new].map(|tool| &tool.definition["annotations"]);
        let keys = json::members(before).chain(json::members(after)).map(|(key, _)| key.as_str());
        let mut changed: BTreeSet<_> = keys.filter(|key| before[key] != after[key]).collect();
        if old.is_read_only() && !new.is_read_only() {
            changed.remove("readOnlyHint");
            self.add(
                new.name(),
                ChangeKind::NoLongerReadOnly,
                "It is no longer marked read-only",
            )
            .pointer = Some("/annotations".into());
        }
        let spell =
            |value: &Value| if value.is_null() { "unset".into() } else { code(&value.to_string()) };
        for key in changed {
            let detail = format!(
                "{} is now {}; it was {}",
                code(key),
                spell(&after[key]),
                spell(&before[key])
            );
            self.add(new.name(), ChangeKind::AnnotationsChanged, detail).pointer =
                Some("/annotations".into());
        }
    }

    fn tool(&mut self, old: &Tool, new: &Tool) {
        let name = new.name();
        // A description that names its own tool changes with the name.
        if old.description() != new.description()
            && old.description().replace(old.name(), name) != new.description()
        {
            let change = self.add(name, ChangeKind::DescriptionChanged, "The description changed");
            change.pointer = Some("/description".into());
            change.diff = super::lines::of_prose(old.description(), new.description());
        }
        self.annotations(old, new);
        if [old, new].map(|tool| tool.definition["execution"]["taskSupport"] == "required")
            == [false, true]
        {
            self.add(name, ChangeKind::TaskRequired, "It now runs only as a task");
        }
        let mut differences = Vec::new();
        // Whatever takes the place of a broken schema breaks nothing.
        let types = schema::types(old.input_schema());
        if old.input_schema().is_object() && (types.is_empty() || types.contains(&"object")) {
            differences = schemas::compare(old.input_schema(), new.input_schema(), Side::Input);
        }
        match (old.output_schema(), new.output_schema()) {
            (Some(before), Some(after)) => {
                differences.extend(schemas::compare(before, after, Side::Output))
            }
            (Some(_), None) => {
                _ = self.add(name, ChangeKind::OutputRemoved, "The output schema is gone")
            }
            (None, Some(_)) => {
                _ = self.add(name, ChangeKind::OutputAdded, "It has an output schema now")
            }
            (None, None) => {}
        }
        // What a scan could not work out on either side has not been seen to change.
        differences.retain(|difference| {
            !old.is_unknown(&difference.pointer) && !new.is_unknown(&difference.pointer)
        });
        for difference in differences {
            let change = self.add(name, difference.kind, difference.detail);
            (change.breaking, change.pointer) = (difference.is_breaking, Some(difference.pointer));
        }
    }
}

/// What `own` has under a name that `other` lacks.
fn only_in<'a, T>(
    own: &BTreeMap<&'a str, T>,
    other: &BTreeMap<&'a str, T>,
    named: impl Fn(&'a str, &T) -> Named<'a>,
) -> Vec<Named<'a>> {
    let unshared = own.iter().filter(|(name, _)| !other.contains_key(*name));
    unshared.map(|(name, item)| named(name, item)).collect()
}

/// `live` is the run that listed `new`: a list that failed there has lost nothing.
pub fn compare(old: &Catalog, new: &Catalog, live: &Live) -> Contract {
    let mut contract = Contract::default();
    contract.tools(old, new);
    contract.entries(old, new, live);
    if old.instructions != new.instructions && old.instructions.is_some() {
        contract.add(
            "server",
            ChangeKind::InstructionsChanged,
            "The server's instructions changed",
        );
    }
    contract.changes.sort_by_key(|change| !change.breaking);
    contract
}
