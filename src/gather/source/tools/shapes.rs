//! Rebuilding a tool's input schema: from JSON written in place, and from Go's options.

use serde_json::{Map, Value, json};

use super::Found;
use crate::gather::source::syntax::{Expr, Kind, Language, Program, Ref};
use crate::util::json;

pub const INPUT: &str = "/inputSchema";

/// Reads schemas for one tool, noting the line of each part and each part that is unknown.
pub struct Reader<'a, 'p> {
    pub program: &'p Program<'a>,
    pub tool: &'p mut Found<'a>,
    budget: usize,
}

/// A property's schema, and whether it may be left out.
pub type Property = (Value, bool);

impl<'a, 'p> Reader<'a, 'p> {
    pub fn new(program: &'p Program<'a>, tool: &'p mut Found<'a>) -> Self {
        Self { program, tool, budget: 3_000 }
    }

    /// False once a schema has grown too large or too deep, as a recursive one does.
    pub fn may_enter(&mut self, pointer: &str) -> bool {
        self.budget = self.budget.saturating_sub(1);
        self.budget > 0 && pointer.len() < 200
    }

    pub fn unknown(&mut self, pointer: &str) -> Value {
        self.tool.unknown.push(pointer.to_owned());
        json!({})
    }

    /// Gives `schema` the description at `text`.
    pub fn describe(&mut self, schema: &mut Value, text: Ref<'a>, pointer: &str) {
        let (description, is_whole) = self.program.text(text).unwrap_or(("…".into(), false));
        schema["description"] = description.into();
        if !is_whole {
            self.unknown(&format!("{pointer}/description"));
        }
    }

    /// Adds the property `name`, defined at `at`, to the object schema at `pointer`.
    pub fn add(
        &mut self,
        object: &mut Value,
        pointer: &str,
        name: &str,
        at: Ref<'a>,
        read: impl FnOnce(&mut Self, &str) -> Property,
    ) {
        let pointer = json::child(&format!("{pointer}/properties"), name);
        self.tool.lines.push((pointer.clone(), self.program.location(at)));
        self.tool.sites.properties.push((pointer.clone(), at));
        let (schema, is_optional) = read(self, &pointer);
        if !object["properties"].is_object() || !object["required"].is_array() {
            *object = empty_object();
        }
        object["properties"][name] = schema;
        if let Some(required) = object["required"].as_array_mut() {
            required.retain(|other| other != name);
            required.extend((!is_optional).then(|| name.into()));
        }
    }

    pub fn no_input(&mut self) {
        self.tool.definition["inputSchema"] = empty_object();
    }

    /// Takes the input schema from `at`, however it is written.
    pub fn input(&mut self, at: Ref<'a>) {
        self.tool.lines.push((INPUT.into(), self.program.location(at)));
        let at = self.program.value(at);
        let is_json = ["type", "$schema"].iter().any(|key| {
            self.program.field(at, key).is_some_and(|value| self.program.text(value).is_some())
        });
        let schema = match &at.expr.kind {
            _ if is_json => self.literal(at, INPUT).unwrap_or_default(),
            Kind::Call(callee, _) if callee.last_name() == "model_json_schema" => {
                match &callee.kind {
                    Kind::Member(model, _) => self.annotation(at.to(model), INPUT).0,
                    _ => Value::Null,
                }
            }
            Kind::Class(_) => self.annotation(at, INPUT).0,
            _ => self.zod(at, INPUT).0,
        };
        let is_usable = schema.is_object() && (schema["type"] == "object" || is_json);
        self.tool.definition["inputSchema"] = if is_usable { schema } else { empty_object() };
        if !is_usable {
            self.unknown(INPUT);
        }
    }

