//! Which arguments may go to a real server.
//!
//! A read-only tool can have a switch or a mode that writes, and no list of dangerous words is
//! complete. So a switch, a choice or a value of the wrong type is sent only if it is known to be
//! harmless. The dangerous words here only take that permission away again.

use serde_json::Value;

use super::statements;
use crate::classify::verbs::{is_command, tells_of_a_change, tells_of_a_loss};
use crate::model::catalog::Tool;
use crate::model::schema::{self, COMBINATORS, Document};
use crate::util::data::parameters::{
    BEHAVIOURS, DESCRIBES_A_SELECTOR, DISPLAY_OPENINGS, READINGS, SAFEGUARDS, SELECTORS, VAGUE,
};
use crate::util::data::verbs::CHANGES;
use crate::util::json;
use crate::util::text::{among, regex, sentences, words};

/// A parameter, with every schema that may apply to it.
pub struct Parameter<'a> {
    words: Vec<String>,
    description: &'a str,
    layers: Vec<&'a Value>,
}

impl<'a> Parameter<'a> {
    pub fn new(document: &Document<'a>, name: &str, schema: &'a Value) -> Self {
        let layers_of =
            |schema| document.layers("", schema, &COMBINATORS).into_iter().map(|(_, layer)| layer);
        let mut layers: Vec<_> = layers_of(schema).collect();
        // A list is judged by its items.
        let items = layers.iter().filter_map(|layer| layer.get("items")).flat_map(layers_of);
        layers.extend(items.collect::<Vec<_>>());
        let description = layers.iter().find_map(|layer| layer["description"].as_str());
        Self { words: words(name), description: description.unwrap_or_default(), layers }
    }

    fn default(&self) -> Option<&'a Value> {
        self.layers.iter().find_map(|layer| layer.get("default"))
    }

    fn choices(&self) -> impl Iterator<Item = &'a Value> {
        let layers = self.layers.iter();
        layers.flat_map(|layer| json::items(&layer["enum"]).iter().chain(layer.get("const")))
    }

    fn is_switch(&self) -> bool {
        self.layers.iter().any(|layer| schema::types(layer).contains(&"boolean"))
    }

    fn properties(&self) -> impl Iterator<Item = (&'a String, &'a Value)> {
        self.layers.iter().flat_map(|layer| json::members(&layer["properties"]))
    }

    fn requires(&self, name: &str) -> bool {
        self.layers
            .iter()
            .flat_map(|layer| json::strings(&layer["required"]))
            .any(|own| own == name)
    }

    fn opens_with(&self, list: &str) -> bool {
        self.words.first().is_some_and(|first| among(first, list))
    }

    fn ends_with(&self, list: &str) -> bool {
        let is_listed =
            |word: &String| among(word, list) || among(&crate::util::text::singular(word), list);
        self.words.last().is_some_and(is_listed)
    }

    fn picks_behaviour(&self) -> bool {
        let is_shown = self.opens_with("sort order search match output display view render travel");
        !is_shown
            && (self.ends_with(BEHAVIOURS) || self.opens_with(BEHAVIOURS) && self.ends_with(VAGUE))
    }

    fn is_named_for_a_change(&self) -> bool {
        self.words.iter().any(|word| among(word, CHANGES))
            || self.words.len() > 1 && self.opens_with("mark fix trim truncate drop keep retain")
            || self.words.windows(2).any(|pair| among(&pair[0], "and then") && is_command(&pair[1]))
    }

    fn may_change_data(&self) -> bool {
        self.is_named_for_a_change() || tells_of_a_change(self.description)
    }

    /// Whether every value only picks which data is returned, or how it is shown.
    pub fn only_selects(&self) -> bool {
        let is_named = if self.is_switch() {
            self.opens_with(DISPLAY_OPENINGS) || self.ends_with("only sensitive insensitive")
        } else {
            self.ends_with(SELECTORS)
                || self.opens_with("min max sort include exclude filter")
                || self.ends_with(VAGUE) && self.words.len() > 1
        };
        let is_said = DESCRIBES_A_SELECTOR.is_match(self.description);
        (is_named || is_said) && !self.picks_behaviour() && !self.may_change_data()
    }

    /// Whether any value at all may be sent, even one of the wrong type or none.
    pub fn takes_any_value(&self, is_required: bool) -> bool {
        let is_plain_data = !self.is_switch()
            && self.choices().next().is_none()
            && !self.picks_behaviour()
            && !self.is_named_for_a_change()
            && !tells_of_a_loss(self.description);
        self.only_selects() || is_plain_data && is_required
    }

    /// Whether a string, a number or a boolean is known to be harmless here.
    pub fn allows(&self, value: &Value, is_required: bool) -> bool {
        let is_choice = self.choices().any(|choice| choice == value);
        match value {
            _ if self.default() == Some(value) && !self.acts_by_default() => true,
            Value::Bool(is_on) if self.is_switch() => {
                self.only_selects() || self.harmless_position() == Some(*is_on)
            }
            Value::String(text) if is_choice || self.picks_behaviour() => {
                let is_only_choice = self.choices().count() == 1 && !self.picks_behaviour();
                asks_for_a_reading(text)
                    || (self.only_selects() || is_only_choice) && !may_be_a_command(text)
            }
            _ => self.takes_any_value(is_required),
        }
    }

    /// The position in which a switch that can change data does not.
    fn harmless_position(&self) -> Option<bool> {
        let acts_when_off = |sentence: &str| {
            regex!(r"(?i)\b(false|unless|otherwise|disabled)\b").is_match(sentence)
                && !regex!(r"(?i)\btrue\b").is_match(sentence)
                && tells_of_a_change(sentence)
        };
        let mut clauses = sentences(self.description).flat_map(|own| own.split(['(', ';']));
        if self.opens_with(SAFEGUARDS)
            || self.words == ["read", "only"]
            || clauses.any(acts_when_off)
        {
            Some(true)
        } else {
            (self.opens_with(CHANGES) || self.opens_with("mark fix auto")).then_some(false)
        }
    }

    /// Whether a call that leaves the parameter out changes data.
    fn acts_by_default(&self) -> bool {
        if !self.is_switch() {
            let default = self.default().and_then(Value::as_str);
            return self.picks_behaviour() && default.is_some_and(may_be_a_command);
        }
        let is_on = self.default() == Some(&Value::Bool(true));
        let is_about_output =
            regex!(r"(?i)\b(output|results?|response|html|markdown)\b").is_match(self.description);
        match self.harmless_position() {
            Some(true) => {
                !is_on
                    && (tells_of_a_change(self.description) || self.opens_with("dry dryrun peek"))
            }
            _ => {
                let is_negated = self.opens_with("no skip without ignore disable");
                is_on && self.may_change_data() && !is_negated && !is_about_output
            }
        }
    }
}

