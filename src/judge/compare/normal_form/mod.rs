//! The normal form of a JSON Schema: one `Shape` for each type and variant that it accepts.

mod expand;
mod members;

use std::cell::{Cell, OnceCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::LazyLock;

use jsonschema::Validator;
use serde_json::{Value, json};

use self::expand::{Branch, Way};
pub use self::members::Members;
use crate::model::schema::{self, Document};
use crate::util::json;
use crate::util::text::among;

/// The types of JSON. An integer is a number.
pub const FAMILIES: [&str; 6] = ["array", "boolean", "null", "number", "object", "string"];

/// Whether `keyword` can refuse a value of `family`. Types, lists and combinators are read apart.
fn constrains(keyword: &str, family: &str) -> bool {
    let own = match family {
        "number" => "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf",
        "string" => "minLength maxLength pattern format",
        "array" => {
            "items prefixItems additionalItems minItems maxItems uniqueItems contains minContains \
             maxContains"
        }
        "object" => {
            "properties patternProperties additionalProperties propertyNames required minProperties \
             maxProperties dependentRequired dependentSchemas dependencies"
        }
        _ => "",
    };
    among(keyword, own) || among(keyword, "not if then else")
}

/// The steps that a comparison may still take. References let a small schema stand for a vast one.
pub struct Budget(Cell<usize>);

impl Budget {
    pub fn new(steps: usize) -> Self {
        Self(Cell::new(steps))
    }

    /// Whether any steps are left after these.
    pub fn spend(&self, steps: usize) -> bool {
        self.0.set(self.0.get().saturating_sub(steps));
        !self.is_spent()
    }

    pub fn is_spent(&self) -> bool {
        self.0.get() == 0
    }
}

/// Schemas that all apply to one value. None at all accept anything.
#[derive(Clone)]
pub struct Schemas<'a> {
    pub document: &'a Document<'a>,
    pub all: Vec<&'a Value>,
}

impl Schemas<'_> {
    /// The same, for a value that is known to be of the type `kind`.
    pub fn of_kind(mut self, kind: &str) -> Self {
        static TYPES: LazyLock<Vec<Value>> = LazyLock::new(|| {
            FAMILIES.iter().chain(&["integer"]).map(|kind| json!({"type": kind})).collect()
        });
        self.all.extend(TYPES.iter().find(|schema| schema["type"] == kind));
        self
    }
}

/// One type or variant that a schema accepts, with all the schemas that constrain it.
#[derive(Clone)]
pub struct Shape<'a> {
    document: &'a Document<'a>,
    way: Way<'a>,
    pub kind: &'a str,
    /// The only values allowed, as [`spell`] writes them.
    pub choices: Option<BTreeSet<String>>,
    pub members: Members<'a>,
    validator: OnceCell<Option<Rc<Validator>>>,
}

/// A limit, scaled so that more is tighter, and whether the limit itself is left out.
pub type Bound = (f64, bool);

impl<'a> Shape<'a> {
    pub fn layers(&self) -> &[&'a Value] {
        &self.way.layers
    }