    /// The JSON that `at` spells out; `None` if it is computed.
    pub fn literal(&mut self, at: Ref<'a>, pointer: &str) -> Option<Value> {
        let at = Some(self.program.value(at)).filter(|_| self.may_enter(pointer))?;
        let has_fields = at.expr.items().iter().any(|item| matches!(item.kind, Kind::Field(..)));
        let is_go = self.program.language(at.file) == Language::Go;
        match &at.expr.kind {
            Kind::Scalar(value) => Some(value.clone()),
            Kind::List(items) => items
                .iter()
                .enumerate()
                .map(|(index, item)| self.literal(at.to(item), &format!("{pointer}/{index}")))
                .collect(),
            Kind::Call(callee, items)
                if is_go && !has_fields && self.program.source(at.to(callee)).starts_with("[]") =>
            {
                items.iter().map(|item| self.literal(at.to(item), pointer)).collect()
            }
            Kind::Object(items) | Kind::Call(_, items)
                if matches!(at.expr.kind, Kind::Object(_)) || is_go && has_fields =>
            {
                let mut map = Map::new();
                for item in items {
                    match &item.kind {
                        Kind::Field(key, value) => {
                            // A Go struct spells the keywords with a capital.
                            let is_keyword = is_go && !pointer.ends_with("/properties");
                            let key: String = key
                                .chars()
                                .enumerate()
                                .map(|(index, c)| {
                                    if index == 0 && is_keyword {
                                        c.to_ascii_lowercase()
                                    } else {
                                        c
                                    }
                                })
                                .collect();
                            let inner = json::child(pointer, &key);
                            if pointer.ends_with("/properties") {
                                self.tool
                                    .lines
                                    .push((inner.clone(), self.program.location(at.to(item))));
                                self.tool.sites.properties.push((inner.clone(), at.to(item)));
                            }
                            match self.literal(at.to(value), &inner) {
                                Some(value) => _ = map.insert(key, value),
                                None if key == "description"
                                    && !pointer.ends_with("/properties") =>
                                {
                                    _ = map.insert(
                                        key,
                                        self.program
                                            .text(at.to(value))
                                            .map_or("…".into(), |(text, _)| text)
                                            .into(),
                                    )
                                }
                                None if pointer.ends_with("/properties") => {
                                    _ = map.insert(key, self.unknown(&inner))
                                }
                                None => _ = self.unknown(pointer),
                            }
                        }
                        Kind::Spread(inner) => match self.literal(at.to(inner), pointer) {
                            Some(Value::Object(more)) => map.extend(more),
                            _ => {
                                _ = self
                                    .unknown(pointer.strip_suffix("/properties").unwrap_or(pointer))
                            }
                        },
                        _ => return None,
                    }
                }
                Some(map.into())
            }
            _ => self.program.whole_text(at).map(Value::from),
        }
    }

    /// One of mcp-go's options, such as `mcp.WithString("city", mcp.Required())`.
    pub fn go_option(&mut self, option: Ref<'a>) {
        let what = option.expr.last_name().trim_start_matches("With");
        let Some(first) = option.expr.items().first().map(|first| option.to(first)) else {
            self.unknown(if what.contains("Output") { "/outputSchema" } else { INPUT });
            return;
        };
        match (what, &first.expr.kind, self.program.whole_text(first)) {
            ("Description", ..) => self.tool.describe(self.program, first),
            (_, Kind::Scalar(flag), _) if what.ends_with("HintAnnotation") => {
                self.tool.definition["annotations"]
                    [what[..1].to_lowercase() + what[1..].trim_end_matches("Annotation")] =
                    flag.clone();
            }
            ("String" | "Number" | "Integer" | "Boolean" | "Array" | "Object", _, Some(name)) => {
                let mut object = self.tool.definition["inputSchema"].take();
                self.add(&mut object, INPUT, &name, option, |reader, pointer| {
                    let (mut schema, mut is_optional) =
                        (json!({"type": what.to_lowercase()}), true);
                    for detail in &option.expr.items()[1..] {
                        match (detail.last_name(), detail.items().first()) {
                            ("Required", _) => is_optional = false,
                            ("Description", Some(text)) => {
                                reader.describe(&mut schema, option.to(text), pointer)
                            }
                            ("Enum", Some(Expr { kind: Kind::Text(_), .. })) => {
                                schema["enum"] = detail
                                    .items()
                                    .iter()
                                    .filter_map(|choice| {
                                        reader.program.whole_text(option.to(choice))
                                    })
                                    .collect()
                            }
                            _ => _ = reader.unknown(pointer),
                        }
                    }
                    (schema, is_optional)
                });
                self.tool.definition["inputSchema"] = object;
            }
            ("TitleAnnotation", ..) => {}
            _ => _ = self.unknown(if what.contains("Annotation") { "/annotations" } else { INPUT }),
        }
    }
}

pub fn empty_object() -> Value {
    json!({"type": "object", "properties": {}, "required": []})
}