fn may_be_a_command(text: &str) -> bool {
    is_command(text) || words(text).iter().any(|word| among(word, CHANGES))
}

fn asks_for_a_reading(text: &str) -> bool {
    words(text).first().is_some_and(|first| among(first, READINGS)) && !may_be_a_command(text)
}

/// Whether a tool changes data unless one of its optional parameters says otherwise.
pub fn acts_by_default(tool: &Tool) -> bool {
    let document = Document::new(tool.input_schema());
    let root = Parameter::new(&document, "", document.root);
    root.properties().any(|(name, schema)| {
        !root.requires(name) && Parameter::new(&document, name, schema).acts_by_default()
    })
}

/// Whether all of `arguments` are known to be harmless. Those in `demanded` count as required,
/// because the server has asked for them.
pub fn allows_all(tool: &Tool, arguments: &Value, demanded: &[&str]) -> bool {
    let document = Document::new(tool.input_schema());
    let call = Call { tool, document: &document, demanded };
    call.allows_object(&Parameter::new(&document, "", document.root), arguments)
}

struct Call<'a, 'b> {
    tool: &'a Tool,
    document: &'b Document<'a>,
    demanded: &'b [&'b str],
}

impl<'a> Call<'a, '_> {
    fn allows_object(&self, object: &Parameter<'a>, value: &Value) -> bool {
        let is_allowed = |(name, member): (&String, &Value)| {
            let is_required = object.requires(name) || self.demanded.contains(&name.as_str());
            let mut declared = object.properties().filter(|(own, _)| *own == name).peekable();
            if declared.peek().is_none() && !is_required {
                return object.only_selects() && is_plain_filter(name, member);
            }
            let mut schemas: Vec<_> = declared.map(|(_, schema)| schema).collect();
            schemas.extend(schemas.is_empty().then_some(&Value::Null));
            schemas.into_iter().any(|schema| {
                self.allows(&Parameter::new(self.document, name, schema), member, is_required)
            })
        };
        // A server that does not check its arguments takes a missing safeguard for one that is off.
        let may_be_left_out = |(name, schema): (&String, &'a Value)| {
            let is_always_required = object
                .layers
                .first()
                .is_some_and(|own| json::strings(&own["required"]).any(|own| own == name));
            !is_always_required
                || value.get(name).is_some()
                || Parameter::new(self.document, name, schema).takes_any_value(true)
        };
        json::members(value).all(is_allowed) && object.properties().all(may_be_left_out)
    }

    fn allows(&self, parameter: &Parameter<'a>, value: &Value, is_required: bool) -> bool {
        let is_of_its_type = |kind| {
            let mut types =
                parameter.layers.iter().flat_map(|layer| schema::types(layer)).peekable();
            types.peek().is_none() || types.any(|own| own == kind)
        };
        match value {
            Value::Array(items) if is_of_its_type("array") => {
                items.iter().all(|item| self.allows(parameter, item, is_required))
            }
            Value::Object(_) if is_of_its_type("object") => self.allows_object(parameter, value),
            Value::String(text)
                if parameter.choices().next().is_none()
                    && statements::takes_a_statement(
                        self.tool,
                        &parameter.words,
                        parameter.description,
                    ) =>
            {
                statements::only_reads(text) && (is_required || !parameter.may_change_data())
            }
            Value::String(text) if statements::is_a_write(text) => false,
            _ => parameter.allows(value, is_required),
        }
    }
}