    pub fn get(&self, keyword: &str) -> Vec<&'a Value> {
        self.layers().iter().filter_map(|layer| layer.get(keyword)).collect()
    }

    /// Schemas from the same document.
    pub fn schemas(&self, all: Vec<&'a Value>) -> Schemas<'a> {
        Schemas { document: self.document, all }
    }

    /// The unions that were too many to multiply out, each with its keyword.
    pub fn unread_unions(&self) -> &[(&'static str, &'a Value)] {
        &self.way.unread
    }

    pub fn family(&self) -> &'a str {
        if self.kind == "integer" { "number" } else { self.kind }
    }

    pub fn constraints(&self) -> impl Iterator<Item = (&'a String, &'a Value)> {
        let keywords = self.layers().iter().flat_map(|layer| json::members(layer));
        keywords.filter(|(keyword, _)| constrains(keyword, self.family()))
    }

    /// Whether the two are different branches of a `oneOf`, which refuses a value that fits both.
    pub fn is_rival_of(&self, other: &Self) -> bool {
        self.way.branches.iter().any(|own| {
            other
                .way
                .branches
                .iter()
                .any(|other| own.union == other.union && own.index != other.index)
        })
    }

    /// Whether the two are different branches of a `oneOf` that does not hold `outsider`.
    pub fn is_inner_rival_of(&self, other: &Self, outsider: &Self) -> bool {
        let is_inner =
            |own: &&Branch| outsider.way.branches.iter().all(|its| its.union != own.union);
        self.way.branches.iter().filter(is_inner).any(|own| {
            other.way.branches.iter().any(|its| own.union == its.union && own.index != its.index)
        })
    }

    /// Whether a value that fits just these shapes is accepted. A `oneOf` with two fitting branches
    /// fails, and then no longer counts for one around it.
    pub fn accept_together(mut fitting: Vec<&Self>) -> bool {
        loop {
            let mut taken = HashMap::new();
            let branches = fitting.iter().flat_map(|shape| &shape.way.branches);
            let clashes =
                branches.filter(|own| *taken.entry(own.union).or_insert(own.index) != own.index);
            let Some(failed) = clashes.max_by_key(|own| own.depth).map(|own| own.union) else {
                return !fitting.is_empty();
            };
            fitting.retain(|shape| shape.way.branches.iter().all(|own| own.union != failed));
        }
    }

    /// The keywords that limit a value of this type from below and from above.
    pub fn limits(&self) -> Option<[&'static str; 2]> {
        match self.family() {
            "number" => Some(["minimum", "maximum"]),
            "string" => Some(["minLength", "maxLength"]),
            "array" => Some(["minItems", "maxItems"]),
            "object" => Some(["minProperties", "maxProperties"]),
            _ => None,
        }
    }

    /// The tightest limit under `keyword`. An upper one is negated. `is_whole` rounds it inwards.
    pub fn bound(&self, keyword: &str, is_whole: bool) -> Bound {
        let sign = if keyword.starts_with("min") { 1.0 } else { -1.0 };
        let (exclusive, loosest) = match keyword {
            "minimum" => (self.get("exclusiveMinimum"), f64::NEG_INFINITY),
            "maximum" => (self.get("exclusiveMaximum"), f64::NEG_INFINITY),
            "maxItems" => (Vec::new(), self.closed_length().map_or(f64::NEG_INFINITY, |n| -n)),
            _ => (Vec::new(), if sign > 0.0 { 0.0 } else { f64::NEG_INFINITY }),
        };
        // Draft 4 makes a limit exclusive with a flag.
        let is_flagged = exclusive.contains(&&Value::Bool(true));
        let inclusive = self.get(keyword).into_iter().map(|edge| (edge, is_flagged));
        inclusive
            .chain(exclusive.into_iter().map(|edge| (edge, true)))
            .filter_map(|(edge, is_open)| Some((edge.as_f64()? * sign, is_open)))
            // Zod 4 spells out the range that every JSON integer has anyway.
            .filter(|(edge, _)| *edge > -9e15)
            .map(|(edge, is_open)| match (is_whole, is_open) {
                (true, true) => (edge.floor() + 1.0, false),
                (true, false) => (edge.ceil(), false),
                (false, _) => (edge, is_open),
            })
            .fold((loosest, false), |best, edge| if edge > best { edge } else { best })
    }

    /// Lists the values of a range of at most `most` integers.
    pub fn list_integers(&mut self, most: usize) {
        let (low, high) = (self.bound("minimum", true).0, -self.bound("maximum", true).0);
        if self.kind == "integer" && self.choices.is_none() && high - low < most as f64 {
            self.choices = Some((low as i64..=high as i64).map(|n| n.to_string()).collect());
        }
    }

    /// Whether it takes the value spelt `choice`. Constraints that are at fault refuse nothing.
    pub fn admits(&self, choice: &str) -> bool {
        if self.choices.as_ref().is_some_and(|choices| !choices.contains(choice)) {
            return false;
        }
        let Ok(value) = serde_json::from_str(choice) else { return true };
        let validator = || self.validator.get_or_init(|| self.build_validator().map(Rc::new));
        schema::is_of_type(&value, self.kind)
            && validator().as_ref().is_none_or(|validator| validator.is_valid(&value))
    }

    fn build_validator(&self) -> Option<Validator> {
        if self.constraints().next().is_none() && self.way.unread.is_empty() {
            return None;
        }
        let constraints_of = |layer: &&Value| -> Value {
            let kept =
                json::members(layer).filter(|(keyword, _)| constrains(keyword, self.family()));
            kept.map(|(keyword, value)| (keyword.clone(), value.clone())).collect()
        };
        let unions = self.way.unread.iter().map(|(keyword, union)| json!({*keyword: union}));
        let all: Vec<_> = self.layers().iter().map(constraints_of).chain(unions).collect();
        let mut whole = json!({"allOf": all});
        let has_references = !schema::references(&whole).is_empty();
        for (keyword, value) in json::members(self.document.root) {
            if keyword == "$schema" || has_references && schema::DEFINITIONS.contains(&&**keyword) {
                whole[keyword] = value.clone();
            }
        }
        Document::new(&whole).validator_with_formats(true)
    }

    /// How many leading items have a schema of their own.
    pub fn tuple_length(&self) -> usize {
        self.layers().iter().map(|layer| tuple_of(layer).0.len()).max().unwrap_or(0)
    }

    fn closed_length(&self) -> Option<f64> {
        let tuples = self.layers().iter().map(|layer| tuple_of(layer));
        let closed = tuples.filter(|(_, rest)| rest.is_some_and(|rest| *rest == false));
        closed.map(|(leading, _)| leading.len()).min().map(|length| length as f64)
    }

    /// What applies to the item at `index`.
    pub fn item(&self, index: usize) -> Schemas<'a> {
        let tuples = self.layers().iter().map(|layer| tuple_of(layer));
        let own: Vec<_> =
            tuples.filter_map(|(leading, rest)| leading.get(index).or(rest)).collect();
        self.schemas(if own.is_empty() { self.get("unevaluatedItems") } else { own })
    }
}

/// The schemas of an array's leading items and of the rest, in either dialect.
fn tuple_of(layer: &Value) -> (&[Value], Option<&Value>) {
    match layer.get("items") {
        Some(Value::Array(leading)) => (leading, layer.get("additionalItems")),
        rest => (json::items(&layer["prefixItems"]), rest),
    }
}

/// `value` as JSON, in one spelling for all that are equal to it.
pub fn spell(value: &Value) -> String {
    match value {
        Value::Number(number) if number.is_f64() => {
            (number.as_f64().unwrap_or(0.0) + 0.0).to_string()
        }
        Value::Array(items) => {
            format!("[{}]", items.iter().map(spell).collect::<Vec<_>>().join(","))
        }
        Value::Object(members) => {
            let spelt =
                members.iter().map(|(key, value)| format!("{}:{}", json!(key), spell(value)));
            let mut spelt: Vec<_> = spelt.collect();
            spelt.sort();
            format!("{{{}}}", spelt.join(","))
        }
        other => other.to_string(),
    }
}
