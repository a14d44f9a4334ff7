//! What a server lists. Entries are kept as sent, however malformed.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::util::json;
use crate::util::secrets::Secrets;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Catalog {
    pub instructions: Option<String>,
    pub tools: Vec<Tool>,
    pub prompts: Vec<Value>,
    pub resources: Vec<Value>,
    pub resource_templates: Vec<Value>,
}

impl Catalog {
    pub fn is_empty(&self) -> bool {
        self.tools.is_empty() && self.others().next().is_none()
    }

    /// The tools that a client gives to its model.
    pub fn offered(&self) -> impl Iterator<Item = &Tool> {
        self.tools.iter().filter(|tool| tool.is_named() && tool.is_shown_to_model())
    }

    /// The prompts, resources and templates.
    pub fn others(&self) -> impl Iterator<Item = Entry<'_>> {
        [
            (List::Prompts, &self.prompts),
            (List::Resources, &self.resources),
            (List::Templates, &self.resource_templates),
        ]
        .into_iter()
        .flat_map(|(list, values)| values.iter().map(move |value| Entry { list, value }))
    }

    pub fn set(&mut self, list: List, entries: Vec<Value>) {
        match list {
            List::Tools => self.tools = entries.into_iter().map(Tool::new).collect(),
            List::Prompts => self.prompts = entries,
            List::Resources => self.resources = entries,
            List::Templates => self.resource_templates = entries,
        }
    }

    /// Puts the entries in an order that does not depend on the server's.
    pub fn sort(&mut self) {
        let order = |a: &Value, b: &Value| {
            let key = |value| {
                ["name", "uri", "uriTemplate"]
                    .map(|field| Value::get(value, field).and_then(Value::as_str))
            };
            key(a).cmp(&key(b)).then_with(|| a.to_string().cmp(&b.to_string()))
        };
        self.tools
            .sort_by(|a, b| order(&a.definition, &b.definition).then(a.server().cmp(&b.server())));
        for list in [&mut self.prompts, &mut self.resources, &mut self.resource_templates] {
            list.sort_by(order);
        }
    }

    /// A copy that is fit to be written down.
    pub fn redacted(&self, secrets: &Secrets) -> Self {
        let mut copy = self.clone();
        let others =
            copy.prompts.iter_mut().chain(&mut copy.resources).chain(&mut copy.resource_templates);
        others
            .chain(copy.tools.iter_mut().map(|tool| &mut tool.definition))
            .for_each(|value| secrets.redact_json(value));
        copy.instructions = copy.instructions.map(|text| secrets.redact(&text));
        copy
    }
}

/// One of the four things that a server can list.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub enum List {
    Tools,
    Prompts,
    Resources,
    Templates,
}

impl List {
    pub const ALL: [Self; 4] = [Self::Tools, Self::Prompts, Self::Resources, Self::Templates];

    pub fn method(self) -> &'static str {
        match self {
            Self::Tools => "tools/list",
            Self::Prompts => "prompts/list",
            Self::Resources => "resources/list",
            Self::Templates => "resources/templates/list",
        }
    }

    /// The member of the result that holds the entries.
    pub fn key(self) -> &'static str {
        match self {
            Self::Tools => "tools",
            Self::Prompts => "prompts",
            Self::Resources => "resources",
            Self::Templates => "resourceTemplates",
        }
    }

    pub fn capability(self) -> &'static str {
        match self {
            Self::Tools => "tools",
            Self::Prompts => "prompts",
            Self::Resources | Self::Templates => "resources",
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Tools => "tool",
            Self::Prompts => "prompt",
            Self::Resources => "resource",
            Self::Templates => "resource template",
        }
    }
}

/// A prompt, a resource or a resource template.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub list: List,
    pub value: &'a Value,
}

impl<'a> Entry<'a> {
    /// The member by which a client asks for the entry.
    pub fn id_field(&self) -> &'static str {
        match self.list {
            List::Tools | List::Prompts => "name",
            List::Resources => "uri",
            List::Templates => "uriTemplate",
        }
    }

    pub fn id(&self) -> Option<&'a str> {
        json::filled(&self.value[self.id_field()])
    }

    /// Such as "prompt summarize".
    pub fn label(&self) -> String {
        format!(
            "{} {}",
            self.list.noun(),
            self.id().or(json::filled(&self.value["name"])).unwrap_or(UNNAMED)
        )
    }
}

const UNNAMED: &str = "(unnamed)";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Tool {
    pub definition: Value,
    #[serde(skip)]
    pub scanned: Scanned,
}

/// What a scan noted of a tool that it rebuilt from source.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scanned {
    /// Its server, if there are several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    /// Pointers to the parts that could not be worked out.
    pub unknown: Vec<String>,
}

impl Tool {
    pub fn new(definition: Value) -> Self {
        Self { definition, scanned: Scanned::default() }
    }

    pub fn name(&self) -> &str {
        json::filled(&self.definition["name"]).unwrap_or(UNNAMED)
    }

    pub fn is_named(&self) -> bool {
        json::filled(&self.definition["name"]).is_some()
    }

    /// The description; empty if there is none.
    pub fn description(&self) -> &str {
        json::filled(&self.definition["description"]).unwrap_or_default()
    }

    pub fn input_schema(&self) -> &Value {
        &self.definition["inputSchema"]
    }

    /// Whether the root of its input schema lists `parameter` as required.
    pub fn requires(&self, parameter: &str) -> bool {
        crate::util::json::strings(&self.input_schema()["required"]).any(|name| name == parameter)
    }

    pub fn output_schema(&self) -> Option<&Value> {
        self.definition.get("outputSchema").filter(|schema| !schema.is_null())
    }

    /// An annotation such as `readOnlyHint`, if it is there and a boolean.
    pub fn hint(&self, name: &str) -> Option<bool> {
        self.definition["annotations"][name].as_bool()
    }

    pub fn needs_a_task(&self) -> bool {
        self.definition["execution"]["taskSupport"] == "required"
    }

    pub fn is_read_only(&self) -> bool {
        self.hint("readOnlyHint") == Some(true)
    }

    pub fn server(&self) -> Option<&str> {
        self.scanned.server.as_deref()
    }

    /// Whether a scan could not work out the part at `pointer`.
    pub fn is_unknown(&self, pointer: &str) -> bool {
        self.scanned.unknown.iter().any(|unknown| json::is_within(pointer, unknown))
    }

    /// False for a tool that only an MCP App's own interface may call.
    pub fn is_shown_to_model(&self) -> bool {
        self.definition["_meta"]["ui"]["visibility"]
            .as_array()
            .is_none_or(|audiences| audiences.contains(&"model".into()))
    }

    /// The part of the definition that a client sends to a model.
    pub fn for_model(&self) -> Value {
        let fields = ["name", "description", "inputSchema"].into_iter();
        Value::Object(
            fields
                .filter_map(|key| Some((key.to_owned(), self.definition.get(key)?.clone())))
                .collect::<Map<_, _>>(),
        )
    }
}