/// Whether a member of a free-form filter only compares a field. MongoDB's `$out` writes.
fn is_plain_filter(name: &str, value: &Value) -> bool {
    let is_comparison =
        among(name, "$eq $ne $gt $gte $lt $lte $in $nin $and $or $not $exists $regex");
    (is_comparison || !name.starts_with('$') && !may_be_a_command(name))
        && json::members(value).all(|(name, member)| is_plain_filter(name, member))
        && json::items(value).iter().all(|item| is_plain_filter("", item))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn tool(name: &str, schema: Value, is_required: bool) -> Tool {
        let required = if is_required { vec![name] } else { Vec::new() };
        let input = json!({"type": "object", "properties": {name: schema}, "required": required});
        Tool::new(json!({"name": "get_rows", "inputSchema": input}))
    }

    fn is_sent(name: &str, schema: Value, value: Value) -> bool {
        allows_all(&tool(name, schema, false), &json!({name: value}), &[])
    }

    fn switch(description: &str) -> Value {
        json!({"type": "boolean", "description": description})
    }

    #[test]
    fn a_switch_is_sent_only_if_it_shapes_the_answer() {
        for (name, description, expected) in [
            ("include_authors", "Include each book's author.", true),
            ("include_deleted", "Also list deleted rows, and rows that are archived.", true),
            ("names_only", "", true),
            ("authors", "Whether to include the authors.", true),
            ("gc", "", false),
            ("tidy", "Makes the table neat.", false),
            ("show_once", "The rows are dropped once they are shown.", false),
            ("show_and_clear", "", false),
            ("full", "Also compacts the log.", false),
            ("all", "返回后删除", false),
        ] {
            assert_eq!(is_sent(name, switch(description), json!(true)), expected, "{name}");
        }
        assert!(
            !is_sent("peek", switch(""), json!(false)) && is_sent("peek", switch(""), json!(true))
        );
    }

    #[test]
    fn a_choice_is_sent_only_if_it_selects_or_asks_for_a_reading() {
        for (name, description, value, expected) in [
            ("sort", "", "year", true),
            ("issue_type", "", "bug", true),
            ("shelf", "Filter by shelf.", "top", true),
            ("mode", "repair drops and rewrites the index", "report", true),
            ("mode", "", "optimize", false),
            ("type", "", "defrag", false),
            ("action", "", "list_and_delete", false),
            ("format", "", "wipe", false),
            ("format", "v2 rewrites the stored file", "v2", false),
        ] {
            let schema = json!({"enum": ["other", value], "description": description});
            assert_eq!(is_sent(name, schema, json!(value)), expected, "{name}: {value}");
        }
    }

    #[test]
    fn a_wrong_type_goes_only_where_any_value_may() {
        let wrong = json!({"wrong": "type"});
        assert!(is_sent("limit", json!({"type": "integer"}), wrong.clone()));
        assert!(!is_sent("clear", switch(""), wrong.clone()));
        assert!(!is_sent("gc", json!({"type": "integer"}), wrong.clone()));
        let required = tool("action", json!({"type": "string", "enum": ["list", "pop"]}), true);
        assert!(allows_all(&required, &json!({"action": "list"}), &[]));
        assert!(!allows_all(&required, &json!({"action": wrong}), &[]));
        assert!(!allows_all(&required, &json!({}), &[]));
        let days = json!({"type": "integer", "description": "Older entries are deleted."});
        assert!(!allows_all(&tool("days", days, true), &json!({"days": 1}), &[]));
    }

    #[test]
    fn what_is_nested_or_not_declared_is_held_to_the_same() {
        let options =
            json!({"type": "object", "properties": {"gc": switch(""), "verbose": switch("")}});
        assert!(is_sent("options", options.clone(), json!({"verbose": true})));
        assert!(!is_sent("options", options.clone(), json!({"gc": true})));
        assert!(!is_sent("options", options, json!({"hidden": true})));
        assert!(is_sent("filter", json!({"type": "object"}), json!({"age": {"$gt": 1}})));
        assert!(!is_sent("filter", json!({"type": "object"}), json!({"$out": "rows"})));
    }

    #[test]
    fn a_default_that_changes_data_is_seen() {
        for (name, schema, expected) in [
            ("clear", json!({"type": "boolean", "default": true}), true),
            ("clear", json!({"type": "boolean", "default": false}), false),
            ("peek", json!({"type": "boolean", "default": false}), true),
            ("keep", switch("Unless this is set, the rows are erased."), true),
            ("leave_on_server", switch("If false they are deleted."), true),
            (
                "use_cache",
                json!({"type": "boolean", "default": true, "description": "Set false to force a refresh."}),
                false,
            ),
            ("preview", switch("Add the first line of each."), false),
            ("mode", json!({"enum": ["report", "repair"], "default": "repair"}), true),
        ] {
            assert_eq!(acts_by_default(&tool(name, schema.clone(), false)), expected, "{schema}");
        }
    }
}
